// Connected components by a shared union–find forest. A root is only ever hung under a lower one,
// so each tree ends with its lowest vertex on top, whatever the timing.
#pragma once

#include <cstdint>

#include "graph/undirected.hpp"

namespace kernels::impl::graph {

/// Halves the path as it goes.
template <class Index>
KERNELS_HOST_DEVICE Index root_of(Index* parents, Index member) {
  for (Index parent = load_shared(parents[member]); parent != member;) {
    const Index grandparent = load_shared(parents[parent]);
    if (grandparent == parent) return parent;
    store_shared(parents[member], grandparent);
    member = grandparent;
    parent = load_shared(parents[member]);
  }
  return member;
}

/// The lowest vertex of each vertex's component. The pattern may be unsorted and one-way.
template <class Exec, class Index, class Offset>
work_array<Index, Exec> component_roots(const Exec& exec, const char* operation,
                                        raw_pattern<Index, Offset> a) {
  auto forest = counting<Index>(exec, operation, a.rows);
  Index* const parents = forest.data();
  for_each_entry(
      exec, operation, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
        Index u = static_cast<Index>(row), v = a.columns[k];
        while ((u = root_of(parents, u)) != (v = root_of(parents, v))) {
          Index higher = larger(u, v);
          if (atomic_ref<Index>(parents[higher])
                  .compare_exchange_strong(higher, smaller(u, v), std::memory_order_relaxed))
            return;
        }
      });
  return tabulated<Index>(exec, operation, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    return root_of(parents, static_cast<Index>(v));
  });
}

}  // namespace kernels::impl::graph
