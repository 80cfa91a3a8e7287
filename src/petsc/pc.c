/* -pc_type kernels: multigrid on the whole matrix, or another of our preconditioners on each rank's
 * diagonal block. PETSc may go on applying it after the matrix has changed or gone. */
#include "pc.h"

#include <petsc/private/pcimpl.h>

#include "catalogue.h"

static const OptionFamily pc_options = {"-pc_kernels_", "preconditioner", "ilu", NULL, PETSC_FALSE};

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
    PetscCall(KernelsForgetPreconditioner(own));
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
  PetscCall(KernelsSpansRanks(pc, &spans_ranks));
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
