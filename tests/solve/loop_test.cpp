// How a solver's loop is driven, watched, shared between processes and chosen.
#include <atomic>
#include <barrier>
#include <functional>
#include <thread>

#include "support/arena.hpp"
#include "support/recorder.hpp"
#include "support/solving.hpp"

namespace test {
namespace {

using T = any_scalar;
using op = kernels::linear_operator<T, space>;
using solver = kernels::linear_solver<T, space>;

solver solver_by(const std::string& method, const space::exec& on, const op& a, const op& m,
                 const kernels::solver_options& options) {
  if (method == "cg") return kernels::cg(on, a, m, options);
  if (method == "minres") return kernels::minres(on, a, m, options);
  if (method == "bicgstab") return kernels::bicgstab(on, a, m, options);
  if (method == "gmres") return kernels::gmres(on, a, m, options);
  if (method == "fgmres") return kernels::fgmres(on, a, m, options);
  return kernels::chebyshev(on, a, m, options);
}

template <class Operator>
op as_lambda(const Operator& ours) {
  return {ours.rows(), [&](const space::exec& on, auto x, auto y) { ours.apply(on, x, y); }};
}

template <class Solver>
solution<T> solved(Solver&& with, const list<T>& b, const kernels::solve_monitor& monitor = {}) {
  vector<T> x(exec(), "x", std::ssize(b));
  const auto result = with.solve(exec(), upload(b), x, monitor);
  return {result, download(x)};
}

}  // namespace

TEST_CASE("a lambda, a monitor and a hook get the iterates of the graph", "[solve]") {
  const auto a = hermitian<T>("grid5-50").in_space();
  const list<T> b = random_values<T>(2500, 1);
  const kernels::spmv_plan plan(exec(), a);
  const kernels::jacobi diagonal(exec(), a);
  const kernels::ic factors(exec(), a);
  const kernels::amg cycle(exec(), a);
  for (const std::string& method : methods()) {
    for (const op& m : {op(diagonal), op(factors), op(cycle)}) {
      CAPTURE(method);
      kernels::solver_options options{
          .tolerance = reachable<T>, .restart = 7, .keep_history = true};
      const auto usual = solved(solver_by(method, exec(), plan, m, options), b);
      REQUIRE(usual.converged());
      REQUIRE(std::ssize(usual.history) == usual.iterations + 1);
      CHECK(usual.history.front() == 1);
      CHECK(std::abs(usual.history.back() - usual.relative_residual) < 0.1 * reachable<T>);
      const auto check_same = [&](const solution<T>& other) {
        CHECK((other.x == usual.x));
        CHECK((other.history == usual.history));
      };
      check_same(solved(solver_by(method, exec(), as_lambda(plan), m, options), b));
      check_same(solved(solver_by(method, exec(), plan, as_lambda(m), options), b));
      list<double> seen{1};
      check_same(solved(solver_by(method, exec(), plan, m, options), b, [&](const auto& now) {
        seen.push_back(now.relative_residual);
        return true;
      }));
      CHECK(seen == usual.history);
      options.monitor_interval = 8;
      int calls = 0;
      check_same(solved(solver_by(method, exec(), plan, m, options), b,
                        [&](auto) { return ++calls > 0; }));
      CHECK(calls == usual.iterations / 8);
      options.use_cuda_graph = false;
      check_same(solved(solver_by(method, exec(), plan, m, options), b));
      options.sum_across_processes = [](auto /*sums*/) {};
      check_same(solved(solver_by(method, exec(), plan, m, options), b));
    }
  }
}

TEST_CASE("a solve allocates nothing, and its waits do not grow with its iterations", "[solve]") {
  const auto a = generated<T>("grid5-60").in_space();
  const vector<T> b = upload(random_values<T>(3600, 1));
  vector<T> x(exec(), "x", 3600);
  const kernels::spmv_plan plan(exec(), a);
  // Its sweeps make this a test of Gauss–Seidel too. It is weak, since a solve that reaches
  // rounding begins a new cycle, and waits for that.
  const kernels::amg m(exec(), a,
                       {.aggregation = kernels::amg_aggregation::plain,
                        .smoother = kernels::amg_smoother::gauss_seidel,
                        .smoothing_steps = 1});
  const op promised(
      3600, [&](const space::exec& on, auto in, auto out) { plan.apply(on, in, out); },
      kernels::capturable);
  for (const std::string& method : methods()) {
    CAPTURE(method);
    list<int> fences;
    for (const int limit : {1, 5}) {
      solver each = solver_by(method, exec(), promised, m,
                              {.tolerance = 0, .max_iterations = limit, .spectrum = {0.01, 1.01}});
      recorder seen;
      for (int solve = 0; solve < 2; ++solve) {
        seen.clear();
        kernels::fill(exec(), x, 0);
        CHECK(each.solve(exec(), b, x).iterations == limit);
        CHECK(seen.count(event_kind::allocate) == 0);
      }
      fences.push_back(seen.count(event_kind::fence));
    }
    CHECK(fences[0] == fences[1]);
  }
}

TEST_CASE("a monitor can stop a solve, or throw", "[solve]") {
  for (const std::string& method : methods()) {
    CAPTURE(method);
    solve_case<T> task{hermitian<T>("grid5-30"), random_values<T>(900, 1), method, "jacobi"};
    list<std::int64_t> calls;
    double estimate = 0;
    task.options.monitor_interval = 3;
    task.monitor = [&](const kernels::solve_progress& now) {
      calls.push_back(now.iterations);
      estimate = now.relative_residual;
      return now.iterations < 6;
    };
    const auto stopped = task.run();
    CHECK(calls == list<std::int64_t>{3, 6});
    CHECK(stopped.status == solve_status::stopped);
    CHECK(is_near(stopped.relative_residual, estimate));
  }

  const auto a = hermitian<T>("grid5-30").in_space();
  const kernels::spmv_plan plan(exec(), a);
  int products_left = 3;
  const op failing(
      900,
      [&](const space::exec& on, auto x, auto y) {
        if (--products_left == 0) throw std::range_error("the operator's own");
        plan.apply(on, x, y);
      },
      kernels::capturable);
  kernels::cg survivor(exec(), failing, {.tolerance = reachable<T>});
  const vector<T> b = upload(random_values<T>(900, 1));
  vector<T> x(exec(), "x", 900);
  check_refused<std::range_error>("the operator's own",
                                  [&] { return survivor.solve(exec(), b, x); });
  check_refused<std::range_error>("the monitor's own", [&] {
    return survivor.solve(exec(), b, x,
                          [](auto) -> bool { throw std::range_error("the monitor's own"); });
  });
  CHECK(download(x) == list<T>(900));
  CHECK(survivor.solve(exec(), b, x).converged());
}

TEST_CASE("a long history is whole", "[solve]") {
  solve_case<T> task{from_dense<T>({{1, 0}, {0, 1}}), {1, 1}, "chebyshev"};
  task.options = {.max_iterations = 2500, .spectrum = {1000, 1000}, .keep_history = true};
  const list<double> history = task.run().history;
  REQUIRE(history.size() == 2501);
  for (std::size_t i = 1; i < history.size(); ++i)
    REQUIRE(is_near(history[i] / history[i - 1], 0.999));
}

TEST_CASE("several right-hand sides are solved as each alone", "[solve]") {
  const auto a = hermitian<T>("grid5-10").in_space();
  const kernels::spmv_plan plan(exec(), a);
  list<T> values = random_values<T>(300, 1);
  values[150] = nan<T>;
  const vector<T> b = upload(values);
  vector<T> x(exec(), "x", 300);
  const auto by_rows = kernels::matrix_view<T, space>::strided(x.data(), {100, 3}, {3, 1});
  auto with = kernels::make_solver(exec(), plan, {"gmres", "ilu", {.tolerance = reachable<T>}});
  std::int64_t last_column = 0;
  const auto results = with.solve(
      exec(), kernels::matrix_view<const T, space>::strided(b.data(), {100, 3}, {1, 100}), by_rows,
      [&](const auto& now) { return last_column = now.column, true; });
  REQUIRE(results.size() == 3);
  CHECK((results[0].converged() && results[2].converged()));
  CHECK(results[1].status == solve_status::non_finite);
  CHECK(last_column == 2);
  CHECK(download(by_rows.column(2)) == solved(with, {values.begin() + 200, values.end()}).x);
}

TEST_CASE("with a hook, the parts of a system are solved as one, an empty one too", "[solve]") {
  const list<plain_matrix<T>> parts{hermitian<T>("grid5-9"), hermitian<T>("grid7-5"), {}};
  const list<int> starts{0, 81, 206, 206};
  plain_matrix<T> whole{206, parts[0].rows};
  for (auto row : parts[1].rows) {
    for (auto& entry : row) entry.first += 81;
    whole.rows.push_back(row);
  }
  const list<T> b = random_values<T>(206, 1);
  for (const std::string& method : methods()) {
    CAPTURE(method);
    const kernels::solver_options options{.max_iterations = 7, .restart = 4};
    const auto alone = solve_case<T>{whole, b, method, "jacobi", options}.run();

    std::barrier meeting(3);
    list<list<double>> offered(3);
    list<list<T>> x(3);
    std::atomic<bool> sizes_differ = false;
    const auto process = [&](std::size_t rank) {
      const space::exec own;
      const auto a = parts[rank].in_space();
      const vector<T> own_b =
          upload(list<T>(b.begin() + starts[rank], b.begin() + starts[rank + 1]));
      kernels::solver_options shared = options;
      shared.sum_across_processes = [&](kernels::vector_view<double, host_space> sums) {
        offered[rank].assign(sums.data(), sums.data() + sums.size());
        meeting.arrive_and_wait();
        std::fill_n(sums.data(), sums.size(), 0);
        for (list<double> part : offered) {
          if (std::ssize(part) != sums.size()) sizes_differ = true;
          part.resize(offered[rank].size());
          std::transform(part.begin(), part.end(), sums.data(), sums.data(), std::plus());
        }
        meeting.arrive_and_wait();
      };
      vector<T> own_x(own, "x", a.rows());
      std::ignore =
          solver_by(method, own, kernels::spmv_plan(own, a), kernels::jacobi(own, a), shared)
              .solve(own, own_b, own_x);
      meeting.arrive_and_drop();
      x[rank] = download(own, own_x);
    };
    std::thread second(process, 1), third(process, 2);
    process(0);
    second.join();
    third.join();
    CHECK_FALSE(sizes_differ);
    x[0].insert(x[0].end(), x[1].begin(), x[1].end());
    CHECK(distance(widened(x[0]), widened(alone.x)) <= reachable<T>);
  }
}

TEST_CASE("four solves at once on four partitions give the bits of a lone solve", "[solve]") {
  const auto a = hermitian<T>("grid7-24").in_space();
  const vector<T> b = upload(random_values<T>(a.rows(), 1));
  const auto parts = partition_space(exec(), 1, 1, 1, 1);
  for (const auto& names : list<std::pair<const char*, const char*>>{{"cg", "jacobi"},
                                                                     {"gmres", "ilu"},
                                                                     {"bicgstab", "ssor"},
                                                                     {"minres", "ic"},
                                                                     {"cg", "amg"}}) {
    CAPTURE(names.first);
    const auto solve_on = [&](const space::exec& on, const auto& when_ready) {
      const kernels::spmv_plan plan(on, a);
      auto with = kernels::make_solver(on, plan, {names.first, names.second, {reachable<T>}});
      vector<T> x(on, "x", a.rows());
      when_ready();
      return with.solve(on, b, x).converged() ? download(on, x) : list<T>{};
    };
    const list<T> lone = solve_on(exec(), [] {});
    REQUIRE_FALSE(lone.empty());
    std::barrier start(4);
    list<list<T>> results(4);
    list<std::thread> threads;
    for (std::size_t i = 0; i < 4; ++i)
      threads.emplace_back(
          [&, i] { results[i] = solve_on(parts[i], [&] { start.arrive_and_wait(); }); });
    for (std::thread& thread : threads) thread.join();
    CHECK(std::ranges::count(results, lone) == 4);
  }
}

TEST_CASE("a solve is not disturbed by a thread that waits for the whole device", "[solve]") {
  const auto a = hermitian<T>("grid5-12").in_space();
  const vector<T> b = upload(random_values<T>(144, 1));
  kernels::cg method(exec(), kernels::spmv_plan(exec(), a), {.tolerance = reachable<T>});
  const std::jthread other([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      kernels::nrm2(space::exec(), b);  // whose pinned scratch space is freed
      kernels::copy_to<host_space>(b);
    }
  });
  vector<T> x(exec(), "x", 144);
  for (int round = 0; round < 300; ++round) {
    kernels::fill(exec(), x, 0);
    REQUIRE(method.solve(exec(), b, x).converged());
  }
}

