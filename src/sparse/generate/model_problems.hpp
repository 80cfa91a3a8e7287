// The entries of the generated problems that have physical values. Each is for a position in the
// pattern of the problem of size m, whose Dirichlet boundary has been eliminated.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace kernels::impl::generate {

using grid_point = std::array<std::int64_t, 3>;

double poisson_value(std::int64_t m, std::int64_t row, std::int64_t column);
double poisson27_value(std::int64_t m, std::int64_t row, std::int64_t column);
double aniso_value(std::int64_t m, std::int64_t row, std::int64_t column);
double jumps_value(std::int64_t m, std::int64_t row, std::int64_t column);

/// The beam has 4m × m × m unit cubes. Its free nodes start at x = 1, and x runs fastest.
grid_point beam_node(std::int64_t m, std::int64_t node);
void beam_columns(std::int64_t m, std::int64_t row, std::vector<std::int64_t>& columns);
double beam_value(std::int64_t m, std::int64_t row, std::int64_t column);

}  // namespace kernels::impl::generate
