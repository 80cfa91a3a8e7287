find_package(Catch2 CONFIG QUIET)
if(NOT Catch2_FOUND)
  message(FATAL_ERROR "The tests need Catch2 2.13 or 3. Install it, or set BUILD_TESTING=OFF.")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bin)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

# Everything that the tests run uses this copy of the library, in which pinned memory stands in for
# managed memory: the real thing can hang a shared GPU.
kernels_add_shared_library(kernels-under-test)
if(KERNELS_ENABLE_CUDA)
  add_library(managed-stand-in OBJECT support/managed_stand_in.cpp)
  kernels_set_flags(managed-stand-in)
  target_link_libraries(managed-stand-in PUBLIC CUDA::cudart_static PRIVATE kernels-headers)
  foreach(name cudaMallocManaged cudaFree cudaMemPrefetchAsync cudaMemAdvise)
    target_link_options(managed-stand-in INTERFACE LINKER:--wrap=${name})
  endforeach()
  add_library(last-hint OBJECT support/last_hint.cpp)
  kernels_set_flags(last-hint)
  target_link_libraries(last-hint PRIVATE CUDA::toolkit kernels-headers)
  target_link_libraries(kernels-under-test PRIVATE managed-stand-in last-hint)
endif()

if(TARGET kernels-tool)
  add_executable(kernels-tool-under-test)
  target_link_libraries(kernels-tool-under-test PRIVATE kernels-tool-objects kernels-under-test)
  set_target_properties(kernels-tool-under-test PROPERTIES OUTPUT_NAME kernels)
  find_package(nlohmann_json CONFIG REQUIRED)
  find_package(LibArchive QUIET)
endif()

# The tests' own code gains nothing from a slow, optimising compile.
if(NOT CMAKE_CXX_FLAGS_RELEASE STREQUAL "-O0")
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-O1>)
endif()
string(REGEX REPLACE -O[03] -O1 CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}") # nvcc refuses a second level
add_library(test-runner STATIC support/runner.cpp)
kernels_set_flags(test-runner)
target_compile_options(test-runner PRIVATE -O0 -fno-sanitize=all)
target_link_libraries(test-runner PUBLIC Catch2::Catch2)

# The reference BLAS and LAPACK, linked in so that the library under test still loads the system's.
find_library(KERNELS_REFERENCE_BLAS NAMES blas/libblas.a libblas.a blas)
find_library(KERNELS_REFERENCE_LAPACK NAMES lapack/liblapack.a liblapack.a lapack)
if(NOT KERNELS_REFERENCE_BLAS OR NOT KERNELS_REFERENCE_LAPACK)
  message(FATAL_ERROR "The tests need the reference BLAS and LAPACK (Debian's libblas-dev and liblapack-dev). "
                      "Install them, or set BUILD_TESTING=OFF.")
endif()
add_library(dense-reference STATIC support/dense.cpp support/netlib.cpp)
kernels_set_flags(dense-reference)
target_include_directories(dense-reference PRIVATE .)
target_link_libraries(dense-reference PRIVATE kernels-headers ${KERNELS_REFERENCE_LAPACK} ${KERNELS_REFERENCE_BLAS}
                                              -l:libgfortran.so.5)

# Files that cannot be loaded, in the place of the libraries that are loaded on first use.
set(unloadable ${CMAKE_CURRENT_BINARY_DIR}/unloadable)
foreach(name libblas.so.3 liblapack.so.3 libcublas.so.13 libcusolver.so.12)
  file(WRITE ${unloadable}/${name} "")
endforeach()

# Registers each family as <space>.<family>. Exit status 77 reports it as skipped.
function(add_families space)
  foreach(family IN LISTS ARGN)
    add_test(NAME ${space}.${family} COMMAND kernels-test-${space} "[${family}]")
    set_tests_properties(${space}.${family} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 LABELS ${space}
                                                       ENVIRONMENT "OMP_WAIT_POLICY=passive"
                                                       FAIL_REGULAR_EXPRESSION "No test cases matched")
    if(space MATCHES "cuda|managed") # some of these time the GPU
      set_tests_properties(${space}.${family} PROPERTIES RESOURCE_LOCK gpu)
    endif()
  endforeach()
endfunction()

# One source for both compilers: g++ gets it in a build without CUDA.
set(inline_tests heap/heap_test.cpp inline/parallel_test.cpp inline/serial_test.cpp inline/team_test.cpp)
if(KERNELS_ENABLE_CUDA)
  set_source_files_properties(${inline_tests} PROPERTIES LANGUAGE CUDA)
  list(APPEND inline_tests adapters/mdspan_test.cu inline/thrust_test.cu)
  if("cuda" IN_LIST KERNELS_JOINED_SPACES)
    kernels_join(inline_tests ${CMAKE_CURRENT_BINARY_DIR}/joined.cu)
  endif()
endif()

