#include <Eigen/SparseLU>

#include <kernels/adapters/eigen_solver.hpp>

#include "support/one_call.hpp"

namespace test::with_eigen {
namespace {

// Eigen is slow to compile, so one scalar stands for all: a complex one if there is any.
using T = std::tuple_element_t<std::tuple_size_v<scalars> - 1,
                               scalars>;  // NOLINT(readability-identifier-naming)
using index = typename narrowest<T>::offset;
template <int Order = Eigen::ColMajor>
using sparse = Eigen::SparseMatrix<T, Order, index>;
using column = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <int Order = Eigen::ColMajor>
using dense = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Order>;
constexpr int whole = Eigen::Lower | Eigen::Upper;

sparse<> from(const plain_matrix<T>& given) {
  sparse<> a(std::ssize(given.rows), given.cols);
  for (std::int64_t i = 0; const auto& row : given.rows) {
    for (const auto& [j, value] : row) a.coeffRef(i, j) += value;
    ++i;
  }
  a.makeCompressed();
  return a;
}

template <class A, class B, class X>
bool solves(const A& a, const B& b, const X& x) {
  return (b - a * x).norm() <= 2 * usual_tolerance<T> * b.norm();
}

}  // namespace

TEST_CASE("Eigen's dense types keep their strides", "[adapters]") {
  const kernels::host_exec host;
  const dense<> a = dense<>::Random(6, 5);
  const dense<Eigen::RowMajor> b = dense<>::Random(5, 4);
  dense<> c = dense<>::Zero(8, 8), expected = c;
  kernels::gemm(host, T{1}, a, b, T{}, c.block(1, 2, 6, 4));
  expected.block(1, 2, 6, 4) = a * b;
  kernels::gemv(host, T{1}, a.transpose(), a.col(1), T{}, c.row(7).head(5));
  expected.row(7).head(5) = a.transpose() * a.col(1);
  kernels::axpy(host, 2, a.diagonal(), Eigen::Map<column, 0, Eigen::InnerStride<8>>(c.data(), 5));
  expected.row(0).head(5) += T{2} * a.diagonal();
  CHECK(c.isApprox(expected));
  CHECK(kernels::view_of(c.col(3)).data() == &c(0, 3));

  dense<> back(5, 4);
  kernels::copy(kernels::copy_to<space>(b), back);
  CHECK(back == b);
}

TEST_CASE("Eigen's sparse matrices serve plans and multigrid in either order", "[adapters]") {
  const kernels::host_exec host;
  const sparse<> a = from(unsymmetric<T>("grid5-12"));
  const sparse<Eigen::RowMajor> by_rows = a;
  const column b = column::Random(a.rows());
  const auto check = [&](const auto& matrix) {
    const auto view = kernels::view_of(matrix);
    CHECK(view.values().data() == matrix.valuePtr());
    column x = column::Zero(b.size());
    kernels::gmres solver(host, kernels::spmv_plan(host, view), kernels::amg(host, view));
    CHECK(solver.solve(host, b, x).converged());
    CHECK(solves(matrix, b, x));
  };
  check(a);
  check(by_rows);
  check(a.transpose());
  check(Eigen::Map<const sparse<>>(a.rows(), a.cols(), a.nonZeros(), a.outerIndexPtr(),
                                   a.innerIndexPtr(), a.valuePtr()));

  sparse<> open = a;
  open.insert(0, 100) = 1;
  check_refused("makeCompressed", [&] { kernels::view_of(open); });
  check_refused("a block", [&] { kernels::view_of(a.middleCols(3, 4)); });
}

TEST_CASE("SparseSolver stands in for Eigen's solvers", "[adapters]") {
  sparse<> a = from(unsymmetric<T>("grid5-40"));
  const dense<> b = dense<>::Random(a.rows(), 2);
  kernels::SparseSolver<sparse<>, whole, space> solver(exec());
  solver.settings() = with_graph_choice({});
  solver.analyzePattern(a).factorize(a);
  REQUIRE(solver.info() == Eigen::Success);
  const dense<> x = solver.solve(b);
  CHECK((solver.info() == Eigen::Success && solves(a, b, x)));
  CHECK((solver.iterations() > 1 && solver.error() <= usual_tolerance<T>));
  CHECK(solves(a, b.col(0), solver.solveWithGuess(b.col(0), x.col(0))));
  CHECK(solver.iterations() == 0);

  // New values, and then a new pattern.
  for (int change = 0; change < 2; ++change) {
    a *= T{3};
    if (change == 1) a.insert(0, 100) = 1;
    column y = b.col(1);
    y = solver.factorize(a).solve(y);
    CHECK(solves(a, b.col(1), y));
  }

  const column cut_short = solver.setMaxIterations(1).solve(b.col(0));
  CHECK((solver.info() == Eigen::NoConvergence && cut_short.allFinite()));
  CHECK(!solver.lastErrorMessage().empty());
  const column rough = solver.setMaxIterations(-1).setTolerance(0.125).solve(b.col(0));
  CHECK((solver.info() == Eigen::Success && !solves(a, b.col(0), rough)));
}

TEST_CASE("SparseDirectSolver reads one triangle, and reports what Eigen's report", "[adapters]") {
  const sparse<> general = from(unsymmetric<T>("grid5-6"));
  const sparse<> hermitian = general + sparse<>(general.adjoint());
  const sparse<> mixed = sparse<>(hermitian.triangularView<Eigen::Lower>()) +
                         sparse<>(general.triangularView<Eigen::StrictlyUpper>());
  const column b = column::Random(general.rows());
  kernels::SparseDirectSolver<sparse<>, Eigen::Lower, space> lower(mixed);
  CHECK(solves(hermitian, b, column(lower.solve(b))));
  const sparse<> inverse = lower.solve(hermitian);
  CHECK(dense<>(inverse).isIdentity(1e-3F));

  kernels::SparseDirectSolver<sparse<>, whole, space> solver(exec());
  sparse<> bad = general;
  bad.col(4) *= T{};
  CHECK(solver.compute(bad).info() == Eigen::NumericalIssue);
  CHECK(Eigen::SparseLU<sparse<>>(bad).info() == Eigen::NumericalIssue);
  check_contains(solver.lastErrorMessage(), "singular");
  sparse<> identity(general.rows(), general.rows());
  identity.setIdentity();
  bad = identity;
  bad.coeffRef(0, 0) = 0;
  bad = solver.compute(bad).solve(identity);
  CHECK(
      (solver.info() == Eigen::NumericalIssue && std::ssize(solver.results()) == identity.cols()));
  bad = general;
  bad.coeffRef(1, 1) = nan<T>;
  CHECK(solver.factorize(bad).info() == Eigen::NumericalIssue);
  CHECK(solver.factorize(general).info() == Eigen::Success);
  CHECK(solves(general, b, column(solver.solve(b))));
  check_refused("b", [&] { return solver.solveWithGuess(b.head(3), b); });

  CHECK(lower.compute(general.leftCols(3)).info() == Eigen::InvalidInput);
  CHECK(column(lower.solve(b)).hasNaN());
}

}  // namespace test::with_eigen
