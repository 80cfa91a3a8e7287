// The entries of <kernels/dense/factor.hpp>, for both backends.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kernels/dense/factor.hpp>

#include "dense/matrix/equilibrate.hpp"
#include "dense/matrix/factor_steps.hpp"
#include "dense/matrix/least_squares.hpp"
#include "dense/operand_checks.hpp"

namespace kernels::impl::dense {

template <class T, class Space>
using packed = column_major<native_t<T, Space>, typename Space::exec>;
template <class T, class Space>
using lapack_in = lapack<native_t<T, Space>, typename Space::exec>;

inline constexpr const char* singular_cause = "A is singular: it has a zero pivot";
inline constexpr const char* indefinite_cause =
    "A is not positive definite: it has no positive pivot";
inline constexpr const char* rank_cause =
    "A's columns are dependent, which least_squares allows: R is singular";

/// For the factors of A with `extra` beside them, and the B that a solve overwrites.
template <class A, class Extra, class B>
void check_solve(const char* operation, A a, const char* extra_name, Extra extra, B b) {
  check_beside(operation, a, extra_name, extra);
  check_right_hand_side(operation, side::left, a, b);
  check_disjoint(operation, extra_name, extra, "B", b);
}

/// The host's instance reports no fence, since it has finished anyway.
template <class Exec>
void finish(const Exec& exec, const char* operation) {
  if constexpr (!std::is_same_v<Exec, host_exec>) exec.fence(operation);
}

}  // namespace kernels::impl::dense

