// Reading and changing a CSR matrix's values, in the pattern that it has.
#pragma once

#include <cstdint>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/detail/matrix_plan.hpp>

namespace kernels {

/// As `nrm1`, `nrm2` and `nrm_inf`.
enum class norm_kind : int { one, two, infinity };

namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API edit_kernels {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using input = csr_view<const T, Space, Index, Offset>;
  using target = csr_view<T, Space, Index, Offset>;

  static void get_diagonal(const exec_type& exec, input a, vector_view<T, Space> d);
  static void row_sums(const exec_type& exec, input a, vector_view<T, Space> sums);
  static void row_norms(const exec_type& exec, norm_kind kind, input a,
                        vector_view<real_t<T>, Space> norms);
  static void scale_rows(const exec_type& exec, vector_view<const T, Space> d, target a);
  static void scale_columns(const exec_type& exec, vector_view<const T, Space> d, target a);
  static void sddmm(const exec_type& exec, mode x_mode, mode y_mode, T alpha,
                    matrix_view<const T, Space> x, matrix_view<const T, Space> y, T beta, target a);
  static void set_diagonal(const exec_type& exec, vector_view<const T, Space> d, target a);
  static void shift_diagonal(const exec_type& exec, T alpha, target a);
  static void impose_dirichlet(const exec_type& exec, vector_view<const Index, Space> rows,
                               vector_view<const T, Space> values, const T* diagonal, target a,
                               vector_view<T, Space> b);
};

template <class A>
using edit_kernels_for = family_for<edit_kernels, std::decay_t<A>>;
template <class A>
using values_in = vector_view<const value_of<A>, space_of<A>>;
template <class A>
using values_out = vector_view<value_of<A>, space_of<A>>;

}  // namespace detail

// These four do not wait, and check the indices as `spmv` does.

/// d has min(rows, cols) entries; one that A does not store is 0.
template <class A>
void get_diagonal(const detail::exec_of<A>& exec, const A& a, detail::values_out<A> d) {
  detail::edit_kernels_for<A>::get_diagonal(exec, a, d);
}

template <class A>
void row_sums(const detail::exec_of<A>& exec, const A& a, detail::values_out<A> sums) {
  detail::edit_kernels_for<A>::row_sums(exec, a, sums);
}

/// A = diag(d)·A.
template <class A>
void scale_rows(const detail::exec_of<A>& exec, detail::values_in<A> d, A&& a) {
  detail::edit_kernels_for<A>::scale_rows(exec, d, a);
}

/// A = A·diag(d).
template <class A>
void scale_columns(const detail::exec_of<A>& exec, detail::values_in<A> d, A&& a) {
  detail::edit_kernels_for<A>::scale_columns(exec, d, a);
}

// The others validate A, and wait. Those that write a diagonal entry refuse one that is not stored,
// before they write anything; `with_diagonal` adds it.

/// The sampled dense product: each entry that A stores becomes alpha·(X·Y)(i, j) + beta·A(i, j),
/// with X and Y in their modes. Of duplicates, the first takes the product.
template <class X, class Y, class A>
void sddmm(const detail::exec_of<A>& exec, mode x_mode, mode y_mode, detail::value_of<A> alpha,
           const X& x, const Y& y, detail::value_of<A> beta, A&& a) {
  detail::edit_kernels_for<A>::sddmm(exec, x_mode, y_mode, alpha, x, y, beta, a);
}

template <class X, class Y, class A>
void sddmm(const detail::exec_of<A>& exec, detail::value_of<A> alpha, const X& x, const Y& y,
           detail::value_of<A> beta, A&& a) {
  kernels::sddmm(exec, mode::plain, mode::plain, alpha, x, y, beta, a);
}

template <class A>
void row_norms(const detail::exec_of<A>& exec, norm_kind kind, const A& a,
               vector_view<real_t<detail::value_of<A>>, detail::space_of<A>> norms) {
  detail::edit_kernels_for<A>::row_norms(exec, kind, a, norms);
}

template <class A>
void set_diagonal(const detail::exec_of<A>& exec, detail::values_in<A> d, A&& a) {
  detail::edit_kernels_for<A>::set_diagonal(exec, d, a);
}

/// A = A + alpha·I.
template <class A>
void shift_diagonal(const detail::exec_of<A>& exec, detail::value_of<A> alpha, A&& a) {
  detail::edit_kernels_for<A>::shift_diagonal(exec, alpha, a);
}

/// Changes A·x = b so that x[rows[i]] = values[i]. Those rows and columns become zero but for the
/// diagonal, and what the columns contributed moves into b. The diagonal stays, so that the rows
/// keep their weight in a residual, unless it has cancelled: then it becomes the row's 1-norm. Of a
/// repeated row, the first counts. A row that an earlier call fixed is refused, unless its value is
/// the same and, if that is not 0, so is b.
template <class A>
void impose_dirichlet(const detail::exec_of<A>& exec, detail::indices_in<A> rows,
                      detail::values_in<A> values, A&& a, detail::values_out<A> b) {
  detail::edit_kernels_for<A>::impose_dirichlet(exec, rows, values, nullptr, a, b);
}
/// The same, with this on the diagonal of those rows. It must be finite, and not 0.
template <class A>
void impose_dirichlet(const detail::exec_of<A>& exec, detail::indices_in<A> rows,
                      detail::values_in<A> values, detail::value_of<A> diagonal, A&& a,
                      detail::values_out<A> b) {
  detail::edit_kernels_for<A>::impose_dirichlet(exec, rows, values, &diagonal, a, b);
}

}  // namespace kernels
