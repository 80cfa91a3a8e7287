// A solver and its preconditioner, chosen by name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/solve/amg.hpp>
#include <kernels/solve/linear_solver.hpp>
#include <kernels/solve/preconditioners.hpp>
#include <kernels/solve/solver.hpp>
#include <kernels/sparse/spmv.hpp>

namespace kernels {

struct KERNELS_API solver_choice {
  /// One of `solver_names()`.
  std::string solver = "auto";
  /// One of `preconditioner_names()`.
  std::string preconditioner = "auto";
  solver_options iteration = {};
  /// Both then work on a copy of the matrix in float, inside iterative refinement.
  bool refine_from_float = false;

  /// For "block-jacobi", and for "amg" where `multigrid` has none.
  int block_size = 0;
  /// For "sor" and "ssor".
  double omega = 1.2;
  /// For "chebyshev".
  polynomial_options polynomial = {};
  /// For "ilu", "ic" and "ilut".
  factor_options factors = {};
  /// For "amg".
  amg_options multigrid = {};

  /// Set by `choose_solver`: what it took for "auto", and why.
  std::string reason = {};
  std::int64_t reserved[32] = {};
};

KERNELS_RETURNS_VECTOR KERNELS_API std::vector<std::string> solver_names();
KERNELS_RETURNS_VECTOR KERNELS_API std::vector<std::string> preconditioner_names();

namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API solver_makers {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using plan_type = spmv_plan<T, Space, Index, Offset>;
  using vectors = matrix_view<const T, Space>;

  static solver_choice choose(const exec_type& exec, const plan_type& plan,
                              const solver_choice& choice);
  static linear_solver<T, Space> make(const exec_type& exec, const plan_type& plan,
                                      const solver_choice& choice, vectors near_null_space);
};

}  // namespace detail

/// `choice` with names in place of "auto", as `make_solver` would pick them. Waits.
template <class T, class Space, class Index, class Offset>
solver_choice choose_solver(const typename Space::exec& exec,
                            const spmv_plan<T, Space, Index, Offset>& plan,
                            const solver_choice& choice = {}) {
  return detail::solver_makers<T, Space, Index, Offset>::choose(exec, plan, choice);
}

/// A solver for the plan's matrix in the plan's mode. It borrows the plan, and keeps the
/// preconditioner. A near-null space is for "amg".
template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> make_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const solver_choice& choice = {},
    typename detail::solver_makers<T, Space, Index, Offset>::vectors near_null_space = {}) {
  return detail::solver_makers<T, Space, Index, Offset>::make(exec, plan, choice, near_null_space);
}

/// The solver would outlive a temporary plan.
template <class T, class Space, class Index, class Offset>
void make_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>&& plan,
    const solver_choice& choice = {},
    typename detail::solver_makers<T, Space, Index, Offset>::vectors near_null_space = {}) = delete;

}  // namespace kernels
