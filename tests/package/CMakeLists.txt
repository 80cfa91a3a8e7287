add_script(options options.sh SLOW)

if(KERNELS_ENABLE_CUDA)
  foreach(space IN LISTS kernels_spaces)
    add_script(no_managed_memory_${space} no_managed_memory.sh $<TARGET_FILE:kernels-library>
               $<TARGET_FILE:kernels-under-test> $<TARGET_FILE:kernels-test-${space}>)
  endforeach()
endif()

if(KERNELS_HAS_DOUBLE)
  add_script(forked_loader forked_loader.sh $<TARGET_FILE:kernels-under-test>)
  if(KERNELS_LAPACK_LIBRARY STREQUAL "liblapack.so.3")
    add_script(own_blas own_blas.sh $<TARGET_FILE:kernels-under-test> ${PROJECT_BINARY_DIR}/include)
  endif()
endif()

# The rest runs the program, and the examples in their types.
if(NOT TARGET kernels-tool OR NOT KERNELS_HAS_INDEX_32)
  return()
endif()

add_script(manual_page manual_page.sh $<TARGET_FILE:kernels-tool-under-test> ${PROJECT_BINARY_DIR}/kernels.1)
foreach(space host device)
  add_script(mpi_${space} mpi.sh ${space} $<TARGET_FILE:kernels-under-test> ${PROJECT_BINARY_DIR}/include)
endforeach()
if(KERNELS_ENABLE_CUDA)
  add_library(nvtx-listener MODULE ../support/nvtx_listener.cpp)
  kernels_set_flags(nvtx-listener)
  target_link_libraries(nvtx-listener PRIVATE CUDA::toolkit)
  add_script(nvtx nvtx.sh $<TARGET_FILE:nvtx-listener> $<TARGET_FILE:kernels-tool-under-test>)
  add_script(other_gpu other_gpu.sh $<TARGET_FILE:kernels-tool-under-test> SLOW)
endif()

if(kernels_is_relocatable)
  foreach(space host device)
    add_script(moved_prefix_${space} moved_prefix.sh ${PROJECT_BINARY_DIR} ${space})
    set_tests_properties(package.moved_prefix_${space} PROPERTIES RESOURCE_LOCK install_manifest)
  endforeach()
endif()

add_script(fetch_content fetch_content.sh SLOW)

# A second, smaller build: the host backend in double. Its folder is kept, so that a rerun is quick.
set(narrow ${CMAKE_CURRENT_BINARY_DIR}/narrow)
add_script(install_folders install_folders.sh ${narrow} SLOW)
add_script(other_library other_library.sh ${PROJECT_BINARY_DIR} ${narrow} SLOW)
set_tests_properties(package.install_folders PROPERTIES FIXTURES_SETUP narrow)
set_tests_properties(package.other_library PROPERTIES FIXTURES_REQUIRED narrow)
