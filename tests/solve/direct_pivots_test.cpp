// The direct solver on matrices that need scaling, matching or pivoting, and on singular ones.
#include <numeric>

#include "support/factored.hpp"
#include "support/netlib.hpp"
#include "support/scaled_systems.hpp"

namespace test::direct {
namespace {

/// A + sign·Aᴴ for a random A, with this on the diagonal at most.
template <class T>
plain_matrix<T> mirrored(std::int64_t n, std::uint64_t seed, double diagonal, double sign = 1) {
  plain_matrix<T> a{n, list<typename plain_matrix<T>::row>(static_cast<std::size_t>(n))};
  const auto add = [&](std::int64_t i, std::int64_t j, T value) {
    a.rows[static_cast<std::size_t>(i)].emplace_back(j, value);
  };
  for_each_entry(tidied(untidy<T>(n, n, 12, seed)), [&](std::int64_t i, std::int64_t j, T value) {
    if (j >= i) return;
    add(i, j, value);
    add(j, i, scalar<T>(sign * std::real(value), -sign * std::imag(value)));
  });
  for (std::int64_t i = 0; const double value : random_values<double>(n, seed)) {
    if (diagonal != 0) add(i, i, scalar<T>(diagonal * value));
    ++i;
  }
  return a;
}

/// All ones, but for a 2 in each row that is far from the diagonal.
template <class T>
plain_matrix<T> with_singular_panels(std::size_t n) {
  list<list<T>> ones(n, list<T>(n, 1));
  for (std::size_t i = 0; i < n; ++i) ones[i][(i + n / 2) % n] = 2;
  return from_dense(ones);
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("the inertia is that of the dense eigenvalues", "[direct]", scalars) {
  for (std::uint64_t seed = 1; seed <= 12; ++seed) {
    const auto n = static_cast<std::int64_t>(17 * seed);
    const auto a = mirrored<TestType>(n, seed, seed % 3 == 0 ? 0 : seed % 3 == 1 ? 1e-3 : 1);
    dense whole(n, n);
    for_each_entry(
        a, [&](std::int64_t i, std::int64_t j, TestType value) { whole(i, j) += widen(value); });
    list<std::int64_t> expected(3);
    for (const exact value : netlib::eigenvalues(whole).entries)
      ++expected[value.real() > 1e-13 ? 0 : value.real() < -1e-13 ? 1 : 2];
    CAPTURE(seed);
    const auto info = check_solved(a, {.factorization = kernels::factorization::cholesky});
    CHECK(info.factorization == kernels::factorization::ldlt);
    CHECK(list<std::int64_t>{info.positive, info.negative, info.zero} == expected);
  }
}

TEMPLATE_LIST_TEST_CASE("saddle points are solved, whatever their constraints weigh", "[direct]",
                        scalars) {
  const double spread = sizeof(real_t<TestType>) == 4 ? 1e4 : 1e9;
  for (const double weight : {1.0, 1 / spread, spread}) {
    CAPTURE(weight);
    const auto info = check_solved(constrained(hermitian<TestType>("grid5-30"), 300, weight));
    CHECK(list<std::int64_t>{info.positive, info.negative, info.zero} ==
          list<std::int64_t>{900, 300, 0});
    CHECK(check_solved(constrained(unsymmetric<TestType>("grid5-30"), 300, weight)).zero == 0);
  }
}

TEMPLATE_LIST_TEST_CASE("matrices without a usable diagonal are solved", "[direct]", scalars) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    auto shuffled = unsymmetric<TestType>("grid7-9");
    std::ranges::shuffle(shuffled.rows, std::mt19937_64(seed));
    CHECK(check_solved(shuffled).zero == 0);
    check_solved(mirrored<TestType>(600, seed, 0));
    check_solved(mirrored<TestType>(600, seed, 0, -1));
    check_solved(tidied(untidy<TestType>(600, 600, 12, seed)));
  }
}

TEMPLATE_LIST_TEST_CASE("the host finds pivots that no panel holds", "[direct]", scalars) {
  const auto a = with_singular_panels<TestType>(200);
  const auto info = check_solved(a);
  CHECK(list<std::int64_t>{info.positive, info.negative, info.perturbed_pivots} ==
        list<std::int64_t>{100, 100, 0});
  CHECK(check_solved(a, {.factorization = kernels::factorization::lu}).zero == 0);
}

TEST_CASE("a pivot that cancels is put off", "[direct]") {
  // Its diagonal is strong, but each leading block of an order 3k + 2 is singular.
  constexpr std::int64_t n = 201;
  using T = any_scalar;
  const auto indefinite = check_solved(shifted(chain_between<T>(n, 1, 2, -1).a, 1),
                                       {.ordering = kernels::fill_ordering::natural});
  CHECK(indefinite.delayed_pivots > 0);
  CHECK(list<std::int64_t>{indefinite.negative, indefinite.zero, indefinite.perturbed_pivots} ==
        list<std::int64_t>{n / 3, 0, 0});
}

TEMPLATE_LIST_TEST_CASE("the units of rows and columns do not matter to the direct solver",
                        "[direct]", scalars) {
  const auto check_known = [](const known_system<TestType>& system) {
    const auto found = factor_and_solve(system.a, system.b);
    CAPTURE(found.hint);
    CHECK((found.converged() && found.info.zero == 0));
    CHECK(system.error_of(found.x) <= 1000 * at_rounding<TestType>);
  };
  check_known(chain_with_penalty<TestType>(5, 1e30));
  check_known(chain_with_unit_rows<TestType>(50, 1e12));
  check_known(grid_with_penalty<TestType>(1e20));
  const double spread = sizeof(real_t<TestType>) == 4 ? 1e7 : 1e40;
  for (const auto& a : {hermitian<TestType>("grid5-12"), unsymmetric<TestType>("grid5-12")}) {
    for (const bool by_halves : {false, true}) {
      for (const bool columns_too : {false, true}) {
        CAPTURE(by_halves, columns_too);
        check_known(
            known_system<TestType>(a).scaled(factors_within(144, spread, by_halves), columns_too));
      }
    }
  }
}

TEMPLATE_LIST_TEST_CASE("a matrix that is singular by its pattern is solved, or fitted",
                        "[direct][repetitive]", scalars) {
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    const auto a = tidied(untidy<TestType>(500, 500, 6, seed));
    const auto found = factor_and_solve(a, consistent_right_side(a));
    CHECK((found.converged() && found.info.zero > 12));
  }
  // Each unknown is asked to be both 1 and 3.
  plain_matrix<TestType> pairs{60, {}};
  list<TestType> b;
  for (std::int64_t i = 0; i < 60; ++i) {
    pairs.rows.push_back({{i / 2, TestType{1}}});
    b.push_back(scalar<TestType>(i % 2 == 0 ? 1 : 3));
  }
  const auto fitted = factor_and_solve(pairs, b);
  CHECK(fitted.status == solve_status::breakdown);
  for (std::size_t j = 0; j < 30; ++j) CHECK(is_near(fitted.x[j], 2));
}

