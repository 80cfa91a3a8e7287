// Makes and runs solvers in one scalar type.
#pragma once

#include "support/solving.hpp"

namespace test::solvers {

using T = any_scalar;
using op = kernels::linear_operator<T, space>;
using solver = kernels::linear_solver<T, space>;

inline kernels::solver_options to_tolerance(double tolerance = reachable<T>) {
  return {.tolerance = tolerance, .use_cuda_graph = uses_graph()};
}

inline solver solver_by(const std::string& method, const space::exec& on, const op& a, const op& m,
                        const kernels::solver_options& options) {
  if (method == "cg") return kernels::cg(on, a, m, options);
  if (method == "minres") return kernels::minres(on, a, m, options);
  if (method == "bicgstab") return kernels::bicgstab(on, a, m, options);
  if (method == "gmres") return kernels::gmres(on, a, m, options);
  if (method == "fgmres") return kernels::fgmres(on, a, m, options);
  if (method == "chebyshev") return kernels::chebyshev(on, a, m, options);
  return kernels::make_solver(on, a, m, {method, "auto", options});
}

template <class Operator>
op as_lambda(const Operator& ours) {
  return {ours.rows(), [&](const space::exec& on, auto x, auto y) { ours.apply(on, x, y); }};
}

template <class Solver>
solution<T> solved(Solver&& with, const list<T>& b, const kernels::solve_monitor& monitor = {}) {
  vector<T> x(exec(), "x", std::ssize(b));
  const auto result = with.solve(exec(), upload(b), x, monitor);
  return {result, download(x)};
}

}  // namespace test::solvers