TEST_CASE("a solver moves between instances, and follows new values", "[solve]") {
  for (const std::string& name : kernels::preconditioner_names()) {
    CAPTURE(name);
    auto a = hermitian<T>("grid5-12").in_space();
    const list<T> b = random_values<T>(144, 1);
    kernels::spmv_plan plan(exec(), a);
    const kernels::solver_choice choice{"auto", name, {.tolerance = reachable<T>}};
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
  const kernels::solver_options options{.tolerance = reachable<T>};
  const kernels::spmv_plan plan(exec(), a);
  const kernels::triangular_plan lower(exec(), kernels::triangle::lower, a);
  const kernels::ilu factors(exec(), a);
  kernels::jacobi diagonal(exec(), a);
  const auto check_follows = [&](const kernels::linear_operator<T, space>& m, const auto& fresh) {
    kernels::gmres solver(exec(), plan, m, options);
    kernels::shift_diagonal(exec(), 3, a);
    solver.update_values(exec());
    CHECK(solved(solver, b).x ==
          solved(kernels::gmres(exec(), kernels::spmv_plan(exec(), a), fresh(), options), b).x);
  };
  check_follows(lower,
                [&] { return kernels::triangular_plan(exec(), kernels::triangle::lower, a); });
  check_follows(factors, [&] { return kernels::ilu(exec(), a); });
  check_follows(factors.in_mode(exec(), kernels::mode::plain),
                [&] { return kernels::ilu(exec(), a); });
  check_follows(diagonal, [&] { return kernels::jacobi(exec(), a); });
}

TEST_CASE("each allocation of a solver may fail, and rebuilding one leaks nothing", "[solve]") {
  const auto a = hermitian<T>("grid5-4").in_space();
  const vector<T> b = upload(random_values<T>(16, 1));
  const kernels::spmv_plan plan(exec(), a, {.mode = kernels::mode::transposed});
  const auto solve_on = [&](const space::exec& on, const char* name) {
    vector<T> x(on, "x", 16);
    std::ignore = kernels::make_solver(on, plan,
                                       {.preconditioner = name,
                                        .factors = {.pattern_sweeps = 1},
                                        .amg = {.coarsest_rows = 2, .folded_rows = 8}})
                      .solve(on, b, x);
    return download(on, x);
  };
  for (const char* name :
       {"l1-jacobi", "block-jacobi", "sor", "chebyshev-polynomial", "ic", "ilut", "amg"}) {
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
      REQUIRE_THROWS_AS(solve_on(on, name), kernels::allocation_error);
    }
    CHECK(solve_on(on, name) == expected);
    CHECK(memory.live_bytes() == scratch);
    CHECK(memory.wrong_frees == 0);
  }
}

