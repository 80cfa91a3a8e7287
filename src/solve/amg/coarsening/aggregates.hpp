// Aggregates of strongly connected nodes. Roots that are more than two edges apart take their
// neighbours, and the rest join the aggregate that holds them most firmly.
#pragma once

#include <cstdint>
#include <utility>

#include "graph/independent_set.hpp"
#include "solve/amg/coarsening/candidates.hpp"
#include "solve/amg/coarsening/strength.hpp"

namespace kernels::impl::amg {

template <class Index, class Offset>
struct list_mutual_connections {
  strength_graph<Index, Offset> graph;
  Index* lengths;
  const Offset* offsets = nullptr;  ///< null while it counts
  Index* columns = nullptr;

  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    Index count = 0;
    const auto keep = [&](Index column) {
      if (offsets != nullptr) columns[offsets[node] + count] = column;
      ++count;
    };
    keep(static_cast<Index>(node));
    const float own = graph.strongest[node], least = static_cast<float>(graph.least);
    const std::int64_t end = graph.is_hub(node) ? 0 : graph.offsets[node + 1];
    for (std::int64_t k = graph.offsets[node]; k < end; ++k) {
      if (graph.is_strong(k) &&
          own * static_cast<float>(graph.of[k]) >= graph.strongest[graph.columns[k]] * least)
        keep(graph.columns[k]);
    }
    lengths[node] = count;
  }
};

/// The connections that both their ends take for strong, and the diagonal. Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> mutually_strong(const Exec& exec,
                                                     strength_graph<Index, Offset> graph) {
  work_array<Index, Exec> lengths(exec, without_initializing, amg_name, graph.rows);
  list_mutual_connections<Index, Offset> list{graph, lengths.data()};
  for_each(exec, amg_name, graph.rows, list);
  auto made = pattern_with_lengths<Index, Offset>(exec, graph.rows, graph.rows, lengths.data());
  list.offsets = made.raw.offsets;
  list.columns = made.columns.data();
  for_each(exec, amg_name, graph.rows, list);
  return made;
}

/// Labels each root, and its neighbours, with the root's own index. A hub is a root.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> around_roots(const Exec& exec, strength_graph<Index, Offset> strengths) {
  const auto mutual = mutually_strong(exec, strengths);
  const raw_pattern<Index, Offset> graph = mutual.raw;
  const auto roots = graph::independent_set(exec, amg_name, graph, 2);
  const Index* const before = roots.before.data();
  return tabulated<Index>(exec, amg_name, graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t node) {
    if (row_length(graph, node) == 1) return static_cast<Index>(strengths.is_hub(node) ? node : -1);
    for (std::int64_t k = graph.offsets[node]; k < graph.offsets[node + 1]; ++k) {
      if (before[graph.columns[k] + 1] != before[graph.columns[k]]) return graph.columns[k];
    }
    return Index{-1};
  });
}

/// Nodes without a label take the one to which their strong connections weigh most. In the last
/// round, those that find none but have connections stand alone.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> joined_to_firmest(const Exec& exec, strength_graph<Index, Offset> graph,
                                          const Index* labels, bool is_last) {
  return tabulated<Index>(exec, amg_name, graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t node) {
    if (labels[node] >= 0) return labels[node];
    candidate_list<Index, float, amg_tuning::weighed_aggregates> holds;
    for (std::int64_t k = graph.offsets[node]; k < graph.offsets[node + 1]; ++k) {
      if (graph.is_strong(k) && labels[graph.columns[k]] >= 0)
        holds.add(labels[graph.columns[k]], graph.of[k]);
    }
    Index best = is_last && graph.is_connected(node) ? static_cast<Index>(node) : Index{-1};
    Index count = 0;
    holds.choose({&best, &count, 1}, 0, 0, 1, 0);
    return best;
  });
}

/// A node without connections gets the label −1. Waits.
template <class Exec, class Index, class Offset>
graph::vertex_labels<Index, Exec> node_aggregates(const Exec& exec,
                                                  strength_graph<Index, Offset> graph) {
  auto labels = around_roots(exec, graph);
  for (int round = 1; round <= amg_tuning::joining_rounds; ++round)
    labels = joined_to_firmest(exec, graph, labels.data(), round == amg_tuning::joining_rounds);
  return graph::renumbered<Index>(exec, amg_name, std::move(labels));
}

}  // namespace kernels::impl::amg
