// The implicit QR iteration on a real tridiagonal or bidiagonal matrix with entries near 1. One
// thread chases the bulge and records its rotations, which the team then applies to the vectors.
#pragma once

#include <cmath>

#include <kernels/core/detail/tile.hpp>

namespace kernels::detail {

/// Takes (a, b) to (r, 0). Numbers whose squares underflow are far below rounding here.
template <class Real>
KERNELS_HOST_DEVICE rotation<Real> unscaled_rotation(Real a, Real b) {
  const Real square = a * a + b * b;
  if (square < static_cast<Real>(sizeof(Real) == 4 ? 0x1p-100 : 0x1p-900)) return {1, 0, a};
#ifdef __CUDA_ARCH__
  const Real inverse = rsqrt(square);
#else
  const Real inverse = 1 / std::sqrt(square);
#endif
  return {a * inverse, b * inverse, square * inverse};
}

/// The rows `first` to `last` of the matrix, in which no entry of `e` is negligible.
template <class Real, class I>
struct unreduced_block {
  tile<Real, I> d, e;
  /// Cosines and sines, for the columns and then for the rows.
  tile<Real, I> turns;
  Real negligible;
  I first, last;

  /// Moves on to the lowest such block. False if the matrix is diagonal.
  KERNELS_HOST_DEVICE bool find() {
    while (last > 0 && std::fabs(e(last - 1)) <= negligible) --last;
    for (first = last; first > 0 && std::fabs(e(first - 1)) > negligible;) --first;
    return last > 0;
  }

  KERNELS_HOST_DEVICE rotation<Real> turn(I k, I side, Real a, Real b) const {
    const rotation<Real> found = unscaled_rotation(a, b);
    turns(k, 2 * side) = found.c;
    turns(k, 2 * side + 1) = found.s;
    return found;
  }

  /// With Wilkinson's shift.
  KERNELS_HOST_DEVICE void sweep_tridiagonal() const {
    const Real half_gap = (d(last - 1) - d(last)) / 2, square = e(last - 1) * e(last - 1);
    const Real root = std::copysign(std::sqrt(half_gap * half_gap + square), half_gap);
    Real x = (d(first) - d(last)) + square / (half_gap + root);
    Real top = d(first), beside = e(first), bulge = beside;
    for (I k = first; k < last; ++k) {
      const auto [c, s, r] = turn(k, 0, x, bulge);
      if (k > first) e(k - 1) = r;
      const Real t = (d(k + 1) - top) * s + 2 * c * beside;
      d(k) = top + s * t;
      top = d(k + 1) - s * t;
      x = c * t - beside;
      const Real next = k + 1 < last ? e(k + 1) : 0;
      bulge = s * next;
      beside = c * next;
    }
    d(last) = top;
    e(last - 1) = x;
  }

  /// Golub and Kahan's step, shifted by the lesser singular value of the last two rows.
  KERNELS_HOST_DEVICE void sweep_bidiagonal() const {
    bool is_singular = false;
    for (I k = first; k <= last; ++k) {
      if (std::fabs(d(k)) > negligible) continue;
      d(k) = 0;
      is_singular = true;
    }
    if (is_singular) return sweep_without_shift();
    const Real f = std::fabs(d(last - 1)), h = std::fabs(d(last)), g = e(last - 1);
    const Real shift =
        2 * f * h / (std::sqrt((f + h) * (f + h) + g * g) + std::sqrt((f - h) * (f - h) + g * g));
    Real top = d(first), beside = e(first), bulge = beside;
    Real x = (std::fabs(top) - shift) * (std::copysign(Real{1}, top) + shift / top);
    for (I k = first; k < last; ++k) {
      const rotation<Real> right = turn(k, 0, x, bulge);
      if (k > first) e(k - 1) = right.r;
      const Real upper = right.c * beside - right.s * top, lower = right.c * d(k + 1);
      const rotation<Real> left = turn(k, 1, right.c * top + right.s * beside, right.s * d(k + 1));
      d(k) = left.r;
      x = left.c * upper + left.s * lower;
      top = left.c * lower - left.s * upper;
      const Real next = k + 1 < last ? e(k + 1) : 0;
      bulge = left.s * next;
      beside = left.c * next;
    }
    d(last) = top;
    e(last - 1) = x;
  }

  /// Demmel and Kahan's step, which splits off a zero on the diagonal.
  KERNELS_HOST_DEVICE void sweep_without_shift() const {
    rotation<Real> right{1, 0, 0}, left{1, 0, 0};
    for (I k = first; k < last; ++k) {
      right = turn(k, 0, d(k) * right.c, e(k));
      if (k > first) e(k - 1) = left.s * right.r;
      left = turn(k, 1, left.c * right.r, d(k + 1) * right.s);
      d(k) = left.r;
    }
    e(last - 1) = d(last) * right.c * left.s;
    d(last) *= right.c * left.c;
  }

  template <class Team, class T>
  KERNELS_HOST_DEVICE void rotate_columns(Team team, I side, tile<T, I> vectors) const {
    for (I i = team.rank; i < vectors.rows; i += team.size) {
      T carried = vectors(i, first);
      for (I k = first; k < last; ++k) {
        const Real c = turns(k, 2 * side), s = turns(k, 2 * side + 1);
        const T next = vectors(i, k + 1);
        vectors(i, k) = carried * c + next * s;
        carried = next * c - carried * s;
      }
      vectors(i, last) = carried;
    }
  }
};

enum class reduced_form : int { tridiagonal, bidiagonal };

/// Makes the matrix diagonal. The first column of `work` holds the entries beside the diagonal `d`.
/// Vectors that are not wanted have no rows. False if it does not converge.
template <reduced_form Form, class Team, class T, class I>
KERNELS_HOST_DEVICE bool iterate_qr(Team team, tile<part_t<T>, I> d, tile<part_t<T>, I> work,
                                    tile<T, I> right, [[maybe_unused]] tile<T, I> left) {
  using real = part_t<T>;
  constexpr int most_sweeps_per_value = 30;
  const I n = d.rows;
  real largest = 0;
  for (I k = 0; k < n; ++k)
    largest = larger(largest, std::fabs(d(k)) + (k + 1 < n ? std::fabs(work(k)) : 0));
  unreduced_block<real, I> block{
      d, work, work.part(0, 1, n, work.cols - 1), machine_epsilon<real>() * largest, 0, n - 1};
  for (I sweeps = 0; sweeps < most_sweeps_per_value * n && block.find(); ++sweeps) {
    team.sync();
    if constexpr (Form == reduced_form::tridiagonal) {
      if (team.rank == 0) block.sweep_tridiagonal();
      team.sync();
    } else {
      if (team.rank == 0) block.sweep_bidiagonal();
      team.sync();
      block.rotate_columns(team, 1, left);
    }
    block.rotate_columns(team, 0, right);
  }
  team.sync();
  return block.last <= 0;
}

}  // namespace kernels::detail
