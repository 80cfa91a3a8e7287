#include "core/cuda_runtime.hpp"
#include "core/use_guard.hpp"

namespace kernels::impl {

turn<cuda_exec>::turn(const cuda_exec& exec, use_guard& guard)
    : exec_(exec), guard_(guard), lock_(guard.mutex) {
  const char* const label = "taking turns";
  const cuda_state& state = state_of(exec);
  if (state.record != nullptr) state.record->guards.push_back(&guard);
  if (state.only_records()) return;
  const device_scope scope(state);
  if (is_capturing(state.stream, label)) return;  // whoever launches the graph orders it
  unsigned long long stream = 0;
  check_cuda(cudaStreamGetId(state.stream, &stream), label);
  if (!guard.last_end) {
    guard.last_end = make_event(label);
  } else if (stream != guard.last_stream) {
    check_cuda(cudaStreamWaitEvent(state.stream, guard.last_end.get()), label);
  }
  guard.last_stream = stream;
  is_ordered_ = true;
}

// The event is recorded now, since a borrowed stream may be gone by the next turn.
turn<cuda_exec>::~turn() {
  if (!is_ordered_) return;
  // It fails only after a sticky fault, which the next call reports.
  if (cudaEventRecord(guard_.last_end.get(), state_of(exec_).stream) != cudaSuccess)
    cudaGetLastError();
}

}  // namespace kernels::impl
