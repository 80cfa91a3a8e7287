if(KERNELS_HAS_DOUBLE AND KERNELS_HAS_INDEX_32)
  add_script(c c.sh $<TARGET_FILE:kernels-under-test>)
  add_script(fortran fortran.sh $<TARGET_FILE:kernels-under-test>)
endif()
