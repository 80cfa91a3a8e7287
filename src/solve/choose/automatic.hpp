// The automatic solver. It takes the ways of policy.cpp in turn, watches each one's rate, and keeps
// the solver of the last for later solves.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernels/dense/reductions.hpp>
#include <kernels/solve/make_solver.hpp>

#include "solve/choose/attempts.hpp"
#include "solve/choose/kept_hints.hpp"
#include "solve/choose/rate_watch.hpp"
#include "solve/krylov/checks.hpp"
#include "solve/sole_call.hpp"
#include "solve/survey.hpp"

namespace kernels::impl::choose {

inline constexpr const char* automatic_name = "auto";

/// It borrows the plan, for a later estimate of the fill. Waits.
template <class T, class Space, class Index, class Offset>
situation situation_of(const typename Space::exec& exec,
                       const spmv_plan<T, Space, Index, Offset>& plan,
                       const problem_hints<T, Space, Index, Offset>& hints,
                       const solver_settings& settings) {
  stored_matrix_of(plan)->follow_copy(exec, automatic_name);
  problem seen = problem_with(survey_of(exec, plan.matrix()), hints);
  seen.expects_iterations = settings.has("max_iterations") || settings.has("restart");
  seen.is_damped = settings.get("damping") != "0";
  return {seen, [exec, &plan] { return mean_bandwidth(exec, plan.matrix()); }};
}

template <class T, class Space, class Index, class Offset>
class automatic_engine final : public detail::solver_engine<T, Space> {
  using base = detail::solver_engine<T, Space>;
  using plan_type = spmv_plan<T, Space, Index, Offset>;
  using hints_type = kept_hints<T, Space, Index, Offset>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  automatic_engine(const exec_type& exec, const plan_type& plan, const solver_settings& settings,
                   std::shared_ptr<const hints_type> hints)
      : plan_(shared_handle(plan)),
        settings_(settings),
        hints_(std::move(hints)),
        rows_(plan.cols()),
        cols_(plan.rows()) {
    const solver_options given = iteration_options(settings);
    set_tolerances(given.tolerance, given.absolute_tolerance, given.max_iterations);
    monitor_interval_ = given.monitor_interval;
    start_over(exec);
  }

  /// Goes on in a mode from where `other` is, with its set-up.
  automatic_engine(const exec_type& exec, const automatic_engine& other, mode how)
      : plan_(shared_handle(other.plan_)),
        how_(detail::combined(how, other.how_)),
        settings_(other.settings_),
        chosen_(other.chosen_),
        hints_(other.hints_),
        rows_(detail::transposes(how) ? other.cols_ : other.rows_),
        cols_(detail::transposes(how) ? other.rows_ : other.cols_),
        monitor_interval_(other.monitor_interval_),
        goal_(other.goal_),
        seen_(other.seen_),
        refusal_of_factors_(other.refusal_of_factors_),
        values_(other.values_),
        doubted_for_(other.doubted_for_),
        route_(other.route_),
        way_(other.way_) {
    const bool is_shared = other.solver_ && rows_ == cols_ &&
                           !refusal_of([&] { solver_.emplace(other.inner().remade(exec, how)); });
    if (!is_shared) start_over(exec);
  }

  std::vector<solve_result> solve(const exec_type& exec, input b, output x,
                                  detail::first_guess guess,
                                  const solve_monitor& monitor) override {
    const sole_call only(automatic_name, is_busy_);
    if (must_start_over(exec, false)) start_over(exec);
    job work{exec, b, x, guess, monitor, situation(seen_, bandwidth_finder(exec))};
    work.now.lacks_room_for_factors = !refusal_of_factors_.empty();
    work.columns.resize(static_cast<std::size_t>(b.extent(1)));
    do {
      for (column& own : work.columns) {
        if (!own.is_done) own.log.add(refusals_);
      }
      refusals_.clear();
      attempt(work);
    } while (!std::ranges::all_of(work.columns, &column::is_done) && move_on_in(work));

    std::vector<solve_result> results;
    for (std::int64_t j = 0; column& own : work.columns) {
      if (!own.is_done) own.log.add(refusals_);
      if (own.best.size() > 0 && !own.log.is_last_best()) copy(exec, own.best, x.column(j));
      results.push_back(std::move(own.log).result(refusal_of_factors_));
      ++j;
    }
    refusals_.clear();
    doubted_for_.reset();
    if (route_.is_last_resort() || std::ranges::any_of(results, blames_way))
      doubted_for_ = stored_matrix_of(plan_)->follow(exec, automatic_name, false).values_hash;
    exec.fence(automatic_name);
    return results;
  }

