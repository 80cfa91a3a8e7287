// Pencils with known eigenvalues, and the checks that any set of pairs must pass.
#pragma once

#include <numbers>

#include "solve/model_problems.hpp"
#include "support/netlib.hpp"
#include "support/one_call.hpp"
#include "support/placed.hpp"

namespace test::pencils {

/// Comparing with this, unlike `empty()`, makes a failed check print the fault.
inline constexpr std::string_view no_fault;

template <class T>
using hints = kernels::eigen_hints<T, space, any_index, any_types::offset>;
template <class T>
using pairs = kernels::eigen_result<T, space>;

template <class T>
plain_matrix<T> diagonal_of(const list<double>& entries) {
  plain_matrix<T> a{std::ssize(entries), {}};
  for (const double entry : entries) a.rows.push_back({{std::ssize(a.rows), scalar<T>(entry)}});
  return a;
}

template <class T>
plain_matrix<T> unit_mass(std::int64_t n) {
  return diagonal_of<T>(list<double>(static_cast<std::size_t>(n), 1));
}

template <class T>
dense whole(const plain_matrix<T>& a) {
  dense all(a.cols, a.cols);
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T value) { all(i, j) += widen(value); });
  return all;
}

/// Of A·x = λ·B·x for definite B, in rising order.
inline list<double> dense_values(dense a, dense b) {
  const std::int64_t n = a.rows;
  for (std::int64_t k = 0; k < n; ++k) {  // congruences that make B the identity
    const long double root = std::sqrt(b(k, k).real());
    for (dense* each : {&a, &b}) {
      for (std::int64_t j = 0; j < n; ++j) (*each)(k, j) /= root;
      for (std::int64_t j = 0; j < n; ++j) (*each)(j, k) /= root;
    }
    for (std::int64_t i = k + 1; i < n; ++i) {
      const exact factor = b(i, k);
      if (factor == exact{}) continue;
      for (dense* each : {&a, &b}) {
        for (std::int64_t j = 0; j < n; ++j) (*each)(i, j) -= factor * (*each)(k, j);
        for (std::int64_t j = 0; j < n; ++j) (*each)(j, i) -= std::conj(factor) * (*each)(j, k);
      }
    }
  }
  list<double> values;
  for (const exact value : netlib::eigenvalues(a).entries)
    values.push_back(static_cast<double>(value.real()));
  return values;
}

/// The five-point Laplacian, with phases that make it complex and leave its eigenvalues alone.
template <class T>
plain_matrix<T> grid(std::int64_t side, double diagonal = 4) {
  auto a = generated<T>("grid5-" + std::to_string(side));
  const T phases[] = {scalar<T>(1), is_complex<T> ? scalar<T>(0, 1) : scalar<T>(1)};
  for (std::int64_t i = 0; auto& row : a.rows) {
    for (auto& [j, value] : row) {
      value = i == j ? scalar<T>(diagonal)
                     : narrow<T>(-widen(phases[i % 3 % 2]) * std::conj(widen(phases[j % 3 % 2])));
    }
    ++i;
  }
  return a;
}

inline list<double> grid_values(std::int64_t side, double diagonal = 4) {
  const auto wave = [&](std::int64_t i) {
    return 2 *
           std::cos(std::numbers::pi * static_cast<double>(i + 1) / static_cast<double>(side + 1));
  };
  list<double> values;
  for (std::int64_t k = 0; k < side * side; ++k)
    values.push_back(diagonal - wave(k / side) - wave(k % side));
  std::ranges::sort(values);
  return values;
}

inline list<double> part_of(const list<double>& values, std::int64_t first, std::int64_t count) {
  return {values.begin() + first, values.begin() + first + count};
}

inline list<double> nearest(list<double> values, double shift, std::int64_t count) {
  std::ranges::sort(values, {}, [&](double value) { return std::abs(value - shift); });
  values.resize(static_cast<std::size_t>(count));
  std::ranges::sort(values);
  return values;
}

template <class T>
dense vectors_of(const pairs<T>& found) {
  const auto on_host = kernels::copy_to<host_space>(found.vectors);
  dense x(on_host.extent(0), on_host.extent(1));
  for (std::int64_t k = 0; k < on_host.size(); ++k)
    x.entries[static_cast<std::size_t>(k)] = widen(on_host.data()[k]);
  return x;
}

template <class T>
dense times(const plain_matrix<T>& a, const dense& x) {
  dense y(x.rows, x.cols);
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T value) {
    for (std::int64_t c = 0; c < x.cols; ++c) y(i, c) += widen(value) * x(j, c);
  });
  return y;
}

/// Empty if the vectors are orthonormal in M and the residuals are small, in long double. `norm`
/// is that of K beside M, whose rows are of about one size.
template <class T>
std::string fault_of_vectors(const plain_matrix<T>& k, const plain_matrix<T>& m, const dense& x,
                             const list<real_t<T>>& values, double norm) {
  const dense kx = times(k, x), mx = times(m, x);
  const dense drift = x.in(mode::adjoint)*mx - identity(x.cols);
  for (const exact entry : drift.entries) {
    if (!(std::abs(entry) < 3000 * precision_of<T>.eps)) return "the vectors are not orthonormal";
  }
  for (std::int64_t j = 0; j < x.cols; ++j) {
    const long double value = values[static_cast<std::size_t>(j)];
    long double residual = 0, force = 0, length = 0;
    for (std::int64_t i = 0; i < x.rows; ++i) {
      residual += std::norm(kx(i, j) - value * mx(i, j));
      force += std::norm(value * mx(i, j));
      length += std::norm(x(i, j));
    }
    if (!(std::sqrt(residual) <= 10 * usual_tolerance<T> * std::sqrt(force) +
                                     100 * precision_of<T>.eps * norm * std::sqrt(length)))
      return "the residual of pair " + std::to_string(j) + " is large";
  }
  return "";
}

/// Empty if the search has converged to these values.
template <class T>
std::string fault_of_values(const pairs<T>& found, const list<double>& expected, double norm) {
  if (!found.converged()) return found.method + ": " + found.hint;
  if (found.values.size() != expected.size() || found.residuals.size() != expected.size() ||
      found.vectors.extent(1) != std::ssize(expected))
    return "the count differs";
  for (std::size_t j = 0; j < expected.size(); ++j) {
    if (!(found.residuals[j] <= usual_tolerance<T>)) return "a residual is over the tolerance";
    if (!(std::abs(found.values[j] - expected[j]) <=
          usual_tolerance<T> * std::abs(expected[j]) + 50 * precision_of<T>.eps * norm)) {
      std::ostringstream text;
      text.precision(12);
      text << found.method << ": value " << j << " is " << found.values[j] << ", not "
           << expected[j];
      return text.str();
    }
  }
  return "";
}

template <class T>
void check_pairs(const pairs<T>& found, const plain_matrix<T>& k, const plain_matrix<T>& m,
                 const list<double>& expected, double norm = 8) {
  CHECK(fault_of_values(found, expected, norm) == no_fault);
  CHECK(fault_of_vectors(k, m, vectors_of(found), found.values, norm) == no_fault);
  CHECK(found.hint.empty());
}

template <class T>
void check_pairs(const pairs<T>& found, const plain_matrix<T>& k, const list<double>& expected,
                 double norm = 8) {
  check_pairs(found, k, unit_mass<T>(k.cols), expected, norm);
}

/// Even a small matrix then goes to LOBPCG first.
inline kernels::solver_settings iterating() { return {{"max_iterations", 2000}}; }

}  // namespace test::pencils
