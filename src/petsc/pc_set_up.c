/* The set-up of -pc_type kernels. Each rank's own steps end in an agreement, so that an error on
 * one is an error on all. */
#include <petsc/private/pcimpl.h>
#include <string.h>

#include "aij.h"
#include "pc.h"
#include "ranks.h"

/* What one set-up holds. */
typedef struct {
  PetscBool spans_ranks;
  /* A parallel BAIJ or SBAIJ matrix as AIJ, or null. */
  Mat converted;
  kernels_vector ghost_columns, near_null_space;
  uint64_t ghosts_hash;
  kernels_settings settings;
} SetUp;

PetscErrorCode KernelsForgetPreconditioner(PC_Kernels* own) {
  PetscFunctionBegin;
  KernelsCall(kernels_preconditioner_destroy(own->made));
  own->made = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ForgetAll(PC_Kernels* own) {
  PetscFunctionBegin;
  PetscCall(KernelsForgetPreconditioner(own));
  PetscCall(KernelsMirrorClear(&own->mirror));
  PetscCall(KernelsMirrorClear(&own->off_diagonal));
  PetscCall(KernelsClearStaging(&own->staging));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode PCReset_Kernels(PC pc) {
  PC_Kernels* const own = pc->data;

  PetscFunctionBegin;
  PetscCall(ForgetAll(own));
  PetscCall(VecDestroy(&own->coordinates));
  PetscCall(MatNullSpaceDestroy(&own->rigid_modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsSpansRanks(PC pc, PetscBool* spans) {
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
    PetscCall(KernelsForgetPreconditioner(own));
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
  PetscCall(KernelsForgetPreconditioner(own));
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

PetscErrorCode PCSetUp_Kernels(PC pc) {
  SetUp work = {.converted = NULL};

  PetscFunctionBegin;
  PetscCall(CheckType(pc->pmat));
  pc->setupcalled = PETSC_FALSE; /* so that PETSc tries again after a failure */
  pc->failedreason = PC_NOERROR;
  PetscCall(KernelsFindRigidModes(pc));
  PetscCall(KernelsSpansRanks(pc, &work.spans_ranks));
  const PetscErrorCode code = work.spans_ranks
                                  ? SetUpAcrossRanks(pc, &work)
                                  : KernelsAgree((PetscObject)pc, SetUpOwnBlock(pc, &work));
  KernelsCall(kernels_settings_destroy(work.settings));
  KernelsCall(kernels_free(&work.near_null_space));
  PetscCall(MatDestroy(&work.converted));
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}
