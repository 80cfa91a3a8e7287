add_library(kernels-petsc MODULE aij.c backend.c factor.c ksp.c ksp_default_pc.c ksp_solver.c mat.c mirror.c options.c
                                 pc.c pc_hints.c ranks.c register.c)
kernels_set_flags(kernels-petsc)
target_link_libraries(kernels-petsc PRIVATE kernels::kernels kernels-petsc-host)
target_link_options(kernels-petsc PRIVATE LINKER:--as-needed)
set_target_properties(kernels-petsc PROPERTIES OUTPUT_NAME kernels_petsc
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kernels)
