// Sparse least squares.
#pragma once

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/solve/linear_solver.hpp>

namespace kernels {

/// `automatic` scales the columns of a plan that has at least as many rows.
enum class column_scaling : int { automatic, on, off };

struct KERNELS_API least_squares_options {
  /// Minimise ‖b − A·x‖² + damping²·‖x‖².
  double damping = 0;
  /// It saves iterations. But where there are many solutions, x is then not the shortest.
  kernels::column_scaling column_scaling = kernels::column_scaling::automatic;
};

namespace detail {

template <class T, class Space>
struct KERNELS_API least_squares_kernels {
  static_assert(require_dense<T, Space>);
  static linear_solver<T, Space> lsmr(const typename Space::exec& exec,
                                      const linear_operator<T, Space>& a,
                                      const solver_options& options,
                                      const least_squares_options& problem);
};

}  // namespace detail

/// LSMR, for an operator of any shape that has an adjoint. It has converged when the residual meets
/// the tolerance, or is minimal.
template <class T, class Space>
struct lsmr : linear_solver<T, Space> {
  using library_class = lsmr;

  lsmr(const typename Space::exec& exec, const linear_operator<T, Space>& a,
       const solver_options& options = {}, const least_squares_options& problem = {})
      : linear_solver<T, Space>(
            detail::least_squares_kernels<T, Space>::lsmr(exec, a, options, problem)) {}
};
template <class Exec, class A>
lsmr(const Exec&, const A&, const solver_options& = {}, const least_squares_options& = {})
    -> lsmr<typename A::value_type, typename A::space>;

}  // namespace kernels
