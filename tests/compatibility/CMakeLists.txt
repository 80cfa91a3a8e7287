# Programs written from the manual of release 0.1 still compile, and give their results.
add_script(frozen frozen.sh)
if(NOT KERNELS_HAS_DOUBLE OR NOT KERNELS_HAS_INDEX_32)
  return()
endif()

add_script(manual ../docs/examples.sh ${PROJECT_BINARY_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/0.1 SLOW)
if(TARGET kernels-tool AND kernels_is_relocatable)
  foreach(space host device)
    add_script(examples_${space} examples.sh ${PROJECT_BINARY_DIR} ${space} SLOW)
    set_tests_properties(compatibility.examples_${space} PROPERTIES RESOURCE_LOCK install_manifest)
  endforeach()
endif()
