// The engine of every iterative solver. It keeps the operators in step with the caller's matrix,
// weighs the rows, and has a method solve for each column.
#pragma once

#include <algorithm>
#include <atomic>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernels/dense/vector.hpp>

#include "core/runtime/memory.hpp"
#include "solve/krylov/checks.hpp"
#include "solve/krylov/context.hpp"
#include "solve/krylov/lockstep.hpp"
#include "solve/krylov/passes.hpp"
#include "solve/krylov/spectrum.hpp"
#include "solve/krylov/weight_survey.hpp"
#include "solve/sole_call.hpp"
#include "solve/solver.hpp"

namespace kernels::impl::krylov {

template <class T, class Space>
void check_operators(const std::string& name, const system_operators<T, Space>& system) {
  const auto& [a, m] = system;
  if (a.rows() < 0) fail(name, "the operator's order is ", a.rows());
  // So that no workspace's size can wrap.
  if (a.rows() > std::int64_t{1} << 42)
    fail<size_error>(name, "the operator's order is ", a.rows(), ", and the limit is 2^42");
  check_square(name, a.rows(), a.cols());
  if (m && (m->rows() != a.rows() || m->cols() != a.rows())) {
    fail(name, "A is ", a.rows(), " x ", a.cols(), ", but the preconditioner is ", m->rows(), " x ",
         m->cols());
  }
}

/// Allocates `block`, and returns the method that lives in it.
template <class Memory, class Carve>
auto carved(const typename Memory::exec& exec, const char* label, vector<std::byte, Memory>& block,
            const Carve& carve) {
  constexpr std::int64_t alignment = 256;
  carver counting(nullptr, alignment);
  carve(counting);
  // A GPU may apply an operator to vectors that a halted method never wrote. On the host, the first
  // write places the pages.
  if (Memory::kind == memory_kind::host) {
    make_room(exec, block, label, counting.used());
  } else {
    block = {exec, label, counting.used()};
  }
  carver memory(block.data(), alignment);
  return carve(memory);
}

template <class T, class Space>
class iterative_engine : public detail::solver_engine<T, Space> {
  using base = detail::solver_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  /// The operators and options have been checked. `restart` is 0 for a method without a basis.
  iterative_engine(const exec_type& exec, method_info info,
                   const system_operators<T, Space>& system, const solver_options& options,
                   int restart)
      : info_(std::move(info)),
        goal_(checked_goal<T>(
            name(), {options.tolerance, options.absolute_tolerance, options.max_iterations})),
        context_(exec, system, options, restart) {
    if (auto* const stored = context_.stored_matrix()) followed_ = stored->version();
  }

  std::vector<solve_result> solve(const exec_type& exec, input b, output x,
                                  detail::first_guess guess, const solve_monitor& monitor) final {
    check_operands(b, x);
    const sole_call only(name(), is_busy_);
    follow_matrix(exec, false);
    context_.begin(exec, monitor, 0);
    survey_.update(context_, followed_.values_hash, lend_vectors());
    if (guess == detail::first_guess::none) fill(exec, x, T{});

    std::vector<solve_result> results(static_cast<std::size_t>(b.extent(1)));
    const columns_job job{exec, b, x, monitor, results.data()};
    for (std::int64_t j = solve_together(job); j < b.extent(1); ++j) {
      begin_column(job, j);
      job.results[j] = solve_column(b.column(j), x.column(j));
    }
    for (std::int64_t j = 0; j < b.extent(1) && guess == detail::first_guess::none; ++j) {
      if (job.results[j].status == solve_status::non_finite)
        fill(exec, x.column(j), T{std::numeric_limits<real_t<T>>::quiet_NaN()});
    }
    return results;
  }

