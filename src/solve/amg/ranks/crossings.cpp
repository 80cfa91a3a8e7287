#include "solve/amg/ranks/crossings.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <utility>

#include "solve/amg/settings.hpp"

namespace kernels::impl::amg {
namespace {

std::pair<std::int64_t, std::int64_t> column_and_row(const crossing& entry) {
  return {entry.column, entry.row};
}

template <class Item>
std::vector<Item> delivered(const rank_route& route, const std::vector<Item>& sent) {
  std::vector<Item> received(static_cast<std::size_t>(route.received.items));
  route.transmit(false, sizeof(Item), sent.data(), received.data());
  return received;
}

/// A crossing whose mirror image is the `mirror`-th that this rank receives.
struct tree_edge {
  joined_tree* tree;
  std::size_t mirror;
  double rise;  ///< of the tree's own root, above the row at the other end
};

}  // namespace

std::vector<joined_tree> join_trees(rank_group& ranks, const ownership& nodes, int size,
                                    std::vector<crossing> own) {
  std::ranges::sort(own, {}, column_and_row);
  std::vector<std::int64_t> starts;
  starts.reserve(nodes.starts.size());
  for (const std::int64_t node : nodes.starts)
    starts.push_back(std::ranges::lower_bound(own, node * size, {}, &crossing::column) -
                     own.begin());
  const rank_route route(ranks, starts);

  std::map<std::int64_t, joined_tree> trees;
  std::vector<const joined_tree*> tree_of;
  tree_of.reserve(own.size());
  for (const crossing& entry : own)
    tree_of.push_back(&(trees[entry.root] = {entry.root, entry.root, 0}));
  std::vector<tree_edge> edges;
  const std::vector<crossing> mirrors = delivered(route, own);
  for (std::size_t k = 0; k < mirrors.size(); ++k) {
    const crossing& in = mirrors[k];
    const std::pair place(in.row, in.column);
    const auto out = std::ranges::lower_bound(own, place, {}, column_and_row);
    if (out != own.end() && column_and_row(*out) == place &&
        out->over_diagonal * in.over_diagonal > amg_tuning::least_edge) {
      edges.push_back(
          {&trees[out->root], k, std::log2(in.size) - std::log2(out->size) - out->rise});
    }
  }

  std::vector<std::pair<std::int64_t, double>> ends(own.size());  // each row's root, and its rise
  for (int changes = 1; changes > 0; changes = ranks.sum(changes)) {
    for (std::size_t k = 0; k < own.size(); ++k)
      ends[k] = {tree_of[k]->root, tree_of[k]->rise + own[k].rise};
    const auto other_ends = delivered(route, ends);
    changes = 0;
    for (const auto& [tree, mirror, rise] : edges) {
      if (other_ends[mirror].first >= tree->root) continue;
      *tree = {tree->own_root, other_ends[mirror].first, other_ends[mirror].second + rise};
      changes = 1;
    }
  }
  std::vector<joined_tree> listed;
  listed.reserve(trees.size());
  for (const auto& [root, tree] : trees) listed.push_back(tree);
  return listed;
}

}  // namespace kernels::impl::amg
