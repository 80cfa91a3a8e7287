#!/usr/bin/env bash
# usage: manual.sh FLAGS...
# Compiles the blocks of docs/adapters.md.
set -euo pipefail
cd "$(dirname "$0")/../.."
# shellcheck disable=SC2016 # the backticks are Markdown
blocks=$(sed -n '/^```cpp/,/^```$/{/^```/!p}' docs/adapters.md)
[[ $blocks == *SparseDirectSolver* ]]
${CXX:-g++} -std=c++17 -fsyntax-only -Iinclude "$@" -x c++ - <<CODE
$blocks
template bool solve(const KokkosSparse::CrsMatrix<double, int, Kokkos::Serial, void, unsigned>&, Kokkos::View<const double*>,
                    Kokkos::View<double*>);
CODE
