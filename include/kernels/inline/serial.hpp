// The routines of kernels::batched for one matrix and one thread, to call from your own kernel or
// from host code. They take views, check no shapes, and work in any scalar type, built or not.
#pragma once

#include <complex>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <kernels/core/built.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/small_factors.hpp>
#include <kernels/inline/detail/device_complex.hpp>

namespace kernels {
namespace detail {

template <class T>
struct computed_as {
  using type = T;
};
template <class T>
struct computed_as<const T> {
  using type = const typename computed_as<T>::type;
};
#ifdef __CUDA_ARCH__
template <class Real>
struct computed_as<std::complex<Real>> {
  using type = device_complex<Real>;
};
#endif

template <class T, int Rank, class Space>
KERNELS_HOST_DEVICE tile<typename computed_as<T>::type> tile_of(const view<T, Rank, Space>& x) {
  static_assert(Rank <= 2, "pass one member of the batch: a.member(k)");
  return {reinterpret_cast<typename computed_as<T>::type*>(x.data()), x.extent(0),
          Rank == 1 ? 1 : x.extent(Rank - 1), x.stride(0), x.stride(Rank - 1)};
}

template <class T, class Number>
KERNELS_HOST_DEVICE typename computed_as<T>::type number_as(const Number& number) {
  real_t<T> parts[2] = {};
  if constexpr (std::is_arithmetic_v<Number>) {
    parts[0] = static_cast<real_t<T>>(number);
  } else {
    static_assert(sizeof(Number) == sizeof(T) && is_complex<T>,
                  "a coefficient is real, or has the matrix's scalar type");
    memcpy(parts, &number, sizeof(parts));
  }
  if constexpr (is_complex<T>) {
    return {parts[0], parts[1]};
  } else {
    return parts[0];
  }
}

}  // namespace detail

namespace serial {

/// Finds the Givens rotation (c, s) that takes the numbers (a, b) to (r, 0), and applies it.
template <class T>
KERNELS_HOST_DEVICE void rotg(T& a, T& b, real_t<T>& c, T& s) {
  using number = typename detail::computed_as<T>::type;
  const auto found =
      detail::make_rotation(reinterpret_cast<number&>(a), reinterpret_cast<number&>(b));
  reinterpret_cast<number&>(a) = found.r;
  reinterpret_cast<number&>(b) = number{};
  reinterpret_cast<number&>(s) = found.s;
  c = found.c;
}

/// C = alpha·A·B + beta·C, with A and B in their modes.
template <class Alpha, class A, class B, class Beta, class C>
KERNELS_HOST_DEVICE void gemm(mode a_mode, mode b_mode, const Alpha& alpha, const A& a, const B& b,
                              const Beta& beta, const C& c) {
  using namespace detail;
  multiply(lone_thread{}, number_as<value_of<C>>(alpha), in_mode(a_mode, tile_of(a)),
           in_mode(b_mode, tile_of(b)), number_as<value_of<C>>(beta), tile_of(c));
}

template <class Alpha, class A, class B, class Beta, class C>
KERNELS_HOST_DEVICE void gemm(const Alpha& alpha, const A& a, const B& b, const Beta& beta,
                              const C& c) {
  serial::gemm(mode::plain, mode::plain, alpha, a, b, beta, c);
}

/// y = alpha·A·x + beta·y, with A in its mode.
template <class Alpha, class A, class X, class Beta, class Y>
KERNELS_HOST_DEVICE void gemv(mode how, const Alpha& alpha, const A& a, const X& x,
                              const Beta& beta, const Y& y) {
  serial::gemm(how, mode::plain, alpha, a, x, beta, y);
}

template <class Alpha, class A, class X, class Beta, class Y>
KERNELS_HOST_DEVICE void gemv(const Alpha& alpha, const A& a, const X& x, const Beta& beta,
                              const Y& y) {
  serial::gemv(mode::plain, alpha, a, x, beta, y);
}

/// B = alpha·A⁻¹·B or alpha·B·A⁻¹, with triangular A in its mode.
template <class Alpha, class A, class B>
KERNELS_HOST_DEVICE member_status trsm(side where, triangle half, mode how, diagonal_kind diagonal,
                                       const Alpha& alpha, const A& a, const B& b) {
  using namespace detail;
  const bool is_left = where == side::left;
  return solve_triangular(
      lone_thread{}, number_as<value_of<B>>(alpha),
      triangle_of(tile_of(a), half, diagonal).in(how).in(is_left ? mode::plain : mode::transposed),
      is_left ? tile_of(b) : tile_of(b).transposed());
}

template <class A, class Pivots>
KERNELS_HOST_DEVICE member_status lu_factor(const A& a, const Pivots& pivots) {
  return detail::factor_lu(detail::lone_thread{}, detail::tile_of(a), detail::tile_of(pivots));
}

template <class A, class Pivots, class B>
KERNELS_HOST_DEVICE member_status lu_solve(mode how, const A& lu, const Pivots& pivots,
                                           const B& b) {
  using namespace detail;
  return solve_lu(lone_thread{}, how, tile_of(lu).read_only(), tile_of(pivots).read_only(),
                  tile_of(b));
}

template <class A, class Pivots, class B>
KERNELS_HOST_DEVICE member_status lu_solve(const A& lu, const Pivots& pivots, const B& b) {
  return serial::lu_solve(mode::plain, lu, pivots, b);
}

/// A = A⁻¹. `workspace` has one std::int32_t for each row.
template <class A, class Workspace>
KERNELS_HOST_DEVICE member_status inverse(const A& a, const Workspace& workspace) {
  return detail::invert(detail::lone_thread{}, detail::tile_of(a), detail::tile_of(workspace));
}

template <class A>
KERNELS_HOST_DEVICE member_status cholesky_factor(triangle half, const A& a) {
  return detail::factor_cholesky(detail::lone_thread{}, half, detail::tile_of(a));
}

template <class A, class B>
KERNELS_HOST_DEVICE member_status cholesky_solve(triangle half, const A& factor, const B& b) {
  using namespace detail;
  return solve_cholesky(lone_thread{}, half, tile_of(factor).read_only(), tile_of(b));
}

template <class A, class Tau>
KERNELS_HOST_DEVICE void qr_factor(const A& a, const Tau& tau) {
  detail::factor_qr(detail::lone_thread{}, detail::tile_of(a), detail::tile_of(tau));
}

template <class A, class Tau, class B>
KERNELS_HOST_DEVICE member_status qr_solve(const A& qr, const Tau& tau, const B& b) {
  using namespace detail;
  return solve_qr(lone_thread{}, tile_of(qr).read_only(), tile_of(tau).read_only(), tile_of(b));
}

template <class Lower, class Diagonal, class Upper, class B>
KERNELS_HOST_DEVICE member_status tridiagonal_solve(const Lower& lower, const Diagonal& diagonal,
                                                    const Upper& upper, const B& b) {
  using namespace detail;
  return solve_tridiagonal(tile_of(lower), tile_of(diagonal), tile_of(upper), tile_of(b));
}

}  // namespace serial
}  // namespace kernels
