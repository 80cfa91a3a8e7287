// Reverse Cuthill–McKee. Once each vertex lists its neighbours by rising degree, it is a
// breadth-first search, and one search serves all components.
#pragma once

#include <cstdint>

#include "graph/breadth_first.hpp"
#include "graph/components.hpp"

namespace kernels::impl::graph {

/// The greatest degree that fits a byte. Up to it, a row is sorted by comparing all pairs.
inline constexpr int greatest_small_degree = 255;

/// Each search but the last looks for a start that is far from the one before. With two, the bands
/// of finite-element meshes are up to a fifth wider.
inline constexpr int cuthill_mckee_searches = 3;

/// The columns of a sorted graph, with each row in the order of its neighbours' degrees.
template <class Space, class Index, class Offset>
vector<Index, workspace_of<Space>> neighbors_by_degree(const typename Space::exec& exec,
                                                       const char* operation,
                                                       raw_pattern<Index, Offset> graph,
                                                       const Index* degrees) {
  if (find_first(exec, operation, graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        return degrees[v] > greatest_small_degree;
      }).found()) {
    const auto sorted =
        moved<Space>(exec, operation, graph, graph.rows, graph.rows,
                     [=] KERNELS_ON_BACKEND(std::int64_t u, Index v, std::int64_t /*k*/) {
                       return entry_position{u, degrees[v]};
                     });
    return gathered(exec, operation, graph.nnz, graph.columns, sorted.sources());
  }
  const temporary<unsigned char, typename Space::exec> end_degrees(exec, operation, graph.nnz);
  unsigned char* const keys = end_degrees.data();
  for_each(exec, operation, graph.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    keys[k] = static_cast<unsigned char>(degrees[graph.columns[k]]);
  });
  vector<Index, workspace_of<Space>> list;
  Index* const neighbors = make_room(exec, list, operation, graph.nnz);
  for_each_entry(exec, operation, rows_of(graph),
                 [=] KERNELS_ON_BACKEND(std::int64_t v, std::int64_t k) {
                   const Offset first = graph.offsets[v];
                   const unsigned char* const row = keys + first;
                   const auto length = static_cast<int>(graph.offsets[v + 1] - first);
                   const auto own = static_cast<int>(k - first);
                   const int key = row[own];
                   int place = 0;
                   for (int i = 0; i < length; ++i)
                     place += row[i] < key + (i < own ? 1 : 0) ? 1 : 0;
                   neighbors[first + place] = graph.columns[k];
                 });
  return list;
}

/// A vertex's key is greatest if it has the least degree, and then the lowest number.
template <class Index>
struct start_key {
  static constexpr int vertex_bits = 56;
  const Index* degrees;

  KERNELS_HOST_DEVICE vertex_key operator()(std::int64_t v) const {
    const auto degree =
        static_cast<std::uint64_t>(smaller<Index>(degrees[v], greatest_small_degree));
    return {~(degree << vertex_bits | static_cast<std::uint64_t>(v))};
  }
  KERNELS_HOST_DEVICE static Index vertex(std::uint64_t key) {
    return static_cast<Index>(~key & ((std::uint64_t{1} << vertex_bits) - 1));
  }
};

/// The Cuthill–McKee order of a graph with several components, one after another. `queue` is
/// workspace.
template <class Space, class Index, class Offset>
vector<Index, workspace_of<Space>> order_of_components(const typename Space::exec& exec,
                                                       const char* operation,
                                                       raw_pattern<Index, Offset> graph,
                                                       start_key<Index> key_of, Index* queue) {
  const std::int64_t n = graph.rows;
  const auto components =
      renumbered<Index>(exec, operation, component_roots(exec, operation, graph));
  const Index* const component = components.labels.data();
  const std::int64_t count = components.count;

  vector<std::uint64_t, workspace_of<Space>> best_keys(exec, operation, count);
  std::uint64_t* const best = best_keys.data();
  for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    const std::uint64_t key = key_of(v).value;
    if (key > load_shared(best[component[v]])) store_greatest(best[component[v]], key);
  });
  auto start_list = tabulated<Index>(
      exec, operation, count,
      [=] KERNELS_ON_BACKEND(std::int64_t c) { return start_key<Index>::vertex(best[c]); });
  Index* const starts = start_list.data();
  search_breadth_first(exec, operation, graph, starts, count, queue);

  for (int search = 1; search < cuthill_mckee_searches; ++search) {
    auto places_from_end = filled(exec, operation, count, static_cast<Index>(n));
    Index* const from_end = places_from_end.data();
    for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      Index& least = from_end[component[queue[n - 1 - i]]];
      if (i < load_shared(least)) store_least(least, static_cast<Index>(i));
    });
    for_each(exec, operation, count,
             [=] KERNELS_ON_BACKEND(std::int64_t c) { starts[c] = queue[n - 1 - from_end[c]]; });
    search_breadth_first(exec, operation, graph, starts, count, queue);
  }

  const auto labels = gathered(exec, operation, n, component, queue);
  const auto places = counting<Index>(exec, operation, n);
  const auto grouped = pattern_merger<Space, Index, Offset>::merge(
      exec, operation, count, n, {n, labels.data(), places.data()});
  return gathered(exec, operation, n, queue, grouped.raw.columns);
}

/// For a symmetric, sorted graph. The first search starts at a vertex of the least degree, and
/// tells whether the graph is connected.
template <class Space, class Index, class Offset>
vector<Index, workspace_of<Space>> cuthill_mckee_reversed(const typename Space::exec& exec,
                                                          const char* operation,
                                                          raw_pattern<Index, Offset> given) {
  const std::int64_t n = given.rows;
  if (n == 0) return {};
  const temporary<Index, typename Space::exec> memory(exec, operation, n + 1);
  Index *const degrees = memory.data(), *const start = degrees + n;
  for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    degrees[v] = static_cast<Index>(row_length(given, v) - (entry_at(given, v, v) < 0 ? 0 : 1));
  });
  const auto neighbors = neighbors_by_degree<Space>(exec, operation, given, degrees);
  const raw_pattern<Index, Offset> graph{n, n, given.nnz, given.offsets, neighbors.data()};

  vector<Index, workspace_of<Space>> order;
  Index* const queue = make_room(exec, order, operation, n);
  const auto search_from = [&](Index seed) {
    for_each(exec, operation, 1, [=] KERNELS_ON_BACKEND(std::int64_t) { *start = seed; });
    search_breadth_first(exec, operation, graph, start, 1, queue);
  };
  const start_key<Index> key_of{degrees};
  search_from(key_of.vertex(reduce(exec, operation, n, key_of).value));
  if (fetch<workspace_of<Space>>(exec, operation, queue + n - 1) >= 0) {
    for (int search = 1; search < cuthill_mckee_searches; ++search)
      search_from(fetch<workspace_of<Space>>(exec, operation, queue + n - 1));
  } else {
    order = order_of_components<Space>(exec, operation, graph, key_of, queue);
  }
  Index* const places = order.data();
  for_each(exec, operation, n / 2, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const Index early = places[i];
    places[i] = places[n - 1 - i];
    places[n - 1 - i] = early;
  });
  return order;
}

}  // namespace kernels::impl::graph
