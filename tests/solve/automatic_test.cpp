// The automatic solver: what it tries first, when it moves on, and what it tells.
#include "support/edge_elements.hpp"
#include "support/flow.hpp"
#include "support/one_call.hpp"
#include "support/recorder.hpp"
#include "support/scaled_systems.hpp"

namespace test::automatic {
namespace {

template <class T>
plain_matrix<T> helmholtz() {
  return shifted(generated<T>("grid5-40"), 1.23);
}

template <class T>
plain_matrix<T> lower_half(plain_matrix<T> a) {
  for (std::int64_t i = 0; auto& row : a.rows) {
    std::erase_if(row, [&](const auto& entry) { return entry.first > i; });
    ++i;
  }
  return a;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("each kind of matrix takes its own way", "[automatic]", scalars) {
  using T = TestType;
  const auto way = [](const plain_matrix<T>& a) { return ways_of(check_solved_at_once(a)); };
  plain_matrix<T> diagonal{2000, {}};
  for (std::int64_t i = 0; i < diagonal.cols; ++i)
    diagonal.rows.push_back({{i, scalar<T>(i % 2 == 0 ? 3 : -0.5, 1)}});
  CHECK(way(diagonal) == "bicgstab jacobi");
  CHECK(way(lower_half(unsymmetric<T>("grid5-40"))) == "bicgstab ilu");
  CHECK(way(generated<T>("grid5-30")) == "direct none");
  CHECK(way(shifted(generated<T>("grid5-40"), -1)) == "cg jacobi");
  CHECK(way(generated<T>("grid5-40")) == "cg amg");
  CHECK(way(disordered(floating<T>("grid7-12"))) == "cg amg");
  CHECK(way(flow_system<T>(24).a) == "fgmres schur");
  CHECK(way(flow_system<T>(24, 10).a) == "fgmres schur");
  auto shuffled = unsymmetric<T>("grid5-40");
  std::ranges::shuffle(shuffled.rows, std::mt19937_64(1));
  CHECK(way(shuffled) == (on_host ? "gmres ilu" : "direct none"));
  CHECK(way(plain_matrix<T>{unsymmetric<T>("grid5-12").cols + 5,
                            unsymmetric<T>("grid5-12").rows}) == "lsmr none");
  CHECK(solved_at_once<T>({0, {}}, {}).converged());
}

TEST_CASE("the automatic solver uses what the caller gives, and finds blocks", "[automatic]") {
  using T = any_scalar;
  const edge_system<T> edges(9, 1e-2);
  const auto gradient = edges.gradient.in_space();
  const auto nodes = upload(edges.coordinates);
  const auto with_edges = check_solved_at_once(
      edges.a, {},
      {gradient, {nodes.data(), edges.gradient.cols, 3, kernels::layout::column_major}});
  CHECK(ways_of(with_edges) == "cg ams");

  const auto beam = generated<T>("beam-4");
  REQUIRE(beam.cols > 1000);
  const auto matrix = beam.in_space();
  CHECK(
      kernels::choose_solver(exec(), kernels::spmv_plan(exec(), matrix), kernels::solver_settings{})
          .get("block_size") == "3");
  const auto coordinates =
      kernels::copy_to<space>(exec(), kernels::generate_coordinates<real_t<T>>("beam-4"));
  hints_for<T> hints;
  hints.coordinates = coordinates;
  const auto with_modes = check_solved_at_once(beam, {}, hints);
  CHECK(ways_of(with_modes) == "cg amg");
  CHECK(with_modes.iterations <= 30);
  check_refused("the coordinates are",
                [&] { solved_at_once<T>(generated<T>("grid5-5"), list<T>(25), {}, hints); });
}

TEMPLATE_LIST_TEST_CASE("a way that fails gives way to the next, which then stays", "[automatic]",
                        scalars) {
  using T = TestType;
  const auto a = helmholtz<T>();
  const list<T> b = consistent_right_side(a);
  const auto matrix = a.in_space();
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                                     with_graph_choice({{"keep_history", true}}));
  vector<T> x(exec(), "x", a.cols);
  const auto first = solver.solve(exec(), upload(b), x);
  REQUIRE(ways_of(first) == "cg amg, direct none");
  CHECK((first.converged() && a.relative_residual(b, download(x)) <= usual_tolerance<T>));
  CHECK(first.attempts.front().outcome != "converged");
  CHECK(first.attempts.front().iterations < 100);
  CHECK(first.iterations == first.attempts.front().iterations + first.attempts.back().iterations);
  CHECK(std::ssize(first.history) == first.iterations + 1);
  check_contains(to_string(first.attempts.back()), "direct, as no iteration is likely to pay");
  CHECK(kernels::info_of_factors(solver).negative > 0);
  CHECK(ways_of(solver.solve(exec(), upload(b), x)) == "direct none");
}

TEST_CASE("a way that is too slow is left within tens of iterations", "[automatic]") {
  using T = any_scalar;
  auto a = generated<T>("grid5-60");
  for (std::int64_t i = 0; auto& row : a.rows) {
    for (auto& [j, value] : row) value += scalar<T>(j == i ? 0 : j < i ? -70 : 70);
    ++i;
  }
  const auto found = check_solved_at_once(a);
  CHECK(found.attempts.back().solver == "direct");
  CHECK(found.attempts.front().iterations <= 72);
  check_contains(solved_at_once(a, consistent_right_side(a), {{"preconditioner", "ilu"}}).hint,
                 "factors are unstable");
}

TEST_CASE("what the caller names or limits is obeyed", "[automatic]") {
  using T = any_scalar;
  const auto a = helmholtz<T>();
  const list<T> b = consistent_right_side(a);
  for (const kernels::solver_settings& named :
       {kernels::solver_settings{{"solver", "cg"}},
        kernels::solver_settings{{"preconditioner", "jacobi"}}}) {
    const auto found = solved_at_once(a, b, named);
    CHECK((found.status == solve_status::breakdown && found.attempts.empty()));
  }
  const auto easy = generated<T>("grid5-40");
  const auto cut = solved_at_once(easy, consistent_right_side(easy), {{"max_iterations", 2}});
  CHECK((cut.status == solve_status::iteration_limit && cut.iterations == 2 &&
         ways_of(cut) == "cg amg"));
  CHECK(cut.relative_residual < 0.5);

  const auto matrix = easy.in_space();
  auto solver =
      kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                           with_graph_choice({{"monitor_interval", 3}, {"tolerance", 1e-30}}));
  vector<T> x(exec(), "x", easy.cols);
  list<std::int64_t> seen;
  const auto stopped = solver.solve(exec(), upload(b), x, [&](const kernels::solve_progress& now) {
    seen.push_back(now.iterations);
    return seen.size() < 2;
  });
  CHECK((stopped.status == solve_status::stopped && ways_of(stopped) == "cg amg"));
  CHECK(seen == list<std::int64_t>{3, 6});
}

TEST_CASE("without room for factors, the iterations go on, and the hint says so", "[automatic]") {
  using T = any_scalar;
  const kernels::solver_settings no_room{{"direct.memory_limit", 1000}};
  const auto small = check_solved_at_once(generated<T>("grid5-20"), no_room);
  CHECK(ways_of(small) == "direct none, cg amg");
  check_contains(small.attempts.front().outcome, "refused: direct_solver: the factors");

  auto hard = generated<T>("grid5-40");
  std::ranges::shuffle(hard.rows, std::mt19937_64(1));
  hard.rows.front().clear();
  const auto found = solved_at_once(hard, list<T>(hard.rows.size(), 1), no_room);
  CHECK_FALSE(found.converged());
  CHECK(found.relative_residual <= 1);
  check_contains(found.hint, "memory_limit is 1000 bytes");
}

TEST_CASE("a system with no solution, or with NaN, is named so", "[automatic]") {
  using T = any_scalar;
  const auto a = floating<T>("grid5-40");
  list<T> b(a.rows.size());
  b[0] = 1;
  const auto found = solved_at_once(a, b);
  CHECK(found.status == solve_status::breakdown);
  check_contains(found.hint, "b is outside its range");
  CHECK(std::abs(found.relative_residual * 40 - 1) < 0.01);

  b[0] = nan<T>;
  const auto from_b = solved_at_once(a, b);
  CHECK((from_b.status == solve_status::non_finite && ways_of(from_b) == "cg amg"));

  auto spoilt = generated<T>("grid5-40");
  const list<T> right = consistent_right_side(spoilt);
  const auto good = spoilt.in_space();
  spoilt.rows[7][0].second = nan<T>;
  auto matrix = spoilt.in_space();
  auto solver =
      kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix), with_graph_choice({}));
  vector<T> x(exec(), "x", a.cols);
  check_contains(solver.solve(exec(), upload(right), x).hint, "the entry in row 7");
  kernels::copy(exec(), good.values(), matrix.values());
  const auto mended = solver.solve(exec(), upload(right), x);
  CHECK((mended.converged() && ways_of(mended) == "cg amg"));
}

