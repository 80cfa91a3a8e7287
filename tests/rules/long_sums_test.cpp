// A 1 and then many terms that each round away beside it: one running sum loses them all.
#include "rules/trial.hpp"

namespace test::rules {
namespace {

constexpr std::int64_t long_sum_terms = 10'000;

/// The terms in one row, in as many columns or all in one.
struct long_sum {
  explicit long_sum(bool has_one_column) : a{has_one_column ? 1 : long_sum_terms, {{}}} {
    for (std::int64_t k = 0; k < long_sum_terms; ++k) {
      const T term = k == 0 ? T{1} : scalar<T>(0.49 * std::numeric_limits<real_t<T>>::epsilon());
      a.rows[0].emplace_back(has_one_column ? 0 : k, term);
      sum.add(widen(term));
    }
  }
  plain_matrix<T> a;
  bounded_sum sum;
};

}  // namespace

TEST_CASE("a long row is summed within the bound by edits, blocks and triangles", "[rules]") {
  long_sum given(false);
  constexpr std::int64_t n = long_sum_terms;
  const vector<T> ones = upload(list<T>(n + 2, 1));
  vector<T> y(exec(), "y", n + 2);
  vector<real_t<T>> norms(exec(), "norms", n + 2);

  // Row n holds the terms, among rows of the identity.
  plain_matrix<T> plain{n + 2, {}};
  for (std::int64_t i = 0; i < n + 2; ++i) plain.rows.push_back({{i, 1}});
  plain.rows[n] = given.a.rows[0];
  plain.rows[n].emplace_back(n, 0);
  auto a = plain.in_space();
  list<T> b(n + 2, 1);
  b[n] = 0;

  kernels::row_sums(exec(), a, y);
  CHECK(given.sum.admits(download(y)[n]));
  kernels::row_norms(exec(), kernels::norm_kind::one, a, norms);
  CHECK(given.sum.admits(download(norms)[n]));
  kernels::spmv(exec(), 1, kernels::to_bsr(exec(), a, 2), ones, 0, y);
  CHECK(given.sum.admits(download(y)[n]));
  const kernels::triangular_plan lower(exec(), kernels::triangle::lower, a,
                                       {.diagonal = kernels::diagonal_kind::unit});
  CHECK(given.sum.admits(-applied(lower, b)[n]));

  list<any_index> fixed;
  for (any_index i = 0; i < n; ++i) fixed.push_back(i);
  y = upload(b);
  kernels::impose_dirichlet(exec(), upload(fixed), ones.view().slice(0, n), a, y);
  CHECK(given.sum.admits(-download(y)[n]));
}

TEST_CASE("many duplicates of one entry add within the bound", "[rules]") {
  const long_sum given(true);
  const auto a = given.a.in_space();
  const auto entry = [](const auto& matrix) { return download(matrix.values()).at(0); };
  CHECK(given.sum.admits(entry(kernels::sort_and_merge(exec(), a))));
  CHECK(given.sum.admits(entry(kernels::transpose(exec(), a))));
  CHECK(given.sum.admits(entry(kernels::add(exec(), 1, a, 0, a))));
  vector<T> d(exec(), "d", 1);
  kernels::get_diagonal(exec(), a, d);
  CHECK(given.sum.admits(download(d)[0]));
  CHECK(given.sum.admits(T{1} / applied(kernels::ilu(exec(), a), list<T>{1})[0]));
  CHECK(given.sum.admits(T{1} / applied(kernels::jacobi(exec(), a), list<T>{1})[0]));
}

}  // namespace test::rules
