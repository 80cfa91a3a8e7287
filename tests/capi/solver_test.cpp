#include "capi/calls.hpp"
#include "support/edge_elements.hpp"

namespace test {
namespace {

template <class T>
struct c_solution : kernels_solve_result {
  c_solution(kernels_exec on, kernels_solver solver, const list<T>& b) : kernels_solve_result{} {
    const vector<T> right = upload(b), left(exec(), "x", right.size());
    succeed(kernels_solver_solve(on, solver, c_vector(right), c_vector(left), this));
    x = download(left);
  }
  list<T> x;
};

TEMPLATE_LIST_TEST_CASE("C's solvers and preconditioners are those of make_solver", "[capi]",
                        covering_types) {
  using T = typename TestType::scalar;
  const c_exec on;
  auto a = hermitian<T>("grid5-20").template in_space<TestType>();
  const list<T> b = random_values<T>(400, 1);
  c_matrix matrix(on, a, 1);
  c_plan plan;
  succeed(kernels_plan_create_spmv(on, matrix, nullptr, &plan.handle));
  kernels_solver_options options = default_options();
  options.tolerance = 1e-4;
  options.use_cuda_graph = uses_graph();

  for (const char* name : {"jacobi", "ilu", "amg"}) {
    CAPTURE(name);
    c_solver named, composed;
    c_preconditioner m;
    c_operator product, inverse;
    succeed(kernels_solver_create(on, plan, nullptr, name, &options, &named.handle));
    succeed(kernels_preconditioner_create(on, matrix, name, nullptr, &m.handle));
    succeed(kernels_operator_from_plan(plan, &product.handle));
    succeed(kernels_operator_from_preconditioner(on, m, KERNELS_PLAIN, &inverse.handle));
    succeed(kernels_solver_create_for_operators(on, product, inverse, "cg", &options,
                                                &composed.handle));
    kernels::scal(exec(), 4, a.values());
    succeed(kernels_preconditioner_update_values(on, m));
    succeed(kernels_solver_update_values(on, named));  // and so the plan

    const kernels::solver_choice choice{
        "cg", name, {.tolerance = 1e-4, .use_cuda_graph = uses_graph()}};
    const auto own = kernels::make_preconditioner(exec(), a, choice);
    const vector<T> in = upload(b), out(exec(), "out", 400);
    succeed(kernels_preconditioner_apply(on, m, KERNELS_PLAIN, c_vector(in), c_vector(out)));
    CHECK(download(out) == applied(own, b));
    const char *of_m = nullptr, *of_solver = nullptr;
    succeed(kernels_preconditioner_describe(m, &of_m));
    succeed(kernels_solver_describe_preconditioner(named, &of_solver));
    CHECK((of_m == own.describe() && of_solver == own.describe()));
    m.reset(), product.reset(), inverse.reset();

    const kernels::spmv_plan own_plan(exec(), a);
    vector<T> x(exec(), "x", 400);
    const auto expected = kernels::make_solver(exec(), own_plan, choice).solve(exec(), in, x);
    for (const c_solver* solver : {&named, &composed}) {
      const c_solution<T> found(on, *solver, b);
      CHECK((found.status == KERNELS_CONVERGED && found.hint == std::string()));
      CHECK(found.iterations == expected.iterations);
      CHECK(found.relative_residual == expected.relative_residual);
      CHECK(found.x == download(x));
    }
  }
}

TEST_CASE("C reaches the direct solver's figures and modes", "[capi]") {
  using T = any_scalar;
  const c_exec on;
  const auto a = from_dense<T>({{0, 1, 0}, {4, 0, 0}, {0, 0, 0}}).in_space();
  const c_matrix matrix(on, a);
  c_plan plan;
  c_solver solver, transposed, iterative;
  succeed(kernels_plan_create_spmv(on, matrix, nullptr, &plan.handle));
  succeed(kernels_solver_create(on, plan, "direct", nullptr, nullptr, &solver.handle));
  kernels_factor_info info;
  succeed(kernels_solver_get_factor_info(solver, &info));
  CHECK((info.factorization == KERNELS_LU && info.zero == 1 && info.singular_row == 2));
  check_contains(info.description, std::to_string(info.entries) + " entries");
  CHECK(c_solution<T>(on, solver, {3, 8, 0}).x == list<T>{2, 3, 0});
  CHECK(c_solution<T>(on, solver, {3, 8, 1}).backward_error == 1);
  check_fails(kernels_solver_in_mode(on, solver, static_cast<kernels_mode>(7), &transposed.handle),
              "mode");
  succeed(kernels_solver_in_mode(on, solver, KERNELS_TRANSPOSED, &transposed.handle));
  solver.reset();
  CHECK(c_solution<T>(on, transposed, {8, 3, 0}).x == list<T>{3, 2, 0});
  succeed(kernels_solver_create(on, plan, "gmres", nullptr, nullptr, &iterative.handle));
  check_fails(kernels_solver_get_factor_info(iterative, &info), "no factors");
}

TEST_CASE("C takes halves, CSC, hints and several columns, and tells the attempts", "[capi]") {
  using T = any_scalar;
  const c_exec on;
  const auto solved = [&](const plain_matrix<T>& plain, int by_columns, kernels_mirroring mirroring,
                          const c_settings& settings, const list<T>& b) {
    const auto a = plain.in_space();
    const c_matrix matrix(on, a);
    const kernels_spmv_options options{sizeof options, KERNELS_PLAIN, 0, 0, by_columns, mirroring};
    c_plan plan;
    c_solver solver;
    succeed(kernels_plan_create_spmv(on, matrix, &options, &plan.handle));
    succeed(kernels_solver_from_settings(on, plan, settings, &solver.handle));
    vector<T> x(exec(), "x", 2 * (by_columns != 0 ? a.rows() : a.cols()));
    kernels_solve_result results[2];
    check_fails(
        kernels_solver_solve_columns(on, solver, 3, c_vector(upload(b)), c_vector(x), results),
        "count is 3");
    succeed(kernels_solver_solve_columns(on, solver, 2, c_vector(upload(b)), c_vector(x), results));
    CHECK((results[0].status == KERNELS_CONVERGED && results[1].status == KERNELS_CONVERGED));
    return std::pair{widened(download(x)), std::string(results[1].attempts)};
  };
  const auto check_is = [](const auto& found, const list<exact>& expected) {
    CHECK(distance(found.first, expected) < 1e-4);
  };
  const auto upper = from_dense<T>({{4, 2}, {0, 5}});
  const auto of_half = solved(upper, 0, KERNELS_SYMMETRIC_HALF, c_settings(), {8, 12, 4, 2});
  check_is(of_half, {1, 2, 1, 0});
  CHECK(of_half.second == "direct, as the matrix is small; converged\n");
  const kernels::solver_settings usual{{"use_cuda_graph", uses_graph()}};
  check_is(
      solved(from_dense<T>({{1, 1}}), 1, KERNELS_NOT_MIRRORED, c_settings(usual), {1, 3, 4, 4}),
      {2, 4});

  const c_settings singular(usual);
  const auto ones = upload<T>({1, 1});
  succeed(kernels_settings_set_null_space(singular, c_vector(ones)));
  check_is(
      solved(from_dense<T>({{1, -1}, {-1, 1}}), 0, KERNELS_NOT_MIRRORED, singular, {0, 2, 3, -1}),
      {-0.5, 0.5, 1, -1});

  const c_settings saddle(kernels::solver_settings(usual).set("preconditioner", "schur"));
  const auto fields = upload<any_index>({0, 1});
  const auto mass = from_dense<T>({{1}}).in_space();
  succeed(kernels_settings_set_fields(saddle, c_vector(fields)));
  succeed(kernels_settings_set_schur_matrix(saddle, c_matrix(on, mass)));
  check_is(solved(upper, 0, KERNELS_SYMMETRIC_HALF, saddle, {8, 12, 4, 2}), {1, 2, 1, 0});
}

TEST_CASE("C's settings make every method of the catalogue", "[capi]") {
  using T = any_scalar;
  const c_exec on;
  const auto a = generated<T>("poisson-8").in_space<any_types>();
  const list<T> b = random_values<T>(512, 1);
  const c_matrix matrix(on, a);
  const kernels::spmv_plan own_plan(exec(), a);
  c_plan plan;
  c_operator product;
  succeed(kernels_plan_create_spmv(on, matrix, nullptr, &plan.handle));
  succeed(kernels_operator_from_plan(plan, &product.handle));
  const auto check_same = [&](kernels_solver solver, auto own) {
    vector<T> x(exec(), "x", 512);
    const auto expected = own.solve(exec(), upload(b), x);
    const c_solution<T> found(on, solver, b);
    CHECK((found.iterations == expected.iterations && found.x == download(x)));
  };
  const kernels::solver_settings brief{{"max_iterations", 3}, {"use_cuda_graph", uses_graph()}};

  for (const kernels::method_info& method : kernels::preconditioner_catalogue()) {
    CAPTURE(method.name);
    if (method.traits.needs_gradient || method.traits.needs_fields) continue;
    const auto own = kernels::solver_settings(brief).set("preconditioner", method.name);
    c_solver solver;
    c_preconditioner m;
    succeed(kernels_solver_from_settings(on, plan, c_settings(own), &solver.handle));
    check_same(solver, make_solver(exec(), own_plan, own));
    const kernels::solver_settings alone{{"preconditioner", method.name}};
    succeed(kernels_preconditioner_from_settings(on, matrix, c_settings(alone), &m.handle));
    const char* text = nullptr;
    succeed(kernels_preconditioner_describe(m, &text));
    CHECK(text == make_preconditioner(exec(), a, alone).describe());
  }

  for (const kernels::method_info& method : kernels::solver_catalogue()) {
    CAPTURE(method.name);
    auto own = kernels::solver_settings(brief).set("solver", method.name);
    if (method.traits.is_direct || method.traits.is_least_squares) {
      c_solver solver;
      succeed(kernels_solver_from_settings(on, plan, c_settings(own), &solver.handle));
      check_same(solver, make_solver(exec(), own_plan, own));
      continue;
    }
    own.sum_across_processes = [](auto /*sums*/) {};
    const c_settings settings(own);
    int sums = 0;
    const auto count = [](void* context, double*, int64_t) {
      return ++*static_cast<int*>(context), 0;
    };
    succeed(kernels_settings_set_sum_across_processes(settings, count, &sums));
    c_solver solver;
    succeed(
        kernels_solver_from_settings_for_operators(on, product, nullptr, settings, &solver.handle));
    check_same(solver, make_solver(exec(), kernels::linear_operator<T, space>(own_plan), own));
    CHECK(sums > 0);
  }

  const auto modes = upload(random_values<T>(1024, 2));
  const auto multigrid = kernels::solver_settings(brief).set("preconditioner", "amg");
  const c_settings settings(multigrid);
  c_solver solver, refused;
  succeed(kernels_settings_set_near_null_space(settings, c_vector(modes)));
  succeed(kernels_solver_from_settings(on, plan, settings, &solver.handle));
  check_same(solver, make_solver(exec(), own_plan, multigrid,
                                 kernels::matrix_view<const T, space>(modes.data(), 512, 2)));
  check_fails(
      kernels_solver_from_settings_for_operators(on, product, nullptr, settings, &refused.handle),
      "no use for the near-null space");
  succeed(kernels_settings_set_near_null_space(settings, c_vector(modes.view().slice(0, 600))));
  check_fails(kernels_solver_from_settings(on, plan, settings, &refused.handle),
              "it has 600 entries");
}

TEST_CASE("C gives ams its gradient and coordinates", "[capi]") {
  using T = any_scalar;
  const c_exec on;
  const edge_system<T> edges(5, 1);
  const auto a = edges.a.in_space<any_types>(), gradient = edges.gradient.in_space<any_types>();
  const auto axes = upload(edges.coordinates);
  const c_matrix matrix(on, a), c_gradient(on, gradient);
  const c_settings settings(kernels::solver_settings{{"preconditioner", "ams"}});
  c_preconditioner m;
  const auto make = [&] {
    return kernels_preconditioner_from_settings(on, matrix, settings, &m.handle);
  };
  check_fails(make(), "needs the discrete gradient");
  succeed(kernels_settings_set_gradient(settings, c_gradient, c_vector(axes.view().slice(0, 300))));
  check_fails(make(), "but have 300");
  succeed(kernels_settings_set_gradient(settings, c_gradient, c_vector(axes)));
  succeed(make());
  const list<T> x = random_values<T>(a.rows(), 1);
  const auto y = upload(x);
  succeed(kernels_preconditioner_apply(on, m, KERNELS_PLAIN, c_vector(y), c_vector(y)));
  const kernels::matrix_view<const real_t<T>, space> nodes(axes.data(), 125, 3,
                                                           kernels::layout::column_major);
  CHECK((download(y) == applied(kernels::ams(exec(), a, gradient, nodes), x)));
}

TEST_CASE("each of C's solver options reaches its namesake", "[capi]") {
  using T = any_scalar;
  const c_exec on;
  const auto a = generated<T>("poisson-8").in_space<any_types>();
  const list<T> b = random_values<T>(512, 1);
  const auto modes = upload(random_values<T>(1024, 2));
  const c_matrix matrix(on, a);
  const kernels::spmv_plan own_plan(exec(), a);
  c_plan plan;
  succeed(kernels_plan_create_spmv(on, matrix, nullptr, &plan.handle));

  kernels_solver_options c = default_options();
  kernels::solver_choice own;
  own.iteration.use_cuda_graph = (c.use_cuda_graph = uses_graph()) != 0;
  own.iteration.max_iterations = c.max_iterations = 5;
  own.iteration.restart = c.restart = 3;
  own.iteration.spectrum = {c.spectrum_lowest = 0.1, c.spectrum_highest = 2.5};
  own.omega = c.omega = 1.4;
  own.block_size = c.block_size = 2;
  own.polynomial = {c.polynomial_steps = 2,
                    {c.polynomial_spectrum_lowest = 0.2, c.polynomial_spectrum_highest = 2.1}};
  own.factors = {c.fill_level = 1,        c.relative_shift = 0.1, c.triangular_sweeps = 3,
                 c.drop_tolerance = 0.02, c.fill_ratio = 1.5,     c.pattern_sweeps = 2};
  own.amg = {.aggregation = kernels::amg_aggregation::plain,
             .cycle = kernels::amg_cycle::w,
             .smoother = kernels::amg_smoother::l1_jacobi,
             .smoothing_steps = c.amg_smoothing_steps = 3,
             .coarsest_rows = c.amg_coarsest_rows = 8,
             .folded_rows = c.amg_folded_rows = 40,
             .float_values = true,
             .strength_threshold = c.amg_strength_threshold = 0.2};
  c.amg_aggregation = KERNELS_AMG_PLAIN;
  c.amg_cycle = KERNELS_AMG_W;
  c.amg_smoother = KERNELS_AMG_L1_JACOBI;
  c.amg_float_values = 1;

  for (const std::string& name : preconditioner_choices()) {
    CAPTURE(name);
    own.solver = name == "jacobi" ? "chebyshev" : "fgmres";
    own.preconditioner = name;
    const kernels::matrix_view<const T, space> vectors(modes.data(), 512, name == "amg" ? 2 : 0);
    c.amg_near_null_space = c_vector(modes.view().slice(0, vectors.size()));
    c_solver solver;
    succeed(kernels_solver_create(on, plan, own.solver.c_str(), name.c_str(), &c, &solver.handle));
    vector<T> x(exec(), "x", 512);
    const auto expected = make_solver(exec(), own_plan, own, vectors).solve(exec(), upload(b), x);
    const c_solution<T> found(on, solver, b);
    CHECK(found.x == download(x));
    CHECK(found.hint == expected.hint);
  }
}

TEST_CASE("C's callbacks apply, watch, sum and fail", "[capi]") {
  using T = any_scalar;
  struct caller {
    vector<T> diagonal = upload(list<T>{1, 2, 3});
    int applications = 0, sums = 0, code = 0;
    list<double> watched{};
  } state;
  const auto apply = [](void* context, kernels_exec lent, kernels_vector x, kernels_vector y) {
    auto& self = *static_cast<caller*>(context);
    ++self.applications;
    if (x.stride != 1 || y.stride != 1) return 9;
    if (self.code == 1) return int{kernels_exec_destroy(lent)};
    return self.code != 0 ? self.code
                          : int{kernels_pointwise_product(lent, c_vector(self.diagonal), x, y)};
  };
  const c_exec on;
  const list<T> b{1, 1, 1};
  kernels_solver_options options = default_options();
  options.tolerance = 1e-5;
  options.sum_context = &state;
  options.sum_across_processes = [](void* context, double*, int64_t) {
    return ++static_cast<caller*>(context)->sums < 0 ? 5 : 0;
  };
  c_operator a;
  c_solver solver;
  succeed(kernels_operator_from_callback(c_type<T>, c_space, 3, apply, &state, 0, &a.handle));
  succeed(kernels_solver_create_for_operators(on, a, nullptr, "cg", &options, &solver.handle));
  CHECK(is_near(c_solution<T>(on, solver, b).x[2], 1.0 / 3));
  CHECK((state.applications > 3 && state.sums > 3));

  succeed(kernels_solver_set_tolerances(solver, 1e-5, 0, 1));
  const c_solution<T> cut(on, solver, b);
  CHECK((cut.status == KERNELS_ITERATION_LIMIT && is_near(cut.relative_residual, 0.40825)));
  for (const auto& [relative, absolute] : {std::pair{0.5, 0.0}, {0.0, 0.8}}) {
    succeed(kernels_solver_set_tolerances(solver, relative, absolute, 100));
    const c_solution<T> loose(on, solver, b);
    CHECK((loose.status == KERNELS_CONVERGED && loose.iterations == 1));
  }
  succeed(kernels_solver_set_tolerances(solver, 1e-5, 0, 100));
  check_fails(kernels_solver_set_tolerances(solver, -1, 0, 1), "tolerance must be");

  const auto watch = [](void* context, const kernels_solve_progress* progress) {
    static_cast<caller*>(context)->watched.push_back(progress->relative_residual);
    return progress->iterations == 2 ? 1 : 0;
  };
  succeed(kernels_solver_set_monitor(solver, watch, &state));
  CHECK(c_solution<T>(on, solver, b).status == KERNELS_STOPPED);
  CHECK((state.watched.size() == 2 && is_near(state.watched[0], 0.40825)));
  succeed(kernels_solver_set_monitor(solver, nullptr, nullptr));

  const vector<T> right = upload(b), left(exec(), "x", 3);
  kernels_solve_result result;
  const auto solve = [&] {
    return kernels_solver_solve(on, solver, c_vector(right), c_vector(left), &result);
  };
  state.code = 7;
  check_fails(solve(), "callback returned 7", KERNELS_CALLBACK_ERROR);
  CHECK(std::isnan(result.relative_residual));
  state.code = 1;
  check_fails(solve(), "after kernels_exec_destroy: a callback's instance", KERNELS_CALLBACK_ERROR);
  state.code = 0;
  state.sums = -2;
  check_fails(solve(), "sum_across_processes returned 5", KERNELS_CALLBACK_ERROR);
  CHECK(c_solution<T>(on, solver, b).status == KERNELS_CONVERGED);

  const vector<T> spaced = upload(list<T>{0, 9, 0, 9, 0});
  succeed(kernels_solver_solve(on, solver, c_vector(right), c_vector(spaced.view().slice(0, 3, 2)),
                               &result));
  CHECK((is_near(download(spaced)[2], 0.5) && download(spaced)[3] == T{9}));

  a.reset(), solver.reset();
  succeed(kernels_operator_from_callback(c_type<T>, c_space, int64_t{1} << 61, apply, &state, 0,
                                         &a.handle));
  check_fails(kernels_solver_create_for_operators(on, a, nullptr, "cg", nullptr, &solver.handle),
              "the limit is", KERNELS_SIZE_ERROR);

  // Only a promise lets a graph repeat the callback's work without it.
  options = default_options();
  options.use_cuda_graph = uses_graph();
  options.tolerance = 1e-5;
  int applications[2] = {};
  state.diagonal = upload([] {
    list<T> rising(200);
    for (std::size_t i = 0; i < rising.size(); ++i) rising[i] = scalar<T>(double(i + 1));
    return rising;
  }());
  for (const int capturable : {0, 1}) {
    a.reset(), solver.reset(), state.applications = 0;
    succeed(kernels_operator_from_callback(c_type<T>, c_space, 200, apply, &state, capturable,
                                           &a.handle));
    succeed(kernels_solver_create_for_operators(on, a, nullptr, "cg", &options, &solver.handle));
    CHECK(c_solution<T>(on, solver, list<T>(200, 1)).status == KERNELS_CONVERGED);
    applications[capturable] = state.applications;
  }
  CHECK((2 * applications[1] < applications[0]) == (!on_host && uses_graph()));
}

}  // namespace
}  // namespace test
