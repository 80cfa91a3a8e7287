find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)

set(options "")
foreach(name ENABLE_CUDA ENABLE_CUDA_UVM ETI_ALL_DEVICE_SPACES ENABLE_CUDA_MALLOC_ASYNC)
  if(KERNELS_${name})
    string(APPEND options "{\"KERNELS_${name}\", \"ON\"}, ")
  else()
    string(APPEND options "{\"KERNELS_${name}\", \"OFF\"}, ")
  endif()
endforeach()
string(APPEND options "{\"KERNELS_SCALARS\", \"${kernels_scalars}\"}, ")
string(APPEND options "{\"KERNELS_INDICES\", \"${kernels_indices}\"}")
if(KERNELS_ENABLE_CUDA)
  string(APPEND options ", {\"CMAKE_CUDA_ARCHITECTURES\", \"${CMAKE_CUDA_ARCHITECTURES}\"}")
endif()
foreach(name KERNELS_BLAS_LIBRARY KERNELS_LAPACK_LIBRARY)
  string(APPEND options ", {\"${name}\", ${name}}")
endforeach()
file(CONFIGURE OUTPUT build_options.hpp @ONLY CONTENT [[
#define KERNELS_VERSION_TEXT "@PROJECT_VERSION@"
#define KERNELS_BLAS_LIBRARY R"file(@KERNELS_BLAS_LIBRARY@)file"
#define KERNELS_LAPACK_LIBRARY R"file(@KERNELS_LAPACK_LIBRARY@)file"
#define KERNELS_BUILD_OPTIONS @options@
#define KERNELS_GPU_CODE @kernels_gpu_code@
]])

add_library(kernels-headers INTERFACE)
target_include_directories(kernels-headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include)

kernels_instantiate(instantiations)
add_library(
  kernels-objects OBJECT
  capi/catalogue.cpp
  capi/eigenpairs.cpp
  capi/errors.cpp
  capi/exec.cpp
  capi/matrix.cpp
  capi/memory.cpp
  capi/operator.cpp
  capi/options.cpp
  capi/plans.cpp
  capi/preconditioner.cpp
  capi/ranks.cpp
  capi/settings.cpp
  capi/solver.cpp
  capi/types.cpp
  capi/vector.cpp
  core/checks.cpp
  core/forks.cpp
  core/memory/array_watch.cpp
  core/memory/buffer.cpp
  core/message.cpp
  core/parallel/copy.cpp
  core/parallel/hash.cpp
  core/parallel/inline_entries.cpp
  core/runtime/activity.cpp
  core/runtime/exec.cpp
  core/runtime/exec_host.cpp
  core/runtime/info.cpp
  core/runtime/memory.cpp
  core/runtime/tasks.cpp
  core/shares.cpp
  core/simd.cpp
  dense/vendor/shared_library.cpp
  graph/ordering/elimination_tree.cpp
  graph/ordering/matching.cpp
  graph/ordering/minimum_degree.cpp
  io/bytes.cpp
  io/cells.cpp
  io/fields.cpp
  io/header.cpp
  io/history.cpp
  io/line_reader.cpp
  io/output_file.cpp
  io/table.cpp
  solve/amg/ranks/crossings.cpp
  solve/amg/ranks/group.cpp
  solve/amg/settings.cpp
  solve/choose/attempts.cpp
  solve/choose/choices.cpp
  solve/choose/listing.cpp
  solve/choose/policy.cpp
  solve/choose/settings.cpp
  solve/direct/settings.cpp
  solve/direct/symbolic/amalgamation.cpp
  solve/direct/symbolic/front_rows.cpp
  solve/direct/symbolic/pivot_order.cpp
  solve/direct/symbolic/schedule.cpp
  solve/direct/symbolic/threshold_pivoting.cpp
  solve/eigen/projected.cpp
  solve/eigen/search.cpp
  solve/krylov/checks.cpp
  solve/krylov/spectrum.cpp
  solve/operator.cpp
  solve/option.cpp
  sparse/format/csr.cpp
  sparse/generate/patterns.cpp
  sparse/generate/model_problems.cpp
  ${instantiations})
kernels_set_flags(kernels-objects)
target_include_directories(kernels-objects PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kernels-objects PRIVATE kernels-headers OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})
# Complex products without a library call that sorts Inf from NaN. Division stays scaled.
target_compile_options(kernels-objects PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fcx-fortran-rules>)

