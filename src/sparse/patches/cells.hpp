// Voronoi cells of a graph: each node joins the nearest of some hashed seeds.
#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "core/atomic.hpp"
#include "core/memory/temporary.hpp"
#include "core/parallel/hash.hpp"
#include "core/parallel/launch.hpp"
#include "sparse/patches/finder.hpp"

namespace kernels::impl::patches {

namespace tuning {
inline constexpr int rounds_between_counts = 4;
/// Growth ends when those rounds reach no more than one node in so many.
inline constexpr std::int64_t nodes_for_each_straggler = 8192;
/// If more than one node in so many is left then, those elect seeds among themselves.
inline constexpr std::int64_t nodes_for_each_unreached = 256;
inline constexpr int election_rounds = 16;
}  // namespace tuning

template <class Index>
inline constexpr Index no_cell = std::numeric_limits<Index>::max();

/// Each stretch of `cell_nodes` nodes has up to one seed, whose cell has the stretch's number. A
/// hub is none, since all its neighbours would join it.
template <class Index, class Offset>
struct sow_seed {
  node_graph<Index, Offset> graph;
  std::int64_t cell_nodes;
  Index *cells, *earlier_cells;
  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    const std::int64_t stretch = node / cell_nodes;
    const auto place = static_cast<std::int64_t>(scramble(stretch + golden_ratio_bits) >> 1);
    const bool is_seed = node % cell_nodes == place % cell_nodes && graph.has_neighbors(node);
    cells[node] = is_seed ? static_cast<Index>(stretch) : no_cell<Index>;
    earlier_cells[node] = no_cell<Index>;
  }
};

/// Ties go to the lowest cell, which leaves smoother faces than a choice by chance.
template <class Index, class Offset>
struct join_neighbors_cell {
  node_graph<Index, Offset> graph;
  const Index *earlier_cells, *column_cells;
  Index* cells;
  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    Index cell = earlier_cells[node];
    if (cell == no_cell<Index> || cell < 0)
      graph.walk(node, [&](Index column) { cell = smaller(cell, column_cells[column]); });
    cells[node] = cell;
  }
};

/// An unreached node that has a neighbour stands as a seed. Such cells are negative, and the lowest
/// spreads over its component.
template <class Index, class Offset>
struct stand_as_seed {
  node_graph<Index, Offset> graph;
  Index* cells;
  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    if (cells[node] == no_cell<Index> && graph.has_neighbors(node))
      cells[node] = static_cast<Index>(node - graph.nodes());
  }
};

/// A small component has no faces, so it does no harm to the cell that takes it in.
template <class Index>
struct adopt_elected_cell {
  std::uint64_t count;
  Index* cells;
  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    if (cells[node] < 0)
      cells[node] = static_cast<Index>(scramble(static_cast<std::uint64_t>(cells[node])) % count);
  }
};

/// In a bipartite graph, the nodes that have just joined a cell pass it on to their columns.
template <class Index, class Offset>
struct pass_cell_to_columns {
  node_graph<Index, Offset> graph;
  const Index *earlier_cells, *cells;
  Index* column_cells;
  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    const Index cell = cells[node];
    if (cell == earlier_cells[node]) return;
    graph.walk(node, [&](Index column) {
      if (cell < load_shared(column_cells[column])) store_least(column_cells[column], cell);
    });
  }
};

/// One of a node's edges into another cell stands for all of them.
template <class Index, class Offset>
struct sample_facing_cell {
  node_graph<Index, Offset> graph;
  const Index *cells, *column_cells;
  Index* facing;
  KERNELS_HOST_DEVICE void operator()(std::int64_t node) const {
    const Index own = cells[node];
    const auto multiplier = static_cast<std::uint32_t>(scramble(node + golden_ratio_bits)) | 1U;
    std::uint32_t highest = 0;
    Index chosen = no_cell<Index>;
    graph.walk(node, [&](Index column) {
      const Index cell = column_cells[column];
      const std::uint32_t draw = static_cast<std::uint32_t>(column) * multiplier;
      if (cell == own || cell == no_cell<Index> || draw < highest) return;
      highest = draw;
      chosen = cell;
    });
    facing[node] = own == no_cell<Index> ? no_cell<Index> : chosen;
  }
};

template <class Exec, class Index>
class voronoi_cells {
 public:
  /// Waits.
  template <class Offset>
  voronoi_cells(const Exec& exec, const char* operation, const node_graph<Index, Offset>& graph,
                std::int64_t cell_nodes)
      : nodes(graph.nodes()),
        count(divide_up(nodes, cell_nodes)),
        memory_(exec, operation, 2 * nodes + (graph.is_bipartite ? graph.column_nodes() : 0)) {
    Index *cells = memory_.data(), *earlier = cells + nodes;
    Index* const of_columns = earlier + nodes;
    for_each(exec, operation, nodes, sow_seed<Index, Offset>{graph, cell_nodes, cells, earlier});
    if (graph.is_bipartite) clear(exec, operation, of_columns, graph.column_nodes());

    const auto grow = [&](int rounds) {
      for (int round = 0; round < rounds; ++round) {
        if (graph.is_bipartite) {
          for_each(exec, operation, nodes,
                   pass_cell_to_columns<Index, Offset>{graph, earlier, cells, of_columns});
        }
        std::swap(cells, earlier);
        for_each(exec, operation, nodes,
                 join_neighbors_cell<Index, Offset>{
                     graph, earlier, graph.is_bipartite ? of_columns : earlier, cells});
      }
    };
    std::int64_t left = nodes;
    while (left > 0) {
      grow(tuning::rounds_between_counts);
      const std::int64_t before = std::exchange(left, count_left(exec, operation, cells, nodes));
      if (before - left <= nodes / tuning::nodes_for_each_straggler) break;
    }
    if (!graph.is_bipartite && left > nodes / tuning::nodes_for_each_unreached) {
      for_each(exec, operation, nodes, stand_as_seed<Index, Offset>{graph, cells});
      grow(tuning::election_rounds);
      for_each(exec, operation, nodes,
               adopt_elected_cell<Index>{static_cast<std::uint64_t>(count), cells});
    }
    for_each(exec, operation, nodes,
             sample_facing_cell<Index, Offset>{graph, cells,
                                               graph.is_bipartite ? of_columns : cells, earlier});
    cell_of = cells;
    facing = earlier;
  }

  static void clear(const Exec& exec, const char* operation, Index* cells, std::int64_t n) {
    for_each(exec, operation, n,
             [=] KERNELS_ON_BACKEND(std::int64_t i) { cells[i] = no_cell<Index>; });
  }
  static std::int64_t count_left(const Exec& exec, const char* operation, const Index* cells,
                                 std::int64_t n) {
    return reduce(exec, operation, n,
                  terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t node) {
                    return std::int64_t{cells[node] == no_cell<Index> ? 1 : 0};
                  }));
  }

  std::int64_t nodes, count;
  Index* cell_of;  ///< no_cell for hubs, isolated nodes, and a few that no seed reached
  Index* facing;   ///< for each node, a neighbour's cell other than its own, or no_cell

 private:
  temporary<Index, Exec> memory_;
};

}  // namespace kernels::impl::patches
