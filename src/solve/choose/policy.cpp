#include "solve/choose/policy.hpp"

#include <algorithm>
#include <cmath>

#include "core/message.hpp"
#include "solve/choose/listing.hpp"

namespace kernels::impl::choose {
namespace {

using seen = const situation&;
bool is_fit(seen a) { return a.is_least_squares(); }
bool is_not_finite(seen a) { return !a.is_finite; }
bool is_zero(seen a) { return a.is_zero(); }
bool is_diagonal(seen a) { return a.has_usable_diagonal() && !a.has_lower && !a.has_upper; }
bool is_triangular(seen a) { return a.has_usable_diagonal() && a.has_lower != a.has_upper; }
bool is_small(seen a) {
  return a.rows <= small_order && !a.expects_iterations && !a.lacks_room_for_factors;
}
bool has_edges(seen a) { return a.has_gradient && a.has_usable_diagonal(); }
bool is_saddle(seen a) {
  return a.is_saddle_point() || a.has_schur_matrix || (a.has_fields && !a.is_definite());
}
bool is_large_saddle(seen a) {
  return is_saddle(a) && !a.has_schur_matrix && are_factors_costly(a);
}
bool is_easy(seen a) { return a.is_well_conditioned(); }
bool has_diagonal(seen a) { return a.has_usable_diagonal(); }
bool has_fields(seen a) { return a.has_fields && a.has_usable_diagonal(); }
bool is_large_definite(seen a) { return a.is_definite() && are_factors_costly(a); }
bool is_large(seen a) { return are_factors_costly(a); }
bool has_room(seen a) { return !a.lacks_room_for_factors; }
bool lacks_room(seen a) { return a.lacks_room_for_factors; }

/// The first that applies is tried first. The solver "auto" is CG where the matrix looks definite,
/// and otherwise BiCGStab.
const std::vector<way>& ways() {
  // clang-format off
  static const auto* const table = new std::vector<way>{
    // if                solver      preconditioner  patience, cost
    {is_fit,              "lsmr",     "none",   0,   0.4, 0.4, "the problem is one of least squares"},
    {is_not_finite,       "direct",   "none",   0,   1,   1,   "the matrix holds NaN or Inf"},
    {is_zero,             "bicgstab", "none",   10,  0.2, 0.2, "the matrix is still zero"},
    {is_diagonal,         "auto",     "jacobi", 10,  0.2, 0.2, "the matrix is diagonal"},
    {is_triangular,       "bicgstab", "ilu",    10,  1,   4,   "the matrix is triangular"},
    {is_small,            "direct",   "none",   0,   1,   1,   "the matrix is small"},
    {has_edges,           "auto",     "ams",    0,   2,   2,   "a discrete gradient is given"},
    {is_saddle,           "fgmres",   "schur",  0,   2,   1.5, "the matrix has a saddle point's blocks", {{"restart", "100"}}},
    {is_large_saddle,     "fgmres",   "schur",  0,   2,   1.5, "the commutator may suit the saddle point better",
     {{"schur.complement", "commutator"}, {"restart", "100"}}},
    {is_easy,             "auto",     "jacobi", 200, 0.2, 0.2, "the diagonal outweighs the rest of each row"},
    {has_diagonal,        "auto",     "amg",    0,   1,   1,   "the diagonal has no zeros"},
    {has_fields,          "fgmres",   "fields", 0,   1,   1,   "fields are given"},
    {is_large_definite,   "gmres",    "amg",    0,   1.5, 1.5, "the matrix may be slightly indefinite"},
    {is_large,            "gmres",    "ilu",    0,   0.7, 4,   "complete factors would be large"},
    {has_room,            "direct",   "none",   0,   1,   1,   "no iteration is likely to pay"},
    {lacks_room,          "gmres",    "none",   0,   0.5, 0.5, "complete factors do not fit", {{"restart", "100"}}}};
  // clang-format on
  return *table;
}

double cost_of_iteration(const way& chosen, const situation& now) {
  return now.is_on_gpu ? chosen.gpu_cost : chosen.host_cost;
}

}  // namespace

// These costs are fitted to the benchmarks' systems. A separator of w vertices takes about 30·w³
// flops, and an iteration as long as so many flops for each entry of A.
double situation::least_direct_cost() const { return is_on_gpu ? 700 : 100; }

double situation::factoring_cost() const {
  constexpr double flops_per_cube = 30;
  const double flops_per_entry = is_on_gpu ? 700 : 150;
  if (!bandwidth_)
    bandwidth_ =
        is_square() ? find_bandwidth_() : std::sqrt(static_cast<double>(std::min(rows, cols)));
  const double flops = std::min(flops_per_cube * std::pow(*bandwidth_, 3),
                                2 * static_cast<double>(rows) * std::pow(*bandwidth_, 2));
  return flops / (flops_per_entry * static_cast<double>(nnz + 1));
}

double situation::direct_cost() const {
  constexpr double augmented_analysis = 12, matched_analysis = 3;
  const double analysis = is_least_squares() ? augmented_analysis : zero > 0 ? matched_analysis : 1;
  return analysis * least_direct_cost() + factoring_cost();
}

bool are_factors_costly(const situation& now) {
  constexpr double costly_ratio = 3;
  return now.lacks_room_for_factors ||
         now.factoring_cost() > costly_ratio * now.least_direct_cost();
}

bool is_worth(const way& chosen, const situation& now, double iterations) {
  // Beyond this, the default limit on iterations would leave nothing for the other ways.
  constexpr double most_iterations = 3000;
  if (chosen.patience > 0) return iterations <= chosen.patience;
  const double cost = iterations * cost_of_iteration(chosen, now);
  return iterations <= most_iterations &&
         (cost <= now.least_direct_cost() || cost <= now.direct_cost());
}

double trial_iterations(const way& chosen, const situation& now) {
  constexpr double share = 0.1, least = 24, most = 64;
  const double budget = chosen.patience > 0
                            ? chosen.patience
                            : now.least_direct_cost() / cost_of_iteration(chosen, now);
  return std::clamp(share * budget, least, most);
}

const way* route::next(const situation& now) {
  if (is_last_resort_) return nullptr;
  for (const way& each : ways()) {
    if (now.is_least_squares() && each.applies != is_fit && each.applies != has_room) continue;
    if (std::ranges::find(tried_, &each) == tried_.end() && each.applies(now))
      return tried_.emplace_back(&each);
  }
  is_last_resort_ = true;
  return best_;
}

void route::note_slow(double gain) {
  if (best_ != nullptr && gain <= best_gain_) return;
  best_ = tried_.back();
  best_gain_ = gain;
}

solver_settings settings_for(const way& chosen, const situation& now,
                             const solver_settings& given) {
  const std::string solver = std::string_view(chosen.solver) != "auto" ? chosen.solver
                             : now.is_definite()                       ? "cg"
                                                                       : "bicgstab";
  solver_settings settings{{"solver", solver}, {"preconditioner", chosen.preconditioner}};
  settings.monitor = given.monitor;
  settings.reason = chosen.reason;
  if (solver == "cg") settings.reason += ", and the matrix looks definite";
  for (const auto& [key, value] : chosen.options) settings.set(key, value);
  if (settings.get("preconditioner") == "amg" && now.node_unknowns > 1 && !now.has_vectors)
    settings.set("block_size", now.node_unknowns);
  for (const auto& [key, value] : given.given()) {
    const listed_option* const listed = find_option(key);
    if (key != "solver" && key != "preconditioner" && listed != nullptr &&
        listed->info.is_taken_by(solver, chosen.preconditioner))
      settings.set(key, value);
  }
  return settings;
}

}  // namespace kernels::impl::choose
