#include "dense/batches.hpp"

namespace test::batches {
namespace {

/// Matrices on which eigensolvers are known to stumble, by turns.
dense awkward_matrix(precision type, std::int64_t rows, std::int64_t cols, std::size_t kind) {
  dense a = random_dense(type, rows, cols);
  const dense u = random_dense(type, rows), v = random_dense(type, cols);
  const long double n = std::max<long double>(rows, cols), tiny = type.smallest / type.eps;
  for (std::int64_t j = 0; j < cols; ++j) {
    for (std::int64_t i = 0; i < rows; ++i) {
      const long double depth = static_cast<long double>(i + j) / n;
      const exact on_diagonal = i == j ? 1 : 0, beside = j == i + 1 ? 1 : 0;
      const exact kinds[] = {
          a(i, j),
          0,
          1,
          on_diagonal + 4 * type.eps * a(i, j),                    // one tight cluster
          u(i) * v(j),                                             // of rank 1 but for rounding
          a(i, j) * std::pow(type.eps, depth),                     // graded
          a(i, j) * std::pow(type.eps, 2 - depth),                 // the other way
          on_diagonal * std::abs(n / 2 - depth * n / 2) + beside,  // Wilkinson's close pairs
          beside,                                                  // no diagonal
          (i % 3 == 1 ? 0 : on_diagonal) + beside * a(i, j),       // zeros within a bidiagonal
          a(i, j) * (tiny / type.eps),
          a(i, j) / (4 * n * tiny),
          a(i, j) * exact(i % 2 == j % 2 ? 1 : 0),  // two that are interleaved
      };
      a(i, j) = kinds[kind % std::size(kinds)];
    }
  }
  return a.rounded(type);
}

list<dense> awkward_batch(precision type, std::int64_t rows, std::int64_t cols) {
  std::size_t kind = 0;
  const std::int64_t n = std::max(rows, cols);
  return several(n > 33 ? 2 : std::max<std::size_t>(count_for(n), 13),
                 [&] { return awkward_matrix(type, rows, cols, kind++); });
}

double values_ratio(precision type, const dense& values, const dense& reference) {
  return lapack_ratio(type, diagonal_matrix(values - reference),
                      diagonal_matrix(reference).norm1());
}

list<dense> blank(std::size_t count, std::int64_t rows, std::int64_t cols = 1) {
  return list<dense>(count, dense(rows, cols, not_a_number));
}

TEMPLATE_LIST_TEST_CASE("batched eigenvalues", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : orders) {
    const triangle half = both_halves[n % 2];
    CAPTURE(n);
    const auto a = each(awkward_batch(type, n, n),
                        [&](const dense& x) { return (x + x.in(mode::adjoint)).rounded(type); });
    placed<T> matrices(
        each(a, [&](const dense& x) { return x.within(half, dense(n, n, not_a_number)); }));
    placed<real_t<T>> alone(blank(a.size(), n)), values(blank(a.size(), n));
    statuses first(a.size()), second(a.size());
    batched::symmetric_eigen(exec(), half, matrices.batch(), alone.columns(), first.all);
    CHECK(matrices.is_untouched());
    batched::symmetric_eigen(exec(), half, matrices.batch(), values.columns(), matrices.batch(),
                             second.all);
    CHECK((first.are_ok() && second.are_ok()));
    const auto lambda = values.members(), x = matrices.members();
    CHECK(alone.members() == lambda);
    CHECK(worst(a.size(), [&](std::size_t k) {
            return values_ratio(type, lambda[k], netlib::eigenvalues(a[k]));
          }) < lapack_threshold);
    CHECK(worst(a.size(), [&](std::size_t k) {
            return lapack_ratio(type, a[k] * x[k] - x[k] * diagonal_matrix(lambda[k]),
                                a[k].norm1());
          }) < lapack_threshold);
    CHECK(worst(a.size(), [&](std::size_t k) { return orthogonality_ratio(type, x[k]); }) <
          lapack_threshold);
  }
}

TEMPLATE_LIST_TEST_CASE("batched singular values", "[batched]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  list<std::pair<std::int64_t, std::int64_t>> shapes{{0, 3}, {1, 4},  {4, 1},  {3, 2},
                                                     {2, 3}, {9, 20}, {33, 7}, {700, 2}};
  for (const std::int64_t n : orders) shapes.emplace_back(n, n);
  for (const auto& shape : shapes) {
    const std::int64_t m = shape.first, n = shape.second, least = std::min(m, n);
    CAPTURE(m, n);
    const auto a = awkward_batch(type, m, n);
    placed<T> matrices(a), left(blank(a.size(), m, least)), right(blank(a.size(), least, n));
    placed<real_t<T>> alone(blank(a.size(), least)), values(blank(a.size(), least));
    statuses first(a.size()), second(a.size());
    batched::svd(exec(), matrices.batch(), alone.columns(), first.all);
    batched::svd(exec(), matrices.batch(), values.columns(), left.batch(), right.batch(),
                 second.all);
    CHECK((first.are_ok() && second.are_ok() && matrices.is_untouched()));
    const auto sigma = values.members(), u = left.members(), vh = right.members();
    CHECK(alone.members() == sigma);
    CHECK(worst(a.size(), [&](std::size_t k) {
            return values_ratio(type, sigma[k], netlib::singular_values(a[k]));
          }) < lapack_threshold);
    CHECK(worst(a.size(), [&](std::size_t k) {
            return lapack_ratio(type, u[k] * diagonal_matrix(sigma[k]) * vh[k] - a[k],
                                a[k].norm1());
          }) < lapack_threshold);
    CHECK(worst(a.size(), [&](std::size_t k) {
            return orthogonality_ratio(type, u[k]) +
                   orthogonality_ratio(type, vh[k].in(mode::adjoint));
          }) < lapack_threshold);

    batched::svd(exec(), matrices.batch(), values.columns(),
                 m >= n ? matrices.batch() : left.batch(),
                 m >= n ? right.batch() : matrices.batch(), second.all);
    CHECK(matrices.members() == (m >= n ? u : vh));
  }
}

