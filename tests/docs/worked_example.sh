#!/usr/bin/env bash
# usage: worked_example.sh BUILD_FOLDER
# Follows docs/adding-a-preconditioner.md in a copy of the catalogue, and has the compiler make the
# new preconditioner through it.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
page=$root/docs/adding-a-preconditioner.md

block() { sed -n "/^\`\`\`$1\$/,/^\`\`\`\$/{//!p}" "$page"; }

mkdir -p solve/precondition solve/choose
block c++ >solve/precondition/shifted_jacobi.hpp
mapfile -t change < <(block diff | cut -c2-)
awk -v "header=${change[0]}" -v "list=${change[1]}" -v "row=${change[2]}" '
  /^#include "/ && !has_header++ { print header }
  { print }
  $0 == list { print row; has_row = 1 }
  END { exit !has_row }' "$root/src/solve/choose/catalogue.hpp" >solve/choose/catalogue.hpp

${CXX:-g++} -std=c++20 -fsyntax-only -fvisibility=hidden -Wall -Wextra -Wconversion -Werror -I. "-I$root/src" "-I$root/include" "-I$1/include" \
  -x c++ - <<'CODE'
#include "solve/choose/make_solver.hpp"
template struct kernels::detail::solver_makers<double, kernels::host_space, int, int>;
CODE
