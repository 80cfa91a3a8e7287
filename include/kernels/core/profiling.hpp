#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>

namespace kernels {

enum class event_kind : int { allocate, free, kernel, copy, fence };

/// "allocate", "free", "kernel", "copy" or "fence".
KERNELS_API const char* to_string(event_kind kind) noexcept;

struct KERNELS_API profiling_event {
  event_kind kind = event_kind::kernel;
  std::string_view label;         ///< valid during the callback only
  std::uint64_t instance = 0;     ///< the instance's `id()`
  CUstream_st* stream = nullptr;  ///< null on the host
  int device = -1;                ///< −1 on the host

  // What is allocated, freed or copied to. An allocation has `data` only once it has succeeded.
  memory_kind memory = memory_kind::host;
  const void* data = nullptr;
  std::size_t bytes = 0;
};

/// While it lives, reports what the library does, on every instance and thread. Callbacks run one
/// at a time, on the thread that made the call. They may not call the library, but for queries.
class KERNELS_API profiling_hook {
 public:
  using callback = std::function<void(const profiling_event&)>;

  /// `before` and `after` enclose each event on the host; either may be empty.
  [[nodiscard]] explicit profiling_hook(callback before, callback after = {});
  profiling_hook(const profiling_hook&) = delete;
  profiling_hook& operator=(const profiling_hook&) = delete;
  /// Once it returns, neither callback runs.
  ~profiling_hook();

 private:
  std::uint64_t serial_;
};

}  // namespace kernels
