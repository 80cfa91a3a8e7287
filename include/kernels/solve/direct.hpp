// Sparse Cholesky, LDLᴴ and LU.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/solve/linear_solver.hpp>
#include <kernels/solve/preconditioners.hpp>
#include <kernels/sparse/spmv.hpp>

namespace kernels {

/// `cholesky` and `ldlt` need a Hermitian matrix. The first goes on as the second if it must.
enum class factorization : int { automatic, cholesky, ldlt, lu };
enum class fill_ordering : int { automatic, nested_dissection, minimum_degree, natural };

/// The enumerator's name.
KERNELS_API const char* to_string(factorization kind) noexcept;

struct KERNELS_API direct_options {
  kernels::factorization factorization = kernels::factorization::automatic;
  fill_ordering ordering = fill_ordering::automatic;
  /// Half the memory, and more steps of refinement.
  bool float_factors = false;
  /// Refinement ends sooner, once rounding is all that is left.
  int refinement_steps = 30;
  /// More bytes than these are refused after the analysis; 0 is what the machine has.
  std::int64_t memory_limit = 0;
  /// As in `solver_options`. They decide the status, and do not shorten refinement.
  double tolerance = automatic_tolerance;
  double absolute_tolerance = 0;
  setup_monitor monitor = {};
};

/// What the analysis tells.
struct KERNELS_API factor_cost {
  /// Of L, or of L and U, with the zeros that dense blocks hold.
  std::int64_t entries = 0;
  double flops = 0;
  /// For the factors and their workspace.
  std::int64_t bytes = 0;
};

struct KERNELS_API factor_info : factor_cost {
  kernels::factorization factorization = kernels::factorization::automatic;
  /// The inertia: how many eigenvalues have each sign. LU counts only its zero pivots.
  std::int64_t positive = 0, negative = 0, zero = 0;
  /// The first row whose pivot is zero to working precision, or −1.
  std::int64_t singular_row = -1;
  /// Pivots that were put off to a later front, and those that were poor even so.
  std::int64_t delayed_pivots = 0, perturbed_pivots = 0;
};

namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API direct_maker {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using matrix = bsr_view<const T, Space, Index, Offset>;
  using order_view = vector_view<const Index, Space>;

  /// `order` may be null.
  static linear_solver<T, Space> make(const exec_type& exec, matrix a, const order_view* order,
                                      const direct_options& options);
  static linear_solver<T, Space> for_plan(const exec_type& exec,
                                          const spmv_plan<T, Space, Index, Offset>& plan,
                                          const order_view* order, const direct_options& options,
                                          const solver_options& iteration);
  /// For an augmented system, which does not resort to another.
  static linear_solver<T, Space> for_regular(const exec_type& exec, matrix a,
                                             const direct_options& options);
  static preconditioner<T, Space> precondition(const exec_type& exec, matrix a,
                                               const direct_options& options);
  static factor_cost analyze(const exec_type& exec, matrix a, const direct_options& options);
};

template <class A, class Plain = std::decay_t<A>>
using direct_maker_for = direct_maker<typename Plain::value_type, typename Plain::space,
                                      typename Plain::index_type, typename Plain::offset_type>;

/// `order` may be null.
template <class Exec, class A, class Maker = direct_maker_for<A>>
auto direct_solver_for(const Exec& exec, A&& a, const typename Maker::order_view* order,
                       const direct_options& options) {
  if constexpr (needs_whole_rows<std::decay_t<A>>) {
    return Maker::for_plan(
        exec, {exec, stored_as(std::forward<A>(a), mirroring::none), {mode::plain, true}}, order,
        options, {options.tolerance, options.absolute_tolerance});
  } else {
    return Maker::make(exec, as_lasting_blocks(std::forward<A>(a)), order, options);
  }
}

template <class T, class Space>
struct KERNELS_API direct_kernels {
  static_assert(require_dense<T, Space>);
  static factor_info info(const linear_solver<T, Space>& solver);
};

}  // namespace detail

/// Orders, analyses and factors a square CSR, CSC or BSR matrix or a half, which it borrows.
/// `solve` ignores the guess in x, and refines against the matrix. `apply` only substitutes: it is
/// a linear operator, and neither waits nor allocates.
template <class T, class Space>
struct direct_solver : linear_solver<T, Space> {
  using library_class = direct_solver;
  using exec_type = typename Space::exec;

  template <class A>
  direct_solver(const exec_type& exec, A&& a, const direct_options& options = {})
      : linear_solver<T, Space>(
            detail::direct_solver_for(exec, std::forward<A>(a), nullptr, options)) {}
  /// Eliminates row order[0] first. The order is not needed afterwards.
  template <class A>
  direct_solver(const exec_type& exec, A&& a,
                const typename detail::direct_maker_for<A>::order_view& order,
                const direct_options& options)
      : linear_solver<T, Space>(
            detail::direct_solver_for(exec, std::forward<A>(a), &order, options)) {}

  factor_info info() const { return detail::direct_kernels<T, Space>::info(*this); }
};
template <class Exec, class A>
direct_solver(const Exec&, const A&, const direct_options& = {})
    -> direct_solver<typename A::value_type, typename A::space>;
template <class Exec, class A, class Order>
direct_solver(const Exec&, const A&, const Order&, const direct_options&)
    -> direct_solver<typename A::value_type, typename A::space>;

/// The same for a solver that `make_solver` gave for "direct", or for "auto" once that has
/// come to factors.
template <class T, class Space>
factor_info info_of_factors(const linear_solver<T, Space>& solver) {
  return detail::direct_kernels<T, Space>::info(solver);
}

/// The analysis alone, which allocates no factors. Waits.
template <class A>
factor_cost cost_of_factors(const detail::exec_of<A>& exec, const A& a,
                            const direct_options& options = {}) {
  if constexpr (detail::needs_whole_rows<A>) {
    const spmv_plan plan(exec, a, {mode::plain, true});
    return detail::direct_maker_for<A>::analyze(exec, plan.matrix(), options);
  } else {
    return detail::direct_maker_for<A>::analyze(exec, detail::as_lasting_blocks(a), options);
  }
}

}  // namespace kernels
