// The top of a spectrum, for other families. The body is in linear_solver.hpp, so that they do not
// compile CG's kernels.
#pragma once

#include <kernels/solve/operator.hpp>

namespace kernels::impl {

template <class T, class Space>
struct lanczos {
  /// As `estimate_spectrum(…).highest`, for a few steps and operators that do not mind idle calls.
  /// The estimate only rises, so it stops half way if it has reached `enough`.
  static double highest(const typename Space::exec& exec, const linear_operator<T, Space>& a,
                        const linear_operator<T, Space>& m, int steps, double enough);
};

}  // namespace kernels::impl
