#pragma once

#include <atomic>

#include "core/message.hpp"

namespace kernels::impl {

/// Refuses a second call on a solver, from another thread or from its own operators.
class sole_call {
 public:
  sole_call(const char* name, std::atomic<bool>& is_busy) : is_busy_(is_busy) {
    if (is_busy.exchange(true))
      fail(name, "this solver is in another call; give each thread a solver of its own");
  }
  sole_call(const sole_call&) = delete;
  sole_call& operator=(const sole_call&) = delete;
  ~sole_call() { is_busy_ = false; }

 private:
  std::atomic<bool>& is_busy_;
};

}  // namespace kernels::impl
