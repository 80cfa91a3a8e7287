# These build the plug-in as docs/petsc.md tells users to, for whichever PETSc pkg-config finds.
set(library $<TARGET_FILE:kernels-under-test>)
foreach(backend host cuda)
  add_script(plugin_${backend} plugin.sh ${library} ${backend})
  add_script(tutorials_${backend} tutorials.sh ${library} ${backend} SLOW)
  add_script(iterations_${backend} iterations.sh ${library} ${backend} SLOW)
endforeach()
set_tests_properties(petsc.plugin_cuda petsc.tutorials_cuda petsc.iterations_cuda PROPERTIES RESOURCE_LOCK gpu)
