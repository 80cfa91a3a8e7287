#!/usr/bin/env bash
# usage: examples.sh BUILD_FOLDER host|device
# Builds the examples of release 0.1 against today's library, as its manual says, and checks their results.
# shellcheck disable=SC2046,SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
frozen=$root/tests/compatibility/0.1 space=$2
backend=$([[ $space == host ]] && echo host || echo cuda)

quietly cmake --install "$1" --prefix "$work/prefix"
use_prefix "$work/prefix"
if [[ $space == device ]] && grep -E 'no_device_reason|KERNELS_ENABLE_CUDA_UVM +ON|KERNELS_ENABLE_CUDA +OFF' <(kernels info); then
  skip "an installed library is tested on a GPU in cuda_space only"
fi
copy_examples "$space" "$frozen/examples"

# -u'' = 1 on 100 points. The solution is symmetric, so CG ends after 50 iterations.
awk 'BEGIN {
  print "%%MatrixMarket matrix coordinate real symmetric\n100 100 199\n1 1 2"
  for (i = 2; i <= 100; ++i) print i, i - 1, -1 "\n" i, i, 2
}' >a.mtx

# usage: prints PATTERN COMMAND...
prints() {
  quietly "${@:2}"
  grep -E "$1" output || fail "${*:2} should print: $1" "$(cat output)"
}

# The README's example is the first block. It tells its result by its exit status.
sed -n "/^\`\`\`cpp/,\${/^\`\`\`\$/q; /^\`/d; s/kernels::device_space;/kernels::${space}_space;/; p}" "$frozen/manual.md" >readme.cpp
${CXX:-g++} ${CXXFLAGS:-} readme.cpp $(pkg-config --cflags --libs kernels) -o readme
./readme || fail "the README's example did not converge"

export CFLAGS=${CXXFLAGS:-} # a sanitized library needs its runtime in C programs too
quietly cmake -S app -B out "-DCMAKE_CUDA_COMPILER=${CUDACXX:-NOTFOUND}"
quietly cmake --build out
prints "^converged in ${backend}_space after 50 iterations" out/solve
prints 'u\(500\) = 125250\.0$' out/solve-c # i·(n + 1 − i) / 2
prints '^50 steps converged in host_space.* error is 9\.8e-05$' out/heat
prints '^1000000 particles were in their cells' out/particle-lists
[[ -z ${CUDACXX:-} ]] || prints "add up to 1\.000000 in ${backend}_space" out/own-kernels

if command -v gfortran >/dev/null; then
  gfortran ${CXXFLAGS:-} $(pkg-config --variable=fortran_module kernels) app/solve.f90 $(pkg-config --libs kernels) -o solve-fortran
  prints 'u\(500\) = 125250\.0$' ./solve-fortran
else
  echo "left out: Fortran, as there is no gfortran"
fi

if command -v mpicxx >/dev/null; then
  export OMP_NUM_THREADS=1 ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks
  export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  prints "^converged in ${backend}_space on 2 ranks" mpirun -n 2 out/mpi-poisson # it fails at an error of 1e-8
else
  echo "left out: MPI, as there is no mpicxx"
fi
