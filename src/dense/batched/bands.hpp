// Batched factors and solves in band storage.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kernels/dense/detail/small_bands.hpp>

#include "dense/batched/batch_checks.hpp"
#include "dense/batched/free_teams.hpp"

namespace kernels::impl::dense {

template <class T>
struct banded_lu_factor_routine {
  std::int64_t below;
  batch_operand<T> band;
  batch_operand<std::int32_t> pivots;
  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* /*unused*/) const {
    return detail::factor_banded_lu(team, below, band.member(k), pivots.member(k));
  }
};

template <class T>
struct banded_lu_solve_routine {
  mode how;
  std::int64_t below;
  batch_operand<const T> lu;
  batch_operand<const std::int32_t> pivots;
  batch_operand<T> b;
  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* /*unused*/) const {
    return detail::solve_banded_lu(team, how, below, lu.member(k), pivots.member(k), b.member(k));
  }
};

template <class T>
struct banded_cholesky_factor_routine {
  triangle half;
  batch_operand<T> band;
  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* /*unused*/) const {
    return detail::factor_banded_cholesky(team, half, band.member(k));
  }
};

template <class T>
struct banded_cholesky_solve_routine {
  triangle half;
  batch_operand<const T> factor;
  batch_operand<T> b;
  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* /*unused*/) const {
    return detail::solve_banded_cholesky(team, half, factor.member(k), b.member(k));
  }
};

/// Puts three diagonals into band storage, and factors them.
template <class T>
struct tridiagonal_factor_routine {
  batch_operand<const T> lower, diagonal, upper;
  banded_lu_factor_routine<T> factor;
  template <class Team>
  KERNELS_HOST_DEVICE member_status operator()(Team team, std::int64_t k, T* unused) const {
    const tile<T> band = factor.band.member(k);
    KERNELS_ROLLED
    for (std::int64_t j = team.rank; j < band.cols; j += team.size) {
      band(0, j) = T{};
      band(1, j) = j > 0 ? upper.member(k)(j - 1) : T{};
      band(2, j) = diagonal.member(k)(j);
      band(3, j) = j + 1 < band.cols ? lower.member(k)(j) : T{};
    }
    team.sync();
    return factor(team, k, unused);
  }
};

/// Checks an operand that has a row for each column of the band.
template <class Band, class X>
void check_along_band(const char* operation, Band band, const char* name, X x,
                      std::int64_t cols = 1) {
  check_shaped(operation, "the band", band, name, x, band.extent(1), cols);
}

template <class Band>
void check_band(const char* operation, Band band) {
  check_operand(operation, "the band", band);
  if (band.extent(1) > INT32_MAX)
    fail<size_error>(operation, "the band has ", band.extent(1), " columns, which is 2^31 or more");
  if (band.extent(0) == 0) fail(operation, "the band has no row for the main diagonal");
}

template <class Band, class Pivots>
void check_lu_band(const char* operation, bandwidths widths, Band band, Pivots pivots) {
  check_band(operation, band);
  const auto [lower, upper] = widths;
  if (std::min(lower, upper) < 0 || std::max(lower, upper) > INT32_MAX)
    fail(operation, "the widths ", lower, " and ", upper, " are no numbers of diagonals");
  if (band.extent(0) != 2 * lower + upper + 1) {
    fail(operation, "the band has ", band.extent(0), " rows, but needs 2 * ", lower, " + ", upper,
         " + 1, of which the first ", lower, " take the fill");
  }
  check_along_band(operation, band, "pivots", pivots);
}

template <class Band>
member_needs needs_of_band(Band band, std::int64_t lanes) {
  return {band.extent(0) * band.extent(1) * std::max<std::int64_t>(lanes, 1), lanes};
}

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void batched_kernels<T, Space>::banded_lu_factor(const exec_type& exec, bandwidths widths,
                                                 output band,
                                                 matrix_view<std::int32_t, Space> pivots,
                                                 statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::banded_lu_factor";
  check_lu_band(name, widths, band, as_batch(pivots));
  run_free_teams<N>(
      exec, name, checked_run(name, {{"pivots", as_batch(pivots)}, {"the band", band}}, status),
      needs_of_band(band, widths.lower),
      banded_lu_factor_routine<N>{widths.lower, members_of(band), members_of(as_batch(pivots))});
}

template <class T, class Space>
void batched_kernels<T, Space>::banded_lu_solve(const exec_type& exec, mode how, bandwidths widths,
                                                input lu,
                                                matrix_view<const std::int32_t, Space> pivots,
                                                output b, statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::banded_lu_solve";
  check_choices(name, how);
  check_lu_band(name, widths, lu, as_batch(pivots));
  check_along_band(name, lu, "B", b, b.extent(1));
  run_free_teams<N>(
      exec, name,
      checked_run(name, {{"the band", lu}, {"pivots", as_batch(pivots)}, {"B", b}}, status),
      needs_of_band(lu, b.extent(1)),
      banded_lu_solve_routine<N>{how, widths.lower, members_of(lu), members_of(as_batch(pivots)),
                                 members_of(b)});
}

template <class T, class Space>
void batched_kernels<T, Space>::banded_cholesky_factor(const exec_type& exec, triangle half,
                                                       output band, statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::banded_cholesky_factor";
  check_choices(name, half);
  check_band(name, band);
  run_free_teams<N>(exec, name, checked_run(name, {{"the band", band}}, status),
                    needs_of_band(band, band.extent(0) - 1),
                    banded_cholesky_factor_routine<N>{half, members_of(band)});
}

template <class T, class Space>
void batched_kernels<T, Space>::banded_cholesky_solve(const exec_type& exec, triangle half,
                                                      input factor, output b, statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::banded_cholesky_solve";
  check_choices(name, half);
  check_band(name, factor);
  check_along_band(name, factor, "B", b, b.extent(1));
  run_free_teams<N>(exec, name, checked_run(name, {{"the band", factor}, {"B", b}}, status),
                    needs_of_band(factor, b.extent(1)),
                    banded_cholesky_solve_routine<N>{half, members_of(factor), members_of(b)});
}

template <class T, class Space>
void batched_kernels<T, Space>::tridiagonal_factor(const exec_type& exec, input lower,
                                                   input diagonal, input upper, output lu,
                                                   matrix_view<std::int32_t, Space> pivots,
                                                   statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::tridiagonal_factor";
  check_diagonals(name, lower, diagonal, upper);
  check_lu_band(name, {1, 1}, lu, as_batch(pivots));
  check_along_band(name, lu, "diagonal", diagonal);
  const batch_run run = checked_run(name,
                                    {{"lower", lower},
                                     {"diagonal", diagonal},
                                     {"upper", upper},
                                     {"pivots", as_batch(pivots)},
                                     {"the band", lu}},
                                    status);
  run_free_teams<N>(
      exec, name, run, needs_of_band(lu, 1),
      tridiagonal_factor_routine<N>{members_of(lower),
                                    members_of(diagonal),
                                    members_of(upper),
                                    {1, members_of(lu), members_of(as_batch(pivots))}});
}

}  // namespace kernels::detail
