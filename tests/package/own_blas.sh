#!/usr/bin/env bash
# usage: own_blas.sh LIBRARY CONFIGURED_INCLUDE_FOLDER
# The reference LAPACK uses a BLAS that the program links only if that has 32-bit integers.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
library=$1 system=/usr/lib/$(uname -m)-linux-gnu
[[ -e $system/lapack/liblapack.so.3 ]] || skip "the reference LAPACK is not where Debian has it"

# usage: expect used|unused FLAG...
expect() {
  local found
  cc -c "$root/tests/package/own_blas.c" "${@:2}" -o blas.o
  ${CXX:-g++} ${CXXFLAGS:-} app.o blas.o -rdynamic -Wl,--no-as-needed "${@:2}" "$library" "-Wl,-rpath,${library%/*}" -o app
  found=$(LD_LIBRARY_PATH=$system/lapack:$system/blas ./app) || fail "the solve failed with ${*:2}"
  [[ $found == "$1" ]] || fail "with ${*:2}, the program's BLAS was $found"
  ./app >/dev/null || fail "the solve by the system's LAPACK failed with ${*:2}"
}

${CXX:-g++} ${CXXFLAGS:-} -std=c++17 -c "$root/tests/package/own_blas.cpp" "-I$root/include" "-I$2" -o app.o
expect used -DBLAS_INT=int32_t
expect unused -DBLAS_INT=int64_t
expect unused -DBLAS_INT=int64_t -DWITHOUT_IDAMAX
expect unused -DBLAS_INT=int64_t -fsanitize=address
if [[ -e $system/libopenblas64.so ]]; then expect unused -DBLAS_INT=int64_t -DWITHOUT_IDAMAX -lopenblas64; fi
