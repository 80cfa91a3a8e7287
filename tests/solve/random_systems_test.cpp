// No solver claims a success that long double denies, and those that promise one deliver it.
#include "solve/random_systems.hpp"

#include "support/netlib.hpp"

namespace test::random_systems {
namespace {

template <class T>
constexpr double default_tolerance = sizeof(real_t<T>) == 4 ? 1e-4 : 1e-8;
template <class T>
constexpr double eps = std::numeric_limits<real_t<T>>::epsilon();

template <class... Parts>
std::string text_of(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

dense whole(const exact_matrix& a) {
  dense all(std::ssize(a.rows), a.cols);
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, exact value) { all(i, j) += value; });
  return all;
}

/// With each row scaled to 1, which takes the penalties out.
double condition_of(exact_matrix a) {
  for (auto& row : a.rows) {
    long double size = 0;
    for (const auto& entry : row) size = std::max(size, std::abs(entry.second));
    for (auto& entry : row) entry.second /= size > 0 ? size : 1;
  }
  const dense values = netlib::singular_values(whole(a));
  const long double least = values(values.rows - 1).real();
  return least > 0 ? static_cast<double>(values(0).real() / least) : INFINITY;
}

struct true_residual {
  double plain, scaled, spread;
};

true_residual residual_of(const exact_matrix& a, const list<exact>& b, const list<exact>& x) {
  const list<exact> image = times(a, x);
  list<long double> sizes;
  long double least = INFINITY, greatest = 0;
  for (const auto& row : a.rows) {
    long double& size = sizes.emplace_back();
    for (const auto& entry : row) size = std::max(size, std::abs(entry.second));
    if (size > 0) least = std::min(least, size);
    greatest = std::max(greatest, size);
  }
  long double r[2] = {}, load[2] = {};
  for (std::size_t i = 0; i < b.size(); ++i) {
    const long double weights[] = {1, 1 / (sizes[i] > 0 ? sizes[i] : greatest > 0 ? least : 1)};
    for (int k = 0; k < 2; ++k) {
      r[k] += std::norm((b[i] - image[i]) * weights[k]);
      load[k] += std::norm(b[i] * weights[k]);
    }
  }
  const auto relative = [&](int k) {
    return r[k] == 0 ? 0 : static_cast<double>(std::sqrt(r[k] / load[k]));
  };
  return {relative(0), relative(1), static_cast<double>(greatest / least)};
}

/// Badly scaled rows are judged by the scaled residual.
template <class T, class Result>
std::string fault_of_claim(const exact_matrix& a, const list<T>& b, const list<T>& x,
                           const Result& result, double tolerance) {
  // A row's size is that of its largest stored part, and a test may store an entry in halves.
  constexpr double plain_slack = 1.03, scaled_slack = 3, even_spread = 300, uneven_spread = 35;
  if (!all_finite(x)) return text_of(to_string(result.status), ", and x is not finite");
  if (result.status != solve_status::converged) return "";
  const true_residual found = residual_of(a, widened(b), widened(x));
  const bool meets_plain = found.plain <= plain_slack * tolerance,
             meets_scaled = found.scaled <= scaled_slack * tolerance;
  if (found.spread > even_spread ? meets_scaled
                                 : meets_plain || (found.spread > uneven_spread && meets_scaled))
    return "";
  return text_of("converged at ", result.relative_residual, " for ", tolerance,
                 ", but the residual is ", found.plain, ", and scaled ", found.scaled);
}

template <class T>
list<T> first_guess(dice& luck, const random_system<T>& s) {
  list<T> x = s.solution(luck);
  const auto size = luck.one_of<real_t<T>>({0, 0, 0, 1, 1e6});
  for (T& entry : x) entry *= size;
  return x;
}

kernels::solver_settings plain_settings() { return {{"use_cuda_graph", uses_graph()}}; }

/// Options that the named methods take, some at the ends of their ranges.
void add_options(dice& luck, kernels::solver_settings& settings) {
  const list<std::string> numbers{"0", "1", "2", "3", "7", "0.3", "1.9", "1e-30", "1e30", "-1"};
  for (const kernels::option_info& each : kernels::option_catalogue()) {
    const bool is_methods_own = !each.solvers.empty() || !each.preconditioners.empty();
    if (!is_methods_own || settings.has(each.key) || !luck.one_in(3) ||
        !each.is_taken_by(settings.get("solver"), settings.get("preconditioner")))
      continue;
    const std::string value = luck.one_of(each.words.empty() ? numbers : each.words);
    message_of<kernels::argument_error>([&] { settings.set(each.key, value); });
  }
}

template <class T>
std::string fault_of_named_method(dice& luck, std::size_t& successes) {
  const random_system<T> s(luck, 150);
  const std::string method = luck.one_of(methods()), m = luck.one_of(preconditioner_choices());
  const double tolerance =
      default_tolerance<T> *
      luck.one_of<double>({1, 1, 100, 0.01, eps<T> / default_tolerance<T> * 20});
  kernels::solver_settings settings = plain_settings();
  settings.set("solver", method)
      .set("preconditioner", m)
      .set("tolerance", tolerance)
      .set("max_iterations", 400);
  if (m == "amg") settings.set("amg.coarsest_rows", 4);
  if (m == "solver")
    settings.set("inner.use_cuda_graph", uses_graph()).set("inner.max_iterations", 4);
  if (luck.one_in(2)) add_options(luck, settings);
  const mode how = luck.one_of<mode>({mode::plain, mode::plain, mode::adjoint});
  const auto a = (luck.one_in(4) ? disordered(s.a) : s.a).in_space();
  const auto blocks =
      kernels::to_bsr(exec(), a, s.n % 3 == 0 ? 3 : 1, kernels::layout::column_major);
  const kernels::spmv_plan plan = luck.one_in(4) ? kernels::spmv_plan(exec(), blocks, {.mode = how})
                                                 : kernels::spmv_plan(exec(), a, {.mode = how});
  const list<T> b = s.right_side(luck);
  vector<T> x = upload(first_guess(luck, s));
  std::optional<kernels::linear_solver<T, space>> solver;
  try {
    solver = kernels::make_solver(exec(), plan, settings);
  } catch (const kernels::error&) {
    return "";  // a method may refuse the matrix or the options
  }
  const kernels::solve_result result = solver->solve(exec(), upload(b), x);
  successes += result.converged() ? 1 : 0;
  const std::string fault = fault_of_claim(in_mode(how, s.a), b, download(x), result, tolerance);
  return fault.empty() ? "" : text_of(s.describe(), ", ", method, " with ", m, ": ", fault);
}

template <class T>
std::string fault_of_batch(dice& luck) {
  const random_system<T> s(luck, 40);
  const auto a = s.a.in_space();
  const list<T> b = s.right_side(luck);
  vector<T> load = upload(b), x = upload(first_guess(luck, s));
  const kernels::matrix_view<const T, space> loads(load.data(), s.n, 1);
  const kernels::matrix_view<T, space> unknowns(x.data(), s.n, 1);
  vector<kernels::member_result> results(exec(), "results", 1);
  const kernels::batch_solver_options options{
      .max_iterations = 400,
      .preconditioner = luck.one_in(2) ? kernels::batch_preconditioner::jacobi
                                       : kernels::batch_preconditioner::none};
  const std::int64_t method = luck.below(3);
  if (method == 0) kernels::batched::cg(exec(), a, a.values(), loads, unknowns, results, options);
  if (method == 1)
    kernels::batched::gmres(exec(), a, a.values(), loads, unknowns, results, options);
  if (method == 2)
    kernels::batched::bicgstab(exec(), a, a.values(), loads, unknowns, results, options);
  const std::string fault =
      fault_of_claim(widened(s.a), b, download(x), download(results)[0], default_tolerance<T>);
  return fault.empty() ? "" : text_of(s.describe(), ", method ", method, ": ", fault);
}

/// Whether a solution exists that the scalar type can hold to the tolerance.
template <class T>
bool must_be_solved(const random_system<T>& s) {
  if (s.kind == entries::definite || s.kind == entries::laplacian || s.kind == entries::convection)
    return true;
  return s.n <= 150 && condition_of(s.plain) * eps<T> < default_tolerance<T>;
}

/// One solver takes the system, and then new values of any kind.
template <class T>
std::string fault_of_complete_method(dice& luck, const char* method, std::int64_t most_rows) {
  random_system<T> s(luck, most_rows);
  kernels::solver_settings settings = plain_settings();
  settings.set("solver", method);
  // Then even a small system takes the iterative ways first.
  if (luck.one_in(2) && std::string_view(method) == "auto") settings.set("max_iterations", 10000);
  auto a = s.a.in_space();
  auto solver = kernels::make_solver(exec(), kernels::spmv_plan(exec(), a), settings);
  for (const char* const stage : {"", " after new values"}) {
    const bool has_solution = !luck.one_in(3);
    const list<T> b = has_solution ? s.image_of(s.solution(luck)) : s.right_side(luck);
    vector<T> x = upload(first_guess(luck, s));
    const kernels::solve_result result = solver.solve(exec(), upload(b), x);
    std::string fault = fault_of_claim(widened(s.a), b, download(x), result, default_tolerance<T>);
    if (fault.empty() && has_solution && !result.converged() && must_be_solved(s))
      fault =
          text_of(to_string(result.status), " at ", result.relative_residual, ": ", result.hint);
    for (const kernels::solve_attempt& attempt : result.attempts) {
      if (!fault.empty()) fault += "; " + to_string(attempt);
    }
    if (!fault.empty()) return text_of(s.describe(), stage, ": ", fault);
    s.redraw(luck, luck.one_in(2) ? s.kind : luck.kind<entries>());
    s.write_values(a.values());
    if (luck.one_in(2)) solver.update_values(exec());
  }
  return "";
}

template <class T>
std::string fault_of_inertia(dice& luck) {
  random_system<T> s(luck, 100);
  while (!s.is_hermitian() || s.scaling == units::penalty) s = random_system<T>(luck, 100);
  auto a = s.a.in_space();
  kernels::direct_solver solver(exec(), a);
  for (const char* const stage : {"", " after new values"}) {
    const dense values = netlib::eigenvalues(whole(s.plain));
    const long double norm = std::max(-values(0).real(), values(s.n - 1).real());
    const long double sign = s.row_units[0] < 0 ? -1 : 1;
    std::int64_t positive = 0, negative = 0, zero = 0;
    for (const exact value : values.entries) {
      positive += sign * value.real() > 1e3 * eps<T> * norm;
      negative += sign * value.real() < -1e3 * eps<T> * norm;
      // In float, the growth that pivoting allows can give a zero either sign.
      zero += sizeof(real_t<T>) == 8 && std::abs(value) <= 1e-15 * norm;
    }
    const kernels::factor_info info = solver.info();
    if (info.positive < positive || info.negative < negative || info.zero < zero) {
      return text_of(s.describe(), stage, ": the inertia is ", info.positive, ", ", info.negative,
                     ", ", info.zero, ", not at least ", positive, ", ", negative, ", ", zero);
    }
    s.redraw(luck, static_cast<entries>(luck.below(static_cast<int>(entries::saddle) + 1)));
    s.write_values(a.values());
    solver.update_values(exec());
  }
  return "";
}

/// The least ‖b − A·x‖, by Gram–Schmidt with pivoting on columns of one norm. Nothing, if the rank
/// is not clear at the precision `eps`.
std::optional<long double> least_residual(dense a, list<exact> b, double eps) {
  const auto norm_of = [&](const exact* v) {
    return std::sqrt(std::accumulate(v, v + a.rows, 0.0L,
                                     [](long double sum, exact e) { return sum + std::norm(e); }));
  };
  const auto take_out = [&](const exact* q, exact* v) {
    for (int pass = 0; pass < 2; ++pass) {
      exact dot = 0;
      for (std::int64_t i = 0; i < a.rows; ++i) dot += std::conj(q[i]) * v[i];
      for (std::int64_t i = 0; i < a.rows; ++i) v[i] -= dot * q[i];
    }
  };
  const auto normalize = [&](exact* v) {
    const long double norm = norm_of(v);
    for (std::int64_t i = 0; norm > 0 && i < a.rows; ++i) v[i] /= norm;
  };
  list<exact*> left;
  for (std::int64_t j = 0; j < a.cols; ++j) normalize(left.emplace_back(&a(0, j)));
  while (!left.empty()) {
    std::swap(left.back(), *std::ranges::max_element(left, {}, norm_of));
    exact* const q = left.back();
    left.pop_back();
    if (norm_of(q) < 1e-17) break;
    if (norm_of(q) < std::sqrt(eps) * 100) return {};
    normalize(q);
    for (exact* const v : left) take_out(q, v);
    take_out(q, b.data());
  }
  return norm_of(b.data());
}

template <class T>
std::string fault_of_fit(dice& luck) {
  random_system<T> s(luck, 60);
  while (s.n < 2 || s.scaling == units::rows || s.scaling >= units::symmetric)
    s = random_system<T>(luck, 60);
  list<T> b = s.right_side(luck);
  plain_matrix<T> cut = s.a;
  const std::int64_t kept = 1 + luck.below(s.n - 1);
  const bool is_tall = !luck.one_in(3);
  if (is_tall) {
    cut.cols = kept;
    for (auto& row : cut.rows)
      std::erase_if(row, [&](const auto& entry) { return entry.first >= kept; });
  } else {
    cut.rows.resize(static_cast<std::size_t>(kept));
    b.resize(cut.rows.size());
  }
  const auto method = luck.one_of<std::string>({"auto", "lsmr", "direct"});
  kernels::solver_settings settings = plain_settings();
  settings.set("solver", method);
  if (method == "lsmr") settings.set("max_iterations", 1000);
  vector<T> found(exec(), "x", cut.cols);
  const auto a = cut.in_space();
  const kernels::solve_result result = kernels::solve(exec(), a, upload(b), found, settings);
  const list<T> x = download(found);
  const std::string name =
      text_of(s.describe(), ", ", kept, is_tall ? " columns, " : " rows, ", method, ": ");
  if (!all_finite(x)) return name + "x is not finite";
  const auto least = least_residual(whole(widened(cut)), widened(b), eps<T>);
  long double load = 0;
  for (const T entry : b) load += std::norm(widen(entry));
  if (!least || load == 0) return "";
  const double best = static_cast<double>(*least / std::sqrt(load)),
               reached = cut.relative_residual(b, x);
  if (result.converged() && reached > 1.001 * best + 100 * default_tolerance<T>)
    return text_of(name, "converged at ", reached, ", but the least is ", best);
  const bool is_easy =
      s.kind != entries::contrast && sizeof(real_t<T>) == 8 && reached > default_tolerance<T>;
  if (!result.converged() && method != "lsmr" && is_easy && (is_tall || s.scaling == units::even))
    return text_of(name, to_string(result.status), " at ", reached, ", where the least is ", best,
                   ": ", result.hint);
  return "";
}

}  // namespace

