// What stands between a method and its caller. A method's residual drifts from the true one, so
// each *pass* of its iterations ends with a recomputed residual. Only that one decides; if it
// falls short, the next pass starts from it. x changes only between passes, and never to anything
// worse unless the method was cut short on a sound path.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/krylov/pass_kernels.hpp"
#include "solve/krylov/stopping_test.hpp"

namespace kernels::impl::krylov {

struct solve_outcome {
  halt reason = halt::running;
  std::int64_t iterations = 0;
  double relative_residual = 0, scaled_residual = 0, first_scaled_residual = 0;
};

template <class Method, class Context>
concept has_finish = requires(Method& method, Context& context) { method.finish(context); };

/// A method that corrects in one go does so by operators of its own, in the caller's order.
template <class Method, class Context>
concept may_renumber = requires(Method& method, Context& context) {
  context.enter_plan_order(method);
  method.step(context);
};

/// Only a large system is worth it.
template <class Method, class Context, class T>
concept may_deflate = requires(Method& method, Context& context, strided<const T> x) {
  context.has_hook();
  method.deflate(context, x);
};

/// Beside that of iteration.hpp, the context has `norm`, `iterate`, `iterate_unwatched`,
/// `apply_weights_to_rows`, and `multiply_exactly`, which is by the caller's A: neither weighted
/// nor rounded. If it `knows_entries`, it can also `refine_residual`.
template <class Context, class Method, class T>
class passes {
 public:
  KERNELS_HOST_DEVICE passes(Context& context, Method& method, solve_goal goal, strided<const T> b,
                             strided<T> x)
      : context_(context), method_(method), test_{goal}, b_(b), x_(x) {}

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE solve_outcome solve() {
    start();
    return finish();
  }

