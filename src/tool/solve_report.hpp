#pragma once

#include <vector>

#include <kernels/solve/direct.hpp>
#include <kernels/solve/settings.hpp>

#include "report.hpp"

namespace kernels::tool {

struct solve_kind {
  bool is_refined, is_direct, is_least_squares;
};

/// The way that the automatic solver has come to, or else the methods that were named.
solve_attempt last_attempt(const std::vector<solve_result>& solved, const solver_settings& chosen);

void report_factors(const factor_info& info, report& result);

/// Adds the outcome for one right-hand side, or the worst of several and then each one's own.
void report_solves(const std::vector<solve_result>& solved, solve_kind kind, double setup_seconds,
                   double solve_seconds, report& result);

}  // namespace kernels::tool
