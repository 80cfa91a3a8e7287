# A project of its own: cmake -S examples -B out -DCMAKE_PREFIX_PATH=<where libkernels is installed>
cmake_minimum_required(VERSION 3.25)
project(kernels-examples LANGUAGES C CXX)

find_package(kernels 0.1 REQUIRED)
add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE kernels::kernels)
add_executable(particle-lists particle_lists.cpp)
target_link_libraries(particle-lists PRIVATE kernels::kernels)
add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE kernels::kernels)

add_executable(solve-c solve.c)
target_link_libraries(solve-c PRIVATE kernels::kernels)

find_package(MPI COMPONENTS CXX)
if(MPI_FOUND)
  add_executable(mpi-poisson mpi_poisson.cpp)
  target_link_libraries(mpi-poisson PRIVATE kernels::kernels MPI::MPI_CXX)
endif()

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  add_executable(own-kernels own_kernels.cu)
  target_compile_options(own-kernels PRIVATE --extended-lambda)
  target_link_libraries(own-kernels PRIVATE kernels::kernels)
endif()
