// The inverse of a matrix's diagonal, for triangular solves and preconditioners.
#pragma once

#include <cstdint>

#include "core/parallel/select.hpp"
#include "sparse/format/bsr.hpp"

namespace kernels::impl {

/// Reads the whole row: it need not be sorted, and duplicates add.
template <class T, class Index, class Offset>
KERNELS_HOST_DEVICE T diagonal_entry(const raw_bsr<T, Index, Offset>& a, std::int64_t row) {
  const std::int64_t block_row = a.size == 1 ? row : row / a.size;
  const auto within = static_cast<int>(row - block_row * a.size);
  return chunked_sum<T>(
      a.blocks.offsets[block_row], a.blocks.offsets[block_row + 1], [&](std::int64_t k) {
        return a.blocks.columns[k] == block_row ? a.values[a.position(k, within, within)] : T{};
      });
}

/// Whether a value was 1 / d for a d that can be inverted.
template <class T>
KERNELS_HOST_DEVICE bool is_usable_inverse(T inverse) {
  return inverse != T{} && is_finite(inverse);
}

/// inverse = factor / diag(A), or its conjugate.
template <class Exec, class T, class Index, class Offset>
void invert_diagonal(const Exec& exec, const char* label, raw_bsr<T, Index, Offset> a, T* inverse,
                     part_t<T> factor = 1, bool conjugates = false) {
  for_each(exec, label, a.blocks.rows * a.size, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    inverse[row] = conjugate_if(conjugates, divide(T{factor}, diagonal_entry(a, row)));
  });
}

[[noreturn]] inline void refuse_row(const char* operation, const char* what, std::int64_t row,
                                    const char* fault, const char* advice) {
  throw singular_error(
      concat(operation, ": ", what, " of row ", row, " (counting from 0) ", fault, "; ", advice),
      row);
}

inline constexpr const char* not_invertible = "is zero, missing, not finite or too small to invert";

/// Waits.
template <class Exec, class T>
first_index first_unusable_inverse(const Exec& exec, const char* label, const T* inverse,
                                   std::int64_t rows) {
  return find_first(exec, label, rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return !is_usable_inverse(inverse[i]);
  });
}

/// Throws `singular_error` for the first row whose inverse cannot be used. Waits.
template <class Exec, class T>
void check_inverses(const Exec& exec, const char* operation, const T* inverse, std::int64_t rows,
                    const char* advice, const char* what = "the diagonal entry") {
  const first_index row = first_unusable_inverse(exec, operation, inverse, rows);
  if (row.found()) refuse_row(operation, what, row.index, not_invertible, advice);
}

}  // namespace kernels::impl
