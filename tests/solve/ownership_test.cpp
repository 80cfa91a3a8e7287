// Plans, preconditioners and solvers can be moved about, and notice when their matrix is gone.
#include "solve/solvers.hpp"

namespace test::solvers {
namespace {

using owned_matrix = decltype(generated<T>("").in_space());
using owned_plan = decltype(kernels::spmv_plan(exec(), std::declval<owned_matrix&>()));

constexpr const char* matrix_is_gone = "has been replaced or destroyed";

/// A·x = 12 has x = 12 / factor.
owned_matrix multiple_of_identity(double factor) {
  const T entry = scalar<T>(factor);
  return from_dense<T>({{entry, 0}, {0, entry}}).in_space();
}

struct whole_system {
  explicit whole_system(double factor)
      : a(multiple_of_identity(factor)),
        plan(exec(), a),
        m(kernels::ilu(exec(), a)),
        method(kernels::gmres(exec(), plan, m, to_tolerance())) {}

  owned_matrix a;
  owned_plan plan;
  kernels::preconditioner<T, space> m;
  solver method;
};

bool finds(solver& method, double expected) {
  const auto found = solved(method, {12, 12});
  return found.converged() && is_near(found.x[0], expected);
}

}  // namespace

TEST_CASE("a solver stays with its own matrix through a swap, a growth and an erase", "[solve]") {
  whole_system first(2), second(3);
  std::swap(first, second);
  CHECK(finds(first.method, 4));
  CHECK(finds(second.method, 6));

  std::vector<whole_system> systems;
  for (const double factor : {2, 3, 4}) systems.emplace_back(factor);
  CHECK(finds(systems[0].method, 6));
  systems.erase(systems.begin());
  CHECK(finds(systems[0].method, 4));
  CHECK(finds(systems[1].method, 3));

  // The members are still those that the solver follows.
  kernels::scal(exec(), 2, systems[0].a.values());
  CHECK(finds(systems[0].method, 2));
  systems[0].plan = owned_plan(exec(), systems[1].a);
  CHECK(finds(systems[0].method, 3));
}

TEST_CASE("a solver keeps the plan and the preconditioner that went out of scope", "[solve]") {
  const owned_matrix a = multiple_of_identity(2);
  solver returned = [&]() -> solver {
    const kernels::spmv_plan plan(exec(), a);
    const kernels::amg m(exec(), a);
    return kernels::gmres(exec(), plan, m.in_mode(exec(), kernels::mode::adjoint), to_tolerance());
  }();
  CHECK(finds(returned, 6));
  solver named = kernels::make_solver(exec(), kernels::spmv_plan(exec(), a));
  CHECK(finds(named, 6));
}

TEST_CASE("a solver follows what is assigned to its preconditioner, unless that was moved in",
          "[solve]") {
  const auto a = hermitian<T>("grid5-12").in_space();
  const kernels::spmv_plan plan(exec(), a);
  kernels::preconditioner<T, space> shared = kernels::jacobi(exec(), a);
  kernels::preconditioner<T, space> given = kernels::jacobi(exec(), a);
  kernels::cg following(exec(), plan, shared, to_tolerance());
  kernels::cg keeping(exec(), plan, std::move(given), to_tolerance());
  shared = kernels::amg(exec(), a);
  given = kernels::amg(exec(), a);
  CHECK(following.describe_preconditioner() == shared.describe());
  check_contains(keeping.describe_preconditioner(), "jacobi");
  const list<T> b = random_values<T>(144, 1);
  CHECK(solved(following, b).iterations < solved(keeping, b).iterations);

  const owned_matrix small = multiple_of_identity(2);
  shared = kernels::ilu(exec(), small);
  check_refused("replaced by one of 2", [&] { return solved(following, b); });
}

TEST_CASE("a solver whose plan is overwritten by another solver's does not take that matrix",
          "[solve]") {
  whole_system first(2), second(3);
  first.plan = std::move(second.plan);
  check_refused("overwritten by one that another solver uses", [&] { finds(first.method, 6); });
  CHECK(finds(second.method, 4));
}

TEST_CASE("a solver whose matrix is a preconditioner does not follow an erase", "[solve]") {
  const owned_matrix a = multiple_of_identity(2), b = multiple_of_identity(3);
  std::vector<kernels::jacobi<T, space>> inverses;
  inverses.reserve(2);
  for (const owned_matrix* each : {&a, &b}) inverses.emplace_back(exec(), *each);
  solver first = kernels::gmres(exec(), inverses[0], to_tolerance());
  CHECK(finds(first, 24));
  inverses.erase(inverses.begin());
  check_refused("as `erase` from a vector does", [&] { finds(first, 24); });

  // Once such a solver is gone, others follow again.
  solver other = kernels::cg(exec(), owned_plan(exec(), b), inverses[0], to_tolerance());
  static_cast<void>(kernels::gmres(exec(), inverses[0]));
  inverses[0] = kernels::jacobi(exec(), a);
  CHECK(finds(other, 4));
}

TEST_CASE("a solver whose plan is erased from a vector does not take the next one's matrix",
          "[solve]") {
  const owned_matrix a = multiple_of_identity(2), b = multiple_of_identity(3);
  const auto check_erase = [&](const auto& plan_for) {
    std::vector<decltype(plan_for(a))> plans;
    plans.reserve(3);
    for (const owned_matrix* each : {&a, &b, &a}) plans.push_back(plan_for(*each));
    solver first = kernels::gmres(exec(), plans[0], to_tolerance());
    solver last = kernels::gmres(exec(), plans[2], to_tolerance());
    const double expected = std::real(solved(last, {12, 12}).x[0]);
    plans.erase(plans.begin());
    check_refused("as `erase` from a vector does", [&] { finds(first, expected); });
    CHECK(finds(last, expected));

    // A plan that is moved in for the same matrix leaves no doubt.
    auto again = plan_for(a);
    plans[1] = std::move(again);
    CHECK(finds(last, expected));
    plans[1] = plan_for(b);
    CHECK(solved(last, {12, 12}).converged());
    CHECK_FALSE(finds(last, expected));

    // A function that cannot elide its result's move still returns a new plan.
    const auto chosen = [&](bool takes_a) {
      auto of_a = plan_for(a), of_b = plan_for(b);
      if (takes_a) return of_a;
      return of_b;
    };
    plans[1] = chosen(true);
    CHECK(finds(last, expected));

    plans[1] = std::move(again);  // NOLINT(bugprone-use-after-move): it holds no plan
    check_refused("was overwritten", [&] { finds(last, expected); });
  };
  check_erase([](const owned_matrix& m) { return kernels::spmv_plan(exec(), m); });
  check_erase([](const owned_matrix& m) {
    return kernels::triangular_plan(exec(), kernels::triangle::lower, m);
  });
}

TEST_CASE("whatever was made from a matrix refuses to work once that is replaced", "[solve]") {
  owned_matrix a = multiple_of_identity(2);
  const owned_matrix other = multiple_of_identity(3);
  const vector<T> x = upload<T>({1, 1});
  vector<T> y = upload<T>({0, 0});
  list<std::function<void()>> uses;
  const auto keep = [&](auto made, auto use) {
    uses.push_back([kept = std::make_shared<decltype(made)>(std::move(made)), use] { use(*kept); });
  };
  const auto update = [](auto& object) { object.update_values(exec()); };
  const auto apply = [&](auto& object) { object.apply(exec(), x, y); };
  const auto keep_twice = [&](const auto& make) { keep(make(), update), keep(make(), apply); };

  keep_twice([&] { return kernels::spmv_plan(exec(), a.view()); });
  keep_twice([&] { return kernels::triangular_plan(exec(), kernels::triangle::lower, a); });
  for (const std::string& name : algebraic_preconditioners())
    keep_twice([&] { return make_preconditioner(exec(), a, {{"preconditioner", name}}); });
  keep_twice([&] { return make_solver(exec(), kernels::spmv_plan(exec(), a)); });
  keep_twice([&] {
    return kernels::cg(exec(), kernels::spmv_plan(exec(), other), kernels::jacobi(exec(), a));
  });
  keep(kernels::add_plan(exec(), 1, other, 1, a), update);
  keep(kernels::transpose_plan(exec(), a), update);
  keep(kernels::spgemm_plan(exec(), a, other), update);
  keep(kernels::jacobi_spgemm_plan(exec(), 1, x, other, a), update);
  keep(kernels::triple_product_plan(exec(), a, other), update);

  owned_matrix moved = std::move(a);
  for (const auto& use : uses) CHECK_NOTHROW(use());
  moved = kernels::add(exec(), 1, moved, 1, other);
  for (const auto& use : uses) check_refused(matrix_is_gone, use);
}

TEST_CASE("a plan notices the end of any array that its view lies in", "[solve]") {
  const owned_matrix a = multiple_of_identity(2);
  vector<T> store = upload<T>({9, 4, 4});
  const kernels::csr_view<const T, space, owned_matrix::index_type, owned_matrix::offset_type> view(
      2, 2, 2, a.row_offsets().data(), a.column_indices().data(), store.data() + 1);
  solver method = make_solver(exec(), kernels::spmv_plan(exec(), view));
  CHECK(finds(method, 3));
  store = {};
  check_refused(matrix_is_gone, [&] { finds(method, 3); });
}

template <class Matrix, class View = decltype(std::declval<const Matrix&>().view())>
constexpr bool only_lasting_converts =
    std::is_convertible_v<const Matrix&, View> && !std::is_convertible_v<Matrix, View>;
static_assert(only_lasting_converts<kernels::csr_matrix<T, space>> &&
              only_lasting_converts<kernels::bsr_matrix<T, space>> &&
              only_lasting_converts<kernels::csc_matrix<T, space>> &&
              only_lasting_converts<kernels::coo_matrix<T, space>>);

}  // namespace test::solvers
