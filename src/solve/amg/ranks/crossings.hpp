// Joins trees of row factors along the entries that cross between ranks. Each tree takes the root
// and the level of a neighbouring tree, if that root is lower, until no tree changes.
#pragma once

#include <cstdint>
#include <vector>

#include "solve/amg/ranks/group.hpp"

namespace kernels::impl::amg {

/// An entry in a ghost's column. Rows, columns and roots have their numbers in the whole matrix.
struct crossing {
  std::int64_t row, column;
  double size, over_diagonal;
  std::int64_t root;  ///< of the row's tree on its own rank
  double rise;        ///< log₂ w of the row, less that of this root
};

/// A tree whose root lies `rise` above that of all the trees that it has joined.
struct joined_tree {
  std::int64_t own_root, root;
  double rise;
};

/// The trees that have crossings, by their own roots. `size` is that of a node. Collective.
std::vector<joined_tree> join_trees(rank_group& ranks, const ownership& nodes, int size,
                                    std::vector<crossing> own);

}  // namespace kernels::impl::amg
