/* Boundary values imposed by a huge diagonal, whose few rows make up nearly all of b. */
#include <string.h>

#include "checks.h"

enum { side = 14 };

static PetscErrorCode PenalizeBoundary(Mat A, PetscReal penalty) {
  PetscFunctionBegin;
  for (PetscInt i = 0; i < side * side; ++i) {
    const PetscInt row = i / side, column = i % side;
    if (row == 0 || row == side - 1 || column == 0 || column == side - 1)
      PetscCall(MatSetValue(A, i, i, penalty, INSERT_VALUES));
  }
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without a preconditioner the solve may fail, but must say so. */
static PetscErrorCode ExpectNoWrongSolution(KSP ksp, Mat A, const char* options) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  Vec x = NULL, b = NULL, found = NULL;

  PetscFunctionBegin;
  PetscCall(MakeVectors(A, &x, &b));
  PetscCall(VecDuplicate(x, &found));
  PetscCall(MatMult(A, x, b));
  PetscCall(KSPSolve(ksp, b, found));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  Expect(reason > 0 || strstr(options, "none"), "%s: %s", options, KSPConvergedReasons[reason]);
  if (reason > 0) PetscCall(ExpectClose(found, x, 1e-5, options));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One solver meets the matrix first without the penalty, and then with two. */
static PetscErrorCode CheckPenalty(const char* options, PetscBool is_shell) {
  static const PetscReal penalties[] = {4, 1e12, 1e30};
  Mat A = NULL, shell = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(KSPSetTolerances(ksp, 1e-8, PETSC_DEFAULT, PETSC_DEFAULT, 2000));
  if (is_shell) {
    PetscCall(MatConvert(A, MATSHELL, MAT_INITIAL_MATRIX, &shell));
    PetscCall(KSPSetOperators(ksp, shell, A));
  }
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(penalties); ++k) {
    PetscCall(PenalizeBoundary(A, penalties[k]));
    PetscCall(ExpectNoWrongSolution(ksp, A, options));
  }
  if (is_shell) PetscCall(ExpectView(ksp, "calls back into PETSc for the matrix"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&shell));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckPenalties(void) {
  static const char* const preconditioned[] = {
      "-ksp_type kernels", "-ksp_type kernels -ksp_kernels_type cg -pc_kernels_type jacobi",
      "-ksp_type kernels -pc_type jacobi",
      "-ksp_type kernels -ksp_kernels_type cg -pc_type jacobi"};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(preconditioned); ++k) {
    PetscCall(CheckPenalty(preconditioned[k], PETSC_FALSE));
    PetscCall(CheckPenalty(preconditioned[k], PETSC_TRUE));
  }
  PetscCall(CheckPenalty("-ksp_type kernels -pc_type none", PETSC_FALSE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
