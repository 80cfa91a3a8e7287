/* What the plug-in refuses, and how a solver goes on afterwards. */
#include "checks.h"

enum { side = 14 };

static PetscErrorCode ExpectRefusal(KSP ksp, PetscErrorCode expected, const char* cause) {
  PetscFunctionBegin;
  PetscCall(CatchErrors());
  PetscCall(ExpectError(KSPSetUp(ksp), expected, cause));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckInflexible(MPI_Comm comm) {
  Mat A = NULL;
  Vec b = NULL, x = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(comm, MATAIJ, side, 0, &A));
  PetscCall(MakeVectors(A, &b, &x));
  PetscCall(MakeSolver(A, "-ksp_type gmres -pc_type kernels -pc_kernels_type solver", &ksp));
  PetscCall(CatchErrors());
  PetscCall(ExpectError(KSPSolve(ksp, b, x), PETSC_ERR_ARG_INCOMP, "needs a flexible KSP"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One rank's block is singular for a while. */
static PetscErrorCode CheckSoftFailure(MPI_Comm comm, const char* options) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  const PetscInt row = 0;
  Mat A = NULL;
  Vec b = NULL, x = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(comm, MATAIJ, side, 0, &A));
  PetscCall(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
  PetscCall(MakeVectors(A, &b, &x));
  PetscCall(MakeSolver(A, options, &ksp));
  for (int turn = 0; turn < 2; ++turn) {
    PetscCall(MatZeroRows(A, 1, &row, 0, NULL, NULL));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    Expect(reason == KSP_DIVERGED_PC_FAILED, "%s: %s", options, KSPConvergedReasons[reason]);
    PetscCall(MatShift(A, 1));
    PetscCall(KSPSetOperators(ksp, A, A)); /* or PETSc 3.18 sees the old failure */
    PetscCall(ExpectSolves(ksp, 1, options));
  }
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRefusals(void) {
  const PetscInt row = 5;
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0, &A));
  PetscCall(MakeSolver(A, "-ksp_type bcgs -pc_type kernels -pc_kernels_type jacobi", &ksp));
  PetscCall(MatSetOption(A, MAT_KEEP_NONZERO_PATTERN, PETSC_TRUE));
  PetscCall(MatZeroRows(A, 1, &row, 0, NULL, NULL));
  for (int turn = 0; turn < 2; ++turn)
    PetscCall(ExpectRefusal(ksp, PETSC_ERR_MAT_LU_ZRPVT, "row 5"));
  PetscCall(MatShift(A, 1));
  PetscCall(ExpectSolves(ksp, 1, "after a refusal"));
  PetscCall(KSPDestroy(&ksp));

  PetscCall(MatConvert(A, MATDENSE, MAT_INPLACE_MATRIX, &A));
  PetscCall(MakeSolver(A, "-pc_type kernels", &ksp));
  PetscCall(ExpectRefusal(ksp, PETSC_ERR_SUP, "this one is seqdense"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckFailures(void) {
  PetscFunctionBegin;
  PetscCall(CheckInflexible(PETSC_COMM_SELF));
  PetscCall(CheckSoftFailure(PETSC_COMM_WORLD, "-pc_type kernels -pc_kernels_fail_softly"));
  PetscCall(CheckSoftFailure(PETSC_COMM_SELF, "-ksp_type kernels -pc_kernels_fail_softly"));
  PetscCall(CheckSoftFailure(PETSC_COMM_WORLD,
                             "-ksp_type kernels -pc_type kernels -pc_kernels_fail_softly"));
  PetscCall(CheckSoftFailure(PETSC_COMM_WORLD,
                             "-pc_type kernels -pc_kernels_type amg -pc_kernels_fail_softly"));
  PetscCall(CheckRefusals());
  PetscFunctionReturn(PETSC_SUCCESS);
}
