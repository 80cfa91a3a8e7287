// Iterative refinement: a pass is one solve in single precision.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "solve/krylov/engine.hpp"

namespace kernels::impl::krylov {

struct refinement_report {
  iteration_state* scalars;
  double gain;
  halt reason;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const {
    scalars->take_residual(gain * scalars->residual);
    scalars->stop(reason);
  }
};

template <class T, class Space>
struct refinement_method {
  using scalar = native_t<T, Space>;
  using single = detail::single_t<T>;
  using native_single = native_t<single, Space>;
  static constexpr bool lowers_error = false;
  static constexpr weighting takes_weights = weighting::in_norm;

  pass_vectors<scalar> v;
  std::int64_t rows;
  scalar* spare_vector;
  native_single *inner_b, *inner_x;
  iteration_state* scalars;
  shared_slot<detail::solver_engine<single, Space>> inner{};
  std::int64_t inner_iterations = 0;
  std::string inner_hint{};

  refinement_method(carver& memory, method_shape shape)
      : v(memory, shape.rows, false),
        rows(shape.rows),
        spare_vector(memory.take<scalar>(rows)),
        inner_b(memory.take<native_single>(rows)),
        inner_x(memory.take<native_single>(rows)),
        scalars(memory.take<iteration_state>(1)) {}

  scalar* spare() const { return spare_vector; }

  detail::solver_engine<single, Space>& inner_engine() const {
    return alive("linear_solver", inner);
  }

  /// A whole pass at once, since the inner solver waits.
  template <class Context>
  void correct(Context& context, const iteration_state& first) {
    const char* const label = "refinement";
    context.once(label, set_scalars<iteration_state>{scalars, first});
    context.each(label, convert_entry<native_single, scalar>{v.r, inner_b});
    context.each(label, convert_entry<native_single, scalar>{v.d, inner_x});
    auto& solver = inner_engine();
    const solve_result solved =
        solver
            .solve(context.exec(), {reinterpret_cast<single*>(inner_b), rows, 1},
                   {reinterpret_cast<single*>(inner_x), rows, 1}, detail::first_guess::given, {})
            .front();
    context.each(label, convert_entry<scalar, native_single>{inner_x, v.d});
    inner_iterations += solved.iterations;
    inner_hint = solved.hint;
    context.once(label, refinement_report{scalars, solved.scaled_residual, reason_from(solved)});
  }

  /// An inner solve that halves the residual is of use, however it ended.
  static halt reason_from(const solve_result& solved) {
    if (solved.scaled_residual <= 0.5 || solved.converged()) return halt::reached_target;
    switch (solved.status) {
      case solve_status::iteration_limit:
        return halt::out_of_iterations;
      case solve_status::stagnated:
        return halt::no_progress;
      case solve_status::non_finite:
        return halt::non_finite;
      default:
        return halt::inner_failure;
    }
  }
};

template <class T, class Space>
class refinement_engine final : public iterative_engine<T, Space> {
  using base = iterative_engine<T, Space>;
  using inner_slot = shared_slot<detail::solver_engine<detail::single_t<T>, Space>>;
  using made = std::unique_ptr<detail::solver_engine<T, Space>>;
  static constexpr const char* label = "iterative_refinement";

 public:
  using typename base::exec_type;

  static made make(const exec_type& exec, const linear_operator<T, Space>& a, inner_slot inner,
                   const solver_options& options) {
    const system_operators<T, Space> system(a, nullptr);
    check_options(label, options);
    check_operators(label, system);
    if (const std::int64_t rows = alive(label, inner).rows(); rows != a.rows())
      fail(label, "A has ", a.rows(), " rows, but the inner solver has ", rows);
    return std::make_unique<refinement_engine>(exec, system, std::move(inner), options);
  }

  refinement_engine(const exec_type& exec, const system_operators<T, Space>& system,
                    inner_slot inner, const solver_options& options)
      : base(exec, {label, {}}, system, options, 0),
        method_(this->carve_method(exec, [&](carver& memory) {
          return refinement_method<T, Space>(memory, {system.a.rows(), false});
        })) {
    method_.inner = std::move(inner);
  }

  made remade(const exec_type& exec, mode how) const override {
    return make(exec, this->system().a.in_mode(exec, how),
                slot_with(method_.inner_engine().remade(exec, how)), this->options());
  }
  std::string describe_preconditioner() const override {
    return method_.inner_engine().describe_preconditioner();
  }
  bool uses(const void* slot) const override {
    const auto& inner = method_.inner;
    return base::uses(slot) || slot == inner.get() || (inner->state && inner->state->uses(slot));
  }

 private:
  typename base::lent_vectors lend_vectors() override { return this->vectors_of(method_, false); }

  solve_result solve_column(vector_view<const T, Space> b, vector_view<T, Space> x) override {
    method_.inner_iterations = 0;
    method_.inner_hint.clear();
    solve_result result = this->solve_by(method_, b, x);
    result.inner_iterations = method_.inner_iterations;
    if (!result.converged() && !method_.inner_hint.empty())
      result.hint += ". The inner solver says: " + method_.inner_hint;
    return result;
  }

  void update_preconditioner(const exec_type& exec,
                             std::optional<std::uint64_t> /*missed*/) override {
    method_.inner_engine().update_values(exec);
  }
  /// The inner solver's matrix is a copy of A.
  bool may_lag() const override { return false; }

  refinement_method<T, Space> method_;
};

}  // namespace kernels::impl::krylov