TEMPLATE_LIST_TEST_CASE("a singular matrix is named by row, and solved where it can be",
                        "[direct][repetitive]", scalars) {
  for (const auto kind : {kernels::factorization::automatic, kernels::factorization::lu}) {
    for (const char* name : {"grid5-2", "grid5-40", "grid5-100", "grid7-16"}) {
      CAPTURE(name, to_string(kind));
      const auto a = floating<TestType>(name);
      CHECK(check_solved(a, {.factorization = kind}).zero == 1);
      list<TestType> b(a.rows.size());
      b[0] = 1;
      const auto found = factor_and_solve(a, b, {.factorization = kind});
      CHECK(found.status == solve_status::breakdown);
      check_contains(found.hint, "singular to working precision, with a zero pivot in row " +
                                     std::to_string(found.info.singular_row));
      CHECK(std::abs(found.relative_residual * std::sqrt(a.cols) - 1) < 0.01);
    }
  }
  auto with_empty_row = unsymmetric<TestType>("grid5-12");
  with_empty_row.rows[77].clear();
  CHECK(check_solved(with_empty_row).singular_row == 77);
  CHECK(check_solved(from_dense<TestType>({{4, 0}, {0, 0}})).singular_row == 1);
  CHECK(check_solved(untidy<TestType>(40, 40, 0, 1)).zero == 40);
}

TEST_CASE("a residual that rounds to zero does not pass for a solution", "[direct]") {
  using T = any_scalar;
  const auto rank_two = from_dense<T>({{49, -75, -12}, {22, -33, -3}, {21, -29, 6}});
  CHECK(factor_and_solve(rank_two, {-1, 0, 0}).status == solve_status::breakdown);
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const list<T> v = random_values<T>(3, seed);
    const T nudge = 1000 * std::numeric_limits<real_t<T>>::epsilon();
    const auto a = from_dense<T>({{v[0], v[1]}, {v[0] * v[2], v[1] * v[2] + nudge}});
    const auto found = factor_and_solve(a, {1, 2});
    CHECK((!found.converged() || a.relative_residual({1, 2}, found.x) < 1e-4));
  }
}

TEMPLATE_LIST_TEST_CASE("a matching's scales make no regular matrix singular", "[direct]",
                        scalars) {
  using T = TestType;
  // The diagonal is five times an eigenvalue. The grid's order is odd, so a matching takes one
  // entry of it.
  const double diagonal = sizeof(real_t<T>) == 4 ? 1e-4 : 1e-9;
  auto plain = floating<T>("grid5-5");
  for (std::int64_t i = 0; auto& row : plain.rows) {
    for (auto& [j, value] : row) value = scalar<T>(j == i ? diagonal : 1);
    ++i;
  }
  const auto a = plain.in_space();
  const kernels::factor_info info = kernels::direct_solver(exec(), a).info();
  CHECK(list<std::int64_t>{info.positive, info.negative, info.zero} ==
        list<std::int64_t>{15, 10, 0});
}

TEST_CASE("poor pivots beside factors too large for the host's search are perturbed",
          "[.][large_fronts]") {
  using T = any_scalar;
  auto a = with_singular_panels<T>(1200);
  const std::int64_t first = a.cols;
  for (auto grid = generated<T>("grid27-64"); auto& row : grid.rows) {
    for (auto& entry : row) entry.first += first;
    a.rows.push_back(row);
  }
  a.cols = std::ssize(a.rows);
  const auto found = factor_and_solve(a, consistent_right_side(a));
  CAPTURE(found.error, found.hint, found.iterations, found.info.perturbed_pivots);
  CHECK(found.info.perturbed_pivots > 0);
  CHECK((found.converged() && found.error <= at_rounding<T>));
}

}  // namespace test::direct
