/* MatSetType destroys an unassembled matrix unless the new type has its name, and no matrix has the
 * name "aijkernels". A second MatSetFromOptions would so lose preallocation, options and entries.
 * So an AIJ matrix sets its contents aside instead, and our constructor takes them back. */
#include "mat.h"

AIJType kernels_seqaij = {.name = MATSEQAIJ}, kernels_mpiaij = {.name = MATMPIAIJ};
AIJType kernels_seqaijcusparse = {.name = MATSEQAIJCUSPARSE},
        kernels_mpiaijcusparse = {.name = MATMPIAIJCUSPARSE};

static const char* const contents_name = "KernelsContentsSetAside";
static PetscErrorCode (*assembly_watcher)(Mat);

#define SwapMember(Type, A, B, member) \
  do {                                 \
    Type of_first = (A)->member;       \
    (A)->member = (B)->member;         \
    (B)->member = of_first;            \
  } while (0)

/* All that MatSetType destroys or resets. */
static PetscErrorCode SwapContents(Mat from, Mat to) {
  PetscFunctionBegin;
  SwapMember(struct _MatOps, from, to, ops[0]);
  SwapMember(void*, from, to, data);
  SwapMember(MatStash, from, to, stash);
  SwapMember(MatNullSpace, from, to, nullsp);
  SwapMember(MatNullSpace, from, to, nearnullsp);
  SwapMember(PetscBool, from, to, preallocated);
  SwapMember(PetscBool, from, to, was_assembled);
#if PETSC_VERSION_GE(3, 19, 0)
  SwapMember(PetscBool, from, to, hash_active);
#endif
  to->nonzerostate = from->nonzerostate;
  PetscCall(PetscFunctionListDuplicate(((PetscObject)from)->qlist, &((PetscObject)to)->qlist));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Whether MatSetUp has put a hash table, and operations for it, in the place of the arrays. */
static PetscBool IsHashed(Mat A) {
#if PETSC_VERSION_GE(3, 19, 0)
  return A->hash_active;
#else
  (void)A;
  return PETSC_FALSE;
#endif
}

/* MatDestroy comes here with no reference left, and MatHeaderMerge with no type name. */
static PetscErrorCode SetAsideOrDestroy(const AIJType* type, Mat A,
                                        PetscErrorCode (*destroy)(Mat)) {
  PetscBool has_type = PETSC_FALSE;
  Mat aside = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectTypeCompare((PetscObject)A, type->name, &has_type));
  if (((PetscObject)A)->refct == 0 || !has_type || A->assembled) {
    PetscCall(destroy(A));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* Not on A's communicator: only some ranks may have inserted since the last assembly. */
  PetscCall(MatCreate(PETSC_COMM_SELF, &aside));
  PetscCall(MatSetType(aside, type->name));
  PetscCall(SwapContents(A, aside));
  PetscCall(type->ops.destroy(A));
  PetscCall(PetscObjectCompose((PetscObject)A, contents_name, (PetscObject)aside));
  PetscCall(MatDestroy(&aside));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Destroy(const AIJType* type, Mat A) {
  /* A hashed matrix gets here once its table is gone. */
  return IsHashed(A) ? type->ops.destroy(A) : SetAsideOrDestroy(type, A, type->ops.destroy);
}

static PetscErrorCode DestroySeq(Mat A) { return Destroy(&kernels_seqaij, A); }
static PetscErrorCode DestroyMPI(Mat A) { return Destroy(&kernels_mpiaij, A); }

static PetscErrorCode DestroyHashedSeq(Mat A) {
  return SetAsideOrDestroy(&kernels_seqaij, A, kernels_seqaij.destroy_hashed);
}

static PetscErrorCode DestroyHashedMPI(Mat A) {
  return SetAsideOrDestroy(&kernels_mpiaij, A, kernels_mpiaij.destroy_hashed);
}

static PetscErrorCode SetUp(AIJType* type, Mat A, PetscErrorCode (*destroy_hashed)(Mat)) {
  PetscFunctionBegin;
  PetscCall(type->ops.setup(A));
  if (IsHashed(A) && A->ops->destroy != destroy_hashed) {
    type->destroy_hashed = A->ops->destroy;
    A->ops->destroy = destroy_hashed;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode SetUpSeq(Mat A) { return SetUp(&kernels_seqaij, A, DestroyHashedSeq); }
static PetscErrorCode SetUpMPI(Mat A) { return SetUp(&kernels_mpiaij, A, DestroyHashedMPI); }

static PetscErrorCode EndAssembly(const AIJType* type, Mat A, MatAssemblyType kind) {
  PetscFunctionBegin;
  PetscCall(type->ops.assemblyend(A, kind));
  if (kind == MAT_FINAL_ASSEMBLY) PetscCall(assembly_watcher(A));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode EndAssemblySeq(Mat A, MatAssemblyType kind) {
  return EndAssembly(&kernels_seqaij, A, kind);
}

static PetscErrorCode EndAssemblyMPI(Mat A, MatAssemblyType kind) {
  return EndAssembly(&kernels_mpiaij, A, kind);
}

static PetscErrorCode CreateWatched(AIJType* type, Mat A) {
  const PetscBool is_parallel = (PetscBool)(type == &kernels_mpiaij);
  PetscBool has_type = PETSC_FALSE;

  PetscFunctionBegin;
  PetscCall(type->create(A));
  /* With -mat_seqaij_type it is a subclass by now. */
  PetscCall(PetscObjectTypeCompare((PetscObject)A, type->name, &has_type));
  if (!has_type) PetscFunctionReturn(PETSC_SUCCESS);
  if (!type->ops.mult) type->ops = A->ops[0];
  A->ops->destroy = is_parallel ? DestroyMPI : DestroySeq;
  A->ops->setup = is_parallel ? SetUpMPI : SetUpSeq;
  A->ops->assemblyend = is_parallel ? EndAssemblyMPI : EndAssemblySeq;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateSeq(Mat A) { return CreateWatched(&kernels_seqaij, A); }
static PetscErrorCode CreateMPI(Mat A) { return CreateWatched(&kernels_mpiaij, A); }

PetscErrorCode KernelsWatchAIJ(PetscErrorCode (*after_assembly)(Mat)) {
  PetscFunctionBegin;
  assembly_watcher = after_assembly;
  PetscCall(MatInitializePackage());
  PetscCall(PetscFunctionListFind(MatList, MATSEQAIJ, &kernels_seqaij.create));
  PetscCall(PetscFunctionListFind(MatList, MATMPIAIJ, &kernels_mpiaij.create));
  PetscCall(MatRegister(MATSEQAIJ, CreateSeq));
  PetscCall(MatRegister(MATMPIAIJ, CreateMPI));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsCreateAIJ(const AIJType* type, Mat A) {
  PetscBool has_type = PETSC_FALSE;
  Mat aside = NULL;

  PetscFunctionBegin;
  PetscCall(PetscObjectQuery((PetscObject)A, contents_name, (PetscObject*)&aside));
  if (aside) PetscCall(PetscObjectTypeCompare((PetscObject)aside, type->name, &has_type));
  /* Each MatSetType raises the nonzero state by one, so older contents do not match. */
  if (aside && has_type && aside->nonzerostate + 1 == A->nonzerostate) {
    PetscCall(SwapContents(aside, A));
    PetscCall(PetscObjectChangeTypeName((PetscObject)A, type->name));
  } else {
    PetscCall(MatSetType(A, type->name));
  }
  PetscCall(PetscObjectCompose((PetscObject)A, contents_name, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
