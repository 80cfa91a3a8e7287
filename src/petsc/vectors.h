/* How PETSc's vectors reach a backend: in place where it can read them, and otherwise by copies. */
#ifndef KERNELS_PETSC_VECTORS_H
#define KERNELS_PETSC_VECTORS_H

#include "backend.h"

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
