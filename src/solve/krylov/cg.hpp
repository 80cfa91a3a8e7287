// Conjugate gradients (Hestenes and Stiefel, 1952).
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

/// Rounding in A's entries can turn null vectors into eigenvectors of either sign. They surface
/// only once the rest of the residual has fallen, and each flips the curvature twice.
inline constexpr double residual_for_sign_changes = 0.01;
inline constexpr int most_sign_changes = 24;
/// A residual has drifted if it came so near its target, and has then risen as much.
inline constexpr double drift_rise = 1e4;

struct cg_scalars : iteration_state {
  double rho = 0;        ///< rᴴz
  double curvature = 0;  ///< pᴴAp
  double beta = 0;
  double alpha = 0;  ///< d still lacks alpha·p
  double least_residual = residual;
  int sign_changes = 0;
  double along_drift[2] = {};  ///< the real and imaginary parts of r's component

  KERNELS_HOST_DEVICE static bool changes_sign(double before, double now) {
    return now == 0 || (before != 0 && (before < 0) != (now < 0));
  }

  KERNELS_HOST_DEVICE void take_rho(double next) {
    if (!is_finite(next)) return stop(halt::non_finite);
    if (changes_sign(rho, next)) return stop(halt::indefinite_preconditioner);
    beta = rho == 0 ? 0 : next / rho;
    rho = next;
  }

  KERNELS_HOST_DEVICE void take_curvature(double next) {
    alpha = 0;
    if (!is_finite(next)) return stop(halt::non_finite);
    if (next == 0) return stop(halt::singular);
    least_residual = smaller(least_residual, residual);
    if (stops_at_drift && residual > drift_rise * least_residual &&
        least_residual < drift_rise * larger(target, scaled_target))
      return stop(halt::drifted);
    if (changes_sign(curvature, next) &&
        (to_relative == 0 || least_residual * to_relative > residual_for_sign_changes ||
         ++sign_changes > most_sign_changes))
      return stop(halt::indefinite_matrix);
    curvature = next;
    alpha = rho / next;
  }
};

/// rho = rᴴz.
template <class T>
struct cg_rho {
  cg_scalars* scalars;
  const T* r;
  preconditioned<T> z;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE double operator()(std::int64_t i) const { return real_product(r[i], z[i]); }
  KERNELS_HOST_DEVICE void finish(double rho) const { scalars->take_rho(rho); }
};

/// d += alpha·p for the last iteration, while p is at hand; then p = z + beta·p, unless there is no
/// z. Moves 5 vectors.
template <class T>
struct cg_advance {
  const cg_scalars* scalars;
  pass_vectors<T> v;
  preconditioned<T> z;
  T* p;
  part_t<T> alpha{}, beta{};
  bool has_direction = false, keeps = false;

  KERNELS_HOST_DEVICE bool prepare() {
    alpha = static_cast<part_t<T>>(scalars->alpha);
    beta = static_cast<part_t<T>>(scalars->beta);
    has_direction = scalars->alpha != 0;
    keeps = scalars->keeps;
    return z.values == nullptr ? has_direction : scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    if (!has_direction) {
      p[i] = z[i];
      return;
    }
    const T direction = p[i];
    const T moved = v.d[i] + alpha * direction;
    if (z.values != nullptr) p[i] = beta * direction + z[i];
    v.d[i] = moved;
    if (keeps) v.kept[i] = moved;
  }
};

/// alpha = rho / pᴴq. Moves 2 vectors.
template <class T>
struct cg_curvature {
  cg_scalars* scalars;
  const T *p, *q;
  double* coefficients;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE double operator()(std::int64_t i) const { return real_product(p[i], q[i]); }
  KERNELS_HOST_DEVICE void finish(double curvature) const {
    scalars->take_curvature(curvature);
    if (coefficients == nullptr) return;
    coefficients[2 * scalars->iterations] = scalars->alpha;
    coefficients[2 * scalars->iterations + 1] = scalars->beta;
  }
};

/// r −= alpha·q, and ‖r‖. If M is a diagonal or absent, also the next rho. Moves 3 vectors. A
/// run-time test for weights would cost an iteration 2%.
template <class T, bool IsWeighted>
struct cg_residual {
  using sums = totals<IsWeighted ? 3 : 2>;
  cg_scalars* scalars;
  const T *q, *diagonal;
  const part_t<T>* weights;
  T* r;
  bool finds_rho;
  part_t<T> alpha{};

