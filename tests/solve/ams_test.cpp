// Auxiliary-space multigrid for edge elements.
#include "solve/multigrid.hpp"
#include "support/edge_elements.hpp"

namespace test {
namespace {

template <class Real>
kernels::matrix_view<const Real, space> as_nodes(const vector<Real>& axes) {
  return {axes.data(), axes.size() / 3, 3, kernels::layout::column_major};
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("ams needs few iterations where amg needs many", "[multigrid]",
                        covering_types) {
  using T = typename TestType::scalar;
  list<std::int64_t> counts;
  for (const std::int64_t side : {7, 14}) {
    const edge_system<T> given(side, 0.01);
    auto a = given.a.template in_space<TestType>();
    const auto gradient = given.gradient.template in_space<TestType>();
    const auto axes = upload(given.coordinates);
    kernels::ams m(exec(), a, gradient, as_nodes(axes));
    CAPTURE(m.describe());
    counts.push_back(solved_by(a, m).iterations);
    CHECK(m.levels()[1].rows == 4 * gradient.cols());
    const list<T> x = random_values<T>(a.rows(), 1), y = random_values<T>(a.rows(), 2);
    const list<T> mx = applied(m, x);
    CHECK(std::abs(inner(y, mx) - inner(applied(m, y), x)) <=
          100 * cycle_rounding<T> * inner(x, mx).real());

    const kernels::spmv_plan plan(exec(), a);
    CHECK(
        kernels::make_solver(exec(), plan, {{"preconditioner", "ams"}}, {gradient, as_nodes(axes)})
            .describe_preconditioner() == m.describe());
    CHECK(solved_by(a, kernels::amg(exec(), a)).iterations > 3 * counts.back());
    kernels::shift_diagonal(exec(), 0.125, a);
    m.update_values(exec());
    CHECK(solved_by(a, m).iterations <= counts.back() + 1);
  }
  CHECK(counts[0] <= 16);
  CHECK(2 * counts[1] <= 3 * counts[0]);
}

TEST_CASE("ams solves a curl–curl problem without mass", "[multigrid]") {
  using T = any_scalar;
  const edge_system<T> given(9, 0);
  const auto a = given.a.in_space();
  const auto axes = upload(given.coordinates);
  const kernels::spmv_plan plan(exec(), a);
  const kernels::ams m(exec(), a, given.gradient.in_space(), as_nodes(axes));
  vector<T> x(exec(), "x", a.rows());
  const auto result =
      kernels::cg(exec(), plan, m, {.tolerance = tolerance<T>, .use_cuda_graph = uses_graph()})
          .solve(exec(), upload(applied(plan, random_values<T>(a.rows(), 1))), x);
  CHECK(result.converged());
  CHECK(result.iterations <= 16);
}

TEST_CASE("ams takes boundary edges as rows of the identity, in any units", "[multigrid]") {
  using T = any_scalar;
  edge_system<T> given(8, 0.01);
  const auto axes = upload(given.coordinates);
  const auto is_fixed = [&](std::int64_t edge) {
    return given.gradient.rows[static_cast<std::size_t>(edge)][1].first < 64;
  };
  for (std::int64_t i = 0; i < given.a.cols; ++i) {
    for (auto& [j, value] : given.a.rows[static_cast<std::size_t>(i)])
      value *= scalar<T>(!is_fixed(i) && !is_fixed(j) ? 8e5 : i == j ? 1 : 0);
  }
  const auto a = given.a.in_space();
  CHECK(
      solved_by(a, kernels::ams(exec(), a, given.gradient.in_space(), as_nodes(axes))).iterations <=
      18);
}

TEST_CASE("ams folds its first level above a larger one that is factored", "[multigrid]") {
  using T = any_scalar;
  const edge_system<T> given(7, 1);
  const auto a = given.a.in_space();
  const auto gradient = given.gradient.in_space();
  const auto axes = upload(given.coordinates);
  const auto folded_at = [&](int rows) {
    return kernels::ams(exec(), a, gradient, as_nodes(axes),
                        {.coarsest_rows = 2000, .folded_rows = rows});
  };
  const auto folded = folded_at(1000);
  check_contains(folded.describe(), "folded");
  check_contains(folded.describe(), "factored");
  CHECK(solved_by(a, folded).iterations <= solved_by(a, folded_at(1)).iterations + 1);
}

TEST_CASE("ams refuses a gradient or coordinates that do not fit", "[multigrid]") {
  using T = any_scalar;
  const edge_system<T> right(4, 1);
  const auto a = right.a.in_space();
  const auto refused = [&](const char* cause, const std::function<void(edge_system<T>&)>& spoil) {
    edge_system<T> given = right;
    spoil(given);
    const auto axes = upload(given.coordinates);
    check_refused(
        cause, [&] { return kernels::ams(exec(), a, given.gradient.in_space(), as_nodes(axes)); });
  };
  refused("A has 144 rows, but the gradient is 143 x 64",
          [](auto& e) { e.gradient.rows.pop_back(); });
  refused("row 7 of the gradient", [](auto& e) { e.gradient.rows[7].pop_back(); });
  refused("row 9 of the gradient", [](auto& e) { e.gradient.rows[9][0].second = 1; });
  refused("all zeros",
          [](auto& e) { std::ranges::for_each(e.gradient.rows, [](auto& row) { row.clear(); }); });
  refused("64 nodes, but the coordinates have rows for 63",
          [](auto& e) { e.coordinates.resize(189); });
  refused("node 5", [](auto& e) { e.coordinates[5] = nan<real_t<T>>; });

  const kernels::spmv_plan plan(exec(), a);
  check_refused("ams needs the discrete gradient",
                [&] { kernels::make_solver(exec(), plan, {{"preconditioner", "ams"}}); });
  const auto axes = upload(right.coordinates);
  const auto gradient = right.gradient.in_space();
  check_refused("for ams, not for amg", [&] {
    kernels::make_solver(exec(), plan, {{"preconditioner", "amg"}}, {gradient, as_nodes(axes)});
  });
}

}  // namespace test
