/* -pc_type kernels and -ksp_type kernels. */
#include <string.h>

#include "checks.h"

enum { side = 14, many = 1 << 20 };

static PetscErrorCode MakeSolver(Mat A, const char* options, KSP* ksp) {
  static int number = 0;
  char prefix[16];

  PetscFunctionBegin;
  snprintf(prefix, sizeof prefix, "s%d_", ++number);
  PetscCall(PetscOptionsPrefixPush(NULL, prefix));
  PetscCall(PetscOptionsInsertString(NULL, options));
  PetscCall(PetscOptionsPrefixPop(NULL));
  PetscCall(KSPCreate(PetscObjectComm((PetscObject)A), ksp));
  PetscCall(KSPSetOptionsPrefix(*ksp, prefix));
  PetscCall(KSPSetOperators(*ksp, A, A));
  PetscCall(KSPSetTolerances(*ksp, 1e-11, PETSC_DEFAULT, PETSC_DEFAULT, 2000));
  PetscCall(KSPSetFromOptions(*ksp));
  PetscCall(ForgetEvents());
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a known x, and then for the transpose. */
static PetscErrorCode ExpectSolves(KSP ksp, int directions, const char* what) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  Vec x = NULL, b = NULL, found = NULL;
  Mat A = NULL;

  PetscFunctionBegin;
  PetscCall(KSPGetOperators(ksp, &A, NULL));
  PetscCall(MakeVectors(A, &x, &b));
  PetscCall(VecDuplicate(x, &found));
  for (int transposed = 0; transposed < directions; ++transposed) {
    PetscCall((transposed ? MatMultTranspose : MatMult)(A, x, b));
    PetscCall((transposed ? KSPSolveTranspose : KSPSolve)(ksp, b, found));
    PetscCall(KSPGetConvergedReason(ksp, &reason));
    Expect(reason > 0, "%s: %s", what, KSPConvergedReasons[reason]);
    PetscCall(ExpectClose(found, x, 1e-8, what));
  }
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(VecDestroy(&found));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ExpectView(KSP ksp, const char* part) {
  char text[8192] = "";
  PetscViewer viewer = NULL;
  PetscMPIInt rank = 0;
  MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
  FILE* const file = fmemopen(text, sizeof text - 1, "w");

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCall(PetscViewerASCIIOpenWithFILE(comm, file, &viewer));
  PetscCall(KSPView(ksp, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  fclose(file);
  Expect(rank > 0 || strstr(text, part), "\"%s\" is not in %s", part, text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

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

static PetscErrorCode KeepMessage(MPI_Comm comm, int line, const char* function, const char* file,
                                  PetscErrorCode code, PetscErrorType type, const char* message,
                                  void* kept) {
  (void)comm, (void)line, (void)function, (void)file;
  if (type == PETSC_ERROR_INITIAL) snprintf(kept, 512, "%s", message);
  return code;
}

static PetscErrorCode ExpectRefusal(KSP ksp, PetscErrorCode expected, const char* cause) {
  char message[512] = "";

  PetscFunctionBegin;
  PetscCall(PetscPushErrorHandler(KeepMessage, message));
  const PetscErrorCode code = KSPSetUp(ksp);
  PetscCall(PetscPopErrorHandler());
  Expect(code == expected && strstr(message, cause), "error %d, \"%s\"", (int)code, message);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckRefusals(void) {
  const PetscInt row = 5;
  PetscMPIInt ranks = 1;
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0, &A));
  PetscCall(MakeSolver(A, "-pc_type kernels -pc_kernels_type boomer", &ksp));
  PetscCall(ExpectRefusal(ksp, PETSC_ERR_ARG_WRONG, "there is no preconditioner"));
  PetscCall(KSPDestroy(&ksp));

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

  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  if (ranks == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MakeStencil(PETSC_COMM_WORLD, MATAIJ, side, 0, &A));
  PetscCall(MakeSolver(A, "-ksp_type kernels", &ksp));
  PetscCall(ExpectRefusal(ksp, PETSC_ERR_SUP, "solves on one rank"));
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
  PetscCall(CheckRefusals());
  PetscFunctionReturn(PETSC_SUCCESS);
}
