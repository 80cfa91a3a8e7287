/* -pc_type kernels and -ksp_type kernels. */
#include <string.h>

#include "checks.h"

enum { side = 14, many = 1 << 20 };

/* Where the mathematics is the same, so is the result. */
static PetscErrorCode CheckAgainstPetscs(Mat A) {
  static const char* const pairs[][2] = {
      {"-pc_type kernels -pc_kernels_type jacobi", "-pc_type jacobi"},
      {"-pc_type kernels", "-pc_type bjacobi"},
      {"-pc_type kernels -pc_kernels_fill_level 2", "-pc_type bjacobi -sub_pc_factor_levels 2"},
      {"-pc_type bjacobi -sub_pc_type kernels", "-pc_type bjacobi"},
      {"-pc_type asm -sub_pc_type kernels", "-pc_type asm"}};

  PetscFunctionBegin;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(pairs); ++k) {
    for (int transposed = 0; transposed < 2; ++transposed) {
      Vec x = NULL, results[2];
      for (int i = 0; i < 2; ++i) {
        KSP ksp = NULL;
        PC pc = NULL;
        PetscCall(MakeSolver(A, pairs[k][i], &ksp));
        PetscCall(MakeVectors(A, &x, &results[i]));
        PetscCall(KSPGetPC(ksp, &pc));
        PetscCall((transposed ? PCApplyTranspose : PCApply)(pc, x, results[i]));
        PetscCall(ExpectEvents("KernelsPCApply", 1 - i, 1 - i, pairs[k][i]));
        PetscCall(KSPDestroy(&ksp));
        PetscCall(VecDestroy(&x));
      }
      PetscCall(ExpectClose(results[0], results[1], 1e-13, pairs[k][0]));
      for (int i = 0; i < 2; ++i) PetscCall(VecDestroy(&results[i]));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckEachSolves(MPI_Comm comm, MatType type, const char* const* options,
                                      const char* event) {
  PetscFunctionBegin;
  for (; *options; ++options) {
    const PetscBool is_symmetric = (PetscBool)(strstr(*options, " cg") != NULL);
    Mat A = NULL;
    KSP ksp = NULL;
    PetscCall(MakeStencil(comm, type, side, is_symmetric ? 0 : 0.2, &A));
    PetscCall(MakeSolver(A, *options, &ksp));
    PetscCall(ExpectSolves(ksp, strstr(*options, "gamg") ? 1 : 2, *options));
    PetscCall(ExpectEvents(event, 1, many, *options));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(MatDestroy(&A));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckLife(MPI_Comm comm, const char* options) {
  PetscInt first = 0, end = 0;
  Mat A = NULL, larger = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(comm, MATAIJ, side, 0.2, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  for (int turn = 0; turn < 2; ++turn) PetscCall(ExpectSolves(ksp, 1, "at first"));
  PetscCall(ExpectEvents("KernelsPCSetUp", 1, 1, "at first"));
  if (comm == PETSC_COMM_SELF) PetscCall(ExpectEvents("KernelsMatCopy", 1, 1, "at first"));
  PetscCall(ExpectView(ksp, "amg: W(2,2) cycle"));

  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_FALSE));
  PetscCall(MatStoreValues(A));
  PetscCall(MatShift(A, 1));
  PetscCall(ExpectSolves(ksp, 1, "new values"));
  PetscCall(ExpectEvents("KernelsPCUpdate", 1, 1, "new values"));
  PetscCall(MatRetrieveValues(A));
  PetscCall(ExpectSolves(ksp, 1, "retrieved values"));
  PetscCall(ExpectEvents("KernelsPCSetUp", 0, 0, "new values"));

  PetscCall(MatSetOption(A, MAT_NEW_NONZERO_LOCATIONS, PETSC_TRUE));
  PetscCall(MatGetOwnershipRange(A, &first, &end));
  for (int reuses = 0; reuses < 2; ++reuses) {
    PetscCall(KSPSetReusePreconditioner(ksp, (PetscBool)reuses));
    PetscCall(MatSetValue(A, first, first + 5 + reuses, 0.25, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    PetscCall(ExpectSolves(ksp, 1, "a new pattern"));
    PetscCall(ExpectEvents("KernelsPCSetUp", 1 - reuses, 1 - reuses, "a new pattern"));
  }

  PetscCall(MakeStencil(comm, "aijkernels", side + 3, 0.1, &larger));
  PetscCall(KSPReset(ksp));
  PetscCall(KSPSetOperators(ksp, larger, larger));
  PetscCall(ExpectSolves(ksp, 1, "a new size"));
  PetscCall(ExpectView(ksp, "libkernels SpMV"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscCall(MatDestroy(&larger));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckNearNullSpace(void) {
  MatNullSpace space = NULL;
  PetscScalar sum = 0;
  PetscInt n = 0;
  Mat A = NULL;
  Vec x = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJ, 2 * side, 0, &A));
  PetscCall(MakeVectors(A, &x, NULL));
  PetscCall(VecSum(x, &sum));
  PetscCall(VecGetSize(x, &n));
  PetscCall(VecShift(x, -sum / (PetscReal)n));
  PetscCall(VecNormalize(x, NULL));
  PetscCall(MatNullSpaceCreate(PETSC_COMM_WORLD, PETSC_TRUE, 1, &x, &space));
  PetscCall(MatSetNearNullSpace(A, space));
  PetscCall(MakeSolver(A, "-ksp_type cg -pc_type kernels -pc_kernels_type amg", &ksp));
  PetscCall(ExpectSolves(ksp, 1, "a near-null space"));
  PetscCall(ExpectView(ksp, "near-null vectors: 2"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatNullSpaceDestroy(&space));
  PetscCall(VecDestroy(&x));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The shift makes the matrix indefinite, which multigrid cannot take. */
static PetscErrorCode CheckAutomatic(void) {
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, 3 * side, 0, &A));
  PetscCall(MakeSolver(A, "-ksp_type kernels -ksp_kernels_type auto", &ksp));
  PetscCall(ExpectSolves(ksp, 2, "auto"));
  PetscCall(ExpectView(ksp, "cg with"));
  PetscCall(MatShift(A, -1.234));
  PetscCall(ExpectSolves(ksp, 1, "auto, indefinite"));
  PetscCall(ExpectView(ksp, "direct, as"));
  PetscCall(MatScale(A, 2));
  PetscCall(ExpectSolves(ksp, 1, "auto, new values"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MakeSolver(A, "-ksp_type kernels -ksp_kernels_type auto -pc_type lu", &ksp));
  PetscCall(ExpectSolves(ksp, 1, "auto, with a preconditioner"));
  PetscCall(ExpectView(ksp, "libkernels gmres"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a plain ILU(0) of an AIJ matrix gives way to ours. */
static PetscErrorCode CheckKeptPC(MatType type, const char* options, const char* setting) {
  Mat A = NULL;
  KSP ksp = NULL;
  PC pc = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, type, side, 0, &A));
  if (strstr(setting, "symmetric")) PetscCall(MatSetOption(A, MAT_SYMMETRIC, PETSC_TRUE));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  if (strstr(setting, "shifted")) PetscCall(PCFactorSetShiftType(pc, MAT_SHIFT_NONZERO));
  if (strstr(setting, "reordered")) PetscCall(PCFactorSetMatOrderingType(pc, MATORDERINGRCM));
  if (strstr(setting, "pivoted")) PetscCall(PCFactorReorderForNonzeroDiagonal(pc, 1e-10));
  PetscCall(ExpectSolves(ksp, 1, options));
  PetscCall(ExpectView(ksp, "calls back into PETSc for the preconditioner"));
  if (strstr(setting, "reordered")) PetscCall(ExpectView(ksp, "matrix ordering: rcm"));
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckSolvers(void) {
  static const char* const preconditioned[] = {
      "-pc_type kernels -pc_kernels_type ilut",
      "-pc_type kernels -pc_kernels_type ssor -pc_kernels_omega 1.3",
      "-pc_type kernels -pc_kernels_type ic -ksp_type cg",
      "-pc_type asm -sub_pc_type kernels -sub_pc_kernels_type amg",
      "-pc_type gamg -mg_levels_pc_type kernels -mg_levels_pc_kernels_type l1-jacobi",
      NULL};
  static const char* const inner[] = {
      "-pc_type bjacobi -sub_ksp_type kernels -sub_pc_type kernels -sub_ksp_rtol 1e-13", NULL};
  static const char* const whole[] = {"-ksp_type kernels -pc_type none",
                                      "-ksp_type kernels -pc_type jacobi -ksp_kernels_restart 50",
                                      "-ksp_type kernels -pc_type gamg -ksp_kernels_type fgmres",
                                      "-ksp_type kernels -ksp_kernels_type cg -pc_kernels_type amg",
                                      NULL};
  static const char* const unnamed[] = {"-ksp_type kernels", NULL};
  static const char* const without_aij[] = {"-ksp_type kernels -pc_type jacobi", NULL};
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_WORLD, "aijkernels", side, 0.2, &A));
  PetscCall(CheckAgainstPetscs(A));
  PetscCall(MatDestroy(&A));
  PetscCall(CheckEachSolves(PETSC_COMM_WORLD, "aijkernels", preconditioned, "KernelsPCApply"));
  PetscCall(CheckEachSolves(PETSC_COMM_WORLD, MATAIJ, inner, "KernelsSolve"));
  PetscCall(CheckEachSolves(PETSC_COMM_SELF, MATAIJ, whole, "KernelsSolve"));
  PetscCall(CheckEachSolves(PETSC_COMM_WORLD, MATAIJ, whole, "KernelsSolve"));
  PetscCall(CheckEachSolves(PETSC_COMM_SELF, MATAIJ, unnamed, "KernelsPCSetUp"));
  PetscCall(CheckEachSolves(PETSC_COMM_SELF, MATDENSE, without_aij, "KernelsSolve"));
  PetscCall(
      CheckLife(PETSC_COMM_WORLD, "-pc_type kernels -pc_kernels_type amg -pc_kernels_amg_cycle w"));
  PetscCall(
      CheckLife(PETSC_COMM_SELF, "-ksp_type kernels -pc_kernels_type amg -pc_kernels_amg_cycle w"));
  PetscCall(CheckNearNullSpace());
  PetscCall(CheckAutomatic());
  PetscCall(CheckKeptPC(MATBAIJ, "-ksp_type kernels", ""));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels -pc_factor_fill 2", ""));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels", "shifted"));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels", "reordered"));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels", "symmetric, reordered"));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels", "pivoted"));
  PetscFunctionReturn(PETSC_SUCCESS);
}
