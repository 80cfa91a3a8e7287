// Least squares where columns depend on each other, and where they only seem to.
#include "support/placed.hpp"

namespace test {
namespace {

template <class T>
dense fitted(const dense& a, const dense& b, arrangement order = all_arrangements[0]) {
  placed<T> matrix(a, order), sides(b, order), x(dense(a.cols, b.cols, not_a_number), order);
  kernels::least_squares(exec(), matrix.matrix(), sides.matrix(), x.matrix());
  CHECK((matrix.is_untouched() && sides.is_untouched()));
  return x.result();
}

/// The largest error of an entry relative to itself, in units of eps.
template <class T>
long double entrywise_error(const dense& x, const dense& expected) {
  long double worst = 0;
  for (std::size_t k = 0; k < x.entries.size(); ++k) {
    const long double error = std::abs(x.entries[k] - expected.entries[k]);
    const long double ratio = error == 0 ? 0 : error / std::abs(expected.entries[k]);
    worst = std::isnan(ratio) ? INFINITY : std::max(worst, ratio);
  }
  return worst / precision_of<T>.eps;
}

TEMPLATE_LIST_TEST_CASE("least squares gives the shortest solution at any rank", "[factor]",
                        scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  const dense twice{{1, 2}, {2, 4}, {3, 6}};
  CHECK(entrywise_error<T>(fitted<T>(twice, column_of({5, 10, 15})), column_of({1, 2})) < 30);
  CHECK(entrywise_error<T>(fitted<T>(twice.in(mode::transposed), column_of({20, 25})),
                           column_of({1, 2, 3})) < 30);
  CHECK(entrywise_error<T>(fitted<T>(diagonal_matrix(column_of({1, 0, 2})), column_of({1, 2, 4})),
                           column_of({1, 0, 2})) < 30);
  CHECK((fitted<T>(dense(3, 2), column_of({1, 2, 3})) == dense(2, 1)));

  constexpr std::int64_t cases[][3] = {{2, 2, 1},    {9, 4, 3},    {4, 9, 2},    {300, 7, 1},
                                       {70, 70, 69}, {90, 50, 10}, {50, 90, 40}, {3, 400, 2}};
  for (std::size_t turn = 0; const auto& [rows, cols, rank] : cases) {
    // With orthonormal U and V, the pseudoinverse of U·Vᴴ is its adjoint.
    const auto orthonormal = [&, count = rank](std::int64_t n) {
      dense q = random_dense(type, n, count);
      for (std::int64_t j = 0; j < count; ++j) {
        const dense before = q.block(0, 0, n, j), own = q.block(0, j, n, 1);
        const dense rest = own - before * (before.in(mode::adjoint)*own);
        const exact norm = std::sqrt((rest.in(mode::adjoint)*rest)(0));
        for (std::int64_t i = 0; i < n; ++i) q(i, j) = rest(i) / norm;
      }
      return q;
    };
    const dense a = orthonormal(rows) * orthonormal(cols).in(mode::adjoint);
    const dense b = random_dense(type, rows, 3);
    for (const long double scale : {1.0L, 1e-25L, 1e25L}) {
      const arrangement order = all_arrangements[turn++ % std::size(all_arrangements)];
      CAPTURE(turn, scale);
      const dense x = fitted<T>((exact{scale} * a).rounded(type), b, order);
      CHECK(lapack_ratio(type, exact{scale} * x - a.in(mode::adjoint)*b, b.norm1()) <
            lapack_threshold);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("least squares tells dependence from bad scaling", "[factor]", scalars) {
  using T = TestType;
  constexpr long double huge = 0x1p60L, tiny = 0x1p-60L;
  const dense a{{1, 2, 0}, {3, -1, 1}, {0, 1, 2}, {2, 2, -3}};
  const dense x = column_of({1, 2, 3});
  const dense units = diagonal_matrix(column_of({huge, 1, tiny}));
  const dense scaled_x = column_of({tiny, 2, 3 * huge});
  CHECK(entrywise_error<T>(fitted<T>(a * units, a * x), scaled_x) < 100);

  // A copy of any column shares that column's part, and leaves the others theirs.
  for (std::int64_t j = 0; j < 3; ++j) {
    CAPTURE(j);
    dense expected = column_of({tiny, 2, 3 * huge, 0});
    expected(3) = expected(j) /= 2;
    CHECK(entrywise_error<T>(fitted<T>(beside(a * units, (a * units).block(0, j, 4, 1)), a * x),
                             expected) < 100);
  }

  for (const std::int64_t rows : {3, 4}) {
    for (std::int64_t heavy = 0; heavy < rows; ++heavy) {
      CAPTURE(rows, heavy);
      dense weights = identity(rows);
      weights(heavy, heavy) = huge;
      const dense weighted = weights * a.block(0, 0, rows, 3);
      CHECK(entrywise_error<T>(fitted<T>(weighted, weighted * x), x) < 100);
    }
  }
  const dense wide{{huge, 1, 0}, {huge, 0, 1}};
  CHECK(entrywise_error<T>(fitted<T>(wide, column_of({2, 0})), column_of({tiny, 1, -1})) < 100);

  // A row that is zero but for rounding, as centring leaves one, adds no rank.
  constexpr long double eps = precision_of<T>.eps;
  CHECK(entrywise_error<T>(fitted<T>({{-1, -3}, {eps, -eps}, {1, 3}}, column_of({-10, 1, 10})),
                           column_of({1, 3})) < 100);
}

TEMPLATE_LIST_TEST_CASE("a dependence is found although R's diagonal hides it", "[factor]",
                        scalars) {
  using T = TestType;
  // Starts, ends, and their differences.
  const dense a{{1000, 1001, 1}, {1003, 1006, 3}, {1010, 1012, 2}, {1017, 1024, 7}, {999, 1003, 4}};
  const dense x = column_of({1, 3, 2});
  CHECK(entrywise_error<T>(fitted<T>(a, a * x), x) < 3000);

  placed<T> qr(a), tau(dense(3, 1)), b(a * x);
  kernels::qr_factor(exec(), qr.matrix(), tau.column());
  CHECK(singular_row([&] { kernels::qr_solve(exec(), qr.matrix(), tau.column(), b.column()); }) ==
        2);
  CHECK(b.is_untouched());
}

TEMPLATE_LIST_TEST_CASE("QR's solves refuse dependent columns, and take badly scaled ones",
                        "[factor]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  const dense column = random_dense(type, 7);
  const dense dependent = beside(column, (exact{0.3L} * column).rounded(type));
  const dense scaled = beside(exact{0x1p60L} * column, exact{0x1p-60L} * random_dense(type, 7));
  const dense x = column_of({0x1p-60L, 0x1p60L});
  const dense b = (scaled * x).rounded(type);

  placed<T> qr(list<dense>{dependent, scaled}), tau(dense(2, 2)), sides(beside(b, b));
  vector<kernels::member_status> status(exec(), "status", 2);
  kernels::batched::qr_factor(exec(), qr.batch(), tau.matrix());
  kernels::batched::qr_solve(exec(), qr.batch(), tau.matrix(), sides.matrix(), status);
  CHECK(download(status)[0].row() == 1);
  CHECK(download(status)[1].ok());
  CHECK((sides.result().block(0, 0, 7, 1) == b));
  CHECK(entrywise_error<T>(sides.result().block(0, 1, 2, 1), x) < 100);

  placed<T> side(b);
  const auto solve = [&](std::int64_t k) {
    kernels::qr_solve(exec(), qr.batch().member(k), tau.matrix().column(k), side.column());
  };
  CHECK(singular_row([&] { solve(0); }) == 1);
  solve(1);
  CHECK(entrywise_error<T>(side.result().block(0, 0, 2, 1), x) < 100);
}

}  // namespace
}  // namespace test
