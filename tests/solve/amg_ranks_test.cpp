// Multigrid across ranks, against multigrid on one.
#include <sstream>

#include "solve/model_problems.hpp"
#include "solve/multigrid.hpp"
#include "solve/thread_ranks.hpp"
#include "support/arena.hpp"

namespace test {
namespace {

using kernels::solver_settings;

/// Small enough that the tests' levels stay on several ranks, and go to one in steps.
solver_settings staying_apart(solver_settings settings = {}) {
  return settings.set("amg.gathered_rows", 100);
}

template <class T>
std::int64_t iterations_with(const plain_matrix<T>& plain, const char* method,
                             const kernels::linear_operator<T, space>& m) {
  const auto a = plain.in_space();
  const kernels::spmv_plan plan(exec(), a);
  vector<T> b(exec(), "b", a.rows()), x(exec(), "x", a.rows());
  plan.apply(exec(), upload(random_values<T>(a.rows(), 1)), b);
  const auto result = kernels::make_solver(exec(), kernels::linear_operator<T, space>(plan), m,
                                           solver_settings{{"solver", method},
                                                           {"tolerance", tolerance<T>},
                                                           {"use_cuda_graph", false}})
                          .solve(exec(), b, x);
  CHECK(result.converged());
  return result.iterations;
}

/// Ranks may cost a quarter more iterations, plus two.
template <class Types = any_types, class T = typename Types::scalar>
void check_against_one_rank(const plain_matrix<T>& a, const list<list<int>>& all_shares,
                            const solver_settings& settings = staying_apart(),
                            const char* method = "cg", const list<T>& vectors = {}) {
  const auto matrix = a.in_space();
  const auto modes = upload(vectors);
  const auto alone = kernels::make_preconditioner(
      exec(), matrix, solver_settings(settings).set("preconditioner", "amg"),
      kernels::matrix_view<const T, space>(modes.data(), vectors.empty() ? 0 : a.cols,
                                           modes.size() / a.cols, kernels::layout::column_major));
  const std::int64_t on_one = iterations_with<T>(a, method, alone);
  const int size = std::max(1, std::stoi(settings.get("block_size")));
  for (const list<int>& shares : all_shares) {
    spread_multigrid<Types> m(a, row_starts(a.cols, shares, size), settings, vectors);
    const std::int64_t on_many = iterations_with<T>(a, method, m.set_up().whole());
    CAPTURE(shares, m.describe(), on_one);
    CHECK(on_many <= on_one + on_one / 4 + 2);
  }
}

list<list<int>> usual_shares() { return {{1, 1}, {0, 3, 0, 1, 2, 0}, list<int>(8, 1)}; }

}  // namespace

TEMPLATE_LIST_TEST_CASE("ranks cost multigrid few iterations", "[multigrid][ranks][threaded]",
                        covering_types) {
  using T = typename TestType::scalar;
  check_against_one_rank<TestType>(generated<T>("poisson-24"), usual_shares());
  check_against_one_rank<TestType>(hermitian<T>("grid5-60"), {{1}, {2, 1, 1}}, {});
  check_against_one_rank<TestType>(disordered(unchanged<T>(laplacian(50))), {{1, 2, 1}});
}

TEST_CASE("ranks keep multigrid's options and hard cases", "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const list<list<int>> four = {{1, 1, 1, 1}};
  for (const char* name : {"aniso-20", "jumps-24", "poisson27-20"})
    check_against_one_rank(generated<T>(name), four);
  check_against_one_rank(without_boundary(generated<T>("grid5-70")), four);
  const auto a = unchanged(laplacian(70));
  for (const solver_settings& settings :
       list<solver_settings>{{{"amg.cycle", "w"}},
                             {{"amg.aggregation", "plain"}},
                             {{"amg.smoother", "l1-jacobi"}, {"amg.smoothing_steps", 1}},
                             {{"amg.float_values", false}},
                             {{"amg.coarsest_rows", 2000}},
                             {{"block_size", 2}}}) {
    check_against_one_rank(a, four, staying_apart(settings));
  }

  // Classical interpolation stays within a rank, which costs more. One rank takes 7.
  spread_multigrid<any_types> classical(a, row_starts(a.cols, four[0]),
                                        staying_apart({{"amg.coarsening", "classical"}}));
  CHECK(iterations_with<T>(a, "cg", classical.set_up().whole()) <= 12);

  spread_multigrid<any_types> sweeps(a, row_starts(a.cols, {1, 1}),
                                     {{"amg.smoother", "gauss-seidel"}});
  CHECK(iterations_with<T>(a, "cg", sweeps.set_up().whole()) < 20);
  check_contains(sweeps.describe(), "Chebyshev");
  check_contains(sweeps.describe(), "Gauss-Seidel");
}

TEST_CASE("rigid-body modes reach across ranks", "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const auto modes = kernels::rigid_body_modes<T>(
      exec(), kernels::copy_to<space>(kernels::generate_coordinates<T>("beam-6")));
  check_against_one_rank(
      generated<T>("beam-6"), usual_shares(), staying_apart({{"block_size", 3}}), "cg",
      download(kernels::vector_view<const T, space>(modes.data(), modes.size())));
}

