// Eigenvalues and singular values of one small matrix, for a thread or a team (tile.hpp):
// reflectors reduce it, and the QR iteration finishes. The path depends on the values, so teams
// that share a warp must be free to part.
#pragma once

#include <cmath>

#include <kernels/dense/detail/qr_iteration.hpp>
#include <kernels/dense/detail/small_factors.hpp>

namespace kernels::detail {

/// Columns of real workspace, each as long as the values.
inline constexpr int eigen_work_columns = 3, svd_work_columns = 5;

/// Scales A by 2^−exponent, so that its largest entry is near 1. False if it holds NaN or Inf.
/// `sizes` has room for a number from each column.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE bool normalize(Team team, tile<T, I> a, tile<part_t<T>, I> sizes,
                                   int& exponent) {
  using real = part_t<T>;
  for (I j = team.rank; j < a.cols; j += team.size) {
    real size = 0;
    for (I i = 0; i < a.rows; ++i) {
      const real parts =
          larger(pivot_size(real_part(a(i, j))), pivot_size(imaginary_part(a(i, j))));
      size = larger(size, parts);
    }
    sizes(j) = size;
  }
  team.sync();
  real largest = 0;
  for (I j = 0; j < a.cols; ++j) largest = larger(largest, sizes(j));
  const bool is_finite = std::isfinite(largest);
  if (is_finite) {
    std::frexp(largest, &exponent);
    // One factor alone may be out of range.
    const real one = std::ldexp(real{1}, -exponent / 2);
    const real other = std::ldexp(real{1}, exponent / 2 - exponent);
    for (I j = team.rank; j < a.cols; j += team.size) {
      for (I i = 0; i < a.rows; ++i) a(i, j) = a(i, j) * one * other;
    }
  }
  team.sync();
  return is_finite;
}

/// Turns reflectors, each with its tau on the diagonal, into the first columns of their product.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE void form_q(Team team, tile<T, I> a) {
  for (I k = a.cols - 1; k >= 0; --k) {
    const tile<T, I> v = a.part(k, k, a.rows - k, 1);
    const tile<T, I> later = a.part(k, k + 1, a.rows - k, a.cols - k - 1);
    const T tau = v(0);
    for (I j = team.rank; j < later.cols; j += team.size) later(0, j) = T{};
    reflect(team, tau, v.read_only(), later);
    for (I i = team.rank; i < v.rows; i += team.size) v(i) = i == 0 ? T{1} - tau : T{} - tau * v(i);
    team.sync();
  }
}

/// The same for square A whose reflectors start in its second row and column.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE void form_bordered_q(Team team, tile<T, I> a) {
  for (I i = team.rank; i < a.rows; i += team.size) a(i, 0) = a(0, i) = i == 0 ? T{1} : T{};
  team.sync();
  if (a.rows > 1) form_q(team, a.part(1, 1, a.rows - 1, a.cols - 1));
}

/// Hermitian A = Q·T·Qᴴ. Leaves the reflectors of Q as `form_bordered_q` takes them.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE void tridiagonalize(Team team, tile<T, I> a, tile<part_t<T>, I> d,
                                        tile<part_t<T>, I> e) {
  for (I k = 0; k + 1 < a.rows; ++k) {
    const I m = a.rows - k - 1;
    const tile<T, I> v = a.part(k + 1, k, m, 1), rest = a.part(k + 1, k + 1, m, m);
    const tile<T, I> w = a.part(k, k + 1, 1, m).transposed();  // row k is no longer needed
    const T tau = make_reflector(team, v);
    if (team.rank == 0) {
      e(k) = real_part(v(0));
      v(0) = T{1};
    }
    team.sync();
    for (I i = team.rank; i < m; i += team.size) {
      T sum{};
      for (I j = 0; j < m; ++j) sum += rest(i, j) * v(j);
      w(i) = tau * sum;
    }
    team.sync();
    T along{};
    for (I i = 0; i < m; ++i) along += conjugate(w(i)) * v(i);
    const part_t<T> twice_counted = real_part(tau * along);
    for (I i = team.rank; i < m; i += team.size) {
      const T v_i = v(i), w_i = w(i) - v_i * twice_counted;
      for (I j = 0; j < m; ++j) rest(i, j) -= v_i * conjugate(w(j)) + w_i * conjugate(v(j));
    }
    team.sync();
    if (team.rank == 0) v(0) = tau;
  }
  team.sync();
  for (I i = team.rank; i < a.rows; i += team.size) {
    d(i) = real_part(a(i, i));
    for (I j = i; j > 0; --j) a(i, j) = a(i, j - 1);
  }
  team.sync();
}

