// Where a level's coarsening, its smoother and its threshold of strength are chosen.
#pragma once

#include <cmath>
#include <memory>
#include <utility>

#include "solve/amg/coarsening/aggregation.hpp"
#include "solve/amg/coarsening/classical.hpp"
#include "solve/amg/coarsening/relocation.hpp"
#include "solve/amg/coarsening/threshold.hpp"

namespace kernels::impl::amg {

/// Classical coarsening needs one unknown at each node, and one near-null vector.
inline amg_coarsening coarsening_for(const amg_options& options, double asymmetry, bool is_scalar) {
  if (options.coarsening != amg_coarsening::automatic) return options.coarsening;
  const bool is_convective = asymmetry > amg_tuning::convective_asymmetry;
  return is_convective && is_scalar && options.aggregation == amg_aggregation::smoothed
             ? amg_coarsening::air
             : amg_coarsening::aggregation;
}

/// Chebyshev's polynomial is small only near the real axis. A sweep cannot cross ranks.
inline amg_smoother smoother_for(const amg_options& options, amg_coarsening kind, double asymmetry,
                                 bool has_ghosts) {
  if (options.smoother != amg_smoother::automatic &&
      (!has_ghosts || options.smoother != amg_smoother::gauss_seidel))
    return options.smoother;
  return kind == amg_coarsening::air || asymmetry > amg_tuning::strong_asymmetry
             ? amg_smoother::l1_jacobi
             : amg_smoother::chebyshev;
}

/// For a level on several ranks that is not coarsened there. Null if it should stay where it is.
template <class T, class Exec, class Index, class Offset>
std::unique_ptr<coarsening<T, Exec, Index, Offset>> make_relocation(
    const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
    const amg_options& options) {
  using moving = relocation<T, Exec, Index, Offset>;
  if (system.all_rows() <= options.coarsest_rows) return std::make_unique<moving>(exec, system, 1);
  if (static_cast<double>(across(system.ghosts, system.ghosts->copies())) <=
      amg_tuning::scattered_ghost_share * static_cast<double>(system.all_nodes()))
    return nullptr;
  return std::make_unique<moving>(
      exec, system, system.ghosts->owners.busy_ranks() / amg_tuning::scattered_gathering);
}

/// Each rank chooses coarse nodes among its own. Null if the level would shrink too little. Waits.
template <class T, class Exec, class Index, class Offset>
std::unique_ptr<coarsening<T, Exec, Index, Offset>> make_coarsening(
    const Exec& exec, const level_system<T, Exec, Index, Offset>& system,
    const row_bounds<Exec>& bounds, const connection_strengths<Exec>& strengths,
    const amg_options& options, amg_coarsening kind, bool is_smoothed, bool is_first) {
  if (system.all_rows() <= options.coarsest_rows) return make_relocation(exec, system, options);
  strength_graph<Index, Offset> graph{system.a, strengths.of.data(), strengths.strongest.data(), 0};
  const bool aggregates = kind == amg_coarsening::aggregation;
  const double net_share =
      aggregates && system.a.is_scalar() ? sampled_net_share(exec, system.ghosts, bounds) : 1;
  const double threshold = options.strength_threshold >= 0 ? options.strength_threshold
                           : aggregates
                               ? adapted_threshold(exec, system.ghosts, graph, net_share, is_first)
                               : amg_tuning::classical_threshold;
  graph.least = 1 + static_cast<int>(std::lround(threshold * (full_strength - 1)));
  work_array<strength, Exec> own_strengths;
  if (system.ghosts != nullptr) {
    own_strengths = within_rank(exec, graph);
    graph.of = own_strengths.data();
    graph.least = std::max(graph.least, 2);
  }

  auto labels = aggregates ? node_aggregates(exec, graph) : split_points(exec, graph);
  const int width = system.smooth.width;
  const auto coarse_rows = static_cast<double>(across(system.ghosts, labels.count) * width);
  if (coarse_rows == 0) return nullptr;
  if (coarse_rows > amg_tuning::most_kept_rows * static_cast<double>(system.all_rows()))
    return system.ghosts == nullptr ? nullptr : make_relocation(exec, system, options);
  auto shared = number_coarse_nodes(
      exec, system.ghosts, labels, aggregates && is_smoothed, [&](std::int64_t nodes) {
        return nodes * width <= options.coarsest_rows ? 1 : nodes * width / options.gathered_rows;
      });
  std::unique_ptr<coarsening<T, Exec, Index, Offset>> made;
  if (aggregates) {
    // Where entries cancel, P must take all of the weak ones or none. A near-null vector that is
    // only a guess cannot stand in for any.
    const double least_share = net_share < amg_tuning::cancelling_net_share ? 1
                               : system.smooth.is_relaxed ? 0
                                                          : amg_tuning::least_interpolated_strength;
    // A soft node follows its stiff neighbours, although it is not aggregated with them.
    const auto pulls = find_strengths(exec, system, bounds, strength_measure::by_rows);
    graph.of = pulls.of.data();
    graph.least = 1 + static_cast<int>(least_share * (graph.least - 1));
    made = std::make_unique<aggregation<T, Exec, Index, Offset>>(exec, graph, std::move(labels),
                                                                 width, is_smoothed);
  } else {
    made = std::make_unique<classical<T, Exec, Index, Offset>>(
        exec, system, graph, std::move(labels), kind == amg_coarsening::air);
  }
  made->shared = std::move(shared);
  return made;
}

}  // namespace kernels::impl::amg
