// Iterative refinement: a cycle is one solve in single precision.
#pragma once

#include <cstdint>
#include <string>

#include <kernels/solve/linear_solver.hpp>

#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

template <class To, class From>
struct convert_entry {
  const From* from;
  To* to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { to[i] = converted<To>(from[i]); }
};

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

  cycle_vectors<scalar> v;
  std::int64_t rows;
  scalar* spare_vector;
  native_single *inner_b, *inner_x;
  iteration_state* scalars;
  detail::inner_solver<T, Space> inner{};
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

  /// It does all the work, since the inner solver waits.
  template <class Context>
  void start(Context& context, const iteration_state& first) {
    const char* const label = "refinement";
    context.once(label, set_scalars<iteration_state>{scalars, first});
    context.each(label, convert_entry<native_single, scalar>{v.r, inner_b});
    context.each(label, convert_entry<native_single, scalar>{v.d, inner_x});
    const solve_result solved =
        inner.solve(context.exec(), {reinterpret_cast<single*>(inner_b), rows},
                    {reinterpret_cast<single*>(inner_x), rows});
    context.each(label, convert_entry<scalar, native_single>{inner_x, v.d});
    inner_iterations += solved.iterations;
    inner_hint = solved.hint;
    context.once(label, refinement_report{scalars, solved.scaled_residual, reason_from(solved)});
  }

  template <class Context>
  void step(Context& /*context*/) const {}
  template <class Context>
  void finish(Context& /*context*/) const {}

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

}  // namespace kernels::impl::krylov
