#include "sparse/generate/model_problems.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>

namespace kernels::impl::generate {
namespace {

grid_point cell_at(std::int64_t m, std::int64_t row) { return {row % m, row / m % m, row / m / m}; }

double conductivity(const grid_point& cell) {
  return (cell[0] / 8 + cell[1] / 8 + cell[2] / 8) % 2 == 0 ? 1 : 1e4;
}

double harmonic_mean(double a, double b) { return 2 * a * b / (a + b); }

/// ∫ f·g along one axis, for the hat functions at two nodes of [0, length], or their slopes.
double hat_integral(std::int64_t length, std::int64_t f, bool f_is_slope, std::int64_t g,
                    bool g_is_slope) {
  double sum = 0;
  for (std::int64_t left = std::max<std::int64_t>(std::max(f, g) - 1, 0);
       left <= std::min({f, g, length - 1}); ++left) {
    const double f_slope = f == left ? -1 : 1, g_slope = g == left ? -1 : 1;
    if (f_is_slope || g_is_slope) {
      sum += (f_is_slope ? f_slope : 0.5) * (g_is_slope ? g_slope : 0.5);
    } else {
      sum += f == g ? 1.0 / 3 : 1.0 / 6;
    }
  }
  return sum;
}

}  // namespace

double poisson_value(std::int64_t /*m*/, std::int64_t row, std::int64_t column) {
  return row == column ? 6 : -1;
}

double poisson27_value(std::int64_t /*m*/, std::int64_t row, std::int64_t column) {
  return row == column ? 26 : -1;
}

double aniso_value(std::int64_t m, std::int64_t row, std::int64_t column) {
  return row == column ? 4.002 : std::abs(row - column) == m * m ? -0.001 : -1;
}

double jumps_value(std::int64_t m, std::int64_t row, std::int64_t column) {
  const grid_point cell = cell_at(m, row);
  const double own = conductivity(cell);
  if (row != column) return -harmonic_mean(own, conductivity(cell_at(m, column)));
  double sum = 0;
  for (std::size_t face = 0; face < 6; ++face) {
    grid_point beyond = cell;
    const std::int64_t at = beyond[face / 2] += face % 2 == 0 ? -1 : 1;
    sum += at < 0 || at == m ? own : harmonic_mean(own, conductivity(beyond));
  }
  return sum;
}

grid_point beam_node(std::int64_t m, std::int64_t node) {
  return {node % (4 * m) + 1, node / (4 * m) % (m + 1), node / (4 * m) / (m + 1)};
}

void beam_columns(std::int64_t m, std::int64_t row, std::vector<std::int64_t>& columns) {
  const auto [x, y, z] = beam_node(m, row / 3);
  for (std::int64_t k = std::max<std::int64_t>(z - 1, 0); k <= std::min(z + 1, m); ++k) {
    for (std::int64_t j = std::max<std::int64_t>(y - 1, 0); j <= std::min(y + 1, m); ++j) {
      const std::int64_t line = 3 * (k * (m + 1) + j) * 4 * m;
      for (std::int64_t i = 3 * std::max<std::int64_t>(x - 2, 0); i < 3 * std::min(x + 1, 4 * m);
           ++i)
        columns.push_back(line + i);
    }
  }
}

/// ∫ lambda·div u·div v + 2·mu·strain(u):strain(v). The shape functions are products of hats.
double beam_value(std::int64_t m, std::int64_t row, std::int64_t column) {
  constexpr double poisson_ratio = 0.3, mu = 1 / (2 * (1 + poisson_ratio));
  constexpr double lambda = 2 * mu * poisson_ratio / (1 - 2 * poisson_ratio);
  const grid_point p = beam_node(m, row / 3), q = beam_node(m, column / 3);
  const auto slopes = [&](std::int64_t along_p, std::int64_t along_q) {
    return hat_integral(4 * m, p[0], along_p == 0, q[0], along_q == 0) *
           hat_integral(m, p[1], along_p == 1, q[1], along_q == 1) *
           hat_integral(m, p[2], along_p == 2, q[2], along_q == 2);
  };
  const std::int64_t i = row % 3, j = column % 3;
  return lambda * slopes(i, j) + mu * slopes(j, i) +
         (i == j ? mu * (slopes(0, 0) + slopes(1, 1) + slopes(2, 2)) : 0);
}

}  // namespace kernels::impl::generate
