// Intervals that hold a spectrum, and the Chebyshev polynomials on them.
#pragma once

#include <string_view>
#include <vector>

#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

struct spectrum_estimate {
  halt failure;
  spectrum_bounds bounds{};
};

inline bool is_given(spectrum_bounds bounds) { return bounds.lowest != 0 || bounds.highest != 0; }

void check_spectrum(std::string_view operation, spectrum_bounds bounds);

/// The extreme eigenvalues of Lanczos's matrix, from each step's alpha and beta in CG.
spectrum_bounds ritz_bounds(const std::vector<double>& coefficients);

/// An estimate lies inside the spectrum, and what lies beyond its far end would grow. The near end
/// is kept within `ratio` of the far one.
spectrum_bounds with_margin(spectrum_bounds estimate, double ratio = INFINITY);

/// Each step adds p = momentum·p + step·M⁻¹·r to x.
struct chebyshev_recurrence {
  spectrum_bounds bounds;
  double weight = 1;
  bool has_advanced = false;

  KERNELS_HOST_DEVICE double center() const { return bounds.lowest / 2 + bounds.highest / 2; }
  KERNELS_HOST_DEVICE double momentum() const { return weight - 1; }
  KERNELS_HOST_DEVICE double step() const { return weight / center(); }
  KERNELS_HOST_DEVICE void advance() {
    const double spread = (bounds.highest - bounds.lowest) / 2 / center();
    weight = 1 / (1 - spread * spread * (has_advanced ? weight / 4 : 0.5));
    has_advanced = true;
  }
};

}  // namespace kernels::impl::krylov
