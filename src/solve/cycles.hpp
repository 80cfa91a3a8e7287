// What stands between a method and its caller. A method's residual drifts from the true one, so
// each *cycle* of its iterations ends with a recomputed residual. Only that one decides; if it
// falls short, the next cycle starts from it. x changes only between cycles, and never to anything
// worse unless the method was cut short on a sound path. Progress is measured by the scaled
// residual of row_weights.hpp, which for rows of like sizes is the plain one.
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
  double relative_residual = 0, scaled_residual = 0, first_scaled_residual = 0;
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

/// As `begin_cycle`, for weighted rows.
template <class T>
struct begin_weighted_cycle {
  cycle_vectors<T> v;
  double scale;
  const part_t<T>* weights;  ///< null for `weighting::in_norm`
  strided<const T> b;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    // A heavy row's rounding error cannot be corrected, and would drown the light rows' residuals.
    const bool is_rounding =
        weights == nullptr && largest_part(v.r[i]) <= epsilon_of<T> * largest_part(b[i]);
    const wide_t<T> weighted =
        converted<wide_t<T>>(v.r[i]) * (weights == nullptr ? 1.0 : weights[i]);
    v.r[i] = is_rounding ? T{} : converted<T>(weighted * scale);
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

/// Turns r = A·(odd_factor·x) into the residual of that multiple.
template <class T>
struct residual_of_multiple {
  strided<const T> b;
  T* r;
  KERNELS_HOST_DEVICE square_of<T> operator()(std::int64_t i) const {
    const T difference = static_cast<part_t<T>>(odd_factor) * b[i] - r[i];
    r[i] = difference;
    return {difference};
  }
};

/// ‖v‖ and ‖W·v‖.
struct two_norms {
  double plain = 0, scaled = 0;
};

/// Beside that of iteration.hpp, the context has `norm`, `iterate`, and `multiply_exactly`, which
/// is by the caller's A: neither weighted nor rounded.
template <class Context, class Method, class T>
class cycles {
 public:
  KERNELS_HOST_DEVICE cycles(Context& context, Method& method, solve_goal goal, strided<const T> b,
                             strided<T> x)
      : context_(context), method_(method), goal_(goal), b_(b), x_(x) {}

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE solve_outcome solve() {
    b_norm_ = with_scaled(context_.norm(square_term<T>{b_}), b_);
    if (b_norm_.plain == 0) {
      context_.each("solver copy", copy_entry<T>{nullptr, x_});
      const double norm = residual_of(guess()).plain;  // A may hold a NaN
      return {norm == 0 ? halt::converged : halt::non_finite, 0, norm, norm, norm};
    }
    const two_norms first = least_ = r_norm_ = residual_of(guess());
    halt reason = is_finite(r_norm_.scaled) && is_finite(b_norm_.scaled) && b_norm_.scaled > 0
                      ? halt::running
                      : halt::non_finite;
    while (reason == halt::running && !is_enough(r_norm_))
      reason = last_.iterations < goal_.max_iterations ? run_cycle() : halt::out_of_iterations;

    const double plain = r_norm_.plain / b_norm_.plain, scaled = r_norm_.scaled / b_norm_.scaled;
    bool scaled_decides = false;
    if (is_enough(r_norm_)) {
      reason = halt::converged;
    } else if (only_rounding_is_left(reason)) {
      reason = halt::converged;
      scaled_decides = true;
    } else {
      if (status_of(reason) == solve_status::breakdown && scaled <= rounding)
        reason = halt::rounding;
      scaled_decides = plain <= goal_.tolerance;
    }
    return {reason, last_.iterations, scaled_decides ? scaled : plain, scaled,
            first.scaled / b_norm_.scaled};
  }

 private:
  static constexpr double epsilon = epsilon_of<T>;
  /// A relative residual below this may be rounding error alone.
  static constexpr double rounding = 100 * epsilon;

