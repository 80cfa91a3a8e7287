// The small dense problems of the eigensolvers. They are solved on the host, in double.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <kernels/core/exec.hpp>
#include <kernels/core/modes.hpp>

namespace kernels::impl::eigen {

/// Column by column. W is double or its complex type.
template <class W>
struct small_matrix {
  small_matrix(std::int64_t row_count = 0, std::int64_t col_count = 0);
  static small_matrix identity(std::int64_t order);

  W& operator()(std::int64_t i, std::int64_t j) { return entries.data()[j * rows + i]; }
  W operator()(std::int64_t i, std::int64_t j) const { return entries.data()[j * rows + i]; }

  small_matrix block(std::int64_t top, std::int64_t left, std::int64_t height,
                     std::int64_t width) const;
  void set_block(std::int64_t top, std::int64_t left, const small_matrix& from);
  small_matrix columns(const std::vector<std::int64_t>& chosen) const;
  bool is_finite() const;
  /// In the entry where it is greatest.
  double distance_from_adjoint() const;

  std::int64_t rows, cols;
  std::vector<W> entries;
};

/// Turns vectors with a given Gram matrix into orthonormal ones.
template <class W>
struct whitening {
  small_matrix<W> transform;
  /// The least eigenvalue of the Gram matrix, in units of the vectors' sizes.
  double least;
};

template <class W>
struct ritz_basis {
  /// The coefficients of the Ritz vectors, and then those of the search directions.
  small_matrix<W> transform;
  std::vector<double> values;
};

/// A Hermitian operand is read from its upper half.
template <class W>
struct projected {
  using small = small_matrix<W>;

  small product(mode a_mode, const small& a, mode b_mode, const small& b) const;
  /// cᴴ·A·c for each column c.
  std::vector<double> quadratic_forms(small a, const small& columns) const;
  /// The values in rising order. A becomes the vectors.
  std::vector<double> diagonalize(small& a) const;
  /// The vectors, by Jacobi's rotations, which keep a small value clear of the rounding errors of
  /// large ones. They are quick if A is nearly diagonal.
  static small diagonalize_finely(small a);

  /// Stathopoulos and Wu's SVQB. A direction whose eigenvalue is under `noise` is left out or, if
  /// `keeps_all`, is scaled as one of that size. With no such direction, each vector stays as
  /// near to itself as it can.
  whitening<W> whiten(small gram, const std::vector<double>& sizes, double noise,
                      bool keeps_all) const;

  /// The Rayleigh–Ritz step of LOBPCG, for the `count` pairs with the least sign·λ. The basis
  /// begins with the old Ritz vectors. The directions span what the `active` pairs have gained, and
  /// are orthonormal to the new vectors, after Hetmaniuk and Lehoucq. Empty if M's Gram matrix is
  /// not definite.
  std::optional<ritz_basis<W>> rayleigh_ritz(small k, small m, int sign, std::int64_t count,
                                             const std::vector<std::int64_t>& active) const;

  host_exec exec;
};

/// The indices by rising key, and in their own order among equals.
std::vector<std::int64_t> order_by(const std::vector<double>& keys);

}  // namespace kernels::impl::eigen
