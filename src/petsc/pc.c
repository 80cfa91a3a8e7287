/* -pc_type kernels: one of our preconditioners on each rank's diagonal block. It has its own copy
 * of the block, since PETSc may reuse a preconditioner after its matrix has changed or gone. */
#include "pc.h"

#include <petsc/private/pcimpl.h>
#include <string.h>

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

/* This rank's rows of the matrix's near-null space, if it has one. */
static PetscErrorCode UploadNearNullSpace(Mat A, const Backend* backend, kernels_vector* kept) {
  MatNullSpace space = NULL;
  PetscBool has_constant = PETSC_FALSE;
  PetscInt rows = 0, count = 0;
  const Vec* vectors = NULL;
  PetscScalar* columns = NULL;

  PetscFunctionBegin;
  PetscCall(MatGetNearNullSpace(A, &space));
  if (!space) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  PetscCall(MatGetLocalSize(A, &rows, NULL));
  const int64_t given = (int64_t)rows * count, size = given + (has_constant ? rows : 0);
  PetscCall(PetscMalloc1(size, &columns));
  for (PetscInt j = 0; j < count; ++j) {
    const PetscScalar* column = NULL;
    PetscCall(VecGetArrayRead(vectors[j], &column));
    PetscCall(PetscArraycpy(columns + (int64_t)j * rows, column, rows));
    PetscCall(VecRestoreArrayRead(vectors[j], &column));
  }
  for (int64_t i = given; i < size; ++i) columns[i] = 1;
  PetscCall(KernelsUpload(backend, kernels_host_vector(PLUGIN_SCALAR, columns, size), kept));
  PetscCall(PetscFree(columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A soft failure leaves no preconditioner. Infinities then tell every rank's solver. */
static PetscErrorCode CheckSetUp(PC pc, kernels_status status) {
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  if (status == KERNELS_SINGULAR_ERROR && own->settings.fails_softly && !pc->erroriffailure) {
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
  kernels_solver_options options = own->settings.options;
  PetscInt block_size = 1;

  PetscFunctionBegin;
  PetscCall(Forget(own));
  own->serial = ++serials;
  own->pattern = own->mirror.serial;
  PetscCall(MatGetBlockSize(pc->pmat, &block_size));
  if (options.block_size == 0 && block_size > 1) options.block_size = (int)block_size;
  if (strcmp(own->settings.name, "amg") == 0)
    PetscCall(UploadNearNullSpace(pc->pmat, own->backend, &options.amg_near_null_space));
  PetscCall(PetscLogEventBegin(kernels_events.pc_set_up, pc, 0, 0, 0));
  const kernels_status status = kernels_preconditioner_create(
      own->backend->exec, own->mirror.matrix, own->settings.name, &options, &own->made);
  PetscCall(PetscLogEventEnd(kernels_events.pc_set_up, pc, 0, 0, 0));
  KernelsCall(kernels_free(&options.amg_near_null_space));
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
  if (own->made && own->pattern == own->mirror.serial && !own->settings.rebuilds) {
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
  const PCSettings before = own->settings;

  PetscFunctionBegin;
  PetscCall(KernelsReadPCSettings(&own->settings, PetscOptionsObject));
  /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding */
  if (memcmp(&before.options, &own->settings.options, sizeof before.options) != 0 ||
      strcmp(before.name, own->settings.name) != 0) {
    PetscCall(Forget(own));
    pc->setupcalled = PETSC_FALSE;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PCView_Kernels(PC pc, PetscViewer viewer) {
  const PC_Kernels* const own = pc->data;
  PetscBool is_text = PETSC_FALSE;
  PetscMPIInt ranks = 1;
  const char* text = "";

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  if (!is_text) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)pc), &ranks));
  PetscCall(PetscViewerASCIIPrintf(viewer, "  libkernels %s on %s\n", own->settings.name,
                                   own->backend->description));
  if (ranks > 1)
    PetscCall(
        PetscViewerASCIIPrintf(viewer, "  on each of %d diagonal blocks; rank 0's:\n", ranks));
  if (own->made) KernelsCall(kernels_preconditioner_describe(own->made, &text));
  while (*text) {
    const size_t length = strcspn(text, "\n");
    PetscCall(PetscViewerASCIIPrintf(viewer, "    %.*s\n", (int)length, text));
    text += length + (text[length] ? 1 : 0);
  }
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

static PetscErrorCode PCDestroy_Kernels(PC pc) {
  PetscFunctionBegin;
  PetscCall(PCReset_Kernels(pc));
  PetscCall(PetscFree(pc->data));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCCreate_Kernels(PC pc) {
  const Backend* backend = NULL;
  PC_Kernels* own = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsChosenBackend(&backend));
  PetscCall(PetscNew(&own));
  *own = (PC_Kernels){.settings = {.name = "ilu"}, .backend = backend};
  pc->data = own;
  pc->ops->setup = PCSetUp_Kernels;
  pc->ops->apply = PCApply_Kernels;
  pc->ops->applytranspose = PCApplyTranspose_Kernels;
  pc->ops->setfromoptions = PCSetFromOptions_Kernels;
  pc->ops->view = PCView_Kernels;
  pc->ops->reset = PCReset_Kernels;
  pc->ops->destroy = PCDestroy_Kernels;
  KernelsCall(kernels_solver_options_init(&own->settings.options, sizeof own->settings.options));
  PetscFunctionReturn(PETSC_SUCCESS);
}
