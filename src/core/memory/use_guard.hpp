// Lets any threads and instances call a const member that writes to its object's workspace: the
// calls take turns.
#pragma once

#include <memory>
#include <mutex>

#include <kernels/core/exec.hpp>

struct CUevent_st;

namespace kernels::impl {

struct use_guard {
  std::mutex mutex;
  /// On a GPU, the end of the last turn's work, and CUDA's id of its stream.
  std::shared_ptr<CUevent_st> last_end;
  unsigned long long last_stream = 0;
};

/// One call's sole use of a workspace.
template <class Exec>
class turn {
 public:
  turn(const host_exec& /*exec*/, use_guard& guard) : lock_(guard.mutex) {}

 private:
  std::scoped_lock<std::mutex> lock_;
};

#if KERNELS_HAS_CUDA
/// Its work is ordered after the last turn's, and the host does not wait for that.
template <>
class turn<cuda_exec> {
 public:
  turn(const cuda_exec& exec, use_guard& guard);
  turn(const turn&) = delete;
  turn& operator=(const turn&) = delete;
  ~turn();

 private:
  const cuda_exec& exec_;
  use_guard& guard_;
  std::scoped_lock<std::mutex> lock_;
  bool is_ordered_ = false;
};
#endif

}  // namespace kernels::impl
