// Systems whose solution is known, and whose rows differ widely in size.
#pragma once

#include "support/solving.hpp"

namespace test {

template <class T>
struct known_system {
  plain_matrix<T> a;
  list<exact> x;
  list<T> b;
  list<double> units = list<double>(x.size(), 1);  ///< x times these is of order 1

  known_system(plain_matrix<T> matrix, list<exact> solution)
      : a(std::move(matrix)), x(std::move(solution)) {
    for (const exact entry : times(widened(a), x))
      b.push_back(scalar<T>(static_cast<double>(entry.real()), static_cast<double>(entry.imag())));
  }
  explicit known_system(const plain_matrix<T>& matrix)
      : known_system(matrix, widened(random_values<T>(matrix.cols, 7))) {}

  /// D·A, or D·A·D.
  known_system scaled(const list<double>& factors, bool columns_too) const {
    plain_matrix<T> matrix = a;
    list<exact> solution = x;
    for (std::size_t i = 0; i < x.size(); ++i) {
      for (auto& [j, value] : matrix.rows[i])
        value *= scalar<T>(factors[i] * (columns_too ? factors[static_cast<std::size_t>(j)] : 1));
      if (columns_too) solution[i] /= factors[i];
    }
    known_system result(matrix, solution);
    if (columns_too) result.units = factors;
    return result;
  }

  double error_of(const list<T>& found) const {
    list<exact> computed = widened(found), expected = x;
    for (std::size_t i = 0; i < x.size(); ++i) computed[i] *= units[i], expected[i] *= units[i];
    return distance(computed, expected);
  }
};

/// Between 1 / spread and spread: at random, or one extreme for each half.
inline list<double> factors_within(std::int64_t count, double spread, bool by_halves) {
  list<double> factors = random_values<double>(count, 3);
  for (std::size_t i = 0; i < factors.size(); ++i)
    factors[i] = std::pow(spread, !by_halves ? factors[i] : 2 * i < factors.size() ? 1 : -1);
  return factors;
}

/// Second differences between two given rows. The solution is 1, 2, …, n.
template <class T>
known_system<T> chain_between(std::int64_t n, double stiffness, double end_diagonal,
                              double end_link) {
  plain_matrix<T> a{n, {{{0, scalar<T>(end_diagonal)}, {1, scalar<T>(end_link)}}}};
  const T link = scalar<T>(-stiffness);
  for (std::int64_t i = 1; i + 1 < n; ++i)
    a.rows.push_back({{i - 1, link}, {i, -link - link}, {i + 1, link}});
  a.rows.push_back({{n - 2, scalar<T>(end_link)}, {n - 1, scalar<T>(end_diagonal)}});
  list<exact> x;
  for (std::int64_t i = 1; i <= n; ++i) x.emplace_back(static_cast<long double>(i));
  return {a, x};
}

template <class T>
known_system<T> chain_with_penalty(std::int64_t n, double penalty) {
  return chain_between<T>(n, 1, penalty, -1);
}

template <class T>
known_system<T> chain_with_unit_rows(std::int64_t n, double stiffness) {
  return chain_between<T>(n, stiffness, 1, 0);
}

/// A 12 x 12 grid whose first line has `penalty` added to its diagonal.
template <class T>
known_system<T> grid_with_penalty(double penalty) {
  plain_matrix<T> a = hermitian<T>("grid5-12");
  for (std::int64_t i = 0; i < 12; ++i) {
    for (auto& [j, value] : a.rows[static_cast<std::size_t>(i)])
      value += scalar<T>(j == i ? penalty : 0);
  }
  return known_system<T>(a);
}

}  // namespace test
