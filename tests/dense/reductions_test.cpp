#include "support/placed.hpp"
#include "support/recorder.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

template <class Term>
list<bounded_sum> column_sums(const dense& a, const Term& term) {
  list<bounded_sum> sums(static_cast<std::size_t>(a.cols));
  for (std::int64_t j = 0; bounded_sum& sum : sums) {
    for (std::int64_t i = 0; i < a.rows; ++i) sum.add(term(i, j));
    ++j;
  }
  return sums;
}

template <class Real>
list<Real> squares_of(list<Real> values) {
  for (Real& value : values) value *= value;
  return values;
}

long double absolute_sum(exact value) { return std::abs(value.real()) + std::abs(value.imag()); }

TEMPLATE_LIST_TEST_CASE("reductions go column by column", "[dense]", scalars) {
  using T = TestType;
  using R = real_t<T>;
  constexpr precision type = precision_of<T>;
  for (const auto& [rows, cols] :
       {std::pair(0, 2), {3, 0}, {1, 1}, {5, 300}, {2100, 67}, {20011, 3}}) {
    CAPTURE(rows, cols);
    const dense x = random_dense(type, rows, cols);
    const dense y = random_dense(type, rows, cols);
    const dense w = random_dense(precision_of<R>, rows);
    placed<T> first(x);
    placed<T> second(y);
    placed<R> weights(w);
    const auto a = first.matrix();
    const auto b = second.matrix();
    const auto is_sum_of = [&](const auto& computed, const auto& term) {
      return std::ssize(computed) == x.cols && first_wrong(column_sums(x, term), computed) == -1;
    };
    const auto plain = [&](auto i, auto j) { return x(i, j) * y(i, j); };
    const auto conjugated = [&](auto i, auto j) { return std::conj(x(i, j)) * y(i, j); };
    CHECK(is_sum_of(kernels::dot(exec(), a, b), plain));
    CHECK(is_sum_of(kernels::dotc(exec(), a, b), conjugated));
    CHECK(is_sum_of(kernels::sum(exec(), a), [&](auto i, auto j) { return x(i, j); }));
    CHECK(
        is_sum_of(kernels::asum(exec(), a), [&](auto i, auto j) { return absolute_sum(x(i, j)); }));
    CHECK(is_sum_of(kernels::nrm1(exec(), a), [&](auto i, auto j) { return std::abs(x(i, j)); }));
    CHECK(is_sum_of(squares_of(kernels::nrm2(exec(), a)),
                    [&](auto i, auto j) { return std::norm(x(i, j)); }));
    CHECK(is_sum_of(squares_of(kernels::nrm2_weighted(exec(), a, weights.column())),
                    [&](auto i, auto j) { return std::norm(w(i) * x(i, j)); }));
    CHECK(is_sum_of(kernels::dot_nrm2(exec(), a, b).first, plain));
    const auto [dots, norms] = kernels::dotc_nrm2(exec(), a, b);
    CHECK(is_sum_of(dots, conjugated));
    CHECK(is_sum_of(squares_of(norms), [&](auto i, auto j) { return std::norm(y(i, j)); }));

    const list<std::int64_t> found = kernels::iamax(exec(), a);
    const list<R> largest = kernels::nrm_inf(exec(), a);
    for (std::int64_t j = 0; j < x.cols && x.rows > 0; j += 7) {
      const list<exact> column = x.block(0, j, x.rows, 1).entries;
      const auto k = static_cast<std::size_t>(j);
      const long double size =
          std::abs(std::ranges::max(column, {}, [](exact v) { return std::norm(v); }));
      CHECK(found[k] == std::ranges::max_element(column, {}, absolute_sum) - column.begin());
      CHECK(std::abs(largest[k] - size) <= 2 * type.eps);
      if constexpr (!is_complex<T>) {
        const auto [low, high] = std::ranges::minmax(column, {}, [](exact v) { return v.real(); });
        CHECK(kernels::min(exec(), a)[k] == low.real());
        CHECK(kernels::max(exec(), a)[k] == high.real());
      }
      CHECK(kernels::dotc(exec(), a.column(j), b.column(j)) == kernels::dotc(exec(), a, b)[k]);
    }
    CHECK(first.is_untouched());
  }
}

