#!/usr/bin/env bash
# usage: unbuilt.sh COMPILER CONFIG_HPP
# Each call in a space or type that was not built gives one error, a static_assert that names the option.
set -euo pipefail
export LC_ALL=C
compiler=$1 config=$2
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
command -v "$compiler" >/dev/null || skip "there is no such compiler ($compiler)"

flags=(-x c++ -fsyntax-only)
if [[ $compiler == *nvcc ]]; then flags=(-x cu --cuda -o out); fi

# Pretends that the library has double, 32-bit indices, and these KERNELS_HAS_* macros.
built_with() {
  local on
  on=$(IFS='|' && echo "DOUBLE|INDEX_32|$*")
  mkdir -p kernels
  sed -E "s/(KERNELS_HAS_\w+) 1/\1 0/; s/(KERNELS_HAS_($on)) 0/\1 1/" "$config" >kernels/config.hpp
  echo '#include <kernels/kernels.hpp>' >all.hpp
  [[ $compiler != */g++ ]] || "$compiler" -x c++-header -std=c++17 -I. "-I$root/include" all.hpp
}

# usage: compile SCALAR SPACE INDEX OFFSET STATEMENTS
compile() {
  cat >app <<CODE
#include "all.hpp"
using namespace kernels;
using T = $1;
using S = $2;
using I = $3;
using O = $4;
void f(const S::exec& exec, csr_matrix<T, S, I, O>& a, vector<T, S>& x, vector<T, S>& y) { $5; }
CODE
  "$compiler" "${flags[@]}" -std=c++17 -I. "-I$root/include" app 2>&1
}

# usage: refused OPTION ARGUMENTS_OF_COMPILE...
refused() {
  local output errors
  if output=$(compile "${@:2}"); then fail "this compiles: ${*:2}"; fi
  errors=$(grep 'error:' <<<"$output")
  if [[ $errors == *$'\n'* || $errors != *static?assert*$1* ]]; then
    fail "${*:2}" "should give one static_assert that names $1, but gives:" "$output"
  fi
}

dense=('fill(exec, x, T{}); axpy(exec, T{}, x, y); dot(exec, x, y); nrm2(exec, x)'
  'matrix<T, S> m; gemv(exec, T{}, m, x, T{}, y); qr_factor(exec, m, x); batched::qr_factor(exec, batch<T, S>(), m)'
  'cg<T, S> solver(exec, linear_operator<T, S>(1, [](auto&&...) {})); solver.solve(exec, x, y).converged()')
sparse=('spmv(exec, T{}, a, x, T{}, y)' 'spmv_plan plan(exec, a); plan.apply(exec, x, y)'
  'jacobi m(exec, a); m.apply(exec, x, y); amg(exec, a, x).levels()' 'triangular_plan(exec, triangle::lower, a).apply(exec, x, y)'
  'spmv_plan plan(exec, a); make_solver(exec, plan).solve(exec, x, y).converged()'
  'spgemm(exec, a, transpose(exec, a)); to_coo(exec, a); scale_rows(exec, x, a); sort_and_merge(exec, a)')
pattern='validate(exec, a); color_graph(exec, a)'
files=('read_matrix_market<T, I, O>("a")' 'write_matrix_market("a", a)' 'generate_matrix<T, I, O>("a")')
dense_files=('read_dense_matrix_market<T>("a")' 'write_matrix_market("a", x)')
whole_solve='fill(exec, x, T{}); spmv_plan plan(exec, a); cg solver(exec, plan, jacobi(exec, a));
  solver.solve(exec, x, y).converged()'

built_with CUDA CUDA_SPACE
for call in "${dense[@]}" "${sparse[@]}" "$pattern" "${files[@]}" "${dense_files[@]}" "$whole_solve"; do
  all+="{ $call; }"
done
quietly compile double host_space int int "$all"
quietly compile double cuda_space int int "$whole_solve"

if [[ $compiler != */g++ ]]; then # each takes seconds, and the others refuse them in the same way
  dense=() sparse=() files=() dense_files=()
fi
for call in "${dense[@]}" "${sparse[@]}" "$pattern" "$whole_solve"; do
  refused KERNELS_ETI_ALL_DEVICE_SPACES double managed_space int int "$call"
done
for call in "${dense[@]}" "${sparse[@]}" "${files[@]}" "${dense_files[@]}" "$whole_solve"; do
  refused KERNELS_SCALARS float host_space int int "$call"
done
for call in "${sparse[@]}" "$pattern" "${files[@]}" "$whole_solve"; do
  refused KERNELS_INDICES double host_space int long "$call"
done
refused KERNELS_SCALARS 'std::complex<double>' cuda_space int int "$whole_solve"
refused KERNELS_INDICES double cuda_space long long "$whole_solve"
refused host_view double pinned_space int int "$whole_solve"

built_with CUDA CUDA_UVM MANAGED_SPACE
quietly compile double device_space int int "$whole_solve"
refused KERNELS_ENABLE_CUDA_UVM double cuda_space int int "$whole_solve"

built_with
quietly compile double device_space int int "$whole_solve"
refused KERNELS_ENABLE_CUDA double cuda_space int int "$whole_solve"
for call in 'cuda_exec::borrow(nullptr).stream()' 'vector<T, S> z("z", 1)' 'copy_to<host_space>(x)' 'resize(x, 2)' \
  "S::exec gpu; auto b = copy_to<S>(gpu, read_matrix_market<T>(\"a\")); vector<T, S> z(gpu, \"z\", 1);
   partition_space(gpu, 1, 2)[0].wait_for(with_allocator<S>(gpu, {}, {})); prefetch(gpu, z); $whole_solve"; do
  refused KERNELS_ENABLE_CUDA double managed_space int int "$call"
done
