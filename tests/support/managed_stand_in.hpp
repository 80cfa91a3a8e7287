#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <optional>

#include <kernels/core/macros.hpp>

// In this namespace, and visible, so that the library under test exports it.
namespace kernels::stand_in {

struct hint {
  const void* data;
  std::size_t bytes;
  cudaMemLocation location;
  cudaStream_t stream;  ///< of a prefetch
  std::optional<cudaMemoryAdvise> advice;
};

/// What the calling thread last passed to cudaMemPrefetchAsync or cudaMemAdvise.
KERNELS_API hint& last_hint();

}  // namespace kernels::stand_in
