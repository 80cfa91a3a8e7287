// The units of an equation do not matter.
#include <barrier>
#include <thread>

#include "solve/solvers.hpp"
#include "support/scaled_systems.hpp"

namespace test::solvers {
namespace {

list<std::string> preconditioners_for(const std::string& method) {
  const bool needs_symmetry = method == "cg" || method == "minres" || method == "chebyshev";
  return {"none", "jacobi", needs_symmetry ? "ic" : "ilu", "gauss-seidel"};
}

template <class S>
solution<S> check_solves(const known_system<S>& system, const std::string& method,
                         const std::string& preconditioner) {
  CAPTURE(method, preconditioner);
  const solution<S> found = solve_case<S>{system.a, system.b, method, preconditioner}.run();
  CHECK(found.converged());
  CHECK(found.scaled_residual <= reachable<S>);
  CHECK(system.error_of(found.x) <= 100 * reachable<S>);
  return found;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("boundary values that a large diagonal imposes hide no other row",
                        "[solve]", scalars) {
  for (const double penalty : {1e10, 1e30, sizeof(real_t<TestType>) == 4 ? 1e5 : 1e100}) {
    CAPTURE(penalty);
    for (const auto& system :
         {chain_with_penalty<TestType>(5, penalty), grid_with_penalty<TestType>(penalty)}) {
      for (const std::string& method : methods()) {
        for (const std::string& name : preconditioners_for(method))
          check_solves(system, method, name);
      }
      check_solves(system, "cg", "amg");
    }
  }
}

TEMPLATE_LIST_TEST_CASE(
    "light boundary rows converge, also where the heavy rows' rounding is above the tolerance",
    "[solve]", scalars) {
  for (const double stiffness : {1e5, 1e12, 1e25}) {
    CAPTURE(stiffness);
    const auto system =
        chain_with_unit_rows<TestType>(sizeof(real_t<TestType>) == 4 ? 10 : 50, stiffness);
    for (const char* method : {"gmres", "fgmres", "bicgstab"}) {
      for (const char* name : {"none", "jacobi", "ilu"}) check_solves(system, method, name);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("rows times any factors give the same x", "[solve]", scalars) {
  using S = TestType;
  const double widest = sizeof(real_t<S>) == 4 ? 1e6 : 1e15;
  for (const double spread : {1e2, widest}) {
    for (const bool by_halves : {false, true}) {
      CAPTURE(spread, by_halves);
      for (const std::string& method : methods()) {
        const bool is_symmetric = preconditioners_for(method)[2] == "ic";
        const known_system<S> even(is_symmetric ? hermitian<S>("grid5-12")
                                                : unsymmetric<S>("grid5-12"));
        const auto scaled = even.scaled(factors_within(144, spread, by_halves), is_symmetric);
        for (const std::string& name : preconditioners_for(method)) {
          const std::int64_t iterations = check_solves(even, method, name).iterations;
          CHECK(check_solves(scaled, method, name).iterations <= 2 * iterations + 5);
        }
      }
    }
  }
}

TEST_CASE("rows of moderate spread leave CG without a preconditioner", "[solve]") {
  const known_system<T> system(from_dense<T>({{1, 0, 0}, {0, 30, 0}, {0, 0, 900}}));
  CHECK(check_solves(system, "cg", "none").iterations >= 3);
  CHECK(check_solves(system.scaled({1, 1, 100}, true), "cg", "none").iterations == 1);
}

TEST_CASE("a stiff part that little holds does not pass for rounding error", "[solve]") {
  for (const double stiffness : {1e13, 1e15}) {
    // The net load on rows 4 and 5 is all that moves them, and their scaled residual hides it.
    plain_matrix<T> a = chain_between<T>(10, 1, 2, -1).a;
    const T link = scalar<T>(stiffness);
    a.rows[4].insert(a.rows[4].end(), {{4, link}, {5, -link}});
    a.rows[5].insert(a.rows[5].end(), {{4, -link}, {5, link}});
    for (const std::string& method : methods()) {
      CAPTURE(stiffness, method);
      const list<T> b(10, scalar<T>(0.3));
      const auto found = solve_case<T>{a, b, method, "jacobi"}.run();
      CHECK((!found.converged() || std::abs(found.x[4] - scalar<T>(4.5)) < 1000 * reachable<T>));
    }
  }
}

TEST_CASE("GMRES and BiCGStab do without the weights where stiff springs make them stall",
          "[solve]") {
  plain_matrix<T> a = generated<T>("grid5-20");
  for (std::int64_t i = 0; i < 400; ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)]) value = j == i ? 4 : -1;
  }
  const T link = scalar<T>(sizeof(real_t<T>) == 4 ? 300 : 1e5);
  for (std::size_t k = 0; k < 20; ++k) {
    const auto i = static_cast<std::int64_t>(100 + k), j = static_cast<std::int64_t>(280 + k);
    a.rows[100 + k].insert(a.rows[100 + k].end(), {{i, link}, {j, -link}});
    a.rows[280 + k].insert(a.rows[280 + k].end(), {{i, -link}, {j, link}});
  }
  for (const char* method : {"gmres", "bicgstab"}) {
    CAPTURE(method);
    const auto found =
        solve_case<T>{a, list<T>(400, 1), method, "none", {.tolerance = 100 * reachable<T>}}.run();
    CHECK(found.converged());
    CHECK(found.iterations < 2000);
  }
}

TEST_CASE("a row that an operator cancels is no light equation", "[solve]") {
  const auto a = hermitian<T>("grid5-8").in_space();
  const kernels::spmv_plan plan(exec(), a);
  list<T> kept(64, 0);
  kept[9] = kept[30] = 1;
  const vector<T> mask = upload(kept);
  vector<T> inner(exec(), "inner", 64), part(exec(), "part", 64);
  // It clears the masked entries, but for rounding.
  const auto project = [&](const space::exec& on, auto y) {
    kernels::pointwise_product(on, mask, y, part);
    for (const double share : {-0.3, -0.6, -0.1}) kernels::axpy(on, scalar<T>(share), part, y);
  };
  const op projected(64, [&](const space::exec& on, auto x, auto y) {
    kernels::copy(on, x, inner);
    project(on, inner.view());
    plan.apply(on, inner, y);
    project(on, y);
  });
  list<T> b = random_values<T>(64, 1);
  b[9] = b[30] = 0;
  for (const std::string& method : methods()) {
    CAPTURE(method);
    CHECK(solved(kernels::make_solver(exec(), projected, {method, "auto", to_tolerance()}), b)
              .converged());
  }
}

TEST_CASE("MINRES balances a saddle point whose blocks have other units", "[solve]") {
  plain_matrix<T> a = hermitian<T>("grid5-6");
  for (std::int64_t k = 0; k < 6; ++k) {
    a.rows.push_back({{6 * k, 1}, {6 * k + 1, -1}});
    a.rows[static_cast<std::size_t>(6 * k)].emplace_back(a.cols, 1);
    a.rows[static_cast<std::size_t>(6 * k + 1)].emplace_back(a.cols++, -1);
  }
  list<double> factors(36, 1e4);
  factors.resize(42, 1e-8);
  check_solves(known_system<T>(a).scaled(factors, true), "minres", "none");
}

TEST_CASE("rows are weighed in any mode and format, and under refinement", "[solve]") {
  list<double> few_heavy(144, 1);
  few_heavy[5] = few_heavy[77] = 1e12;
  const bool is_by_halves = GENERATE(false, true);
  CAPTURE(is_by_halves);
  const auto system = known_system<T>(unsymmetric<T>("grid5-12"))
                          .scaled(is_by_halves ? factors_within(144, 1e6, true) : few_heavy, false);
  plain_matrix<T> transpose{144, list<plain_matrix<T>::row>(144)};
  for_each_entry(system.a, [&](std::int64_t i, std::int64_t j, T value) {
    transpose.rows[static_cast<std::size_t>(j)].emplace_back(i, value);
  });
  const auto check = [&](const auto& plan, bool refines = false) {
    const auto found = solved(
        kernels::make_solver(exec(), plan, {"gmres", "jacobi", to_tolerance(), refines}), system.b);
    CHECK(found.converged());
    CHECK(system.error_of(found.x) <= 100 * reachable<T>);
  };
  const auto a = system.a.in_space(), at = transpose.in_space();
  const auto blocks = kernels::to_bsr(exec(), a, 3),
             transposed_blocks = kernels::to_bsr(exec(), at, 4);
  check(kernels::spmv_plan(exec(), at, {.mode = kernels::mode::transposed}));
  check(kernels::spmv_plan(exec(), blocks));
  check(kernels::spmv_plan(exec(), transposed_blocks, {.mode = kernels::mode::transposed}));
  if (std::is_same_v<T, double> && kernels::is_built_scalar<float>)
    check(kernels::spmv_plan(exec(), a), true);
}

TEST_CASE("the rows of an operator are weighed too, and anew when it changes", "[solve]") {
  const auto even = grid_with_penalty<T>(4), heavy = grid_with_penalty<T>(1e20);
  for (const std::string& method : methods()) {
    for (const bool is_preconditioned : {false, true}) {
      CAPTURE(method, is_preconditioned);
      auto a = even.a.in_space();
      kernels::spmv_plan plan(exec(), a);
      kernels::ic factors(exec(), a);
      const kernels::solver_choice choice{method, "auto", to_tolerance()};
      solver with = is_preconditioned
                        ? kernels::make_solver(exec(), as_lambda(plan), as_lambda(factors), choice)
                        : kernels::make_solver(exec(), as_lambda(plan), choice);
      for (const known_system<T>* system : {&even, &heavy, &heavy, &even}) {
        const auto next = system->a.in_space();
        kernels::copy(exec(), next.values(), a.values());
        plan.update_values(exec());
        factors.update_values(exec());
        const auto found = solved(with, system->b);
        CHECK(found.converged());
        CHECK(system->error_of(found.x) <= 100 * reachable<T>);
      }
    }
  }
}

TEST_CASE("one process's heavy rows do not hide another's light ones", "[solve][threaded]") {
  const known_system<T> heavy =
      known_system<T>(from_dense<T>({{1, 0}, {0, 1}})).scaled({1e12, 1e12}, false);
  const list<known_system<T>> parts{heavy, known_system<T>(hermitian<T>("grid5-9"))};
  for (const std::string& method : methods()) {
    CAPTURE(method);
    std::barrier meeting(2);
    list<list<double>> offered(2);
    list<solution<T>> found(2);
    const auto process = [&](std::size_t rank) {
      const space::exec own;
      const auto a = parts[rank].a.in_space();
      const vector<T> b = upload(parts[rank].b);
      kernels::solver_choice choice{method, "none", to_tolerance()};
      choice.iteration.sum_across_processes = [&](kernels::vector_view<double, host_space> sums) {
        offered[rank].assign(sums.data(), sums.data() + sums.size());
        meeting.arrive_and_wait();
        for (std::size_t i = 0; i < offered[rank].size(); ++i)
          sums.data()[i] = offered[0].at(i) + offered[1].at(i);
        meeting.arrive_and_wait();
      };
      const kernels::spmv_plan plan(own, a);
      vector<T> x(own, "x", a.rows());
      found[rank] = {kernels::make_solver(own, plan, choice).solve(own, b, x), download(own, x)};
    };
    std::thread other(process, 1);
    process(0);
    other.join();
    CHECK((found[0].converged() && found[1].converged()));
    CHECK(parts[1].error_of(found[1].x) <= 100 * reachable<T>);
  }
}

TEST_CASE("a solve that has met only the heavy rows says so", "[solve]") {
  const auto system = grid_with_penalty<T>(1e20);
  for (const std::string& method : methods()) {
    CAPTURE(method);
    solve_case<T> task{system.a, system.b, method, "jacobi"};
    task.options.max_iterations = 3;
    const auto early = task.run();
    CHECK(early.status == solve_status::iteration_limit);
    CHECK(early.scaled_residual > 0.01);
    CHECK(early.relative_residual > reachable<T>);
  }

  // Beside the fixed ends lies a pair of rows that has no solution.
  auto unsolvable = chain_with_penalty<T>(5, 1e20);
  unsolvable.a.cols = 7;
  unsolvable.a.rows.push_back({{5, 1}, {6, -1}});
  unsolvable.a.rows.push_back({{5, -1}, {6, 1}});
  unsolvable.b.insert(unsolvable.b.end(), {1, 0});
  for (const std::string& method : methods())
    CHECK_FALSE(solve_case<T>{unsolvable.a, unsolvable.b, method, "jacobi"}.run().converged());
}

}  // namespace test::solvers
