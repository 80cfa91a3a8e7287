// Aggregates of strongly linked nodes. Roots that are more than two links apart take their
// neighbours, and the rest join the aggregate that holds them most firmly.
#pragma once

#include <cstdint>
#include <utility>

#include "graph/independent_set.hpp"
#include "solve/amg/strength.hpp"
#include "sparse/merge/derive.hpp"

namespace kernels::impl::amg {

/// The links that both their ends take for strong, and the diagonal.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> mutual_links(const Exec& exec,
                                                  rated_links<Index, Offset> links) {
  return kept_entries(exec, amg_name, derived_pattern<Exec, Index, Offset>{links},
                      [=] KERNELS_ON_BACKEND(std::int64_t node, std::int64_t k) {
                        const std::int64_t other = links.columns[k];
                        return other == node ||
                               (links.is_strong_for(node, k) && links.is_strong_for(other, k));
                      });
}

/// Labels each root, and its neighbours, with the root's own index.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> around_roots(const Exec& exec, raw_pattern<Index, Offset> graph) {
  const auto roots = graph::independent_set(exec, amg_name, graph, 2);
  const Index* const before = roots.before.data();
  work_array<Index, Exec> table;
  Index* const labels = make_room(exec, table, amg_name, graph.rows);
  reduce_segments(
      exec, amg_name, rows_of(graph),
      terms_of<greatest<Index>>([=] KERNELS_ON_BACKEND(std::int64_t /*node*/, std::int64_t k) {
        const Index other = graph.columns[k];
        return greatest<Index>{before[other + 1] == before[other] ? Index{0} : other + 1};
      }),
      [=] KERNELS_ON_BACKEND(std::int64_t node, greatest<Index> root) {
        labels[node] = row_length(graph, node) == 1 ? -1 : root.value - 1;
      });
  return table;
}

/// Nodes without a label take the one to which their strong links weigh most. In the last round,
/// those that find none but have links stand alone.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> joined_to_firmest(const Exec& exec, rated_links<Index, Offset> links,
                                          const Index* labels, bool is_last) {
  return tabulated<Index>(exec, amg_name, links.rows, [=] KERNELS_ON_BACKEND(std::int64_t node) {
    if (labels[node] >= 0) return labels[node];
    const std::int64_t first = links.offsets[node];
    const std::int64_t end =
        smaller<std::int64_t>(links.offsets[node + 1], first + amg_tuning::most_weighed_links);
    Index best = is_last && links.has_links(node) ? static_cast<Index>(node) : Index{-1};
    float firmest = 0;
    for (std::int64_t k = first; k < end; ++k) {
      const Index label = labels[links.columns[k]];
      if (label < 0 || label == best || !links.is_strong_for(node, k)) continue;
      float hold = 0;
      for (std::int64_t m = k; m < end; ++m)
        hold += labels[links.columns[m]] == label ? links.values[m] : 0;
      if (hold > firmest) firmest = hold, best = label;
    }
    return best;
  });
}

/// A node without links gets the label −1. Waits.
template <class Exec, class Index, class Offset>
graph::vertex_labels<Index, Exec> node_aggregates(const Exec& exec,
                                                  rated_links<Index, Offset> links) {
  auto labels = around_roots(exec, mutual_links(exec, links).raw);
  for (int round = 1; round <= amg_tuning::joining_rounds; ++round)
    labels = joined_to_firmest(exec, links, labels.data(), round == amg_tuning::joining_rounds);
  return graph::renumbered<Index>(exec, amg_name, std::move(labels));
}

}  // namespace kernels::impl::amg