# These only call into the library.
set(calling_tests
    adapters/ranges_test.cpp
    capi/eigenpairs_test.cpp
    capi/errors_test.cpp
    capi/kernels_test.cpp
    capi/ranks_test.cpp
    capi/settings_test.cpp
    capi/solver_test.cpp
    dense/batched_bands_test.cpp
    dense/batched_spectra_test.cpp
    dense/batched_test.cpp
    dense/factor_test.cpp
    dense/least_squares_test.cpp
    dense/matrix_test.cpp
    dense/multivector_test.cpp
    dense/reductions_test.cpp
    dense/vector_test.cpp
    graph/graph_test.cpp
    graph/patches_test.cpp
    io/public_matrices_test.cpp
    rules/batched_solves_test.cpp
    rules/dense_operations.cpp
    rules/locale_test.cpp
    rules/long_sums_test.cpp
    rules/memory_test.cpp
    rules/operands_test.cpp
    rules/shared_objects_test.cpp
    rules/solving_operations.cpp
    rules/sparse_operations.cpp
    rules/threads_test.cpp
    rules/values_test.cpp
    solve/amg_defaults_test.cpp
    solve/amg_hard_cases_test.cpp
    solve/amg_ranks_test.cpp
    solve/amg_test.cpp
    solve/ams_test.cpp
    solve/automatic_test.cpp
    solve/batched_test.cpp
    solve/blocks_test.cpp
    solve/changed_matrix_test.cpp
    solve/columns_test.cpp
    solve/direct_pivots_test.cpp
    solve/direct_test.cpp
    solve/direct_updates_test.cpp
    solve/eigenpairs_random_test.cpp
    solve/eigenpairs_test.cpp
    solve/ilu_pivots_test.cpp
    solve/least_squares_test.cpp
    solve/loop_test.cpp
    solve/nesting_test.cpp
    solve/operators_test.cpp
    solve/ownership_test.cpp
    solve/preconditioner_test.cpp
    solve/random_systems_test.cpp
    solve/renumbering_test.cpp
    solve/scaling_test.cpp
    solve/settings_test.cpp
    solve/singular_test.cpp
    solve/smoothing_test.cpp
    solve/solver_test.cpp
    solve/stored_forms_test.cpp
    solve/threshold_fill_test.cpp
    sparse/assemble_test.cpp
    sparse/bsr_products_test.cpp
    sparse/bsr_test.cpp
    sparse/convert_test.cpp
    sparse/edit_test.cpp
    sparse/large_test.cpp
    sparse/sddmm_test.cpp
    sparse/setup_test.cpp
    sparse/spgemm_memory_test.cpp
    sparse/spgemm_test.cpp
    sparse/spmv_layouts_test.cpp
    sparse/spmv_random_test.cpp
    sparse/spmv_test.cpp
    sparse/triangular_test.cpp
    sparse/unvalidated_test.cpp
    sparse/validate_test.cpp)

find_package(Eigen3 3.4 CONFIG QUIET)
if(Eigen3_FOUND)
  list(APPEND calling_tests adapters/eigen_test.cpp)
endif()

