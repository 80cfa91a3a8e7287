#include "solve/multigrid.hpp"

#include "benchmarks.hpp"
#include "sparse/cusparse.hpp"
#include "support/pool.hpp"

namespace kernels::bench {

std::vector<result> measure_multigrid(const problem& input) {
  // BoomerAMG of hypre 3.1 at its best on an H100, in cuSPARSE products with the same matrix.
  struct products {
    double total, solve;
  };
  const std::map<std::string, products> recorded{{"poisson-128", {505, 188}},
                                                 {"poisson-256", {433, 193}},
                                                 {"aniso-128", {506, 192}},
                                                 {"jumps-128", {528, 200}},
                                                 {"poisson27-128", {214, 74}}};
  const auto hypre = recorded.find(input.name);
  if (hypre == recorded.end())
    throw std::runtime_error("hypre's times are not recorded for " + input.name);

  const cuda_exec exec;
  const device_matrix a = copy_to<cuda_space>(exec, input.a);
  const device_vector x = copy_to<cuda_space>(exec, input.x);
  device_vector y(exec, "y", a.rows());
  const double product_ms =
      device_ms(exec, 21, fastest(exec, cusparse_csr(exec, a, mode::plain, x, y)).multiply);

  const pooled_instance pool(exec);
  multigrid_times times = time_multigrid(pool.exec, 5, a);
  times.details["peak_mb"] = pool.peak_bytes() / 1e6;
  const char* const baseline = "hypre (recorded, not rerun)";
  return {{"amg-total", input.name, times.setup_ms + times.solve_ms, baseline,
           hypre->second.total * product_ms, times.details},
          {"amg-solve",
           input.name,
           times.solve_ms,
           baseline,
           hypre->second.solve * product_ms,
           {{"product_ms", product_ms}}},
          refresh_result("amg-refresh", input, times)};
}

}  // namespace kernels::bench
