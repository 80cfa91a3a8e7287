#!/usr/bin/env bash
# usage: c.sh LIBRARY
# The header is strict C99, the library defines all that it declares, and the C example solves.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

diff <(sed -nE 's/^(kernels_status|const char\*) (\w+)\(.*/\2/p' "$root/include/kernels/kernels.h" | sort) \
  <(nm --dynamic --defined-only --without-symbol-versions "$1" | sed -n 's/.* T \(kernels_\)/\1/p' | sort)

cc ${CXXFLAGS:-} -std=c99 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Wstrict-prototypes -Werror \
  "$root/examples/solve.c" "-I$root/include" "$1" "-Wl,-rpath,${1%/*}" -o solve
./solve | grep -F 'u(500) = 125250.0' # i·(n + 1 − i) / 2
