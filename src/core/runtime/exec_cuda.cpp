#include <memory>
#include <utility>

#include <kernels/core/partition.hpp>

#include "core/message.hpp"
#include "core/runtime/activity.hpp"
#include "core/runtime/architectures_cuda.hpp"
#include "core/runtime/calls_cuda.hpp"
#include "core/runtime/green_context_cuda.hpp"

namespace kernels {
namespace {

impl::cuda_settings whole_device(int device) {
  const int count = impl::count_devices();
  if (device < 0 || device >= count) {
    impl::fail("cuda_exec", "there is no device ", device, "; this machine has 0 to ", count - 1);
  }
  if (const std::string reason = impl::missing_code_reason(device); !reason.empty())
    impl::fail<device_error>("cuda_exec", reason);
  impl::cuda_settings settings;
  settings.device = device;
  impl::check_cuda(
      cudaDeviceGetAttribute(&settings.concurrency, cudaDevAttrMultiProcessorCount, device),
      "cuda_exec");
  return settings;
}

void confine(impl::cuda_settings& settings, std::shared_ptr<const impl::green_context> partition) {
  settings.concurrency = partition->multiprocessors;
  settings.partition = std::move(partition);
}

cuda_exec with_new_stream(const impl::cuda_settings& settings) {
  auto state = std::make_unique<impl::cuda_state>(settings);
  const impl::device_scope scope(*state);
  if (settings.partition) {
    state->stream = settings.partition->create_stream();
  } else {
    impl::check_cuda(cudaStreamCreateWithFlags(&state->stream, cudaStreamNonBlocking), "cuda_exec");
  }
  state->owns_stream = true;
  impl::forget_deferred_fault(*state);
  return impl::make_exec<cuda_exec>(std::move(state));
}

}  // namespace

cuda_exec::cuda_exec() : cuda_exec(impl::current_device()) {}

cuda_exec::cuda_exec(int device) : cuda_exec(with_new_stream(whole_device(device))) {}

cuda_exec cuda_exec::borrow(CUstream_st* stream) { return borrow(stream, impl::current_device()); }

cuda_exec cuda_exec::borrow(CUstream_st* stream, int device) {
  if (stream == cudaStreamPerThread) {
    impl::fail("borrow",
               "cudaStreamPerThread is another stream in each thread, so no fence could "
               "rely on it: create a stream, and borrow that");
  }
  impl::cuda_settings settings = whole_device(device);
  if (auto partition = impl::green_context::of(stream)) confine(settings, std::move(partition));
  auto state = std::make_unique<impl::cuda_state>(settings);
  state->stream = stream;
  return impl::make_exec<cuda_exec>(std::move(state));
}

CUstream_st* cuda_exec::stream() const noexcept {
  const impl::cuda_state& state = impl::state_of(*this);
  if (state.record != nullptr) state.record->has_lent_stream = true;
  return state.stream;
}

int cuda_exec::device() const noexcept { return impl::state_of(*this).device; }

void cuda_exec::fence(std::string_view label) const {
  impl::cuda_state& state = impl::state_of(*this);
  const impl::device_scope scope(state);
  {
    const impl::activity reported(event_kind::fence, label, state);
    impl::check_cuda(cudaStreamSynchronize(stream()), label);
  }
  state.held.release_finished();
  impl::throw_deferred_fault(state);
}

void cuda_exec::wait_for(const cuda_exec& other) const {
  if (stream() == other.stream() && device() == other.device()) return;
  const impl::event done = impl::record_event(other, "wait_for");
  const impl::device_scope scope(*this);
  impl::check_cuda(cudaStreamWaitEvent(stream(), done.get()), "wait_for");
}

cuda_exec detail::attach_allocator(const cuda_exec& exec, memory_kind kind,
                                   allocate_function allocate, deallocate_function deallocate) {
  const impl::device_scope scope(exec);
  impl::cuda_settings settings = impl::state_of(exec).settings();
  settings.set_allocator(kind, std::move(allocate), std::move(deallocate));
  auto state = std::make_unique<impl::cuda_state>(settings);
  state->stream = exec.stream();
  state->stream_owner = exec;
  return impl::make_exec<cuda_exec>(std::move(state));
}

std::vector<cuda_exec> partition_space(const cuda_exec& exec, const std::vector<double>& weights) {
  detail::check_weights(weights);
  const impl::device_scope scope(exec);
  impl::cuda_settings settings = impl::state_of(exec).settings();
  const auto contexts =
      impl::green_context::divide(exec.device(), settings.partition.get(), weights);
  settings.shares_processors |= contexts.empty() && weights.size() > 1;

  std::vector<cuda_exec> parts;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (!contexts.empty()) confine(settings, contexts[i]);
    parts.push_back(with_new_stream(settings));
    parts.back().wait_for(exec);
  }
  return parts;
}

}  // namespace kernels
