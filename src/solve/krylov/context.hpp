// The context of iteration.hpp for one large system: each piece of vector work is a kernel on the
// instance. The loop runs in a graph where it can, and is otherwise driven from the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/checks.hpp"
#include "solve/access.hpp"
#include "solve/krylov/orthogonalization.hpp"
#include "solve/preconditioner.hpp"
#include "sparse/spmv/stored_matrix.hpp"
#ifdef __CUDACC__
#include "core/parallel/loop_cuda.hpp"
#endif

namespace kernels::impl::krylov {

namespace cuda_tuning {
inline constexpr int cheap_steps_per_trip = 4;
inline constexpr std::int64_t most_cheap_rows = 1 << 19;
static_assert(history_ring % cheap_steps_per_trip == 0);
}  // namespace cuda_tuning

/// With a hook, one launch leaves its sum in `shared`, and a second one finishes with the total.
template <class Element>
struct hookable : Element {
  sum_of<Element>* shared;
  bool has_total;
  KERNELS_HOST_DEVICE void finish(const sum_of<Element>& sum) const {
    if (shared != nullptr && !has_total) {
      *shared = sum;
    } else {
      Element::finish(has_total ? *shared : sum);
    }
  }
};

template <class T>
struct apply_weight {
  const part_t<T>* weights;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { y[i] *= weights[i]; }
};

/// y = W⁻¹·x, times a diagonal unless that is null.
template <class T>
struct remove_weight {
  const part_t<T>* weights;
  const T *diagonal, *x;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T plain = x[i] / weights[i];
    y[i] = diagonal == nullptr ? plain : diagonal[i] * plain;
  }
};

template <class T, class Space>
class system_context {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using memory = workspace_of<Space>;
  using access = detail::solver_access;

 public:
  using op = linear_operator<T, Space>;

  /// `restart` is 0 for a method without a basis.
  system_context(const exec_type& exec, op a, const op* m, solver_options options, int restart)
      : a_(std::move(a)),
        m_(m == nullptr ? std::nullopt : std::optional(*m)),
        options_(std::move(options)),
        reducer_(exec, rows()),
        basis_products_(exec, rows(), restart),
        shared_sums_(exec, "solver sums", sizeof(totals<3>) / sizeof(double)),
        history_ring_(exec, "solver history", options_.keep_history ? history_ring : 0) {
    reduce(exec, "solver norm", 0,
           dense::square_term<scalar>{});  // so that no solve grows scratch space
  }

  /// For the length of one solve.
  void begin(const exec_type& exec, const solve_monitor& monitor, std::int64_t column) {
    exec_ = &exec;
    monitor_ = &monitor;
    column_ = column;
    const auto diagonal = m_ ? access::diagonal_of(*m_) : vector_view<const T, Space>();
    if (diagonal.size() != 0 && diagonal.size() != rows()) {
      fail("solve", "A has ", rows(), " rows, but the preconditioner was replaced by one of ",
           diagonal.size());
    }
    diagonal_ = diagonal.size() == 0 ? nullptr : reinterpret_cast<const scalar*>(diagonal.data());
    if (has_hook()) diagonal_ = nullptr;  // fusing joins sums, and other processes might not
    weights_ = nullptr;
    has_weighted_rows_ = false;
    history.clear();
  }
  /// After `begin`. With an M, `extra` is room for a vector; without, it is null or a diagonal that
  /// takes M's place.
  void weigh_rows(const real_t<T>* weights, scalar* extra) {
    weights_ = weights;
    unweighted_ = extra;
    if (weights != nullptr && !m_) diagonal_ = extra;
  }
  void apply_weights_to_rows(bool applies) { has_weighted_rows_ = applies; }

  const exec_type& exec() const { return *exec_; }
  const solver_options& options() const { return options_; }
  std::int64_t rows() const { return a_.rows(); }
  detail::stored_matrix<T, Space>* stored_matrix() const { return access::stored_of(a_); }
  bool has_hook() const { return static_cast<bool>(options_.sum_across_processes); }
  bool has_preconditioner() const { return m_.has_value(); }
  bool is_preconditioned() const { return m_ || diagonal_ != nullptr; }
  const scalar* diagonal() const { return diagonal_; }
  const real_t<T>* weights() const { return weights_; }

