// What one look at a matrix tells about how to solve with it.
#pragma once

#include <cstdint>

namespace kernels::impl {

struct matrix_survey {
  std::int64_t rows = 0, cols = 0, nnz = 0;
  // The rest is for a square matrix.
  bool is_finite = true, is_hermitian = false, has_lower = false, has_upper = false;
  /// Diagonal entries that cannot be inverted, and the others by their real parts.
  std::int64_t zero = 0, positive = 0, negative = 0;
  /// Rows in which the diagonal is at least the sum of the other entries' sizes.
  std::int64_t dominant = 0;
  /// Rows whose sum is a fair share of the diagonal, as in a mass matrix or a short time step.
  std::int64_t heavy = 0;
  /// Over 1 if most rows annul each component's constant by itself, as in elasticity.
  int node_unknowns = 1;
  double largest_entry = 0;

  bool is_zero() const { return rows > 0 && zero == rows && !has_lower && !has_upper; }
  bool is_square() const { return rows == cols; }
  bool has_usable_diagonal() const { return is_square() && zero == 0; }
  bool has_one_sign() const { return has_usable_diagonal() && (positive == 0 || negative == 0); }
  /// As far as it shows.
  bool is_definite() const { return is_hermitian && has_one_sign(); }
  bool is_well_conditioned() const { return has_usable_diagonal() && heavy >= rows - rows / 1000; }
  bool is_saddle_point() const {
    return is_square() && (zero > 0 ? zero <= rows / 2 : is_hermitian && !has_one_sign());
  }
};

}  // namespace kernels::impl
