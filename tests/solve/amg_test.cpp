// Multigrid: its cycle against the definition, its convergence, and its updates.
#include <numbers>

#include "solve/multigrid.hpp"

namespace test {
namespace {

/// D·A·Dᴴ.
template <class T>
plain_matrix<T> scaled(plain_matrix<T> a, const list<T>& d) {
  for (std::size_t i = 0; i < a.rows.size(); ++i) {
    for (auto& [j, value] : a.rows[i]) {
      const exact factor = widen(d[i]) * std::conj(widen(d[static_cast<std::size_t>(j)]));
      value *= scalar<T>(static_cast<double>(factor.real()), static_cast<double>(factor.imag()));
    }
  }
  return a;
}

}  // namespace

TEST_CASE("a two-level cycle is smoothing around an exact coarse correction", "[multigrid]") {
  using T = any_scalar;
  // Two pairs, weakly linked. Every row has the 1-norm 8, so a step is x += (b − A·x) / 6, with
  // that weight in float.
  const auto plain = from_dense<T>(
      {{4.5, -3, 0, -0.5}, {-3, 4.5, -0.5, 0}, {0, -0.5, 4.5, -3}, {-0.5, 0, -3, 4.5}});
  const list<exact> b{1, 2, -3, 5};
  list<exact> x(4), r;
  const auto find_residual = [&] {
    r = times(widened(plain), x);
    for (std::size_t i = 0; i < 4; ++i) r[i] = b[i] - r[i];
  };
  const auto smooth = [&] {
    find_residual();
    for (std::size_t i = 0; i < 4; ++i) x[i] += r[i] / 6.0L;
  };
  smooth();
  find_residual();
  // The coarse matrix is [3 −1; −1 3].
  for (std::size_t i = 0; i < 4; ++i)
    x[i] += (3.0L * (r[i] + r[i ^ 1]) + r[i ^ 2] + r[i ^ 3]) / 8.0L;
  smooth();

  const auto a = plain.in_space();
  for (const int folded_rows : {1, 4}) {
    const kernels::amg m(exec(), a,
                         {.aggregation = amg_aggregation::plain,
                          .smoother = amg_smoother::l1_jacobi,
                          .smoothing_steps = 1,
                          .coarsest_rows = 2,
                          .folded_rows = folded_rows,
                          .float_values = false});
    CHECK(distance(widened(applied(m, list<T>{1, 2, -3, 5})), x) <=
          std::max(1e-7, cycle_rounding<T>));
    REQUIRE(m.levels().size() == 2);
    CHECK((m.levels()[1].rows == 2 && m.levels()[1].nnz == 4));
    CHECK(m.operator_complexity() == 16.0 / 12);
    CHECK(m.levels()[0].bytes + m.levels()[1].bytes == m.workspace_bytes());
    check_contains(m.describe(), "V(1,1) cycle");
    check_contains(m.describe(), "plain aggregation, l1-Jacobi");
    check_contains(m.describe(),
                   "operator complexity 1.33; " + std::to_string(m.workspace_bytes()));
  }
}

TEST_CASE("one set of defaults needs few iterations, whatever the problem and its size",
          "[multigrid]") {
  using T = any_scalar;
  for (const char* name : {"poisson-32", "poisson27-24", "aniso-32", "jumps-24"}) {
    CAPTURE(name);
    const auto plain = generated<T>(name);
    CHECK(iterations(with_multigrid(plain)) <= 18);
    const auto a = plain.in_space();
    const kernels::amg m(exec(), a);
    CHECK(m.levels().size() >= 3);
    CHECK(m.operator_complexity() < 1.8);
  }
  CHECK(3 * iterations(with_multigrid(generated<T>("poisson-40"))) <=
        4 * iterations(with_multigrid(generated<T>("poisson-20"))));
}

TEMPLATE_LIST_TEST_CASE("every cycle is Hermitian and definite, folded or not", "[multigrid]",
                        covering_types) {
  using T = typename TestType::scalar;
  const auto plain = disordered(hermitian<T>("grid5-20"));
  const auto a = plain.template in_space<TestType>();
  const list<T> x = random_values<T>(400, 1), y = random_values<T>(400, 2);
  for (amg_options options : variants()) {
    options.coarsest_rows = 8;
    options.folded_rows = 1;
    const kernels::amg m(exec(), a, options);
    CAPTURE(m.describe());
    REQUIRE(m.levels().size() >= 3);
    const list<T> mx = applied(m, x);
    const double bound = cycle_rounding<T>;
    CHECK(std::abs(inner(y, mx) - inner(applied(m, y), x)) <= bound * inner(x, mx).real());
    CHECK(solved_by(a, m).iterations <= 20);
    for (const int folded_rows : {399, 400}) {
      options.folded_rows = folded_rows;
      const kernels::amg folded(exec(), a, options);
      check_contains(folded.describe(), "folded");
      CHECK(distance(widened(applied(folded, x)), widened(mx)) <= bound);
    }
  }
}

TEST_CASE("each option changes the convergence as it should", "[multigrid]") {
  using T = any_scalar;
  const auto a = generated<T>("grid5-100");
  const auto with = [&](const amg_options& options) {
    return iterations(with_multigrid(a, options));
  };
  const std::int64_t usual = with({}), plain = with({.aggregation = amg_aggregation::plain});
  CHECK(3 * usual < 2 * plain);
  CHECK(with({.aggregation = amg_aggregation::plain, .cycle = amg_cycle::w}) < plain);
  CHECK(with({.smoothing_steps = 1}) > usual);
  CHECK(with({.smoothing_steps = 5}) < usual);
  CHECK(with({.smoother = amg_smoother::gauss_seidel}) <
        with({.smoother = amg_smoother::l1_jacobi}));
  CHECK(with({.float_values = false}) == usual);
  const auto stretched = generated<T>("aniso-20").in_space();
  CHECK(kernels::amg(exec(), stretched, {.strength_threshold = 0}).levels()[1].rows <
        kernels::amg(exec(), stretched).levels()[1].rows);
}

TEMPLATE_LIST_TEST_CASE("rigid-body modes halve the iterations on a beam", "[multigrid]", scalars) {
  using T = TestType;
  const auto a = generated<T>("beam-6").in_space();
  const auto coordinates = kernels::copy_to<space>(kernels::generate_coordinates<T>("beam-6"));
  const auto modes = kernels::rigid_body_modes<T>(exec(), coordinates);
  REQUIRE((modes.extent(0) == a.rows() && modes.extent(1) == 6));
  for (int j = 0; j < 6; ++j) {
    const list<exact> forces =
        times(widened(generated<T>("beam-6")), widened(download(modes.view().column(j))));
    long double away_from_the_wall = 0;
    for (std::size_t row = 0; row < forces.size(); ++row)
      away_from_the_wall =
          std::max(away_from_the_wall, row / 3 % 24 == 0 ? 0 : std::abs(forces[row]));
    CHECK(away_from_the_wall <= cycle_rounding<T>);
  }
  const kernels::amg with_modes(exec(), a, modes, {.block_size = 3});
  const std::int64_t fewer = solved_by(a, with_modes).iterations;
  CHECK(2 * fewer <= solved_by(a, kernels::amg(exec(), a, {.block_size = 3})).iterations);
  // Only their span counts.
  const vector<T> mixture = upload(random_values<T>(36, 2));
  kernels::matrix<T, space> mixed(exec(), "mixed", a.rows(), 6);
  kernels::gemm(exec(), T{1}, modes, kernels::matrix_view<const T, space>(mixture.data(), 6, 6),
                T{0}, mixed);
  CHECK(solved_by(a, kernels::amg(exec(), a, mixed, {.block_size = 3})).iterations <= fewer + 1);
  const auto blocks = kernels::to_bsr(exec(), a, 3, kernels::layout::row_major);
  CHECK(kernels::amg(exec(), blocks, modes).levels()[1].rows == with_modes.levels()[1].rows);

  const kernels::spmv_plan plan(exec(), a);
  kernels::solver_choice choice{.preconditioner = "amg", .block_size = 3};
  CHECK(kernels::make_solver(exec(), plan, choice, modes).describe_preconditioner() ==
        with_modes.describe());
  check_contains(with_modes.describe(), "block size 3; near-null vectors: 6");
  if constexpr (sizeof(real_t<T>) == 8 && kernels::is_built_scalar<kernels::detail::single_t<T>>) {
    choice.refine_from_float = true;
    choice.iteration.use_cuda_graph = uses_graph();
    auto refining = kernels::make_solver(exec(), plan, choice, modes);
    check_contains(refining.describe_preconditioner(), "block size 3; near-null vectors: 6");
    vector<T> x(exec(), "x", a.rows());
    const auto refined = refining.solve(exec(), upload(random_values<T>(a.rows(), 1)), x);
    CHECK(refined.converged());
    CHECK(refined.inner_iterations <= 4 * fewer);
  }
}

TEST_CASE("the rigid-body modes of a plane are two translations and a rotation", "[multigrid]") {
  using T = any_scalar;
  using real = real_t<T>;
  const vector<real> points = upload<real>({1, 2, 4, 7});
  const auto modes = kernels::rigid_body_modes<T>(
      exec(),
      kernels::matrix_view<const real, space>(points.data(), 2, 2, kernels::layout::row_major));
  REQUIRE(modes.extent(1) == 3);
  CHECK(download(modes.view().column(0)) == list<T>{1, 0, 1, 0});
  CHECK(download(modes.view().column(1)) == list<T>{0, 1, 0, 1});
  CHECK(download(modes.view().column(2)) == list<T>{0, 0, -5, 3});
}

TEMPLATE_LIST_TEST_CASE("a near-null vector follows a scaling of the unknowns", "[multigrid]",
                        scalars) {
  using T = TestType;
  const auto plain = generated<T>("poisson-16");
  list<T> d, smooth;
  for (const double number : random_values<double>(plain.cols, 3)) {
    const double turn = is_complex<T> ? 40 * number : number < 0 ? std::numbers::pi : 0;
    d.push_back(scalar<T>(2 * std::cos(turn), 2 * std::sin(turn)));
    smooth.push_back(d.back() / T{4});
  }
  const auto a = scaled(plain, d).in_space(), unscaled = plain.in_space();
  const std::int64_t usual = solved_by(unscaled, kernels::amg(exec(), unscaled)).iterations;
  CHECK(solved_by(a, kernels::amg(exec(), a, upload(smooth))).iterations <= usual + 1);
  CHECK(solved_by(a, kernels::amg(exec(), a)).iterations > usual + 2);

  // Columns that add nothing do no harm.
  list<T> columns = smooth;
  columns.insert(columns.end(), smooth.begin(), smooth.end());
  columns.resize(3 * smooth.size());
  const vector<T> dependent = upload(columns);
  const kernels::matrix_view<const T, space> three(dependent.data(), a.rows(), 3,
                                                   kernels::layout::column_major);
  CHECK(solved_by(a, kernels::amg(exec(), a, three)).iterations <= usual + 2);
}

TEMPLATE_LIST_TEST_CASE("multigrid helps with mildly unsymmetric matrices", "[multigrid]",
                        scalars) {
  auto a = generated<TestType>("poisson-20");
  for (std::int64_t i = 0; i < a.cols; ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)])
      value *= scalar<TestType>(j == i ? 1 : j < i ? 1.2 : 0.8);
  }
  CHECK(iterations(with_multigrid(a, {}, "gmres")) <= 16);
  CHECK(iterations(with_multigrid(a, {}, "bicgstab")) <= 10);

  auto upwind = generated<TestType>("poisson-20");
  for (std::int64_t i = 0; i < upwind.cols; ++i) {
    for (auto& [j, value] : upwind.rows[static_cast<std::size_t>(i)])
      value *= scalar<TestType>(j == i ? 2 : j < i ? 3 : 1);
  }
  CHECK(iterations(with_multigrid(upwind, {.smoother = amg_smoother::l1_jacobi}, "gmres")) <= 20);
}

