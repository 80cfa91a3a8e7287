// What every method must do, and what each does differently.
#include "support/solving.hpp"

namespace test {
namespace {

/// Each method with and without Jacobi.
template <class T, class Check>
void for_each_method(solve_case<T> task, const Check& check,
                     const list<std::string>& names = methods()) {
  for (const std::string& method : names) {
    for (const char* preconditioner : {"none", "jacobi"}) {
      CAPTURE(method, preconditioner);
      task.method = method;
      task.preconditioner = preconditioner;
      check(task);
    }
  }
}

template <class T>
plain_matrix<T> one_two_three() {
  return from_dense<T>({{1, 0, 0}, {0, 2, 0}, {0, 0, 3}});
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("every method solves definite systems of either sign", "[solve]", scalars) {
  using T = TestType;
  solve_case<T> given{disordered(hermitian<T>("grid7-15")), random_values<T>(3375, 1)};
  given.guess = random_values<T>(3375, 2);
  for_each_method(given, [](solve_case<T> task) {
    const auto positive = task.run();
    CHECK(positive.converged());
    const double residual = task.a.relative_residual(task.b, positive.x);
    CHECK(std::abs(positive.relative_residual - residual) < 0.01 * reachable<T>);
    CHECK(positive.iterations < 120);
    CHECK((task.run().x == positive.x));

    for (auto& row : task.a.rows) {
      for (auto& entry : row) entry.second = -entry.second;
    }
    for (T& value : task.b) value = -value;
    const auto negative = task.run();
    CHECK(negative.iterations == positive.iterations);
    CHECK(distance(widened(negative.x), widened(positive.x)) <= reachable<T>);
  });
}

TEMPLATE_LIST_TEST_CASE("unsymmetric and indefinite systems have their methods", "[solve]",
                        scalars) {
  using T = TestType;
  solve_case<T> task{unsymmetric<T>("grid5-40"), random_values<T>(1600, 1)};
  const auto check_solved = [](const solve_case<T>& each) {
    const auto result = each.run();
    CHECK(result.converged());
    CHECK(each.a.relative_residual(each.b, result.x) <= 1.01 * reachable<T>);
  };
  for (const int restart : {1, 5, 100}) {
    task.options.restart = restart;
    for_each_method(task, check_solved, {"bicgstab", "gmres", "fgmres"});
  }

  task.a = hermitian<T>("grid5-40");
  for (std::size_t i = 0; i < 1600; i += 3) {
    for (auto& [j, value] : task.a.rows[i]) value = std::cmp_equal(i, j) ? -value : value;
  }
  CHECK(task.run().status == solve_status::breakdown);
  task.method = "minres";
  check_solved(task);
  task.preconditioner = "jacobi";
  check_contains(task.run().hint, "not definite");
}

TEMPLATE_LIST_TEST_CASE("MINRES and GMRES find the same least residuals", "[solve]", scalars) {
  using T = TestType;
  solve_case<T> task{hermitian<T>("grid5-20"), random_values<T>(400, 1), "minres"};
  task.options.max_iterations = 12;
  const auto least = task.run();
  CHECK(least.status == solve_status::iteration_limit);
  for (const char* method : {"gmres", "fgmres"}) {
    task.method = method;
    CHECK(distance(widened(task.run().x), widened(least.x)) <= reachable<T>);
  }

  // A restart is a new solve from the last x.
  task.options.restart = 4;
  const auto restarted = task.run();
  task.options.max_iterations = 4;
  for (int cycle = 0; cycle < 3; ++cycle) task.guess = task.run().x;
  CHECK(distance(widened(restarted.x), widened(task.guess)) <= reachable<T>);
  CHECK(restarted.relative_residual > least.relative_residual);
}

TEMPLATE_LIST_TEST_CASE("trivial solves succeed", "[solve]", scalars) {
  using T = TestType;
  for_each_method(solve_case<T>{from_dense<T>({{2, 0}, {0, 5}}), {2, 10}}, [](solve_case<T> task) {
    if (task.preconditioner == "jacobi" && task.method != "chebyshev")
      CHECK(task.run().iterations == 1);
    task.guess = {1, 2};
    const auto solved_already = task.run();
    CHECK(solved_already.converged());
    CHECK(solved_already.iterations == 0);
    CHECK(solved_already.x == list<T>{1, 2});

    task.b = {0, 0};
    const auto zero = task.run();
    CHECK(zero.converged());
    CHECK(zero.relative_residual == 0);
    CHECK(zero.x == list<T>{0, 0});
    CHECK(solve_case<T>{{}, {}, task.method, task.preconditioner}.run().converged());
  });
  const auto doubling = solve_case<T>{from_dense<T>({{2, 0}, {0, 2}}), {1, 1}, "gmres"}.run();
  CHECK(doubling.converged());
  CHECK(doubling.iterations == 1);
}

TEMPLATE_LIST_TEST_CASE("a solve that stops early returns its progress", "[solve]", scalars) {
  using T = TestType;
  solve_case<T> task{one_two_three<T>(), {1, 1, 1}};
  task.options.max_iterations = 1;
  const auto one_step = task.run();
  CHECK(is_near(one_step.relative_residual, 0.408248));
  CHECK(one_step.x == list<T>(3, scalar<T>(0.5)));
  for (const char* method : {"gmres", "fgmres", "minres"}) {
    task.method = method;
    const auto least = task.run();
    CHECK(is_near(least.relative_residual, 0.377964));
    CHECK(std::ranges::all_of(least.x, [](T x) { return is_near(x, 3.0 / 7); }));
  }

  for (const std::string& method : methods()) {
    CAPTURE(method);
    task.method = method;
    task.options.max_iterations = 1;
    const auto early = task.run();
    CHECK(early.status == solve_status::iteration_limit);
    CHECK(early.iterations == 1);
    CHECK(early.relative_residual < 0.5);
    CHECK(is_near(early.relative_residual, task.a.relative_residual(task.b, early.x)));
    task.options.max_iterations = 0;
    CHECK(task.run().relative_residual == 1);
    task.options.max_iterations = method == "chebyshev" ? 30 : 3;
    CHECK(task.run().converged());
  }
}

TEMPLATE_LIST_TEST_CASE("converged means that the true residual is small", "[solve]", scalars) {
  using T = TestType;
  list<list<T>> hilbert(8, list<T>(8));
  for (std::size_t i = 0; i < 8; ++i) {
    for (std::size_t j = 0; j < 8; ++j)
      hilbert[i][j] = scalar<T>(1 / static_cast<double>(i + j + 1));
  }
  // In float, a recurrence reaches the tolerance while the true residual is near 1e-2.
  solve_case<T> given{from_dense(hilbert), list<T>(8, 1)};
  given.options = {.tolerance = 1e-5, .max_iterations = 500};
  for_each_method(given, [](const solve_case<T>& task) {
    const auto result = task.run();
    CHECK(result.converged() == (task.a.relative_residual(task.b, result.x) <= 1e-5));
  });

  solve_case<T> too_strict{hermitian<T>("grid5-20"), random_values<T>(400, 1)};
  too_strict.options.tolerance = 0;
  for_each_method(too_strict, [](solve_case<T> task) {
    const auto stalled = task.run();
    CHECK(stalled.status == solve_status::stagnated);
    CHECK(stalled.relative_residual < 20 * std::numeric_limits<real_t<T>>::epsilon());

    task.options.absolute_tolerance = 0.01;  // ‖b‖ is 11 to 17
    const auto enough = task.run();
    CHECK(enough.converged());
    CHECK((enough.relative_residual > 1e-5 && enough.relative_residual < 1e-3));
  });
}

TEMPLATE_LIST_TEST_CASE("singular systems converge if they have a solution", "[solve]", scalars) {
  using T = TestType;
  const auto small = from_dense<T>({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
  for_each_method(solve_case<T>{small, {-1, 0, 1}}, [](solve_case<T> task) {
    CHECK(task.run().converged());
    for (const double scale : {1.0, 1e30}) {
      task.b = {scalar<T>(scale), 0, 0};
      const auto unsolvable = task.run();
      CHECK_FALSE(unsolvable.converged());
      CHECK(unsolvable.relative_residual >= 0.577);
      if (task.method == "minres") CHECK(unsolvable.iterations < 10);
      CHECK(task.a.relative_residual(task.b, unsolvable.x) <= 1);
    }
  });

  solve_case<T> ring{{60, {}}, list<T>(60)};
  for (std::int64_t i = 0; i < 60; ++i) {
    const T link = scalar<T>(-0.3);
    ring.a.rows.push_back({{(i + 59) % 60, link}, {i, -link - link}, {(i + 1) % 60, link}});
  }
  ring.b[3] = 1;
  ring.b[20] = -1;
  ring.options.max_iterations = 600;
  for_each_method(ring, [](solve_case<T> task) {
    CHECK(task.run().converged());
    task.b = random_values<T>(60, 1);
    const auto unbalanced = task.run();
    CHECK_FALSE(unbalanced.converged());
    CHECK(task.a.relative_residual(task.b, unbalanced.x) <= 1);
  });
}

TEMPLATE_LIST_TEST_CASE("a residual that only rounds to zero is no success", "[solve]", scalars) {
  using T = TestType;
  std::mt19937_64 random(1);
  const auto draw = [&] { return scalar<T>(static_cast<double>(random() % 9 + 1)); };
  for (int round = 0; round < (on_host ? 300 : 20); ++round) {
    const T p = round == 0 ? T{9} : draw(), q = round == 0 ? T{6} : draw();
    const T first = round == 0 ? T{-2} : -draw();  // b is not a multiple of (p, q)
    solve_case<T> given{from_dense<T>({{p * p, p * q}, {p * q, q * q}}), {first, 0}};
    given.options.max_iterations = 200;
    for_each_method(given,
                    [](const solve_case<T>& task) { REQUIRE_FALSE(task.run().converged()); });
  }
}

TEMPLATE_LIST_TEST_CASE("a solve that comes close and then diverges returns its best", "[solve]",
                        scalars) {
  using T = TestType;
  solve_case<T> given{generated<T>("grid5-16"), list<T>(256)};
  for (std::int64_t i = 0; i < 256; ++i) {
    auto& row = given.a.rows[static_cast<std::size_t>(i)];
    for (auto& [j, value] : row)
      value = j == i ? scalar<T>(static_cast<double>(row.size() - 1)) : T{-1};
  }
  given.options = {.tolerance = 0, .max_iterations = 1000};
  given.b[3] = 1;
  given.b[200] = -1;
  const auto check = [](solve_case<T> task) {
    const auto consistent = task.run();
    CHECK_FALSE(consistent.converged());
    CHECK(task.a.relative_residual(task.b, consistent.x) <
          100 * std::numeric_limits<real_t<T>>::epsilon());

    task.b[200] = scalar<T>(-0.999);  // no residual is below 4.4e-5
    const auto nearly = task.run();
    CHECK_FALSE(nearly.converged());
    CHECK(task.a.relative_residual(task.b, nearly.x) < 1e-3);
  };
  for_each_method(given, check, {"cg", "minres", "bicgstab", "gmres"});
}

TEMPLATE_LIST_TEST_CASE("scale does not matter", "[solve]", scalars) {
  using T = TestType;
  const double extreme = sizeof(real_t<T>) == 4 ? 1e30 : 1e250;
  const list<std::pair<double, double>> scales{
      {1, 1e-30},       {1, 1 / extreme},          {1, extreme}, {extreme, extreme}, {extreme, 1},
      {1 / extreme, 1}, {1 / extreme, 1 / extreme}};
  for (const auto& scale : scales) {
    CAPTURE(scale.first, scale.second);
    const T s = scalar<T>(scale.first);
    solve_case<T> given{from_dense<T>({{-s - s, s}, {s, -s - s}}),
                        {scalar<T>(3 * scale.second), 0}};
    given.options.tolerance /= 10;
    const auto check = [&](const solve_case<T>& task) {
      const auto result = task.run();
      CHECK(result.converged());
      CHECK(is_near(result.x[0], -2 * scale.second / scale.first));
      CHECK(is_near(result.x[1], -scale.second / scale.first));
    };
    for_each_method(given, check);
    given.method = "gmres";
    for (const std::string& name : preconditioner_choices()) {
      CAPTURE(name);
      given.preconditioner = name;
      check(given);
    }
  }
  const T tiny = scalar<T>(sizeof(real_t<T>) == 4 ? 1e-15 : 1e-33);
  CHECK(solve_case<T>{from_dense<T>({{1, 0}, {0, tiny}}), {1, 1}}.run().converged());
  if (sizeof(real_t<T>) == 4) {  // the norm of this b is past the largest float
    for_each_method(solve_case<T>{from_dense<T>({{8, 0}, {0, 16}}), list<T>(2, scalar<T>(3e38))},
                    [](const solve_case<T>& task) { CHECK(task.run().converged()); });
  }
  for_each_method(
      solve_case<T>{from_dense<T>({{scalar<T>(1 / extreme)}}), {scalar<T>(extreme)}},
      [](const solve_case<T>& task) { CHECK(task.run().status == solve_status::non_finite); });
}

TEMPLATE_LIST_TEST_CASE("breakdown and non-finite input have their own statuses", "[solve]",
                        scalars) {
  using T = TestType;
  const auto check_failure = [](const solve_case<T>& task, const char* hint,
                                solve_status status = solve_status::breakdown) {
    CAPTURE(task.method);
    const auto result = task.run();
    CHECK(result.status == status);
    check_contains(result.hint, hint);
    CHECK(is_near(result.relative_residual, task.a.relative_residual(task.b, result.x)));
  };
  const auto saddle = from_dense<T>({{1, 0}, {0, -1}});
  check_failure({from_dense<T>({{3, 0}, {0, -1}}), {1, 1}}, "changed sign");
  check_failure({saddle, {1, 1}}, "vanished");
  check_failure({saddle, {1, 1}, "cg", "jacobi"}, "preconditioner");
  check_failure({saddle, {1, 1}, "bicgstab"}, "try gmres");
  check_failure({saddle, {1, 1}, "gmres", "none", {.restart = 1}}, "longer restart",
                solve_status::stagnated);
  check_failure({one_two_three<T>(), {1, 1, 1}, "chebyshev", "none", {.spectrum = {0.5, 1}}},
                "not within its bounds");

  const auto a = from_dense<T>({{2, 1}, {1, 2}});
  for (const std::string& method : methods()) {
    check_failure({{2, {{}, {}}}, {1, 1}, method}, "singular");
    for (solve_case<T> task : {solve_case<T>{a, {nan<T>, 1}}, solve_case<T>{a, {inf<T>, 1}},
                               solve_case<T>{from_dense<T>({{2, nan<T>}, {1, 2}}), {1, 1}},
                               solve_case<T>{from_dense<T>({{2, nan<T>}, {1, 2}}), {0, 0}},
                               solve_case<T>{.a = a, .b = {1, 1}, .guess = {0, nan<T>}}}) {
      task.method = method;
      CHECK(task.run().status == solve_status::non_finite);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("Chebyshev follows its polynomial, on a spectrum that can be estimated",
                        "[solve]", scalars) {
  using T = TestType;
  // At both ends of [1, 3] the residual polynomial is ±1 / T₄(2) = ±1 / 97.
  const solve_case<T> task{one_two_three<T>(),
                           {1, 0, 1},
                           "chebyshev",
                           "none",
                           {.max_iterations = 4, .spectrum = {1, 3}}};
  CHECK(is_near(task.run().relative_residual, 1.0 / 97));

  const auto a = one_two_three<T>().in_space();
  const kernels::spmv_plan plan(exec(), a);
  const auto whole = kernels::estimate_spectrum(exec(), plan, 10);
  CHECK((is_near(whole.lowest, 1) && is_near(whole.highest, 3)));
  const auto inside = kernels::estimate_spectrum(exec(), plan, 2);
  CHECK((1 < inside.lowest && inside.lowest < inside.highest && inside.highest < 3));
  CHECK(is_near(kernels::estimate_spectrum(exec(), plan, kernels::jacobi(exec(), a), 5).lowest, 1));
  check_refused("steps", [&] { kernels::estimate_spectrum(exec(), plan, 0); });
}

#if KERNELS_HAS_DOUBLE || KERNELS_HAS_COMPLEX_DOUBLE
using wide_scalars = built_scalars<double, std::complex<double>>;

template <class T>
void check_refinement() {
  using single = std::conditional_t<is_complex<T>, std::complex<float>, float>;
  const auto plain = unsymmetric<T>("grid5-30");
  auto a = plain.in_space();
  kernels::spmv_plan plan(exec(), a);
  const kernels::solver_choice choice{
      "gmres", "ilu", {.tolerance = 1e-13, .use_cuda_graph = uses_graph()}, true};
  if constexpr (!kernels::is_built_scalar<single>) {
    check_refused("KERNELS_SCALARS", [&] { return kernels::make_solver(exec(), plan, choice); });
  } else {
    list<T> b = random_values<T>(900, 1);
    for (T& value : b) value *= 1e200;
    const auto check = [&](kernels::linear_solver<T, space>& solver, double factor) {
      vector<T> x(exec(), "x", 900);
      const auto result = solver.solve(exec(), upload(b), x);
      CHECK(result.converged());
      CHECK((result.iterations >= 2 && result.iterations <= 5));
      CHECK(result.inner_iterations > result.iterations);
      kernels::scal(exec(), factor, x);
      CHECK(plain.relative_residual(b, download(x)) <= 1.01e-13);
    };
    const auto rounded = unsymmetric<single>("grid5-30").in_space();
    const kernels::spmv_plan inner_plan(exec(), rounded);
    kernels::iterative_refinement own(
        exec(), plan,
        kernels::bicgstab(exec(), inner_plan, {.tolerance = 1e-4, .use_cuda_graph = uses_graph()}),
        {.tolerance = 1e-13});
    check(own, 1);

    auto named = kernels::make_solver(exec(), plan, choice);
    kernels::scal(exec(), -4, a.values());
    plan.update_values(exec());
    named.update_values(exec());
    check(named, -4);
    kernels::scal(exec(), 2, a.values());
    plan.update_values(exec());
    check(named, -8);
    vector<T> x(exec(), "x", 900);
    CHECK(own.solve(exec(), upload(b), x).status == solve_status::stagnated);  // on the old values
  }
}

TEMPLATE_LIST_TEST_CASE("refinement reaches double precision around a float solve", "[solve]",
                        wide_scalars) {
  check_refinement<TestType>();
}
#endif

}  // namespace test
