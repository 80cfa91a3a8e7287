#!/usr/bin/env bash
# usage: tests/sanitize.sh TEST_PROGRAM memcheck|initcheck|synccheck|racecheck [FAMILY...]
# Runs families of GPU tests under one tool of compute-sanitizer, with a line for each.
set -euo pipefail
if (($# < 2)); then
  sed -n 's/^# usage/usage/p' "$0" >&2
  exit 2
fi
program=$1 tool=$2
shift 2
# Not [overlap], which needs kernels side by side, nor [sticky], which makes one fail, nor [tool] and
# [matrices], which add no kernel.
(($#)) || set -- core inline heap limit dense factor batched sparse scattered spgemm edit graph \
  triangular precondition solve multigrid capi rules

# Some tests fail an allocation on purpose.
options=(--tool "$tool" --error-exitcode 1 --report-api-errors no)
# With CUDA 13.0, every tool fails inside a graph's WHILE node.
export KERNELS_TEST_WITHOUT_GRAPH=1
left_out='~[captured]'
if [[ $tool == synccheck || $tool == racecheck ]]; then
  # Only our kernels: NVIDIA's take minutes, and cuBLAS's trsm has a divergent barrier.
  options+=(--kernel-name kns=7kernels --kernel-name-exclude kns=kernels_cccl)
fi
if [[ $tool == racecheck ]]; then
  options+=(--kernel-name-exclude kns=substitute_kernel) # it polls shared memory on purpose
  left_out+='~[threaded]'                                # it loses track of launches from several threads
fi

log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
for family; do
  SECONDS=0
  if compute-sanitizer "${options[@]}" "$program" --durations yes "[$family]$left_out" >"$log" 2>&1 &&
    summary=$(grep '^All tests passed' "$log"); then
    echo "$tool $family, $SECONDS s: $summary"
  else
    cat "$log"
    echo "$tool $family, $SECONDS s: FAILED"
    status=1
  fi
done
exit $status
