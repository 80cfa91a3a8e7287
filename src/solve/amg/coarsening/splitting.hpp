// The coarse and fine points of classical multigrid, by the parallel modified independent set,
// PMIS (De Sterck, Yang and Heys, 2006).
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "graph/undirected.hpp"
#include "solve/amg/coarsening/strength.hpp"

namespace kernels::impl::amg {

inline constexpr int fine_point = 0, open_point = 1, coarse_point = 2;

/// Each coarse point's number, and −1 for a fine one. In each round, an undecided point becomes
/// coarse if it influences more points than its undecided neighbours do, and fine if it depends on
/// a coarse one. A hub is coarse from the start. Waits.
template <class Exec, class Index, class Offset>
graph::vertex_labels<Index, Exec> split_points(const Exec& exec,
                                               strength_graph<Index, Offset> graph) {
  const std::int64_t n = graph.rows;
  work_array<int, Exec> tables(exec, amg_name, 3 * n);
  int *const influences = tables.data(), *const states = influences + n, *const beaten = states + n;
  const int lanes = lanes_for(n, graph.nnz, amg_tuning::entries_per_lane);
  for_each_row(
      exec, amg_name, n, lanes, [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
        const std::int64_t end = graph.is_hub(i) ? 0 : graph.offsets[i + 1];
        for (std::int64_t k = std::int64_t{graph.offsets[i]} + team.rank; k < end; k += team.size) {
          if (graph.is_strong(k))
            atomic_ref<int>(influences[graph.columns[k]]).fetch_add(1, std::memory_order_relaxed);
        }
      });
  for_each(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    states[i] = graph.is_hub(i) ? coarse_point : influences[i] == 0 ? fine_point : open_point;
  });
  for (int round = 1;; ++round) {  // `beaten` is −1 for a point that depends on a coarse one
    // A point is beaten in this round if a neighbour outranks it, in either direction.
    for_each_row(exec, amg_name, n, lanes,
                 [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                   if (states[i] != open_point) return;
                   for (std::int64_t k = std::int64_t{graph.offsets[i]} + team.rank;
                        k < graph.offsets[i + 1]; k += team.size) {
                     const std::int64_t j = graph.columns[k];
                     if (!graph.is_strong(k) || states[j] != open_point) continue;
                     const bool wins = influences[i] != influences[j]
                                           ? influences[i] > influences[j]
                                           : graph::vertex_hash(i) > graph::vertex_hash(j);
                     store_shared(beaten[wins ? j : i], round);
                   }
                 });
    for_each(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (states[i] == open_point && beaten[i] != round) states[i] = coarse_point;
    });
    for_each_row(exec, amg_name, n, lanes,
                 [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                   if (states[i] != open_point) return;
                   for (std::int64_t k = std::int64_t{graph.offsets[i]} + team.rank;
                        k < graph.offsets[i + 1]; k += team.size) {
                     if (graph.is_strong(k) && states[graph.columns[k]] == coarse_point)
                       store_shared(beaten[i], -1);
                   }
                 });
    const first_index left = find_first(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (beaten[i] < 0) states[i] = fine_point;
      return states[i] == open_point;
    });
    if (!left.found()) break;
  }
  return graph::renumbered<Index>(
      exec, amg_name, tabulated<Index>(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        return states[i] == coarse_point ? i : -1;
      }));
}

}  // namespace kernels::impl::amg
