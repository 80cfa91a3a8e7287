#include "solve/eigen/search.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "solve/choose/listing.hpp"
#include "solve/krylov/checks.hpp"

namespace kernels::impl::eigen {
namespace {

const char* name_for(spectrum_part part) {
  return part == spectrum_part::lowest    ? "lowest_eigenpairs"
         : part == spectrum_part::highest ? "highest_eigenpairs"
                                          : "eigenpairs_near";
}

void refuse_foreign_keys(const char* name, const solver_settings& settings) {
  for (const auto& [key, value] : settings.given()) {
    const choose::listed_option* const listed = choose::find_option(key);
    const bool is_of_setup =
        listed == nullptr || !listed->info.preconditioners.empty() || key.starts_with("direct.");
    const bool is_own = key == "solver" || key == "preconditioner" || key == "tolerance" ||
                        key == "max_iterations" || key == "monitor_interval";
    const bool spoils_inertia = key == "direct.float_factors" || key == "direct.factorization";
    if ((spoils_inertia || !(is_of_setup || is_own)) && value != solver_settings().get(key))
      fail(name, key, " is not an option of the eigensolvers");
  }
  if (settings.sum_across_processes) fail(name, "the matrices must be whole, in one process");
}

}  // namespace

search::search(wanted_pairs wanted, const solver_settings& given, bool is_single,
               const eigen_monitor& monitor)
    : wanted_pairs(wanted), name(name_for(part)), settings(given), monitor_(monitor) {
  settings.check();
  const std::string solver = settings.get("solver"), chosen = settings.get("preconditioner");
  if (solver != "auto" && solver != "direct")
    fail(name, "the solver must be auto or direct, but is ", solver);
  refuse_foreign_keys(name, settings);
  if (count < 0) fail(name, "the count must be 0 or more, but is ", count);
  if (!std::isfinite(shift)) fail(name, "the shift must be finite");

  takes_factors = part == spectrum_part::near_shift || solver == "direct" || chosen == "direct";
  if (chosen != "auto" && chosen != "direct" && solver != "direct") named_preconditioner = chosen;
  if (takes_factors && !named_preconditioner.empty())
    fail(name, "it works on factors, and takes no preconditioner");
  if (part == spectrum_part::highest && !named_preconditioner.empty() && chosen != "none")
    fail(name, "a preconditioner of K, as ", chosen, " is, serves only the lowest pairs");
  const method_traits traits = choose::traits_of_preconditioner(chosen);
  if (traits.is_one_sided)
    fail(name, "the preconditioner must be Hermitian, but ", chosen, " is not");

  const solver_options options = choose::iteration_options(settings);
  const krylov::solve_goal goal{options.tolerance, 0, options.max_iterations};
  tolerance = (is_single ? krylov::checked_goal<float> : krylov::checked_goal<double>)(name, goal)
                  .tolerance;
  max_iterations_ = options.max_iterations;
  monitor_interval_ = options.monitor_interval;
}

double search::distance(double value) const {
  return part == spectrum_part::near_shift ? std::abs(value - shift) : sign() * value;
}

std::optional<solve_status> search::next_iteration(std::int64_t converged, double residual) {
  if (monitor_ && iterations % monitor_interval_ == 0 &&
      !monitor_({iterations, converged, residual}))
    return solve_status::stopped;
  if (iterations >= max_iterations_) return solve_status::iteration_limit;
  ++iterations;
  return {};
}

void search::note_method(const std::string& text) {
  method += concat(method.empty() ? "" : ", then ", text);
}

std::string search::hint_for(solve_status status) const {
  switch (status) {
    case solve_status::converged:
      return {};
    case solve_status::stopped:
      return "the monitor returned false";
    case solve_status::iteration_limit:
      return "raise max_iterations, or go on with these vectors as the first guess";
    case solve_status::non_finite:
      return "the preconditioner gave NaN or Inf";
    case solve_status::breakdown:
      return "the residuals meet the tolerance, but the inertia does not confirm these values; M "
             "may not be positive semidefinite";
    default:
      return "the residuals have stopped falling; the tolerance may be below rounding, a "
             "preconditioner may not be definite, or a singular M may leave too few finite "
             "eigenvalues";
  }
}

bool stagnation_watch::has_stagnated(const std::vector<pair_quality>& pairs, const search& wanted) {
  constexpr int patience = 30;
  constexpr double least_gain = 0.05;
  double digits = 0, trace = 0, noise = 0;
  for (const pair_quality& pair : pairs) {
    digits += std::log10(std::max({pair.residual, wanted.tolerance, 1e-300}));
    trace += wanted.distance(pair.value);
    noise += pair.noise;
  }
  const auto beats = [](std::optional<double>& record, double now, double margin) {
    if (record && now >= *record - margin) return false;
    record = now;
    return true;
  };
  const bool has_digits = beats(least_digits_, digits, least_gain);
  const bool has_trace = beats(least_trace_, trace, noise);
  idle_iterations_ = has_digits || has_trace ? 0 : idle_iterations_ + 1;
  return idle_iterations_ > patience;
}

}  // namespace kernels::impl::eigen
