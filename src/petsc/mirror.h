/* A sequential AIJ matrix as the library sees it, with its plans. */
#ifndef KERNELS_PETSC_MIRROR_H
#define KERNELS_PETSC_MIRROR_H

#include "backend.h"

/* It begins as zeros. */
typedef struct {
  kernels_sparse_matrix matrix;
  kernels_csr_arrays arrays;
  PetscBool owns_arrays;
  /* New for each pattern, and never used by another mirror. */
  PetscInt64 serial;
  uint64_t pattern_hash;
  /* Of the matrix whose values it has. */
  PetscObjectId id;
  PetscObjectState state;
  const Backend* backend;
  /* Plain and transposed. */
  kernels_plan plans[2];
  PetscBool has_old_values[2];
} Mirror;

PETSC_INTERN PetscErrorCode KernelsMirrorIsCurrent(const Mirror* mirror, Mat A,
                                                   PetscBool* is_current);
/* For a matrix that has changed without raising its state. */
PETSC_INTERN void KernelsMirrorOutdate(Mirror* mirror);
/* Catches up with A. On the host it borrows A's arrays, unless it must outlast a change of A. */
PETSC_INTERN PetscErrorCode KernelsMirrorFollow(Mirror* mirror, const Backend* backend, Mat A,
                                                PetscBool must_outlast);
/* Makes or refreshes the plan if it must. */
PETSC_INTERN PetscErrorCode KernelsMirrorPlan(Mirror* mirror, PetscBool transposed,
                                              kernels_plan* plan);
PETSC_INTERN PetscErrorCode KernelsMirrorClear(Mirror* mirror);

#endif
