#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>

#include <kernels/config.hpp>
#include <kernels/core/detail/adapter.hpp>
#include <kernels/core/macros.hpp>

struct CUstream_st;  // cudaStream_t points to this

namespace kernels {

class cuda_exec;

namespace detail {

struct exec_state;
struct exec_access;

/// What every instance has: a counted reference to its state. It is never null, so moving copies.
class KERNELS_API exec_base {
 public:
  exec_base(const exec_base& other) noexcept;
  ~exec_base();

  /// The number of threads or multiprocessors.
  int concurrency() const noexcept;
  /// Whether `partition_space` could not give this part processors of its own.
  bool shares_processors() const noexcept;
  /// The same for all copies of an instance, and never used again for another.
  std::uint64_t id() const noexcept;

  friend bool operator==(const exec_base& a, const exec_base& b) noexcept {
    return a.state_ == b.state_;
  }
  friend bool operator!=(const exec_base& a, const exec_base& b) noexcept { return !(a == b); }

 protected:
  explicit exec_base(exec_state* adopted) noexcept : state_(adopted) {}
  exec_base& operator=(const exec_base& other) noexcept;

 private:
  friend struct exec_access;
  exec_state* state_;
};

}  // namespace detail

/// A team of OpenMP threads. A call on it has finished when it returns.
class KERNELS_API host_exec : public detail::exec_base {
 public:
  /// As many threads as OpenMP would use.
  host_exec();
  explicit host_exec(int threads);
#if KERNELS_HAS_CUDA
  /// Only names the mistake.
  template <class Other, std::enable_if_t<std::is_same_v<Other, cuda_exec>, int> = 0>
  host_exec(const Other& other) : exec_base(other) {
    static_assert(detail::require_same_space<Other, host_exec>);
  }
#endif

  /// These two have nothing to wait for. Profiling hooks still see the fence.
  void fence(std::string_view label = "fence") const noexcept;
  void wait_for(const host_exec& /*other*/) const noexcept {}

 private:
  friend struct detail::exec_access;
  explicit host_exec(const exec_base& same) noexcept : exec_base(same) {}
};

#if KERNELS_HAS_CUDA

/// One stream on one device. Calls on it are enqueued in order.
class KERNELS_API cuda_exec : public detail::exec_base {
 public:
  /// Owns a new stream on the current device. Throws `device_error` if there is no GPU.
  cuda_exec();
  explicit cuda_exec(int device);
  /// Only names the mistake.
  template <class Other, std::enable_if_t<std::is_same_v<Other, host_exec>, int> = 0>
  cuda_exec(const Other& other) : exec_base(other) {
    static_assert(detail::require_same_space<Other, cuda_exec>);
  }

  /// Uses the caller's stream, which may be null and must outlive the instance and its arrays.
  static cuda_exec borrow(CUstream_st* stream);
  static cuda_exec borrow(CUstream_st* stream, int device);

  CUstream_st* stream() const noexcept;
  int device() const noexcept;

  /// Waits for this instance alone. The label shows in profiles and errors.
  void fence(std::string_view label = "fence") const;
  /// Orders later work here after what `other` holds now, without blocking the host.
  void wait_for(const cuda_exec& other) const;

 private:
  friend struct detail::exec_access;
  explicit cuda_exec(const exec_base& same) noexcept : exec_base(same) {}
};

#else

namespace detail {
template <class Later>
struct require_cuda {
  static_assert(sizeof(Later*) == 0,
                "libkernels was built without CUDA: set KERNELS_ENABLE_CUDA=ON");
  static constexpr bool value = true;
};
}  // namespace detail

/// Cannot be made. It passes for a `host_exec` so that no other error follows the one above.
class cuda_exec : public host_exec {
 public:
  template <class Later = void>
  cuda_exec() {
    static_assert(detail::require_cuda<Later>::value);
  }
  template <class Argument, class Later = void>
  explicit cuda_exec(const Argument& /*unused*/) {
    static_assert(detail::require_cuda<Later>::value);
  }
  template <class Device = int>
  static cuda_exec borrow(CUstream_st* /*stream*/, Device device = {}) {
    return cuda_exec(device);
  }
  CUstream_st* stream() const noexcept { return nullptr; }
  int device() const noexcept { return -1; }
};

#endif

}  // namespace kernels
