# Gives our own targets their flags. Nothing here reaches a consumer.

function(kernels_set_flags target)
  set_target_properties(
    ${target}
    PROPERTIES C_STANDARD 11
               C_VISIBILITY_PRESET hidden
               CXX_STANDARD 20
               CXX_EXTENSIONS OFF
               CXX_SCAN_FOR_MODULES OFF
               CUDA_STANDARD 20
               CUDA_RUNTIME_LIBRARY None
               POSITION_INDEPENDENT_CODE ON
               CXX_VISIBILITY_PRESET hidden
               CUDA_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON
               COMPILE_WARNING_AS_ERROR ${KERNELS_WARNINGS_AS_ERRORS})
  target_compile_options(
    ${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-psabi>"
                      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-Wno-psabi>")
  # CMake leaves the property out for nvcc.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fvisibility-inlines-hidden>)
endfunction()
