// The rows of the fronts, level by level from the leaves, with the fronts of a level in parallel.
#include <algorithm>
#include <numeric>
#include <utility>

#include "solve/direct/symbolic/assembly_tree.hpp"
#include "solve/direct/symbolic/schedule.hpp"

namespace kernels::impl::direct {
namespace {

/// Beyond so many children, one sort is cheaper than a merge for each.
constexpr int most_merged_children = 8;
constexpr std::int64_t row_tasks_per_thread = 16;

class row_finder {
 public:
  row_finder(const graph::adjacency& g, const assembly_tree& tree, front_rows& rows)
      : g_(g),
        order_(tree.order.data()),
        fronts_(tree.fronts.data()),
        rows_(rows),
        places_(graph::inverse_of(tree.order)),
        first_children_(tree.fronts.size(), -1),
        next_siblings_(tree.fronts.size(), -1) {
    for (std::size_t f = tree.fronts.size(); f-- > 0;) {
      if (fronts_[f].parent < 0) continue;
      next_siblings_[f] = std::exchange(
          first_children_[static_cast<std::size_t>(fronts_[f].parent)], static_cast<vertex>(f));
    }
  }

  /// Also counts the sources of its slots.
  void find_rest(vertex f, std::vector<vertex>& found, std::vector<vertex>& spare) const {
    const front& own = fronts_[f];
    const vertex end = own.first + own.pivots;
    found.clear();
    for (vertex column = own.first; column < end; ++column) {
      rows_.front_of_column[column] = f;
      for (std::int64_t k = g_.begins[order_[column]]; k < g_.ends[order_[column]]; ++k) {
        const vertex row = places_[static_cast<std::size_t>(g_.neighbors[k])];
        if (row >= end) found.push_back(row);
      }
    }
    sort_and_merge(found);
    int children = 0;
    for_each_child(f, [&](vertex child) {
      const vertex* const last = rest_of(child) + fronts_[child].rest;
      const vertex* const first = std::lower_bound(rest_of(child), last, end);
      if (++children > most_merged_children) {
        found.insert(found.end(), first, last);
      } else {
        spare.resize(found.size() + static_cast<std::size_t>(last - first));
        spare.erase(std::set_union(found.begin(), found.end(), first, last, spare.begin()),
                    spare.end());
        found.swap(spare);
      }
    });
    if (children > most_merged_children) sort_and_merge(found);
    std::ranges::copy(found, rows_.columns.data() + own.rest_start);
    for_each_child(f, [&](vertex child) { place_in_parent(child, own); });
  }

  /// `source_starts` holds the end of each slot's sources, and is left with their starts.
  void list_sources(vertex f, std::vector<vertex>& children) const {
    children.clear();
    for_each_child(f, [&](vertex child) { children.push_back(child); });
    std::ranges::reverse(children);
    for (const vertex child : children) {
      const vertex* const rows = rows_.rows_in_parent.data() + fronts_[child].rest_start;
      for (vertex i = 0; i < fronts_[child].rest; ++i)
        rows_.sources[--rows_.source_starts[slot_of(fronts_[f], rows[i])]] = {child, i};
    }
  }

 private:
  static void sort_and_merge(std::vector<vertex>& rows) {
    std::ranges::sort(rows);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  }
  template <class Visit>
  void for_each_child(vertex f, const Visit& visit) const {
    for (vertex child = first_children_[static_cast<std::size_t>(f)]; child >= 0;
         child = next_siblings_[static_cast<std::size_t>(child)])
      visit(child);
  }
  const vertex* rest_of(vertex f) const { return rows_.columns.data() + fronts_[f].rest_start; }
  std::int64_t slot_of(const front& own, vertex row) const {
    return row < own.pivots ? own.first + row : g_.vertices + own.rest_start + (row - own.pivots);
  }

  void place_in_parent(vertex child, const front& parent) const {
    const vertex* const first = rows_.columns.data() + parent.rest_start;
    const vertex *const last = first + parent.rest, *next = first;
    for (vertex i = 0; i < fronts_[child].rest; ++i) {
      const vertex column = rest_of(child)[i];
      vertex row = column - parent.first;
      if (row >= parent.pivots) {
        if (*next != column) next = std::lower_bound(next, last, column);
        row = parent.pivots + static_cast<vertex>(next++ - first);
      }
      rows_.rows_in_parent[fronts_[child].rest_start + i] = row;
      ++rows_.source_starts[slot_of(parent, row)];
    }
  }

  const graph::adjacency& g_;
  const vertex* order_;
  const front* fronts_;
  front_rows& rows_;
  std::vector<vertex> places_, first_children_, next_siblings_;
};

/// Calls visit(front, two vectors to work in).
template <class Visit>
void for_each_front(const host_exec& exec, const batch& fronts, const Visit& visit) {
  const std::int64_t tasks =
      std::min(std::ssize(fronts), row_tasks_per_thread * exec.concurrency());
  run_tasks(exec, direct_name, tasks, schedule::dynamic, [&](std::int64_t task) {
    std::vector<vertex> first, second;
    for (std::int64_t i = task * std::ssize(fronts) / tasks;
         i < (task + 1) * std::ssize(fronts) / tasks; ++i)
      visit(fronts[static_cast<std::size_t>(i)], first, second);
  });
}

}  // namespace

front_rows rows_of_fronts(const host_exec& exec, const graph::adjacency& g,
                          const assembly_tree& tree) {
  const std::int64_t slots = g.vertices + tree.rest_rows;
  front_rows rows{{exec, without_initializing, direct_name, tree.rest_rows},
                  {exec, without_initializing, direct_name, tree.rest_rows},
                  {exec, direct_name, slots + 1},
                  {exec, without_initializing, direct_name, tree.rest_rows},
                  {exec, without_initializing, direct_name, g.vertices}};
  const row_finder finder(g, tree, rows);
  const std::vector<batch> levels = levels_of(tree.fronts);
  for (const batch& level : levels) {
    for_each_front(exec, level,
                   [&](vertex f, auto& found, auto& spare) { finder.find_rest(f, found, spare); });
  }
  std::int64_t* const starts = rows.source_starts.data();
  std::inclusive_scan(starts, starts + slots + 1, starts);
  for (const batch& level : levels) {
    for_each_front(exec, level,
                   [&](vertex f, auto& children, auto&) { finder.list_sources(f, children); });
  }
  return rows;
}

}  // namespace kernels::impl::direct
