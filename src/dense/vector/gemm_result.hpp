// Where the sums of a dense product go.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"

namespace kernels::impl::dense {

enum class region : int { whole, lower, upper };

inline region region_of(triangle half) {
  return half == triangle::lower ? region::lower : region::upper;
}

KERNELS_HOST_DEVICE inline bool holds(region part, std::int64_t i, std::int64_t j) {
  return part == region::whole || (part == region::lower ? i >= j : i <= j);
}

/// C = alpha·sum + beta·C, within `part`.
template <class T>
struct product_result {
  T alpha, beta;
  tile<T> c;
  region part = region::whole;
  bool has_real_diagonal = false;

  /// beta·C. With beta == 0, C is not read.
  KERNELS_HOST_DEVICE T kept(std::int64_t i, std::int64_t j) const {
    if (beta == T{} || !holds(part, i, j)) return T{};
    const T old = has_real_diagonal && i == j ? T{real_part(c(i, j))} : c(i, j);
    return beta == T{1} ? old : beta * old;
  }
  KERNELS_HOST_DEVICE void assign(std::int64_t i, std::int64_t j, T value) const {
    if (holds(part, i, j)) c(i, j) = has_real_diagonal && i == j ? T{real_part(value)} : value;
  }
  KERNELS_HOST_DEVICE void store(std::int64_t i, std::int64_t j, T sum) const {
    assign(i, j, alpha * sum + kept(i, j));
  }

  product_result transposed() const {
    const region mirrored = part == region::lower ? region::upper : region::lower;
    return {alpha, beta, c.transposed(), part == region::whole ? part : mirrored,
            has_real_diagonal};
  }
};

}  // namespace kernels::impl::dense
