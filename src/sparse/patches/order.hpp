// The body of finder.hpp: small cells, lined up in clusters, and the nodes sorted by their cells.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/parallel/sort.hpp"
#include "sparse/patches/clusters.hpp"

namespace kernels::impl::patches {

namespace tuning {
/// A patch's two ends cut through cells, so cells are smaller. Each takes 512 bytes of tables.
inline constexpr std::int64_t cells_in_patch = 4;
inline constexpr std::int64_t smallest_cell = 8, largest_cell = 64;
/// A round merges only some of the clusters. They grow to a few patches.
inline constexpr int merge_rounds_to_double = 4;
}  // namespace tuning

/// Stable. `places` are from 0 to n.
template <class Index, class Offset>
void sort_nodes(const host_exec& exec, const char* operation, std::int64_t n, const Index* places,
                Index* /*spare*/, Offset* order) {
  vector<Offset, host_space> starts(exec, operation, n + 1);
  for (std::int64_t node = 0; node < n; ++node) ++starts[places[node]];
  exclusive_scan(exec, starts.data(), n + 1);
  for (std::int64_t node = 0; node < n; ++node)
    order[starts[places[node]]++] = static_cast<Offset>(node);
}

#ifdef __CUDACC__
template <class Index, class Offset>
void sort_nodes(const cuda_exec& exec, const char* operation, std::int64_t n, const Index* places,
                Index* spare, Offset* order) {
  const temporary<Offset, cuda_exec> memory(exec, operation, n);
  Offset* const nodes = memory.data();
  for_each(exec, operation, n,
           [=] KERNELS_ON_BACKEND(std::int64_t node) { nodes[node] = static_cast<Offset>(node); });
  vector<std::byte, cuda_space> sort_space;
  sort_pairs(exec, n, n, places, nodes, spare, order, sort_space);
  exec.fence(operation);
}
#endif

template <class Space, class Index, class Offset>
vector<Offset, workspace_of<Space>> finder<Space, Index, Offset>::order(
    const typename Space::exec& exec, const char* operation, node_graph<Index, Offset> graph,
    std::int64_t patch_nodes) {
  vector<Offset, workspace_of<Space>> order(exec, without_initializing, operation, graph.nodes());
  if (graph.nodes() == 0) return order;
  patch_nodes = std::min(patch_nodes, graph.nodes());
  const std::int64_t cell_nodes = std::clamp<std::int64_t>(
      patch_nodes / tuning::cells_in_patch, tuning::smallest_cell, tuning::largest_cell);
  const auto doublings = std::bit_width(static_cast<std::uint64_t>(patch_nodes / cell_nodes)) + 1;

  const voronoi_cells<typename Space::exec, Index> cells(exec, operation, graph, cell_nodes);
  Index* const places = cells.facing;  // which line_up has read by the time that it writes them
  line_up(exec, operation, cells, tuning::merge_rounds_to_double * static_cast<int>(doublings),
          places);
  sort_nodes(exec, operation, graph.nodes(), places, cells.cell_of, order.data());
  return order;
}

}  // namespace kernels::impl::patches
