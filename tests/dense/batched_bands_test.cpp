#include "dense/batches.hpp"

namespace test::batches {
namespace {

using kernels::bandwidths;

dense banded(dense a, bandwidths widths) {
  for (std::int64_t j = 0; j < a.cols; ++j) {
    for (std::int64_t i = 0; i < a.rows; ++i) {
      if (i - j > widths.lower || j - i > widths.upper) a(i, j) = 0;
    }
  }
  return a;
}

/// LAPACK's band storage, with NaN wherever nothing need be set.
dense band_storage(const dense& a, bandwidths widths, std::int64_t fill_rows) {
  dense stored(fill_rows + widths.lower + widths.upper + 1, a.cols, not_a_number);
  for (std::int64_t j = 0; j < a.cols; ++j) {
    for (std::int64_t i = std::max<std::int64_t>(0, j - widths.upper);
         i < std::min(a.rows, j + widths.lower + 1); ++i)
      stored(fill_rows + widths.upper + i - j, j) = a(i, j);
  }
  return stored;
}

TEMPLATE_LIST_TEST_CASE("batched banded LU", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 2, 9, 45}) {
    for (const bandwidths widths : {bandwidths{0, 0}, {1, 1}, {0, 2}, {3, 0}, {2, 5}, {35, 3}}) {
      CAPTURE(n, widths.lower, widths.upper);
      const std::size_t count = count_for(n);
      // A band on one side alone would be too ill-conditioned for float.
      const exact lift = widths.lower * widths.upper == 0 ? 3 : 0;
      const auto a = several(count, [&] {
        return banded(random_dense(type, n, n) + lift * identity(n), widths).rounded(type);
      });
      placed<T> band(
          each(a, [&](const dense& x) { return band_storage(x, widths, widths.lower); }));
      placed<std::int32_t> pivots(list<dense>(count, dense(n, 1)));
      statuses status(count);
      batched::banded_lu_factor(exec(), widths, band.batch(), pivots.columns(), status.all);
      CHECK(status.are_ok());
      for (const mode how : all_modes) {
        const auto b = random_batch(type, count, n, 1 + static_cast<int>(how));
        placed<T> solutions(b);
        statuses solved(count);
        batched::banded_lu_solve(exec(), how, widths, band.batch(), pivots.columns(),
                                 solutions.batch(), solved.all);
        const auto x = solutions.members();
        CHECK(solved.are_ok());
        CHECK(worst(count, [&](std::size_t k) {
                return solve_ratio(type, a[k].in(how), x[k], b[k]);
              }) < lapack_threshold);
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("batched banded Cholesky", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 2, 9, 45}) {
    for (const std::int64_t width : {0, 1, 3, 35}) {
      for (const triangle half : both_halves) {
        CAPTURE(n, width, half);
        const std::size_t count = count_for(n);
        const auto a = several(count, [&] {
          const dense root = banded(random_dense(type, n, n), {width, 0});
          return (root * root.in(mode::adjoint) + identity(n)).rounded(type);
        });
        const bandwidths kept =
            half == triangle::lower ? bandwidths{width, 0} : bandwidths{0, width};
        placed<T> band(each(a, [&](const dense& x) { return band_storage(x, kept, 0); }));
        const auto b = random_batch(type, count, n, 1 + width % 3);
        placed<T> solutions(b);
        statuses status(count), solved(count);
        batched::banded_cholesky_factor(exec(), half, band.batch(), status.all);
        batched::banded_cholesky_solve(exec(), half, band.batch(), solutions.batch(), solved.all);
        const auto x = solutions.members();
        CHECK((status.are_ok() && solved.are_ok()));
        CHECK(worst(count, [&](std::size_t k) { return solve_ratio(type, a[k], x[k], b[k]); }) <
              lapack_threshold);
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("tridiagonal factors serve many solves", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 2, 40}) {
    CAPTURE(n);
    const std::size_t count = 37;
    const std::int64_t beside = std::max<std::int64_t>(n - 1, 0);
    const auto lower = random_batch(type, count, beside), upper = random_batch(type, 1, beside);
    const auto diagonal = random_batch(type, count, n);
    placed<T> below(lower), middle(diagonal), above(upper);
    placed<T> lu(list<dense>(count, dense(4, n, not_a_number)));
    placed<std::int32_t> pivots(list<dense>(count, dense(n, 1)));
    statuses status(count);
    batched::tridiagonal_factor(exec(), below.columns(), middle.columns(), above.columns(),
                                lu.batch(), pivots.columns(), status.all);
    CHECK((status.are_ok() && below.is_untouched() && middle.is_untouched()));
    for (int solve = 0; solve < 2; ++solve) {
      const auto b = random_batch(type, count, n);
      placed<T> solutions(b);
      batched::banded_lu_solve(exec(), {1, 1}, lu.batch(), pivots.columns(), solutions.columns(),
                               status.all);
      const auto x = solutions.members();
      const auto ratio = [&](std::size_t k) {
        dense a = diagonal_matrix(diagonal[k]);
        for (std::int64_t i = 0; i < beside; ++i) {
          a(i + 1, i) = lower[k](i);
          a(i, i + 1) = upper[0](i);
        }
        return solve_ratio(type, a, x[k], b[k]);
      };
      CHECK(worst(count, ratio) < lapack_threshold);
    }
  }
}

TEST_CASE("a band that fails names its row, and keeps its B", "[batched]") {
  using T = any_scalar;
  const dense good{{2, 1, 0}, {1, 2, 1}, {0, 1, 2}}, singular{{1, 1, 0}, {1, 1, 0}, {0, 0, 1}};
  const list<dense> a{good, singular, good}, b(3, column_of({3, 4, 3}));
  for (const bool is_lu : {true, false}) {
    placed<T> band(each(a, [&](const dense& x) {
      return is_lu ? band_storage(x, {1, 1}, 1) : band_storage(x, {1, 0}, 0);
    }));
    placed<T> x(b);
    placed<std::int32_t> pivots(list<dense>(3, dense(3, 1)));
    statuses status(3), solved(3);
    if (is_lu) {
      batched::banded_lu_factor(exec(), {1, 1}, band.batch(), pivots.columns(), status.all);
      batched::banded_lu_solve(exec(), {1, 1}, band.batch(), pivots.columns(), x.columns(),
                               solved.all);
    } else {
      batched::banded_cholesky_factor(exec(), triangle::lower, band.batch(), status.all);
      batched::banded_cholesky_solve(exec(), triangle::lower, band.batch(), x.columns(),
                                     solved.all);
      check_refused("has 2 rows, but needs 2 * 1 + 0 + 1", [&] {
        batched::banded_lu_factor(exec(), {1, 0}, band.batch(), pivots.columns(), status.all);
      });
      check_refused("no numbers of diagonals", [&] {
        batched::banded_lu_factor(exec(), {1, -1}, band.batch(), pivots.columns(), status.all);
      });
    }
    CHECK(status.rows() == list<int>{-1, 1, -1});
    CHECK(solved.rows() == status.rows());
    CHECK(x.members()[1] == b[1]);
    CHECK(solve_ratio(precision_of<T>, good, x.members()[2], b[2]) < lapack_threshold);
  }
}

}  // namespace
}  // namespace test::batches
