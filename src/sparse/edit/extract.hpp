// The entries of <kernels/sparse/extract.hpp>.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <kernels/sparse/extract.hpp>

#include "core/mode_checks.hpp"
#include "sparse/format/index_lists.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::edit {

/// The positions within a rectangle, and between two diagonals of the whole matrix.
struct entry_region {
  std::int64_t first_row, first_col, rows, cols;
  std::int64_t lowest_diagonal = INT64_MIN, highest_diagonal = INT64_MAX;

  KERNELS_HOST_DEVICE entry_position operator()(std::int64_t row, std::int64_t column,
                                                std::int64_t /*k*/) const {
    const entry_position to{row - first_row, column - first_col};
    const bool is_inside = to.row >= 0 && to.row < rows && to.column >= 0 && to.column < cols &&
                           column - row >= lowest_diagonal && column - row <= highest_diagonal;
    return is_inside ? to : entry_position{};
  }
};

/// The positions that two lists name.
struct listed_position {
  const std::int64_t *row_places, *column_places;

  KERNELS_HOST_DEVICE entry_position operator()(std::int64_t row, std::int64_t column,
                                                std::int64_t /*k*/) const {
    const entry_position to{row_places[row], column_places[column]};
    return larger(to.row, to.column) == not_listed<std::int64_t> ? entry_position{} : to;
  }
};

template <class T, class Space, class Index, class Offset, class Place>
csr_matrix<T, Space, Index, Offset> moved_matrix(const typename Space::exec& exec,
                                                 const char* operation,
                                                 csr_view<const T, Space, Index, Offset> a,
                                                 std::int64_t rows, std::int64_t cols,
                                                 Place place) {
  return merged_matrix<T, Space>(
      exec, operation, moved<Space>(exec, operation, native_pattern(a), rows, cols, place),
      {native(a.values())});
}

template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> listed_part(const typename Space::exec& exec,
                                                const char* operation,
                                                csr_view<const T, Space, Index, Offset> a,
                                                const char* rows_name,
                                                vector_view<const Index, Space> rows,
                                                const char* columns_name,
                                                vector_view<const Index, Space> columns) {
  validate_matrix(operation, exec, a);
  const auto row_places = only_places(exec, operation, rows_name, rows, a.rows());
  const auto column_places = only_places(exec, operation, columns_name, columns, a.cols());
  return moved_matrix(exec, operation, a, rows.size(), columns.size(),
                      listed_position{row_places.data(), column_places.data()});
}

/// The first row of each block, and then the number of rows; checked, if the caller gave them.
template <class Index, class Space>
vector<Index, workspace_of<Space>> block_starts(const typename Space::exec& exec,
                                                const char* operation,
                                                const vector_view<const Index, Space>* given,
                                                std::int64_t rows, std::int64_t order,
                                                std::int64_t count) {
  if (given == nullptr) {
    if (order * count != rows) {
      fail(operation, "A has ", rows, " rows, but ", count, " blocks of order ", order, " cover ",
           order * count);
    }
    return tabulated<Index>(exec, operation, count + 1,
                            [=] KERNELS_ON_BACKEND(std::int64_t k) { return k * order; });
  }
  const vector_view<const Index, Space> starts = *given;
  check_operand(operation, "starts", starts);
  if (starts.size() != count + 1)
    fail(operation, count, " blocks need ", count + 1, " starts, but there are ", starts.size());
  const auto start = [&](std::int64_t k) { return index_at(exec, operation, starts, k); };
  if (start(0) != 0 || start(count) != rows) {
    fail(operation, "starts goes from ", start(0), " to ", start(count), ", not from 0 to A's ",
         rows, " rows");
  }
  const first_index misfit =
      find_first(exec, operation, count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        return starts[k + 1] < starts[k] || starts[k + 1] - order > starts[k];
      });
  if (misfit.found()) {
    fail(operation, "block ", misfit.index, " goes from row ", start(misfit.index), " to ",
         start(misfit.index + 1), ", but must have 0 to ", order, " rows");
  }
  return copy_to<workspace_of<Space>>(exec, starts);
}

}  // namespace kernels::impl::edit

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
bool extraction_kernels<T, Space, Index, Offset>::is_sorted_and_merged(const exec_type& exec,
                                                                       input a) {
  return impl::validate_matrix("is_sorted_and_merged", exec, a);
}

template <class T, class Space, class Index, class Offset>
auto extraction_kernels<T, Space, Index, Offset>::sort_and_merge(const exec_type& exec, input a)
    -> output {
  impl::validate_matrix("sort_and_merge", exec, a);
  return impl::oriented_copy(exec, "sort_and_merge", a, false);
}

template <class T, class Space, class Index, class Offset>
auto extraction_kernels<T, Space, Index, Offset>::with_diagonal(const exec_type& exec, input a)
    -> output {
  impl::validate_matrix("with_diagonal", exec, a);
  return impl::merged_matrix<T, Space>(
      exec, "with_diagonal",
      impl::united_with_diagonal<Space>(exec, "with_diagonal", impl::native_pattern(a)),
      {impl::native(a.values()), false, a.nnz()});
}

