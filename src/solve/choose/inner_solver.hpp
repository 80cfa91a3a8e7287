// A solver as a preconditioner, made from the settings of the group "inner".
#pragma once

#include <optional>
#include <string>

#include <kernels/dense/vector.hpp>
#include <kernels/solve/make_solver.hpp>

#include "solve/preconditioner.hpp"

namespace kernels::impl::choose {

template <class T, class Space, class Index, class Offset>
class inner_solver_engine final : public detail::preconditioner_engine<T, Space> {
  using base = detail::preconditioner_engine<T, Space>;

 public:
  using typename base::exec_type, typename base::input, typename base::output;

  inner_solver_engine(const exec_type& exec, const char* name,
                      bsr_view<const T, Space, Index, Offset> a, const solver_settings& settings,
                      const problem_hints<T, Space, Index, Offset>& hints)
      : base(name, a.rows()),
        plan_(exec, a),
        solver_(make_solver(exec, plan_, settings, hints)),
        b_(exec, name, a.rows()) {}

  bool is_capturable() const override { return false; }
  bool varies() const override { return true; }
  /// Without the inner solver's preconditioner, as for any solver.
  std::size_t bytes() const override {
    return plan_.workspace_bytes() + solver_.workspace_bytes() + bytes_of(b_);
  }
  std::string describe() const override { return solver_.describe(); }

 private:
  void refresh(const exec_type& exec) override {
    if (std::exchange(is_fresh_, false)) return;
    solver_.update_values(exec);
    if (transposed_) transposed_->update_values(exec);
  }
  void add_transpose(const exec_type& exec) override {
    transposed_ = linear_operator<T, Space>(solver_).in_mode(exec, mode::transposed);
  }
  void solve(const exec_type& exec, bool transposed, input x, output y) override {
    copy(exec, x, b_.view());
    if (transposed && transposed_) return transposed_->apply(exec, b_.view(), y);
    solver_.apply(exec, b_.view(), y);
  }

  spmv_plan<T, Space, Index, Offset> plan_;
  linear_solver<T, Space> solver_;
  std::optional<linear_operator<T, Space>> transposed_;
  work_vector<T, Space> b_;  ///< since y may be x
  bool is_fresh_ = true;
};

struct inner_solver_entry {
  struct options {
    solver_settings inner;
  };
  static method_info info() {
    return {"solver", "An inner solve", {.varies = true, .takes_near_null_space = true}};
  }
  static option_rows rows(options& own) {
    return {option::group("inner", own.inner, {{"tolerance", "0.01"}, {"max_iterations", "50"}},
                          "The inner solver, which by default stops at a tolerance of 0.01, or "
                          "after 50 iterations")};
  }
  static auto make(const auto& given, const options& own) {
    return preconditioner_with<inner_solver_engine>(given.exec, "solver", given.a, own.inner,
                                                    given.hints);
  }
};

}  // namespace kernels::impl::choose
