/* -mat_type aijkernels: AIJ with a few operations replaced, and the same for aijcusparse. The
 * matrix keeps its type name, by which PETSc finds products, conversions and much else. */
#include "mat.h"

#include <string.h>

#include "mirror.h"

#define MATSEQAIJKERNELS "seqaijkernels"
#define MATMPIAIJKERNELS "mpiaijkernels"

/* A matrix's mirrors are composed with it on first use: PETSc copies and swaps whole matrices, and
 * may leave our products on one that we never saw. */
static const char* const products_name = "KernelsProducts";

/* A program may multiply vectors of both kinds by turns. */
typedef struct {
  Mirror on_host, on_gpu;
  Staging staging[2]; /* plain and transposed */
} Products;

static PetscErrorCode DestroyProducts(void* context) {
  Products* own = context;

  PetscFunctionBegin;
  PetscCall(KernelsMirrorClear(&own->on_host));
  PetscCall(KernelsMirrorClear(&own->on_gpu));
  for (int i = 0; i < 2; ++i) PetscCall(KernelsClearStaging(&own->staging[i]));
  PetscCall(PetscFree(own));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if PETSC_VERSION_GE(3, 23, 0)
static PetscErrorCode DestroyProductsAt(void* place) { return DestroyProducts(*(void**)place); }
#endif

static PetscErrorCode GetProducts(Mat A, Products** own) {
  PetscContainer container = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, products_name, (PetscObject*)&container));
  if (container) {
    PetscCall(PetscContainerGetPointer(container, (void**)own));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscNew(own));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, *own));
#if PETSC_VERSION_GE(3, 23, 0)
  PetscCall(PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn*)DestroyProductsAt));
#else
  PetscCall(PetscContainerSetUserDestroy(container, DestroyProducts));
#endif
  PetscCall(PetscObjectCompose((PetscObject)A, products_name, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  kernels_plan plan;
  Vec addend; /* null if there is none, or it is the result itself */
  const Backend* backend;
  PetscBool adds;
  PetscErrorCode code;
} Product;

static kernels_status RunProduct(void* context, kernels_exec exec, kernels_vector x,
                                 kernels_vector z) {
  Product* const product = context;
  if (product->addend) product->code = KernelsCopyFromVec(product->backend, product->addend, z);
  return kernels_plan_spmv(exec, product->plan, kernels_real(1), x,
                           kernels_real(product->adds ? 1 : 0), z, z);
}

static PetscErrorCode MultiplyAsAIJ(Mat A, PetscBool transposed, Vec x, Vec y, Vec z) {
  const struct _MatOps* const aij = &kernels_seqaij.ops;
  if (y) return (transposed ? aij->multtransposeadd : aij->multadd)(A, x, y, z);
  return (transposed ? aij->multtranspose : aij->mult)(A, x, z);
}

/* Null where AIJ's own product must serve: to compare a plan with the program's own arrays would
 * cost more than it gains. */
static PetscErrorCode ChooseBackend(Mat A, Vec x, Vec z, const Backend** backend) {
  PetscBool has_gpu_arrays = PETSC_FALSE, borrows = PETSC_FALSE, is_on_gpu = PETSC_FALSE;

  PetscFunctionBegin;
  *backend = NULL;
  PetscCall(KernelsIsGpuMatrix(A, &has_gpu_arrays));
  if (!has_gpu_arrays) PetscCall(KernelsBorrowsArrays(A, &borrows));
  if (borrows) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelsIsOnGpu(x, &is_on_gpu));
  if (!is_on_gpu) PetscCall(KernelsIsOnGpu(z, &is_on_gpu));
  if (has_gpu_arrays || is_on_gpu) PetscCall(KernelsPetscsBackend(backend));
  if (!*backend) PetscCall(KernelsHostBackend(backend));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* z = A*x + y, where y may be z or null. */
static PetscErrorCode Multiply(Mat A, PetscBool transposed, Vec x, Vec y, Vec z) {
  Products* own = NULL;
  Product product = {.addend = y == z ? NULL : y, .adds = (PetscBool)(y != NULL)};

  PetscFunctionBegin;
  PetscCall(ChooseBackend(A, x, z, &product.backend));
  if (!product.backend) {
    PetscCall(MultiplyAsAIJ(A, transposed, x, y, z));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(GetProducts(A, &own));
  Mirror* const mirror = product.backend->is_gpu ? &own->on_gpu : &own->on_host;
  PetscCall(KernelsMirrorFollow(mirror, product.backend, A, FOR_PRODUCTS));
  PetscCall(KernelsMirrorPlan(mirror, transposed, &product.plan));
  PetscCall(KernelsWorkOnVectors(product.backend, &own->staging[transposed ? 1 : 0],
                                 kernels_events.multiply, RunProduct, &product, x, z,
                                 (PetscBool)(y == z)));
  PetscCall(product.code);
  PetscCall(PetscLogFlops(2.0 * (double)mirror->arrays.values.size));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_SeqAIJKernels(Mat A, Vec x, Vec y) {
  return Multiply(A, PETSC_FALSE, x, NULL, y);
}

static PetscErrorCode MatMultAdd_SeqAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  return Multiply(A, PETSC_FALSE, x, y, z);
}

static PetscErrorCode MatMultTranspose_SeqAIJKernels(Mat A, Vec x, Vec y) {
  return Multiply(A, PETSC_TRUE, x, NULL, y);
}

static PetscErrorCode MatMultTransposeAdd_SeqAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  return Multiply(A, PETSC_TRUE, x, y, z);
}

PetscErrorCode KernelsMultipliesAsSeqAIJ(Mat A, PetscBool* does) {
  PetscBool is_plain = PETSC_FALSE, is_on_gpu = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATSEQAIJ, does));
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATSEQAIJ, &is_plain));
  if (is_plain && A->ops->mult != kernels_seqaij.ops.mult && A->ops->mult != MatMult_SeqAIJKernels)
    *does = PETSC_FALSE;
  PetscCall(KernelsIsGpuMatrix(A, &is_on_gpu));
  if (is_on_gpu && kernels_seqaijcusparse.ops.mult &&
      A->ops->mult != kernels_seqaijcusparse.ops.mult && A->ops->mult != MatMult_SeqAIJKernels)
    *does = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Makes the plan for CUDA vectors now, if A is on the GPU and has our products. */