TEMPLATE_LIST_TEST_CASE("a row-major column gives the bits of a vector", "[dense]", scalars) {
  using T = TestType;
  // On a GPU, the last two take more than one partial sum a thread, and more than one launch.
  for (const auto& [rows, cols] :
       {std::pair(20'011, 2), {9'001, 5}, {2'100, 19}, {300, 131}, {530'003, 3}, {135'001, 515}}) {
    if (std::is_same_v<space, kernels::host_space> && rows > 100'000) continue;
    CAPTURE(rows, cols);
    // Overlapping rows make a large matrix of few values.
    const std::int64_t stride = cols > 500 ? 2 : cols;
    placed<T> values(random_dense(precision_of<T>, rows * stride + cols + 1),
                     arrangement::column_major);
    const auto from = [&, m = rows, n = cols](int first) {
      return kernels::matrix_view<const T, space>::strided(values.column().data() + first, {m, n},
                                                           {stride, 1});
    };
    const auto x = from(0);
    const auto y = from(1);
    const auto dots = kernels::dotc(exec(), x, y);
    const auto norms = kernels::nrm2(exec(), x);
    const auto both = kernels::dot_nrm2(exec(), x, y);
    const auto largest = kernels::iamax(exec(), x);
    for (const int j : {0, cols / 2, cols - 1}) {
      const auto k = static_cast<std::size_t>(j);
      CHECK(dots[k] == kernels::dotc(exec(), x.column(j), y.column(j)));
      CHECK(norms[k] == kernels::nrm2(exec(), x.column(j)));
      CHECK(largest[k] == kernels::iamax(exec(), x.column(j)));
      const auto [dot, norm] = kernels::dot_nrm2(exec(), x.column(j), y.column(j));
      CHECK((both.first[k] == dot && both.second[k] == norm));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("reductions of nothing, of ties and of NaN", "[dense]", scalars) {
  using T = TestType;
  const vector<T> none(exec(), "none", 0);
  CHECK(kernels::iamax(exec(), none) == -1);
  CHECK(kernels::nrm_inf(exec(), none) == 0);
  list<T> values(30000, 1);
  values[12345] = values[29000] = -2;
  CHECK(kernels::iamax(exec(), upload(values)) == 12345);
  values[20000] = values[25000] = nan<T>;
  values[100] = inf<T>;
  const vector<T> poisoned = upload(values);
  CHECK(kernels::iamax(exec(), poisoned) == 20000);
  CHECK(std::isnan(kernels::nrm_inf(exec(), poisoned)));
  if constexpr (is_complex<T>) {
    CHECK(kernels::asum(exec(), upload<T>({{3, 4}})) == 7);
    CHECK(kernels::nrm1(exec(), upload<T>({{3, 4}})) == 5);
    CHECK(kernels::iamax(exec(), upload<T>({{6, 0}, {3, 4}})) == 1);
    CHECK(kernels::nrm_inf(exec(), upload<T>({{6, 0}, {3, 4}})) == 6);
  } else {
    CHECK(kernels::min(exec(), none) == inf<T>);
    CHECK(kernels::max(exec(), none) == -inf<T>);
    CHECK(std::isnan(kernels::min(exec(), poisoned)));
    CHECK(std::isnan(kernels::max(exec(), poisoned)));
  }
  const real_t<T> tiny = std::numeric_limits<real_t<T>>::min();
  CHECK(kernels::nrm2_weighted(exec(), upload<T>({3, 2}), upload<real_t<T>>({tiny, 2 * tiny})) ==
        5 * tiny);
}

TEMPLATE_LIST_TEST_CASE("multi_dot takes any number of vectors", "[dense]", scalars) {
  using T = TestType;
  constexpr precision type = precision_of<T>;
  for (const auto& [rows, count] :
       {std::pair(9, 0), {0, 3}, {100, 1}, {9000, 2}, {9000, 7}, {300, 70}}) {
    CAPTURE(rows, count);
    const dense xs = random_dense(type, rows, count);
    const dense y = random_dense(type, rows);
    placed<T> basis(xs);
    placed<T> shared(y);
    list<kernels::vector_view<T, space>> vectors(static_cast<std::size_t>(count));
    for (std::int64_t k = 0; auto& x : vectors) x = basis.matrix().column(k++);
    CHECK(first_wrong(column_sums(xs, [&](auto i, auto j) { return xs(i, j) * y(i); }),
                      kernels::multi_dot(exec(), vectors, shared.column())) == -1);
    placed<T> result(dense(count, 1, not_a_number));
    kernels::multi_dotc(exec(), vectors, shared.column(), result.column());
    CHECK(expected_product(1, xs.in(mode::adjoint), y, 0, dense(count, 1))
              .error(type, result.result()) <= 1);
  }
}

TEMPLATE_LIST_TEST_CASE("stored results feed the next kernel without a fence", "[dense]", scalars) {
  using T = TestType;
  const vector<T> q = upload<T>({0, 1, 0});
  vector<T> x = upload<T>({3, 7, 4});
  vector<T> projection(exec(), "projection", 1);
  vector<real_t<T>> norm(exec(), "norm", 1);
  vector<std::int64_t> index(exec(), "index", 1);
  {
    const recorder seen;
    kernels::dotc(exec(), q, x, projection);
    kernels::scal(exec(), -1, projection);
    kernels::axpy(exec(), projection, q, x);
    kernels::nrm2(exec(), x, norm);
    kernels::scal(exec(), norm, x);
    kernels::dot_nrm2(exec(), q, x, projection, norm);
    kernels::iamax(exec(), x, index);
    CHECK(seen.count(event_kind::fence) == 0);
  }
  CHECK(download(x) == list<T>{15, 0, 20});
  CHECK(download(projection) == list<T>{0});
  CHECK(download(norm) == list<real_t<T>>{25});
  CHECK(download(index) == list<std::int64_t>{2});
  CHECK(kernels::dot_nrm2(exec(), x, x) == std::pair<T, real_t<T>>(625, 25));
  CHECK(kernels::multi_dot(exec(), {q, x}, x) == list<T>{0, 625});

  check_refused("the result has 3 entries, but needs 1", [&] { kernels::sum(exec(), q, x); });
  check_refused("the result overlaps an input",
                [&] { kernels::dot(exec(), q, x, x.view().slice(0, 1)); });
  check_refused("xs[1] has 1 entry, but y has 3",
                [&] { kernels::multi_dot(exec(), {q, projection}, x); });
}

}  // namespace
}  // namespace test
