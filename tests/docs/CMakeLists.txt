add_script(links links.sh)
if(KERNELS_HAS_DOUBLE AND KERNELS_HAS_INDEX_32)
  add_script(examples examples.sh ${PROJECT_BINARY_DIR}/include SLOW)
endif()
