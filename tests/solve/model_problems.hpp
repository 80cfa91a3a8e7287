// Matrices for multigrid, and ways to change them.
#pragma once

#include <functional>
#include <numeric>

#include "support/sparse.hpp"

namespace test {

using real_matrix = plain_matrix<double>;

/// Five-point diffusion, fixed along one side. `rate(i, j)` couples two cells.
inline real_matrix diffusion(std::int64_t side,
                             const std::function<double(std::size_t, std::size_t)>& rate) {
  const auto m = static_cast<std::size_t>(side);
  real_matrix a{side * side, list<real_matrix::row>(m * m)};
  for (std::size_t i = 0; i < m * m; ++i) {
    double diagonal = i < m ? rate(i, i) : 0;
    for (const std::size_t j :
         {i - m, i % m == 0 ? i : i - 1, (i + 1) % m == 0 ? i : i + 1, i + m}) {
      if (j == i || j >= m * m) continue;
      a.rows[i].emplace_back(j, -rate(i, j));
      diagonal += rate(i, j);
    }
    a.rows[i].emplace_back(i, diagonal);
    std::ranges::sort(a.rows[i]);
  }
  return a;
}

inline real_matrix laplacian(std::int64_t side) {
  return diffusion(side, [](auto...) { return 1.0; });
}

inline real_matrix real_generated(const std::string& name) {
  const auto given = generated<any_scalar>(name);
  real_matrix a{given.cols, list<real_matrix::row>(given.rows.size())};
  for_each_entry(given, [&](std::int64_t i, std::int64_t j, any_scalar value) {
    a.rows[static_cast<std::size_t>(i)].emplace_back(j, std::real(value));
  });
  return a;
}

/// Each entry becomes change(row, column, value).
template <class T = any_scalar>
plain_matrix<T> changed(const real_matrix& a,
                        const std::function<double(std::size_t, std::size_t, double)>& change) {
  plain_matrix<T> made{a.cols, list<typename plain_matrix<T>::row>(a.rows.size())};
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, double value) {
    const auto row = static_cast<std::size_t>(i);
    made.rows[row].emplace_back(j, scalar<T>(change(row, static_cast<std::size_t>(j), value)));
  });
  return made;
}

template <class T = any_scalar>
plain_matrix<T> unchanged(const real_matrix& a) {
  return changed<T>(a, [](auto, auto, double value) { return value; });
}

/// Row and column i become row and column places[i].
template <class T>
plain_matrix<T> renumbered(const plain_matrix<T>& a, const list<std::size_t>& places) {
  plain_matrix<T> made{a.cols, list<typename plain_matrix<T>::row>(a.rows.size())};
  for_each_entry(a, [&](std::int64_t i, std::int64_t j, T value) {
    made.rows[places[static_cast<std::size_t>(i)]].emplace_back(places[static_cast<std::size_t>(j)],
                                                                value);
  });
  for (auto& row : made.rows)
    std::ranges::sort(row, {}, [](const auto& entry) { return entry.first; });
  return made;
}

inline list<std::size_t> shuffled_places(std::size_t count) {
  list<std::size_t> places(count);
  std::iota(places.begin(), places.end(), 0);
  std::ranges::shuffle(places, std::mt19937_64(5));
  return places;
}

/// First-order upwinding on the Laplacian, at that cell Péclet number.
template <class T = any_scalar>
plain_matrix<T> convection(std::int64_t side, double peclet) {
  const auto m = static_cast<std::size_t>(side);
  return changed<T>(real_generated("grid5-" + std::to_string(side)),
                    [=](std::size_t i, std::size_t j, double) {
                      if (i == j) return 4 + 1.5 * peclet;
                      return -1 - peclet * (j + 1 == i ? 1 : j + m == i ? 0.5 : 0);
                    });
}

/// The rows sum to zero.
template <class T>
plain_matrix<T> without_boundary(plain_matrix<T> a) {
  for (std::int64_t i = 0; i < a.cols; ++i) {
    auto& row = a.rows[static_cast<std::size_t>(i)];
    for (auto& [j, value] : row)
      value = scalar<T>(j == i ? static_cast<double>(row.size()) - 1 : -1);
  }
  return a;
}

}  // namespace test