  KERNELS_HOST_DEVICE bool prepare() {
    alpha = static_cast<part_t<T>>(scalars->alpha);
    return scalars->running();
  }
  KERNELS_HOST_DEVICE sums operator()(std::int64_t i) const {
    const T next = r[i] - alpha * q[i];
    const T z = diagonal == nullptr ? next : diagonal[i] * next;
    sums terms{{real_product(next, next), real_product(next, z)}};
    if constexpr (IsWeighted) terms.of[2] = scaled_square(next, weights, i);
    r[i] = next;
    return terms;
  }
  KERNELS_HOST_DEVICE void finish(const sums& all) const {
    scalars->take_residual(std::sqrt(all.of[IsWeighted ? 2 : 0]), std::sqrt(all.of[0]));
    if (finds_rho && scalars->running()) scalars->take_rho(all.of[1]);
  }
};

/// Turns d into d − x.
template <class T>
struct cg_drift {
  strided<const T> x;
  T* d;
  KERNELS_HOST_DEVICE dense::square_of<T> operator()(std::int64_t i) const {
    return {d[i] -= x[i]};
  }
};

/// The component of r along d / norm.
template <class T>
struct cg_along_drift {
  cg_scalars* scalars;
  pass_vectors<T> v;
  double norm;
  KERNELS_HOST_DEVICE totals<2> operator()(std::int64_t i) const {
    const auto term = conjugate(converted<wide_t<T>>(v.d[i]) / norm) * converted<wide_t<T>>(v.r[i]);
    if constexpr (complex_number<T>) {
      return {{term.real(), term.imag()}};
    } else {
      return {{term, 0}};
    }
  }
  KERNELS_HOST_DEVICE void finish(const totals<2>& sum) const {
    scalars->along_drift[0] = sum.of[0];
    scalars->along_drift[1] = sum.of[1];
  }
};

template <class T>
struct cg_remove_drift {
  const cg_scalars* scalars;
  pass_vectors<T> v;
  double norm;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    wide_t<T> component{scalars->along_drift[0]};
    if constexpr (complex_number<T>) component.imag(scalars->along_drift[1]);
    v.r[i] -= converted<T>(converted<wide_t<T>>(v.d[i]) / norm * component);
  }
};

template <class T>
struct cg_method {
  /// At each step, even while the residual rises.
  static constexpr bool lowers_error = true;
  static constexpr weighting takes_weights = weighting::in_norm;

  pass_vectors<T> v;
  T *p, *q;  ///< z shares its memory with q
  cg_scalars* scalars;
  double* coefficients = nullptr;  ///< unless null, gets each iteration's alpha and beta

  KERNELS_HOST_DEVICE cg_method(carver& memory, method_shape shape)
      : v(memory, shape.rows, true),
        p(memory.take<T>(shape.rows)),
        q(memory.take<T>(shape.rows)),
        scalars(memory.take<cg_scalars>(1)) {}

  KERNELS_HOST_DEVICE T* spare() const { return p; }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE static bool fuses(const Context& context) {
    return !context.is_preconditioned() || context.diagonal() != nullptr;
  }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void start(Context& context, const iteration_state& first) const {
    context.once("cg start", set_scalars<cg_scalars>{scalars, {first}});
    if (fuses(context)) context.sum("cg rho", cg_rho<T>{scalars, v.r, {v.r, context.diagonal()}});
  }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void step(Context& context) const {
    const preconditioned<T> z = precondition_lazily(context, v.r, q, rounding::of_float);
    if (!fuses(context)) context.sum("cg rho", cg_rho<T>{scalars, v.r, z});
    context.each("cg advance", cg_advance<T>{scalars, v, z, p});
    context.multiply({p, 1}, q);
    context.sum("cg curvature", cg_curvature<T>{scalars, p, q, coefficients});
    if (const auto* const weights = context.weights()) {
      context.sum("cg residual",
                  cg_residual<T, true>{scalars, q, z.diagonal, weights, v.r, fuses(context)});
    } else {
      context.sum("cg residual",
                  cg_residual<T, false>{scalars, q, z.diagonal, nullptr, v.r, fuses(context)});
    }
  }

  KERNELS_EITHER_SIDE
  template <class Context>
  KERNELS_HOST_DEVICE void finish(Context& context) const {
    context.each("cg advance", cg_advance<T>{scalars, v, {nullptr}, p});
  }

  /// A part of b outside the range makes the iterates drift off along a null vector. d holds the
  /// last of them, and this takes its direction from x out of r. False if there is none.
  template <class Context>
  bool deflate(Context& context, strided<const T> x) const {
    const double norm = context.norm(cg_drift<T>{x, v.d});
    if (!(norm > 0) || !is_finite(norm)) return false;
    context.sum("cg deflation", cg_along_drift<T>{scalars, v, norm});
    context.each("cg deflation", cg_remove_drift<T>{scalars, v, norm});
    return true;
  }
};

struct cg_entry : method_entry<cg_method> {
  static method_info info() {
    return {"cg", "Conjugate gradients, for a definite Hermitian matrix", {.needs_symmetry = true}};
  }
};

}  // namespace kernels::impl::krylov
