// What multigrid finds out by itself: units, convection, the order of unknowns, the precision of
// its cycle, and when to set up anew.
#include <numeric>

#include "solve/model_problems.hpp"
#include "solve/multigrid.hpp"

namespace test {
namespace {

template <class T>
std::string described(const plain_matrix<T>& plain, const amg_options& options = {}) {
  const auto a = plain.in_space();
  return kernels::amg(exec(), a, options).describe();
}

using double_scalar = std::conditional_t<KERNELS_HAS_DOUBLE != 0, double, std::complex<double>>;
constexpr bool is_in_double = sizeof(real_t<any_scalar>) == 8;

}  // namespace

TEST_CASE("rows and columns in other units take about the iterations of A", "[multigrid]") {
  const list<double> draws = random_values<double>(std::int64_t{120} * 120, 4);
  const real_matrix a = diffusion(120, [&](std::size_t i, std::size_t j) {
    return 2 / (std::pow(1000, -std::abs(draws[i])) + std::pow(1000, -std::abs(draws[j])));
  });
  list<double> d;
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, double value) {
    if (i == j) d.push_back(value);
  });
  const std::int64_t usual = iterations(with_multigrid(unchanged(a)));
  CHECK(usual <= 18);
  const auto both =
      changed(a, [&](auto i, auto j, double v) { return v / std::sqrt(d[i] * d[j]); });
  CHECK(iterations(with_multigrid(both)) <= usual + 3);
  check_contains(described(both), "found by relaxation");
  for (const auto& one_sided :
       {changed(a, [&](auto i, auto, double v) { return v / d[i]; }),
        changed(a, [&](auto, auto j, double v) { return v / d[j]; }),
        changed(a, [&](auto i, auto, double v) { return i % 3 == 0 ? -v : v; }),
        changed(a, [&](auto i, auto, double v) { return i < 7000 ? v : v * 100; })}) {
    CHECK(iterations(with_multigrid(one_sided, {}, "gmres")) <= usual + 4);
    CHECK(described(one_sided).find("AIR") == std::string::npos);
  }
}

TEST_CASE("rows of the identity may be of any size beside the others", "[multigrid]") {
  for (const double stiffness : {1.0, 1e20, -1e-20}) {
    CAPTURE(stiffness);
    const auto a = changed(laplacian(50), [&](auto i, auto j, double value) {
      return i < 50 ? (i == j ? 1 : 0) : stiffness * value;
    });
    auto task = with_multigrid(a, {}, "gmres");
    for (std::size_t i = 50; i < task.b.size(); ++i) task.b[i] *= scalar<any_scalar>(stiffness);
    CHECK(iterations(task) <= 16);
  }
}

TEMPLATE_LIST_TEST_CASE("convection needs no option", "[multigrid]", scalars) {
  for (const double peclet : {0.1, 3.0, 1000.0}) {
    CAPTURE(peclet);
    const auto a = convection<TestType>(60, peclet);
    CHECK(iterations(with_multigrid(a, {}, "gmres")) <= 14);
    check_contains(described(a), peclet < 1 ? "smoothed aggregation, Chebyshev" : "AIR, l1-Jacobi");
  }
}

TEST_CASE("convection in a narrow channel is noticed", "[multigrid]") {
  // The last rows, which a sample must reach too.
  const auto a = changed(real_generated("grid5-90"), [](auto i, auto j, double value) {
    const double flow = i / 90 >= 86 ? 100 : 0;
    return value + (i == j ? flow : j + 1 == i ? -flow : 0);
  });
  CHECK(iterations(with_multigrid(a, {}, "gmres")) <= 25);
}

TEST_CASE("a soft row beside a stiff one is coarsened, whatever tells the near-null space",
          "[multigrid]") {
  const list<double> draws = random_values<double>(3600, 4);
  const auto a = unchanged(diffusion(60, [&](auto i, auto j) {
                   return std::pow(is_in_double ? 1e3 : 30, draws[(i + j + i * j) % 3600]);
                 })).in_space();
  const std::int64_t usual = solved_by(a, kernels::amg(exec(), a)).iterations;
  CHECK(usual <= 22);
  CHECK(solved_by(a, kernels::amg(exec(), a, upload(list<any_scalar>(3600, 1)))).iterations <=
        usual + 1);
}

