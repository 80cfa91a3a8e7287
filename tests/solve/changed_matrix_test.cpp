// A solve is for the caller's arrays as they are now.
#include "solve/solvers.hpp"
#include "support/recorder.hpp"
#include "support/scaled_systems.hpp"

namespace test::solvers {

TEST_CASE("a solver follows values that have changed without update_values", "[solve]") {
  using kernels::mode;
  for (const kernels::spmv_options& options :
       list<kernels::spmv_options>{{},
                                   {.mode = mode::transposed},
                                   {.low_memory = true},
                                   {.float_values = true},
                                   {.mode = mode::adjoint, .float_values = true}}) {
    for (const char* name : {"none", "jacobi", "ic", "amg"}) {
      CAPTURE(static_cast<int>(options.mode), options.low_memory, options.float_values, name);
      auto a = hermitian<T>("grid7-8").in_space();
      const list<T> b = random_values<T>(512, 1);
      const kernels::spmv_plan plan(exec(), a, options);
      const kernels::solver_choice choice{"cg", name, to_tolerance()};
      solver kept = kernels::make_solver(exec(), plan, choice);
      for (int change = 0; change < 2; ++change) {
        kernels::scal(exec(), -2, a.values());
        const auto found = solved(kept, b);
        CHECK(found.converged());
        const exact_matrix now = in_mode(options.mode, download_matrix(a));
        CHECK(distance(times(now, widened(found.x)), widened(b)) <= 1.01 * reachable<T>);
        const kernels::spmv_plan fresh(exec(), a, options);
        CHECK(found.iterations ==
              solved(kernels::make_solver(exec(), fresh, choice), b).iterations);
      }
    }
  }
}

TEST_CASE("a solver sees boundary values that were imposed after it was made", "[solve]") {
  auto a = chain_between<T>(40, 1, 1, -1).a.in_space();  // singular so far
  vector<T> b(exec(), "b", 40), x(exec(), "x", 40);
  kernels::cg method(exec(), kernels::spmv_plan(exec(), a), kernels::jacobi(exec(), a),
                     to_tolerance());
  kernels::impose_dirichlet(exec(), upload<any_index>({0, 39}), upload<T>({1, 40}), a, b);
  CHECK(method.solve(exec(), b, x).converged());
  CHECK(chain_with_unit_rows<T>(40, 1).error_of(download(x)) <= 1000 * reachable<T>);
}

TEST_CASE("a solver sees boundary values in a matrix that its plan has packed", "[solve]") {
  auto a = hermitian<T>("grid7-16").in_space();
  vector<T> b = upload(random_values<T>(4096, 1)), x(exec(), "x", 4096);
  kernels::cg method(exec(), kernels::spmv_plan(exec(), a), kernels::jacobi(exec(), a),
                     to_tolerance());
  kernels::impose_dirichlet(exec(), upload<any_index>({0, 2000}), upload<T>({3, -5}), a, b);
  CHECK(method.solve(exec(), b, x).converged());
  const list<T> found = download(x);
  CHECK(distance(widened<T>({found[0], found[2000]}), {3, -5}) <= 100 * reachable<T>);
  CHECK(distance(times(widened(download_matrix(a)), widened(found)), widened(download(b))) <=
        1.01 * reachable<T>);
}

TEST_CASE("a preconditioner is refreshed only when an update was missed", "[solve]") {
  struct counting_identity {
    int updates = 0;
    static std::int64_t rows() { return 144; }
    static std::int64_t cols() { return 144; }
    static void apply(const space::exec& on, op::input x, op::output y) { kernels::copy(on, x, y); }
    void update_values(const space::exec& /*on*/) { ++updates; }
  };
  auto a = hermitian<T>("grid5-12").in_space();
  const list<T> b = random_values<T>(144, 1);
  kernels::spmv_plan plan(exec(), a);
  counting_identity first, second;
  kernels::cg<T, space> one(exec(), plan, first, to_tolerance()),
      two(exec(), plan, second, to_tolerance());
  const auto updates_after_solving = [&] {
    for (solver* each : list<solver*>{&one, &two})
      CHECK(download_matrix(a).relative_residual(b, solved(*each, b).x) <= 1.01 * reachable<T>);
    return list<int>{first.updates, second.updates};
  };
  CHECK(updates_after_solving() == list<int>{0, 0});
  kernels::shift_diagonal(exec(), 1, a);
  plan.update_values(exec());
  CHECK(updates_after_solving() == list<int>{0, 0});
  kernels::shift_diagonal(exec(), 1, a);
  one.update_values(exec());
  CHECK(updates_after_solving() == list<int>{1, 0});
  kernels::shift_diagonal(exec(), 1, a);
  CHECK(updates_after_solving() == list<int>{2, 1});

  plan.update_values(exec());
  kernels::shift_diagonal(exec(), 1, a);  // too late for that update
  updates_after_solving();
}

TEST_CASE("solvers that share a preconditioner make up for a missed update once", "[solve]") {
  auto a = hermitian<T>("grid5-12").in_space();
  const vector<T> b = upload(random_values<T>(144, 1));
  vector<T> x(exec(), "x", 144);
  const kernels::spmv_plan plan(exec(), a);
  const kernels::ilut m(exec(), a);
  kernels::gmres one(exec(), plan, m, to_tolerance());
  kernels::gmres two(exec(), plan, m.in_mode(exec(), kernels::mode::plain), to_tolerance());
  const auto refreshes = [&](solver& with) {  // for which threshold ILU allocates
    const recorder seen;
    CHECK(with.solve(exec(), b, x).converged());
    return std::ranges::count(seen.events(), "ilut", &recorder::entry::name) > 0 &&
           seen.count(event_kind::free) > 0;
  };
  kernels::shift_diagonal(exec(), 1, a);
  CHECK(refreshes(one));
  CHECK_FALSE(refreshes(two));
  kernels::shift_diagonal(exec(), 1, a);
  CHECK(refreshes(two));
  CHECK_FALSE(refreshes(one));
}

TEST_CASE("a solver notices a change of any one value", "[solve]") {
  auto a = hermitian<T>("grid5-100").in_space();
  const kernels::spmv_plan plan(exec(), a);
  kernels::cg method(exec(), plan, {.max_iterations = 0});
  const list<T> ones(10000, 1);
  for (const std::int64_t k :
       {std::int64_t{0}, std::int64_t{255}, std::int64_t{16384}, a.nnz() - 1}) {
    const list<T> before = applied(plan, ones);
    kernels::scal(exec(), -1, a.values().slice(k, 1));
    solved(method, ones);
    CHECK((applied(plan, ones) != before));
  }
}

TEST_CASE("a solver refuses a pattern that has changed, and leaves x alone", "[solve]") {
  const plain_matrix<T> plain = hermitian<T>("grid5-12");
  plain_matrix<T> reordered = plain, moved = plain;
  std::ranges::reverse(reordered.rows[70]);
  moved.rows[71].insert(moved.rows[71].begin(), moved.rows[70].back());
  moved.rows[70].pop_back();
  for (const plain_matrix<T>& other : {reordered, moved}) {
    auto a = plain.in_space();
    kernels::cg method(exec(), kernels::spmv_plan(exec(), a), to_tolerance());
    const auto changed = other.in_space();
    kernels::copy(exec(), changed.row_offsets(), a.row_offsets());
    kernels::copy(exec(), changed.column_indices(), a.column_indices());
    kernels::copy(exec(), changed.values(), a.values());
    const vector<T> b = upload(list<T>(144, 1));
    vector<T> x = upload(list<T>(144, 3));
    check_refused("make a new plan", [&] { return method.solve(exec(), b, x); });
    check_refused("make a new plan", [&] { method.update_values(exec()); });
    CHECK(download(x) == list<T>(144, 3));
  }
}

TEST_CASE("a solver refuses a second call while it is in one", "[solve]") {
  const auto a = hermitian<T>("grid5-12").in_space();
  const list<T> b = random_values<T>(144, 1);
  kernels::cg method(exec(), kernels::spmv_plan(exec(), a), to_tolerance());
  check_refused("in another call", [&] {
    return solved(method, b, [&](auto /*now*/) { return solved(method, b).converged(); });
  });
  CHECK(solved(method, b).converged());
}

}  // namespace test::solvers
