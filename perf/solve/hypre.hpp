// hypre's BoomerAMG, AIR and AMS, under its own CG, GMRES or LOBPCG.
#pragma once

#include <string>
#include <vector>

#include "solve/linear_system.hpp"

namespace kernels::bench {

/// Empty if the program has a hypre for that backend.
std::string why_no_hypre(bool on_gpu);
/// One run for each of the settings with which it converges. On the host, it has no peak.
std::vector<multigrid_run> time_hypre(const linear_system& given, bool on_gpu);

struct known_eigenpairs {
  host_matrix mass;  ///< empty for the identity
  std::vector<double> values;
  /// The greatest ‖M·x‖. hypre divides a residual by λ alone, and we by ‖λ·M·x‖.
  double image_norm = 1;
};

/// One run for each of the settings with which it finds those values.
std::vector<multigrid_run> time_hypre_lobpcg(const linear_system& given,
                                             const known_eigenpairs& known, bool on_gpu);

}  // namespace kernels::bench
