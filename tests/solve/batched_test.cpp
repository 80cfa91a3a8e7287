#include "support/recorder.hpp"
#include "support/scaled_systems.hpp"

namespace test {
namespace {

constexpr const char* batched_methods[] = {"cg", "bicgstab", "gmres"};

/// Systems with the pattern of the first.
template <class Types, class T = typename Types::scalar>
struct batch_case {
  list<solve_case<T>> members;
  kernels::batch_solver_options options = {.tolerance = reachable<T>, .restart = 10};
  list<kernels::member_result> results = {};
  list<list<T>> x = {};

  void run(const std::string& method) {
    const auto pattern = members.front().a.template in_space<Types>();
    const std::int64_t n = pattern.rows(), count = std::ssize(members);
    list<T> all_values, all_b, guesses(static_cast<std::size_t>(n * count));
    for (std::size_t k = 0; k < members.size(); ++k) {
      for_each_entry(members[k].a, [&](auto, auto, T value) { all_values.push_back(value); });
      all_b.insert(all_b.end(), members[k].b.begin(), members[k].b.end());
      for (std::size_t i = 0; i < members[k].guess.size(); ++i)
        guesses[i * members.size() + k] = members[k].guess[i];
    }
    vector<T> value_list = upload(all_values), b_list = upload(all_b), x_list = upload(guesses);
    using columns = kernels::matrix_view<T, space>;
    const auto values =
        columns::strided(value_list.data(), {pattern.nnz(), count}, {1, pattern.nnz()});
    const auto b = columns::strided(b_list.data(), {n, count}, {1, n});
    const auto by_rows = columns::strided(x_list.data(), {n, count}, {count, 1});
    vector<kernels::member_result> outcomes(exec(), "results", count);
    {
      const recorder seen;
      if (method == "cg")
        kernels::batched::cg(exec(), pattern, values, b, by_rows, outcomes, options);
      if (method == "gmres")
        kernels::batched::gmres(exec(), pattern, values, b, by_rows, outcomes, options);
      if (method == "bicgstab")
        kernels::batched::bicgstab(exec(), pattern, values, b, by_rows, outcomes, options);
      CHECK(seen.count(event_kind::kernel) == 1);
    }
    results = download(outcomes);
    x.clear();
    for (std::int64_t k = 0; k < count; ++k) x.push_back(download(by_rows.column(k)));
  }
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("each member of a batch is solved as it would be alone", "[solve]",
                        covering_types) {
  using T = typename TestType::scalar;
  // The last is too large for a GPU's shared memory.
  for (const char* name : {"grid5-2", "grid7-4", "grid5-32"}) {
    for (const std::string method : batched_methods) {
      CAPTURE(name, method);
      batch_case<TestType> batch;
      const bool has_jacobi = name != std::string("grid7-4");
      if (!has_jacobi) batch.options.preconditioner = kernels::batch_preconditioner::none;
      auto a = disordered(method == "cg" ? hermitian<T>(name) : unsymmetric<T>(name));
      for (std::uint64_t k = 0; k < 5; ++k) {
        for (auto& [j, value] : a.rows[k % 4]) value *= std::cmp_equal(j, k % 4) ? T{3} : T{1};
        batch.members.push_back({a,
                                 random_values<T>(a.cols, k),
                                 method,
                                 has_jacobi ? "jacobi" : "none",
                                 {.tolerance = reachable<T>, .restart = 10},
                                 random_values<T>(a.cols, k + 9)});
      }
      batch.run(method);
      for (std::size_t k = 0; k < 5; ++k) {
        const solve_case<T>& member = batch.members[k];
        CHECK(batch.results[k].converged());
        CHECK(std::abs(member.a.relative_residual(member.b, batch.x[k]) -
                       batch.results[k].relative_residual) <= 0.02 * reachable<T>);
        CHECK(batch.results[k].relative_residual <= reachable<T>);
        CHECK(std::abs(batch.results[k].iterations - member.run().iterations) <= 2);
      }
    }
  }
}

TEST_CASE("each member of a batch has its own status", "[solve]") {
  using T = any_scalar;
  for (const std::string method : batched_methods) {
    CAPTURE(method);
    batch_case<any_types> batch;
    const auto add = [&](const list<T>& entries, const list<T>& b, T guess = {}) {
      batch.members.push_back({{3, {{{0, entries[0]}}, {{1, entries[1]}}, {{2, entries[2]}}}},
                               b,
                               method,
                               "",
                               {},
                               list<T>(3, guess)});
    };
    add({2, 2, 2}, {2, 4, 6});
    add({4, 0, 0}, {1, 1, 1});
    add({1, 2, 3}, {1, nan<T>, 1});
    add({1, 2, 3}, {1, 1, 1});
    add({1, 2, 3}, {0, 0, 0}, 1);
    batch.run(method);
    CHECK(distance(widened(batch.x[0]), {1, 2, 3}) < 1e-6);
    CHECK(batch.results[0].singular_row == -1);
    CHECK(batch.results[1].status == solve_status::breakdown);
    CHECK(batch.results[1].singular_row == 1);
    CHECK(batch.results[1].relative_residual == 1);
    CHECK(batch.results[2].status == solve_status::non_finite);
    CHECK((batch.results[3].converged() && batch.results[3].iterations == 1));
    CHECK((batch.results[4].converged() && batch.x[4] == list<T>(3)));

    batch.options.preconditioner = kernels::batch_preconditioner::none;
    batch.options.max_iterations = 1;
    batch.run(method);
    CHECK(batch.results[0].converged());
    CHECK(batch.results[3].status == solve_status::iteration_limit);
    CHECK(batch.results[3].relative_residual < 0.41);
  }
}

TEST_CASE("a large batch may share its values, and its shapes are checked", "[solve]") {
  using T = any_scalar;
  const auto a = from_dense<T>({{2, 1}, {1, 2}}).in_space();
  constexpr std::int64_t count = 70000;
  vector<T> b_list = upload(list<T>(2 * count, 3)), x_list(exec(), "x", 2 * count);
  const auto b = kernels::matrix_view<T, space>::strided(b_list.data(), {2, count}, {1, 2});
  const auto x = kernels::matrix_view<T, space>::strided(x_list.data(), {2, count}, {1, 2});
  vector<kernels::member_result> results(exec(), "results", count);
  kernels::batched::cg(exec(), a, a.values(), b, x, results);
  CHECK((download(x_list) == list<T>(2 * count, 1)));
  CHECK(std::ranges::all_of(download(results), &kernels::member_result::converged));

  check_refused("values is 2 x 70000", [&] { kernels::batched::cg(exec(), a, b, b, x, results); });
  check_refused("overlaps", [&] { kernels::batched::cg(exec(), a, a.values(), b, b, results); });
  check_refused("results", [&] {
    kernels::batched::cg(exec(), a, a.values(), b, x, results.view().slice(0, 3));
  });
  check_refused("restart", [&] {
    kernels::batched::gmres(exec(), a, a.values(), b, x, results, {.restart = 0});
  });
}

TEMPLATE_LIST_TEST_CASE("each member's rows are weighed by their own sizes", "[solve]", scalars) {
  using T = TestType;
  for (const std::string method : batched_methods) {
    list<known_system<T>> systems{grid_with_penalty<T>(1), grid_with_penalty<T>(1e10),
                                  grid_with_penalty<T>(1e30)};
    systems.push_back(systems[0].scaled(factors_within(144, 1e6, true), method == "cg"));
    for (const auto kind :
         {kernels::batch_preconditioner::jacobi, kernels::batch_preconditioner::none}) {
      batch_case<narrowest<T>> batch;
      batch.options.preconditioner = kind;
      for (const auto& system : systems) batch.members.push_back({system.a, system.b});
      batch.run(method);
      for (std::size_t k = 0; k < systems.size(); ++k) {
        CAPTURE(method, static_cast<int>(kind), k);
        CHECK(batch.results[k].converged());
        CHECK(batch.results[k].scaled_residual <= reachable<T>);
        CHECK(systems[k].error_of(batch.x[k]) <= 100 * reachable<T>);
      }
    }
  }
}

}  // namespace test
