#include "vectors.h"

typedef enum { TO_READ, TO_WRITE, TO_CHANGE } Access;

PetscErrorCode KernelsIsOnGpu(Vec x, PetscBool* is_on_gpu) {
  PetscBool is_bound = PETSC_FALSE;

  PetscFunctionBegin;
  *is_on_gpu = PETSC_FALSE;
  if (!PetscDefined(HAVE_CUDA)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(VecBoundToCPU(x, &is_bound));
  if (!is_bound)
    PetscCall(PetscObjectTypeCompareAny((PetscObject)x, is_on_gpu, VECSEQCUDA, VECMPICUDA, ""));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Borrow(const Backend* backend, Vec x, Access access, kernels_vector* local) {
  const PetscScalar* read = NULL;
  PetscScalar* written = NULL;
  PetscMemType memory = PETSC_MEMTYPE_HOST;
  PetscBool is_on_gpu = PETSC_FALSE;
  PetscInt size = 0;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &size));
  if (backend->is_petscs) PetscCall(KernelsIsOnGpu(x, &is_on_gpu));
  if (!is_on_gpu) {
    PetscCall(access == TO_READ ? VecGetArrayRead(x, &read) : VecGetArray(x, &written));
  } else if (access == TO_READ) {
    PetscCall(VecGetArrayReadAndMemType(x, &read, &memory));
  } else {
    PetscCall((access == TO_WRITE ? VecGetArrayWriteAndMemType : VecGetArrayAndMemType)(x, &written,
                                                                                        &memory));
  }
  PetscCheck(!is_on_gpu || PetscMemTypeCUDA(memory), PETSC_COMM_SELF, PETSC_ERR_PLIB,
             "A CUDA vector did not lend its device memory");
  *local = kernels_host_vector(PLUGIN_SCALAR, access == TO_READ ? read : written, size);
  if (is_on_gpu) local->space = KERNELS_CUDA_SPACE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode GiveBack(Vec x, Access access, kernels_vector local) {
  const PetscScalar* read = local.data;
  PetscScalar* written = local.data;

  if (local.space == KERNELS_HOST_SPACE)
    return access == TO_READ ? VecRestoreArrayRead(x, &read) : VecRestoreArray(x, &written);
  if (access == TO_READ) return VecRestoreArrayReadAndMemType(x, &read);
  return (access == TO_WRITE ? VecRestoreArrayWriteAndMemType : VecRestoreArrayAndMemType)(
      x, &written);
}

static kernels_status Reserve(kernels_exec exec, kernels_vector like, kernels_vector* kept) {
  if (kept->type == like.type && kept->size == like.size) return KERNELS_SUCCESS;
  const kernels_status status = kernels_free(kept);
  return status != KERNELS_SUCCESS ? status : kernels_allocate(exec, like.type, like.size, kept);
}

PetscErrorCode KernelsUpload(const Backend* backend, kernels_vector from, kernels_vector* kept) {
  PetscFunctionBegin;
  KernelsCall(Reserve(backend->exec, from, kept));
  KernelsCall(kernels_copy(backend->exec, from, *kept));
  KernelsCall(kernels_exec_fence(backend->exec));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int IsOutOfReach(const Backend* backend, kernels_vector local) {
  return backend->is_gpu && local.space == KERNELS_HOST_SPACE;
}

static PetscErrorCode Copy(const Backend* backend, Vec x, Access access, kernels_vector other) {
  kernels_vector local;

  PetscFunctionBegin;
  PetscCall(Borrow(backend, x, access, &local));
  kernels_status status = access == TO_READ ? kernels_copy(backend->exec, local, other)
                                            : kernels_copy(backend->exec, other, local);
  if (!status && IsOutOfReach(backend, local)) status = kernels_exec_fence(backend->exec);
  PetscCall(GiveBack(x, access, local));
  KernelsCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsCopyFromVec(const Backend* backend, Vec from, kernels_vector to) {
  return Copy(backend, from, TO_READ, to);
}

PetscErrorCode KernelsCopyToVec(const Backend* backend, kernels_vector from, Vec to) {
  return Copy(backend, to, TO_WRITE, from);
}

static kernels_status WorkWithinReach(const Backend* backend, Staging* staging, VectorWork work,
                                      void* context, kernels_vector x, kernels_vector y,
                                      PetscBool reads_y) {
  kernels_exec exec = backend->exec;
  const int copies_x = IsOutOfReach(backend, x), copies_y = IsOutOfReach(backend, y);
  kernels_status status = copies_x ? Reserve(exec, x, &staging->x) : KERNELS_SUCCESS;
  if (!status && copies_y) status = Reserve(exec, y, &staging->y);
  if (!status && copies_x) status = kernels_copy(exec, x, staging->x);
  if (!status && copies_y && reads_y) status = kernels_copy(exec, y, staging->y);
  if (!status) status = work(context, exec, copies_x ? staging->x : x, copies_y ? staging->y : y);
  if (!status && copies_y) status = kernels_copy(exec, staging->y, y);
  return status || !(copies_x || copies_y) ? status : kernels_exec_fence(exec);
}

PetscErrorCode KernelsWorkOnVectors(const Backend* backend, Staging* staging, PetscLogEvent event,
                                    VectorWork work, void* context, Vec x, Vec y,
                                    PetscBool reads_y) {
  const Access to_y = reads_y ? TO_CHANGE : TO_WRITE;
  kernels_vector in, out;

  PetscFunctionBegin;
  PetscCall(KernelsFollowStream(backend));
  PetscCall(Borrow(backend, x, TO_READ, &in));
  PetscCall(Borrow(backend, y, to_y, &out));
  PetscCall(PetscLogEventBegin(event, x, y, 0, 0));
  const kernels_status status = WorkWithinReach(backend, staging, work, context, in, out, reads_y);
  PetscCall(PetscLogEventEnd(event, x, y, 0, 0));
  PetscCall(GiveBack(y, to_y, out));
  PetscCall(GiveBack(x, TO_READ, in));
  KernelsCall(status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsClearStaging(Staging* staging) {
  PetscFunctionBegin;
  KernelsCall(kernels_free(&staging->x));
  KernelsCall(kernels_free(&staging->y));
  *staging = (Staging){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
