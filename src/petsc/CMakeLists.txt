add_library(kernels-petsc MODULE aij.c backend.c catalogue.c factor.c ksp.c ksp_default_pc.c ksp_operators.c ksp_settings.c
                                 mat.c mirror.c options.c pc.c pc_settings.c mat_mult.c pc_set_up.c ranks.c register.c vectors.c)
kernels_set_flags(kernels-petsc)
target_link_libraries(kernels-petsc PRIVATE kernels::kernels kernels-petsc-host)
target_link_options(kernels-petsc PRIVATE LINKER:--as-needed)
set_target_properties(kernels-petsc PROPERTIES OUTPUT_NAME kernels_petsc
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kernels)
