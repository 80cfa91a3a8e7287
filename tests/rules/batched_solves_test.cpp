// The small cases that the large solvers pass, as members of a batch.
#include "rules/trial.hpp"

namespace test::rules {
namespace {

struct member_solution : kernels::member_result {
  list<T> x;
};

member_solution solve_as_member(const std::string& method, const plain_matrix<T>& plain,
                                const list<T>& b, const list<T>& guess, std::int64_t limit = 1000) {
  const auto a = plain.in_space();
  const vector<T> side = upload(b);
  vector<T> x = upload(guess);
  vector<kernels::member_result> result(exec(), "result", 1);
  const kernels::batch_solver_options options{
      .tolerance = reachable<T>,
      .max_iterations = limit,
      .preconditioner = kernels::batch_preconditioner::none};
  if (method == "cg") kernels::batched::cg(exec(), a, a.values(), side, x, result, options);
  if (method == "gmres") kernels::batched::gmres(exec(), a, a.values(), side, x, result, options);
  if (method == "bicgstab")
    kernels::batched::bicgstab(exec(), a, a.values(), side, x, result, options);
  return {download(result)[0], download(x)};
}

}  // namespace

TEST_CASE("a member of a batch may be solved already, singular or tiny", "[rules]") {
  for (const std::string method : {"cg", "bicgstab", "gmres"}) {
    CAPTURE(method);
    const auto solved = solve_as_member(method, from_dense<T>({{2, 0}, {0, 5}}), {2, 10}, {1, 2});
    CHECK((solved.converged() && solved.iterations == 0 && solved.x == list<T>{1, 2}));

    const auto neumann = from_dense<T>({{1, -1, 0}, {-1, 2, -1}, {0, -1, 1}});
    CHECK(solve_as_member(method, neumann, {-1, 0, 1}, {0, 0, 0}).converged());
    const auto none = solve_as_member(method, neumann, {1, 0, 0}, {0, 0, 0});
    CHECK((!none.converged() && all_finite(none.x)));
    CHECK(none.relative_residual >= 0.577);

    const auto tiny =
        solve_as_member(method, from_dense<T>({{-2, 1}, {1, -2}}), {scalar<T>(3e-30), 0}, {0, 0});
    CHECK((tiny.converged() && is_near(tiny.x[0], -2e-30) && is_near(tiny.x[1], -1e-30)));
  }
}

TEST_CASE("a member that stops early returns its progress", "[rules]") {
  const auto a = from_dense<T>({{1, 0, 0}, {0, 2, 0}, {0, 0, 3}});
  const auto cg = solve_as_member("cg", a, {1, 1, 1}, {0, 0, 0}, 1);
  CHECK((cg.status == solve_status::iteration_limit && is_near(cg.relative_residual, 0.408248)));
  const auto gmres = solve_as_member("gmres", a, {1, 1, 1}, {0, 0, 0}, 1);
  CHECK(is_near(gmres.relative_residual, 0.377964));
  for (const T entry : gmres.x) CHECK(is_near(entry, 3.0 / 7));
}

}  // namespace test::rules
