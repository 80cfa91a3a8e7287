// A plug-in that uses what could outlive it: threads, a kept operator, a hook, its own
// kernels and an exception.
#include <kernels/inline/parallel.hpp>
#include <kernels/kernels.hpp>

#ifndef SPACE
#define SPACE host_space
#endif

extern "C" bool solve() {
  using space = kernels::SPACE;
  int events = 0;
  const kernels::profiling_hook hook([&](const kernels::profiling_event& /*unused*/) { ++events; });

  const space::exec exec;
  const auto a = kernels::copy_to<space>(exec, kernels::generate_matrix<double>("grid7-40"));
  kernels::vector<double, space> b(exec, "b", a.rows());
  kernels::vector<double, space> x(exec, "x", a.rows());
  kernels::fill(exec, b, 1.0);
  kernels::cg solver(exec, kernels::spmv_plan(exec, a), kernels::jacobi(exec, a));
  const bool converged = solver.solve(exec, b, x).converged();

  const auto part = kernels::partition_space(kernels::host_exec(), 1, 1)[0];
  kernels::vector<double, kernels::host_space> sum("sum", 1);
  kernels::parallel_reduce(part, "sum", a.rows(), [](std::int64_t /*i*/) { return 1.0; }, sum);
  kernels::resize(sum, 2);

  try {
    static_cast<void>(solver.solve(exec, b, x.view().slice(0, 1)));
  } catch (const kernels::argument_error&) {
    return converged && events > 0 && sum[0] == static_cast<double>(a.rows());
  }
  return false;
}
