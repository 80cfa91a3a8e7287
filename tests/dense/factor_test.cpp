// Factorisations of one matrix, on the ratios of LAPACK's own tests.
#include <future>

#include "support/netlib.hpp"
#include "support/placed.hpp"

namespace test {
namespace {

constexpr std::pair<std::int64_t, std::int64_t> shapes[] = {
    {0, 0}, {0, 3}, {3, 0}, {1, 1}, {6, 6}, {9, 4}, {4, 9}, {70, 70}, {90, 40}};
constexpr long double scales[] = {1, 1e-25L, 1e25L};

/// Calls use(A, arrangement) at every shape, and for the small ones at every scale.
template <class Use>
void for_each_matrix(precision type, const Use& use) {
  for (const auto& [rows, cols] : shapes) {
    for (std::size_t turn = 0; const arrangement order : all_arrangements) {
      const long double scale = rows < 10 ? scales[turn++ % 3] : 1;
      CAPTURE(rows, cols, order, scale);
      use((exact{scale} * random_dense(type, rows, cols)).rounded(type), order);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("LU and its solves", "[factor]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for_each_matrix(type, [&](const dense& a, arrangement order) {
    placed<T> lu(a, order);
    placed<std::int32_t> pivots(dense(std::min(a.rows, a.cols), 1, -1));
    kernels::lu_factor(exec(), lu.matrix(), pivots.column());
    const dense factors = lu.result();
    CHECK(lu_ratio(type, a, factors, pivots.result()) < lapack_threshold);
    if (a.rows != a.cols) return;
    const dense b = random_dense(type, a.rows, 3);
    CHECK(solve_ratio(type, a, netlib::lu_solve(factors, pivots.result(), b), b) <
          lapack_threshold);
    for (const mode how : all_modes) {
      placed<T> x(b);
      kernels::lu_solve(exec(), how, lu.matrix(), pivots.column(), x.matrix());
      CHECK(solve_ratio(type, a.in(how), x.result(), b) < lapack_threshold);
    }
    CHECK((lu.result() == factors));
  });
}

TEMPLATE_LIST_TEST_CASE("Cholesky and triangular inverses keep to their half", "[factor]",
                        scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 5, 70}) {
    for (int form = 0; form < 8; ++form) {
      CAPTURE(n, form);
      const triangle half = both_halves[form % 2];
      const arrangement order = all_arrangements[form / 2];
      const dense poison(n, n, not_a_number);
      const dense a = random_definite(type, n);
      placed<T> factor(a.within(half, poison), order);
      kernels::cholesky_factor(exec(), half, factor.matrix());
      CHECK(cholesky_ratio(type, half, a, factor.result()) < lapack_threshold);
      CHECK((factor.result().within(half, poison) == factor.result()));
      const dense b = random_dense(type, n, 2);
      placed<T> x(b);
      kernels::cholesky_solve(exec(), half, factor.matrix(), x.matrix());
      CHECK(solve_ratio(type, a, x.result(), b) < lapack_threshold);

      for (const diagonal_kind diagonal : {diagonal_kind::stored, diagonal_kind::unit}) {
        const dense entries = random_triangles(type, n);
        placed<T> inverse(entries.half(half, diagonal, not_a_number), order);
        kernels::triangular_inverse(exec(), half, diagonal, inverse.matrix());
        const dense found = inverse.result();
        CHECK(inverse_ratio(type, entries.half(half, diagonal), found.half(half, diagonal)) <
              lapack_threshold);
        CHECK((found.half(half, diagonal, not_a_number) == found));
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("QR, its Q, and least squares", "[factor]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for_each_matrix(type, [&](const dense& a, arrangement order) {
    const std::int64_t k = std::min(a.rows, a.cols);
    const dense b = random_dense(type, a.rows, 2);
    placed<T> qr(a, order);
    placed<T> given(b);
    placed<T> x(dense(a.cols, 2, not_a_number));
    kernels::least_squares(exec(), qr.matrix(), given.matrix(), x.matrix());
    CHECK((qr.is_untouched() && given.is_untouched()));
    CHECK(least_squares_ratio(type, a, x.result(), b) < lapack_threshold);
    const dense shortest = netlib::least_squares(a, b);
    if (a.rows != a.cols)
      CHECK(lapack_ratio(type, x.result() - shortest, shortest.norm1()) < lapack_threshold);

    placed<T> tau(dense(k, 1, not_a_number));
    kernels::qr_factor(exec(), qr.matrix(), tau.column());
    CHECK(qr_ratio(type, a, qr.result(), tau.result()) < lapack_threshold);
    const dense q = netlib::form_q(qr.result(), tau.result());
    for (const mode how : all_modes) {
      placed<T> product(b);
      kernels::qr_multiply(exec(), how, qr.matrix(), tau.column(), product.matrix());
      CHECK(lapack_ratio(type, product.result() - q.in(how)*b, b.norm1()) < lapack_threshold);
    }
    for (const std::int64_t cols : {k / 2, k, a.rows}) {
      placed<T> formed(dense(a.rows, cols, not_a_number));
      kernels::qr_form_q(exec(), qr.matrix(), tau.column(), formed.matrix());
      CHECK(lapack_ratio(type, formed.result() - q.block(0, 0, a.rows, cols), 1) <
            lapack_threshold);
    }
    if (a.rows < a.cols) return;
    kernels::qr_solve(exec(), qr.matrix(), tau.column(), given.matrix());
    CHECK(least_squares_ratio(type, a, given.result().block(0, 0, k, 2), b) < lapack_threshold);
    kernels::qr_form_q(exec(), qr.matrix(), tau.column(), qr.matrix());
    CHECK(lapack_ratio(type, qr.result() - q.block(0, 0, a.rows, k), 1) < lapack_threshold);
  });
}

TEMPLATE_LIST_TEST_CASE("singular values and eigenvalues", "[factor]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for_each_matrix(type, [&](const dense& a, arrangement order) {
    const std::int64_t k = std::min(a.rows, a.cols);
    const auto are_near = [&](const dense& values, const dense& reference) {
      return lapack_ratio(type, diagonal_matrix(values - reference),
                          diagonal_matrix(reference).norm1()) < lapack_threshold;
    };
    placed<T> input(a, order);
    placed<real_t<T>> values(dense(k, 1, not_a_number));
    placed<T> u(dense(a.rows, k, not_a_number));
    placed<T> vh(dense(k, a.cols, not_a_number));
    kernels::svd(exec(), input.matrix(), values.column());
    CHECK(are_near(values.result(), netlib::singular_values(a)));
    kernels::svd(exec(), input.matrix(), values.column(), u.matrix(), vh.matrix());
    CHECK(lapack_ratio(type, u.result() * diagonal_matrix(values.result()) * vh.result() - a,
                       a.norm1()) < lapack_threshold);
    CHECK(orthogonality_ratio(type, u.result()) < lapack_threshold);
    CHECK(orthogonality_ratio(type, vh.result().in(mode::adjoint)) < lapack_threshold);
    CHECK(input.is_untouched());
    if (a.rows != a.cols) return;

    const dense hermitian = (a + a.in(mode::adjoint)).rounded(type);
    for (const triangle half : both_halves) {
      placed<T> matrix(hermitian.within(half, dense(k, k, not_a_number)), order);
      kernels::symmetric_eigen(exec(), half, matrix.matrix(), values.column());
      CHECK(are_near(values.result(), netlib::eigenvalues(hermitian)));
      CHECK(matrix.is_untouched());
      kernels::symmetric_eigen(exec(), half, matrix.matrix(), values.column(), matrix.matrix());
      const dense vectors = matrix.result();
      CHECK(lapack_ratio(type, hermitian * vectors - vectors * diagonal_matrix(values.result()),
                         hermitian.norm1()) < lapack_threshold);
      CHECK(orthogonality_ratio(type, vectors) < lapack_threshold);
    }
  });
}

TEMPLATE_LIST_TEST_CASE("generalised eigenvalues", "[factor]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 2, 7, 40}) {
    for (const triangle half : both_halves) {
      CAPTURE(n, half);
      const dense draw = random_dense(type, n, n), unused(n, n, not_a_number);
      const dense a = (draw + draw.in(mode::adjoint)).rounded(type), b = random_definite(type, n);
      placed<T> left(a.within(half, unused)), right(b.within(half, unused));
      placed<real_t<T>> alone(dense(n, 1, not_a_number)), values(dense(n, 1, not_a_number));
      kernels::generalized_eigen(exec(), half, left.matrix(), right.matrix(), alone.column());
      CHECK((left.is_untouched() && right.is_untouched()));
      kernels::generalized_eigen(exec(), half, left.matrix(), right.matrix(), values.column(),
                                 right.matrix());
      const dense x = right.result(), lambda = diagonal_matrix(values.result());
      CHECK(lapack_ratio(type, a * x - b * x * lambda, a.norm1() * x.norm1()) < lapack_threshold);
      CHECK(lapack_ratio(type, x.in(mode::adjoint)*b * x - identity(n), 1) < lapack_threshold);
      CHECK(lapack_ratio(type, diagonal_matrix(alone.result()) - lambda, lambda.norm1()) <
            lapack_threshold);
      CHECK(std::ranges::is_sorted(values.result().entries, {}, [](exact e) { return e.real(); }));
    }
  }
  placed<T> a(identity(2));
  placed<real_t<T>> values(dense(2, 1));
  const auto with_b = [&](const dense& b) {
    kernels::generalized_eigen(exec(), triangle::lower, a.matrix(), placed<T>(b).matrix(),
                               values.column());
  };
  CHECK(singular_row([&] { with_b({{1, 2}, {2, 1}}); }) == 1);
  check_refused("B holds NaN or Inf", [&] { with_b({{1, 0}, {not_a_number, 1}}); });
  check_refused("B", [&] { with_b(identity(3)); });
  CHECK(values.is_untouched());
}

