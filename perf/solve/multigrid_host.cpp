#include "benchmarks.hpp"
#include "solve/multigrid.hpp"

namespace kernels::bench {

std::vector<result> measure_host_multigrid(const problem& input) {
  const linear_system system(input);
  const host_exec exec(1);
  const our_multigrid_run ours = time_multigrid<host_space>(exec, exec, system, [] { return 0.0; });
  result row = total_result("host-amg-hypre", input.name, ours,
                            fastest_by(time_hypre(system, false), &multigrid_run::total_ms));
  row.details["update_ms"] = ours.update_ms;
  return {row};
}

}  // namespace kernels::bench
