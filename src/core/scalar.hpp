// Scalars, vectors and matrices as kernels take them.
#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include <kernels/config.hpp>
#include <kernels/core/detail/arithmetic.hpp>
#include <kernels/core/detail/tile.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>

// This header adds two seconds to each file that nvcc compiles.
#if defined(__CUDACC__) && (KERNELS_HAS_COMPLEX_FLOAT || KERNELS_HAS_COMPLEX_DOUBLE)
#define KERNELS_DEVICE_COMPLEX
#include <cuda/std/complex>
#endif

// For short loops and often named functions in long kernels, where unrolling and inlining cost more
// to compile than they gain.
#ifdef __CUDA_ARCH__
#define KERNELS_ROLLED _Pragma("unroll 1")
#define KERNELS_OUTLINED __noinline__
#else
#define KERNELS_ROLLED
#define KERNELS_OUTLINED
#endif

namespace kernels::impl {

using detail::absolute_sum;
using detail::combine;
using detail::conjugate;
using detail::conjugate_if;
using detail::divide;
using detail::in_mode;
using detail::larger;
using detail::largest_part;
using detail::modulus;
using detail::operand;
using detail::part_t;
using detail::real_part;
using detail::smaller;
using detail::tile;

template <class T>
concept complex_number = detail::is_complex<T>;

template <class T, class Space>
struct native_type {
  using type = T;
};

#ifdef KERNELS_DEVICE_COMPLEX
template <class Real, class Space>
  requires(Space::kind != memory_kind::host)
struct native_type<std::complex<Real>, Space> {
  using type = ::cuda::std::complex<Real>;
};
#endif

/// The type that kernels in `Space` compute with in place of the API's T.
template <class T, class Space>
using native_t = std::conditional_t<std::is_const_v<T>,
                                    const typename native_type<std::remove_const_t<T>, Space>::type,
                                    typename native_type<std::remove_const_t<T>, Space>::type>;

/// Between the API's scalars and native ones, in either direction.
template <class To, class From>
To scalar_cast(From value) {
  if constexpr (complex_number<From>) {
    return {value.real(), value.imag()};
  } else {
    return value;
  }
}

/// A vector as kernels see it.
template <class T>
struct strided {
  T* data;
  std::int64_t stride;
  KERNELS_HOST_DEVICE T& operator[](std::int64_t i) const { return data[i * stride]; }
};

template <class T, class Space>
strided<native_t<T, Space>> native(vector_view<T, Space> x) {
  return {reinterpret_cast<native_t<T, Space>*>(x.data()), x.stride(0)};
}

template <class T, class Space>
tile<native_t<T, Space>> native(matrix_view<T, Space> a) {
  return {reinterpret_cast<native_t<T, Space>*>(a.data()), a.extent(0), a.extent(1), a.stride(0),
          a.stride(1)};
}

/// Re(conj(a)·b), in double so that products of floats stay in range.
template <class T>
KERNELS_HOST_DEVICE double real_product(T a, T b) {
  if constexpr (complex_number<T>) {
    return real_product(a.real(), b.real()) + real_product(a.imag(), b.imag());
  } else {
    return static_cast<double>(a) * static_cast<double>(b);
  }
}

template <class T>
KERNELS_HOST_DEVICE bool is_finite(T value) {
  if constexpr (complex_number<T>) {
    return is_finite(value.real()) && is_finite(value.imag());
  } else {
    return std::isfinite(value);
  }
}

/// Terms are summed in chunks, which bounds both a thread's work and the rounding error.
inline constexpr std::int64_t terms_per_chunk = 256;

/// Σ term(k) for k = first, first + step, ... below `end`, by one thread.
template <class T, class Term>
KERNELS_HOST_DEVICE T chunked_sum(std::int64_t first, std::int64_t end, const Term& term,
                                  std::int64_t step = 1) {
  T total{};
  for (std::int64_t k = first; k < end;) {
    T part{};
    KERNELS_ROLLED
    for (const std::int64_t stop = smaller(end, k + terms_per_chunk * step); k < stop; k += step)
      part = part + term(k);
    total = total + part;
  }
  return total;
}

/// a / b rounded up, for a ≥ 0 and b > 0.
KERNELS_HOST_DEVICE constexpr std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a / b + (a % b == 0 ? 0 : 1);
}

template <class T>
inline constexpr double epsilon_of = sizeof(T) == (complex_number<T> ? 8 : 4) ? 0x1p-23 : 0x1p-52;

/// T in double precision. A solver's scalars have that, so that a float's products stay in range.
template <class T>
struct widened {
  using type = double;
};
template <template <class> class Complex, class Real>
struct widened<Complex<Real>> {
  using type = Complex<double>;
};
template <class T>
using wide_t = typename widened<T>::type;

template <class To, class From>
KERNELS_HOST_DEVICE To converted(From value) {
  if constexpr (complex_number<From>) {
    return {static_cast<part_t<To>>(value.real()), static_cast<part_t<To>>(value.imag())};
  } else {
    return To{static_cast<part_t<To>>(value)};
  }
}

}  // namespace kernels::impl
