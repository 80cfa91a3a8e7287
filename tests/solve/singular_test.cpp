// Iterations on singular matrices: with a null space that is given, and without.
#include <numeric>

#include "support/one_call.hpp"

namespace test::singular {
namespace {

template <class T>
exact mean_of(const list<T>& x) {
  const list<exact> wide = widened(x);
  return std::accumulate(wide.begin(), wide.end(), exact{}) / static_cast<long double>(x.size());
}

/// A Laplacian with random weights, whose entries have six digits and whose rows sum to `excess`
/// in the mean.
plain_matrix<double> rounded_laplacian(double excess) {
  auto a = floating<double>("grid5-30");
  const list<double> weights = random_values<double>(a.cols, 1);
  const auto rounded = [](double value) { return std::round(value * 1e5) / 1e5; };
  for (std::size_t i = 0; i < a.rows.size(); ++i) {
    double sum = 0;
    for (auto& [j, value] : a.rows[i]) {
      const double weight = 1.5 + weights[i] * weights[static_cast<std::size_t>(j)];
      sum += std::cmp_equal(i, j) ? 0 : weight;
      value = -rounded(weight);
    }
    for (auto& [j, value] : a.rows[i]) value = std::cmp_equal(i, j) ? rounded(sum) + excess : value;
  }
  return a;
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("a null space is projected out of b and of x", "[automatic]", scalars) {
  using T = TestType;
  const auto a = floating<T>("grid5-34");
  const list<T> in_range = consistent_right_side(a);
  list<T> b = in_range;
  for (T& entry : b) entry += T{1};
  const auto twice_constant =
      uploaded_columns<T>({list<T>(b.size(), scalar<T>(2, 1)), list<T>(b.size(), T{1})});
  hints_for<T> hints;
  hints.null_space = twice_constant;
  for (const auto& [method, preconditioner] : {std::pair{"auto", "auto"},
                                               {"cg", "none"},
                                               {"cg", "jacobi"},
                                               {"minres", "amg"},
                                               {"gmres", "amg"},
                                               {"direct", "none"}}) {
    CAPTURE(method, preconditioner);
    const auto found =
        solved_at_once(a, b, {{"solver", method}, {"preconditioner", preconditioner}}, hints);
    CHECK(found.converged());
    CHECK(a.relative_residual(in_range, found.x) <= 1.1 * usual_tolerance<T>);
    CHECK(std::abs(mean_of(found.x)) <= usual_tolerance<T>);

    const auto matrix = a.in_space();
    auto adjoint =
        kernels::make_solver(
            exec(), kernels::spmv_plan(exec(), matrix),
            with_graph_choice({{"solver", method}, {"preconditioner", preconditioner}}), hints)
            .in_mode(exec(), kernels::mode::adjoint);
    vector<T> x(exec(), "x", a.cols);
    CHECK(adjoint.solve(exec(), upload(b), x).converged());
    CHECK(a.relative_residual(in_range, download(x)) <= 1.1 * usual_tolerance<T>);
  }
  check_refused("does not annul", [&] { solved_at_once(shifted(a, -0.1), b, {}, hints); });
}

TEST_CASE("a null space of A alone leaves b as it is", "[automatic]") {
  using T = any_scalar;
  auto a = floating<T>("grid5-34");
  for (int i = 0; auto& row : a.rows) {
    for (auto& entry : row) entry.second *= scalar<T>(1 + i % 3);
    ++i;
  }
  const auto constant = uploaded_columns<T>({list<T>(a.rows.size(), T{1})});
  hints_for<T> hints;
  hints.null_space = constant;
  CHECK(std::abs(mean_of(check_solved_at_once(a, {}, hints).x)) <= usual_tolerance<T>);
  CHECK_FALSE(solved_at_once(a, list<T>(a.rows.size(), T{1}),
                             {{"solver", "gmres"}, {"max_iterations", 100}}, hints)
                  .converged());
  const auto matrix = a.in_space();
  const auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix), {}, hints);
  check_refused("adjoint does not annul", [&] { solver.in_mode(exec(), kernels::mode::adjoint); });
}

TEST_CASE("a null space is held against new values", "[automatic]") {
  using T = any_scalar;
  const auto a = floating<T>("grid5-34");
  const auto constant = uploaded_columns<T>({list<T>(a.rows.size(), T{1})});
  hints_for<T> hints;
  hints.null_space = constant;
  auto matrix = a.in_space();
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                                     with_graph_choice({}), hints);
  const auto regular = shifted(a, -1.0).in_space();
  kernels::copy(exec(), regular.values(), matrix.values());
  vector<T> x(exec(), "x", a.cols);
  check_refused("does not annul",
                [&] { (void)solver.solve(exec(), upload(consistent_right_side(a)), x); });
}

#if KERNELS_HAS_DOUBLE
TEST_CASE("CG survives a b that is outside the range by less than the tolerance",
          "[automatic][repetitive]") {
  const auto a = floating<double>("grid5-100");
  for (const double outside : {1e-10, 1e-9, 5e-9}) {
    list<double> b = random_values<double>(a.cols, 1);
    const auto mean = static_cast<double>(mean_of(b).real());
    for (double& entry : b) entry += outside / std::sqrt(3.0) - mean;
    for (const char* preconditioner : {"none", "jacobi", "ic", "amg"}) {
      CAPTURE(outside, preconditioner);
      const auto found =
          solved_at_once(a, b, {{"solver", "cg"}, {"preconditioner", preconditioner}});
      CHECK(a.relative_residual(b, found.x) <= 1.01e-8);
      if (preconditioner == std::string("amg")) CHECK(found.iterations < 40);
    }
  }
}

TEST_CASE("CG survives a Neumann matrix that was saved with six digits", "[automatic]") {
  const auto constant = uploaded_columns<double>({list<double>(900, 1)});
  hints_for<double> hints;
  hints.null_space = constant;
  for (const double excess : {-5e-7, 5e-7}) {
    const auto a = rounded_laplacian(excess);
    list<double> b = random_values<double>(a.cols, 2);
    const auto mean = static_cast<double>(mean_of(b).real());
    for (double& entry : b) entry -= mean;
    for (const char* preconditioner : {"none", "jacobi", "amg"}) {
      CAPTURE(excess, preconditioner);
      const kernels::solver_settings settings{{"solver", "cg"}, {"preconditioner", preconditioner}};
      CHECK(a.relative_residual(b, solved_at_once(a, b, settings).x) <= 1.01e-8);
      CHECK(solved_at_once(a, b, settings, hints).converged());
    }
    CHECK(solved_at_once(a, b, {}, hints).converged());
  }
}
#endif

}  // namespace test::singular
