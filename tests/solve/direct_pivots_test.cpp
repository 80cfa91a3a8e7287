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

/// [A Bᵀ; B 0], where each row of B ties two neighbours together.
template <class T>
plain_matrix<T> constrained(plain_matrix<T> a, std::int64_t constraints, double weight) {
  for (std::int64_t k = 0; k < constraints; ++k, ++a.cols) {
    a.rows.push_back({{2 * k, scalar<T>(weight)}, {2 * k + 1, scalar<T>(-weight)}});
    a.rows[static_cast<std::size_t>(2 * k)].emplace_back(a.cols, scalar<T>(weight));
    a.rows[static_cast<std::size_t>(2 * k + 1)].emplace_back(a.cols, scalar<T>(-weight));
  }
  return a;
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

TEMPLATE_LIST_TEST_CASE("a singular matrix is named by row, and solved where it can be", "[direct]",
                        scalars) {
  for (const auto kind : {kernels::factorization::automatic, kernels::factorization::lu}) {
    for (const char* name : {"grid5-2", "grid5-40", "grid7-10"}) {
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

}  // namespace test::direct