namespace kernels::detail {

template <class T, class Space>
void factor_kernels<T, Space>::lu_factor(const exec_type& exec, output a,
                                         vector_view<std::int32_t, Space> pivots) {
  using namespace impl::dense;
  const char* const name = "lu_factor";
  check_beside(name, a, "pivots", pivots);
  if (a.size() == 0) return;
  const packed<T, Space> lu(exec, name, native(a));
  const temporary<int, exec_type> from_one(exec, name, pivots.size());
  using scalar = native_t<T, Space>;
  const first_index poisoned = find_nan(exec, name, native(a));
  const int info = lapack_in<T, Space>(exec, name).getrf(lu, from_one.data());
  lu.store(native(a));
  // cuSOLVER's search for a pivot can lose a NaN, and a solve would then look right.
  if (const std::int64_t j = poisoned.index / lu.rows; poisoned.found())
    for_each(exec, name, 1, store_nan<scalar>{&native(a)(smaller(j, pivots.size() - 1), j)});
  reduce(exec, name, pivots.size(),
         shift_pivots{{from_one.data(), 1}, native(pivots), lu.rows, -1});
  if (info > 0) fail_singular(name, singular_cause, info - 1);
}

template <class T, class Space>
void factor_kernels<T, Space>::lu_solve(const exec_type& exec, mode how, input lu,
                                        vector_view<const std::int32_t, Space> pivots, output b) {
  using namespace impl::dense;
  const char* const name = "lu_solve";
  check_choices(name, how);
  check_square_operand(name, lu);
  check_solve(name, lu, "pivots", pivots, b);
  if (b.size() == 0) return;
  const std::int64_t n = pivots.size();
  const temporary<int, exec_type> from_one(exec, name, n);
  const first_index wrong =
      reduce(exec, name, n, shift_pivots{native(pivots), {from_one.data(), 1}, n, 1});
  if (wrong.found()) {
    fail(name, "pivots[", wrong.index,
         "] is not a row of A; they count from 0, as lu_factor gives them");
  }
  check_nonzero_diagonal(exec, name, singular_cause, native(lu));
  const bool is_conjugate = how == mode::conjugated;
  const packed<T, Space> factors(exec, name, in_mode(is_conjugate ? how : mode::plain, native(lu)));
  const packed<T, Space> x(exec, name, native(b));
  lapack_in<T, Space>(exec, name)
      .getrs(is_conjugate ? 'N' : letter_of(how), factors, from_one.data(), x);
  x.store(native(b));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::cholesky_factor(const exec_type& exec, triangle half, output a) {
  using namespace impl::dense;
  const char* const name = "cholesky_factor";
  check_choices(name, half);
  check_square_operand(name, a);
  if (a.size() == 0) return;
  // The factor of Aᵀ = conj(A) is the transpose of A's, so row-major A needs no copy.
  const bool turned = is_stored_by_rows(native(a));
  if (turned) a = a.transposed();
  const packed<T, Space> factor(exec, name, native(a));
  const int info = lapack_in<T, Space>(exec, name)
                       .potrf(letter_of_half((half == triangle::lower) != turned), factor);
  factor.store(native(a));
  // Some libraries let NaN through.
  const first_index bad = find_nonpositive_pivot(exec, name, native(input(a)));
  if (info > 0 || bad.found()) {
    fail_singular(name, indefinite_cause, info > 0 ? info - 1 : bad.index);
  }
}

template <class T, class Space>
void factor_kernels<T, Space>::cholesky_solve(const exec_type& exec, triangle half, input factor,
                                              output b) {
  using namespace impl::dense;
  const char* const name = "cholesky_solve";
  check_choices(name, half);
  check_square_operand(name, factor);
  check_right_hand_side(name, side::left, factor, b);
  if (b.size() == 0) return;
  const first_index bad = find_nonpositive_pivot(exec, name, native(factor));
  if (bad.found()) fail_singular(name, indefinite_cause, bad.index);
  const packed<T, Space> a(exec, name, in_mode(mode::plain, native(factor)));
  const packed<T, Space> x(exec, name, native(b));
  lapack_in<T, Space>(exec, name).potrs(letter_of_half(half == triangle::lower), a, x);
  x.store(native(b));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::qr_factor(const exec_type& exec, output a,
                                         vector_view<T, Space> tau) {
  using namespace impl::dense;
  const char* const name = "qr_factor";
  check_beside(name, a, "tau", tau);
  if (a.size() == 0) return;
  const packed<T, Space> qr(exec, name, native(a));
  const packed<T, Space> scales(exec, name, native(as_matrix(tau)));
  lapack_in<T, Space>(exec, name).geqrf(qr, scales.data);
  qr.store(native(a));
  scales.store(native(as_matrix(tau)));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::qr_multiply(const exec_type& exec, mode how, input qr, factors tau,
                                           output b) {
  using namespace impl::dense;
  const char* const name = "qr_multiply";
  check_choices(name, how);
  check_solve(name, qr, "tau", tau, b);
  apply_q(exec, name, how, native(qr), native(as_matrix(tau)), native(b));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::qr_form_q(const exec_type& exec, input qr, factors tau, output q) {
  using namespace impl::dense;
  const char* const name = "qr_form_q";
  check_beside(name, qr, "tau", tau);
  check_shaped(name, "A", qr, "Q", q, qr.extent(0), std::min(q.extent(1), qr.extent(0)));
  check_disjoint(name, "tau", tau, "Q", q);
  // Later reflectors do not change these columns.
  const std::int64_t count = std::min(tau.size(), q.extent(1));
  const input reflectors = qr.block(0, 0, qr.extent(0), count);
  const bool in_place = overlap_of(erase_type(qr), erase_type(q)) == overlap::identical;
  if (!in_place) check_disjoint(name, "A", qr, "Q", q);
  if (q.size() == 0) return;
  const packed<T, Space> formed(exec, name, native(q));
  const packed<T, Space> scales(exec, name,
                                in_mode(mode::plain, native(as_matrix(tau)).part(0, 0, count, 1)));
  if (!in_place) {
    copy_operand(exec, name, in_mode(mode::plain, native(reflectors)),
                 formed.entries().part(0, 0, formed.rows, count));
  }
  clear(exec, name, formed.entries().part(0, count, formed.rows, formed.cols - count));
  lapack_in<T, Space>(exec, name).ungqr(formed, scales);
  formed.store(native(q));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::qr_solve(const exec_type& exec, input qr, factors tau, output b) {
  using namespace impl::dense;
  const char* const name = "qr_solve";
  check_solve(name, qr, "tau", tau, b);
  check_tall(name, qr);
  if (qr.size() == 0) return finish(exec, name);
  check_nonzero_diagonal(exec, name, rank_cause, native(qr));
  if (const first_index column = find_dependent_column(exec, name, native(qr)); column.found())
    fail_singular(name, rank_cause, column.index);
  apply_q(exec, name, mode::adjoint, native(qr), native(as_matrix(tau)), native(b));
  solve_r(exec, name, mode::plain, native(qr), native(b));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::least_squares(const exec_type& exec, input a, input b, output x) {
  using namespace impl::dense;
  const char* const name = "least_squares";
  const std::int64_t m = a.extent(0);
  const std::int64_t n = a.extent(1);
  check_operand(name, "A", a);
  check_shaped(name, "A", a, "B", b, m, b.extent(1));
  check_shaped(name, "A", a, "X", x, n, b.extent(1));
  check_disjoint(name, "A", a, "X", x);
  if (a.size() == 0 || x.size() == 0) {
    clear(exec, name, native(x));
    return finish(exec, name);
  }
  if (!solve_full_rank(exec, name, native(a), native(b), native(x)))
    solve_any_rank(exec, name, native(a), native(b), native(x));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::triangular_inverse(const exec_type& exec, triangle half,
                                                  diagonal_kind diagonal, output a) {
  using namespace impl::dense;
  const char* const name = "triangular_inverse";
  check_choices(name, half, diagonal);
  check_square_operand(name, a);
  if (a.size() == 0) return;
  const bool is_unit = diagonal == diagonal_kind::unit;
  if (!is_unit)
    check_nonzero_diagonal(exec, name, "A has a zero on its diagonal", native(input(a)));
  const packed<T, Space> inverse(exec, name, native(a));
  lapack_in<T, Space>(exec, name)
      .trtri(letter_of_half(half == triangle::lower), is_unit ? 'U' : 'N', inverse);
  inverse.store(native(a));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::svd(const exec_type& exec, input a, reals values, bool with_vectors,
                                   output u, output vh) {
  using namespace impl::dense;
  const char* const name = "svd";
  check_beside(name, a, "values", values);
  const std::int64_t k = values.size();
  if (with_vectors) {
    check_shaped(name, "A", a, "U", u, a.extent(0), k);
    check_shaped(name, "A", a, "Vh", vh, k, a.extent(1));
    check_disjoint(name, "A", a, "U", u);
    check_disjoint(name, "A", a, "Vh", vh);
    check_disjoint(name, "U", u, "Vh", vh);
    check_disjoint(name, "U", u, "values", values);
    check_disjoint(name, "Vh", vh, "values", values);
  }
  if (k == 0) return;
  // cuSOLVER takes no wide matrix, and Aᵀ = conj(V)·S·Uᵀ.
  if (a.extent(0) < a.extent(1)) {
    return svd(exec, a.transposed(), values, with_vectors, vh.transposed(), u.transposed());
  }
  const int exponent = finite_exponent_of(exec, name, native(a), region::whole);
  const packed<T, Space> work(exec, name, in_mode(mode::plain, native(a)), copying::always);
  const packed<T, Space> left(exec, name, work.rows, with_vectors ? k : 0);
  const packed<T, Space> right(exec, name, k, with_vectors ? k : 0);
  const packed<real_t<T>, Space> found(exec, name, k, 1);
  copy_shifted(exec, name, work.entries(), -exponent, work.entries());
  check_converged(name, lapack_in<T, Space>(exec, name)
                            .gesvd(with_vectors ? 'S' : 'N', work, found.data, left, right));
  copy_shifted(exec, name, found.entries(), exponent, native(as_matrix(values)));
  if (with_vectors) {
    left.store(native(u));
    right.store(native(vh));
  }
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::symmetric_eigen(const exec_type& exec, triangle half, input a,
                                               reals values, bool with_vectors, output vectors) {
  using namespace impl::dense;
  const char* const name = "symmetric_eigen";
  check_choices(name, half);
  check_square_operand(name, a);
  check_beside(name, a, "values", values);
  const std::int64_t n = values.size();
  if (with_vectors) {
    check_shaped(name, "A", a, "vectors", vectors, n, n);
    check_elementwise(name, "A", a, "vectors", vectors);
    check_disjoint(name, "vectors", vectors, "values", values);
  }
  if (n == 0) return;
  const int exponent = finite_exponent_of(exec, name, native(a), region_of(half));
  const packed<T, Space> work(exec, name, in_mode(mode::plain, native(a)), copying::always);
  const packed<real_t<T>, Space> found(exec, name, n, 1);
  // Whatever the other half, or an imaginary part of the diagonal, holds must not matter.
  using N = native_t<T, Space>;
  clear_other_half(exec, name, half, work.entries());
  scale_result(exec, name,
               product_result<N>{0, 1, work.entries(), region::whole, complex_number<T>});
  copy_shifted(exec, name, work.entries(), -exponent, work.entries());
  check_converged(name, lapack_in<T, Space>(exec, name)
                            .heevd(with_vectors ? 'V' : 'N',
                                   letter_of_half(half == triangle::lower), work, found.data));
  copy_shifted(exec, name, found.entries(), exponent, native(as_matrix(values)));
  if (with_vectors) work.store(native(vectors));
  finish(exec, name);
}

template <class T, class Space>
void factor_kernels<T, Space>::generalized_eigen(const exec_type& exec, triangle half, input a,
                                                 input b, reals values, bool with_vectors,
                                                 output vectors) {
  using namespace impl::dense;
  using N = native_t<T, Space>;
  const char* const name = "generalized_eigen";
  check_choices(name, half);
  check_square_operand(name, a);
  check_beside(name, a, "values", values);
  const std::int64_t n = values.size();
  check_shaped(name, "A", a, "B", b, n, n);
  check_disjoint(name, "B", b, "values", values);
  if (with_vectors) {
    check_shaped(name, "A", a, "vectors", vectors, n, n);
    check_elementwise(name, "A", a, "vectors", vectors);
    check_elementwise(name, "B", b, "vectors", vectors);
    check_disjoint(name, "vectors", vectors, "values", values);
  }
  if (n == 0) return;
  finite_exponent_of(exec, name, native(a), region_of(half));
  finite_exponent_of(exec, name, native(b), region_of(half), "B");

  // With B = L·Lᴴ, the values are those of L⁻¹·A·L⁻ᴴ, and the vectors are L⁻ᴴ times its own.
  const packed<T, Space> reduced(exec, name, n, n), factor(exec, name, n, n);
  const mode to_lower = half == triangle::lower ? mode::plain : mode::adjoint;
  mirror(exec, name, in_mode(to_lower, native(a)), reduced.entries());
  mirror(exec, name, in_mode(to_lower, native(b)), factor.entries());
  if (const int info = lapack_in<T, Space>(exec, name).potrf('L', factor); info > 0)
    fail_singular(name, "B is not positive definite: it has no positive pivot", info - 1);
  const auto solve_with_l = [&](mode how, tile<N> x) {
    blas_triangular(exec, name, triangular_task::solve, N{1},
                    triangle_of(factor.entries(), triangle::lower).in(how), x);
  };
  solve_with_l(mode::plain, reduced.entries());
  solve_with_l(mode::conjugated, reduced.entries().transposed());
  if (!is_all_finite(exec, name, reduced.entries().read_only(), region::lower))
    fail(name, "an eigenvalue overflows, since B is too small beside A");
  const output whole(reinterpret_cast<T*>(reduced.data), n, n);
  symmetric_eigen(exec, triangle::lower, whole, values, with_vectors,
                  with_vectors ? whole : output());
  if (!with_vectors) return;
  solve_with_l(mode::adjoint, reduced.entries());
  reduced.store(native(vectors));
  finish(exec, name);
}

}  // namespace kernels::detail
