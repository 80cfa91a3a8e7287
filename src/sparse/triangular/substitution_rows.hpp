// What each backend's substitution does with a row's sum.
#pragma once

#include <cstdint>

#include "core/memory/deferred_fault.hpp"
#include "sparse/format/inverse_diagonal.hpp"

namespace kernels::impl::triangular {

/// x = inverse_diagonal·(b − sum); or, with a `b_factor`, b_factor·b − inverse_diagonal·sum.
template <class T>
struct substitution_operands {
  strided<const T> b;
  strided<T> x;
  const T* inverse_diagonal;  ///< null for ones
  part_t<T> b_factor = 0;
  fault_reporter report_singular{};  ///< for a GPU, and a diagonal that no one has checked

  /// What can be loaded before the sum is known.
  struct row_operands {
    T b, inverse;
  };
  KERNELS_HOST_DEVICE row_operands of_row(std::int64_t row) const {
    return {b[row], inverse_diagonal == nullptr ? T{1} : inverse_diagonal[row]};
  }
  KERNELS_HOST_DEVICE T solved(row_operands row, T sum) const {
    if (inverse_diagonal == nullptr) return row.b - sum;
    return b_factor == 0 ? row.inverse * (row.b - sum) : b_factor * row.b - row.inverse * sum;
  }
  KERNELS_HOST_DEVICE void check(std::int64_t row, row_operands loaded) const {
    if (!is_usable_inverse(loaded.inverse)) report_singular(row);
  }
};

}  // namespace kernels::impl::triangular
