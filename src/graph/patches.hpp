// Patches of an undirected graph. SpMV plans use the same finder, on the pattern as it is stored.
#pragma once

#include <algorithm>
#include <cstdint>

#include "graph/undirected.hpp"
#include "sparse/patches/finder.hpp"

namespace kernels::impl::graph {

/// A hub has more neighbours than both of these.
inline constexpr std::int64_t fewest_hub_neighbors = 256, hub_over_mean_degree = 8;

template <class Space, class Index, class Offset>
vector<Offset, workspace_of<Space>> ordered_for_patches(const typename Space::exec& exec,
                                                        const char* operation,
                                                        csr_pattern<Space, Index, Offset> a,
                                                        std::int64_t size) {
  if (size < 1) fail(operation, "the size of a patch is ", size, ", and must be at least 1");
  const undirected_graph graph(exec, operation, a);
  const std::int64_t mean_degree = graph.edges.nnz / std::max<std::int64_t>(a.rows(), 1);
  return patches::finder<Space, Index, Offset>::order(
      exec, operation,
      {graph.edges, std::max(fewest_hub_neighbors, hub_over_mean_degree * mean_degree)}, size);
}

}  // namespace kernels::impl::graph
