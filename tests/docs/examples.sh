#!/usr/bin/env bash
# usage: examples.sh CONFIGURED_INCLUDE_FOLDER [FROZEN_FOLDER]
# Compiles the manual's blocks of C++ and C, among the variables of context.hpp and context.h. Without
# CUDA, those that need it are left out, and adapters/manual.sh has those for Eigen and Kokkos.
# A frozen folder has an earlier release's blocks and context.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
frozen=${2:-}
flags=("-I$root/include" "-I$1" "-I${frozen:-$root/tests/docs}")
pages=("$root/README.md" "$root"/docs/*.md)
[[ -z $frozen ]] || pages=("$frozen/manual.md")

# usage: blocks LANGUAGE [LEFT_OUT]
# A block becomes the body of a function, unless it is a whole program or a type.
blocks() {
  awk -v "opening=\`\`\`$1" -v "left_out=${2:-^$}" -v "frozen=$frozen" '
    $0 == opening { inside = 1; text = "#line " FNR + 1 " \"" FILENAME "\"\n"; next }
    inside && $0 == "```" {
      inside = 0
      if (text ~ left_out || text ~ /kernels\/adapters/) next
      if (!frozen && text ~ /kernels_solver_solve\(/ && text !~ /KERNELS_CONVERGED/) text = text "#error the status goes unread\n"
      print (text ~ /\n(int main|struct )/ ? text : "void block_" ++count "(void) {\n" text "}")
    }
    inside { text = text $0 "\n" }
    END { exit count == 0 }' "${pages[@]}"
}

{ echo '#include "context.h"' && blocks c; } >manual.c
cc -std=c99 -fsyntax-only -Wall -Werror "${flags[@]}" manual.c
{ echo '#include "context.hpp"' && blocks cpp 'thrust|cuda_exec'; } >manual.cpp
${CXX:-g++} -std=c++17 -fsyntax-only -Werror=unused-result "${flags[@]}" manual.cpp
[[ -n ${CUDACXX:-} ]] || exit 0
{ echo '#include "context.hpp"' && blocks cpp; } >manual.cu
"$CUDACXX" --cuda --extended-lambda -w "${flags[@]}" manual.cu
