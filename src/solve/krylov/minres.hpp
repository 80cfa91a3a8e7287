// MINRES (Paige and Saunders, 1975). Its own estimate is in the norm of M⁻¹, so the residual is
// carried along as a vector (Choi, 2006).
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

/// Lanczos's vectors are u, of norm beta, and M⁻¹·u / beta. Rotations make their matrix triangular.
struct minres_scalars : iteration_state {
  double sign = 0;  ///< of M
  double alpha = 0, beta = 0, last_beta = 0;
  double cosine = -1, sine = 0;
  double gamma = 1, delta = 0, epsilon = 0;  ///< the triangle's column, upwards from its diagonal
  double next_delta = 0, next_epsilon = 0;
  double phi = 0, remaining = 0;

  KERNELS_HOST_DEVICE void take_beta(double norm, double norm_sign, double rounding) {
    if (!is_finite(norm)) return stop(halt::non_finite);
    const bool is_first = sign == 0;
    if (is_first ? norm == 0 : norm > 0 && norm_sign != sign)
      return stop(halt::indefinite_preconditioner);
    last_beta = beta;
    beta = norm;
    if (is_first) {
      sign = norm_sign;
      remaining = norm;
      return;
    }
    epsilon = next_epsilon;
    delta = cosine * next_delta + sine * alpha;
    const double unrotated = sine * next_delta - cosine * alpha;
    next_epsilon = sine * beta;
    next_delta = -cosine * beta;
    gamma = std::hypot(unrotated, beta);
    if (finds_singular(gamma, larger(std::fabs(alpha), beta), rounding)) return;
    // ‖A·r‖ / ‖r‖ is this small at a least-squares solution, past which rounding may ruin x.
    const double slope = std::hypot(unrotated, next_delta);
    if (slope <= 8 * rounding * operator_size) return stop(halt::singular);
    if (worth_keeping > 0 && slope <= std::cbrt(rounding) * operator_size) {
      keeps = true;
      worth_keeping = 0;
    }
    cosine = unrotated / gamma;
    sine = beta / gamma;
    phi = cosine * remaining;
    remaining *= sine;
  }
};

template <class T>
struct minres_vectors : pass_vectors<T> {
  T *u, *last_u, *y, *basis, *direction, *last_direction;
};

/// beta² = uᴴ·M⁻¹·u. Without M it is a norm, which must not overflow with a large A.
template <class T>
struct minres_beta {
  minres_scalars* scalars;
  const T* u;
  preconditioned<T> y;
  bool is_norm;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE dense::sum_of_squares operator()(std::int64_t i) const {
    return is_norm ? dense::sum_of_squares::of(u[i], 1)
                   : dense::sum_of_squares{0, real_product(u[i], y[i]), 0};
  }
  KERNELS_HOST_DEVICE void finish(dense::sum_of_squares sum) const {
    const double sign = sum.middle < 0 ? -1 : 1;
    sum.middle *= sign;
    scalars->take_beta(sum.value(), sign, epsilon_of<T>);
  }
};

template <class T>
struct minres_begin {
  const minres_scalars* scalars;
  minres_vectors<T> v;
  preconditioned<T> y;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    v.basis[i] = y[i] * static_cast<part_t<T>>(scalars->sign / scalars->beta);
    v.u[i] = v.r[i];
    v.last_u[i] = v.direction[i] = v.last_direction[i] = T{};
  }
};

/// y −= (beta / last_beta)·last_u, and alpha = basisᴴ·y.
template <class T>
struct minres_alpha {
  minres_scalars* scalars;
  minres_vectors<T> v;
  part_t<T> factor{};
  KERNELS_HOST_DEVICE bool prepare() {
    if (scalars->last_beta != 0)
      factor = static_cast<part_t<T>>(scalars->beta / scalars->last_beta);
    return scalars->running();
  }
  KERNELS_HOST_DEVICE double operator()(std::int64_t i) const {
    const T next = v.y[i] - factor * v.last_u[i];
    v.y[i] = next;
    return real_product(v.basis[i], next);
  }
  KERNELS_HOST_DEVICE void finish(double alpha) const { scalars->alpha = alpha; }
};

