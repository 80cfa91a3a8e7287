// Our multigrid on either backend, with the default options, and its rows beside hypre's.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "solve/hypre.hpp"
#include "support/results.hpp"

namespace kernels::bench {

struct our_multigrid_run : multigrid_run {
  double update_ms = INFINITY, light_update_ms = INFINITY;
  double operator_complexity = 0, bytes_per_entry = 0;
};

/// The set-up has the SpMV plan and the solver too. `peak_bytes` tells what `exec` has allocated
/// at most; the system itself is allocated on `plain`.
template <class Space, class Peak>
our_multigrid_run time_multigrid(const typename Space::exec& plain,
                                 const typename Space::exec& exec, const linear_system& system,
                                 const Peak& peak_bytes) {
  constexpr int repeats = 4;
  const auto a = copy_to<Space>(plain, system.a), gradient = copy_to<Space>(plain, system.gradient);
  const auto coordinates = copy_to<Space>(plain, system.coordinates);
  const auto b = copy_to<Space>(plain, system.b);
  vector<double, Space> x(plain, "x", a.rows());
  const auto make = [&]() -> amg<double, Space> {
    if (system.has_edges()) return ams(exec, a, gradient, coordinates);
    if (coordinates.size() == 0) return amg(exec, a);
    return amg(exec, a, rigid_body_modes(exec, coordinates),
               {.block_size = system.node_unknowns()});
  };
  const auto lower = [&](double& least_ms, const auto& work) {
    exec.fence();
    least_ms = std::min(least_ms, wall_ms([&] {
                          work();
                          exec.fence();
                        }));
  };
  const solver_options options{.tolerance = multigrid_tolerance,
                               .max_iterations = most_multigrid_iterations,
                               .restart = gmres_restart};
  our_multigrid_run run;
  for (int repeat = 1;; ++repeat) {
    std::optional<amg<double, Space>> m;
    std::optional<linear_solver<double, Space>> solver;
    // NOLINTBEGIN(bugprone-unchecked-optional-access)
    lower(run.setup_ms, [&] {
      const spmv_plan plan(exec, a);
      m.emplace(make());
      if (system.is_symmetric) {
        solver.emplace(cg(exec, plan, *m, options));
      } else {
        solver.emplace(gmres(exec, plan, *m, options));
      }
    });
    fill(exec, x, 0.0);
    lower(run.solve_ms,
          [&] { run.iterations = static_cast<double>(solver->solve(exec, b, x).iterations); });
    if (repeat < repeats) continue;
    run.peak_mb = peak_bytes() / 1e6;
    for (int update = 0; update < repeats; ++update) {
      lower(run.update_ms, [&] { m->update_values(exec); });
      lower(run.light_update_ms, [&] { m->update_values(exec, amg_update::keep_prolongators); });
    }
    run.operator_complexity = m->operator_complexity();
    run.bytes_per_entry = static_cast<double>(m->workspace_bytes()) / static_cast<double>(a.nnz());
    // NOLINTEND(bugprone-unchecked-optional-access)
    break;
  }
  if (!system.is_solved_by(copy_to<host_space>(exec, x), 1.1))
    throw std::runtime_error("our solver did not converge");
  return run;
}

template <class Time>
multigrid_run fastest_by(const std::vector<multigrid_run>& runs, Time time) {
  if (runs.empty()) throw std::runtime_error("hypre converged with none of its settings");
  return std::ranges::min(runs, {}, time);
}

inline result total_result(const char* kernel, const std::string& name,
                           const our_multigrid_run& ours, const multigrid_run& theirs) {
  return {kernel,
          name,
          ours.total_ms(),
          theirs.settings,
          theirs.total_ms(),
          {{"setup_ms", ours.setup_ms},
           {"solve_ms", ours.solve_ms},
           {"iterations", ours.iterations},
           {"operator_complexity", ours.operator_complexity},
           {"bytes_per_entry", ours.bytes_per_entry},
           {"baseline_setup_ms", theirs.setup_ms},
           {"baseline_solve_ms", theirs.solve_ms},
           {"baseline_iterations", theirs.iterations}}};
}

}  // namespace kernels::bench
