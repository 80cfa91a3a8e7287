// The top of a spectrum, for other families. The body is in spectrum_estimate.hpp, so that they do
// not compile CG's kernels.
#pragma once

#include <cmath>
#include <cstdint>

#include <kernels/core/built.hpp>
#include <kernels/solve/operator.hpp>

namespace kernels::impl::krylov {

/// An eigenvector that lives on a few rows hardly shows in a random start. But those rows have a
/// large Gershgorin bound, so half of the start's weight goes to the rows with the largest.
template <class Real>
struct start_emphasis {
  const Real* row_norms = nullptr;
  double mean_square = 1;  ///< of `of` over all rows

  KERNELS_HOST_DEVICE static double of(double bound) {
    double power = bound < 1e3 ? bound : 1e3;
    for (int squarings = 0; squarings < 5; ++squarings) power *= power;
    return power;
  }
  KERNELS_HOST_DEVICE double weight(std::int64_t row, double inverse_diagonal) const {
    if (row_norms == nullptr) return 1;
    return 1 + of(row_norms[row] * inverse_diagonal) / std::sqrt(mean_square);
  }
};

template <class T, class Space>
struct lanczos {
  /// As `estimate_spectrum(…).highest`, for a few steps and operators that do not mind idle calls.
  /// The estimate only rises, so it stops half way if it has reached `enough`.
  static double highest(const typename Space::exec& exec, const linear_operator<T, Space>& a,
                        const linear_operator<T, Space>& m, int steps, double enough,
                        start_emphasis<real_t<T>> emphasis);
};

}  // namespace kernels::impl::krylov
