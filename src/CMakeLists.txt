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
  ${instantiations}
  capi/errors.cpp
  capi/exec.cpp
  capi/matrix.cpp
  capi/memory.cpp
  capi/operator.cpp
  capi/options.cpp
  capi/plans.cpp
  capi/preconditioner.cpp
  capi/solver.cpp
  capi/types.cpp
  capi/vector.cpp
  core/activity.cpp
  core/buffer.cpp
  core/checks.cpp
  core/copy.cpp
  core/exec.cpp
  core/forks.cpp
  core/hash.cpp
  core/host_exec.cpp
  core/info.cpp
  core/inline_entries.cpp
  core/memory.cpp
  core/message.cpp
  core/shares.cpp
  core/simd.cpp
  core/tasks.cpp
  dense/shared_library.cpp
  io/bytes.cpp
  io/cells.cpp
  io/fields.cpp
  io/header.cpp
  io/history.cpp
  io/line_reader.cpp
  io/output_file.cpp
  io/table.cpp
  solve/amg_settings.cpp
  solve/choices.cpp
  solve/solver.cpp
  solve/spectrum.cpp
  sparse/csr.cpp
  sparse/generator_patterns.cpp
  sparse/model_problems.cpp)
kernels_set_flags(kernels-objects)
target_include_directories(kernels-objects PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kernels-objects PRIVATE kernels-headers OpenMP::OpenMP_CXX ZLIB::ZLIB ${CMAKE_DL_LIBS})
# Complex products without a library call that sorts Inf from NaN. Division stays scaled.
target_compile_options(kernels-objects PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fcx-fortran-rules>)

if(KERNELS_ENABLE_CUDA)
  target_sources(
    kernels-objects
    PRIVATE core/copy_cuda.cu
            core/cuda_allocate.cpp
            core/cuda_buffer.cpp
            core/cuda_code.cpp
            core/cuda_driver.cpp
            core/cuda_exec.cpp
            core/cuda_faults.cpp
            core/cuda_managed.cpp
            core/cuda_runtime.cpp
            core/cuda_state.cpp
            core/cuda_use_guard.cpp
            core/device_loop.cu
            core/green_context.cpp
            core/launch_record.cpp
            core/nvtx.cpp
            core/scan_cuda.cu
            core/sort_cuda.cu
            dense/cuda_libraries.cpp)
  target_compile_definitions(kernels-objects PRIVATE THRUST_CUB_WRAPPED_NAMESPACE=kernels_cccl
                                                     LIBCUDACXX_ENABLE_SIMPLIFIED_COMPLEX_MULTIPLICATION)
  target_compile_options(kernels-objects PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>)
  target_link_libraries(kernels-objects PRIVATE CUDA::cudart_static)
endif()

# Most of a small file's time goes into the standard headers, so each folder's .cpp files are compiled
# as one. Not for editors, which need a command for each file.
get_target_property(sources kernels-objects SOURCES)
list(FILTER sources INCLUDE REGEX "^[a-z]+/.*\\.cpp$")
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH folder)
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
