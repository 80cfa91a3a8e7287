#!/usr/bin/env bash
# usage: ex45.sh EX45 PLUGIN COMMIT [POINTS]
# Times PETSc's KSP tutorial ex45 on one rank: GAMG against our multigrid on the GPU, both to a true
# relative residual of 1e-8. Prints the JSON of kernels-bench, and each run to standard error.
set -euo pipefail
program=$1 plugin=$2 commit=$3 points=${4:-128}
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# Prints the ms of set-up and solve together, and of CUDA's start, set-up and solve; then the iterations.
timed() {
  local output times
  output=$("$program" -da_grid_x "$points" -da_grid_y "$points" -da_grid_z "$points" \
    -ksp_rtol 1e-8 -ksp_norm_type unpreconditioned \
    -ksp_converged_reason -log_view ":$log:ascii_csv" "$@")
  echo "$*: ${output//$'\n'/; }" >&2
  [[ $output =~ converged\ due\ to\ CONVERGED_RTOL\ iterations\ ([0-9]+) ]] || return 1
  times=$(awk -F, -v iterations="${BASH_REMATCH[1]}" '{ ms[$2] += 1000 * $5 }
    END { print ms["PCSetUp"] + ms["KSPSolve"], ms["KernelsStart"] + 0, ms["PCSetUp"], ms["KSPSolve"], iterations }' "$log")
  echo "$times" >&2
  echo "$times"
}

# GAMG gets the faster of two methods, and we the median of three runs.
theirs=$(for method in cg gmres; do timed -pc_type gamg -ksp_type $method; done | sort -g | head -1)
ours=$(for _ in 1 2 3; do
  timed -dll_append "$plugin" -kernels_backend cuda -ksp_type kernels -pc_type kernels -pc_kernels_type amg
done | sort -g | sed -n 2p)
read -r ms start_ms setup_ms solve_ms iterations <<<"$ours"
read -r baseline_ms _ baseline_setup_ms baseline_solve_ms baseline_iterations <<<"$theirs"

cat <<JSON
{"device": "$(nvidia-smi --query-gpu=name --format=csv,noheader | head -1) and $(sed -n '/^model name/{s/.*: //p;q}' /proc/cpuinfo)",
 "commit": "$commit", "results": [
  {"kernel": "petsc-ex45", "case": "$points", "ms": $ms, "baseline": "GAMG on one rank", "baseline_ms": $baseline_ms,
   "cuda_start_ms": $start_ms, "setup_ms": $setup_ms, "solve_ms": $solve_ms, "iterations": $iterations,
   "baseline_setup_ms": $baseline_setup_ms, "baseline_solve_ms": $baseline_solve_ms, "baseline_iterations": $baseline_iterations}]}
JSON
