// The CUDA runtime as the library uses it: checked, and on the instance's device.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <mutex>
#include <string_view>

#include <kernels/core/exec.hpp>

#include "core/cuda_state.hpp"

namespace kernels::impl {

/// Throws `device_error` unless `status` is success.
void check_cuda(cudaError_t status, std::string_view operation);

/// Both throw `device_error` if there is no GPU.
int count_devices();
int current_device();

/// Makes an instance's device current, and then puts back what the thread had, even if nothing.
/// Refuses an instance that was made before a fork.
class device_scope {
 public:
  explicit device_scope(const cuda_state& state);
  explicit device_scope(const cuda_exec& exec) : device_scope(state_of(exec)) {}
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope();

 private:
  bool pushed_ = false;
};

/// Throws "a graph cannot capture `what`" if `stream` is being captured.
void refuse_capture(cudaStream_t stream, std::string_view operation, std::string_view what);

/// Waits for the current device, once no solver is capturing its loop: CUDA would fail both.
cudaError_t synchronize_device();

/// Holds `synchronize_device` off in other threads. It is false if one is already under way.
class capture_permit {
 public:
  capture_permit();
  capture_permit(const capture_permit&) = delete;
  capture_permit& operator=(const capture_permit&) = delete;
  ~capture_permit();
  explicit operator bool() const { return is_held_; }

 private:
  bool is_held_;
};

/// Marks the work that `exec` holds now.
event record_event(const cuda_exec& exec, std::string_view operation);

/// What cuBLAS asks of a workspace.
inline constexpr std::size_t scratch_alignment = 256;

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
