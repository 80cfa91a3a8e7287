// When a residual is small enough, and which of two is the better. Progress is measured by the
// scaled residual of row_weights.hpp, which for rows of like sizes is the plain one.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/scalar.hpp"

namespace kernels::impl::krylov {

struct solve_goal {
  double tolerance, absolute_tolerance;
  std::int64_t max_iterations;
};

/// ‖v‖ and ‖W·v‖.
struct two_norms {
  double plain = 0, scaled = 0;
};

KERNELS_OUTLINED KERNELS_HOST_DEVICE inline two_norms quotients(two_norms a, two_norms b) {
  return {a.plain / b.plain, a.scaled / b.scaled};
}

struct stopping_test {
  solve_goal goal;
  two_norms b{};

  KERNELS_HOST_DEVICE two_norms relative(two_norms r) const { return quotients(r, b); }
  KERNELS_HOST_DEVICE double worse_relative(two_norms r) const {
    return larger(relative(r).plain, relative(r).scaled);
  }
  KERNELS_HOST_DEVICE bool meets_scaled(two_norms r) const {
    return relative(r).scaled <= goal.tolerance;
  }
  KERNELS_HOST_DEVICE bool is_met(two_norms r) const {
    return is_finite(b.scaled) && ((relative(r).plain <= goal.tolerance && meets_scaled(r)) ||
                                   r.plain <= goal.absolute_tolerance);
  }
  KERNELS_HOST_DEVICE bool is_better(two_norms r, two_norms other) const {
    return r.scaled < other.scaled ||
           (!is_met(other) && (is_met(r) || (meets_scaled(r) && r.plain < other.plain)));
  }

  /// The factors by which the norms have yet to fall.
  KERNELS_HOST_DEVICE two_norms aims(two_norms r) const {
    const double plain = goal.tolerance * (b.plain / r.plain),
                 absolute = goal.absolute_tolerance / r.plain;
    if (absolute > plain) return {absolute, INFINITY};
    return {plain, goal.tolerance * (b.scaled / r.scaled)};
  }
};

}  // namespace kernels::impl::krylov
