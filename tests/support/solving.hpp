// Systems to solve, and a solve by any method as a value.
#pragma once

#include <functional>

#include "support/sparse.hpp"

namespace test {

using kernels::solve_status;

/// The iterative ones that take a preconditioner.
inline list<std::string> methods() {
  list<std::string> names;
  for (const kernels::method_info& each : kernels::solver_catalogue()) {
    if (!each.traits.is_direct && !each.traits.is_least_squares) names.push_back(each.name);
  }
  return names;
}

/// The catalogue's preconditioners that need nothing but the matrix.
inline list<std::string> algebraic_preconditioners() {
  list<std::string> names;
  for (const kernels::method_info& each : kernels::preconditioner_catalogue()) {
    if (!each.traits.needs_gradient && !each.traits.needs_fields) names.push_back(each.name);
  }
  return names;
}

/// Those, after "auto" and "none".
inline list<std::string> preconditioner_choices() {
  list<std::string> names = algebraic_preconditioners();
  names.insert(names.begin(), {"auto", "none"});
  return names;
}

/// Those that are one linear map, and so only enqueue work.
inline list<std::string> fixed_preconditioners() {
  list<std::string> names;
  for (const kernels::method_info& each : kernels::preconditioner_catalogue()) {
    if (!each.traits.varies && !each.traits.needs_gradient && !each.traits.needs_fields)
      names.push_back(each.name);
  }
  return names;
}

template <class T>
constexpr double reachable = sizeof(real_t<T>) == 4 ? 1e-4 : 1e-10;

template <class T>
struct solution : kernels::solve_result {
  list<T> x;
};

template <class T>
struct solve_case {
  plain_matrix<T> a;
  list<T> b;
  std::string method = "cg", preconditioner = "none";
  kernels::solver_options options = {.tolerance = reachable<T>};
  list<T> guess = list<T>(b.size());
  kernels::solve_monitor monitor = {};
  kernels::amg_options multigrid = {};

  /// Also checks what holds for every solve: the result tells the truth about x.
  solution<T> run() const {
    const auto matrix = a.in_space();
    const kernels::spmv_plan plan(exec(), matrix);
    vector<T> x = upload(guess);
    kernels::solver_choice choice{method, preconditioner, options};
    choice.amg = multigrid;
    choice.iteration.use_cuda_graph = uses_graph();
    const solution<T> result{
        kernels::make_solver(exec(), plan, choice).solve(exec(), upload(b), x, monitor),
        download(x)};
    CHECK(result.converged() == result.hint.empty());
    CHECK((all_finite(result.x) || !all_finite(guess)));
    if (result.converged() && result.relative_residual > 0 && options.absolute_tolerance == 0)
      CHECK(result.relative_residual <= options.tolerance);
    return result;
  }
};

/// A definite stencil, made truly complex where T is.
template <class T>
plain_matrix<T> hermitian(const char* name) {
  plain_matrix<T> a = generated<T>(name);
  for (std::int64_t i = 0; i < a.cols; ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)])
      value *= j == i ? scalar<T>(1.05) : scalar<T>(0.8, j < i ? 0.6 : -0.6);
  }
  return a;
}

/// The same, but its halves differ.
template <class T>
plain_matrix<T> unsymmetric(const char* name) {
  plain_matrix<T> a = generated<T>(name);
  for (std::int64_t i = 0; i < a.cols; ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)])
      value *= j == i ? scalar<T>(1.05, 0.2) : j < i ? scalar<T>(0.8, 0.6) : scalar<T>(0.5, 0.1);
    if (auto& row = a.rows[static_cast<std::size_t>(i)]; row.size() == 1)
      row[0].second = 1;  // for 1e-4
  }
  return a;
}

/// The same matrix with each row backwards, and some entries in two halves.
template <class T>
plain_matrix<T> disordered(plain_matrix<T> a) {
  for (auto& row : a.rows) {
    std::ranges::reverse(row);
    for (std::size_t k = 0, length = row.size(); k < length; k += 2) {
      row[k].second /= 2;
      row.push_back(row[k]);
    }
  }
  return a;
}

template <class T>
bool is_near(T value, double expected) {
  return std::abs(widen(value) - exact(expected)) <= 1e-4 * std::abs(expected);
}

template <class T>
list<exact> widened(const list<T>& x) {
  list<exact> wide;
  for (const T value : x) wide.push_back(widen(value));
  return wide;
}

/// ‖x − expected‖ / ‖expected‖.
inline double distance(const list<exact>& x, const list<exact>& expected) {
  long double difference = 0, size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference += std::norm(x.at(i) - expected[i]);
    size += std::norm(expected[i]);
  }
  return static_cast<double>(std::sqrt(difference / size));
}

inline list<exact> times(const exact_matrix& a, const list<exact>& x) {
  list<exact> y(a.rows.size());
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, exact value) {
    y[static_cast<std::size_t>(i)] += value * x[static_cast<std::size_t>(j)];
  });
  return y;
}

/// Each entry times `weight(i, j)`.
inline exact_matrix weighted(exact_matrix a,
                             const std::function<double(std::int64_t, std::int64_t)>& weight) {
  for (std::int64_t i = 0; i < std::ssize(a.rows); ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)]) value *= weight(i, j);
  }
  return a;
}

template <class T, class Operator>
list<T> applied(const Operator& op, const list<T>& x) {
  vector<T> y = upload(list<T>(x.size(), nan<T>));
  op.apply(exec(), upload(x), y);
  return download(y);
}

/// The row in the `singular_error` that `action` throws, or −1.
inline std::int64_t refused_row(const std::function<void()>& action) {
  try {
    action();
  } catch (const kernels::singular_error& failure) {
    check_contains(failure.what(), "row " + std::to_string(failure.row()));
    return failure.row();
  }
  return -1;
}

}  // namespace test
