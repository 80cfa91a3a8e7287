// Batched factors and solves in band storage.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kernels/dense/detail/small_bands.hpp>

#include "dense/batched/batch_checks.hpp"
#include "dense/batched/free_teams.hpp"

namespace kernels::impl::dense {

/// Puts three diagonals into the storage of a banded LU.
template <class Team, class T>
KERNELS_HOST_DEVICE void pack_diagonals(Team team, tile<const T> lower, tile<const T> diagonal,
                                        tile<const T> upper, tile<T> band) {
  KERNELS_ROLLED
  for (std::int64_t j = team.rank; j < band.cols; j += team.size) {
    band(0, j) = T{};
    band(1, j) = j > 0 ? upper(j - 1) : T{};
    band(2, j) = diagonal(j);
    band(3, j) = j + 1 < band.cols ? lower(j) : T{};
  }
  team.sync();
}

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
  const batch_run run =
      checked_run(name, {{"pivots", as_batch(pivots)}, {"the band", band}}, status);
  const auto bands = members_of(band);
  const auto exchanges = members_of(as_batch(pivots));
  const auto routine = [=] KERNELS_ON_BACKEND(free_team team, std::int64_t k, N* /*workspace*/) {
    return factor_banded_lu(team, widths.lower, bands.member(k), exchanges.member(k));
  };
  run_free_teams<N>(exec, name, run, needs_of_band(band, widths.lower), routine);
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
  const batch_run run =
      checked_run(name, {{"the band", lu}, {"pivots", as_batch(pivots)}, {"B", b}}, status);
  const auto bands = members_of(lu);
  const auto exchanges = members_of(as_batch(pivots));
  const auto sides = members_of(b);
  const auto routine = [=] KERNELS_ON_BACKEND(free_team team, std::int64_t k, N* /*workspace*/) {
    return solve_banded_lu(team, how, widths.lower, bands.member(k), exchanges.member(k),
                           sides.member(k));
  };
  run_free_teams<N>(exec, name, run, needs_of_band(lu, b.extent(1)), routine);
}

template <class T, class Space>
void batched_kernels<T, Space>::banded_cholesky_factor(const exec_type& exec, triangle half,
                                                       output band, statuses status) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "batched::banded_cholesky_factor";
  check_choices(name, half);
  check_band(name, band);
  const batch_run run = checked_run(name, {{"the band", band}}, status);
  const auto bands = members_of(band);
  const auto routine = [=] KERNELS_ON_BACKEND(free_team team, std::int64_t k, N* /*workspace*/) {
    return factor_banded_cholesky(team, half, bands.member(k));
  };
  run_free_teams<N>(exec, name, run, needs_of_band(band, band.extent(0) - 1), routine);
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
  const batch_run run = checked_run(name, {{"the band", factor}, {"B", b}}, status);
  const auto bands = members_of(factor);
  const auto sides = members_of(b);
  const auto routine = [=] KERNELS_ON_BACKEND(free_team team, std::int64_t k, N* /*workspace*/) {
    return solve_banded_cholesky(team, half, bands.member(k), sides.member(k));
  };
  run_free_teams<N>(exec, name, run, needs_of_band(factor, b.extent(1)), routine);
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
  const auto below = members_of(lower), middle = members_of(diagonal), above = members_of(upper);
  const auto bands = members_of(lu);
  const auto exchanges = members_of(as_batch(pivots));
  const auto routine = [=] KERNELS_ON_BACKEND(free_team team, std::int64_t k, N* /*workspace*/) {
    pack_diagonals(team, below.member(k), middle.member(k), above.member(k), bands.member(k));
    return factor_banded_lu(team, std::int64_t{1}, bands.member(k), exchanges.member(k));
  };
  run_free_teams<N>(exec, name, run, needs_of_band(lu, 1), routine);
}

}  // namespace kernels::detail
