# shellcheck shell=bash
# Sourced with LIBRARY and BACKEND as the arguments. Builds the plug-in, or skips the test.
# shellcheck disable=SC2034,SC2046,SC2086 # flags are meant to split
# shellcheck source=tests/support/scratch.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/scratch.sh"
pkg-config --atleast-version=3.18 PETSc || skip "there is no PETSc 3.18 or later"
if [[ $2 == cuda ]] && ! "${1%/*}/kernels" solve grid5-2 --backend cuda >/dev/null 2>&1; then skip "no GPU"; fi
backend=$2

compile() {
  quietly "$(pkg-config --variable=ccompiler PETSc)" ${CXXFLAGS:-} -O1 "$@" $(pkg-config --cflags PETSc | sed 's/-I/-isystem /g') \
    $(pkg-config --libs PETSc) "-Wl,-rpath,$(pkg-config --variable=libdir PETSc)" -lm
}
warnings=(-Wall -Wextra -Wshadow -Werror)
compile "${warnings[@]}" -shared -fPIC "$root"/src/petsc/*.c "-I$root/include" "$1" "-Wl,-rpath,${1%/*}" -o libkernels_petsc.so
with_plugin=(-dll_append "$PWD/libkernels_petsc.so" -kernels_backend "$backend" -options_left 0)

has_cuda_petsc() {
  [[ $backend == cuda ]] && grep -q '^#define PETSC_HAVE_CUDA ' "$(pkg-config --variable=includedir PETSc)/petscconf.h"
}
if has_cuda_petsc; then with_plugin+=(-use_gpu_aware_mpi 0); fi

# KERNELS_TEST_PETSC_SOURCES names the src folder of a PETSc, by default that of Debian's examples.
compile_tutorials() {
  local tutorial sources=${KERNELS_TEST_PETSC_SOURCES:-$(echo /usr/share/petsc/*/share/petsc/examples/src)}
  [[ -e $sources/$1.c ]] || skip "PETSc's tutorials are not in $sources"
  for tutorial; do compile -w "$sources/$tutorial.c" -o "${tutorial##*/}"; done
}

export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 # MPI leaks
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1
read -ra rank_counts <<<"${KERNELS_TEST_RANKS:-1 2 4}"

# usage: on_ranks COUNT PROGRAM...
on_ranks() { if (($1 == 1)); then timeout 300 "${@:2}"; else timeout 300 mpiexec -n "$@" </dev/null; fi; }
