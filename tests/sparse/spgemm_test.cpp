#include "sparse/factor_shapes.hpp"
#include "support/arena.hpp"
#include "support/recorder.hpp"

namespace test {
namespace {

using kernels::mode;

template <class T>
expected_matrix product_of(const plain_matrix<T>& a, const plain_matrix<T>& b,
                           mode a_mode = mode::plain, mode b_mode = mode::plain) {
  return merged(product_terms(in_mode(a_mode, a), in_mode(b_mode, b)));
}

/// The product, and the refresh with and without positions.
template <class Types, class T>
void check_product(plain_matrix<T> a, plain_matrix<T> b, mode a_mode = mode::plain,
                   mode b_mode = mode::plain) {
  auto left = a.template in_space<Types>();
  auto right = b.template in_space<Types>();
  kernels::spgemm_plan searching(exec(), left, right, {a_mode, b_mode, false, true});
  kernels::spgemm_plan keeping(exec(), left, right, {a_mode, b_mode, true});
  CHECK(download(searching.result().values()) ==
        list<T>(static_cast<std::size_t>(keeping.result().nnz())));
  CHECK(same_bits(keeping.result(), kernels::spgemm(exec(), a_mode, b_mode, left, right)));
  redraw(a, left, 11);
  redraw(b, right, 12);
  const auto fresh = kernels::spgemm(exec(), a_mode, b_mode, left, right);
  CHECK(difference(product_of(a, b, a_mode, b_mode), fresh) == "");
  for (auto* plan : {&searching, &keeping}) {
    kernels::fill(exec(), plan->result().values(), nan<T>);
    const recorder seen;
    plan->update_values(exec());
    CHECK(seen.count(event_kind::allocate) + seen.count(event_kind::fence) == 0);
    CHECK(same_bits(plan->result(), fresh));
  }
}

using any_matrix = any_types::in<space>;
template <template <class, class, class, class> class Plan, class... Arguments>
constexpr bool can_make =
    std::is_constructible_v<Plan<any_scalar, space, any_index, any_types::offset>, space::exec,
                            Arguments...>;
static_assert(can_make<kernels::spgemm_plan, any_matrix&, const any_matrix&>);
static_assert(!can_make<kernels::spgemm_plan, any_matrix&, any_matrix>);
static_assert(!can_make<kernels::triple_product_plan, any_matrix, any_matrix&>);
static_assert(!can_make<kernels::transpose_plan, any_matrix>);
static_assert(!can_make<kernels::add_plan, int, any_matrix&, int, any_matrix>);
static_assert(
    can_make<kernels::jacobi_spgemm_plan, int, vector<any_scalar>&, any_matrix&, any_matrix&>);
static_assert(
    !can_make<kernels::jacobi_spgemm_plan, int, vector<any_scalar>, any_matrix&, any_matrix&>);

template <class Preconditioner>
constexpr bool lends_diagonal = requires { std::declval<Preconditioner>().inverse_diagonal(); };
using any_jacobi = kernels::jacobi<any_scalar, space>;
static_assert(lends_diagonal<any_jacobi&> && !lends_diagonal<any_jacobi>);

}  // namespace

TEST_CASE("small sparse products are exact", "[spgemm]") {
  using T = any_scalar;
  const auto m = small_m<T>().in_space();
  CHECK(download_matrix(kernels::spgemm(exec(), m, m)).rows ==
        from_dense<T>({{1, 8, 8}, {0, 9, 12}, {0, 0, 0}}).rows);
  CHECK(download_matrix(kernels::triple_product(exec(), m, m)).rows ==
        from_dense<T>({{1, 8, 8}, {2, 43, 52}, {0, 36, 48}}).rows);
  // M stores nothing in its last row, so only the identity brings that row of B.
  const auto b = from_dense<T>({{1, 0}, {0, 1}, {5, 0}}).in_space();
  CHECK(download_matrix(kernels::jacobi_spgemm(exec(), 2, upload<T>({1, 2, 3}), m, b)).rows ==
        from_dense<T>({{-1, -4}, {-80, -11}, {5, 0}}).rows);

  const auto unread = from_dense<T>({{nan<T>}}).in_space(), five = from_dense<T>({{5}}).in_space();
  CHECK(same_bits(five, kernels::jacobi_spgemm(exec(), 0, upload<T>({nan<T>}), unread, five)));

  const auto row = from_dense<T>({{1, -1}}).in_space();
  const auto column = from_dense<T>({{1}, {1}}).in_space();
  CHECK(download_matrix(kernels::spgemm(exec(), row, column)).rows ==
        list<plain_matrix<T>::row>{{{0, 0}}});
}

TEMPLATE_LIST_TEST_CASE("sparse products agree with a serial loop in every mode", "[spgemm]",
                        matrix_types) {
  using T = typename TestType::scalar;
  for (int modes = 0; modes < 16; ++modes) {
    const auto a_mode = static_cast<mode>(modes / 4), b_mode = static_cast<mode>(modes % 4);
    CAPTURE(modes);
    const auto operand = [](mode how, std::int64_t rows, std::int64_t cols) {
      return how == mode::transposed || how == mode::adjoint ? untidy<T>(cols, rows, 9, 1)
                                                             : untidy<T>(rows, cols, 9, 2);
    };
    check_product<TestType>(operand(a_mode, 70, 41), operand(b_mode, 41, 93), a_mode, b_mode);
  }
}

TEMPLATE_LIST_TEST_CASE("rows of any length multiply", "[spgemm]", covering_types) {
  using T = typename TestType::scalar;
  // Narrow results take bitmaps and the host's tables; wide ones hash tables, and its searches.
  for (const std::int64_t spacing : {1, 300}) {
    CAPTURE(spacing);
    check_product<TestType>(doubling_rows<T>(14, 40'001), banded<T>(40'001, 1, spacing));
    check_product<TestType>(doubling_rows<T>(4, 17),
                            tidied(untidy<T>(17, 9000 * spacing, 3000, 3)));
  }
  check_product<TestType>(arrow<T>(9000), banded<T>(9000, 1));
  check_product<TestType>(banded<T>(9000, 1), arrow<T>(9000));
  check_product<TestType>(untidy<T>(3, 5000, 5000, 4), arrow<T>(5000));
  check_product<TestType>(untidy<T>(600, 40, 3, 5), tidied(untidy<T>(40, 2'000'000, 300, 6)));
}

TEMPLATE_LIST_TEST_CASE("many narrow rows multiply beside a few wider ones", "[spgemm]",
                        covering_types) {
  using T = typename TestType::scalar;
  check_product<TestType>(untidy<T>(30'000, 500, 7, 1), tidied(untidy<T>(500, 40, 4, 2)));
}

TEMPLATE_LIST_TEST_CASE("the rows of B may be in any order, at any length", "[spgemm]",
                        covering_types) {
  using T = typename TestType::scalar;
  for (const std::int64_t spacing : {1, 300}) {
    CAPTURE(spacing);
    check_product<TestType>(doubling_rows<T>(14, 40'001),
                            backwards_rows(banded<T>(40'001, 1, spacing)));
  }
  check_product<TestType>(banded<T>(20'000, 0), backwards_rows(arrow<T>(20'000)));
}

// Small enough for racecheck.
TEST_CASE("a warp and a few blocks multiply rows with many duplicates", "[spgemm]") {
  using T = any_scalar;
  plain_matrix<T> b{600, {{}, {{5, 1}, {2, 1}, {5, 1}}}};
  for (std::int64_t k = 0; k < 8500; ++k) b.rows[0].emplace_back(k * k % 600, 1);
  check_product<any_types>(plain_matrix<T>{2, {{{0, 1}, {1, 1}, {0, 1}}, {{0, 1}}, {{1, 1}}}}, b);
}

TEST_CASE("many long rows multiply an unsorted matrix", "[spgemm]") {
  using T = any_scalar;
  plain_matrix<T> b{40, {{}}};
  for (std::int64_t k = 0; k < 17'000; ++k) b.rows[0].emplace_back(k * 7 % 40, 1);
  const auto c = kernels::spgemm(exec(), constant<T>(520, 1, 2).in_space(), b.in_space());
  CHECK(download_matrix(c).rows == constant<T>(520, 40, 17'000 / 20.0).rows);
}

TEST_CASE("a long row multiplies a matrix that scatters it", "[spgemm]") {
  using T = any_scalar;
  constexpr std::int64_t n = 250'000;
  auto b = scattering<T>(n);
  for (std::size_t i = 0; i < b.rows.size(); i += 3) b.rows[i].emplace_back(i * 31 % n, 1);
  b = tidied(b);
  auto a = constant<T>(2, n, 1);
  a.rows.insert(a.rows.begin() + 1, {a.rows[0].begin(), a.rows[0].begin() + 9000});
  check_product<any_types>(a, b);
  // On a GPU, its windows would take a time that grows quadratically.
  const auto left = a.in_space(), right = b.in_space();
  kernels::spgemm_plan plan(exec(), left, right);
  const recorder seen;
  plan.update_values(exec());
  CHECK(std::ranges::count(seen.events(), "spgemm sums in place", &recorder::entry::name) ==
        (on_host ? 0 : 1));
}

TEST_CASE("the generated matrices square", "[spgemm]") {
  for (const char* name :
       {"grid5-40", "grid7-11", "grid27-8", "elastic-5", "mesh-8", "uniform-9", "rmat-9"}) {
    CAPTURE(name);
    const auto a = generated<any_scalar>(name);
    check_product<any_types>(a, a);
  }
}

TEST_CASE("rows that repeat the one before, or nearly do, multiply", "[spgemm]") {
  using T = any_scalar;
  constexpr std::int64_t n = 1400;
  const auto check_both = [](const plain_matrix<T>& a, const plain_matrix<T>& b) {
    check_product<any_types>(a, b);
    exact_matrix smoother = widened(a);
    for (std::size_t i = 0; i < smoother.rows.size(); ++i) smoother.rows[i].emplace_back(i, 1);
    const auto smoothed =
        kernels::jacobi_spgemm(exec(), -1, upload(list<T>(n, 1)), a.in_space(), b.in_space());
    CHECK(difference(merged(product_terms(smoother, widened(b))), smoothed).empty());
  };
  // Runs of 1 to 7 equal patterns. Some hold their own diagonals; some differ only at the end.
  plain_matrix<T> runs{n, {}};
  for (std::int64_t run = 0; std::ssize(runs.rows) < n; ++run) {
    plain_matrix<T>::row row{{3, T(1)}};
    for (std::int64_t k = 0; k < run % 5; ++k)
      row.emplace_back(std::min(std::ssize(runs.rows) + k, n - 1), 1);
    row.emplace_back(run, 1);
    runs.rows.insert(runs.rows.end(), static_cast<std::size_t>(run % 7 + 1), row);
  }
  check_both(runs, untidy<T>(n, 3000, 9, 1));

  // Each row is the one before plus 1, but for a last column here and there.
  plain_matrix<T> lines{n, {}};
  plain_matrix<T> band{n + 20, {}};
  for (std::int64_t i = 0; i < n; ++i) {
    lines.rows.push_back({{(i + 5) % n, T(1)}, {(i + (i % 13 == 0 ? 41 : 40)) % n, T(1)}});
    band.rows.push_back({{i, T(1)}, {i + (i % 17 == 0 ? 9 : 3), T(1)}});
  }
  check_both(lines, band);
  check_both(lines, backwards_rows(band));
}

TEST_CASE("on the host, rows are sorted at any length and spread", "[spgemm]") {
  using T = any_scalar;
  // Row i has i + 1 columns in no order. Rows after those only earn the product its table.
  for (const std::int64_t cols : {40'001, 9'000'011}) {
    plain_matrix<T> a{151, {}}, b{cols, {}};
    for (std::int64_t i = 0; i < 150; ++i) {
      b.rows.push_back({{i % 2 == 0 ? cols - 1 - i * i : i * i / 3, T(1)}});
      a.rows.push_back(constant<T>(1, i + 1, 1).rows[0]);
    }
    b.rows.push_back(a.rows.back());
    a.rows.insert(a.rows.end(), static_cast<std::size_t>(cols / 200), {{150, T(1)}});
    const auto left = a.on_host(), right = b.on_host();
    const kernels::spgemm_plan plan(kernels::host_exec(1), left, right);
    CHECK(plan.workspace_bytes() >= sizeof(any_index) * static_cast<std::size_t>(cols));
    list<any_index> expected;
    for (std::int64_t i = 0; i < 150; ++i) {
      expected.push_back(right.column_indices()[i]);
      std::ranges::sort(expected);
      CHECK(std::equal(expected.begin(), expected.end(),
                       plan.result().column_indices().data() + plan.result().row_offsets()[i]));
    }
  }
}

TEST_CASE("empty factors give empty products", "[spgemm]") {
  using T = any_scalar;
  for (std::int64_t zeros = 0; zeros < 8; ++zeros) {
    const std::int64_t m = (zeros & 1) * 3, k = (zeros & 2) * 2, n = zeros & 4;
    CAPTURE(m, k, n);
    check_product<any_types>(untidy<T>(m, k, 0, 1), untidy<T>(k, n, 3, 1));
    check_product<any_types>(untidy<T>(k, m, 3, 1), untidy<T>(n, k, 0, 1), mode::transposed,
                             mode::adjoint);
  }
  const any_types::in<space> nothing;
  CHECK(kernels::spgemm(exec(), nothing, nothing).rows() == 0);
  CHECK(kernels::triple_product(exec(), nothing, nothing).rows() == 0);
}

TEMPLATE_LIST_TEST_CASE("the triple and the smoothed product agree with a serial loop", "[spgemm]",
                        covering_types) {
  using T = typename TestType::scalar;
  auto a = untidy<T>(1300, 1300, 7, 1);
  auto p = untidy<T>(1300, 60, 3, 2);
  a.rows[7] = arrow<T>(1300).rows.front();
  auto matrix = a.template in_space<TestType>();
  auto prolongator = p.template in_space<TestType>();
  const list<T> spaced = random_values<T>(2600, 3);
  const vector<T> every_other = upload(spaced);
  const auto inverse_diagonal = every_other.view().slice(0, 1300, 2);

  for (const bool keeps : {false, true}) {
    const mode how = keeps ? mode::adjoint : mode::transposed;
    kernels::triple_product_plan triple(exec(), prolongator, matrix, {how, keeps, keeps});
    kernels::jacobi_spgemm_plan smoothed(exec(), 5, inverse_diagonal, matrix, prolongator,
                                         {.keep_positions = keeps});
    redraw(a, matrix, 4 + keeps);
    redraw(p, prolongator, 6 + keeps);
    const T omega = scalar<T>(0.75, 0.25);
    triple.update_values(exec());
    smoothed.update_values(exec(), omega);
    smoothed.update_values(exec());

    CHECK(difference(merged(product_terms(in_mode(how, p), product_terms(widened(a), widened(p)))),
                     triple.result()) == "");
    CHECK(same_bits(triple.result(), kernels::triple_product(exec(), how, prolongator, matrix)));
    exact_matrix smoother = widened(a);
    for (std::size_t i = 0; i < smoother.rows.size(); ++i) {
      for (auto& entry : smoother.rows[i]) entry.second *= -widen(omega) * widen(spaced[2 * i]);
      smoother.rows[i].emplace_back(i, 1);
    }
    CHECK(difference(merged(product_terms(smoother, widened(p))), smoothed.result()) == "");
    CHECK(same_bits(smoothed.result(),
                    kernels::jacobi_spgemm(exec(), omega, inverse_diagonal, matrix, prolongator)));
  }
}

TEMPLATE_LIST_TEST_CASE("a long sum in a product keeps the error bound, and an Inf", "[spgemm]",
                        scalars) {
  using T = TestType;
  // A running sum would lose every small term.
  constexpr std::int64_t n = 40'000;
  auto a = constant<T>(1, n, scalar<T>(0.49 * std::numeric_limits<real_t<T>>::epsilon()));
  a.rows[0][0].second = 1;
  const auto b = constant<T>(n, 2, 1);
  CHECK(difference(product_of(a, b), kernels::spgemm(exec(), a.in_space(), b.in_space())) == "");
  auto duplicates = a;
  for (auto& entry : duplicates.rows[0]) entry.first = 0;
  const auto one = constant<T>(1, 1, 1);
  CHECK(difference(product_of(one, duplicates),
                   kernels::spgemm(exec(), one.in_space(), duplicates.in_space())) == "");
  a.rows[0][5].second = inf<T>;
  CHECK(
      std::real(
          download_matrix(kernels::spgemm(exec(), a.in_space(), b.in_space())).rows[0][1].second) ==
      std::real(inf<T>));
}

TEST_CASE("an Inf reaches only the entries that it is a factor of", "[spgemm]") {
  using T = any_scalar;
  auto b = small_m<T>();
  b.rows[0][0].second = inf<T>;
  const auto c = kernels::spgemm(exec(), small_m<T>().in_space(), b.in_space());
  list<T> values = download(c.values());
  CHECK(std::isinf(std::real(values[0])));
  values[0] = 1;
  CHECK(values == list<T>{1, 8, 8, 9, 12});
}

TEST_CASE("a product repeats to the bit on any part of the instance", "[spgemm]") {
  const auto a = generated<any_scalar>("rmat-11").in_space();
  const auto whole = kernels::spgemm(exec(), mode::plain, mode::transposed, a, a);
  list<space::exec> instances = kernels::partition_space(exec(), 1, 3);
  if constexpr (on_host) instances.insert(instances.end(), {space::exec(1), space::exec(64)});
  for (const space::exec& on : instances)
    CHECK(same_bits(whole, kernels::spgemm(on, mode::plain, mode::transposed, a, a)));
}

TEST_CASE("products refuse wrong operands by name", "[spgemm]") {
  using T = any_scalar;
  const auto m = small_m<T>().in_space();
  const auto wide = untidy<T>(2, 3, 2, 1).in_space();
  const auto stray = plain_matrix<T>{3, {{}, {{3, 1}}, {}}}.in_space();
  check_refused("spgemm: A is 3 x 3, so B needs 3 rows, but it is 2 x 3",
                [&] { return kernels::spgemm(exec(), m, wide); });
  check_refused("A transposed is 3 x 2, so B transposed needs 2 rows", [&] {
    return kernels::spgemm(exec(), mode::adjoint, mode::transposed, wide, wide);
  });
  check_refused("spgemm, in B: entry 0, in row 1, has column 3",
                [&] { return kernels::spgemm(exec(), m, stray); });
  check_refused("spgemm, in A: entry 0", [&] { return kernels::spgemm(exec(), stray, m); });
  check_refused("7 is not a mode",
                [&] { return kernels::spgemm(exec(), mode::plain, static_cast<mode>(7), m, m); });
  check_refused("so P needs 3 rows", [&] { return kernels::triple_product(exec(), wide, m); });
  check_refused("not square", [&] { return kernels::triple_product(exec(), m, wide); });
  check_refused("in P: entry 0", [&] { return kernels::triple_product(exec(), stray, m); });
  check_refused("p_mode must be",
                [&] { return kernels::triple_product(exec(), mode::plain, m, m); });
  check_refused("inverse_diagonal needs 3 entries",
                [&] { return kernels::jacobi_spgemm(exec(), 1, upload<T>({1}), m, m); });

  kernels::spgemm_plan plan(exec(), m, m);
  const T* const values = plan.result().values().data();
  auto moved = std::move(plan);
  // NOLINTBEGIN(bugprone-use-after-move)
  check_refused("moved from", [&] { plan.update_values(exec()); });
  const auto taken = std::move(moved).take_result();
  CHECK(taken.values().data() == values);
  check_refused("moved from", [&] { return moved.result(); });
  // NOLINTEND(bugprone-use-after-move)
}

}  // namespace test
