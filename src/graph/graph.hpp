// The entries of <kernels/graph/graph.hpp>.
#pragma once

#include <limits>
#include <utility>

#include <kernels/graph/graph.hpp>

#include "graph/coloring.hpp"
#include "graph/components.hpp"
#include "graph/cuthill_mckee.hpp"
#include "graph/independent_set.hpp"
#include "graph/ordering/orderings.hpp"
#include "graph/patches.hpp"
#include "sparse/format/index_lists.hpp"

namespace kernels::impl::graph {

inline void check_distance(const char* operation, int distance) {
  if (distance != 1 && distance != 2) fail(operation, "the distance is ", distance, ", not 1 or 2");
}

/// A work array as a finished result in `Space`.
template <class Space, class Array>
vector<typename Array::value_type, Space> handed_over(const typename Space::exec& exec,
                                                      const char* operation, Array work) {
  auto result = copy_to<Space>(exec, std::move(work));
  exec.fence(operation);
  return result;
}

template <class Space, class Index, class Offset>
adjacency adjacency_maker<Space, Index, Offset>::make(const exec_type& exec, const char* operation,
                                                      arena<exec_type>& memory,
                                                      csr_pattern<Space, Index, Offset> a) {
  if (a.rows() >= INT32_MAX)
    fail<size_error>(operation, "A has ", a.rows(), " rows, and the limit is 2^31 - 2");
  const undirected_graph graph(exec, operation, a, self_loops::as_given);
  const adjacency made = induced(exec, operation, memory, graph.edges.offsets, graph.edges.columns,
                                 {static_cast<vertex>(a.rows())});
  exec.fence(operation);
  return made;
}

template <class Space, class Index, class Offset>
vector<Index, Space> fill_reducing_order(const typename Space::exec& exec, const char* operation,
                                         csr_pattern<Space, Index, Offset> a,
                                         fill_reduction method) {
  arena memory(exec, operation, 0);
  const auto order = fill_reducer<Space>::order(
      exec, operation, adjacency_maker<Space, Index, Offset>::make(exec, operation, memory, a),
      method);
  return handed_over<Space>(
      exec, operation,
      gathered<Index>(exec, operation, a.rows(), static_cast<const Index*>(nullptr), order.data()));
}

}  // namespace kernels::impl::graph