  void update_values(const exec_type& exec) override {
    const sole_call only(automatic_name, is_busy_);
    if (!must_start_over(exec, true) && !refusal_of([&] { solver_->update_values(exec); })) return;
    stored_matrix_of(plan_)->follow(exec, automatic_name, true);
    start_over(exec);
  }

  void set_tolerances(double tolerance, double absolute_tolerance,
                      std::int64_t max_iterations) override {
    goal_ =
        krylov::checked_goal<T>(automatic_name, {tolerance, absolute_tolerance, max_iterations});
  }
  void set_monitor_interval(std::int64_t iterations) override { monitor_interval_ = iterations; }

  std::unique_ptr<base> remade(const exec_type& exec, mode how) const override {
    return std::make_unique<automatic_engine>(exec, *this, how);
  }
  bool find_factor_info(factor_info& info) const override {
    return solver_ && inner().find_factor_info(info);
  }
  std::int64_t rows() const override { return rows_; }
  std::int64_t cols() const override { return cols_; }
  std::size_t bytes() const override { return hints_->bytes() + (solver_ ? inner().bytes() : 0); }
  std::string describe() const override {
    return solver_ ? concat("auto, as ", chosen_.reason, "\n", inner().describe()) : "auto";
  }
  std::string describe_preconditioner() const override {
    return solver_ ? inner().describe_preconditioner() : "";
  }

 private:
  struct column {
    attempt_log log;
    vector<T, Space> best;  ///< the x of the best attempt that failed
    bool is_done = false;
  };

  struct job {
    const exec_type& exec;
    input b;
    output x;
    detail::first_guess guess;
    const solve_monitor& monitor;
    situation now;
    std::vector<column> columns{};
  };

  // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
  base& inner() const { return *solver_->slot()->state; }

  plan_type plan_in_mode(const exec_type& exec) const {
    if (how_ == mode::plain) return shared_handle(plan_);
    return plan_.remade(exec, {.mode = detail::combined(how_, plan_.options().mode)});
  }

  std::function<double()> bandwidth_finder(const exec_type& exec) {
    return [this, &exec] {
      if (!bandwidth_) bandwidth_ = mean_bandwidth(exec, plan_.matrix());
      return *bandwidth_;
    };
  }

  /// The message of an error that another way may not meet.
  template <class Work>
  std::optional<std::string> refusal_of(const Work& work) {
    try {
      work();
      return {};
    } catch (const device_error&) {
      throw;
    } catch (const error& refusal) {
      if (dynamic_cast<const argument_error*>(&refusal) != nullptr &&
          dynamic_cast<const unsuited_matrix*>(&refusal) == nullptr)
        throw;
      last_refusal_ = std::current_exception();
      return refusal.what();
    }
  }

  static bool blames_way(const solve_result& result) {
    return result.status == solve_status::breakdown || result.status == solve_status::stagnated;
  }

  /// A way that has failed, or was the last resort, stays only while the values do. So does one for
  /// a matrix that has yet to be assembled.
  bool must_start_over(const exec_type& exec, bool is_announced) {
    auto* const matrix = stored_matrix_of(plan_);
    return !solver_ || !seen_.is_finite || seen_.is_zero() || matrix->values().data() != values_ ||
           (doubted_for_ &&
            *doubted_for_ != matrix->follow(exec, automatic_name, is_announced).values_hash);
  }

