// Products and solves with one small matrix, written once for a thread or a team (tile.hpp).
// Each expects its operands to be visible to the whole team, and leaves them so.
#pragma once

#include <cmath>
#include <cstdint>

#include <kernels/core/detail/tile.hpp>

namespace kernels::detail {

/// A longer one could break the bound on rounding errors.
inline constexpr int longest_running_sum = 1024;

/// The rows of column k that may be other than zero, in a dense matrix and in a band.
struct full_width {
  template <class I>
  KERNELS_HOST_DEVICE I begin(I /*k*/) const {
    return 0;
  }
  template <class I>
  KERNELS_HOST_DEVICE I end(I /*k*/, I n) const {
    return n;
  }
};
template <class I>
struct band_width {
  I diagonals;
  KERNELS_HOST_DEVICE I begin(I k) const { return larger<I>(0, k - diagonals); }
  KERNELS_HOST_DEVICE I end(I k, I n) const { return smaller(n, k + diagonals + 1); }
};

template <class T>
KERNELS_HOST_DEVICE void exchange(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE void multiply(Team team, T alpha, operand<T, I> a, operand<T, I> b, T beta,
                                  tile<T, I> c) {
  const I depth = alpha == T{} ? 0 : a.cols();
  for (I j = 0; j < c.cols; ++j) {
    for (I i = team.rank; i < c.rows; i += team.size) {
      T sum{};
      for (I first = 0; first < depth; first += longest_running_sum) {
        T part{};
        for (I k = first; k < smaller<I>(depth, first + longest_running_sum); ++k)
          part += a(i, k) * b(k, j);
        sum += part;
      }
      c(i, j) = combine(depth == 0 ? T{} : alpha, sum, beta, c(i, j));
    }
  }
  team.sync();
}

template <class T, class I>
KERNELS_HOST_DEVICE member_status check_diagonal(triangular<T, I> a) {
  for (I k = 0; !a.is_unit && k < a.entries.cols(); ++k) {
    if (a.entries(k, k) == T{}) return member_status::failed_at(k);
  }
  return {};
}

/// x = A⁻¹·x for one column. The team shares the rows.
template <class Team, class T, class I, class Width>
KERNELS_HOST_DEVICE void substitute_column(Team team, triangular<T, I> a, tile<T, I> x,
                                           Width width) {
  const I n = x.rows;
  for (I step = 0; step < n; ++step) {
    const I k = a.is_lower ? step : n - 1 - step;
    const T solved = a.is_unit ? x(k) : divide(x(k), a.entries(k, k));
    team.sync();
    if (team.rank == 0) x(k) = solved;
    const I end = a.is_lower ? width.end(k, n) : k;
    for (I i = (a.is_lower ? k + 1 : width.begin(k)) + team.rank; i < end; i += team.size) {
      x(i) -= a.entries(i, k) * solved;
    }
    team.sync();
  }
}

/// B = A⁻¹·B.
template <class Team, class T, class I, class Width = full_width>
KERNELS_HOST_DEVICE void substitute(Team team, triangular<T, I> a, tile<T, I> b, Width width = {}) {
  if (team.size > 1 && 4 * b.cols <= team.size) {
    for (I j = 0; j < b.cols; ++j) substitute_column(team, a, b.part(0, j, b.rows, 1), width);
    return;
  }
  for (I j = team.rank; j < b.cols; j += team.size) {
    substitute_column(lone_thread{}, a, b.part(0, j, b.rows, 1), width);
  }
  team.sync();
}

/// B = alpha·A⁻¹·B. With alpha == 0, neither is read.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status solve_triangular(Team team, T alpha, triangular<T, I> a,
                                                   tile<T, I> b) {
  const member_status status = alpha == T{} ? member_status{} : check_diagonal(a);
  if (!team.go_on(status.ok())) return status;
  for (I j = 0; alpha != T{1} && j < b.cols; ++j) {
    for (I i = team.rank; i < b.rows; i += team.size) {
      b(i, j) = alpha == T{} ? T{} : alpha * b(i, j);
    }
  }
  team.sync();
  if (alpha != T{}) substitute(team, a, b);
  return status;
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE void exchange_rows(Team team, tile<const std::int32_t, I> pivots, bool backward,
                                       tile<T, I> b) {
  for (I j = team.rank; j < b.cols; j += team.size) {
    for (I step = 0; step < b.rows; ++step) {
      const I k = backward ? b.rows - 1 - step : step;
      exchange(b(k, j), b(pivots(k), j));
    }
  }
  team.sync();
}

template <class T, class I>
KERNELS_HOST_DEVICE member_status check_lu(tile<const T, I> lu,
                                           tile<const std::int32_t, I> pivots) {
  member_status status;
  for (I k = lu.rows - 1; k >= 0; --k) {
    if (lu(k, k) == T{} || pivots(k) < 0 || pivots(k) >= lu.rows) {
      status = member_status::failed_at(k);
    }
  }
  return status;
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status solve_lu(Team team, mode how, tile<const T, I> lu,
                                           tile<const std::int32_t, I> pivots, tile<T, I> b) {
  const member_status status = check_lu(lu, pivots);
  if (!team.go_on(status.ok())) return status;
  if (!transposes(how)) exchange_rows(team, pivots, false, b);
  // A loop, so that the substitution is compiled once.
  for (int pass = 0; pass < 2; ++pass) {
    const bool takes_l = (pass == 0) != transposes(how);
    substitute(team, triangular<T, I>{{lu}, takes_l, takes_l}.in(how), b);
  }
  if (transposes(how)) exchange_rows(team, pivots, true, b);
  return status;
}

template <class Team, class T, class I, class Width = full_width>
KERNELS_HOST_DEVICE member_status solve_cholesky(Team team, triangle half, tile<const T, I> factor,
                                                 tile<T, I> b, Width width = {}) {
  triangular<T, I> a =
      triangle_of(factor, half).in(half == triangle::lower ? mode::plain : mode::adjoint);
  // A factorisation that failed has left its bad pivot in place.
  member_status status;
  for (I k = factor.rows - 1; k >= 0; --k) {
    if (!(real_part(factor(k, k)) > 0)) status = member_status::failed_at(k);
  }
  if (!team.go_on(status.ok())) return status;
  for (int pass = 0; pass < 2; ++pass, a = a.in(mode::adjoint)) substitute(team, a, b, width);
  return status;
}

/// B = (I − tau·v·vᴴ)·B, where v[0] is taken as 1.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE void reflect(Team team, T tau, tile<const T, I> v, tile<T, I> b) {
  for (I j = team.rank; tau != T{} && j < b.cols; j += team.size) {
    T sum = b(0, j);
    for (I i = 1; i < b.rows; ++i) sum += conjugate(v(i)) * b(i, j);
    sum *= tau;
    b(0, j) -= sum;
    for (I i = 1; i < b.rows; ++i) b(i, j) -= v(i) * sum;
  }
  team.sync();
}

/// What QR's rounding errors leave of a column of norm 1 that depends on the others.
template <class T>
KERNELS_HOST_DEVICE part_t<T> qr_rounding(std::int64_t rows) {
  using real = part_t<T>;
  return (4 + std::sqrt(static_cast<real>(rows))) * machine_epsilon<real>();
}

/// Fails at the first column whose entry on R's diagonal is only rounding.
template <class T, class I>
KERNELS_HOST_DEVICE member_status check_independence(tile<const T, I> qr) {
  const part_t<T> rounding = qr_rounding<T>(qr.rows);
  for (I k = 0; k < qr.cols; ++k) {
    part_t<T> noise = 0;
    for (I i = 0; i < k; ++i) noise += rounding * absolute_sum(qr(i, k));
    if (qr(k, k) == T{} || (absolute_sum(qr(k, k)) < noise && std::isfinite(noise)))
      return member_status::failed_at(k);
  }
  return {};
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status solve_qr(Team team, tile<const T, I> qr, tile<const T, I> tau,
                                           tile<T, I> b) {
  const triangular<T, I> r = triangle_of(qr.part(0, 0, qr.cols, qr.cols), triangle::upper);
  const member_status status = check_independence(qr);
  if (!team.go_on(status.ok())) return status;
  for (I k = 0; k < qr.cols; ++k) {
    reflect(team, conjugate(tau(k)), qr.part(k, k, qr.rows - k, 1),
            b.part(k, 0, b.rows - k, b.cols));
  }
  substitute(team, r, b.part(0, 0, qr.cols, b.cols));
  return status;
}

/// Gaussian elimination with partial pivoting, for one thread. An exchange of rows fills a second
/// diagonal above, which takes the place of `lower`.
template <class T, class I>
KERNELS_HOST_DEVICE member_status solve_tridiagonal(tile<T, I> lower, tile<T, I> diagonal,
                                                    tile<T, I> upper, tile<T, I> b) {
  const I n = diagonal.rows;
  for (I k = 0; k + 1 < n; ++k) {
    T below = lower(k);
    lower(k) = T{};
    if (absolute_sum(diagonal(k)) < absolute_sum(below)) {
      exchange(diagonal(k), below);
      exchange(upper(k), diagonal(k + 1));
      if (k + 2 < n) exchange(lower(k), upper(k + 1));
      for (I j = 0; j < b.cols; ++j) exchange(b(k, j), b(k + 1, j));
    }
    if (diagonal(k) == T{} && below == T{}) return member_status::failed_at(k);
    const T factor = divide(below, diagonal(k));
    diagonal(k + 1) -= factor * upper(k);
    if (k + 2 < n) upper(k + 1) -= factor * lower(k);
    for (I j = 0; j < b.cols; ++j) b(k + 1, j) -= factor * b(k, j);
  }
  if (n > 0 && diagonal(n - 1) == T{}) return member_status::failed_at(n - 1);
  for (I j = 0; j < b.cols; ++j) {
    for (I k = n - 1; k >= 0; --k) {
      T rest = b(k, j);
      if (k + 1 < n) rest -= upper(k) * b(k + 1, j);
      if (k + 2 < n) rest -= lower(k) * b(k + 2, j);
      b(k, j) = divide(rest, diagonal(k));
    }
  }
  return {};
}

}  // namespace kernels::detail
