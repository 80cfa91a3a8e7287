// Reverse Cuthill–McKee. Once the vertices are renamed by rising degree, it is a breadth-first
// search, and one search serves all components.
#pragma once

#include <cstdint>

#include "graph/breadth_first.hpp"
#include "graph/components.hpp"

namespace kernels::impl::graph {

/// Each search but the last looks for a start that is far from the one before.
inline constexpr int cuthill_mckee_searches = 3;

/// 0, …, n − 1 in the order of their keys, which are below `limit`, and otherwise rising.
template <class Space, class Offset, class Index>
vector<Index, workspace_of<Space>> ordered_by(const typename Space::exec& exec,
                                              const char* operation,
                                              const vector<Index, workspace_of<Space>>& keys,
                                              std::int64_t limit) {
  const std::int64_t n = keys.size();
  const auto items = counting<Index>(exec, operation, n);
  return pattern_merger<Space, Index, Offset>::merge(exec, operation, limit, n,
                                                     {n, keys.data(), items.data()})
      .columns;
}

template <class Space, class Index, class Offset>
vector<Index, workspace_of<Space>> cuthill_mckee_reversed(const typename Space::exec& exec,
                                                          const char* operation,
                                                          raw_pattern<Index, Offset> given) {
  using memory = workspace_of<Space>;
  const std::int64_t n = given.rows;
  const auto by_degree = ordered_by<Space, Offset>(
      exec, operation,
      tabulated<Index>(exec, operation, n,
                       [=] KERNELS_ON_BACKEND(std::int64_t v) { return row_length(given, v) - 1; }),
      n);
  const Index* const old_name = by_degree.data();
  vector<Index, memory> new_names;
  Index* const new_name = make_room(exec, new_names, operation, n);
  for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    new_name[old_name[v]] = static_cast<Index>(v);
  });
  auto renamed = moved<Space>(exec, operation, given, n, n,
                              [=] KERNELS_ON_BACKEND(std::int64_t u, Index v, std::int64_t /*k*/) {
                                return entry_position{new_name[u], new_name[v]};
                              });
  renamed.map = {};

  const auto components =
      renumbered<Index>(exec, operation, component_roots(exec, operation, renamed.raw));
  const Index* const component = components.labels.data();
  // Falling at first, so that the last vertex of each component has its least degree.
  auto order = tabulated<Index>(exec, operation, n,
                                [=] KERNELS_ON_BACKEND(std::int64_t i) { return n - 1 - i; });
  for (int search = 0; search < cuthill_mckee_searches; ++search) {
    auto places_from_end = filled(exec, operation, components.count, static_cast<Index>(n));
    auto mark_list = filled(exec, operation, n, unvisited);
    vector<Index, memory> next;
    Index* const queue = make_room(exec, next, operation, n);
    Index* const from_end = places_from_end.data();
    int* const marks = mark_list.data();
    const Index* const previous = order.data();
    for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      Index& least = from_end[component[previous[n - 1 - i]]];
      if (i < load_shared(least)) store_least(least, static_cast<Index>(i));
    });
    for_each(exec, operation, components.count, [=] KERNELS_ON_BACKEND(std::int64_t c) {
      queue[c] = previous[n - 1 - from_end[c]];
      marks[queue[c]] = 0;
    });
    search_breadth_first(exec, operation, renamed.raw, queue, components.count, marks);
    order = std::move(next);
  }

  const Index* const visited = order.data();
  const auto grouped = ordered_by<Space, Offset>(
      exec, operation, gathered(exec, operation, n, component, visited), components.count);
  const Index* const place = grouped.data();
  return tabulated<Index>(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return old_name[visited[place[n - 1 - i]]];
  });
}

}  // namespace kernels::impl::graph