if(KERNELS_ENABLE_CUDA)
  target_sources(
    kernels-objects
    PRIVATE core/parallel/copy_cuda.cu
            core/runtime/memory_cuda.cpp
            core/memory/buffer_cuda.cpp
            core/runtime/architectures_cuda.cpp
            core/runtime/driver_cuda.cpp
            core/runtime/exec_cuda.cpp
            core/memory/deferred_fault_cuda.cpp
            core/memory/managed_cuda.cpp
            core/runtime/calls_cuda.cpp
            core/runtime/state_cuda.cpp
            core/memory/use_guard_cuda.cpp
            core/parallel/loop_cuda.cu
            core/runtime/green_context_cuda.cpp
            core/runtime/launch_record_cuda.cpp
            core/runtime/nvtx.cpp
            core/parallel/scan_cuda.cu
            core/parallel/sort_cuda.cu
            dense/vendor/libraries_cuda.cpp)
  target_compile_definitions(kernels-objects PRIVATE THRUST_CUB_WRAPPED_NAMESPACE=kernels_cccl
                                                     LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_MULTIPLICATION)
  target_compile_options(kernels-objects PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  target_link_libraries(kernels-objects PRIVATE CUDA::cudart_static)

  # The host code of a CUDA unit only launches kernels, so -O3 would double its compile for nothing. The linker
  # keeps the first copy of an inline function, which is why these units come last. The direct solver's has loops,
  # and a vector kernel's call takes only microseconds.
  if(CMAKE_CUDA_FLAGS_RELEASE MATCHES "(^| )-O3")
    string(REGEX REPLACE "(^| )-O3" "\\1-Xcompiler=-Og" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")
    list(FILTER instantiations INCLUDE REGEX "/(direct|vector|joined)_[a-z]+\\.cu$")
    set_source_files_properties(${instantiations} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
  endif()
endif()

# Most of a small file's time goes into the standard headers, so each top folder's .cpp files are compiled
# as one. Not for editors, which need a command for each file.
get_target_property(sources kernels-objects SOURCES)
list(FILTER sources INCLUDE REGEX "^[a-z]+/.*\\.cpp$")
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[a-z]+" folder ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  set_target_properties(kernels-objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endif()

# The loader checks versions at once, so a program that can make a cuda_exec does not start on a
# host-only library.
set(kernels_cuda_version "")
if(KERNELS_ENABLE_CUDA)
  set(kernels_cuda_version
      "KERNELS_CUDA_1 { global: _ZN7kernels9cuda_exec*; _ZN7kernels6detail13implicit_execINS_9cuda_exec*; };")
endif()
configure_file(${PROJECT_SOURCE_DIR}/cmake/kernels.map.in ${PROJECT_BINARY_DIR}/kernels.map @ONLY)

# The tests link the same objects a second time.
function(kernels_add_shared_library target)
  add_library(${target} SHARED)
  target_link_libraries(${target} PRIVATE kernels-objects)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_compile_features(${target} INTERFACE cxx_std_17)
  set(version_script ${PROJECT_BINARY_DIR}/kernels.map)
  # nodelete: libgomp crashes if it is unloaded while its threads live.
  # symbolic: or it would bind to a plug-in's copy of our errors' type information, and pin the plug-in.
  target_link_options(${target} PRIVATE LINKER:--version-script=${version_script} LINKER:-z,nodelete
                                        LINKER:-Bsymbolic LINKER:--as-needed)
  set_target_properties(
    ${target}
    PROPERTIES OUTPUT_NAME kernels
               VERSION 1.${PROJECT_VERSION}
               SOVERSION 1
               LINKER_LANGUAGE CXX
               CUDA_RUNTIME_LIBRARY None
               LINK_DEPENDS ${version_script})
endfunction()

# Not "kernels", which a parent project may well have.
kernels_add_shared_library(kernels-library)
add_library(kernels::kernels ALIAS kernels-library)
set_target_properties(kernels-library PROPERTIES EXPORT_NAME kernels LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(KERNELS_BUILD_TOOL AND KERNELS_HAS_DOUBLE)
  add_subdirectory(tool)
elseif(KERNELS_BUILD_TOOL)
  message(STATUS "libkernels: leaving out the kernels program, which needs double in KERNELS_SCALARS")
endif()

if(KERNELS_BUILD_PETSC_PLUGIN)
  add_subdirectory(petsc)
endif()
