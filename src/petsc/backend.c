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
