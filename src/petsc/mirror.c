#include "mirror.h"

typedef PetscErrorCode (*RetrieveValues)(Mat);

/* AIJ's own MatRetrieveValues leaves the state as it was. */
static PetscErrorCode RetrieveAndRaiseState(Mat A) {
  PetscFunctionBegin;
  PetscUseMethod(A, "KernelsRetrieveValuesOfAIJ_C", (Mat), (A));
  PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode WatchRetrieval(Mat A) {
  RetrieveValues retrieve = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, "MatRetrieveValues_C", &retrieve));
  if (!retrieve || retrieve == RetrieveAndRaiseState) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, "KernelsRetrieveValuesOfAIJ_C", retrieve));
  PetscCall(
      PetscObjectComposeFunction((PetscObject)A, "MatRetrieveValues_C", RetrieveAndRaiseState));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Neither the nonzero state nor the arrays' addresses show every new pattern. */
static uint64_t HashIndices(uint64_t hash, kernels_vector indices) {
  const PetscInt* const index = indices.data;
  for (int64_t k = 0; k < indices.size; ++k) {
    const uint64_t bits = ((uint64_t)index[k] + ((uint64_t)k << 32)) * 0x9e3779b97f4a7c15U;
    hash += (bits ^ bits >> 32) * 0xbf58476d1ce4e5b9U;
  }
  return (hash ^ hash >> 29) * 0x94d049bb133111ebU;
}

/* They stay valid until A changes. */
static PetscErrorCode GetArrays(Mat A, kernels_csr_arrays* arrays) {
  const PetscInt *offsets = NULL, *columns = NULL;
  const PetscScalar* values = NULL;
  PetscInt rows = 0, cols = 0;
  PetscBool done = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, NULL, &cols));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "The matrix does not show its pattern");
  PetscCall(MatSeqAIJGetArrayRead(A, &values));
  *arrays = (kernels_csr_arrays){rows,
                                 cols,
                                 kernels_host_vector(PLUGIN_INDEX, offsets, rows + 1),
                                 kernels_host_vector(PLUGIN_INDEX, columns, offsets[rows]),
                                 kernels_host_vector(PLUGIN_SCALAR, values, offsets[rows]),
                                 {0}};
  PetscCall(MatSeqAIJRestoreArrayRead(A, &values));
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool HasPattern(const Mirror* mirror, const kernels_csr_arrays* now, uint64_t hash) {
  const kernels_csr_arrays* const own = &mirror->arrays;
  return (
      PetscBool)(mirror->matrix && hash == mirror->pattern_hash && own->rows == now->rows &&
                 own->cols == now->cols && own->values.size == now->values.size &&
                 (mirror->owns_arrays || (own->row_offsets.data == now->row_offsets.data &&
                                          own->column_indices.data == now->column_indices.data &&
                                          own->values.data == now->values.data)));
}

static PetscErrorCode CopyArrays(Mirror* mirror, const kernels_csr_arrays* now) {
  kernels_csr_arrays* const own = &mirror->arrays;

  PetscFunctionBegin;
  PetscCall(PetscLogEventBegin(kernels_events.copy, 0, 0, 0, 0));
  if (!mirror->matrix) {
    own->rows = now->rows;
    own->cols = now->cols;
    PetscCall(KernelsUpload(mirror->backend, now->row_offsets, &own->row_offsets));
    PetscCall(KernelsUpload(mirror->backend, now->column_indices, &own->column_indices));
  }
  PetscCall(KernelsUpload(mirror->backend, now->values, &own->values));
  PetscCall(PetscLogEventEnd(kernels_events.copy, 0, 0, 0, 0));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsMirrorIsCurrent(const Mirror* mirror, Mat A, PetscBool* is_current) {
  PetscObjectId id = 0;
  PetscObjectState state = 0;

  PetscFunctionBegin;
  PetscCall(PetscObjectGetId((PetscObject)A, &id));
  PetscCall(PetscObjectStateGet((PetscObject)A, &state));
  *is_current = (PetscBool)(mirror->matrix && mirror->id == id && mirror->state == state);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void KernelsMirrorOutdate(Mirror* mirror) { mirror->state = -1; }

PetscErrorCode KernelsMirrorFollow(Mirror* mirror, const Backend* backend, Mat A,
                                   PetscBool must_outlast) {
  static PetscInt64 serials = 0;
  kernels_csr_arrays now;
  const kernels_csr_arrays* const own = &mirror->arrays;
  PetscBool is_current = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(KernelsMirrorIsCurrent(mirror, A, &is_current));
  if (is_current) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(WatchRetrieval(A));
  PetscCall(GetArrays(A, &now));
  const uint64_t hash = HashIndices(HashIndices(0, now.row_offsets), now.column_indices);
  if (!HasPattern(mirror, &now, hash)) {
    PetscCall(KernelsMirrorClear(mirror));
    mirror->backend = backend;
    mirror->owns_arrays = (PetscBool)(must_outlast || backend->is_gpu);
    mirror->pattern_hash = hash;
    mirror->serial = ++serials;
  }
  if (mirror->owns_arrays) {
    PetscCall(CopyArrays(mirror, &now));
  } else {
    mirror->arrays = now;
  }
  if (!mirror->matrix) {
    KernelsCall(kernels_sparse_matrix_create_csr(backend->exec, own->rows, own->cols,
                                                 own->row_offsets, own->column_indices, own->values,
                                                 0, &mirror->matrix));
  }
  mirror->has_old_values[0] = mirror->has_old_values[1] = PETSC_TRUE;
  PetscCall(PetscObjectGetId((PetscObject)A, &mirror->id));
  PetscCall(PetscObjectStateGet((PetscObject)A, &mirror->state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsMirrorPlan(Mirror* mirror, PetscBool transposed, kernels_plan* plan) {
  const int which = transposed ? 1 : 0;
  kernels_exec exec = mirror->backend->exec;
  kernels_spmv_options options;

  PetscFunctionBegin;
  if (!mirror->plans[which]) {
    KernelsCall(kernels_spmv_options_init(&options, sizeof options));
    options.mode = transposed ? KERNELS_TRANSPOSED : KERNELS_PLAIN;
    KernelsLoggedCall(
        plan, NULL,
        kernels_plan_create_spmv(exec, mirror->matrix, &options, &mirror->plans[which]));
  } else if (mirror->has_old_values[which]) {
    KernelsLoggedCall(plan_update, NULL, kernels_plan_update_values(exec, mirror->plans[which]));
  }
  mirror->has_old_values[which] = PETSC_FALSE;
  *plan = mirror->plans[which];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsMirrorClear(Mirror* mirror) {
  PetscFunctionBegin;
  KernelsCall(kernels_plan_destroy(mirror->plans[0]));
  KernelsCall(kernels_plan_destroy(mirror->plans[1]));
  KernelsCall(kernels_sparse_matrix_destroy(mirror->matrix));
  if (mirror->owns_arrays) {
    KernelsCall(kernels_free(&mirror->arrays.row_offsets));
    KernelsCall(kernels_free(&mirror->arrays.column_indices));
    KernelsCall(kernels_free(&mirror->arrays.values));
  }
  *mirror = (Mirror){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
