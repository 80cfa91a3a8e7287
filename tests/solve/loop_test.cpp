// How a solver's loop is driven, watched and shared between processes.
#include <atomic>
#include <barrier>
#include <functional>
#include <thread>

#include "solve/solvers.hpp"
#include "support/arena.hpp"
#include "support/recorder.hpp"

namespace test::solvers {

TEST_CASE("a lambda, a monitor and a hook get the iterates of the graph", "[solve]") {
  const auto a = hermitian<T>("grid5-50").in_space();
  const list<T> b = random_values<T>(2500, 1);
  const kernels::spmv_plan plan(exec(), a);
  const kernels::jacobi diagonal(exec(), a);
  const kernels::ic factors(exec(), a);
  // Behind a lambda, a solver could not ask it for vectors in float.
  const kernels::amg cycle(exec(), a, {.float_values = false});
  for (const std::string& method : methods()) {
    for (const op& m : {op(diagonal), op(factors), op(cycle)}) {
      CAPTURE(method);
      kernels::solver_options options{.tolerance = reachable<T>,
                                      .restart = 7,
                                      .keep_history = true,
                                      .use_cuda_graph = uses_graph()};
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

TEST_CASE("a solve allocates nothing, and its waits do not grow with its iterations",
          "[solve][captured]") {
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
  kernels::cg survivor(exec(), failing, to_tolerance());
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
  auto with = kernels::make_solver(exec(), plan, {"gmres", "ilu", to_tolerance()});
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

TEST_CASE("with a hook, the parts of a system are solved as one, an empty one too",
          "[solve][threaded]") {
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

TEST_CASE("four solves at once on four partitions give the bits of a lone solve",
          "[solve][threaded]") {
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
      auto with = kernels::make_solver(on, plan, {names.first, names.second, to_tolerance()});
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

TEST_CASE("a solve is not disturbed by a thread that waits for the whole device",
          "[solve][captured]") {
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

}  // namespace test::solvers
