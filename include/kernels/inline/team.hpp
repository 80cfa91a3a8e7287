// The routines of kernels::batched for one matrix and a team of threads, inside your own kernel.
// A team is any object with `thread_rank()`, `size()` and `sync()`, such as a CUDA cooperative
// group.
//
// All threads of the team make each call, with the same arguments, and get the same result. They
// sync between their own reads or writes of an operand and a routine, which ends with a sync.
// The routines take views, check no shapes, and work in any scalar type, built or not.
#pragma once

#include <cmath>
#include <cstdint>

#include <kernels/core/modes.hpp>
#include <kernels/dense/detail/small_bands.hpp>
#include <kernels/dense/detail/small_spectra.hpp>
#include <kernels/inline/detail/small_operands.hpp>

namespace kernels {
namespace detail {

/// y(i, j) = entry(i, j), which may read y(i, j).
template <class Team, class T, class Entry>
KERNELS_HOST_DEVICE void assign_entries(Team team, tile<T> y, const Entry& entry) {
  team.sync();  // a coefficient may have come from y
  for (std::int64_t j = 0; j < y.cols; ++j) {
    for (std::int64_t i = team.rank; i < y.rows; i += team.size) y(i, j) = entry(i, j);
  }
  team.sync();
}

/// Each thread forms the whole sum, since a team has no other way to share one.
template <class T, class Team, class X, class Y>
KERNELS_HOST_DEVICE T team_dot(Team team, mode how, const X& x, const Y& y) {
  using number = typename computed_as<T>::type;
  number sum{};
  multiply(lone_thread{}, number{1}, in_mode(how, tile_of(x)), in_mode(mode::plain, tile_of(y)),
           number{}, tile<number>{&sum, 1, 1, 0, 0});
  team.sync();
  return reinterpret_cast<const T&>(sum);
}

}  // namespace detail

namespace team {

// The elementwise routines take vectors or matrices. An output may be one of the inputs.

template <class Team, class X, class Value>
KERNELS_HOST_DEVICE void fill(const Team& team, const X& x, const Value& value) {
  using namespace detail;
  assign_entries(team_of(team), tile_of(x),
                 [entry = number_as<value_of<X>>(value)](auto, auto) { return entry; });
}

template <class Team, class X, class Y>
KERNELS_HOST_DEVICE void copy(const Team& team, const X& x, const Y& y) {
  detail::assign_entries(detail::team_of(team), detail::tile_of(y), detail::tile_of(x));
}

/// y = alpha·x + beta·y. An operand whose coefficient is 0 is not read.
template <class Team, class Alpha, class X, class Beta, class Y>
KERNELS_HOST_DEVICE void axpby(const Team& team, const Alpha& alpha, const X& x, const Beta& beta,
                               const Y& y) {
  using namespace detail;
  const auto a = number_as<value_of<Y>>(alpha), b = number_as<value_of<Y>>(beta);
  const decltype(a) zero{};
  assign_entries(team_of(team), tile_of(y), [&](auto i, auto j) {
    return combine(a, a == zero ? zero : tile_of(x)(i, j), b, tile_of(y)(i, j));
  });
}

template <class Team, class Alpha, class X, class Y>
KERNELS_HOST_DEVICE void axpy(const Team& team, const Alpha& alpha, const X& x, const Y& y) {
  team::axpby(team, alpha, x, 1, y);
}

/// x = alpha·x. It always multiplies, so 0·NaN is NaN.
template <class Team, class Alpha, class X>
KERNELS_HOST_DEVICE void scal(const Team& team, const Alpha& alpha, const X& x) {
  using namespace detail;
  const auto factor = number_as<value_of<X>>(alpha);
  assign_entries(team_of(team), tile_of(x),
                 [&](auto i, auto j) { return factor * tile_of(x)(i, j); });
}

template <class Team, class X, class Y, class Z>
KERNELS_HOST_DEVICE void pointwise_product(const Team& team, const X& x, const Y& y, const Z& z) {
  using namespace detail;
  assign_entries(team_of(team), tile_of(z),
                 [&](auto i, auto j) { return tile_of(x)(i, j) * tile_of(y)(i, j); });
}

// The reductions take vectors.

/// Σ x[i]·y[i].
template <class Team, class X, class Y>
KERNELS_HOST_DEVICE detail::value_of<Y> dot(const Team& team, const X& x, const Y& y) {
  return detail::team_dot<detail::value_of<Y>>(detail::team_of(team), mode::transposed, x, y);
}

/// Σ conj(x[i])·y[i].
template <class Team, class X, class Y>
KERNELS_HOST_DEVICE detail::value_of<Y> dotc(const Team& team, const X& x, const Y& y) {
  return detail::team_dot<detail::value_of<Y>>(detail::team_of(team), mode::adjoint, x, y);
}

/// Without intermediate overflow or underflow.
template <class Team, class X>
KERNELS_HOST_DEVICE real_t<detail::value_of<X>> nrm2(const Team& team, const X& x) {
  using namespace detail;
  const auto entries = tile_of(x);
  real_t<value_of<X>> largest = 0;
  for (std::int64_t i = 0; i < entries.rows; ++i)
    largest = larger(largest, largest_part(entries(i)));
  const auto scale = scale_for_squares(largest);
  double squares = 0;
  for (std::int64_t i = 0; i < entries.rows; ++i) squares += squared_modulus(entries(i) * scale);
  team_of(team).sync();
  return static_cast<decltype(largest)>(std::sqrt(squares)) / scale;
}

/// C = alpha·A·B + beta·C, with A and B in their modes.
template <class Team, class Alpha, class A, class B, class Beta, class C>
KERNELS_HOST_DEVICE void gemm(const Team& team, mode a_mode, mode b_mode, const Alpha& alpha,
                              const A& a, const B& b, const Beta& beta, const C& c) {
  using namespace detail;
  multiply(team_of(team), number_as<value_of<C>>(alpha), in_mode(a_mode, tile_of(a)),
           in_mode(b_mode, tile_of(b)), number_as<value_of<C>>(beta), tile_of(c));
}

template <class Team, class Alpha, class A, class B, class Beta, class C>
KERNELS_HOST_DEVICE void gemm(const Team& team, const Alpha& alpha, const A& a, const B& b,
                              const Beta& beta, const C& c) {
  team::gemm(team, mode::plain, mode::plain, alpha, a, b, beta, c);
}

/// y = alpha·A·x + beta·y, with A in its mode.
template <class Team, class Alpha, class A, class X, class Beta, class Y>
KERNELS_HOST_DEVICE void gemv(const Team& team, mode how, const Alpha& alpha, const A& a,
                              const X& x, const Beta& beta, const Y& y) {
  team::gemm(team, how, mode::plain, alpha, a, x, beta, y);
}

template <class Team, class Alpha, class A, class X, class Beta, class Y>
KERNELS_HOST_DEVICE void gemv(const Team& team, const Alpha& alpha, const A& a, const X& x,
                              const Beta& beta, const Y& y) {
  team::gemv(team, mode::plain, alpha, a, x, beta, y);
}

/// B = alpha·A⁻¹·B or alpha·B·A⁻¹, with triangular A in its mode.
template <class Team, class Alpha, class A, class B>
KERNELS_HOST_DEVICE member_status trsm(const Team& team, side where, triangle half, mode how,
                                       diagonal_kind diagonal, const Alpha& alpha, const A& a,
                                       const B& b) {
  using namespace detail;
  const bool is_left = where == side::left;
  return solve_triangular(
      team_of(team), number_as<value_of<B>>(alpha),
      triangle_of(tile_of(a), half, diagonal).in(how).in(is_left ? mode::plain : mode::transposed),
      is_left ? tile_of(b) : tile_of(b).transposed());
}

template <class Team, class A, class Pivots>
KERNELS_HOST_DEVICE member_status lu_factor(const Team& team, const A& a, const Pivots& pivots) {
  return detail::factor_lu(detail::team_of(team), detail::tile_of(a), detail::tile_of(pivots));
}

template <class Team, class A, class Pivots, class B>
KERNELS_HOST_DEVICE member_status lu_solve(const Team& team, mode how, const A& lu,
                                           const Pivots& pivots, const B& b) {
  using namespace detail;
  return solve_lu(team_of(team), how, tile_of(lu).read_only(), tile_of(pivots).read_only(),
                  tile_of(b));
}

template <class Team, class A, class Pivots, class B>
KERNELS_HOST_DEVICE member_status lu_solve(const Team& team, const A& lu, const Pivots& pivots,
                                           const B& b) {
  return team::lu_solve(team, mode::plain, lu, pivots, b);
}

/// A = A⁻¹. `workspace` has one std::int32_t for each row.
template <class Team, class A, class Workspace>
KERNELS_HOST_DEVICE member_status inverse(const Team& team, const A& a,
                                          const Workspace& workspace) {
  return detail::invert(detail::team_of(team), detail::tile_of(a), detail::tile_of(workspace));
}

template <class Team, class A>
KERNELS_HOST_DEVICE member_status cholesky_factor(const Team& team, triangle half, const A& a) {
  return detail::factor_cholesky(detail::team_of(team), half, detail::tile_of(a));
}

template <class Team, class A, class B>
KERNELS_HOST_DEVICE member_status cholesky_solve(const Team& team, triangle half, const A& factor,
                                                 const B& b) {
  using namespace detail;
  return solve_cholesky(team_of(team), half, tile_of(factor).read_only(), tile_of(b));
}

template <class Team, class A, class Tau>
KERNELS_HOST_DEVICE void qr_factor(const Team& team, const A& a, const Tau& tau) {
  detail::factor_qr(detail::team_of(team), detail::tile_of(a), detail::tile_of(tau));
}

template <class Team, class A, class Tau, class B>
KERNELS_HOST_DEVICE member_status qr_solve(const Team& team, const A& qr, const Tau& tau,
                                           const B& b) {
  using namespace detail;
  return solve_qr(team_of(team), tile_of(qr).read_only(), tile_of(tau).read_only(), tile_of(b));
}

template <class Team, class Band, class Pivots>
KERNELS_HOST_DEVICE member_status banded_lu_factor(const Team& team, bandwidths widths,
                                                   const Band& band, const Pivots& pivots) {
  using namespace detail;
  return factor_banded_lu(team_of(team), widths.lower, tile_of(band), tile_of(pivots));
}

template <class Team, class Band, class Pivots, class B>
KERNELS_HOST_DEVICE member_status banded_lu_solve(const Team& team, mode how, bandwidths widths,
                                                  const Band& lu, const Pivots& pivots,
                                                  const B& b) {
  using namespace detail;
  return solve_banded_lu(team_of(team), how, widths.lower, tile_of(lu).read_only(),
                         tile_of(pivots).read_only(), tile_of(b));
}

template <class Team, class Band, class Pivots, class B>
KERNELS_HOST_DEVICE member_status banded_lu_solve(const Team& team, bandwidths widths,
                                                  const Band& lu, const Pivots& pivots,
                                                  const B& b) {
  return team::banded_lu_solve(team, mode::plain, widths, lu, pivots, b);
}

template <class Team, class Band>
KERNELS_HOST_DEVICE member_status banded_cholesky_factor(const Team& team, triangle half,
                                                         const Band& band) {
  return detail::factor_banded_cholesky(detail::team_of(team), half, detail::tile_of(band));
}

template <class Team, class Band, class B>
KERNELS_HOST_DEVICE member_status banded_cholesky_solve(const Team& team, triangle half,
                                                        const Band& factor, const B& b) {
  using namespace detail;
  return solve_banded_cholesky(team_of(team), half, tile_of(factor).read_only(), tile_of(b));
}

/// Overwrites A with its eigenvectors. `workspace` is a vector of 3·n reals.
template <class Team, class A, class Values, class Workspace>
KERNELS_HOST_DEVICE member_status symmetric_eigen(const Team& team, triangle half, const A& a,
                                                  const Values& values,
                                                  const Workspace& workspace) {
  using namespace detail;
  return diagonalize(team_of(team), half, tile_of(a), true, tile_of(values),
                     columns_of(workspace, a.extent(0), eigen_work_columns));
}

/// For m × n A with m ≥ n. Overwrites A with U. `workspace` is a vector of 5·n reals.
template <class Team, class A, class Values, class Vh, class Workspace>
KERNELS_HOST_DEVICE member_status svd(const Team& team, const A& a, const Values& values,
                                      const Vh& vh, const Workspace& workspace) {
  using namespace detail;
  return decompose_singular(team_of(team), tile_of(a), tile_of(values), tile_of(vh),
                            columns_of(workspace, a.extent(1), svd_work_columns));
}

}  // namespace team
}  // namespace kernels
