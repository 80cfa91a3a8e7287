/* Where a rank's work runs. */
#ifndef KERNELS_PETSC_BACKEND_H
#define KERNELS_PETSC_BACKEND_H

#include "plugin.h"

/* All last until PetscFinalize. */
typedef struct {
  kernels_exec exec;
  PetscBool is_gpu;
  /* It works on PETSc's own GPU and stream, and so on its device memory. */
  PetscBool is_petscs;
  char description[64];
} Backend;

PETSC_INTERN PetscErrorCode KernelsHostBackend(const Backend** backend);
/* The one that -kernels_backend names, or else the one on which A's vectors lie. */
PETSC_INTERN PetscErrorCode KernelsBackendFor(Mat A, const Backend** backend);
/* Null if PETSc has no CUDA, or the options keep our work on the host. */
PETSC_INTERN PetscErrorCode KernelsPetscsBackend(const Backend** backend);
/* PETSc may have turned to another stream since the backend was last used. */
PETSC_INTERN PetscErrorCode KernelsFollowStream(const Backend* backend);

static inline const char* KernelsDescribeBackend(const Backend* backend) {
  return backend ? backend->description : "a backend that the set-up chooses";
}

#endif
