// Matrices whose products reach the corners of SpGEMM.
#pragma once

#include "support/sparse.hpp"

namespace test {

/// Row i has 2^i − 1, 2^i or 2^i + 1 entries, so the rows of a product fall into every bin.
template <class T>
plain_matrix<T> doubling_rows(int doublings, std::int64_t cols) {
  plain_matrix<T> a{cols, {}};
  for (int i = 0; i < 3 * doublings; ++i) {
    auto& row = a.rows.emplace_back();
    for (std::int64_t k = (std::int64_t{1} << i / 3) + i % 3 - 1; k > 0; --k)
      row.emplace_back((k * 7 + i) % cols, T{});
  }
  return a;
}

template <class T>
plain_matrix<T> banded(std::int64_t n, std::int64_t reach, std::int64_t spacing = 1) {
  plain_matrix<T> a{n * spacing, list<typename plain_matrix<T>::row>(static_cast<std::size_t>(n))};
  for (std::int64_t i = 0; i < n; ++i) {
    for (std::int64_t j = std::max<std::int64_t>(0, i - reach); j <= std::min(n - 1, i + reach);
         ++j) {
      a.rows[static_cast<std::size_t>(i)].emplace_back(j * spacing, T{1});
    }
  }
  return a;
}

template <class T>
plain_matrix<T> constant(std::int64_t rows, std::int64_t cols, T value) {
  return from_dense(list<list<T>>(static_cast<std::size_t>(rows),
                                  list<T>(static_cast<std::size_t>(cols), value)));
}

/// A permutation that takes neighbours far apart.
template <class T>
plain_matrix<T> scattering(std::int64_t n) {
  plain_matrix<T> a{n, {}};
  for (std::int64_t i = 0; i < n; ++i) a.rows.push_back({{i * 7919 % n, T{1}}});
  return a;
}

/// The same sums, with each row backwards and its first entry stored twice.
template <class T>
plain_matrix<T> backwards_rows(plain_matrix<T> a) {
  for (auto& row : a.rows) {
    if (!row.empty()) row.emplace_back(row.front().first, T{});
    std::ranges::reverse(row);
  }
  return a;
}

}  // namespace test
