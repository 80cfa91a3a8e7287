// The entries of <kernels/solve/operator.hpp>: the library's own objects as operators.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include <kernels/sparse/spmv.hpp>
#include <kernels/sparse/triangular.hpp>

#include "solve/preconditioner.hpp"
#include "solve/shared_operators.hpp"
#include "solve/solver.hpp"

namespace kernels::impl {

/// A plan is packed for one mode, so another mode takes another plan.
template <class Plan, class T = typename Plan::value_type, class Space = typename Plan::space>
class plan_operator final : public detail::operator_engine<T, Space> {
  using exec_type = typename Space::exec;
  static constexpr bool is_spmv = requires(const Plan& plan) { stored_matrix_of(plan); };

 public:
  explicit plan_operator(const Plan& plan) : plan_(shared_handle(plan)) { plan_.rows(); }

  std::int64_t rows() const override { return plan_.rows(); }
  std::int64_t cols() const override { return plan_.cols(); }
  void apply(const exec_type& exec, mode how, matrix_view<const T, Space> x,
             matrix_view<T, Space> y) override {
    if (how == mode::plain) return plan_.apply(exec, x, y);
    const Plan other = remade(exec, how);
    other.apply(exec, x, y);
    exec.fence("linear_operator");  // before `other` goes
  }
  detail::engine_pointer<T, Space> prepare_mode(const exec_type& exec, mode how) override {
    if (how == mode::plain) return nullptr;
    return std::make_shared<plan_operator>(remade(exec, how));
  }
  void update_values(const exec_type& exec) override { plan_.update_values(exec); }
  bool is_capturable() const override { return true; }

  std::string describe() const override {
    if constexpr (is_spmv) {
      return plan_.describe();
    } else {
      return concat("triangular_plan: ", plan_.workspace_bytes(), " bytes");
    }
  }
  detail::stored_matrix<T, Space>* stored() override {
    if constexpr (is_spmv) {
      return stored_matrix_of(plan_);
    } else {
      return nullptr;
    }
  }

 private:
  Plan remade(const exec_type& exec, mode how) const {
    auto options = plan_.options();
    options.mode = detail::combined(how, options.mode);
    if constexpr (is_spmv) {
      options.low_memory = options.low_memory && !detail::transposes(options.mode);
      return plan_.remade(exec, options);
    } else {
      return {exec, plan_.part(), plan_.matrix(), options};
    }
  }

  Plan plan_;
};

}  // namespace kernels::impl

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
engine_pointer<T, Space> plan_operators<T, Space, Index, Offset>::of(
    const spmv_plan<T, Space, Index, Offset>& plan) {
  return std::make_shared<impl::plan_operator<spmv_plan<T, Space, Index, Offset>>>(plan);
}

template <class T, class Space, class Index, class Offset>
engine_pointer<T, Space> plan_operators<T, Space, Index, Offset>::of(
    const triangular_plan<T, Space, Index, Offset>& plan) {
  return std::make_shared<impl::plan_operator<triangular_plan<T, Space, Index, Offset>>>(plan);
}

template <class T, class Space>
engine_pointer<T, Space> shared_operators<T, Space>::of(const preconditioner<T, Space>& m) {
  return std::make_shared<impl::slot_operator<T, Space, preconditioner_engine<T, Space>>>(
      "preconditioner", m.slot());
}

template <class T, class Space>
engine_pointer<T, Space> shared_operators<T, Space>::of(const linear_solver<T, Space>& solver) {
  return std::make_shared<impl::slot_operator<T, Space, solver_engine<T, Space>>>("linear_solver",
                                                                                  solver.slot());
}

template <class T, class Space>
engine_pointer<T, Space> shared_operators<T, Space>::in_mode(const typename Space::exec& exec,
                                                             const engine_pointer<T, Space>& engine,
                                                             mode how) {
  if (combined(how, mode::plain) == mode::plain) return engine;
  if (auto other = engine->prepare_mode(exec, how)) return other;
  return std::make_shared<impl::operator_in_mode<T, Space>>(engine, how);
}

}  // namespace kernels::detail
