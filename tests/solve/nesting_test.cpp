// Everything that maps vectors to vectors is one kind of operator, a solver too.
#include "solve/solvers.hpp"

namespace test::solvers {
namespace {

constexpr kernels::mode every_mode[] = {kernels::mode::plain, kernels::mode::transposed,
                                        kernels::mode::adjoint, kernels::mode::conjugated};

/// Applies it in that mode to two columns at once, and returns the second.
template <class S>
list<S> second_of_two(const kernels::linear_operator<S, space>& what, kernels::mode how,
                      const list<S>& x) {
  kernels::matrix<S, space> in(exec(), "in", std::ssize(x), 2, kernels::layout::row_major);
  kernels::matrix<S, space> out(exec(), "out", std::ssize(x), 2);
  kernels::fill(exec(), in, 1);
  kernels::fill(exec(), out, nan<S>);
  kernels::copy(exec(), upload(x), in.view().column(1));
  what.apply(exec(), how, in, out);
  return download(kernels::copy_to<space>(exec(), out.view().column(1)));
}

struct forwarder {
  static constexpr bool has_modes = true;
  const kernels::ilu<T, space>* to;
  template <class... Arguments>
  void apply(const Arguments&... arguments) const {
    to->apply(arguments...);
  }
};

/// It would compile a call with a mode, too, until its body is looked at.
struct plan_forwarder {
  const op* to;
  template <class... Arguments>
  auto apply(const Arguments&... arguments) const {
    return forward_plain(*to, arguments...);
  }
  static void forward_plain(const op& a, const space::exec& on, op::input x, op::output y) {
    a.apply(on, x, y);
  }
};

template <class S>
struct matrix_owner {
  decltype(from_dense<S>({}).in_space()) a = from_dense<S>({{2}}).in_space();
};

/// A caller's class, derived from one of the library's.
template <class Base, class S = typename Base::value_type>
struct counting : matrix_owner<S>, Base {
  template <class Make>
  counting(const Make& make, int& updates) : Base(make(this->a)), count(&updates) {}
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method)
  void update_values(const space::exec& on) {
    ++*count;
    Base::update_values(on);
  }
  int* count;
};

}  // namespace

TEMPLATE_LIST_TEST_CASE("plans, preconditioners and solvers apply to columns in every mode",
                        "[solve]", scalars) {
  using S = TestType;
  // Of a triangle, the triangular plan, ILU and a solver are all the inverse.
  const plain_matrix<S> lower = from_dense<S>({{scalar<S>(2, 1), 0, 0},
                                               {scalar<S>(1, -1), scalar<S>(3, 0.5), 0},
                                               {scalar<S>(-1, 2), 1, scalar<S>(4, -1)}});
  const auto a = lower.in_space();
  const list<S> x{scalar<S>(1, 2), scalar<S>(-2, 1), 3};
  const kernels::spmv_plan plan(exec(), a);
  list<kernels::linear_operator<S, space>> inverses{
      kernels::triangular_plan(exec(), kernels::triangle::lower, a), kernels::ilu(exec(), a),
      kernels::gmres(exec(), plan, kernels::jacobi(exec(), a), {.tolerance = reachable<S> / 10}),
      make_preconditioner(exec(), a,
                          {{"preconditioner", "solver"}, {"inner.tolerance", reachable<S> / 10}})};
  if (kernels::is_built_scalar<kernels::detail::single_t<S>>) {
    inverses.emplace_back(
        make_solver(exec(), plan, {{"refine_from_float", true}, {"tolerance", reachable<S> / 10}}));
  }
  for (const kernels::mode how : every_mode) {
    CAPTURE(static_cast<int>(how));
    const exact_matrix in_its_mode = in_mode(how, download_matrix(a));
    const list<exact> product = times(in_its_mode, widened(x));
    const kernels::linear_operator<S, space> times_a(plan);
    CHECK(distance(widened(second_of_two(times_a, how, x)), product) <= reachable<S>);
    CHECK(distance(widened(applied(times_a.in_mode(exec(), how), x)), product) <= reachable<S>);
    for (const auto& inverse : inverses) {
      CAPTURE(inverse.describe());
      const auto prepared = inverse.in_mode(exec(), how);
      for (const list<S>& y : {second_of_two(inverse, how, x), applied(prepared, x)})
        CHECK(distance(times(in_its_mode, widened(y)), widened(x)) <= reachable<S>);
      CHECK(distance(times(widened(download_matrix(a)), widened(second_of_two(prepared, how, x))),
                     widened(x)) <= reachable<S>);
    }
  }
}

