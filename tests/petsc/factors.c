/* -pc_factor_mat_solver_type kernels. */
#include "checks.h"

enum { side = 14 };

#define OUR_LU "-ksp_type preonly -pc_type lu -pc_factor_mat_solver_type kernels "

static PetscErrorCode CheckEachUse(void) {
  static const char* const uses[] = {
      "-ksp_type preonly -pc_type redundant -redundant_pc_factor_mat_solver_type kernels",
      "-pc_type asm -sub_pc_type lu -sub_pc_factor_mat_solver_type kernels",
      "-pc_type bjacobi -sub_pc_type cholesky -sub_pc_factor_mat_solver_type kernels"};
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJ, side, 0, &A));
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(uses); ++k) {
    KSP ksp = NULL;
    PetscCall(MakeSolver(A, uses[k], &ksp));
    PetscCall(ExpectSolves(ksp, 2, uses[k]));
    PetscCall(ExpectEvents("KernelsPCSetUp", 1, 1, uses[k]));
    PetscCall(KSPDestroy(&ksp));
  }
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckChanges(void) {
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, "aijkernels", side, 0.2, &A));
  PetscCall(MakeSolver(A, OUR_LU "-mat_kernels_direct_ordering natural", &ksp));
  PetscCall(ExpectSolves(ksp, 2, "our LU"));
  PetscCall(ExpectView(ksp, "-mat_kernels_direct_ordering natural"));
  PetscCall(ExpectView(ksp, "direct: lu"));
  PetscCall(MatShift(A, -1));
  PetscCall(ExpectSolves(ksp, 2, "our LU of new values"));
  PetscCall(ExpectEvents("KernelsPCUpdate", 1, 1, "our LU of new values"));
  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatSetValue(A, 0, side * side - 1, 3, INSERT_VALUES));
  PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
  PetscCall(ExpectSolves(ksp, 2, "our LU of a new pattern"));
  PetscCall(ExpectEvents("KernelsPCSetUp", 2, 2, "our LU of a new pattern"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With -2, 0 and three positive numbers as its diagonal. */
static PetscErrorCode MakeSingular(Mat* A) {
  const PetscScalar diagonal[] = {1, -2, 3, 0, 5};

  PetscFunctionBegin;
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 5, 5, 1, NULL, A));
  for (PetscInt i = 0; i < 5; ++i) PetscCall(MatSetValue(*A, i, i, diagonal[i], INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*A, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*A, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckSingular(void) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscInt negative = 0, zero = 0, positive = 0;
  Mat A = NULL, F = NULL;
  Vec b = NULL, x = NULL;
  KSP ksp = NULL;
  PC pc = NULL;

  PetscFunctionBegin;
  PetscCall(MakeSingular(&A));
  PetscCall(MatCreateVecs(A, &x, &b));
  PetscCall(VecSet(b, 1));
  PetscCall(MakeSolver(A, OUR_LU "-pc_factor_shift_type nonzero", &ksp));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFactorGetMatrix(pc, &F));
  PetscCall(MatGetInertia(F, &negative, &zero, &positive));
  Expect(negative == 1 && zero == 1 && positive == 3, "the inertia is wrong");
  PetscCall(KSPDestroy(&ksp));

  PetscCall(MakeSolver(A, OUR_LU, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetUp(pc));
  PetscCall(PCFactorGetMatrix(pc, &F));
  PetscCall(CatchErrors());
  PetscCall(ExpectError(MatSolve(F, b, x), PETSC_ERR_MAT_LU_ZRPVT, "zero pivot in row 3"));
  PetscCall(MatShift(A, NAN));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  Expect(reason == KSP_DIVERGED_PC_FAILED, "a matrix with NaN gave %s",
         KSPConvergedReasons[reason]);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckFactors(void) {
  PetscFunctionBegin;
  PetscCall(CheckEachUse());
  PetscCall(CheckChanges());
  PetscCall(CheckSingular());
  PetscFunctionReturn(PETSC_SUCCESS);
}
