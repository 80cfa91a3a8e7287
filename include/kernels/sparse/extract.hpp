// New matrices from the entries of a CSR matrix. Each call validates it, allocates and waits.
#pragma once

#include <cstdint>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/detail/matrix_plan.hpp>

namespace kernels {

/// What `drop_small` does to a small entry on the diagonal.
enum class small_diagonal : int { drop, keep };

namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API extraction_kernels {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using input = csr_view<const T, Space, Index, Offset>;
  using output = csr_matrix<T, Space, Index, Offset>;
  using indices = vector_view<const Index, Space>;

  static bool is_sorted_and_merged(const exec_type& exec, input a);
  static output sort_and_merge(const exec_type& exec, input a);
  static output with_diagonal(const exec_type& exec, input a);
  static output drop_small(const exec_type& exec, input a, real_t<T> threshold,
                           small_diagonal diagonal);
  static output permute(const exec_type& exec, input a, indices row_order, indices column_order);
  static output extract_submatrix(const exec_type& exec, input a, indices rows, indices columns);
  static output extract_submatrix(const exec_type& exec, input a, std::int64_t first_row,
                                  std::int64_t first_col, std::int64_t rows, std::int64_t cols);
  static output extract_triangle(const exec_type& exec, triangle half, input a,
                                 std::int64_t offset);
  /// Without `starts`, all blocks have the batch's order.
  static void extract_diagonal_blocks(const exec_type& exec, input a, const indices* starts,
                                      view<T, 3, Space> blocks);
};

template <class A>
using extraction_kernels_for = family_for<extraction_kernels, A>;

}  // namespace detail

/// Whether the columns rise within each row.
template <class A>
bool is_sorted_and_merged(const detail::exec_of<A>& exec, const A& a) {
  return detail::extraction_kernels_for<A>::is_sorted_and_merged(exec, a);
}

template <class A>
auto sort_and_merge(const detail::exec_of<A>& exec, const A& a) {
  return detail::extraction_kernels_for<A>::sort_and_merge(exec, a);
}

/// A, with a stored zero wherever its diagonal had no entry.
template <class A>
auto with_diagonal(const detail::exec_of<A>& exec, const A& a) {
  return detail::extraction_kernels_for<A>::with_diagonal(exec, a);
}

/// A without the entries whose modulus is at most `threshold`, once duplicates have been added.
template <class A>
auto drop_small(const detail::exec_of<A>& exec, const A& a, real_t<detail::value_of<A>> threshold,
                small_diagonal diagonal = small_diagonal::drop) {
  return detail::extraction_kernels_for<A>::drop_small(exec, a, threshold, diagonal);
}

/// Entry (i, j) of the result is entry (row_order[i], column_order[j]) of A.
template <class A>
auto permute(const detail::exec_of<A>& exec, const A& a, detail::indices_in<A> row_order,
             detail::indices_in<A> column_order) {
  return detail::extraction_kernels_for<A>::permute(exec, a, row_order, column_order);
}

template <class A>
auto permute(const detail::exec_of<A>& exec, const A& a, detail::indices_in<A> order) {
  return kernels::permute(exec, a, order, order);
}

/// Entry (i, j) of the result is entry (rows[i], columns[j]) of A. Neither list may repeat an
/// index.
template <class A>
auto extract_submatrix(const detail::exec_of<A>& exec, const A& a, detail::indices_in<A> rows,
                       detail::indices_in<A> columns) {
  return detail::extraction_kernels_for<A>::extract_submatrix(exec, a, rows, columns);
}

/// The `rows` × `cols` entries from (first_row, first_col) on.
template <class A>
auto extract_submatrix(const detail::exec_of<A>& exec, const A& a, std::int64_t first_row,
                       std::int64_t first_col, std::int64_t rows, std::int64_t cols) {
  return detail::extraction_kernels_for<A>::extract_submatrix(exec, a, first_row, first_col, rows,
                                                              cols);
}

/// The entries with j − i ≤ `offset` for the lower half, or j − i ≥ `offset` for the upper.
template <class A>
auto extract_triangle(const detail::exec_of<A>& exec, triangle half, const A& a,
                      std::int64_t offset = 0) {
  return detail::extraction_kernels_for<A>::extract_triangle(exec, half, a, offset);
}

/// Fills a batch of square matrices with the blocks on the diagonal, which must cover A.
template <class A>
void extract_diagonal_blocks(const detail::exec_of<A>& exec, const A& a,
                             view<detail::value_of<A>, 3, detail::space_of<A>> blocks) {
  detail::extraction_kernels_for<A>::extract_diagonal_blocks(exec, a, nullptr, blocks);
}

/// Block k has the rows from starts[k] up to starts[k + 1]. The identity fills the rest of its
/// member.
template <class A>
void extract_diagonal_blocks(const detail::exec_of<A>& exec, const A& a,
                             detail::indices_in<A> starts,
                             view<detail::value_of<A>, 3, detail::space_of<A>> blocks) {
  detail::extraction_kernels_for<A>::extract_diagonal_blocks(exec, a, &starts, blocks);
}

}  // namespace kernels
