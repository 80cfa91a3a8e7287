// The catalogue, and settings by name.
#include "solve/solvers.hpp"

namespace test::solvers {

using kernels::solver_settings;

TEST_CASE("every option takes its default and its words, and refuses what is no value", "[solve]") {
  for (const kernels::option_info& option : kernels::option_catalogue()) {
    CAPTURE(option.key);
    CHECK_FALSE(option.help.empty());
    solver_settings settings;
    if (option.kind == kernels::option_kind::group) {
      check_refused("is a group", [&] { settings.set(option.key, 1); });
      continue;
    }
    CHECK(settings.get(option.key) == option.default_value);
    CHECK(settings.set(option.key, option.default_value).get(option.key) == option.default_value);
    for (const std::string& word : option.words)
      CHECK(settings.set(option.key, word).get(option.key) == word);
    const std::string before = settings.get(option.key);
    for (const char* wrong : {"", "nan", "1,5", "1x", "-inf", "1e999"})
      check_refused(option.key + " must be " + option.range,
                    [&] { settings.set(option.key, wrong); });
    CHECK(settings.get(option.key) == before);
  }
}

TEST_CASE("every name makes its own method, with the options that list it", "[solve]") {
  const auto a = hermitian<T>("grid5-12").in_space();
  const kernels::spmv_plan plan(exec(), a);
  const list<T> b = random_values<T>(144, 1);
  const auto with_its_options = [](const char* kind, const std::string& name) {
    solver_settings settings{{kind, name}, {"use_cuda_graph", uses_graph()}};
    for (const kernels::option_info& option : kernels::option_catalogue()) {
      const auto& takers = kind == std::string("solver") ? option.solvers : option.preconditioners;
      if (option.kind != kernels::option_kind::group && std::ranges::count(takers, name) > 0)
        settings.set(option.key, option.default_value);
    }
    return settings;
  };
  for (const std::string& name : methods()) {
    solver made = make_solver(exec(), plan, with_its_options("solver", name));
    CHECK(made.describe().starts_with(name + ":"));
    CHECK(solved(made, b).converged());
  }
  list<list<T>> results;
  for (const kernels::method_info& each : kernels::preconditioner_catalogue()) {
    CAPTURE(each.name);
    if (each.traits.needs_gradient || each.traits.needs_fields) continue;
    const solver_settings settings = with_its_options("preconditioner", each.name);
    CHECK(solved(make_solver(exec(), plan, settings), b).converged());
    results.push_back(applied(make_preconditioner(exec(), a, settings), b));
    // Block Jacobi finds blocks of 1 here, and IC is ILU for a Hermitian matrix.
    if (each.name != "block-jacobi" && each.name != "ic")
      CHECK(std::ranges::count(results, results.back()) == 1);
  }
}

TEST_CASE("settings give what the same members of a choice give", "[solve]") {
  const kernels::factor_options factors{.fill_level = 1,
                                        .ordering = kernels::factor_ordering::color};
  const auto a = hermitian<T>("grid5-20").in_space();
  const kernels::spmv_plan plan(exec(), a);
  const list<T> b = random_values<T>(400, 1);
  const auto check_same = [&](const solver_settings& settings, auto&& direct,
                              const kernels::solver_choice& choice) {
    const auto expected = solved(direct, b);
    CHECK((solved(make_solver(exec(), plan, settings), b).x == expected.x));
    CHECK((solved(make_solver(exec(), plan, choice), b).x == expected.x));
  };
  const kernels::amg_options w_cycle{
      .cycle = kernels::amg_cycle::w, .coarsest_rows = 8, .folded_rows = 1};
  check_same({{"preconditioner", "amg"},
              {"amg.cycle", "w"},
              {"amg.coarsest_rows", "8"},
              {"amg.folded_rows", 1},
              {"tolerance", 1e-3}},
             kernels::cg(exec(), plan, kernels::amg(exec(), a, w_cycle), {.tolerance = 1e-3}),
             {.preconditioner = "amg", .iteration = {.tolerance = 1e-3}, .amg = w_cycle});
  const kernels::solver_options short_run{.max_iterations = 10, .restart = 3};
  check_same({{"solver", "gmres"},
              {"restart", " +3 "},
              {"max_iterations", "1e1"},
              {"preconditioner", "ilu"},
              {"fill_level", 1},
              {"ordering", "color"}},
             kernels::gmres(exec(), plan, kernels::ilu(exec(), a, factors), short_run),
             {.solver = "gmres",
              .preconditioner = "ilu",
              .iteration = short_run,
              .omega = 7,
              .factors = factors});
}

TEST_CASE("braces with keys and values are settings in every call", "[solve]") {
  const auto a = hermitian<T>("grid5-4").in_space();
  const kernels::spmv_plan plan(exec(), a);
  CHECK(choose_solver(exec(), plan, {{"solver", "minres"}}).get("preconditioner") == "jacobi");
  CHECK(choose_solver(exec(), plan, {"minres"}).preconditioner == "jacobi");
  const auto m = make_preconditioner(exec(), a, {{"preconditioner", "ic"}});
  CHECK(m.describe().starts_with("ic:"));
  for (const solver& made : {make_solver(exec(), plan, {{"solver", "minres"}}),
                             make_solver(exec(), op(plan), {{"solver", "minres"}}),
                             make_solver(exec(), op(plan), m, {{"solver", "minres"}})})
    CHECK(made.describe().starts_with("minres:"));
}

TEST_CASE("a group reports the defaults that it solves with", "[solve]") {
  const solver_settings settings{{"preconditioner", "solver"}, {"inner.preconditioner", "none"}};
  CHECK(settings.get("inner.tolerance") == "0.01");
  CHECK(settings.get("inner.inner.max_iterations") == "50");
  CHECK(settings.get("inner.restart") == "30");
  const auto a = hermitian<T>("grid5-12").in_space();
  const list<T> b = random_values<T>(144, 1);
  CHECK(applied(make_preconditioner(exec(), a, settings), b) ==
        applied(kernels::cg(exec(), kernels::spmv_plan(exec(), a), {.tolerance = 0.01}), b));
}

TEST_CASE("a wrong key names the nearest right one, and changes nothing", "[solve]") {
  solver_settings settings;
  for (const auto& keys :
       list<std::pair<std::string, std::string>>{{"tolerence", "tolerance"},
                                                 {"tol", "tolerance"},
                                                 {"rtol", "tolerance"},
                                                 {"maxit", "max_iterations"},
                                                 {"Max-Iterations", "max_iterations"},
                                                 {"amg.cylce", "amg.cycle"},
                                                 {"cycle", "amg.cycle"},
                                                 {"ilu.fill_level", "fill_level"},
                                                 {"inner.inner.solvr", "inner.inner.solver"}}) {
    check_refused("the nearest is '" + keys.second + "'", [&] { settings.set(keys.first, 1); });
  }
  check_refused("amg.smoothing_steps must be a whole number from 1 to 16, but is '2.5'",
                [&] { settings.set("amg.smoothing_steps", 2.5); });
  std::string deep = "solver";
  for (int depth = 0; depth < 17; ++depth) deep.insert(0, "inner.");
  check_refused("may nest 16 deep", [&] { settings.set(deep, "cg"); });
  CHECK(settings.given().empty());
}

TEST_CASE("an option that the named methods do not take is refused", "[solve]") {
  const auto check = [](const std::string& cause, const solver_settings& settings) {
    check_refused(cause, [&] { settings.check(); });
  };
  check("amg.cycle needs preconditioner amg or ams, but that is auto", {{"amg.cycle", "w"}});
  check("restart needs solver gmres or fgmres, but that is cg", {{"solver", "cg"}, {"restart", 5}});
  check("inner needs preconditioner solver", {{"inner.solver", "cg"}});
  check("inner.omega needs inner.preconditioner sor or ssor, but that is ilu",
        {{"preconditioner", "solver"}, {"inner", {{"preconditioner", "ilu"}, {"omega", 1}}}});
  check("cg needs a symmetric preconditioner", {{"solver", "cg"}, {"preconditioner", "sor"}});
  CHECK_NOTHROW(solver_settings{{"restart", 5}}.check());
}

TEMPLATE_LIST_TEST_CASE("a tolerance that is not given suits the scalar", "[solve]", scalars) {
  using S = TestType;
  const double suited = sizeof(real_t<S>) == 4 ? 1e-4 : 1e-8;
  const auto a = hermitian<S>("grid5-30").in_space();
  const kernels::spmv_plan plan(exec(), a);
  const vector<S> b = upload(random_values<S>(900, 1));
  const auto solve = [&](kernels::linear_solver<S, space> with) {
    vector<S> x(exec(), "x", 900);
    return with.solve(exec(), b, x);
  };
  const kernels::solve_result given = solve(kernels::cg(exec(), plan, {.tolerance = suited}));
  CHECK(given.converged());
  CHECK(solve(kernels::cg(exec(), plan)).relative_residual == given.relative_residual);
  CHECK(solve(make_solver(exec(), plan, {{"preconditioner", "none"}})).relative_residual ==
        given.relative_residual);
  CHECK(solve(kernels::cg(exec(), plan, {.tolerance = 1e-8})).converged() == (suited == 1e-8));

  kernels::matrix<S, space> x(exec(), "x", 900, 1);
  vector<kernels::member_result> results(exec(), "results", 1);
  kernels::batched::cg(exec(), a, a.values(), b, x, results);
  CHECK(download(results)[0].converged());
}

}  // namespace test::solvers
