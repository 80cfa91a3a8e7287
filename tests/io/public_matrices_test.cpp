// Real matrices against SciPy's values. KERNELS_TEST_MATRICES names a folder that holds them and
// their expected.tsv.
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>

#include "support/one_call.hpp"
#include "support/runner.hpp"

namespace test {
namespace {

using record = std::map<std::string, std::string>;

list<record> read_table(const std::string& path) {
  std::ifstream file(path);
  list<std::string> names;
  list<record> records;
  for (std::string line; std::getline(file, line);) {
    std::istringstream stream(line);
    const list<std::string> cells(std::istream_iterator<std::string>(stream), {});
    if (names.empty()) {
      names = cells;
      continue;
    }
    record& next = records.emplace_back();
    for (std::size_t i = 0; i < names.size(); ++i) next[names[i]] = cells.at(i);
  }
  return records;
}

template <class T>
list<T> probe(std::int64_t n) {
  list<T> x;
  for (std::int64_t j = 0; j < n; ++j) x.push_back(scalar<T>(1 + static_cast<double>(j % 7) / 8));
  return x;
}

/// A few rows of watt_2 make up nearly all of b, so a small residual says little about x.
template <class T>
void check_finds_ones(const typename narrowest<T>::template in<space>& a) {
  const kernels::spmv_plan plan(exec(), a);
  const list<T> ones(static_cast<std::size_t>(a.rows()), 1);
  const vector<T> b = upload(applied(plan, ones));
  for (const char* method : {"auto", "bicgstab"}) {
    CAPTURE(method);
    vector<T> x(exec(), "x", a.rows());
    CHECK(kernels::make_solver(exec(), plan, {method, "auto"}).solve(exec(), b, x).converged());
    CHECK(distance(widened(download(x)), widened(ones)) <= 1e-3);
  }
}

template <class T>
void check_solves_for_ones(const plain_matrix<T>& a) {
  const auto matrix = a.in_space();
  vector<T> sums(exec(), "sums", matrix.rows());
  kernels::row_sums(exec(), matrix, sums);
  const list<T> b = download(sums);
  const auto found = solved_at_once(a, b);
  CAPTURE(ways_of(found), found.hint);
  CHECK(found.converged());
  if (matrix.nnz() > 0) CHECK(a.relative_residual(b, found.x) <= 1.01e-8);
}

template <class T>
void check_file(const std::string& path, const record& expected) {
  const auto check_number = [&](const char* name, long double value) {
    CAPTURE(name, value);
    const double wanted = std::stod(expected.at(name));
    CHECK(std::abs(value - wanted) <= 1e-11 * wanted);
  };
  using types = narrowest<T>;
  const auto host =
      kernels::read_matrix_market<T, typename types::index, typename types::offset>(path);
  check_number("rows", host.rows());
  check_number("cols", host.cols());
  check_number("nnz", host.nnz());

  const plain_matrix<T> plain = to_plain(host);
  const auto a = kernels::copy_to<space>(exec(), host);
  check_number("frobenius", kernels::nrm2(exec(), a.values()));
  const vector<T> x = upload(probe<T>(a.cols()));
  vector<T> direct(exec(), "direct", a.rows());
  vector<T> b(exec(), "b", a.rows());
  const kernels::spmv_plan plan(exec(), a);
  kernels::spmv(exec(), 1, a, x, 0, direct);
  plan.apply(exec(), x, b);
  check_number("norm_ax", kernels::nrm2(exec(), direct));
  check_number("norm_ax", kernels::nrm2(exec(), b));
  const vector<T> w = upload(probe<T>(a.rows()));
  vector<T> transposed(exec(), "transposed", a.cols());
  kernels::spmv(exec(), kernels::mode::transposed, 1, a, w, 0, transposed);
  check_number("norm_atw", kernels::nrm2(exec(), transposed));
  kernels::fill(exec(), transposed, nan<T>);
  kernels::spmv_plan(exec(), a, {.mode = kernels::mode::transposed}).apply(exec(), w, transposed);
  check_number("norm_atw", kernels::nrm2(exec(), transposed));
  const auto aat = kernels::spgemm(exec(), kernels::mode::plain, kernels::mode::transposed, a, a);
  check_number("nnz_aat", aat.nnz());
  CHECK(difference(merged(product_terms(widened(plain), in_mode(kernels::mode::transposed, plain))),
                   aat) == "");
  check_solves_for_ones(plain);
  if (a.rows() != a.cols()) return;

  for (const char* method : {"cg", "minres", "bicgstab", "gmres", "chebyshev"}) {
    vector<T> found(exec(), "found", a.rows());
    const auto outcome =
        kernels::make_solver(exec(), plan, {method, "auto", {.max_iterations = 300}})
            .solve(exec(), b, found);
    const double residual = plain.relative_residual(download(b), download(found));
    CAPTURE(method, residual, outcome.relative_residual);
    const bool scaled_decided = outcome.converged() != (residual <= 1e-8);
    CHECK(std::abs(outcome.relative_residual -
                   (scaled_decided ? outcome.scaled_residual : residual)) <
          1e-3 * residual + 1e-14);
    CHECK((!outcome.converged() || outcome.scaled_residual <= 1e-8));
    CHECK(outcome.converged() == (outcome.relative_residual <= 1e-8));
  }
  CHECK(factor_and_solve(plain, download(b)).error <= at_rounding<T>);
  if (path.ends_with("/watt_2.mtx")) check_finds_ones<T>(a);
  if (expected.at("spd") != "yes") return;

  vector<T> solution(exec(), "solution", a.rows());
  const auto result =
      kernels::cg(exec(), plan, kernels::jacobi(exec(), a)).solve(exec(), b, solution);
  CHECK(result.converged());
  CHECK(plain.relative_residual(download(b), download(solution)) <= 1.001e-8);

  // The recorded counts are for the plain residual alone.
  kernels::fill(exec(), solution, 0);
  const kernels::solver_options plain_test{.tolerance = 0,
                                           .absolute_tolerance = 1e-8 * kernels::nrm2(exec(), b)};
  const auto iterations =
      static_cast<double>(kernels::cg(exec(), plan, kernels::jacobi(exec(), a), plain_test)
                              .solve(exec(), b, solution)
                              .iterations);
  CAPTURE(iterations, result.iterations);
  CHECK(std::abs(iterations / std::stod(expected.at("cg_iterations")) - 1) <= 0.1);
  CHECK(static_cast<double>(result.iterations) <= 1.5 * iterations);

  kernels::fill(exec(), solution, 0);
  const auto by_multigrid =
      kernels::cg(exec(), plan, kernels::amg(exec(), a)).solve(exec(), b, solution);
  CHECK(by_multigrid.converged());
  CHECK(by_multigrid.iterations <= result.iterations);
  CHECK(plain.relative_residual(download(b), download(solution)) <= 1.001e-8);

  // The inertia proves the second set, so it is a reference for the first.
  const std::int64_t count = std::min<std::int64_t>(10, a.rows());
  const auto lowest = kernels::lowest_eigenpairs(exec(), a, count);
  const auto proved = kernels::lowest_eigenpairs(exec(), a, count, {{"solver", "direct"}});
  REQUIRE((lowest.converged() && proved.is_proved_complete));
  for (std::size_t j = 0; j < proved.values.size(); ++j)
    CHECK(std::abs(lowest.values[j] - proved.values[j]) <= 1e-8 * proved.values[j]);
}

template <class T>
void check_if_built(const std::string& path, const record& expected) {
  if constexpr (kernels::is_built_scalar<T>) {
    check_file<T>(path, expected);
  } else {
    WARN("not checked, for its scalar type was not built: " << path);
  }
}

}  // namespace

TEST_CASE("public matrices read, multiply and solve as in SciPy", "[.][matrices]") {
  const char* folder = std::getenv("KERNELS_TEST_MATRICES");  // NOLINT(concurrency-mt-unsafe)
  if (folder == nullptr) skip("KERNELS_TEST_MATRICES is not set");
  const list<record> table = read_table(std::string(folder) + "/expected.tsv");
  REQUIRE_FALSE(table.empty());
  for (const record& expected : table) {
    const std::string path = std::string(folder) + "/" + expected.at("file");
    CAPTURE(path);
    const auto header = kernels::matrix_market_reader(path).header();
    CHECK(to_string(header.field) == expected.at("field"));
    CHECK(to_string(header.symmetry) == expected.at("symmetry"));
    if (header.field == kernels::matrix_market_field::complex) {
      check_if_built<std::complex<double>>(path, expected);
    } else {
      check_if_built<double>(path, expected);
    }
  }
}

}  // namespace test
