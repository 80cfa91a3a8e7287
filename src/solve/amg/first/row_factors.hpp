// The factors w that make a symmetric matrix symmetric again after its rows were scaled. Along any
// edge, w_i / w_j = a_ji / a_ij. So they follow from a spanning forest, which grows as in Borůvka's
// method: in each round, every tree that can hooks itself to a neighbour of lower rank.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/atomic.hpp"
#include "graph/undirected.hpp"
#include "solve/amg/ranks/halo.hpp"

namespace kernels::impl::amg {

/// log₂ w of a row, less that of its parent.
struct tree_link {
  std::int64_t parent;
  double rise;
};

template <class T, class Index, class Offset>
struct factor_forest {
  scaled_matrix<T, Index, Offset> a;
  const T* diagonal;       ///< unscaled
  const tree_link* links;  ///< each to a root

  /// A long row cannot be searched, so it must be the one that hooks.
  KERNELS_HOST_DEVICE bool is_long(std::int64_t row) const {
    return row_length(a, a.node_of(row)) > amg_tuning::longest_searched_row;
  }
  KERNELS_HOST_DEVICE std::uint64_t rank(std::int64_t root) const {
    return graph::vertex_hash(root) | (is_long(root) ? std::uint64_t{1} << 63 : 0);
  }

  /// The link by which this row would hook its root, or one to that root itself.
  KERNELS_HOST_DEVICE tree_link offer(std::int64_t row) const {
    const tree_link own = links[row];
    tree_link best{own.parent, 0};
    std::uint64_t least_rank = rank(own.parent);
    a.walk_unscaled(host_team{}, row, [&](std::int64_t j, T value) {
      if (j >= a.scalar_rows()) return;
      const tree_link other = links[j];
      if (other.parent == own.parent || other.parent == best.parent ||
          rank(other.parent) > least_rank || is_long(j))
        return;
      const double out = modulus(value), in = modulus(a.unscaled_entry(j, row));
      if (!(out / modulus(diagonal[row]) * (in / modulus(diagonal[j])) > amg_tuning::least_edge))
        return;
      best = {other.parent, other.rise - own.rise + std::log2(in) - std::log2(out)};
      least_rank = rank(best.parent);
    });
    return best;
  }
};

/// Each row's link to its root. Waits.
template <class Exec, class T, class Index, class Offset>
work_array<tree_link, Exec> find_factor_forest(const Exec& exec, scaled_matrix<T, Index, Offset> a,
                                               const T* diagonal) {
  const std::int64_t n = a.scalar_rows();
  auto link_table = tabulated<tree_link>(
      exec, amg_name, n, [] KERNELS_ON_BACKEND(std::int64_t row) { return tree_link{row, 0}; });
  work_array<tree_link, Exec> offer_table(exec, without_initializing, amg_name, n);
  auto hooker_table = filled(exec, amg_name, n, n);
  tree_link *const links = link_table.data(), *const offers = offer_table.data();
  std::int64_t* const hookers = hooker_table.data();  // the first row of each tree with an offer
  const factor_forest<T, Index, Offset> forest{a, diagonal, links};
  for (int round = 0; round < amg_tuning::most_hooking_rounds; ++round) {
    const first_index offered =
        find_first(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) {
          offers[row] = forest.offer(row);
          const std::int64_t root = links[row].parent;
          if (offers[row].parent != root && row < load_shared(hookers[root]))
            store_least(hookers[root], row);
          return offers[row].parent != root;
        });
    if (!offered.found()) break;
    // A root that hooks is a root no more, so its hooker is never looked at again.
    for_each(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) {
      tree_link link = links[row];
      while (hookers[link.parent] < n) {
        const tree_link next = offers[hookers[link.parent]];
        link = {next.parent, link.rise + next.rise};
      }
      links[row] = link;
    });
  }
  return link_table;
}

/// Whether the factors drift far beyond their jumps between neighbours. Steady convection has such
/// factors, and they are no units. Waits.
template <class Exec, class T, class Index, class Offset>
bool drifts(const Exec& exec, scaled_matrix<T, Index, Offset> a,
            const halo<Exec, Index, Offset>* ghosts, const tree_link* links) {
  const std::int64_t n = a.scalar_rows();
  const double range = greatest_across(
      ghosts, greatest_of<double>(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        return std::fabs(links[row].rise);
      }));
  if (range <= amg_tuning::harmless_drift_bits) return false;
  const double jump =
      greatest_of<double>(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        double most = 0;
        a.walk_unscaled(host_team{}, row, [&](std::int64_t j, T /*value*/) {
          if (links[j].parent == links[row].parent)
            most = larger(most, std::fabs(links[j].rise - links[row].rise));
        });
        return most;
      });
  return range > amg_tuning::harmless_drift_bits + 2 * greatest_across(ghosts, jump);
}

}  // namespace kernels::impl::amg
