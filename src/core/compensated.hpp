// Sums of products in twice the precision of double.
#pragma once

#include <cmath>

#include "core/scalar.hpp"

namespace kernels::impl {

/// A sum that keeps its rounding errors, as in the dot product of Ogita, Rump and Oishi.
struct compensated {
  double rounded = 0, error = 0;

  KERNELS_HOST_DEVICE static compensated product(double a, double b) {
#ifdef __CUDA_ARCH__
    const double value = __dmul_rn(a, b);  // which is never fused with a later sum
#else
    const double value = a * b;
#endif
    return {value, ::fma(a, b, -value)};
  }
  KERNELS_HOST_DEVICE compensated operator+(compensated other) const {
    const double sum = rounded + other.rounded, taken = sum - rounded;
    return {sum, (rounded - (sum - taken)) + (other.rounded - taken) + (error + other.error)};
  }
  KERNELS_HOST_DEVICE double subtracted_from(double given) const {
    const compensated left = compensated{given} + compensated{-rounded, -error};
    return left.rounded + left.error;
  }
};

/// A row of A·x, and of |A|·|x|.
template <class T>
struct row_product {
  static constexpr int count = complex_number<T> ? 2 : 1;
  compensated parts[count] = {};
  double size = 0;

  KERNELS_HOST_DEVICE static row_product of(T a, T x) {
    if constexpr (complex_number<T>) {
      const compensated real =
          compensated::product(a.real(), x.real()) + compensated::product(-a.imag(), x.imag());
      const compensated imaginary =
          compensated::product(a.real(), x.imag()) + compensated::product(a.imag(), x.real());
      return {{real, imaginary}, std::fabs(real.rounded) + std::fabs(imaginary.rounded)};
    } else {
      const compensated term = compensated::product(a, x);
      return {{term}, std::fabs(term.rounded)};
    }
  }
  KERNELS_HOST_DEVICE row_product operator+(row_product other) const {
    for (int part = 0; part < count; ++part) other.parts[part] = parts[part] + other.parts[part];
    other.size += size;
    return other;
  }
  KERNELS_HOST_DEVICE wide_t<T> subtracted_from(T given) const {
    if constexpr (complex_number<T>) {
      return {parts[0].subtracted_from(given.real()), parts[1].subtracted_from(given.imag())};
    } else {
      return parts[0].subtracted_from(given);
    }
  }
};

}  // namespace kernels::impl
