#include "backend.h"

#include <petscdevice.h>
#include <string.h>

typedef enum { ON_HOST, ON_GPU, BESIDE_VECTORS } BackendChoice;

static Backend host, own_gpu, petscs_gpu = {.is_gpu = PETSC_TRUE, .is_petscs = PETSC_TRUE};
static struct {
  PetscInt backend, threads, device;
} chosen;

/* Arrays must not outlive their stream, so its context is held until the end. */
typedef struct BorrowedStream {
  PetscDeviceContext context;
  void* stream;
  PetscInt device;
  kernels_exec exec;
  struct BorrowedStream* next;
} BorrowedStream;
static BorrowedStream* borrowed_streams;

static PetscErrorCode ReadOptions(void) {
  static const char* const names[] = {"host", "cuda", "auto"};

  PetscFunctionBegin;
  chosen.backend = BESIDE_VECTORS;
  chosen.threads = 1;
  chosen.device = PETSC_DECIDE;
  PetscOptionsBegin(PETSC_COMM_SELF, NULL, "libkernels options", NULL);
  PetscCall(PetscOptionsEList("-kernels_backend",
                              "Where our work runs; auto is where the matrix's vectors lie", NULL,
                              names, 3, names[chosen.backend], &chosen.backend, NULL));
  PetscCall(PetscOptionsRangeInt("-kernels_threads",
                                 "Host threads of each rank; 0 is OpenMP's choice", NULL,
                                 chosen.threads, &chosen.threads, NULL, 0, 1 << 20));
  PetscCall(PetscOptionsRangeInt(
      "-kernels_device", "The GPU for host vectors; -1 is PETSc's, or the rank modulo their number",
      NULL, chosen.device, &chosen.device, NULL, -1, 1 << 20));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StopBackends(void) {
  PetscFunctionBegin;
  KernelsCall(kernels_exec_destroy(host.exec));
  KernelsCall(kernels_exec_destroy(own_gpu.exec));
  host.exec = own_gpu.exec = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReturnStreams(void) {
  PetscFunctionBegin;
  petscs_gpu.exec = NULL;
  while (borrowed_streams) {
    BorrowedStream* last = borrowed_streams;
    borrowed_streams = last->next;
    KernelsCall(kernels_exec_destroy(last->exec));
    PetscCall(PetscObjectDereference((PetscObject)last->context));
    PetscCall(PetscFree(last));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsHostBackend(const Backend** backend) {
  kernels_exec_info info;

  PetscFunctionBegin;
  *backend = &host;
  if (host.exec) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ReadOptions());
  KernelsCall(kernels_exec_create_host((int)chosen.threads, &host.exec));
  PetscCall(PetscRegisterFinalize(StopBackends));
  KernelsCall(kernels_exec_get_info(host.exec, &info));
  snprintf(host.description, sizeof host.description, "the host, threads: %d", info.concurrency);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static kernels_status StartGpu(int device, int rank) {
  int count = 0;
  const kernels_status status = kernels_device_count(&count);
  if (status != KERNELS_SUCCESS) return status;
  if (device == PETSC_DECIDE) device = count > 0 ? rank % count : 0;
  own_gpu.is_gpu = PETSC_TRUE;
  snprintf(own_gpu.description, sizeof own_gpu.description, "CUDA device %d", device);
  return kernels_exec_create_cuda(device, &own_gpu.exec);
}

static PetscErrorCode FindPetscsStream(BorrowedStream* now) {
  PetscFunctionBegin;
  *now = (BorrowedStream){.context = NULL};
#if defined(PETSC_HAVE_CUDA)
  PetscDeviceContext context = NULL;
  PetscDevice device = NULL;
  PetscCall(PetscDeviceInitialize(PETSC_DEVICE_CUDA));
  PetscCall(PetscDeviceContextGetCurrentContext(&context));
  PetscCall(PetscDeviceContextGetDevice(context, &device));
  PetscCall(PetscDeviceGetDeviceId(device, &now->device));
#if PETSC_VERSION_GE(3, 20, 0) /* before that, it is the null stream */
  void** stream = NULL;
  PetscCall(PetscDeviceContextGetStreamHandle(context, (void**)&stream));
  now->stream = stream ? *stream : NULL;
  now->context = now->stream ? context : NULL;
#endif
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsFollowStream(const Backend* backend) {
  BorrowedStream now, *known = borrowed_streams;

  PetscFunctionBegin;
  if (!backend->is_petscs) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(FindPetscsStream(&now));
  while (known && (known->stream != now.stream || known->device != now.device)) known = known->next;
  if (!known) {
    KernelsLoggedCall(start, NULL,
                      kernels_exec_borrow_stream(now.stream, (int)now.device, &now.exec));
    PetscCall(PetscObjectReference((PetscObject)now.context));
    PetscCall(PetscNew(&known));
    now.next = borrowed_streams;
    *known = now;
    borrowed_streams = known;
    if (!known->next) PetscCall(PetscRegisterFinalize(ReturnStreams));
    snprintf(petscs_gpu.description, sizeof petscs_gpu.description,
             "CUDA device %d, on PETSc's stream", (int)now.device);
  }
  petscs_gpu.exec = known->exec;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A libkernels without CUDA goes on working beside a PETSc that has it. */
PetscErrorCode KernelsPetscsBackend(const Backend** backend) {
  PetscFunctionBegin;
  PetscCall(KernelsHostBackend(backend));
  *backend = NULL;
  if (!PetscDefined(HAVE_CUDA) || chosen.backend == ON_HOST ||
      kernels_check_built(PLUGIN_SCALAR, PLUGIN_INDEX, PLUGIN_INDEX, KERNELS_CUDA_SPACE))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KernelsFollowStream(&petscs_gpu));
  *backend = &petscs_gpu;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsBackendFor(Mat A, const Backend** backend) {
  const Backend* petscs = NULL;
  PetscMPIInt rank = 0;
  PetscBool is_bound = PETSC_FALSE;
  VecType vectors = NULL;

  PetscFunctionBegin;
  PetscCall(KernelsHostBackend(backend));
  PetscCall(ReadOptions());
  PetscCall(MatGetVecType(A, &vectors));
  PetscCall(MatBoundToCPU(A, &is_bound));
  const int has_gpu_vectors = vectors && strstr(vectors, "cuda") && !is_bound;
  if (has_gpu_vectors || (chosen.backend == ON_GPU && chosen.device == PETSC_DECIDE))
    PetscCall(KernelsPetscsBackend(&petscs));
  if (petscs) *backend = petscs;
  if (petscs || chosen.backend != ON_GPU) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (!own_gpu.exec) KernelsLoggedCall(start, NULL, StartGpu((int)chosen.device, rank));
  *backend = &own_gpu;
  PetscFunctionReturn(PETSC_SUCCESS);
}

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