  KERNELS_HOST_DEVICE strided<const T> guess() const { return {x_.data, x_.stride}; }
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE bool is_weighted() const { return context_.weights() != nullptr; }
  KERNELS_HOST_DEVICE bool is_enough_scaled(two_norms norm) const {
    return norm.scaled / b_norm_.scaled <= goal_.tolerance;
  }
  KERNELS_HOST_DEVICE bool is_enough(two_norms norm) const {
    return is_finite(b_norm_.scaled) &&
           ((norm.plain / b_norm_.plain <= goal_.tolerance && is_enough_scaled(norm)) ||
            norm.plain <= goal_.absolute_tolerance);
  }
  KERNELS_HOST_DEVICE bool is_better(two_norms norm, two_norms other) const {
    return norm.scaled < other.scaled || (is_enough(norm) && !is_enough(other)) ||
           (is_enough_scaled(norm) && norm.plain < other.plain && !is_enough(other));
  }

  /// Where b is small beside heavy rows, their rounding error keeps ‖r‖ / ‖b‖ large for any x. In
  /// other units the same x would have converged.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE bool only_rounding_is_left(halt reason) const {
    const solve_status status = status_of(reason);
    return (status == solve_status::stagnated || status == solve_status::breakdown) &&
           is_enough_scaled(r_norm_) &&
           r_norm_.scaled <= rounding * context_.norm(square_term<T>{guess()});
  }

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE two_norms with_scaled(double plain, strided<const T> v) const {
    if (!is_weighted() || !is_finite(plain)) return {plain, plain};
    return {plain, context_.norm(weighted_square_term<T>{v, {context_.weights(), 1}})};
  }