/// Tall A = Q·B·Pᵀ. Leaves the reflectors of Q in A, and those of P in `p` if that has rows.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE void bidiagonalize(Team team, tile<T, I> a, tile<T, I> p, tile<part_t<T>, I> d,
                                       tile<part_t<T>, I> e) {
  // Columns and rows take turns: after a column, the rest is transposed.
  tile<T, I> rest = a;
  for (I step = 0; step < 2 * a.cols - 1; ++step) {
    const tile<T, I> v = rest.part(0, 0, rest.rows, 1);
    const tile<T, I> later = rest.part(0, 1, rest.rows, rest.cols - 1);
    const T tau = make_reflector(team, v);
    reflect(team, conjugate(tau), v.read_only(), later);
    const I k = step / 2;
    if (team.rank == 0) {
      (step % 2 == 0 ? d : e)(k) = real_part(v(0));
      v(0) = tau;
    }
    for (I i = team.rank; step % 2 == 1 && p.rows > 0 && i < v.rows; i += team.size)
      p(k + 1 + i, k + 1) = v(i);
    rest = later.transposed();
  }
  team.sync();
}

/// Sorts `values` upwards if `sign` is 1, or downwards, with their vectors, and undoes `normalize`.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE void sort_and_restore(Team team, part_t<T> sign, int exponent,
                                          tile<part_t<T>, I> values, tile<T, I> right,
                                          tile<T, I> left) {
  for (I k = 0; k < values.rows; ++k) {
    I best = k;
    for (I j = k + 1; j < values.rows; ++j)
      best = sign * values(j) < sign * values(best) ? j : best;
    team.sync();
    if (team.rank == 0) {
      exchange(values(k), values(best));
      values(k) = std::ldexp(values(k), exponent);
    }
    for (I i = team.rank; i < right.rows; i += team.size) exchange(right(i, k), right(i, best));
    for (I i = team.rank; i < left.rows; i += team.size) exchange(left(i, k), left(i, best));
    team.sync();
  }
}

template <class Team, class Real, class I>
KERNELS_HOST_DEVICE member_status give_up(Team team, tile<Real, I> values) {
  for (I k = team.rank; k < values.rows; k += team.size) values(k) = static_cast<Real>(NAN);
  team.sync();
  return member_status::without_spectrum();
}

/// The eigenvalues of A, from one half. A is overwritten, with the vectors if they are wanted.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status diagonalize(Team team, triangle half, tile<T, I> a,
                                              bool wants_vectors, tile<part_t<T>, I> values,
                                              tile<part_t<T>, I> work) {
  const tile<T, I> lower = half == triangle::lower ? a : a.transposed();
  for (I i = team.rank; i < a.rows; i += team.size) {
    for (I j = 0; j < i; ++j) lower(j, i) = conjugate(lower(i, j));
    a(i, i) = T{real_part(a(i, i))};
  }
  team.sync();
  int exponent = 0;
  if (!normalize(team, a, values, exponent)) return give_up(team, values);
  tridiagonalize(team, a, values, work);
  const tile<T, I> none = a.part(0, 0, 0, 0), vectors = wants_vectors ? a : none;
  form_bordered_q(team, vectors);
  if (!iterate_qr<reduced_form::tridiagonal>(team, values, work, vectors, none))
    return give_up(team, values);
  sort_and_restore(team, 1, exponent, values, vectors, none);
  return {};
}

/// Tall A = U·diag(values)·Vᴴ, with U in A's place. If `vh` has no rows, only the values.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status decompose_singular(Team team, tile<T, I> a,
                                                     tile<part_t<T>, I> values, tile<T, I> vh,
                                                     tile<part_t<T>, I> work) {
  int exponent = 0;
  if (!normalize(team, a, values, exponent)) return give_up(team, values);
  const tile<T, I> right = vh.transposed(), left = vh.rows > 0 ? a : vh;
  bidiagonalize(team, a, right, values, work);
  form_q(team, left);
  form_bordered_q(team, right);
  if (!iterate_qr<reduced_form::bidiagonal>(team, values, work, right, left))
    return give_up(team, values);
  for (I k = team.rank; k < values.rows; k += team.size) {
    for (I i = 0; values(k) < 0 && i < right.rows; ++i) right(i, k) = T{} - right(i, k);
    values(k) = std::fabs(values(k));
  }
  team.sync();
  sort_and_restore(team, -1, exponent, values, right, left);
  return {};
}

}  // namespace kernels::detail