TEST_CASE("a fixed component of a free node leaves the cycle symmetric", "[multigrid]") {
  using T = any_scalar;
  const auto modes = kernels::rigid_body_modes<T>(
      exec(), kernels::copy_to<space>(kernels::generate_coordinates<T>("beam-4")));
  for (const double fixed_diagonal : {1.0, 1e-8, 1e16}) {
    CAPTURE(fixed_diagonal);
    const auto is_fixed = [](std::size_t row) { return row < 192 && row % 3 == 2; };
    const auto a = changed(real_generated("beam-4"), [&](auto i, auto j, double value) {
                     return !is_fixed(i) && !is_fixed(j) ? value : i == j ? fixed_diagonal : 0;
                   }).in_space();
    const kernels::amg m(exec(), a, modes, {.block_size = 3});
    list<T> x(static_cast<std::size_t>(a.rows()));
    x[5] = 1;
    const list<T> mx = applied(m, x);
    CHECK(std::ranges::count(mx, T{}) == a.rows() - 1);
    CHECK(solved_by(a, m).iterations <= 20);
  }
}

TEST_CASE("each coarsening can be named", "[multigrid]") {
  const auto a = generated<any_scalar>("jumps-16");
  const amg_options classical{.coarsening = amg_coarsening::classical};
  CHECK(iterations(with_multigrid(a, classical)) <= iterations(with_multigrid(a)));
  check_contains(described(a, classical), "classical, Chebyshev");
  CHECK(iterations(with_multigrid(a, {.coarsening = amg_coarsening::air}, "auto")) <= 30);
  const auto flow = convection(40, 3);
  const amg_options aggregation{.coarsening = amg_coarsening::aggregation};
  check_contains(described(flow, aggregation), "plain aggregation");
  CHECK(iterations(with_multigrid(flow, aggregation, "gmres")) >
        iterations(with_multigrid(flow, {}, "gmres")));
  check_refused("choose aggregation", [&] {
    return described(flow, {.block_size = 2, .coarsening = amg_coarsening::air});
  });
}

TEMPLATE_LIST_TEST_CASE("the transposed cycle of AIR is its transpose, after updates too",
                        "[multigrid]", scalars) {
  using T = TestType;
  auto plain = convection<T>(30, 3);
  for (auto& [j, value] : plain.rows[100]) value *= scalar<T>(2, 1);
  auto a = plain.in_space();
  kernels::amg m(exec(), a, {.coarsest_rows = 8, .folded_rows = 40});
  const list<T> x = random_values<T>(900, 1), y = random_values<T>(900, 2);
  for (const amg_update what : {amg_update::all, amg_update::keep_prolongators, amg_update::all}) {
    const exact forward = inner(y, applied(m, x));
    const exact backward = inner(applied(m.in_mode(exec(), kernels::mode::adjoint), y), x);
    CHECK(std::abs(forward - backward) <= cycle_rounding<T> * std::abs(forward));
    kernels::scal(exec(), scalar<T>(10), a.values());
    const list<exact> before = widened(applied(m, x));
    m.update_values(exec(), what);
    list<exact> after = widened(applied(m, x));
    for (exact& value : after) value *= 10;
    CHECK(distance(after, before) <= 1e-3);
  }
}