  void set_tolerances(double tolerance, double absolute_tolerance,
                      std::int64_t max_iterations) final {
    goal_ = checked_goal<T>(name(), {tolerance, absolute_tolerance, max_iterations});
  }
  void set_monitor_interval(std::int64_t iterations) final {
    context_.driver.monitor_interval = iterations;
  }
  void update_values(const exec_type& exec) final {
    const sole_call only(name(), is_busy_);
    follow_matrix(exec, true);
  }

  std::int64_t rows() const final { return context_.rows(); }
  std::size_t bytes() const override {
    return bytes_of(block_) + context_.bytes() + survey_.bytes();
  }
  std::string describe() const final {
    const std::string inner = this->describe_preconditioner();
    return concat(name(), ": ", bytes(), " bytes", inner.empty() ? "" : "\nwith ", inner);
  }
  std::string describe_preconditioner() const override {
    return system().m ? system().m->describe() : "";
  }
  bool uses(const void* slot) const override {
    return system().a.engine().uses(slot) || (system().m && system().m->engine().uses(slot));
  }

 protected:
  using lent_vectors = typename weight_survey<T, Space>::lent_vectors;

  struct columns_job {
    const exec_type& exec;
    input b;
    output x;
    const solve_monitor& monitor;
    solve_result* results;
  };

  virtual lent_vectors lend_vectors() = 0;
  /// Returns how many of the first columns it has solved.
  virtual std::int64_t solve_together(const columns_job& /*job*/) { return 0; }
  virtual solve_result solve_column(vector_view<const T, Space> b, vector_view<T, Space> x) = 0;
  /// `missed` is the hash of values that the caller did not announce.
  virtual void update_preconditioner(const exec_type& exec, std::optional<std::uint64_t> missed) {
    if (!system().m) return;
    if (missed) return system().m->engine().catch_up(exec, *missed);
    system().m->update_values(exec);
  }
  /// Whether the preconditioner may stay as it is when the plan is given new values.
  virtual bool may_lag() const { return true; }

  template <class Method>
  lent_vectors vectors_of(const Method& method, bool may_take_diagonal) const {
    return {method.spare(), method.v.r, reinterpret_cast<real_t<T>*>(method.v.d),
            may_take_diagonal ? reinterpret_cast<real_t<T>*>(method.v.kept) : nullptr};
  }

  template <class Method>
  solve_result solve_by(Method& method, vector_view<const T, Space> b, vector_view<T, Space> x) {
    return result_of(passes(context_, method, goal_, native(b), native(x)).solve(), method);
  }

  /// The columns that are worth taking at once, with so much memory for each. A caller's operator
  /// takes one at a time anyway.
  int shared_width(std::int64_t columns, std::int64_t bytes_per_column) const {
    constexpr std::int64_t most_vectors = 300, host_memory_share = 4, small_bytes = 1 << 24;
    if (!context_.knows_entries() ||
        (system().m && (!system().m->engine().is_capturable() || system().m->engine().varies())))
      return 1;
    std::int64_t room = larger(small_bytes, most_vectors * rows() * std::int64_t{sizeof(T)});
    if (Space::kind == memory_kind::host)
      room = smaller(room, physical_bytes() / host_memory_share);
    return static_cast<int>(
        std::min<std::int64_t>({columns, most_shared_columns, room / bytes_per_column}));
  }
  bool weighs_preconditioner() const { return survey_.weights() != nullptr && system().m; }

