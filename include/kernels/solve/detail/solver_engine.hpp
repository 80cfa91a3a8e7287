// What every solver implements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernels/core/macros.hpp>
#include <kernels/solve/detail/operator_engine.hpp>
#include <kernels/solve/solver.hpp>

namespace kernels {
struct factor_info;
}  // namespace kernels

namespace kernels::detail {

/// Without a guess, `solve` starts from zero, and writes NaN where it has no result.
enum class first_guess : int { given, none };

/// As an operator it is A⁻¹, as far as its options let it get from a guess of zero. So its rows are
/// the columns of A.
template <class T, class Space>
class KERNELS_API solver_engine : public operator_engine<T, Space> {
 public:
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;

  virtual plain_vector<solve_result> solve(const exec_type& exec, input b, output x,
                                           first_guess guess, const solve_monitor& monitor) = 0;
  virtual void set_tolerances(double /*tolerance*/, double /*absolute_tolerance*/,
                              std::int64_t /*max_iterations*/) {}
  virtual void set_monitor_interval(std::int64_t /*iterations*/) {}
  /// False for a solver that has no complete factors.
  virtual bool find_factor_info(factor_info& /*info*/) const { return false; }
  virtual std::size_t bytes() const { return 0; }
  virtual std::string describe_preconditioner() const = 0;
  /// A new solver for A in that mode, with the same options.
  virtual std::unique_ptr<solver_engine> remade(const exec_type& /*exec*/, mode /*how*/) const {
    refuse_operator_mode();
  }

  std::int64_t cols() const override { return this->rows(); }
  bool varies() const override { return true; }
  engine_pointer<T, Space> prepare_mode(const exec_type& exec, mode how) override {
    if (how == mode::plain) return nullptr;
    return remade(exec, how);
  }
  void apply(const exec_type& exec, mode how, input x, output y) override {
    if (how != mode::plain) return remade(exec, how)->apply(exec, mode::plain, x, y);
    solve(exec, x, y, first_guess::none, {});
  }
};

/// A caller's own class as refinement's inner solver, which only solves from a guess and is
/// refreshed. `Held` is a reference to one that is borrowed.
template <class T, class Space, class Held>
class callers_solver final : public solver_engine<T, Space> {
  using base = solver_engine<T, Space>;
  using exec_type = typename Space::exec;

 public:
  callers_solver(std::int64_t rows, Held&& held) : rows_(rows), held_(std::forward<Held>(held)) {}

  plain_vector<solve_result> solve(const exec_type& exec, typename base::input b,
                                   typename base::output x, first_guess /*guess*/,
                                   const solve_monitor& /*monitor*/) override {
    plain_vector<solve_result> results;
    for (std::int64_t j = 0; j < b.extent(1); ++j)
      results.push_back(held_.solve(exec, b.member(j), x.member(j)));
    return results;
  }
  void update_values([[maybe_unused]] const exec_type& exec) override {
    if constexpr (is_valid<void, call_update, Held, exec_type>) held_.update_values(exec);
  }
  std::string describe_preconditioner() const override { return held_.describe_preconditioner(); }
  std::int64_t rows() const override { return rows_; }

 private:
  std::int64_t rows_;
  Held held_;
};

}  // namespace kernels::detail
