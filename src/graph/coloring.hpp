// Greedy colouring in the order of falling priority, which timing does not change.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>

#include "graph/color_rounds.hpp"

namespace kernels::impl::graph {

/// A hub has at least 2^8 neighbours, itself included.
inline constexpr std::uint64_t least_hub_priority = std::uint64_t{8} << vertex_hash_bits;
inline constexpr int rounds_between_looks = 4;

/// By the logarithm of the degree, which saves colours, and then by hash.
template <class Exec, class Index, class Offset>
work_array<vertex_key, Exec> coloring_priorities(const Exec& exec,
                                                 raw_pattern<Index, Offset> graph) {
  return tabulated<vertex_key>(exec, coloring, graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    std::uint64_t logarithm = 0;
    for (Offset length = row_length(graph, v); length > 1; length /= 2) ++logarithm;
    return vertex_key{logarithm << vertex_hash_bits | vertex_hash(v)};
  });
}

/// On the host, one walk in order is several times less work than the rounds at distance 2.
template <class Index, class Offset>
void color_in_order(const host_exec& exec, raw_pattern<Index, Offset> graph,
                    const vertex_key* priorities, Index* colors) {
  auto order = counting<Index>(exec, coloring, graph.rows);
  auto last_seen_by = filled(exec, coloring, graph.rows + 1, Index{-1});
  Index* const seen_by = last_seen_by.data() + 1;  // for each colour from −1 on
  run_tasks(exec, coloring, 1, schedule::even, [&](std::int64_t /*task*/) {
    const std::span vertices(order.data(), static_cast<std::size_t>(graph.rows));
    std::ranges::sort(vertices, std::greater(), [=](Index v) { return priorities[v].value; });
    for (const Index v : vertices) {
      if (colors[v] >= 0) continue;
      for (Offset k = graph.offsets[v]; k < graph.offsets[v + 1]; ++k) {
        const Offset* const range = graph.offsets + graph.columns[k];
        for (Offset j = range[0], end = range[1]; j < end; ++j)
          seen_by[colors[graph.columns[j]]] = v;
      }
      colors[v] = 0;
      while (seen_by[colors[v]] == v) ++colors[v];
    }
  });
}

/// At distance 2 a hub's neighbours all differ, so the rounds would colour them one by one.
/// Instead, each hub numbers those that have it as their best, with fresh colours and from a random
/// one on. Where two of one colour share a neighbour, the better hub's keeps it, and the other
/// tries again.
template <class Space, class Index, class Offset>
void color_around_hubs(const typename Space::exec& exec, raw_pattern<Index, Offset> graph,
                       const vertex_key* priorities, Index* colors) {
  using merger = pattern_merger<Space, Index, Offset>;
  using memory = workspace_of<Space>;
  const std::int64_t n = graph.rows;
  vector<vertex_key, memory> best_neighbors;
  vertex_key* const hubs = make_room(exec, best_neighbors, coloring, n);
  reduce_segments(exec, coloring, rows_of(graph), neighbor_key<Index>{graph.columns, priorities},
                  store_sum<vertex_key>{hubs});
  const auto waits = [=] KERNELS_ON_BACKEND(std::int64_t v) {
    return hubs[v].value >= least_hub_priority && colors[v] < 0;
  };
  if (!find_first(exec, coloring, n, waits).found()) return;

  const auto edge_rows = merger::row_of_each_entry(exec, coloring, graph);
  const Index* const from = edge_rows.data();
  vector<Index, memory> proposals;
  Index* const proposed = make_room(exec, proposals, coloring, n);
  std::int64_t fresh = 0;
  do {
    const auto ranks =
        summed<Offset>(exec, coloring, graph.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
          return waits(graph.columns[k]) &&
                 hubs[graph.columns[k]].value == priorities[from[k]].value;
        });
    const Offset* const before = ranks.before.data();
    const std::int64_t palette =
        greatest_of<std::int64_t>(exec, coloring, n, [=] KERNELS_ON_BACKEND(std::int64_t hub) {
          return before[graph.offsets[hub + 1]] - before[graph.offsets[hub]];
        });
    for_each(exec, coloring, graph.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
      if (before[k + 1] == before[k]) return;
      const auto start = static_cast<std::int64_t>(vertex_hash(from[k] + fresh) >> 8);
      proposed[graph.columns[k]] =
          static_cast<Index>((start + before[k] - before[graph.offsets[from[k]]]) % palette);
    });

    // Edges from one vertex to neighbours of one colour merge into one entry.
    const auto seen =
        tabulated<Index>(exec, coloring, graph.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
          return waits(graph.columns[k]) ? proposed[graph.columns[k]] : Index{-1};
        });
    const auto clashes = merger::merge(exec, coloring, n, n, {graph.nnz, from, seen.data()});
    if (clashes.map.starts.size() > 0) {
      const Offset* const edges = clashes.map.sources.data();
      vector<vertex_key, memory> best_hubs;
      vertex_key* const winners = make_room(exec, best_hubs, coloring, clashes.columns.size());
      reduce_segments(
          exec, coloring, clashes.map.sums(),
          terms_of<vertex_key>([=] KERNELS_ON_BACKEND(std::int64_t /*clash*/, std::int64_t k) {
            return hubs[graph.columns[edges[k]]];
          }),
          store_sum<vertex_key>{winners});
      for_each_entry(exec, coloring, clashes.map.sums(),
                     [=] KERNELS_ON_BACKEND(std::int64_t clash, std::int64_t k) {
                       const Index v = graph.columns[edges[k]];
                       if (hubs[v].value != winners[clash].value) store_shared(proposed[v], -1);
                     });
    }

    // The winners' colours are made consecutive, so that they never pass the number of vertices.
    const auto won = renumbered<Index>(
        exec, coloring, tabulated<Index>(exec, coloring, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
          return waits(v) ? proposed[v] : Index{-1};
        }));
    const Index* const rank = won.labels.data();
    for_each(exec, coloring, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
      if (rank[v] >= 0) colors[v] = static_cast<Index>(fresh + rank[v]);
    });
    fresh += won.count;
  } while (find_first(exec, coloring, n, waits).found());
}

/// Colours the first `wanted` vertices. The others only connect them, and hold a colour that none
/// of those can reach.
template <class Space, class Index, class Offset>
vertex_labels<Index, typename Space::exec> greedy_colors(const typename Space::exec& exec,
                                                         raw_pattern<Index, Offset> graph,
                                                         int distance, std::int64_t wanted) {
  const std::int64_t n = graph.rows;
  const auto priorities = coloring_priorities(exec, graph);
  auto labels = tabulated<Index>(exec, coloring, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    return v < wanted ? -1 : wanted;
  });
  Index* const colors = labels.data();
  if (distance == 2) {
    color_around_hubs<Space>(exec, graph, priorities.data(), colors);
    if constexpr (std::is_same_v<Space, host_space>)
      color_in_order(exec, graph, priorities.data(), colors);
  }

  auto awaited = filled(exec, coloring, n, Index{-1});
  const color_round<Index, Offset> round{graph, distance == 2, priorities.data(), awaited.data(),
                                         colors};
  while (find_first(exec, coloring, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
           return colors[v] < 0;
         }).found()) {
    for (int i = 0; i < rounds_between_looks; ++i) run_round(exec, round);
  }
  return {std::move(labels),
          greatest_of<std::int64_t>(exec, coloring, wanted, [=] KERNELS_ON_BACKEND(std::int64_t v) {
            return colors[v] + 1;
          })};
}

}  // namespace kernels::impl::graph
