#!/usr/bin/env bash
# usage: installed.sh PLUGIN
# A plug-in that was built elsewhere passes our PETSc program's checks on one rank.
# shellcheck disable=SC2046 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
quietly "$(pkg-config --variable=ccompiler PETSc)" "$root"/tests/petsc/*.c $(pkg-config --cflags --libs PETSc) -lm -o plugin_test
./plugin_test -dll_append "$1" -options_left 0 2>&1 | grep 'checks passed'
