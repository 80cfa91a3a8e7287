// A solver and its preconditioner, chosen by name.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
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

  /// For "block-jacobi", and for "amg", where it must agree with `amg.block_size` unless one is 0.
  int block_size = 0;
  /// For "sor" and "ssor".
  double omega = 1.2;
  /// For "chebyshev-polynomial".
  polynomial_options polynomial = {};
  /// For "ilu", "ic" and "ilut".
  factor_options factors = {};
  /// For "amg".
  amg_options amg = {};

  /// Set by `choose_solver`: what it took for "auto", and why.
  std::string reason = {};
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
  static preconditioner<T, Space> precondition(const exec_type& exec,
                                               bsr_view<const T, Space, Index, Offset> a,
                                               const solver_choice& choice,
                                               vectors near_null_space);
};

/// Refuses a choice that needs the matrix's entries.
KERNELS_API solver_method method_for_operators(const solver_choice& choice);

template <class T, class Space>
struct solver_for_operators : linear_solver<T, Space> {
  solver_for_operators(const typename Space::exec& exec, const linear_operator<T, Space>& a,
                       const linear_operator<T, Space>* m, const solver_choice& choice)
      : linear_solver<T, Space>(exec, method_for_operators(choice), a, m, choice.iteration) {}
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

/// For an operator whose entries are not known. "auto" is GMRES, and no preconditioner can be
/// named.
template <class T, class Space>
linear_solver<T, Space> make_solver(const typename Space::exec& exec,
                                    const linear_operator<T, Space>& a,
                                    const solver_choice& choice = {}) {
  return detail::solver_for_operators<T, Space>(exec, a, nullptr, choice);
}
/// The same, with the operator `m` as the preconditioner.
template <class T, class Space>
linear_solver<T, Space> make_solver(const typename Space::exec& exec,
                                    const linear_operator<T, Space>& a,
                                    const std::enable_if_t<true, linear_operator<T, Space>>& m,
                                    const solver_choice& choice = {}) {
  return detail::solver_for_operators<T, Space>(exec, a, &m, choice);
}

/// The preconditioner that `choice` names, by itself. The matrix must outlive it.
template <
    class A, class Plain = std::decay_t<A>,
    class Makers = detail::solver_makers<typename Plain::value_type, typename Plain::space,
                                         typename Plain::index_type, typename Plain::offset_type>>
auto make_preconditioner(const typename Makers::exec_type& exec, A&& a, const solver_choice& choice,
                         typename Makers::vectors near_null_space = {}) {
  return Makers::precondition(exec, detail::as_lasting_blocks(std::forward<A>(a)), choice,
                              near_null_space);
}

}  // namespace kernels
