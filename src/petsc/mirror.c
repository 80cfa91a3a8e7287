#include "mirror.h"

#include <string.h>

enum { prefetched_words = 512 };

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

static uint64_t Scramble(uint64_t bits) {
  const __uint128_t product = (__uint128_t)bits * 0xbf58476d1ce4e5b9U;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* A sum over the words, each with its place, so that no step waits for the one before. */
uint64_t KernelsHash(uint64_t hash, kernels_vector entries, size_t entry_bytes) {
  const char* const bytes = entries.data;
  const size_t size = (size_t)entries.size * entry_bytes, words = size / sizeof(uint64_t);
  for (size_t k = 0; k < words; ++k) {
    uint64_t word = 0;
    __builtin_prefetch(bytes + PetscMin(k + prefetched_words, words) * sizeof word);
    memcpy(&word, bytes + k * sizeof word, sizeof word);
    hash += Scramble(word + k * 0x9e3779b97f4a7c15U);
  }
  uint64_t rest = 0;
  if (size % sizeof rest) memcpy(&rest, bytes + words * sizeof rest, size % sizeof rest);
  return Scramble(Scramble(hash) + rest);
}

/* Neither the nonzero state nor the arrays' addresses show every new pattern. */
static uint64_t HashPattern(const kernels_csr_arrays* arrays) {
  const uint64_t of_offsets = KernelsHash(0, arrays->row_offsets, sizeof(PetscInt));
  return KernelsHash(of_offsets, arrays->column_indices, sizeof(PetscInt));
}

static uint64_t HashValues(const kernels_csr_arrays* arrays) {
  return KernelsHash(0, arrays->values, sizeof(PetscScalar));
}

PetscErrorCode KernelsIsGpuMatrix(Mat A, PetscBool* is_on_gpu) {
  PetscBool is_bound = PETSC_FALSE;

  PetscFunctionBegin;
  *is_on_gpu = PETSC_FALSE;
  if (!PetscDefined(HAVE_CUDA)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatBoundToCPU(A, &is_bound));
  if (!is_bound) PetscCall(PetscObjectTypeCompare((PetscObject)A, MATSEQAIJCUSPARSE, is_on_gpu));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PointToHostValues(Mat A, kernels_csr_arrays* arrays) {
  const PetscScalar* values = NULL;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJGetArrayRead(A, &values));
  arrays->values = kernels_host_vector(PLUGIN_SCALAR, values, arrays->column_indices.size);
  PetscCall(MatSeqAIJRestoreArrayRead(A, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if defined(PETSC_HAVE_CUDA)
static kernels_vector OnGpu(kernels_type type, const void* data, int64_t size) {
  kernels_vector vector = kernels_host_vector(type, data, size);
  vector.space = KERNELS_CUDA_SPACE;
  return vector;
}

/* MatSeqAIJGetCSRAndMemType would leave out the offsets of empty rows. With 64-bit indices, those
 * on the GPU may be narrower than ours, so the host's stay. */
static PetscErrorCode PointToGpu(Mat A, kernels_csr_arrays* arrays) {
  const int64_t entries = arrays->column_indices.size;
  const PetscScalar* values = NULL;

  PetscFunctionBegin;
  PetscCall(MatSeqAIJCUSPARSEGetArrayRead(A, &values));
  arrays->values = OnGpu(PLUGIN_SCALAR, values, entries);
  PetscCall(MatSeqAIJCUSPARSERestoreArrayRead(A, &values));
#if !defined(PETSC_USE_64BIT_INDICES)
  const PetscInt *offsets = NULL, *columns = NULL;
  PetscCall(MatSeqAIJCUSPARSEGetIJ(A, PETSC_FALSE, &offsets, &columns));
  arrays->row_offsets = OnGpu(PLUGIN_INDEX, offsets, arrays->rows + 1);
  arrays->column_indices = OnGpu(PLUGIN_INDEX, columns, entries);
  PetscCall(MatSeqAIJCUSPARSERestoreIJ(A, PETSC_FALSE, &offsets, &columns));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
#else
#define PointToGpu PointToHostValues
#endif

/* They stay valid until A changes. A matrix without entries has no arrays on the GPU. */
static PetscErrorCode GetArrays(Mat A, PetscBool is_on_gpu, kernels_csr_arrays* arrays) {
  const PetscInt *offsets = NULL, *columns = NULL;
  PetscInt rows = 0, cols = 0;
  PetscBool done = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(MatGetLocalSize(A, NULL, &cols));
  PetscCall(MatGetRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  PetscCheck(done, PETSC_COMM_SELF, PETSC_ERR_SUP, "The matrix does not show its pattern");
  *arrays = (kernels_csr_arrays){
      .rows = rows,
      .cols = cols,
      .row_offsets = kernels_host_vector(PLUGIN_INDEX, offsets, rows + 1),
      .column_indices = kernels_host_vector(PLUGIN_INDEX, columns, offsets[rows])};
  PetscCall(MatRestoreRowIJ(A, 0, PETSC_FALSE, PETSC_FALSE, &rows, &offsets, &columns, &done));
  if (is_on_gpu && arrays->column_indices.size > 0) PetscFunctionReturn(PointToGpu(A, arrays));
  PetscCall(PointToHostValues(A, arrays));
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

PetscBool KernelsMirrorIsCurrent(const Mirror* mirror, Mat A) {
  PetscObject object = (PetscObject)A;
  return (PetscBool)(mirror->matrix && mirror->id == object->id && mirror->state == object->state);
}

/* PETSc counts no entry as allocated in arrays that it was given. */
PetscErrorCode KernelsBorrowsArrays(Mat A, PetscBool* borrows) {
  MatInfo info;

  PetscFunctionBegin;
  PetscCall(MatGetInfo(A, MAT_LOCAL, &info));
  *borrows = (PetscBool)(info.nz_allocated < info.nz_used);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsMirrorNoticeWrites(const Mirror* mirror, Mat A) {
  kernels_csr_arrays now;
  PetscBool borrows = PETSC_FALSE;

  PetscFunctionBegin;
  if (!KernelsMirrorIsCurrent(mirror, A) || !mirror->has_values_hash)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetArrays(A, PETSC_FALSE, &now));
  PetscCall(KernelsBorrowsArrays(A, &borrows));
  PetscCheck(!borrows || HashPattern(&now) == mirror->pattern_hash, PETSC_COMM_SELF,
             PETSC_ERR_ARG_WRONGSTATE,
             "The program has changed the row offsets or column indices that it gave to this "
             "matrix. Make a new matrix for a new pattern");
  if (HashValues(&now) != mirror->values_hash) PetscCall(PetscObjectStateIncrease((PetscObject)A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void KernelsMirrorOutdate(Mirror* mirror) { mirror->state = -1; }

/* A matrix on the GPU is known by its nonzero state, as it is to PETSc's own copy. */
static PetscErrorCode HashIdentity(Mat A, uint64_t* hash) {
  PetscObjectState state = 0;

  PetscFunctionBegin;
  PetscCall(MatGetNonzeroState(A, &state));
  *hash = Scramble(Scramble((uint64_t)((PetscObject)A)->id) + (uint64_t)state);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadAIJ(Mirror* mirror, const Backend* backend, Mat A, MirrorUser user) {
  static PetscInt64 serials = 0;
  kernels_csr_arrays now;
  const kernels_csr_arrays* const own = &mirror->arrays;
  PetscBool is_on_gpu = PETSC_FALSE;
  uint64_t hash = 0;

  PetscFunctionBegin;
  if (backend->is_petscs) PetscCall(KernelsIsGpuMatrix(A, &is_on_gpu));
  PetscCall(GetArrays(A, is_on_gpu, &now));
  if (is_on_gpu) PetscCall(HashIdentity(A, &hash));
  if (!is_on_gpu) hash = HashPattern(&now);
  const PetscBool must_copy =
      (PetscBool)(user == FOR_PRECONDITIONER ||
                  (backend->is_gpu && now.row_offsets.space == KERNELS_HOST_SPACE));
  if (backend != mirror->backend || must_copy != mirror->owns_arrays ||
      (!must_copy && ((PetscObject)A)->id != mirror->id) || !HasPattern(mirror, &now, hash)) {
    PetscCall(KernelsMirrorClear(mirror));
    mirror->backend = backend;
    mirror->owns_arrays = must_copy;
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
  mirror->has_values_hash = (PetscBool)(user != FOR_PRODUCTS && !is_on_gpu);
  if (mirror->has_values_hash) mirror->values_hash = HashValues(&now);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadBlocks(Mirror* mirror, const Backend* backend, Mat A) {
  Mat converted = NULL;

  PetscFunctionBegin;
  PetscCall(MatConvert(A, MATSEQAIJ, MAT_INITIAL_MATRIX, &converted));
  const PetscErrorCode code = ReadAIJ(mirror, backend, converted, FOR_PRECONDITIONER);
  mirror->has_values_hash = PETSC_FALSE;
  PetscCall(MatDestroy(&converted));
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsMirrorFollow(Mirror* mirror, const Backend* backend, Mat A, MirrorUser user) {
  PetscBool is_aij = PETSC_FALSE;

  PetscFunctionBegin;
  if (KernelsMirrorIsCurrent(mirror, A) && backend == mirror->backend)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(WatchRetrieval(A));
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATSEQAIJ, &is_aij));
  PetscCall(is_aij ? ReadAIJ(mirror, backend, A, user) : ReadBlocks(mirror, backend, A));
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
