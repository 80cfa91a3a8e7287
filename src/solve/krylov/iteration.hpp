// What the iterative methods share. A method solves A·d = r from d = 0, for an r of a convenient
// size. It is written over a *context*, which holds the operators and runs its vector work:
//
//   multiply(x, y)                 y = A·x
//   precondition(x, y, rounding)   returns M⁻¹·x, which is y, or x if there is no M
//   weights()                      those of row_weights.hpp, or null
//   each(label, element)           element(i) for every row, as `for_each`
//   sum(label, element)            element.finish(Σ element(i)), as `reduce`
//   once(label, element)           element(0)
//
// Its scalars stay beside its vectors and are changed by `finish` alone, so the host is not needed
// between kernels. Once it has halted, those that are still enqueued skip themselves. Between
// passes, it lends out a `spare()` vector.
//
// A method has `start` and `step`, and `finish` if d is not complete after the last step.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <kernels/solve/solver.hpp>

#include "core/parallel/element.hpp"
#include "core/scalar.hpp"
#include "dense/vector/sums.hpp"
#include "solve/krylov/row_weights.hpp"
#include "solve/option.hpp"

namespace kernels::impl::krylov {

enum class halt : int {
  running,
  reached_target,  ///< by the method's own estimate
  converged,
  out_of_iterations,
  stopped,
  rounding,
  no_progress,
  indefinite_matrix,
  indefinite_preconditioner,
  singular,
  lost_direction,
  diverged,
  drifted,  ///< along a null vector, it seems
  inner_failure,
  non_finite,
};

KERNELS_HOST_DEVICE inline solve_status status_of(halt reason) {
  switch (reason) {
    case halt::converged:
      return solve_status::converged;
    case halt::out_of_iterations:
      return solve_status::iteration_limit;
    case halt::stopped:
      return solve_status::stopped;
    case halt::rounding:
    case halt::no_progress:
      return solve_status::stagnated;
    case halt::non_finite:
      return solve_status::non_finite;
    default:
      return solve_status::breakdown;
  }
}

/// Every sum is made of doubles that add, so that a hook can add them across processes.
template <int Count>
struct totals {
  double of[Count] = {};
  KERNELS_HOST_DEVICE totals operator+(totals other) const {
    for (int i = 0; i < Count; ++i) other.of[i] += of[i];
    return other;
  }
};

/// The host reads the history at least this often.
inline constexpr std::int64_t history_ring = 1024;

/// An iterate is copied whenever the residual has fallen so many times.
inline constexpr double gain_worth_keeping = 4;
/// After such a rise the estimate may fall far below the truth, and must not replace the copy.
inline constexpr double rise_that_spoils_estimate = 4000;

struct iteration_state {
  halt reason = halt::running;
  int goes_on = 1;     ///< 0 when the host has to look
  bool keeps = false;  ///< the iterate is worth a copy, which the next step makes
  bool has_kept = false, stops_at_drift = false;
  std::int64_t iterations = 0, limit = 0, pause_interval = INT64_MAX;
  double residual = 0;  ///< the method's estimate of ‖W·r‖
  double target = 0, give_up = INFINITY, worth_keeping = 0;
  /// A method that knows both of its norms may stop above `target`, once they meet these.
  double scaled_target = 0, plain_target = 0;
  /// Unless 0, the method stops after so many iterations that have not halved its residual.
  std::int64_t patience = 0, halved_at = iterations;
  double halved_to = residual;
  double operator_size = 0;  ///< a lower bound of its norm, which lasts from pass to pass
  double to_relative = 0;
  double* history = nullptr;

  KERNELS_HOST_DEVICE bool running() const { return reason == halt::running; }
  KERNELS_HOST_DEVICE void stop(halt why) {
    reason = why;
    goes_on = 0;
  }

  /// Ends an iteration.
  KERNELS_HOST_DEVICE void take_residual(double norm, double plain_norm = INFINITY) {
    ++iterations;
    residual = norm;
    keeps = norm <= worth_keeping;
    if (keeps) worth_keeping = norm / gain_worth_keeping, has_kept = true;
    if (has_kept && norm > rise_that_spoils_estimate * worth_keeping) worth_keeping = 0;
    if (history != nullptr) history[iterations % history_ring] = norm * to_relative;
    const bool fills_history = history != nullptr && iterations % history_ring == 0;
    goes_on = fills_history || iterations % pause_interval == 0 ? 0 : 1;
    if (!is_finite(norm)) return stop(halt::non_finite);
    if (norm <= target || (norm <= scaled_target && plain_norm <= plain_target))
      return stop(halt::reached_target);
    if (norm > give_up) return stop(halt::diverged);
    if (iterations >= limit) return stop(halt::out_of_iterations);
    if (patience == 0) return;
    if (norm <= halved_to / 2) halved_to = norm, halved_at = iterations;
    if (is_out_of_patience()) stop(halt::no_progress);
  }
  KERNELS_HOST_DEVICE bool is_out_of_patience() const { return iterations - halved_at >= patience; }

