// Finds patches: runs of rows that are neighbours in a matrix's graph, and so share their columns.
#pragma once

#include <cstdint>

#include "core/memory/workspace.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::patches {

/// A pattern as a graph. A node is some consecutive rows, for which the first one stands.
template <class Index, class Offset>
struct node_graph {
  raw_pattern<Index, Offset> a;
  /// A longer row is a hub. It has no neighbours, since it would make neighbours of all.
  std::int64_t longest_row;
  int row_width = 1, column_width = 1;
  /// If so, nodes are neighbours if they share a column. If not, column node j is node j.
  bool is_bipartite = false;

  KERNELS_HOST_DEVICE std::int64_t nodes() const { return a.rows / row_width; }
  KERNELS_HOST_DEVICE std::int64_t column_nodes() const { return a.cols / column_width; }

  /// Calls visit(column node), but not for a hub.
  template <class Visit>
  KERNELS_HOST_DEVICE void walk(std::int64_t node, const Visit& visit) const {
    const std::int64_t begin = a.offsets[node * row_width], end = a.offsets[node * row_width + 1];
    if (end - begin > longest_row) return;
    if (column_width == 1) {
      for (std::int64_t k = begin; k < end; ++k) visit(a.columns[k]);
    } else {
      for (std::int64_t k = begin; k < end; k += column_width) visit(a.columns[k] / column_width);
    }
  }
  KERNELS_HOST_DEVICE bool has_neighbors(std::int64_t node) const {
    bool found = false;
    walk(node, [&](Index column) { found = found || is_bipartite || column != node; });
    return found;
  }
};

template <class Space, class Index, class Offset>
struct finder {
  /// The nodes in an order in which any run of about `patch_nodes` has few neighbours outside it.
  /// It trusts the indices, allocates and waits.
  static vector<Offset, workspace_of<Space>> order(const typename Space::exec& exec,
                                                   const char* operation,
                                                   node_graph<Index, Offset> graph,
                                                   std::int64_t patch_nodes);
};

}  // namespace kernels::impl::patches
