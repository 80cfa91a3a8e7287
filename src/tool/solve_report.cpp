#include "solve_report.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "chart.hpp"

namespace kernels::tool {
namespace {

/// The column that fared worst, with the greatest counts and residual of any.
solve_result worst_of(const std::vector<solve_result>& solved) {
  solve_result worst = *std::ranges::max_element(solved, {}, [](const solve_result& column) {
    return std::tuple(column.status == solve_status::non_finite, !column.converged(),
                      column.iterations);
  });
  for (const solve_result& column : solved) {
    worst.iterations = std::max(worst.iterations, column.iterations);
    worst.inner_iterations = std::max(worst.inner_iterations, column.inner_iterations);
    for (const auto residual : {&solve_result::relative_residual, &solve_result::scaled_residual,
                                &solve_result::backward_error, &solve_result::normal_residual}) {
      if (std::isnan(column.*residual) || column.*residual > worst.*residual)
        worst.*residual = column.*residual;
    }
  }
  return worst;
}

void add_outcome(const solve_result& solved, solve_kind kind, report& result) {
  result.add("status", to_string(solved.status));
  result.add("iterations", solved.iterations);
  if (kind.is_refined) result.add("inner_iterations", solved.inner_iterations);
  result.add("relative_residual", solved.relative_residual);
  result.add("scaled_residual", solved.scaled_residual);
  if (kind.is_direct) result.add("backward_error", solved.backward_error);
  if (kind.is_least_squares) result.add("normal_residual", solved.normal_residual);
  std::vector<std::string> attempts;
  for (const solve_attempt& each : solved.attempts) attempts.push_back(to_string(each));
  if (attempts.size() > 1) result.add("attempts", std::move(attempts));
}

}  // namespace

solve_attempt last_attempt(const std::vector<solve_result>& solved, const solver_settings& chosen) {
  const auto& most = std::ranges::max_element(solved, {}, [](const solve_result& column) {
                       return column.attempts.size();
                     })->attempts;
  if (most.empty()) return {chosen.get("solver"), chosen.get("preconditioner"), chosen.reason, ""};
  return most.back();
}

void report_factors(const factor_info& info, report& result) {
  if (info.factorization == factorization::automatic) return;  // the matrix is not finite
  result.add("factorization", to_string(info.factorization));
  result.add("factor_entries", info.entries);
  result.add("factor_flops", info.flops);
  result.add("factor_bytes", info.bytes);
  if (info.factorization == factorization::ldlt) result.add("negative_pivots", info.negative);
  if (info.perturbed_pivots > 0) result.add("perturbed_pivots", info.perturbed_pivots);
  if (info.zero == 0) return;
  result.add("zero_pivots", info.zero);
  result.add("singular_row", info.singular_row);
}

void report_solves(const std::vector<solve_result>& solved, solve_kind kind, double setup_seconds,
                   double solve_seconds, report& result) {
  const solve_result worst = worst_of(solved);
  add_outcome(worst, kind, result);
  result.add("setup_seconds", setup_seconds);
  result.add("solve_seconds", solve_seconds);
  if (auto chart = draw_history(worst.history); !chart.empty())
    result.add("convergence", std::move(chart));
  if (!worst.converged()) result.add("hint", worst.hint);
  if (solved.size() == 1) return;

  std::vector<report> columns;
  for (const solve_result& column : solved) {
    report& own = columns.emplace_back();
    own.add("column", std::ssize(columns));
    add_outcome(column, kind, own);
    if (!column.converged()) own.add("hint", column.hint);
  }
  result.add("right_hand_sides", std::move(columns));
}

}  // namespace kernels::tool
