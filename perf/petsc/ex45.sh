#!/usr/bin/env bash
# usage: ex45.sh EX45 PLUGIN COMMIT [POINTS [RANKS...]]
# Times the KSP tutorial ex45 of a PETSc with CUDA: GAMG against our multigrid, both under PETSc's CG
# to a true relative residual of 1e-8. Prints the JSON of kernels-bench, and each run to standard error.
set -euo pipefail
program=$1 plugin=$2 commit=$3 points=${4:-128}
rank_counts=("${@:5}")
((${#rank_counts[@]} > 0)) || rank_counts=(1 2 4)
log=$(mktemp)
trap 'rm -f "$log"' EXIT

# usage: timed RANKS OPTION...
# Prints the slowest rank's ms for the set-up and for the solve, and the iterations.
timed() {
  local output
  output=$(mpiexec -n "$1" "$program" -da_grid_x "$points" -da_grid_y "$points" -da_grid_z "$points" \
    -dm_mat_type aijcusparse -dm_vec_type cuda -use_gpu_aware_mpi 0 \
    -ksp_type cg -ksp_rtol 1e-8 -ksp_norm_type unpreconditioned \
    -ksp_converged_reason -log_view ":$log:ascii_csv" "${@:2}" </dev/null)
  [[ $output =~ converged\ due\ to\ CONVERGED_RTOL\ iterations\ ([0-9]+) ]] || { echo "$output" >&2 && return 1; }
  awk -F, -v iterations="${BASH_REMATCH[1]}" '1000 * $5 > ms[$2] { ms[$2] = 1000 * $5 }
    END { print ms["PCSetUp"], ms["KSPSolve"], iterations }' "$log" | tee >(sed "s|^|$*: |" >&2)
}

# The median of three runs, for each figure.
medians() {
  local runs
  runs=$(for _ in 1 2 3; do timed "$@" || exit; done)
  for column in 1 2 3; do cut -d ' ' -f $column <<<"$runs" | sort -g | sed -n 2p; done | xargs
}

echo "{\"device\": \"$(nvidia-smi --query-gpu=name --format=csv,noheader | head -1)\", \"commit\": \"$commit\", \"results\": ["
for ranks in "${rank_counts[@]}"; do
  theirs=$(medians "$ranks" -pc_type gamg)
  ours=$(medians "$ranks" -dll_append "$plugin" -pc_type kernels -pc_kernels_type amg)
  awk -v ranks="$ranks" -v baseline='"baseline": "GAMG with aijcusparse"' '{
    printf "  {\"kernel\": \"petsc-gpu-total\", \"case\": \"%d\", \"ms\": %g, %s, \"baseline_ms\": %g},\n", ranks, $1 + $2, baseline, $4 + $5
    printf "  {\"kernel\": \"petsc-gpu-solve\", \"case\": \"%d\", \"ms\": %g, %s, \"baseline_ms\": %g, \"iterations\": %d, \"baseline_iterations\": %d},\n", ranks, $2, baseline, $5, $3, $6
  }' <<<"$ours $theirs"
done | sed '$s/,$//'
echo ']}'
