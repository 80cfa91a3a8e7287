#include "rules/operations.hpp"

namespace test::rules {
namespace {

// Few iterations, so that no solve comes near its tolerance, where rounding decides when it ends.
constexpr std::int64_t few_iterations = 3;

void precondition(trial& t, const kernels::solver_choice& choice, kernels::mode how) {
  auto m = kernels::make_preconditioner(t.on, t.a(), choice);
  m.in_mode(t.on, how);
  t.take_detour([&] { m.update_values(t.on); });
  const auto x = t.in(t.rows);
  m.apply(t.on, how, x, t.out(t.rows));
}

void iterate(trial& t, const std::string& method) {
  kernels::spmv_plan plan(t.on, t.a());
  kernels::solver_choice choice{method, method == "lsmr" ? "none" : "jacobi"};
  choice.iteration = {
      .max_iterations = few_iterations, .restart = 2, .use_cuda_graph = uses_graph()};
  auto solver = kernels::make_solver(t.on, plan, choice);
  t.take_detour([&] {
    plan.update_values(t.on);
    solver.update_values(t.on);
  });
  const auto b = t.matrix(role::input, t.rows, 2);
  for (const auto& result : solver.solve(t.on, b, t.guess(2)))
    t.keep_solve(result.status, result.iterations, result.relative_residual);
}

void iterate_in_batch(trial& t, const std::string& method) {
  const auto a = t.a();
  const auto b = t.matrix(role::input, t.rows, 3), x = t.guess(3);
  vector<kernels::member_result> results(t.on, kernels::without_initializing, "results", 3);
  const kernels::batch_solver_options options{.max_iterations = few_iterations, .restart = 2};
  if (method == "cg") kernels::batched::cg(t.on, a, a.values(), b, x, results, options);
  if (method == "gmres") kernels::batched::gmres(t.on, a, a.values(), b, x, results, options);
  if (method == "bicgstab") kernels::batched::bicgstab(t.on, a, a.values(), b, x, results, options);
  for (const auto& result : download(t.on, results))
    t.keep_solve(result.status, result.iterations, result.relative_residual);
}

void keep_pairs(trial& t, const kernels::eigen_result<T, space>& found) {
  t.keep_integer(static_cast<int>(found.status));
  for (const real_t<T> value : found.values) t.keep_value(value);
}

}  // namespace

list<std::pair<std::string, kernels::solver_choice>> preconditioner_choices() {
  list<std::pair<std::string, kernels::solver_choice>> all;
  const auto add = [&](const std::string& name, const std::string& detail = "") -> auto& {
    return all.emplace_back(name + detail, kernels::solver_choice{"gmres", name}).second;
  };
  add("block-jacobi").block_size = 2;
  add("ilu", " with fill").factors.fill_level = 1;
  add("ilu", " by sweeps").factors.triangular_sweeps = 2;
  add("ilu", " by colour").factors.ordering = kernels::factor_ordering::color;
  add("amg", " of one level");
  add("amg").amg = {.coarsest_rows = 8, .folded_rows = 1};
  add("amg", " with l1-Jacobi, folded").amg = {
      .smoother = kernels::amg_smoother::l1_jacobi, .coarsest_rows = 8, .folded_rows = 40};
  add("amg", " with Gauss-Seidel").amg = {.aggregation = kernels::amg_aggregation::plain,
                                          .cycle = kernels::amg_cycle::w,
                                          .smoother = kernels::amg_smoother::gauss_seidel,
                                          .coarsest_rows = 8,
                                          .folded_rows = 1};
  for (const auto kind : {kernels::amg_coarsening::classical, kernels::amg_coarsening::air}) {
    kernels::amg_options& options =
        add("amg", kind == kernels::amg_coarsening::air ? " with AIR" : " of PMIS").amg;
    options = {.coarsest_rows = 8, .folded_rows = 1};
    options.coarsening = kind;
  }
  for (const std::string& name : fixed_preconditioners()) {
    const auto is_it = [&](const auto& listed) { return listed.second.preconditioner == name; };
    if (std::ranges::none_of(all, is_it)) add(name);
  }
  return all;
}

list<operation> solving_operations() {
  constexpr unsigned solves = sparse | square | needs_diagonal | inverse | by_value;
  constexpr unsigned finds_pairs = sparse | square | by_value | vendor | analyzes_on_host;
  list<operation> all;
  for (const auto& named : preconditioner_choices()) {
    // The modes take turns, since a transposed set-up includes the plain one.
    const auto how = all.size() % 2 == 0 ? kernels::mode::plain : kernels::mode::transposed;
    all.push_back(
        {named.first,
         solves | updates | (named.first == "direct" ? takes_singular | analyzes_on_host : local),
         [named, how](trial& t) { precondition(t, named.second, how); }});
  }
  for (const std::string& method : methods())
    all.push_back({method + " solver", solves | updates | has_fallback,
                   [method](trial& t) { iterate(t, method); }});
  for (const std::string method : {"cg", "bicgstab", "gmres"})
    all.push_back({"batched " + method, solves | trusts,
                   [method](trial& t) { iterate_in_batch(t, method); }});

  static constexpr table_line table[] = {
      {"direct_solver", sparse | square | inverse | by_value | updates | analyzes_on_host,
       [](trial& t) {
         kernels::direct_solver solver(t.on, t.a(),
                                       {.ordering = kernels::fill_ordering::nested_dissection});
         t.take_detour([&] { solver.update_values(t.on); });
         const auto b = t.matrix(role::input, t.rows, 2);
         for (const auto& result : solver.solve(t.on, b, t.guess(2)))
           t.keep_solve(result.status, 0, 0.0);
       }},
      {"solve", sparse | square | inverse | by_value | analyzes_on_host | has_fallback,
       [](trial& t) {
         const auto a = t.a();
         const auto b = t.matrix(role::input, t.rows, 2);
         for (const auto& result :
              kernels::solve(t.on, a, b, t.guess(2), {{"use_cuda_graph", uses_graph()}}))
           t.keep_solve(result.status, 0, 0.0);
       }},
      {"lsmr solver", solves | updates | takes_singular, [](trial& t) { iterate(t, "lsmr"); }},
      {"fields", solves | updates | takes_singular | analyzes_on_host,
       [](trial& t) {
         kernels::solver_choice choice{"gmres", "fields"};
         choice.block_size = 2;
         precondition(t, choice, kernels::mode::transposed);
       }},
      {"schur", solves | updates | analyzes_on_host,
       [](trial& t) {
         const auto a = t.a();
         list<any_index> fields(static_cast<std::size_t>(t.rows));
         for (std::size_t i = 0; i < fields.size(); i += 4) fields[i] = 1;
         kernels::problem_hints<T, space, any_index, any_types::offset> hints;
         hints.fields = t.indices(fields);
         auto m = kernels::make_preconditioner(t.on, a, {{"preconditioner", "schur"}}, hints);
         t.take_detour([&] { m.update_values(t.on); });
         const auto x = t.in(t.rows);
         m.apply(t.on, x, t.out(t.rows));
       }},
      {"ams", solves | updates,
       [](trial& t) {
         const auto a = t.a();
         list<any_index> ends;
         list<any_types::offset> offsets{0};
         list<T> slopes;
         for (any_index i = 0; i < t.rows; ++i) {
           ends.insert(ends.end(), {i, i + 1});
           slopes.insert(slopes.end(), {T{-1}, T{1}});
           offsets.push_back(offsets.back() + 2);
         }
         const kernels::csr_matrix<T, space, any_index, any_types::offset> gradient(
             t.rows, t.rows + 1, kernels::copy_to<space>(t.on, offsets),
             kernels::copy_to<space>(t.on, ends), kernels::copy_to<space>(t.on, slopes));
         const auto nodes = trial::real_parts(t.matrix(role::input, t.rows + 1, 2));
         kernels::ams m(t.on, a, gradient, nodes, {.coarsest_rows = 8, .folded_rows = 1});
         t.take_detour([&] { m.update_values(t.on); });
         const auto x = t.in(t.rows);
         m.apply(t.on, x, t.out(t.rows));
       }},
      {"damped least squares by factors", sparse | by_value | updates | analyzes_on_host,
       [](trial& t) {
         auto solver = kernels::make_solver(t.on, kernels::spmv_plan(t.on, t.a()),
                                            {{"solver", "direct"}, {"damping", 0.5}});
         t.take_detour([&] { solver.update_values(t.on); });
         const auto b = t.in(t.rows);
         t.keep_solve(solver.solve(t.on, b, t.both(t.cols)).status, 0, 0.0);
       }},
      {"highest_eigenpairs by factors", finds_pairs,
       [](trial& t) {
         keep_pairs(t, kernels::highest_eigenpairs(t.on, t.a(), std::min<std::int64_t>(t.rows, 2),
                                                   {{"solver", "direct"}}));
       }},
      {"block_jacobi from starts", solves | local,
       [](trial& t) {
         const kernels::block_jacobi m(t.on, t.a(), t.indices(t.rows / 2 + 1, 0, 2));
         const auto x = t.in(t.rows);
         m.apply(t.on, x, t.out(t.rows));
       }},
      {"amg with a near-null space", solves,
       [](trial& t) {
         const auto a = t.a();
         const kernels::amg m(t.on, a, t.matrix(role::input, t.rows, 2),
                              {.block_size = 2, .coarsest_rows = 16});
         const auto x = t.in(t.rows);
         m.apply(t.on, x, t.out(t.rows));
       }},
      {"rigid_body_modes", any_shape,
       [](trial& t) {
         const auto nodes = t.matrix(role::input, t.rows, 3);
         const auto modes = kernels::rigid_body_modes<T>(t.on, trial::real_parts(nodes));
         for (std::int64_t j = 0; j < modes.extent(1); ++j) t.keep_values(modes.view().column(j));
       }},
      {"smooth", sparse | square | needs_diagonal | inverse,
       [](trial& t) {
         const auto a = t.a();
         const kernels::spmv_plan plan(t.on, a);
         const kernels::gauss_seidel m(t.on, a);
         const auto b = t.matrix(role::input, t.rows, 2), x = t.guess(2);
         kernels::smooth(t.on, plan, m, b, x, t.matrix(role::edited, t.rows, 2), {.sweeps = 2});
       }},
      {"lowest_eigenpairs", finds_pairs | has_fallback,
       [](trial& t) {
         keep_pairs(t, kernels::lowest_eigenpairs(t.on, t.a(), std::min<std::int64_t>(t.rows, 2),
                                                  {{"max_iterations", few_iterations}}));
       }},
      {"eigenpairs_near", finds_pairs,
       [](trial& t) {
         keep_pairs(t, kernels::eigenpairs_near(t.on, t.a(), 0, std::min<std::int64_t>(t.rows, 2),
                                                {{"max_iterations", few_iterations}}));
       }},
      {"estimate_spectrum", sparse | square | needs_diagonal | by_value | linear,
       [](trial& t) {
         const kernels::spmv_plan plan(t.on, t.a());
         const auto bounds = kernels::estimate_spectrum(t.on, plan, 5);
         t.keep_value(scalar<T>(bounds.lowest + bounds.highest));
       }},
  };
  for (const table_line& line : table) all.push_back({line.name, line.traits, line.body});
  return all;
}

}  // namespace test::rules
