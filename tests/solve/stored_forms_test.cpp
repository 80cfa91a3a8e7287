// CSC matrices and halves of symmetric ones, wherever a solver is made.
#include "support/one_call.hpp"

namespace test::stored_forms {
namespace {

template <class T>
plain_matrix<T> half_of(plain_matrix<T> a, bool is_lower) {
  for (std::int64_t i = 0; auto& row : a.rows) {
    std::erase_if(row,
                  [&](const auto& entry) { return is_lower ? entry.first > i : entry.first < i; });
    ++i;
  }
  return a;
}

/// `values` are the caller's, which this doubles.
template <class T, class Stored>
void check_stands_for(const plain_matrix<T>& whole, const Stored& stored,
                      kernels::vector_view<T, space> values) {
  const list<T> b = consistent_right_side(whole);
  list<T> twice = b;
  for (T& entry : twice) entry *= 2;
  vector<T> x(exec(), "x", whole.cols);
  const auto check = [&](const kernels::solve_result& result) {
    CHECK(result.converged());
    CHECK(whole.relative_residual(b, download(x)) <= 1.1 * usual_tolerance<T>);
    kernels::fill(exec(), x, T{});
  };
  const kernels::spmv_plan plan(exec(), stored);
  CHECK(difference(merged(widened(whole)), kernels::to_csr(exec(), plan.matrix())) == "");
  check(kernels::solve(exec(), stored, upload(b), x, with_graph_choice({})));
  kernels::direct_solver factors(exec(), stored);
  CHECK(kernels::cost_of_factors(exec(), stored).entries == factors.info().entries);
  kernels::gmres iteration(exec(), plan, kernels::ilu(exec(), plan.matrix()),
                           {.use_cuda_graph = uses_graph()});
  check(factors.solve(exec(), upload(b), x));
  check(iteration.solve(exec(), upload(b), x));
  kernels::amg cycle(exec(), stored);
  kernels::ilu incomplete(exec(), stored);
  auto named = kernels::make_preconditioner(exec(), stored, {{"preconditioner", "jacobi"}});
  const auto check_as_of_whole_rows = [&] {
    const auto rows = kernels::spmv_plan(exec(), stored);
    CHECK(applied(cycle, b) == applied(kernels::amg(exec(), rows.matrix()), b));
    CHECK(applied(incomplete, b) == applied(kernels::ilu(exec(), rows.matrix()), b));
    CHECK(applied(named, b) == applied(kernels::jacobi(exec(), rows.matrix()), b));
  };
  check_as_of_whole_rows();

  kernels::scal(exec(), T{2}, values);
  cycle.update_values(exec());
  incomplete.update_values(exec());
  named.update_values(exec());
  check_as_of_whole_rows();
  check(factors.solve(exec(), upload(twice), x));
  check(iteration.solve(exec(), upload(twice), x));
  kernels::scal(exec(), T{0.5}, values);
  iteration.update_values(exec());
  check(iteration.solve(exec(), upload(b), x));
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("CSC and halves stand for the whole matrix", "[automatic]", scalars) {
  using T = TestType;
  const auto general = disordered(unsymmetric<T>("grid5-7"));
  auto by_columns = kernels::to_csc(exec(), general.in_space());
  check_stands_for(general, by_columns, by_columns.values());

  auto symmetric = generated<T>("grid5-7");
  for (auto& row : symmetric.rows) {
    for (auto& entry : row) entry.second *= scalar<T>(1, 0.5);
  }
  for (const bool is_lower : {false, true}) {
    CAPTURE(is_lower);
    const auto a = disordered(hermitian<T>("grid5-7"));
    auto rows = half_of(a, is_lower).in_space();
    auto columns = kernels::to_csc(exec(), rows);
    check_stands_for(a, kernels::hermitian_half(rows), rows.values());
    check_stands_for(a, kernels::hermitian_half(columns), columns.values());
    auto half = half_of(symmetric, is_lower).in_space();
    check_stands_for(symmetric, kernels::symmetric_half(half), half.values());
  }
}

TEST_CASE("a half is refused if it is none, has changed its pattern, or is gone", "[automatic]") {
  using T = any_scalar;
  const auto whole = generated<T>("grid5-3").in_space(), wide = from_dense<T>({{1, 2}}).in_space();
  check_refused("different sides of the diagonal",
                [&] { kernels::spmv_plan(exec(), kernels::symmetric_half(whole)); });
  check_refused("not square", [&] { kernels::spmv_plan(exec(), kernels::symmetric_half(wide)); });

  auto half = half_of(generated<T>("grid5-3"), true).in_space();
  auto solver =
      kernels::make_solver(exec(), kernels::spmv_plan(exec(), kernels::symmetric_half(half)));
  vector<T> x(exec(), "x", 9);
  const auto solve = [&] { return solver.solve(exec(), upload(list<T>(9, 1)), x); };
  kernels::copy(exec(), upload<any_index>({1}), half.column_indices().slice(1, 1));
  check_refused("pattern has changed", solve);
  half = {};
  check_refused("replaced or destroyed", solve);
}

}  // namespace test::stored_forms
