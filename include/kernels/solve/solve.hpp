// A·x = b in one call.
#pragma once

#include <utility>

#include <kernels/solve/make_solver.hpp>

namespace kernels {

/// Improves the guess in x, by the automatic solver unless the settings name methods. A is CSR,
/// CSC, BSR or a half, of any shape. For the columns of matrices, it returns a vector of results.
/// To solve with one matrix again, keep the solver of `make_solver`. Waits.
template <class A, class B, class X, class Settings = detail::setting_list,
          detail::if_settings<Settings> = 0>
[[nodiscard]] auto solve(const detail::exec_of<A>& exec, const A& a, const B& b, X&& x,
                         const Settings& settings,
                         typename detail::solver_makers_for<A>::hints hints = {}) {
  using solver = linear_solver<typename A::value_type, typename A::space>;
  using input = view<const typename A::value_type, detail::rank_of<B>, typename A::space>;
  using output = view<typename A::value_type, detail::rank_of<B>, typename A::space>;
  solver made = make_solver(exec, spmv_plan(exec, a), settings, hints);
  return made.solve(exec, input(b), output(x));
}

template <class A, class B, class X>
[[nodiscard]] auto solve(const detail::exec_of<A>& exec, const A& a, const B& b, X&& x,
                         const solver_choice& choice = {},
                         typename detail::solver_makers_for<A>::hints hints = {}) {
  return kernels::solve(exec, a, b, x, detail::settings_of(choice), hints);
}

}  // namespace kernels
