// The graph that the kernels work on: symmetric, sorted, and with each vertex among its own
// neighbours.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "core/parallel/select.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl::graph {

inline constexpr int vertex_hash_bits = 58;

/// Never 0, and different for any two vertices, since each step can be undone.
KERNELS_HOST_DEVICE inline std::uint64_t vertex_hash(std::int64_t vertex) {
  constexpr std::uint64_t mask = (std::uint64_t{1} << vertex_hash_bits) - 1;
  std::uint64_t bits = static_cast<std::uint64_t>(vertex + 1) * 0x9e3779b97f4a7c15 & mask;
  bits = (bits ^ (bits >> 29)) * 0xbf58476d1ce4e5b9 & mask;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb & mask;
  return bits ^ (bits >> 31);
}

template <class Space, class Index, class Offset>
void validate_graph(const typename Space::exec& exec, const char* operation,
                    csr_pattern<Space, Index, Offset> a) {
  check_square(operation, a.rows(), a.cols());
  detail::pattern_checks<Space, Index, Offset>::validate(exec, operation, a);
}

/// For a sorted pattern.
template <class Exec, class Index, class Offset>
bool is_symmetric_with_diagonal(const Exec& exec, const char* operation,
                                raw_pattern<Index, Offset> a) {
  if (find_first(exec, operation, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        return entry_at(a, v, v) < 0;
      }).found())
    return false;
  work_array<int, Exec> flag(exec, operation, 1);
  int* const is_one_way = flag.data();
  for_each_entry(exec, operation, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t v, std::int64_t k) {
                   if (entry_at(a, a.columns[k], v) < 0 && load_shared(*is_one_way) == 0)
                     store_shared(*is_one_way, 1);
                 });
  return fetch<workspace_on<Exec>>(exec, operation, is_one_way) == 0;
}

template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> symmetrized(const typename Space::exec& exec,
                                                                 const char* operation,
                                                                 raw_pattern<Index, Offset> a) {
  const std::int64_t count = 2 * a.nnz + a.rows;
  check_item_count<Offset>(operation, count);
  vector<Index, workspace_of<Space>> row_list, column_list;
  Index* const rows = make_room(exec, row_list, operation, count);
  Index* const columns = make_room(exec, column_list, operation, count);
  for_each_entry(exec, operation, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t v, std::int64_t k) {
                   rows[k] = columns[a.nnz + k] = static_cast<Index>(v);
                   columns[k] = rows[a.nnz + k] = a.columns[k];
                 });
  for_each(exec, operation, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    rows[2 * a.nnz + v] = columns[2 * a.nnz + v] = static_cast<Index>(v);
  });
  auto merged = pattern_merger<Space, Index, Offset>::merge(exec, operation, a.rows, a.rows,
                                                            {count, rows, columns});
  merged.map = {};
  return merged;
}

/// Borrows the caller's pattern where that will do.
template <class Space, class Index, class Offset>
class undirected_graph {
 public:
  undirected_graph(const typename Space::exec& exec, const char* operation,
                   csr_pattern<Space, Index, Offset> a)
      : edges(native_pattern(a)) {
    validate_graph(exec, operation, a);
    if (pattern_merger<Space, Index, Offset>::is_sorted_and_merged(exec, operation, edges) &&
        is_symmetric_with_diagonal(exec, operation, edges)) {
      return;
    }
    copy_ = symmetrized<Space>(exec, operation, edges);
    edges = copy_.raw;
  }

  raw_pattern<Index, Offset> edges;

 private:
  derived_pattern<typename Space::exec, Index, Offset> copy_;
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
