#include "core/runtime/state_cuda.hpp"

#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {

// Failures are ignored: at exit the runtime may be gone already.
cuda_state::~cuda_state() {
  const bool is_inherited = made_at_fork_depth != fork_depth();
  std::optional<capture_scope> capture;
  if (!is_inherited) capture.emplace();
  held.release_all(is_inherited);
  device_scratch.clear();
  pinned_scratch.clear();
  if (!owns_stream || is_inherited) return;
  if (partition) {  // the green context may go next
    const activity reported(event_kind::fence, "end of a part", *this);
    cudaStreamSynchronize(stream);
  }
  cudaStreamDestroy(stream);
}

void held_buffers::keep(const cuda_exec& exec, detail::buffer& memory) {
  const device_scope scope(exec);
  release_finished();
  event done = record_event(exec, "copy");
  const std::scoped_lock lock(mutex_);
  entry& kept = entries_.emplace_back();  // first, since it may throw
  kept = {std::move(done), std::move(memory)};
}

void held_buffers::release_finished() {
  std::list<entry> finished;  // freed after the lock, since that runs the caller's callbacks
  const std::scoped_lock lock(mutex_);
  while (!entries_.empty()) {
    if (cudaEventQuery(entries_.front().done.get()) != cudaSuccess) {
      cudaGetLastError();  // or the next launch would report "not ready"
      break;
    }
    finished.splice(finished.end(), entries_, entries_.begin());
  }
}

void held_buffers::release_all(bool in_forked_child) {
  for (entry& waiting : entries_) {
    if (in_forked_child) {
      waiting.done.release();  // NOLINT(bugprone-unused-return-value): the event is the parent's
    } else {
      cudaEventSynchronize(waiting.done.get());
    }
  }
  entries_.clear();
}

}  // namespace kernels::impl