/// u = y − (alpha / beta)·u.
template <class T>
struct minres_lanczos {
  const minres_scalars* scalars;
  minres_vectors<T> v;
  part_t<T> factor{};
  KERNELS_HOST_DEVICE bool prepare() {
    factor = static_cast<part_t<T>>(scalars->alpha / scalars->beta);
    return scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T last = v.u[i];
    v.u[i] = v.y[i] - factor * last;
    v.last_u[i] = last;
  }
};

/// The next direction, d, r and basis vector, and ‖r‖.
template <class T>
struct minres_advance {
  using real = part_t<T>;
  minres_scalars* scalars;
  minres_vectors<T> v;
  preconditioned<T> y;
  const real* weights;
  real delta{}, epsilon{}, inverse_gamma{}, phi{}, shrink{}, to_basis{};
  bool keeps = false;

  KERNELS_HOST_DEVICE bool prepare() {
    const minres_scalars& s = *scalars;
    delta = static_cast<real>(s.delta);
    epsilon = static_cast<real>(s.epsilon);
    inverse_gamma = static_cast<real>(1 / s.gamma);
    phi = static_cast<real>(s.phi);
    shrink = static_cast<real>(s.sine * s.sine);
    to_basis = static_cast<real>(s.beta == 0 ? 0 : s.sign / s.beta);
    keeps = s.keeps;
    return s.running();
  }
  KERNELS_HOST_DEVICE totals<2> operator()(std::int64_t i) const {
    const T last = v.direction[i];
    const T next = (v.basis[i] - epsilon * v.last_direction[i] - delta * last) * inverse_gamma;
    const T r = shrink * v.r[i] - phi * (inverse_gamma * v.u[i]);
    v.basis[i] = to_basis * y[i];
    v.last_direction[i] = last;
    v.direction[i] = next;
    v.advance(i, phi * next, keeps);
    v.r[i] = r;
    return {{scaled_square(r, weights, i), real_product(r, r)}};
  }
  KERNELS_HOST_DEVICE void finish(const totals<2>& sums) const {
    scalars->take_residual(std::sqrt(sums.of[0]), std::sqrt(sums.of[1]));
  }
};

template <class T>
struct minres_method {
  static constexpr bool lowers_error = false;
  static constexpr weighting takes_weights = weighting::in_norm;

  minres_vectors<T> v;
  minres_scalars* scalars;

  minres_method(carver& memory, method_shape shape)
      : v{{memory, shape.rows, true}, memory.take<T>(shape.rows), memory.take<T>(shape.rows),
          memory.take<T>(shape.rows), memory.take<T>(shape.rows), memory.take<T>(shape.rows),
          memory.take<T>(shape.rows)},
        scalars(memory.take<minres_scalars>(1)) {}

  T* spare() const { return v.y; }

  /// Returns M⁻¹·u.
  template <class Context>
  preconditioned<T> find_beta(Context& context, const T* u) const {
    const preconditioned<T> y = precondition_lazily(context, u, v.y);
    context.sum("minres beta", minres_beta<T>{scalars, u, y, !context.is_preconditioned()});
    return y;
  }

  template <class Context>
  void start(Context& context, const iteration_state& first) const {
    context.once("minres start", set_scalars<minres_scalars>{scalars, {first}});
    context.each("minres start", minres_begin<T>{scalars, v, find_beta(context, v.r)});
  }

  template <class Context>
  void step(Context& context) const {
    context.multiply({v.basis, 1}, v.y);
    context.sum("minres alpha", minres_alpha<T>{scalars, v});
    context.each("minres lanczos", minres_lanczos<T>{scalars, v});
    context.sum("minres advance",
                minres_advance<T>{scalars, v, find_beta(context, v.u), context.weights()});
  }
};

struct minres_entry : method_entry<minres_method> {
  static method_info info() {
    return {"minres", "MINRES, for any Hermitian matrix", {.needs_symmetry = true}};
  }
};

}  // namespace kernels::impl::krylov
