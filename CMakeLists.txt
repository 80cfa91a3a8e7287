cmake_minimum_required(VERSION 3.25)
project(
  kernels
  VERSION 0.2.0
  DESCRIPTION "Sparse and dense linear-algebra kernels for NVIDIA GPUs and CPUs"
  LANGUAGES CXX)

include(GNUInstallDirs)
include(cmake/options.cmake)
include(cmake/types.cmake)
if(KERNELS_ENABLE_CUDA)
  include(cmake/cuda.cmake)
endif()
if(KERNELS_BUILD_PETSC_PLUGIN)
  include(cmake/petsc.cmake)
endif()
include(cmake/outside_flags.cmake)
include(cmake/flags.cmake)
include(cmake/instantiate.cmake)

add_subdirectory(src)
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(src/python)
else()
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KERNELS_BUILD_BENCHMARKS)
  add_subdirectory(perf)
endif()
