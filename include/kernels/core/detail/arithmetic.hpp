// Arithmetic that reads the same for real and complex numbers, on the host and on the device.
#pragma once

#include <cmath>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>

namespace kernels::detail {

template <class T, class = void>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<T, std::void_t<decltype(std::declval<T>().imag())>> = true;

template <class T>
KERNELS_HOST_DEVICE auto real_part(T value) {
  if constexpr (is_complex<T>) {
    return value.real();
  } else {
    return value;
  }
}

template <class T>
using part_t = decltype(real_part(T{}));

template <class T>
KERNELS_HOST_DEVICE part_t<T> imaginary_part([[maybe_unused]] T value) {
  if constexpr (is_complex<T>) {
    return value.imag();
  } else {
    return 0;
  }
}

template <class Real>
KERNELS_HOST_DEVICE constexpr Real machine_epsilon() {
  return static_cast<Real>(sizeof(Real) == 4 ? 0x1p-23 : 0x1p-52);
}

template <class T>
KERNELS_HOST_DEVICE T conjugate(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), -value.imag()};
  } else {
    return value;
  }
}

template <class T>
KERNELS_HOST_DEVICE T conjugate_if(bool conjugated, T value) {
  return conjugated ? conjugate(value) : value;
}

template <class Real>
KERNELS_HOST_DEVICE Real larger(Real a, Real b) {
  return a < b ? b : a;
}

template <class Real>
KERNELS_HOST_DEVICE Real smaller(Real a, Real b) {
  return b < a ? b : a;
}

/// max(|Re|, |Im|).
template <class T>
KERNELS_HOST_DEVICE part_t<T> largest_part(T value) {
  if constexpr (is_complex<T>) {
    return larger(std::fabs(value.real()), std::fabs(value.imag()));
  } else {
    return std::fabs(value);
  }
}

/// |Re| + |Im|, the size by which BLAS compares.
template <class T>
KERNELS_HOST_DEVICE part_t<T> absolute_sum(T value) {
  if constexpr (is_complex<T>) {
    return std::fabs(value.real()) + std::fabs(value.imag());
  } else {
    return std::fabs(value);
  }
}

template <class T>
KERNELS_HOST_DEVICE part_t<T> modulus(T value) {
  if constexpr (is_complex<T>) {
    return std::hypot(value.real(), value.imag());
  } else {
    return std::fabs(value);
  }
}

template <class T>
KERNELS_HOST_DEVICE part_t<T> squared_modulus(T value) {
  return real_part(conjugate(value) * value);
}

/// alpha·x + beta·y. With beta == 0, y is not read.
template <class T>
KERNELS_HOST_DEVICE T combine(T alpha, T x, T beta, const T& y) {
  return beta == T{} ? alpha * x : alpha * x + beta * y;
}

/// a / b by Smith's method, which never squares b, and is far shorter than a library's division.
template <class T>
KERNELS_HOST_DEVICE T divide(T a, T b) {
  if constexpr (is_complex<T>) {
    using real = part_t<T>;
    if (std::fabs(b.real()) < std::fabs(b.imag())) {
      a = {a.imag(), -a.real()};
      b = {b.imag(), -b.real()};
    }
    // Halving both keeps the sums below in range, and is exact for all but subnormal parts.
    const real huge = sizeof(real) == 4 ? real(0x1p126) : static_cast<real>(0x1p1022);
    if (larger(largest_part(a), largest_part(b)) >= huge) {
      a *= real(0.5);
      b *= real(0.5);
    }
    const real ratio = b.imag() == 0 ? 0 : b.imag() / b.real();
    const real size = b.real() + b.imag() * ratio;
    return {(a.real() + a.imag() * ratio) / size, (a.imag() - a.real() * ratio) / size};
  } else {
    return a / b;
  }
}

/// (c·a + s·b, c·b − conj(s)·a) = (r, 0).
template <class T>
struct rotation {
  part_t<T> c;
  T s, r;
};

/// As LAPACK's lartg: c ≥ 0, and r has the sign of a.
template <class T>
KERNELS_HOST_DEVICE rotation<T> make_rotation(T a, T b) {
  if (b == T{}) return {1, T{}, a};
  T phase{1};
  if (a != T{}) {
    phase = a / largest_part(a);
    phase /= modulus(phase);
  }
  const part_t<T> scale = larger(largest_part(a), largest_part(b));
  const part_t<T> a_size = modulus(a / scale);
  const part_t<T> size = std::hypot(a_size, modulus(b / scale));
  return {a_size / size, phase * conjugate(b / scale) / size, phase * size * scale};
}

}  // namespace kernels::detail
