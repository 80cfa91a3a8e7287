/* The products that take the place of a sequential AIJ matrix's own. They run on the GPU
 * for a matrix or for vectors that lie there. */
#ifndef KERNELS_PETSC_MAT_MULT_H
#define KERNELS_PETSC_MAT_MULT_H

#include "plugin.h"

PETSC_INTERN PetscErrorCode MatMult_SeqAIJKernels(Mat A, Vec x, Vec y);
PETSC_INTERN PetscErrorCode MatMultAdd_SeqAIJKernels(Mat A, Vec x, Vec y, Vec z);
PETSC_INTERN PetscErrorCode MatMultTranspose_SeqAIJKernels(Mat A, Vec x, Vec y);
PETSC_INTERN PetscErrorCode MatMultTransposeAdd_SeqAIJKernels(Mat A, Vec x, Vec y, Vec z);

/* False for other types, and where the program has set a MatMult of its own. */
PETSC_INTERN PetscErrorCode KernelsMultipliesAsSeqAIJ(Mat A, PetscBool* does);
/* Makes the plan for CUDA vectors now, if A is on the GPU and has our products. */
PETSC_INTERN PetscErrorCode KernelsPlanProducts(Mat A);
/* For a matrix that has changed without raising its state. */
PETSC_INTERN PetscErrorCode KernelsOutdateProducts(Mat A);
/* What the plan chose, if there is one yet. */
PETSC_INTERN PetscErrorCode KernelsDescribeProducts(Mat A, const char** text);

#endif
