// Rows of very different sizes. A few heavy ones would then decide ‖b − A·x‖ alone, so a solve also
// judges the *scaled* residual W·r, where the weight of a row is one over its largest entry.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/parallel/hash.hpp"
#include "core/scalar.hpp"

namespace kernels::impl::krylov {

/// Rows whose sizes differ by no more than this get no weights.
inline constexpr double even_spread = 100;
/// Beyond this, a symmetric method that has no preconditioner takes a diagonal one. Up to it, the
/// sizes cost at most a hundredfold of iterations, and the caller gets the method as it was named.
inline constexpr double wide_spread = 1e4;

/// Any number that changes how each product rounds.
inline constexpr double odd_factor = 0.7390851332151607;

/// Of either sign, and of a size from 1 to 2.
KERNELS_HOST_DEVICE inline double random_entry(std::int64_t row, int vector) {
  const std::uint64_t bits = hash_term(row, vector);
  const double size = 1 + static_cast<double>(bits >> 11) * 0x1p-53;
  return bits % 2 == 0 ? size : -size;
}

/// How a method takes the weights.
enum class weighting {
  in_norm,  ///< it keeps the system's symmetry, and only measures its residual with them
  in_rows,  ///< it solves W·A·d = W·r, so that the units of the rows change none of its iterates
};

/// A sum that finds the extreme sizes, but for those of empty rows.
struct size_range {
  double least = INFINITY, greatest = 0;

  KERNELS_HOST_DEVICE static size_range of(double size) {
    return size > 0 ? size_range{size, size} : size_range{};
  }
  KERNELS_HOST_DEVICE size_range operator+(size_range other) const {
    return {smaller(least, other.least), larger(greatest, other.greatest)};
  }
  /// No weight helps a row that is not finite.
  KERNELS_HOST_DEVICE bool exceeds(double spread) const {
    return greatest / spread > least && is_finite(greatest);
  }
};

template <class T>
struct size_of_entry {
  strided<const T> x;
  KERNELS_HOST_DEVICE size_range operator()(std::int64_t i) const {
    return size_range::of(largest_part(x[i]));
  }
};

/// More than rounding is likely to add to ‖A·x‖, where A has so many entries, of sizes up to 1.
template <class T>
KERNELS_HOST_DEVICE double likely_rounding(std::int64_t entries, size_range of_x) {
  return epsilon_of<T> * std::sqrt(static_cast<double>(entries)) * of_x.greatest;
}

/// An empty row gets the largest weight, so that no other hides its residual.
template <class Real>
KERNELS_HOST_DEVICE Real weight_of(Real size, size_range all) {
  constexpr double least_normal = sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022;
  return static_cast<Real>(1 / larger(least_normal, size > 0 ? double{size} : all.least));
}

/// |W·r|² in one row. Null weights are ones.
template <class T>
KERNELS_HOST_DEVICE double scaled_square(T r, const part_t<T>* weights, std::int64_t row) {
  if (weights != nullptr) r *= weights[row];
  return real_product(r, r);
}

}  // namespace kernels::impl::krylov
