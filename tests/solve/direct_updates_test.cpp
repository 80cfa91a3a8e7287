// New values that the direct solver's old pivots or scales may not suit.
#include "support/factored.hpp"
#include "support/recorder.hpp"

namespace test::direct {
namespace {

/// `next` has the pattern of `a`.
template <class T>
void set_values(auto& a, const plain_matrix<T>& next) {
  const auto other = next.in_space();
  kernels::copy(exec(), other.values(), a.values());
}

/// Three rows, with this on the diagonal at both ends. Unless it is zero, other units make it 1.
template <class T>
plain_matrix<T> chain_with_ends(double end) {
  const T diagonal = scalar<T>(end), one{1};
  return {3, {{{0, diagonal}, {1, one}}, {{0, one}, {2, one}}, {{1, one}, {2, diagonal}}}};
}

}  // namespace

TEST_CASE("a solve does not fail for pivots that were chosen for other values", "[direct]") {
  using T = any_scalar;
  constexpr std::int64_t n = 200, m = n / 2;
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    // The steps of an interior-point method, in which the diagonal spreads.
    const auto links = tidied(untidy<T>(m, n, 6, seed));
    const list<double> sides = random_values<double>(n, seed);
    const auto system_for = [&](double spread) {
      plain_matrix<T> a{n + m, {}};
      for (const double side : sides)
        a.rows.push_back({{std::ssize(a.rows), scalar<T>(side > -0.3 ? 1 / spread : spread)}});
      a.rows.resize(n + m);
      const auto link = [&](std::int64_t i, std::int64_t j, T value) {
        a.rows[static_cast<std::size_t>(n + i)].emplace_back(j, std::real(value));
        a.rows[static_cast<std::size_t>(j)].emplace_back(n + i, std::real(value));
      };
      for_each_entry(links, link);
      for (std::int64_t i = 0; i < m; ++i) link(i, i, 2);
      return a;
    };
    auto a = system_for(1).in_space();
    kernels::direct_solver solver(exec(), a);
    for (int digits = 1; digits < std::numeric_limits<real_t<T>>::digits10 / 2 + 2; ++digits) {
      const auto next = system_for(std::pow(10, digits));
      set_values(a, next);
      vector<T> x(exec(), "x", n + m);
      CAPTURE(seed, digits);
      CHECK(solver.solve(exec(), upload(consistent_right_side(next)), x).converged());
      CHECK(solver.info().negative == m);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("the scales of a singular matrix make no later one singular", "[direct]",
                        scalars) {
  using T = TestType;
  auto a = chain_with_ends<T>(0).in_space();
  kernels::direct_solver solver(exec(), a);
  CHECK(solver.info().zero == 1);
  const auto regular =
      chain_with_ends<T>(std::numeric_limits<real_t<T>>::epsilon() / 16).in_space();
  kernels::copy(exec(), regular.values(), a.values());
  solver.update_values(exec());
  const kernels::factor_info info = solver.info();
  CHECK(list<std::int64_t>{info.positive, info.negative, info.zero} == list<std::int64_t>{2, 1, 0});
}

TEST_CASE("a true zero pivot does not excuse a false one in a solve", "[direct]") {
  using T = any_scalar;
  const auto beside_floating = [](double end) {
    plain_matrix<T> a = floating<T>("grid5-4");
    for (auto row : chain_with_ends<T>(end).rows) {
      for (auto& entry : row) entry.first += 16;
      a.rows.push_back(row);
    }
    a.cols += 3;
    return a;
  };
  auto a = beside_floating(0).in_space();
  kernels::direct_solver solver(exec(), a);
  set_values(a, beside_floating(std::numeric_limits<real_t<T>>::epsilon() / 16));
  list<T> b(19);
  b[16] = 1;
  vector<T> x(exec(), "x", 19);
  CHECK(solver.solve(exec(), upload(b), x).converged());
  CHECK(solver.info().zero == 1);
}

TEMPLATE_LIST_TEST_CASE("old pivots do not change the inertia beside an eigenvalue", "[direct]",
                        scalars) {
  using T = TestType;
  const double offset = sizeof(real_t<T>) == 4 ? 1e-3 : 4e-8;
  for (const std::int64_t side : {10, 20, 30}) {
    CAPTURE(side);
    // Its eigenvalues are the sums of two of a free chain's, and side − 1 of them are 4.
    const auto laplacian = floating<T>(("grid5-" + std::to_string(side)).c_str());
    auto a = shifted(laplacian, 4.1).in_space();
    kernels::direct_solver solver(exec(), a);
    set_values(a, shifted(laplacian, 4 + offset));
    solver.update_values(exec());
    CHECK(solver.info().negative == side * side - (side - 1) * (side - 2) / 2);
  }
}

TEMPLATE_LIST_TEST_CASE("a matrix that stays singular keeps its analysis", "[direct]", scalars) {
  using T = TestType;
  // The last constraint repeats the first.
  auto redundant = constrained(hermitian<T>("grid5-12"), 40, 1);
  redundant.rows.push_back(redundant.rows[144]);
  for (const auto& [j, value] : redundant.rows.back())
    redundant.rows[static_cast<std::size_t>(j)].emplace_back(redundant.cols, value);
  ++redundant.cols;
  for (const auto& plain : {floating<T>("grid5-40"), redundant}) {
    for (const auto kind : {kernels::factorization::automatic, kernels::factorization::lu}) {
      CAPTURE(plain.cols, to_string(kind));
      auto a = plain.in_space();
      kernels::direct_solver solver(exec(), a, {.factorization = kind});
      kernels::scal(exec(), 3, a.values());
      const recorder seen;
      solver.update_values(exec());
      CHECK(seen.count(event_kind::allocate) == 0);
      CHECK(solver.info().zero == 1);
    }
  }
}

TEMPLATE_LIST_TEST_CASE("old scales do not hide an enclosed flow's constant pressure", "[direct]",
                        scalars) {
  using T = TestType;
  constexpr std::int64_t side = 14, cells = side * side;
  const auto flow = [](double viscosity) {
    plain_matrix<T> a{cells, list<typename plain_matrix<T>::row>(cells)};
    const list<double> weights = random_values<double>(2 * cells, 1);
    for_each_entry(floating<T>("grid5-14"), [&](std::int64_t i, std::int64_t j, T) {
      if (j >= i) return;
      const std::int64_t face = a.cols++;
      const T friction = scalar<T>(viscosity * (3 + weights.data()[face - cells]));
      a.rows.push_back({{j, T{-1}}, {i, T{1}}, {face, friction}});
      a.rows.data()[j].emplace_back(face, T{-1});
      a.rows.data()[i].emplace_back(face, T{1});
    });
    return a;
  };
  for (const double viscosity : {1e-2, 1e-3, 1e-6}) {
    CAPTURE(viscosity);
    auto a = flow(1).in_space();
    kernels::direct_solver solver(exec(), a);
    set_values(a, flow(viscosity));
    solver.update_values(exec());
    CHECK(solver.info().zero == 1);
  }
}

}  // namespace test::direct
