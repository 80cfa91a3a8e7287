// Elementwise kernels. Each takes vectors, or matrices column by column. A coefficient is a number,
// or a vector in the operands' space with one entry or one for each column.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>

namespace kernels {
namespace detail {

/// The library's side of this header, instantiated for each scalar and space that was built.
template <class T, class Space>
struct KERNELS_API vector_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using real_output = matrix_view<real_t<T>, Space>;
  using factor = const coefficient<T, Space>&;

  static void fill(const exec_type& exec, output x, factor value);
  static void swap(const exec_type& exec, output x, output y);
  static void scal(const exec_type& exec, factor alpha, output x);
  static void axpy(const exec_type& exec, factor alpha, input x, output y);
  static void axpby(const exec_type& exec, factor alpha, input x, factor beta, output y);
  static void waxpby(const exec_type& exec, factor alpha, input x, factor beta, input y, output w);
  static void axpbypcz(const exec_type& exec, factor alpha, input x, factor beta, input y,
                       factor gamma, output z);
  static void multi_axpy(const exec_type& exec, const coefficient<T, Space>* alphas,
                         std::int64_t alpha_count, const vector_view<const T, Space>* xs,
                         std::int64_t count, vector_view<T, Space> y);
  static void pointwise_product(const exec_type& exec, input x, input y, output z);
  static void pointwise_quotient(const exec_type& exec, input x, input y, output z);
  static void reciprocal(const exec_type& exec, input x, output y);
  static void abs(const exec_type& exec, input x, output y);
  static void abs_as_real(const exec_type& exec, input x, real_output y);
  static void rotg(const exec_type& exec, output a, output b, real_output c, output s);
  static void rot(const exec_type& exec, const coefficient<real_t<T>, Space>& c, factor s, output x,
                  output y);
};

template <class X>
using vector_kernels_for = vector_kernels<value_of<X>, space_of<X>>;
template <class X>
using coefficient_of = coefficient<value_of<X>, space_of<X>>;

}  // namespace detail

/// x = value.
template <class X>
void fill(const detail::exec_of<X>& exec, X&& x, const detail::coefficient_of<X>& value) {
  detail::vector_kernels_for<X>::fill(exec, detail::as_matrix(x), value);
}

/// Exchanges the entries of x and y.
template <class X, class Y>
// NOLINTNEXTLINE(bugprone-exception-escape): not the swap of two objects
void swap(const detail::exec_of<X>& exec, X&& x, Y&& y) {
  detail::vector_kernels_for<X>::swap(exec, detail::as_matrix(x), detail::as_matrix(y));
}

/// x = alpha·x. It always multiplies, so 0·NaN is NaN.
template <class X>
void scal(const detail::exec_of<X>& exec, const detail::coefficient_of<X>& alpha, X&& x) {
  detail::vector_kernels_for<X>::scal(exec, alpha, detail::as_matrix(x));
}

/// y = alpha·x + y. Here and below, an operand whose coefficient is 0 is not read.
template <class X, class Y>
void axpy(const detail::exec_of<Y>& exec, const detail::coefficient_of<Y>& alpha, const X& x,
          Y&& y) {
  detail::vector_kernels_for<Y>::axpy(exec, alpha, detail::as_matrix(x), detail::as_matrix(y));
}

/// y = alpha·x + beta·y.
template <class X, class Y>
void axpby(const detail::exec_of<Y>& exec, const detail::coefficient_of<Y>& alpha, const X& x,
           const detail::coefficient_of<Y>& beta, Y&& y) {
  detail::vector_kernels_for<Y>::axpby(exec, alpha, detail::as_matrix(x), beta,
                                       detail::as_matrix(y));
}

/// w = alpha·x + beta·y.
template <class X, class Y, class W>
void waxpby(const detail::exec_of<W>& exec, const detail::coefficient_of<W>& alpha, const X& x,
            const detail::coefficient_of<W>& beta, const Y& y, W&& w) {
  detail::vector_kernels_for<W>::waxpby(exec, alpha, detail::as_matrix(x), beta,
                                        detail::as_matrix(y), detail::as_matrix(w));
}

