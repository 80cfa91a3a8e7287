#pragma once

#include <vector>

#include <kernels/solve/solver.hpp>

#include "report.hpp"

namespace kernels::tool {

/// Adds the outcome for one right-hand side, or the worst of several and then each one's own.
void report_solves(const std::vector<solve_result>& solved, bool is_refined, double setup_seconds,
                   double solve_seconds, report& result);

}  // namespace kernels::tool
