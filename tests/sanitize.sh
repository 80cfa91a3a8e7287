#!/usr/bin/env bash
# usage: tests/sanitize.sh TEST_PROGRAM memcheck|initcheck|synccheck|racecheck [FAMILY...]
# Runs families of GPU tests under one tool of compute-sanitizer, with a line for each.
# docs/testing.md says what is left out, and why.
set -euo pipefail
if (($# < 2)); then
  sed -n 's/^# usage/usage/p' "$0" >&2
  exit 2
fi
program=$1 tool=$2
shift 2
(($#)) || set -- core inline heap limit dense factor batched sparse scattered patches spgemm edit graph \
  triangular precondition solve multigrid direct automatic eigen random adapters capi rules

options=(--tool "$tool" --error-exitcode 1 --report-api-errors no)
export KERNELS_TEST_WITHOUT_GRAPH=1
left_out='~[captured]'
if [[ $tool == initcheck || $tool == racecheck ]]; then
  left_out+='~[threaded]'
fi
if [[ $tool == synccheck || $tool == racecheck ]]; then
  options+=(--kernel-name kns=7kernels --kernel-name-exclude kns=kernels_cccl)
  left_out+='~[repetitive]'
fi
if [[ $tool == racecheck ]]; then
  options+=(--kernel-name-exclude kns=substitute_kernel --kernel-name-exclude kns=for_each_kernel)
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