# As in src/, a folder's files are one unit: most of a test's compile time goes into what they share.
file(GLOB joined_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} capi/*.cpp core/*.cpp dense/*.cpp graph/*.cpp io/*.cpp
     rules/*.cpp solve/*.cpp sparse/*.cpp)
foreach(source IN LISTS joined_tests)
  cmake_path(GET source PARENT_PATH folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

# Registers <folder>.<name>. A SLOW test compiles much, and gives the same result in every preset.
function(add_script name script)
  cmake_parse_arguments(PARSE_ARGV 2 given SLOW "" "")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  add_test(NAME ${folder}.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${given_UNPARSED_ARGUMENTS}
           COMMAND_EXPAND_LISTS)
  set_tests_properties(
    ${folder}.${name}
    PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
               ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};CUDACXX=${CMAKE_CUDA_COMPILER}")
  if(given_SLOW)
    set_tests_properties(${folder}.${name} PROPERTIES LABELS slow)
  endif()
endfunction()

foreach(space IN LISTS kernels_spaces)
  set(program kernels-test-${space})
  add_executable(
    ${program}
    core/allocator_test.cpp
    core/array_test.cpp
    core/copy_test.cpp
    core/lifetime_test.cpp
    core/partition_test.cpp
    core/profiling_test.cpp
    core/resize_test.cpp
    core/waiting_test.cpp
    support/main.cpp
    ${inline_tests})
  set(calls ${program}-calls)
  add_library(${calls} OBJECT ${calling_tests})
  target_compile_options(${calls} PRIVATE -fno-sanitize=undefined) # it would double their compile time
  target_link_libraries(${program} PRIVATE dense-reference)
  # CI has no GPU to run these on, and .ci/catch3 compiles them for one.
  if(NOT space STREQUAL "host" AND space IN_LIST KERNELS_JOINED_SPACES)
    set_target_properties(${calls} PROPERTIES EXCLUDE_FROM_ALL ON)
  else()
    target_link_libraries(${program} PRIVATE ${calls})
  endif()
  foreach(target ${program} ${calls})
    kernels_set_flags(${target})
    target_include_directories(${target} PRIVATE .)
    target_compile_definitions(${target} PRIVATE KERNELS_TEST_SPACE=${space}_space)
    target_link_libraries(${target} PRIVATE kernels-under-test test-runner $<TARGET_NAME_IF_EXISTS:Eigen3::Eigen>)
    if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-shadow>) # .ci/catch3 checks each file alone
    endif()
    # Such a program is built only to see that it compiles.
    if(NOT space STREQUAL "host" AND CMAKE_CUDA_FLAGS_RELEASE MATCHES "Ofast-compile")
      target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)
    endif()
  endforeach()
  add_families(${space} core dense factor batched sparse scattered spgemm edit graph triangular solve precondition
               multigrid direct automatic eigen random rules adapters capi inline heap matrices)
  if(KERNELS_BLAS_LIBRARY STREQUAL "libblas.so.3" AND KERNELS_LAPACK_LIBRARY STREQUAL "liblapack.so.3")
    add_families(${space} missing)
    set_property(TEST ${space}.missing PROPERTY ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:${unloadable})
  endif()
  if(KERNELS_ENABLE_CUDA)
    target_compile_options(${program} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
    target_link_libraries(${program} PRIVATE managed-stand-in)
  endif()

  if(space STREQUAL "host")
    target_sources(${program} PRIVATE core/exec_host_test.cpp heap/threads_test.cpp)
    target_sources(${calls} PRIVATE io/large_files_test.cpp io/read_test.cpp io/table_test.cpp io/write_test.cpp
                                    sparse/generate_test.cpp)
    target_link_libraries(${program} PRIVATE OpenMP::OpenMP_CXX)
    target_link_libraries(${calls} PRIVATE OpenMP::OpenMP_CXX ZLIB::ZLIB)
    add_families(host io locale)
    foreach(feature AVX512F AVX2) # so that the kernels of older processors run too
      add_test(NAME host.sparse_without_${feature} COMMAND ${program} "every layout agrees with a serial loop - matrix_types - 0")
      add_test(NAME host.direct_without_${feature} COMMAND ${program} "a substitution alone solves*")
      set_tests_properties(host.sparse_without_${feature} host.direct_without_${feature}
                           PROPERTIES ENVIRONMENT "OMP_WAIT_POLICY=passive;GLIBC_TUNABLES=glibc.cpu.hwcaps=-${feature}"
                                      FAIL_REGULAR_EXPRESSION "No test cases matched")
    endforeach()
  else()
    target_sources(${program} PRIVATE core/exec_cuda_test.cpp core/memory_cuda_test.cpp core/overlap_cuda_test.cpp
                                      core/partition_cuda_test.cpp core/threads_cuda_test.cpp heap/heap_cuda_test.cu
                                      support/probes.cu)
    add_families(${space} patches large_fronts overlap sticky limit)
  endif()
  if(TARGET kernels-tool)
    target_sources(${calls} PRIVATE tool/eigs_test.cpp tool/files_test.cpp tool/settings_test.cpp tool/tool_test.cpp)
    target_link_libraries(${calls} PRIVATE nlohmann_json::nlohmann_json)
    set_property(SOURCE tool/files_test.cpp PROPERTY COMPILE_DEFINITIONS KERNELS_TEST_ARCHIVES=$<BOOL:${LibArchive_FOUND}>)
    add_dependencies(${program} kernels-tool-under-test)
    add_families(${space} tool)
  endif()
endforeach()

# The heap and the routines for a team are all in headers, so ThreadSanitizer needs no library of its own.
# It excludes other sanitizers.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(team_tests inline/team_test.cpp)
  kernels_join(team_tests ${CMAKE_CURRENT_BINARY_DIR}/teams.cpp) # so that nvcc does not get it
  add_executable(kernels-test-threads heap/threads_test.cpp ${team_tests} support/main.cpp)
  kernels_set_flags(kernels-test-threads)
  target_include_directories(kernels-test-threads PRIVATE .)
  target_compile_definitions(kernels-test-threads PRIVATE KERNELS_TEST_SPACE=host_space)
  target_compile_options(kernels-test-threads PRIVATE -fsanitize=thread -g1)
  target_link_options(kernels-test-threads PRIVATE -fsanitize=thread)
  target_link_libraries(kernels-test-threads PRIVATE kernels-under-test test-runner dense-reference)
  add_families(threads heap inline)
endif()

if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=fuzzer-no-link")
  add_executable(kernels-fuzz-reader io/fuzz_reader.cpp)
  add_executable(kernels-fuzz-table io/fuzz_table.cpp)
  add_executable(kernels-fuzz-settings solve/fuzz_settings.cpp)
  foreach(fuzzer kernels-fuzz-reader kernels-fuzz-table kernels-fuzz-settings)
    kernels_set_flags(${fuzzer})
    target_include_directories(${fuzzer} PRIVATE .)
    target_link_libraries(${fuzzer} PRIVATE kernels-under-test -fsanitize=fuzzer)
  endforeach()
endif()

add_subdirectory(abi)
add_subdirectory(adapters)
add_subdirectory(capi)
add_subdirectory(compatibility)
add_subdirectory(docs)
add_subdirectory(headers)
add_subdirectory(package)
add_subdirectory(petsc)
