// What arrays do on a cuda_exec, and on none.
#include <map>

#include "core/memory/buffer.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::detail {
namespace {

/// Memory from here is not pooled: the caller could not order its free after their own streams.
/// The stream is not the null stream, whose use breaks a capture on any blocking one.
cuda_exec implicit_on(int device) {
  static std::mutex mutex;
  static auto& owners = *new std::map<int, cuda_exec>;  // must outlast static arrays
  const std::scoped_lock lock(mutex);
  const cuda_exec& owner = owners.try_emplace(device, device).first->second;
  const impl::device_scope scope(owner);  // which refuses a forked child
  cuda_exec exec = cuda_exec::borrow(owner.stream(), device);
  impl::state_of(exec).pooled = false;
  return exec;
}

void fence_device(const cuda_exec& exec) {
  const impl::activity reported(event_kind::fence, "whole device", impl::state_of(exec));
  const impl::device_scope scope(exec);
  impl::wait_for_device();
}

/// −1 if no device owns it.
int device_holding(const void* data) {
  cudaPointerAttributes attributes{};
  if (data != nullptr) impl::check_cuda(cudaPointerGetAttributes(&attributes, data), "copy");
  return attributes.type == cudaMemoryTypeUnregistered ? -1 : attributes.device;
}

}  // namespace

void buffer::zero(const cuda_exec& exec) {
  if (data() == nullptr) return;
  const impl::activity reported(event_kind::kernel, "zero", impl::state_of(exec));
  const impl::device_scope scope(exec);
  impl::check_cuda(cudaMemsetAsync(data(), 0, allocation_->block.need.bytes, exec.stream()),
                   "array");
}

void buffer::release_after(const cuda_exec& exec) {
  if (data() != nullptr) {
    const memory_kind kind = allocation_->block.need.kind;
    if (kind == memory_kind::host) return impl::state_of(exec).held.keep(exec, *this);
    const auto owner = exec_access::as<cuda_exec>(allocation_->exec);
    if (impl::state_of(owner).frees_in_stream_order(kind)) {
      owner.wait_for(exec);
    } else if (owner.device() != exec.device()) {
      exec.fence("free");  // CUDA's free waits for the owner's device only
    }
  }
  *this = {};
}

cuda_exec implicit_exec<cuda_exec>::for_allocation() { return implicit_on(impl::current_device()); }

cuda_exec implicit_exec<cuda_exec>::for_copy(const void* from, const void* to) {
  const int current = impl::current_device();
  const int source = device_holding(from);
  const int target = device_holding(to);
  const int device = target >= 0 ? target : (source >= 0 ? source : current);
  if (source >= 0 && source != device) fence_device(implicit_on(source));
  cuda_exec exec = implicit_on(device);
  fence_device(exec);
  return exec;
}

cuda_exec implicit_exec<cuda_exec>::for_change(const buffer& memory) {
  if (memory.allocation_ == nullptr) return for_allocation();
  auto exec = exec_access::as<cuda_exec>(memory.allocation_->exec);
  fence_device(exec);
  return exec;
}

}  // namespace kernels::detail
