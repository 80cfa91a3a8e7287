#include "solve/direct/symbolic/pivot_order.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kernels::impl::direct {
namespace {

/// With up to one in so many partners unmirrored, delayed pivots cost less than moved columns.
constexpr std::int64_t partners_per_unmirrored = 16;

struct postponement {
  vertex after;  ///< a place in the old order
  int rank;      ///< among those that go there
  vertex place;
  auto operator<=>(const postponement&) const = default;
};

std::vector<vertex> postponed(const std::vector<vertex>& order, std::vector<postponement> moves) {
  std::ranges::sort(moves);
  std::vector<bool> is_moved(order.size());
  for (const postponement& each : moves) is_moved[static_cast<std::size_t>(each.place)] = true;
  std::vector<vertex> result;
  result.reserve(order.size());
  auto next = moves.begin();
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (!is_moved[place]) result.push_back(order[place]);
    for (; next != moves.end() && std::cmp_equal(next->after, place); ++next)
      result.push_back(order[static_cast<std::size_t>(next->place)]);
  }
  return result;
}

}  // namespace

matched_diagonal match_diagonal(const std::vector<std::int64_t>& offsets,
                                const graph::priced_entry* entries) {
  matched_diagonal made{graph::cheapest_matching(offsets, entries), {}};
  const graph::matching& found = made.matching;
  const auto is_strong = [&](std::size_t row, std::size_t column) {
    const auto *const end = entries + offsets[row + 1], *const entry = std::ranges::lower_bound(
                                                            entries + offsets[row], end,
                                                            static_cast<vertex>(column), {},
                                                            &graph::priced_entry::column);
    return entry != end && std::cmp_equal(entry->column, column) &&
           entry->cost - found.row_exponents[row] - found.column_exponents[column] <=
               weak_diagonal_cost;
  };
  made.partners.assign(found.column_of.size(), -1);
  std::int64_t partners = 0, unmirrored = 0;
  for (std::size_t row = 0; row < made.partners.size(); ++row) {
    const vertex column = found.column_of[row];
    if (column < 0 || std::cmp_equal(column, row) || is_strong(row, row)) continue;
    made.partners[row] = column;
    ++partners;
    unmirrored += is_strong(static_cast<std::size_t>(column), row) ? 0 : 1;
  }
  made.is_mirrored = unmirrored <= partners / partners_per_unmirrored;
  return made;
}

std::vector<vertex> diagonal_rows(const graph::matching& matching) {
  const std::vector<vertex>& column_of = matching.column_of;
  std::vector<vertex> rows(column_of.size(), -1);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (column_of[row] >= 0)
      rows[static_cast<std::size_t>(column_of[row])] = static_cast<vertex>(row);
  }
  std::size_t free_column = 0;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (column_of[row] >= 0) continue;
    while (rows[free_column] >= 0) ++free_column;
    rows[free_column] = static_cast<vertex>(row);
  }
  return rows;
}

pivot_order after_partners(const std::vector<vertex>& order, const std::vector<vertex>& partners) {
  const std::vector<vertex> places = graph::inverse_of(order);
  std::vector<vertex> pair_places(order.size(), -1);
  std::vector<bool> leads_pair(order.size());
  std::vector<postponement> moves;
  // Pairs are taken along the matching's cycles, so that one of even length leaves no row single.
  for (std::size_t start = 0; start < order.size(); ++start) {
    for (std::size_t v = start; partners[v] >= 0 && pair_places[v] < 0;) {
      const auto u = static_cast<std::size_t>(partners[v]);
      if (partners[u] < 0 || pair_places[u] >= 0) break;
      const auto [earlier, later] = std::minmax(places[v], places[u]);
      pair_places[v] = pair_places[u] = later;
      leads_pair[places[v] == later ? v : u] = true;
      moves.push_back({later, 0, earlier});
      v = static_cast<std::size_t>(partners[u]);
    }
  }
  for (std::size_t v = 0; v < order.size(); ++v) {
    if (partners[v] < 0 || pair_places[v] >= 0) continue;
    const auto u = static_cast<std::size_t>(partners[v]);
    const vertex after = std::max(places[u], pair_places[u]);
    if (after > places[v]) moves.push_back({after, 1, places[v]});
  }
  return {postponed(order, std::move(moves)), std::move(leads_pair)};
}

std::int64_t delay(const assembly_tree& tree, const std::vector<vertex>& columns, int levels,
                   pivot_order& changed) {
  const front* const fronts = tree.fronts.data();
  const auto leads_pair = [&](vertex column) {
    return column >= 0 && !changed.leads_pair.empty() &&
           changed
               .leads_pair[static_cast<std::size_t>(tree.order[static_cast<std::size_t>(column)])];
  };
  std::vector<postponement> moves;
  for (const vertex column : columns) {
    const front* above = &*std::ranges::upper_bound(
        tree.fronts, column, {}, [](const front& each) { return each.first + each.pivots; });
    // The last panel of a root has had every choice of pivots.
    if (above->parent < 0 && column >= above->first + (above->panels() - 1) * panel_width) continue;
    for (int level = 0; level < levels && above->parent >= 0; ++level)
      above = fronts + above->parent;
    const vertex after = above->first + above->pivots - 1;
    moves.push_back({after, 0, column});
    if (leads_pair(column)) moves.push_back({after, 0, column + 1});
    if (leads_pair(column - 1)) moves.push_back({after, 0, column - 1});
  }
  std::ranges::sort(moves);
  moves.erase(std::unique(moves.begin(), moves.end()), moves.end());
  changed.order = postponed(tree.order, moves);
  return std::ssize(moves);
}

}  // namespace kernels::impl::direct
