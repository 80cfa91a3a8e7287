// Several right-hand sides, which share their products.
#include <map>

#include "support/one_call.hpp"
#include "support/scaled_systems.hpp"

namespace test::several_columns {
namespace {

/// Random ones, a zero, and one that a single step nearly solves.
template <class T>
list<list<T>> mixed_columns(const plain_matrix<T>& a, int count) {
  list<list<T>> all;
  for (int j = 0; j < count; ++j)
    all.push_back(random_values<T>(a.cols, static_cast<std::uint64_t>(j)));
  all[1] = list<T>(a.rows.size());
  all.back() = consistent_right_side(a);
  return all;
}

template <class T>
void check_as_one_by_one(const plain_matrix<T>& a, kernels::solver_settings settings, int count) {
  const auto matrix = a.in_space();
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                                     with_graph_choice(settings.set("keep_history", true)));
  const auto given = mixed_columns(a, count);
  const auto b = uploaded_columns(given);
  kernels::matrix<T, space> x(exec(), "x", a.cols, count, kernels::layout::row_major);
  const auto results = solver.solve(exec(), b.view(), x.view());
  for (int j = 0; const kernels::solve_result& together : results) {
    CAPTURE(j);
    vector<T> own(exec(), "own", a.cols);
    const auto alone = solver.solve(exec(), b.view().column(j), own);
    CHECK((together.converged() && alone.converged()));
    CHECK(std::abs(together.iterations - alone.iterations) <= 2 + alone.iterations / 8);
    CHECK(std::ssize(together.history) == together.iterations + 1);
    if (j != 1)
      CHECK(distance(widened(download(x.view().column(j))), widened(download(own))) <=
            300 * usual_tolerance<T>);
    ++j;
  }
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("columns that are solved together end as they do alone", "[automatic]",
                        scalars) {
  const auto a = hermitian<TestType>("grid5-24");
  for (const std::string& method : methods()) {
    for (const char* preconditioner : {"none", "jacobi", "amg"}) {
      CAPTURE(method, preconditioner);
      kernels::solver_settings settings{{"solver", method}, {"preconditioner", preconditioner}};
      if (preconditioner == std::string("amg"))
        settings.set("amg.coarsest_rows", 20).set("amg.folded_rows", 1);
      check_as_one_by_one(a, settings, method == "cg" ? 12 : 4);
    }
  }
}

TEST_CASE("columns are solved together on badly scaled rows, and in blocks", "[automatic]") {
  using T = any_scalar;
  const auto a = grid_with_penalty<T>(1e6).a;
  for (const char* method : {"cg", "gmres", "bicgstab"}) {
    CAPTURE(method);
    check_as_one_by_one(a, {{"solver", method}, {"preconditioner", "ilu"}}, 5);
  }
  check_as_one_by_one(shifted(generated<T>("elastic-6"), -1),
                      {{"solver", "cg"},
                       {"preconditioner", "amg"},
                       {"block_size", 3},
                       {"amg.coarsest_rows", 20},
                       {"amg.folded_rows", 1}},
                      9);
}

TEST_CASE("eight columns take far fewer products than eight solves, and each can be stopped",
          "[automatic]") {
  using T = any_scalar;
  const auto a = generated<T>("grid5-30");
  const auto matrix = a.in_space();
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), matrix),
                                     {{"solver", "cg"},
                                      {"preconditioner", "amg"},
                                      {"amg.coarsest_rows", 20},
                                      {"use_cuda_graph", false}});
  auto given = mixed_columns(a, 8);
  given[1] = given[0];
  const auto b = uploaded_columns(given);
  kernels::matrix<T, space> x(exec(), "x", a.cols, 8);
  const auto launches_of_cycles = [&](std::int64_t count) {
    kernels::fill(exec(), x, T{});
    std::int64_t launches = 0;
    const kernels::profiling_hook hook([&](const kernels::profiling_event& event) {
      launches += event.kind == kernels::event_kind::kernel && event.label == "amg" ? 1 : 0;
    });
    CHECK(
        solver
            .solve(exec(), b.view().block(0, 0, a.cols, count), x.view().block(0, 0, a.cols, count))
            .back()
            .converged());
    return launches;
  };
  CHECK(launches_of_cycles(8) < 3 * launches_of_cycles(1));

  kernels::fill(exec(), x, T{});
  std::map<std::int64_t, std::int64_t> calls;
  const auto results =
      solver.solve(exec(), b.view(), x.view(), [&](const kernels::solve_progress& now) {
        CHECK(now.iterations == ++calls[now.column]);
        return now.column != 3 || now.iterations < 2;
      });
  for (std::int64_t j = 0; const kernels::solve_result& result : results) {
    CHECK(result.status == (j == 3 ? solve_status::stopped : solve_status::converged));
    CHECK(result.iterations == calls[j++]);
  }
}

}  // namespace test::several_columns
