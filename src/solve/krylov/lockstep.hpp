// Several right-hand sides, whose methods take their steps together. Each keeps its own vectors and
// scalars. A step is cut at its products, and each product is then taken for all columns at once.
// Only the first pass is shared, and only while enough of the columns are running.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>

#include "solve/krylov/context.hpp"

namespace kernels::impl::krylov {

inline constexpr int most_shared_columns = 8;

/// Whether the loop goes on without the host: enough columns are running, and none has paused.
struct poll_columns {
  const std::byte* first_state;
  std::int64_t stride;
  int count, least_running;
  int* goes_on;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const {
    int running = 0, paused = 0;
    for (int c = 0; c < count; ++c) {
      const auto& state = *reinterpret_cast<const iteration_state*>(first_state + c * stride);
      running += state.running() ? 1 : 0;
      paused += state.running() && state.goes_on == 0 ? 1 : 0;
    }
    *goes_on = running >= least_running && paused == 0 ? 1 : 0;
  }
};

struct halt_column {
  iteration_state* state;
  halt reason;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const { state->stop(reason); }
};

template <class Method, class T, class Space>
class lockstep {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using memory = workspace_of<Space>;

 public:
  /// All columns are carved alike, so each of a method's vectors is a column of one matrix.
  struct column {
    column(const exec_type& exec, const solver_options& options, carver& block, method_shape shape,
           bool has_weights)
        : method(block, shape),
          unweighted(block.take<scalar>(has_weights ? shape.rows : 0)),
          driver(exec, options) {}

    Method method;
    scalar* unweighted;
    loop_driver<memory> driver;
    iteration_state seen{};
  };

  static std::int64_t bytes_per_column(method_shape shape, bool has_weights) {
    carver counting(nullptr, alignment);
    const Method method(counting, shape);
    counting.take<scalar>(has_weights ? shape.rows : 0);
    return counting.used();
  }

  lockstep(const exec_type& exec, const char* name, const solver_options& options,
           method_shape shape, int width, bool has_weights)
      : stride_(bytes_per_column(shape, has_weights)),
        has_weights_(has_weights),
        block_(exec, name, stride_ * width),
        goes_on_(exec, name, 1) {
    carver block(block_.data(), alignment);
    for (int c = 0; c < width; ++c) columns.emplace_back(exec, options, block, shape, has_weights);
  }

  bool suits(int width, bool has_weights) const {
    return std::ssize(columns) >= width && (has_weights_ || !has_weights);
  }
  std::size_t bytes() const {
    return bytes_of(block_, goes_on_) + columns.size() * columns.front().driver.bytes();
  }

  /// The first `count` columns have started, as `seen` says. It leaves the last few running. Waits.
  void iterate(system_context<T, Space>& context, int count) {
    const exec_type& exec = context.exec();
    const int least_running = std::max(2, count / 3 + 1);
    const auto step = [&](const exec_type& on) {
      take_step(context, on, count);
      if (Space::kind == memory_kind::host) return;
      for_each(on, "solver columns", 1,
               poll_columns{reinterpret_cast<const std::byte*>(state_of(0)), stride_, count,
                            least_running, goes_on_.data()});
    };
#ifdef __CUDACC__
    loop_.expect_change();
#endif
    // An operator may allocate at its first call with several columns, so no graph holds that one.
    for ([[maybe_unused]] bool is_first = true; running(count) >= least_running; is_first = false) {
#ifdef __CUDACC__
      if (is_first || !context.fits_graph() ||
          !loop_.run(exec, "solver loop", goes_on_.data(), step))
        step(exec);
#else
      step(exec);
#endif
      for (int c = 0; c < count; ++c) look(exec, c);
    }
  }

  std::deque<column> columns;

 private:
  static constexpr std::int64_t alignment = 256;

  column& at(int c) { return columns[static_cast<std::size_t>(c)]; }
  iteration_state* state_of(int c) { return at(c).method.scalars; }
  int running(int count) {
    return static_cast<int>(std::count_if(columns.begin(), columns.begin() + count,
                                          [](const column& own) { return own.seen.running(); }));
  }

  void look(const exec_type& exec, int c) {
    column& own = at(c);
    if (!own.seen.running()) return;
    own.seen = own.driver.look(exec, state_of(c), own.seen);
    if (own.seen.reason == halt::stopped)
      for_each(exec, "solver columns", 1, halt_column{state_of(c), halt::stopped});
  }

  void take_step(system_context<T, Space>& context, const exec_type& on, int count) {
    for (int stretch = 0;; ++stretch) {
      std::optional<typename system_context<T, Space>::product> next;
      for (int c = count - 1; c >= 0; --c)
        next = context.take_stretch(on, at(c).method, stretch, at(c).unweighted);
      if (!next) return;
      context.take_product(on, *next, count, stride_ / std::int64_t{sizeof(scalar)});
    }
  }

  std::int64_t stride_;
  bool has_weights_;
  vector<std::byte, memory> block_;
  vector<int, memory> goes_on_;
#ifdef __CUDACC__
  device_loop loop_;
#endif
};

}  // namespace kernels::impl::krylov
