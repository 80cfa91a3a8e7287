// Banded LU for a thread or a team (tile.hpp), in LAPACK's band storage. Banded Cholesky is the
// dense one, within a `band_width`.
#pragma once

#include <cstdint>

#include <kernels/dense/detail/small_factors.hpp>

namespace kernels::detail {

/// The square matrix whose diagonals are the rows of `stored`, with `above` of them over the main
/// one. Its entries outside the band must not be touched.
template <class T, class I>
KERNELS_HOST_DEVICE tile<T, I> matrix_of_band(tile<T, I> stored, I above) {
  if (stored.cols == 0) return {stored.data, 0, 0, 0, 0};
  return {&stored(above, 0), stored.cols, stored.cols, stored.row_stride,
          stored.col_stride - stored.row_stride};
}

/// The first `below` rows of `stored` take the fill. Goes on past a zero pivot.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status factor_banded_lu(Team team, I below, tile<T, I> stored,
                                                   tile<std::int32_t, I> pivots) {
  const I n = stored.cols, above = stored.rows - 1 - below;
  const tile<T, I> a = matrix_of_band(stored, above);
  for (I j = team.rank; j < n; j += team.size) {
    for (I i = larger<I>(0, above - j); i < below; ++i) stored(i, j) = T{};
  }
  team.sync();
  member_status status;
  for (I k = 0; k < n; ++k) {
    const tile<T, I> window = a.part(k, k, smaller(n - k, below + 1), smaller(n - k, above + 1));
    const T pivot = bring_up_pivot(team, window, I{0}, pivots.part(k, 0, 1, 1));
    if (team.rank == 0) pivots(k) += static_cast<std::int32_t>(k);
    if (pivot == T{} && status.ok()) status = member_status::failed_at(k);
    for (I i = 1 + team.rank; pivot != T{} && i < window.rows; i += team.size) {
      const T factor = window(i, 0) = divide(window(i, 0), pivot);
      for (I j = 1; j < window.cols; ++j) window(i, j) -= factor * window(0, j);
    }
    team.sync();
  }
  return status;
}

/// x = L⁻¹·x, with L in its mode. A band's L keeps its exchanges between its columns.
template <class T, class I>
KERNELS_HOST_DEVICE void undo_elimination(mode how, operand<T, I> l, band_width<I> width,
                                          tile<const std::int32_t, I> pivots, tile<T, I> x) {
  const I n = x.rows;
  for (I k = 0; !transposes(how) && k < n; ++k) {
    exchange(x(k), x(pivots(k)));
    for (I i = k + 1; i < width.end(k, n); ++i) x(i) -= l(i, k) * x(k);
  }
  for (I k = n - 1; transposes(how) && k >= 0; --k) {
    for (I i = k + 1; i < width.end(k, n); ++i) x(k) -= l(i, k) * x(i);
    exchange(x(k), x(pivots(k)));
  }
}

/// The team shares the columns of B.
template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status solve_banded_lu(Team team, mode how, I below,
                                                  tile<const T, I> stored,
                                                  tile<const std::int32_t, I> pivots,
                                                  tile<T, I> b) {
  const I above = stored.rows - 1 - below;
  const tile<const T, I> lu = matrix_of_band(stored, above);
  const member_status status = check_lu(lu, pivots);
  if (!team.go_on(status.ok())) return status;
  for (I j = team.rank; j < b.cols; j += team.size) {
    const tile<T, I> x = b.part(0, j, b.rows, 1);
    for (int pass = 0; pass < 2; ++pass) {
      if ((pass == 0) != transposes(how)) {
        undo_elimination(how, operand<T, I>{lu, conjugates(how)}, band_width<I>{below}, pivots, x);
      } else {
        substitute_column(lone_thread{}, triangle_of(lu, triangle::upper).in(how), x,
                          band_width<I>{above});
      }
    }
  }
  team.sync();
  return status;
}

template <class T, class I>
KERNELS_HOST_DEVICE tile<T, I> matrix_of_band(triangle half, tile<T, I> stored) {
  return matrix_of_band(stored, half == triangle::upper ? stored.rows - 1 : I{0});
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status factor_banded_cholesky(Team team, triangle half,
                                                         tile<T, I> stored) {
  return factor_cholesky(team, half, matrix_of_band(half, stored), band_width<I>{stored.rows - 1});
}

template <class Team, class T, class I>
KERNELS_HOST_DEVICE member_status solve_banded_cholesky(Team team, triangle half,
                                                        tile<const T, I> stored, tile<T, I> b) {
  return solve_cholesky(team, half, matrix_of_band(half, stored), b,
                        band_width<I>{stored.rows - 1});
}

}  // namespace kernels::detail
