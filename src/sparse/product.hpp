// What every SpMV kernel shares.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"
#include "sparse/csr.hpp"

namespace kernels::impl {

/// The scalars and vectors of y = alpha·A·x + beta·y, with alpha ≠ 0.
template <class T>
struct product {
  T alpha, beta;
  strided<const T> x;
  strided<T> y;

  KERNELS_HOST_DEVICE void store(std::int64_t row, T row_sum) const {
    y[row] = combine(alpha, row_sum, beta, y[row]);
  }
};

/// Work is shared out along the path that visits each row's entries and then its end, so that
/// neither long nor empty rows unbalance it. This counts the rows that end within `position` steps.
template <class Offset>
KERNELS_HOST_DEVICE std::int64_t rows_ended(const Offset* offsets, std::int64_t rows,
                                            std::int64_t position) {
  std::int64_t low = 0;
  std::int64_t high = rows;
  while (low < high) {
    const std::int64_t middle = (low + high + 1) / 2;
    if (middle + offsets[middle] <= position) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

/// What a plan holds on the backend of `Exec`.
template <class Exec, class T, class Index, class Offset>
class spmv_engine;

}  // namespace kernels::impl
