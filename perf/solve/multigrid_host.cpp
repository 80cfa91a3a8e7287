#include "benchmarks.hpp"
#include "solve/multigrid.hpp"

namespace kernels::bench {

std::vector<result> measure_host_multigrid(const problem& input) {
  std::size_t live = 0, peak = 0;
  const host_exec exec = with_allocator<host_space>(
      host_exec(),
      [&](const memory_request& request) {
        peak = std::max(peak, live += request.bytes);
        return operator new(request.bytes, std::align_val_t{request.alignment});
      },
      [&](void* data, const memory_request& request) {
        live -= request.bytes;
        operator delete(data, std::align_val_t{request.alignment});
      });
  multigrid_times times = time_multigrid(exec, 3, input.a);
  times.details["peak_mb"] = static_cast<double>(peak) / 1e6;
  cg simple(exec, spmv_plan(exec, input.a), jacobi(exec, input.a));
  const double simple_ms = solve_ms(exec, 1, input.a, simple, times.details["baseline_iterations"]);
  return {{"host-amg-total", input.name, times.setup_ms + times.solve_ms, "our Jacobi CG",
           simple_ms, times.details},
          refresh_result("host-amg-refresh", input, times)};
}

}  // namespace kernels::bench
