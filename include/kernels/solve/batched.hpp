// Solvers for many small sparse systems that share a pattern. Column k of `values`, b and x is
// member k's; `values` may also have one column for all. x holds the first guesses. A call is one
// launch, and checks the indices as `spmv` does.
#pragma once

#include <cstdint>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>
#include <kernels/graph/graph.hpp>
#include <kernels/solve/linear_solver.hpp>
#include <kernels/solve/solver.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

enum class batch_preconditioner : int { jacobi, none };

/// As in `solver_options`.
struct KERNELS_API batch_solver_options {
  double tolerance = automatic_tolerance;
  double absolute_tolerance = 0;
  std::int64_t max_iterations = 10000;
  std::int64_t restart = 30;
  batch_preconditioner preconditioner = batch_preconditioner::jacobi;
};

/// How one member fared, as in `solve_result`.
struct KERNELS_API member_result {
  solve_status status = solve_status::stopped;
  /// The first row whose diagonal entry Jacobi cannot invert, or −1.
  std::int32_t singular_row = -1;
  std::int64_t iterations = 0;
  double relative_residual = 0;
  double scaled_residual = 0;

  KERNELS_HOST_DEVICE bool converged() const { return status == solve_status::converged; }
};

namespace detail {

enum class batch_method : int { cg, bicgstab, gmres };

template <class T, class Space, class Index, class Offset>
struct KERNELS_API batched_solvers {
  static_assert(require_sparse<T, Space, Index, Offset>);
  static void solve(const typename Space::exec& exec, batch_method method,
                    csr_pattern<Space, Index, Offset> pattern, matrix_view<const T, Space> values,
                    matrix_view<const T, Space> b, matrix_view<T, Space> x,
                    vector_view<member_result, Space> results, const batch_solver_options& options);
};

template <class P, class X>
using batched_solvers_for =
    batched_solvers<value_of<X>, space_of<X>, typename P::index_type, typename P::offset_type>;

}  // namespace detail

namespace batched {

template <class Pattern, class Values, class B, class X>
void cg(const detail::exec_of<X>& exec, const Pattern& pattern, const Values& values, const B& b,
        X&& x, vector_view<member_result, detail::space_of<X>> results,
        const batch_solver_options& options = {}) {
  detail::batched_solvers_for<Pattern, X>::solve(
      exec, detail::batch_method::cg, detail::pattern_of(pattern), detail::as_matrix(values),
      detail::as_matrix(b), detail::as_matrix(x), results, options);
}

template <class Pattern, class Values, class B, class X>
void bicgstab(const detail::exec_of<X>& exec, const Pattern& pattern, const Values& values,
              const B& b, X&& x, vector_view<member_result, detail::space_of<X>> results,
              const batch_solver_options& options = {}) {
  detail::batched_solvers_for<Pattern, X>::solve(
      exec, detail::batch_method::bicgstab, detail::pattern_of(pattern), detail::as_matrix(values),
      detail::as_matrix(b), detail::as_matrix(x), results, options);
}

template <class Pattern, class Values, class B, class X>
void gmres(const detail::exec_of<X>& exec, const Pattern& pattern, const Values& values, const B& b,
           X&& x, vector_view<member_result, detail::space_of<X>> results,
           const batch_solver_options& options = {}) {
  detail::batched_solvers_for<Pattern, X>::solve(
      exec, detail::batch_method::gmres, detail::pattern_of(pattern), detail::as_matrix(values),
      detail::as_matrix(b), detail::as_matrix(x), results, options);
}

}  // namespace batched
}  // namespace kernels
