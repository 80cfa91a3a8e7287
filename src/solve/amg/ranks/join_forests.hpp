// From each rank's forest of row factors to one for the whole matrix.
#pragma once

#include <cstdint>
#include <vector>

#include "core/parallel/search.hpp"
#include "solve/amg/first/row_factors.hpp"
#include "solve/amg/level_system.hpp"
#include "solve/amg/ranks/crossings.hpp"

namespace kernels::impl::amg {

/// Collective.
template <class T, class Exec, class Index, class Offset>
std::vector<crossing> list_crossings(const Exec& exec,
                                     const level_system<T, Exec, Index, Offset>& system,
                                     const tree_link* links) {
  const auto a = system.a;
  const T* const diagonal = system.diagonal.data();
  const std::int64_t n = system.rows(), first = system.ghosts->owners.first() * a.height;
  auto number_table = tabulated<std::int64_t>(
      exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) { return first + row; });
  add_ghosts(exec, system.ghosts, a.height, number_table);
  const std::int64_t* const numbers = number_table.data();
  const auto counts =
      summed<std::int64_t>(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        std::int64_t count = 0;
        a.walk_unscaled(host_team{}, row,
                        [&](std::int64_t j, T /*value*/) { count += j >= n ? 1 : 0; });
        return count;
      });
  const std::int64_t* const before = counts.before.data();
  work_array<crossing, Exec> table;
  crossing* const listed = make_room(exec, table, amg_name, counts.total);
  for_each(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    std::int64_t place = before[row];
    a.walk_unscaled(host_team{}, row, [&](std::int64_t j, T value) {
      if (j < n) return;
      listed[place++] = {first + row,
                         numbers[j],
                         modulus(value),
                         modulus(value) / modulus(diagonal[row]),
                         first + links[row].parent,
                         links[row].rise};
    });
  });
  return download(exec, amg_name, listed, counts.total);
}

/// `own` links each row to its root on this rank. The result has the ghosts' links too. Collective.
template <class T, class Exec, class Index, class Offset>
work_array<tree_link, Exec> join_forests(const Exec& exec,
                                         const level_system<T, Exec, Index, Offset>& system,
                                         const tree_link* own) {
  const auto& ghosts = *system.ghosts;
  const int size = system.a.height;
  const std::vector<joined_tree> joined =
      join_trees(ghosts.ranks, ghosts.owners, size, list_crossings(exec, system, own));
  std::vector<std::int64_t> own_roots;
  own_roots.reserve(joined.size());
  for (const joined_tree& tree : joined) own_roots.push_back(tree.own_root);
  const auto root_table = uploaded(exec, amg_name, own_roots);
  const auto tree_table = uploaded(exec, amg_name, joined);
  const std::int64_t* const roots = root_table.data();
  const joined_tree* const trees = tree_table.data();
  const std::int64_t count = tree_table.size(), first = ghosts.owners.first() * size;
  auto links =
      tabulated<tree_link>(exec, amg_name, system.rows(), [=] KERNELS_ON_BACKEND(std::int64_t row) {
        const std::int64_t root = first + own[row].parent, k = first_at_least(roots, count, root);
        if (k == count || roots[k] != root) return tree_link{root, own[row].rise};
        return tree_link{trees[k].root, trees[k].rise + own[row].rise};
      });
  add_ghosts(exec, &ghosts, size, links);
  return links;
}

}  // namespace kernels::impl::amg
