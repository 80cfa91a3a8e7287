// The rows colour by colour. Rows of one colour do not wait for each other, so factors in that
// order have few levels.
#pragma once

#include <cstdint>
#include <limits>

#include <kernels/graph/graph.hpp>

#include "core/atomic.hpp"
#include "sparse/triangular/levels.hpp"

namespace kernels::impl::precondition {

/// Rows that store no diagonal entry follow all others, since only those can give them a pivot.
/// Waits.
template <class Space, class Index, class Offset>
vector<Index, workspace_of<Space>> rows_by_color(const typename Space::exec& exec,
                                                 const char* label, raw_pattern<Index, Offset> a,
                                                 int distance) {
  const auto coloring = color_graph(
      exec, csr_pattern<Space, Index, Offset>(a.rows, a.cols, a.nnz, a.offsets, a.columns),
      distance);
  const Index* const colors = coloring.labels.data();
  const std::int64_t delay =
      smaller<std::int64_t>(coloring.count, std::numeric_limits<Index>::max() - coloring.count);
  auto key_list = tabulated<Index>(exec, label, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return colors[row] + delay;
  });
  Index* const keys = key_list.data();
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    if (a.columns[k] == row) store_shared(keys[row], colors[row]);
  });
  return triangular::grouped<Offset>(exec, label, key_list, coloring.count + delay).columns;
}

/// ordered[i] = x[order[i]].
template <class Exec, class T, class Index>
void gather_rows(const Exec& exec, const char* label, std::int64_t n, const Index* order,
                 strided<const T> x, T* ordered) {
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) { ordered[i] = x[order[i]]; });
}

/// y[order[i]] = ordered[i].
template <class Exec, class T, class Index>
void scatter_rows(const Exec& exec, const char* label, std::int64_t n, const Index* order,
                  const T* ordered, strided<T> y) {
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) { y[order[i]] = ordered[i]; });
}

}  // namespace kernels::impl::precondition
