// The vector work of CG. Its scalars stay beside the vectors, so the host is not needed between
// kernels; once the iteration has halted, those that are still enqueued skip themselves.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/scalar.hpp"

namespace kernels::impl {

enum class cg_halt : int {
  running,
  reached_target,
  indefinite_matrix,
  indefinite_preconditioner,
  singular,
  non_finite,
  overflow,
};

/// r, z, p and q are scaled by a power of two that brings the first ‖r‖ near 1, and these scalars
/// are doubles, so the size of b never pushes a dot product out of range.
struct cg_scalars {
  double unscale;
  double target_squared;  ///< halt when ‖r‖² falls to this
  double room;            ///< how far entries of x may still move before they could overflow
  double residual_squared;
  double rho = 0;  ///< rᴴz
  double alpha = 0;
  double beta = 0;
  double curvature = 0;  ///< pᴴAp

  double pending_step = 0;  ///< x still lacks pending_step·p
  std::int64_t iterations = 0;
  cg_halt halt = cg_halt::running;

  KERNELS_HOST_DEVICE bool running() const { return halt == cg_halt::running; }

  KERNELS_HOST_DEVICE static bool changes_sign(double before, double now) {
    return now == 0 || (before != 0 && (before < 0) != (now < 0));
  }

  KERNELS_HOST_DEVICE void take_rho(double next) {
    if (!is_finite(next)) {
      halt = cg_halt::non_finite;
    } else if (changes_sign(rho, next)) {
      halt = cg_halt::indefinite_preconditioner;
    } else {
      beta = rho == 0 ? 0 : next / rho;
      rho = next;
    }
  }

  KERNELS_HOST_DEVICE void take_curvature(double next, double largest_in_p) {
    pending_step = 0;
    if (!is_finite(next)) {
      halt = cg_halt::non_finite;
    } else if (next == 0) {
      halt = cg_halt::singular;
    } else if (changes_sign(curvature, next)) {
      halt = cg_halt::indefinite_matrix;
    } else {
      curvature = next;
      alpha = rho / next;
      room -= std::fabs(alpha) * largest_in_p * unscale;
      if (room > 0) {
        pending_step = alpha;
      } else {
        halt = cg_halt::overflow;
      }
    }
  }

  KERNELS_HOST_DEVICE void take_residual(double squared, bool preconditioned) {
    ++iterations;
    residual_squared = squared;
    if (!is_finite(squared)) {
      halt = cg_halt::non_finite;
    } else if (squared <= target_squared) {
      halt = cg_halt::reached_target;
    } else if (!preconditioned) {
      take_rho(squared);
    }
  }
};

struct cg_start {
  cg_scalars* scalars;
  cg_scalars first;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const { *scalars = first; }
};

/// rho = rᴴz. Moves 2 vectors.
template <class T>
struct cg_rho {
  cg_scalars* scalars;
  const T *r, *z;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE double operator()(std::int64_t i) const { return real_product(r[i], z[i]); }
  KERNELS_HOST_DEVICE void finish(double rho) const { scalars->take_rho(rho); }
};

/// x += alpha·p for the last iteration, while p is at hand; then p = z + beta·p, unless z is null.
/// Moves 5 vectors.
template <class T>
struct cg_advance {
  const cg_scalars* scalars;
  const T* z;
  T* p;
  strided<T> x;
  part_t<T> step{}, unscale{}, beta{};

  KERNELS_HOST_DEVICE bool prepare() {
    step = static_cast<part_t<T>>(scalars->pending_step);
    unscale = static_cast<part_t<T>>(scalars->unscale);
    beta = static_cast<part_t<T>>(scalars->beta);
    return z == nullptr ? step != 0 : scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    if (step == 0) {
      p[i] = z[i];  // the first iteration: p holds nothing yet
      return;
    }
    const T direction = p[i];
    const T moved = x[i] + (step * direction) * unscale;
    if (z != nullptr) p[i] = z[i] + beta * direction;
    x[i] = moved;
  }
};

/// alpha = rho / pᴴq. Moves 2 vectors.
template <class T>
struct cg_curvature {
  struct sums {
    double curvature = 0, largest_in_p = 0;
    KERNELS_HOST_DEVICE sums operator+(const sums& other) const {
      return {curvature + other.curvature, larger(largest_in_p, other.largest_in_p)};
    }
  };
  cg_scalars* scalars;
  const T *p, *q;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE sums operator()(std::int64_t i) const {
    return {real_product(p[i], q[i]), largest_part(p[i])};
  }
  KERNELS_HOST_DEVICE void finish(const sums& total) const {
    scalars->take_curvature(total.curvature, total.largest_in_p);
  }
};

/// r −= alpha·q, and ‖r‖². Moves 3 vectors.
template <class T>
struct cg_residual {
  cg_scalars* scalars;
  const T* q;
  T* r;
  bool preconditioned;
  part_t<T> alpha{};

  KERNELS_HOST_DEVICE bool prepare() {
    alpha = static_cast<part_t<T>>(scalars->alpha);
    return scalars->running();
  }
  KERNELS_HOST_DEVICE double operator()(std::int64_t i) const {
    const T next = r[i] - alpha * q[i];
    r[i] = next;
    return real_product(next, next);
  }
  KERNELS_HOST_DEVICE void finish(double squared) const {
    scalars->take_residual(squared, preconditioned);
  }
};

}  // namespace kernels::impl
