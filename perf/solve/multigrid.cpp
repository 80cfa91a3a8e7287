#include "solve/multigrid.hpp"

#include "benchmarks.hpp"
#include "support/pool.hpp"

namespace kernels::bench {

std::vector<result> measure_multigrid(const problem& input) {
  const linear_system system(input);
  const our_multigrid_run ours = [&] {
    const cuda_exec exec;
    const pooled_instance pool(exec);
    return time_multigrid<cuda_space>(exec, pool.exec, system, [&] { return pool.peak_bytes(); });
  }();
  const std::vector<multigrid_run> runs = time_hypre(system, true);
  const multigrid_run best = fastest_by(runs, &multigrid_run::total_ms);
  const multigrid_run best_solve = fastest_by(runs, &multigrid_run::solve_ms);
  return {total_result("amg-total", input.name, ours, best),
          {"amg-solve", input.name, ours.solve_ms, best_solve.settings, best_solve.solve_ms, {}},
          {"amg-memory", input.name, ours.peak_mb, best.settings, best.peak_mb, {}, {}, "mb"},
          {"amg-update",
           input.name,
           ours.update_ms,
           "the set-up of " + best.settings,
           best.setup_ms,
           {{"keep_prolongators_ms", ours.light_update_ms}}}};
}

}  // namespace kernels::bench