static PetscErrorCode PlanProducts(Mat A) {
  const Backend* backend = NULL;
  PetscBool is_on_gpu = PETSC_FALSE;
  Products* own = NULL;
  kernels_plan plan = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsIsGpuMatrix(A, &is_on_gpu));
  if (is_on_gpu && A->ops->mult == MatMult_SeqAIJKernels) PetscCall(KernelsPetscsBackend(&backend));
  if (!backend) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(GetProducts(A, &own));
  PetscCall(KernelsMirrorFollow(&own->on_gpu, backend, A, FOR_PRODUCTS));
  PetscCall(KernelsMirrorPlan(&own->on_gpu, PETSC_FALSE, &plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* For a matrix that has changed without raising its state. */
static PetscErrorCode OutdateProducts(Mat A) {
  Products* own = NULL;

  PetscFunctionBegin;
  PetscCall(GetProducts(A, &own));
  KernelsMirrorOutdate(&own->on_host);
  KernelsMirrorOutdate(&own->on_gpu);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What the plan chose, if there is one yet. */
static PetscErrorCode DescribeProducts(Mat A, const char** text) {
  Products* own = NULL;
  PetscBool borrows = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(GetProducts(A, &own));
  const Mirror* const mirror = own->on_gpu.matrix ? &own->on_gpu : &own->on_host;
  kernels_plan plan = mirror->plans[0] ? mirror->plans[0] : mirror->plans[1];
  if (A->assembled) PetscCall(KernelsBorrowsArrays(A, &borrows));
  *text = borrows ? "not used, since the arrays are the program's" : "planned at the next product";
  if (plan && KernelsMirrorIsCurrent(mirror, A)) KernelsCall(kernels_plan_describe(plan, text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An operation that a DM or the program has set stays. */
#define ReplaceOperation(A, type, operation, ours)                           \
  do {                                                                       \
    if ((A)->ops->operation && (A)->ops->operation == (type)->ops.operation) \
      (A)->ops->operation = ours;                                            \
  } while (0)

/* A composed function that only marks our matrices. */
static const char* const mark_name = "KernelsAdopt_C";
static PetscInt blocks_are_current; /* the id of a datum that lasts until a matrix changes */

static PetscErrorCode Adopt(Mat A);

static int IsParallel(Mat A) {
  return strncmp(((PetscObject)A)->type_name, MATMPIAIJ, strlen(MATMPIAIJ)) == 0;
}

/* A's type, or that of which it is a subclass. */
static const AIJType* TypeOf(Mat A) {
  const AIJType* const on_gpu = IsParallel(A) ? &kernels_mpiaijcusparse : &kernels_seqaijcusparse;
  if (on_gpu->ops.mult && strcmp(((PetscObject)A)->type_name, on_gpu->name) == 0) return on_gpu;
  return IsParallel(A) ? &kernels_mpiaij : &kernels_seqaij;
}

static PetscBool IsPlainAIJ(Mat A) {
  return (PetscBool)(strcmp(((PetscObject)A)->type_name, TypeOf(A)->name) == 0);
}

static void ReplaceSequentialProducts(Mat A);

/* PETSc's own brings back AIJ's products for the CPU, and cuSPARSE's for the GPU. It forgets that
 * values may have changed while the matrix was bound. */
static PetscErrorCode MatBindToCPU_SeqAIJKernels(Mat A, PetscBool binds) {
  PetscFunctionBegin;
  PetscCall(kernels_seqaijcusparse.ops.bindtocpu(A, binds));
#if defined(PETSC_HAVE_CUDA)
  if (!binds && !A->factortype) A->offloadmask = PETSC_OFFLOAD_CPU;
#endif
  ReplaceSequentialProducts(A);
  PetscCall(OutdateProducts(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void ReplaceSequentialProducts(Mat A) {
  const AIJType* const type = TypeOf(A);
  ReplaceOperation(A, type, mult, MatMult_SeqAIJKernels);
  ReplaceOperation(A, type, multadd, MatMultAdd_SeqAIJKernels);
  ReplaceOperation(A, type, multtranspose, MatMultTranspose_SeqAIJKernels);
  ReplaceOperation(A, type, multtransposeadd, MatMultTransposeAdd_SeqAIJKernels);
  if (type == &kernels_seqaijcusparse)
    ReplaceOperation(A, type, bindtocpu, MatBindToCPU_SeqAIJKernels);
}

/* A parallel matrix may write into its blocks without raising their states, or replace them. */
static PetscErrorCode AdoptBlocks(Mat A) {
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  for (int i = 0; i < 2; ++i) {
    if (IsPlainAIJ(blocks[i])) ReplaceSequentialProducts(blocks[i]);
    PetscCall(OutdateProducts(blocks[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareBlocks(Mat A) {
  PetscBool is_set = PETSC_FALSE;
  PetscInt are_current = 0;

  PetscFunctionBegin;
  PetscCall(PetscObjectComposedDataGetInt((PetscObject)A, blocks_are_current, are_current, is_set));
  if (is_set && are_current) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(AdoptBlocks(A));
  PetscCall(PetscObjectComposedDataSetInt((PetscObject)A, blocks_are_current, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_MPIAIJKernels(Mat A, Vec x, Vec y) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : TypeOf(A)->ops.mult(A, x, y);
}

static PetscErrorCode MatMultAdd_MPIAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : TypeOf(A)->ops.multadd(A, x, y, z);
}

static PetscErrorCode MatMultTranspose_MPIAIJKernels(Mat A, Vec x, Vec y) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : TypeOf(A)->ops.multtranspose(A, x, y);
}

static PetscErrorCode MatMultTransposeAdd_MPIAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : TypeOf(A)->ops.multtransposeadd(A, x, y, z);
}

static PetscErrorCode MatView_AIJKernels(Mat A, PetscViewer viewer) {
  PetscViewerFormat format = PETSC_VIEWER_DEFAULT;
  PetscBool is_text = PETSC_FALSE;
  const char* text = NULL;
  Mat block = A;

  PetscFunctionBegin;
  PetscCall(TypeOf(A)->ops.view(A, viewer));
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (IsParallel(A)) PetscCall(MatMPIAIJGetSeqAIJ(A, &block, NULL, NULL));
  if (!block || !is_text || format != PETSC_VIEWER_ASCII_INFO || A->factortype)
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(DescribeProducts(block, &text));
  PetscCall(PetscViewerASCIIPrintf(viewer, "libkernels SpMV%s: %s\n",
                                   block == A ? "" : ", in rank 0's diagonal block", text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* PETSc makes a matrix from another by the type's name, so these four pass our operations on. */
static PetscErrorCode MatDuplicate_AIJKernels(Mat A, MatDuplicateOption option, Mat* result) {
  const PetscErrorCode code = TypeOf(A)->ops.duplicate(A, option, result);
  return code ? code : Adopt(*result);
}

static PetscErrorCode MatTranspose_AIJKernels(Mat A, MatReuse reuse, Mat* result) {
  const PetscErrorCode code = TypeOf(A)->ops.transpose(A, reuse, result);
  return code ? code : Adopt(*result);
}

static PetscErrorCode MatCreateSubMatrix_AIJKernels(Mat A, IS rows, IS columns, MatReuse reuse,
                                                    Mat* result) {
  const PetscErrorCode code = TypeOf(A)->ops.createsubmatrix(A, rows, columns, reuse, result);
  return code ? code : Adopt(*result);
}

static PetscErrorCode MatCreateSubMatrices_AIJKernels(Mat A, PetscInt count, const IS rows[],
                                                      const IS columns[], MatReuse reuse,
                                                      Mat* results[]) {
  PetscFunctionBegin;
  PetscCall(TypeOf(A)->ops.createsubmatrices(A, count, rows, columns, reuse, results));
  for (PetscInt i = 0; i < count; ++i) PetscCall(Adopt((*results)[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Adopt(Mat A) {
  const AIJType* const type = TypeOf(A);

  PetscFunctionBegin;
  if (!IsPlainAIJ(A)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!IsParallel(A)) {
    ReplaceSequentialProducts(A);
  } else {
    ReplaceOperation(A, type, mult, MatMult_MPIAIJKernels);
    ReplaceOperation(A, type, multadd, MatMultAdd_MPIAIJKernels);
    ReplaceOperation(A, type, multtranspose, MatMultTranspose_MPIAIJKernels);
    ReplaceOperation(A, type, multtransposeadd, MatMultTransposeAdd_MPIAIJKernels);
  }
  ReplaceOperation(A, type, view, MatView_AIJKernels);
  ReplaceOperation(A, type, duplicate, MatDuplicate_AIJKernels);
  ReplaceOperation(A, type, transpose, MatTranspose_AIJKernels);
  ReplaceOperation(A, type, createsubmatrix, MatCreateSubMatrix_AIJKernels);
  ReplaceOperation(A, type, createsubmatrices, MatCreateSubMatrices_AIJKernels);
  PetscCall(PetscObjectComposeFunction((PetscObject)A, mark_name, Adopt));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From a new matrix, on which the program has set nothing. */
static PetscErrorCode LearnOperations(AIJType* type) {
  Mat fresh = NULL;

  PetscFunctionBegin;
  if (type->ops.mult) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(MatCreate(PETSC_COMM_SELF, &fresh));
  PetscCall(MatSetType(fresh, type->name));
  type->ops = fresh->ops[0];
  PetscCall(MatDestroy(&fresh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsAdoptGpuMatrix(Mat A) {
  const Backend* backend = NULL;
  PetscBool is_cusparse = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)A, &is_cusparse, MATSEQAIJCUSPARSE,
                                      MATMPIAIJCUSPARSE, ""));
  if (is_cusparse) PetscCall(KernelsPetscsBackend(&backend));
  if (!backend) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(LearnOperations(&kernels_seqaijcusparse));
  PetscCall(LearnOperations(&kernels_mpiaijcusparse));
  PetscCall(Adopt(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsPrepareGpuMatrix(Mat A) {
  Mat blocks[] = {A, NULL};

  PetscFunctionBegin;
  PetscCall(KernelsAdoptGpuMatrix(A));
  if (!A->assembled) PetscFunctionReturn(PETSC_SUCCESS);
  if (A->ops->mult == MatMult_MPIAIJKernels) {
    PetscCall(PrepareBlocks(A));
    PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  }
  for (int i = 0; i < 2 && blocks[i]; ++i) PetscCall(PlanProducts(blocks[i]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscBool IsOurs(Mat A) {
  return (PetscBool)(A && A->ops->duplicate == MatDuplicate_AIJKernels);
}

/* A product with one of ours is ours. And the first assembly of a hashed matrix brings back the
 * operations that it had at MatSetUp, so that only the mark is left. */
static PetscErrorCode AfterAssembly(Mat A) {
  const Mat_Product* const product = A->product;
  PetscErrorCode (*mark)(Mat) = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectQueryFunction((PetscObject)A, mark_name, &mark));
  if (!IsOurs(A) && (mark || (product && (IsOurs(product->A) || IsOurs(product->B)))))
    PetscCall(Adopt(A));
  if (IsOurs(A) && IsParallel(A)) PetscCall(AdoptBlocks(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ConvertFromAIJ(Mat A, MatType to, MatReuse reuse, Mat* result) {
  PetscFunctionBegin;
  (void)to;
  if (reuse == MAT_REUSE_MATRIX) PetscCall(MatCopy(A, *result, SAME_NONZERO_PATTERN));
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(MatDuplicate(A, MAT_COPY_VALUES, result));
  PetscCall(KernelsAdoptGpuMatrix(*result));
  PetscCall(Adopt(*result));
  PetscCall(AfterAssembly(*result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `conversions` are from AIJ and from aijcusparse. */
static PetscErrorCode Create(const AIJType* type, const char* const conversions[2], Mat A) {
  const char* const before = ((PetscObject)A)->type_name;

  PetscFunctionBegin;
  /* PETSc would go on using these as what they were, and crash. */
  PetscCheck(!before || !(strstr(before, MATMFFD) || strstr(before, "lmvm")),
             PetscObjectComm((PetscObject)A), PETSC_ERR_ARG_INCOMP,
             "A matrix of type %s has no entries, and cannot become aijkernels. -mat_type retypes "
             "every matrix without a prefix: use -dm_mat_type aijkernels, or MatSetType",
             before);
  PetscCall(KernelsCreateAIJ(type, A));
  PetscCall(Adopt(A));
  /* MatConvert asks a new matrix of the wanted type. */
  for (int i = 0; i < 2; ++i)
    PetscCall(PetscObjectComposeFunction((PetscObject)A, conversions[i], ConvertFromAIJ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCreate_SeqAIJKernels(Mat A) {
  static const char* const conversions[] = {"MatConvert_seqaij_seqaijkernels_C",
                                            "MatConvert_seqaijcusparse_seqaijkernels_C"};
  return Create(&kernels_seqaij, conversions, A);
}

static PetscErrorCode MatCreate_MPIAIJKernels(Mat A) {
  static const char* const conversions[] = {"MatConvert_mpiaij_mpiaijkernels_C",
                                            "MatConvert_mpiaijcusparse_mpiaijkernels_C"};
  return Create(&kernels_mpiaij, conversions, A);
}

PetscErrorCode KernelsRegisterMat(void) {
  PetscFunctionBegin;
  PetscCall(KernelsWatchAIJ(AfterAssembly));
  PetscCall(PetscObjectComposedDataRegister(&blocks_are_current));
  PetscCall(MatRegisterRootName("aijkernels", MATSEQAIJKERNELS, MATMPIAIJKERNELS));
  PetscCall(MatRegister(MATSEQAIJKERNELS, MatCreate_SeqAIJKernels));
  PetscCall(MatRegister(MATMPIAIJKERNELS, MatCreate_MPIAIJKernels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
