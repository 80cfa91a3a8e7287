#!/usr/bin/env bash
# usage: fetch_content.sh
# FetchContent from a git URL gives an optimised library, no tests, and leaves the parent's flags alone.
# Those of its flags that would break the library do not reach it.
set -euo pipefail
# shellcheck source=tests/support/scratch.sh
source "$(dirname "$0")/../support/scratch.sh"
command -v git >/dev/null || skip "no git"
command -v ninja >/dev/null || skip "no ninja"
unset CUDAARCHS CMAKE_BUILD_TYPE CXXFLAGS
copy_examples host
cuda=$([[ -n ${CUDACXX:-} ]] && echo ON || echo OFF)

# A repository of the files as they are now, which works from a tarball too.
mkdir upstream
cp -r "$root"/{CMakeLists.txt,LICENSE,cmake,eti,include,perf,src,tests} upstream
git -C upstream init --quiet --initial-branch main
git -C upstream add .
git -C upstream -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit --quiet --message import

echo 'int main() {}' | tee app/bystander.cpp >app/bystander.cu
cat >app/CMakeLists.txt <<CODE
cmake_minimum_required(VERSION 3.25)
project(parent CXX)
include(CTest)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(RECKLESS)
  add_compile_options(-Wall -Wextra -Weffc++ -Werror -O1 -ffast-math)
  add_compile_definitions(_GLIBCXX_DEBUG CUDA_API_PER_THREAD_DEFAULT_STREAM)
  add_link_options(-ffast-math)
  set(CMAKE_CXX_FLAGS -Ofast)
  set(CMAKE_CUDA_FLAGS "--use_fast_math -ftz=true -lineinfo --default-stream per-thread")
  set(CMAKE_BUILD_TYPE Release)
  set(CMAKE_RELEASE_POSTFIX r)
endif()
if(FETCH)
  include(FetchContent)
  set(KERNELS_SCALARS double)
  set(KERNELS_ENABLE_CUDA $cuda)
  if(HOST_ONLY)
    set(KERNELS_ENABLE_CUDA OFF)
  endif()
  FetchContent_Declare(kernels GIT_REPOSITORY file://$work/upstream GIT_TAG main)
  FetchContent_MakeAvailable(kernels)
  add_executable(solve solve.cpp)
  target_link_libraries(solve PRIVATE kernels::kernels)
  target_compile_options(solve PRIVATE \$<\$<BOOL:\${RECKLESS}>:-Wno-effc++>)
endif()
add_executable(kernels bystander.cpp)
if($cuda)
  enable_language(CUDA)
  add_executable(gpu-bystander bystander.cu)
endif()
CODE
configure() { quietly cmake -S app -B "$1" "-DFETCH=$2" "${@:3}" -DCMAKE_DISABLE_FIND_PACKAGE_{Catch2,CLI11}=ON; }
configure without OFF
configure with ON
configure with ON # now from the cache

command_for() { grep "\"command\".*$2" "$1/compile_commands.json"; }
settings() {
  command_for "$1" bystander
  grep -E '^(CMAKE_\w*(FLAGS\w*|BUILD_TYPE|STANDARD|ARCHITECTURES)|BUILD_\w+):' "$1/CMakeCache.txt"
}
diff <(settings without) <(settings with)
if command_for with app/solve.cpp | grep -E ' -([DOWf]|std)'; then fail "our flags reach the consumer"; fi
command_for with spmv_host | grep -q -- -O3
if [[ $cuda == ON ]] && ! command -v nvidia-smi >/dev/null; then command_for with spmv_cuda | grep -q sm_90; fi
ctest --test-dir with --show-only | grep 'Total Tests: 0'
if command_for with '-src/tests/'; then fail "our tests would be built"; fi

if [[ $cuda == ON ]]; then
  configure with ON -DCMAKE_CUDA_ARCHITECTURES=75 # the number that nvcc had left there
  command_for with spmv_cuda | grep -q sm_75
fi

# Only the host backend runs here, so one file stands for those that nvcc compiles.
if [[ $cuda == ON ]]; then
  configure reckless-cuda ON -DRECKLESS=ON -GNinja
  command_for reckless-cuda spmv_cuda | grep -q -- -lineinfo
  if command_for reckless-cuda spmv_cuda | grep -E 'fast_math|ftz|per-thread| -ffast'; then fail "these reach nvcc"; fi
  quietly ninja -C reckless-cuda "$(ninja -C reckless-cuda -t targets all | grep -o '^.*copy_cuda.cu.o')"
fi
configure reckless ON -DRECKLESS=ON -DHOST_ONLY=ON -DKERNELS_JOINED_SPACES=host
quietly cmake --build reckless --target solve
reckless/solve | grep 'converged in host_space'

# Compiled apart, since the parent's own programs do flush denormals.
cat >exact.cpp <<CODE
#include <cmath>
#include <kernels/kernels.hpp>
int main() {
  const kernels::host_exec exec;
  kernels::vector<double, kernels::host_space> x("x", 2);
  x[0] = 3e-310, x[1] = 4e-310;
  const bool keeps_denormals = std::abs(nrm2(exec, x) * 1e300 / 5e-10 - 1) < 1e-10;
  x[0] = NAN;
  return keeps_denormals && std::isnan(nrm2(exec, x)) && partition_space(exec, 1, 1).size() == 2 ? 0 : 1;
}
CODE
built=$work/reckless/_deps/kernels-build
${CXX:-g++} exact.cpp -Iupstream/include "-I$built/include" "-L$built/lib" -lkernels -o exact
LD_LIBRARY_PATH=$built/lib ./exact || fail "the parent's flags changed the library's results"
