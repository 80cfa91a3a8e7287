// Multigrid's set-up, solve and refresh on either backend, with b = ones and the default options.
#pragma once

#include <optional>
#include <stdexcept>

#include "support/problem.hpp"
#include "support/results.hpp"

namespace kernels::bench {

struct multigrid_times {
  double hierarchy_ms, setup_ms;  ///< the second also has the solver and its plan
  double solve_ms, refresh_ms, light_refresh_ms;
  std::map<std::string, double> details;
};

/// The median by the host's clock, since all of this waits. `prepare` is not timed.
template <class Exec, class Prepare, class Work>
double waited_ms(const Exec& exec, int repeats, const Prepare& prepare, const Work& work) {
  std::vector<double> samples;
  for (int run = 0; run < repeats; ++run) {
    prepare();
    exec.fence();
    samples.push_back(wall_ms([&] {
      work();
      exec.fence();
    }));
  }
  return median(samples);
}

/// Checks the residual with a product of its own.
template <class Space>
double solve_ms(const typename Space::exec& exec, int repeats, const csr_matrix<double, Space>& a,
                linear_solver<double, Space>& solver, double& iterations) {
  vector<double, Space> b(exec, "b", a.rows()), x(exec, "x", a.rows());
  fill(exec, b, 1.0);
  const double ms = waited_ms(
      exec, repeats, [&] { fill(exec, x, 0.0); },
      [&] { iterations = static_cast<double>(solver.solve(exec, b, x).iterations); });
  const double start = nrm2(exec, b);
  spmv(exec, -1.0, a, x, 1.0, b);
  if (!(nrm2(exec, b) <= 1.01e-8 * start)) throw std::runtime_error("CG did not converge");
  return ms;
}

template <class Space>
multigrid_times time_multigrid(const typename Space::exec& exec, int repeats,
                               const csr_matrix<double, Space>& a) {
  std::optional<amg<double, Space>> m;
  std::optional<cg<double, Space>> solver;
  multigrid_times times{};
  times.hierarchy_ms = waited_ms(exec, repeats, [&] { m.reset(); }, [&] { m.emplace(exec, a); });
  times.setup_ms = waited_ms(
      exec, repeats, [&] { solver.reset(), m.reset(); },
      [&] { solver.emplace(exec, spmv_plan(exec, a), m.emplace(exec, a)); });
  // NOLINTBEGIN(bugprone-unchecked-optional-access)
  times.light_refresh_ms = waited_ms(
      exec, repeats, [] {}, [&] { m->update_values(exec, amg_update::keep_prolongators); });
  times.refresh_ms = waited_ms(exec, repeats, [] {}, [&] { m->update_values(exec); });
  times.solve_ms = solve_ms(exec, repeats, a, *solver, times.details["iterations"]);
  times.details["operator_complexity"] = m->operator_complexity();
  times.details["held_mb"] = static_cast<double>(m->workspace_bytes()) / 1e6;
  // NOLINTEND(bugprone-unchecked-optional-access)
  times.details["setup_ms"] = times.setup_ms;
  times.details["solve_ms"] = times.solve_ms;
  return times;
}

inline result refresh_result(const char* kernel, const problem& input,
                             const multigrid_times& times) {
  return {kernel,       input.name,         times.refresh_ms,
          "our set-up", times.hierarchy_ms, {{"keep_prolongators_ms", times.light_refresh_ms}}};
}

}  // namespace kernels::bench
