// The shape of a Cholesky factor, from a graph in host memory and an order of its vertices.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

/// Its columns are numbered in postorder, so a subtree is a run that ends with its root.
struct elimination_tree {
  std::vector<vertex> order;    ///< the vertex of each column
  std::vector<vertex> parents;  ///< −1 for a root
  std::vector<vertex> counts;   ///< the entries of each column below the diagonal

  std::int64_t entries() const;
  /// The sum of the squared counts, to which the flops are proportional.
  double work() const;
};

/// The tree's order has the same fill as the given one. Two neighbours that follow each other in
/// that still do so.
elimination_tree elimination_tree_of(const host_exec& exec, const char* label, const adjacency& g,
                                     const std::vector<vertex>& order);

/// The place of each vertex in an order.
std::vector<vertex> inverse_of(const std::vector<vertex>& order);

}  // namespace kernels::impl::graph