  /// Whether the operator has shrunk a unit vector to rounding error. It stops if so.
  KERNELS_HOST_DEVICE bool finds_singular(double pivot, double column_size, double epsilon) {
    operator_size = larger(operator_size, column_size);
    if (!is_finite(pivot) || !is_finite(column_size)) {
      stop(halt::non_finite);
    } else if (pivot <= 2 * epsilon * operator_size) {
      stop(halt::singular);
    }
    return !running();
  }
};

/// Deals out one block of memory. Without a block, it only counts the bytes.
class carver {
 public:
  KERNELS_HOST_DEVICE carver(std::byte* block, std::int64_t alignment)
      : block_(block), alignment_(alignment) {}

  /// Vectors of this stride do not all fall into the same sets of a cache.
  template <class U>
  KERNELS_HOST_DEVICE std::int64_t padded(std::int64_t count) const {
    constexpr std::int64_t size = sizeof(U);
    const std::int64_t bytes = divide_up(count * size, alignment_) * alignment_;
    return divide_up(bytes % 4096 == 0 ? bytes + alignment_ : bytes, size);
  }
  template <class U>
  KERNELS_HOST_DEVICE U* take(std::int64_t count) {
    U* const part = block_ == nullptr ? nullptr : reinterpret_cast<U*>(block_ + used_);
    used_ += divide_up(padded<U>(count) * std::int64_t{sizeof(U)}, alignment_) * alignment_;
    return part;
  }
  KERNELS_HOST_DEVICE std::int64_t used() const { return used_; }

 private:
  std::byte* block_;
  std::int64_t alignment_, used_ = 0;
};

/// What a method is made from, beside its memory.
struct method_shape {
  std::int64_t rows;
  bool is_preconditioned;
  int restart = 0;
  bool is_flexible = false;
  spectrum_bounds spectrum = {};
};

/// The base of a method's entry in the catalogue.
template <template <class> class Method>
struct method_entry {
  template <class T>
  using method = Method<T>;
  /// Beside the options that all solvers have.
  static option_rows rows(solver_options& /*own*/) { return {}; }
  /// Adds to the shape what the method takes from the options.
  static void complete(method_shape& /*shape*/, const solver_options& /*options*/) {}
};

/// The vectors that every method has.
template <class T>
struct pass_vectors {
  T *r, *d;
  T* kept;  ///< an earlier d with a small residual; null if the residual cannot rise

  KERNELS_HOST_DEVICE pass_vectors(carver& memory, std::int64_t rows, bool keeps)
      : r(memory.take<T>(rows)),
        d(memory.take<T>(rows)),
        kept(keeps ? memory.take<T>(rows) : nullptr) {}

  /// d += step, after the copy that `iteration_state::keeps` asks for.
  KERNELS_HOST_DEVICE void advance(std::int64_t i, T step, bool keeps) const {
    const T before = d[i];
    if (keeps) kept[i] = before;
    d[i] = before + step;
  }
};

/// M⁻¹·x: a vector, or x itself and a diagonal that is applied on the way.
template <class T>
struct preconditioned {
  const T *values, *diagonal = nullptr;
  KERNELS_HOST_DEVICE T operator[](std::int64_t i) const {
    return diagonal == nullptr ? values[i] : diagonal[i] * values[i];
  }
};

/// What a method allows its preconditioner. One that adds to d the very vectors that it multiplies
/// by A keeps a true residual, whatever their errors.
enum class rounding { usual, of_float };

/// For a result that only the next kernel reads.
KERNELS_EITHER_SIDE
template <class Context, class T>
KERNELS_HOST_DEVICE preconditioned<T> precondition_lazily(Context& context, const T* x, T* y,
                                                          rounding allowed = rounding::usual) {
  if (context.diagonal() != nullptr) return {x, context.diagonal()};
  return {context.precondition(x, y, allowed)};
}

template <class Scalars>
struct set_scalars {
  Scalars* scalars;
  Scalars first;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*unused*/) const { *scalars = first; }
};

template <class To, class From>
struct convert_entry {
  const From* from;
  To* to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const { to[i] = converted<To>(from[i]); }
};

template <class T>
struct copy_entry {
  const T* from;
  strided<T> to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    to[i] = from == nullptr ? T{} : from[i];
  }
};

}  // namespace kernels::impl::krylov