TEST_CASE("ranks find the units of rows and columns together", "[multigrid][ranks][threaded]") {
  const auto random = random_values<double>(6400, 3);
  const auto unit = [&](std::size_t i) { return std::pow(30, random[i]) * (i < 3000 ? 1 : 1e3); };
  const auto scaled_rows =
      changed(laplacian(80), [&](std::size_t i, auto, double value) { return value * unit(i); });
  check_against_one_rank(scaled_rows, usual_shares(), staying_apart(), "gmres");
  check_against_one_rank(renumbered(scaled_rows, shuffled_places(6400)), {{1, 1, 1, 1}}, {},
                         "gmres");
  check_against_one_rank(
      changed(laplacian(80), [&](std::size_t i, std::size_t j,
                                 double value) { return value * unit(i) * unit(j); }),
      usual_shares());
}

TEST_CASE("convection crosses ranks", "[multigrid][ranks][threaded]") {
  for (const double peclet : {0.2, 2.0, 100.0}) {
    CAPTURE(peclet);
    check_against_one_rank(convection(96, peclet), usual_shares(), staying_apart(), "gmres");
  }
}

TEST_CASE("convection may leave a rank without coarse points", "[multigrid][ranks][threaded]") {
  auto a = convection(40, 10);
  for (std::int64_t i = 0; i < 900; ++i) a.rows[static_cast<std::size_t>(i)] = {{i, 1}};
  check_against_one_rank(a, {{1, 1}, {1, 1, 1, 1}}, {}, "gmres");
}

TEST_CASE("ranks may have rows that lie anywhere, a single one, or none to coarsen",
          "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const auto a = unchanged(laplacian(60));
  check_against_one_rank(renumbered(a, shuffled_places(3600)), {{1, 1}, list<int>(8, 1)});
  check_against_one_rank(a, {{1, 3598, 1}, {0, 0, 1}});
  check_against_one_rank(unchanged(laplacian(7)), {{1, 1, 1}, list<int>(16, 1)});
  const auto with_identity_below = [](std::size_t end) {
    return changed(laplacian(40), [=](std::size_t i, std::size_t j, double value) {
      return i >= end && j >= end ? value : i == j ? 1.0 : 0.0;
    });
  };
  check_against_one_rank(with_identity_below(900), {{1, 1}});
  check_against_one_rank(with_identity_below(1600), {{1, 1}});

  spread_multigrid<any_types> empty(plain_matrix<T>{}, {0, 0, 0});
  CHECK(empty.set_up().applied({}).empty());
}

