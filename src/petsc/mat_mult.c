/* A matrix's mirror is composed with it on first use: PETSc copies and swaps whole matrices, and
 * may leave our products on one that we never saw. */
#include "mat_mult.h"

#include "aij.h"
#include "mirror.h"

static const char* const mirror_name = "KernelsMirror";

static PetscErrorCode DestroyMirror(void* mirror) {
  PetscFunctionBegin;
  PetscCall(KernelsMirrorClear(mirror));
  PetscCall(PetscFree(mirror));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if PETSC_VERSION_GE(3, 23, 0)
static PetscErrorCode DestroyMirrorAt(void* place) { return DestroyMirror(*(void**)place); }
#endif

static PetscErrorCode GetMirror(Mat A, Mirror** mirror) {
  PetscContainer container = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, mirror_name, (PetscObject*)&container));
  if (container) {
    PetscCall(PetscContainerGetPointer(container, (void**)mirror));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscNew(mirror));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, *mirror));
#if PETSC_VERSION_GE(3, 23, 0)
  PetscCall(PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn*)DestroyMirrorAt));
#else
  PetscCall(PetscContainerSetUserDestroy(container, DestroyMirror));
#endif
  PetscCall(PetscObjectCompose((PetscObject)A, mirror_name, (PetscObject)container));
  PetscCall(PetscContainerDestroy(&container));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  kernels_plan plan;
  PetscBool adds;
  const PetscScalar* addend; /* null if it is the result itself */
} Product;

static kernels_status RunProduct(void* context, kernels_exec exec, kernels_vector x,
                                 kernels_vector z) {
  const Product* const product = context;
  const kernels_vector y =
      product->addend ? kernels_host_vector(z.type, product->addend, z.size) : z;
  return kernels_plan_spmv(exec, product->plan, kernels_real(1), x,
                           kernels_real(product->adds ? 1 : 0), y, z);
}

static PetscErrorCode MultiplyAsAIJ(Mat A, PetscBool transposed, Vec x, Vec y, Vec z) {
  const struct _MatOps* const aij = &kernels_seqaij.ops;
  if (y) return (transposed ? aij->multtransposeadd : aij->multadd)(A, x, y, z);
  return (transposed ? aij->multtranspose : aij->mult)(A, x, z);
}

/* z = A*x + y, where y may be z or null. To compare a plan with the program's own arrays would cost
 * more than it gains, so AIJ multiplies those. */
static PetscErrorCode Multiply(Mat A, PetscBool transposed, Vec x, Vec y, Vec z) {
  const Backend* host = NULL;
  Mirror* mirror = NULL;
  PetscBool borrows = PETSC_FALSE;
  Product product = {.adds = (PetscBool)(y != NULL)};

  PetscFunctionBegin;
  PetscCall(KernelsBorrowsArrays(A, &borrows));
  if (borrows) {
    PetscCall(MultiplyAsAIJ(A, transposed, x, y, z));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(KernelsHostBackend(&host));
  PetscCall(GetMirror(A, &mirror));
  PetscCall(KernelsMirrorFollow(mirror, host, A, FOR_PRODUCTS));
  PetscCall(KernelsMirrorPlan(mirror, transposed, &product.plan));
  if (y && y != z) PetscCall(VecGetArrayRead(y, &product.addend));
  PetscCall(KernelsWorkOnVectors(host, NULL, kernels_events.multiply, RunProduct, &product, x, z,
                                 product.adds));
  if (y && y != z) PetscCall(VecRestoreArrayRead(y, &product.addend));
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
  PetscBool is_plain = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATSEQAIJ, does));
  PetscCall(PetscObjectTypeCompare((PetscObject)A, MATSEQAIJ, &is_plain));
  if (is_plain && A->ops->mult != kernels_seqaij.ops.mult && A->ops->mult != MatMult_SeqAIJKernels)
    *does = PETSC_FALSE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsOutdateProducts(Mat A) {
  Mirror* mirror = NULL;

  PetscFunctionBegin;
  PetscCall(GetMirror(A, &mirror));
  KernelsMirrorOutdate(mirror);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsDescribeProducts(Mat A, const char** text) {
  Mirror* mirror = NULL;
  PetscBool is_current = PETSC_FALSE, borrows = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(GetMirror(A, &mirror));
  PetscCall(KernelsMirrorIsCurrent(mirror, A, &is_current));
  kernels_plan plan = mirror->plans[0] ? mirror->plans[0] : mirror->plans[1];
  if (A->assembled) PetscCall(KernelsBorrowsArrays(A, &borrows));
  *text = borrows ? "not used, since the arrays are the program's" : "planned at the next product";
  if (is_current && plan) KernelsCall(kernels_plan_describe(plan, text));
  PetscFunctionReturn(PETSC_SUCCESS);
}
