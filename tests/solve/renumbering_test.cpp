// A solver that iterates in its plan's order gives what it gives in the caller's.
#include "solve/solvers.hpp"
#include "sparse/patterns.hpp"

namespace test::solvers {

TEST_CASE("solvers in a plan's own order agree with those in the caller's", "[.][patches]") {
  constexpr std::int64_t side = 420, n = side * side;
  const shuffled_grid grid(side, 1);
  for (const double spread : {1.5, 100.0}) {  // the second makes the solvers weigh the rows
    const auto scale = [&](std::int64_t i) { return i % 3 == 0 ? spread : 1.0; };
    plain_matrix<T> plain{n, {}};
    for (std::int64_t i = 0; i < n; ++i) {
      auto& row = plain.rows.emplace_back();
      for (const std::int64_t j : grid.neighbors(i, 2))
        row.emplace_back(j, scalar<T>((i == j ? 30 : -1) * scale(i) * scale(j)));
    }
    const auto a = plain.in_space();
    const kernels::spmv_plan plan(exec(), a);
    REQUIRE(plan.has_own_order());
    const kernels::jacobi m(exec(), a);
    const list<T> b = random_values<T>(n, 1);

    for (const char* method : {"cg", "minres", "bicgstab", "gmres", "fgmres", "chebyshev"}) {
      for (const bool has_jacobi : {true, false}) {
        CAPTURE(spread, method, has_jacobi);
        const kernels::solver_choice choice{method, "none", to_tolerance()};
        const auto solution_with = [&](const op& matrix) {
          return solved(has_jacobi ? solver_by(method, exec(), matrix, m, to_tolerance())
                                   : kernels::make_solver(exec(), plan, choice),
                        b);
        };
        const auto renumbered = solution_with(plan);
        REQUIRE(renumbered.converged());
        const auto expected =
            solved(solver_by("cg", exec(), as_lambda(plan), m, to_tolerance()), b);
        double error = 0;
        for (std::size_t i = 0; i < b.size(); ++i)
          error = std::max<double>(error, std::abs(renumbered.x[i] - expected.x[i]));
        CHECK(error < 100 * reachable<T>);
        if (has_jacobi && spread < 2)
          CHECK(std::abs(renumbered.iterations - solution_with(as_lambda(plan)).iterations) <= 1);
      }
    }
  }
}

}  // namespace test::solvers
