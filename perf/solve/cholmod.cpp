// The direct solver on the host, beside CHOLMOD's supernodal Cholesky with METIS as its only
// ordering.
#include <cholmod.h>

#include "benchmarks.hpp"
#include "solve/direct.hpp"

namespace kernels::bench {

direct_run time_cholmod(const linear_system& system) {
  const host_matrix& a = system.a;
  const auto n = static_cast<std::size_t>(a.rows());
  cholmod_common common;
  cholmod_start(&common);
  common.nmethods = 1;
  common.method[0].ordering = CHOLMOD_METIS;
  common.supernodal = CHOLMOD_SUPERNODAL;
  cholmod_sparse* matrix = cholmod_allocate_sparse(n, n, static_cast<std::size_t>(a.nnz()), 1, 1, 1,
                                                   CHOLMOD_REAL, &common);
  std::copy_n(a.row_offsets().data(), n + 1, static_cast<int*>(matrix->p));
  std::copy_n(a.column_indices().data(), a.nnz(), static_cast<int*>(matrix->i));
  std::copy_n(a.values().data(), a.nnz(), static_cast<double*>(matrix->x));
  cholmod_dense *b = cholmod_allocate_dense(n, 1, n, CHOLMOD_REAL, &common), *x = nullptr;
  std::copy_n(system.b.data(), n, static_cast<double*>(b->x));

  cholmod_factor* factor = nullptr;
  direct_run run{"CHOLMOD " + std::to_string(CHOLMOD_MAIN_VERSION) + "." +
                 std::to_string(CHOLMOD_SUB_VERSION)};
  run.total_ms = wall_ms([&] { factor = cholmod_analyze(matrix, &common); });
  run.refactor_ms = wall_ms([&] { cholmod_factorize(matrix, factor, &common); });
  run.solve_ms = wall_ms([&] { x = cholmod_solve(CHOLMOD_A, factor, b, &common); });
  run.total_ms += run.refactor_ms + run.solve_ms;
  run.entries = common.lnz;
  const bool is_solved =
      x != nullptr && system.is_solved_by(copy_to<host_space>(vector_view<const double, host_space>(
                                              static_cast<double*>(x->x), a.rows())),
                                          1);
  cholmod_free_dense(&x, &common);
  cholmod_free_dense(&b, &common);
  cholmod_free_factor(&factor, &common);
  cholmod_free_sparse(&matrix, &common);
  cholmod_finish(&common);
  if (!is_solved) throw std::runtime_error("CHOLMOD did not solve the system");
  return run;
}

std::vector<result> measure_host_direct(const problem& input) {
  constexpr int repeats = 3;
  const linear_system system(input);
  const auto median_run = [](const auto& time) {
    std::vector<direct_run> runs;
    runs.reserve(repeats);
    for (int repeat = 0; repeat < repeats; ++repeat) runs.push_back(time());
    std::ranges::sort(runs, {}, &direct_run::total_ms);
    return runs[repeats / 2];
  };
  factorization kind{};
  direct_run ours = median_run([&] { return time_direct<host_space>(host_exec(), system, kind); });
  const direct_run theirs = median_run([&] { return time_cholmod(system); });
  ours.details.insert({{"refactor_ms", ours.refactor_ms},
                       {"solve_ms", ours.solve_ms},
                       {"factor_entries", ours.entries},
                       {"baseline_factor_ms", theirs.refactor_ms},
                       {"baseline_solve_ms", theirs.solve_ms},
                       {"baseline_factor_entries", theirs.entries}});
  return {{"host-direct", input.name, ours.total_ms, theirs.name, theirs.total_ms, ours.details}};
}

}  // namespace kernels::bench
