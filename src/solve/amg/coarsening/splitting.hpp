// The coarse and fine points of classical multigrid, by the parallel modified independent set,
// PMIS (De Sterck, Yang and Heys, 2006).
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "graph/undirected.hpp"
#include "solve/amg/coarsening/strength.hpp"

namespace kernels::impl::amg {

inline constexpr int fine_point = 0, open_point = 1, coarse_point = 2;

/// Calls visit(i, j) for each strong connection from a point i for which takes(i).
template <class Exec, class Index, class Offset, class Takes, class Visit>
void for_each_strong(const Exec& exec, strength_graph<Index, Offset> graph, Takes takes,
                     Visit visit) {
  for_each_row(exec, amg_name, graph.rows,
               lanes_for(graph.rows, graph.nnz, amg_tuning::entries_per_lane),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                 if (!takes(i)) return;
                 for (std::int64_t k = std::int64_t{graph.offsets[i]} + team.rank;
                      k < graph.offsets[i + 1]; k += team.size) {
                   if (graph.is_strong(k)) visit(i, graph.columns[k]);
                 }
               });
}

/// Each coarse point's number, and −1 for a fine one. In each round, an undecided point becomes
/// coarse if it influences more points than its undecided neighbours do, and fine if it depends on
/// a coarse one. A hub is coarse from the start. Waits.
template <class Exec, class Index, class Offset>
graph::vertex_labels<Index, Exec> split_points(const Exec& exec,
                                               strength_graph<Index, Offset> graph) {
  const std::int64_t n = graph.rows;
  work_array<int, Exec> tables(exec, amg_name, 3 * n);
  int *const influences = tables.data(), *const states = influences + n, *const beaten = states + n;
  const auto is_usual = [=] KERNELS_ON_BACKEND(std::int64_t i) { return !graph.is_hub(i); };
  const auto is_open = [=] KERNELS_ON_BACKEND(std::int64_t i) { return states[i] == open_point; };
  for_each_strong(exec, graph, is_usual, [=] KERNELS_ON_BACKEND(std::int64_t, std::int64_t j) {
    atomic_ref<int>(influences[j]).fetch_add(1, std::memory_order_relaxed);
  });
  for_each(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    states[i] = graph.is_hub(i) ? coarse_point : influences[i] == 0 ? fine_point : open_point;
  });
  for (int round = 1;; ++round) {  // `beaten` is −1 for a point that depends on a coarse one
    // A point is beaten in this round if a neighbour outranks it, in either direction.
    for_each_strong(exec, graph, is_open, [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t j) {
      if (states[j] != open_point) return;
      const bool wins = influences[i] != influences[j]
                            ? influences[i] > influences[j]
                            : graph::vertex_hash(i) > graph::vertex_hash(j);
      store_shared(beaten[wins ? j : i], round);
    });
    for_each(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (states[i] == open_point && beaten[i] != round) states[i] = coarse_point;
    });
    for_each_strong(exec, graph, is_open, [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t j) {
      if (states[j] == coarse_point) store_shared(beaten[i], -1);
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
