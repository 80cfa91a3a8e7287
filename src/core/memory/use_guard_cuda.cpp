#include "core/memory/use_guard.hpp"
#include "core/runtime/calls_cuda.hpp"

namespace kernels::impl {
namespace {

void follow_last_turn(cudaStream_t stream, use_guard& guard, const char* label) {
  unsigned long long id = 0;
  check_cuda(cudaStreamGetId(stream, &id), label);
  if (!guard.last_end) {
    guard.last_end = make_event(label);
  } else if (id != guard.last_stream) {
    check_cuda(cudaStreamWaitEvent(stream, guard.last_end.get()), label);
  }
  guard.last_stream = id;
}

}  // namespace

turn<cuda_exec>::turn(const cuda_exec& exec, use_guard& guard)
    : exec_(exec), guard_(guard), lock_(guard.mutex) {
  const char* const label = "taking turns";
  const cuda_state& state = state_of(exec);
  const device_scope scope(state);
  // Whoever launches a graph orders it.
  is_ordered_ = !state.only_records() && !is_capturing(state.stream, label);
  if (is_ordered_) follow_last_turn(state.stream, guard, label);
  // An object that another one owns needs no turn of its own in a graph.
  if (state.record != nullptr && state.record->open_turns++ == 0)
    state.record->guards.push_back(&guard);
}

// The event is recorded now, since a borrowed stream may be gone by the next turn.
turn<cuda_exec>::~turn() {
  if (launch_record* const record = state_of(exec_).record) --record->open_turns;
  if (!is_ordered_) return;
  // It fails only after a sticky fault, which the next call reports.
  try {
    const device_scope scope(exec_);
    check_cuda(cudaEventRecord(guard_.last_end.get(), state_of(exec_).stream), "taking turns");
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace kernels::impl