TEST_CASE("flexible GMRES takes a preconditioner that changes", "[solve]") {
  const auto a = unsymmetric<T>("grid5-20").in_space();
  const kernels::spmv_plan plan(exec(), a);
  kernels::bicgstab inner(exec(), plan, {.max_iterations = 2});
  const auto roughly = [&](const space::exec& on, auto x, auto y) {
    kernels::fill(on, y, 0);
    std::ignore = inner.solve(on, x, y);
  };
  const auto result = solved(kernels::fgmres(exec(), plan, roughly, {.tolerance = reachable<T>}),
                             random_values<T>(400, 1));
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
  check_contains(chosen(definite), "cg jacobi: cg, as the matrix is symmetric");
  check_contains(chosen(definite, {.preconditioner = "sor"}), "gmres sor: ");
  check_contains(chosen(unsymmetric<T>("grid5-4")), "gmres jacobi: gmres, as the matrix is not");
  check_contains(chosen(from_dense<T>({{0, 1}, {1, 1}})), "gmres none: ");
  check_contains(chosen(from_dense<T>({{-1, 1}, {1, 1}}), {"minres"}), "minres none: ");
  check_refused("there are auto, cg, minres", [&] { chosen(definite, {"CG"}); });
  check_refused("block_size is 2, but amg.block_size is 4", [&] {
    const auto a = definite.in_space();
    return kernels::make_preconditioner(
        exec(), a, {.preconditioner = "amg", .block_size = 2, .amg = {.block_size = 4}});
  });
  check_refused("no preconditioner", [&] { chosen(definite, {"cg", "magic"}); });
  check_refused("symmetric preconditioner",
                [&] { chosen(definite, {"cg", "forward-gauss-seidel"}); });

  // On a chain ILU(0) is exact, but only in the right mode.
  const auto chain = from_dense<T>({{4, 1, 0}, {scalar<T>(2, 1), 5, 3}, {0, -1, scalar<T>(6, 2)}});
  const auto a = chain.in_space();
  for (const kernels::mode how : all_modes) {
    const kernels::spmv_plan plan(exec(), a, {.mode = how});
    const auto result =
        solved(kernels::make_solver(exec(), plan, {"gmres", "ilu", {reachable<T>}}), {1, 2, 3});
    CHECK(result.iterations == 1);
    CHECK(distance(times(in_mode(how, chain), widened(result.x)), {1, 2, 3}) <= reachable<T>);
  }
}

TEST_CASE("a user's lambda is an operator, and a solver can be used again", "[solve]") {
  const vector<T> diagonal = upload<T>({1, 2, 4});
  const auto scale = [&](const space::exec& on, auto x, auto y) {
    kernels::pointwise_product(on, diagonal, x, y);
  };
  kernels::cg method(exec(), op(3, scale), {.tolerance = 1e-6});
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
  kernels::cg method(exec(), plan, precondition, {.tolerance = 1e-6});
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
  refused("absolute tolerance", {.absolute_tolerance = -1});
  refused("restart", {.restart = 0});
  refused("one sign", {.spectrum = {-1, 1}});
  refused("monitor_interval", {.monitor_interval = 0});
  check_refused("1 x 2, not square", [] { solve_case<T>{from_dense<T>({{1, 2}}), {1}}.run(); });

  const auto one = square.in_space();
  const auto two = from_dense<T>({{1, 0}, {0, 1}}).in_space();
  check_refused("but the preconditioner is 2 x 2", [&] {
    return kernels::cg(exec(), kernels::spmv_plan(exec(), one), kernels::jacobi(exec(), two));
  });
}

}  // namespace test
