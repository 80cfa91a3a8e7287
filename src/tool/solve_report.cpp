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
    for (const auto residual : {&solve_result::relative_residual, &solve_result::scaled_residual}) {
      if (std::isnan(column.*residual) || column.*residual > worst.*residual)
        worst.*residual = column.*residual;
    }
  }
  return worst;
}

void add_outcome(const solve_result& solved, bool is_refined, report& result) {
  result.add("status", to_string(solved.status));
  result.add("iterations", solved.iterations);
  if (is_refined) result.add("inner_iterations", solved.inner_iterations);
  result.add("relative_residual", solved.relative_residual);
  result.add("scaled_residual", solved.scaled_residual);
}

}  // namespace

void report_solves(const std::vector<solve_result>& solved, bool is_refined, double setup_seconds,
                   double solve_seconds, report& result) {
  const solve_result worst = worst_of(solved);
  add_outcome(worst, is_refined, result);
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
    add_outcome(column, is_refined, own);
    if (!column.converged()) own.add("hint", column.hint);
  }
  result.add("right_hand_sides", std::move(columns));
}

}  // namespace kernels::tool
