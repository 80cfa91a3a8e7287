/* The state of -pc_type kernels, which -ksp_type kernels uses directly. */
#ifndef KERNELS_PETSC_PC_H
#define KERNELS_PETSC_PC_H

#include "mirror.h"
#include "options.h"

typedef struct {
  kernels_settings settings;
  PetscBool rebuilds, fails_softly;
  const Backend* backend;
  Mirror mirror;
  Staging staging;
  kernels_preconditioner made;
  /* New whenever `made` is, and never used by another. */
  PetscInt64 serial;
  /* The mirror's serial at that time. */
  PetscInt64 pattern;
} PC_Kernels;

/* Sets A's block size, unless the options gave one, and this rank's rows of A's near-null space, if
 * the preconditioner takes them. Free `near_null_space` once the preconditioner is made. */
PETSC_INTERN PetscErrorCode KernelsAddMatrixSettings(Mat A, const Backend* backend,
                                                     kernels_settings settings,
                                                     kernels_vector* near_null_space);

#endif
