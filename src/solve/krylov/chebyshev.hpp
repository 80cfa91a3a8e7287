// Chebyshev's iteration (Golub and Varga, 1961), and the spectrum that it needs.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/krylov/cg.hpp"
#include "solve/krylov/passes.hpp"
#include "solve/krylov/spectrum.hpp"

namespace kernels::impl::krylov {

/// Runs CG on the r that it holds, until ‖r‖ has fallen by `reduction`, and looks at its
/// coefficients. Waits.
template <class Context, class T>
spectrum_estimate estimate_by_cg(Context& context, const cg_method<T>& cg, double r_norm, int steps,
                                 double reduction) {
  const iteration_state end = context.iterate_unwatched(cg, {.limit = steps,
                                                             .pause_interval = INT64_MAX,
                                                             .residual = r_norm,
                                                             .target = reduction * r_norm});
  if (end.reason != halt::reached_target && end.reason != halt::out_of_iterations)
    return {end.reason};
  return {halt::running,
          ritz_bounds(download(context.exec(), "solver", cg.coefficients, 2 * end.iterations))};
}

struct chebyshev_scalars : iteration_state {
  chebyshev_recurrence recurrence{};
};

/// p = momentum·p + step·z, and d += p.
template <class T>
struct chebyshev_advance {
  const chebyshev_scalars* scalars;
  pass_vectors<T> v;
  preconditioned<T> z;
  T* p;
  part_t<T> momentum{}, step{};
  bool keeps = false;

  KERNELS_HOST_DEVICE bool prepare() {
    momentum = static_cast<part_t<T>>(scalars->recurrence.momentum());
    step = static_cast<part_t<T>>(scalars->recurrence.step());
    keeps = scalars->keeps;
    return scalars->running();
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T next = momentum == 0 ? step * z[i] : momentum * p[i] + step * z[i];
    p[i] = next;
    v.advance(i, next, keeps);
  }
};

/// r −= q, and ‖r‖.
template <class T>
struct chebyshev_residual {
  chebyshev_scalars* scalars;
  const T* q;
  const part_t<T>* weights;
  T* r;
  KERNELS_HOST_DEVICE bool prepare() const { return scalars->running(); }
  KERNELS_HOST_DEVICE totals<2> operator()(std::int64_t i) const {
    const T next = r[i] - q[i];
    r[i] = next;
    return {{scaled_square(next, weights, i), real_product(next, next)}};
  }
  KERNELS_HOST_DEVICE void finish(const totals<2>& sums) const {
    scalars->recurrence.advance();
    scalars->take_residual(std::sqrt(sums.of[0]), std::sqrt(sums.of[1]));
  }
};

template <class T>
struct chebyshev_method {
  static constexpr bool lowers_error = false;
  static constexpr weighting takes_weights = weighting::in_norm;
  /// The estimate must come near the end of the spectrum that is closest to zero, too.
  static constexpr int most_estimate_steps = 1000;
  static constexpr double estimate_reduction = 1e-4;

  cg_method<T> cg;  ///< whose vectors it shares
  pass_vectors<T> v;
  chebyshev_scalars* scalars;
  spectrum_bounds given;

  chebyshev_method(carver& memory, method_shape shape)
      : cg(memory, shape),
        v(cg.v),
        scalars(memory.take<chebyshev_scalars>(1)),
        given(shape.spectrum) {
    cg.coefficients = memory.take<double>(std::int64_t{2} * most_estimate_steps);
  }

  T* spare() const { return cg.p; }

  /// Each pass estimates from its own residual, so one that has diverged finds what it missed.
  template <class Context>
  void start(Context& context, const iteration_state& first) const {
    chebyshev_scalars begun{first, {given}};
    if (!is_given(given)) {
      context.each("solver copy", copy_entry<T>{v.r, {v.kept, 1}});
      const spectrum_estimate found =
          estimate_by_cg(context, cg, first.residual, most_estimate_steps, estimate_reduction);
      context.each("solver copy", copy_entry<T>{v.kept, {v.r, 1}});
      context.each("solver start", begin_pass<T>{v, 1});
      begun.recurrence = {with_margin(found.bounds)};
      if (found.failure != halt::running) begun.stop(found.failure);
    }
    context.once("chebyshev start", set_scalars<chebyshev_scalars>{scalars, begun});
  }

  template <class Context>
  void step(Context& context) const {
    const preconditioned<T> z = precondition_lazily(context, v.r, cg.q);
    context.each("chebyshev advance", chebyshev_advance<T>{scalars, v, z, cg.p});
    context.multiply({cg.p, 1}, cg.q);
    context.sum("chebyshev residual", chebyshev_residual<T>{scalars, cg.q, context.weights(), v.r});
  }
};

struct chebyshev_entry : method_entry<chebyshev_method> {
  static method_info info() {
    return {"chebyshev",
            "Chebyshev's iteration, for a definite Hermitian matrix",
            {.needs_symmetry = true}};
  }
  static option_rows rows(solver_options& own) {
    return {option::real("spectrum.lowest", own.spectrum.lowest, interval::finite(),
                         "A lower bound of the eigenvalues of inv(M)*A; two zeros are estimated"),
            option::real("spectrum.highest", own.spectrum.highest, interval::finite(),
                         "An upper bound of the eigenvalues of inv(M)*A")};
  }
  static void complete(method_shape& shape, const solver_options& options) {
    shape.spectrum = options.spectrum;
  }
};

}  // namespace kernels::impl::krylov
