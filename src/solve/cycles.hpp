// What stands between a method and its caller. A method's residual drifts from the true one, so
// each *cycle* of its iterations ends with a recomputed residual. Only that one decides; if it
// falls short, the next cycle starts from it. x changes only between cycles, and never to anything
// worse unless the method was cut short on a sound path.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/iteration.hpp"

namespace kernels::impl {

struct solve_goal {
  double tolerance, absolute_tolerance;
  std::int64_t max_iterations;
};

struct solve_outcome {
  halt reason = halt::running;
  std::int64_t iterations = 0;
  double relative_residual = 0, first_relative_residual = 0;
};

/// Turns r = A·x into b − A·x. A non-finite x counts even where A has an empty column.
template <class T>
struct true_residual {
  strided<const T> b, x;
  T* r;
  KERNELS_HOST_DEVICE square_of<T> operator()(std::int64_t i) const {
    const T difference = b[i] - r[i], entry = x[i];
    r[i] = difference;
    return {is_finite(entry) ? difference : entry};
  }
};

template <class T>
struct begin_cycle {
  cycle_vectors<T> v;
  part_t<T> scale;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    v.r[i] *= scale;
    v.d[i] = T{};
    if (v.kept != nullptr) v.kept[i] = T{};
  }
};

/// Any number that changes how each product rounds.
inline constexpr double odd_factor = 0.7390851332151607;

/// Turns a correction into the x that it proposes, and makes odd_factor·x.
template <class T>
struct propose {
  strided<const T> x;
  T *correction, *multiple;
  part_t<T> unscale;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T proposed = x[i] + correction[i] * unscale;
    correction[i] = proposed;
    multiple[i] = static_cast<part_t<T>>(odd_factor) * proposed;
  }
};

template <class T>
struct residual_of_multiple {
  strided<const T> b;
  const T* product;
  KERNELS_HOST_DEVICE square_of<T> operator()(std::int64_t i) const {
    return {static_cast<part_t<T>>(odd_factor) * b[i] - product[i]};
  }
};

template <class Context, class Method, class T>
class cycles {
 public:
  KERNELS_HOST_DEVICE cycles(Context& context, Method& method, solve_goal goal, strided<const T> b,
                             strided<T> x)
      : context_(context), method_(method), goal_(goal), b_(b), x_(x) {}

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE solve_outcome solve() {
    b_norm_ = context_.norm(square_term<T>{b_});
    if (b_norm_ == 0) {
      context_.each("solver copy", copy_entry<T>{nullptr, x_});
      const double norm = residual_of(guess());  // A may hold a NaN
      return {norm == 0 ? halt::converged : halt::non_finite, 0, norm, norm};
    }
    r_norm_ = residual_of(guess());
    const double first_norm = r_norm_;
    halt reason = is_finite(r_norm_) && is_finite(b_norm_) ? halt::running : halt::non_finite;
    while (reason == halt::running && !is_enough(r_norm_))
      reason = last_.iterations < goal_.max_iterations ? run_cycle() : halt::out_of_iterations;

    if (is_enough(r_norm_)) {
      reason = halt::converged;
    } else if (status_of(reason) == solve_status::breakdown && r_norm_ <= 100 * epsilon * b_norm_) {
      reason = halt::rounding;
    }
    return {reason, last_.iterations, r_norm_ / b_norm_, first_norm / b_norm_};
  }

 private:
  static constexpr double epsilon = epsilon_of<T>;

  KERNELS_HOST_DEVICE strided<const T> guess() const { return {x_.data, x_.stride}; }
  KERNELS_HOST_DEVICE bool is_enough(double norm) const {
    return is_finite(b_norm_) &&
           (norm / b_norm_ <= goal_.tolerance || norm <= goal_.absolute_tolerance);
  }

