// The fronts of a factorisation, and how they are assembled. All of this is on the host.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/ordering/elimination_tree.hpp"
#include "solve/direct/front.hpp"

namespace kernels::impl::direct {

struct assembly_tree {
  std::vector<vertex> order;  ///< the vertex of each column
  std::vector<front> fronts;  ///< in postorder
  std::int64_t stored_entries = 0, rest_rows = 0;
};

/// Merges columns into fronts wherever that adds few zeros. A vertex that `leads_pair` shares a
/// panel with the next one in the order. That list may be empty.
assembly_tree amalgamate(const graph::elimination_tree& tree, const std::vector<bool>& leads_pair);

/// A *slot* numbers a row of a front: a pivot by its column, and the rests after all those.
struct front_rows {
  /// For each row of each rest: its column, and its row in the parent. Both rise.
  vector<vertex, host_space> columns, rows_in_parent;
  /// For each slot, what is added to it, in the order of the children.
  vector<std::int64_t, host_space> source_starts;
  vector<child_row, host_space> sources;
  vector<vertex, host_space> front_of_column;
};

front_rows rows_of_fronts(const host_exec& exec, const graph::adjacency& g,
                          const assembly_tree& tree);

}  // namespace kernels::impl::direct
