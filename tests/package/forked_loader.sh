#!/usr/bin/env bash
# usage: forked_loader.sh LIBRARY
# A forked child can open the library. It gives up its threads only if the parent had OpenMP.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

for case in -fopenmp:1 -fno-openmp:2; do
  cc ${CXXFLAGS:-} "${case%:*}" "$root/tests/package/forked_loader.c" "-I$root/include" -ldl -o loader
  threads=$(./loader "$1") || fail "with ${case%:*}, the child failed or hung"
  ((threads == ${case#*:})) || fail "with ${case%:*}, the child had $threads threads"
done
