// Incomplete factors by colour, against the same in the given order: an application, and a solve.
#include <algorithm>

#include "benchmarks.hpp"
#include "support/vendor.hpp"

namespace kernels::bench {
namespace {

constexpr int timed_calls = 11, most_iterations = 3000;

struct figures {
  double shift, setup_ms, update_ms, apply_ms, solve_ms, iterations;
  bool converged;
};

/// The first shift at which IC finds only positive pivots.
double sufficient_shift(const cuda_exec& exec, const device_matrix& a, factor_options options) {
  for (options.relative_shift = 0;;
       options.relative_shift = std::max(0.1, 2 * options.relative_shift)) {
    try {
      const ic trial(exec, a, options);
      return options.relative_shift;
    } catch (const singular_error&) {
      if (options.relative_shift > 10) throw;
    }
  }
}

figures measure(const cuda_exec& exec, const spmv_plan<double, cuda_space>& plan,
                const device_matrix& a, const device_vector& b, factor_ordering ordering) {
  factor_options options{.ordering = ordering};
  figures found{};
  found.shift = options.relative_shift = sufficient_shift(exec, a, options);
  found.setup_ms = wall_ms([&] { ic(exec, a, options); });
  ic factors(exec, a, options);
  device_vector x(exec, "x", a.rows());
  found.update_ms = device_ms(exec, timed_calls, [&] { factors.update_values(exec); });
  found.apply_ms = device_ms(exec, timed_calls, [&] { factors.apply(exec, b, x); });

  cg solver(exec, plan, factors, {.max_iterations = most_iterations});
  fill(exec, x, 0.0);
  exec.fence();
  solve_result outcome;
  found.solve_ms = wall_ms([&] { outcome = solver.solve(exec, b, x); });
  found.converged = outcome.converged();
  found.iterations = static_cast<double>(outcome.iterations);
  return found;
}

}  // namespace

std::vector<result> measure_orderings(const problem& input) {
  const cuda_exec exec;
  const device_matrix a = copy_to<cuda_space>(exec, input.a);
  const device_vector x = copy_to<cuda_space>(exec, input.x);
  device_vector b(exec, "b", a.rows());
  const spmv_plan plan(exec, a);
  const double product_ms = device_ms(exec, timed_calls, [&] { plan.apply(exec, x, b); });
  const figures given = measure(exec, plan, a, b, factor_ordering::natural);
  const figures colored = measure(exec, plan, a, b, factor_ordering::color);
  const char* const baseline = "the natural order";
  const result application{"ic0-color-apply",
                           input.name,
                           colored.apply_ms,
                           baseline,
                           given.apply_ms,
                           {{"product_ms", product_ms},
                            {"setup_ms", colored.setup_ms},
                            {"baseline_setup_ms", given.setup_ms},
                            {"update_ms", colored.update_ms},
                            {"baseline_update_ms", given.update_ms}}};
  if (!colored.converged || !given.converged) return {application};
  return {application,
          {"ic0-color-solve",
           input.name,
           colored.solve_ms,
           baseline,
           given.solve_ms,
           {{"iterations", colored.iterations},
            {"baseline_iterations", given.iterations},
            {"shift", colored.shift},
            {"baseline_shift", given.shift}}}};
}

}  // namespace kernels::bench
