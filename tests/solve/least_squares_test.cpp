// LSMR and the direct solver on matrices of any shape, against LAPACK's dense least squares.
#include "support/netlib.hpp"
#include "support/one_call.hpp"
#include "support/scaled_systems.hpp"

namespace test::fitting {
namespace {

/// Of full rank, with columns whose sizes differ so many times each way.
template <class T>
plain_matrix<T> tall(std::int64_t rows, std::int64_t cols, double spread = 1) {
  auto a = untidy<T>(rows, cols, 6, 1);
  const list<double> sizes = factors_within(cols, spread, false);
  for (std::int64_t j = 0; j < cols; ++j) a.rows[static_cast<std::size_t>(j)].emplace_back(j, T{3});
  for (auto& row : a.rows) {
    for (auto& [j, value] : row) value *= scalar<T>(sizes[static_cast<std::size_t>(j)]);
  }
  return a;
}

template <class T>
list<exact> dense_fit(const plain_matrix<T>& a, const list<T>& b, double damping) {
  const std::int64_t m = std::ssize(b);
  dense whole(m + a.cols, a.cols), right(m + a.cols, 1);
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T value) { whole(i, j) += widen(value); });
  for (std::int64_t j = 0; j < a.cols; ++j) whole(m + j, j) = damping;
  for (std::int64_t i = 0; i < m; ++i) right(i, 0) = widen(b[static_cast<std::size_t>(i)]);
  list<exact> x = netlib::least_squares(whole, right).entries;
  x.resize(static_cast<std::size_t>(a.cols));
  return x;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("a residual that is minimal has converged", "[automatic]", scalars) {
  using T = TestType;
  const auto a = tall<T>(150, 40);
  const list<T> b = random_values<T>(150, 2);
  for (const char* method : {"lsmr", "direct", "auto"}) {
    for (const double damping : {0.0, 2.0}) {
      CAPTURE(method, damping);
      const auto found =
          solved_at_once(a, b, {{"solver", method}, {"damping", damping}, {"keep_history", true}});
      CHECK((found.converged() && found.normal_residual <= usual_tolerance<T>));
      CHECK(distance(widened(found.x), dense_fit(a, b, damping)) <= 30 * usual_tolerance<T>);
      CHECK(std::abs(found.relative_residual - a.relative_residual(b, found.x)) < 1e-5);
      CHECK(std::ssize(found.history) == found.iterations + 1);
      CHECK(found.history.back() <= usual_tolerance<T>);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("light columns of a wide system count in its fit", "[automatic]", scalars) {
  using T = TestType;
  for (const double light : {1e-3, 1e-12}) {
    // The second row needs the light columns, and the third contradicts the first.
    const T small = scalar<T>(light);
    const auto a = from_dense<T>({{1, 0, 0, 0}, {1, small, small, 0}, {1, 0, 0, 0}});
    for (const char* method : {"lsmr", "direct", "auto"}) {
      CAPTURE(light, method);
      const auto found = solved_at_once(a, list<T>{1, 4, 3}, {{"solver", method}});
      if (!found.converged()) {
        CHECK((light < 1e-3 || sizeof(real_t<T>) == 4));
        check_contains(found.hint, "column_scaling");
        continue;
      }
      CHECK((is_near(found.x[0], 2) && is_near(found.x[1], 1 / light) &&
             is_near(found.x[2], 1 / light)));
    }
    const auto scaled = solved_at_once(a, list<T>{1, 4, 3}, {{"column_scaling", "on"}});
    CHECK((scaled.converged() && is_near(scaled.x[1], 1 / light)));
  }
}

TEMPLATE_LIST_TEST_CASE("a wide system gets its shortest solution", "[automatic]", scalars) {
  using T = TestType;
  const auto transpose = tall<T>(90, 30, 3);
  plain_matrix<T> a{90, list<typename plain_matrix<T>::row>(30)};
  for_each_entry(transpose, [&](std::int64_t i, std::int64_t j, T value) {
    a.rows[static_cast<std::size_t>(j)].emplace_back(i, value);
  });
  const list<T> b = random_values<T>(30, 2);
  const list<exact> shortest = dense_fit(a, b, 1e-5);
  for (const char* method : {"lsmr", "direct"}) {
    CAPTURE(method);
    CHECK(distance(widened(solved_at_once(a, b, {{"solver", method}}).x), shortest) <=
          100 * usual_tolerance<T>);
    const auto matrix = transpose.in_space();
    const kernels::spmv_plan plan(exec(), matrix, {.mode = kernels::mode::transposed});
    auto solver = kernels::make_solver(exec(), plan, with_graph_choice({{"solver", method}}));
    CHECK((solver.rows() == 90 && solver.cols() == 30));
    vector<T> x(exec(), "x", 90);
    solver.apply(exec(), upload(b), x);
    CHECK(distance(widened(download(x)), shortest) <= 100 * usual_tolerance<T>);
  }
}

TEST_CASE("the sizes of columns, rows and b do not fool least squares", "[automatic]") {
  using T = any_scalar;
  const double spread = sizeof(real_t<T>) == 4 ? 1e3 : 1e7;
  const list<T> b = random_values<T>(150, 2);
  const auto plain = solved_at_once(tall<T>(150, 40), b, {{"solver", "lsmr"}});
  const auto scaled = solved_at_once(tall<T>(150, 40, spread), b, {{"solver", "lsmr"}});
  CHECK((scaled.converged() && scaled.iterations <= plain.iterations + 3));
  CHECK(std::abs(scaled.relative_residual - plain.relative_residual) < 1e-5);
  CHECK_FALSE(
      solved_at_once(
          tall<T>(150, 40, spread), b,
          {{"solver", "lsmr"}, {"column_scaling", "off"}, {"max_iterations", 2 * plain.iterations}})
          .converged());

  for (const double size : {1e-18, 1e18}) {
    auto a = tall<T>(150, 40);
    list<T> sized = b;
    for (T& entry : sized) entry *= scalar<T>(size);
    for (auto& row : a.rows) {
      for (auto& entry : row) entry.second *= scalar<T>(size);
    }
    CHECK(distance(widened(solved_at_once(a, sized).x), widened(plain.x)) <=
          100 * usual_tolerance<T>);
  }

  auto system = chain_with_penalty<T>(9, spread * spread);
  system.a.rows.push_back(system.a.rows[4]);
  system.b.push_back(system.b[4]);
  const auto found = solved_at_once(system.a, system.b);
  CHECK((found.converged() && system.error_of(found.x) <= 300 * usual_tolerance<T>));
}

#if KERNELS_HAS_DOUBLE
TEST_CASE("an ill-conditioned fit is solved, or fails with the factors' hint", "[automatic]") {
  // A beam's fourth differences, with the first row twice.
  const auto beam = [](std::int64_t n) {
    plain_matrix<double> a{n, {}};
    for (std::int64_t i = 0; i < n; ++i) {
      auto& row = a.rows.emplace_back(1, std::pair{i, i == 0 || i == n - 1 ? 5.0 : 6.0});
      for (const std::int64_t j : {i - 2, i - 1, i + 1, i + 2}) {
        if (j >= 0 && j < n) row.emplace_back(j, std::abs(i - j) == 1 ? -4 : 1);
      }
    }
    a.rows.push_back(a.rows.front());
    return a;
  };
  const auto found = solved_at_once(beam(150), list<double>(151, 1));
  CHECK((found.converged() && beam(150).relative_residual(list<double>(151, 1), found.x) < 1e-7));
  for (const std::size_t n : {500U, 1000U}) {
    check_contains(solved_at_once(beam(static_cast<std::int64_t>(n)), list<double>(n + 1, 1)).hint,
                   "ill-conditioned");
  }
}

TEST_CASE("factors find the shortest fit where the rows are dependent", "[automatic]") {
  // The divergence on a ring, with each edge twice: b's mean cannot be met.
  constexpr std::int64_t nodes = 1000;
  plain_matrix<double> a{2 * nodes, {}};
  for (std::int64_t i = 0; i < nodes; ++i) {
    const std::int64_t next = (i + 1) % nodes;
    a.rows.push_back({{i, -1}, {next, 1}, {nodes + i, -1}, {nodes + next, 1}});
  }
  list<double> b(nodes, 1);
  b[0] += 1, b[nodes / 2] -= 1;
  const auto found = solved_at_once(a, b, {{"solver", "direct"}});
  CHECK(found.converged());
  for (const double flow : found.x) REQUIRE(std::abs(std::abs(flow) - 0.25) < 1e-4);
}
#endif

TEST_CASE("least squares takes empty rows, dependent columns, guesses and new values",
          "[automatic]") {
  using T = any_scalar;
  for (const char* method : {"lsmr", "direct"}) {
    CAPTURE(method);
    const kernels::solver_settings settings{{"solver", method}};
    const auto with_empty_row =
        solved_at_once(from_dense<T>({{3, 1}, {1, 7}, {0, 0}}), {4, 8, 5}, settings);
    CHECK((with_empty_row.converged() && is_near(with_empty_row.x[0], 1) &&
           is_near(with_empty_row.x[1], 1)));
    const auto twins = solved_at_once(from_dense<T>({{1, 1}, {1, 1}, {1, 1}}), {1, 2, 6}, settings);
    CHECK((twins.converged() && is_near(twins.x[0] + twins.x[1], 3)));
    CHECK(solved_at_once<T>({3, {}}, {}, settings).converged());
    CHECK(solved_at_once<T>({0, {{}, {}}}, {1, 2}, settings).converged());
    CHECK(solved_at_once(from_dense<T>({{1}, {1}}), {1, nan<T>}, settings).status ==
          solve_status::non_finite);
    CHECK(solved_at_once(from_dense<T>({{1}, {nan<T>}}), {1, 1}, settings).status ==
          solve_status::non_finite);

    auto matrix = from_dense<T>({{1}, {1}}).in_space();
    auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                                       with_graph_choice(settings));
    vector<T> x = upload<T>({100});
    kernels::scal(exec(), T{2}, matrix.values());
    CHECK(solver.solve(exec(), upload<T>({2, 6}), x).converged());
    CHECK(is_near(download(x)[0], 2));
    vector<T> too_long(exec(), "x", 2);
    check_refused("but it has 2",
                  [&] { return solver.solve(exec(), upload<T>({2, 6}), too_long); });
  }
  check_refused("not square; that takes the solver lsmr",
                [] { solved_at_once(from_dense<T>({{1}, {1}}), {1, 1}, {{"solver", "gmres"}}); });
}

TEST_CASE("LSMR stops early with its progress, and takes a caller's operator", "[automatic]") {
  using T = any_scalar;
  const auto a = tall<T>(150, 40);
  const list<T> b = consistent_right_side(a);
  const auto cut = solved_at_once(a, b, {{"solver", "lsmr"}, {"max_iterations", 3}});
  CHECK((cut.status == solve_status::iteration_limit && cut.iterations == 3 &&
         cut.relative_residual < 0.3));

  const auto matrix = a.in_space();
  struct in_modes {
    kernels::linear_operator<T, space> plain, adjoint;
    enum : bool { has_modes = true };
    std::int64_t rows() const { return plain.rows(); }
    std::int64_t cols() const { return plain.cols(); }
    void apply(const space::exec& on, kernels::vector_view<const T, space> x,
               kernels::vector_view<T, space> y) const {
      plain.apply(on, x, y);
    }
    void apply(const space::exec& on, kernels::mode /*adjoint*/,
               kernels::vector_view<const T, space> x, kernels::vector_view<T, space> y) const {
      adjoint.apply(on, x, y);
    }
  };
  kernels::lsmr<T, space> solver(
      exec(), in_modes{kernels::spmv_plan(exec(), matrix),
                       kernels::spmv_plan(exec(), matrix, {.mode = kernels::mode::adjoint})});
  vector<T> x(exec(), "x", 40);
  CHECK(solver.solve(exec(), upload(b), x).converged());
  CHECK(a.relative_residual(b, download(x)) <= 1.1 * usual_tolerance<T>);
}

}  // namespace test::fitting
