// A matching of rows to columns whose entries have nearly the greatest product, as Duff and Koster
// find it to bring large entries to the diagonal. It runs on one host thread.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

/// The cost is −log₂ of the entry's size: at least 0, and infinite for a zero. It is rounded down
/// to a whole number, since the search for the very best among nearly equal entries goes a long
/// way.
struct priced_entry {
  vertex column;
  float cost;
};

struct matching {
  std::vector<vertex> column_of;  ///< −1 for a row that is left over
  /// By those costs, an entry times 2 to the sum of its row's and its column's is at most 1, and 1
  /// if it is matched.
  std::vector<double> row_exponents, column_exponents;
};

/// For a square matrix. It starts from the diagonal entries that cost nothing.
matching cheapest_matching(const std::vector<std::int64_t>& offsets, const priced_entry* entries);

}  // namespace kernels::impl::graph
