// Batches of small matrices. A batch is indexed (row, column, member), and one of vectors
// (row, member). An input with one member serves them all. Only `check` waits.
#pragma once

#include <cstdint>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>

namespace kernels {

template <class T, class Space>
using batch = array<T, 3, Space>;
template <class T, class Space>
using batch_view = view<T, 3, Space>;

namespace detail {

/// A batch as it is, and a batch of vectors as matrices of one column.
template <class X>
passed_view<element_of<X>, 3, space_of<X>> as_batch(X& given) {
  static_assert(rank_of<X> >= 2, "a batch of vectors is a matrix with a column for each member");
  constexpr int last = rank_of<X> - 1;
  auto&& x = as_own(given);
  return {batch_view<element_of<X>, space_of<X>>::strided(
      x.data(), {x.extent(0), last == 2 ? x.extent(1) : 1, x.extent(last)},
      {x.stride(0), last == 2 ? x.stride(1) : 0, x.stride(last)})};
}

/// The library's side of this header.
template <class T, class Space>
struct KERNELS_API batched_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;
  using input = batch_view<const T, Space>;
  using output = batch_view<T, Space>;
  using vectors = matrix_view<T, Space>;
  using reals = matrix_view<real_t<T>, Space>;
  using statuses = vector_view<member_status, Space>;

  static void gemm(const exec_type& exec, mode a_mode, mode b_mode, T alpha, input a, input b,
                   T beta, output c);
  static void gemv(const exec_type& exec, mode how, T alpha, input a, matrix_view<const T, Space> x,
                   T beta, vectors y);
  static void trsm(const exec_type& exec, side where, triangle half, mode how,
                   diagonal_kind diagonal, T alpha, input a, output b, statuses status);
  static void lu_factor(const exec_type& exec, output a, matrix_view<std::int32_t, Space> pivots,
                        statuses status);
  static void lu_solve(const exec_type& exec, mode how, input lu,
                       matrix_view<const std::int32_t, Space> pivots, output b, statuses status);
  static void inverse(const exec_type& exec, output a, statuses status);
  static void cholesky_factor(const exec_type& exec, triangle half, output a, statuses status);
  static void cholesky_solve(const exec_type& exec, triangle half, input factor, output b,
                             statuses status);
  static void qr_factor(const exec_type& exec, output a, vectors tau);
  static void qr_solve(const exec_type& exec, input qr, matrix_view<const T, Space> tau, output b,
                       statuses status);
  static void tridiagonal_solve(const exec_type& exec, vectors lower, vectors diagonal,
                                vectors upper, output b, statuses status);

  static void banded_lu_factor(const exec_type& exec, bandwidths widths, output band,
                               matrix_view<std::int32_t, Space> pivots, statuses status);
  static void banded_lu_solve(const exec_type& exec, mode how, bandwidths widths, input lu,
                              matrix_view<const std::int32_t, Space> pivots, output b,
                              statuses status);
  static void banded_cholesky_factor(const exec_type& exec, triangle half, output band,
                                     statuses status);
  static void banded_cholesky_solve(const exec_type& exec, triangle half, input factor, output b,
                                    statuses status);
  static void tridiagonal_factor(const exec_type& exec, input lower, input diagonal, input upper,
                                 output lu, matrix_view<std::int32_t, Space> pivots,
                                 statuses status);

  static void symmetric_eigen(const exec_type& exec, triangle half, input a, reals values,
                              bool with_vectors, output eigenvectors, statuses status);
  static void svd(const exec_type& exec, input a, reals values, bool with_vectors, output u,
                  output vh, statuses status);
};

template <class Space>
struct KERNELS_API status_checks {
  static_assert(require_space<Space>::value);
  static void check(const typename Space::exec& exec,
                    vector_view<const member_status, Space> status);
};

template <class A>
using batched_kernels_for = batched_kernels<value_of<A>, space_of<A>>;

}  // namespace detail

