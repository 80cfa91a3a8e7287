// `kernels::solve` as a value, and dense columns on their way to and from the space.
#pragma once

#include "support/factored.hpp"

namespace test {

template <class T>
using hints_for = kernels::problem_hints<T, space, any_index, any_types::offset>;

inline kernels::solver_settings with_graph_choice(kernels::solver_settings settings) {
  return settings.set("use_cuda_graph", uses_graph());
}

/// Also checks what holds for every solve.
template <class T>
solution<T> solved_at_once(const plain_matrix<T>& a, const list<T>& b,
                           const kernels::solver_settings& settings = {},
                           const hints_for<T>& hints = {}) {
  const auto matrix = a.in_space();
  vector<T> x(exec(), "x", a.cols);
  const solution<T> found{
      kernels::solve(exec(), matrix, upload(b), x, with_graph_choice(settings), hints),
      download(x)};
  CHECK(found.converged() == found.hint.empty());
  CHECK(all_finite(found.x));
  return found;
}

template <class T>
constexpr double usual_tolerance = sizeof(real_t<T>) == 4 ? 1e-4 : 1e-8;

/// For a random solution, by the residual in long double.
template <class T>
solution<T> check_solved_at_once(const plain_matrix<T>& a,
                                 const kernels::solver_settings& settings = {},
                                 const hints_for<T>& hints = {}) {
  const list<T> b = consistent_right_side(a);
  const solution<T> found = solved_at_once(a, b, settings, hints);
  CAPTURE(found.hint, found.iterations);
  CHECK(found.converged());
  CHECK(a.relative_residual(b, found.x) <= 1.1 * usual_tolerance<T>);
  return found;
}

/// Such as "cg amg, direct none".
inline std::string ways_of(const kernels::solve_result& result) {
  std::string ways;
  for (const kernels::solve_attempt& each : result.attempts)
    ways += (ways.empty() ? "" : ", ") + each.solver + " " + each.preconditioner;
  return ways;
}

template <class T>
kernels::matrix<T, space> uploaded_columns(const list<list<T>>& columns) {
  kernels::matrix<T, space> all(exec(), "columns", std::ssize(columns.front()),
                                std::ssize(columns));
  for (std::int64_t j = 0; const list<T>& column : columns) {
    kernels::copy(exec(), upload(column), all.view().column(j++));
    exec().fence();
  }
  return all;
}

}  // namespace test
