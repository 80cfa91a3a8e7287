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
  PetscCall(ExpectEvents("KernelsMatCopy", 1, 1, "at first"));
  PetscCall(ExpectView(ksp, "smoothed aggregation, W(2,2)"));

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

/* GMRES has one history, whoever runs it. */
static PetscErrorCode CheckHistoryAndLimit(void) {
  static const char* const options[] = {"-ksp_type kernels -pc_type kernels -ksp_max_it 6",
                                        "-ksp_pc_side right -pc_type ilu -ksp_max_it 6"};
  PetscReal histories[2][8] = {{0}};
  Mat A = NULL;
  Vec b = NULL, x[2];

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0.2, &A));
  PetscCall(MakeVectors(A, &b, NULL));
  for (int i = 0; i < 2; ++i) {
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscInt iterations = 0;
    KSP ksp = NULL;
    PetscCall(MakeSolver(A, options[i], &ksp));
    PetscCall(MakeVectors(A, &x[i], NULL));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
    PetscCall(KSPSetResidualHistory(ksp, histories[i], 8, PETSC_TRUE));
    PetscCall(KSPSolve(ksp, b, x[i]));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    PetscCall(KSPGetIterationNumber(ksp, &iterations));
    Expect(reason == KSP_DIVERGED_ITS && iterations == 6, "%s", KSPConvergedReasons[reason]);
    if (i == 0) PetscCall(ExpectView(ksp, "did not converge: allow more iterations"));
    PetscCall(KSPDestroy(&ksp));
  }
  for (int k = 0; k <= 6; ++k)
    Expect(PetscAbsReal(histories[0][k] / histories[1][k] - 1) < 1e-9, "the residual of step %d",
           k);
  PetscCall(ExpectClose(x[0], x[1], 1e-10, "a solve that stops early"));
  for (int i = 0; i < 2; ++i) PetscCall(VecDestroy(&x[i]));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a plain ILU(0) of an AIJ matrix gives way to ours. */
/* With a good guess, which each of these options treats in its own way. */
static PetscErrorCode CheckStopsAsPetsc(const char* option) {
  static const char* const solvers[] = {"-ksp_type kernels -pc_type kernels",
                                        "-ksp_pc_side right -pc_type ilu"};
  KSPConvergedReason reasons[2];
  PetscInt iterations[2];
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0.2, &A));
  for (int i = 0; i < 2; ++i) {
    char options[200];
    Vec x = NULL, b = NULL;
    KSP ksp = NULL;
    snprintf(options, sizeof options, "%s -ksp_rtol 1e-5 %s", solvers[i], option);
    PetscCall(MakeSolver(A, options, &ksp));
    PetscCall(MakeVectors(A, &x, &b));
    PetscCall(MatMult(A, x, b));
    PetscCall(VecScale(x, 1.001));
    PetscCall(KSPSetInitialGuessNonzero(ksp, PETSC_TRUE));
    PetscCall(KSPSolve(ksp, b, x));
    PetscCall(KSPGetConvergedReason(ksp, &reasons[i]));
    PetscCall(KSPGetIterationNumber(ksp, &iterations[i]));
    PetscCall(KSPDestroy(&ksp));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&b));
  }
  Expect(reasons[0] == reasons[1] && iterations[0] == iterations[1], "the stop with %s", option);
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckStagnation(const char* option, KSPConvergedReason expected) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscInt iterations = 0;
  char options[200];
  Mat A = NULL;
  Vec x = NULL, b = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  snprintf(options, sizeof options, "-ksp_type kernels -ksp_rtol 1e-30 -ksp_max_it 5000 %s",
           option);
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0.2, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(MakeVectors(A, &b, &x));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  Expect(reason == expected && iterations < 5000, "%s with %s", KSPConvergedReasons[reason],
         options);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckKeptPC(MatType type, const char* options, MatFactorShiftType shift) {
  Mat A = NULL;
  KSP ksp = NULL;
  PC pc = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, type, side, 0, &A));
  PetscCall(MakeSolver(A, options, &ksp));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCFactorSetShiftType(pc, shift));
  PetscCall(ExpectSolves(ksp, 1, options));
  PetscCall(ExpectView(ksp, "calls back into PETSc for the preconditioner"));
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
  PetscCall(CheckEachSolves(PETSC_COMM_SELF, MATAIJ, unnamed, "KernelsPCSetUp"));
  PetscCall(CheckEachSolves(PETSC_COMM_SELF, MATDENSE, without_aij, "KernelsSolve"));
  PetscCall(
      CheckLife(PETSC_COMM_WORLD, "-pc_type kernels -pc_kernels_type amg -pc_kernels_amg_cycle w"));
  PetscCall(
      CheckLife(PETSC_COMM_SELF, "-ksp_type kernels -pc_kernels_type amg -pc_kernels_amg_cycle w"));
  PetscCall(CheckNearNullSpace());
  PetscCall(CheckHistoryAndLimit());
  PetscCall(CheckStopsAsPetsc("-ksp_converged_use_initial_residual_norm"));
  PetscCall(CheckStopsAsPetsc("-ksp_converged_use_min_initial_residual_norm"));
  PetscCall(CheckStopsAsPetsc("-ksp_converged_maxits -ksp_max_it 1"));
  PetscCall(CheckStagnation("", KSP_DIVERGED_BREAKDOWN));
  PetscCall(CheckStagnation("-ksp_converged_maxits", KSP_CONVERGED_ITS));
  PetscCall(CheckKeptPC(MATBAIJ, "-ksp_type kernels", MAT_SHIFT_NONE));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels", MAT_SHIFT_NONZERO));
  PetscCall(CheckKeptPC(MATAIJ, "-ksp_type kernels -pc_factor_fill 2", MAT_SHIFT_NONE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
