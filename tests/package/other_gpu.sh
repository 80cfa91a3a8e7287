#!/usr/bin/env bash
# usage: other_gpu.sh PROGRAM
# A library with no code for this machine's GPU counts it as none, and says which option to change.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"

gpu=$("$1" info | sed -n 's/^ *compute_capability *//p' | sed -n 1p)
[[ -n $gpu ]] || skip "no GPU"
other=$([[ $gpu == 8? ]] && echo 90 || echo 80)
quietly cmake -S "$root" -B build -DBUILD_TESTING=OFF -DKERNELS_SCALARS=double "-DCMAKE_CUDA_ARCHITECTURES=$other-real"
quietly cmake --build build

reason="rebuild with $gpu in CMAKE_CUDA_ARCHITECTURES"
build/bin/kernels info | grep "no_device_reason.*$reason"
build/bin/kernels solve grid5-8 >report.txt
grep -q 'backend *host' report.txt
grep -q "$reason" report.txt

status=0
build/bin/kernels solve grid5-8 --backend cuda 2>error.txt || status=$?
cat error.txt
((status == 2))
grep -q "$reason" error.txt
