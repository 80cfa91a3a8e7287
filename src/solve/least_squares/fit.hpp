// How good a least-squares solution is, and the terms that its measures are summed from.
#pragma once

#include <cmath>
#include <cstdint>

#include "dense/vector/sums.hpp"
#include "solve/krylov/row_weights.hpp"

namespace kernels::impl::least_squares {

inline constexpr const char* label = "least squares";

/// For a column of A that has this norm.
template <class Real>
KERNELS_HOST_DEVICE Real scale_of(double norm, double damping) {
  const auto scale = static_cast<Real>(1 / std::hypot(norm, damping));
  return scale > 0 && is_finite(scale) ? scale : 1;
}

template <class Real>
struct invert_norm {
  Real* scales;
  double damping;
  KERNELS_HOST_DEVICE void operator()(std::int64_t j) const {
    scales[j] = scale_of<Real>(scales[j], damping);
  }
};

/// In place of `fill`, which a build with complex scalars alone has for no real type.
template <class Real>
struct write_value {
  Real* x;
  Real value;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { x[i] = value; }
};

template <class T>
struct write_random {
  T* x;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    x[i] = converted<T>(krylov::random_entry(i, 0));
  }
};

/// The squares of x times the sizes, or over them. Rows of no size are left out.
template <class T>
struct sized_square {
  strided<const T> x;
  const part_t<T>* sizes;
  bool divides;
  KERNELS_HOST_DEVICE dense::sum_of_squares operator()(std::int64_t i) const {
    const double size = sizes[i];
    return dense::sum_of_squares::of(x[i], divides && size > 0 ? 1 / size : size);
  }
};

/// Where a solve stands, for one x.
struct fit {
  double residual = 0;  ///< ‖b − A·x‖
  double damped = 0;    ///< the root of what is minimised
  double scaled = 0;    ///< the residual with each row divided by its size
  double gradient = 0;  ///< ‖D·Aᴴ·r‖
  double terms = 0;     ///< the size of that sum's terms
  double rounding = 0;  ///< of the gradient

  double normal_residual() const { return gradient == 0 ? 0 : gradient / terms; }
};

}  // namespace kernels::impl::least_squares
