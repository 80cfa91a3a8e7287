// What the factorisations do around their calls to LAPACK or cuSOLVER.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <type_traits>

#include "dense/matrix/pivot_checks.hpp"
#include "dense/matrix/rank_update.hpp"
#include "dense/vector/sums.hpp"
#include "dense/vendor/blas_layouts.hpp"
#include "dense/vendor/lapack.hpp"
#ifdef __CUDACC__
#include "dense/vendor/lapack_cuda.cuh"
#endif

namespace kernels::impl::dense {

/// LAPACK counts pivots from 1. The sum is the first one that is not a row.
struct shift_pivots {
  strided<const std::int32_t> from;
  strided<std::int32_t> to;
  std::int64_t rows;
  int shift;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t k) const {
    const std::int64_t pivot = from[k];
    to[k] = static_cast<std::int32_t>(pivot + shift);
    return first_index::when(pivot < 0 || pivot >= rows, k);
  }
};

/// B = Q·B, with Q in its mode.
template <class Exec, class T>
void apply_q(const Exec& exec, const char* operation, mode how, tile<const T> qr, tile<const T> tau,
             tile<T> b) {
  if (tau.rows == 0 || b.cols == 0) return;
  // conj(Q) has the conjugates of Q's reflectors. LAPACK writes to them for a while, hence the
  // host's copy.
  const mode reflectors =
      how == mode::transposed || how == mode::conjugated ? mode::conjugated : mode::plain;
  const column_major<T, Exec> vectors(
      exec, operation, in_mode(reflectors, qr),
      std::is_same_v<Exec, host_exec> ? copying::always : copying::if_needed);
  const column_major<T, Exec> factors(exec, operation, in_mode(reflectors, tau));
  const column_major<T, Exec> x(exec, operation, b);
  const char backward = complex_number<T> ? 'C' : 'T';
  lapack<T, Exec>(exec, operation)
      .unmqr(detail::transposes(how) ? backward : 'N', vectors, factors, x);
  x.store(b);
}

/// The first rows of B = R⁻¹·B, with R in its mode.
template <class Exec, class T>
void solve_r(const Exec& exec, const char* operation, mode how, tile<const T> qr, tile<T> b) {
  if (qr.cols == 0 || b.cols == 0) return;
  blas_triangular(exec, operation, triangular_task::solve, T{1},
                  detail::triangle_of(qr.part(0, 0, qr.cols, qr.cols), triangle::upper).in(how),
                  b.part(0, 0, qr.cols, b.cols));
}

template <class Exec, class T>
void clear(const Exec& exec, const char* operation, tile<T> a) {
  scale_result(exec, operation, product_result<T>{T{}, T{}, a});
}

/// Zeroes what lies outside that triangle of a square matrix, which is not empty.
template <class Exec, class T>
void clear_other_half(const Exec& exec, const char* operation, triangle half, tile<T> a) {
  const tile<T> lower = half == triangle::lower ? a : a.transposed();
  scale_result(
      exec, operation,
      product_result<T>{T{}, T{}, lower.part(0, 1, a.rows - 1, a.rows - 1), region::upper});
}

/// to(i, j) = entry(i, j).
template <class Exec, class T, class Entry>
void set_entries(const Exec& exec, const char* operation, tile<T> to, Entry entry) {
  for_each(exec, operation, to.rows * to.cols, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    const std::int64_t j = k / to.rows;
    const std::int64_t i = k - j * to.rows;
    to(i, j) = entry(i, j);
  });
}

template <class T>
struct largest_part_term {
  tile<const T> a;
  region part;
  KERNELS_HOST_DEVICE extreme<double, extreme_kind::greatest_size> operator()(
      std::int64_t entry) const {
    const std::int64_t i = entry % a.rows;
    const std::int64_t j = entry / a.rows;
    if (!holds(part, i, j)) return {};
    const T value = part != region::whole && i == j ? T{real_part(a(i, j))} : a(i, j);
    return {is_finite(value) ? largest_part(value) : INFINITY};
  }
};

/// The exponent of A's largest entry, if all are finite.
template <class Exec, class T>
std::optional<int> exponent_of(const Exec& exec, const char* operation, tile<const T> a,
                               region part) {
  const double largest =
      reduce(exec, operation, a.rows * a.cols, largest_part_term<T>{a, part}).value();
  if (!std::isfinite(largest)) return {};
  return largest == 0 ? 0 : std::ilogb(largest);
}

/// For iterations, which may fail or print on what is not finite.
template <class Exec, class T>
int finite_exponent_of(const Exec& exec, const char* operation, tile<const T> a, region part,
                       const char* name = "A") {
  const std::optional<int> exponent = exponent_of(exec, operation, a, part);
  if (!exponent) fail(operation, name, " holds NaN or Inf");
  return *exponent;
}

/// 2^exponent·value.
template <class T>
KERNELS_HOST_DEVICE T times_power_of_two(T value, int exponent) {
  if constexpr (complex_number<T>) {
    return {times_power_of_two(value.real(), exponent), times_power_of_two(value.imag(), exponent)};
  } else {
    // A product gives the same bits several times as fast, where a double holds the power.
    constexpr int bias = 1023;
    if (exponent <= -bias || exponent > bias) return std::ldexp(value, exponent);
    const std::uint64_t bits = static_cast<std::uint64_t>(exponent + bias) << 52U;
    double power = 0;
    memcpy(&power, &bits, sizeof(power));
    return static_cast<T>(value * power);
  }
}

/// Both halves of a Hermitian matrix, from the lower one.
template <class Exec, class T>
void mirror(const Exec& exec, const char* operation, operand<T> half, tile<T> whole) {
  set_entries(exec, operation, whole, [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t j) {
    return i > j ? half(i, j) : i < j ? conjugate(half(j, i)) : T{real_part(half(i, i))};
  });
}

inline void check_converged(const char* operation, int info) {
  if (info != 0) fail<library_error>(operation, "the iteration did not converge (info ", info, ")");
}

}  // namespace kernels::impl::dense
