// The CUDA runtime as the library uses it: checked, and on the instance's device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <mutex>
#include <optional>
#include <string_view>

#include <kernels/core/exec.hpp>

#include "core/runtime/state_cuda.hpp"

namespace kernels::impl {

/// Throws `device_error` unless `status` is success.
void check_cuda(cudaError_t status, std::string_view operation);

/// Both throw `device_error` if there is no GPU.
int count_devices();
int current_device();

/// Loosens the thread's capture mode, and then puts back what it had. In CUDA's default mode, an
/// allocation or a fence fails while any other thread captures a graph, and breaks that capture.
class capture_scope {
 public:
  explicit capture_scope(cudaStreamCaptureMode mode = cudaStreamCaptureModeThreadLocal);
  capture_scope(const capture_scope&) = delete;
  capture_scope& operator=(const capture_scope&) = delete;
  ~capture_scope() { cudaThreadExchangeStreamCaptureMode(&earlier_); }

 private:
  cudaStreamCaptureMode earlier_;
};

/// Makes an instance's device current, and then puts back what the thread had, even if nothing.
/// It is a `capture_scope` too. Refuses an instance that was made before a fork.
class device_scope {
 public:
  explicit device_scope(const cuda_state& state);
  explicit device_scope(const cuda_exec& exec) : device_scope(state_of(exec)) {}
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  std::optional<capture_scope> capture_;
  bool pushed_ = false;
};

bool is_capturing(cudaStream_t stream, std::string_view operation);
/// Throws "a graph cannot capture `what`" if the instance's work is being captured or recorded.
void refuse_capture(const cuda_state& state, std::string_view operation, std::string_view what);

/// Waits for the current device, and leaves other threads' captures alone.
void wait_for_device();

/// Throws what a kernel on the stream has reported since the last call; see deferred_fault.hpp.
void throw_deferred_fault(cuda_state& state);
/// For a new stream, which may have the address of an earlier one.
void forget_deferred_fault(cuda_state& state);

/// On the current device.
event make_event(std::string_view operation);
/// Marks the work that `exec` holds now.
event record_event(const cuda_exec& exec, std::string_view operation);

/// What cuBLAS asks of a workspace.
inline constexpr std::size_t scratch_alignment = 256;
/// Scratch space is never given back, so what would take a call past this is allocated and freed.
inline constexpr std::size_t most_scratch_bytes = std::size_t{32} << 20;

/// Sole use of a part of an instance's scratch space while work on it is enqueued. A thread's
/// leases may nest.
class scratch_lease {
 public:
  static constexpr int counter_count = 64;

  /// With at least `bytes` of device memory.
  scratch_lease(const cuda_exec& exec, std::size_t bytes);
  scratch_lease(const scratch_lease&) = delete;
  scratch_lease& operator=(const scratch_lease&) = delete;
  ~scratch_lease();

  /// Zero between launches. Only if the lease has device memory.
  unsigned* counters() const { return static_cast<unsigned*>(state_.device_scratch.front().data); }
  std::byte* data() const { return data_; }
  /// Host memory that kernels can reach. Earlier work may still use it: the host fences first.
  void* pinned(std::size_t bytes) const;

 private:
  cuda_state& state_;
  device_scope scope_;
  std::scoped_lock<std::recursive_mutex> lock_;
  std::size_t device_used_before_, pinned_used_before_;
  std::byte* data_ = nullptr;
};

}  // namespace kernels::impl
