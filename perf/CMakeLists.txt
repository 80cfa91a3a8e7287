if(NOT KERNELS_HAS_DOUBLE OR NOT KERNELS_HAS_INDEX_32 OR KERNELS_ENABLE_CUDA_UVM)
  message(FATAL_ERROR "kernels-bench needs double in KERNELS_SCALARS, 32 in KERNELS_INDICES, "
                      "and KERNELS_ENABLE_CUDA_UVM=OFF.")
endif()
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(openblas REQUIRED IMPORTED_TARGET openblas)
find_package(OpenMP REQUIRED COMPONENTS CXX)

execute_process(COMMAND git describe --always --dirty WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)

add_executable(kernels-bench main.cpp support/problem.cpp support/results.cpp dense/host.cpp heap/host.cpp io/read.cpp
                             solve/eigenpairs.cpp solve/multigrid_host.cpp sparse/eigen_spmv.cpp
                             sparse/spgemm_host.cpp sparse/spmv_host.cpp sparse/scaling.cpp)
kernels_set_flags(kernels-bench)
target_include_directories(kernels-bench PRIVATE .)
target_link_libraries(kernels-bench PRIVATE kernels::kernels CLI11::CLI11 nlohmann_json::nlohmann_json
                                            Eigen3::Eigen PkgConfig::openblas OpenMP::OpenMP_CXX)
if(CMAKE_CUDA_FLAGS_RELEASE MATCHES "Ofast-compile") # then it is built only to see that it compiles
  target_compile_options(kernels-bench PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
endif()
set_source_files_properties(support/results.cpp PROPERTIES COMPILE_DEFINITIONS KERNELS_COMMIT="${commit}")
set_source_files_properties(sparse/eigen_spmv.cpp PROPERTIES COMPILE_OPTIONS -march=native)
set_target_properties(kernels-bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# MKL's folder may hold another libgomp, so the program's run path gets links to MKL's own files alone.
set(KERNELS_MKL_ROOT "" CACHE PATH "The prefix of an MKL for kernels-bench to compare with")
if(KERNELS_MKL_ROOT)
  set(links ${CMAKE_CURRENT_BINARY_DIR}/mkl)
  file(GLOB mkl_files ${KERNELS_MKL_ROOT}/lib/libmkl_*.so* ${KERNELS_MKL_ROOT}/include/mkl*.h)
  file(MAKE_DIRECTORY ${links})
  foreach(path IN LISTS mkl_files)
    cmake_path(GET path FILENAME name)
    file(CREATE_LINK ${path} ${links}/${name} SYMBOLIC)
  endforeach()
  if(NOT EXISTS ${links}/mkl_spblas.h)
    message(FATAL_ERROR "KERNELS_MKL_ROOT is ${KERNELS_MKL_ROOT}, which has no include/mkl_spblas.h.")
  endif()
  target_sources(kernels-bench PRIVATE sparse/mkl_spmv.cpp)
  target_compile_definitions(kernels-bench PRIVATE KERNELS_BENCH_HAS_MKL)
  target_include_directories(kernels-bench SYSTEM PRIVATE ${links})
  # Last, so that the dense benchmarks still get OpenBLAS's functions.
  target_link_libraries(kernels-bench PRIVATE -Wl,--no-as-needed ${links}/libmkl_intel_lp64.so
                                              ${links}/libmkl_gnu_thread.so ${links}/libmkl_core.so)
endif()

set(KERNELS_HYPRE_ROOT "" CACHE PATH "The prefix of a hypre for kernels-bench to compare with")
if(KERNELS_HYPRE_ROOT)
  find_path(hypre_headers HYPRE.h PATHS ${KERNELS_HYPRE_ROOT} PATH_SUFFIXES include include/hypre
            NO_DEFAULT_PATH NO_CACHE REQUIRED)
  find_library(hypre_library HYPRE PATHS ${KERNELS_HYPRE_ROOT} PATH_SUFFIXES lib lib/${CMAKE_LIBRARY_ARCHITECTURE}
               NO_DEFAULT_PATH NO_CACHE REQUIRED)
  target_sources(kernels-bench PRIVATE solve/hypre.cpp)
  target_include_directories(kernels-bench SYSTEM PRIVATE ${hypre_headers})
  target_link_libraries(kernels-bench PRIVATE ${hypre_library})
  file(STRINGS ${hypre_headers}/HYPRE_config.h is_sequential REGEX "^#define HYPRE_SEQUENTIAL")
  if(NOT is_sequential)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI REQUIRED COMPONENTS CXX)
    target_link_libraries(kernels-bench PRIVATE MPI::MPI_CXX)
  endif()
else()
  target_sources(kernels-bench PRIVATE solve/no_hypre.cpp)
endif()

# For a rival with a header and a library of its own name, under KERNELS_<NAME>_ROOT.
function(add_direct_rival name)
  string(TOUPPER ${name} upper)
  set(KERNELS_${upper}_ROOT "" CACHE PATH "The prefix of a ${upper} for kernels-bench to compare with")
  if(NOT KERNELS_${upper}_ROOT)
    return()
  endif()
  find_path(headers ${name}.h PATHS ${KERNELS_${upper}_ROOT} PATH_SUFFIXES include include/suitesparse
            NO_DEFAULT_PATH NO_CACHE REQUIRED)
  find_library(library ${name} PATHS ${KERNELS_${upper}_ROOT} PATH_SUFFIXES lib lib/${CMAKE_LIBRARY_ARCHITECTURE}
               NO_DEFAULT_PATH NO_CACHE REQUIRED)
  target_sources(kernels-bench PRIVATE ${ARGN})
  target_compile_definitions(kernels-bench PRIVATE KERNELS_BENCH_HAS_${upper})
  target_include_directories(kernels-bench SYSTEM PRIVATE ${headers})
  target_link_libraries(kernels-bench PRIVATE ${library})
endfunction()
add_direct_rival(cholmod solve/cholmod.cpp)
if(KERNELS_ENABLE_CUDA)
  add_direct_rival(cudss solve/cudss.cpp solve/direct.cpp)
endif()

if(TARGET kernels-petsc)
  target_sources(kernels-bench PRIVATE petsc/matmult.cpp)
  target_compile_definitions(kernels-bench PRIVATE KERNELS_BENCH_PETSC_PLUGIN="$<TARGET_FILE:kernels-petsc>")
  target_link_libraries(kernels-bench PRIVATE kernels-petsc-host)
  add_dependencies(kernels-bench kernels-petsc)
endif()

if(KERNELS_ENABLE_CUDA)
  target_sources(kernels-bench PRIVATE core/allocate.cpp core/partition.cpp dense/bandwidth.cpp dense/batched.cpp
                                       dense/device_data.cpp dense/spectra.cpp dense/tall.cpp dense/vectors.cpp graph/rcm.cpp
                                       heap/device.cu
                                       solve/automatic.cpp solve/batched.cpp solve/cg.cpp solve/multigrid.cpp solve/orderings.cpp
                                       solve/triangular.cpp sparse/cusparse.cpp sparse/cusparse_matrices.cpp sparse/formats.cpp
                                       sparse/spgemm.cpp sparse/spmv.cpp support/vendor.cpp)
  target_link_libraries(kernels-bench PRIVATE CUDA::cudart_static CUDA::cusparse CUDA::cublas CUDA::cusolver)
endif()

add_executable(kernels-time-solve python/time_solve.cpp)
kernels_set_flags(kernels-time-solve)
target_link_libraries(kernels-time-solve PRIVATE kernels::kernels)
set_target_properties(kernels-time-solve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