TEST_CASE("a caller's operator has the modes that it implements, and checked shapes", "[solve]") {
  const auto a = unsymmetric<T>("grid5-4").in_space();
  const list<T> x = random_values<T>(16, 1);
  const kernels::ilu factors(exec(), a);
  CHECK(second_of_two(op(16, forwarder{&factors}), kernels::mode::transposed, x) ==
        applied(factors.in_mode(exec(), kernels::mode::transposed), x));
  const op shared(factors), plain_only(16, plan_forwarder{&shared});
  check_refused("only the plain mode", [&] { plain_only.in_mode(exec(), kernels::mode::adjoint); });
  CHECK(second_of_two(plain_only, kernels::mode::plain, x) == applied(factors, x));
  check_refused("only the plain mode",
                [&] { return second_of_two(plain_only, kernels::mode::transposed, x); });
  check_refused("A is 16 x 16, but x is 1 x 1", [&] { return applied<T>(plain_only, {1}); });
}

TEMPLATE_LIST_TEST_CASE("a temporary that derives from a library class is kept whole", "[solve]",
                        scalars) {
  using S = TestType;
  const auto a = from_dense<S>({{2}}).in_space();
  const kernels::spmv_plan plan(exec(), a);
  int updates = 0;
  const auto check = [&](kernels::linear_solver<S, space> outer) {
    updates = 0;
    outer.update_values(exec());
    CHECK(updates == 1);
    CHECK(is_near(applied<S>(outer, {6})[0], 3));
  };
  const auto jacobi = [](const auto& own) { return kernels::jacobi(exec(), own); };
  check(kernels::cg(exec(), plan, counting<kernels::jacobi<S, space>>(jacobi, updates)));
  using single = kernels::detail::single_t<S>;
  if constexpr (kernels::is_built_scalar<single>) {
    const auto cg = [](const auto& own) {
      return kernels::cg(exec(), kernels::spmv_plan(exec(), own));
    };
    check(kernels::iterative_refinement(exec(), plan,
                                        counting<kernels::cg<single, space>>(cg, updates)));
  }
}

TEST_CASE("a solver preconditions another, by object or by settings", "[solve]") {
  auto a = hermitian<T>("grid5-30").in_space();
  const list<T> b = random_values<T>(900, 1);
  const kernels::spmv_plan plan(exec(), a);
  const kernels::solver_settings outer{{"tolerance", reachable<T>},
                                       {"use_cuda_graph", uses_graph()}};
  const kernels::solver_settings inner{{"solver", "cg"},
                                       {"preconditioner", "ic"},
                                       {"tolerance", 0.05},
                                       {"use_cuda_graph", uses_graph()}};
  solver nested = make_solver(exec(), plan, inner);
  solver by_object = make_solver(exec(), op(plan), nested, outer);
  kernels::solver_settings both = outer;
  both.set("preconditioner", "solver").set("inner", inner);
  solver by_settings = make_solver(exec(), plan, both);
  check_contains(by_object.describe(), "fgmres");
  check_contains(by_settings.describe_preconditioner(), "cg: ");
  for (int round = 0; round < 2; ++round) {
    const auto found = solved(by_settings, b);
    CHECK(found.converged());
    CHECK(found.iterations <= 8);
    CHECK(distance(times(widened(download_matrix(a)), widened(found.x)), widened(b)) <=
          1.01 * reachable<T>);
    CHECK((solved(by_object, b).x == found.x));
    kernels::shift_diagonal(exec(), 1, a);
  }

  both.set("inner", {{"solver", "auto"}, {"preconditioner", "solver"}, {"inner", inner}});
  CHECK(solved(make_solver(exec(), plan, both), b).converged());

  nested = kernels::fgmres(exec(), plan, nested, to_tolerance());
  check_contains(nested.describe_preconditioner(), "cg: ");
  CHECK(solved(nested, b).converged());
}

TEST_CASE("a solver as an operator starts from zero, and passes NaN on", "[solve]") {
  const auto a = from_dense<T>({{2, 0}, {0, 4}}).in_space();
  const kernels::cg inverse(exec(), kernels::spmv_plan(exec(), a), to_tolerance());
  CHECK(is_near(applied<T>(inverse, {2, 2})[1], 0.5));
  CHECK_FALSE(all_finite(applied<T>(inverse, {2, nan<T>})));
  kernels::matrix<T, space> columns(exec(), "b", 2, 2), solutions(exec(), "x", 2, 2);
  kernels::fill(exec(), columns, 2);
  inverse.apply(exec(), columns, solutions);
  CHECK(is_near(download(solutions.view().column(1))[1], 0.5));
  vector<T> x = upload<T>({2, 2});
  check_refused("overlap", [&] { inverse.apply(exec(), x, x); });
  CHECK(download(x) == list<T>{2, 2});
}

}  // namespace test::solvers