namespace batched {

/// C = alpha·A·B + beta·C, with A and B in their modes.
template <class A, class B, class C>
void gemm(const detail::exec_of<C>& exec, mode a_mode, mode b_mode, detail::value_of<C> alpha,
          const A& a, const B& b, detail::value_of<C> beta, C&& c) {
  detail::batched_kernels_for<C>::gemm(exec, a_mode, b_mode, alpha, a, b, beta, c);
}

template <class A, class B, class C>
void gemm(const detail::exec_of<C>& exec, detail::value_of<C> alpha, const A& a, const B& b,
          detail::value_of<C> beta, C&& c) {
  batched::gemm(exec, mode::plain, mode::plain, alpha, a, b, beta, c);
}

/// y = alpha·A·x + beta·y, with A in its mode.
template <class A, class X, class Y>
void gemv(const detail::exec_of<Y>& exec, mode how, detail::value_of<Y> alpha, const A& a,
          const X& x, detail::value_of<Y> beta, Y&& y) {
  detail::batched_kernels_for<Y>::gemv(exec, how, alpha, a, x, beta, y);
}

template <class A, class X, class Y>
void gemv(const detail::exec_of<Y>& exec, detail::value_of<Y> alpha, const A& a, const X& x,
          detail::value_of<Y> beta, Y&& y) {
  batched::gemv(exec, mode::plain, alpha, a, x, beta, y);
}

/// B = alpha·A⁻¹·B or alpha·B·A⁻¹, with triangular A in its mode. Here and in the solves with LU,
/// Cholesky and QR, a member that fails keeps its B.
template <class A, class B, class Status>
void trsm(const detail::exec_of<B>& exec, side where, triangle half, mode how,
          diagonal_kind diagonal, detail::value_of<B> alpha, const A& a, B&& b, Status&& status) {
  detail::batched_kernels_for<B>::trsm(exec, where, half, how, diagonal, alpha, a,
                                       detail::as_batch(b), status);
}

/// A = P·L·U in place, as `kernels::lu_factor`.
template <class A, class Pivots, class Status>
void lu_factor(const detail::exec_of<A>& exec, A&& a, Pivots&& pivots, Status&& status) {
  detail::batched_kernels_for<A>::lu_factor(exec, a, pivots, status);
}

/// B = A⁻¹·B, with A in its mode.
template <class A, class Pivots, class B, class Status>
void lu_solve(const detail::exec_of<B>& exec, mode how, const A& lu, const Pivots& pivots, B&& b,
              Status&& status) {
  detail::batched_kernels_for<B>::lu_solve(exec, how, lu, pivots, detail::as_batch(b), status);
}

template <class A, class Pivots, class B, class Status>
void lu_solve(const detail::exec_of<B>& exec, const A& lu, const Pivots& pivots, B&& b,
              Status&& status) {
  batched::lu_solve(exec, mode::plain, lu, pivots, b, status);
}

/// A = A⁻¹. A member that fails is lost.
template <class A, class Status>
void inverse(const detail::exec_of<A>& exec, A&& a, Status&& status) {
  detail::batched_kernels_for<A>::inverse(exec, a, status);
}

/// A = L·Lᴴ or Uᴴ·U, in that half of A.
template <class A, class Status>
void cholesky_factor(const detail::exec_of<A>& exec, triangle half, A&& a, Status&& status) {
  detail::batched_kernels_for<A>::cholesky_factor(exec, half, a, status);
}

/// B = A⁻¹·B.
template <class A, class B, class Status>
void cholesky_solve(const detail::exec_of<B>& exec, triangle half, const A& factor, B&& b,
                    Status&& status) {
  detail::batched_kernels_for<B>::cholesky_solve(exec, half, factor, detail::as_batch(b), status);
}

/// A = Q·R in place, as `kernels::qr_factor`. It cannot fail.
template <class A, class Tau>
void qr_factor(const detail::exec_of<A>& exec, A&& a, Tau&& tau) {
  detail::batched_kernels_for<A>::qr_factor(exec, a, tau);
}

/// For m × n A with m ≥ n, puts the X that minimises ‖A·X − B‖ into the first n rows of B.
template <class A, class Tau, class B, class Status>
void qr_solve(const detail::exec_of<B>& exec, const A& qr, const Tau& tau, B&& b, Status&& status) {
  detail::batched_kernels_for<B>::qr_solve(exec, qr, tau, detail::as_batch(b), status);
}

/// B = A⁻¹·B with pivoting, for A with n entries on its diagonal and n − 1 on each side. It
/// overwrites all three, and the B of a member that fails is lost.
template <class Lower, class Diagonal, class Upper, class B, class Status>
void tridiagonal_solve(const detail::exec_of<B>& exec, Lower&& lower, Diagonal&& diagonal,
                       Upper&& upper, B&& b, Status&& status) {
  detail::batched_kernels_for<B>::tridiagonal_solve(exec, lower, diagonal, upper,
                                                    detail::as_batch(b), status);
}

/// LU with pivoting, in LAPACK's band storage: A(i, j) is band(lower + upper + i − j, j). Of its
/// 2·lower + upper + 1 rows, the first `lower` need not be set.
template <class Band, class Pivots, class Status>
void banded_lu_factor(const detail::exec_of<Band>& exec, bandwidths widths, Band&& band,
                      Pivots&& pivots, Status&& status) {
  detail::batched_kernels_for<Band>::banded_lu_factor(exec, widths, band, pivots, status);
}

/// B = A⁻¹·B, with A in its mode. The widths are those that the factorisation took.
template <class Band, class Pivots, class B, class Status>
void banded_lu_solve(const detail::exec_of<B>& exec, mode how, bandwidths widths, const Band& lu,
                     const Pivots& pivots, B&& b, Status&& status) {
  detail::batched_kernels_for<B>::banded_lu_solve(exec, how, widths, lu, pivots,
                                                  detail::as_batch(b), status);
}

template <class Band, class Pivots, class B, class Status>
void banded_lu_solve(const detail::exec_of<B>& exec, bandwidths widths, const Band& lu,
                     const Pivots& pivots, B&& b, Status&& status) {
  batched::banded_lu_solve(exec, mode::plain, widths, lu, pivots, b, status);
}

/// Cholesky in LAPACK's band storage: the main diagonal is the first row of a lower half, and the
/// last row of an upper one.
template <class Band, class Status>
void banded_cholesky_factor(const detail::exec_of<Band>& exec, triangle half, Band&& band,
                            Status&& status) {
  detail::batched_kernels_for<Band>::banded_cholesky_factor(exec, half, band, status);
}

/// B = A⁻¹·B.
template <class Band, class B, class Status>
void banded_cholesky_solve(const detail::exec_of<B>& exec, triangle half, const Band& factor, B&& b,
                           Status&& status) {
  detail::batched_kernels_for<B>::banded_cholesky_solve(exec, half, factor, detail::as_batch(b),
                                                        status);
}

/// Keeps the diagonals, and puts their factors into the four rows of `lu`, for `banded_lu_solve`
/// with the widths {1, 1}.
template <class Lower, class Diagonal, class Upper, class Band, class Pivots, class Status>
void tridiagonal_factor(const detail::exec_of<Band>& exec, const Lower& lower,
                        const Diagonal& diagonal, const Upper& upper, Band&& lu, Pivots&& pivots,
                        Status&& status) {
  detail::batched_kernels_for<Band>::tridiagonal_factor(
      exec, detail::as_batch(lower), detail::as_batch(diagonal), detail::as_batch(upper), lu,
      pivots, status);
}

/// As `kernels::symmetric_eigen`, with a column of `values` for each member. Here and in `svd`, a
/// member that holds NaN or Inf fails: its values are NaN, and its vectors are not written.
template <class A, class Values, class Status>
void symmetric_eigen(const detail::exec_of<A>& exec, triangle half, const A& a, Values&& values,
                     Status&& status) {
  detail::batched_kernels_for<A>::symmetric_eigen(exec, half, a, values, false, {}, status);
}

/// `vectors` may be A itself.
template <class A, class Values, class Vectors, class Status>
void symmetric_eigen(const detail::exec_of<A>& exec, triangle half, const A& a, Values&& values,
                     Vectors&& vectors, Status&& status) {
  detail::batched_kernels_for<A>::symmetric_eigen(exec, half, a, values, true, vectors, status);
}

/// As `kernels::svd`, with a column of `values` for each member.
template <class A, class Values, class Status>
void svd(const detail::exec_of<A>& exec, const A& a, Values&& values, Status&& status) {
  detail::batched_kernels_for<A>::svd(exec, a, values, false, {}, {}, status);
}

/// `u` or `vh` may be A itself.
template <class A, class Values, class U, class Vh, class Status>
void svd(const detail::exec_of<A>& exec, const A& a, Values&& values, U&& u, Vh&& vh,
         Status&& status) {
  detail::batched_kernels_for<A>::svd(exec, a, values, true, u, vh, status);
}

/// Waits for `exec`, and throws a `singular_error` that names the first member that failed.
template <class Status>
void check(const detail::exec_of<Status>& exec, const Status& status) {
  detail::status_checks<detail::space_of<Status>>::check(exec, status);
}

}  // namespace batched
}  // namespace kernels
