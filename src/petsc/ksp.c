/* -ksp_type kernels: a whole solve on one rank. */
#include "ksp.h"

#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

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
  own->monitor_error = Report(ksp, (PetscInt)progress->iterations,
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
      ksp->guess_zero ? kernels_fill(exec, x, kernels_real(0)) : KERNELS_SUCCESS;
  return status ? status : kernels_solver_solve(exec, own->solver, b, x, &own->result);
}

static KSPConvergedReason ReasonFor(KSP ksp, kernels_solve_status status, PetscBool may_run_out) {
  if (status == KERNELS_NON_FINITE)
    return ksp->pc->failedreason ? KSP_DIVERGED_PC_FAILED : KSP_DIVERGED_NANORINF;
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

static PetscErrorCode KSPSolve_Kernels(KSP ksp) {
  KSP_Kernels* const own = ksp->data;
  const PetscBool counts_only =
      (PetscBool)(ksp->normtype == KSP_NORM_NONE || ksp->converged == KSPConvergedSkip);
  const PetscBool is_watched = (PetscBool)(ksp->numbermonitors > 0 || ksp->res_hist != NULL);
  const KSPConvergedDefaultCtx test = DefaultTest(ksp);
  MatNullSpace null_space = NULL;

  PetscFunctionBegin;
  own->result = (kernels_solve_result){.hint = NULL};
  own->monitor_error = PETSC_SUCCESS;
  PetscCall(KernelsPrepareSolver(ksp));
  KernelsCall(kernels_solver_set_monitor(own->solver, is_watched ? MonitorCallback : NULL, ksp));
  PetscCall(VecNorm(ksp->vec_rhs, NORM_2, &own->b_norm));
  ksp->rnorm0 = own->b_norm;
  if (is_watched || test.initialrtol || test.mininitialrtol) PetscCall(ReportFirstResidual(ksp));
  PetscReal share = 1;
  if (test.initialrtol || test.mininitialrtol) share = ksp->rnorm0 / own->b_norm;
  if (PetscIsInfOrNanReal(share) || (test.mininitialrtol && share > 1)) share = 1;
  KernelsCall(kernels_solver_set_tolerances(own->solver, counts_only ? 0 : share * ksp->rtol,
                                            counts_only ? 0 : ksp->abstol, ksp->max_it));
  own->is_solving = PETSC_TRUE;
  const PetscErrorCode code =
      KernelsWorkOnVectors(own->backend, &own->staging, kernels_events.solve, RunSolve, ksp,
                           ksp->vec_rhs, ksp->vec_sol, (PetscBool)!ksp->guess_zero);
  own->is_solving = PETSC_FALSE;
  PetscCall(code);
  PetscCall(own->monitor_error);

  PetscCall((ksp->transpose_solve ? MatGetTransposeNullSpace : MatGetNullSpace)(ksp->pc->mat,
                                                                                &null_space));
  if (null_space) PetscCall(MatNullSpaceRemove(null_space, ksp->vec_sol));
  ksp->its = (PetscInt)own->result.iterations;
  ksp->rnorm = (PetscReal)own->result.relative_residual * own->b_norm;
  ksp->reason = ReasonFor(ksp, own->result.status, (PetscBool)(counts_only || test.convmaxits));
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

/* Whether the options say anything of PETSc's preconditioner. */
static PetscErrorCode HasPCOptions(PetscObject pc, PetscBool* has_any) {
  char *all = NULL, factor[256];

  PetscFunctionBegin;
  PetscCall(PetscOptionsHasName(pc->options, pc->prefix, "-pc_type", has_any));
  snprintf(factor, sizeof factor, "-%spc_factor_", pc->prefix ? pc->prefix : "");
  PetscCall(PetscOptionsGetAll(pc->options, &all));
  if (strstr(all, factor)) *has_any = PETSC_TRUE;
  PetscCall(PetscFree(all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's default, plain ILU(0) or for a matrix marked symmetric IC(0), gives way to our ILU(0),
 * which is the same and needs no copies. */
static PetscErrorCode ReplaceDefaultPC(PC pc) {
  PetscBool is_aij = PETSC_FALSE, is_ilu = PETSC_FALSE, is_icc = PETSC_FALSE;
  PetscBool is_known = PETSC_FALSE, is_symmetric = PETSC_FALSE, is_chosen = PETSC_FALSE;
  MatFactorShiftType shift = MAT_SHIFT_NONE;
  PetscInt levels = 0;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)pc->pmat, MATSEQAIJ, &is_aij));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCILU, &is_ilu));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCICC, &is_icc));
  PetscCall(MatIsSymmetricKnown(pc->pmat, &is_known, &is_symmetric));
  const PetscBool is_unset = (PetscBool) !((PetscObject)pc)->type_name;
  if (!is_aij || !(is_unset || is_ilu || (is_icc && is_known && is_symmetric)) || pc->setupcalled)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(HasPCOptions((PetscObject)pc, &is_chosen));
  if (!is_unset) PetscCall(PCFactorGetLevels(pc, &levels));
  if (!is_unset) PetscCall(PCFactorGetShiftType(pc, &shift));
  if (is_chosen || levels > 0 || shift != (is_icc ? MAT_SHIFT_POSITIVE_DEFINITE : MAT_SHIFT_NONE))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PCSetType(pc, "kernels"));
  PetscCall(PCSetFromOptions(pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetUp_Kernels(KSP ksp) {
  PetscMPIInt ranks = 1;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)ksp), &ranks));
  PetscCheck(ranks == 1, PetscObjectComm((PetscObject)ksp), PETSC_ERR_SUP,
             "-ksp_type kernels solves on one rank, but this KSP has %d. Use one of PETSc's with "
             "-pc_type kernels, or -pc_type bjacobi -sub_ksp_type kernels",
             ranks);
  PetscCall(ReplaceDefaultPC(ksp->pc));
  PetscCall(KSPSetWorkVecs(ksp, 2));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForgetSolver(KSP_Kernels* own) {
  PetscFunctionBegin;
  KernelsCall(kernels_solver_destroy(own->solver));
  own->solver = NULL;
  own->result.hint = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPSetFromOptions_Kernels(KSP ksp, OptionItems PetscOptionsObject) {
  KSP_Kernels* const own = ksp->data;
  const KSP_Kernels before = *own;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "libkernels solver options");
  PetscCall(PetscOptionsString("-ksp_kernels_type",
                               "cg, minres, bicgstab, gmres, fgmres or chebyshev", NULL, own->name,
                               own->name, sizeof own->name, NULL));
  PetscCall(PetscOptionsBoundedInt("-ksp_kernels_restart", "Iterations between restarts of GMRES",
                                   NULL, own->restart, &own->restart, NULL, 1));
  PetscOptionsHeadEnd();
  if (strcmp(before.name, own->name) != 0 || before.restart != own->restart)
    PetscCall(ForgetSolver(own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPView_Kernels(KSP ksp, PetscViewer viewer) {
  const KSP_Kernels* const own = ksp->data;
  PetscBool is_text = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (!is_text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscViewerASCIIPrintf(viewer, "  libkernels %s on %s\n", own->name,
                                   own->backend->description));
  if (own->solver && own->parts.matrix == 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  calls back into PETSc for the matrix\n"));
  if (own->solver && own->parts.preconditioner == 0)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  calls back into PETSc for the preconditioner\n"));
  if (ksp->reason < 0 && own->result.hint)
    PetscCall(PetscViewerASCIIPrintf(viewer, "  did not converge: %s\n", own->result.hint));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPReset_Kernels(KSP ksp) {
  KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  PetscCall(ForgetSolver(own));
  PetscCall(KernelsMirrorClear(&own->mirror));
  PetscCall(KernelsClearStaging(&own->staging));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode KSPDestroy_Kernels(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(KSPReset_Kernels(ksp));
  PetscCall(PetscFree(ksp->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KSPCreate_Kernels(KSP ksp) {
  const Backend* backend = NULL;
  KSP_Kernels* own = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsChosenBackend(&backend));
  PetscCall(PetscNew(&own));
  *own = (KSP_Kernels){.name = "gmres", .restart = 30, .backend = backend};
  ksp->data = own;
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
