#!/usr/bin/env bash
# usage: other_library.sh BUILD_FOLDER NARROW_BUILD_FOLDER
# A program runs on any library that holds what it uses. On one that does not, it neither links nor starts.
# shellcheck disable=SC2086 # flags are meant to split
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
wide=$1 narrow=$2
copy_examples host

# usage: compile HEADERS_FROM LIBRARY_FROM ARGUMENTS...
compile() { ${CXX:-g++} ${CXXFLAGS:-} "${@:3}" "-I$root/include" "-I$1/include" "-L$2/lib" -lkernels -o program; }
run_on() { LD_LIBRARY_PATH=$1/lib ./program; }

compile "$narrow" "$narrow" app/solve.cpp
LD_BIND_NOW=1 run_on "$wide" | grep converged
compile "$wide" "$wide" app/solve.cpp
LD_BIND_NOW=1 run_on "$narrow" | grep converged

# usage: refused_at_load STATEMENT MESSAGE
refused_at_load() {
  cat >late.cpp <<CODE
#include <cstdio>
#include <kernels/kernels.hpp>
int main(int argc, char** argv) {
  using namespace kernels;
  std::puts("started");
  if (argc > 1) $1;
}
CODE
  if compile "$wide" "$narrow" late.cpp 2>/dev/null; then fail "$1 links"; fi
  # Flags that would each put the failure off, or drop the reference that brings it about.
  compile "$wide" "$wide" late.cpp -O2 -flto -fdata-sections -Wl,--gc-sections,-z,lazy
  run_on "$wide" | grep -q started
  if output=$(run_on "$narrow" 2>&1); then fail "$1 starts"; fi
  [[ $output != *started* ]] && grep -E "$2" <<<"$output"
}

# usage: lacks MACRO MARK TEMPLATE_ARGUMENTS
lacks() {
  grep -q "KERNELS_HAS_$1 1" "$wide/include/kernels/config.hpp" || return 0
  # The instance comes from elsewhere, so that only the mark can stop the program.
  refused_at_load "spmv_plan<$3>(*reinterpret_cast<csr_view<$3>::space::exec*>(argv), csr_view<$3>())" \
    "undefined symbol: kernels_built_with_$2\b"
}
lacks FLOAT float 'float, host_space'
lacks COMPLEX_FLOAT complex_float 'std::complex<float>, host_space'
lacks COMPLEX_DOUBLE complex_double 'std::complex<double>, host_space'
lacks INDEX_32_64 indices_32_64 'double, host_space, int, long'
lacks INDEX_64 indices_64 'double, host_space, long'
lacks CUDA_SPACE cuda_space 'double, cuda_space'
lacks MANAGED_SPACE managed_space 'double, managed_space'

# The same for a program that needs a GPU, but none of our kernels.
grep -q 'KERNELS_HAS_CUDA 1' "$wide/include/kernels/config.hpp" || exit 0
for use in 'cuda_exec().fence()' 'cuda_exec::borrow(nullptr)' 'vector<double, pinned_space>("x", 3)'; do
  refused_at_load "$use" 'version .KERNELS_CUDA_1. not found'
done