  /// Columns from `j` on join until the group is full. Returns the next one.
  template <class Method>
  std::int64_t solve_group(const columns_job& job, std::int64_t j, int width,
                           lockstep<Method, T, Space>& group) {
    using passes_type = passes<system_context<T, Space>, Method, native_t<T, Space>>;
    std::vector<std::pair<std::int64_t, passes_type>> members;
    for (; j < job.b.extent(1) && std::ssize(members) < width; ++j) {
      auto& own = group.columns[members.size()];
      begin_column(job, j);
      passes_type joining(context_, own.method, goal_, native(job.b.column(j)),
                          native(job.x.column(j)));
      if (!joining.start()) {
        job.results[j] = result_of(joining.finish(), own.method);
        continue;
      }
      own.driver.monitor_interval = context_.driver.monitor_interval;
      own.driver.begin(job.monitor, j);
      own.seen = own.driver.watched(joining.open_pass());
      own.method.start(context_, own.seen);
      members.emplace_back(j, joining);
    }
    if (members.empty()) return j;
    begin_column(job, members.front().first);
    members.front().second.resume();
    group.iterate(context_, static_cast<int>(members.size()));
    for (auto own = group.columns.begin(); auto& [column, member] : members) {
      begin_column(job, column);
      member.resume();
      const iteration_state last = context_.go_on(own->method, own->driver, own->seen);
      context_.driver.history = std::move(own->driver.history);
      member.close_pass(last);
      job.results[column] = result_of(member.finish(), own->method);
      ++own;
    }
    return j;
  }

  template <class Method>
  solve_result result_of(const solve_outcome& end, const Method& method) {
    context_.exec().fence(name());
    solve_result result{.status = status_of(end.reason),
                        .iterations = end.iterations,
                        .relative_residual = end.relative_residual,
                        .hint = hint_for(info_, end.reason),
                        .scaled_residual = end.scaled_residual};
    if (!result.converged() && result.status != solve_status::stopped && end.iterations > 0)
      blame_unstable_preconditioner(method.spare(), method.v.r, result.hint);
    if (context_.options().keep_history) {
      result.history = std::move(context_.driver.history);
      result.history.insert(result.history.begin(), end.first_scaled_residual);
    }
    return result;
  }

  const char* name() const { return info_.name.c_str(); }
  const system_operators<T, Space>& system() const { return context_.system(); }
  /// With the tolerances as they are now.
  solver_options options() const {
    solver_options now = context_.options();
    now.tolerance = goal_.tolerance;
    now.absolute_tolerance = goal_.absolute_tolerance;
    now.max_iterations = goal_.max_iterations;
    return now;
  }

  /// Gives the method its memory.
  template <class Carve>
  auto carve_method(const exec_type& exec, const Carve& carve) {
    auto method = carved(exec, name(), block_, carve);
    exec.fence(name());  // so that any instance may solve
    return method;
  }

 private:
  void begin_column(const columns_job& job, std::int64_t j) {
    context_.begin(job.exec, job.monitor, j);
    context_.weigh_rows(survey_.largest_entry(), survey_.weights(), survey_.extra_vector());
  }

  /// A·M⁻¹ should keep a vector at about its size (Chow and Saad, 1997).
  void blame_unstable_preconditioner(native_t<T, Space>* v, native_t<T, Space>* w,
                                     std::string& hint) {
    using scalar = native_t<T, Space>;
    constexpr double most_amplification = 1e5;
    const auto& m = system().m;
    if (!m) return;
    const std::string advice = m->engine().advice_if_unstable();
    if (advice.empty() || context_.has_hook()) return;
    const auto* const weights = context_.weights();
    const double before = context_.norm(random_residual<scalar>{v, weights});
    context_.take_product(context_.exec(), {&*m, {v, 1}, w}, 1, rows());
    context_.multiply_exactly({w, 1}, v);
    const double after =
        weights == nullptr
            ? context_.norm(dense::square_term<scalar>{{v, 1}})
            : context_.norm(dense::weighted_square_term<scalar>{{v, 1}, {weights, 1}});
    if (!(after <= most_amplification * before)) hint = instability_hint(after / before, advice);
  }

  void check_operands(input b, output x) const {
    const std::int64_t n = rows();
    if (system().a.rows() != n || system().a.cols() != n) {
      fail(name(), "it was made for ", n, " rows, but A was replaced by a matrix of ",
           system().a.rows(), " x ", system().a.cols());
    }
    check_system(name(), n, n, b, x);
    if (const auto* const stored = context_.stored_matrix())
      check_disjoint(name(), "A's value array", stored->values(), "x", x);
  }