TEMPLATE_LIST_TEST_CASE("no method with any preconditioner claims a false success",
                        "[random][repetitive]", scalars) {
  const list<std::uint64_t> all = seeds(300);
  std::size_t successes = 0;
  check_seeds(all, [&](dice& luck) { return fault_of_named_method<TestType>(luck, successes); });
  CHECK(successes >= all.size() / 5);
}

TEMPLATE_LIST_TEST_CASE("no batched solver claims a false success", "[random][repetitive]",
                        scalars) {
  check_seeds(seeds(100, {2637, 3381, 3640}), fault_of_batch<TestType>);
}

TEMPLATE_LIST_TEST_CASE("the automatic solver solves random systems, and claims no more",
                        "[random][repetitive]", scalars) {
  check_seeds(seeds(100, {1653, 4270, 5727, 9074, 9148}), [](dice& luck) {
    return fault_of_complete_method<TestType>(luck, "auto", luck.one_in(8) ? 2500 : 150);
  });
}

TEMPLATE_LIST_TEST_CASE("the direct solver solves random systems, and claims no more",
                        "[random][repetitive]", scalars) {
  check_seeds(seeds(100, {213, 1612}),
              [](dice& luck) { return fault_of_complete_method<TestType>(luck, "direct", 150); });
}

TEMPLATE_LIST_TEST_CASE("random Hermitian matrices have LAPACK's inertia", "[random][repetitive]",
                        scalars) {
  check_seeds(seeds(100, {4599, 5792}), fault_of_inertia<TestType>);
}

TEMPLATE_LIST_TEST_CASE("a random fit that has converged has the least residual",
                        "[random][repetitive]", scalars) {
  check_seeds(seeds(100, {403, 534, 622}), fault_of_fit<TestType>);
}

}  // namespace test::random_systems
