/* -ksp_type kernels: a whole solve in the library. */
#include "ksp.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>

#include "mat.h"
#include "pc.h"

static PetscErrorCode Report(KSP ksp, PetscInt iterations, PetscReal norm) {
  PetscFunctionBegin;
  ksp->its = iterations;
  ksp->rnorm = norm;
  PetscCall(KSPLogResidualHistory(ksp, norm));
  PetscCall(KSPMonitor(ksp, iterations, norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int MonitorCallback(void* context, const kernels_solve_progress* progress) {
  KSP ksp = context;
  KSP_Kernels* const own = ksp->data;
  own->monitor_error = Report(ksp, own->earlier_iterations + (PetscInt)progress->iterations,
                              (PetscReal)progress->relative_residual * own->b_norm);
  return own->monitor_error != PETSC_SUCCESS;
}

static PetscErrorCode ReportFirstResidual(KSP ksp) {
  PetscFunctionBegin;
  if (!ksp->guess_zero) {
    PetscCall(KSP_MatMult(ksp, ksp->pc->mat, ksp->vec_sol, ksp->work[0]));
    PetscCall(VecAYPX(ksp->work[0], -1, ksp->vec_rhs));
    PetscCall(VecNorm(ksp->work[0], NORM_2, &ksp->rnorm0));
  }
  PetscCall(Report(ksp, 0, ksp->rnorm0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static kernels_status RunSolve(void* context, kernels_exec exec, kernels_vector b,
                               kernels_vector x) {
  KSP ksp = context;
  KSP_Kernels* const own = ksp->data;
  const kernels_status status =
      own->starts_from_zero ? kernels_fill(exec, x, kernels_real(0)) : KERNELS_SUCCESS;
  return status ? status : kernels_solver_solve(exec, own->solver, b, x, &own->result);
}

/* Collective, since the preconditioner may have failed on one rank alone. */
static KSPConvergedReason ReasonFor(KSP ksp, kernels_solve_status status, PetscBool may_run_out) {
  double failures = ksp->pc->failedreason ? 1 : 0;
  if (status == KERNELS_NON_FINITE) {
    return KernelsSumAcrossRanks(ksp, &failures, 1) == MPI_SUCCESS && failures > 0
               ? KSP_DIVERGED_PC_FAILED
               : KSP_DIVERGED_NANORINF;
  }
  if (status == KERNELS_CONVERGED)
    return ksp->rnorm <= ksp->abstol ? KSP_CONVERGED_ATOL : KSP_CONVERGED_RTOL;
  if (may_run_out && status != KERNELS_BREAKDOWN) return KSP_CONVERGED_ITS;
  return status == KERNELS_ITERATION_LIMIT ? KSP_DIVERGED_ITS : KSP_DIVERGED_BREAKDOWN;
}

/* PETSc's own test may measure against the first residual, and count `max_it` as a success. */
static KSPConvergedDefaultCtx DefaultTest(KSP ksp) {
  const KSPConvergedDefaultCtx none = {.initialrtol = PETSC_FALSE};
  return ksp->converged == KSPConvergedDefault && ksp->cnvP ? *(KSPConvergedDefaultCtx*)ksp->cnvP
                                                            : none;
}

/* Goes on from x, until the tolerance is met or the whole solve has `limit` iterations. */
static PetscErrorCode Iterate(KSP ksp, PetscReal tolerance, PetscReal absolute_tolerance,
                              PetscInt limit) {
  KSP_Kernels* const own = ksp->data;
  MatNullSpace null_space = NULL;

  PetscFunctionBegin;
  own->earlier_iterations = ksp->its;
  KernelsCall(
      kernels_solver_set_tolerances(own->solver, tolerance, absolute_tolerance, limit - ksp->its));
  own->is_solving = PETSC_TRUE;
  const PetscErrorCode code =
      KernelsWorkOnVectors(own->backend, &own->staging, kernels_events.solve, RunSolve, ksp,
                           ksp->vec_rhs, ksp->vec_sol, (PetscBool)!own->starts_from_zero);
  own->is_solving = own->starts_from_zero = PETSC_FALSE;
  PetscCall(code);
  PetscCall(own->monitor_error);

  PetscCall((ksp->transpose_solve ? MatGetTransposeNullSpace : MatGetNullSpace)(ksp->pc->mat,
                                                                                &null_space));
  if (null_space) PetscCall(MatNullSpaceRemove(null_space, ksp->vec_sol));
  ksp->its = own->earlier_iterations + (PetscInt)own->result.iterations;
  ksp->rnorm = (PetscReal)own->result.relative_residual * own->b_norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a solve that ends too soon pays for -ksp_min_it, with a restart. */
static PetscErrorCode IterateToTolerance(KSP ksp, PetscReal tolerance) {
  const KSP_Kernels* const own = ksp->data;
  PetscInt least = 0;

  PetscFunctionBegin;
#if PETSC_VERSION_GE(3, 20, 0)
  least = PetscMin(ksp->min_it, ksp->max_it);
#endif
  PetscCall(Iterate(ksp, tolerance, ksp->abstol, ksp->max_it));
  if (own->result.status == KERNELS_CONVERGED && ksp->its < least) {
    PetscCall(Iterate(ksp, 0, 0, least));
    PetscCall(Iterate(ksp, tolerance, ksp->abstol, ksp->max_it));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The program's own test must agree with ours. It is asked where there is an x to show it: each
 * time that ours is met, which then becomes ten times stricter. */
static PetscErrorCode SatisfyProgramsTest(KSP ksp) {
  const KSP_Kernels* const own = ksp->data;
  PetscBool can_gain = PETSC_TRUE;

  PetscFunctionBegin;
  PetscCall(ksp->converged(ksp, ksp->its, ksp->rnorm, &ksp->reason, ksp->cnvP));
  while (ksp->reason == KSP_CONVERGED_ITERATING && can_gain) {
    PetscCall(Iterate(ksp, (PetscReal)own->result.relative_residual / 10, 0, ksp->max_it));
    can_gain = (PetscBool)(own->result.status == KERNELS_CONVERGED && own->result.iterations > 0);
    PetscCall(ksp->converged(ksp, ksp->its, ksp->rnorm, &ksp->reason, ksp->cnvP));
  }
  if (ksp->reason == KSP_CONVERGED_ITERATING)
    ksp->reason = ksp->its >= ksp->max_it ? KSP_DIVERGED_ITS : KSP_DIVERGED_BREAKDOWN;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSolve_Kernels(KSP ksp) {
  KSP_Kernels* const own = ksp->data;
  const PetscBool counts_only =
      (PetscBool)(ksp->normtype == KSP_NORM_NONE || ksp->converged == KSPConvergedSkip);
  const PetscBool has_own_test = (PetscBool)(!counts_only && ksp->converged != KSPConvergedDefault);
  double watchers = ksp->numbermonitors > 0 || ksp->res_hist != NULL;
  const KSPConvergedDefaultCtx test = DefaultTest(ksp);
  KSPConvergedReason at_start = KSP_CONVERGED_ITERATING;

  PetscFunctionBegin;
  own->result = (kernels_solve_result){.hint = NULL};
  own->monitor_error = PETSC_SUCCESS;
  own->starts_from_zero = ksp->guess_zero;
  PetscCall(KernelsPrepareSolver(ksp));
  /* One rank alone may keep a history, but the first residual takes all. */
  PetscCallMPI(KernelsSumAcrossRanks(ksp, &watchers, 1));
  const int is_watched = watchers > 0;
  KernelsCall(kernels_solver_set_monitor(own->solver, is_watched ? MonitorCallback : NULL, ksp));
  PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &own->b_norm));
  ksp->its = 0;
  ksp->rnorm0 = own->b_norm;
  if (is_watched || has_own_test || test.initialrtol || test.mininitialrtol)
    PetscCall(ReportFirstResidual(ksp));
  PetscReal share = 1;
  if (test.initialrtol || test.mininitialrtol) share = ksp->rnorm0 / own->b_norm;
  if (PetscIsInfOrNanReal(share) || (test.mininitialrtol && share > 1)) share = 1;
  /* A test takes its scale from iteration 0. */
  if (has_own_test) PetscCall(ksp->converged(ksp, 0, ksp->rnorm0, &at_start, ksp->cnvP));

  PetscCall(counts_only ? Iterate(ksp, 0, 0, ksp->max_it)
                        : IterateToTolerance(ksp, share * ksp->rtol));
  if (has_own_test && own->result.status == KERNELS_CONVERGED) {
    ksp->reason = KSP_CONVERGED_ITERATING;
    PetscCall(SatisfyProgramsTest(ksp));
  } else {
    ksp->reason = ReasonFor(ksp, own->result.status, (PetscBool)(counts_only || test.convmaxits));
  }
  if (ksp->reason < 0) PetscCall(PetscInfo(ksp, "%s\n", own->result.hint));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPBuildSolution_Kernels(KSP ksp, Vec copy, Vec* solution) {
  const KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  PetscCheck(!own->is_solving, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "-ksp_type kernels has no iterate to show a monitor. Use -ksp_monitor, whose norm is "
             "that of the unpreconditioned residual");
  if (copy) PetscCall(VecCopy(ksp->vec_sol, copy));
  if (solution) *solution = copy ? copy : ksp->vec_sol;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetUp_Kernels(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(KernelsReplaceDefaultPC(ksp));
  PC_Kernels* const pc = KernelsOwnPC(ksp->pc);
  if (pc) PetscCall(KernelsMultipliesAsSeqAIJ(ksp->pc->mat, &pc->shares_mirror));
  PetscCall(KSPSetWorkVecs(ksp, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetFromOptions_Kernels(KSP ksp, OptionItems PetscOptionsObject) {
  KSP_Kernels* const own = ksp->data;
  PetscBool have_changed = PETSC_FALSE;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "libkernels solver options");
  PetscCall(
      KernelsReadOptions(PetscOptionsObject, &kernels_ksp_options, &own->settings, &have_changed));
  if (have_changed) PetscCall(KernelsForgetSolver(own));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPView_Kernels(KSP ksp, PetscViewer viewer) {
  const KSP_Kernels* const own = ksp->data;
  PetscBool is_text = PETSC_FALSE;
  char name[longest_key];

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (!is_text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelsChooseSolver(ksp, name));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  libkernels %s on %s\n", name,
                                   KernelsDescribeBackend(own->backend)));
  PetscCall(KernelsViewOptions(&kernels_ksp_options, own->settings, viewer));
  if (own->solver && own->parts.matrix == 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  calls back into PETSc for the matrix\n"));
  if (own->solver && own->parts.preconditioner == 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  calls back into PETSc for the preconditioner\n"));
  if (own->result.hint && own->result.attempts)
    PetscCall(KernelsViewLines(own->result.attempts, viewer));
  if (ksp->reason < 0 && own->result.hint && own->result.hint[0])
    PetscCall(PetscViewerASCIIPrintf(viewer, "  did not converge: %s\n", own->result.hint));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPReset_Kernels(KSP ksp) {
  KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  PetscCall(KernelsForgetSolver(own));
  PetscCall(KernelsMirrorClear(&own->mirror));
  PetscCall(KernelsClearStaging(&own->staging));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPDestroy_Kernels(KSP ksp) {
  const KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  PetscCall(KSPReset_Kernels(ksp));
  KernelsCall(kernels_settings_destroy(own->settings));
  PetscCall(PetscFree(ksp->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KSPCreate_Kernels(KSP ksp) {
  const Backend* host = NULL;
  KSP_Kernels* own = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsHostBackend(&host)); /* which lists its options for -help */
  PetscCall(PetscNew(&own));
  ksp->data = own;
  KernelsCall(kernels_settings_create(&own->settings));
  ksp->ops->setup = KSPSetUp_Kernels;
  ksp->ops->solve = KSPSolve_Kernels;
  ksp->ops->buildsolution = KSPBuildSolution_Kernels;
  ksp->ops->buildresidual = KSPBuildResidualDefault;
  ksp->ops->setfromoptions = KSPSetFromOptions_Kernels;
  ksp->ops->view = KSPView_Kernels;
  ksp->ops->reset = KSPReset_Kernels;
  ksp->ops->destroy = KSPDestroy_Kernels;
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 3));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 2));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_RIGHT, 1));
  PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}
