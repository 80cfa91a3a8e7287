#include "solve/direct.hpp"

#include "benchmarks.hpp"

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
  return {
      {"direct-total", input.name, ours.total_ms, theirs.name, theirs.total_ms, ours.details,
       to_string(kind)},
      {"direct-refactor", input.name, ours.refactor_ms, theirs.name, theirs.refactor_ms, {}},
      {"direct-solve", input.name, ours.solve_ms, theirs.name, theirs.solve_ms, {}},
      {"direct-entries", input.name, ours.entries, theirs.name, theirs.entries, {}, {}, "entries"}};
}

}  // namespace kernels::bench
