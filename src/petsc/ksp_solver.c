/* Chooses and makes the solver of -ksp_type kernels. Its operators are ours where the KSP has them,
 * and otherwise call back into PETSc, with a copy of the vector each way. */
#include <petsc/private/kspimpl.h>
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "ksp.h"
#include "mat.h"
#include "pc.h"

/* The KSP has its own tolerances, history and PC, and gives the solver operators, which cannot be
 * rounded to float. */
static PetscBool IsLeftToLibrary(const char* key) {
  static const char* const unread[] = {"preconditioner", "tolerance",    "absolute_tolerance",
                                       "max_iterations", "keep_history", "refine_from_float"};
  const kernels_text_list list = {unread, (int)PETSC_STATIC_ARRAY_LENGTH(unread)};
  return (PetscBool)!KernelsIsListed(list, key);
}

const OptionFamily kernels_ksp_options = {"-ksp_kernels_", "solver", "gmres", IsLeftToLibrary,
                                          PETSC_FALSE};

PetscErrorCode KernelsChooseSolver(KSP ksp, char name[longest_key]) {
  const KSP_Kernels* const own = ksp->data;
  const PC_Kernels* const pc = KernelsOwnPC(ksp->pc);
  char preconditioner[longest_key] = "none"; /* nothing is known of one that is not ours */
  kernels_method_info method;
  PetscBool is_automatic = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(KernelsGetName(own->settings, "", "solver", name));
  PetscCall(KernelsSolvesAutomatically(ksp, &is_automatic));
  if (strcmp(name, "auto") != 0 || is_automatic) PetscFunctionReturn(PETSC_SUCCESS);
  if (pc) PetscCall(KernelsGetName(pc->settings, "", "preconditioner", preconditioner));
  PetscCall(KernelsFindPreconditioner(preconditioner, &method));
  PetscCall(PetscStrncpy(
      name, method.varies || method.needs_fields ? "fgmres" : kernels_ksp_options.usual_type,
      longest_key));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Refuses a solver that cannot work with our preconditioner, which it sees only as an operator. */
static PetscErrorCode CheckSolverFits(KSP ksp, const char* name) {
  const PC_Kernels* const pc = KernelsOwnPC(ksp->pc);
  char preconditioner[longest_key] = "none";
  kernels_settings pair = NULL;

  PetscFunctionBegin;
  PetscCheck(
      strcmp(name, "direct") != 0, PETSC_COMM_SELF, PETSC_ERR_SUP,
      "The direct solver is -ksp_type preonly -pc_type lu -pc_factor_mat_solver_type kernels");
  PetscCheck(strcmp(name, "lsmr") != 0, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "The plug-in solves no least-squares problems; PETSc's own is -ksp_type lsqr");
  if (pc) PetscCall(KernelsGetName(pc->settings, "", "preconditioner", preconditioner));
  if (!pc || strcmp(preconditioner, "none") == 0) PetscFunctionReturn(PETSC_SUCCESS);
  KernelsCall(kernels_settings_copy(pc->settings, &pair));
  KernelsCall(kernels_settings_set(pair, "solver", name));
  const kernels_status status = kernels_settings_check(pair);
  KernelsCall(kernels_settings_destroy(pair));
  KernelsCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef PetscErrorCode (*PetscWork)(KSP ksp, Vec x, Vec y);

static PetscErrorCode CallBack(KSP ksp, PetscWork work, kernels_vector x, kernels_vector y) {
  const KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  PetscCall(KernelsCopyToVec(own->backend, x, ksp->work[0]));
  PetscCall(work(ksp, ksp->work[0], ksp->work[1]));
  PetscCall(KernelsCopyFromVec(own->backend, ksp->work[1], y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ours may have failed on this rank alone, so nothing collective, such as the removal of a null
 * space, may be added to it. */
static PetscErrorCode PreconditionInPetsc(KSP ksp, Vec x, Vec y) {
  const PC_Kernels* const pc = KernelsOwnPC(ksp->pc);
  return pc && !pc->made ? ksp->pc->ops->apply(ksp->pc, x, y) : KSP_PCApply(ksp, x, y);
}

static PetscErrorCode MultiplyInPetsc(KSP ksp, Vec x, Vec y) {
  return KSP_MatMult(ksp, ksp->pc->mat, x, y);
}

static int MultiplyCallback(void* ksp, kernels_exec exec PETSC_UNUSED, kernels_vector x,
                            kernels_vector y) {
  return (int)CallBack(ksp, MultiplyInPetsc, x, y);
}

static int PreconditionCallback(void* ksp, kernels_exec exec PETSC_UNUSED, kernels_vector x,
                                kernels_vector y) {
  return (int)CallBack(ksp, PreconditionInPetsc, x, y);
}

static PetscErrorCode FromCallback(KSP ksp, kernels_apply_function apply, kernels_operator* op) {
  const KSP_Kernels* const own = ksp->data;
  kernels_exec_info info;

  PetscFunctionBegin;
  KernelsCall(kernels_exec_get_info(own->backend->exec, &info));
  KernelsCall(kernels_operator_from_callback(PLUGIN_SCALAR, info.space, own->parts.rows, apply, ksp,
                                             0, op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Null unless the matrix is AIJ, with no product of the program's. Our preconditioner's copy serves
 * if it is of the same values. */
static PetscErrorCode FindMirror(KSP ksp, PC_Kernels* pc, Mirror** mirror) {
  KSP_Kernels* const own = ksp->data;
  PetscBool is_aij = PETSC_FALSE;
  Mat A = ksp->pc->mat;

  PetscFunctionBegin;
  PetscCall(KernelsMultipliesAsSeqAIJ(A, &is_aij));
  const int is_shared = is_aij && pc && KernelsMirrorIsCurrent(&pc->mirror, A);
  *mirror = is_shared ? &pc->mirror : is_aij ? &own->mirror : NULL;
  if (*mirror == &own->mirror) {
    PetscCall(KernelsMirrorFollow(&own->mirror, own->backend, A, FOR_SOLVER));
  } else {
    PetscCall(KernelsMirrorClear(&own->mirror));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakeAutomaticSolver(KSP ksp, kernels_plan plan) {
  KSP_Kernels* const own = ksp->data;
  kernels_settings settings = NULL;
  kernels_vector near_null_space = {.data = NULL};

  PetscFunctionBegin;
  KernelsCall(kernels_settings_copy(own->settings, &settings));
  const PetscErrorCode code =
      KernelsAddMatrixSettings(ksp->pc, NULL, own->backend, settings, &near_null_space);
  const kernels_status status =
      code ? KERNELS_SUCCESS
           : kernels_solver_from_settings(own->backend->exec, plan, settings, &own->solver);
  KernelsCall(kernels_settings_destroy(settings));
  KernelsCall(kernels_free(&near_null_space));
  PetscCall(code);
  KernelsCall(status);
  own->values_state = own->mirror.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Its plan has the new values already. The preconditioner follows, unless the program keeps it. */
static PetscErrorCode RefreshAutomaticSolver(KSP ksp) {
  KSP_Kernels* const own = ksp->data;

  PetscFunctionBegin;
  if (own->values_state == own->mirror.state || ksp->pc->reusepreconditioner)
    PetscFunctionReturn(PETSC_SUCCESS);
  KernelsCall(kernels_solver_update_values(own->backend->exec, own->solver));
  own->values_state = own->mirror.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MakeSolver(KSP ksp, kernels_plan plan, const PC_Kernels* pc) {
  KSP_Kernels* const own = ksp->data;
  kernels_exec exec = own->backend->exec;
  kernels_operator a = NULL, m = NULL;
  kernels_settings settings = NULL;
  PetscMPIInt ranks = 1;
  char name[longest_key];

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)ksp), &ranks));
  PetscCall(KernelsChooseSolver(ksp, name));
  PetscCall(CheckSolverFits(ksp, name));
  if (plan) KernelsCall(kernels_operator_from_plan(plan, &a));
  if (!plan) PetscCall(FromCallback(ksp, MultiplyCallback, &a));
  if (pc) {
    KernelsCall(kernels_operator_from_preconditioner(
        exec, pc->made, own->parts.transposed ? KERNELS_TRANSPOSED : KERNELS_PLAIN, &m));
  } else if (own->parts.preconditioner == 0) {
    PetscCall(FromCallback(ksp, PreconditionCallback, &m));
  }
  KernelsCall(kernels_settings_copy(own->settings, &settings));
  KernelsCall(kernels_settings_set(settings, "solver", name));
  if (ranks > 1)
    KernelsCall(kernels_settings_set_sum_across_processes(settings, KernelsSumAcrossRanks, ksp));
  const kernels_status status =
      kernels_solver_from_settings_for_operators(exec, a, m, settings, &own->solver);
  KernelsCall(kernels_settings_destroy(settings));
  KernelsCall(kernels_operator_destroy(a));
  KernelsCall(kernels_operator_destroy(m));
  KernelsCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* KSPSetUp misses a change of values without KSPSetOperators, and PETSc any write into the arrays.
 */
static PetscErrorCode CatchUpWithValues(KSP ksp) {
  const KSP_Kernels* const own = ksp->data;
  const PC_Kernels* const pc = KernelsOwnPC(ksp->pc);

  PetscFunctionBegin;
  PetscCall(KernelsMirrorNoticeWrites(&own->mirror, ksp->pc->mat));
  if (pc) PetscCall(KernelsMirrorNoticeWrites(&pc->mirror, ksp->pc->mat));
  PetscCall(PCSetUp(ksp->pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsForgetSolver(KSP_Kernels* own) {
  PetscFunctionBegin;
  KernelsCall(kernels_solver_destroy(own->solver));
  own->solver = NULL;
  own->result.hint = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode FollowBackend(KSP ksp) {
  KSP_Kernels* const own = ksp->data;
  const Backend* backend = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsBackendFor(ksp->pc->mat, &backend));
  if (backend->is_petscs) PetscCall(KernelsAdoptGpuMatrix(ksp->pc->mat));
  if (backend == own->backend) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelsForgetSolver(own));
  own->backend = backend;
  PetscCall(KernelsClearStaging(&own->staging));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareOnRank(KSP ksp) {
  KSP_Kernels* const own = ksp->data;
  PetscBool is_none = PETSC_FALSE, is_automatic = PETSC_FALSE;
  PetscInt rows = 0;
  Mirror* mirror = NULL;
  kernels_plan plan = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCNONE, &is_none));
  PC_Kernels* pc = KernelsOwnPC(ksp->pc);
  if (pc && (pc->backend != own->backend || !pc->made)) pc = NULL;
  PetscCall(FindMirror(ksp, pc, &mirror));
  if (mirror) PetscCall(KernelsMirrorPlan(mirror, ksp->transpose_solve, &plan));
  PetscCall(MatGetLocalSize(ksp->pc->mat, &rows, NULL));

  PetscCall(KernelsSolvesAutomatically(ksp, &is_automatic));

  const SolverParts now = {mirror ? mirror->serial : 0,
                           pc             ? pc->serial
                           : is_automatic ? -2
                           : is_none      ? -1
                                          : 0,
                           rows, ksp->transpose_solve};
  const SolverParts before = own->parts;
  if (own->solver && now.matrix == before.matrix && now.preconditioner == before.preconditioner &&
      now.rows == before.rows && now.transposed == before.transposed) {
    if (is_automatic) PetscCall(RefreshAutomaticSolver(ksp));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(KernelsForgetSolver(own));
  own->parts = now;
  PetscCall(is_automatic ? MakeAutomaticSolver(ksp, plan) : MakeSolver(ksp, plan, pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsPrepareSolver(KSP ksp) {
  PetscFunctionBegin;
  PetscCall(KernelsAgree((PetscObject)ksp, FollowBackend(ksp)));
  PetscCall(CatchUpWithValues(ksp));
  PetscCall(KernelsAgree((PetscObject)ksp, PrepareOnRank(ksp)));
  PetscFunctionReturn(PETSC_SUCCESS);
}
