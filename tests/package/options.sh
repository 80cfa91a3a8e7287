#!/usr/bin/env bash
# usage: options.sh
# A wrong option stops CMake with the valid values. By default the build is optimised, for the local GPUs.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
unset CUDAARCHS

configure() {
  rm -rf build
  cmake -S "$root" -B build -DBUILD_TESTING=OFF -DKERNELS_BUILD_TOOL=OFF "$@" 2>&1 | tr -s ' \n' ' '
}

# usage: refused MESSAGE OPTIONS...
refused() {
  local output
  if output=$(configure "${@:2}"); then fail "accepted: ${*:2}"; fi
  [[ $output == *"$1"* ]] || fail "${*:2} should give: $1" "$output"
}

refused "'half'. Valid values: float, double, complex_float, complex_double." -DKERNELS_{ENABLE_CUDA=OFF,SCALARS=double\;half}
refused "KERNELS_SCALARS is empty. Valid values: float," -DKERNELS_{ENABLE_CUDA=OFF,SCALARS=}
refused "'16'. Valid values: 32, 32_64, 64." -DKERNELS_{ENABLE_CUDA=OFF,INDICES=16}
while read -r switch; do
  refused "$switch is 'OF'. Valid values: ON, OFF." "-D$switch=OF"
done < <(sed -n 's/^option(\(KERNELS_\w*\).*/\1/p' "$root/cmake/options.cmake")
refused "KERNELS_ENABLE_CUDA_UVM needs KERNELS_ENABLE_CUDA" -DKERNELS_ENABLE_CUDA{=OFF,_UVM=ON}
refused "no working nvcc" -DKERNELS_ENABLE_CUDA=ON -DCMAKE_CUDA_COMPILER=/bin/false
configure -DKERNELS_{ENABLE_CUDA=OFF,SCALARS='double, float',INDICES='64 32'} |
  grep -F 'scalars float;double, indices 32;64'

# usage: optimised_at LEVEL BUILD_TYPE
optimised_at() {
  CXXFLAGS='' quietly configure -DKERNELS_ENABLE_CUDA=OFF -DCMAKE_{EXPORT_COMPILE_COMMANDS=ON,BUILD_TYPE="$2"}
  [[ $(grep '"command".*spmv_host' build/compile_commands.json | grep -o ' -O.') == "$1" ]] ||
    fail "the build type $2 should give '$1'"
}
optimised_at ' -O3' None
optimised_at ' -O3' Relaese
optimised_at ' -O2' RelWithDebInfo
optimised_at '' Debug

[[ -n ${CUDACXX:-} ]] || exit 0
for wrong in 70 sm_90 9.0 80,90; do
  refused "'$wrong'. Valid values: 75, 80," "-DCMAKE_CUDA_ARCHITECTURES=$wrong"
done
CUDAARCHS='80;52' refused "'52'. Valid values: 75, 80,"

# usage: builds_for ARCHITECTURES WHAT_NVIDIA_SMI_PRINTS OPTIONS...
builds_for() {
  printf '#!/bin/sh\nprintf "%s"\n' "$2" >nvidia-smi
  chmod +x nvidia-smi
  PATH=$work:$PATH quietly configure "${@:3}"
  grep -x "CMAKE_CUDA_ARCHITECTURES:[A-Z]*=$1" build/CMakeCache.txt
}
builds_for '75-virtual;90' 'NVIDIA-SMI has failed: no driver 580.8\n'
builds_for '86;120' '12.0\n7.0\n8.6\n8.6\n'
builds_for '80-real;90a' '8.6\n' '-DCMAKE_CUDA_ARCHITECTURES=80-real;90a'

# The package runs on every GPU that nvcc knows, and needs no compiling on the common ones.
packaged=$(sed -n "s/.*-DCMAKE_CUDA_ARCHITECTURES=\([^']*\)'.*/\1/p" "$root/debian/rules")
# usage: has_code GPU native|any
has_code() {
  local choice
  for choice in ${packaged//;/ }; do
    ((${choice%-*} <= $1)) || continue
    [[ $choice != *-virtual ]] && ((${choice%-*} / 10 == $1 / 10)) && return
    [[ $2 == any && $choice != *-real ]] && return
  done
  fail "the package's $packaged lacks $2 code for sm_$1"
}
for gpu in $("$CUDACXX" --list-gpu-code); do has_code "${gpu#sm_}" any; done
for gpu in 80 90 100 120; do has_code "$gpu" native; done
