#include <cstring>

#include <kernels/core/detail/inline_entries.hpp>

#include "core/message.hpp"
#include "core/runtime/tasks.hpp"
#if KERNELS_HAS_CUDA
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"
#endif

namespace kernels::detail {

void refuse(std::string_view operation, std::string_view cause) { impl::fail(operation, cause); }

void run_on_host(const host_exec& exec, std::string_view label, std::int64_t count,
                 void (*task)(const void*, std::int64_t), const void* context) {
  impl::run_tasks(exec, label, count, impl::schedule::even, task, context);
}

#if KERNELS_HAS_CUDA

void provide_malloc_heap(const cuda_exec& exec, std::string_view label, std::size_t bytes,
                         bool may_raise) {
  const std::string name = impl::concat("heap '", label, "'");
  const impl::device_scope scope(exec);
  std::size_t limit = 0;
  const auto read_limit = [&] {
    impl::check_cuda(cudaDeviceGetLimit(&limit, cudaLimitMallocHeapSize), name);
  };
  read_limit();
  if (limit >= bytes) return;
  if (!may_raise) {
    impl::fail(name, "it needs ", bytes, " bytes, but CUDA's own heap has ", limit,
               ". With heap_pool::cuda_limit it raises that limit, for the whole process");
  }
  const cudaError_t status = cudaDeviceSetLimit(cudaLimitMallocHeapSize, bytes);
  if (status == cudaErrorInvalidValue) {
    cudaGetLastError();
    impl::fail(name, "CUDA's heap limit cannot be raised from ", limit, " to ", bytes,
               " bytes: it is fixed once any kernel of the process has used malloc");
  }
  impl::check_cuda(status, name);
  read_limit();
  if (limit < bytes) {
    impl::fail<allocation_error>(name, "it needs ", bytes, " bytes, but CUDA grants its heap ",
                                 limit);
  }
}

void run_on_device(const cuda_exec& exec, const device_job& job) {
  const auto launch = [&](void* scratch, void* result) {
    const impl::activity reported(event_kind::kernel, job.label, impl::state_of(exec));
    impl::check_cuda(static_cast<cudaError_t>(job.launch(job.context, scratch, result)), job.label);
  };
  if (job.scratch_bytes == 0) {
    const impl::device_scope scope(exec);
    return launch(nullptr, nullptr);
  }
  const impl::scratch_lease scratch(exec, job.scratch_bytes);
  if (job.result_on_host == nullptr) return launch(scratch.data(), nullptr);
  void* const result = scratch.pinned(job.result_bytes);
  launch(scratch.data(), result);
  exec.fence(job.label);
  std::memcpy(job.result_on_host, result, job.result_bytes);
}

void* allocate_temporary(const cuda_exec& exec, std::string_view label, std::size_t bytes) {
  return impl::allocate(impl::state_of(exec), {label, memory_kind::device, bytes});
}

void free_temporary(const cuda_exec& exec, std::string_view label, void* data,
                    std::size_t bytes) noexcept {
  impl::deallocate(impl::state_of(exec), data, {label, memory_kind::device, bytes});
}

#endif

}  // namespace kernels::detail
