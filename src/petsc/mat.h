/* PETSc's own AIJ types, and our products on them. The plug-in watches the two types of the host
 * from their creation. */
#ifndef KERNELS_PETSC_MAT_H
#define KERNELS_PETSC_MAT_H

#include <petsc/private/matimpl.h>

#include "plugin.h"

/* All but the name is null until PETSc has made a matrix of the type. */
typedef struct {
  MatType name;
  PetscErrorCode (*create)(Mat);
  struct _MatOps ops;
  PetscErrorCode (*destroy_hashed)(Mat);
} AIJType;

PETSC_INTERN AIJType kernels_seqaij;
PETSC_INTERN AIJType kernels_mpiaij;
/* These two are not watched. Their operations are known once a matrix has been adopted. */
PETSC_INTERN AIJType kernels_seqaijcusparse;
PETSC_INTERN AIJType kernels_mpiaijcusparse;

/* False for other types, and where the program has set a MatMult of its own. */
PETSC_INTERN PetscErrorCode KernelsMultipliesAsSeqAIJ(Mat A, PetscBool* does);
/* Gives an aijcusparse matrix our products, and leaves any other alone. Not collective. */
PETSC_INTERN PetscErrorCode KernelsAdoptGpuMatrix(Mat A);
/* The same, and plans them, so that the first iteration need not. */
PETSC_INTERN PetscErrorCode KernelsPrepareGpuMatrix(Mat A);

/* `after_assembly` is called on every AIJ matrix. */
PETSC_INTERN PetscErrorCode KernelsWatchAIJ(PetscErrorCode (*after_assembly)(Mat));
/* For a constructor: makes A of that type, with what it held before MatSetType emptied it. */
PETSC_INTERN PetscErrorCode KernelsCreateAIJ(const AIJType* type, Mat A);

#endif
