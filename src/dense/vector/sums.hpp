// The terms of reductions, and the sums that they add up to.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include "core/scalar.hpp"

namespace kernels::impl::dense {

template <class T>
struct dot_term {
  strided<const T> x, y;
  bool conjugated;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const {
    return conjugate_if(conjugated, x[i]) * y[i];
  }
};

template <class T>
struct absolute_sum_term {
  strided<const T> x;
  KERNELS_HOST_DEVICE part_t<T> operator()(std::int64_t i) const { return absolute_sum(x[i]); }
};

/// A sum of squares in three ranges, the outer two scaled by powers of two so that no square
/// overflows or underflows (Blue, 1978). Every float falls in the middle one.
struct sum_of_squares {
  static constexpr double tiny_below = 0x1p-511;
  static constexpr double tiny_scale = 0x1p537;
  static constexpr double huge_above = 0x1p486;
  static constexpr double huge_scale = 0x1p-538;

  double tiny = 0, middle = 0, huge = 0;

  KERNELS_HOST_DEVICE static sum_of_squares of(double value) {
    const double size = std::fabs(value);
    const bool is_tiny = size < tiny_below;
    const bool is_huge = size > huge_above;
    const double scaled = size * (is_tiny ? tiny_scale : is_huge ? huge_scale : 1);
    const double square = scaled * scaled;
    return {is_tiny ? square : 0, is_tiny || is_huge ? 0 : square, is_huge ? square : 0};
  }

  template <class T>
  KERNELS_HOST_DEVICE static sum_of_squares of(T value, double weight) {
    if constexpr (complex_number<T>) {
      return of(weight * value.real()) + of(weight * value.imag());
    } else {
      return of(weight * value);
    }
  }

  KERNELS_HOST_DEVICE sum_of_squares operator+(const sum_of_squares& other) const {
    return {tiny + other.tiny, middle + other.middle, huge + other.huge};
  }

  /// The root of the sum.
  KERNELS_HOST_DEVICE double value() const {
    if (std::isnan(middle)) return middle;  // hypot would prefer Inf
    if (tiny == 0 && huge == 0) return std::sqrt(middle);
    return root_of_ranges(tiny, middle, huge);
  }

 private:
  KERNELS_OUTLINED KERNELS_HOST_DEVICE static double root_of_ranges(double low, double usual,
                                                                    double high) {
    return std::hypot(std::hypot(std::sqrt(low) / tiny_scale, std::sqrt(usual)),
                      std::sqrt(high) / huge_scale);
  }
};

/// A term that is quick to add where it falls in the middle range, as nearly all do.
template <class T>
struct square_of {
  using adds_to = sum_of_squares;
  T value;

  KERNELS_HOST_DEVICE friend sum_of_squares operator+(sum_of_squares sum, square_of term) {
    if constexpr (complex_number<T>) {
      return sum + square_of<part_t<T>>{term.value.real()} +
             square_of<part_t<T>>{term.value.imag()};
    } else {
      const double value = term.value;
      std::uint64_t bits = 0;
      memcpy(&bits, &value, sizeof(bits));
      const int exponent = static_cast<int>(bits >> 52 & 0x7ff) - 1023;
      if (sizeof(T) == 8 && (exponent < -511 || exponent >= 486)) [[unlikely]] {
        return sum + sum_of_squares::of(value);
      }
      sum.middle += value * value;
      return sum;
    }
  }
};

template <class T>
struct square_term {
  strided<const T> x;
  KERNELS_HOST_DEVICE square_of<T> operator()(std::int64_t i) const { return {x[i]}; }
};

template <class T>
struct weighted_square_term {
  strided<const T> x;
  strided<const part_t<T>> w;
  KERNELS_HOST_DEVICE sum_of_squares operator()(std::int64_t i) const {
    return sum_of_squares::of(x[i], w[i]);
  }
};

template <class T>
struct dot_and_squares {
  T dot{};
  sum_of_squares squares;
  KERNELS_HOST_DEVICE dot_and_squares operator+(const dot_and_squares& other) const {
    return {dot + other.dot, squares + other.squares};
  }
};

template <class T>
struct dot_and_square_term : dot_term<T> {
  KERNELS_HOST_DEVICE dot_and_squares<T> operator()(std::int64_t i) const {
    return {dot_term<T>::operator()(i), sum_of_squares::of(this->y[i], 1)};
  }
};

enum class extreme_kind { least, greatest, greatest_size };

/// NaN beats every number.
template <class Real, extreme_kind Kind>
struct extreme {
  Real best = Kind == extreme_kind::least      ? static_cast<Real>(INFINITY)
              : Kind == extreme_kind::greatest ? -static_cast<Real>(INFINITY)
                                               : 0;
  KERNELS_HOST_DEVICE extreme operator+(extreme other) const {
    const bool beaten = Kind == extreme_kind::least ? other.best < best : other.best > best;
    return {beaten || std::isnan(other.best) ? other.best : best};
  }
  KERNELS_HOST_DEVICE Real value() const { return best; }
};

template <class T, extreme_kind Kind>
struct extreme_term {
  strided<const T> x;
  KERNELS_HOST_DEVICE extreme<part_t<T>, Kind> operator()(std::int64_t i) const {
    return {Kind == extreme_kind::greatest_size ? modulus(x[i]) : real_part(x[i])};
  }
};

/// The lower index breaks a tie.
struct largest_entry {
  std::int64_t order = -1;  ///< the bits of a size, which order as the sizes do
  std::int64_t index = -1;
  KERNELS_HOST_DEVICE largest_entry operator+(largest_entry other) const {
    const bool beaten = other.order > order || (other.order == order && other.index < index);
    return beaten ? other : *this;
  }
  KERNELS_HOST_DEVICE std::int64_t value() const { return index; }
};

template <class T>
struct largest_entry_term {
  strided<const T> x;
  KERNELS_HOST_DEVICE largest_entry operator()(std::int64_t i) const {
    const double size = absolute_sum(x[i]);
    std::int64_t bits = 0;
    memcpy(&bits, &size, sizeof(bits));
    return {std::isnan(size) ? INT64_MAX : bits, i};
  }
};

}  // namespace kernels::impl::dense
