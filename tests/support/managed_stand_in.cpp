// Takes the place of managed memory through the linker's --wrap: mapped pinned memory, which both
// sides can reach. That proves host access and fencing, but neither migration nor speed.
#include "managed_stand_in.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker's names
extern "C" {

cudaError_t __real_cudaFree(void* data);

cudaError_t __wrap_cudaMallocManaged(void** data, std::size_t bytes, unsigned /*flags*/) {
  return cudaHostAlloc(data, bytes, cudaHostAllocMapped | cudaHostAllocPortable);
}

cudaError_t __wrap_cudaFree(void* data) {
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, data) != cudaSuccess ||
      attributes.type != cudaMemoryTypeHost) {
    return __real_cudaFree(data);
  }
  // Waits as cudaFree does: cudaDeviceSynchronize would also break another thread's capture.
  if (void* spare = nullptr; cudaMalloc(&spare, 1) == cudaSuccess) __real_cudaFree(spare);
  return cudaFreeHost(data);
}

cudaError_t __wrap_cudaMemPrefetchAsync(const void* data, std::size_t bytes,
                                        cudaMemLocation location, unsigned /*flags*/,
                                        cudaStream_t stream) {
  kernels::stand_in::last_hint() = {data, bytes, location, stream, {}};
  return cudaSuccess;
}

cudaError_t __wrap_cudaMemAdvise(const void* data, std::size_t bytes, cudaMemoryAdvise advice,
                                 cudaMemLocation location) {
  kernels::stand_in::last_hint() = {data, bytes, location, nullptr, advice};
  return cudaSuccess;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
