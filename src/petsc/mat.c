/* The matrix types. Each is AIJ with a few operations replaced. */
#include <petsc/private/matimpl.h>
#include <string.h>

#include "products.h"

#define MATSEQAIJKERNELS "seqaijkernels"
#define MATMPIAIJKERNELS "mpiaijkernels"

typedef void (*AnyFunction)(void);

typedef struct {
  const char *base, *name;
  struct _MatOps own;       /* null where AIJ's stays */
  struct _MatOps inherited; /* what those replace */
} DerivedType;

static DerivedType sequential, parallel;
static PetscInt blocks_are_current; /* the id of a datum that lasts until a matrix changes */

static void CopyReplaced(const DerivedType* type, const struct _MatOps* from, struct _MatOps* to) {
  to->mult = from->mult;
  to->multadd = from->multadd;
  to->multtranspose = from->multtranspose;
  to->multtransposeadd = from->multtransposeadd;
  /* A DM's matrix has a view of its own, in the natural ordering. */
  if (!to->view || to->view == type->own.view || to->view == type->inherited.view)
    to->view = from->view;
  if (type->own.assemblyend) to->assemblyend = from->assemblyend;
}

static PetscErrorCode Convert(Mat A, MatType to, MatReuse reuse, Mat* result);

/* PETSc looks up a mixed product by its operands' types, among the functions of each. This asks
 * again with AIJ in the place of ours. */
