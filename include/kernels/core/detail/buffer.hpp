#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>

namespace kernels::detail {

struct buffer_request {
  std::string_view label;
  memory_kind kind;
  std::size_t element_bytes;
  std::size_t alignment;
  int rank;
  const std::int64_t* extents;
};

/// Throws if an extent is negative, or if the size cannot be addressed.
KERNELS_API std::size_t requested_bytes(const buffer_request& request);

/// Labelled, untyped, uninitialised memory: what an array owns. It keeps its instance alive.
class KERNELS_API buffer {
 public:
  struct allocation;

  buffer() = default;
  buffer(const exec_base& exec, const buffer_request& request);
  buffer(buffer&& other) noexcept : allocation_(std::exchange(other.allocation_, nullptr)) {}
  buffer& operator=(buffer&& other) noexcept {
    buffer taken(std::move(other));
    std::swap(allocation_, taken.allocation_);
    return *this;
  }
  ~buffer();

  void* data() const noexcept;
  std::string_view label() const noexcept;

  void zero(const host_exec& exec);
  /// Lets go of the memory, but keeps it valid for the work that `exec` holds now.
  void release_after(const host_exec& /*exec*/) { *this = {}; }
#if KERNELS_HAS_CUDA
  void zero(const cuda_exec& exec);
  void release_after(const cuda_exec& exec);
#endif

 private:
  template <class>
  friend struct implicit_exec;
  allocation* allocation_ = nullptr;
};

/// The instances on which calls run that are given none. Such a call ends with a fence.
/// The general case serves the `cuda_exec` of a build without CUDA.
template <class Exec>
struct implicit_exec {
  static Exec for_allocation() { return {}; }
  static Exec for_copy(const void* /*from*/, const void* /*to*/) { return {}; }
  static Exec for_change(const buffer& /*memory*/) { return {}; }
};

template <>
struct KERNELS_API implicit_exec<host_exec> {
  static host_exec for_allocation() { return {}; }
  static host_exec for_copy(const void* /*from*/, const void* /*to*/) { return {}; }
  static host_exec for_change(const buffer& memory);
};

#if KERNELS_HAS_CUDA
/// The last two first wait for the data's device, since any instance may be using the data.
template <>
struct KERNELS_API implicit_exec<cuda_exec> {
  static cuda_exec for_allocation();
  static cuda_exec for_copy(const void* from, const void* to);
  /// The instance that made `memory`, so that the device and the allocator stay the same.
  static cuda_exec for_change(const buffer& memory);
};
#endif

}  // namespace kernels::detail
