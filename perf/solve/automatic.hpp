// From a system on the GPU to its solution, with any settings.
#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include "solve/linear_system.hpp"
#include "support/pool.hpp"
#include "support/results.hpp"

namespace kernels::bench {

struct device_system {
  explicit device_system(const linear_system& given)
      : on_host(given),
        a(copy_to<cuda_space>(exec, given.a)),
        gradient(copy_to<cuda_space>(exec, given.gradient)),
        coordinates(copy_to<cuda_space>(exec, given.coordinates)),
        fields(copy_to<cuda_space>(exec, given.fields)),
        b(copy_to<cuda_space>(exec, given.b)) {}

  /// The files beside the matrix, as far as the named preconditioner takes them.
  problem_hints<double, cuda_space> hints(const std::string& preconditioner) const {
    problem_hints<double, cuda_space> all;
    const bool is_open = preconditioner == "auto";
    if (is_open || preconditioner == "schur") all.fields = fields;
    if (is_open || preconditioner == (on_host.has_edges() ? "ams" : "amg")) {
      all.coordinates = coordinates;
      all.gradient = gradient;
      all.has_gradient = on_host.has_edges();
    }
    return all;
  }

  const linear_system& on_host;
  cuda_exec exec;
  csr_matrix<double, cuda_space> a, gradient;
  matrix<double, cuda_space> coordinates;
  vector<std::int32_t, cuda_space> fields;
  vector<double, cuda_space> b;
};

struct timed_solve {
  std::string settings;
  double ms = INFINITY;  ///< unless it converged
  solve_result result{};
};

/// The least of a few runs of `kernels::solve`, whose memory comes from a pool.
inline timed_solve time_solve(const device_system& system, const solver_settings& settings,
                              int repeats) {
  timed_solve run;
  for (const auto& [key, value] : settings.given())
    run.settings.append(run.settings.empty() ? "" : " ").append(key).append("=").append(value);
  const pooled_instance pool(system.exec);
  vector<double, cuda_space> x(system.exec, "x", system.a.cols());
  for (int repeat = 0; repeat < repeats; ++repeat) {
    fill(system.exec, x, 0.0);
    system.exec.fence();
    const double ms = wall_ms([&] {
      run.result = solve(pool.exec, system.a, system.b, x, settings,
                         system.hints(settings.get("preconditioner")));
    });
    if (!run.result.converged()) return run;
    run.ms = std::min(run.ms, ms);
  }
  if (!system.on_host.is_solved_by(copy_to<host_space>(x), 1.1))
    throw std::runtime_error("a solve was wrong to say that it had converged");
  return run;
}

}  // namespace kernels::bench
