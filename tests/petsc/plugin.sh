#!/usr/bin/env bash
# usage: plugin.sh LIBRARY host|cuda
# Our own PETSc program compares the plug-in with plain AIJ.
set -euo pipefail
# shellcheck source=tests/petsc/prepare.sh
source "$(dirname "$0")/prepare.sh"
compile "${warnings[@]}" "$root"/tests/petsc/*.c -o plugin_test

for ranks in "${rank_counts[@]}"; do
  quietly on_ranks "$ranks" ./plugin_test "${with_plugin[@]}" -malloc_dump
  [[ $(cat output) =~ ^[0-9]+\ checks\ passed$ ]] || fail "on $ranks ranks:" "$(cat output)"
  cat output
done

if [[ $backend == host ]]; then
  if CUDA_VISIBLE_DEVICES='' ./plugin_test "${with_plugin[@]}" -kernels_backend cuda >output 2>&1; then
    fail "it solved on a GPU that is not there"
  fi
  grep 'PETSC ERROR: kernels_exec_create_cuda' output

  # What a plug-in for the other index width sees.
  if ! grep -q '^#define PETSC_USE_64BIT_INDICES' "$(pkg-config --variable=includedir PETSc)/petscconf.h"; then
    mkdir wide
    compile -DPETSC_USE_64BIT_INDICES=1 -shared -fPIC "$root"/src/petsc/*.c "-I$root/include" "$1" "-Wl,-rpath,${1%/*}" -o wide/libkernels_petsc.so
    if ./plugin_test -dll_append "$PWD/wide/libkernels_petsc.so" >output 2>&1; then fail "a misfit was loaded"; fi
    grep 'with 64-bit indices, but this PETSc has .* with 32-bit indices' output
  fi
fi
