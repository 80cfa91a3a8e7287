/* Where a rank's work runs, and how PETSc's vectors get there: in place where the backend can read
 * them, and otherwise by copies. */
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

/* Whether its entries are kept on PETSc's GPU. */
PETSC_INTERN PetscErrorCode KernelsIsOnGpu(Vec x, PetscBool* is_on_gpu);

/* Copies into `kept`, which it allocates unless that has the size. Waits. */
PETSC_INTERN PetscErrorCode KernelsUpload(const Backend* backend, kernels_vector from,
                                          kernels_vector* kept);
/* Between the local part of a vector and one of the backend's. */
PETSC_INTERN PetscErrorCode KernelsCopyFromVec(const Backend* backend, Vec from, kernels_vector to);
PETSC_INTERN PetscErrorCode KernelsCopyToVec(const Backend* backend, kernels_vector from, Vec to);

/* A GPU's copies of an input and an output. */
typedef struct {
  kernels_vector x, y;
} Staging;

typedef kernels_status (*VectorWork)(void* context, kernels_exec exec, kernels_vector x,
                                     kernels_vector y);

/* Does the work on the local parts of x and y, as an event of -log_view. If it fails, both are
 * given back before the error is raised. */
PETSC_INTERN PetscErrorCode KernelsWorkOnVectors(const Backend* backend, Staging* staging,
                                                 PetscLogEvent event, VectorWork work,
                                                 void* context, Vec x, Vec y, PetscBool reads_y);
PETSC_INTERN PetscErrorCode KernelsClearStaging(Staging* staging);

#endif
