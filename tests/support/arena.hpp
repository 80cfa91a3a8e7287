#pragma once

#include <map>
#include <new>

#include "support/fixture.hpp"

namespace test {

/// A counting allocator for every space of the instance under test. Its memory starts as NaNs, is
/// never handed out twice, and is aligned no better than the library asks.
class arena {
 public:
  arena() {
    add<space>();
#if KERNELS_HAS_CUDA
    add_device_spaces<space>();
#endif
  }
  arena(const arena&) = delete;
  arena& operator=(const arena&) = delete;
  ~arena() { exec().fence(); }

  /// Arrays and scratch space give their memory back when the last copy of it dies.
  space::exec instance() {
    space::exec result = exec();
    for (const auto& attach : attachers_) result = attach(result);
    return result;
  }

  std::size_t live_bytes() const {
    std::size_t sum = 0;
    for (const auto& [data, bytes] : live_) sum += bytes;
    return sum;
  }

  std::size_t total_bytes = 0;
  int calls = 0;
  int failing_call = -1;  ///< counted from 0
  int wrong_frees = 0;
  CUstream_st* last_stream = nullptr;

 private:
  static constexpr std::size_t capacity = std::size_t{24} << 20;

  template <class Space>
  void add_device_spaces() {
    if constexpr (Space::kind != kernels::memory_kind::host) add<kernels::pinned_space>();
    if constexpr (Space::kind == kernels::memory_kind::managed) add<kernels::cuda_space>();
  }

  template <class Space>
  void add() {
    const list<char> poison(capacity, char(-1));
    const auto memory = std::make_shared<kernels::vector<char, Space>>(kernels::copy_to<Space>(
        kernels::vector_view<const char, host_space>(poison.data(), capacity)));
    const auto used = std::make_shared<std::size_t>(0);
    const auto allocate = [this, memory, used](const kernels::memory_request& request) -> void* {
      const std::size_t bytes = request.bytes;
      last_stream = request.stream;
      const std::size_t twice = 2 * request.alignment;
      const std::size_t start = (*used + twice - 1) / twice * twice + request.alignment;
      if (calls++ == failing_call || start + bytes > capacity) throw std::bad_alloc();
      char* const data = memory->data() + start;
      *used = start + bytes;
      total_bytes += live_[data] = bytes;
      return data;
    };
    const auto deallocate = [this](void* data, const kernels::memory_request& request) {
      last_stream = request.stream;
      const auto block = live_.extract(data);
      if (block.empty() || block.mapped() != request.bytes) ++wrong_frees;
    };
    attachers_.emplace_back([=](const typename Space::exec& on) {
      return kernels::with_allocator<Space>(on, allocate, deallocate);
    });
  }

  std::map<void*, std::size_t> live_;
  list<std::function<space::exec(const space::exec&)>> attachers_;
};

}  // namespace test
