// Vertices with the same neighbours, such as the unknowns of one node, are ordered as one. Vertices
// that are joined to very many others come last, where any good order would put them.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/parallel/hash.hpp"
#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

/// A dense vertex has more neighbours than this times the root of the number of vertices.
inline constexpr double dense_degree_factor = 10;

struct compressed_graph {
  adjacency graph;
  /// For each given vertex: the one that stands for it, or −1 if it is dense; and its rank among
  /// those that share that.
  const vertex *group, *rank;
};

/// Equal hashes are trusted, since a wrong group could only cost fill. Waits.
template <class Exec>
compressed_graph compress(const Exec& exec, const char* label, arena<Exec>& memory, adjacency g) {
  const vertex n = g.vertices;
  const auto most_degree = static_cast<vertex>(dense_degree_factor * std::sqrt(n));
  const auto* const hashes =
      tabulated_in<std::uint64_t>(exec, label, memory, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        std::uint64_t sum = hash_term(v, 0);
        if (g.degree(v) > most_degree) return sum;
        for (std::int64_t k = g.begins[v]; k < g.ends[v]; ++k)
          sum += hash_term(std::int64_t{g.neighbors[k]}, 0);
        return sum;
      });
  const vertex* const lowest_twin =
      tabulated_in<vertex>(exec, label, memory, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        if (g.degree(v) > most_degree) return vertex{-1};
        auto lowest = static_cast<vertex>(v);
        for (std::int64_t k = g.begins[v]; k < g.ends[v]; ++k) {
          if (hashes[g.neighbors[k]] == hashes[v]) lowest = smaller(lowest, g.neighbors[k]);
        }
        return lowest;
      });
  const vertex* const leader =
      tabulated_in<vertex>(exec, label, memory, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        const vertex twin = lowest_twin[v];
        return twin < 0 || lowest_twin[twin] == twin ? twin : static_cast<vertex>(v);
      });
  const vertex* const leaders_before = summed_in<vertex>(
      exec, label, memory, n, [=] KERNELS_ON_BACKEND(std::int64_t v) { return leader[v] == v; });
  const vertex count = fetch<workspace_on<Exec>>(exec, label, leaders_before + n);

  vertex* const group = memory.template take<vertex>(n);
  vertex* const rank = memory.template take<vertex>(n);
  vertex* const new_of_old = memory.template take<vertex>(n);
  vertex* const old_of_new = memory.template take<vertex>(count);
  auto* const weights = memory.template take<std::int32_t>(count);
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    group[v] = leader[v] < 0 ? -1 : leaders_before[leader[v]];
    new_of_old[v] = leader[v] == v ? group[v] : -1;
    if (leader[v] < 0) return;
    if (leader[v] == v) old_of_new[group[v]] = static_cast<vertex>(v);
    // The leader's own row lists the group, so all its members count alike.
    vertex lower = leader[v] == v ? 0 : 1, members = 1;
    for (std::int64_t k = g.begins[leader[v]]; k < g.ends[leader[v]]; ++k) {
      if (leader[g.neighbors[k]] != leader[v]) continue;
      lower += g.neighbors[k] < v ? 1 : 0;
      ++members;
    }
    rank[v] = lower;
    if (leader[v] == v) weights[group[v]] = members;
  });
  if (count == n) return {g, group, rank};
  adjacency smaller_graph =
      induced(exec, label, memory, g.begins, g.neighbors, {count, old_of_new, new_of_old});
  smaller_graph.weights = weights;
  return {smaller_graph, group, rank};
}

/// From an order of the compressed graph to one of all n vertices.
template <class Exec>
void expand(const Exec& exec, const char* label, arena<Exec>& memory, compressed_graph compressed,
            const vertex* compressed_order, vertex n, vertex* order) {
  const vertex count = compressed.graph.vertices;
  const vertex* const starts =
      summed_in<vertex>(exec, label, memory, count, [=] KERNELS_ON_BACKEND(std::int64_t place) {
        return compressed.graph.weight(compressed_order[place]);
      });
  vertex* const group_starts = memory.template take<vertex>(count);
  for_each(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t place) {
    group_starts[compressed_order[place]] = starts[place];
  });
  const vertex* const dense_before =
      summed_in<vertex>(exec, label, memory, n,
                        [=] KERNELS_ON_BACKEND(std::int64_t v) { return compressed.group[v] < 0; });
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    const vertex group = compressed.group[v];
    order[group < 0 ? starts[count] + dense_before[v] : group_starts[group] + compressed.rank[v]] =
        static_cast<vertex>(v);
  });
}

}  // namespace kernels::impl::graph
