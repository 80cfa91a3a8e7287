// Maximal independent sets, and the aggregates around them (Bell, Dalton and Olson, 2012).
#pragma once

#include <cstdint>

#include "graph/undirected.hpp"

namespace kernels::impl::graph {

inline constexpr std::uint64_t excluded_key = 0, member_key = ~excluded_key;

KERNELS_HOST_DEVICE inline bool is_open(vertex_key key) {
  return key.value != excluded_key && key.value != member_key;
}

/// Stores the spread keys of the vertices whose `watched` one is open. The others are final.
struct store_while_open : store_sum<vertex_key> {
  const vertex_key* watched;
  KERNELS_HOST_DEVICE bool needs(std::int64_t v) const { return is_open(watched[v]); }
};

/// Counts 1 for each vertex of the set. In each round, an open vertex joins if its hash is the
/// greatest within the distance, and is excluded if a member is there.
template <class Exec, class Index, class Offset>
running_sums<Index, Exec> independent_set(const Exec& exec, const char* operation,
                                          raw_pattern<Index, Offset> graph, int distance) {
  const std::int64_t n = graph.rows;
  auto states = tabulated<vertex_key>(
      exec, operation, (1 + distance) * n,
      [] KERNELS_ON_BACKEND(std::int64_t v) { return vertex_key{vertex_hash(v)}; });
  vertex_key* const keys = states.data();
  vertex_key* const within_one = keys + n;
  vertex_key* const within_distance = keys + distance * n;
  const bool has_hubs = find_first(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
                          return row_length(graph, v) >= terms_per_chunk;
                        }).found();
  work_array<vertex_key, Exec> chunk_keys(exec, without_initializing, operation,
                                          has_hubs ? graph.nnz / terms_per_chunk : 0);
  const auto spread = [&](const vertex_key* from, vertex_key* to) {
    reduce_segments(exec, operation, rows_of(graph), neighbor_key<Index>{graph.columns, from},
                    store_while_open{{to}, to == within_distance ? keys : to},
                    has_hubs ? chunk_keys.data() : nullptr);
  };
  for (bool goes_on = n > 0; goes_on;) {
    spread(keys, within_one);
    if (distance == 2) spread(within_one, within_distance);
    goes_on = find_first(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
                if (!is_open(keys[v])) return false;
                const std::uint64_t own = keys[v].value, best = within_distance[v].value;
                if (best != own && best != member_key) return true;
                keys[v].value = best == own ? member_key : excluded_key;
                return false;
              }).found();
  }
  return summed<Index>(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    return keys[v].value == member_key;
  });
}

/// A sum that keeps the label of the vertex with the greatest hash.
struct offered_label {
  std::uint64_t hash = 0;
  std::int64_t label = -1;
  KERNELS_HOST_DEVICE offered_label operator+(offered_label other) const {
    return other.hash > hash ? other : *this;
  }
};

/// Vertices without a label take one from a neighbour.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> grown_labels(const Exec& exec, raw_pattern<Index, Offset> graph,
                                     const Index* labels) {
  work_array<Index, Exec> result;
  Index* const grown = make_room(exec, result, "aggregate", graph.rows);
  reduce_segments(
      exec, "aggregate", rows_of(graph),
      terms_of<offered_label>([=] KERNELS_ON_BACKEND(std::int64_t /*vertex*/, std::int64_t k) {
        const Index neighbor = graph.columns[k];
        return labels[neighbor] < 0 ? offered_label{}
                                    : offered_label{vertex_hash(neighbor), labels[neighbor]};
      }),
      [=] KERNELS_ON_BACKEND(std::int64_t v, offered_label offer) {
        grown[v] = labels[v] < 0 ? static_cast<Index>(offer.label) : labels[v];
      });
  return result;
}

template <class Exec, class Index, class Offset>
vertex_labels<Index, Exec> aggregates(const Exec& exec, raw_pattern<Index, Offset> graph) {
  const auto roots = independent_set(exec, "aggregate", graph, 2);
  const Index* const roots_before = roots.before.data();
  auto labels =
      tabulated<Index>(exec, "aggregate", graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        return roots_before[v + 1] == roots_before[v] ? Index{-1} : roots_before[v];
      });
  for (int edge = 0; edge < 2; ++edge) labels = grown_labels(exec, graph, labels.data());
  return {std::move(labels), roots.total};
}

}  // namespace kernels::impl::graph