static PetscErrorCode FindProductOfAIJ(Mat result) {
  const Mat_Product* const product = result->product;
  PetscObject operands[] = {(PetscObject)product->A, (PetscObject)product->B,
                            (PetscObject)product->C};
  const int count = product->C ? 3 : 2;
  PetscErrorCode (*choose)(Mat) = NULL;
  char name[256] = "MatProductSetFromOptions_";

  PetscFunctionBegin;
  for (int i = 0; i < count; ++i) {
    const char* type = operands[i]->type_name;
    if (strcmp(type, sequential.name) == 0) type = sequential.base;
    if (strcmp(type, parallel.name) == 0) type = parallel.base;
    PetscCall(PetscStrlcat(name, type, sizeof name));
    PetscCall(PetscStrlcat(name, i + 1 < count ? "_" : "_C", sizeof name));
  }
  for (int i = 0; i < count && !choose; ++i)
    PetscCall(PetscObjectQueryFunction(operands[i], name, &choose));
  if (choose) PetscCall(choose(result));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Conversions are looked up by the types' names too, so AIJ's get ours as well. */
static PetscErrorCode InheritNamedFunctions(const DerivedType* type, PetscObject A) {
  const char** names = NULL;
  char base[32], name[256];
  int count = 0;

  PetscFunctionBegin;
  snprintf(base, sizeof base, "MatConvert_%s_", type->base);
  PetscCall(PetscFunctionListGet(A->qlist, &names, &count));
  for (int i = 0; i < count && names[i]; ++i) {
    AnyFunction function = NULL;
    if (strncmp(names[i], base, strlen(base)) != 0) continue;
    snprintf(name, sizeof name, "MatConvert_%s_%s", type->name, names[i] + strlen(base));
    PetscCall(PetscObjectQueryFunction(A, names[i], &function));
    if (function) PetscCall(PetscObjectComposeFunction(A, name, function));
  }
  PetscCall(PetscFree(names));
  snprintf(name, sizeof name, "MatConvert_%s_%s_C", type->base, type->name);
  PetscCall(PetscObjectComposeFunction(A, name, Convert));
  snprintf(name, sizeof name, "MatConvert_%s_%s_C", type->name, type->base);
  PetscCall(PetscObjectComposeFunction(A, name, Convert));
  PetscCall(PetscObjectComposeFunction(A, "MatProductSetFromOptions_anytype_C", FindProductOfAIJ));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Derive(DerivedType* type, Mat A) {
  PetscFunctionBegin;
  if (!type->inherited.mult) CopyReplaced(type, A->ops, &type->inherited);
  CopyReplaced(type, &type->own, A->ops);
  PetscCall(InheritNamedFunctions(type, (PetscObject)A));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, type->name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Revert(const DerivedType* type, Mat A) {
  PetscFunctionBegin;
  CopyReplaced(type, &type->inherited, A->ops);
  PetscCall(KernelsDropProducts(A));
  PetscCall(PetscObjectChangeTypeName((PetscObject)A, type->base));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A parallel matrix may write into its blocks without raising their states, or replace them. */
static PetscErrorCode ConvertBlocks(Mat A, PetscBool to_ours) {
  Mat blocks[2];

  PetscFunctionBegin;
  PetscCall(MatMPIAIJGetSeqAIJ(A, &blocks[0], &blocks[1], NULL));
  for (int i = 0; i < 2; ++i) {
    PetscBool is_other = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)blocks[i], to_ours ? MATSEQAIJ : MATSEQAIJKERNELS,
                                     &is_other));
    if (is_other)
      PetscCall(to_ours ? Derive(&sequential, blocks[i]) : Revert(&sequential, blocks[i]));
    if (to_ours) PetscCall(KernelsOutdateProducts(blocks[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrepareBlocks(Mat A) {
  PetscBool is_set = PETSC_FALSE;
  PetscInt are_current = 0;

  PetscFunctionBegin;
  PetscCall(PetscObjectComposedDataGetInt((PetscObject)A, blocks_are_current, are_current, is_set));
  if (is_set && are_current) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ConvertBlocks(A, PETSC_TRUE));
  PetscCall(PetscObjectComposedDataSetInt((PetscObject)A, blocks_are_current, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Between AIJ and ours, either way. */
static PetscErrorCode Convert(Mat A, MatType to, MatReuse reuse, Mat* result) {
  const PetscBool to_ours = (PetscBool)(strstr(to, "kernels") != NULL);
  PetscBool is_parallel = PETSC_FALSE;

  PetscFunctionBegin;
  if (reuse == MAT_REUSE_MATRIX) {
    PetscCall(MatCopy(A, *result, SAME_NONZERO_PATTERN));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(MatDuplicate(A, MAT_COPY_VALUES, result));
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)A, MATMPIAIJ, &is_parallel));
  DerivedType* const type = is_parallel ? &parallel : &sequential;
  PetscCall(to_ours ? Derive(type, *result) : Revert(type, *result));
  if (is_parallel) PetscCall(ConvertBlocks(*result, to_ours));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ViewPlan(Mat A, const char* heading, PetscViewer viewer) {
  PetscViewerFormat format = PETSC_VIEWER_DEFAULT;
  PetscBool is_text = PETSC_FALSE;
  const char* text = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  if (!A || !is_text || format != PETSC_VIEWER_ASCII_INFO) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelsDescribeProducts(A, &text));
  PetscCall(PetscViewerASCIIPrintf(viewer, "%s: %s\n", heading, text));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatView_SeqAIJKernels(Mat A, PetscViewer viewer) {
  PetscFunctionBegin;
  PetscCall(sequential.inherited.view(A, viewer));
  PetscCall(ViewPlan(A, "libkernels SpMV", viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatView_MPIAIJKernels(Mat A, PetscViewer viewer) {
  Mat diagonal = NULL;

  PetscFunctionBegin;
  PetscCall(parallel.inherited.view(A, viewer));
  PetscCall(MatMPIAIJGetSeqAIJ(A, &diagonal, NULL, NULL));
  PetscCall(ViewPlan(diagonal, "libkernels SpMV, in rank 0's diagonal block", viewer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatAssemblyEnd_MPIAIJKernels(Mat A, MatAssemblyType kind) {
  PetscFunctionBegin;
  PetscCall(parallel.inherited.assemblyend(A, kind));
  if (kind == MAT_FINAL_ASSEMBLY) PetscCall(ConvertBlocks(A, PETSC_TRUE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatMult_MPIAIJKernels(Mat A, Vec x, Vec y) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : parallel.inherited.mult(A, x, y);
}

static PetscErrorCode MatMultAdd_MPIAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : parallel.inherited.multadd(A, x, y, z);
}

static PetscErrorCode MatMultTranspose_MPIAIJKernels(Mat A, Vec x, Vec y) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : parallel.inherited.multtranspose(A, x, y);
}

static PetscErrorCode MatMultTransposeAdd_MPIAIJKernels(Mat A, Vec x, Vec y, Vec z) {
  const PetscErrorCode code = PrepareBlocks(A);
  return code ? code : parallel.inherited.multtransposeadd(A, x, y, z);
}

static PetscErrorCode Create(DerivedType* type, Mat A) {
  PetscFunctionBegin;
  PetscCall(MatSetType(A, type->base));
  PetscCall(Derive(type, A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode MatCreate_SeqAIJKernels(Mat A) { return Create(&sequential, A); }
static PetscErrorCode MatCreate_MPIAIJKernels(Mat A) { return Create(&parallel, A); }

PetscErrorCode KernelsRegisterMat(void) {
  PetscFunctionBegin;
  sequential = (DerivedType){.base = MATSEQAIJ,
                             .name = MATSEQAIJKERNELS,
                             .own = {.mult = MatMult_SeqAIJKernels,
                                     .multadd = MatMultAdd_SeqAIJKernels,
                                     .multtranspose = MatMultTranspose_SeqAIJKernels,
                                     .multtransposeadd = MatMultTransposeAdd_SeqAIJKernels,
                                     .view = MatView_SeqAIJKernels}};
  parallel = (DerivedType){.base = MATMPIAIJ,
                           .name = MATMPIAIJKERNELS,
                           .own = {.mult = MatMult_MPIAIJKernels,
                                   .multadd = MatMultAdd_MPIAIJKernels,
                                   .multtranspose = MatMultTranspose_MPIAIJKernels,
                                   .multtransposeadd = MatMultTransposeAdd_MPIAIJKernels,
                                   .assemblyend = MatAssemblyEnd_MPIAIJKernels,
                                   .view = MatView_MPIAIJKernels}};
  PetscCall(PetscObjectComposedDataRegister(&blocks_are_current));
  PetscCall(MatRegisterRootName("aijkernels", MATSEQAIJKERNELS, MATMPIAIJKERNELS));
  PetscCall(MatRegister(MATSEQAIJKERNELS, MatCreate_SeqAIJKernels));
  PetscCall(MatRegister(MATMPIAIJKERNELS, MatCreate_MPIAIJKernels));
  PetscFunctionReturn(PETSC_SUCCESS);
}
