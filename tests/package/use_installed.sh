#!/usr/bin/env bash
# usage: use_installed.sh host|device [WAY...]
# Solves a system with whichever libkernels is installed, outside the source tree, as a new user would.
# The ways are pkg_config, find_package, plugin, program, and with CUDACXX own_kernels, gpu_heap and gpu_heat.
# shellcheck disable=SC2046,SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
space=$1 ways=("${@:2}")
((${#ways[@]})) || ways=(pkg_config find_package plugin program ${CUDACXX:+own_kernels gpu_heap gpu_heat})
backend=$([[ $space == host ]] && echo host || echo cuda)
copy_examples "$space"

compile() { ${CXX:-g++} ${CXXFLAGS:-} "$@" $(pkg-config --cflags --libs kernels); }
compile_for_gpu() {
  "$CUDACXX" -x cu --extended-lambda -forward-unknown-to-host-compiler "$@" $(pkg-config --cflags --libs kernels)
}

pkg_config() {
  compile app/solve.cpp -o solve
  ./solve | grep "converged in ${backend}_space"
  [[ -e $(pkg-config --variable=fortran_module kernels) ]] || fail "the Fortran module is not installed"
}

find_package() {
  quietly cmake -S app -B out "-DCMAKE_CUDA_COMPILER=${CUDACXX:-NOTFOUND}" -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON # mpi.sh has that
  quietly cmake --build out
  out/solve | grep "converged in ${backend}_space"
  out/particle-lists | grep "1000000 particles were in their cells in host_space"
  out/solve-c | grep -F 125250.0
  out/heat | grep "converged in host_space"
  out/stokes | grep -c "converged after" | grep 2
}

plugin() {
  compile -shared -fPIC "-DSPACE=${space}_space" "$root/tests/package/plugin.cpp" -o plugin.so
  ${CXX:-g++} ${CXXFLAGS:-} "$root/tests/package/plugin_loader.cpp" -o loader
  ./loader ./plugin.so
}

program() { kernels solve a.mtx --backend "$backend" | grep converged; }

own_kernels() {
  compile_for_gpu app/own_kernels.cu -o own-kernels
  ./own-kernels | grep "add up to 1.000000 in ${backend}_space"
}

gpu_heap() {
  [[ $space == device ]] || return 0
  compile_for_gpu app/particle_lists.cpp -o lists
  ./lists | grep "1000000 particles were in their cells in cuda_space"
}

gpu_heat() {
  [[ $space == device ]] || return 0
  compile_for_gpu app/heat.cpp -o heat
  ./heat | grep "converged in cuda_space"
}

if [[ $space == device ]]; then
  info=$(kernels info)
  if grep -qE 'KERNELS_ENABLE_CUDA_UVM +ON|KERNELS_ENABLE_CUDA +OFF' <<<"$info"; then
    skip "an installed library is tested on a GPU in cuda_space only"
  fi
  if grep -q no_device_reason <<<"$info"; then
    compile app/solve.cpp -o solve
    if ./solve 2>error.txt; then fail "the example found a GPU where there is none"; fi
    grep 'GPU.*use host_space' error.txt
    skip "no GPU"
  fi
fi
for way in "${ways[@]}"; do "$way"; done
