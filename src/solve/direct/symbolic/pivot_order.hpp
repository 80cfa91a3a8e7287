// Changes to a fill-reducing order that the values call for. Each puts some vertices off until
// later, which adds no more than a row to the fronts that they pass.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/ordering/matching.hpp"
#include "solve/direct/symbolic/assembly_tree.hpp"

namespace kernels::impl::direct {

/// A diagonal entry is weak below 2⁻⁷ of the scaled matrix's largest.
inline constexpr float weak_diagonal_cost = 6;

struct matched_diagonal {
  graph::matching matching;
  /// For a row whose diagonal is still weak once the matching has scaled it: its matched column.
  /// Otherwise −1.
  std::vector<vertex> partners;
  /// Whether nearly all those entries have a mirror image of like size. Then a partner can lend its
  /// row a pivot, and no column has to move.
  bool is_mirrored = true;
};

/// The rows are sorted. A diagonal entry that is not weak has no cost.
matched_diagonal match_diagonal(const std::vector<std::int64_t>& offsets,
                                const graph::priced_entry* entries);

/// For each column, the row on whose diagonal the matching puts it.
std::vector<vertex> diagonal_rows(const graph::matching& matching);

struct pivot_order {
  std::vector<vertex> order;
  std::vector<bool> leads_pair{};  ///< by vertex; empty if there is no pair
};

/// A weak row comes after its partner. Two weak partners become a pair, for a 2 × 2 pivot.
pivot_order after_partners(const std::vector<vertex>& order, const std::vector<vertex>& partners);

/// The tree's order, with these columns after the pivots of a front that is so many levels above
/// theirs. Returns how many of them can gain by that.
std::int64_t delay(const assembly_tree& tree, const std::vector<vertex>& columns, int levels,
                   pivot_order& changed);

}  // namespace kernels::impl::direct
