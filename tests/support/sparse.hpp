// Sparse results as maps of sums in long double, and matrices as users may hand them over.
#pragma once

#include <algorithm>
#include <map>
#include <random>
#include <span>

#include "support/reference.hpp"

namespace test {

/// A result's pattern, and each entry's terms.
struct expected_matrix {
  expected_matrix(std::int64_t row_count, std::int64_t col_count)
      : cols(col_count), rows(static_cast<std::size_t>(row_count)) {}
  void add(std::int64_t row, std::int64_t column, exact term) {
    rows.at(static_cast<std::size_t>(row))[column].add(term);
  }

  std::int64_t cols;
  list<std::map<std::int64_t, bounded_sum>> rows;
};

/// Every scalar type once, and every pair of index types with one of them.
template <class... T>
using narrowest_of = std::tuple<narrowest<T>...>;
template <class... T>
narrowest_of<T...> with_narrowest(std::tuple<T...>);
template <class First, class... Rest>
std::tuple<Rest...> without_first(std::tuple<First, Rest...>);
using covering_types = joined<index_types, decltype(without_first(with_narrowest(scalars{})))>;

using any_types = narrowest<any_scalar>;
using any_index = any_types::index;
using exact_matrix = plain_matrix<exact>;

template <class T, class Visit>
void for_each_entry(const plain_matrix<T>& a, const Visit& visit) {
  for (std::size_t i = 0; i < a.rows.size(); ++i) {
    for (const auto& [j, value] : a.rows[i]) visit(static_cast<std::int64_t>(i), j, value);
  }
}

template <class T>
exact_matrix in_mode(kernels::mode how, const plain_matrix<T>& a) {
  const bool transposes = how == kernels::mode::transposed || how == kernels::mode::adjoint;
  const bool conjugates = how == kernels::mode::conjugated || how == kernels::mode::adjoint;
  exact_matrix result{transposes ? std::ssize(a.rows) : a.cols, {}};
  result.rows.resize(transposes ? static_cast<std::size_t>(a.cols) : a.rows.size());
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T value) {
    result.rows[static_cast<std::size_t>(transposes ? j : i)].emplace_back(
        transposes ? i : j, conjugates ? std::conj(widen(value)) : widen(value));
  });
  return result;
}

template <class T>
exact_matrix widened(const plain_matrix<T>& a) {
  return in_mode(kernels::mode::plain, a);
}

inline expected_matrix merged(const exact_matrix& a) {
  expected_matrix result(std::ssize(a.rows), a.cols);
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, exact value) { result.add(i, j, value); });
  return result;
}

/// Each scalar product as an entry of its own.
inline exact_matrix product_terms(const exact_matrix& a, const exact_matrix& b) {
  exact_matrix terms{b.cols, list<exact_matrix::row>(a.rows.size())};
  for_each_entry(a, [&](std::int64_t i, std::int64_t k, exact left) {
    for (const auto& [j, right] : b.rows[static_cast<std::size_t>(k)])
      terms.rows[static_cast<std::size_t>(i)].emplace_back(j, left * right);
  });
  return terms;
}

template <class Matrix>
auto download_matrix(const Matrix& a) {
  const auto copied = kernels::copy_to<host_space>(exec(), a);
  exec().fence();
  return to_plain(copied);
}

/// Empty if `computed` is sorted, merged, and within the error bound of what is expected.
template <class T>
std::string difference(const expected_matrix& expected, const plain_matrix<T>& computed) {
  if (computed.cols != expected.cols || computed.rows.size() != expected.rows.size())
    return "the shape";
  for (std::size_t i = 0; i < expected.rows.size(); ++i) {
    if (computed.rows[i].size() != expected.rows[i].size())
      return "the length of row " + std::to_string(i);
    auto entry = computed.rows[i].begin();
    for (const auto& [column, sum] : expected.rows[i]) {
      if (entry->first != column || !sum.admits(entry->second))
        return "row " + std::to_string(i) + ", column " + std::to_string(column);
      ++entry;
    }
  }
  return "";
}

template <class Matrix>
std::string difference(const expected_matrix& expected, const Matrix& computed) {
  return difference(expected, download_matrix(computed));
}

template <class A, class B>
bool same_bits(const A& a, const B& b) {
  const auto x = download(a.values()), y = download(b.values());
  return download(a.row_offsets()) == download(b.row_offsets()) &&
         download(a.column_indices()) == download(b.column_indices()) &&
         std::ranges::equal(std::as_bytes(std::span(x)), std::as_bytes(std::span(y)));
}

/// Rows of 0 to `longest` entries in random columns: unsorted, and with duplicates.
template <class T>
plain_matrix<T> untidy(std::int64_t rows, std::int64_t cols, std::uint64_t longest,
                       std::uint64_t seed) {
  std::mt19937_64 random(seed);
  plain_matrix<T> a{cols, {}};
  for (std::int64_t i = 0; i < rows; ++i) {
    auto& row = a.rows.emplace_back();
    for (const T value : random_values<T>(
             cols == 0 ? 0 : static_cast<std::int64_t>(random() % (longest + 1)), random())) {
      row.emplace_back(random() % static_cast<std::uint64_t>(cols), value);
    }
  }
  return a;
}

/// Sorted, and with the first of each run of duplicates.
template <class T>
plain_matrix<T> tidied(plain_matrix<T> a) {
  for (auto& row : a.rows) {
    std::ranges::stable_sort(row, {}, &std::pair<std::int64_t, T>::first);
    row.erase(std::ranges::unique(row, {}, &std::pair<std::int64_t, T>::first).begin(), row.end());
  }
  return a;
}

/// A diagonal, with a full first row and column.
template <class T>
plain_matrix<T> arrow(std::int64_t n) {
  const list<T> values = random_values<T>(3 * n, 5);
  auto value = values.begin();
  plain_matrix<T> a{n, {{}}};
  for (std::int64_t i = 0; i < n; ++i) {
    a.rows.front().emplace_back(i, *value++);
    if (i > 0) a.rows.push_back({{0, *value++}, {i, *value++}});
  }
  return a;
}

/// [1 2 0; 0 3 4; 0 0 0].
template <class T>
plain_matrix<T> small_m() {
  return from_dense<T>({{1, 2, 0}, {0, 3, 4}, {0, 0, 0}});
}

/// Gives a matrix new values, in both of its copies.
template <class T, class Matrix>
void redraw(plain_matrix<T>& plain, Matrix& a, std::uint64_t seed) {
  const list<T> values = random_values<T>(a.nnz(), seed);
  auto next = values.begin();
  for (auto& row : plain.rows) {
    for (auto& entry : row) entry.second = *next++;
  }
  kernels::copy(exec(), upload(values), a.values());
}

}  // namespace test
