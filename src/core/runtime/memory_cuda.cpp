#include <cstdint>
#include <map>

#include "core/runtime/calls_cuda.hpp"

namespace kernels {
namespace {

/// A pool of our own, since the default one's settings belong to the host program.
cudaMemPool_t create_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  impl::check_cuda(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
  const auto set = [&](cudaMemPoolAttr attribute, auto value) {
    impl::check_cuda(cudaMemPoolSetAttribute(pool, attribute, &value), "cudaMemPoolSetAttribute");
  };
  set(cudaMemPoolAttrReleaseThreshold, std::uint64_t{UINT64_MAX});
  // Or CUDA could make one instance wait for another, to hand it a block that the other has freed.
  set(cudaMemPoolReuseAllowInternalDependencies, 0);
  return pool;
}

cudaMemPool_t pool_of(int device) {
  static std::mutex mutex;
  static auto& pools = *new std::map<int, cudaMemPool_t>;  // must outlast static arrays
  const std::scoped_lock lock(mutex);
  cudaMemPool_t& pool = pools[device];
  if (pool == nullptr) pool = create_pool(device);
  return pool;
}

}  // namespace

void* impl::cuda_state::allocate(memory_kind kind, const memory_request& request) {
  const device_scope scope(*this);
  if (const auto* caller = allocator_for(kind)) return caller->allocate(request);
  const std::size_t bytes = request.bytes;
  void* data = nullptr;
  cudaError_t status = cudaSuccess;
  if (kind == memory_kind::managed) {
    status = cudaMallocManaged(&data, bytes, cudaMemAttachGlobal);
  } else if (kind == memory_kind::pinned) {
    status = cudaHostAlloc(&data, bytes, cudaHostAllocMapped | cudaHostAllocPortable);
  } else if (pooled) {
    status = cudaMallocFromPoolAsync(&data, bytes, pool_of(device), stream);
  } else {
    status = cudaMalloc(&data, bytes);
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check_cuda(status, "allocate");
  return data;
}

void impl::cuda_state::deallocate(memory_kind kind, void* data, const memory_request& request) {
  const device_scope scope(*this);
  if (const auto* caller = allocator_for(kind)) return caller->deallocate(data, request);
  if (frees_in_stream_order(kind)) return check_cuda(cudaFreeAsync(data, stream), "free");
  check_cuda(kind == memory_kind::pinned ? cudaFreeHost(data) : cudaFree(data), "free");
}

std::size_t pool_bytes(const cuda_exec& exec) {
  if (KERNELS_HAS_CUDA_MALLOC_ASYNC == 0) return 0;
  const impl::device_scope scope(exec);
  std::uint64_t bytes = 0;
  impl::check_cuda(
      cudaMemPoolGetAttribute(pool_of(exec.device()), cudaMemPoolAttrReservedMemCurrent, &bytes),
      "pool_bytes");
  return bytes;
}

void trim_pool(const cuda_exec& exec, std::size_t bytes_to_keep) {
  exec.fence("trim_pool");  // a free counts only once the host has seen it finish
  if (KERNELS_HAS_CUDA_MALLOC_ASYNC == 0) return;
  const impl::device_scope scope(exec);
  impl::check_cuda(cudaMemPoolTrimTo(pool_of(exec.device()), bytes_to_keep), "trim_pool");
}

}  // namespace kernels
