// The eigensolvers on problems whose eigenvalues are known.
#include "solve/eigenproblems.hpp"
#include "support/factored.hpp"

namespace test::pencils {
namespace {

using kernels::eigenpairs_near, kernels::highest_eigenpairs, kernels::lowest_eigenpairs;
using scalar_type = any_scalar;
constexpr std::int64_t side_of_grid = 36, grid_rows = side_of_grid * side_of_grid;

template <class T>
kernels::linear_operator<T, space> without_entries(const plain_matrix<T>& a) {
  const auto matrix = std::make_shared<typename narrowest<T>::template in<space>>(a.in_space());
  return {a.cols,
          [matrix](const auto& on, auto x, auto y) { kernels::spmv(on, 1, *matrix, x, 0, y); }};
}

/// Springs between the neighbours of a cube of nodes and across its faces, with no support.
template <class T>
plain_matrix<T> free_truss(std::int64_t side, kernels::matrix<real_t<T>, host_space>& nodes) {
  const std::int64_t count = side * side * side;
  plain_matrix<T> k{3 * count,
                    list<typename plain_matrix<T>::row>(static_cast<std::size_t>(3 * count))};
  nodes = kernels::matrix<real_t<T>, host_space>("nodes", count, 3);
  for (std::int64_t i = 0; i < count; ++i) {
    for (std::int64_t axis = 0, rest = i; axis < 3; ++axis, rest /= side)
      nodes(i, axis) = static_cast<real_t<T>>(rest % side);
  }
  for (std::int64_t pair = 0; pair < count * count; ++pair) {
    const std::int64_t i = pair / count, j = pair % count;
    const double bar[] = {nodes(i, 0) - nodes(j, 0), nodes(i, 1) - nodes(j, 1),
                          nodes(i, 2) - nodes(j, 2)};
    if (i == j || bar[0] * bar[0] + bar[1] * bar[1] + bar[2] * bar[2] > 2) continue;
    for (std::int64_t entry = 0; entry < 9; ++entry) {
      auto& row = k.rows[static_cast<std::size_t>(3 * i + entry / 3)];
      row.emplace_back(3 * i + entry % 3, scalar<T>(bar[entry / 3] * bar[entry % 3]));
      row.emplace_back(3 * j + entry % 3, scalar<T>(-bar[entry / 3] * bar[entry % 3]));
    }
  }
  return k;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("both ends and the middle of a Laplacian's spectrum", "[eigen]",
                        covering_types) {
  using T = typename TestType::scalar;
  const auto a = grid<T>(side_of_grid);
  const auto k = a.template in_space<TestType>();
  const list<double> all = grid_values(side_of_grid);

  const auto lowest = lowest_eigenpairs(exec(), k, 10);
  check_pairs(lowest, a, part_of(all, 0, 10));
  if constexpr (!is_complex<T>) {  // the phases hide the smooth vector from multigrid
    CHECK(lowest.method == "LOBPCG with amg");
    CHECK((lowest.iterations <= 25 && !lowest.is_proved_complete));
  }
  check_pairs(highest_eigenpairs(exec(), k, 5), a, part_of(all, grid_rows - 5, 5));

  const auto proved = lowest_eigenpairs(exec(), k, 10, {{"solver", "direct"}});
  check_pairs(proved, a, part_of(all, 0, 10));
  CHECK(proved.is_proved_complete);
  check_pairs(eigenpairs_near(exec(), k, 1.0, 8), a, nearest(all, 1, 8));
  // The shift is an eigenvalue of multiplicity 36.
  check_pairs(eigenpairs_near(exec(), k, 4.0, 36), a, list<double>(36, 4));
}

TEST_CASE("K and M may be in any format, or operators", "[eigen]") {
  using T = scalar_type;
  const auto a = grid<T>(8), b = grid<T>(8, 9);
  const list<double> expected = part_of(dense_values(whole(a), whole(b)), 0, 4);
  const auto k = a.in_space(), m = disordered(b).in_space();
  const auto lower = kernels::extract_triangle(exec(), triangle::lower, k);
  const auto columns = kernels::to_csc(exec(), m);
  check_pairs(lowest_eigenpairs(exec(), kernels::hermitian_half(lower), columns, 4), a, b,
              expected);
  check_pairs(lowest_eigenpairs(exec(), kernels::to_bsr(exec(), k, 2), m, 4, iterating()), a, b,
              expected);
  check_pairs(lowest_eigenpairs(exec(), without_entries(a), without_entries(b), 4), a, b, expected);

  hints<T> given;
  const auto plain = lowest_eigenpairs(exec(), k, m, 4, {{"preconditioner", "none"}});
  given.preconditioner = kernels::direct_solver(exec(), k);
  const auto quick =
      lowest_eigenpairs(exec(), without_entries(a), without_entries(b), 4, {}, given);
  check_pairs(plain, a, b, expected);
  check_pairs(quick, a, b, expected);
  CHECK(2 * quick.iterations < plain.iterations);
  for (const char* name : {"jacobi", "ic", "gauss-seidel", "chebyshev-polynomial"}) {
    const auto named = lowest_eigenpairs(exec(), k, m, 4, {{"preconditioner", name}});
    check_pairs(named, a, b, expected);
    check_contains(named.method, name);
  }
}

TEMPLATE_LIST_TEST_CASE("a free body has six zeros", "[eigen]", scalars) {
  using T = TestType;
  kernels::matrix<real_t<T>, host_space> nodes;
  const auto a = free_truss<T>(4, nodes);
  const auto k = a.in_space();
  const list<double> all = dense_values(whole(a), identity(a.cols));
  REQUIRE((std::abs(all[5]) < 1e-12 && all[6] > 0.1));
  const auto places = kernels::copy_to<space>(nodes);
  hints<T> given;
  given.coordinates = places;
  check_pairs(lowest_eigenpairs(exec(), k, 12, {{"preconditioner", "amg"}}, given), a,
              part_of(all, 0, 12), 20);
  check_pairs(lowest_eigenpairs(exec(), k, 12), a, part_of(all, 0, 12), 20);
  check_pairs(eigenpairs_near(exec(), k, 0.0, 12), a, part_of(all, 0, 12), 20);

  const auto modes = kernels::rigid_body_modes<T>(exec(), places);
  given.constraints = modes;
  for (const char* name : {"amg", "direct"})
    check_pairs(lowest_eigenpairs(exec(), k, 5, {{"preconditioner", name}}, given), a,
                part_of(all, 6, 5), 20);
}

TEST_CASE("constraints need not be eigenvectors, nor independent", "[eigen]") {
  using T = scalar_type;
  // With its middle unknown held at zero, a chain falls into two equal ones.
  constexpr std::int64_t half = 20, n = 2 * half + 1;
  auto a = diagonal_of<T>(list<double>(n, 2));
  for (std::size_t i = 1; i < n; ++i) {
    a.rows[i].emplace_back(i - 1, -1);
    a.rows[i - 1].emplace_back(i, -1);
  }
  dense held(n, 3);
  held(half, 0) = held(half, 2) = 5;
  placed<T> constraints(held, arrangement::scattered);
  hints<T> given;
  given.constraints = constraints.matrix();
  list<double> expected;
  for (const int wave : {1, 1, 2, 2})
    expected.push_back(2 - 2 * std::cos(wave * std::numbers::pi / (half + 1)));
  for (const auto& settings : {kernels::solver_settings(), iterating()})
    CHECK(fault_of_values(lowest_eigenpairs(exec(), a.in_space(), 4, settings, given), expected,
                          4) == no_fault);
  check_refused("leave 40 finite",
                [&] { return lowest_eigenpairs(exec(), a.in_space(), n, {}, given); });
}

TEST_CASE("a first guess saves iterations, and cannot hide a lower pair", "[eigen]") {
  using T = scalar_type;
  const auto a = grid<T>(side_of_grid);
  const auto k = a.in_space();
  const list<double> expected = part_of(grid_values(side_of_grid), 0, 4);
  const auto cold = lowest_eigenpairs(exec(), k, 4), more = lowest_eigenpairs(exec(), k, 30);
  hints<T> given;
  given.first_guess = cold.vectors;
  const auto warm = lowest_eigenpairs(exec(), k, 4, {}, given);
  check_pairs(warm, a, expected);
  CHECK(warm.iterations < cold.iterations);
  for (const std::int64_t columns : {4, 29}) {
    given.first_guess = more.vectors.view().block(0, 1, grid_rows, columns);
    for (const char* solver : {"auto", "direct"})
      check_pairs(lowest_eigenpairs(exec(), k, 4, {{"solver", solver}}, given), a, expected);
  }
}

TEST_CASE("eigenvalues whose squares are out of range", "[eigen]") {
  using T = any_scalar;
  constexpr int far = std::numeric_limits<real_t<T>>::max_exponent * 3 / 5;
  for (const int exponent : {far, -far}) {
    for (const bool scales_mass : {false, true}) {
      CAPTURE(exponent, scales_mass);
      auto k = grid<T>(20).in_space(), m = unit_mass<T>(400).in_space();
      const double factor = std::ldexp(1, exponent), unit = scales_mass ? 1 / factor : factor;
      kernels::scal(exec(), scalar<T>(factor), scales_mass ? m.values() : k.values());
      const auto check = [&](pairs<T> found, const list<double>& expected) {
        for (real_t<T>& value : found.values) value /= static_cast<real_t<T>>(unit);
        CHECK(fault_of_values(found, expected, 8) == no_fault);
      };
      check(kernels::lowest_eigenpairs(exec(), k, m, 3), part_of(grid_values(20), 0, 3));
      check(kernels::highest_eigenpairs(exec(), k, m, 3), part_of(grid_values(20), 397, 3));
      check(kernels::eigenpairs_near(exec(), k, m, 1.01 * unit, 3),
            nearest(grid_values(20), 1.01, 3));
    }
  }
}

TEST_CASE("a positive diagonal does not hide a negative eigenvalue", "[eigen]") {
  using T = scalar_type;
  // A well binds one state far below all others, which multigrid's coarse levels resolve.
  constexpr std::int64_t side = 80;
  for (const auto& [radius, depth] : {std::pair(2.0, 0.9), {5.0, 0.2}, {9.0, 0.06}}) {
    CAPTURE(radius);
    auto a = grid<T>(side);
    for (std::int64_t i = 0; auto& row : a.rows) {
      for (auto& [j, value] : row) {
        if (i == j && std::hypot(i / side - 12, i % side - 12) <= radius) value -= scalar<T>(depth);
      }
      ++i;
    }
    const auto k = a.in_space();
    const auto proved = lowest_eigenpairs(exec(), k, 4, {{"solver", "direct"}});
    REQUIRE((proved.is_proved_complete && proved.values[0] < -5 * std::abs(proved.values[1])));
    check_pairs(lowest_eigenpairs(exec(), k, 4), a,
                list<double>(proved.values.begin(), proved.values.end()));
  }
}

TEST_CASE("a penalty does not spoil the lowest pairs", "[eigen]") {
  using T = scalar_type;
  auto a = grid<T>(side_of_grid + 2);
  for (std::int64_t i = 0; auto& row : a.rows) {
    const auto is_edge = [](std::int64_t place) { return place % (side_of_grid + 1) == 0; };
    if (is_edge(i / (side_of_grid + 2)) || is_edge(i % (side_of_grid + 2)))
      row.emplace_back(i, scalar<T>(1e30));
    ++i;
  }
  for (const char* solver : {"auto", "direct"}) {
    const auto found = lowest_eigenpairs(exec(), a.in_space(), 6, {{"solver", solver}});
    CHECK(fault_of_values(found, part_of(grid_values(side_of_grid), 0, 6), 8) == no_fault);
  }
  CHECK(fault_of_values(lowest_eigenpairs(exec(), without_entries(a), 3),
                        part_of(grid_values(side_of_grid), 0, 3), 8) == no_fault);
}

TEST_CASE("a search does not follow a multiplier to minus infinity", "[eigen]") {
  using T = scalar_type;
  auto a = grid<T>(20), b = unit_mass<T>(400);
  for (std::int64_t held = 0; held < 400; held += 9) {
    a.rows[static_cast<std::size_t>(held)].emplace_back(a.cols++, 1);
    a.rows.push_back({{held, 1}});
    b.rows.emplace_back();
  }
  b.cols = a.cols;
  for (const int count : {1, 3, 5}) {
    check_refused("use eigenpairs_near",
                  [&] { return lowest_eigenpairs(exec(), a.in_space(), b.in_space(), count); });
    CHECK_FALSE(
        lowest_eigenpairs(exec(), without_entries(a), without_entries(b), count).converged());
  }
}

TEST_CASE("pairs near a shift reach into a large null space", "[eigen]") {
  using T = scalar_type;
  // G·Gᵀ for the gradient G of a grid has its Laplacian's eigenvalues, and a zero for each cell.
  constexpr std::int64_t side = 16;
  plain_matrix<T> edges{side * side, {}};
  for (std::int64_t node = 0; node < side * side; ++node) {
    if (node % side > 0) edges.rows.push_back({{node - 1, -1}, {node, 1}});
    if (node >= side) edges.rows.push_back({{node - side, -1}, {node, 1}});
  }
  const auto g = edges.in_space();
  const auto k = kernels::spgemm(exec(), mode::plain, mode::transposed, g, g);
  const double first = 2 - 2 * std::cos(std::numbers::pi / side);
  const auto found = eigenpairs_near(exec(), k, 1.2 * first, 7, {{"max_iterations", 300}});
  CHECK(fault_of_values(found, {0, 0, 0, 0, first, first, 2 * first}, 8) == no_fault);
}

TEMPLATE_LIST_TEST_CASE("pairs near a shift end within a multiple eigenvalue", "[eigen]", scalars) {
  using T = TestType;
  for (const std::int64_t side : {5, 10, 14}) {
    // The diagonal is an eigenvalue, as often as the grid has rows.
    for (const auto& [diagonal, shift] : {std::pair{4.0, 4.1}, {4.0, 3.95}, {0.0, 0.0}}) {
      CAPTURE(side, diagonal, shift);
      const auto k = grid<T>(side, diagonal);
      check_pairs(kernels::eigenpairs_near(exec(), k.in_space(), shift, 3), k,
                  nearest(grid_values(side, diagonal), shift, 3));
    }
  }
  // In float, the inertia just below 4 is wrong for this one.
  const auto free_grid = floating<T>("grid5-20");
  check_pairs(kernels::eigenpairs_near(exec(), free_grid.in_space(), 3.991, 14), free_grid,
              list<double>(14, 4));
}

TEMPLATE_LIST_TEST_CASE("uncertainties cover the errors of an ill-conditioned problem", "[eigen]",
                        scalars) {
  using T = TestType;
  const std::int64_t n = sizeof(real_t<T>) == 4 ? 80 : 3000;
  plain_matrix<T> chain{n, {}};
  for (std::int64_t i = 0; i < n; ++i) {
    chain.rows.push_back({{i, 2}});
    for (const std::int64_t j : {i - 1, i + 1}) {
      if (j >= 0 && j < n) chain.rows.back().emplace_back(j, -1);
    }
  }
  const auto root = chain.in_space();
  const auto found = lowest_eigenpairs(exec(), kernels::spgemm(exec(), root, root), 3);
  REQUIRE(found.converged());
  for (std::size_t j = 0; j < 3; ++j) {
    const double angle = std::numbers::pi * static_cast<double>(j + 1) / static_cast<double>(n + 1);
    CHECK(std::abs(found.values[j] - std::pow(2 * std::sin(angle / 2), 4)) <=
          found.uncertainties[j]);
    CHECK(found.uncertainties[j] <= 17 * precision_of<T>.eps);
  }
}

TEST_CASE("pairs near a shift beside Lagrange multipliers", "[eigen]") {
  using T = scalar_type;
  // The multiplier holds the first unknown at zero.
  auto a = diagonal_of<T>({1, 2, 3, 4, 0}), b = diagonal_of<T>({1, 1, 1, 1, 0});
  a.rows[0].emplace_back(4, 1);
  a.rows[4].emplace_back(0, 1);
  const auto k = a.in_space(), m = b.in_space();
  check_pairs(eigenpairs_near(exec(), k, m, 0.0, 3), a, b, {2, 3, 4});
  check_refused("use eigenpairs_near",
                [&] { return lowest_eigenpairs(exec(), k, m, 2, {{"solver", "direct"}}); });
  check_refused("infinite", [&] { return highest_eigenpairs(exec(), k, m, 2); });
}

TEST_CASE("a search that ends early says so, and returns its progress", "[eigen]") {
  using T = scalar_type;
  const auto k = grid<T>(side_of_grid).in_space();
  for (const char* solver : {"auto", "direct"}) {
    CAPTURE(solver);
    const auto limited =
        lowest_eigenpairs(exec(), k, 4, {{"solver", solver}, {"max_iterations", 2}});
    CHECK((limited.status == solve_status::iteration_limit && limited.iterations == 2));
    REQUIRE(limited.values.size() == 4);
    CHECK((limited.values[0] < 0.1 && std::ranges::max(limited.residuals) > usual_tolerance<T>));

    hints<T> given;
    list<std::int64_t> seen;
    given.monitor = [&](const kernels::eigen_progress& now) {
      seen.push_back(now.iterations);
      return now.iterations < 2;
    };
    CHECK(lowest_eigenpairs(exec(), k, 4, {{"solver", solver}}, given).status ==
          solve_status::stopped);
    CHECK(seen == list<std::int64_t>{0, 1, 2});

    const auto hopeless = lowest_eigenpairs(exec(), k, 4, {{"solver", solver}, {"tolerance", 0}});
    CHECK((hopeless.status == solve_status::stagnated && hopeless.iterations < 500));
    CHECK(std::ranges::max(hopeless.residuals) < usual_tolerance<T>);
  }
}

TEST_CASE("LOBPCG goes on where factors do not fit", "[eigen]") {
  using T = scalar_type;
  const auto a = grid<T>(20);
  const kernels::solver_settings tight{{"direct.memory_limit", 100}};
  check_pairs(lowest_eigenpairs(exec(), a.in_space(), 3, tight), a, part_of(grid_values(20), 0, 3));
  check_pairs(highest_eigenpairs(exec(), a.in_space(), 3, tight), a,
              part_of(grid_values(20), 397, 3));
  check_refused<kernels::allocation_error>(
      "bytes", [&] { return eigenpairs_near(exec(), a.in_space(), 1.0, 3, tight); });
}

TEST_CASE("the eigensolvers name what they cannot take", "[eigen]") {
  using T = scalar_type;
  const auto k = grid<T>(3).in_space();
  const auto refuses = [&](const char* cause, const plain_matrix<T>& a, const plain_matrix<T>& b) {
    check_refused<kernels::error>(
        cause, [&] { return lowest_eigenpairs(exec(), a.in_space(), b.in_space(), 2); });
  };
  const auto two = diagonal_of<T>({1, 2});
  const auto skew = from_dense<T>({{2, 1}, {0, 2}});
  refuses("K is not", skew, two);
  refuses("row 0 differs from its column", two, skew);
  refuses("K holds NaN or Inf in row 1", diagonal_of<T>({1, NAN}), two);
  refuses("M is not positive semidefinite, as row 1", two, diagonal_of<T>({1, -1}));
  refuses("M is not positive semidefinite", diagonal_of<T>({1, 2, 3}),
          from_dense<T>({{4, -3, -3}, {-3, 4, -3}, {-3, -3, 4}}));
  // Its 2 × 2 minors are positive, and only its least eigenvalue is negative.
  auto nearly_definite = grid<T>(10, 4 - grid_values(10).front() - 0.01);
  for (std::int64_t i = 0; auto& row : nearly_definite.rows) {
    for (auto& [j, value] : row) value *= j == i ? 1 : -1;  // so that its vector is a rough one
    ++i;
  }
  check_refused("M is not positive semidefinite", [&] {
    return lowest_eigenpairs(exec(), grid<T>(10).in_space(), nearly_definite.in_space(), 2,
                             {{"solver", "direct"}});
  });
  refuses("leave 1 finite", two, diagonal_of<T>({1, 0}));
  refuses("row 1 is zero in both", diagonal_of<T>({1, 0}), diagonal_of<T>({1, 0}));
  refuses("K has 2 rows, but M is 3 x 3", two, unit_mass<T>(3));
  refuses("2 pairs are asked for, but K has 1 rows", unit_mass<T>(1), unit_mass<T>(1));
  refuses("K is 2 x 3, not square", from_dense<T>({{1, 0, 0}, {0, 1, 0}}), two);
  const auto spring = from_dense<T>({{1, -1}, {-1, 1}}).in_space();
  check_refused<kernels::singular_error>(
      "share a null vector", [&] { return eigenpairs_near(exec(), spring, spring, 0.5, 1); });
  check_refused("K is not", [&] { return lowest_eigenpairs(exec(), without_entries(skew), 1); });
  check_refused("no entries to factor",
                [&] { return eigenpairs_near(exec(), without_entries(two), 0.0, 1); });
  check_refused("count must be", [&] { return lowest_eigenpairs(exec(), k, -1); });
  check_refused("finite", [&] { return eigenpairs_near(exec(), k, NAN, 1); });
  for (const auto& [key, value] : {std::pair("solver", "cg"),
                                   {"restart", "5"},
                                   {"direct.float_factors", "true"},
                                   {"preconditioner", "sor"}})
    check_refused(key, [&] { return lowest_eigenpairs(exec(), k, 1, {{key, value}}); });
  check_refused("only the lowest",
                [&] { return highest_eigenpairs(exec(), k, 1, {{"preconditioner", "amg"}}); });

  placed<T> poisoned(dense(9, 1, not_a_number));
  hints<T> given;
  given.first_guess = poisoned.matrix();
  for (const auto& settings : {kernels::solver_settings(), iterating()})
    check_refused("NaN or Inf in the first guess",
                  [&] { return lowest_eigenpairs(exec(), k, 1, settings, given); });
  const auto none = lowest_eigenpairs(exec(), k, 0);
  CHECK((none.converged() && none.values.empty() && none.vectors.extent(0) == 9));
}

}  // namespace test::pencils
