#!/usr/bin/env bash
# usage: mpi.sh host|device LIBRARY CONFIG_FOLDER
# The MPI example converges on two ranks.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
command -v mpicxx >/dev/null || skip "there is no mpicxx"
if [[ $1 == device ]] && "${2%/*}/kernels" info | grep no_device_reason; then skip "no GPU"; fi

copy_examples "$1"
quietly mpicxx ${CXXFLAGS:-} app/mpi_poisson.cpp "-I$root/include" "-I$3" "$2" "-Wl,-rpath,${2%/*}" -o poisson
export OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
mpirun -n 2 ./poisson | grep "converged in .* on 2 ranks"
