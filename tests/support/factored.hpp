// A direct solve as a value, and the backward error that it is held to.
#pragma once

#include "support/solving.hpp"

namespace test {

template <class T>
constexpr double at_rounding = sizeof(real_t<T>) == 4 ? 2e-5 : 1e-13;

/// The greatest |b − A·x| / (|A|·|x| + |b|) of any row; NaN if there is one.
inline double backward_error(const exact_matrix& a, const list<exact>& b, const list<exact>& x) {
  double worst = 0;
  for (std::size_t i = 0; i < b.size(); ++i) {
    exact left = b[i];
    long double size = std::abs(left);
    for (const auto& [j, value] : a.rows[i]) {
      const exact term = value * x.at(static_cast<std::size_t>(j));
      left -= term;
      size += std::abs(term);
    }
    const double error = left == exact{} ? 0 : static_cast<double>(std::abs(left) / size);
    if (std::isnan(error) || error > worst) worst = error;
  }
  return worst;
}

template <class T>
double backward_error(const plain_matrix<T>& a, const list<T>& b, const list<T>& x) {
  return backward_error(widened(a), widened(b), widened(x));
}

template <class T>
struct factored : solution<T> {
  kernels::factor_info info;
  double error = 0;
};

/// Also checks what holds for every solve: the result tells the truth about x.
template <class T, class Types = narrowest<T>>
factored<T> factor_and_solve(const plain_matrix<T>& a, const list<T>& b,
                             const kernels::direct_options& options = {}) {
  const auto matrix = a.template in_space<Types>();
  kernels::direct_solver solver(exec(), matrix, options);
  vector<T> x(exec(), "x", a.cols);
  factored<T> made{{solver.solve(exec(), upload(b), x), download(x)}, solver.info()};
  made.error = backward_error(a, b, made.x);
  CHECK(made.converged() == made.hint.empty());
  CHECK(all_finite(made.x));
  return made;
}

/// For a random solution, so that a singular system has one.
template <class T>
list<T> consistent_right_side(const plain_matrix<T>& a) {
  list<T> b;
  for (const exact entry : times(widened(a), widened(random_values<T>(a.cols, 7))))
    b.push_back(scalar<T>(static_cast<double>(entry.real()), static_cast<double>(entry.imag())));
  return b;
}

template <class T, class Types = narrowest<T>>
kernels::factor_info check_solved(const plain_matrix<T>& a,
                                  const kernels::direct_options& options = {}) {
  const auto found = factor_and_solve<T, Types>(a, consistent_right_side(a), options);
  CAPTURE(a.cols, found.hint, found.iterations);
  CHECK(found.converged());
  CHECK(found.error <= at_rounding<T>);
  return found.info;
}

/// A − shift·I, where A stores its diagonal.
template <class T>
plain_matrix<T> shifted(plain_matrix<T> a, double shift) {
  for (std::int64_t i = 0; i < a.cols; ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)])
      value -= scalar<T>(i == j ? shift : 0);
  }
  return a;
}

/// [A Bᵀ; B 0], where each row of B ties two neighbours together.
template <class T>
plain_matrix<T> constrained(plain_matrix<T> a, std::int64_t constraints, double weight) {
  for (std::int64_t k = 0; k < constraints; ++k, ++a.cols) {
    a.rows.push_back({{2 * k, scalar<T>(weight)}, {2 * k + 1, scalar<T>(-weight)}});
    a.rows[static_cast<std::size_t>(2 * k)].emplace_back(a.cols, scalar<T>(weight));
    a.rows[static_cast<std::size_t>(2 * k + 1)].emplace_back(a.cols, scalar<T>(-weight));
  }
  return a;
}

/// The Laplacian of a graph, whose rows sum to exactly zero.
template <class T>
plain_matrix<T> floating(const char* name) {
  plain_matrix<T> a = generated<T>(name);
  for (std::int64_t i = 0; auto& row : a.rows) {
    for (auto& [j, value] : row)
      value = scalar<T>(j == i ? static_cast<double>(row.size() - 1) : -1);
    ++i;
  }
  return a;
}

}  // namespace test
