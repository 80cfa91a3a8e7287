// The entries of <kernels/dense/matrix.hpp>, for both backends.
#pragma once

#include <kernels/dense/matrix.hpp>

#include "dense/matrix/gemm.hpp"
#include "dense/matrix/pivot_checks.hpp"
#include "dense/operand_checks.hpp"

namespace kernels::impl::dense {

template <class T, class Space>
product_result<native_t<T, Space>> result_in(T alpha, T beta, matrix_view<T, Space> c,
                                             region part = region::whole, bool hermitian = false) {
  using N = native_t<T, Space>;
  return {scalar_cast<N>(alpha), scalar_cast<N>(beta), native(c), part,
          complex_number<T> && hermitian};
}

template <class T, class Space>
void check_rank_update(const char* operation, vector_view<const T, Space> x,
                       vector_view<const T, Space> y, matrix_view<T, Space> a) {
  check_operand(operation, "A", a);
  check_shaped(operation, "A", a, "x", x, a.extent(0));
  check_shaped(operation, "A", a, "y", y, a.extent(1));
  check_disjoint(operation, "x", x, "A", a);
  check_disjoint(operation, "y", y, "A", a);
}

template <class T, class Space>
void update_half(const typename Space::exec& exec, const char* operation, bool hermitian,
                 bool is_rank_two, triangle half, T alpha, vector_view<const T, Space> x,
                 vector_view<const T, Space> y, matrix_view<T, Space> a) {
  check_choices(operation, half);
  check_square_operand(operation, a);
  check_rank_update(operation, x, y, a);
  update_rank(
      exec, operation,
      rank_update_term<native_t<T, Space>>{{result_in(alpha, T{1}, a, region_of(half), hermitian)},
                                           native(x),
                                           native(y),
                                           hermitian,
                                           is_rank_two});
}

template <class T, class Space>
void apply_triangular(const typename Space::exec& exec, const char* operation, triangular_task task,
                      side where, triangle half, mode how, diagonal_kind diagonal, T alpha,
                      matrix_view<const T, Space> a, matrix_view<T, Space> b) {
  check_choices(operation, where, half, how, diagonal);
  check_square_operand(operation, a);
  check_right_hand_side(operation, where, a, b);
  if (b.size() == 0) return;
  if (alpha == T{}) return scale_result(exec, operation, result_in(T{}, T{}, b));
  if (task == triangular_task::solve && diagonal == diagonal_kind::stored) {
    check_nonzero_diagonal(exec, operation, "A has a zero on its diagonal", native(a));
  }
  const mode turned = where == side::left ? mode::plain : mode::transposed;
  blas_triangular(exec, operation, task, scalar_cast<native_t<T, Space>>(alpha),
                  detail::triangle_of(native(a), half, diagonal).in(how).in(turned),
                  native(oriented(turned, b)));
}

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void matrix_kernels<T, Space>::gemv(const exec_type& exec, mode how, T alpha, input a, column x,
                                    T beta, vector_view<T, Space> y) {
  using namespace impl::dense;
  check_dense_product<input>("gemv", {"x", "y"}, how, mode::plain, a, as_matrix(x), as_matrix(y));
  impl::dense::multiply(exec, "gemv", in_mode(how, native(a)),
                        in_mode(mode::plain, native(as_matrix(x))),
                        result_in(alpha, beta, as_matrix(y)));
}

template <class T, class Space>
void matrix_kernels<T, Space>::gemm(const exec_type& exec, mode a_mode, mode b_mode, T alpha,
                                    input a, input b, T beta, output c) {
  using namespace impl::dense;
  check_dense_product("gemm", {"B", "C"}, a_mode, b_mode, a, b, c);
  impl::dense::multiply(exec, "gemm", in_mode(a_mode, native(a)), in_mode(b_mode, native(b)),
                        result_in(alpha, beta, c));
}

template <class T, class Space>
void matrix_kernels<T, Space>::ger(const exec_type& exec, bool conjugated, T alpha, column x,
                                   column y, output a) {
  using namespace impl::dense;
  const char* const name = conjugated ? "gerc" : "ger";
  check_rank_update(name, x, y, a);
  update_rank(exec, name,
              rank_update_term<native_t<T, Space>>{
                  {result_in(alpha, T{1}, a)}, native(x), native(y), conjugated, false});
}

template <class T, class Space>
void matrix_kernels<T, Space>::syr(const exec_type& exec, bool hermitian, triangle half, T alpha,
                                   column x, output a) {
  impl::dense::update_half(exec, hermitian ? "her" : "syr", hermitian, false, half, alpha, x, x, a);
}

template <class T, class Space>
void matrix_kernels<T, Space>::syr2(const exec_type& exec, bool hermitian, triangle half, T alpha,
                                    column x, column y, output a) {
  impl::dense::update_half(exec, hermitian ? "her2" : "syr2", hermitian, true, half, alpha, x, y,
                           a);
}

template <class T, class Space>
void matrix_kernels<T, Space>::syrk(const exec_type& exec, bool hermitian, triangle half, mode how,
                                    T alpha, input a, T beta, output c) {
  using namespace impl::dense;
  const char* const name = hermitian ? "herk" : "syrk";
  check_choices(name, half, how);
  check_operand(name, "A", a);
  const input factor = oriented(how, a);
  check_shaped(name, name_in(how, "A", "A transposed"), factor, "C", c, factor.extent(0),
               factor.extent(0));
  check_disjoint(name, "A", a, "C", c);
  const auto left = in_mode(how, native(a));
  impl::dense::multiply(exec, name, left, left.in(hermitian ? mode::adjoint : mode::transposed),
                        result_in(alpha, beta, c, region_of(half), hermitian));
}

template <class T, class Space>
void matrix_kernels<T, Space>::trmm(const exec_type& exec, side where, triangle half, mode how,
                                    diagonal_kind diagonal, T alpha, input a, output b) {
  impl::dense::apply_triangular(exec, "trmm", impl::dense::triangular_task::multiply, where, half,
                                how, diagonal, alpha, a, b);
}

template <class T, class Space>
void matrix_kernels<T, Space>::trsm(const exec_type& exec, side where, triangle half, mode how,
                                    diagonal_kind diagonal, T alpha, input a, output b) {
  impl::dense::apply_triangular(exec, "trsm", impl::dense::triangular_task::solve, where, half, how,
                                diagonal, alpha, a, b);
}

template <class T, class Space>
void matrix_kernels<T, Space>::transpose(const exec_type& exec, bool conjugated, input a,
                                         output b) {
  using namespace impl::dense;
  const char* const name = conjugated ? "adjoint" : "transpose";
  check_operand(name, "A", a);
  check_shaped(name, "A", a, "B", b, a.extent(1), a.extent(0));
  check_disjoint(name, "A", a, "B", b);
  copy_operand(exec, name, in_mode(conjugated ? mode::adjoint : mode::transposed, native(a)),
               native(b));
}

}  // namespace kernels::detail
