// Aggregates of strongly connected nodes. Roots that are more than two edges apart take their
// neighbours, and the rest join the aggregate that holds them most firmly.
#pragma once

#include <cstdint>
#include <utility>

#include "graph/independent_set.hpp"
#include "solve/amg/coarsening/strength.hpp"
#include "sparse/merge/derive.hpp"

namespace kernels::impl::amg {

/// The connections that both their ends take for strong, and the diagonal.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> mutually_strong(const Exec& exec,
                                                     strength_graph<Index, Offset> strengths) {
  return kept_entries(exec, amg_name, derived_pattern<Exec, Index, Offset>{strengths},
                      [=] KERNELS_ON_BACKEND(std::int64_t node, std::int64_t k) {
                        const std::int64_t other = strengths.columns[k];
                        return other == node || (strengths.is_strong_for(node, k) &&
                                                 strengths.is_strong_for(other, k));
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

/// Nodes without a label take the one to which their strong connections weigh most. In the last
/// round, those that find none but have connections stand alone.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> joined_to_firmest(const Exec& exec, strength_graph<Index, Offset> strengths,
                                          const Index* labels, bool is_last) {
  return tabulated<Index>(
      exec, amg_name, strengths.rows, [=] KERNELS_ON_BACKEND(std::int64_t node) {
        if (labels[node] >= 0) return labels[node];
        const std::int64_t first = strengths.offsets[node];
        const std::int64_t end = smaller<std::int64_t>(
            strengths.offsets[node + 1], first + amg_tuning::most_weighed_connections);
        Index best = is_last && strengths.is_connected(node) ? static_cast<Index>(node) : Index{-1};
        float firmest = 0;
        for (std::int64_t k = first; k < end; ++k) {
          const Index label = labels[strengths.columns[k]];
          if (label < 0 || label == best || !strengths.is_strong_for(node, k)) continue;
          float hold = 0;
          for (std::int64_t m = k; m < end; ++m)
            hold += labels[strengths.columns[m]] == label ? strengths.values[m] : 0;
          if (hold > firmest) firmest = hold, best = label;
        }
        return best;
      });
}

/// A node without connections gets the label −1. Waits.
template <class Exec, class Index, class Offset>
graph::vertex_labels<Index, Exec> node_aggregates(const Exec& exec,
                                                  strength_graph<Index, Offset> strengths) {
  auto labels = around_roots(exec, mutually_strong(exec, strengths).raw);
  for (int round = 1; round <= amg_tuning::joining_rounds; ++round)
    labels = joined_to_firmest(exec, strengths, labels.data(), round == amg_tuning::joining_rounds);
  return graph::renumbered<Index>(exec, amg_name, std::move(labels));
}

}  // namespace kernels::impl::amg
