#!/usr/bin/env bash
# usage: no_kernel_bodies.sh LIBRARY OBJECT...
# Consumers' objects call the library's functions, and define neither those nor what lies behind them.
set -euo pipefail
export LC_ALL=C

names() { nm --demangle --without-symbol-versions "$@" | sed -n 's/^[0-9a-f ]* [TtWU] //p' | sort -u; }
exported=$(names --dynamic --defined-only "$1")
defined=$(names --defined-only "${@:2}")
called=$(names --undefined-only "${@:2}")

for family in vector_kernels reduction_kernels matrix_kernels factor_kernels batched_kernels spmv_kernels spmv_plan \
  spgemm_plan assembly_plan conversion_kernels edit_kernels extraction_kernels graph_kernels triangular_plan linear_solver \
  preconditioner_makers amg_maker solver_makers batched_solvers sparse_files; do
  grep -q "::$family<" <<<"$called" || { echo "this check is blind: no object calls $family" && exit 1; }
done
bodies=$(comm -12 <(echo "$exported") <(echo "$defined") && { grep 'kernels::impl::' <<<"$defined" || true; })
if [[ -n $bodies ]]; then
  printf 'compiled by a consumer:\n%s\n' "$bodies"
  exit 1
fi
