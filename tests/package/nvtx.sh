#!/usr/bin/env bash
# usage: nvtx.sh LISTENER PROGRAM
# An NVTX tool sees a solve's ranges in our domain, and each one ends.
set -euo pipefail

ranges=$(NVTX_INJECTION64_PATH=$1 "$2" solve grid5-8 --solver cg 2>&1 >/dev/null)
for name in 'allocate cg' 'kernel spmv' 'fence cg' 'copy copy' 'free solution'; do
  grep -qx "push libkernels: $name" <<<"$ranges" || { echo "no range '$name' in: $ranges" && exit 1; }
done
test "$(grep -c '^push' <<<"$ranges")" = "$(grep -c '^pop' <<<"$ranges")"
