// The ten lowest pairs with no options, against hypre's LOBPCG with BoomerAMG.
#include <cmath>

#include "benchmarks.hpp"
#include "solve/multigrid.hpp"
#if KERNELS_HAS_CUDA
#include "support/pool.hpp"
#endif

namespace kernels::bench {
namespace {

/// The system is allocated on `plain`, and all else on `exec`.
template <class Space>
result compare_eigenpairs(const char* kernel, const problem& input,
                          const typename Space::exec& plain, const typename Space::exec& exec) {
  constexpr int count = 10, repeats = 3;
  const linear_system system(input);
  known_eigenpairs known;
  if (const std::string file = file_beside(input, "mass.mtx"); !file.empty())
    known.mass = read_matrix_market<double>(file);
  const auto k = copy_to<Space>(plain, system.a), m = copy_to<Space>(plain, known.mass);
  const auto coordinates = copy_to<Space>(plain, system.coordinates);
  plain.fence();
  eigen_hints<double, Space> hints;
  hints.coordinates = coordinates;

  double ms = INFINITY;
  eigen_result<double, Space> found;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    found = {};
    ms = std::min(ms, wall_ms([&] {
                    found = m.rows() > 0 ? lowest_eigenpairs(exec, k, m, count, {}, hints)
                                         : lowest_eigenpairs(exec, k, count, {}, hints);
                  }));
  }
  if (!found.converged()) throw std::runtime_error("our search did not converge: " + found.hint);
  known.values = found.values;
  if (m.rows() > 0) {
    matrix<double, Space> images(exec, "M times the vectors", k.rows(), count);
    spmv_plan(exec, m).apply(exec, found.vectors, images);
    known.image_norm = std::ranges::max(nrm2(exec, images));
  }

  const multigrid_run best =
      fastest_by(time_hypre_lobpcg(system, known, !std::is_same_v<Space, host_space>),
                 &multigrid_run::total_ms);
  return {kernel,
          input.name,
          ms,
          best.settings,
          best.total_ms(),
          {{"iterations", static_cast<double>(found.iterations)},
           {"baseline_setup_ms", best.setup_ms},
           {"baseline_iterations", best.iterations}},
          found.method};
}

}  // namespace

#if KERNELS_HAS_CUDA
std::vector<result> measure_eigenpairs(const problem& input) {
  const cuda_exec exec;
  const pooled_instance pool(exec);
  return {compare_eigenpairs<cuda_space>("eigs", input, exec, pool.exec)};
}
#endif

std::vector<result> measure_host_eigenpairs(const problem& input) {
  const host_exec exec(1);
  return {compare_eigenpairs<host_space>("host-eigs", input, exec, exec)};
}

}  // namespace kernels::bench