TEST_CASE("an update sets up anew when the aggregates no longer suit", "[multigrid]") {
  using T = any_scalar;
  const auto heat = [](double dt) {
    return changed(laplacian(60),
                   [=](auto i, auto j, double v) { return (i == j ? 1 : 0) + dt * v; });
  };
  const auto stretched = [](std::size_t along) {
    return unchanged(
        diffusion(60, [=](auto i, auto j) { return i + along == j || j + along == i ? 1 : 1e-3; }));
  };
  const auto inclusion = [](std::size_t left) {
    const auto is_inside = [=](std::size_t i) { return i % 60 - left < 20 && i / 60 - 20 < 20; };
    return unchanged(
        diffusion(60, [=](auto i, auto j) { return is_inside(i) && is_inside(j) ? 1e3 : 1; }));
  };
  const auto cracked = [](double across) {
    return unchanged(
        diffusion(60, [=](auto i, auto j) { return i % 60 + j % 60 == 59 ? across : 1; }));
  };
  const list<T> x = random_values<T>(3600, 1);
  for (const auto& [before, after] :
       {std::pair(heat(1e-6), heat(1e3)), std::pair(stretched(1), stretched(60)),
        std::pair(inclusion(10), inclusion(23)), std::pair(cracked(1), cracked(0)),
        std::pair(convection(60, 0), convection(60, 9))}) {
    auto a = before.in_space();
    kernels::amg m(exec(), a);
    const auto next = after.in_space();
    kernels::copy(exec(), next.values(), a.values());
    m.update_values(exec());
    const kernels::amg fresh(exec(), a);
    CHECK(m.describe() == fresh.describe());
    CHECK((applied(m, x) == applied(fresh, x)));
  }

  // A mild change keeps the aggregates, which a new set-up would not.
  auto a = unchanged(laplacian(60)).in_space();
  kernels::amg m(exec(), a);
  const kernels::amg_level kept = m.levels()[1];
  const list<double> draws = random_values<double>(3600, 2);
  const auto mild =
      unchanged(diffusion(60, [&](auto i, auto j) { return 3 + draws[i] + draws[j]; })).in_space();
  kernels::copy(exec(), mild.values(), a.values());
  m.update_values(exec());
  CHECK((m.levels()[1].rows == kept.rows && m.levels()[1].nnz == kept.nnz));
  const kernels::amg fresh(exec(), a);
  CHECK(fresh.levels()[1].nnz != kept.nnz);
  CHECK(solved_by(a, m).iterations <= solved_by(a, fresh).iterations + 2);
}

#if KERNELS_HAS_DOUBLE || KERNELS_HAS_COMPLEX_DOUBLE
TEST_CASE("the cycle is in float where that costs no iteration, and else in double",
          "[multigrid]") {
  const auto with_contrast = [](double contrast) {
    const auto is_inside = [](std::size_t i) { return i % 40 - 10 < 20 && i / 40 - 10 < 20; };
    return unchanged<double_scalar>(
        diffusion(40, [=](auto i, auto j) { return is_inside(i) && is_inside(j) ? contrast : 1; }));
  };
  const auto usual = with_contrast(1e3), extreme = with_contrast(1e11);
  check_contains(described(usual), "cycle in float");
  check_contains(described(usual, {.float_values = false}), "cycle in double");
  CHECK(iterations(with_multigrid(usual)) <=
        iterations(with_multigrid(usual, {.float_values = false})));
  CHECK(described(extreme) == described(extreme, {.float_values = false}));

  // An update changes the precision, either way.
  auto a = usual.in_space();
  kernels::amg m(exec(), a);
  for (const auto* next : {&extreme, &usual}) {
    const auto values = next->in_space();
    kernels::copy(exec(), values.values(), a.values());
    m.update_values(exec());
    check_contains(m.describe(), next == &usual ? "cycle in float" : "cycle in double");
  }
}
#endif

TEST_CASE("a large mesh in a random order is renumbered, and held in 16 bits", "[multigrid]") {
  using T = any_scalar;
  constexpr std::int64_t side = 516;
  const list<double> draws = random_values<double>(side * side, 2);
  const auto plain =
      renumbered(changed(diffusion(side, [&](auto i, auto j) { return 2.1 + draws[i] * draws[j]; }),
                         [](auto i, auto j, double value) {
                           return i == j && !is_in_double ? 1.01 * value : value;
                         }),
                 shuffled_places(side * side));
  auto a = plain.in_space();
  kernels::amg m(exec(), a);
  check_contains(m.describe(), "renumbered");
  if (!is_complex<T>) check_contains(m.describe(), "16 bits");
  CHECK(solved_by(a, m).iterations <= 18);
  CHECK(m.workspace_bytes() < (is_complex<T> ? 64U : 42U) * static_cast<std::size_t>(a.nnz()));

  // Errors name the caller's row.
  kernels::fill(exec(), a.values().slice(a.nnz() - 1, 1), nan<T>);
  CHECK(refused_row([&] { m.update_values(exec()); }) == a.rows() - 1);
}

