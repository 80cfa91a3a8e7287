// Factorisations of one dense matrix, by LAPACK on the host and cuSOLVER on a GPU. Each call waits
// for `exec`. A right-hand side is a vector or a matrix.
#pragma once

#include <cstdint>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>

namespace kernels {
namespace detail {

/// The library's side of this header.
template <class T, class Space>
struct KERNELS_API factor_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using factors = vector_view<const T, Space>;
  using reals = vector_view<real_t<T>, Space>;

  static void lu_factor(const exec_type& exec, output a, vector_view<std::int32_t, Space> pivots);
  static void lu_solve(const exec_type& exec, mode how, input lu,
                       vector_view<const std::int32_t, Space> pivots, output b);
  static void cholesky_factor(const exec_type& exec, triangle half, output a);
  static void cholesky_solve(const exec_type& exec, triangle half, input factor, output b);
  static void qr_factor(const exec_type& exec, output a, vector_view<T, Space> tau);
  static void qr_multiply(const exec_type& exec, mode how, input qr, factors tau, output b);
  static void qr_form_q(const exec_type& exec, input qr, factors tau, output q);
  static void qr_solve(const exec_type& exec, input qr, factors tau, output b);
  static void least_squares(const exec_type& exec, input a, input b, output x);
  static void triangular_inverse(const exec_type& exec, triangle half, diagonal_kind diagonal,
                                 output a);
  static void svd(const exec_type& exec, input a, reals values, bool with_vectors, output u,
                  output vh);
  static void symmetric_eigen(const exec_type& exec, triangle half, input a, reals values,
                              bool with_vectors, output vectors);
  static void generalized_eigen(const exec_type& exec, triangle half, input a, input b,
                                reals values, bool with_vectors, output vectors);
};

template <class A>
using factor_kernels_for = factor_kernels<value_of<A>, space_of<A>>;

}  // namespace detail

/// A = P·L·U in place. Step k exchanges row k with row pivots[k], counted from 0. At a zero pivot
/// it finishes, and then throws `singular_error`.
template <class A, class Pivots>
void lu_factor(const detail::exec_of<A>& exec, A&& a, Pivots&& pivots) {
  detail::factor_kernels_for<A>::lu_factor(exec, a, pivots);
}

/// B = A⁻¹·B, with A in its mode.
template <class A, class Pivots, class B>
void lu_solve(const detail::exec_of<B>& exec, mode how, const A& lu, const Pivots& pivots, B&& b) {
  detail::factor_kernels_for<B>::lu_solve(exec, how, lu, pivots, detail::as_matrix(b));
}

template <class A, class Pivots, class B>
void lu_solve(const detail::exec_of<B>& exec, const A& lu, const Pivots& pivots, B&& b) {
  kernels::lu_solve(exec, mode::plain, lu, pivots, b);
}

/// A = L·Lᴴ or Uᴴ·U, in that half of A. Throws `singular_error` unless A is positive definite.
template <class A>
void cholesky_factor(const detail::exec_of<A>& exec, triangle half, A&& a) {
  detail::factor_kernels_for<A>::cholesky_factor(exec, half, a);
}

/// B = A⁻¹·B.
template <class A, class B>
void cholesky_solve(const detail::exec_of<B>& exec, triangle half, const A& factor, B&& b) {
  detail::factor_kernels_for<B>::cholesky_solve(exec, half, factor, detail::as_matrix(b));
}

/// A = Q·R in place: R above, and Q as LAPACK's reflectors below and in `tau`.
template <class A, class Tau>
void qr_factor(const detail::exec_of<A>& exec, A&& a, Tau&& tau) {
  detail::factor_kernels_for<A>::qr_factor(exec, a, tau);
}

/// B = Q·B, with the square Q in its mode.
template <class A, class Tau, class B>
void qr_multiply(const detail::exec_of<B>& exec, mode how, const A& qr, const Tau& tau, B&& b) {
  detail::factor_kernels_for<B>::qr_multiply(exec, how, qr, tau, detail::as_matrix(b));
}

/// The first columns of Q, as many as `q` has. `q` may be `qr` itself.
template <class A, class Tau, class Q>
void qr_form_q(const detail::exec_of<Q>& exec, const A& qr, const Tau& tau, Q&& q) {
  detail::factor_kernels_for<Q>::qr_form_q(exec, qr, tau, q);
}

/// For m × n A with m ≥ n, puts the X that minimises ‖A·X − B‖ into the first n rows of B.
/// Throws `singular_error` if A's columns are dependent but for rounding.
template <class A, class Tau, class B>
void qr_solve(const detail::exec_of<B>& exec, const A& qr, const Tau& tau, B&& b) {
  detail::factor_kernels_for<B>::qr_solve(exec, qr, tau, detail::as_matrix(b));
}

/// The X that minimises ‖A·X − B‖, and of those the shortest, for A of any shape and rank.
template <class A, class B, class X>
void least_squares(const detail::exec_of<X>& exec, const A& a, const B& b, X&& x) {
  detail::factor_kernels_for<X>::least_squares(exec, a, detail::as_matrix(b), detail::as_matrix(x));
}

/// A = A⁻¹, in that half of A.
template <class A>
void triangular_inverse(const detail::exec_of<A>& exec, triangle half, diagonal_kind diagonal,
                        A&& a) {
  detail::factor_kernels_for<A>::triangular_inverse(exec, half, diagonal, a);
}

/// The k = min(m, n) singular values of m × n A, the largest first.
template <class A, class Values>
void svd(const detail::exec_of<A>& exec, const A& a, Values&& values) {
  detail::factor_kernels_for<A>::svd(exec, a, values, false, {}, {});
}

/// A = U·diag(values)·Vᴴ, with m × k `u` and k × n `vh`.
template <class A, class Values, class U, class Vh>
void svd(const detail::exec_of<A>& exec, const A& a, Values&& values, U&& u, Vh&& vh) {
  detail::factor_kernels_for<A>::svd(exec, a, values, true, u, vh);
}

/// The eigenvalues of real symmetric or complex Hermitian A, the least first, from one half of A.
template <class A, class Values>
void symmetric_eigen(const detail::exec_of<A>& exec, triangle half, const A& a, Values&& values) {
  detail::factor_kernels_for<A>::symmetric_eigen(exec, half, a, values, false, {});
}

/// Also orthonormal eigenvectors, as columns. `vectors` may be A itself.
template <class A, class Values, class Vectors>
void symmetric_eigen(const detail::exec_of<A>& exec, triangle half, const A& a, Values&& values,
                     Vectors&& vectors) {
  detail::factor_kernels_for<A>::symmetric_eigen(exec, half, a, values, true, vectors);
}

/// The eigenvalues of A·x = λ·B·x, the least first, from that half of each. Both are Hermitian.
/// Throws `singular_error` unless B is positive definite.
template <class A, class B, class Values>
void generalized_eigen(const detail::exec_of<A>& exec, triangle half, const A& a, const B& b,
                       Values&& values) {
  detail::factor_kernels_for<A>::generalized_eigen(exec, half, a, b, values, false, {});
}

/// Also eigenvectors, as columns that are orthonormal in B. `vectors` may be A or B itself.
template <class A, class B, class Values, class Vectors>
void generalized_eigen(const detail::exec_of<A>& exec, triangle half, const A& a, const B& b,
                       Values&& values, Vectors&& vectors) {
  detail::factor_kernels_for<A>::generalized_eigen(exec, half, a, b, values, true, vectors);
}

}  // namespace kernels
