// Solves by multigrid, and the options that its tests go through.
#pragma once

#include "support/solving.hpp"

namespace test {

using kernels::amg_aggregation, kernels::amg_cycle, kernels::amg_options, kernels::amg_smoother;
using kernels::amg_coarsening, kernels::amg_update;

template <class T>
constexpr double cycle_rounding = 2000 * std::numeric_limits<real_t<T>>::epsilon();
/// Single precision cannot do better on these matrices.
template <class T>
constexpr double tolerance = sizeof(real_t<T>) == 4 ? 1e-3 : 1e-8;

template <class T>
solve_case<T> with_multigrid(const plain_matrix<T>& a, const amg_options& options = {},
                             const char* method = "cg") {
  return {.a = a,
          .b = random_values<T>(a.cols, 1),
          .method = method,
          .preconditioner = "amg",
          .options = {.tolerance = tolerance<T>},
          .multigrid = options};
}

template <class T>
std::int64_t iterations(const solve_case<T>& task) {
  const auto result = task.run();
  CHECK(result.converged());
  CHECK(task.a.relative_residual(task.b, result.x) <= 1.1 * tolerance<T>);
  return result.iterations;
}

template <class T, class Matrix>
solution<T> solved_by(const Matrix& a, const kernels::amg<T, space>& m,
                      double wanted = tolerance<T>) {
  vector<T> x(exec(), "x", a.rows());
  const auto result = kernels::cg(exec(), kernels::spmv_plan(exec(), a), m,
                                  {.tolerance = wanted, .use_cuda_graph = uses_graph()})
                          .solve(exec(), upload(random_values<T>(a.rows(), 1)), x);
  CAPTURE(result.hint, result.iterations, result.relative_residual);
  CHECK(result.converged());
  return {result, download(x)};
}

template <class T>
exact inner(const list<T>& u, const list<T>& v) {
  exact sum;
  for (std::size_t i = 0; i < u.size(); ++i) sum += std::conj(widen(u[i])) * widen(v[i]);
  return sum;
}

inline list<amg_options> variants() {
  return {{},
          {.cycle = amg_cycle::w},
          {.aggregation = amg_aggregation::plain},
          {.smoother = amg_smoother::l1_jacobi},
          {.smoother = amg_smoother::gauss_seidel, .smoothing_steps = 1},
          {.smoothing_steps = 3},
          {.block_size = 2},
          {.coarsening = amg_coarsening::classical},
          {.float_values = false}};
}

}  // namespace test
