/* When -ksp_type kernels stops, and what it reports. */
#include "checks.h"

enum { side = 14 };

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

#if PETSC_VERSION_GE(3, 20, 0)
/* The tolerance alone is met after two iterations. */
static PetscErrorCode CheckLeastIterations(void) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscInt iterations = 0, recorded = 0;
  const PetscReal* history = NULL;
  Mat A = NULL;
  Vec x = NULL, b = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0.2, &A));
  PetscCall(MakeSolver(A, "-ksp_type kernels -ksp_rtol 0.5 -ksp_min_it 9", &ksp));
  PetscCall(KSPSetResidualHistory(ksp, NULL, 20, PETSC_TRUE));
  PetscCall(MakeVectors(A, &b, &x));
  PetscCall(KSPSolve(ksp, b, x));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  PetscCall(KSPGetIterationNumber(ksp, &iterations));
  PetscCall(KSPGetResidualHistory(ksp, &history, &recorded));
  Expect(reason == KSP_CONVERGED_RTOL && iterations == 9, "%s after %d iterations",
         KSPConvergedReasons[reason], (int)iterations);
  Expect(recorded == 10 && history[9] < history[0] / 100, "the history with -ksp_min_it");
  PetscCall(KSPDestroy(&ksp));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&b));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

static PetscErrorCode TestLargestResidual(KSP ksp, PetscInt iteration, PetscReal norm,
                                          KSPConvergedReason* reason, void* bound) {
  Vec residual = NULL;

  PetscFunctionBegin;
  (void)iteration;
  PetscCall(KSPBuildResidual(ksp, NULL, NULL, &residual));
  PetscCall(VecNorm(residual, NORM_INFINITY, &norm));
  PetscCall(VecDestroy(&residual));
  *reason = norm < *(PetscReal*)bound ? KSP_CONVERGED_ATOL : KSP_CONVERGED_ITERATING;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program's test asks for more than the tolerance, and then for the impossible. */
static PetscErrorCode CheckProgramsTest(void) {
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  PetscReal bound = 1e-11;
  Mat A = NULL;
  KSP ksp = NULL;

  PetscFunctionBegin;
  PetscCall(MakeStencil(PETSC_COMM_SELF, MATAIJ, side, 0.2, &A));
  PetscCall(MakeSolver(A, "-ksp_type kernels -ksp_rtol 1e-2", &ksp));
  PetscCall(KSPSetConvergenceTest(ksp, TestLargestResidual, &bound, NULL));
  PetscCall(ExpectSolves(ksp, 1, "the program's own test"));
  bound = 0;
  PetscCall(KSPSolve(ksp, NULL, NULL));
  PetscCall(KSPGetConvergedReason(ksp, &reason));
  Expect(reason == KSP_DIVERGED_BREAKDOWN, "a test that never passes: %s",
         KSPConvergedReasons[reason]);
  PetscCall(KSPDestroy(&ksp));
  PetscCall(MatDestroy(&A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CheckStopping(void) {
  PetscFunctionBegin;
  PetscCall(CheckHistoryAndLimit());
  PetscCall(CheckStopsAsPetsc("-ksp_converged_use_initial_residual_norm"));
  PetscCall(CheckStopsAsPetsc("-ksp_converged_use_min_initial_residual_norm"));
  PetscCall(CheckStopsAsPetsc("-ksp_converged_maxits -ksp_max_it 1"));
  PetscCall(CheckStagnation("", KSP_DIVERGED_BREAKDOWN));
  PetscCall(CheckStagnation("-ksp_converged_maxits", KSP_CONVERGED_ITS));
#if PETSC_VERSION_GE(3, 20, 0)
  PetscCall(CheckLeastIterations());
#endif
  PetscCall(CheckProgramsTest());
  PetscFunctionReturn(PETSC_SUCCESS);
}
