#!/usr/bin/env bash
# usage: wrong_space.sh COMPILER FLAGS...
# Host data in a call on a GPU gives one error, a static_assert that says so.
set -euo pipefail
export LC_ALL=C
compiler=("$@")

compile() {
  "${compiler[@]}" -std=c++17 -fsyntax-only -x c++ - 2>&1 <<CODE
#include <kernels/kernels.hpp>
using namespace kernels;
void f(const cuda_exec& exec, const csr_matrix<double, device_space>& a, vector<double, device_space>& x,
       linear_solver<double, device_space>& solver, $1& y) { $2; }
CODE
}

calls=('axpy(exec, 1, x, y)' 'axpy(exec, 1, y, x)' 'nrm2(exec, y)' 'spmv(exec, 1, a, y, 0, y)'
  'solve(exec, a, x, y).converged()' 'solver.solve(exec, y, y).converged()' 'jacobi(exec, a).apply(exec, y, x)')
compile 'vector<double, device_space>' "$(IFS=';' && echo "${calls[*]}")"
for call in "${calls[@]}"; do
  errors=$(compile 'std::vector<double>' "$call" | grep 'error:' || true)
  if [[ $errors == *$'\n'* || $errors != *static?assert*"same memory space"* ]]; then
    echo "'$call' should give one static_assert on the space, but gives: $errors"
    exit 1
  fi
done