template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> extraction_kernels<T, Space, Index, Offset>::drop_small(
    const exec_type& exec, input a, real_t<T> threshold, small_diagonal diagonal) {
  if (std::isnan(threshold) || threshold < 0)
    impl::fail("drop_small", "the threshold is negative or NaN");
  const bool keeps_diagonal = diagonal == small_diagonal::keep;
  if (!keeps_diagonal && diagonal != small_diagonal::drop) {
    impl::fail("drop_small", static_cast<int>(diagonal), " is not a small_diagonal");
  }
  const auto sorted = impl::sorted_csr(exec, "drop_small", a);
  const auto* const values = sorted.raw().values;
  return impl::edit::moved_matrix(
      exec, "drop_small", sorted.view(), a.rows(), a.cols(),
      [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t column, std::int64_t k) {
        const bool drops = modulus(values[k]) <= threshold && (row != column || !keeps_diagonal);
        return drops ? impl::entry_position{} : impl::entry_position{row, column};
      });
}

template <class T, class Space, class Index, class Offset>
auto extraction_kernels<T, Space, Index, Offset>::permute(const exec_type& exec, input a,
                                                          indices row_order, indices column_order)
    -> output {
  if (row_order.size() != a.rows() || column_order.size() != a.cols()) {
    impl::fail("permute", "A is ", a.rows(), " x ", a.cols(), ", but the order lists ",
               row_order.size(), " rows and ", column_order.size(), " columns");
  }
  const bool is_symmetric = row_order.data() == column_order.data();
  return impl::edit::listed_part(exec, "permute", a, is_symmetric ? "order" : "row_order",
                                 row_order, "column_order", column_order);
}

template <class T, class Space, class Index, class Offset>
auto extraction_kernels<T, Space, Index, Offset>::extract_submatrix(const exec_type& exec, input a,
                                                                    indices rows, indices columns)
    -> output {
  return impl::edit::listed_part(exec, "extract_submatrix", a, "rows", rows, "columns", columns);
}

template <class T, class Space, class Index, class Offset>
auto extraction_kernels<T, Space, Index, Offset>::extract_submatrix(const exec_type& exec, input a,
                                                                    std::int64_t first_row,
                                                                    std::int64_t first_col,
                                                                    std::int64_t rows,
                                                                    std::int64_t cols) -> output {
  impl::validate_matrix("extract_submatrix", exec, a);
  if (std::min({first_row, first_col, rows, cols}) < 0 || rows > a.rows() - first_row ||
      cols > a.cols() - first_col) {
    impl::fail("extract_submatrix", "A is ", a.rows(), " x ", a.cols(), ", so it has no ", rows,
               " x ", cols, " entries from (", first_row, ", ", first_col, ") on");
  }
  return impl::edit::moved_matrix(exec, "extract_submatrix", a, rows, cols,
                                  impl::edit::entry_region{first_row, first_col, rows, cols});
}

template <class T, class Space, class Index, class Offset>
auto extraction_kernels<T, Space, Index, Offset>::extract_triangle(const exec_type& exec,
                                                                   triangle half, input a,
                                                                   std::int64_t offset) -> output {
  impl::check_choices("extract_triangle", half);
  impl::validate_matrix("extract_triangle", exec, a);
  impl::edit::entry_region region{0, 0, a.rows(), a.cols()};
  (half == triangle::lower ? region.highest_diagonal : region.lowest_diagonal) = offset;
  return impl::edit::moved_matrix(exec, "extract_triangle", a, a.rows(), a.cols(), region);
}

template <class T, class Space, class Index, class Offset>
void extraction_kernels<T, Space, Index, Offset>::extract_diagonal_blocks(
    const exec_type& exec, input a, const indices* starts, view<T, 3, Space> blocks) {
  using scalar = impl::native_t<T, Space>;
  const char* const operation = "extract_diagonal_blocks";
  const std::int64_t order = blocks.extent(0), count = blocks.extent(2);
  impl::check_matrix(operation, a);
  impl::check_square(operation, a.rows(), a.cols());
  impl::check_operand(operation, "the batch", blocks);
  if (blocks.extent(1) != order)
    impl::fail(operation, "the batch's members are ", order, " x ", blocks.extent(1),
               ", not square");
  impl::check_apart_from_matrix(operation, a, "the batch", blocks);
  const auto sorted = impl::sorted_csr(exec, operation, a);
  const auto first_rows = impl::edit::block_starts(exec, operation, starts, a.rows(), order, count);

  const auto sparse = sorted.raw();
  const Index* const first = first_rows.data();
  const auto member = impl::native(blocks.member(0));
  const std::int64_t member_stride = blocks.stride(2);
  impl::for_each(exec, operation, blocks.size(), [=] KERNELS_ON_BACKEND(std::int64_t place) {
    const std::int64_t i = place % order, j = place / order % order, block = place / order / order;
    const std::int64_t row = first[block] + i, column = first[block] + j;
    scalar value{};
    if (larger(row, column) >= first[block + 1]) {
      if (i == j) value = 1;
    } else if (const std::int64_t k = impl::entry_at(sparse, row, column); k >= 0) {
      value = sparse.values[k];
    }
    (&member(i, j))[block * member_stride] = value;
  });
  exec.fence(operation);
}

}  // namespace kernels::detail
