#!/usr/bin/env bash
# usage: standard_library.sh BUILD_FOLDER
# A program whose std::string or std::vector is not the library's is refused, unless none crosses.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
build=$1

# usage: compile FLAG STATEMENTS
compile() {
  echo "int main() { using namespace kernels; $2; }" >app.cpp
  ${CXX:-g++} ${CXXFLAGS:-} "$1" -include kernels/kernels.hpp app.cpp "-I$root/include" "-I$build/include" \
    "-L$build/lib" -lkernels -o app 2>&1
}

# usage: refused FLAG STATEMENT MESSAGE
refused() {
  local output
  if output=$(compile "$1" "$2"); then fail "$2 builds with $1"; fi
  grep "$3" <<<"$output" || fail "$2 with $1 should give: $3" "$output"
}

refused -D_GLIBCXX_USE_CXX11_ABI=0 'host_exec()' 'compile without -D_GLIBCXX_USE_CXX11_ABI=0'
refused -D_GLIBCXX_DEBUG 'build_options()' not_with_GLIBCXX_DEBUG
refused -D_GLIBCXX_DEBUG 'devices()' not_with_GLIBCXX_DEBUG
refused -D_GLIBCXX_DEBUG 'partition_space(host_exec(), 1, 1)' 'undefined.*partition_space.*__debug'
quietly compile -D_GLIBCXX_DEBUG 'return vector<int, host_space>("x", 3).label() == "x" ? 0 : 1'
LD_LIBRARY_PATH=$build/lib ./app

# A result holds a vector, and has the library's layout all the same.
grep -q 'KERNELS_HAS_DOUBLE 1' "$build/include/kernels/config.hpp" || exit 0
quietly compile -D_GLIBCXX_DEBUG '
  const host_exec exec;
  vector<double, host_space> b("b", 3), x("x", 3);
  fill(exec, b, 1.0);
  solver_options options;
  options.keep_history = true;
  const linear_operator<double, host_space> identity(3, [](auto& on, auto from, auto to) { copy(on, from, to); });
  const std::vector<double> history = cg(exec, identity, options).solve(exec, b, x).history;
  return history.size() == 2 && history[0] == 1 ? 0 : 1'
LD_LIBRARY_PATH=$build/lib ./app
