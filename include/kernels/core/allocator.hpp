// Where an instance's memory comes from: the caller's allocator, or the library's pool.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <utility>

#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>

namespace kernels {

/// What is asked of an allocator. Giving the memory back comes with the same request.
struct KERNELS_API memory_request {
  std::size_t bytes = 0;          ///< never 0
  std::size_t alignment = 0;      ///< a power of two, at least 16
  CUstream_st* stream = nullptr;  ///< null on the host
  int device = -1;                ///< −1 on the host
  std::string_view label;         ///< valid during the callback only
};

/// Returns memory that later work on the stream may use. When there is none, it returns null or
/// throws `std::bad_alloc`.
using allocate_function = std::function<void*(const memory_request&)>;

/// Takes memory back. Work that the stream holds now may still be using it.
using deallocate_function = std::function<void(void* data, const memory_request&)>;

namespace detail {
KERNELS_API host_exec attach_allocator(const host_exec& exec, memory_kind kind,
                                       allocate_function allocate, deallocate_function deallocate);
#if KERNELS_HAS_CUDA
KERNELS_API cuda_exec attach_allocator(const cuda_exec& exec, memory_kind kind,
                                       allocate_function allocate, deallocate_function deallocate);
#endif
}  // namespace detail

/// A new instance on the threads or the stream of `exec`, which takes all its memory in `Space`
/// from the two callbacks. So do its parts.
template <class Space>
[[nodiscard]] typename Space::exec with_allocator(const typename Space::exec& exec,
                                                  allocate_function allocate,
                                                  deallocate_function deallocate) {
  return typename Space::exec(
      detail::attach_allocator(exec, Space::kind, std::move(allocate), std::move(deallocate)));
}

// Only KERNELS_ENABLE_CUDA_MALLOC_ASYNC makes a pool, one for each device. Without it, and on the
// host, these find nothing.

#if KERNELS_HAS_CUDA
/// What the pool of the instance's device holds, in use or not.
KERNELS_API std::size_t pool_bytes(const cuda_exec& exec);
/// Fences `exec`, then gives the pool's unused memory back to CUDA, down to `bytes_to_keep`.
KERNELS_API void trim_pool(const cuda_exec& exec, std::size_t bytes_to_keep = 0);
#endif

inline std::size_t pool_bytes(const host_exec& /*exec*/) { return 0; }
inline void trim_pool(const host_exec& /*exec*/, std::size_t /*bytes_to_keep*/ = 0) {}

}  // namespace kernels
