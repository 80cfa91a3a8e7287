/* A matrix's mirrors are composed with it on first use: PETSc copies and swaps whole matrices, and
 * may leave our products on one that we never saw. */
#include "mat_mult.h"

#include "aij.h"
#include "mirror.h"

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

PetscErrorCode MatMult_SeqAIJKernels(Mat A, Vec x, Vec y) {
  return Multiply(A, PETSC_FALSE, x, NULL, y);
}

PetscErrorCode MatMultAdd_SeqAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  return Multiply(A, PETSC_FALSE, x, y, z);
}

PetscErrorCode MatMultTranspose_SeqAIJKernels(Mat A, Vec x, Vec y) {
  return Multiply(A, PETSC_TRUE, x, NULL, y);
}

PetscErrorCode MatMultTransposeAdd_SeqAIJKernels(Mat A, Vec x, Vec y, Vec z) {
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

PetscErrorCode KernelsPlanProducts(Mat A) {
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

PetscErrorCode KernelsOutdateProducts(Mat A) {
  Products* own = NULL;

  PetscFunctionBegin;
  PetscCall(GetProducts(A, &own));
  KernelsMirrorOutdate(&own->on_host);
  KernelsMirrorOutdate(&own->on_gpu);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsDescribeProducts(Mat A, const char** text) {
  Products* own = NULL;
  PetscBool is_current = PETSC_FALSE, borrows = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(GetProducts(A, &own));
  const Mirror* const mirror = own->on_gpu.matrix ? &own->on_gpu : &own->on_host;
  PetscCall(KernelsMirrorIsCurrent(mirror, A, &is_current));
  kernels_plan plan = mirror->plans[0] ? mirror->plans[0] : mirror->plans[1];
  if (A->assembled) PetscCall(KernelsBorrowsArrays(A, &borrows));
  *text = borrows ? "not used, since the arrays are the program's" : "planned at the next product";
  if (is_current && plan) KernelsCall(kernels_plan_describe(plan, text));
  PetscFunctionReturn(PETSC_SUCCESS);
}