TEMPLATE_LIST_TEST_CASE("a member with NaN or Inf has no spectrum, and keeps its vectors",
                        "[batched]", scalars) {
  using T = TestType;
  for (const std::int64_t n : {3, 12}) {
    for (const bool is_svd : {false, true}) {
      CAPTURE(n, is_svd);
      list<dense> a(9, exact{2} * identity(n));
      a[4](2, 1) = not_a_number;
      a[6](0, 0) = std::numeric_limits<long double>::infinity();
      placed<T> matrices(a), vh(a);
      placed<real_t<T>> values(list<dense>(9, dense(n, 1)));
      statuses status(9);
      if (is_svd) {
        batched::svd(exec(), matrices.batch(), values.columns(), matrices.batch(), vh.batch(),
                     status.all);
      } else {
        batched::symmetric_eigen(exec(), triangle::lower, matrices.batch(), values.columns(),
                                 matrices.batch(), status.all);
      }
      for (std::size_t k = 0; k < a.size(); ++k) {
        const bool fails = k == 4 || k == 6;
        CHECK(download(status.all)[k].ok() != fails);
        CHECK(values.members()[k] == dense(n, 1, fails ? not_a_number : 2));
        CHECK((matrices.members()[k] == a[k]) == fails);
      }
      check_refused<kernels::singular_error>("member 4 holds NaN or Inf",
                                             [&] { batched::check(exec(), status.all); });
    }
  }
}

TEST_CASE("batched spectra refuse operands that do not fit", "[batched]") {
  using T = any_scalar;
  kernels::batch<T, space> a(exec(), "a", 3, 3, 5), few(exec(), "few", 3, 3, 4);
  kernels::batch<T, space> tall(exec(), "tall", 4, 3, 5);
  kernels::matrix<real_t<T>, space> values(exec(), "values", 3, 5);
  statuses status(5);
  check_refused("not square", [&] {
    batched::symmetric_eigen(exec(), triangle::lower, tall, values, status.all);
  });
  check_refused("values has 5 members, but vectors has 4", [&] {
    batched::symmetric_eigen(exec(), triangle::lower, a, values, few, status.all);
  });
  check_refused("U must be 4 x 3", [&] { batched::svd(exec(), tall, values, a, a, status.all); });
  check_refused("Vh overlaps U", [&] { batched::svd(exec(), a, values, a, a, status.all); });
}

}  // namespace
}  // namespace test::batches
