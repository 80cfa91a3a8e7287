// Repeats a method's step until it halts, and on the way serves the monitor and the history. On a
// GPU the loop runs in a graph where it can; otherwise the host drives it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "core/memory/workspace.hpp"
#include "solve/krylov/iteration.hpp"
#ifdef __CUDACC__
#include "core/parallel/loop_cuda.hpp"
#endif

namespace kernels::impl::krylov {

namespace cuda_tuning {
/// Where steps are cheap, going round the graph's loop costs more than a few steps past its end.
inline constexpr int cheap_steps_per_trip = 4;
inline constexpr std::int64_t most_cheap_rows = 1 << 19;
static_assert(history_ring % cheap_steps_per_trip == 0);
/// Steps past the end cost their products, so the host's batches stay a small share of those done.
inline constexpr std::int64_t done_per_batched_step = 8, most_batched_steps = 32;
}  // namespace cuda_tuning

/// What the driver may assume of a step.
struct step_kind {
  bool fits_graph = false;
  /// The step waits for the instance, so nothing is gained by enqueuing several.
  bool waits = false;
  bool has_cheap_preconditioner = false;
  std::int64_t rows = 0;
};

template <class Memory>
class loop_driver {
  using exec_type = typename Memory::exec;

 public:
  /// Enqueues one iteration on the instance that it is given.
  using step_function = std::function<void(const exec_type&)>;

  loop_driver(const exec_type& exec, const solver_options& options)
      : monitor_interval(options.monitor_interval),
        ring_(exec, "solver history", options.keep_history ? history_ring : 0) {}

  /// For the length of one solve.
  void begin(const solve_monitor& monitor, std::int64_t column) {
    monitor_ = &monitor;
    column_ = column;
    history.clear();
  }

  /// A first state that pauses for the monitor, and writes the history.
  iteration_state watched(iteration_state first) {
    if (*monitor_) first.pause_interval = monitor_interval;
    if (ring_.size() > 0) first.history = ring_.data();
    return first;
  }

  /// `state` is where the steps keep theirs, which began as `seen`. Waits.
  iteration_state run(const exec_type& exec, const iteration_state* state, iteration_state seen,
                      const step_function& step, [[maybe_unused]] step_kind kind) {
#ifdef __CUDACC__
    loop_.expect_change();
#endif
    while (seen.running()) {
#ifdef __CUDACC__
      enqueue_steps(exec, state, seen, step, kind);
#else
      if (state->running()) step(exec);
#endif
      seen = look(exec, state, seen);
    }
    return seen;
  }

  /// Reads the state, and reports what has happened since `before`. Waits.
  iteration_state look(const exec_type& exec, const iteration_state* state,
                       const iteration_state& before) {
    iteration_state now =
        Memory::kind == memory_kind::host ? *state : fetch<Memory>(exec, "solver", state);
    if (now.history != nullptr && now.goes_on == 0) read_history(exec, now);
    if (now.iterations == before.iterations || now.iterations % now.pause_interval != 0) return now;
    const bool goes_on = (*monitor_)({now.iterations, now.residual * now.to_relative, column_});
    if (!goes_on && (now.running() || now.reason == halt::reached_target))
      now.reason = halt::stopped;
    return now;
  }

  std::size_t bytes() const { return bytes_of(ring_); }

  std::int64_t monitor_interval;
  std::vector<double> history;  ///< of this solve's iterations

 private:
  /// What has not been read lies in one piece of the ring, but for a last entry at its start.
  void read_history(const exec_type& exec, const iteration_state& seen) {
    while (std::ssize(history) < seen.iterations) {
      const std::int64_t first = (std::ssize(history) + 1) % history_ring;
      const std::vector<double> part =
          download(exec, "solver", seen.history + first,
                   std::min(seen.iterations - std::ssize(history), history_ring - first));
      history.insert(history.end(), part.begin(), part.end());
    }
  }

#ifdef __CUDACC__
  void enqueue_steps(const exec_type& exec, const iteration_state* state,
                     const iteration_state& seen, const step_function& step, step_kind kind) {
    const std::int64_t done = seen.iterations;
    if (kind.fits_graph) {
      // Only a trip's end can pause, so trips must be in step with the pauses.
      const int trip = steps_per_trip(seen, kind);
      const auto take_trip = [&](const cuda_exec& on) {
        for (auto i = done % trip; i < trip; ++i) step(on);
      };
      if (done % trip != 0) return take_trip(exec);
      if (loop_.run(exec, "solver loop", &state->goes_on, take_trip)) return;
    }
    const std::int64_t ahead =
        std::min(done / cuda_tuning::done_per_batched_step, cuda_tuning::most_batched_steps);
    const std::int64_t batch = std::min(
        {kind.waits ? 1 : std::max<std::int64_t>(1, ahead), seen.limit - done,
         seen.pause_interval - done % seen.pause_interval, history_ring - done % history_ring});
    for (std::int64_t i = 0; i < batch; ++i) step(exec);
  }

  static int steps_per_trip(const iteration_state& seen, step_kind kind) {
    constexpr int steps = cuda_tuning::cheap_steps_per_trip;
    const bool are_cheap =
        kind.rows <= cuda_tuning::most_cheap_rows && kind.has_cheap_preconditioner;
    const bool fits_pauses = seen.pause_interval == INT64_MAX || seen.pause_interval % steps == 0;
    return are_cheap && fits_pauses ? steps : 1;
  }

  device_loop loop_;
#endif

  vector<double, Memory> ring_;
  const solve_monitor* monitor_ = nullptr;
  std::int64_t column_ = 0;
};

}  // namespace kernels::impl::krylov