TEST_CASE("a rank's large and scattered rows are renumbered, and held in 16 bits",
          "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const std::int64_t side = on_host ? 730 : 360, half = side * side / 2;
  list<std::size_t> places = shuffled_places(static_cast<std::size_t>(half));
  for (const std::size_t place : list<std::size_t>(places))
    places.push_back(place + static_cast<std::size_t>(half));
  const auto a = renumbered(generated<T>("grid5-" + std::to_string(side)), places);
  spread_multigrid<any_types> m(a, {0, half, 2 * half});
  CHECK(iterations_with<T>(a, "cg", m.set_up().whole()) <= 16);
  check_contains(m.describe(), "renumbered by patches");
  if (!is_complex<T>) check_contains(m.describe(), "16 bits");
  const auto x = random_values<T>(a.cols, 2);
  CHECK(distance(widened(m.applied(x, kernels::mode::transposed)), widened(m.applied(x))) < 1e-4);
}

TEMPLATE_LIST_TEST_CASE("the cycle across ranks has a transpose, is Hermitian if A is, and repeats",
                        "[multigrid][ranks][threaded]", scalars) {
  using T = TestType;
  for (const auto& [a, is_hermitian] :
       {std::pair{hermitian<T>("grid5-50"), true}, std::pair{convection<T>(50, 5), false}}) {
    spread_multigrid<narrowest<T>> m(a, row_starts(a.cols, {2, 0, 1, 3}), staying_apart());
    const auto x = random_values<T>(a.cols, 1), y = random_values<T>(a.cols, 2);
    const list<T> first = m.set_up().applied(x);
    const list<T> back = m.applied(y, kernels::mode::adjoint);
    const long double size = std::sqrt(std::abs(inner(first, first) * inner(y, y)));
    CHECK(std::abs(inner(y, first) - inner(back, x)) <= cycle_rounding<T> * size);
    CHECK((distance(widened(m.applied(y)), widened(back)) < 1e-4) == is_hermitian);
    CHECK(m.set_up().applied(x) == first);
  }
}

TEST_CASE("new values refresh the levels of all ranks, or set them up anew",
          "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const auto a = unchanged(laplacian(64));
  const auto starts = row_starts(a.cols, {1, 0, 1, 2});
  const auto x = random_values<T>(a.cols, 1);
  spread_multigrid<any_types> m(a, starts, staying_apart());
  list<T> expected = m.set_up().applied(x, kernels::mode::transposed);
  for (T& each : expected) each /= 3;
  REQUIRE(m.try_update(changed(laplacian(64), [](auto, auto, double v) { return 3 * v; })) ==
          m.no_errors());
  CHECK(distance(widened(m.applied(x, kernels::mode::transposed)), widened(expected)) < 1e-2);

  // Only the last rank's rows change their strong direction.
  const auto layered = unchanged(diffusion(64, [](std::size_t i, std::size_t j) {
    return i > 2200 && j > 2200 && i / 64 == j / 64 ? 1e-3 : 1;
  }));
  REQUIRE(m.try_update(layered) == m.no_errors());
  CHECK(m.applied(x) ==
        spread_multigrid<any_types>(layered, starts, staying_apart()).set_up().applied(x));
}

TEST_CASE("describe counts what a cycle sends", "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const auto a = generated<T>("poisson-24");
  spread_multigrid<any_types> m(a, row_starts(a.cols, list<int>(6, 1)),
                                {{"amg.gathered_rows", 400}});
  const std::string text = m.set_up().describe();
  std::istringstream table(text.substr(text.rfind("bytes") + 5));
  list<std::int64_t> ranks;
  std::int64_t messages = 0, bytes = 0;
  for (std::int64_t cells[7]; table >> cells[0];) {
    for (int i = 1; i < 7; ++i) table >> cells[i];
    ranks.push_back(cells[1]);
    messages += cells[3];
    bytes += cells[4];
  }
  CAPTURE(text);
  REQUIRE(ranks.size() == 2);
  CHECK(ranks[0] == 6);
  CHECK((ranks[1] > 1 && ranks[1] < 6));
  m.post.messages = m.post.bytes = m.post.gatherings = 0;
  m.applied(random_values<T>(a.cols, 1));
  CHECK(m.post.messages == messages);
  CHECK(m.post.bytes == bytes);
  CHECK(m.post.gatherings == 0);
}

