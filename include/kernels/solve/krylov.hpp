// The iterative solvers. Each takes (exec, a, options) or (exec, a, preconditioner, options), where
// both are operators, and has the members of `linear_solver`.
#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/solve/linear_solver.hpp>

namespace kernels {
namespace detail {

struct cg_name {
  static constexpr const char* name = "cg";
};
struct minres_name {
  static constexpr const char* name = "minres";
};
struct bicgstab_name {
  static constexpr const char* name = "bicgstab";
};
struct gmres_name {
  static constexpr const char* name = "gmres";
};
struct fgmres_name {
  static constexpr const char* name = "fgmres";
};
struct chebyshev_name {
  static constexpr const char* name = "chebyshev";
};

template <class Method, class T, class Space>
class solver_by : public linear_solver<T, Space> {
  using base = linear_solver<T, Space>;
  using instance = typename Space::exec;
  using op = linear_operator<T, Space>;

 public:
  solver_by(const instance& exec, const op& a, const solver_options& options = {})
      : base(solver_kernels<T, Space>::named(exec, Method::name, a, nullptr, options)) {}
  solver_by(const instance& exec, const op& a, const op& m, const solver_options& options = {})
      : base(solver_kernels<T, Space>::named(exec, Method::name, a, &m, options)) {}
  /// With a copy of a function `(exec, x, y)` as the preconditioner.
  template <class Function,
            std::enable_if_t<std::is_invocable_v<Function&, const instance&, typename op::input,
                                                 typename op::output>,
                             int> = 0>
  solver_by(const instance& exec, const op& a, Function m, const solver_options& options = {})
      : solver_by(exec, a, op(a.rows(), std::move(m)), options) {}
};

template <class T, class Space>
struct KERNELS_API spectrum_kernels {
  static_assert(require_dense<T, Space>);
  static spectrum_bounds estimate(const typename Space::exec& exec,
                                  const linear_operator<T, Space>& a,
                                  const linear_operator<T, Space>* m, int steps,
                                  const reduction_hook& sum_across_processes);
};

}  // namespace detail

/// Conjugate gradients, for Hermitian systems that are definite, of either sign, or semidefinite
/// and consistent.
template <class T, class Space>
struct cg : detail::solver_by<detail::cg_name, T, Space> {
  using library_class = cg;
  using detail::solver_by<detail::cg_name, T, Space>::solver_by;
};
template <class Exec, class A>
cg(const Exec&, const A&, const solver_options& = {})
    -> cg<typename A::value_type, typename A::space>;
template <class Exec, class A, class M>
cg(const Exec&, const A&, const M&, const solver_options& = {})
    -> cg<typename A::value_type, typename A::space>;

/// For any Hermitian system, with a definite preconditioner.
template <class T, class Space>
struct minres : detail::solver_by<detail::minres_name, T, Space> {
  using library_class = minres;
  using detail::solver_by<detail::minres_name, T, Space>::solver_by;
};
template <class Exec, class A>
minres(const Exec&, const A&, const solver_options& = {})
    -> minres<typename A::value_type, typename A::space>;
template <class Exec, class A, class M>
minres(const Exec&, const A&, const M&, const solver_options& = {})
    -> minres<typename A::value_type, typename A::space>;

/// For any system, in little memory. An iteration takes two products.
template <class T, class Space>
struct bicgstab : detail::solver_by<detail::bicgstab_name, T, Space> {
  using library_class = bicgstab;
  using detail::solver_by<detail::bicgstab_name, T, Space>::solver_by;
};
template <class Exec, class A>
bicgstab(const Exec&, const A&, const solver_options& = {})
    -> bicgstab<typename A::value_type, typename A::space>;
template <class Exec, class A, class M>
bicgstab(const Exec&, const A&, const M&, const solver_options& = {})
    -> bicgstab<typename A::value_type, typename A::space>;

/// Restarted GMRES, for any system.
template <class T, class Space>
struct gmres : detail::solver_by<detail::gmres_name, T, Space> {
  using library_class = gmres;
  using detail::solver_by<detail::gmres_name, T, Space>::solver_by;
};
template <class Exec, class A>
gmres(const Exec&, const A&, const solver_options& = {})
    -> gmres<typename A::value_type, typename A::space>;
template <class Exec, class A, class M>
gmres(const Exec&, const A&, const M&, const solver_options& = {})
    -> gmres<typename A::value_type, typename A::space>;

/// Flexible GMRES, whose preconditioner may change from call to call.
template <class T, class Space>
struct fgmres : detail::solver_by<detail::fgmres_name, T, Space> {
  using library_class = fgmres;
  using detail::solver_by<detail::fgmres_name, T, Space>::solver_by;
};
template <class Exec, class A>
fgmres(const Exec&, const A&, const solver_options& = {})
    -> fgmres<typename A::value_type, typename A::space>;
template <class Exec, class A, class M>
fgmres(const Exec&, const A&, const M&, const solver_options& = {})
    -> fgmres<typename A::value_type, typename A::space>;

/// For definite Hermitian systems. Its only reduction is the stopping test's.
template <class T, class Space>
struct chebyshev : detail::solver_by<detail::chebyshev_name, T, Space> {
  using library_class = chebyshev;
  using detail::solver_by<detail::chebyshev_name, T, Space>::solver_by;
};
template <class Exec, class A>
chebyshev(const Exec&, const A&, const solver_options& = {})
    -> chebyshev<typename A::value_type, typename A::space>;
template <class Exec, class A, class M>
chebyshev(const Exec&, const A&, const M&, const solver_options& = {})
    -> chebyshev<typename A::value_type, typename A::space>;

/// Corrects x again and again by an `inner` solver in single precision, which it holds as it would
/// an operator. An iteration is one inner solve.
template <class T, class Space>
class iterative_refinement : public linear_solver<T, Space> {
 public:
  using library_class = iterative_refinement;

