/* -pc_type kernels: one of our preconditioners on each rank's diagonal block. It has its own copy
 * of the block, since PETSc may reuse a preconditioner after its matrix has changed or gone. */
#include "pc.h"

#include <petsc/private/pcimpl.h>

#include "catalogue.h"

static const OptionFamily pc_options = {"-pc_kernels_", "preconditioner", "ilu", NULL, PETSC_FALSE};

static PetscErrorCode Forget(PC_Kernels* own) {
  PetscFunctionBegin;
  KernelsCall(kernels_preconditioner_destroy(own->made));
  own->made = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GetBlock(Mat A, Mat* block) {
  PetscBool is_aij = PETSC_FALSE;
  MatType type = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompareAny((PetscObject)A, &is_aij, MATSEQAIJ, MATMPIAIJ, ""));
  PetscCall(MatGetType(A, &type));
  PetscCheck(is_aij, PetscObjectComm((PetscObject)A), PETSC_ERR_SUP,
             "-pc_type kernels needs an AIJ matrix to build on, but this one is %s", type);
  PetscCall(MatGetDiagonalBlock(A, block));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A soft failure leaves no preconditioner. Infinities then tell every rank's solver. */
static PetscErrorCode CheckSetUp(PC pc, kernels_status status) {
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  if (status == KERNELS_SINGULAR_ERROR && own->fails_softly && !pc->erroriffailure) {
    PetscCall(PetscInfo(pc, "%s\n", kernels_error_message()));
    pc->failedreason = PC_FACTOR_NUMERIC_ZEROPIVOT;
    PetscCall(Forget(own));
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

static PetscErrorCode Build(PC pc) {
  static PetscInt64 serials = 0;
  PC_Kernels* const own = pc->data;
  kernels_settings settings = NULL;
  kernels_vector near_null_space = {.data = NULL};

  PetscFunctionBegin;
  PetscCall(Forget(own));
  own->serial = ++serials;
  own->pattern = own->mirror.serial;
  KernelsCall(kernels_settings_copy(own->settings, &settings));
  const PetscErrorCode code =
      KernelsAddMatrixSettings(pc->pmat, own->backend, settings, &near_null_space);
  if (code) KernelsCall(kernels_settings_destroy(settings));
  PetscCall(code);
  PetscCall(PetscLogEventBegin(kernels_events.pc_set_up, pc, 0, 0, 0));
  const kernels_status status = kernels_preconditioner_from_settings(
      own->backend->exec, own->mirror.matrix, settings, &own->made);
  PetscCall(PetscLogEventEnd(kernels_events.pc_set_up, pc, 0, 0, 0));
  KernelsCall(kernels_settings_destroy(settings));
  KernelsCall(kernels_free(&near_null_space));
  PetscCall(CheckSetUp(pc, status));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCSetUp_Kernels(PC pc) {
  PC_Kernels* const own = pc->data;
  Mat block = NULL;

  PetscFunctionBegin;
  PetscCall(GetBlock(pc->pmat, &block));
  pc->setupcalled = PETSC_FALSE; /* so that PETSc tries again after a failure */
  pc->failedreason = PC_NOERROR;
  KernelsMirrorOutdate(&own->mirror);
  PetscCall(KernelsMirrorFollow(&own->mirror, own->backend, block, FOR_PRECONDITIONER));
  if (own->made && own->pattern == own->mirror.serial && !own->rebuilds) {
    PetscCall(Refresh(pc));
  } else {
    PetscCall(Build(pc));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  kernels_preconditioner made;
  kernels_mode mode;
} Application;

static kernels_status RunApplication(void* context, kernels_exec exec, kernels_vector x,
                                     kernels_vector y) {
  const Application* const application = context;
  return kernels_preconditioner_apply(exec, application->made, application->mode, x, y);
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

static PetscErrorCode Apply(PC pc, kernels_mode mode, Vec x, Vec y) {
  PC_Kernels* const own = pc->data;
  Application application = {own->made, mode};
  if (!own->made) return FillWithInfinity(y);
  return KernelsWorkOnVectors(own->backend, &own->staging, kernels_events.pc_apply, RunApplication,
                              &application, x, y, PETSC_FALSE);
}

static PetscErrorCode PCApply_Kernels(PC pc, Vec x, Vec y) {
  return Apply(pc, KERNELS_PLAIN, x, y);
}

static PetscErrorCode PCApplyTranspose_Kernels(PC pc, Vec x, Vec y) {
  return Apply(pc, KERNELS_TRANSPOSED, x, y);
}

static PetscErrorCode PCSetFromOptions_Kernels(PC pc, OptionItems PetscOptionsObject) {
  PC_Kernels* const own = pc->data;
  PetscBool have_changed = PETSC_FALSE;

  PetscFunctionBegin;
  PetscOptionsHeadBegin(PetscOptionsObject, "libkernels preconditioner options");
  PetscCall(KernelsReadOptions(PetscOptionsObject, &pc_options, &own->settings, &have_changed));
  if (have_changed) {
    PetscCall(Forget(own));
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
  PetscBool is_text = PETSC_FALSE;
  PetscMPIInt ranks = 1;
  const char *name = NULL, *text = "";

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (!is_text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &ranks));
  KernelsCall(kernels_settings_get(own->settings, pc_options.type_key, &name));
  PetscCall(
      PetscViewerASCIIPrintf(viewer, "  libkernels %s on %s\n", name, own->backend->description));
  PetscCall(KernelsViewOptions(&pc_options, own->settings, viewer));
  if (ranks > 1)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  on each of %d diagonal blocks; rank 0's:\n", ranks));
  if (own->made) KernelsCall(kernels_preconditioner_describe(own->made, &text));
  PetscCall(KernelsViewLines(text, viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCReset_Kernels(PC pc) {
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  PetscCall(Forget(own));
  PetscCall(KernelsMirrorClear(&own->mirror));
  PetscCall(KernelsClearStaging(&own->staging));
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
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCCreate_Kernels(PC pc) {
  const Backend* backend = NULL;
  PC_Kernels* own = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsChosenBackend(&backend));
  PetscCall(PetscNew(&own));
  *own = (PC_Kernels){.backend = backend};
  pc->data = own;
  pc->ops->setup = PCSetUp_Kernels;
  pc->ops->presolve = PCPreSolve_Kernels;
  pc->ops->apply = PCApply_Kernels;
  pc->ops->applytranspose = PCApplyTranspose_Kernels;
  pc->ops->setfromoptions = PCSetFromOptions_Kernels;
  pc->ops->view = PCView_Kernels;
  pc->ops->reset = PCReset_Kernels;
  pc->ops->destroy = PCDestroy_Kernels;
  KernelsCall(kernels_settings_create(&own->settings));
  KernelsCall(kernels_settings_set(own->settings, pc_options.type_key, pc_options.usual_type));
  PetscFunctionReturn(PETSC_SUCCESS);
}