TEMPLATE_LIST_TEST_CASE("factorisations name the row that fails, and end on NaN", "[factor]",
                        scalars) {
  using T = TestType;
  const dense singular{{1, 2, 0}, {2, 4, 0}, {0, 0, 1}};
  placed<T> lu(singular);
  placed<std::int32_t> pivots(dense(3, 1));
  placed<T> b(column_of({1, 2, 3}));
  placed<T> x(dense(3, 1));
  placed<real_t<T>> values(dense(3, 1));
  CHECK(singular_row([&] { kernels::lu_factor(exec(), lu.matrix(), pivots.column()); }) == 1);
  CHECK(lu_ratio(precision_of<T>, singular, lu.result(), pivots.result()) < lapack_threshold);
  CHECK(singular_row(
            [&] { kernels::lu_solve(exec(), lu.matrix(), pivots.column(), b.column()); }) == 1);
  CHECK(singular_row([&] {
          kernels::cholesky_solve(exec(), triangle::upper, lu.matrix(), b.column());
        }) == 1);
  CHECK(singular_row([&] { kernels::qr_solve(exec(), lu.matrix(), x.column(), b.column()); }) == 1);
  CHECK(singular_row([&] {
          kernels::triangular_inverse(exec(), triangle::upper, diagonal_kind::stored, lu.matrix());
        }) == 1);
  CHECK(singular_row([&] {
          kernels::cholesky_factor(exec(), triangle::lower, placed<T>(singular).matrix());
        }) == 1);
  check_refused("pivots[2] is not a row of A", [&] {
    kernels::lu_solve(exec(), placed<T>(identity(3)).matrix(),
                      placed<std::int32_t>(column_of({1, 2, 3})).column(), b.column());
  });
  check_refused("A is 3 x 3, so pivots needs 3 entries, but it has 2",
                [&] { kernels::lu_factor(exec(), lu.matrix(), pivots.column().slice(0, 2)); });
  check_refused("X overlaps A",
                [&] { kernels::least_squares(exec(), lu.matrix(), b.column(), lu.column()); });
  check_refused("U overlaps A", [&] {
    kernels::svd(exec(), lu.matrix(), values.column(), lu.matrix(), placed<T>(singular).matrix());
  });
  CHECK(singular_row([&] {
          kernels::cholesky_solve(exec(), triangle::lower,
                                  placed<T>(exact{-1} * identity(3)).matrix(), b.column());
        }) == 0);
  check_refused("B overlaps A",
                [&] { kernels::lu_solve(exec(), lu.matrix(), pivots.column(), lu.matrix()); });
  CHECK((b.is_untouched() && x.is_untouched()));

  dense poisoned = identity(3);
  poisoned(2, 1) = poisoned(1, 2) = not_a_number;
  CHECK(singular_row([&] {
          kernels::cholesky_factor(exec(), triangle::lower, placed<T>(poisoned).matrix());
        }) == 2);
  check_refused("svd: A holds NaN or Inf",
                [&] { kernels::svd(exec(), placed<T>(poisoned).matrix(), values.column()); });
  check_refused("A holds NaN or Inf", [&] {
    kernels::symmetric_eigen(exec(), triangle::upper, placed<T>(poisoned).matrix(),
                             values.column());
  });
  kernels::least_squares(exec(), placed<T>(poisoned).matrix(), b.column(), x.column());
  CHECK(std::isnan(x.result().norm1()));
}