#if KERNELS_HAS_DOUBLE || KERNELS_HAS_COMPLEX_DOUBLE
TEST_CASE("a singular matrix may be a little inexact, and so may its right-hand side",
          "[multigrid]") {
  const list<double> draws = random_values<double>(std::int64_t{80} * 80, 2);
  const real_matrix neumann =
      diffusion(80, [&](auto i, auto j) { return i == j ? 0 : 2.1 + draws[i] * draws[j]; });
  for (const double digits : {1e15, 1e5, -1e5}) {
    CAPTURE(digits);
    auto task = with_multigrid(changed<double_scalar>(neumann, [=](auto, auto, double value) {
      return std::floor(value * digits + 0.5 + 1 / digits) / digits;
    }));
    const list<exact> b = times(widened(task.a), widened(task.b));
    for (std::size_t i = 0; i < b.size(); ++i)
      task.b[i] = scalar<double_scalar>(static_cast<double>(b[i].real()) + 1e-10,
                                        static_cast<double>(b[i].imag()));
    CHECK(iterations(task) <= 20);
  }
}
#endif

TEST_CASE("both usual orders of the unknowns work, and coordinates that fit neither are refused",
          "[multigrid]") {
  using T = any_scalar;
  const auto by_node = generated<T>("beam-5");
  auto coordinates = kernels::generate_coordinates<T>("beam-5");
  const auto nodes = static_cast<std::size_t>(coordinates.extent(0));
  list<std::size_t> places;
  for (std::size_t row = 0; row < 3 * nodes; ++row) places.push_back(row % 3 * nodes + row / 3);
  const auto a = by_node.in_space(), b = renumbered(by_node, places).in_space();
  const auto with_modes = [&](const auto& matrix) {
    return kernels::amg(exec(), matrix,
                        kernels::rigid_body_modes<T>(exec(), kernels::copy_to<space>(coordinates)),
                        {.block_size = 3});
  };
  const auto by_component = with_modes(b);
  check_contains(by_component.describe(), "block size 3, by component");
  CHECK(solved_by(b, by_component).iterations <= solved_by(a, with_modes(a)).iterations + 2);
  CHECK(by_component.operator_complexity() < 1.6);

  const auto ordered = kernels::copy_to<host_space>(coordinates);
  places = shuffled_places(nodes);
  for (std::size_t k = 0; k < 3 * nodes; ++k)
    coordinates(k / 3, k % 3) = ordered(places[k / 3], k % 3);
  for (const auto* matrix : {&a, &b})
    check_refused("list the coordinates in the order of the nodes",
                  [&] { return with_modes(*matrix); });
}

TEMPLATE_LIST_TEST_CASE("a cycle on several vectors equals one on each", "[multigrid]", scalars) {
  using T = TestType;
  const auto a = unsymmetric<T>("grid5-30").in_space();
  constexpr std::int64_t n = 900, columns = 5;
  for (const amg_options& options : variants()) {
    const kernels::amg m(exec(), a, options);
    for (const kernels::mode how : {kernels::mode::plain, kernels::mode::adjoint}) {
      vector<T> all = upload(random_values<T>(n * columns, 1));
      const kernels::matrix_view<T, space> x(all.data(), n, columns, kernels::layout::row_major);
      list<list<T>> expected;
      for (std::int64_t j = 0; j < columns; ++j)
        expected.push_back(applied(m.in_mode(exec(), how), download(x.column(j))));
      m.apply(exec(), how, x, x);
      for (std::int64_t j = 0; j < columns; ++j) {
        CHECK(distance(widened(download(x.column(j))),
                       widened(expected[static_cast<std::size_t>(j)])) <= cycle_rounding<T>);
      }
    }
  }
}

}  // namespace test
