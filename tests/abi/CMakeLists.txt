add_script(symbols symbols.sh $<TARGET_FILE:kernels-library> ${kernels_spaces})
add_script(dependencies dependencies.sh $<TARGET_FILE:kernels-library>)
add_script(standard_library standard_library.sh ${PROJECT_BINARY_DIR} SLOW)
if(NOT KERNELS_ENABLE_CUDA)
  add_script(no_cuda no_cuda.sh $<TARGET_FILE:kernels-library>)
endif()

# The test programs are consumers that call everything.
list(TRANSFORM kernels_spaces REPLACE "(.+)" "$<TARGET_OBJECTS:kernels-test-\\1>;$<TARGET_OBJECTS:kernels-test-\\1-calls>"
     OUTPUT_VARIABLE objects)
# Unoptimised objects define even one-line wrappers, so they cannot tell.
if(CMAKE_CUDA_FLAGS_RELEASE MATCHES "Ofast-compile")
  list(FILTER objects INCLUDE REGEX host)
endif()
if(NOT CMAKE_CXX_FLAGS_RELEASE STREQUAL "-O0")
  add_script(no_kernel_bodies no_kernel_bodies.sh $<TARGET_FILE:kernels-library> ${objects})
endif()
