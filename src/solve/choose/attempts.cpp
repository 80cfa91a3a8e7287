#include "solve/choose/attempts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/message.hpp"

namespace kernels::impl::choose {
namespace {

double worse_residual(const solve_result& result) {
  if (result.status == solve_status::non_finite) return INFINITY;
  return std::max(result.relative_residual, result.scaled_residual);
}

std::string outcome_of(const solve_result& result, std::optional<double> iterations_left) {
  constexpr double most_told = 1e6;
  if (result.converged()) return "converged";
  if (!iterations_left) return concat(to_string(result.status), ": ", result.hint);
  if (!(*iterations_left < most_told)) return "too slow: the residual was hardly falling";
  return concat("too slow: it would take about ", std::llround(*iterations_left),
                " more iterations");
}

}  // namespace

solve_attempt refused_attempt(const solver_settings& chosen, const std::string& refusal) {
  return {chosen.get("solver"),
          chosen.get("preconditioner"),
          chosen.reason,
          "refused: " + refusal,
          0,
          NAN};
}

void attempt_log::add(const std::vector<solve_attempt>& refused) {
  attempts_.insert(attempts_.end(), refused.begin(), refused.end());
}

void attempt_log::add(const solver_settings& chosen, solve_result result,
                      std::optional<double> iterations_left) {
  attempts_.push_back({chosen.get("solver"), chosen.get("preconditioner"), chosen.reason,
                       outcome_of(result, iterations_left), result.iterations,
                       result.relative_residual});
  iterations_ += result.iterations;
  // A later way's first residual takes the place of the last one's estimate.
  if (!history_.empty() && !result.history.empty()) history_.pop_back();
  history_.insert(history_.end(), result.history.begin(), result.history.end());
  last_status_ = iterations_left ? solve_status::stagnated : result.status;
  last_hint_ = iterations_left ? "the residual falls too slowly" : result.hint;
  is_last_best_ = !best_ || result.converged() || worse_residual(result) <= worse_residual(*best_);
  if (is_last_best_) best_ = std::move(result);
}

solve_result attempt_log::result(const std::string& refusal_of_factors) && {
  solve_result all = best_.value_or(solve_result{.relative_residual = NAN, .scaled_residual = NAN});
  all.status = last_status_;
  all.iterations = iterations_;
  all.hint = last_hint_;
  if (all.status == solve_status::iteration_limit && refusal_of_factors.empty())
    all.hint = "max_iterations ran out before the automatic solver was done: allow more";
  const bool is_failure = !all.converged() && all.status != solve_status::stopped &&
                          all.status != solve_status::non_finite;
  if (is_failure && !refusal_of_factors.empty()) {
    all.hint = concat(
        "no iteration has converged, and the direct solver was refused: ", refusal_of_factors,
        ". Hints help an iteration: a near-null space or coordinates, a gradient, or "
        "the fields",
        all.status == solve_status::iteration_limit ? "; so may more iterations" : "");
  }
  all.history = std::move(history_);
  all.attempts = std::move(attempts_);
  return all;
}

}  // namespace kernels::impl::choose

std::string kernels::to_string(const solve_attempt& attempt) {
  using impl::concat;
  return concat(attempt.solver,
                attempt.preconditioner == "none" ? "" : " with " + attempt.preconditioner, ", as ",
                attempt.reason, "; ",
                attempt.iterations > 0 ? concat("at iteration ", attempt.iterations, ", ") : "",
                attempt.outcome);
}
