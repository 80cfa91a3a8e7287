#include <algorithm>
#include <utility>

#include "solve/direct/symbolic/assembly_tree.hpp"

namespace kernels::impl::direct {
namespace {

/// Columns on their way to being a front.
struct supernode {
  front shape;
  vertex top = 0;
  std::int64_t needed_entries = 0;
  vertex merged_into = -1, first_child = -1, next_sibling = -1;
};

/// A tiny front costs more in its assembly than in its zeros.
bool is_worth_merging(const supernode& child, const supernode& parent) {
  const front merged{.pivots = child.shape.pivots + parent.shape.pivots, .rest = parent.shape.rest};
  const double zero_share = 1 - static_cast<double>(child.needed_entries + parent.needed_entries) /
                                    static_cast<double>(merged.entries());
  const double most_share = merged.pivots <= 4     ? 1
                            : merged.pivots <= 16  ? 0.5
                            : merged.pivots <= 32  ? 0.2
                            : merged.pivots <= 128 ? 0.08
                                                   : 0.03;
  return zero_share <= most_share;
}

/// Runs of columns that have one pattern, or are a pair.
std::vector<supernode> fundamental_supernodes(const graph::elimination_tree& tree,
                                              const std::vector<bool>& leads_pair,
                                              std::vector<vertex>& node_of) {
  std::vector<supernode> nodes;
  nodes.reserve(tree.order.size());
  for (std::size_t j = 0; j < tree.order.size(); ++j) {
    const bool goes_on =
        j > 0 && std::cmp_equal(tree.parents[j - 1], j) &&
        (tree.counts[j - 1] == tree.counts[j] + 1 ||
         (!leads_pair.empty() && leads_pair[static_cast<std::size_t>(tree.order[j - 1])]));
    supernode& own = goes_on ? nodes.back() : nodes.emplace_back();
    ++own.shape.pivots;
    own.shape.rest = tree.counts[j];
    own.top = static_cast<vertex>(j);
    own.needed_entries += tree.counts[j] + 1;
    node_of[j] = static_cast<vertex>(nodes.size() - 1);
  }
  for (supernode& own : nodes) {
    const vertex above = tree.parents[static_cast<std::size_t>(own.top)];
    if (above >= 0) own.shape.parent = node_of[static_cast<std::size_t>(above)];
  }
  return nodes;
}

/// Each takes in its children, from the one with the longest rest on.
void relax(std::vector<supernode>& all) {
  supernode* const nodes = all.data();
  std::vector<std::pair<vertex, vertex>> children;
  for (vertex s = 0; s < std::ssize(all); ++s) {
    supernode& own = nodes[s];
    children.clear();
    for (vertex c = own.first_child; c >= 0; c = nodes[c].next_sibling)
      children.emplace_back(-nodes[c].shape.rest, c);
    std::ranges::sort(children);
    for (const auto& [key, c] : children) {
      if (!is_worth_merging(nodes[c], own)) continue;
      nodes[c].merged_into = s;
      own.shape.pivots += nodes[c].shape.pivots;
      own.needed_entries += nodes[c].needed_entries;
    }
    if (own.shape.parent >= 0)
      own.next_sibling = std::exchange(nodes[own.shape.parent].first_child, s);
  }
}

/// Where a pair would straddle two panels, the last single column before it goes after it.
void keep_pairs_in_panels(vertex* columns, vertex count, const std::vector<bool>& leads_pair) {
  vertex last_single = -1;
  for (vertex j = 0; j + 1 < count; ++j) {
    if (!leads_pair[static_cast<std::size_t>(columns[j])]) {
      last_single = j;
    } else if (++j % panel_width == 0) {
      std::rotate(columns + last_single, columns + last_single + 1, columns + j + 1);
      last_single = j;
    }
  }
}

}  // namespace

assembly_tree amalgamate(const graph::elimination_tree& tree, const std::vector<bool>& leads_pair) {
  std::vector<vertex> node_of(tree.order.size());
  std::vector<supernode> nodes = fundamental_supernodes(tree, leads_pair, node_of);
  relax(nodes);

  assembly_tree made{std::vector<vertex>(tree.order.size()), {}};
  std::vector<vertex> front_numbers(nodes.size()), next_columns;
  vertex* const front_of = front_numbers.data();
  vertex columns = 0;
  for (std::size_t s = 0; s < nodes.size(); ++s) {
    if (nodes[s].merged_into >= 0) continue;
    front_of[s] = static_cast<vertex>(made.fronts.size());
    front& own = made.fronts.emplace_back(nodes[s].shape);
    next_columns.push_back(own.first = std::exchange(columns, columns + own.pivots));
    own.columns_start = made.stored_entries;
    own.rest_start = made.rest_rows;
    made.stored_entries += std::int64_t{own.pivots} * own.size();
    made.rest_rows += own.rest;
  }
  for (std::size_t s = nodes.size(); s-- > 0;) {
    if (nodes[s].merged_into >= 0) front_of[s] = front_of[nodes[s].merged_into];
  }
  for (std::size_t j = 0; j < node_of.size(); ++j) {
    const vertex column = next_columns[static_cast<std::size_t>(front_of[node_of[j]])]++;
    made.order[static_cast<std::size_t>(column)] = tree.order[j];
  }
  for (front& own : made.fronts) {
    if (!leads_pair.empty())
      keep_pairs_in_panels(made.order.data() + own.first, own.pivots, leads_pair);
    own.subtree_columns += own.pivots;
    if (own.parent < 0) continue;
    own.parent = front_of[own.parent];
    made.fronts[static_cast<std::size_t>(own.parent)].subtree_columns += own.subtree_columns;
  }
  return made;
}

}  // namespace kernels::impl::direct