  /// Leaves b − A·x in r.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE two_norms residual_of(strided<const T> x) {
    context_.multiply_exactly(x, method_.v.r);
    return with_scaled(context_.norm(true_residual<T>{b_, x, method_.v.r}), {method_.v.r, 1});
  }

  struct trial {
    const T* x;
    two_norms norm;
    bool is_noise;
  };

  /// On a singular system x can grow until b − A·x is all rounding error, and may then come out as
  /// zero. A second residual, which rounds differently, shows that.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE trial try_out(T* correction, double unscale) {
    T* const r = method_.v.r;
    context_.each("solver proposal", propose<T>{guess(), correction, method_.spare(),
                                                static_cast<part_t<T>>(unscale)});
    context_.multiply_exactly({method_.spare(), 1}, r);
    const two_norms of_multiple =
        with_scaled(context_.norm(residual_of_multiple<T>{b_, r}), {r, 1});
    const two_norms second{of_multiple.plain / odd_factor, of_multiple.scaled / odd_factor};
    const two_norms norm = residual_of({correction, 1});
    const bool is_noise = !is_enough(second) && !is_enough_scaled(second) &&
                          second.scaled > rounding * b_norm_.scaled &&
                          second.scaled - norm.scaled >
                              smaller(3 * norm.scaled, larger(b_norm_.scaled, norm.scaled) / 64);
    return {correction, is_noise ? second : norm, is_noise};
  }

  /// Divides r by a power of two, which it returns, so that the size of b pushes no dot product out
  /// of range. A symmetric method's products pair r with a vector of the size of W·r.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE double begin() {
    constexpr bool in_rows = Method::takes_weights == weighting::in_rows;
    constexpr int farthest = sizeof(part_t<T>) == 4 ? 125 : 1021;
    const double size = in_rows || !is_weighted()
                            ? r_norm_.scaled
                            : std::sqrt(r_norm_.plain) * std::sqrt(r_norm_.scaled);
    const double unscale = std::ldexp(1.0, larger(-farthest, smaller(std::ilogb(size), farthest)));
    if (is_weighted()) {
      context_.each("solver start",
                    begin_weighted_cycle<T>{method_.v, 1 / unscale,
                                            in_rows ? context_.weights() : nullptr, b_});
    } else {
      context_.each("solver start", begin_cycle<T>{method_.v, static_cast<part_t<T>>(1 / unscale)});
    }
    return unscale;
  }

  KERNELS_HOST_DEVICE iteration_state first_state(double unscale) const {
    const double start = r_norm_.scaled / unscale;
    // A later cycle aims lower, since the tolerance has been missed once.
    const double margin = last_.iterations == 0 ? 1 : 0.5;
    const double relative = goal_.tolerance * (b_norm_.plain / r_norm_.plain);
    const double absolute = goal_.absolute_tolerance / r_norm_.plain;
    const double plain_aim = margin * larger(relative, absolute);
    const double scaled_aim = absolute > relative
                                  ? double{INFINITY}
                                  : margin * (goal_.tolerance * (b_norm_.scaled / r_norm_.scaled));
    // A method that knows only its scaled norm expects the plain one to fall alike.
    const bool knows_both = is_weighted() && Method::takes_weights == weighting::in_norm;
    const double aim = knows_both ? 0 : smaller(plain_aim, scaled_aim);
    return {
        .iterations = last_.iterations,
        .limit = goal_.max_iterations,
        .residual = start,
        .target = larger(aim, double{epsilon}) * start,  // no cycle gains more digits than T has
        .give_up = Method::lowers_error ? double{INFINITY} : start / epsilon,
        .worth_keeping = start / 4,
        .scaled_target = knows_both ? scaled_aim * start : 0,
        .plain_target = plain_aim * (r_norm_.plain / unscale),
        .operator_size = last_.operator_size,
        .to_relative = unscale / b_norm_.scaled};
  }

  /// Once the scaled residual is small enough, cycles go on for the plain one only while they gain
  /// more than rounding could by chance.
  KERNELS_HOST_DEVICE bool is_progress(two_norms norm) const {
    constexpr double any_gain = 0.999, clear_gain = 0.75;
    if (!is_enough_scaled(r_norm_)) return norm.scaled < any_gain * r_norm_.scaled;
    return norm.scaled < clear_gain * least_.scaled ||
           (is_enough_scaled(norm) && norm.plain < clear_gain * least_.plain);
  }

  /// Returns why no further cycle should follow, or `running`.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE halt run_cycle() {
    const double unscale = begin();
    const cycle_vectors<T>& v = method_.v;
    last_ = context_.iterate(method_, first_state(unscale));
    method_.finish(context_);

    halt reason = last_.reason;
    trial best = try_out(v.d, unscale);
    if (!is_finite(best.norm.scaled) && reason == halt::reached_target) reason = halt::non_finite;
    const double estimate = last_.residual * unscale;
    // A residual may rise far above the first, but not far above one that was worth keeping.
    const double most_rise = last_.has_kept ? 16 : 1 / std::sqrt(epsilon);
    const bool is_sound = Method::lowers_error &&
                          (reason == halt::out_of_iterations || reason == halt::stopped) &&
                          std::fabs(best.norm.scaled - estimate) <= estimate / 2 &&
                          last_.residual <= most_rise * last_.worth_keeping;
    const bool tries_kept =
        v.kept != nullptr && !is_sound && !is_enough(best.norm) &&
        !(reason == halt::reached_target && is_better(best.norm, r_norm_) && !best.is_noise);
    if (tries_kept) {
      const trial kept = try_out(v.kept, unscale);
      if (!is_finite(best.norm.scaled) || is_better(kept.norm, best.norm)) best = kept;
    }

    const bool gains = is_progress(best.norm) && !best.is_noise;
    if (is_better(best.norm, r_norm_) || is_sound) {
      context_.each("solver copy", copy_entry<T>{best.x, x_});
      r_norm_ = best.norm;
      least_ = is_enough_scaled(least_) ? two_norms{smaller(least_.plain, r_norm_.plain),
                                                    smaller(least_.scaled, r_norm_.scaled)}
                                        : r_norm_;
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
  two_norms b_norm_, r_norm_;
  two_norms least_;  ///< since the scaled residual has been small enough
  iteration_state last_;
};

}  // namespace kernels::impl
