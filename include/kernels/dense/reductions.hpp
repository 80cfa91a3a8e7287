// Reductions. Each returns a value for a vector and a std::vector for the columns of a matrix, and
// waits for `exec`. Given a `result`, a vector in the operands' space with one entry for each
// column, it writes there instead and does not wait.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>

namespace kernels {
namespace detail {

/// The library's side of this header.
template <class T, class Space>
struct KERNELS_API reduction_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;
  using input = matrix_view<const T, Space>;
  using scalars = destination<T, Space>;
  using reals = destination<real_t<T>, Space>;

  static void dot(const exec_type& exec, bool conjugated, input x, input y, scalars result);
  static void sum(const exec_type& exec, input x, scalars result);
  static void extreme(const exec_type& exec, bool greatest, input x, reals result);
  static void asum(const exec_type& exec, input x, reals result);
  static void iamax(const exec_type& exec, input x, destination<std::int64_t, Space> result);
  static void nrm1(const exec_type& exec, input x, reals result);
  static void nrm2(const exec_type& exec, input x, reals result);
  static void nrm_inf(const exec_type& exec, input x, reals result);
  static void nrm2_weighted(const exec_type& exec, input x, matrix_view<const real_t<T>, Space> w,
                            reals result);
  static void multi_dot(const exec_type& exec, bool conjugated,
                        const vector_view<const T, Space>* xs, std::int64_t count,
                        vector_view<const T, Space> y, scalars result);
  static void dot_nrm2(const exec_type& exec, bool conjugated, input x, input y, scalars dot,
                       reals norm);
};

template <class X>
using reduction_kernels_for = reduction_kernels<value_of<X>, space_of<X>>;

template <class List, class Y, class... Result>
auto multi_dot(const exec_of<Y>& exec, bool conjugated, const List& xs, const Y& y,
               Result&... result) {
  const auto count = static_cast<std::int64_t>(xs.items.size());
  const auto reduce = [&](auto to) {
    reduction_kernels_for<Y>::multi_dot(exec, conjugated, xs.items.data(), count, y, to);
  };
  return deliver_list<value_of<Y>, space_of<Y>>(count, reduce, result...);
}

template <class X, class Y>
auto dot_nrm2(const exec_of<X>& exec, bool conjugated, const X& x, const Y& y) {
  std::conditional_t<rank_of<X> == 1, real_of<X>, std::vector<real_of<X>>> norm{};
  auto dot = deliver<value_of<X>>(x, [&](auto to_dot) {
    norm = deliver<real_of<X>>(x, [&](auto to_norm) {
      reduction_kernels_for<X>::dot_nrm2(exec, conjugated, as_matrix(x), as_matrix(y), to_dot,
                                         to_norm);
    });
  });
  return std::pair(std::move(dot), std::move(norm));
}

template <class X, class Y>
void dot_nrm2(const exec_of<X>& exec, bool conjugated, const X& x, const Y& y,
              vector_view<value_of<X>, space_of<X>> dot,
              vector_view<real_of<X>, space_of<X>> norm) {
  reduction_kernels_for<X>::dot_nrm2(exec, conjugated, as_matrix(x), as_matrix(y), {dot, false},
                                     {norm, false});
}

}  // namespace detail

/// Σ x[i]·y[i], with no conjugate.
template <class X, class Y, class... Result>
auto dot(const detail::exec_of<X>& exec, const X& x, const Y& y, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::dot(exec, false, detail::as_matrix(x), detail::as_matrix(y),
                                          to);
  };
  return detail::deliver<detail::value_of<X>>(x, reduce, result...);
}

/// Σ conj(x[i])·y[i].
template <class X, class Y, class... Result>
auto dotc(const detail::exec_of<X>& exec, const X& x, const Y& y, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::dot(exec, true, detail::as_matrix(x), detail::as_matrix(y),
                                          to);
  };
  return detail::deliver<detail::value_of<X>>(x, reduce, result...);
}

/// Σ x[i].
template <class X, class... Result>
auto sum(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::sum(exec, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::value_of<X>>(x, reduce, result...);
}

/// The least entry; Inf if there is none.
template <class X, class... Result>
auto min(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  static_assert(std::is_floating_point_v<detail::value_of<X>>, "complex numbers have no order");
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::extreme(exec, false, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// The greatest entry; −Inf if there is none.
template <class X, class... Result>
auto max(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  static_assert(std::is_floating_point_v<detail::value_of<X>>, "complex numbers have no order");
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::extreme(exec, true, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// Σ |Re x[i]| + |Im x[i]|.
template <class X, class... Result>
auto asum(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::asum(exec, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// The first index of the largest |Re x[i]| + |Im x[i]|, or of a NaN; −1 if x is empty.
template <class X, class... Result>
auto iamax(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::iamax(exec, detail::as_matrix(x), to);
  };
  return detail::deliver<std::int64_t>(x, reduce, result...);
}

/// Σ |x[i]|.
template <class X, class... Result>
auto nrm1(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::nrm1(exec, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// √Σ |x[i]|², free of overflow and underflow on the way.
template <class X, class... Result>
auto nrm2(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::nrm2(exec, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// max |x[i]|.
template <class X, class... Result>
auto nrm_inf(const detail::exec_of<X>& exec, const X& x, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::nrm_inf(exec, detail::as_matrix(x), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// √Σ |w[i]·x[i]|², with real w. One vector w may serve all columns of x.
template <class X, class W, class... Result>
auto nrm2_weighted(const detail::exec_of<X>& exec, const X& x, const W& w, Result&&... result) {
  const auto reduce = [&](auto to) {
    detail::reduction_kernels_for<X>::nrm2_weighted(exec, detail::as_matrix(x),
                                                    detail::as_matrix(w), to);
  };
  return detail::deliver<detail::real_of<X>>(x, reduce, result...);
}

/// dot(xs[k], y) for separate vectors, as a std::vector. For a matrix's columns, use `gemv`.
template <class Y, class... Result>
auto multi_dot(const detail::exec_of<Y>& exec,
               const detail::vector_list<detail::value_of<Y>, detail::space_of<Y>>& xs, const Y& y,
               Result&&... result) {
  return detail::multi_dot(exec, false, xs, y, result...);
}

/// The same with dotc.
template <class Y, class... Result>
auto multi_dotc(const detail::exec_of<Y>& exec,
                const detail::vector_list<detail::value_of<Y>, detail::space_of<Y>>& xs, const Y& y,
                Result&&... result) {
  return detail::multi_dot(exec, true, xs, y, result...);
}

/// dot(x, y) and nrm2(y) in one pass: as a std::pair, or into two results.
template <class X, class Y, class... Results>
auto dot_nrm2(const detail::exec_of<X>& exec, const X& x, const Y& y, Results&&... results) {
  return detail::dot_nrm2(exec, false, x, y, results...);
}

/// The same with dotc.
template <class X, class Y, class... Results>
auto dotc_nrm2(const detail::exec_of<X>& exec, const X& x, const Y& y, Results&&... results) {
  return detail::dot_nrm2(exec, true, x, y, results...);
}

}  // namespace kernels