TEST_CASE("the automatic solver follows new values, in any mode and for several columns",
          "[automatic]") {
  using T = any_scalar;
  auto matrix = generated<T>("grid5-40").in_space();
  auto solver =
      kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix), with_graph_choice({}));
  const bool is_announced = GENERATE(false, true);
  // The first leaves zeros on the diagonal, which multigrid refuses.
  const auto a = shifted(generated<T>("grid5-40"), GENERATE(4.0, 1.23));
  const auto changed = a.in_space();
  kernels::copy(exec(), changed.values(), matrix.values());
  exec().fence();
  if (is_announced) solver.update_values(exec());
  const list<T> b = consistent_right_side(a), zero(b.size());
  const auto columns = uploaded_columns<T>({b, zero, b, b});
  kernels::matrix<T, space> x(exec(), "x", a.cols, 4);
  const auto results = solver.solve(exec(), columns.view(), x.view());
  for (const std::int64_t j : {0, 2, 3}) {
    CHECK(results.at(static_cast<std::size_t>(j)).attempts.back().solver == "direct");
    CHECK(a.relative_residual(b, download(x.view().column(j))) <= usual_tolerance<T>);
  }
  CHECK(results[1].converged());
  CHECK(a.relative_residual(b, applied(kernels::linear_operator<T, space>(solver).in_mode(
                                           exec(), kernels::mode::transposed),
                                       b)) <= usual_tolerance<T>);
}