  /// Brings a plan up to date, and the preconditioner too if an `update_values` was missed.
  void follow_matrix(const exec_type& exec, bool is_announced) {
    auto* const stored = context_.stored_matrix();
    if (stored == nullptr) {
      if (is_announced) system().a.update_values(exec), update_preconditioner(exec, {});
      return;
    }
    const detail::matrix_version now = stored->follow(exec, name(), is_announced);
    // A plan that was assigned anew counts from 0.
    const bool has_missed =
        now.missed_updates != followed_.missed_updates && now.missed_updates != 0;
    if (is_announced) {
      update_preconditioner(exec, {});
    } else if (has_missed || (!may_lag() && now.values_hash != followed_.values_hash)) {
      update_preconditioner(exec, now.values_hash);
    }
    followed_ = now;
  }

  method_info info_;
  solve_goal goal_;
  system_context<T, Space> context_;
  vector<std::byte, workspace_of<Space>> block_;
  weight_survey<T, Space> survey_;
  detail::matrix_version followed_{};  ///< the plan's, when this solver last looked
  std::atomic<bool> is_busy_ = false;
};

/// The solver of one entry of the catalogue.
template <class Entry, class T, class Space>
class krylov_engine final : public iterative_engine<T, Space> {
  using base = iterative_engine<T, Space>;
  using method_type = typename Entry::template method<native_t<T, Space>>;

 public:
  using typename base::exec_type;

  static std::unique_ptr<detail::solver_engine<T, Space>> make(
      const exec_type& exec, const system_operators<T, Space>& system,
      const solver_options& options) {
    const std::string name = Entry::info().name;
    check_options(name, options);
    check_operators(name, system);
    method_shape shape{system.a.rows(), system.m.has_value()};
    Entry::complete(shape, options);
    return std::make_unique<krylov_engine>(exec, system, options, shape);
  }

  krylov_engine(const exec_type& exec, const system_operators<T, Space>& system,
                const solver_options& options, method_shape shape)
      : base(exec, Entry::info(), system, options, shape.restart),
        // CG, MINRES and Chebyshev cannot scale rows, so without M they may take a diagonal. Bounds
        // that were given are for A itself.
        may_take_diagonal_(method_type::takes_weights == weighting::in_norm && !system.m &&
                           !is_given(shape.spectrum)),
        shape_(shape),
        method_(
            this->carve_method(exec, [&](carver& memory) { return method_type(memory, shape); })) {}

  std::unique_ptr<detail::solver_engine<T, Space>> remade(const exec_type& exec,
                                                          mode how) const override {
    return make(exec, this->system().in_mode(exec, how), this->options());
  }

  std::size_t bytes() const override { return base::bytes() + (group_ ? group_->bytes() : 0); }

 private:
  using group_type = lockstep<method_type, T, Space>;

  /// Where memory is short, the columns are solved one by one.
  std::int64_t solve_together(const typename base::columns_job& job) override {
    const bool has_weights = this->weighs_preconditioner();
    const int width =
        this->shared_width(job.b.extent(1), group_type::bytes_per_column(shape_, has_weights));
    if (width < 2) return 0;
    try {
      if (!group_ || !group_->suits(width, has_weights))
        group_.emplace(job.exec, this->name(), this->options(), shape_, width, has_weights);
    } catch (const allocation_error&) {
      return 0;
    }
    std::int64_t j = 0;
    while (group_ && job.b.extent(1) - j >= 2) j = this->solve_group(job, j, width, *group_);
    return j;
  }

  typename base::lent_vectors lend_vectors() override {
    return this->vectors_of(method_, may_take_diagonal_);
  }
  solve_result solve_column(vector_view<const T, Space> b, vector_view<T, Space> x) override {
    return this->solve_by(method_, b, x);
  }

  bool may_take_diagonal_;
  method_shape shape_;
  method_type method_;
  std::optional<group_type> group_;
};

}  // namespace kernels::impl::krylov
