// Threshold ILU on matrices with hubs, whose candidates for fill would be quadratic.
#include "support/solving.hpp"

namespace test {
namespace {

/// The leaves' links grow with their numbers if `is_graded`, and are all equal otherwise.
plain_matrix<any_scalar> star_around(std::int64_t hub, std::int64_t n, bool is_graded) {
  using T = any_scalar;
  plain_matrix<T> a{n, list<plain_matrix<T>::row>(static_cast<std::size_t>(n))};
  auto& hub_row = a.rows[static_cast<std::size_t>(hub)];
  for (std::int64_t i = 0; i < n; ++i) {
    const T link = scalar<T>(is_graded ? -static_cast<double>(i + 1) / static_cast<double>(n) : -1);
    hub_row.emplace_back(i, i == hub ? scalar<T>(static_cast<double>(n)) : link);
    if (i != hub) a.rows[static_cast<std::size_t>(i)] = {{hub, link}, {i, T{2}}};
  }
  return a;
}

TEST_CASE("threshold ILU of a star allocates in proportion to its entries", "[precondition]") {
  using T = any_scalar;
  constexpr std::int64_t n = 10000;
  for (const std::int64_t hub : {std::int64_t{0}, n / 2, n - 1}) {
    const bool is_graded = GENERATE(false, true);
    CAPTURE(hub, is_graded);
    const auto plain = star_around(hub, n, is_graded);
    const auto a = plain.in_space();
    std::size_t largest = 0;
    {
      const kernels::profiling_hook hook([&](const kernels::profiling_event& event) {
        if (event.kind == kernels::event_kind::allocate) largest = std::max(largest, event.bytes);
      });
      std::ignore = kernels::ilut(exec(), a, {.drop_tolerance = 0});
    }
    CHECK(largest > 0);
    CHECK(largest < 200 * static_cast<std::size_t>(a.nnz()));
    const auto result = solve_case<T>{plain, random_values<T>(n, 1), "gmres", "ilut"}.run();
    CHECK((result.converged() && result.iterations <= 10));
  }
}

TEST_CASE("threshold ILU keeps the largest fill of a hub", "[precondition]") {
  using T = any_scalar;
  constexpr std::int64_t n = 2000;
  auto plain = star_around(0, n, false);
  // Every hundredth leaf has a real link, and the fill among those is all that matters.
  for (std::size_t i = 1; i < plain.rows.size(); ++i)
    plain.rows[i][0].second = plain.rows[0][i].second = scalar<T>(i % 100 == 7 ? -1 : -1e-12);
  plain.rows[0][0].second = 20;
  const list<T> x = random_values<T>(n, 2);
  const auto a = plain.in_space();
  const list<T> solved = applied(kernels::ilut(exec(), a), x);
  CHECK(distance(times(widened(plain), widened(solved)), widened(x)) < 1e-5);
}

}  // namespace
}  // namespace test
