// Factorisations of one small matrix, for a thread or a team (tile.hpp). Every thread of a team
// finds pivots and norms for itself, which costs no communication.
#pragma once

#include <cmath>
#include <cstdint>

#include <kernels/dense/detail/small_solves.hpp>

namespace kernels::detail {

/// What pivots are compared by. NaN wins, so that it spreads instead of passing for a zero.
template <class T>
KERNELS_HOST_DEVICE part_t<T> pivot_size(T value) {
  const part_t<T> size = absolute_sum(value);
  // Not `size >= 0`: ptxas 13.0 takes that to be true of every float's absolute value.
  return std::isnan(size) ? static_cast<part_t<T>>(INFINITY) : size;
}

/// Brings the largest entry of column k, from row k down, into row k, and returns it.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE T bring_up_pivot(Team team, tile<T, I> a, I k, tile<std::int32_t, I> pivots) {
  I best = k;
  part_t<T> largest = pivot_size(a(k, k));
  for (I i = k + 1; i < a.rows; ++i) {
    const part_t<T> size = pivot_size(a(i, k));
    best = size > largest ? i : best;
    largest = larger(largest, size);
  }
  const T pivot = a(best, k);
  team.sync();
  if (team.rank == 0) pivots(k) = static_cast<std::int32_t>(best);
  for (I j = team.rank; best != k && j < a.cols; j += team.size) exchange(a(k, j), a(best, j));
  team.sync();
  return pivot;
}

/// Goes on past a zero pivot, as LAPACK does.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status factor_lu(Team team, tile<T, I> a, tile<std::int32_t, I> pivots) {
  member_status status;
  for (I k = 0; k < smaller(a.rows, a.cols); ++k) {
    const T pivot = bring_up_pivot(team, a, k, pivots);
    if (pivot != T{}) {
      for (I i = k + 1 + team.rank; i < a.rows; i += team.size) a(i, k) = divide(a(i, k), pivot);
      for (I j = k + 1; j < a.cols; ++j) {
        const T above = a(k, j);
        for (I i = k + 1 + team.rank; i < a.rows; i += team.size) a(i, j) -= a(i, k) * above;
      }
    } else if (status.ok()) {
      status = member_status::failed_at(k);
    }
    team.sync();
  }
  return status;
}

/// Gauss–Jordan elimination in place. `pivots` is workspace.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status invert(Team team, tile<T, I> a, tile<std::int32_t, I> pivots) {
  member_status status;
  const I n = a.rows;
  for (I k = 0; k < n; ++k) {
    const T pivot = bring_up_pivot(team, a, k, pivots);
    if (pivot == T{} && status.ok()) status = member_status::failed_at(k);
    if (!team.go_on(status.ok())) return status;
    for (I j = team.rank; j < n; j += team.size) a(k, j) = divide(j == k ? T{1} : a(k, j), pivot);
    team.sync();
    for (I i = team.rank; i < n; i += team.size) {
      if (i == k) continue;
      const T factor = a(i, k);
      a(i, k) = T{};
      for (I j = 0; j < n; ++j) a(i, j) -= factor * a(k, j);
    }
    team.sync();
  }
  exchange_rows(team, pivots.read_only(), true, a.transposed());
  return status;
}

/// A = L·Lᴴ or Uᴴ·U. The upper half, transposed, is the lower half of conj(A), whose L is Uᵀ.
template <class Team, class T, class I, class Width = full_width>
KERNELS_HOST_DEVICE member_status factor_cholesky(Team team, triangle half, tile<T, I> a,
                                                  Width width = {}) {
  member_status status;
  if (half == triangle::upper) a = a.transposed();
  for (I k = 0; k < a.rows; ++k) {
    const I end = width.end(k, a.rows);
    for (I i = k + team.rank; i < end; i += team.size) {
      T rest = a(i, k);
      for (I j = width.begin(i); j < k; ++j) rest -= a(i, j) * conjugate(a(k, j));
      a(i, k) = rest;
    }
    team.sync();
    const part_t<T> square = real_part(a(k, k));
    if (!(square > 0) && status.ok()) status = member_status::failed_at(k);
    if (!team.go_on(status.ok())) return status;
    team.sync();
    const part_t<T> root = std::sqrt(square);
    for (I i = k + team.rank; i < end; i += team.size) {
      a(i, k) = i == k ? T{root} : a(i, k) / root;
    }
    team.sync();
  }
  return status;
}

/// A power of two that brings `largest` to where sums of squares stay in range.
template <class Real>
KERNELS_HOST_DEVICE Real scale_for_squares(Real largest) {
  const auto limit = static_cast<Real>(sizeof(Real) == 4 ? 0x1p50 : 0x1p400);
  const auto step = static_cast<Real>(sizeof(Real) == 4 ? 0x1p100 : 0x1p700);
  return largest > limit ? 1 / step : largest < 1 / limit ? step : 1;
}

/// Turns x into LAPACK's reflector for it, with R's entry in x[0], and returns its tau.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE T make_reflector(Team team, tile<T, I> x) {
  using real = part_t<T>;
  bool is_needed = imaginary_part(x(0)) != 0;
  real largest = largest_part(x(0));
  for (I i = 1; i < x.rows; ++i) {
    is_needed = is_needed || x(i) != T{};
    largest = larger(largest, largest_part(x(i)));
  }
  const real scale = scale_for_squares(largest);
  real squares = 0;
  for (I i = 0; is_needed && i < x.rows; ++i) squares += squared_modulus(x(i) * scale);
  const T first = x(0) * scale;
  const real diagonal = -std::copysign(std::sqrt(squares), real_part(first));
  team.sync();
  if (is_needed) {
    const T inverse = divide(T{1}, first - diagonal);
    for (I i = team.rank; i < x.rows; i += team.size) {
      x(i) = i == 0 ? T{diagonal / scale} : x(i) * scale * inverse;
    }
  }
  team.sync();
  return is_needed ? (diagonal - first) / diagonal : T{};
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE void factor_qr(Team team, tile<T, I> a, tile<T, I> tau) {
  for (I k = 0; k < smaller(a.rows, a.cols); ++k) {
    const tile<T, I> v = a.part(k, k, a.rows - k, 1);
    const T factor = make_reflector(team, v);
    if (team.rank == 0) tau(k) = factor;
    reflect(team, conjugate(factor), v.read_only(), a.part(k, k + 1, a.rows - k, a.cols - k - 1));
  }
}

}  // namespace kernels::detail
