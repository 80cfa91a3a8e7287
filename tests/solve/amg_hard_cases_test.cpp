// Matrices that multigrid must survive, and those that it must refuse.
#include "solve/model_problems.hpp"
#include "solve/multigrid.hpp"
#include "support/factored.hpp"

namespace test {
namespace {

/// Adds an edge to a graph's Laplacian, in duplicate entries.
template <class T>
void add_edge(plain_matrix<T>& a, std::int64_t i, std::int64_t j) {
  for (const auto& [from, to] : {std::pair(i, j), std::pair(j, i)}) {
    a.rows[static_cast<std::size_t>(from)].emplace_back(from, 1);
    a.rows[static_cast<std::size_t>(from)].emplace_back(to, -1);
  }
}

template <class T>
plain_matrix<T> identity_of(std::int64_t n) {
  plain_matrix<T> identity{n, {}};
  for (std::int64_t i = 0; i < n; ++i) identity.rows.push_back({{i, 1}});
  return identity;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("multigrid survives rows that do not coarsen", "[multigrid]", scalars) {
  using T = TestType;
  const auto identity = identity_of<T>(100'000);
  CHECK(iterations(with_multigrid(identity)) <= 2);
  const auto a = identity.in_space();
  const kernels::amg m(exec(), a);
  check_contains(m.describe(), "does not coarsen");
  CHECK(m.workspace_bytes() < 12 * sizeof(T) * 100'000);

  for (const int coarsest_rows : {64, 1}) {
    auto task = with_multigrid(from_dense<T>({{1, 0, 0}, {-1, 2, -1}, {0, 0, 1}}),
                               {.coarsest_rows = coarsest_rows}, "gmres");
    task.b = {1, 0, 3};
    CHECK(distance(widened(task.run().x), {1, 2, 3}) <= tolerance<T>);
  }
}

TEMPLATE_LIST_TEST_CASE("a large coarsest level goes to the direct solver", "[multigrid]",
                        scalars) {
  using T = TestType;
  const auto plain = generated<T>("poisson-26");
  auto a = plain.in_space();
  kernels::amg m(exec(), a, {.coarsest_rows = 6000});
  check_contains(m.describe(), "factored");
  REQUIRE(m.levels().size() == 2);
  const std::int64_t count = solved_by(a, m).iterations;
  CHECK(count <= iterations(with_multigrid(plain)));
  kernels::scal(exec(), 3, a.values());
  m.update_values(exec());
  CHECK(std::abs(solved_by(a, m).iterations - count) <= 1);

  // With one level, it is the inverse.
  const auto general = unsymmetric<T>("elastic-7");
  const auto blocks = general.in_space();
  const kernels::amg whole(exec(), blocks, {.block_size = 3, .coarsest_rows = 2000});
  const list<T> b = random_values<T>(general.cols, 1);
  for (const mode how : all_modes)
    CHECK(distance(times(in_mode(how, general), widened(applied(whole.in_mode(exec(), how), b))),
                   widened(b)) <= 1e-4);

  auto singular = with_multigrid(floating<T>("grid7-26"), {.coarsest_rows = 6000});
  singular.b = consistent_right_side(singular.a);
  CHECK(iterations(singular) <= 20);
}

TEST_CASE("neither a hub nor a random graph fills the coarse levels", "[multigrid]") {
  using T = any_scalar;
  auto wheel = generated<T>("grid5-100");
  wheel.rows.resize(10'002);
  wheel.cols = 10'002;
  for (std::int64_t i = 0; i < 10'000; ++i) add_edge(wheel, i, 10'000 + i % 2);
  auto random = identity_of<T>(10'000);
  std::mt19937_64 draw(1);
  for (std::uint64_t i = 1; i < 10'000; ++i) {
    for (int edge = 0; edge < 4; ++edge)
      add_edge(random, static_cast<std::int64_t>(i), static_cast<std::int64_t>(draw() % i));
  }
  for (const int block_size : {1, 2}) {
    const auto a = wheel.in_space(), b = random.in_space();
    const kernels::amg around_hubs(exec(), a, {.block_size = block_size}),
        at_random(exec(), b, {.block_size = block_size});
    CAPTURE(around_hubs.describe(), at_random.describe());
    CHECK(around_hubs.describe().find("to limit fill") == std::string::npos);
    if (block_size == 1) check_contains(at_random.describe(), "to limit fill");
    CHECK(around_hubs.operator_complexity() < 1.8);
    CHECK(at_random.operator_complexity() < 2.5);
    // In float, the rounding of a hub's row alone is above the usual tolerance.
    CHECK(solved_by(a, around_hubs, 20 * tolerance<T>).iterations <= 20);
    CHECK(solved_by(b, at_random).iterations <= 20);
  }
}

TEST_CASE("a few wells do not cost a level its smoothing", "[multigrid]") {
  auto wells = generated<any_scalar>("grid5-100");
  wells.rows.resize(10'004);
  wells.cols = 10'004;
  for (std::int64_t i = 0; i < 1000; ++i) add_edge(wells, i * 7919 % 10'000, 10'000 + i % 4);
  const auto a = wells.in_space();
  CHECK(kernels::amg(exec(), a).describe().find("to limit fill") == std::string::npos);
}

TEST_CASE("an eigenvalue that lives on four rows leaves the cycle definite", "[multigrid]") {
  using T = any_scalar;
  // At row 40,000, a plain random start has next to nothing of the eigenvector of 2.62.
  constexpr std::int64_t first = 40'000;
  auto plain = without_boundary(generated<T>("grid5-200"));
  plain.cols += 4;
  for (std::int64_t i = 0; i < 4; ++i) {
    auto& row = plain.rows.emplace_back();
    for (std::int64_t j = 0; j < 4; ++j)
      row.emplace_back(first + j, scalar<T>(i == j ? 1 : (i + j) % 2 == 0 ? 0.54 : -0.54));
  }
  list<T> x(first);
  x.insert(x.end(), {T{1}, T{-1}, T{1}, T{-1}});
  const auto a = plain.in_space();
  CHECK(std::real(applied(kernels::amg(exec(), a), x)[first]) > 0);
}

TEST_CASE("stretched finite elements coarsen along their strong direction", "[multigrid]") {
  using T = any_scalar;
  constexpr std::int64_t side = 60;
  const auto stiffness = [](std::int64_t apart) { return apart == 0 ? 2.0 : -1.0; };
  const auto mass = [](std::int64_t apart) { return apart == 0 ? 4.0 : 1.0; };
  plain_matrix<T> a{side * side, {}};
  for (std::int64_t i = 0; i < a.cols; ++i) {
    auto& row = a.rows.emplace_back();
    for (std::int64_t k = 0; k < 9; ++k) {
      const std::int64_t dx = k % 3 - 1, dy = k / 3 - 1, x = i % side + dx, y = i / side + dy;
      if (std::min(x, y) < 0 || std::max(x, y) >= side) continue;
      row.emplace_back(y * side + x,
                       scalar<T>(stiffness(dx) * mass(dy) + 1e-4 * mass(dx) * stiffness(dy)));
    }
  }
  CHECK(iterations(with_multigrid(a)) <= 18);
}

TEMPLATE_LIST_TEST_CASE("multigrid tolerates a null space", "[multigrid]", scalars) {
  using T = TestType;
  for (const int coarsest_rows : {64, 1}) {
    auto task = with_multigrid(from_dense<T>({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}}),
                               {.coarsest_rows = coarsest_rows});
    task.b = {-1, 0, 1};
    CHECK(iterations(task) <= 2);
    task.b = {1, 0, 0};
    const auto none = task.run();
    CHECK_FALSE(none.converged());
    CHECK(none.relative_residual >= 0.577);

    task = with_multigrid(without_boundary(generated<T>("poisson-16")),
                          {.coarsest_rows = coarsest_rows});
    for (std::size_t i = 0; i < task.b.size(); i += 2) task.b[i] = -task.b[task.b.size() - 1 - i];
    CHECK(iterations(task) <= 18);
  }
}

TEMPLATE_LIST_TEST_CASE("scale and sign do not matter to multigrid", "[multigrid]", scalars) {
  using T = TestType;
  auto pair = with_multigrid(from_dense<T>({{-2, 1}, {1, -2}}));
  pair.b = {scalar<T>(3e-30), 0};
  CHECK(distance(widened(pair.run().x), {-2e-30L, -1e-30L}) <= cycle_rounding<T>);

  const auto plain = generated<T>("jumps-12");
  const list<T> x = random_values<T>(plain.cols, 1);
  const int far = sizeof(real_t<T>) == 4 ? 60 : 600;
  for (const amg_options& options : variants()) {
    const auto usual = plain.in_space();
    const list<exact> expected = widened(applied(kernels::amg(exec(), usual, options), x));
    for (const double factor : {-1.0, std::ldexp(1, far), -std::ldexp(1, -far)}) {
      auto a = plain.in_space();
      kernels::scal(exec(), scalar<T>(factor), a.values());
      const kernels::amg m(exec(), a, options);
      CAPTURE(factor, m.describe());
      list<exact> result = widened(applied(m, x));
      for (exact& value : result) value *= factor;
      CHECK(distance(result, expected) <= cycle_rounding<T>);
    }
  }
}

TEST_CASE("multigrid refuses what it cannot handle", "[multigrid]") {
  using T = any_scalar;
  auto plain = generated<T>("grid5-10");
  const auto a = plain.in_space();
  const auto refused = [&](const char* cause, const amg_options& options) {
    check_refused(cause, [&] { return kernels::amg(exec(), a, options); });
  };
  refused("block size 3 does not divide the 100 rows", {.block_size = 3});
  refused("block_size must be a whole number from 0 to 64, but is -1", {.block_size = -1});
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
  refused("gauss-seidel or auto, but is 7", {.smoother = amg_smoother{7}});
  refused("smoothing_steps", {.smoothing_steps = 0});
  refused("coarsest_rows must be a whole number from 1 to", {.coarsest_rows = 0});
  refused("folded_rows", {.folded_rows = 1025});
  refused("strength_threshold", {.strength_threshold = nan<double>});

  list<T> vector_with_nan(100, 1);
  vector_with_nan[42] = nan<T>;
  check_refused("row 42 of the near-null space",
                [&] { return kernels::amg(exec(), a, upload(vector_with_nan)); });
  check_refused("A has 100 rows, but the near-null space is 3 x 1",
                [&] { return kernels::amg(exec(), a, upload<T>({1, 2, 3})); });
  check_refused("all zeros", [&] { return kernels::amg(exec(), a, upload(list<T>(100))); });
  const kernels::matrix<T, space> wide(exec(), "wide", 100, 65);
  check_refused("64 columns, but has 65", [&] { return kernels::amg(exec(), a, wide); });
  check_refused("for amg, schur or solver, not for jacobi", [&] {
    const kernels::spmv_plan plan(exec(), a);
    kernels::make_solver(exec(), plan, {"cg", "jacobi"}, wide);
  });
  const kernels::matrix<real_t<T>, space> sideways(exec(), "sideways", 3, 5);
  check_refused("but are 3 x 5", [&] { return kernels::rigid_body_modes<T>(exec(), sideways); });

  kernels::matrix<real_t<T>, space> nodes(exec(), "nodes", 5, 3);
  kernels::fill(exec(), nodes.view().row(4), nan<real_t<T>>);
  check_refused("node 4", [&] { return kernels::rigid_body_modes<T>(exec(), nodes); });

  plain.rows[57][0].second = inf<T>;
  CHECK(refused_row([&] { with_multigrid(plain).run(); }) == 57);
  if constexpr (sizeof(real_t<T>) == 8) {
    plain.rows[57][0].second = scalar<T>(1e60);
    CHECK(refused_row([&] { with_multigrid(plain, {}, "gmres").run(); }) == 57);
  }
}

}  // namespace test
