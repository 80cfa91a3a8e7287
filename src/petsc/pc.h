/* The state of -pc_type kernels, which -ksp_type kernels uses directly. */
#ifndef KERNELS_PETSC_PC_H
#define KERNELS_PETSC_PC_H

#include "mirror.h"
#include "options.h"

typedef struct {
  kernels_settings settings;
  PetscBool rebuilds, fails_softly;
  /* -ksp_type kernels multiplies by the mirror, so the matrix needs no plan of its own. */
  PetscBool shares_mirror;
  /* Null before the first set-up. */
  const Backend* backend;
  /* The second serves only a preconditioner across ranks. */
  Mirror mirror, off_diagonal;
  Staging staging;
  kernels_preconditioner made;
  /* New whenever `made` is, and never used by another. */
  PetscInt64 serial;
  /* What it was made for: the mirrors' serials, and a hash of the ghost columns. */
  PetscInt64 pattern, off_diagonal_pattern;
  uint64_t ghosts_hash;
  /* From PCSetCoordinates. */
  Vec coordinates;
  MatNullSpace rigid_modes;
} PC_Kernels;

/* Null if there is no PC, or it is of another type. */
PETSC_INTERN PC_Kernels* KernelsOwnPC(PC pc);

PETSC_INTERN PetscErrorCode PCSetCoordinates_Kernels(PC pc, PetscInt axes, PetscInt nodes,
                                                     PetscReal* coordinates);
/* Collective. Makes them, if the coordinates are those of an elastic body that has no others. */
PETSC_INTERN PetscErrorCode KernelsFindRigidModes(PC pc);
/* Sets the block size of the PC's matrix, unless the options gave one, and this rank's rows of the
 * near-null space, if the preconditioner takes them. `otherwise` may be null. Free
 * `near_null_space` once the preconditioner is made. */
PETSC_INTERN PetscErrorCode KernelsAddMatrixSettings(PC pc, MatNullSpace otherwise,
                                                     const Backend* backend,
                                                     kernels_settings settings,
                                                     kernels_vector* near_null_space);

#endif
