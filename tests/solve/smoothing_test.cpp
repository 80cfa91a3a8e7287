// Smoothing from a given x, against the sweeps as textbooks write them.
#include <numeric>

#include "support/solving.hpp"

namespace test::smoothing {
namespace {

using rows = list<std::size_t>;

exact diagonal_entry(const exact_matrix& a, std::size_t i) {
  exact sum = 0;
  for (const auto& [j, value] : a.rows[i]) sum += std::cmp_equal(i, j) ? value : 0;
  return sum;
}

exact residual_entry(const exact_matrix& a, const list<exact>& b, const list<exact>& x,
                     std::size_t i) {
  exact rest = b[i];
  for (const auto& [j, value] : a.rows[i]) rest -= value * x[static_cast<std::size_t>(j)];
  return rest;
}

void relax(const exact_matrix& a, const list<exact>& b, long double omega, const rows& order,
           list<exact>& x) {
  for (const std::size_t i : order)
    x[i] += omega * residual_entry(a, b, x, i) / diagonal_entry(a, i);
}

/// x += g, where g is from Jacobi sweeps on (D/omega + L)·g = b − A·x.
void relax_in_two_stages(const exact_matrix& a, const list<exact>& b, long double omega,
                         int inner_sweeps, list<exact>& x) {
  const exact_matrix lower = weighted(a, [](auto i, auto j) { return j < i ? 1.0 : 0.0; });
  list<exact> g(x.size());
  for (int sweep = 0; sweep <= inner_sweeps; ++sweep) {
    const list<exact> known = times(lower, g);
    for (std::size_t i = 0; i < x.size(); ++i)
      g[i] = omega * (residual_entry(a, b, x, i) - known[i]) / diagonal_entry(a, i);
  }
  for (std::size_t i = 0; i < x.size(); ++i) x[i] += g[i];
}

TEMPLATE_LIST_TEST_CASE("smoothing goes on from the given x", "[precondition]", covering_types) {
  using T = typename TestType::scalar;
  using enum kernels::sweep_direction;
  constexpr double omega = 1.25, bound = 200 * std::numeric_limits<real_t<T>>::epsilon();
  const auto plain = disordered(unsymmetric<T>("grid5-12"));
  const exact_matrix wide = widened(plain);
  const auto a = plain.template in_space<TestType>();
  const kernels::spmv_plan plan(exec(), a);
  const list<T> b = random_values<T>(a.rows(), 1), first = random_values<T>(a.rows(), 2);
  const auto check = [&](const auto& m, kernels::smoothing_options options, const auto& sweep) {
    vector<T> x = upload(first), work(exec(), "work", a.rows());
    const vector<T> side = upload(b);
    kernels::smooth(exec(), plan, m, side, x, work, options);
    list<exact> expected = widened(first);
    for (int i = 0; i < options.sweeps; ++i) sweep(expected);
    CHECK(distance(widened(download(x)), expected) <= bound);
  };
  const auto both_ways = [&](const rows& order) {
    return [&, order](list<exact>& x) {
      relax(wide, widened(b), omega, order, x);
      relax(wide, widened(b), omega, {order.rbegin(), order.rend()}, x);
    };
  };

  rows natural(b.size());
  std::iota(natural.begin(), natural.end(), 0);
  rows by_color = natural;
  const auto colors = download(kernels::color_graph(exec(), a).labels);
  std::ranges::sort(by_color, {}, [&](std::size_t i) { return colors[i]; });
  check(kernels::gauss_seidel(exec(), a, {forward, omega}), {.sweeps = 3},
        [&](list<exact>& x) { relax(wide, widened(b), omega, by_color, x); });
  check(kernels::gauss_seidel(exec(), a, {symmetric, omega}), {.sweeps = 2}, both_ways(by_color));
  check(kernels::gauss_seidel(exec(), a, {forward, omega, 1}), {.sweeps = 2},
        [&](list<exact>& x) { relax_in_two_stages(wide, widened(b), omega, 1, x); });
  // As many inner sweeps as the longest chain of rows solve the triangle exactly.
  check(kernels::gauss_seidel(exec(), a, {symmetric, omega, 22}), {}, both_ways(natural));
  check(kernels::jacobi(exec(), a), {.sweeps = 2, .damping = 0.5},
        [&](list<exact>& x) { relax_in_two_stages(wide, widened(b), 0.5, 0, x); });
  check(kernels::jacobi(exec(), a), {.sweeps = 0}, [](list<exact>& /*x*/) {});
}

TEST_CASE("smoothing refuses what does not fit, before it writes", "[precondition]") {
  using T = any_scalar;
  const auto a = generated<T>("grid5-3").in_space(), other = generated<T>("grid5-2").in_space();
  const kernels::spmv_plan plan(exec(), a);
  const kernels::jacobi m(exec(), a), small(exec(), other);
  vector<T> b = upload(list<T>(9, 1)), x = upload(list<T>(9, 2)), work(exec(), "work", 9);
  check_refused("the preconditioner has 4",
                [&] { kernels::smooth(exec(), plan, small, b, x, work); });
  check_refused("work overlaps b", [&] { kernels::smooth(exec(), plan, m, b, x, b); });
  check_refused("sweeps is -1",
                [&] { kernels::smooth(exec(), plan, m, b, x, work, {.sweeps = -1}); });
  check_refused("inner_sweeps", [&] { kernels::gauss_seidel(exec(), a, {.inner_sweeps = -1}); });
  CHECK((download(b) == list<T>(9, 1) && download(x) == list<T>(9, 2)));
}

}  // namespace
}  // namespace test::smoothing
