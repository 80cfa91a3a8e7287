// The edges of SpMV's contract, on matrices small enough to check by eye.
#include "sparse/spmv_forms.hpp"

namespace test {
namespace {

template <class T>
plain_matrix<T> m() {
  return from_dense<T>({{1, 2, 0}, {0, 3, 4}, {0, 0, 0}});
}

/// The product with and without a plan, which must agree exactly on these small integers.
template <class T>
list<T> multiply(const plain_matrix<T>& plain, T alpha, const list<T>& xs, T beta,
                 const list<T>& ys) {
  const auto a = plain.in_space();
  const vector<T> x = upload(xs);
  vector<T> direct = upload(ys);
  vector<T> planned = upload(ys);
  kernels::spmv(exec(), alpha, a, x, beta, direct);
  kernels::spmv_plan(exec(), a).apply(exec(), alpha, x, beta, planned);
  CHECK(download(planned) == download(direct));
  return download(direct);
}

using any_matrix = narrowest<any_scalar>::in<space>;
using any_plan = decltype(kernels::spmv_plan(exec(), std::declval<any_matrix&>()));
static_assert(!std::is_constructible_v<any_plan, space::exec, any_matrix>);

}  // namespace

TEMPLATE_LIST_TEST_CASE("spmv reads only what its coefficients ask for", "[sparse]", scalars) {
  using T = TestType;
  const list<T> poison(3, nan<T>);
  CHECK(multiply<T>(m<T>(), 1, {1, 1, 1}, 0, poison) == list<T>{3, 7, 0});
  CHECK(multiply<T>(m<T>(), -1, {1, 1, 1}, 2, {1, 2, 3}) == list<T>{-1, -3, 6});
  const auto bad = from_dense<T>({poison, poison, poison});
  CHECK(multiply<T>(bad, 0, poison, 2, {1, 2, 3}) == list<T>{2, 4, 6});
  CHECK(multiply<T>(bad, 0, poison, 0, poison) == list<T>{0, 0, 0});
  if constexpr (is_complex<T>) {
    const T i{0, 1};
    CHECK(multiply<T>(from_dense<T>({{0, i}, {2, 0}}), 1, {1, 1}, 0, {9, 9}) == list<T>{i, 2});
  } else {
    CHECK(multiply<T>(m<T>(), 1, {inf<T>, 1, 1}, 0, poison) == list<T>{inf<T>, 7, 0});
  }
}

TEMPLATE_LIST_TEST_CASE("empty matrices are valid, and duplicates add", "[sparse]", scalars) {
  using T = TestType;
  CHECK(multiply<T>({3, {}}, 1, {1, 1, 1}, 3, {}).empty());
  CHECK(multiply<T>({0, {{}, {}}}, 1, {}, 3, {1, 2}) == list<T>{3, 6});
  CHECK(multiply<T>({2, {{}, {}}}, 1, {nan<T>, 1}, 0, {nan<T>, 2}) == list<T>{0, 0});
  CHECK(multiply<T>({1, {{{0, 1}, {0, 2}, {0, 3}}}}, 1, {1}, 0, {9}) == list<T>{6});

  const typename narrowest<T>::template in<space> never_filled;
  CHECK(kernels::spmv_plan(exec(), never_filled).rows() == 0);
}

TEST_CASE("an alpha that is not finite reaches empty rows on every path", "[sparse]") {
  using T = any_scalar;
  plain_matrix<T> plain{1, list<plain_matrix<T>::row>(5000)};
  const vector<T> x = upload<T>({1});
  for (const bool has_entry : {false, true}) {
    if (has_entry) plain.rows[7] = {{0, 1}};
    const auto a = plain.in_space();
    for (const bool planned : {false, true}) {
      vector<T> y(exec(), "y", 5000);
      planned ? any_plan(exec(), a).apply(exec(), inf<T>, x, 1, y)
              : kernels::spmv(exec(), inf<T>, a, x, 1, y);
      CHECK(std::isnan(std::real(download(y)[0])));
    }
  }
}

TEMPLATE_LIST_TEST_CASE("spmv takes strided, offset and interleaved vectors", "[sparse]", scalars) {
  using T = TestType;
  const auto a = m<T>().in_space();
  const vector<T> x = upload<T>({1, 1, 1});
  vector<T> y = upload(list<T>(6, 9));
  kernels::spmv(exec(), 1, a, x, 0, y.view().slice(0, 3, 2));
  CHECK(download(y) == list<T>{3, 9, 7, 9, 0, 9});
  kernels::spmv(exec(), 1, a, y.view().slice(0, 3, 2), 0, y.view().slice(1, 3, 2));
  CHECK(download(y) == list<T>{3, 17, 7, 21, 0, 0});
  kernels::spmv_plan(exec(), a).apply(exec(), x, y.view().slice(1, 3));
  CHECK(download(y) == list<T>{3, 3, 7, 0, 0, 0});
}

TEST_CASE("spmv refuses wrong shapes and overlap before it writes", "[sparse]") {
  using T = any_scalar;
  auto a = m<T>().in_space();
  any_plan plan(exec(), a);
  vector<T> v = upload<T>({1, 2, 3, 4});
  const auto three = v.view().slice(0, 3);
  check_refused("spmv: A is 3 x 3, so x needs 3 entries, but it has 4",
                [&] { kernels::spmv(exec(), 1, a, v, 0, three); });
  check_refused("so y needs 3 entries, but it has 4", [&] { plan.apply(exec(), three, v); });
  check_refused("y overlaps x", [&] { kernels::spmv(exec(), 1, a, three, 0, three); });
  check_refused("y overlaps x", [&] { plan.apply(exec(), three, v.view().slice(1, 3)); });
  check_refused("y overlaps A's values",
                [&] { plan.apply(exec(), three, a.values().slice(0, 3)); });
  CHECK(download(v) == list<T>{1, 2, 3, 4});

  const any_plan moved = std::move(plan);
  // NOLINTNEXTLINE(bugprone-use-after-move): the error is specified
  check_refused("moved from", [&] { plan.update_values(exec()); });
}

TEMPLATE_LIST_TEST_CASE("modes and forms give the values of a small example", "[sparse]", scalars) {
  using T = TestType;
  const T i = is_complex<T> ? scalar<T>(0, 1) : 5;
  const T conjugate = is_complex<T> ? -i : i;
  const auto a = from_dense<T>({{0, i}, {2, 0}}).in_space();
  const vector<T> ones = upload<T>({1, 1});
  vector<T> y(exec(), "y", 2);
  for (const auto& [how, expected] :
       list<std::pair<mode, list<T>>>{{mode::plain, {i, 2}},
                                      {mode::transposed, {2, i}},
                                      {mode::adjoint, {2, conjugate}},
                                      {mode::conjugated, {conjugate, 2}}}) {
    kernels::spmv(exec(), how, 1, a, ones, 0, y);
    CHECK(download(y) == expected);
    kernels::spmv_plan(exec(), a, {.mode = how}).apply(exec(), 1, ones, -1, y);
    CHECK(download(y) == list<T>{0, 0});
  }
  kernels::residual(exec(), a, upload<T>({i, 7}), ones, y);
  CHECK(download(y) == list<T>{0, 5});

  // Without entries, or with omega = 0, the other terms still apply.
  const auto zero = plain_matrix<T>{2, {{}, {}}}.in_space();
  const vector<T> b = upload<T>({4, 6});
  vector<T> dot = upload<T>({9});
  kernels::spmv_plan(exec(), zero).jacobi_step(exec(), 0.5, b, b, ones, y);
  CHECK(download(y) == list<T>{9, 19});
  const vector<T> poison = upload<T>({nan<T>, inf<T>});
  kernels::spmv_plan(exec(), a).jacobi_step(exec(), 0, poison, poison, ones, y);
  CHECK(download(y) == list<T>{1, 1});
  kernels::spmv_plan(exec(), zero).apply_dot(exec(), ones, b, y, dot);
  CHECK(download(dot) == list<T>{0});
}

TEST_CASE("the forms and options refuse what they cannot do", "[sparse]") {
  using T = any_scalar;
  const auto wide = from_dense<T>({{1, 2, 0}, {0, 3, 4}}).in_space();
  const auto square = m<T>().in_space();
  const any_plan plan(exec(), square);
  vector<T> v(exec(), "v", 12);
  const auto part = [&](int first, int count = 3) { return v.view().slice(first, count); };
  const auto make = [&](const kernels::spmv_options& options) { any_plan(exec(), wide, options); };
  check_refused("excludes low_memory", [&] { make({.mode = mode::adjoint, .low_memory = true}); });
  check_refused("excludes low_memory", [&] { make({.low_memory = true, .float_values = true}); });
  check_refused("4 is not a mode", [&] { make({.mode = mode{4}}); });
  check_refused("A transposed is 3 x 2, so x needs 2 entries",
                [&] { kernels::spmv(exec(), mode::transposed, 1, wide, part(0), 0, part(3)); });
  check_refused("z partly overlaps y",
                [&] { plan.apply(exec(), 1, part(0), 1, part(3), part(4)); });
  check_refused("residual: b has 2 entries",
                [&] { plan.residual(exec(), part(0, 2), part(3), part(6)); });
  check_refused("next overlaps x",
                [&] { plan.jacobi_step(exec(), 1, part(0), part(3), part(6), part(6)); });
  check_refused("next overlaps inverse_diagonal",
                [&] { plan.jacobi_step(exec(), 1, part(0), part(3), part(6), part(0)); });
  check_refused("not square", [&] {
    any_plan(exec(), wide).jacobi_step(exec(), 1, part(0, 2), part(3, 2), part(6), part(9, 2));
  });
  check_refused("the result needs 1 entry",
                [&] { plan.apply_dot(exec(), part(0), part(0), part(3), part(6)); });
  check_refused("the result overlaps y",
                [&] { plan.apply_dot(exec(), part(0), part(0), part(3), part(4, 1)); });
  kernels::matrix<T, space> two(exec(), "two", 3, 2);
  check_refused("the product is 3 x 2", [&] { plan.apply(exec(), two, part(0)); });
  plan.apply(exec(), two.view().block(0, 0, 3, 0), two.view().block(0, 1, 3, 0));
  CHECK(download(v) == list<T>(12));

  const auto stray = plain_matrix<T>{2, {{{2, 1}}, {}}}.in_space();
  check_refused("has column 2",
                [&] { kernels::spmv(exec(), mode::adjoint, 1, stray, part(0, 2), 0, part(3, 2)); });
}

TEMPLATE_LIST_TEST_CASE("a very long row stays within the bound, and repeats", "[sparse]",
                        scalars) {
  using T = TestType;
  constexpr std::int64_t n = 1100000;
  plain_matrix<T> plain{n, list<typename plain_matrix<T>::row>(9)};
  const list<T> cycle{scalar<T>(1e8), 1, scalar<T>(-1e8)};
  for (std::int64_t j = 0; j < n; ++j) {
    plain.rows[1].emplace_back(j, scalar<T>(0.1));  // a plain float sum of these is 1% off
    if (j < 30000) plain.rows[8].emplace_back(j, cycle[static_cast<std::size_t>(j % 3)]);
  }
  const auto a = plain.in_space();
  const list<T> ones(n, 1);
  const vector<T> x = upload(ones);
  const auto expected = plain.product(1, ones, 0, {});
  const auto check_repeats = [&](int runs, const std::function<void(vector<T>&)>& multiply) {
    const auto run = [&] {
      vector<T> y(exec(), "y", 9);
      multiply(y);
      return download(y);
    };
    const list<T> first = run();
    CHECK(first_wrong(expected, first) == -1);
    for (int repeat = 1; repeat < runs; ++repeat) REQUIRE(run() == first);
  };
  const kernels::spmv_plan plan(exec(), a);
  check_repeats(100, [&](auto& y) { plan.apply(exec(), x, y); });
  check_repeats(100, [&](auto& y) { kernels::spmv(exec(), 1, a, x, 0, y); });

  const auto tall = as_planned(plain, {.mode = mode::transposed}).in_space();
  const kernels::spmv_plan transpose(exec(), tall, {.mode = mode::transposed});
  check_repeats(100, [&](auto& y) { transpose.apply(exec(), x, y); });
  check_repeats(5, [&](auto& y) { kernels::spmv(exec(), mode::transposed, 1, tall, x, 0, y); });
}

}  // namespace test
