#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

namespace kernels::tool {

/// Of a host CSR matrix, or of anything whose values lie side by side on the host.
template <class Values>
bool is_all_finite(const Values& all) {
  if constexpr (requires { all.values(); }) {
    return is_all_finite(all.values());
  } else {
    return std::all_of(all.data(), all.data() + all.size(), [](auto value) {
      return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
    });
  }
}

}  // namespace kernels::tool
