// Incomplete LU on matrices whose diagonal will not do.
#include "support/flow.hpp"
#include "support/one_call.hpp"

namespace test::ilu_pivots {

TEMPLATE_LIST_TEST_CASE("ILU orders or matches its way past a zero diagonal", "[precondition]",
                        scalars) {
  using T = TestType;
  const auto way = [](const auto& matrix, const char* part) {
    check_contains(kernels::ilu(exec(), matrix).describe(), part);
  };
  const auto first_zero = from_dense<T>({{0, 1}, {1, 1}});
  const auto matrix = first_zero.in_space();
  way(matrix, "no diagonal last");
  CHECK(applied(kernels::ilu(exec(), matrix), list<T>{1, 2}) == list<T>{1, 1});

  auto pressures_first = flow_system<T>(6).a;
  std::ranges::reverse(pressures_first.rows);
  for (auto& row : pressures_first.rows) {
    for (auto& entry : row) entry.first = pressures_first.cols - 1 - entry.first;
  }
  check_solved_at_once(pressures_first, {{"preconditioner", "ilu"}, {"fill_level", 1}});

  const auto ordered = unsymmetric<T>("grid5-9");
  auto shuffled = ordered;
  std::ranges::shuffle(shuffled.rows, std::mt19937_64(1));
  const auto stored = shuffled.in_space();
  way(stored, "matched");
  for (const char* name : {"ilu", "ilut"}) {
    for (const char* ordering : {"natural", "color"}) {
      CAPTURE(name, ordering);
      const kernels::solver_settings settings{{"preconditioner", name}, {"ordering", ordering}};
      CHECK(check_solved_at_once(shuffled, settings).iterations <=
            check_solved_at_once(ordered, settings).iterations + 1);
    }
  }
  const kernels::ilu complete(exec(), stored, {.fill_level = 16});
  const list<T> x = random_values<T>(81, 1);
  const auto transposed = kernels::transpose(exec(), stored);
  CHECK(distance(widened(applied(complete.in_mode(exec(), kernels::mode::transposed),
                                 applied(kernels::spmv_plan(exec(), transposed), x))),
                 widened(x)) < 1e-4);
}

TEMPLATE_LIST_TEST_CASE("ILU of a BSR matrix pivots within its blocks", "[precondition]", scalars) {
  using T = TestType;
  // Block tridiagonal, so that block ILU is exact.
  for (const double corner : {0.0, 1e-20}) {
    plain_matrix<T> a{24, list<typename plain_matrix<T>::row>(24)};
    const list<T> values = random_values<T>(24 * 24, 1);
    for (std::size_t k = 0; k < values.size(); ++k) {
      const auto i = static_cast<std::int64_t>(k / 24), j = static_cast<std::int64_t>(k % 24);
      if (std::abs(i / 3 - j / 3) > 1) continue;
      a.rows[k / 24].emplace_back(j, i == j                                   ? scalar<T>(corner)
                                     : i / 3 == j / 3 && (i + 1) % 3 == j % 3 ? T{9}
                                                                              : values[k]);
    }
    const auto blocks = kernels::to_bsr(exec(), a.in_space(), 3);
    const kernels::ilu m(exec(), blocks);
    check_contains(m.describe(), "within the diagonal blocks");
    const list<T> b = consistent_right_side(a);
    CHECK(a.relative_residual(b, applied(m, b)) <= at_rounding<T>);
  }
}

TEST_CASE("ILU finds a new order when new values leave a pivot zero", "[precondition]") {
  using T = any_scalar;
  auto matrix = from_dense<T>({{2, 1}, {1, 2}}).in_space();
  kernels::ilu m(exec(), matrix);
  kernels::copy(exec(), upload<T>({0, 2, 4, 0}), matrix.values());
  m.update_values(exec());
  CHECK(applied(m, list<T>{2, 8}) == list<T>{2, 1});
  kernels::copy(exec(), upload<T>({1, 1, 1, 1}), matrix.values());
  CHECK(refused_row([&] { m.update_values(exec()); }) >= 0);
}

}  // namespace test::ilu_pivots