TEST_CASE("after either update multigrid converges to the same answer", "[multigrid]") {
  using T = any_scalar;
  const auto plain = generated<T>("poisson-16");
  const auto original = plain.in_space();
  const list<T> x = random_values<T>(plain.cols, 2);
  for (const amg_options& options : variants()) {
    auto a = plain.in_space();
    kernels::amg whole(exec(), a, options), light(exec(), a, options);
    CAPTURE(whole.describe());
    const list<T> first = applied(whole, x);
    const std::size_t bytes = whole.workspace_bytes();
    kernels::shift_diagonal(exec(), 1, a);
    whole.update_values(exec());
    light.update_values(exec(), amg_update::keep_prolongators);
    const auto fresh = solved_by(a, kernels::amg(exec(), a, options));
    for (const auto* m : {&whole, &light}) {
      const auto refreshed = solved_by(a, *m);
      CHECK(refreshed.iterations <= fresh.iterations + 1);
      CHECK(distance(widened(refreshed.x), widened(fresh.x)) <= 20 * tolerance<T>);
    }
    // Restriction has followed the prolongator, or the cycle would not be Hermitian.
    const list<T> y = random_values<T>(plain.cols, 3), mx = applied(whole, x);
    CHECK(std::abs(inner(y, mx) - inner(applied(whole, y), x)) <=
          cycle_rounding<T> * inner(x, mx).real());
    CHECK((distance(widened(applied(light, x)), widened(mx)) < 1e-5) ==
          (options.aggregation == amg_aggregation::plain));

    // What a failed update leaves behind is not kept.
    kernels::fill(exec(), a.values(), 0);
    CHECK(refused_row([&] { whole.update_values(exec()); }) == 0);
    kernels::copy(exec(), original.values(), a.values());
    whole.update_values(exec(), amg_update::keep_prolongators);
    CHECK((applied(whole, x) == first));
    CHECK(whole.workspace_bytes() == bytes);
  }
}

}  // namespace test
