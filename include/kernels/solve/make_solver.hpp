// A solver and its preconditioner, chosen by name.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/solve/amg.hpp>
#include <kernels/solve/linear_solver.hpp>
#include <kernels/solve/preconditioners.hpp>
#include <kernels/solve/settings.hpp>
#include <kernels/solve/solver.hpp>
#include <kernels/sparse/spmv.hpp>

namespace kernels {

/// The most used of `solver_settings`, as members.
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

namespace detail {

/// With those members that the chosen methods take.
KERNELS_API solver_settings settings_of(const solver_choice& choice);

/// As a parameter, the list wins over a `solver_choice` for braces that hold keys and values.
using setting_list = std::initializer_list<setting>;
template <class Settings>
using if_settings = std::enable_if_t<
    std::is_same_v<Settings, solver_settings> || std::is_same_v<Settings, setting_list>, int>;

template <class T, class Space, class Index, class Offset>
struct KERNELS_API solver_makers {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using plan_type = spmv_plan<T, Space, Index, Offset>;
  using hints = problem_hints<T, Space, Index, Offset>;

  static solver_settings choose(const exec_type& exec, const plan_type& plan,
                                const solver_settings& settings, const hints& given);
  static linear_solver<T, Space> make(const exec_type& exec, const plan_type& plan,
                                      const solver_settings& settings, const hints& given);
  static preconditioner<T, Space> precondition(const exec_type& exec,
                                               bsr_view<const T, Space, Index, Offset> a,
                                               const solver_settings& settings, const hints& given);
};

template <class A, class Plain = std::decay_t<A>>
using solver_makers_for = solver_makers<typename Plain::value_type, typename Plain::space,
                                        typename Plain::index_type, typename Plain::offset_type>;

}  // namespace detail

/// A solver for the plan's matrix in the plan's mode. It shares the plan, and keeps the
/// preconditioner. The hints may also be a near-null space, or {gradient, coordinates}.
template <class T, class Space, class Index, class Offset, class Settings = detail::setting_list,
          detail::if_settings<Settings> = 0>
linear_solver<T, Space> make_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const Settings& settings,
    typename detail::solver_makers<T, Space, Index, Offset>::hints hints = {}) {
  return detail::solver_makers<T, Space, Index, Offset>::make(exec, plan, settings, hints);
}

/// For an operator whose entries are not known. "auto" is GMRES, and no preconditioner can be
/// named.
template <class T, class Space, class Settings = detail::setting_list,
          detail::if_settings<Settings> = 0>
linear_solver<T, Space> make_solver(const typename Space::exec& exec,
                                    const linear_operator<T, Space>& a, const Settings& settings) {
  return detail::solver_kernels<T, Space>::for_operators(exec, a, nullptr, settings);
}

/// The same, with the operator `m` as the preconditioner. If that is a solver, "auto" is FGMRES.
template <class T, class Space, class Settings = detail::setting_list,
          detail::if_settings<Settings> = 0>
linear_solver<T, Space> make_solver(const typename Space::exec& exec,
                                    const linear_operator<T, Space>& a,
                                    const std::enable_if_t<true, linear_operator<T, Space>>& m,
                                    const Settings& settings) {
  return detail::solver_kernels<T, Space>::for_operators(exec, a, &m, settings);
}

/// The preconditioner that the settings name, by itself.
template <class A, class Makers = detail::solver_makers_for<A>,
          class Settings = detail::setting_list, detail::if_settings<Settings> = 0>
auto make_preconditioner(const typename Makers::exec_type& exec, A&& a, const Settings& settings,
                         typename Makers::hints hints = {}) {
  return detail::for_whole_rows(exec, std::forward<A>(a), [&](auto rows) {
    return Makers::precondition(exec, rows, settings, hints);
  });
}

/// The settings with names in place of "auto", as `make_solver` would first pick them. Waits.
template <class T, class Space, class Index, class Offset, class Settings = detail::setting_list,
          detail::if_settings<Settings> = 0>
solver_settings choose_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const Settings& settings,
    typename detail::solver_makers<T, Space, Index, Offset>::hints hints = {}) {
  return detail::solver_makers<T, Space, Index, Offset>::choose(exec, plan, settings, hints);
}

// The same five for a `solver_choice`.

template <class T, class Space, class Index, class Offset>
linear_solver<T, Space> make_solver(
    const typename Space::exec& exec, const spmv_plan<T, Space, Index, Offset>& plan,
    const solver_choice& choice = {},
    typename detail::solver_makers<T, Space, Index, Offset>::hints hints = {}) {
  return make_solver(exec, plan, detail::settings_of(choice), hints);
}

template <class T, class Space>
linear_solver<T, Space> make_solver(const typename Space::exec& exec,
                                    const linear_operator<T, Space>& a,
                                    const solver_choice& choice = {}) {
  return make_solver(exec, a, detail::settings_of(choice));
}

template <class T, class Space>
linear_solver<T, Space> make_solver(const typename Space::exec& exec,
                                    const linear_operator<T, Space>& a,
                                    const std::enable_if_t<true, linear_operator<T, Space>>& m,
                                    const solver_choice& choice = {}) {
  return make_solver(exec, a, m, detail::settings_of(choice));
}

template <class A, class Makers = detail::solver_makers_for<A>>
auto make_preconditioner(const typename Makers::exec_type& exec, A&& a, const solver_choice& choice,
                         typename Makers::hints hints = {}) {
  solver_choice alone = choice;
  alone.solver = "auto";
  alone.iteration = {};
  return make_preconditioner(exec, std::forward<A>(a), detail::settings_of(alone), hints);
}

template <class T, class Space, class Index, class Offset>
solver_choice choose_solver(const typename Space::exec& exec,
                            const spmv_plan<T, Space, Index, Offset>& plan,
                            const solver_choice& choice = {}) {
  const solver_settings settings = choose_solver(exec, plan, detail::settings_of(choice));
  solver_choice chosen = choice;
  chosen.solver = settings.get("solver");
  chosen.preconditioner = settings.get("preconditioner");
  if (!settings.reason.empty()) chosen.reason = settings.reason;
  return chosen;
}

}  // namespace kernels