  template <class Inner>
  iterative_refinement(const typename Space::exec& exec, const linear_operator<T, Space>& a,
                       Inner&& inner, const solver_options& options = {})
      : linear_solver<T, Space>(detail::solver_kernels<T, Space>::refining(
            exec, a, held(std::forward<Inner>(inner), a.rows()), options)) {}

 private:
  template <class Inner>
  static auto held(Inner&& inner, std::int64_t rows) {
    using single = detail::single_t<T>;
    static_assert(std::is_same_v<detail::value_of<Inner>, single>,
                  "the inner solver must work in float, or in complex float");
    using base = linear_solver<single, Space>;
    if constexpr (detail::is_library_class<std::decay_t<Inner>>) {
      using taken =
          std::conditional_t<std::is_same_v<Inner, std::decay_t<Inner>>, base, const base&>;
      return static_cast<taken>(std::forward<Inner>(inner)).slot();
    } else {
      return base(std::make_unique<detail::callers_solver<single, Space, Inner>>(
                      rows, std::forward<Inner>(inner)))
          .slot();
    }
  }
};
template <class Exec, class A, class Inner>
iterative_refinement(const Exec&, const A&, const Inner&, const solver_options& = {})
    -> iterative_refinement<typename A::value_type, typename A::space>;

/// The extreme eigenvalues that `steps` of Lanczos's method find in a definite Hermitian A. They
/// lie inside its spectrum, and come closer with more steps. Allocates and waits.
template <class A, class Plain = std::decay_t<A>>
spectrum_bounds estimate_spectrum(const typename Plain::space::exec& exec, A&& a, int steps,
                                  const reduction_hook& sum_across_processes = {}) {
  return detail::spectrum_kernels<typename Plain::value_type, typename Plain::space>::estimate(
      exec, a, nullptr, steps, sum_across_processes);
}

/// The same for M⁻¹·A.
template <class A, class Plain = std::decay_t<A>>
spectrum_bounds estimate_spectrum(
    const typename Plain::space::exec& exec, A&& a,
    const linear_operator<typename Plain::value_type, typename Plain::space>& m, int steps,
    const reduction_hook& sum_across_processes = {}) {
  return detail::spectrum_kernels<typename Plain::value_type, typename Plain::space>::estimate(
      exec, a, &m, steps, sum_across_processes);
}

}  // namespace kernels
