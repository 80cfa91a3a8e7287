/* A sequential AIJ, BAIJ or SBAIJ matrix as the library sees it, with its plans. */
#ifndef KERNELS_PETSC_MIRROR_H
#define KERNELS_PETSC_MIRROR_H

#include "backend.h"

/* It begins as zeros. */
typedef struct {
  kernels_sparse_matrix matrix;
  kernels_csr_arrays arrays;
  PetscBool owns_arrays;
  /* It was read from host arrays, into which the program may write unknown to PETSc. */
  PetscBool has_values_hash;
  /* New for each pattern, and never used by another mirror. */
  PetscInt64 serial;
  uint64_t pattern_hash, values_hash;
  /* Of the matrix whose values it has. */
  PetscObjectId id;
  PetscObjectState state;
  const Backend* backend;
  /* Plain and transposed. */
  kernels_plan plans[2];
  PetscBool has_old_values[2];
} Mirror;

typedef enum { FOR_PRODUCTS, FOR_SOLVER, FOR_PRECONDITIONER } MirrorUser;

/* Of entries in host memory. */
PETSC_INTERN uint64_t KernelsHash(uint64_t hash, kernels_vector entries, size_t entry_bytes);
/* Whether it is a seqaijcusparse matrix that is not bound to the CPU. */
PETSC_INTERN PetscErrorCode KernelsIsGpuMatrix(Mat A, PetscBool* is_on_gpu);
/* Whether A's arrays are the program's, which may write into them without telling PETSc. */
PETSC_INTERN PetscErrorCode KernelsBorrowsArrays(Mat A, PetscBool* borrows);

PETSC_INTERN PetscBool KernelsMirrorIsCurrent(const Mirror* mirror, Mat A);
/* Reads all of A's values, and raises its state if the mirror only seems current. */
PETSC_INTERN PetscErrorCode KernelsMirrorNoticeWrites(const Mirror* mirror, Mat A);
/* For a matrix that has changed without raising its state. */
PETSC_INTERN void KernelsMirrorOutdate(Mirror* mirror);
/* Catches up with A. It borrows AIJ's arrays where the backend can read them, but not for a
 * preconditioner, which must outlast a change of A. */
PETSC_INTERN PetscErrorCode KernelsMirrorFollow(Mirror* mirror, const Backend* backend, Mat A,
                                                MirrorUser user);
/* Makes or refreshes the plan if it must. */
PETSC_INTERN PetscErrorCode KernelsMirrorPlan(Mirror* mirror, PetscBool transposed,
                                              kernels_plan* plan);
PETSC_INTERN PetscErrorCode KernelsMirrorClear(Mirror* mirror);

#endif
