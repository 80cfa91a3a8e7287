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

if has_cuda_petsc; then
  compile -c "$root"/tests/petsc/checks.c
  compile "${warnings[@]}" -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX "$root"/tests/petsc/traffic/main.cpp checks.o -lstdc++ \
    "-I$root/include" "-I${1%/*}/../../include" "$1" "-Wl,-rpath,${1%/*}" -o traffic_test
  for ranks in "${rank_counts[@]}"; do
    quietly on_ranks "$ranks" ./plugin_test "${with_plugin[@]}" -cusparse
    grep 'checks passed' output
    quietly on_ranks "$ranks" ./traffic_test "${with_plugin[@]}"
    cat output
  done
fi

compile "${warnings[@]}" "$root"/tests/petsc/{options/main,checks}.c "-I$root/include" "$1" "-Wl,-rpath,${1%/*}" -o options_test
quietly on_ranks 1 ./options_test "${with_plugin[@]}"
grep 'checks passed' output

if [[ $backend == host ]]; then
  quietly on_ranks 1 ./options_test "${with_plugin[@]}" -help
  for line in 'pc_kernels_type:* <.* ilut, ' 'pc_kernels_inner_amg_cycle:* <.*v or w' 'ksp_kernels_restart:* <'; do
    grep -q "$line" output || fail "-help lacks $line"
  done

  if CUDA_VISIBLE_DEVICES='' ./plugin_test "${with_plugin[@]}" -kernels_backend cuda >output 2>&1; then
    fail "it solved on a GPU that is not there"
  fi
  grep 'PETSC ERROR: kernels_exec_create_cuda' output

  library=$1 configuration=$(pkg-config --variable=includedir PETSc)/petscconf.h
  # usage: expect_misfit MESSAGE FLAG_OR_SOURCE...
  expect_misfit() {
    mkdir -p misfit
    compile "${@:2}" -shared -fPIC "$root"/src/petsc/*.c "-I$root/include" "$library" "-Wl,-rpath,${library%/*}" -o misfit/libkernels_petsc.so
    if ./plugin_test -dll_append "$PWD/misfit/libkernels_petsc.so" >output 2>&1; then fail "a misfit was loaded"; fi
    grep "$1" output || fail "$(cat output)"
  }
  grep -q '^#define PETSC_USE_64BIT_INDICES' "$configuration" ||
    expect_misfit 'with 64-bit indices, but this PETSc has .* with 32-bit indices' -DPETSC_USE_64BIT_INDICES=1
  grep -q '^#define PETSC_HAVE_DEVICE' "$configuration" ||
    expect_misfit 'built for a PETSc with a device' -DPETSC_HAVE_DEVICE=1
  if ! grep -q '^#define PETSC_HAVE_MPIUNI' "$configuration"; then
    cat >other_mpi.c <<'SOURCE'
#include <mpi.h>
#include <stdio.h>
int MPI_Get_library_version(char* version, int* length) {
#ifdef OPEN_MPI
  *length = sprintf(version, "MPICH Version: 4.0");
#else
  *length = sprintf(version, "Open MPI v4.1");
#endif
  return MPI_SUCCESS;
}
SOURCE
    expect_misfit 'built for .* MPI, but this program runs .*MPI' -Wl,-Bsymbolic-functions other_mpi.c
  fi

  ln -s . again
  quietly ./plugin_test "${with_plugin[@]}" -dll_prepend "$PWD/again/libkernels_petsc.so"
fi
