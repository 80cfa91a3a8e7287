#include "solve/direct.hpp"

#include "benchmarks.hpp"
#include "solve/automatic.hpp"

namespace kernels::bench {

std::vector<result> measure_direct(const problem& input) {
  const cuda_exec exec;
  factorization kind{};
  // Both sides load their kernels, and cuBLAS, on a first matrix.
  [[maybe_unused]] static const bool is_warm = [&] {
    const problem first("poisson-64", "poisson-64", false);
    time_direct<cuda_space>(exec, linear_system(first), kind);
    return time_cudss(linear_system(first), kind).entries > 0;
  }();
  const linear_system system(input);
  direct_run ours = time_direct<cuda_space>(exec, system, kind);
  direct_run theirs = time_cudss(system, kind);
  ours.details.merge(theirs.details);
  std::vector<result> rows{
      {"direct-total", input.name, ours.total_ms, theirs.name, theirs.total_ms, ours.details,
       to_string(kind)},
      {"direct-refactor", input.name, ours.refactor_ms, theirs.name, theirs.refactor_ms, {}},
      {"direct-solve", input.name, ours.solve_ms, theirs.name, theirs.solve_ms, {}},
      {"direct-entries", input.name, ours.entries, theirs.name, theirs.entries, {}, {}, "entries"}};
  if (system.fields.size() == 0) return rows;
  const timed_solve by_blocks = time_solve(device_system(system), {}, refactor_repeats);
  if (!by_blocks.result.converged() || by_blocks.result.attempts.back().preconditioner != "schur")
    throw std::runtime_error("the block preconditioner did not converge");
  rows.push_back({"schur-total",
                  input.name,
                  by_blocks.ms,
                  theirs.name,
                  theirs.total_ms,
                  {{"iterations", static_cast<double>(by_blocks.result.iterations)}}});
  return rows;
}

}  // namespace kernels::bench
