// The direct solver on either backend, with the default options, and what is measured of each side.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "solve/linear_system.hpp"
#include "support/results.hpp"

namespace kernels::bench {

struct direct_run {
  std::string name;
  /// From the matrix to the solution.
  double total_ms = 0;
  double refactor_ms = 0, solve_ms = 0, entries = 0;
  std::map<std::string, double> details{};
};

/// Each throws unless its x solves the system.
direct_run time_cudss(const linear_system& system, factorization kind);
direct_run time_cholmod(const linear_system& system);

template <class Work>
double median_ms(int repeats, const Work& work) {
  std::vector<double> samples(static_cast<std::size_t>(repeats));
  for (double& sample : samples) sample = wall_ms(work);
  return median(samples);
}

inline constexpr int refactor_repeats = 3, solve_repeats = 9;

/// Its total includes refinement, and its solve does not.
template <class Space>
direct_run time_direct(const typename Space::exec& exec, const linear_system& system,
                       factorization& kind) {
  const auto a = copy_to<Space>(exec, system.a);
  const auto b = copy_to<Space>(exec, system.b);
  vector<double, Space> x(exec, "x", a.rows());
  exec.fence();
  std::optional<direct_solver<double, Space>> made;
  solve_result solved;
  direct_run run{"libkernels"};
  run.total_ms = wall_ms([&] { solved = made.emplace(exec, a).solve(exec, b, x); });
  direct_solver<double, Space>& solver =
      made.value();  // NOLINT(bugprone-unchecked-optional-access)
  if (!solved.converged() || !system.is_solved_by(copy_to<host_space>(x), 1))
    throw std::runtime_error("our solver did not converge: " + solved.hint);
  run.refactor_ms = median_ms(refactor_repeats, [&] { solver.update_values(exec); });
  run.solve_ms = median_ms(solve_repeats, [&] {
    solver.apply(exec, b, x);
    exec.fence();
  });
  const factor_info info = solver.info();
  kind = info.factorization;
  run.entries = static_cast<double>(info.entries);
  run.details = {
      {"backward_error", solved.backward_error},
      {"refinement_steps", static_cast<double>(solved.iterations)},
      {"refined_solve_ms", median_ms(refactor_repeats, [&] { solved = solver.solve(exec, b, x); })},
      {"flops", info.flops},
      {"held_mb", static_cast<double>(solver.workspace_bytes()) / 1e6}};
  return run;
}

}  // namespace kernels::bench
