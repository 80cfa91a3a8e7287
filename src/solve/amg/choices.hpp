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
  const bool is_convective = asymmetry > amg_tuning::convective_asymmetry;
  return is_convective && is_scalar && options.aggregation == amg_aggregation::smoothed
             ? amg_coarsening::air
             : amg_coarsening::aggregation;
}

/// Chebyshev's polynomial is small only near the real axis.
inline amg_smoother smoother_for(const amg_options& options, double asymmetry) {
  if (options.smoother != amg_smoother::automatic) return options.smoother;
  return asymmetry > amg_tuning::convective_asymmetry ? amg_smoother::l1_jacobi
                                                      : amg_smoother::chebyshev;
}

/// It follows the greatest threshold that leaves most of all strength to the strong. Where a
/// few directions dominate it is high, and on tetrahedra, whose many connections all differ, it is
/// low. `sure` has a scalar problem's row bounds, or is null. Waits.
template <class Exec, class Index, class Offset>
double adapted_threshold(const Exec& exec, strength_graph<Index, Offset> graph, const float* sure,
                         bool is_first) {
  const row_sample sample(graph.rows);
  double share = amg_tuning::strong_share;
  if (sure != nullptr) {  // 2 for a row that sums to zero, and more with positive entries
    const sum_pair net = reduce(exec, amg_name, sample.count,
                                terms_of<sum_pair>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                                  return sum_pair{2 / larger(2.0, double{sure[sample[i]]}), 1};
                                }));
    share = std::min(share, amg_tuning::strong_net_share * net.quotient());
  }
  work_array<int, Exec> table(exec, amg_name, full_strength + 1);
  int* const counts = table.data();
  for_each_row(exec, amg_name, sample.count, most_row_lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                 const std::int64_t node = sample[i];
                 const std::int64_t end = graph.is_hub(node) ? 0 : graph.offsets[node + 1];
                 for (std::int64_t k = std::int64_t{graph.offsets[node]} + team.rank; k < end;
                      k += team.size)
                   atomic_ref<int>(counts[graph.of[k]]).fetch_add(1, std::memory_order_relaxed);
               });
  const auto histogram = copy_to<host_space>(exec, table);
  exec.fence(amg_name);
  const auto strength_at = [&](int step) {
    return static_cast<double>(histogram[step + 1]) * step;
  };
  double all = 0, strong = 0;
  for (int step = 0; step < full_strength; ++step) all += strength_at(step);
  int step = full_strength - 1;
  while (step > 0 && (strong += strength_at(step)) < share * all) --step;
  const double factor =
      is_first ? amg_tuning::first_threshold_factor : amg_tuning::coarse_threshold_factor;
  return std::clamp(factor * step / (full_strength - 1), amg_tuning::least_threshold,
                    amg_tuning::greatest_threshold);
}

/// Null if the level would shrink too little. Waits.
template <class T, class Exec, class Index, class Offset>
std::unique_ptr<coarsening<T, Exec, Index, Offset>> make_coarsening(
    const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
    const row_bounds<Exec>& bounds, const connection_strengths<Exec>& strengths,
    const amg_options& options, amg_coarsening kind, bool is_smoothed, bool is_first) {
  strength_graph<Index, Offset> graph{system.a, strengths.of.data(), strengths.strongest.data(), 0};
  const bool aggregates = kind == amg_coarsening::aggregation;
  double threshold = options.strength_threshold;
  if (threshold < 0)
    threshold =
        aggregates ? adapted_threshold(
                         exec, graph, system.a.is_scalar() ? bounds.sure.data() : nullptr, is_first)
                   : amg_tuning::classical_threshold;
  graph.least = 1 + static_cast<int>(std::lround(threshold * (full_strength - 1)));

  auto labels = aggregates ? node_aggregates(exec, graph) : split_points(exec, graph);
  const auto coarse_rows = static_cast<double>(labels.count * system.smooth.width);
  if (coarse_rows == 0 ||
      coarse_rows > amg_tuning::most_kept_rows * static_cast<double>(system.rows()))
    return nullptr;
  if (aggregates) {
    return std::make_unique<aggregation<T, Exec, Index, Offset>>(exec, graph, std::move(labels),
                                                                 system.smooth.width, is_smoothed);
  }
  return std::make_unique<classical<T, Exec, Index, Offset>>(exec, system, graph, std::move(labels),
                                                             kind == amg_coarsening::air);
}

}  // namespace kernels::impl::amg