namespace kernels::detail {

template <class Space, class Index, class Offset>
labeling<Space, Index> graph_kernels<Space, Index, Offset>::color_graph(const exec_type& exec,
                                                                        pattern a, int distance) {
  impl::graph::check_distance(impl::graph::coloring, distance);
  const impl::graph::undirected_graph graph(exec, impl::graph::coloring, a);
  auto colors = impl::graph::greedy_colors<Space>(exec, graph.edges, distance, a.rows());
  return {impl::graph::handed_over<Space>(exec, impl::graph::coloring, std::move(colors.labels)),
          colors.count};
}

/// Two columns of one row are two edges apart in the bipartite graph, whose first vertices are the
/// columns.
template <class Space, class Index, class Offset>
labeling<Space, Index> graph_kernels<Space, Index, Offset>::color_columns(const exec_type& exec,
                                                                          pattern a) {
  const char* const operation = "color_columns";
  pattern_checks<Space, Index, Offset>::validate(exec, operation, a);
  const std::int64_t cols = a.cols();
  if (a.rows() >= std::numeric_limits<Index>::max() - cols) {
    impl::fail<size_error>(operation, a.rows(), " rows and ", cols,
                           " columns together need 64-bit indices (64 in KERNELS_INDICES)");
  }
  const std::int64_t n = cols + a.rows();
  const Offset* const given = a.row_offsets().data();
  const auto offsets = impl::tabulated<Offset>(
      exec, operation, n + 1,
      [=] KERNELS_ON_BACKEND(std::int64_t v) { return v <= cols ? 0 : given[v - cols]; });
  const impl::graph::undirected_graph graph(
      exec, operation, pattern(n, n, a.nnz(), offsets.data(), a.column_indices().data()));
  const auto colors = impl::graph::greedy_colors<Space>(exec, graph.edges, 2, cols);
  return {impl::graph::handed_over<Space>(exec, operation, colors.labels.view().slice(0, cols)),
          colors.count};
}

template <class Space, class Index, class Offset>
vector<Index, Space> graph_kernels<Space, Index, Offset>::maximal_independent_set(
    const exec_type& exec, pattern a, int distance) {
  const char* const operation = "maximal_independent_set";
  impl::graph::check_distance(operation, distance);
  const impl::graph::undirected_graph graph(exec, operation, a);
  return impl::graph::handed_over<Space>(
      exec, operation,
      impl::counted_indices(exec, operation,
                            impl::graph::independent_set(exec, operation, graph.edges, distance)));
}

template <class Space, class Index, class Offset>
labeling<Space, Index> graph_kernels<Space, Index, Offset>::aggregate(const exec_type& exec,
                                                                      pattern a) {
  const impl::graph::undirected_graph graph(exec, "aggregate", a);
  auto groups = impl::graph::aggregates(exec, graph.edges);
  return {impl::graph::handed_over<Space>(exec, "aggregate", std::move(groups.labels)),
          groups.count};
}

template <class Space, class Index, class Offset>
csr_matrix<Offset, Space, Index, Offset> graph_kernels<Space, Index, Offset>::coarse_graph(
    const exec_type& exec, pattern a, vector_view<const Index, Space> labels, std::int64_t count) {
  const char* const operation = "coarse_graph";
  check_csr_sizes(operation, count, count, 0, sizeof(Index), sizeof(Offset));
  if (labels.size() != a.rows())
    impl::fail(operation, "there are ", a.rows(), " vertices, but ", labels.size(), " labels");
  impl::check_indices(exec, operation, "labels", labels, count, impl::negative_indices::skipped);
  const impl::graph::undirected_graph graph(exec, operation, a);
  auto coarse = impl::moved<Space>(
      exec, operation, graph.edges, count, count,
      [=] KERNELS_ON_BACKEND(std::int64_t u, Index v, std::int64_t /*k*/) {
        return labels[u] == labels[v] ? impl::entry_position{}
                                      : impl::entry_position{labels[u], labels[v]};
      });
  const Offset* const starts = coarse.map.starts.data();
  auto weights = impl::tabulated<Offset>(
      exec, operation, coarse.columns.size(), [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return starts == nullptr ? Offset{1} : starts[k + 1] - starts[k];
      });
  return {count, count, impl::graph::handed_over<Space>(exec, operation, std::move(coarse.offsets)),
          impl::graph::handed_over<Space>(exec, operation, std::move(coarse.columns)),
          impl::graph::handed_over<Space>(exec, operation, std::move(weights))};
}

template <class Space, class Index, class Offset>
labeling<Space, Index> graph_kernels<Space, Index, Offset>::connected_components(
    const exec_type& exec, pattern a) {
  const char* const operation = "connected_components";
  impl::graph::validate_graph(exec, operation, a);
  auto components = impl::graph::renumbered<Index>(
      exec, operation, impl::graph::component_roots(exec, operation, impl::native_pattern(a)));
  return {impl::graph::handed_over<Space>(exec, operation, std::move(components.labels)),
          components.count};
}

template <class Space, class Index, class Offset>
vector<Index, Space> graph_kernels<Space, Index, Offset>::reverse_cuthill_mckee(
    const exec_type& exec, pattern a) {
  const char* const operation = "reverse_cuthill_mckee";
  const impl::graph::undirected_graph graph(exec, operation, a, impl::graph::self_loops::as_given);
  return impl::graph::handed_over<Space>(
      exec, operation, impl::graph::cuthill_mckee_reversed<Space>(exec, operation, graph.edges));
}

template <class Space, class Index, class Offset>
vector<Index, Space> graph_kernels<Space, Index, Offset>::nested_dissection(const exec_type& exec,
                                                                            pattern a) {
  return impl::graph::fill_reducing_order(exec, "nested_dissection", a,
                                          impl::graph::fill_reduction::nested_dissection);
}

template <class Space, class Index, class Offset>
vector<Index, Space> graph_kernels<Space, Index, Offset>::minimum_degree(const exec_type& exec,
                                                                         pattern a) {
  return impl::graph::fill_reducing_order(exec, "minimum_degree", a,
                                          impl::graph::fill_reduction::minimum_degree);
}

template <class Space, class Index, class Offset>
vector<Index, Space> graph_kernels<Space, Index, Offset>::patch_order(const exec_type& exec,
                                                                      pattern a,
                                                                      std::int64_t size) {
  const char* const operation = "patch_order";
  const auto order = impl::graph::ordered_for_patches(exec, operation, a, size);
  return impl::graph::handed_over<Space>(
      exec, operation,
      impl::gathered<Index>(exec, operation, a.rows(), static_cast<const Index*>(nullptr),
                            order.data()));
}

template <class Space, class Index, class Offset>
labeling<Space, Index> graph_kernels<Space, Index, Offset>::find_patches(const exec_type& exec,
                                                                         pattern a,
                                                                         std::int64_t size) {
  const char* const operation = "find_patches";
  const auto order = impl::graph::ordered_for_patches(exec, operation, a, size);
  const Offset* const vertices = order.data();
  vector<Index, Space> result(exec, without_initializing, operation, a.rows());
  Index* const labels = result.data();
  impl::for_each(exec, operation, a.rows(), [=] KERNELS_ON_BACKEND(std::int64_t place) {
    labels[vertices[place]] = static_cast<Index>(place / size);
  });
  exec.fence(operation);
  return {std::move(result), impl::divide_up(a.rows(), size)};
}

}  // namespace kernels::detail
