// The graph that the kernels work on: symmetric, sorted, and for most of them with each vertex
// among its own neighbours.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "core/parallel/select.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl::graph {

inline constexpr int vertex_hash_bits = 58;

/// Never 0, and different for any two vertices, since each step can be undone.
KERNELS_HOST_DEVICE inline std::uint64_t vertex_hash(std::int64_t v) {
  constexpr std::uint64_t mask = (std::uint64_t{1} << vertex_hash_bits) - 1;
  std::uint64_t bits = static_cast<std::uint64_t>(v + 1) * 0x9e3779b97f4a7c15 & mask;
  bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9 & mask;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb & mask;
  return bits ^ (bits >> 31);
}

/// Returns whether the rows are sorted and merged.
template <class Space, class Index, class Offset>
bool validate_graph(const typename Space::exec& exec, const char* operation,
                    csr_pattern<Space, Index, Offset> a) {
  check_square(operation, a.rows(), a.cols());
  return detail::pattern_checks<Space, Index, Offset>::validate(exec, operation, a);
}

/// For a sorted and merged pattern. If both triangles have as many entries, one of them tells.
template <class Exec, class Index, class Offset>
bool is_symmetric(const Exec& exec, const char* operation, raw_pattern<Index, Offset> a) {
  const std::int64_t upper_surplus = reduce(
      exec, operation, a.rows, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t v) {
        return (a.offsets[v + 1] - entry_from(a, v, v + 1)) - (entry_from(a, v, v) - a.offsets[v]);
      }));
  if (upper_surplus != 0) return false;
  const temporary<int, Exec> flag(exec, operation, 1);
  int* const is_one_way = flag.data();
  for_each(exec, operation, 1, [=] KERNELS_ON_BACKEND(std::int64_t) { *is_one_way = 0; });
  for_each_entry(
      exec, operation, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t v, std::int64_t k) {
        if (a.columns[k] > v && entry_at(a, a.columns[k], v) < 0 && load_shared(*is_one_way) == 0)
          store_shared(*is_one_way, 1);
      });
  return fetch<workspace_on<Exec>>(exec, operation, is_one_way) == 0;
}

/// For a sorted pattern.
template <class Exec, class Index, class Offset>
bool has_all_loops(const Exec& exec, const char* operation, raw_pattern<Index, Offset> a) {
  return !find_first(exec, operation, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
            return entry_at(a, v, v) < 0;
          }).found();
}

/// For a sorted and merged pattern.
template <class Exec, class Index, class Offset>
bool is_symmetric_with_diagonal(const Exec& exec, const char* operation,
                                raw_pattern<Index, Offset> a) {
  return has_all_loops(exec, operation, a) && is_symmetric(exec, operation, a);
}

enum class self_loops { everywhere, as_given };

/// Borrows the caller's pattern where that will do.
template <class Space, class Index, class Offset>
class undirected_graph {
  using merger = pattern_merger<Space, Index, Offset>;

 public:
  undirected_graph(const typename Space::exec& exec, const char* operation,
                   csr_pattern<Space, Index, Offset> a, self_loops loops = self_loops::everywhere)
      : edges(native_pattern(a)) {
    constexpr row_order sorted = row_order::sorted_and_merged;
    if (!validate_graph(exec, operation, a)) own(merger::oriented(exec, operation, edges, false));
    if (!is_symmetric(exec, operation, edges)) {
      auto reversed = merger::oriented(exec, operation, edges, true, sorted);
      reversed.map = {};
      own(merger::united(exec, operation, edges, reversed.raw, sorted));
    }
    if (loops == self_loops::everywhere && !has_all_loops(exec, operation, edges))
      own(united_with_diagonal<Space>(exec, operation, edges, sorted));
  }

  raw_pattern<Index, Offset> edges;

 private:
  void own(typename merger::merged made) {
    copy_ = std::move(made);
    copy_.map = {};
    edges = copy_.raw;
  }

  typename merger::merged copy_;
};

using vertex_key = greatest<std::uint64_t>;

/// The terms that give each vertex the greatest key among its neighbours.
template <class Index>
struct neighbor_key {
  const Index* neighbors;
  const vertex_key* keys;
  KERNELS_HOST_DEVICE vertex_key operator()(std::int64_t /*vertex*/, std::int64_t k) const {
    return keys[neighbors[k]];
  }
};

/// Labels and their number.
template <class Index, class Exec>
struct vertex_labels {
  work_array<Index, Exec> labels;
  std::int64_t count;
};

/// Closes the gaps among labels that are below their number, and keeps their order. −1 stays.
template <class Index, class Exec>
vertex_labels<Index, Exec> renumbered(const Exec& exec, const char* operation,
                                      work_array<Index, Exec> given) {
  const std::int64_t n = given.size();
  work_array<Index, Exec> use(exec, operation, n + 1);
  Index* const used = use.data();
  Index* const labels = given.data();
  for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    if (labels[v] >= 0 && load_shared(used[labels[v]]) == 0) store_shared(used[labels[v]], 1);
  });
  exclusive_scan(exec, used, n + 1);
  for_each(exec, operation, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    if (labels[v] >= 0) labels[v] = used[labels[v]];
  });
  return {std::move(given), fetch<workspace_on<Exec>>(exec, operation, used + n)};
}

}  // namespace kernels::impl::graph
