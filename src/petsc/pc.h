/* The state of -pc_type kernels, which -ksp_type kernels uses directly. */
#ifndef KERNELS_PETSC_PC_H
#define KERNELS_PETSC_PC_H

#include "mirror.h"

typedef struct {
  char name[32];
  PetscBool rebuilds, fails_softly;
  kernels_solver_options options;
} PCSettings;

typedef struct {
  PCSettings settings;
  const Backend* backend;
  Mirror mirror;
  Staging staging;
  kernels_preconditioner made;
  /* New whenever `made` is, and never used by another. */
  PetscInt64 serial;
  /* The mirror's serial at that time. */
  PetscInt64 pattern;
} PC_Kernels;

PETSC_INTERN PetscErrorCode KernelsReadPCSettings(PCSettings* settings,
                                                  OptionItems PetscOptionsObject);

#endif