  void note_refusal(const std::string& refusal) {
    if (way_->is_direct()) refusal_of_factors_ = refusal;
  }

  void start_over(const exec_type& exec) {
    solver_.reset();
    if (detail::transposes(how_) ? plan_.rows() != rows_ || plan_.cols() != cols_
                                 : plan_.cols() != rows_ || plan_.rows() != cols_)
      fail(automatic_name, "A was replaced by a matrix of another shape");
    route_ = {};
    refusals_.clear();
    bandwidth_.reset();
    doubted_for_.reset();
    refusal_of_factors_.clear();
    values_ = stored_matrix_of(plan_)->values().data();
    seen_ = situation_of(exec, plan_, hints_->view(), settings_);
    situation now(seen_, bandwidth_finder(exec));
    if (!move_on(exec, now)) std::rethrow_exception(last_refusal_);
  }

  /// The values may have changed since the last look.
  bool move_on_in(job& work) {
    seen_ = situation_of(work.exec, plan_, hints_->view(), settings_);
    static_cast<problem&>(work.now) = seen_;
    return move_on(work.exec, work.now);
  }

  /// False if no way is left.
  bool move_on(const exec_type& exec, situation& now) {
    solver_.reset();
    while (true) {
      now.lacks_room_for_factors = !refusal_of_factors_.empty();
      way_ = route_.next(now);
      if (way_ == nullptr) return false;
      chosen_ = settings_for(*way_, now, settings_);
      if (route_.is_last_resort()) chosen_.reason = "it did best, and no other way is left";
      const auto refusal = refusal_of([&] {
        solver_.emplace(
            make_solver(exec, plan_in_mode(exec), chosen_, hints_taken(chosen_, hints_->view())));
      });
      if (!refusal) return true;
      refusals_.push_back(refused_attempt(chosen_, *refusal));
      note_refusal(*refusal);
    }
  }

  /// Each run of columns that are left is solved at once.
  void attempt(job& work) {
    const std::int64_t count = work.b.extent(1);
    if (count == 0) inner().solve(work.exec, work.b, work.x, work.guess, {});
    for (std::int64_t first = 0, end = 0; first < count; first = std::max(end, first + 1)) {
      for (end = first; end < count && !work.columns.data()[end].is_done;) ++end;
      if (end > first) attempt_columns(work, first, end - first);
    }
    work.guess = detail::first_guess::given;
  }

