// Many work arrays from a few allocations, for a set-up that would otherwise spend its time in
// `cudaMalloc` or on fresh pages.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/memory/workspace.hpp"
#include "core/scalar.hpp"

namespace kernels::impl {

template <class Exec>
class arena {
 public:
  /// It grows by at least `block_bytes` at a time.
  arena(const Exec& exec, const char* label, std::int64_t block_bytes)
      : exec_(exec), label_(label), block_bytes_(block_bytes) {}

  /// Uninitialised, and valid until `clear`.
  template <class T>
  T* take(std::int64_t count) {
    const std::int64_t bytes = (count * std::int64_t{sizeof(T)} / alignment + 1) * alignment;
    for (; current_ < blocks_.size() && used_ + bytes > blocks_[current_].size(); used_ = 0)
      ++current_;
    if (current_ == blocks_.size())
      blocks_.emplace_back(exec_, without_initializing, label_, std::max(bytes, block_bytes_));
    used_ += bytes;
    return reinterpret_cast<T*>(blocks_[current_].data() + (used_ - bytes));
  }

  /// Waits.
  template <class T>
  T* copy_of(const std::vector<T>& values) {
    T* const copy = take<T>(std::ssize(values));
    upload(exec_, label_, values, copy);
    return copy;
  }

  /// Later arrays reuse the memory.
  void clear() {
    current_ = 0;
    used_ = 0;
  }

 private:
  static constexpr std::int64_t alignment = 128;

  const Exec& exec_;
  const char* label_;
  std::int64_t block_bytes_;
  std::vector<vector<std::byte, workspace_on<Exec>>> blocks_;
  std::size_t current_ = 0;
  std::int64_t used_ = 0;
};

}  // namespace kernels::impl