TEMPLATE_LIST_TEST_CASE("least squares does not depend on the scale", "[factor]", scalars) {
  using T = TestType;
  using limits = std::numeric_limits<real_t<T>>;
  for (const long double scale :
       {1024.0L * limits::denorm_min(), std::ldexp(1.0L, limits::max_exponent - 3)}) {
    placed<T> a(exact{scale} * dense{{4, 2}, {2, 3}});
    placed<T> x(exact{scale} * column_of({6, 5}));
    kernels::least_squares(exec(), a.matrix(), x.column(), x.column());
    CHECK(lapack_ratio(precision_of<T>, x.result() - column_of({1, 1}), 2) < lapack_threshold);
  }
}

/// The largest error in x, for a random system of order n whose solution is all ones.
template <class T>
double solve_for_ones(const space::exec& on, std::int64_t n, kernels::layout order) {
  const list<T> entries = random_values<T>(n * n, 5);
  auto a =
      kernels::copy_to<space>(on, kernels::matrix_view<const T, host_space>(entries.data(), n, n));
  kernels::matrix<T, space> gram(on, "gram", n, n, order);
  kernels::matrix<T, space> x(on, "x", n, 3);
  kernels::matrix<T, space> ones(on, "ones", n, 3);
  vector<std::int32_t> pivots(on, "pivots", n);
  kernels::gemm(on, mode::adjoint, mode::plain, scalar<T>(1.0 / static_cast<double>(n)), a, a, 0,
                gram);
  const kernels::vector_view<T, space> diagonal(gram.data(), n, n + 1);
  kernels::fill(on, ones, 1);
  kernels::axpy(on, 1, ones.view().column(0), diagonal);
  kernels::gemm(on, 1, gram, ones, 0, x);
  kernels::least_squares(on, gram, x.view().column(0), x.view().column(0));
  kernels::copy(on, gram, a);
  kernels::cholesky_factor(on, triangle::lower, a);
  kernels::cholesky_solve(on, triangle::lower, a, x.view().column(1));
  kernels::lu_factor(on, gram, pivots);
  kernels::lu_solve(on, gram, pivots, x.view().column(2));
  kernels::axpy(on, -1, ones, x);
  return kernels::nrm_inf(on, kernels::vector_view<T, space>(x.data(), x.size())) /
         std::numeric_limits<real_t<T>>::epsilon();
}

