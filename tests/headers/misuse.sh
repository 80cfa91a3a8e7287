#!/usr/bin/env bash
# usage: misuse.sh COMPILER FLAGS...
# Each mistake stops at a static_assert that names it, and its corrected twin compiles.
set -euo pipefail
compiler=("$@")

compile() {
  "${compiler[@]}" -std=c++17 -fsyntax-only -x c++ - 2>&1 <<CODE
#include <kernels/inline/parallel.hpp>
#include <kernels/kernels.hpp>
int main() {
  const kernels::host_exec exec;
  kernels::vector<double, kernels::host_space> x("x", 1);
  const kernels::csr_matrix<double, kernels::host_space> a;
  const auto half = [](std::int64_t) { return 0.5; };
  const auto add = [](auto a, auto b) { return a + b; };
  $1;
}
CODE
}

corrected=""
refused() {
  local output
  if output=$(compile "$1") || ! grep -q "static.assert.*$3" <<<"$output"; then
    echo "'$1' should stop at '$3', but the compiler said: $output"
    exit 1
  fi
  corrected+="$2;"
}

number="a weight is an integer or a floating-point number"
refused 'partition_space(exec, 1, "2")' 'partition_space(exec, 1, 2)' "$number"
refused 'partition_space(exec, true)' 'partition_space(exec, 1.0F)' "$number"
refused 'partition_space(exec, std::vector<std::string>{})' 'partition_space(exec, std::vector<long>{})' "$number"
refused 'struct team : kernels::host_exec {}; partition_space(team{}, 1, 3)' '' 'cast it to its base'
refused 'parallel_reduce(exec, "sum", 9, half, kernels::vector<int, kernels::host_space>("n", 1))' \
  'parallel_reduce(exec, "sum", 9, half, x)' 'narrower than the terms'
refused 'min(exec, kernels::vector<std::complex<double>, kernels::host_space>())' 'min(exec, x)' 'have no order'
refused 'iamax(exec, x, x)' 'sum(exec, x, x)' 'of the type that the call'
refused 'spmv(exec, 1, a, x, 0, x, kernels::vector<int, kernels::host_space>())' 'spmv(exec, 1, a, x, 0, x, x)' 'the vectors need'
refused 'spgemm(exec, a, to_csc(exec, a))' 'spgemm(exec, a, a)' 'both matrices must be CSR'
refused 'const auto b = kernels::convert_indices<long>(exec, a); kernels::add_plan(exec, 1, a, 1, b)' \
  'kernels::add_plan(exec, 1, a, 1, a)' 'same scalar, space and index types'
refused 'kernels::ilu(exec, to_csr(exec, a))' 'kernels::ilu(exec, a.view())' 'outlive'
refused 'kernels::cg(exec, a)' 'kernels::cg(exec, kernels::spmv_plan(exec, a))' 'pass its spmv_plan'
refused 'resize(x, 2, 2)' 'resize(x, 2)' 'one integer extent for each dimension'
refused 'host_view(std::move(x))' 'host_view(x.view())' 'would outlive a temporary'
refused 'parallel_reduce(exec, "sum", 9, half, 0, add)' 'parallel_reduce(exec, "sum", 9, half, 0.0, add)' 'write 0.0'
refused 'parallel_reduce(exec, "sum", 9, half, 0.0F, add)' '' 'narrower than the terms'
refused 'std::vector<float> y; spmv(exec, 1, a, x, 0, y)' 'std::vector<double> y; spmv(exec, 1, a, x, 0, y)' 'the vectors need'
compile "$corrected"
