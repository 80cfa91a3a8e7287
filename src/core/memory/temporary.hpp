// Uninitialised memory for the length of one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <kernels/core/exec.hpp>

#include "core/runtime/exec_state.hpp"
#include "core/runtime/memory.hpp"
#ifdef __CUDACC__
#include "core/runtime/calls_cuda.hpp"
#endif

namespace kernels::impl {

template <class T, class Exec>
class temporary {
 public:
  temporary(const host_exec& exec, const char* label, std::int64_t count)
      : block_(state_of(exec),
               {label, memory_kind::host, static_cast<std::size_t>(count) * sizeof(T)}) {}
  T* data() const { return static_cast<T*>(block_.data); }

 private:
  memory_block block_;
};

#ifdef __CUDACC__
template <class T>
class temporary<T, cuda_exec> {
 public:
  temporary(const cuda_exec& exec, const char* label, std::int64_t count) : sole_use_(exec, 0) {
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    if (state_of(exec).device_scratch_used + bytes <= most_scratch_bytes) {
      data_ = lease_.emplace(exec, bytes).data();
    } else {
      refuse_capture(state_of(exec), label, "the allocation of temporaries above 32 MiB");
      const memory_need need{label, memory_kind::device, bytes, scratch_alignment};
      data_ = block_.emplace(state_of(exec), need).data;
    }
  }
  T* data() const { return static_cast<T*>(data_); }

 private:
  scratch_lease sole_use_;
  std::optional<scratch_lease> lease_;
  std::optional<memory_block> block_;
  void* data_;
};
#endif

}  // namespace kernels::impl
