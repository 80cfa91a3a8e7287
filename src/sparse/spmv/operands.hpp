// What every SpMV kernel shares.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"

namespace kernels::impl::spmv {

/// All of a product but its matrix: z = alpha·A·x + beta·y, or a Jacobi step.
template <class T>
struct product {
  T alpha, beta;
  bool conjugated;  ///< A's values
  tile<const T> x, y;
  tile<T> z;
  strided<const T> scale{};  ///< unless null, z = x + scale·(alpha·A·x + beta·y)
  bool is_in_order = false;  ///< the vectors are in the engine's order

  static product plain(tile<const T> x, tile<T> z, bool conjugated) {
    return {T{1}, T{}, conjugated, x, z.read_only(), z};
  }

  KERNELS_HOST_DEVICE product columns(std::int64_t first, std::int64_t count = 1) const {
    return {alpha,
            beta,
            conjugated,
            x.part(0, first, x.rows, count),
            y.part(0, first, y.rows, count),
            z.part(0, first, z.rows, count),
            scale,
            is_in_order};
  }

  KERNELS_HOST_DEVICE T result(std::int64_t row, T row_sum, std::int64_t column = 0) const {
    const T value = combine(alpha, row_sum, beta, y(row, column));
    return scale.data == nullptr ? value : x(row, column) + scale[row] * value;
  }
  KERNELS_HOST_DEVICE void store(std::int64_t row, T row_sum, std::int64_t column = 0) const {
    z(row, column) = result(row, row_sum, column);
  }
  /// For a part of the sum that comes after the store.
  KERNELS_HOST_DEVICE void add(std::int64_t row, T part) const {
    z(row) += scale.data == nullptr ? alpha * part : scale[row] * (alpha * part);
  }

  bool leaves_empty_rows_alone() const {
    return is_finite(alpha) && beta == T{1} && y.data == z.data && scale.data == nullptr;
  }
};

/// result = wᴴ·z, taken along with a product of one column. Both are null if none is wanted.
template <class T>
struct dot_request {
  strided<const T> w{};
  T* result = nullptr;
};

/// The type in which a plan with `float_values` stores a T.
template <class T>
struct narrowed {
  using type = float;
};
template <template <class> class Complex, class Real>
struct narrowed<Complex<Real>> {
  using type = Complex<float>;
};

}  // namespace kernels::impl::spmv