TEMPLATE_LIST_TEST_CASE("a solver in another mode shares the set-up, and follows new values",
                        "[automatic]", scalars) {
  using T = TestType;
  const auto a = unsymmetric<T>(GENERATE("grid5-10", "grid5-40"));
  const char* const method = GENERATE("auto", "gmres");
  auto matrix = a.in_space();
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                                     with_graph_choice({{"solver", method}}));
  const list<T> b = random_values<T>(a.cols, 1);
  vector<T> x(exec(), "x", a.cols), r(exec(), "r", a.cols);
  const auto check_adjoint = [&](kernels::linear_solver<T, space>& other) {
    kernels::fill(exec(), x, T{});
    CHECK(other.solve(exec(), upload(b), x).converged());
    kernels::spmv(exec(), kernels::mode::adjoint, T{-1}, matrix, x, T{1}, upload(b), r);
    CHECK(kernels::nrm2(exec(), r) <= 2 * usual_tolerance<T> * kernels::nrm2(exec(), upload(b)));
  };
  auto adjoint = solver.in_mode(exec(), kernels::mode::adjoint);
  check_adjoint(adjoint);

  const auto set_up_arrays = [&] {
    const recorder seen;
    const auto again = solver.in_mode(exec(), kernels::mode::adjoint);
    return std::ranges::count_if(seen.events(), [](const auto& event) {
      return event.kind == event_kind::allocate &&
             (event.name == "amg" || event.name == "nested_dissection" ||
              event.name == "minimum_degree");
    });
  }();
  CHECK(set_up_arrays == 0);

  kernels::scal(exec(), scalar<T>(3, 1), matrix.values());
  check_adjoint(adjoint);
  auto twice = adjoint.in_mode(exec(), kernels::mode::plain);
  check_adjoint(twice);
}

TEST_CASE("a solver that is made before the first values chooses for those", "[automatic]") {
  const auto assembled = generated<any_scalar>("poisson-12").in_space();
  auto a = kernels::copy_to<space>(exec(), assembled);
  kernels::fill(exec(), a.values(), 0);
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), a),
                                     {{"use_cuda_graph", uses_graph()}});
  kernels::copy(exec(), assembled.values(), a.values());
  vector<any_scalar> x(exec(), "x", a.rows());
  const auto result = solver.solve(exec(), upload(random_values<any_scalar>(a.rows(), 1)), x);
  REQUIRE((result.converged() && result.attempts.size() == 1));
  CHECK(result.attempts[0].preconditioner == "amg");
}

TEST_CASE("new values or a new plan clear the way after a failure", "[automatic]") {
  using T = any_scalar;
  auto matrix = floating<T>("grid5-40").in_space();
  kernels::spmv_plan plan(exec(), matrix);
  auto solver = kernels::make_solver(exec(), plan, with_graph_choice({}));
  const auto a = generated<T>("grid5-40");
  const list<T> b(a.rows.size(), T{1});
  vector<T> x(exec(), "x", a.cols);
  REQUIRE(solver.solve(exec(), upload(b), x).attempts.back().solver == "direct");

  const auto regular = a.in_space();
  if (GENERATE(false, true))
    plan = decltype(plan)(exec(), regular);
  else
    kernels::copy(exec(), regular.values(), matrix.values());
  kernels::fill(exec(), x, T{});
  const auto mended = solver.solve(exec(), upload(b), x);
  CHECK((mended.converged() && ways_of(mended) == "cg amg"));
}

TEST_CASE("a tolerance below rounding is named as the cause", "[automatic]") {
  const auto a = generated<any_scalar>("grid5-20");
  check_contains(solved_at_once(a, consistent_right_side(a), {{"tolerance", 1e-30}}).hint,
                 "the tolerance is below that");
}

TEMPLATE_LIST_TEST_CASE("the units of equations do not matter to the automatic solver",
                        "[automatic]", scalars) {
  using T = TestType;
  const known_system<T> grid(generated<T>("grid5-34"));
  const double spread = sizeof(real_t<T>) == 4 ? 1e5 : 1e15;
  for (const auto& system : {chain_with_penalty<T>(5, 1e30), chain_with_unit_rows<T>(50, 1e12),
                             grid.scaled(factors_within(grid.a.cols, spread, false), false),
                             grid.scaled(factors_within(grid.a.cols, spread, true), false)}) {
    const auto found = solved_at_once(system.a, system.b);
    CHECK(found.converged());
    CHECK(system.error_of(found.x) <= 300 * usual_tolerance<T>);
  }
}

}  // namespace test::automatic
