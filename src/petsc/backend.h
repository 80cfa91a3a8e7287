/* Where a rank's work runs, and how PETSc's vectors get there. */
#ifndef KERNELS_PETSC_BACKEND_H
#define KERNELS_PETSC_BACKEND_H

#include "plugin.h"

typedef struct {
  kernels_exec exec;
  PetscBool is_gpu;
  char description[64];
} Backend;

/* Both last until PetscFinalize. The second is the one that -kernels_backend names. */
PETSC_INTERN PetscErrorCode KernelsHostBackend(const Backend** backend);
PETSC_INTERN PetscErrorCode KernelsChosenBackend(const Backend** backend);

/* Copies into `kept`, which it allocates unless that has the size. Waits. */
PETSC_INTERN PetscErrorCode KernelsUpload(const Backend* backend, kernels_vector from,
                                          kernels_vector* kept);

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