TEST_CASE("factorisations run on a small part, and from several threads", "[factor][threaded]") {
  const auto parts = partition_space(exec(), 1, 15);
  // On a GPU, the last one's copies are too large for scratch space.
  for (const int n : {300, on_host ? 301 : 3100}) {
    CHECK(solve_for_ones<any_scalar>(parts[0], n, kernels::layout::row_major) < 30 * n);
  }
  list<std::future<double>> errors(4);
  for (std::size_t t = 0; t < errors.size(); ++t) {
    errors[t] = std::async(std::launch::async, solve_for_ones<any_scalar>,
                           t < 2 ? exec() : parts[t - 2], 100, kernels::layout::column_major);
  }
  for (auto& error : errors) CHECK(error.get() < 3000);
}

TEST_CASE("QR of so many columns that LAPACK's query would wrap", "[.][large]") {
  using T = any_scalar;
  constexpr std::int64_t columns = 70'000'000;
  kernels::matrix<T, host_space> a(kernels::host_exec(), "a", 1, columns);
  a(0, 0) = 2;
  a(0, columns - 1) = 3;
  kernels::vector<T, host_space> tau("tau", 1);
  kernels::qr_factor(kernels::host_exec(), a, tau);
  CHECK(list<T>{a(0, 0), a(0, columns - 1), tau[0]} == list<T>{2, 3, 0});
}

// CTest runs this with files that cannot be loaded in the libraries' place.
TEST_CASE("without the libraries, only the calls that need them fail", "[.][missing]") {
  using T = any_scalar;
  placed<T> a(dense(40, 40, 1));
  placed<T> c(dense(40, 40, 5));
  check_refused<kernels::library_error>(
      on_host ? "gemm: this call needs libblas.so.3" : "gemm: this call needs libcublas.so.13",
      [&] { kernels::gemm(exec(), 1, a.matrix(), a.matrix(), 0, c.matrix()); });
  check_refused<kernels::library_error>(
      on_host ? "needs liblapack.so.3" : "needs libcusolver.so.12",
      [&] { kernels::cholesky_factor(exec(), triangle::lower, c.matrix()); });
  CHECK(c.is_untouched());
  kernels::gemm(exec(), 1, a.matrix().block(0, 0, 32, 40), a.matrix().block(0, 0, 40, 32), 0,
                c.matrix().block(0, 0, 32, 32));
  CHECK(c.result()(31, 31) == exact{40});
}

}  // namespace
}  // namespace test