  /// Measures the first guess. Returns whether a pass must follow.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE bool start() {
    test_.b = with_scaled(context_.norm(dense::square_term<T>{b_}), b_);
    if (test_.b.plain == 0) context_.each("solver copy", copy_entry<T>{nullptr, x_});
    first_ = least_ = r_norm_ = residual_of(guess());
    if (!is_finite(first_.scaled) || !is_finite(test_.b.scaled) || test_.b.scaled <= 0)
      reason_ = halt::non_finite;
    patience_ = may_weigh_rows && is_weighted() ? first_patience : 0;
    resume();
    return reason_ == halt::running && !test_.is_met(r_norm_) && test_.goal.max_iterations > 0;
  }
  /// After the context has served another column.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE void resume() {
    context_.apply_weights_to_rows(may_weigh_rows && is_weighted());
  }

  // A pass whose iterations the caller drives.
  KERNELS_HOST_DEVICE iteration_state open_pass() { return first_state(unscale_ = begin()); }
  KERNELS_HOST_DEVICE void close_pass(const iteration_state& last) {
    last_ = last;
    complete_correction();
    take_verdict(judge_pass());
  }

  /// Runs all the passes that remain.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE solve_outcome finish() {
    if (test_.b.plain == 0) {
      const double norm = first_.plain;  // A may hold a NaN
      return {norm == 0 ? halt::converged : halt::non_finite, 0, norm, norm, norm};
    }
    while (reason_ == halt::running && !test_.is_met(r_norm_)) {
      take_verdict(last_.iterations < test_.goal.max_iterations ? run_pass()
                                                                : halt::out_of_iterations);
    }

    halt reason = reason_;
    if (test_.is_met(r_norm_)) reason = halt::converged;
    const two_norms end = test_.relative(r_norm_);
    if (status_of(reason) == solve_status::breakdown && end.scaled <= rounding)
      reason = halt::rounding;
    const bool scaled_decided =
        reason == halt::converged ? !test_.is_met(r_norm_) : end.plain <= test_.goal.tolerance;
    return {reason, last_.iterations, scaled_decided ? end.scaled : end.plain, end.scaled,
            test_.relative(first_).scaled};
  }

 private:
  enum class deflation { not_yet, now, done };

  static constexpr double epsilon = epsilon_of<T>;
  /// A relative residual below this may be rounding error alone.
  static constexpr double rounding = 100 * epsilon;
  static constexpr bool may_weigh_rows = Method::takes_weights == weighting::in_rows;

  static constexpr std::int64_t first_patience = 200;

  KERNELS_HOST_DEVICE static bool is_stuck(halt reason) {
    return reason != halt::running && (status_of(reason) == solve_status::stagnated ||
                                       status_of(reason) == solve_status::breakdown);
  }
  KERNELS_HOST_DEVICE strided<const T> guess() const { return {x_.data, x_.stride}; }
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE bool is_weighted() const { return context_.weights() != nullptr; }
  KERNELS_HOST_DEVICE bool has_plain_rows() const { return may_weigh_rows && has_plain_rows_; }
  /// The norm that the method estimates.
  KERNELS_HOST_DEVICE double watched(two_norms norm) const {
    return has_plain_rows() ? norm.plain : norm.scaled;
  }

  /// Weights in the rows can scatter eigenvalues that were clustered, as those of stiff springs
  /// are. So a method that gets nowhere with them tries without, and so on in turns of growing
  /// patience, until both ways have failed for another reason. Returns `running` for the next turn.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE halt after_being_stuck(halt reason) {
    if (!has_plain_rows() && test_.meets_scaled(r_norm_) && has_small_error())
      return halt::converged;
    if (patience_ == 0) return reason;
    patience_ = last_.is_out_of_patience() ? 2 * patience_ : 0;
    has_plain_rows_ = !has_plain_rows_;
    context_.apply_weights_to_rows(!has_plain_rows_);
    last_.operator_size = 0;
    residual_of(guess());
    return halt::running;
  }

  /// Where b is small beside heavy rows, their rounding error keeps ‖r‖ / ‖b‖ large for any x. But
  /// a stiff part that nothing holds leaves a small scaled residual too, for an x that is wrong.
  /// What a random residual does to x tells them apart: it estimates ‖(W·A)⁻¹‖, and so bounds the
  /// error.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE bool has_small_error() {
    constexpr double left_over = 0.01;  // of about 1.5 that the vector has in any one direction
    constexpr double most_error_over_tolerance = 100;
    const pass_vectors<T>& v = method_.v;
    const double start =
        context_.norm(random_residual<T>{v.r, may_weigh_rows ? nullptr : context_.weights()});
    context_.each("solver start", begin_pass<T>{v, 1});
    const iteration_state end =
        context_.iterate_unwatched(method_, {.limit = 3 * last_.iterations + first_patience,
                                             .residual = start,
                                             .target = left_over,
                                             .give_up = start / epsilon});
    complete_correction();
    if (!(end.residual <= left_over)) return false;
    const double inverse_norm = context_.norm(dense::square_term<T>{{v.d, 1}});
    const double x_norm = context_.norm(dense::square_term<T>{guess()});
    return inverse_norm * larger(r_norm_.scaled / x_norm, double{epsilon}) <=
           most_error_over_tolerance * test_.goal.tolerance;
  }

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE two_norms with_scaled(double plain, strided<const T> v) const {
    if (!is_weighted() || !is_finite(plain)) return {plain, plain};
    return {plain, context_.norm(dense::weighted_square_term<T>{v, {context_.weights(), 1}})};
  }

  /// Leaves b − A·x in r.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE two_norms residual_of(strided<const T> x) {
    context_.multiply_exactly(x, method_.v.r);
    const strided<const T> r{method_.v.r, 1};
    const two_norms norm = with_scaled(context_.norm(true_residual<T>{b_, x, method_.v.r}), r);
    if (!context_.knows_entries() || !may_be_rounding(norm, x)) return norm;
    context_.refine_residual(b_, x, method_.v.r);
    return with_scaled(context_.norm(dense::square_term<T>{r}), r);
  }

  /// Whether the product's rounding could change what is made of a residual.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE bool may_be_rounding(two_norms norm, strided<const T> x) const {
    constexpr double harmless_share = 0.03;
    if (!is_finite(norm.plain)) return false;
    const double doubt = context_.rounding_of_product(x) / harmless_share;
    const double tolerance = test_.goal.tolerance;
    return doubt * context_.largest_entry() > larger(norm.plain, tolerance * test_.b.plain) ||
           (is_weighted() && doubt > larger(norm.scaled, tolerance * test_.b.scaled));
  }

  struct trial {
    const T* x;
    two_norms norm;
    bool is_noise;
  };

  /// On a singular system x can grow until b − A·x is all rounding error, and may then come out as
  /// zero. Where the entries are unknown, a second residual, which rounds differently, shows that.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE trial try_out(T* correction, double unscale) {
    T* const r = method_.v.r;
    context_.each("solver proposal", propose<T>{guess(), correction, method_.spare(),
                                                static_cast<part_t<T>>(unscale)});
    if (context_.knows_entries()) return {correction, residual_of({correction, 1}), false};
    context_.multiply_exactly({method_.spare(), 1}, r);
    const two_norms of_multiple =
        with_scaled(context_.norm(residual_of_multiple<T>{b_, r}), {r, 1});
    const two_norms second{of_multiple.plain / odd_factor, of_multiple.scaled / odd_factor};
    const two_norms norm = residual_of({correction, 1});
    const auto is_noise_in = [&](double two_norms::* kind) {
      return second.*kind > larger(double{rounding}, test_.goal.tolerance) * (test_.b.*kind) &&
             second.*kind - norm.*kind >
                 smaller(3 * (norm.*kind), larger(test_.b.*kind, norm.*kind) / 64);
    };
    const bool is_noise = !test_.is_met(second) &&
                          (is_noise_in(&two_norms::scaled) || is_noise_in(&two_norms::plain));
    return {correction, is_noise ? second : norm, is_noise};
  }

  /// Divides r by a power of two, which it returns, so that the size of b pushes no dot product out
  /// of range. A symmetric method's products pair r with a vector of the size of W·r.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE double begin() {
    constexpr int farthest = sizeof(part_t<T>) == 4 ? 125 : 1021;
    const double size = may_weigh_rows || !is_weighted()
                            ? watched(r_norm_)
                            : std::sqrt(r_norm_.plain) * std::sqrt(r_norm_.scaled);
    const double unscale = std::ldexp(1.0, larger(-farthest, smaller(std::ilogb(size), farthest)));
    if (is_weighted() && !has_plain_rows()) {
      context_.each("solver start",
                    begin_weighted_pass<T>{method_.v, 1 / unscale,
                                           may_weigh_rows ? context_.weights() : nullptr, b_});
    } else {
      context_.each("solver start", begin_pass<T>{method_.v, static_cast<part_t<T>>(1 / unscale)});
    }
    return unscale;
  }

  KERNELS_HOST_DEVICE iteration_state first_state(double unscale) const {
    const double start = watched(r_norm_) / unscale;
    // A later pass aims lower, since the tolerance has been missed once.
    const double margin = last_.iterations == 0 ? 1 : deflation_ == deflation::now ? 0.05 : 0.5;
    const two_norms aims = test_.aims(r_norm_);
    // A method that knows only one norm expects the other to fall alike.
    const bool knows_both = is_weighted() && !may_weigh_rows;
    const double aim = knows_both ? 0 : margin * smaller(aims.plain, aims.scaled);
    return {.stops_at_drift = may_deflate<Method, Context, T> && deflation_ == deflation::not_yet,
            .iterations = last_.iterations,
            .limit = test_.goal.max_iterations,
            .residual = start,
            .target = larger(aim, double{epsilon}) * start,  // no pass gains more digits than T has
            .give_up = Method::lowers_error ? double{INFINITY} : start / epsilon,
            .worth_keeping = start / gain_worth_keeping,
            .scaled_target = knows_both ? margin * aims.scaled * start : 0,
            .plain_target = margin * aims.plain * (r_norm_.plain / unscale),
            .patience = patience_,
            .operator_size = last_.operator_size,
            .to_relative = unscale / watched(test_.b)};
  }

  KERNELS_HOST_DEVICE bool is_better(two_norms norm, two_norms other) const {
    if (!has_plain_rows()) return test_.is_better(norm, other);
    return test_.is_met(norm) || test_.worse_relative(norm) < test_.worse_relative(other);
  }

  /// Once the scaled residual is small enough, passes go on for the plain one only while they gain
  /// more than rounding could by chance.
  KERNELS_HOST_DEVICE bool is_progress(two_norms norm) const {
    constexpr double any_gain = 0.999, clear_gain = 0.75;
    if (has_plain_rows())
      return test_.worse_relative(norm) < clear_gain * test_.worse_relative(r_norm_);
    if (!test_.meets_scaled(r_norm_)) return norm.scaled < any_gain * r_norm_.scaled;
    return norm.scaled < clear_gain * least_.scaled ||
           (test_.meets_scaled(norm) && norm.plain < clear_gain * least_.plain);
  }

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE void complete_correction() {
    if constexpr (has_finish<Method, Context>) method_.finish(context_);
  }

  /// A pass that fails near the tolerance may have met a null vector. So one pass goes without that
  /// direction, and ordinary ones follow if it was none.
  halt after_drifting(halt reason) {
    constexpr double most_over_tolerance = 1e4, most_residual = 0.1;
    const bool has_failed = is_stuck(reason) && !test_.is_met(r_norm_);
    if (deflation_ == deflation::now) {
      deflation_ = deflation::done;
      if (has_failed) residual_of(guess());
      return has_failed ? halt::running : reason;
    }
    const bool is_near = status_of(reason) == solve_status::breakdown &&
                         test_.worse_relative(r_norm_) <=
                             smaller(most_over_tolerance * test_.goal.tolerance, most_residual);
    if (!has_failed || deflation_ == deflation::done || (!is_near && reason != halt::drifted))
      return reason;
    residual_of(guess());
    deflation_ = method_.deflate(context_, guess()) ? deflation::now : deflation::done;
    return halt::running;
  }

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE void take_verdict(halt reason) {
    if constexpr (may_deflate<Method, Context, T>) reason = after_drifting(reason);
    reason_ = is_weighted() && is_stuck(reason) && !test_.is_met(r_norm_)
                  ? after_being_stuck(reason)
                  : reason;
  }

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE halt run_pass() {
    unscale_ = begin();
    if constexpr (may_renumber<Method, Context>) context_.enter_plan_order(method_);
    last_ = context_.iterate(method_, first_state(unscale_));
    complete_correction();
    if constexpr (may_renumber<Method, Context>) context_.leave_plan_order(method_);
    return judge_pass();
  }

  /// Returns why no further pass should follow, or `running`.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE halt judge_pass() {
    const double unscale = unscale_;
    const trial last = try_out(method_.v.d, unscale);
    const halt reason = last_.reason == halt::reached_target && !is_finite(last.norm.scaled)
                            ? halt::non_finite
                            : last_.reason;
    if (was_cut_short_on_sound_path(last, unscale)) {
      accept(last);
      return reason;
    }
    if (method_.v.kept == nullptr || is_good_enough(last, reason)) return conclude(last, reason);

    const trial kept = try_out(method_.v.kept, unscale);
    if (!is_finite(last.norm.scaled) || is_better(kept.norm, last.norm))
      return conclude(kept, reason);
    const halt next = conclude(last, reason);
    if (next == halt::running) residual_of(guess());  // r was that of the kept iterate
    return next;
  }

  /// CG lowers the error while its residual may rise. So when a limit or a monitor stops it, its
  /// last iterate is the best, unless its estimate has drifted or its residual has soared.
  KERNELS_HOST_DEVICE bool was_cut_short_on_sound_path(const trial& last, double unscale) const {
    constexpr double most_drift = 0.5, most_rise_above_kept = 16;
    if (!Method::lowers_error) return false;
    if (last_.reason != halt::out_of_iterations && last_.reason != halt::stopped) return false;
    const double estimate = last_.residual * unscale;
    const double most_rise = last_.has_kept ? most_rise_above_kept : 1 / std::sqrt(epsilon);
    return std::fabs(watched(last.norm) - estimate) <= most_drift * estimate &&
           last_.residual <= most_rise * last_.worth_keeping;
  }

  /// Whether the iterate that the method kept on its way need not be tried too.
  KERNELS_HOST_DEVICE bool is_good_enough(const trial& last, halt reason) const {
    return test_.is_met(last.norm) ||
           (reason == halt::reached_target && is_better(last.norm, r_norm_) && !last.is_noise);
  }

  /// Takes the pass's best iterate if it improves x. Another pass follows if this one made progress
  /// and ended in a way that a fresh start can mend.
  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE halt conclude(const trial& best, halt reason) {
    const bool gains = is_progress(best.norm) && !best.is_noise;
    if (is_better(best.norm, r_norm_)) accept(best);
    if (gains && may_recover_from(reason)) return halt::running;
    return reason == halt::reached_target ? halt::rounding : reason;
  }

  KERNELS_HOST_DEVICE static bool may_recover_from(halt reason) {
    return reason == halt::reached_target || reason == halt::singular ||
           reason == halt::lost_direction || reason == halt::diverged;
  }

  KERNELS_EITHER_SIDE
  KERNELS_HOST_DEVICE void accept(const trial& best) {
    context_.each("solver copy", copy_entry<T>{best.x, x_});
    r_norm_ = best.norm;
    least_ = test_.meets_scaled(least_) ? two_norms{smaller(least_.plain, r_norm_.plain),
                                                    smaller(least_.scaled, r_norm_.scaled)}
                                        : r_norm_;
  }

  Context& context_;
  Method& method_;
  stopping_test test_;
  strided<const T> b_;
  strided<T> x_;
  bool has_plain_rows_ = false;
  std::int64_t patience_ = 0;  ///< as in `iteration_state`; 0 where there is no other way to try
  halt reason_ = halt::running;
  deflation deflation_ = deflation::not_yet;
  double unscale_ = 1;
  two_norms first_, r_norm_;
  two_norms least_;  ///< since the scaled residual has been small enough
  iteration_state last_;
};

}  // namespace kernels::impl::krylov
