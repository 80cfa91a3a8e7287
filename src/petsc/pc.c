/* -pc_type kernels: multigrid on the whole matrix, or another of our preconditioners on each rank's
 * diagonal block. PETSc may go on applying it after the matrix has changed or gone. */
#include "pc.h"

#include <petsc/private/pcimpl.h>
#include <string.h>

#include "mat.h"

static const OptionFamily pc_options = {"-pc_kernels_", "preconditioner", "ilu", NULL, PETSC_FALSE};

/* What one set-up holds. */
typedef struct {
  PetscBool spans_ranks;
  /* A parallel BAIJ or SBAIJ matrix as AIJ, or null. */
  Mat converted;
  kernels_vector ghost_columns, near_null_space;
  uint64_t ghosts_hash;
  kernels_settings settings;
} SetUp;

static PetscErrorCode ForgetPreconditioner(PC_Kernels* own) {
  PetscFunctionBegin;
  KernelsCall(kernels_preconditioner_destroy(own->made));
  own->made = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForgetAll(PC_Kernels* own) {
  PetscFunctionBegin;
  PetscCall(ForgetPreconditioner(own));
  PetscCall(KernelsMirrorClear(&own->mirror));
  PetscCall(KernelsMirrorClear(&own->off_diagonal));
  PetscCall(KernelsClearStaging(&own->staging));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Kernels(PC pc) {
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  PetscCall(ForgetAll(own));
  PetscCall(VecDestroy(&own->coordinates));
  PetscCall(MatNullSpaceDestroy(&own->rigid_modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether it is one hierarchy over several ranks, and not one for each. */
static PetscErrorCode SpansRanks(PC pc, PetscBool* spans) {
  const PC_Kernels* const own = pc->data;
  char name[longest_key];
  PetscMPIInt ranks = 1;

  PetscFunctionBegin;
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &ranks));
  PetscCall(KernelsGetName(own->settings, "", "preconditioner", name));
  *spans = (PetscBool)(ranks > 1 && strcmp(name, "amg") == 0);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckType(Mat A) {
  PetscBool has_entries = PETSC_FALSE;
  MatType type = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)A, &has_entries, MATSEQAIJ, MATMPIAIJ,
                                          MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ, ""));
  PetscCall(MatGetType(A, &type));
  PetscCheck(
      has_entries, PETSC_COMM_SELF, PETSC_ERR_SUP,
      "-pc_type kernels needs an AIJ matrix to build on, or BAIJ or SBAIJ, but this one is %s",
      type);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Multigrid across ranks reads its blocks only during a set-up, so it need not copy them. */
static PetscErrorCode FollowMatrix(PC pc, SetUp* work) {
  PC_Kernels* const own = pc->data;
  const MirrorUser user = work->spans_ranks && !work->converted ? FOR_PRODUCTS : FOR_PRECONDITIONER;
  const Backend* backend = NULL;
  const PetscInt* ghosts = NULL;
  Mat diagonal = NULL, off_diagonal = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsBackendFor(pc->pmat, &backend));
  if (backend != own->backend) PetscCall(ForgetAll(own));
  own->backend = backend;
  if (backend->is_petscs && !own->shares_mirror) PetscCall(KernelsPrepareGpuMatrix(pc->mat));
  KernelsMirrorOutdate(&own->mirror);
  KernelsMirrorOutdate(&own->off_diagonal);
  if (work->spans_ranks) {
    PetscCall(MatMPIAIJGetSeqAIJ(work->converted ? work->converted : pc->pmat, &diagonal,
                                 &off_diagonal, &ghosts));
    PetscCall(KernelsMirrorFollow(&own->off_diagonal, backend, off_diagonal, user));
    work->ghost_columns = kernels_host_vector(PLUGIN_INDEX, ghosts, own->off_diagonal.arrays.cols);
    work->ghosts_hash = KernelsHash(0, work->ghost_columns, sizeof(PetscInt));
  } else {
    PetscCall(KernelsMirrorClear(&own->off_diagonal));
    PetscCall(MatGetDiagonalBlock(pc->pmat, &diagonal));
  }
  PetscCall(KernelsMirrorFollow(&own->mirror, backend, diagonal, user));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A soft failure leaves no preconditioner. Infinities then tell every rank's solver. */
static PetscErrorCode CheckSetUp(PC pc, kernels_status status) {
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  if (status == KERNELS_SINGULAR_ERROR && own->fails_softly && !pc->erroriffailure) {
    PetscCall(PetscInfo(pc, "%s\n", kernels_error_message()));
    pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
    PetscCall(ForgetPreconditioner(own));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  KernelsCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Refresh(PC pc) {
  const PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(kernels_events.pc_update, pc, 0, 0, 0));
  const kernels_status status = kernels_preconditioner_update_values(own->backend->exec, own->made);
  PetscCall(PetscLogEventEnd(kernels_events.pc_update, pc, 0, 0, 0));
  PetscCall(CheckSetUp(pc, status));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareToBuild(PC pc, SetUp* work) {
  static PetscInt64 serials = 0;
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  PetscCall(ForgetPreconditioner(own));
  own->serial = ++serials;
  own->pattern = own->mirror.serial;
  own->off_diagonal_pattern = own->off_diagonal.serial;
  own->ghosts_hash = work->ghosts_hash;
  KernelsCall(kernels_settings_copy(own->settings, &work->settings));
  PetscCall(KernelsAddMatrixSettings(pc, own->rigid_modes, own->backend, work->settings,
                                     &work->near_null_space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static kernels_status Make(PC_Kernels* own, const SetUp* work, const kernels_communicator* ranks) {
  kernels_exec exec = own->backend->exec;
  if (!work->spans_ranks)
    return kernels_preconditioner_from_settings(exec, own->mirror.matrix, work->settings,
                                                &own->made);
  return kernels_preconditioner_across_ranks(exec, ranks, own->mirror.matrix,
                                             own->off_diagonal.matrix, work->ghost_columns,
                                             work->settings, &own->made);
}

static PetscErrorCode Build(PC pc, const SetUp* work) {
  PC_Kernels* const own = pc->data;
  kernels_communicator ranks;

  PetscFunctionBegin;
  PetscCall(KernelsGetCommunicator((PetscObject)pc, &ranks));
  PetscCall(PetscLogEventBegin(kernels_events.pc_set_up, pc, 0, 0, 0));
  kernels_status status = Make(own, work, &ranks);
  /* Coordinates do not promise that the matrix is one of elasticity. */
  if (status == KERNELS_ARGUMENT_ERROR && own->rigid_modes &&
      !kernels_settings_set_near_null_space(work->settings, (kernels_vector){.data = NULL}))
    status = Make(own, work, &ranks);
  PetscCall(PetscLogEventEnd(kernels_events.pc_set_up, pc, 0, 0, 0));
  PetscCall(CheckSetUp(pc, status));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int MustBuild(const PC_Kernels* own, const SetUp* work) {
  return !own->made || own->rebuilds || own->pattern != own->mirror.serial ||
         own->off_diagonal_pattern != own->off_diagonal.serial ||
         own->ghosts_hash != work->ghosts_hash;
}

static PetscErrorCode SetUpOwnBlock(PC pc, SetUp* work) {
  PetscFunctionBegin;
  PetscCall(FollowMatrix(pc, work));
  if (MustBuild(pc->data, work)) {
    PetscCall(PrepareToBuild(pc, work));
    PetscCall(Build(pc, work));
  } else {
    PetscCall(Refresh(pc));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpAcrossRanks(PC pc, SetUp* work) {
  PetscBool is_aij = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)pc->pmat, MATMPIAIJ, &is_aij));
  if (!is_aij) {
    /* PETSc 3.18 raises the state of the original, and would then ask for a set-up at each use. */
    const PetscObjectState state = ((PetscObject)pc->pmat)->state;
    PetscCall(MatConvert(pc->pmat, MATMPIAIJ, MAT_INITIAL_MATRIX, &work->converted));
    ((PetscObject)pc->pmat)->state = state;
  }
  PetscCall(KernelsAgree((PetscObject)pc, FollowMatrix(pc, work)));
  double builders = MustBuild(pc->data, work);
  PetscCallMPI(KernelsSumAcrossRanks(pc, &builders, 1));
  if (builders > 0) {
    PetscCall(KernelsAgree((PetscObject)pc, PrepareToBuild(pc, work)));
    PetscCall(Build(pc, work));
  } else {
    PetscCall(Refresh(pc));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each rank's own steps end in an agreement, so that an error on one is an error on all. */
static PetscErrorCode PCSetUp_Kernels(PC pc) {
  SetUp work = {.converted = NULL};

  PetscFunctionBegin;
  PetscCall(CheckType(pc->pmat));
  pc->setupcalled = PETSC_FALSE; /* so that PETSc tries again after a failure */
  pc->failedreason = PC_NOERROR;
  PetscCall(KernelsFindRigidModes(pc));
  PetscCall(SpansRanks(pc, &work.spans_ranks));
  const PetscErrorCode code = work.spans_ranks
                                  ? SetUpAcrossRanks(pc, &work)
                                  : KernelsAgree((PetscObject)pc, SetUpOwnBlock(pc, &work));
  KernelsCall(kernels_settings_destroy(work.settings));
  KernelsCall(kernels_free(&work.near_null_space));
  PetscCall(MatDestroy(&work.converted));
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  kernels_preconditioner made;
  enum { WHOLE, TRANSPOSED, LEFT_HALF, RIGHT_HALF } part;
} Application;

static kernels_status RunApplication(void* context, kernels_exec exec, kernels_vector x,
                                     kernels_vector y) {
  const Application* const application = context;
  if (application->part == WHOLE || application->part == TRANSPOSED) {
    return kernels_preconditioner_apply(
        exec, application->made, application->part == WHOLE ? KERNELS_PLAIN : KERNELS_TRANSPOSED, x,
        y);
  }
  return kernels_preconditioner_apply_half(
      exec, application->made,
      application->part == LEFT_HALF ? KERNELS_LEFT_HALF : KERNELS_RIGHT_HALF, x, y);
}

/* Unlike VecSet, this is not collective. */
static PetscErrorCode FillWithInfinity(Vec y) {
  PetscScalar* entries = NULL;
  PetscInt size = 0;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(y, &size));
  PetscCall(VecGetArrayWrite(y, &entries));
  for (PetscInt i = 0; i < size; ++i) entries[i] = INFINITY;
  PetscCall(VecRestoreArrayWrite(y, &entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Apply(PC pc, Application application, Vec x, Vec y) {
  PC_Kernels* const own = pc->data;
  application.made = own->made;
  if (!own->made) return FillWithInfinity(y);
  return KernelsWorkOnVectors(own->backend, &own->staging, kernels_events.pc_apply, RunApplication,
                              &application, x, y, PETSC_FALSE);
}

static PetscErrorCode PCApply_Kernels(PC pc, Vec x, Vec y) {
  return Apply(pc, (Application){.part = WHOLE}, x, y);
}

static PetscErrorCode PCApplyTranspose_Kernels(PC pc, Vec x, Vec y) {
  return Apply(pc, (Application){.part = TRANSPOSED}, x, y);
}

static PetscErrorCode PCApplySymmetricLeft_Kernels(PC pc, Vec x, Vec y) {
  return Apply(pc, (Application){.part = LEFT_HALF}, x, y);
}

static PetscErrorCode PCApplySymmetricRight_Kernels(PC pc, Vec x, Vec y) {
  return Apply(pc, (Application){.part = RIGHT_HALF}, x, y);
}

static PetscErrorCode PCSetFromOptions_Kernels(PC pc, OptionItems PetscOptionsObject) {
  PC_Kernels* const own = pc->data;
  PetscBool have_changed = PETSC_FALSE;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "libkernels preconditioner options");
  PetscCall(KernelsReadOptions(PetscOptionsObject, &pc_options, &own->settings, &have_changed));
  if (have_changed) {
    PetscCall(ForgetPreconditioner(own));
    pc->setupcalled = PETSC_FALSE;
  }
  PetscCall(PetscOptionsBool("-pc_kernels_rebuild", "Set up anew for new values too", NULL,
                             own->rebuilds, &own->rebuilds, NULL));
  PetscCall(PetscOptionsBool("-pc_kernels_fail_softly",
                             "A zero pivot or NaN fails the solve, and is no error", NULL,
                             own->fails_softly, &own->fails_softly, NULL));
  PetscOptionsHeadEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_Kernels(PC pc, PetscViewer viewer) {
  const PC_Kernels* const own = pc->data;
  PetscBool is_text = PETSC_FALSE, spans_ranks = PETSC_FALSE;
  PetscMPIInt ranks = 1;
  const char *name = NULL, *text = "";

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (!is_text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &ranks));
  KernelsCall(kernels_settings_get(own->settings, pc_options.type_key, &name));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  libkernels %s on %s\n", name,
                                   KernelsDescribeBackend(own->backend)));
  PetscCall(KernelsViewOptions(&pc_options, own->settings, viewer));
  PetscCall(SpansRanks(pc, &spans_ranks));
  if (spans_ranks) {
    PetscCall(PetscViewerASCIIPrintf(viewer, "  across %d ranks, with rank 0's memory:\n", ranks));
  } else if (ranks > 1) {
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  on each of %d diagonal blocks; rank 0's:\n", ranks));
  }
  if (own->made) KernelsCall(kernels_preconditioner_describe(own->made, &text));
  PetscCall(KernelsViewLines(text, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* QCG takes the right half for the transpose of the left one. */
static PetscErrorCode CheckHalves(KSP ksp, const char* name) {
  static const char* const even[] = {"jacobi", "l1-jacobi", "ic", "ilu"};
  PetscBool is_qcg = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPQCG, &is_qcg));
  PetscCheck(!is_qcg || KernelsIsListed(
                            (kernels_text_list){even, (int)PETSC_STATIC_ARRAY_LENGTH(even)}, name),
             PetscObjectComm((PetscObject)ksp), PETSC_ERR_ARG_INCOMP,
             "QCG needs a preconditioner with symmetric halves, such as ic, and %s has none", name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc's GMRES and its like would report convergence for an x that is wrong. */
static PetscErrorCode PCPreSolve_Kernels(PC pc, KSP ksp, Vec b PETSC_UNUSED, Vec x PETSC_UNUSED) {
  const PC_Kernels* const own = pc->data;
  char name[longest_key];
  kernels_method_info method;
  const char* given = NULL;
  PetscBool is_flexible = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(KernelsGetName(own->settings, "", pc_options.type_key, name));
  PetscCall(CheckHalves(ksp, name));
  PetscCall(KernelsFindPreconditioner(name, &method));
  KernelsCall(kernels_settings_describe(own->settings, &given));
  if (!method.varies && !strstr(given, ".solver=") && !strstr(given, ".preconditioner=solver"))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &is_flexible, KSPFGMRES, KSPGCR, KSPFCG,
                                      KSPFBCGS, KSPFBCGSR, KSPPIPEFGMRES, KSPPIPEGCR, KSPPIPEFCG,
                                      KSPRICHARDSON, KSPPREONLY, "none", "kernels", ""));
  PetscCheck(is_flexible, PetscObjectComm((PetscObject)pc), PETSC_ERR_ARG_INCOMP,
             "The preconditioner %s varies, so it needs a flexible KSP, such as -ksp_type fgmres",
             name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCDestroy_Kernels(PC pc) {
  const PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  PetscCall(PCReset_Kernels(pc));
  KernelsCall(kernels_settings_destroy(own->settings));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", NULL));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PC_Kernels* KernelsOwnPC(PC pc) {
  return pc && pc->ops->destroy == PCDestroy_Kernels ? pc->data : NULL;
}

PetscErrorCode PCCreate_Kernels(PC pc) {
  const Backend* host = NULL;
  PC_Kernels* own = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsHostBackend(&host)); /* which lists its options for -help */
  PetscCall(PetscNew(&own));
  pc->data = own;
  pc->ops->setup = PCSetUp_Kernels;
  pc->ops->presolve = PCPreSolve_Kernels;
  pc->ops->apply = PCApply_Kernels;
  pc->ops->applytranspose = PCApplyTranspose_Kernels;
  pc->ops->applysymmetricleft = PCApplySymmetricLeft_Kernels;
  pc->ops->applysymmetricright = PCApplySymmetricRight_Kernels;
  pc->ops->setfromoptions = PCSetFromOptions_Kernels;
  pc->ops->view = PCView_Kernels;
  pc->ops->reset = PCReset_Kernels;
  pc->ops->destroy = PCDestroy_Kernels;
  PetscCall(
      PetscObjectComposeFunction((PetscObject)pc, "PCSetCoordinates_C", PCSetCoordinates_Kernels));
  KernelsCall(kernels_settings_create(&own->settings));
  KernelsCall(kernels_settings_set(own->settings, pc_options.type_key, pc_options.usual_type));
  PetscFunctionReturn(PETSC_SUCCESS);
}
