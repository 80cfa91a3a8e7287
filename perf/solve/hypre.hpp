// hypre's BoomerAMG, AIR and AMS, under its own CG or GMRES.
#pragma once

#include <string>
#include <vector>

#include "solve/linear_system.hpp"

namespace kernels::bench {

/// Empty if the program has a hypre for that backend.
std::string why_no_hypre(bool on_gpu);
/// One run for each of the settings with which it converges. On the host, it has no peak.
std::vector<multigrid_run> time_hypre(const linear_system& given, bool on_gpu);

}  // namespace kernels::bench