  void multiply_exactly(strided<const scalar> x, scalar* y) const {
    auto* const stored = stored_matrix();
    if (stored == nullptr) return apply(a_, x, y);
    stored->multiply_exactly(exec(), as_view(x), as_view(y));
  }
  /// With weights in the rows, these two are W·A and (W·M)⁻¹.
  void multiply(strided<const scalar> x, scalar* y) const {
    apply(a_, x, y);
    if (has_weighted_rows_) each("row weights", apply_weight<scalar>{weights_, y});
  }
  const scalar* precondition(const scalar* x, scalar* y) const {
    if (!m_) return x;
    if (has_weighted_rows_) {
      each("row weights",
           remove_weight<scalar>{weights_, diagonal_, x, diagonal_ == nullptr ? unweighted_ : y});
      if (diagonal_ != nullptr) return y;
      x = unweighted_;
    }
    apply(*m_, {x, 1}, y);
    return y;
  }

  template <class Element>
  void each(const char* label, const Element& element) const {
    for_each(exec(), label, rows(), element);
  }
  template <class Element>
  void once(const char* label, const Element& element) const {
    for_each(exec(), label, 1, element);
  }
  template <class Element>
  void sum(const char* label, const Element& element) {
    using total = sum_of<Element>;
    static_assert(sizeof(total) <= sizeof(totals<3>));
    auto* const shared = has_hook() ? reinterpret_cast<total*>(shared_sums_.data()) : nullptr;
    reducer_.run(exec(), label, rows(), hookable<Element>{element, shared, false});
    if (!has_hook()) return;
    constexpr std::int64_t bytes = sizeof(total);
    add_across_processes(shared_sums_.data(), bytes / sizeof(double));
    reducer_.run(exec(), label, 0, hookable<Element>{element, shared, true});
  }
  /// Waits.
  template <class Element>
  double norm(const Element& squares) const {
    const dense::sum_of_squares own = reduce(exec(), "solver norm", rows(), squares);
    double parts[] = {own.tiny, own.middle, own.huge};
    if (has_hook()) options_.sum_across_processes({parts, 3});
    return dense::sum_of_squares{parts[0], parts[1], parts[2]}.value();
  }

  /// On any process.
  bool holds_anywhere(bool holds) const {
    double count = holds ? 1 : 0;
    if (has_hook()) options_.sum_across_processes({&count, 1});
    return count > 0;
  }

  void project(krylov_basis<scalar> basis, const scalar* w, scalar* h) {
    basis_products_.project(exec(), basis, w, h);
    if (!has_hook()) return;
    add_across_processes(
        reinterpret_cast<real_t<T>*>(h),
        fetch<memory>(exec(), "solver sums", basis.width) * (complex_number<T> ? 2 : 1));
  }
  void subtract(krylov_basis<scalar> basis, const scalar* h, scalar* w) const {
    basis_products_.subtract(exec(), basis, h, w);
  }

  /// Runs the method until it halts. Waits.
  template <class Method>
  iteration_state iterate(Method& method, iteration_state first) {
    if (*monitor_) first.pause_interval = options_.monitor_interval;
    if (options_.keep_history) first.history = history_ring_.data();
    return iterate_unwatched(method, first);
  }
  template <class Method>
  iteration_state iterate_unwatched(Method& method, const iteration_state& first) {
    method.start(*this, first);
    return run(method.scalars, first, [&] { method.step(*this); });
  }

  /// Waits.
  template <class Value>
  std::vector<Value> download(const Value* values, std::int64_t count) const {
    std::vector<Value> copied(static_cast<std::size_t>(count));
    copy(exec(), vector_view<const Value, memory>(values, count),
         vector_view<Value, host_space>(copied.data(), count));
    exec().fence("solver");
    return copied;
  }

  void update_matrix(const exec_type& exec) const { access::update_values(exec, a_); }
  /// `missed` is the hash of values that the caller did not announce.
  void update_preconditioner(const exec_type& exec, std::optional<std::uint64_t> missed) const {
    if (!m_) return;
    const auto* const ours = access::preconditioner_of(*m_);
    if (ours == nullptr || !missed) return access::update_values(exec, *m_);
    alive("preconditioner", access::engine_of(*ours)).update_values(exec, missed);
  }
  std::string describe_preconditioner() const { return m_ ? access::describe(*m_) : ""; }
  std::size_t bytes() const {
    return reducer_.workspace_bytes() + basis_products_.bytes() +
           bytes_of(shared_sums_, history_ring_);
  }

  std::vector<double> history;  ///< of this solve's iterations
  bool may_capture = true;
  std::int64_t least_batch = 1;  ///< the steps between two waits, without a graph

 private:
  vector_view<const T, Space> as_view(strided<const scalar> x) const {
    return {reinterpret_cast<const T*>(x.data), rows(), x.stride};
  }
  vector_view<T, Space> as_view(scalar* y) const { return {reinterpret_cast<T*>(y), rows()}; }
  void apply(const op& what, strided<const scalar> x, scalar* y) const {
    what.apply(exec(), as_view(x), as_view(y));
  }

