// Flow in a square on a staggered grid, as a saddle point.
#pragma once

#include <cstdint>

#include "support/solving.hpp"

namespace test {

/// [A Bᴴ; B 0], with the velocities along x, those along y, and then the pressures of side² cells.
/// The right wall is open. The wind blows along x, and `wind` is the Reynolds number.
template <class T>
struct flow_system {
  explicit flow_system(std::int64_t side, double wind = 0)
      : velocities(side * side + side * (side - 1)), a{velocities + side * side, {}} {
    a.rows.resize(static_cast<std::size_t>(a.cols));
    const double drift = wind / static_cast<double>(2 * side);
    const T link = is_complex<T> ? scalar<T>(0.6, 0.8) : T{1},
            back = scalar<T>(std::real(link), -std::imag(link));
    for (const std::int64_t axis : {0, 1}) {
      const std::int64_t first = axis * side * side, lines = side - axis;
      for (std::int64_t k = 0; k < lines * side; ++k) {
        const std::int64_t i = k % side, j = k / side, row = first + k;
        add(row, row, T{4});
        if (i > 0) add(row, row - 1, scalar<T>(-1 - drift));
        if (i + 1 < side) add(row, row + 1, scalar<T>(-1 + drift));
        if (j > 0) add(row, row - side, T{-1});
        if (j + 1 < lines) add(row, row + side, T{-1});
        add(row, velocities + k, -link);
        add(velocities + k, row, -back);
        if (axis == 0 && i + 1 == side) continue;
        const std::int64_t next = velocities + k + (axis == 0 ? 1 : side);
        add(row, next, link);
        add(next, row, back);
      }
    }
    for (std::int64_t i = 0; i < a.cols; ++i) fields.push_back(i < velocities ? 0 : 1);
  }

  void add(std::int64_t i, std::int64_t j, T value) {
    a.rows[static_cast<std::size_t>(i)].emplace_back(j, value);
  }

  std::int64_t velocities;
  plain_matrix<T> a;
  list<any_index> fields;
};

}  // namespace test
