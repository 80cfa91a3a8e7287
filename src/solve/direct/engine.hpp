// The factors as a solver, and as a preconditioner.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "solve/direct/refinement.hpp"
#include "solve/krylov/checks.hpp"
#include "solve/preconditioner.hpp"
#include "solve/sole_call.hpp"
#include "sparse/spmv/stored_matrix.hpp"

namespace kernels::impl::direct {

template <class T, class Space, class Index, class Offset>
class direct_engine final : public detail::solver_engine<T, Space> {
  using base = detail::solver_engine<T, Space>;
  using shared_factors = std::shared_ptr<factorization<T, Space, Index, Offset>>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  /// `plan` is the one that `make_solver` was given, if any.
  direct_engine(const exec_type& exec, shared_factors factors, mode how, refinement_goal goal,
                std::optional<linear_operator<T, Space>> plan)
      : factors_(std::move(factors)),
        how_(how),
        goal_(goal),
        plan_(std::move(plan)),
        values_(plan_ ? plan_->engine().stored()->values() : factors_->values()),
        refinement_(exec, *factors_, how) {
    exec.fence(direct_name);  // so that any instance may solve
  }

  std::vector<solve_result> solve(const exec_type& exec, input b, output x,
                                  detail::first_guess guess,
                                  const solve_monitor& monitor) override {
    check_operands("b", b, "x", x);
    check_disjoint(direct_name, "b", b, "x", x);
    const sole_call only(direct_name, is_busy_);
    check_plan();
    if (plan_) plan_->engine().stored()->follow_copy(exec, direct_name);
    factors_->refresh(exec, refreshing::if_changed);
    if (guess == detail::first_guess::none) fill_with_nan(exec, native(x));
    std::vector<solve_result> results = refinement_.solve(exec, b, x, goal_, monitor);
    if (!factors_->is_analysis_old() || std::ranges::none_of(results, blames_pivots))
      return results;
    factors_->refresh(exec, refreshing::from_the_start);
    return refinement_.solve(exec, b, x, goal_, monitor);
  }

  void apply(const exec_type& exec, mode how, input x, output y) override {
    check_operands("x", x, "y", y);
    check_elementwise(direct_name, "x", x, "y", y);
    check_plan();
    factors_->solve(exec, detail::combined(how, how_), x, y);
  }
  detail::engine_pointer<T, Space> prepare_mode(const exec_type& /*exec*/, mode /*how*/) override {
    return nullptr;
  }
  bool varies() const override { return false; }
  bool is_capturable() const override { return true; }

  std::unique_ptr<base> remade(const exec_type& exec, mode how) const override {
    return std::make_unique<direct_engine>(exec, factors_, detail::combined(how, how_), goal_,
                                           plan_);
  }

  void update_values(const exec_type& exec) override {
    const sole_call only(direct_name, is_busy_);
    check_plan();
    if (plan_) plan_->update_values(exec);
    factors_->refresh(exec, refreshing::always);
  }
  void catch_up(const exec_type& exec, std::uint64_t /*values_hash*/) override {
    if (plan_) plan_->engine().stored()->follow_copy(exec, direct_name);
    factors_->refresh(exec, refreshing::if_changed);
  }

  void set_tolerances(double tolerance, double absolute_tolerance,
                      std::int64_t max_iterations) override {
    goal_.residual =
        krylov::checked_goal<T>(direct_name, {tolerance, absolute_tolerance, max_iterations});
    goal_.residual.max_iterations =
        std::min<std::int64_t>(max_iterations, factors_->options().refinement_steps);
  }

  std::int64_t rows() const override { return factors_->rows(); }
  std::size_t bytes() const override { return factors_->bytes() + refinement_.bytes(); }
  std::string describe() const override {
    return description_of(factors_->info(), factors_->options());
  }
  std::string describe_preconditioner() const override { return ""; }
  bool find_factor_info(factor_info& info) const override {
    info = factors_->info();
    return true;
  }

 private:
  static bool blames_pivots(const solve_result& result) {
    constexpr double stable_error = 512 * epsilon_of<real_t<T>>;
    return result.status == solve_status::breakdown ||
           (result.status == solve_status::stagnated && result.backward_error > stable_error);
  }

  void check_operands(const char* input_name, input from, const char* output_name,
                      output to) const {
    const auto a = shape_of(rows(), rows());
    check_shaped(direct_name, "A", a, input_name, from, rows(), from.extent(1));
    check_shaped(direct_name, "A", a, output_name, to, rows(), to.extent(1));
    check_same_shape(direct_name, input_name, from, output_name, to);
    check_disjoint(direct_name, "A's value array", values_, output_name, to);
  }

  void check_plan() const {
    if (plan_ && plan_->engine().stored()->values().data() != values_.data())
      fail(direct_name, "its plan was replaced by one for another matrix; make a new solver");
  }

  shared_factors factors_;
  mode how_;
  refinement_goal goal_;
  std::optional<linear_operator<T, Space>> plan_;
  vector_view<const T, Space> values_;  ///< the caller's
  refinement<T, Space, Index, Offset> refinement_;
  std::atomic<bool> is_busy_ = false;
};

template <class T, class Space, class Index, class Offset>
class direct_preconditioner final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  direct_preconditioner(const exec_type& exec, const char* name,
                        bsr_view<const T, Space, Index, Offset> a, const direct_options& options)
      : base(name, a.rows()), factors_(exec, a, options, {}) {}

  std::size_t bytes() const override { return factors_.bytes(); }
  std::string describe() const override {
    return description_of(factors_.info(), factors_.options());
  }
  bool is_indefinite(const exec_type& /*exec*/) override { return factors_.info().negative > 0; }

 private:
  void refresh(const exec_type& exec) override { factors_.refresh(exec, refreshing::always); }
  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    solve_columns(exec, transposed ? mode::transposed : mode::plain, detail::as_matrix(x),
                  detail::as_matrix(y));
  }
  bool takes_columns() const override { return true; }
  void solve_columns(const exec_type& exec, mode how, matrix_view<const T, Space> x,
                     matrix_view<T, Space> y) override {
    factors_.solve(exec, how, x, y);
  }

  factorization<T, Space, Index, Offset> factors_;
};

}  // namespace kernels::impl::direct