  /// Leaves b − A·x in r.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE double residual_of(strided<const T> x) {
    context_.multiply(x, method_.v.r);
    return context_.norm(true_residual<T>{b_, x, method_.v.r});
  }

  struct trial {
    const T* x;
    double norm;
    bool is_noise;
  };

  /// On a singular system x can grow until b − A·x is all rounding error, and may then come out as
  /// zero. A second residual, which rounds differently, shows that.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE trial try_out(T* correction, double unscale) {
    context_.each("solver proposal", propose<T>{guess(), correction, method_.spare(),
                                                static_cast<part_t<T>>(unscale)});
    context_.multiply({method_.spare(), 1}, method_.v.r);
    const double second = context_.norm(residual_of_multiple<T>{b_, method_.v.r}) / odd_factor;
    const double norm = residual_of({correction, 1});
    const bool is_noise = !is_enough(second) && second > 100 * epsilon * b_norm_ &&
                          second - norm > smaller(3 * norm, larger(b_norm_, norm) / 64);
    return {correction, is_noise ? second : norm, is_noise};
  }

  KERNELS_HOST_DEVICE iteration_state first_state(double unscale) const {
    const double start = r_norm_ / unscale;
    // A later cycle aims lower, since the tolerance has been missed once. No cycle can gain more
    // digits than the type has.
    const double aim =
        (last_.iterations == 0 ? 1 : 0.5) *
        larger(goal_.tolerance * (b_norm_ / r_norm_), goal_.absolute_tolerance / r_norm_);
    return {.iterations = last_.iterations,
            .limit = goal_.max_iterations,
            .residual = start,
            .target = larger(aim, double{epsilon}) * start,
            .give_up = Method::lowers_error ? double{INFINITY} : start / epsilon,
            .worth_keeping = start / 4,
            .operator_size = last_.operator_size,
            .to_relative = unscale / b_norm_};
  }

  /// Returns why no further cycle should follow, or `running`.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE halt run_cycle() {
    // A power of two brings ‖r‖ near 1, so that the size of b pushes no dot product out of range.
    constexpr int farthest = sizeof(part_t<T>) == 4 ? 125 : 1021;
    const double unscale =
        std::ldexp(1.0, larger(-farthest, smaller(std::ilogb(r_norm_), farthest)));
    const cycle_vectors<T>& v = method_.v;
    context_.each("solver start", begin_cycle<T>{v, static_cast<part_t<T>>(1 / unscale)});
    last_ = context_.iterate(method_, first_state(unscale));
    method_.finish(context_);

    halt reason = last_.reason;
    trial best = try_out(v.d, unscale);
    if (!is_finite(best.norm) && reason == halt::reached_target) reason = halt::non_finite;
    const double estimate = last_.residual * unscale;
    // A residual may rise far above the first, but not far above one that was worth keeping.
    const double most_rise = last_.has_kept ? 16 : 1 / std::sqrt(epsilon);
    const bool is_sound = Method::lowers_error &&
                          (reason == halt::out_of_iterations || reason == halt::stopped) &&
                          std::fabs(best.norm - estimate) <= estimate / 2 &&
                          last_.residual <= most_rise * last_.worth_keeping;
    const bool tries_kept =
        v.kept != nullptr && !is_sound && !is_enough(best.norm) &&
        !(reason == halt::reached_target && best.norm < r_norm_ && !best.is_noise);
    if (tries_kept) {
      const trial kept = try_out(v.kept, unscale);
      if (!(best.norm <= kept.norm)) best = kept;
    }

    const bool gains = best.norm < 0.999 * r_norm_ && !best.is_noise;
    if (best.norm < r_norm_ || is_sound) {
      context_.each("solver copy", copy_entry<T>{best.x, x_});
      r_norm_ = best.norm;
    }
    const bool may_recover = reason == halt::reached_target || reason == halt::singular ||
                             reason == halt::lost_direction || reason == halt::diverged;
    if (!gains || !may_recover) return reason == halt::reached_target ? halt::rounding : reason;
    if (tries_kept && best.x == v.d) residual_of(guess());
    return halt::running;
  }

  Context& context_;
  Method& method_;
  solve_goal goal_;
  strided<const T> b_;
  strided<T> x_;
  double b_norm_ = 0, r_norm_ = 0;
  iteration_state last_;
};

}  // namespace kernels::impl
