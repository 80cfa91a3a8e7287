#!/usr/bin/env bash
# usage: tutorials.sh LIBRARY host|cuda
# PETSc's own tutorials, unmodified, give the answers of plain AIJ.
set -euo pipefail
# shellcheck source=tests/petsc/prepare.sh
source "$(dirname "$0")/prepare.sh"
compile_tutorials ksp/ksp/tutorials/{ex2,ex45} snes/tutorials/ex19

# Runs $program on $ranks. Leaves its solution in NAME.txt, and its log in NAME.log.
solve() {
  quietly on_ranks "$ranks" "${program[@]}" "ascii:$1.txt" -ksp_rtol 1e-11 -ksp_error_if_not_converged -log_view ":$1.log" "${@:2}"
  grep -E '^-?[0-9]' "$1.txt" >"$1.numbers"
  mv output "$1.output"
}

# usage: same_as_aij "EVENT..." OPTION...
same_as_aij() {
  solve ours "${with_plugin[@]}" -mat_type aijkernels "${@:2}"
  paste aij.numbers ours.numbers | awk '{ error += ($1 - $2)^2; size += $1^2 } END { exit !(NR > 100 && error <= 1e-11 * size) }' ||
    fail "${program[0]} on $ranks ranks with ${*:2} differs from AIJ"
  for event in $1; do
    grep -qE "^$event +[1-9]" ours.log || fail "${program[0]} on $ranks ranks with ${*:2} counts no $event"
  done
}

iterations() { awk '/converged due to/ { sum += $NF } END { print sum + 0 }' "$1.output"; }

for command in './ex2 -m 30 -n 30 -ksp_view_solution' './ex45 -da_refine 1 -ksp_view_solution' \
  './ex19 -da_refine 2 -snes_rtol 1e-10 -snes_view_solution'; do
  read -ra program <<<"$command"
  for ranks in "${rank_counts[@]}"; do
    solve aij -pc_type gamg -ksp_converged_reason
    same_as_aij KernelsMatMult -pc_type gamg -ksp_converged_reason
    theirs=$(iterations aij) ours=$(iterations ours)
    ((theirs > 0 && 50 * (ours - theirs) <= theirs)) || fail "GAMG takes $ours iterations, and with AIJ $theirs"
    same_as_aij 'KernelsMatMult KernelsPCApply' -pc_type kernels
    same_as_aij 'KernelsMatMult KernelsPCApply' -pc_type asm -sub_pc_type kernels -sub_pc_kernels_type amg
    ((ranks > 1)) || same_as_aij 'KernelsSolve KernelsPCSetUp' -ksp_type kernels
    ((ranks == 1)) || same_as_aij 'KernelsSolve KernelsPCSetUp' -ksp_type kernels -pc_type kernels -pc_kernels_type amg
    echo "${program[0]} on $ranks ranks agrees"
  done
done
