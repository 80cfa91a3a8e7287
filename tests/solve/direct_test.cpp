// The direct solver's calls and options, on matrices whose pivots give no trouble.
#include <numeric>

#include "support/factored.hpp"
#include "support/recorder.hpp"
#include "support/scaled_systems.hpp"

namespace test::direct {
namespace {

using kernels::direct_solver;
using kernels::factorization;
using kernels::fill_ordering;
using T = any_scalar;

/// One of each kind of factors, with fronts of several panels.
template <class Scalar>
list<plain_matrix<Scalar>> of_each_kind(const char* name = "grid7-11") {
  return {hermitian<Scalar>(name), shifted(hermitian<Scalar>(name), 2), unsymmetric<Scalar>(name)};
}

template <class Scalar>
list<Scalar> solved_by(kernels::linear_solver<Scalar, space>& solver, const list<Scalar>& b,
                       const space::exec& on = exec()) {
  vector<Scalar> x = upload(list<Scalar>(b.size(), nan<Scalar>));
  CHECK(solver.solve(on, upload(b), x).converged());
  return download(on, x);
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("the kind of factors follows the matrix", "[direct]", covering_types) {
  using Scalar = typename TestType::scalar;
  list<factorization> kinds;
  for (const auto& a : of_each_kind<Scalar>()) {
    kinds.push_back(check_solved<Scalar, TestType>(a).factorization);
    CHECK(check_solved<Scalar, TestType>(a, {.factorization = factorization::lu}).factorization ==
          factorization::lu);
  }
  CHECK(kinds ==
        list<factorization>{factorization::cholesky, factorization::ldlt, factorization::lu});
}

TEMPLATE_LIST_TEST_CASE("a substitution alone solves, in every mode and for several columns",
                        "[direct]", scalars) {
  for (const auto& plain : of_each_kind<TestType>()) {
    const auto a = plain.in_space();
    const direct_solver solver(exec(), a);
    const std::int64_t n = a.rows();
    constexpr std::int64_t columns = 6;
    const list<TestType> given = random_values<TestType>(n * columns, 2);
    const vector<TestType> stored = upload(given);
    const kernels::matrix_view<const TestType, space> b(stored.data(), n, columns);
    for (const mode how : all_modes) {
      CAPTURE(static_cast<int>(how), to_string(solver.info().factorization));
      const exact_matrix used = in_mode(how, plain);
      // Its rows lie together, and those of b do not.
      kernels::matrix<TestType, space> by_rows(exec(), "x", columns, n);
      const auto x = by_rows.view().transposed();
      const auto check_columns = [&](double most) {
        for (std::int64_t j = 0; j < columns; ++j) {
          CHECK(backward_error(used, widened(download(b.column(j))),
                               widened(download(x.column(j)))) <= most);
        }
      };
      solver.apply(exec(), how, b, x);
      check_columns(sizeof(real_t<TestType>) == 4 ? 0.05 : 1e-9);
      for (const auto& result : solver.in_mode(exec(), how).solve(exec(), b, x))
        CHECK((result.backward_error > 0 && result.backward_error <= at_rounding<TestType>));
      check_columns(at_rounding<TestType>);
    }
  }
}

TEST_CASE("small systems have their known solutions", "[direct]") {
  const auto x_of = [](const plain_matrix<T>& a, const list<T>& b) {
    const auto found = factor_and_solve(a, b);
    CHECK(found.converged());
    return widened(found.x);
  };
  CHECK(x_of({}, {}).empty());
  CHECK(distance(x_of({1, {{{0, 1}, {0, 2}, {0, 3}}}}, {12}), {2}) <= at_rounding<T>);
  CHECK(distance(x_of({2, {{{1, 1}, {0, 2}}, {{1, 4}}}}, {4, 8}), {1, 2}) <= at_rounding<T>);
  CHECK(distance(x_of(from_dense<T>({{0, 1}, {4, 0}}), {3, 8}), {2, 3}) <= at_rounding<T>);
  CHECK(distance(x_of(from_dense<T>({{0, 2}, {2, 0}}), {6, 4}), {2, 3}) <= at_rounding<T>);
  CHECK(distance(x_of(from_dense<T>({{-2, 1}, {1, -2}}), {scalar<T>(3e-30), 0}),
                 {-2e-30L, -1e-30L}) <= 1e-6);
  CHECK(x_of(hermitian<T>("grid5-3"), list<T>(9)) == list<exact>(9));
}

TEST_CASE("graphs of every shape are solved in every ordering", "[direct]") {
  for (const auto& a :
       {hermitian<T>("grid5-40"), generated<T>("elastic-5"), generated<T>("circuit-10"),
        generated<T>("rmat-9"), shifted(arrow<T>(700), 40), disordered(unsymmetric<T>("mesh-8")),
        chain_with_unit_rows<T>(600, 1).a}) {
    for (const auto ordering : {fill_ordering::automatic, fill_ordering::nested_dissection,
                                fill_ordering::minimum_degree, fill_ordering::natural}) {
      CAPTURE(static_cast<int>(ordering));
      check_solved(a, {.ordering = ordering});
    }
  }
}

TEST_CASE("the caller's order decides the fill, and is checked", "[direct]") {
  constexpr std::int64_t n = 300;
  const auto plain = shifted(arrow<T>(n), 40);
  const auto a = plain.in_space();
  list<any_index> order(n);
  std::iota(order.rbegin(), order.rend(), 0);
  direct_solver hub_last(exec(), a, upload(order), {});
  const list<T> b = random_values<T>(n, 1);
  CHECK(backward_error(plain, b, solved_by<T>(hub_last, b)) <= at_rounding<T>);
  CHECK(hub_last.info().entries < 4 * n);
  std::ranges::reverse(order);
  CHECK(direct_solver(exec(), a, upload(order), {}).info().entries == n * n);

  const auto use_order = [&] { direct_solver(exec(), a, upload(order), {}); };
  order[5] = 4;
  check_refused("has row 4 twice", use_order);
  order[5] = n;
  check_refused("order[5] is 300", use_order);
  order.pop_back();
  check_refused("the order has 299", use_order);
}

TEST_CASE("a block matrix is factored as its entries are", "[direct]") {
  const auto plain = hermitian<T>("elastic-4");
  const auto blocks = kernels::to_bsr(exec(), plain.in_space(), 3);
  direct_solver solver(exec(), blocks);
  const list<T> b = random_values<T>(plain.cols, 1);
  CHECK(backward_error(plain, b, solved_by<T>(solver, b)) <= at_rounding<T>);
}

TEST_CASE("the factors' bits repeat, at any thread count and in any partition", "[direct]") {
  for (const auto& plain : of_each_kind<T>("grid27-12")) {
    const auto a = plain.in_space();
    const list<T> b = random_values<T>(plain.cols, 1);
    const auto result_on = [&](const space::exec& on) {
      vector<T> x = upload(b);
      direct_solver(on, a).apply(on, x, x);
      return download(on, x);
    };
    const list<T> expected = result_on(exec());
    CHECK((result_on(exec()) == expected));
    if constexpr (on_host) {
      for (const int threads : {1, 5}) CHECK((result_on(space::exec(threads)) == expected));
    }
    for (const auto& part : kernels::partition_space(exec(), 1, on_host ? 1 : 15))
      CHECK((result_on(part) == expected));
  }
}

TEST_CASE("new values are factored without an allocation, as by a new solver", "[direct]") {
  for (const auto& plain : of_each_kind<T>()) {
    auto a = plain.in_space();
    const list<T> b = random_values<T>(plain.cols, 1);
    direct_solver kept(exec(), a);
    kernels::shift_diagonal(exec(), scalar<T>(0.01), a);
    {
      const recorder seen;
      kept.update_values(exec());
      CHECK(seen.count(event_kind::allocate) == 0);
    }
    direct_solver fresh(exec(), a);
    CHECK((solved_by<T>(kept, b) == solved_by<T>(fresh, b)));
    kernels::scal(exec(), -3, a.values());
    CHECK(backward_error(download_matrix(a), b, solved_by<T>(kept, b)) <= at_rounding<T>);
  }
}

TEST_CASE("new values may need factors of another kind", "[direct]") {
  const auto kinds = of_each_kind<T>("grid5-20");
  auto a = kinds[0].in_space();
  direct_solver solver(exec(), a);
  const list<T> b = random_values<T>(400, 1);
  for (const auto& [next, kind] :
       {std::pair{kinds[1], factorization::ldlt}, {kinds[2], factorization::lu}}) {
    const auto other = next.in_space();
    kernels::copy(exec(), other.values(), a.values());
    solver.update_values(exec());
    CHECK(solver.info().factorization == kind);
    CHECK(backward_error(next, b, solved_by<T>(solver, b)) <= at_rounding<T>);
  }
}

TEST_CASE("the analysis tells the cost, and what would not fit is refused with it", "[direct]") {
  const auto a = hermitian<T>("grid7-11").in_space();
  const kernels::factor_cost cost = kernels::cost_of_factors(exec(), a);
  const direct_solver solver(exec(), a, {.memory_limit = cost.bytes});
  CHECK((cost.entries == solver.info().entries && cost.flops == solver.info().flops));
  CHECK(cost.bytes > cost.entries * std::int64_t{sizeof(T)});
  CHECK(std::cmp_greater(solver.workspace_bytes(), cost.bytes));
  const std::string refusal = message_of<kernels::allocation_error>(
      [&] { direct_solver(exec(), a, {.memory_limit = cost.bytes - 1}); });
  check_contains(refusal, std::to_string(cost.entries) + " entries");
  check_contains(refusal, std::to_string(cost.bytes) + " bytes");

  // With the hub first, the factors are dense, and larger than any machine.
  constexpr std::int64_t n = 1'000'000;
  const auto hub_first = shifted(arrow<T>(n), 40).in_space();
  const kernels::direct_options as_given{.ordering = fill_ordering::natural};
  CHECK(kernels::cost_of_factors(exec(), hub_first, as_given).entries == n * n);
  check_refused<kernels::allocation_error>("(1000000000000 entries",
                                           [&] { direct_solver(exec(), hub_first, as_given); });
}

TEMPLATE_LIST_TEST_CASE("factors in float are refined to the matrix's precision", "[direct]",
                        scalars) {
  using single = std::conditional_t<is_complex<TestType>, std::complex<float>, float>;
  for (const auto& a : of_each_kind<TestType>()) {
    if constexpr (!kernels::is_built_scalar<single>) {
      check_refused("KERNELS_SCALARS", [&] { check_solved(a, {.float_factors = true}); });
    } else if constexpr (std::is_same_v<single, TestType>) {
      CHECK(check_solved(a, {.float_factors = true}).bytes == check_solved(a).bytes);
    } else {
      // Float holds neither these entries nor their right-hand side.
      const auto huge =
          known_system<TestType>(a).scaled(list<double>(a.rows.size(), 1e100), false).a;
      CHECK(check_solved(huge, {.float_factors = true}).bytes < check_solved(huge).bytes * 4 / 5);
    }
  }
}

TEST_CASE("the direct solver names what it cannot take", "[direct]") {
  const auto general = unsymmetric<T>("grid5-4").in_space();
  check_refused("row 0 and column 1", [&] {
    direct_solver(exec(), general, {.factorization = factorization::cholesky});
  });
  const auto wide = untidy<T>(3, 4, 2, 1).in_space();
  check_refused("square", [&] { direct_solver(exec(), wide); });
  check_refused("refinement_steps",
                [&] { direct_solver(exec(), general, {.refinement_steps = -1}); });
  direct_solver solver(exec(), general);
  vector<T> x(exec(), "x", 16), short_x(exec(), "x", 15);
  check_refused("15", [&] { (void)solver.solve(exec(), x, short_x); });
  check_refused("overlap", [&] { (void)solver.solve(exec(), x, x); });
  check_refused("no factors", [&] {
    kernels::info_of_factors(kernels::gmres(exec(), kernels::spmv_plan(exec(), general)));
  });

  const auto with_nan = factor_and_solve(from_dense<T>({{1, 0}, {nan<T>, 1}}), {1, 1});
  CHECK(with_nan.status == solve_status::non_finite);
  check_contains(with_nan.hint, "row 1 and column 0");
  CHECK(factor_and_solve(from_dense<T>({{1, 0}, {1, 1}}), {inf<T>, 1}).status ==
        solve_status::non_finite);
}

TEST_CASE("the factors precondition a nearby matrix, and are in the catalogue", "[direct]") {
  const auto a = unsymmetric<T>("grid5-20").in_space();
  const auto nearby = shifted(unsymmetric<T>("grid5-20"), 0.02).in_space();
  const kernels::spmv_plan plan(exec(), nearby);
  const vector<T> b = upload(random_values<T>(400, 1));
  const auto iterations_of = [&](auto&& solver) {
    vector<T> x(exec(), "x", 400);
    const auto result = solver.solve(exec(), b, x);
    CHECK(result.converged());
    return result.iterations;
  };
  const kernels::solver_options options{.tolerance = reachable<T>, .use_cuda_graph = uses_graph()};
  CHECK(iterations_of(kernels::gmres(exec(), plan, direct_solver(exec(), a), options)) <= 7);
  CHECK(iterations_of(kernels::make_solver(exec(), plan, {"gmres", "direct", options})) == 1);

  list<std::string> steps;
  double share = 0;
  kernels::solver_settings settings{{"solver", "direct"}, {"direct.ordering", "natural"}};
  settings.monitor = [&](const kernels::setup_progress& now) {
    if (steps.empty() || steps.back() != now.step) steps.emplace_back(now.step);
    share = now.share;
  };
  auto by_name = kernels::make_solver(exec(), plan, settings);
  CHECK(iterations_of(by_name) <= 2);
  CHECK((steps == list<std::string>{"ordering", "factoring"} && share == 1));
  CHECK(kernels::info_of_factors(by_name).entries ==
        kernels::cost_of_factors(exec(), nearby, {.ordering = fill_ordering::natural}).entries);
}

TEMPLATE_LIST_TEST_CASE("a GPU's largest fronts go to cuBLAS", "[.][large_fronts]", scalars) {
  for (const auto& a : of_each_kind<TestType>("grid27-48")) check_solved(a);
}

}  // namespace test::direct
