// Products of dense matrices, in any layout and with any strides.
#pragma once

#include <type_traits>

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
struct KERNELS_API matrix_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using column = vector_view<const T, Space>;

  static void gemv(const exec_type& exec, mode how, T alpha, input a, column x, T beta,
                   vector_view<T, Space> y);
  static void gemm(const exec_type& exec, mode a_mode, mode b_mode, T alpha, input a, input b,
                   T beta, output c);
  static void ger(const exec_type& exec, bool conjugated, T alpha, column x, column y, output a);
  static void syr(const exec_type& exec, bool hermitian, triangle half, T alpha, column x,
                  output a);
  static void syr2(const exec_type& exec, bool hermitian, triangle half, T alpha, column x,
                   column y, output a);
  static void syrk(const exec_type& exec, bool hermitian, triangle half, mode how, T alpha, input a,
                   T beta, output c);
  static void trmm(const exec_type& exec, side where, triangle half, mode how,
                   diagonal_kind diagonal, T alpha, input a, output b);
  static void trsm(const exec_type& exec, side where, triangle half, mode how,
                   diagonal_kind diagonal, T alpha, input a, output b);
  static void transpose(const exec_type& exec, bool conjugated, input a, output b);
};

template <class A>
using matrix_kernels_for = matrix_kernels<value_of<A>, space_of<A>>;

}  // namespace detail

/// y = alpha·A·x + beta·y, with A in its mode.
template <class A, class X, class Y>
void gemv(const detail::exec_of<Y>& exec, mode how, detail::value_of<Y> alpha, const A& a,
          const X& x, detail::value_of<Y> beta, Y&& y) {
  detail::matrix_kernels_for<Y>::gemv(exec, how, alpha, a, x, beta, y);
}

template <class A, class X, class Y>
void gemv(const detail::exec_of<Y>& exec, detail::value_of<Y> alpha, const A& a, const X& x,
          detail::value_of<Y> beta, Y&& y) {
  kernels::gemv(exec, mode::plain, alpha, a, x, beta, y);
}

/// C = alpha·A·B + beta·C, with A and B in their modes.
template <class A, class B, class C>
void gemm(const detail::exec_of<C>& exec, mode a_mode, mode b_mode, detail::value_of<C> alpha,
          const A& a, const B& b, detail::value_of<C> beta, C&& c) {
  detail::matrix_kernels_for<C>::gemm(exec, a_mode, b_mode, alpha, detail::as_matrix(a),
                                      detail::as_matrix(b), beta, detail::as_matrix(c));
}

template <class A, class B, class C>
void gemm(const detail::exec_of<C>& exec, detail::value_of<C> alpha, const A& a, const B& b,
          detail::value_of<C> beta, C&& c) {
  kernels::gemm(exec, mode::plain, mode::plain, alpha, a, b, beta, c);
}

/// A = alpha·x·yᵀ + A.
template <class X, class Y, class A>
void ger(const detail::exec_of<A>& exec, detail::value_of<A> alpha, const X& x, const Y& y, A&& a) {
  detail::matrix_kernels_for<A>::ger(exec, false, alpha, x, y, a);
}

/// A = alpha·x·yᴴ + A.
template <class X, class Y, class A>
void gerc(const detail::exec_of<A>& exec, detail::value_of<A> alpha, const X& x, const Y& y,
          A&& a) {
  detail::matrix_kernels_for<A>::ger(exec, true, alpha, x, y, a);
}

/// A = alpha·x·xᵀ + A, in one half of A.
template <class X, class A>
void syr(const detail::exec_of<A>& exec, triangle half, detail::value_of<A> alpha, const X& x,
         A&& a) {
  detail::matrix_kernels_for<A>::syr(exec, false, half, alpha, x, a);
}

/// A = alpha·x·xᴴ + A, in one half of A. Here and in her2 and herk, the diagonal is left real.
template <class X, class A>
void her(const detail::exec_of<A>& exec, triangle half, detail::real_of<A> alpha, const X& x,
         A&& a) {
  detail::matrix_kernels_for<A>::syr(exec, true, half, alpha, x, a);
}

/// A = alpha·x·yᵀ + alpha·y·xᵀ + A, in one half of A.
template <class X, class Y, class A>
void syr2(const detail::exec_of<A>& exec, triangle half, detail::value_of<A> alpha, const X& x,
          const Y& y, A&& a) {
  detail::matrix_kernels_for<A>::syr2(exec, false, half, alpha, x, y, a);
}

/// A = alpha·x·yᴴ + conj(alpha)·y·xᴴ + A, in one half of A.
template <class X, class Y, class A>
void her2(const detail::exec_of<A>& exec, triangle half, detail::value_of<A> alpha, const X& x,
          const Y& y, A&& a) {
  detail::matrix_kernels_for<A>::syr2(exec, true, half, alpha, x, y, a);
}

/// C = alpha·B·Bᵀ + beta·C in one half of C, where B is A in its mode.
template <class A, class C>
void syrk(const detail::exec_of<C>& exec, triangle half, mode how, detail::value_of<C> alpha,
          const A& a, detail::value_of<C> beta, C&& c) {
  detail::matrix_kernels_for<C>::syrk(exec, false, half, how, alpha, a, beta, c);
}

/// C = alpha·B·Bᴴ + beta·C in one half of C, where B is A in its mode.
template <class A, class C>
void herk(const detail::exec_of<C>& exec, triangle half, mode how, detail::real_of<C> alpha,
          const A& a, detail::real_of<C> beta, C&& c) {
  detail::matrix_kernels_for<C>::syrk(exec, true, half, how, alpha, a, beta, c);
}

/// B = alpha·A·B or alpha·B·A, with triangular A in its mode. B may be a vector.
template <class A, class B>
void trmm(const detail::exec_of<B>& exec, side where, triangle half, mode how,
          diagonal_kind diagonal, detail::value_of<B> alpha, const A& a, B&& b) {
  detail::matrix_kernels_for<B>::trmm(exec, where, half, how, diagonal, alpha, a,
                                      detail::as_matrix(b));
}

/// B = alpha·A⁻¹·B or alpha·B·A⁻¹. Waits for `exec` to check a stored diagonal, and throws
/// `singular_error` at a zero.
template <class A, class B>
void trsm(const detail::exec_of<B>& exec, side where, triangle half, mode how,
          diagonal_kind diagonal, detail::value_of<B> alpha, const A& a, B&& b) {
  detail::matrix_kernels_for<B>::trsm(exec, where, half, how, diagonal, alpha, a,
                                      detail::as_matrix(b));
}

/// B = Aᵀ.
template <class A, class B>
void transpose(const detail::exec_of<B>& exec, const A& a, B&& b) {
  detail::matrix_kernels_for<B>::transpose(exec, false, a, b);
}

/// B = Aᴴ.
template <class A, class B>
void adjoint(const detail::exec_of<B>& exec, const A& a, B&& b) {
  detail::matrix_kernels_for<B>::transpose(exec, true, a, b);
}

}  // namespace kernels
