// BiCGStab (van der Vorst, 1992), preconditioned on the right.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

template <class T>
struct bicgstab_scalars : iteration_state {
  using wide = wide_t<T>;
  wide rho{residual * residual}, alpha{}, omega{}, beta{};
  double shadow_norm = residual, half_residual = 0;
  bool renews_shadow = true;  ///< the next step starts afresh, with r for its shadow

  KERNELS_HOST_DEVICE void take_alpha(wide shadow_product) {
    if (!is_finite(shadow_product)) return stop(halt::non_finite);
    alpha = divide(rho, shadow_product);
    if (!is_finite(alpha)) stop(halt::lost_direction);
  }

  /// From the sums over |alpha|·t, which has the size of r whatever the size of A.
  KERNELS_HOST_DEVICE void take_omega(wide product, double squared) {
    omega = product * (modulus(alpha) / squared);
    if (is_finite(omega) && omega != wide{}) return;
    take_residual(half_residual);
    if (running()) stop(std::isnan(squared) ? halt::non_finite : halt::lost_direction);
  }

  KERNELS_HOST_DEVICE void take_rho(wide next, double squared) {
    take_residual(std::sqrt(squared));
    renews_shadow = modulus(next) <= epsilon_of<T> * epsilon_of<T> * shadow_norm * residual;
    if (renews_shadow) shadow_norm = residual;
    beta = divide(next, rho) * divide(alpha, omega);
    rho = renews_shadow ? wide{squared} : next;
  }
};

/// conj(a)·b, and another sum beside it.
template <class T>
KERNELS_HOST_DEVICE totals<3> product_beside(wide_t<T> a, T b, double other) {
  const wide_t<T> product = conjugate(a) * converted<wide_t<T>>(b);
  return {{real_part(product), detail::imaginary_part(product), other}};
}

template <class T>
KERNELS_HOST_DEVICE wide_t<T> product_in(const totals<3>& sums) {
  if constexpr (complex_number<T>) {
    return {sums.of[0], sums.of[1]};
  } else {
    return sums.of[0];
  }
}

template <class T>
struct bicgstab_vectors : pass_vectors<T> {
  T *shadow, *p, *q, *t, *z;  ///< q = A·M⁻¹·p and t = A·M⁻¹·r
};

/// p = r + beta·(p − omega·q).
template <class T>
struct bicgstab_direction {
  const bicgstab_scalars<T>* scalars;
  bicgstab_vectors<T> v;
  T beta{}, omega{};
  bool renews = false;
  KERNELS_HOST_DEVICE bool prepare() {
    beta = converted<T>(scalars->beta);
    omega = converted<T>(scalars->omega);
    renews = scalars->renews_shadow;
    return scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T r = v.r[i];
    v.p[i] = renews ? r : r + beta * (v.p[i] - omega * v.q[i]);
    if (renews) v.shadow[i] = r;
  }
};

/// alpha = rho / shadowᴴ·q.
template <class T>
struct bicgstab_alpha {
  bicgstab_scalars<T>* scalars;
  const T *shadow, *q;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE totals<3> operator()(std::int64_t i) const {
    return product_beside(converted<wide_t<T>>(shadow[i]), q[i], 0);
  }
  KERNELS_HOST_DEVICE void finish(const totals<3>& sums) const {
    scalars->take_alpha(product_in<T>(sums));
  }
};

/// omega = tᴴ·r / tᴴ·t.
template <class T>
struct bicgstab_omega {
  bicgstab_scalars<T>* scalars;
  const T *t, *r;
  double scale = 0;
  KERNELS_HOST_DEVICE bool prepare() {
    scale = modulus(scalars->alpha);
    return scalars->running();
  }
  KERNELS_HOST_DEVICE totals<3> operator()(std::int64_t i) const {
    const wide_t<T> scaled = converted<wide_t<T>>(t[i]) * scale;
    return product_beside(scaled, r[i], real_product(scaled, scaled));
  }
  KERNELS_HOST_DEVICE void finish(const totals<3>& sums) const {
    scalars->take_omega(product_in<T>(sums), sums.of[2]);
  }
};

/// Either half of an iteration: d += step·z and r −= step·A·z, with ‖r‖. The second finds rho too.
template <class T>
struct bicgstab_advance {
  bicgstab_scalars<T>* scalars;
  bicgstab_vectors<T> v;
  const T* z;
  bool is_second;
  T step{};
  bool keeps = false;

  KERNELS_HOST_DEVICE bool prepare() {
    step = converted<T>(is_second ? scalars->omega : scalars->alpha);
    keeps = !is_second && scalars->keeps;
    return scalars->running();
  }
  KERNELS_HOST_DEVICE totals<3> operator()(std::int64_t i) const {
    const T r = v.r[i] - step * (is_second ? v.t : v.q)[i];
    const T shadow = is_second ? v.shadow[i] : T{};
    v.advance(i, step * z[i], keeps);  // z may be the old r
    v.r[i] = r;
    return product_beside(converted<wide_t<T>>(shadow), r, real_product(r, r));
  }
  KERNELS_HOST_DEVICE void finish(const totals<3>& sums) const {
    if (is_second) return scalars->take_rho(product_in<T>(sums), sums.of[2]);
    scalars->half_residual = std::sqrt(sums.of[2]);
    if (scalars->half_residual <= scalars->target) scalars->take_residual(scalars->half_residual);
  }
};

template <class T>
struct bicgstab_method {
  static constexpr bool lowers_error = false;
  static constexpr weighting takes_weights = weighting::in_rows;

  bicgstab_vectors<T> v;
  bicgstab_scalars<T>* scalars;

  KERNELS_HOST_DEVICE bicgstab_method(carver& memory, method_shape shape)
      : v{{memory, shape.rows, true}, memory.take<T>(shape.rows),
          memory.take<T>(shape.rows), memory.take<T>(shape.rows),
          memory.take<T>(shape.rows), memory.take<T>(shape.is_preconditioned ? shape.rows : 0)},
        scalars(memory.take<bicgstab_scalars<T>>(1)) {}

  KERNELS_HOST_DEVICE T* spare() const { return v.p; }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void start(Context& context, const iteration_state& first) const {
    context.once("bicgstab start", set_scalars<bicgstab_scalars<T>>{scalars, {first}});
  }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void step(Context& context) const {
    context.each("bicgstab direction", bicgstab_direction<T>{scalars, v});
    const T* z = context.precondition(v.p, v.z, rounding::of_float);
    context.multiply({z, 1}, v.q);
    context.sum("bicgstab alpha", bicgstab_alpha<T>{scalars, v.shadow, v.q});
    context.sum("bicgstab advance", bicgstab_advance<T>{scalars, v, z, false});

    z = context.precondition(v.r, v.z, rounding::of_float);
    context.multiply({z, 1}, v.t);
    context.sum("bicgstab omega", bicgstab_omega<T>{scalars, v.t, v.r});
    context.sum("bicgstab advance", bicgstab_advance<T>{scalars, v, z, true});
  }
};

struct bicgstab_entry : method_entry<bicgstab_method> {
  static method_info info() { return {"bicgstab", "BiCGStab, for any matrix, in little memory"}; }
};

}  // namespace kernels::impl::krylov