  template <class Real>
  void add_across_processes(Real* sums, std::int64_t count) const {
    if (count == 0) return;
    std::vector<Real> own = download(sums, count);
    std::vector<double> all(own.begin(), own.end());
    options_.sum_across_processes({all.data(), count});
    std::ranges::transform(all, own.begin(), [](double sum) { return static_cast<Real>(sum); });
    copy(exec(), vector_view<const Real, host_space>(own.data(), count),
         vector_view<Real, memory>(sums, count));
    exec().fence("solver sums");
  }

  iteration_state run(const iteration_state* state, iteration_state seen,
                      const std::function<void()>& step) {
    forget_graph();
    while (seen.running()) {
      const std::int64_t done = seen.iterations;
      seen = take_steps(state, seen, step);
      if (seen.history != nullptr && seen.goes_on == 0) read_history(seen);
      if (seen.iterations == done || seen.iterations % seen.pause_interval != 0) continue;
      const bool goes_on =
          (*monitor_)({seen.iterations, seen.residual * seen.to_relative, column_});
      if (!goes_on && (seen.running() || seen.reason == halt::reached_target))
        seen.reason = halt::stopped;
    }
    return seen;
  }

  /// What has not been read lies in one piece of the ring, but for a last entry at its start.
  void read_history(const iteration_state& seen) {
    while (std::ssize(history) < seen.iterations) {
      const std::int64_t first = (std::ssize(history) + 1) % history_ring;
      const std::vector<double> part =
          download(seen.history + first,
                   std::min(seen.iterations - std::ssize(history), history_ring - first));
      history.insert(history.end(), part.begin(), part.end());
    }
  }

#ifdef __CUDACC__
  iteration_state take_steps(const iteration_state* state, const iteration_state& seen,
                             const std::function<void()>& step) {
    enqueue_steps(state, seen, step);
    return fetch<memory>(exec(), "solver", state);
  }

  void enqueue_steps(const iteration_state* state, const iteration_state& seen,
                     const std::function<void()>& step) {
    const std::int64_t done = seen.iterations;
    if (may_capture && options_.use_cuda_graph && !has_hook() && access::is_capturable(a_) &&
        (!m_ || access::is_capturable(*m_))) {
      // Only a trip's end can pause, so trips must be in step with the pauses.
      const int trip = steps_per_trip(seen);
      const exec_type& own = exec();
      const auto take_trip = [&](const cuda_exec& on) {
        exec_ = &on;
        for (auto i = done % trip; i < trip; ++i) step();
        exec_ = &own;
      };
      if (done % trip != 0) return take_trip(own);
      if (loop_.run(own, "solver loop", &state->goes_on, take_trip)) return;
      exec_ = &own;
    }
    // Steps past the end cost their products, so they stay a small share of the work done.
    const std::int64_t batch =
        std::min({has_hook() ? 1 : std::max(least_batch, std::min<std::int64_t>(done / 8, 32)),
                  seen.limit - done, seen.pause_interval - done % seen.pause_interval,
                  history_ring - done % history_ring});
    for (std::int64_t i = 0; i < batch; ++i) step();
  }

  /// Where steps are cheap, going round the loop costs more than a few steps past its end.
  int steps_per_trip(const iteration_state& seen) const {
    constexpr int steps = cuda_tuning::cheap_steps_per_trip;
    const bool are_cheap = rows() <= cuda_tuning::most_cheap_rows && (!m_ || diagonal_ != nullptr);
    return are_cheap && (seen.pause_interval == INT64_MAX || seen.pause_interval % steps == 0)
               ? steps
               : 1;
  }

  void forget_graph() { loop_.expect_change(); }

  device_loop loop_;
#else
  static void forget_graph() {}
  static iteration_state take_steps(const iteration_state* state, const iteration_state& /*seen*/,
                                    const std::function<void()>& step) {
    if (state->running()) step();
    return *state;
  }
#endif

  op a_;
  std::optional<op> m_;
  solver_options options_;
  reducer<Space> reducer_;
  basis_products<exec_type, scalar> basis_products_;
  vector<double, memory> shared_sums_, history_ring_;

  const exec_type* exec_ = nullptr;
  const solve_monitor* monitor_ = nullptr;
  std::int64_t column_ = 0;
  const scalar* diagonal_ = nullptr;
  const real_t<T>* weights_ = nullptr;
  bool has_weighted_rows_ = false;
  scalar* unweighted_ = nullptr;
};

}  // namespace kernels::impl::krylov
