#include "solve/krylov/spectrum.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "core/message.hpp"

namespace kernels::impl::krylov {

void check_spectrum(std::string_view operation, spectrum_bounds bounds) {
  if (!is_given(bounds)) return;
  if (!std::isfinite(bounds.lowest) || !std::isfinite(bounds.highest) ||
      bounds.lowest > bounds.highest || (bounds.lowest <= 0 && bounds.highest >= 0)) {
    fail(operation, "the spectrum needs finite bounds of one sign, the lowest first; ",
         "with zeros it is estimated");
  }
}

spectrum_bounds ritz_bounds(const std::vector<double>& coefficients) {
  // In units of the first diagonal entry, which takes care of scale and sign.
  const std::size_t order = coefficients.size() / 2;
  const double first_alpha = coefficients.front();
  std::vector<double> pivots(order), couplings(order);
  double top = 0;
  for (std::size_t k = 0; k < order; ++k) {
    pivots[k] = first_alpha / coefficients[2 * k];
    couplings[k] = k == 0 ? 0 : coefficients[2 * k + 1] * pivots[k - 1];
    top += pivots[k] + couplings[k];  // the trace
  }
  // By the signs of the pivots of the shifted matrix, in the differential form that keeps small
  // eigenvalues accurate.
  const auto count_below = [&](double shift) {
    std::size_t count = 0;
    double excess = -shift;
    for (std::size_t k = 0; k < order; ++k) {
      double pivot = pivots[k] + excess;
      if (pivot == 0) pivot = -0x1p-60 * pivots[k];
      count += pivot < 0 ? 1 : 0;
      if (k + 1 < order) excess = couplings[k + 1] * (excess / pivot) - shift;
    }
    return count;
  };
  const auto eigenvalue = [&](std::size_t rank) {
    double low = 0x1p-200 * top, high = top;
    for (int halving = 0; halving < 60; ++halving) {
      const double middle = std::sqrt(low) * std::sqrt(high);
      (count_below(middle) > rank ? high : low) = middle;
    }
    return high / first_alpha;
  };
  const double nearest = eigenvalue(0), farthest = eigenvalue(order - 1);
  return {std::min(nearest, farthest), std::max(nearest, farthest)};
}

spectrum_bounds with_margin(spectrum_bounds estimate, double ratio) {
  constexpr double margin = 1.1;
  if (estimate.highest < 0) {
    const spectrum_bounds mirrored = with_margin({-estimate.highest, -estimate.lowest}, ratio);
    return {-mirrored.highest, -mirrored.lowest};
  }
  const double highest = margin * estimate.highest;
  return {std::max(estimate.lowest, highest / ratio), highest};
}

}  // namespace kernels::impl::krylov
