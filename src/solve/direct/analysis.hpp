// From a scaled matrix to the order of its pivots, and to the tree of its fronts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include <kernels/solve/direct.hpp>

#include "graph/ordering/orderings.hpp"
#include "solve/direct/symbolic/pivot_order.hpp"

namespace kernels::impl::direct {

namespace ordering_tuning {
/// Minimum degree is tried for a graph of up to so many vertices, and for an irregular one, in
/// which some vertex has so many times the mean degree.
inline constexpr vertex small_graph = 10000;
inline constexpr double irregular_degree = 20;
/// It is the only one for a graph that is tiny.
inline constexpr vertex tiny_graph = 500;
}  // namespace ordering_tuning

/// The graph of A + Aᵀ, with each column renamed to its `diagonal_rows`, unless that is empty.
template <class Space, class Index, class Offset>
graph::adjacency graph_of(const typename Space::exec& exec, arena<typename Space::exec>& memory,
                          raw_pattern<Index, Offset> a, const std::vector<vertex>& diagonal_rows) {
  work_array<Index, typename Space::exec> columns;
  if (!diagonal_rows.empty()) {
    const vertex* const rows = memory.copy_of(diagonal_rows);
    columns = tabulated<Index>(exec, direct_name, a.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
      return rows[a.columns[k]];
    });
    a.columns = columns.data();
  }
  return graph::adjacency_maker<Space, Index, Offset>::make(
      exec, direct_name, memory, {a.rows, a.cols, a.nnz, a.offsets, a.columns});
}

/// It holds the graph in host memory, for as long as the order may change.
template <class Space>
class analysis {
  using exec_type = typename Space::exec;

 public:
  /// `given` may be null, and `partners` empty. Waits.
  analysis(const exec_type& exec, const graph::adjacency& g, fill_ordering ordering,
           const std::vector<vertex>* given, const std::vector<vertex>& partners)
      : threads_(host_threads(exec)), graph_(exec, direct_name, g) {
    const auto consider = [&](std::vector<vertex> order) {
      pivot_order changed =
          partners.empty() ? pivot_order{std::move(order)} : after_partners(order, partners);
      graph::elimination_tree found =
          graph::elimination_tree_of(threads_, direct_name, graph(), changed.order);
      if (!tree_.order.empty() && found.work() >= tree_.work()) return;
      tree_ = std::move(found);
      pivots_ = std::move(changed);
    };
    const auto consider_method = [&](graph::fill_reduction method) {
      consider(download(exec, direct_name,
                        graph::fill_reducer<Space>::order(exec, direct_name, g, method).data(),
                        g.vertices));
    };
    if (given != nullptr) {
      consider(*given);
    } else if (ordering == fill_ordering::natural) {
      std::vector<vertex> order(static_cast<std::size_t>(g.vertices));
      std::iota(order.begin(), order.end(), 0);
      consider(std::move(order));
    } else {
      const bool chooses = ordering == fill_ordering::automatic;
      if (chooses ? g.vertices > ordering_tuning::tiny_graph
                  : ordering == fill_ordering::nested_dissection)
        consider_method(graph::fill_reduction::nested_dissection);
      if (chooses ? is_small_or_irregular() : ordering == fill_ordering::minimum_degree)
        consider_method(graph::fill_reduction::minimum_degree);
    }
  }

  analysis(const exec_type& exec, const graph::adjacency& g, pivot_order pivots)
      : threads_(host_threads(exec)),
        graph_(exec, direct_name, g),
        pivots_(std::move(pivots)),
        tree_(graph::elimination_tree_of(threads_, direct_name, graph(), pivots_.order)) {}

  const graph::adjacency& graph() const { return graph_.view; }
  assembly_tree fronts() const { return amalgamate(tree_, pivots_.leads_pair); }

  /// As `delay` does. Returns how many columns have moved.
  std::int64_t put_off(const assembly_tree& tree, const std::vector<vertex>& columns, int levels) {
    const std::int64_t moved = delay(tree, columns, levels, pivots_);
    if (moved > 0)
      tree_ = graph::elimination_tree_of(threads_, direct_name, graph(), pivots_.order);
    return moved;
  }

 private:
  bool is_small_or_irregular() const {
    const graph::adjacency& g = graph();
    vertex most = 0;
    for (vertex v = 0; v < g.vertices; ++v) most = std::max(most, g.degree(v));
    return g.vertices <= ordering_tuning::small_graph ||
           most > ordering_tuning::irregular_degree *
                      std::max(1.0, static_cast<double>(g.edges) / g.vertices);
  }

  host_exec threads_;
  graph::host_adjacency<exec_type> graph_;
  pivot_order pivots_;
  graph::elimination_tree tree_;
};

}  // namespace kernels::impl::direct
