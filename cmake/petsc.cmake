# Finds PETSc and its MPI as the target kernels-petsc-host, and refuses one whose types are not built.

enable_language(C)
find_package(PkgConfig REQUIRED)
pkg_check_modules(kernels_petsc IMPORTED_TARGET PETSc>=3.18)
if(NOT kernels_petsc_FOUND)
  message(FATAL_ERROR "KERNELS_BUILD_PETSC_PLUGIN is on, but pkg-config finds no PETSc 3.18 or later. Install it "
                      "(Debian's petsc-dev), or add the folder of its PETSc.pc to PKG_CONFIG_PATH.")
endif()
find_file(kernels_petscconf petscconf.h PATHS ${kernels_petsc_INCLUDE_DIRS} ${kernels_petsc_INCLUDEDIR}
          NO_DEFAULT_PATH NO_CACHE REQUIRED)
file(STRINGS ${kernels_petscconf} kernels_petsc_choices REGEX "^#define PETSC_(USE_|HAVE_MPIUNI )")

string(REGEX MATCH "PETSC_USE_REAL_([A-Z0-9_]+)" kernels_petsc_scalar "${kernels_petsc_choices}")
string(REPLACE SINGLE FLOAT kernels_petsc_scalar "${CMAKE_MATCH_1}")
string(TOLOWER "${kernels_petsc_scalar}" kernels_petsc_scalar)
if(kernels_petsc_choices MATCHES "PETSC_USE_COMPLEX ")
  string(PREPEND kernels_petsc_scalar complex_)
endif()
set(kernels_petsc_indices 32)
if(kernels_petsc_choices MATCHES "PETSC_USE_64BIT_INDICES ")
  set(kernels_petsc_indices 64)
endif()
if(NOT kernels_petsc_scalar IN_LIST kernels_scalars OR NOT kernels_petsc_indices IN_LIST kernels_indices)
  message(FATAL_ERROR "The PETSc in ${kernels_petsc_PREFIX} needs ${kernels_petsc_scalar} in KERNELS_SCALARS and "
                      "${kernels_petsc_indices} in KERNELS_INDICES.")
endif()

add_library(kernels-petsc-host INTERFACE)
target_link_libraries(kernels-petsc-host INTERFACE PkgConfig::kernels_petsc)
target_compile_definitions(kernels-petsc-host INTERFACE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
if(NOT kernels_petsc_choices MATCHES "PETSC_HAVE_MPIUNI ")
  if(NOT MPI_C_COMPILER)
    pkg_get_variable(kernels_petsc_compiler PETSc ccompiler)
    find_program(MPI_C_COMPILER ${kernels_petsc_compiler} HINTS ${kernels_petsc_PREFIX}/bin)
  endif()
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(kernels-petsc-host INTERFACE MPI::MPI_C)
endif()