TEST_CASE("what one rank gets wrong is refused by all", "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const auto good = unchanged(laplacian(30));
  const auto starts = row_starts(good.cols, {1, 1, 1});
  const auto check_all = [](const list<std::string>& errors, const std::string& cause) {
    for (const std::string& error : errors) check_contains(error, cause);
  };
  const auto refused = [&](const std::string& cause, const auto& spoil) {
    spread_multigrid<any_types> m(good, starts);
    spoil(m.ranks[1]);
    check_all(m.try_set_up(), cause);
  };
  refused("on rank 1, amg: ghost column 0 is 300", [](auto& own) { own.ghosts[0] = 300; });
  refused("ghost column 59 is 900", [](auto& own) { own.ghosts.back() = 900; });
  refused("must rise", [](auto& own) { std::swap(own.ghosts[0], own.ghosts[1]); });
  refused("59 ghost columns", [](auto& own) { own.ghosts.pop_back(); });
  refused("differ from those of rank 0", [](auto& own) { own.settings.set("amg.cycle", "w"); });
  refused("only amg", [](auto& own) { own.settings.set("preconditioner", "ilu"); });
  refused("does not divide the 300 rows", [](auto& own) { own.settings.set("block_size", 7); });
  refused("another rank has 2", [](auto& own) { own.vectors = {exec(), "zeros", 300, 2}; });

  auto bad = good;
  bad.rows[605][2].second = T{};
  const std::string cause = "on rank 2, amg: the diagonal entry of row 5 ";
  check_all(spread_multigrid<any_types>(bad, starts).try_set_up(), cause);
  spread_multigrid<any_types> m(good, starts);
  const auto x = random_values<T>(good.cols, 1), before = m.set_up().applied(x);
  check_all(m.try_update(bad), cause);
  REQUIRE(m.try_update(good) == m.no_errors());
  CHECK(m.applied(x) == before);
}

TEST_CASE("memory may run out on one rank at any point", "[multigrid][ranks][threaded]") {
  using T = any_scalar;
  const auto a = unchanged(laplacian(24));
  const auto layered = unchanged(
      diffusion(24, [](std::size_t i, std::size_t j) { return i / 24 == j / 24 ? 1e-3 : 1; }));
  const auto x = random_values<T>(a.cols, 1);
  for (const std::size_t victim : {0U, 2U}) {
    arena memory;
    spread_multigrid<any_types> m(a, row_starts(a.cols, {1, 1, 1}), {{"amg.gathered_rows", 20}});
    m.ranks[victim].instance = memory.instance();
    const list<T> expected = m.set_up().applied(x);
    const int calls = memory.calls;
    const auto check_all_fail = [&](const list<std::string>& errors) {
      CHECK(std::ranges::count(errors, errors[0]) == 3);
      if (!errors[0].empty()) check_contains(errors[0], "on rank " + std::to_string(victim));
      return errors[0].empty() ? 0 : 1;
    };
    int failures = 0;
    for (int call = 0; call < calls; call += 7) {
      memory.failing_call = memory.calls + call;
      failures += check_all_fail(m.try_set_up());
    }
    memory.failing_call = -1;
    m.set_up();
    for (int call = 0; call < calls; call += 23) {
      memory.failing_call = memory.calls + call;
      failures += check_all_fail(m.try_update(layered));
      memory.failing_call = -1;
      REQUIRE(m.try_update(a) == m.no_errors());
    }
    CHECK(failures > calls / 10);
    CHECK(m.applied(x) == expected);
  }
}

}  // namespace test
