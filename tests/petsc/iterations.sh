#!/usr/bin/env bash
# usage: iterations.sh LIBRARY host|cuda
# On several ranks, our multigrid takes at most a quarter more iterations, plus two, than on one, for
# PETSc's own tutorials.
set -euo pipefail
# shellcheck source=tests/petsc/prepare.sh
source "$(dirname "$0")/prepare.sh"
compile_tutorials ksp/ksp/tutorials/{ex2,ex45,ex56}

# Few rows for each rank keep several levels spread.
multigrid=(-pc_type kernels -pc_kernels_type amg -pc_kernels_amg_gathered_rows 200)
solver=("${with_plugin[@]}" -ksp_type cg -ksp_rtol 1e-8 -ksp_norm_type unpreconditioned -ksp_converged_reason -ksp_view)
if has_cuda_petsc; then solver+=(-mat_type aijcusparse -dm_mat_type aijcusparse -vec_type cuda -dm_vec_type cuda); fi

# usage: iterations RANKS PROGRAM...
# ex56 itself takes 1, 2 or 8 ranks, and leaves the second of 2 empty. So PETSc moves its matrix from 8.
iterations() {
  if [[ $2 == ./ex56 ]] && (($1 > 1 && $1 < 8)); then
    quietly on_ranks 8 "${@:2}" "${solver[@]}" -use_mat_nearnullspace -pc_type telescope \
      -pc_telescope_reduction_factor $(((7 + $1) / $1)) -telescope_ksp_type preonly "${multigrid[@]/#-/-telescope_}"
  else
    quietly on_ranks "$@" "${solver[@]}" "${multigrid[@]}"
  fi
  (($1 == 1)) || grep -q "across $1 ranks" output || fail "$2 did not use $1 ranks"
  [[ $2 != ./ex56 ]] || grep -q 'near-null vectors: 6' output || fail "ex56 lacks its rigid-body modes"
  sed -n 's/.*converged due to CONVERGED_RTOL iterations //p' output | grep .
}

for command in './ex2 -m 150 -n 150' './ex45 -da_refine 2' './ex56 -ne 11 -alpha 1e-3'; do
  read -ra program <<<"$command"
  alone=$(iterations 1 "${program[@]}")
  for ranks in 2 3 4 8; do
    together=$(iterations "$ranks" "${program[@]}")
    echo "${program[0]}: $together iterations on $ranks ranks, and $alone on one"
    ((4 * together <= 5 * alone + 8)) || fail "that is too many"
  done
done
