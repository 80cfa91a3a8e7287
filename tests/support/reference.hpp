// Matrices as plain lists, and serial loops in long double to hold the kernels against.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>
#include <utility>

#include "support/dense.hpp"
#include "support/fixture.hpp"

namespace test {

template <class T>
exact widen(T value) {
  return {std::real(value), std::imag(value)};
}

/// A sum together with what rounding may do to it.
class bounded_sum {
 public:
  void add(exact term) {
    sum_ += term;
    size_ += std::sqrt(std::norm(term));
    ++terms_;
  }

  /// The library's promise: 16·√n·(eps·Σ|term| + the smallest subnormal).
  template <class T>
  bool admits(T computed) const {
    using limits = std::numeric_limits<real_t<T>>;
    return std::abs(widen(computed) - sum_) <=
           16 * std::sqrt(terms_) * (limits::epsilon() * size_ + limits::denorm_min());
  }
  exact value() const { return sum_; }

 private:
  exact sum_;
  long double size_ = 0;
  long double terms_ = 0;
};

template <class T>
struct plain_matrix {
  using row = list<std::pair<std::int64_t, T>>;
  std::int64_t cols = 0;
  list<row> rows;

  template <class Types = narrowest<T>>
  typename Types::template in<host_space> on_host() const {
    std::int64_t nnz = 0;
    for (const row& entries : rows) nnz += std::ssize(entries);
    typename Types::template in<host_space> a({}, "a", std::ssize(rows), cols, nnz);
    typename Types::offset k = 0;
    std::int64_t i = 0;
    for (const row& entries : rows) {
      for (const auto& [column, value] : entries) {
        a.column_indices()[k] = static_cast<typename Types::index>(column);
        a.values()[k++] = value;
      }
      a.row_offsets()[++i] = k;
    }
    return a;
  }

  template <class Types = narrowest<T>>
  auto in_space() const {
    return kernels::copy_to<space>(exec(), on_host<Types>());
  }

  /// Each entry of alpha·A·x + beta·y.
  list<bounded_sum> product(T alpha, const list<T>& x, T beta, const list<T>& y) const {
    list<bounded_sum> sums(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      for (const auto& [column, value] : rows[i]) {
        sums[i].add(widen(alpha) * widen(value) * widen(x[static_cast<std::size_t>(column)]));
      }
      if (beta != T{}) sums[i].add(widen(beta) * widen(y[i]));
    }
    return sums;
  }

  double relative_residual(const list<T>& b, const list<T>& x) const {
    long double residual = 0;
    long double size = 0;
    for (const bounded_sum& sum : product(T{-1}, x, T{1}, b)) residual += std::norm(sum.value());
    for (const T value : b) size += std::norm(widen(value));
    return static_cast<double>(std::sqrt(residual / size));
  }
};

/// Zeros are left out.
template <class T>
plain_matrix<T> from_dense(const list<list<T>>& dense) {
  plain_matrix<T> a{std::ssize(dense.front()), {}};
  for (const list<T>& values : dense) {
    auto& entries = a.rows.emplace_back();
    for (std::size_t j = 0; j < values.size(); ++j) {
      if (values[j] != T{}) entries.emplace_back(j, values[j]);
    }
  }
  return a;
}

template <class Matrix, class T = typename Matrix::value_type>
plain_matrix<T> to_plain(const Matrix& a) {
  plain_matrix<T> plain{a.cols(), {}};
  for (std::int64_t i = 0; i < a.rows(); ++i) {
    auto& entries = plain.rows.emplace_back();
    for (auto k = a.row_offsets()[i]; k < a.row_offsets()[i + 1]; ++k) {
      entries.emplace_back(a.column_indices()[k], a.values()[k]);
    }
  }
  return plain;
}

template <class T>
plain_matrix<T> generated(const std::string& name) {
  using types = narrowest<T>;
  return to_plain(kernels::generate_matrix<T, typename types::index, typename types::offset>(name));
}

/// The first entry outside its bound, or −1.
template <class T>
std::int64_t first_wrong(const list<bounded_sum>& expected, const list<T>& computed) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (!expected[i].admits(computed.at(i))) return static_cast<std::int64_t>(i);
  }
  return -1;
}

template <class T>
bool all_finite(const list<T>& values) {
  return std::ranges::all_of(values, [](T value) { return std::isfinite(std::abs(widen(value))); });
}

}  // namespace test