  void attempt_columns(job& work, std::int64_t first, std::int64_t count) {
    column* const columns = work.columns.data() + first;
    const bool is_all = count == work.b.extent(1);  // whose shapes the solver has yet to check
    const input b = is_all ? work.b : work.b.block(0, first, cols_, count);
    const output x = is_all ? work.x : work.x.block(0, first, rows_, count);
    std::int64_t spent = 0;
    for (std::int64_t j = 0; j < count; ++j) spent = std::max(spent, columns[j].log.iterations());
    inner().set_tolerances(goal_.tolerance, goal_.absolute_tolerance, goal_.max_iterations - spent);
    inner().set_monitor_interval(work.monitor ? std::gcd(monitor_interval_, rate_watch::interval)
                                              : rate_watch::interval);

    std::vector<std::optional<rate_watch>> watches(static_cast<std::size_t>(count));
    std::vector<std::optional<double>> abandoned_at(watches.size());
    const bool is_watched = !way_->is_direct() && !route_.is_last_resort();
    const solve_monitor monitor = [&](const solve_progress& now) {
      const auto j = static_cast<std::size_t>(now.column);
      if (work.monitor && now.iterations % monitor_interval_ == 0 &&
          !work.monitor({columns[j].log.iterations() + now.iterations, now.relative_residual,
                         first + now.column}))
        return false;
      if (!is_watched || now.iterations % rate_watch::interval != 0) return true;
      if (!watches[j]) watches[j].emplace(target_for(work.exec, b.column(now.column)));
      watches[j]->take(now.relative_residual);
      const double left = watches[j]->iterations_left();
      // A method's estimate can reach the target again and again while the true residual does not.
      const auto taken = static_cast<double>(now.iterations);
      const bool is_overdue = !is_worth(*way_, work.now, taken / 2);
      if (taken < trial_iterations(*way_, work.now) ||
          (!is_overdue && is_worth(*way_, work.now, left)))
        return true;
      abandoned_at[j] = is_overdue && left < taken ? INFINITY : left;
      route_.note_slow(watches[j]->digits_per_iteration());
      return false;
    };

    std::vector<solve_result> results;
    if (const auto refusal =
            refusal_of([&] { results = inner().solve(work.exec, b, x, work.guess, monitor); })) {
      if (work.guess == detail::first_guess::none) fill(work.exec, x, T{});
      note_refusal(*refusal);
      for (std::int64_t j = 0; j < count; ++j)
        columns[j].log.add({refused_attempt(chosen_, *refusal)});
      return;
    }
    for (std::int64_t j = 0; j < count; ++j) {
      solve_result& result = results.data()[j];
      const std::optional<double> left = result.converged() ? std::nullopt : abandoned_at.data()[j];
      column& own = columns[j];
      own.is_done = !left && is_final(work, result, b.column(j), x.column(j));
      own.log.add(chosen_, std::move(result), left);
      if (!own.is_done && own.log.is_last_best())
        own.best = copy_to<Space>(work.exec, vector_view<const T, Space>(x.column(j)));
    }
  }

  /// No iteration is blamed for a target that is below rounding.
  double target_for(const exec_type& exec, vector_view<const T, Space> b) const {
    constexpr double least_target = 100 * epsilon_of<real_t<T>>;
    const double absolute =
        goal_.absolute_tolerance > 0 ? goal_.absolute_tolerance / nrm2(exec, b) : 0;
    return std::max({goal_.tolerance, absolute, least_target});
  }

  /// Whether another way could not, or may not, do better.
  bool is_final(const job& work, const solve_result& result, vector_view<const T, Space> b,
                vector_view<T, Space> x) const {
    constexpr double rounding = 16 * epsilon_of<real_t<T>>;
    if (result.converged() || result.status == solve_status::stopped ||
        result.status == solve_status::iteration_limit || way_->is_direct() ||
        route_.is_last_resort())
      return true;
    const double b_norm = nrm2(work.exec, b);
    if (result.status == solve_status::non_finite && work.guess == detail::first_guess::none &&
        is_finite(b_norm))
      fill(work.exec, x, T{});
    const double x_norm = nrm2(work.exec, x);
    if (!is_finite(b_norm + x_norm)) return true;
    const bool is_at_rounding =
        result.status == solve_status::stagnated &&
        result.scaled_residual == result.relative_residual &&
        result.relative_residual * b_norm <= rounding * seen_.largest_entry * x_norm;
    return is_at_rounding &&
           (goal_.tolerance < epsilon_of<real_t<T>> || are_factors_costly(work.now));
  }

  plan_type plan_;
  mode how_ = mode::plain;  ///< on top of the plan's own
  solver_settings settings_, chosen_;
  std::shared_ptr<const hints_type> hints_;
  std::int64_t rows_, cols_, monitor_interval_ = 1;
  krylov::solve_goal goal_{};
  problem seen_;
  std::optional<double> bandwidth_;
  std::string refusal_of_factors_;
  const T* values_ = nullptr;
  std::optional<std::uint64_t> doubted_for_;  ///< the hash of the values
  route route_;
  const way* way_ = nullptr;
  std::optional<linear_solver<T, Space>> solver_;
  std::vector<solve_attempt> refusals_;  ///< that no result has told yet
  std::exception_ptr last_refusal_;
  std::atomic<bool> is_busy_ = false;
};

}  // namespace kernels::impl::choose
