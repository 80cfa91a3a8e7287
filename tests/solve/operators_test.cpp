// How a solver is chosen, and how it holds, refreshes and checks its operators.
#include <functional>

#include "solve/solvers.hpp"
#include "support/arena.hpp"
#include "support/recorder.hpp"

namespace test::solvers {

TEST_CASE("a solver moves between instances, and follows new values", "[solve]") {
  for (const std::string& name : preconditioner_choices()) {
    CAPTURE(name);
    auto a = hermitian<T>("grid5-12").in_space();
    const list<T> b = random_values<T>(144, 1);
    kernels::spmv_plan plan(exec(), a);
    const kernels::solver_choice choice{"auto", name, to_tolerance()};
    auto kept = kernels::make_solver(exec(), plan, choice);
    vector<T> x(exec(), "x", 144);
    const vector<T> uploaded = upload(b);
    CHECK(kept.solve(partition_space(exec(), 1, 1)[1], uploaded, x).converged());
    CHECK(kept.solve(exec(), upload(random_values<T>(144, 2)), x).converged());

    kernels::shift_diagonal(exec(), 3, a);
    kept.update_values(exec());
    const list<T> fresh = solved(kernels::make_solver(exec(), plan, choice), b).x;
    // Multigrid keeps its aggregates.
    CHECK(distance(widened(solved(kept, b).x), widened(fresh)) <=
          (name == "amg" ? 10 * reachable<T> : 0));
  }
}

TEST_CASE("a solver refreshes the operators that it borrows, const ones too", "[solve]") {
  auto a = hermitian<T>("grid5-12").in_space();
  const list<T> b = random_values<T>(144, 1);
  const kernels::solver_options options = to_tolerance();
  const kernels::spmv_plan plan(exec(), a);
  const kernels::triangular_plan lower(exec(), kernels::triangle::lower, a);
  const kernels::ilu factors(exec(), a);
  kernels::jacobi diagonal(exec(), a);
  const auto check_follows = [&](const kernels::linear_operator<T, space>& m, const auto& fresh) {
    kernels::gmres iteration(exec(), plan, m, options);
    kernels::shift_diagonal(exec(), 3, a);
    iteration.update_values(exec());
    CHECK(solved(iteration, b).x ==
          solved(kernels::gmres(exec(), kernels::spmv_plan(exec(), a), fresh(), options), b).x);
  };
  check_follows(lower,
                [&] { return kernels::triangular_plan(exec(), kernels::triangle::lower, a); });
  check_follows(factors, [&] { return kernels::ilu(exec(), a); });
  check_follows(factors.in_mode(exec(), kernels::mode::plain),
                [&] { return kernels::ilu(exec(), a); });
  check_follows(diagonal, [&] { return kernels::jacobi(exec(), a); });
  check_follows({144, kernels::linear_operator<T, space>(factors), kernels::capturable},
                [&] { return kernels::ilu(exec(), a); });

  kernels::cg iteration(exec(), plan, diagonal);
  const auto small = hermitian<T>("grid5-2").in_space();
  diagonal = kernels::jacobi(exec(), small);
  check_refused("A has 144 rows, but the preconditioner was replaced by one of 4",
                [&] { return solved(iteration, b); });
}

TEST_CASE("each allocation of a solver may fail, and rebuilding one leaks nothing",
          "[solve][repetitive]") {
  const auto a = hermitian<T>("grid5-4").in_space();
  const vector<T> b = upload(random_values<T>(16, 1));
  const kernels::spmv_plan plan(exec(), a, {.mode = kernels::mode::transposed});
  const auto solve_on = [&](const space::exec& on, const std::string& name) {
    vector<T> x(on, "x", 16);
    std::ignore = kernels::make_solver(on, plan,
                                       {.preconditioner = name,
                                        .iteration = {.use_cuda_graph = uses_graph()},
                                        .factors = {.pattern_sweeps = 1},
                                        .amg = {.coarsest_rows = 2, .folded_rows = 8}})
                      .solve(on, b, x);
    return download(on, x);
  };
  for (const std::string& name : preconditioner_choices()) {
    CAPTURE(name);
    const list<T> expected = solve_on(exec(), name);
    arena memory;
    const space::exec on = memory.instance();
    CHECK(solve_on(on, name) == expected);
    const std::size_t scratch = memory.live_bytes();
    const int before = memory.calls;
    CHECK(solve_on(on, name) == expected);
    for (int call = 0, calls = memory.calls - before; call < calls; ++call) {
      memory.failing_call = memory.calls + call;
      if (name != "auto" && name != "solver") {
        REQUIRE_THROWS_AS(solve_on(on, name), kernels::allocation_error);
        continue;
      }
      try {  // another way may do without
        const list<T> found = solve_on(on, name);
        CHECK(distance(widened(found), widened(expected)) < 1e-3);
      } catch (const kernels::allocation_error& failure) {
        check_contains(failure.what(), "out of memory");
      }
    }
    CHECK(solve_on(on, name) == expected);
    CHECK(memory.live_bytes() == scratch);
    CHECK(memory.wrong_frees == 0);
  }
}

TEST_CASE("flexible GMRES takes a preconditioner that changes", "[solve]") {
  const auto a = unsymmetric<T>("grid5-20").in_space();
  const kernels::spmv_plan plan(exec(), a);
  kernels::bicgstab inner(exec(), plan, {.max_iterations = 2, .use_cuda_graph = uses_graph()});
  const auto roughly = [&](const space::exec& on, auto x, auto y) {
    kernels::fill(on, y, 0);
    std::ignore = inner.solve(on, x, y);
  };
  const auto result =
      solved(kernels::fgmres(exec(), plan, roughly, to_tolerance()), random_values<T>(400, 1));
  CHECK(result.converged());
  CHECK(result.iterations < 15);
}

TEST_CASE("make_solver chooses, says why, and solves in the plan's mode", "[solve]") {
  const auto chosen = [](const plain_matrix<T>& plain, const kernels::solver_choice& given = {}) {
    const auto a = plain.in_space();
    const auto choice = kernels::choose_solver(exec(), kernels::spmv_plan(exec(), a), given);
    return choice.solver + " " + choice.preconditioner + ": " + choice.reason;
  };
  const auto definite = disordered(hermitian<T>("grid5-4"));
  check_contains(chosen(definite), "direct none: the matrix is small");
  check_contains(chosen(definite, {"auto", "jacobi"}), "cg jacobi: cg, as the matrix is symmetric");
  check_contains(chosen(generated<T>("grid5-40"), {"cg"}), "cg amg: amg, as the matrix is large");
  check_contains(chosen(definite, {.preconditioner = "sor"}), "gmres sor: ");
  check_contains(chosen(unsymmetric<T>("grid5-4"), {"auto", "ilu"}),
                 "gmres ilu: gmres, as the matrix is not");
  check_contains(chosen(from_dense<T>({{0, 1}, {1, 1}}), {"gmres"}), "gmres none: ");
  check_contains(chosen(from_dense<T>({{-1, 1}, {1, 1}}), {"minres"}), "minres none: ");
  check_refused("solver must be auto, cg, minres", [&] { chosen(definite, {"CG"}); });
  check_refused("block_size is 2, but amg.block_size is 4", [&] {
    const auto a = definite.in_space();
    return kernels::make_preconditioner(
        exec(), a, {.preconditioner = "amg", .block_size = 2, .amg = {.block_size = 4}});
  });
  check_refused("but is 'magic'", [&] { chosen(definite, {"cg", "magic"}); });
  check_refused("symmetric preconditioner",
                [&] { chosen(definite, {"cg", "forward-gauss-seidel"}); });

  // On a chain ILU(0) is exact, but only in the right mode.
  const auto chain = from_dense<T>({{4, 1, 0}, {scalar<T>(2, 1), 5, 3}, {0, -1, scalar<T>(6, 2)}});
  const auto a = chain.in_space();
  for (const kernels::mode how : all_modes) {
    const kernels::spmv_plan plan(exec(), a, {.mode = how});
    const auto result =
        solved(kernels::make_solver(exec(), plan, {"gmres", "ilu", to_tolerance()}), {1, 2, 3});
    CHECK(result.iterations == 1);
    CHECK(distance(times(in_mode(how, chain), widened(result.x)), {1, 2, 3}) <= reachable<T>);
  }
}

TEST_CASE("a user's lambda is an operator, and a solver can be used again", "[solve]") {
  const vector<T> diagonal = upload<T>({1, 2, 4});
  const auto scale = [&](const space::exec& on, auto x, auto y) {
    kernels::pointwise_product(on, diagonal, x, y);
  };
  kernels::cg method(exec(), op(3, scale), to_tolerance(1e-6));
  CHECK(method.workspace_bytes() >= 9 * sizeof(T));
  vector<T> x(exec(), "x", 3);
  CHECK_FALSE(method.solve(exec(), upload<T>({nan<T>, 0, 0}), x).converged());

  vector<T> interleaved = upload<T>({4, 0, 4, 0, 4, 0});
  CHECK(method.solve(exec(), interleaved.view().slice(0, 3, 2), interleaved.view().slice(1, 3, 2))
            .converged());
  const list<T> values = download(interleaved);
  CHECK((is_near(values[1], 4) && is_near(values[3], 2) && is_near(values[5], 1)));
  CHECK(list<T>{values[0], values[2], values[4]} == list<T>(3, 4));

  check_refused("cg: x overlaps b", [&] { return method.solve(exec(), x, x); });
  check_refused("so b needs 3 entries, but it has 6",
                [&] { return method.solve(exec(), interleaved, x); });
}

TEST_CASE("a solver keeps a copy of a function, which may be its preconditioner", "[solve]") {
  const auto a = from_dense<T>({{1, 0}, {0, 4}}).in_space();
  const kernels::spmv_plan plan(exec(), a);
  const vector<T> inverse = upload<T>({1, 0.25});
  std::function<void(const space::exec&, kernels::vector_view<const T, space>,
                     kernels::vector_view<T, space>)>
      precondition = [&](const space::exec& on, auto x, auto y) {
        kernels::pointwise_product(on, inverse, x, y);
      };
  kernels::cg method(exec(), plan, precondition, to_tolerance(1e-6));
  precondition = nullptr;
  vector<T> x(exec(), "x", 2);
  CHECK(method.solve(exec(), upload<T>({1, 1}), x).iterations == 1);
}

TEST_CASE("a solver checks its operators and options", "[solve]") {
  const auto square = from_dense<T>({{1}});
  const auto refused = [&](const char* cause, const kernels::solver_options& options) {
    check_refused(cause, [&] { solve_case<T>{square, {1}, "gmres", "none", options}.run(); });
  };
  refused("tolerance", {.tolerance = -1});
  refused("tolerance", {.tolerance = nan<double>});
  refused("max_iterations", {.max_iterations = -1});
  refused("absolute_tolerance", {.absolute_tolerance = -1});
  refused("restart", {.restart = 0});
  check_refused("one sign", [] {
    solve_case<T>{from_dense<T>({{1}}), {1}, "chebyshev", "none", {.spectrum = {-1, 1}}}.run();
  });
  refused("monitor_interval", {.monitor_interval = 0});
  check_refused("1 x 2, not square", [] { solve_case<T>{from_dense<T>({{1, 2}}), {1}}.run(); });

  const auto one = square.in_space();
  const auto two = from_dense<T>({{1, 0}, {0, 1}}).in_space();
  check_refused("but the preconditioner is 2 x 2", [&] {
    return kernels::cg(exec(), kernels::spmv_plan(exec(), one), kernels::jacobi(exec(), two));
  });
}

}  // namespace test::solvers
