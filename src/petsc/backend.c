#include "backend.h"

static Backend host, gpu;

typedef struct {
  PetscInt backend, threads, device;
} BackendOptions;

static PetscErrorCode ReadOptions(BackendOptions* chosen) {
  static const char* const names[] = {"host", "cuda"};

  PetscFunctionBegin;
  *chosen = (BackendOptions){.backend = 0, .threads = 1, .device = PETSC_DECIDE};
  PetscOptionsBegin(PETSC_COMM_SELF, NULL, "libkernels options", NULL);
  PetscCall(PetscOptionsEList("-kernels_backend", "Where preconditioners and solvers run", NULL,
                              names, 2, names[0], &chosen->backend, NULL));
  PetscCall(PetscOptionsRangeInt("-kernels_threads",
                                 "Host threads of each rank; 0 is OpenMP's choice", NULL,
                                 chosen->threads, &chosen->threads, NULL, 0, 1 << 20));
  PetscCall(PetscOptionsRangeInt("-kernels_device", "The GPU; -1 is the rank modulo their number",
                                 NULL, chosen->device, &chosen->device, NULL, -1, 1 << 20));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode StopBackends(void) {
  PetscFunctionBegin;
  KernelsCall(kernels_exec_destroy(host.exec));
  KernelsCall(kernels_exec_destroy(gpu.exec));
  host.exec = gpu.exec = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode KernelsHostBackend(const Backend** backend) {
  BackendOptions chosen;
  kernels_exec_info info;

  PetscFunctionBegin;
  *backend = &host;
  if (host.exec) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(ReadOptions(&chosen));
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
  gpu.is_gpu = PETSC_TRUE;
  snprintf(gpu.description, sizeof gpu.description, "CUDA device %d", device);
  return kernels_exec_create_cuda(device, &gpu.exec);
}

PetscErrorCode KernelsChosenBackend(const Backend** backend) {
  BackendOptions chosen;
  PetscMPIInt rank = 0;

  PetscFunctionBegin;
  PetscCall(KernelsHostBackend(backend));
  PetscCall(ReadOptions(&chosen));
  if (chosen.backend == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  if (!gpu.exec) KernelsLoggedCall(start, NULL, StartGpu((int)chosen.device, rank));
  *backend = &gpu;
  PetscFunctionReturn(PETSC_SUCCESS);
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

static kernels_status WorkOnCopies(kernels_exec exec, Staging* staging, VectorWork work,
                                   void* context, kernels_vector x, kernels_vector y,
                                   PetscBool reads_y) {
  kernels_status status = Reserve(exec, x, &staging->x);
  if (!status) status = Reserve(exec, y, &staging->y);
  if (!status) status = kernels_copy(exec, x, staging->x);
  if (!status && reads_y) status = kernels_copy(exec, y, staging->y);
  if (!status) status = work(context, exec, staging->x, staging->y);
  if (!status) status = kernels_copy(exec, staging->y, y);
  return status ? status : kernels_exec_fence(exec);
}

PetscErrorCode KernelsWorkOnVectors(const Backend* backend, Staging* staging, PetscLogEvent event,
                                    VectorWork work, void* context, Vec x, Vec y,
                                    PetscBool reads_y) {
  const PetscScalar* x_data = NULL;
  PetscScalar* y_data = NULL;
  PetscInt x_size = 0, y_size = 0;

  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(x, &x_size));
  PetscCall(VecGetLocalSize(y, &y_size));
  PetscCall(VecGetArrayRead(x, &x_data));
  PetscCall(VecGetArray(y, &y_data));
  const kernels_vector in = kernels_host_vector(PLUGIN_SCALAR, x_data, x_size);
  const kernels_vector out = kernels_host_vector(PLUGIN_SCALAR, y_data, y_size);
  PetscCall(PetscLogEventBegin(event, x, y, 0, 0));
  const kernels_status status =
      backend->is_gpu ? WorkOnCopies(backend->exec, staging, work, context, in, out, reads_y)
                      : work(context, backend->exec, in, out);
  PetscCall(PetscLogEventEnd(event, x, y, 0, 0));
  PetscCall(VecRestoreArray(y, &y_data));
  PetscCall(VecRestoreArrayRead(x, &x_data));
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
