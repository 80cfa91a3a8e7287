// Lines up cells by merging clusters of them in pairs, along their heaviest faces. The cells of a
// cluster stay together, so any stretch of the line is a few whole clusters.
#pragma once

#include <cstdint>
#include <utility>

#include "core/parallel/scan.hpp"
#include "sparse/patches/cells.hpp"

namespace kernels::impl::patches {

namespace tuning {
/// A cell in three dimensions has about fifteen neighbours.
inline constexpr int face_slots = 32;
}  // namespace tuning

/// For each cell, its neighbours and the weights of their common faces. Of the neighbours that hash
/// to one slot the lowest stays, so the table needs no sort and does not depend on timing. All
/// faces are claimed before any is weighed.
template <class Index>
struct face_table {
  std::int64_t cells;
  Index *neighbors, *weights;  ///< slot after slot
  std::uint32_t salt = 0;

  KERNELS_HOST_DEVICE std::int64_t size() const { return cells * tuning::face_slots; }
  KERNELS_HOST_DEVICE void clear(std::int64_t place) const {
    neighbors[place] = no_cell<Index>;
    weights[place] = 0;
  }
  /// A weight of 0 claims the slot.
  KERNELS_HOST_DEVICE void enter(Index cell, Index neighbor, Index weight) const {
    const std::uint64_t hash = scramble(static_cast<std::uint64_t>(neighbor) << 8 | salt);
    const auto place = static_cast<std::int64_t>(hash % tuning::face_slots) * cells + cell;
    if (weight == 0) {
      if (neighbor < load_shared(neighbors[place])) store_least(neighbors[place], neighbor);
    } else if (neighbors[place] == neighbor) {
      atomic_ref<Index>(weights[place]).fetch_add(weight, std::memory_order_relaxed);
    }
  }
};

/// A cluster has the number of its first cell.
template <class Index>
struct cell_clusters {
  Index* cluster_of;
  Index* nodes_before;  ///< a cell, within its cluster
  Index *sizes, *next_sizes;
  Index* wanted;  ///< the neighbour that a cluster would merge with
};

/// Average linkage, which keeps the clusters' sizes alike. It clears the table behind it.
template <class Index>
struct choose_partner {
  face_table<Index> table;
  cell_clusters<Index> clusters;
  KERNELS_HOST_DEVICE void operator()(std::int64_t cluster) const {
    if (clusters.cluster_of[cluster] != cluster) return;
    Index wanted = no_cell<Index>;
    float highest = 0;
    Index neighbors[tuning::face_slots];
    for (int slot = 0; slot < tuning::face_slots; ++slot)
      neighbors[slot] = table.neighbors[slot * table.cells + cluster];
    float linkages[tuning::face_slots];
    for (int slot = 0; slot < tuning::face_slots; ++slot) {
      const Index size = clusters.sizes[neighbors[slot] == no_cell<Index> ? 0 : neighbors[slot]];
      linkages[slot] = static_cast<float>(table.weights[slot * table.cells + cluster]) /
                       static_cast<float>(larger(size, Index{1}));
    }
    for (int slot = 0; slot < tuning::face_slots; ++slot) {
      if (neighbors[slot] == no_cell<Index>) continue;
      table.clear(slot * table.cells + cluster);
      if (linkages[slot] < highest || (linkages[slot] == highest && neighbors[slot] > wanted))
        continue;
      highest = linkages[slot];
      wanted = neighbors[slot];
    }
    clusters.wanted[cluster] = wanted;
  }
};

/// Two clusters merge if each wants the other.
template <class Index>
struct merge_partners {
  cell_clusters<Index> clusters;
  KERNELS_HOST_DEVICE void operator()(std::int64_t cell) const {
    const Index own = clusters.cluster_of[cell], other = clusters.wanted[own];
    const bool merges = other != no_cell<Index> && clusters.wanted[other] == own;
    if (merges && other < own) {
      clusters.cluster_of[cell] = other;
      clusters.nodes_before[cell] += clusters.sizes[other];
    }
    const Index size = clusters.sizes[own] + (merges ? clusters.sizes[other] : 0);
    clusters.next_sizes[cell] = clusters.cluster_of[cell] == cell ? size : 0;
  }
};

/// Gives each node its cell's place in the line, from 1 to the number of nodes, or 0 without a
/// cell.
template <class Exec, class Index>
void line_up(const Exec& exec, const char* operation, const voronoi_cells<Exec, Index>& cells,
             int merge_rounds, Index* places) {
  const std::int64_t n = cells.count, table_size = n * tuning::face_slots;
  const temporary<Index, Exec> memory(exec, operation, 4 * table_size + 5 * n);
  Index* next = memory.data();
  const auto take = [&](std::int64_t count) { return std::exchange(next, next + count); };
  const face_table<Index> of_cells{n, take(table_size), take(table_size)};
  face_table<Index> of_clusters{n, take(table_size), take(table_size)};
  cell_clusters<Index> clusters{take(n), take(n), take(n), take(n), take(n)};
  const Index *const cell_of = cells.cell_of, *const facing = cells.facing;

  // Each cell starts as a cluster of its own.
  for_each(exec, operation, table_size, [=] KERNELS_ON_BACKEND(std::int64_t place) {
    of_cells.clear(place);
    of_clusters.clear(place);
    if (place >= n) return;
    clusters.cluster_of[place] = static_cast<Index>(place);
    clusters.nodes_before[place] = clusters.sizes[place] = 0;
  });
  for (const Index weight : {0, 1}) {
    for_each(exec, operation, cells.nodes, [=] KERNELS_ON_BACKEND(std::int64_t node) {
      const Index cell = cell_of[node], other = facing[node];
      if (weight > 0 && cell != no_cell<Index>)
        atomic_ref<Index>(clusters.sizes[cell]).fetch_add(1, std::memory_order_relaxed);
      if (other == no_cell<Index>) return;
      of_cells.enter(cell, other, weight);
      of_cells.enter(other, cell, weight);
    });
  }

  for (int round = 0; round < merge_rounds; ++round) {
    ++of_clusters.salt;
    // The clusters' faces are the sums of their cells'.
    for (const bool weighs : {false, true}) {
      for_each(exec, operation, table_size, [=] KERNELS_ON_BACKEND(std::int64_t place) {
        const Index neighbor = of_cells.neighbors[place];
        if (neighbor == no_cell<Index>) return;
        const Index own = clusters.cluster_of[place % n], other = clusters.cluster_of[neighbor];
        if (own != other) of_clusters.enter(own, other, weighs ? of_cells.weights[place] : 0);
      });
    }
    for_each(exec, operation, n, choose_partner<Index>{of_clusters, clusters});
    for_each(exec, operation, n, merge_partners<Index>{clusters});
    std::swap(clusters.sizes, clusters.next_sizes);
  }

  Index* const starts = clusters.sizes;
  exclusive_scan(exec, starts, n);
  for_each(exec, operation, cells.nodes, [=] KERNELS_ON_BACKEND(std::int64_t node) {
    const Index cell = cell_of[node];
    places[node] = cell == no_cell<Index>
                       ? 0
                       : 1 + starts[clusters.cluster_of[cell]] + clusters.nodes_before[cell];
  });
}

}  // namespace kernels::impl::patches
