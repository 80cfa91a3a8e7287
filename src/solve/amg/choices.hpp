// Where a level's coarsening, its smoother and its threshold of strength are chosen.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "solve/amg/asymmetry.hpp"
#include "solve/amg/coarsening/aggregation.hpp"
#include "solve/amg/coarsening/classical.hpp"

namespace kernels::impl::amg {

/// Classical coarsening needs one unknown at each node, and one near-null vector.
inline amg_coarsening coarsening_for(const amg_options& options, double asymmetry, bool is_scalar) {
  if (options.coarsening != amg_coarsening::automatic) return options.coarsening;
  const bool is_convective = asymmetry > lab("convective", amg_tuning::convective_asymmetry);
  return is_convective && is_scalar && options.aggregation == amg_aggregation::smoothed
             ? amg_coarsening::air
             : amg_coarsening::aggregation;
}

/// Chebyshev's polynomial is small only near the real axis.
inline amg_smoother smoother_for(const amg_options& options, double asymmetry) {
  if (options.smoother != amg_smoother::automatic) return options.smoother;
  return asymmetry > lab("convective", amg_tuning::convective_asymmetry) ? amg_smoother::l1_jacobi
                                                      : amg_smoother::chebyshev;
}

/// The greatest threshold at which the strong connections still have most of all strength. Where a
/// few directions dominate it is high, and on tetrahedra, whose many connections all differ, it is
/// low. Waits.
template <class Exec, class Index, class Offset>
double adapted_threshold(const Exec& exec, strength_graph<Index, Offset> graph, bool is_scalar, int level) {
  const row_sample sample(graph.rows);
  work_array<int, Exec> table(exec, amg_name, full_strength + 1);
  int* const counts = table.data();
  for_each_row(exec, amg_name, sample.count, most_row_lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                 const std::int64_t node = sample[i];
                 const std::int64_t end = graph.is_hub(node) ? 0 : graph.offsets[node + 1];
                 for (std::int64_t k = std::int64_t{graph.offsets[node]} + team.rank; k < end; k += team.size)
                   atomic_ref<int>(counts[graph.of[k]]).fetch_add(1, std::memory_order_relaxed);
               });
  const auto histogram = copy_to<host_space>(exec, table);
  exec.fence(amg_name);
  const auto strength_at = [&](int step) { return static_cast<double>(histogram[step + 1]) * step; };
  double all = 0, strong = 0;
  for (int step = 0; step < full_strength; ++step) all += strength_at(step);
  int step = full_strength - 1;
  const double share = lab(is_scalar ? "phi" : "bphi", 0.85);
  while (step > 0 && (strong += strength_at(step)) < share * all) --step;
  const double found = std::clamp((level == 0 ? lab("c", .7) : lab("cc", 1.2)) * step / (full_strength - 1.0), lab("lo", 0.08), lab("hi", 0.45));
  if (lab("say", 0)) printf("theta %g\n", step / 254.);
  return is_scalar ? lab(level == 0 ? "theta0" : "theta", found) : lab("btheta", found);
}

/// Null if the level would shrink too little. Waits.
template <class T, class Exec, class Index, class Offset>
std::unique_ptr<coarsening<T, Exec, Index, Offset>> make_coarsening(
    const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
    const connection_strengths<Exec>& strengths, const amg_options& options, amg_coarsening kind,
    bool is_smoothed, int level) {
  strength_graph<Index, Offset> graph{system.a, strengths.of.data(), strengths.strongest.data(), 0};
  const bool aggregates = kind == amg_coarsening::aggregation;
  double threshold = options.strength_threshold;
  if (threshold < 0)
    threshold = aggregates ? adapted_threshold(exec, graph, system.smooth.width == 1, level) : lab("ctheta", amg_tuning::classical_threshold);
  graph.least = 1 + static_cast<int>(std::lround(threshold * (full_strength - 1)));

  auto labels = aggregates ? node_aggregates(exec, graph) : split_points(exec, graph);
  if (lab("say", 0)) printf("size %g len %g\n", double(graph.rows) / labels.count, double(graph.nnz) / graph.rows);
  const auto coarse_rows = static_cast<double>(labels.count * system.smooth.width);
  if (coarse_rows == 0 || coarse_rows > amg_tuning::most_kept_rows * static_cast<double>(system.rows()))
    return nullptr;
  if (aggregates) {
    return std::make_unique<aggregation<T, Exec, Index, Offset>>(exec, graph, std::move(labels),
                                                                 system.smooth.width, is_smoothed);
  }
  return std::make_unique<classical<T, Exec, Index, Offset>>(exec, system, graph, std::move(labels),
                                                             kind == amg_coarsening::air);
}

}  // namespace kernels::impl::amg
