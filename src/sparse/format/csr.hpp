// A CSR matrix as kernels see it, and its checks.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/validate.hpp>

#include "core/checks.hpp"
#include "core/parallel/segments.hpp"
#include "core/scalar.hpp"

namespace kernels::impl {

template <class Index, class Offset>
struct raw_pattern {
  std::int64_t rows, cols, nnz;
  const Offset* offsets;
  const Index* columns;
  bool operator==(const raw_pattern&) const = default;
};

template <class T, class Index, class Offset>
struct raw_csr : raw_pattern<Index, Offset> {
  const T* values;
};

template <class Index, class Offset>
KERNELS_HOST_DEVICE segments<Offset> rows_of(const raw_pattern<Index, Offset>& a) {
  return {a.rows, a.nnz, a.offsets};
}

template <class Index, class Offset>
KERNELS_HOST_DEVICE Offset row_length(const raw_pattern<Index, Offset>& a, std::int64_t row) {
  return a.offsets[row + 1] - a.offsets[row];
}

/// The first entry of a sorted row whose column is at least `column`, or the row's end.
template <class Index, class Offset>
KERNELS_HOST_DEVICE std::int64_t entry_from(const raw_pattern<Index, Offset>& a, std::int64_t row,
                                            std::int64_t column) {
  return a.offsets[row] + first_at_least(a.columns + a.offsets[row], row_length(a, row), column);
}

/// The entry of a sorted row in that column, or −1.
template <class Index, class Offset>
KERNELS_HOST_DEVICE std::int64_t entry_at(const raw_pattern<Index, Offset>& a, std::int64_t row,
                                          std::int64_t column) {
  const std::int64_t k = entry_from(a, row, column);
  return k < a.offsets[row + 1] && a.columns[k] == column ? k : -1;
}

template <class Space, class Index, class Offset>
raw_pattern<Index, Offset> native_pattern(const csr_pattern<Space, Index, Offset>& a) {
  return {a.rows(), a.cols(), a.nnz(), a.row_offsets().data(), a.column_indices().data()};
}

template <class T, class Space, class Index, class Offset>
raw_csr<native_t<T, Space>, Index, Offset> native(
    const csr_view<const T, Space, Index, Offset>& a) {
  return {native_pattern(a), native(a.values()).data};
}

/// What messages call a matrix and its arrays.
struct matrix_names {
  const char *matrix, *offsets, *columns, *values;
};
inline constexpr matrix_names named_a{"A", "A's row offsets", "A's column array",
                                      "A's value array"};
inline constexpr matrix_names named_b{"B", "B's row offsets", "B's column array",
                                      "B's value array"};
inline constexpr matrix_names named_p{"P", "P's row offsets", "P's column array",
                                      "P's value array"};

template <class Space, class Index, class Offset>
void check_pattern(std::string_view operation, const csr_pattern<Space, Index, Offset>& a,
                   const matrix_names& names = named_a) {
  detail::check_csr_sizes(operation, a.rows(), a.cols(), a.nnz(), sizeof(Index), sizeof(Offset));
  if (a.rows() > 0 && a.row_offsets().data() == nullptr) {
    fail(operation, names.matrix, " has ", a.rows(), " rows, but its row offsets are null");
  }
  check_operand(operation, names.offsets, a.row_offsets());
  check_operand(operation, names.columns, a.column_indices());
}

template <class T, class Space, class Index, class Offset>
void check_matrix(std::string_view operation, const csr_view<const T, Space, Index, Offset>& a,
                  const matrix_names& names = named_a) {
  check_pattern(operation, a, names);
  check_operand(operation, names.values, a.values());
}

template <class T, class Space, class Index, class Offset, class X>
void check_apart_from_matrix(std::string_view operation,
                             const csr_view<const T, Space, Index, Offset>& a, const char* name,
                             X x) {
  check_disjoint(operation, named_a.offsets, a.row_offsets(), name, x);
  check_disjoint(operation, named_a.columns, a.column_indices(), name, x);
  check_disjoint(operation, named_a.values, a.values(), name, x);
}

/// Checks A, and a dense operand of the given shape that shares no memory with it.
template <class T, class Space, class Index, class Offset, class X>
void check_beside_matrix(std::string_view operation,
                         const csr_view<const T, Space, Index, Offset>& a, const char* name, X x,
                         std::int64_t rows, std::int64_t cols = 1) {
  check_matrix(operation, a);
  check_shaped(operation, "A", shape_of(a.rows(), a.cols()), name, x, rows, cols);
  check_apart_from_matrix(operation, a, name, x);
}

template <class Matrix>
void check_same_size(const char* operation, const Matrix& a, const Matrix& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols())
    fail(operation, "A is ", a.rows(), " x ", a.cols(), ", but B is ", b.rows(), " x ", b.cols());
}

/// For the items of a merge, which `Offset` counts.
template <class Offset>
void check_item_count(std::string_view operation, std::int64_t count) {
  if (count > std::numeric_limits<Offset>::max()) {
    fail<size_error>(
        operation, count,
        " entries, before they are merged, need 64-bit offsets (32_64 or 64 in KERNELS_INDICES)");
  }
}

// These two look at the indices, and so wait. They return whether all rows are sorted and merged.

template <class T, class Space, class Index, class Offset>
bool validate_matrix(const char* operation, const typename Space::exec& exec,
                     const csr_view<const T, Space, Index, Offset>& a) {
  check_matrix(operation, a);
  return detail::pattern_checks<Space, Index, Offset>::validate(exec, operation, a);
}

template <class Space, class Index, class Offset>
bool validate_operands(const char* operation, const typename Space::exec& exec, const char* a_name,
                       const csr_pattern<Space, Index, Offset>& a, const char* b_name,
                       const csr_pattern<Space, Index, Offset>& b) {
  using checks = detail::pattern_checks<Space, Index, Offset>;
  const bool is_a_sorted = checks::validate(exec, concat(operation, ", in ", a_name).c_str(), a);
  if (native_pattern(a) == native_pattern(b)) return is_a_sorted;
  return checks::validate(exec, concat(operation, ", in ", b_name).c_str(), b) && is_a_sorted;
}

}  // namespace kernels::impl
