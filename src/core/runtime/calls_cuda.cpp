#include "core/runtime/calls_cuda.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <kernels/core/info.hpp>

#include "core/message.hpp"
#include "core/runtime/driver_cuda.hpp"

namespace kernels::impl {
namespace {

/// Retained for good, as the runtime does.
CUcontext primary_context(int device) {
  static std::mutex mutex;
  static auto& contexts = *new std::map<int, CUcontext>;  // must outlast static arrays
  const std::scoped_lock lock(mutex);
  CUcontext& context = contexts[device];
  if (context == nullptr) {
    check_driver(driver().retain_primary_context(&context, driver_device(device)), "cuda_exec");
  }
  return context;
}

std::size_t aligned_size(std::size_t bytes) {
  return (bytes + scratch_alignment - 1) / scratch_alignment * scratch_alignment;
}

constexpr std::size_t counter_bytes = scratch_lease::counter_count * sizeof(unsigned);

/// Returns whether there is a new block.
bool grow(std::list<memory_block>& blocks, cuda_state& owner, memory_kind kind, std::size_t bytes) {
  const std::size_t held = blocks.empty() ? 0 : blocks.front().need.bytes;
  if (bytes <= held) return false;
  refuse_capture(owner, "scratch space",
                 "its allocation; make the same call on this instance once before the capture");
  // Outgrown blocks are kept, so a large request skips the doublings up to the usual limit.
  const bool is_large = kind == memory_kind::device && bytes > most_scratch_bytes / 8;
  const std::size_t least = is_large ? most_scratch_bytes + counter_bytes : 0;
  blocks.emplace_front(
      owner, memory_need{"scratch space", kind, aligned_size(std::max({bytes, 2 * held, least})),
                         scratch_alignment});
  return true;
}

/// What to do if `status` says that there is no code for the current GPU; otherwise "".
std::string architecture_hint(cudaError_t status) {
  constexpr std::array no_code{cudaErrorNoKernelImageForDevice, cudaErrorInvalidDeviceFunction,
                               cudaErrorUnsupportedPtxVersion, cudaErrorJitCompilerNotFound,
                               cudaErrorJitCompilationDisabled};
  if (std::ranges::find(no_code, status) == no_code.end()) return "";
  int device = 0;
  cudaDeviceProp gpu{};
  const bool known =
      cudaGetDevice(&device) == cudaSuccess && cudaGetDeviceProperties(&gpu, device) == cudaSuccess;
  return concat("; rebuild with ", known ? concat(10 * gpu.major + gpu.minor) : "this GPU",
                " in CMAKE_CUDA_ARCHITECTURES");
}

}  // namespace

void check_cuda(cudaError_t status, std::string_view operation) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report this fault again
  const std::string cause = concat(cudaGetErrorString(status), " (", cudaGetErrorName(status), ")",
                                   architecture_hint(status));
  if (status == cudaErrorMemoryAllocation) fail<allocation_error>(operation, cause);
  fail<device_error>(operation, cause);
}

int count_devices() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) {
    fail<device_error>("cuda_exec", no_device_reason(), "; use host_space to run on the CPU");
  }
  return count;
}

int current_device() {
  count_devices();
  int device = 0;
  check_cuda(cudaGetDevice(&device), "cuda_exec");
  return device;
}

capture_scope::capture_scope(cudaStreamCaptureMode mode) : earlier_(mode) {
  cudaThreadExchangeStreamCaptureMode(&earlier_);
  mode = earlier_;
  if (mode == cudaStreamCaptureModeRelaxed) cudaThreadExchangeStreamCaptureMode(&mode);
}

device_scope::device_scope(const cuda_state& state) {
  if (state.made_at_fork_depth != fork_depth()) {
    fail<device_error>("cuda_exec", "this instance was made before a fork, and CUDA does not work ",
                       "in the child; use host_space there");
  }
  int current = 0;
  check_cuda(cudaGetDevice(&current), "cudaGetDevice");
  capture_.emplace();
  if (current == state.device) return;
  // Going back with cudaSetDevice would start a context on a device that the thread never used.
  check_driver(driver().push_context(primary_context(state.device)), "cuda_exec");
  pushed_ = true;
}

// NOLINTNEXTLINE(bugprone-exception-escape): the constructor has loaded the driver, if it pushed
device_scope::~device_scope() {
  CUcontext ours = nullptr;
  if (pushed_) driver().pop_context(&ours);
}

// cudaDeviceSynchronize breaks any capture that is under way, and with driver 580 can crash it. A
// free waits for the device too, and does neither.
void wait_for_device() {
  void* token = nullptr;
  const cudaError_t status = cudaMalloc(&token, 1);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return check_cuda(cudaDeviceSynchronize(), "fence");
  }
  check_cuda(status, "fence");
  check_cuda(cudaFree(token), "fence");
}

bool is_capturing(cudaStream_t stream, std::string_view operation) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check_cuda(cudaStreamIsCapturing(stream, &capture), operation);
  return capture != cudaStreamCaptureStatusNone;
}

void refuse_capture(const cuda_state& state, std::string_view operation, std::string_view what) {
  if (state.only_records() || is_capturing(state.stream, operation))
    fail(operation, "a graph cannot capture ", what);
}

event make_event(std::string_view operation) {
  cudaEvent_t made = nullptr;
  check_cuda(cudaEventCreateWithFlags(&made, cudaEventDisableTiming), operation);
  return event(made);
}

event record_event(const cuda_exec& exec, std::string_view operation) {
  const device_scope scope(exec);
  event mark = make_event(operation);
  check_cuda(cudaEventRecord(mark.get(), exec.stream()), operation);
  return mark;
}

scratch_lease::scratch_lease(const cuda_exec& exec, std::size_t bytes)
    : state_(state_of(exec)),
      scope_(state_),
      lock_(state_.scratch_mutex),
      device_used_before_(state_.device_scratch_used),
      pinned_used_before_(state_.pinned_scratch_used) {
  if (bytes == 0) return;
  const std::size_t start = counter_bytes + device_used_before_;
  if (grow(state_.device_scratch, state_, memory_kind::device, start + bytes)) {
    check_cuda(cudaMemsetAsync(counters(), 0, counter_bytes, state_.stream), "scratch space");
  }
  data_ = static_cast<std::byte*>(state_.device_scratch.front().data) + start;
  state_.device_scratch_used += aligned_size(bytes);
}

scratch_lease::~scratch_lease() {
  state_.device_scratch_used = device_used_before_;
  state_.pinned_scratch_used = pinned_used_before_;
}

void* scratch_lease::pinned(std::size_t bytes) const {
  const std::size_t start = state_.pinned_scratch_used;
  grow(state_.pinned_scratch, state_, memory_kind::pinned, start + bytes);
  state_.pinned_scratch_used += aligned_size(bytes);
  return static_cast<std::byte*>(state_.pinned_scratch.front().data) + start;
}

}  // namespace kernels::impl
