#include "rules/operations.hpp"

namespace test::rules {
namespace {

using kernels::diagonal_kind, kernels::mode, kernels::side, kernels::triangle;

std::int64_t order_of(const trial& t) { return std::min<std::int64_t>(t.rows, 5); }
std::int64_t count_of(const trial& t) { return t.rows / 4; }

trial::columns square_matrix(trial& t, role use) { return t.matrix(use, order_of(t), order_of(t)); }
trial::columns sides(trial& t, role use = role::both) { return t.matrix(use, order_of(t), 2); }
trial::members square_batch(trial& t, role use) { return t.batch(use, 3, 3, count_of(t)); }
trial::members batch_sides(trial& t) { return t.batch(role::both, 3, 2, count_of(t)); }
kernels::matrix_view<real_t<T>, space> batch_values(trial& t) {
  return trial::real_parts(t.matrix(role::output, 3, count_of(t)));
}

template <class Call>
void with_statuses(trial& t, const Call& call) {
  vector<kernels::member_status> status(t.on, kernels::without_initializing, "status", count_of(t));
  call(status);
  kernels::batched::check(t.on, status);
}

}  // namespace

// Operands are asked for in statements of their own, since arguments have no fixed order.
std::span<const table_line> dense_operations() {
  namespace batched = kernels::batched;
  static constexpr table_line table[] = {
      {"fill", any_shape, [](trial& t) { kernels::fill(t.on, t.out(t.rows), 3); }},
      {"scal", any_shape, [](trial& t) { kernels::scal(t.on, 3, t.both(t.rows)); }},
      {"swap", 0,
       [](trial& t) {
         const auto x = t.both(t.rows);
         kernels::swap(t.on, x, t.both(t.rows));
       }},
      {"waxpby", 0,
       [](trial& t) {
         const auto x = t.in(t.rows), y = t.in(t.rows);
         kernels::waxpby(t.on, 2, x, 3, y, t.out(t.rows));
       }},
      {"axpbypcz", 0,
       [](trial& t) {
         const auto x = t.in(t.rows), y = t.in(t.rows), alpha = t.in(1);
         kernels::axpbypcz(t.on, alpha, x, 3, y, 5, t.both(t.rows));
       }},
      {"multi_axpy", 0,
       [](trial& t) {
         const auto x = t.in(t.rows), y = t.in(t.rows), alphas = t.in(2);
         kernels::multi_axpy(t.on, alphas, {x, y}, t.both(t.rows));
       }},
      {"pointwise_quotient", 0,
       [](trial& t) {
         const auto x = t.in(t.rows), y = t.in(t.rows);
         kernels::pointwise_quotient(t.on, x, y, t.out(t.rows));
       }},
      {"rot", 0,
       [](trial& t) {
         const auto x = t.both(t.rows);
         kernels::rot(t.on, real_t<T>{0.5}, T{0.75}, x, t.both(t.rows));
       }},
      {"rotg", 0,
       [](trial& t) {
         const auto x = t.both(t.rows), y = t.both(t.rows), s = t.out(t.rows);
         kernels::rotg(t.on, x, y, t.real_out(t.rows), s);
       }},
      {"sums and norms", any_shape,
       [](trial& t) {
         const auto x = t.in(t.rows);
         t.keep_value(kernels::sum(t.on, x));
         t.keep_value(kernels::asum(t.on, x));
         t.keep_value(kernels::nrm1(t.on, x));
         t.keep_value(kernels::nrm_inf(t.on, x));
         t.keep_integer(kernels::iamax(t.on, x));
       }},
      {"dot_nrm2", 0,
       [](trial& t) {
         const auto x = t.in(t.rows), y = t.in(t.rows), dot = t.out(1);
         kernels::dot_nrm2(t.on, x, y, dot, t.real_out(1));
       }},
      {"nrm2_weighted", 0,
       [](trial& t) {
         const auto x = t.in(t.rows);
         const auto w = trial::real_parts(t.in(t.rows));
         kernels::nrm2_weighted(t.on, x, w, t.real_out(1));
       }},
      {"multi_dot", 0,
       [](trial& t) {
         const auto x = t.in(t.rows), y = t.in(t.rows), z = t.in(t.rows);
         kernels::multi_dot(t.on, {x, y}, z, t.out(2));
       }},
      {"gemv", 0,
       [](trial& t) {
         const auto a = t.matrix(role::input, t.rows, 3);
         const auto x = t.in(t.rows);
         kernels::gemv(t.on, mode::adjoint, 2, a, x, 0, t.out(3));
       }},
      {"tall gemm", 0,
       [](trial& t) {
         const auto a = t.matrix(role::input, t.rows, 3), b = t.matrix(role::input, 3, 2);
         kernels::gemm(t.on, 2, a, b, 0, t.matrix(role::output, t.rows, 2));
       }},
      {"syrk", 0,
       [](trial& t) {
         const auto a = t.matrix(role::input, 3, t.rows);
         kernels::syrk(t.on, triangle::lower, mode::plain, 2, a, 3, t.matrix(role::both, 3, 3));
       }},
      {"ger", 0,
       [](trial& t) {
         const auto a = t.matrix(role::both, t.rows, 3);
         const auto x = t.in(t.rows);
         kernels::ger(t.on, 2, x, t.in(3), a);
       }},
      {"syr2", 0,
       [](trial& t) {
         const auto a = square_matrix(t, role::both);
         const auto x = t.in(order_of(t));
         kernels::syr2(t.on, triangle::upper, 2, x, t.in(order_of(t)), a);
       }},
      {"dense transpose", 0,
       [](trial& t) {
         const auto a = t.matrix(role::input, t.rows, 3);
         kernels::transpose(t.on, a, t.matrix(role::output, 3, t.rows));
       }},

      {"gemm", vendor,
       [](trial& t) {
         const std::int64_t n = std::min<std::int64_t>(t.rows, 33);
         const auto a = t.matrix(role::input, n, n), b = t.matrix(role::input, n, n);
         kernels::gemm(t.on, 2, a, b, 0, t.matrix(role::output, n, n));
       }},
      {"trmm", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input);
         kernels::trmm(t.on, side::left, triangle::lower, mode::plain, diagonal_kind::stored, 2, a,
                       sides(t));
       }},
      {"trsm", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input);
         kernels::trsm(t.on, side::left, triangle::lower, mode::plain, diagonal_kind::stored, 2, a,
                       sides(t));
       }},
      {"qr_multiply", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input), b = sides(t);
         kernels::qr_multiply(t.on, mode::adjoint, a, t.in(order_of(t)), b);
       }},
      {"lu", vendor,
       [](trial& t) {
         auto a = kernels::copy_to<space>(t.on, square_matrix(t, role::input));
         vector<std::int32_t> pivots(t.on, kernels::without_initializing, "pivots", order_of(t));
         kernels::lu_factor(t.on, a, pivots);
         kernels::lu_solve(t.on, a, pivots, sides(t));
       }},
      {"cholesky_factor", vendor,
       [](trial& t) {
         kernels::cholesky_factor(t.on, triangle::lower, square_matrix(t, role::both));
       }},
      {"cholesky_solve", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input);
         kernels::cholesky_solve(t.on, triangle::lower, a, sides(t));
       }},
      {"qr_factor", vendor,
       [](trial& t) {
         const auto a = t.matrix(role::both, order_of(t), 7);
         kernels::qr_factor(t.on, a, t.out(order_of(t)));
       }},
      {"qr_solve", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input), b = sides(t);
         kernels::qr_solve(t.on, a, t.in(order_of(t)), b);
       }},
      {"qr_form_q", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input), q = square_matrix(t, role::output);
         kernels::qr_form_q(t.on, a, t.in(order_of(t)), q);
       }},
      {"least_squares", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input), b = sides(t, role::input);
         kernels::least_squares(t.on, a, b, sides(t, role::output));
       }},
      {"triangular_inverse", vendor,
       [](trial& t) {
         kernels::triangular_inverse(t.on, triangle::upper, diagonal_kind::stored,
                                     square_matrix(t, role::both));
       }},
      {"svd", vendor,
       [](trial& t) {
         const auto a = t.matrix(role::input, order_of(t), 7);
         kernels::svd(t.on, a, t.real_out(order_of(t)));
       }},
      {"symmetric_eigen", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input);
         kernels::symmetric_eigen(t.on, triangle::lower, a, t.real_out(order_of(t)));
       }},
      {"generalized_eigen", vendor,
       [](trial& t) {
         const auto a = square_matrix(t, role::input), b = square_matrix(t, role::input);
         kernels::generalized_eigen(t.on, triangle::lower, a, b, t.real_out(order_of(t)));
       }},

      {"batched gemm", 0,
       [](trial& t) {
         const auto a = square_batch(t, role::input), b = square_batch(t, role::input);
         batched::gemm(t.on, 2, a, b, 0, square_batch(t, role::output));
       }},
      {"batched trsm", 0,
       [](trial& t) {
         const auto a = square_batch(t, role::input);
         with_statuses(t, [&](auto& status) {
           batched::trsm(t.on, side::left, triangle::lower, mode::plain, diagonal_kind::stored, 2,
                         a, batch_sides(t), status);
         });
       }},
      {"batched lu", 0,
       [](trial& t) {
         auto a = kernels::copy_to<space>(t.on, square_batch(t, role::input));
         kernels::matrix<std::int32_t, space> pivots(t.on, kernels::without_initializing, "pivots",
                                                     3, count_of(t));
         with_statuses(t, [&](auto& status) {
           batched::lu_factor(t.on, a, pivots, status);
           batched::lu_solve(t.on, a, pivots, batch_sides(t), status);
         });
       }},
      {"batched inverse", 0,
       [](trial& t) {
         with_statuses(
             t, [&](auto& status) { batched::inverse(t.on, square_batch(t, role::both), status); });
       }},
      {"batched cholesky_factor", 0,
       [](trial& t) {
         with_statuses(t, [&](auto& status) {
           batched::cholesky_factor(t.on, triangle::lower, square_batch(t, role::both), status);
         });
       }},
      {"batched cholesky_solve", 0,
       [](trial& t) {
         const auto a = square_batch(t, role::input);
         with_statuses(t, [&](auto& status) {
           batched::cholesky_solve(t.on, triangle::lower, a, batch_sides(t), status);
         });
       }},
      {"batched qr_factor", 0,
       [](trial& t) {
         const auto a = t.batch(role::both, 3, 4, count_of(t));
         batched::qr_factor(t.on, a, t.matrix(role::output, 3, count_of(t)));
       }},
      {"batched qr_solve", 0,
       [](trial& t) {
         const auto a = square_batch(t, role::input), b = batch_sides(t);
         with_statuses(t, [&](auto& status) {
           batched::qr_solve(t.on, a, t.matrix(role::input, 3, count_of(t)), b, status);
         });
       }},
      {"batched symmetric_eigen", 0,
       [](trial& t) {
         const auto a = square_batch(t, role::input), vectors = square_batch(t, role::output);
         with_statuses(t, [&](auto& status) {
           batched::symmetric_eigen(t.on, triangle::lower, a, batch_values(t), vectors, status);
         });
       }},
      {"batched svd", 0,
       [](trial& t) {
         const auto a = t.batch(role::input, 3, 4, count_of(t)), u = square_batch(t, role::output);
         const auto vh = t.batch(role::output, 3, 4, count_of(t));
         with_statuses(
             t, [&](auto& status) { batched::svd(t.on, a, batch_values(t), u, vh, status); });
       }},
      {"batched tridiagonal_factor and banded LU", 0,
       [](trial& t) {
         kernels::batch<T, space> lu(t.on, kernels::without_initializing, "lu", 4, 3, count_of(t));
         const auto b = batch_sides(t);
         const auto diagonal = t.matrix(role::input, 3, count_of(t)),
                    beside = t.matrix(role::input, 2, count_of(t));
         kernels::matrix<std::int32_t, space> pivots(t.on, kernels::without_initializing, "pivots",
                                                     3, count_of(t));
         with_statuses(t, [&](auto& status) {
           batched::tridiagonal_factor(t.on, beside, diagonal, beside, lu, pivots, status);
           batched::banded_lu_solve(t.on, {1, 1}, lu, pivots, b, status);
         });
       }},
      {"batched banded Cholesky", 0,
       [](trial& t) {
         kernels::batch<T, space> band(t.on, kernels::without_initializing, "band", 2, 3,
                                       count_of(t));
         kernels::fill(t.on, band.view().as_columns(), 1);
         kernels::fill(t.on, kernels::vector_view<T, space>(band.data(), band.size() / 2, 2), 3);
         with_statuses(t, [&](auto& status) {
           batched::banded_cholesky_factor(t.on, triangle::lower, band, status);
           batched::banded_cholesky_solve(t.on, triangle::lower, band, batch_sides(t), status);
         });
       }},
      {"batched tridiagonal_solve", 0,
       [](trial& t) {
         const auto b = batch_sides(t);
         const auto diagonal = t.matrix(role::edited, 3, count_of(t)),
                    lower = t.matrix(role::edited, 2, count_of(t)),
                    upper = t.matrix(role::edited, 2, count_of(t));
         with_statuses(t, [&](auto& status) {
           batched::tridiagonal_solve(t.on, lower, diagonal, upper, b, status);
         });
       }},
  };
  return table;
}

}  // namespace test::rules