/// z = alpha·x + beta·y + gamma·z.
template <class X, class Y, class Z>
void axpbypcz(const detail::exec_of<Z>& exec, const detail::coefficient_of<Z>& alpha, const X& x,
              const detail::coefficient_of<Z>& beta, const Y& y,
              const detail::coefficient_of<Z>& gamma, Z&& z) {
  detail::vector_kernels_for<Z>::axpbypcz(exec, alpha, detail::as_matrix(x), beta,
                                          detail::as_matrix(y), gamma, detail::as_matrix(z));
}

/// y = y + Σ alphas[k]·xs[k], for separate vectors. For the columns of a matrix, use `gemv`.
template <class Y>
void multi_axpy(const detail::exec_of<Y>& exec,
                const detail::coefficient_list<detail::value_of<Y>, detail::space_of<Y>>& alphas,
                const detail::vector_list<detail::value_of<Y>, detail::space_of<Y>>& xs, Y&& y) {
  detail::vector_kernels_for<Y>::multi_axpy(
      exec, alphas.items.data(), static_cast<std::int64_t>(alphas.items.size()), xs.items.data(),
      static_cast<std::int64_t>(xs.items.size()), y);
}

/// z[i] = x[i]·y[i].
template <class X, class Y, class Z>
void pointwise_product(const detail::exec_of<Z>& exec, const X& x, const Y& y, Z&& z) {
  detail::vector_kernels_for<Z>::pointwise_product(exec, detail::as_matrix(x), detail::as_matrix(y),
                                                   detail::as_matrix(z));
}

/// z[i] = x[i] / y[i].
template <class X, class Y, class Z>
void pointwise_quotient(const detail::exec_of<Z>& exec, const X& x, const Y& y, Z&& z) {
  detail::vector_kernels_for<Z>::pointwise_quotient(exec, detail::as_matrix(x),
                                                    detail::as_matrix(y), detail::as_matrix(z));
}

/// y[i] = 1 / x[i].
template <class X, class Y>
void reciprocal(const detail::exec_of<Y>& exec, const X& x, Y&& y) {
  detail::vector_kernels_for<Y>::reciprocal(exec, detail::as_matrix(x), detail::as_matrix(y));
}

/// y[i] = |x[i]|, the modulus. For complex x, y may be real or complex.
template <class X, class Y>
void abs(const detail::exec_of<X>& exec, const X& x, Y&& y) {
  if constexpr (std::is_same_v<detail::value_of<X>, detail::value_of<Y>>) {
    detail::vector_kernels_for<X>::abs(exec, detail::as_matrix(x), detail::as_matrix(y));
  } else {
    detail::vector_kernels_for<X>::abs_as_real(exec, detail::as_matrix(x), detail::as_matrix(y));
  }
}

/// For each i, finds the rotation (c[i], s[i]) that takes (a[i], b[i]) to (r, 0), and applies it.
template <class A, class B, class C, class S>
void rotg(const detail::exec_of<A>& exec, A&& a, B&& b, C&& c, S&& s) {
  detail::vector_kernels_for<A>::rotg(exec, detail::as_matrix(a), detail::as_matrix(b),
                                      detail::as_matrix(c), detail::as_matrix(s));
}

/// (x, y) = (c·x + s·y, c·y − conj(s)·x), with c real.
template <class X, class Y>
void rot(const detail::exec_of<X>& exec,
         const detail::coefficient<detail::real_of<X>, detail::space_of<X>>& c,
         const detail::coefficient_of<X>& s, X&& x, Y&& y) {
  detail::vector_kernels_for<X>::rot(exec, c, s, detail::as_matrix(x), detail::as_matrix(y));
}

}  // namespace kernels
