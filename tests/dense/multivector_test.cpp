// Elementwise kernels on vectors and on the columns of matrices.
#include "support/placed.hpp"

namespace test {
namespace {

constexpr std::pair<std::int64_t, std::int64_t> multivector_shapes[] = {
    {0, 3}, {3, 0}, {1, 1}, {9001, 1}, {1100, 3}, {3, 300}, {70, 70}};

/// Whether each entry is within rounding of formula(i, j), given operands near 1.
template <class Formula>
bool agrees(precision type, const dense& computed, const Formula& formula) {
  for (std::int64_t j = 0; j < computed.cols; ++j) {
    for (std::int64_t i = 0; i < computed.rows; ++i) {
      const exact expected = formula(i, j);
      const long double bound = 16 * type.eps;
      if (!(std::norm(computed(i, j) - expected) <= bound * bound * (1 + std::norm(expected))))
        return false;
    }
  }
  return true;
}

TEMPLATE_LIST_TEST_CASE("elementwise kernels take any layout", "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const auto& [rows, cols] : multivector_shapes) {
    for (const arrangement order : all_arrangements) {
      CAPTURE(rows, cols, order);
      const dense x = random_dense(type, rows, cols);
      const dense y = random_dense(type, rows, cols);
      placed<T> in(x);
      placed<T> other(y, order);
      placed<T> out(dense(rows, cols, not_a_number), order);
      const auto gives = [&](const auto& formula) { return agrees(type, out.result(), formula); };
      kernels::pointwise_product(exec(), in.matrix(), other.matrix(), out.matrix());
      CHECK(gives([&](auto i, auto j) { return x(i, j) * y(i, j); }));
      kernels::pointwise_quotient(exec(), in.matrix(), other.matrix(), out.matrix());
      CHECK(gives([&](auto i, auto j) { return x(i, j) / y(i, j); }));
      kernels::reciprocal(exec(), in.matrix(), out.matrix());
      CHECK(gives([&](auto i, auto j) { return exact{1} / x(i, j); }));
      kernels::abs(exec(), in.matrix(), out.matrix());
      CHECK(gives([&](auto i, auto j) { return std::abs(x(i, j)); }));
      placed<real_t<T>> real(dense(rows, cols));
      kernels::abs(exec(), in.matrix(), real.matrix());
      CHECK((real.result() == out.result()));
      CHECK(in.is_untouched());

      kernels::swap(exec(), in.matrix(), other.matrix());
      CHECK((in.result() == y && other.result() == x));
      const exact s = type.round({0.3L, 0.4L});
      kernels::rot(exec(), 0.5, narrow<T>(s), other.matrix(), in.matrix());
      CHECK(agrees(type, other.result(),
                   [&](auto i, auto j) { return 0.5L * x(i, j) + s * y(i, j); }));
      CHECK(agrees(type, in.result(),
                   [&](auto i, auto j) { return 0.5L * y(i, j) - std::conj(s) * x(i, j); }));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a coefficient is a number, a stored scalar, or one for each column",
                        "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const auto& [rows, cols] : multivector_shapes) {
    for (const arrangement order : all_arrangements) {
      const auto [beta, gamma] = next_coefficients<T>();
      CAPTURE(rows, cols, order, beta, gamma);
      const dense alphas = random_dense(type, cols);
      const dense x = random_dense(type, rows, cols);
      const dense y = random_dense(type, rows, cols);
      const dense z = random_dense(type, rows, cols);
      placed<T> each(alphas);
      placed<T> stored(dense(1, 1, beta));
      placed<real_t<T>> real(dense(1, 1, 0.5));
      placed<T> first(x);
      placed<T> second(unless_zero(beta, y));
      placed<T> out(unless_zero(gamma, z), order);
      const auto two = [&, b = beta](auto i, auto j) { return alphas(j) * x(i, j) + b * y(i, j); };

      kernels::axpbypcz(exec(), each.column(), first.matrix(), stored.column(), second.matrix(),
                        narrow<T>(gamma), out.matrix());
      CHECK(agrees(type, out.result(),
                   [&, c = gamma](auto i, auto j) { return two(i, j) + c * z(i, j); }));
      kernels::waxpby(exec(), each.column(), first.matrix(), narrow<T>(beta), second.matrix(),
                      out.matrix());
      CHECK(agrees(type, out.result(), two));
      kernels::axpby(exec(), each.column(), first.matrix(), stored.column(), second.matrix());
      CHECK((second.result() == out.result()));
      kernels::fill(exec(), out.matrix(), each.column());
      kernels::axpy(exec(), real.column(), first.matrix(), out.matrix());
      kernels::scal(exec(), real.column(), out.matrix());
      CHECK(agrees(type, out.result(),
                   [&](auto i, auto j) { return 0.5L * alphas(j) + 0.25L * x(i, j); }));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("multi_axpy adds any number of vectors", "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const std::int64_t count : {0, 1, 5, 32, 70}) {
    CAPTURE(count);
    dense xs = random_dense(type, 1500, count);
    dense alphas = random_dense(type, count);
    if (count > 1) alphas(1) = 0;
    const dense y = random_dense(type, 1500);
    const expected_product expected(1, xs, alphas, 1, y);
    if (count > 1) xs(7, 1) = not_a_number;
    placed<T> basis(xs);
    placed<T> stored(alphas);
    list<kernels::vector_view<T, space>> vectors(alphas.entries.size());
    for (std::int64_t k = 0; auto& x : vectors) x = basis.matrix().column(k++);
    placed<T> from_host(y);
    placed<T> from_space(y);
    kernels::multi_axpy(exec(), download(stored.column()), vectors, from_host.column());
    kernels::multi_axpy(exec(), stored.column(), vectors, from_space.column());
    CHECK(expected.error(type, from_host.result()) <= 1);
    CHECK((from_host.result() == from_space.result()));
  }
  const vector<T> u = upload<T>({1, 2});
  vector<T> v = upload<T>({10, 20});
  vector<T> y = upload<T>({100, 200});
  kernels::multi_axpy(exec(), {u.view().slice(1, 1), -1}, {u, v}, y);
  CHECK(download(y) == list<T>{92, 184});
  check_refused("there are 1 coefficients for 2 vectors",
                [&] { kernels::multi_axpy(exec(), {2}, {u, v}, y); });
  check_refused("y overlaps xs[1]", [&] { kernels::multi_axpy(exec(), {2, 1}, {u, y}, y); });
  CHECK(download(y) == list<T>{92, 184});
}

TEMPLATE_LIST_TEST_CASE("rotations and quotients work at any scale", "[dense]", scalars) {
  using T = TestType;
  using limits = std::numeric_limits<real_t<T>>;
  constexpr precision type = precision_of<T>;
  for (const long double scale : {1.0L, 64.0L * limits::min(), limits::max() / 2.0L}) {
    CAPTURE(scale);
    dense a = (exact{scale} * random_dense(type, 40)).rounded(type);
    dense b = (exact{scale} * random_dense(type, 40)).rounded(type);
    placed<T> first(a);
    placed<T> second(b);
    placed<T> s(a);
    kernels::pointwise_quotient(exec(), first.column(), second.column(), s.column());
    CHECK(agrees(type, s.result(), [&](auto i, auto /*j*/) { return a(i) / b(i); }));

    a(0) = b(1) = a(2) = b(2) = 0;
    first = placed<T>(a);
    second = placed<T>(b);
    placed<real_t<T>> c(a);
    kernels::rotg(exec(), first.column(), second.column(), c.column(), s.column());
    const dense cosines = c.result();
    const dense sines = s.result();
    const dense ones(40, 1, 1);
    CHECK((second.result() == dense(40, 1)));
    CHECK(agrees(type, ones,
                 [&](auto i, auto /*j*/) { return std::norm(cosines(i)) + std::norm(sines(i)); }));
    CHECK(agrees(type, exact{1 / scale} * first.result(), [&](auto i, auto /*j*/) {
      return (cosines(i) * a(i) + sines(i) * b(i)) / scale;
    }));
    CHECK(agrees(type, second.result(), [&](auto i, auto /*j*/) {
      return (cosines(i) * b(i) - std::conj(sines(i)) * a(i)) / scale;
    }));
  }
}

TEST_CASE("more columns than a grid has rows of blocks", "[dense]") {
  using T = any_scalar;
  kernels::matrix<T, space> a(exec(), "a", 1, 17'000'000);
  kernels::fill(exec(), a, 1);
  CHECK(kernels::nrm_inf(exec(), a.view().row(0)) == 1);
  CHECK(download(a.view().row(0).slice(16'999'998, 2)) == list<T>{1, 1});
}

TEST_CASE("elementwise kernels refuse wrong shapes and overlap", "[dense]") {
  using T = any_scalar;
  placed<T> all(dense(6, 4, 1), arrangement::column_major);
  const auto a = all.matrix();
  vector<T> three(exec(), "three", 3);
  check_refused("axpy: x is 3 x 2, but y is 3 x 4",
                [&] { kernels::axpy(exec(), 1, a.block(0, 0, 3, 2), a.block(3, 0, 3, 4)); });
  check_refused("y partly overlaps x",
                [&] { kernels::swap(exec(), a.block(0, 0, 3, 4), a.block(2, 0, 3, 4)); });
  check_refused("alpha has 3 entries, but needs 1, or one for each of 4 columns",
                [&] { kernels::scal(exec(), three, a); });
  check_refused("an output overlaps alpha",
                [&] { kernels::scal(exec(), a.column(0).slice(0, 1), a); });
  check_refused("rot: y overlaps x", [&] { kernels::rot(exec(), 1, 0, a, a); });
  check_refused("block: 4 entries from 3", [&] { a.block(3, 0, 4, 1); });
  CHECK(all.is_untouched());
  kernels::axpy(exec(), 2, a.block(0, 1, 3, 2), a.block(3, 0, 3, 2));
  CHECK(download(a.row(3)) == list<T>{3, 3, 1, 1});
}

}  // namespace
}  // namespace test
