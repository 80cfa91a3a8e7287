// What the headers in inline/ call in libkernels.so.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>

namespace kernels::detail {

/// `for_each`, `reduce` and `reduce_into` for one kind of instance.
template <class Exec>
struct backend;

/// Throws `argument_error`.
[[noreturn]] KERNELS_API void refuse(std::string_view operation, std::string_view cause);

/// `std::to_string` has a unique symbol, which would keep a plug-in from being unloaded.
inline std::string decimal(long long number) {
  char digits[24];
  std::snprintf(digits, sizeof digits, "%lld", number);
  return digits;
}

/// Calls task(context, i) for i in [0, count) on the instance's threads, and rethrows.
KERNELS_API void run_on_host(const host_exec& exec, std::string_view label, std::int64_t count,
                             void (*task)(const void* context, std::int64_t i),
                             const void* context);

/// The host's malloc has no limit to raise.
inline void provide_malloc_heap(const host_exec& /*exec*/, std::string_view /*label*/,
                                std::size_t /*bytes*/, bool /*may_raise*/) {}

#if KERNELS_HAS_CUDA

/// Throws unless CUDA's own heap has `bytes`, or its limit may and can be raised to that.
KERNELS_API void provide_malloc_heap(const cuda_exec& exec, std::string_view label,
                                     std::size_t bytes, bool may_raise);

struct device_job {
  std::string_view label;
  /// Launches on the instance's stream, and returns a `cudaError_t`.
  int (*launch)(const void* context, void* scratch, void* result);
  const void* context;
  std::size_t scratch_bytes;
  /// Unless null, the instance is fenced, and what the kernels wrote to `result` is stored here.
  void* result_on_host;
  std::size_t result_bytes;
};

KERNELS_API void run_on_device(const cuda_exec& exec, const device_job& job);

/// Device memory from the instance's allocator.
KERNELS_API void* allocate_temporary(const cuda_exec& exec, std::string_view label,
                                     std::size_t bytes);
KERNELS_API void free_temporary(const cuda_exec& exec, std::string_view label, void* data,
                                std::size_t bytes) noexcept;

#endif

}  // namespace kernels::detail
