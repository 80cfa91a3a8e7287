#include "support/netlib.hpp"
#include "support/placed.hpp"

namespace test {
namespace {

struct product_shape {
  std::int64_t m, n, depth;
};

/// A size class, or a kernel, for each.
constexpr product_shape product_shapes[] = {
    {0, 3, 2},    {3, 0, 2},    {3, 2, 0},     {1, 1, 1},    {5, 7, 3},     {2, 1, 5000},
    {7, 1, 9001}, {1, 32, 700}, {2, 2, 9001},  {3, 9, 2500}, {32, 29, 333}, {2500, 1, 3},
    {2100, 6, 7}, {300, 2, 16}, {270, 32, 31}, {5, 300, 17}, {40, 1, 50},   {1, 45, 70},
    {37, 41, 35}, {50, 40, 2},  {133, 18, 21}};

template <class T>
void check_gemm(product_shape shape, mode a_mode, mode b_mode) {
  constexpr precision type = precision_of<T>;
  const auto [alpha, beta] = next_coefficients<T>();
  CAPTURE(shape.m, shape.n, shape.depth, a_mode, b_mode, alpha, beta);
  const dense a = random_dense(type, shape.m, shape.depth);
  const dense b = random_dense(type, shape.depth, shape.n);
  const dense c = random_dense(type, shape.m, shape.n);
  placed<T> left(unless_zero(alpha, a.in(a_mode)));
  placed<T> right(unless_zero(alpha, b.in(b_mode)));
  placed<T> result(unless_zero(beta, c));
  if (shape.n == 1 && b_mode == mode::plain) {
    kernels::gemv(exec(), a_mode, narrow<T>(alpha), left.matrix(), right.column(), narrow<T>(beta),
                  result.column());
  } else {
    kernels::gemm(exec(), a_mode, b_mode, narrow<T>(alpha), left.matrix(), right.matrix(),
                  narrow<T>(beta), result.matrix());
  }
  const expected_product expected(alpha, a, b, beta, c);
  CHECK(expected.error(type, result.result()) <= 1);
  CHECK(expected.blas_ratio(type, result.result(), netlib::gemm(alpha, a, b, beta, c)) < 16);
  CHECK((left.is_untouched() && right.is_untouched()));
}

TEMPLATE_LIST_TEST_CASE("gemm and gemv agree with a serial loop and the reference BLAS", "[dense]",
                        scalars) {
  for (const product_shape shape : product_shapes) {
    for (const mode a_mode : all_modes) {
      for (const mode b_mode : all_modes) check_gemm<TestType>(shape, a_mode, b_mode);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a tall row-major matrix gives its dots with a vector", "[dense]",
                        scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  const dense v = random_dense(type, 2100, 19);
  const dense x = random_dense(type, 2100);
  const dense y = random_dense(type, 19);
  placed<T> result(y);
  kernels::gemv(exec(), mode::adjoint, 2, placed<T>(v, arrangement::row_major).matrix(),
                placed<T>(x).column(), -1, result.column());
  CHECK(expected_product(2, v.in(mode::adjoint), x, -1, y).error(type, result.result()) <= 1);
}

TEMPLATE_LIST_TEST_CASE("a long inner product takes many turns in each block", "[dense]", scalars) {
  using T = TestType;
  for (const auto& [rows, cols] : {std::pair(1'300'003, 2), {70'001, 30}}) {
    kernels::matrix<T, space> v(exec(), "v", rows, cols);
    kernels::matrix<T, space> gram(exec(), "gram", cols, cols);
    kernels::fill(exec(), v, 1);
    kernels::fill(exec(), v.view().block(rows - 3, cols - 1, 3, 1), 2);
    kernels::gemm(exec(), mode::adjoint, mode::plain, 1, v, v, 0, gram);
    list<T> expected(static_cast<std::size_t>(cols), scalar<T>(rows + 3));
    expected.back() = scalar<T>(rows + 9);
    CHECK(download(gram.view().row(cols - 1)) == expected);
  }
}

TEMPLATE_LIST_TEST_CASE("tall products repeat to the bit, on any part", "[dense]", scalars) {
  using T = TestType;
  dense values = random_dense(precision_of<T>, 50'000, 5);
  for (std::int64_t i = 0; i < values.rows; i += 3) values(i, 0) = i % 2 == 0 ? 1e8L : -1e8L;
  placed<T> v(values);
  const auto compute = [&](const space::exec& on) {
    kernels::matrix<T, space> results(on, "results", 6, 5);
    kernels::gemm(on, 1, v.matrix().transposed(), v.matrix(), 0, results.view().block(0, 0, 5, 5));
    kernels::gemv(on, mode::adjoint, 1, v.matrix(), v.matrix().column(1), 0, results.view().row(5));
    return download(on, kernels::vector_view<T, space>(results.data(), 30));
  };
  const list<T> first = compute(exec());
  for (const auto& part : partition_space(exec(), 1, 15)) {
    for (int run = 0; run < 10; ++run) CHECK((compute(part) == first));
  }
}

TEMPLATE_LIST_TEST_CASE("products at the edges of their rules", "[dense]", scalars) {
  using T = TestType;
  placed<T> c(dense{{1, 2}});
  kernels::gemm(exec(), 1, placed<T>(dense(1, 0)).matrix(), placed<T>(dense(0, 2)).matrix(), 3,
                c.matrix());
  CHECK((c.result() == dense{{3, 6}}));

  // Neither a tile's spare rows nor its spare columns may turn Inf into NaN elsewhere.
  for (const product_shape shape :
       {product_shape{70, 3, 3}, {3, 3, 70}, {3, 1, 70}, {70, 19, 19}, {19, 19, 70}}) {
    dense a(shape.m, shape.depth, 1);
    a(shape.m - 1, shape.depth - 1) = INFINITY;
    placed<T> result(dense(shape.m, shape.n));
    kernels::gemm(exec(), 1, placed<T>(a).matrix(),
                  placed<T>(dense(shape.depth, shape.n, 1)).matrix(), 0, result.matrix());
    const dense found = result.result();
    CHECK((found.block(0, 0, shape.m - 1, shape.n) ==
           dense(shape.m - 1, shape.n, static_cast<long double>(shape.depth))));
    CHECK(is_complex<T> == std::isnan(found(shape.m - 1, 0).real()));
    CHECK_FALSE(std::isfinite(found(shape.m - 1, shape.n - 1).real()));
  }

  kernels::matrix<T, space> wide(exec(), "wide", 1, 1'100'000);
  kernels::matrix<T, space> doubled(exec(), "doubled", 1, 1'100'000);
  kernels::fill(exec(), wide, 1);
  kernels::gemm(exec(), 1, placed<T>(dense{{2}}).matrix(), wide, 0, doubled);
  CHECK((download(doubled.view().row(0)) == list<T>(1'100'000, 2)));
}

TEMPLATE_LIST_TEST_CASE("rank updates write one half or all", "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t n : {0, 1, 7, 70}) {
    for (int form = 0; form < 12; ++form) {
      const exact alpha = next_coefficients<T>().first;
      const triangle half = both_halves[form % 2];
      const int kernel = form / 2;
      CAPTURE(n, form, alpha);
      const bool is_hermitian = kernel == 3 || kernel == 5;
      const mode turn = kernel % 2 == 1 ? mode::adjoint : mode::transposed;
      const dense x = random_dense(type, n);
      const dense y = random_dense(type, kernel < 2 ? n / 2 + 1 : n);
      const dense a = random_dense(type, n, y.rows);
      placed<T> first(unless_zero(alpha, x));
      placed<T> second(unless_zero(alpha, y));
      placed<T> result(a);
      const T factor = narrow<T>(alpha);
      if (kernel == 0)
        kernels::ger(exec(), factor, first.column(), second.column(), result.matrix());
      if (kernel == 1)
        kernels::gerc(exec(), factor, first.column(), second.column(), result.matrix());
      if (kernel == 2) kernels::syr(exec(), half, factor, first.column(), result.matrix());
      if (kernel == 3)
        kernels::her(exec(), half, std::real(factor), first.column(), result.matrix());
      if (kernel == 4)
        kernels::syr2(exec(), half, factor, first.column(), second.column(), result.matrix());
      if (kernel == 5)
        kernels::her2(exec(), half, factor, first.column(), second.column(), result.matrix());

      const exact used = kernel == 3 ? alpha.real() : alpha;
      const dense left =
          kernel < 4 ? used * x : beside(used * x, (is_hermitian ? std::conj(used) : used) * y);
      const dense right = kernel < 2 ? y : kernel < 4 ? x : beside(y, x);
      dense old = a;
      for (std::int64_t i = 0; is_hermitian && i < n; ++i) old(i, i) = a(i, i).real();
      const expected_product expected(1, left, right.in(turn), 1, old);
      const dense found = result.result();
      CHECK(expected.error(type, kernel < 2 ? found : found.within(half, expected.value)) <= 1);
      if (kernel >= 2) CHECK((found.within(half, a) == found));
      if (is_hermitian && n > 0) CHECK(found(n - 1, n - 1).imag() == 0);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("syrk and herk write one half", "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const auto& [n, depth] :
       {std::pair(0, 3), {4, 0}, {1, 50}, {6, 5}, {9, 700}, {40, 3}, {40, 37}}) {
    for (int form = 0; form < 32; ++form) {
      auto [alpha, beta] = next_coefficients<T>();
      const triangle half = both_halves[form % 2];
      const mode how = all_modes[form / 2 % 4];
      const bool is_hermitian = form >= 16;
      CAPTURE(n, depth, form, alpha, beta);
      const dense a = random_dense(type, n, depth);
      dense c = random_dense(type, n, n);
      const dense given = unless_zero(beta, c).within(half, c);
      placed<T> factor(unless_zero(alpha, a.in(how)));
      placed<T> result(given);
      if (is_hermitian) {
        alpha = alpha.real();
        beta = beta.real();
        for (int i = 0; i < n; ++i) c(i, i) = c(i, i).real();
        kernels::herk(exec(), half, how, narrow<real_t<T>>(alpha), factor.matrix(),
                      narrow<real_t<T>>(beta), result.matrix());
      } else {
        kernels::syrk(exec(), half, how, narrow<T>(alpha), factor.matrix(), narrow<T>(beta),
                      result.matrix());
      }
      const expected_product expected(
          alpha, a, a.in(is_hermitian ? mode::adjoint : mode::transposed), beta, c);
      const dense found = result.result();
      CHECK(expected.error(type, found.within(half, expected.value)) <= 1);
      CHECK((found.within(half, given) == found));
      if (is_hermitian && n > 0) CHECK(found(0, 0).imag() == 0);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("trmm and trsm in every form", "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const auto& shape : {std::pair(0, 2), {1, 1}, {6, 1}, {5, 9}, {45, 34}}) {
    for_each_triangular_form([&](side where, triangle half, mode how, diagonal_kind diagonal) {
      const auto [n, count] = shape;
      const exact alpha = next_coefficients<T>().first;
      CAPTURE(n, count, alpha);
      const bool is_left = where == side::left;
      const dense entries = random_triangles(type, n);
      const dense a = entries.half(half, diagonal).in(how);
      const dense b = random_dense(type, is_left ? n : count, is_left ? count : n);
      placed<T> matrix(unless_zero(alpha, entries.half(half, diagonal, not_a_number)));
      placed<T> product(unless_zero(alpha, b));
      placed<T> solution(unless_zero(alpha, b));
      kernels::trmm(exec(), where, half, how, diagonal, narrow<T>(alpha), matrix.matrix(),
                    product.matrix());
      kernels::trsm(exec(), where, half, how, diagonal, narrow<T>(alpha), matrix.matrix(),
                    solution.matrix());
      CHECK(expected_product(alpha, is_left ? a : b, is_left ? b : a, 0, b)
                .error(type, product.result()) <= 1);
      const dense x = solution.result();
      CHECK(expected_product(1, is_left ? a : x, is_left ? x : a, 0, b).error(type, alpha * b) <=
            1);
      const triangle used = n > 1 && a(1, 0) == exact{} ? triangle::upper : triangle::lower;
      const dense reference = netlib::trsm(where, used, diagonal, alpha, a, b);
      CHECK(lapack_ratio(type, x - reference, reference.norm1()) < lapack_threshold);
      CHECK(matrix.is_untouched());
    });
  }
  placed<T> singular(dense{{4, 0}, {1, 0}});
  placed<T> b(column_of({1, 2}));
  CHECK(singular_row([&] {
          kernels::trsm(exec(), side::left, triangle::lower, mode::plain, diagonal_kind::stored, 1,
                        singular.matrix(), b.column());
        }) == 1);
  CHECK(b.is_untouched());
}

TEMPLATE_LIST_TEST_CASE("transposition between any layouts", "[dense]", scalars) {
  using T = TestType;
  for (const auto& [rows, cols] : {std::pair(0, 4), {1, 9}, {300, 3}, {65, 97}}) {
    const dense a = random_dense(precision_of<T>, rows, cols);
    for (const arrangement from : all_arrangements) {
      for (const arrangement to : all_arrangements) {
        CAPTURE(rows, cols, from, to);
        placed<T> input(a, from);
        placed<T> output(dense(cols, rows), to);
        kernels::transpose(exec(), input.matrix(), output.matrix());
        CHECK((output.result() == a.in(mode::transposed)));
        kernels::adjoint(exec(), input.matrix(), output.matrix());
        CHECK((output.result() == a.in(mode::adjoint)));
      }
    }
  }
}

TEST_CASE("matrix kernels refuse wrong shapes and overlap, but take blocks of one matrix",
          "[dense]") {
  using T = any_scalar;
  placed<T> all(dense(6, 6, 1), arrangement::column_major);
  const auto a = all.matrix();
  const auto tall = a.block(0, 0, 6, 2);
  check_refused("gemv: A is 6 x 2, so x needs 2 entries, but it has 6",
                [&] { kernels::gemv(exec(), 1, tall, a.column(3), 0, a.column(4)); });
  check_refused("the product is 2 x 2, so C must be 2 x 2, but it is 3 x 2", [&] {
    kernels::gemm(exec(), mode::adjoint, mode::plain, 1, tall, tall, 0, a.block(0, 3, 3, 2));
  });
  check_refused("C overlaps A", [&] { kernels::gemm(exec(), 1, a, a, 0, a); });
  check_refused("A overlaps x", [&] { kernels::ger(exec(), 1, a.column(0), a.row(0), a); });
  check_refused("6 x 2, not square",
                [&] { kernels::syr(exec(), triangle::lower, 1, a.column(5), tall); });
  check_refused("B overlaps A", [&] { kernels::transpose(exec(), a, a); });
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
  check_refused("84 is not a mode", [&] {
    kernels::gemv(exec(), static_cast<mode>('T'), 1, tall, a.column(3), 0, a.column(4));
  });
  CHECK(all.is_untouched());
  kernels::gemm(exec(), -1, a.block(2, 0, 4, 2), a.block(0, 2, 2, 4), 1, a.block(2, 2, 4, 4));
  CHECK(download(a.row(5)) == list<T>{1, 1, -1, -1, -1, -1});
}

}  // namespace
}  // namespace test
