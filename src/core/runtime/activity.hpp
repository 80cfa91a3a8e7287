#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <kernels/core/profiling.hpp>

namespace kernels::impl {

/// Reports an event to the profiling hooks and to NVTX, for as long as it lives. With nobody
/// listening, that costs a load and two branches.
class activity {
 public:
  activity(event_kind kind, std::string_view label, const detail::exec_state& state,
           memory_kind memory = memory_kind::host, const void* data = nullptr,
           std::size_t bytes = 0) noexcept {
    if (may_be_observed.load(std::memory_order_relaxed)) [[unlikely]] {
      begin(kind, label, state, memory, data, bytes);
    }
  }
  activity(const activity&) = delete;
  activity& operator=(const activity&) = delete;
  ~activity() {
    if (event_) [[unlikely]] {
      end(*event_);
    }
  }

  void set_data(const void* data) noexcept {
    if (event_) event_->data = data;
  }

  static std::atomic<bool> may_be_observed;

 private:
  void begin(event_kind kind, std::string_view label, const detail::exec_state& state,
             memory_kind memory, const void* data, std::size_t bytes) noexcept;
  void end(const profiling_event& event) const noexcept;

  std::optional<profiling_event> event_;
  std::uint64_t newest_hook_ = 0;  ///< a later one has not seen the beginning
};

}  // namespace kernels::impl
