// Kernels on the graph of a square CSR matrix or pattern. Vertices i ≠ j are neighbours if (i, j)
// or (j, i) is stored. Results depend on that graph alone, and are the same on both backends. Each
// call validates the pattern, allocates and waits.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/sparse/convert.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// A label from 0 to count − 1 for each vertex. Every label is used.
template <class Space, class Index = std::int32_t>
struct KERNELS_API labeling {
  vector<Index, Space> labels;
  std::int64_t count = 0;
};

namespace detail {

template <class Space, class Index, class Offset>
struct KERNELS_API graph_kernels {
  static_assert(require_space<Space>::value && require_index<Index, Offset>::value);
  using exec_type = typename Space::exec;
  using pattern = csr_pattern<Space, Index, Offset>;

  static labeling<Space, Index> color_graph(const exec_type& exec, pattern a, int distance);
  static labeling<Space, Index> color_columns(const exec_type& exec, pattern a);
  static vector<Index, Space> maximal_independent_set(const exec_type& exec, pattern a,
                                                      int distance);
  static labeling<Space, Index> aggregate(const exec_type& exec, pattern a);
  static csr_matrix<Offset, Space, Index, Offset> coarse_graph(
      const exec_type& exec, pattern a, vector_view<const Index, Space> labels, std::int64_t count);
  static labeling<Space, Index> connected_components(const exec_type& exec, pattern a);
  static vector<Index, Space> reverse_cuthill_mckee(const exec_type& exec, pattern a);
  static vector<Index, Space> nested_dissection(const exec_type& exec, pattern a);
  static vector<Index, Space> minimum_degree(const exec_type& exec, pattern a);
  static vector<Index, Space> patch_order(const exec_type& exec, pattern a, std::int64_t size);
  static labeling<Space, Index> find_patches(const exec_type& exec, pattern a, std::int64_t size);
};

template <class A>
using graph_kernels_for =
    graph_kernels<typename A::space, typename A::index_type, typename A::offset_type>;

template <class Space, class Index, class Offset>
csr_pattern<Space, Index, Offset> pattern_of(const csr_pattern<Space, Index, Offset>& a) {
  return a;
}
template <class T, class Space, class Index, class Offset>
csr_pattern<Space, Index, Offset> pattern_of(const csr_matrix<T, Space, Index, Offset>& a) {
  return a.view();
}

template <class A, class = void>
inline constexpr bool has_built_scalar = false;
template <class A>
inline constexpr bool has_built_scalar<A, std::void_t<typename A::value_type>> =
    is_built_scalar<typename A::value_type>;

}  // namespace detail

/// Vertices that are at most `distance` edges apart, 1 or 2, get different labels.
template <class A>
auto color_graph(const detail::exec_of<A>& exec, const A& a, int distance = 1) {
  return detail::graph_kernels_for<A>::color_graph(exec, detail::pattern_of(a), distance);
}

/// A label for each column of A, which may be rectangular. Columns with an entry in the same row
/// get different labels, so one difference quotient gives a Jacobian's columns of one label.
template <class A>
auto color_columns(const detail::exec_of<A>& exec, const A& a) {
  return detail::graph_kernels_for<A>::color_columns(exec, detail::pattern_of(a));
}

/// Vertices, in rising order, that are more than `distance` edges apart, 1 or 2. Every other vertex
/// is within that distance of one of them.
template <class A>
auto maximal_independent_set(const detail::exec_of<A>& exec, const A& a, int distance = 1) {
  return detail::graph_kernels_for<A>::maximal_independent_set(exec, detail::pattern_of(a),
                                                               distance);
}

/// Connected groups of vertices. Group k lies within two edges of vertex k of the maximal
/// independent set at distance 2.
template <class A>
auto aggregate(const detail::exec_of<A>& exec, const A& a) {
  return detail::graph_kernels_for<A>::aggregate(exec, detail::pattern_of(a));
}

/// A symmetric count × count matrix without a diagonal, whose values count the edges between two
/// groups: in A's scalar if that is built, and else in its offset type. A vertex with a negative
/// label is left out.
template <class A>
auto coarse_graph(const detail::exec_of<A>& exec, const A& a,
                  vector_view<const typename A::index_type, typename A::space> labels,
                  std::int64_t count) {
  auto counts =
      detail::graph_kernels_for<A>::coarse_graph(exec, detail::pattern_of(a), labels, count);
  if constexpr (detail::has_built_scalar<A>) {
    return detail::family_for<detail::conversion_kernels, A>::from_counts(exec, counts);
  } else {
    return counts;
  }
}

template <class A>
auto coarse_graph(const detail::exec_of<A>& exec, const A& a,
                  const labeling<typename A::space, typename A::index_type>& groups) {
  return kernels::coarse_graph(exec, a, groups.labels, groups.count);
}

/// Components are numbered in the order of their first vertices.
template <class A>
auto connected_components(const detail::exec_of<A>& exec, const A& a) {
  return detail::graph_kernels_for<A>::connected_components(exec, detail::pattern_of(a));
}

/// An order of the vertices in which `permute` gives A a small bandwidth.
template <class A>
auto reverse_cuthill_mckee(const detail::exec_of<A>& exec, const A& a) {
  return detail::graph_kernels_for<A>::reverse_cuthill_mckee(exec, detail::pattern_of(a));
}

/// An order of the vertices in which the factors of a mesh's matrix have little fill.
template <class A>
auto nested_dissection(const detail::exec_of<A>& exec, const A& a) {
  return detail::graph_kernels_for<A>::nested_dissection(exec, detail::pattern_of(a));
}

/// The same for small or irregular graphs, such as those of circuits. It runs on one host thread.
template <class A>
auto minimum_degree(const detail::exec_of<A>& exec, const A& a) {
  return detail::graph_kernels_for<A>::minimum_degree(exec, detail::pattern_of(a));
}

/// An order of the vertices in which any run of about `size` has few neighbours outside it.
template <class A>
auto patch_order(const detail::exec_of<A>& exec, const A& a, std::int64_t size = 1024) {
  return detail::graph_kernels_for<A>::patch_order(exec, detail::pattern_of(a), size);
}

/// Cuts that order into groups of `size` vertices, of which the last may have fewer.
template <class A>
auto find_patches(const detail::exec_of<A>& exec, const A& a, std::int64_t size = 1024) {
  return detail::graph_kernels_for<A>::find_patches(exec, detail::pattern_of(a), size);
}

}  // namespace kernels
