// Least squares by the factors of the augmented system. An iteration is one correction.
//
// Rows of very different sizes may need weights to be resolved, though those change the minimum if
// there is no solution. So the system is tried both ways, the more likely one first, and each
// with a coarse δ before a fine one.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "solve/direct/augmented_system.hpp"
#include "solve/least_squares/engine.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::least_squares {

template <class T, class Space, class Index, class Offset>
class factoring_engine final : public engine<T, Space> {
  using base = engine<T, Space>;
  using plan_type = spmv_plan<T, Space, Index, Offset>;

 public:
  using typename base::exec_type;

  factoring_engine(const exec_type& exec, const plan_type& plan, const solver_options& options,
                   const least_squares_options& problem, const direct_options& factors)
      : base(exec, direct::direct_name, plan, options, problem),
        plan_(shared_handle(plan)),
        factor_options_(factors) {
    this->update_values(exec);
  }

  std::unique_ptr<detail::solver_engine<T, Space>> remade(const exec_type& exec,
                                                          mode how) const override {
    return std::make_unique<factoring_engine>(
        exec, plan_.remade(exec, {.mode = detail::combined(how, plan_.options().mode)}),
        this->options(), this->problem_, factor_options_);
  }
  bool find_factor_info(factor_info& info) const override {
    return system_ && system_->solver().slot()->state->find_factor_info(info);
  }
  std::size_t bytes() const override { return base::bytes() + (system_ ? system_->bytes() : 0); }
  std::string describe() const override {
    return system_ ? concat(system_->solver().describe(), "\nof the augmented system") : "";
  }

 private:
  const char* advice() const override { return ""; }
  bool may_weigh() const { return !this->has_even_rows_ && this->problem_.damping == 0; }

  /// Odd courses have the fine δ, and the later two the less likely weights.
  int courses() const { return may_weigh() ? 4 : 2; }
  bool is_weighted() const {
    return may_weigh() && (this->equations_ <= this->unknowns_) == (course_ < 2);
  }

  void take_new_values(const exec_type& exec) override {
    course_ = 0;
    factor(exec);
  }
  bool change_course(int changes) override {
    if (changes + 1 >= courses()) return false;
    course_ = (course_ + 1) % courses();
    system_.reset();
    return true;
  }

  void factor(const exec_type& exec) {
    system_.reset();
    const mode how = plan_.options().mode;
    const auto given = native(plan_.matrix());
    const auto rows = derived_once<T, Space>(
        exec, label, sorted_and_merged(exec, label, arrange(exec, label, given, how)),
        given.values);
    work_array<double, exec_type> weights;
    if (is_weighted()) {
      make_room(exec, weights, label, rows.raw().rows);
      direct::weigh_rows(exec, rows.raw(), weights.data());
    }
    system_.emplace(exec, rows.raw(),
                    direct::least_squares_form{.conjugates = detail::conjugates(how),
                                               .weights = is_weighted() ? weights.data() : nullptr,
                                               .damping = this->problem_.damping,
                                               .scales_columns = this->scales_columns(),
                                               .is_fine = course_ % 2 == 1},
                    factor_options_);
  }

  correction correct(const exec_type& exec, const correction_goal& goal,
                     std::vector<double>& history) override {
    const double measure = smaller(goal.now.residual / goal.b_norm, goal.now.normal_residual());
    if (goal.iterations > 0 && goal.monitor &&
        !goal.monitor({goal.iterations, measure, goal.column}))
      return {krylov::halt::stopped, goal.iterations};
    if (!system_) factor(exec);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    system_->correct(exec, native(vector_view<const T, Space>(this->r_.view())),
                     native(this->trial_.view()));
    history.push_back(NAN);  // until the result is measured
    return {krylov::halt::reached_target, goal.iterations + 1};
  }

  plan_type plan_;
  direct_options factor_options_;
  std::optional<direct::augmented_system<T, Space, Index, Offset>> system_;
  int course_ = 0;
};

}  // namespace kernels::impl::least_squares
