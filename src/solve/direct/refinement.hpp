// Iterative refinement against the caller's matrix. It goes on until each equation holds to within
// rounding, or until a step gains nothing. Up to `vectors_at_once` columns share their
// substitutions.
//
// The factors of a singular matrix may have taken rounding for a pivot, or the reverse. Where they
// leave a residual that they cannot explain, the augmented system has the last word.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>

#include "solve/direct/augmented_system.hpp"
#include "solve/direct/range_projection.hpp"
#include "solve/krylov/stopping_test.hpp"
#include "sparse/format/precise_residual.hpp"

namespace kernels::impl::direct {

struct refinement_goal {
  krylov::solve_goal residual;
  bool keeps_history;
  /// The matrix is an augmented system. Its first steps mend errors that no residual shows, since
  /// its unknowns differ so much in size.
  bool is_augmented = false;
};

template <class T, class Space, class Index, class Offset>
class refinement {
  using exec_type = typename Space::exec;
  using scalar = native_t<T, Space>;
  using input = vector_view<const T, Space>;

 public:
  refinement(const exec_type& exec, factorization<T, Space, Index, Offset>& factors, mode how)
      : factors_(factors),
        how_(how),
        n_(factors.rows()),
        a_(factors.matrix(exec, detail::transposes(how))),
        vectors_(exec, direct_name, n_ * (2 * vectors_at_once + 1)),
        weights_(exec, without_initializing, direct_name, n_),
        chunk_sums_(exec, without_initializing, direct_name,
                    a_.nnz / terms_per_chunk * std::int64_t{sizeof(row_product<scalar>)}) {}

  std::size_t bytes() const {
    return bytes_of(vectors_, weights_, chunk_sums_) + projection_.bytes() +
           (augmented_ ? augmented_->bytes() : 0);
  }

  /// A column whose result is not finite keeps its x. Waits.
  std::vector<solve_result> solve(const exec_type& exec, matrix_view<const T, Space> b,
                                  matrix_view<T, Space> x, const refinement_goal& goal,
                                  const solve_monitor& monitor) {
    is_weighted_ = weigh_rows(exec, a_, weights_.data());
    projection_.update(exec, factors_, how_, is_weighted_ ? weights_.data() : nullptr);
    if (augmented_version_ != factors_.version()) augmented_.reset();
    std::vector<solve_result> results;
    for (std::int64_t first = 0; first < b.extent(1); first += vectors_at_once) {
      const std::int64_t count = std::min<std::int64_t>(vectors_at_once, b.extent(1) - first);
      std::vector<column> columns;
      for (std::int64_t c = 0; c < count; ++c) {
        const input own = b.column(first + c);
        columns.push_back({own,
                           x.column(first + c),
                           trials(count).column(c),
                           residuals(count).column(c),
                           first + c,
                           {goal.residual, norms_of(exec, own)}});
        copy(exec, own, columns.back().r);
      }
      for (int step = 0; std::ranges::any_of(columns, &column::goes_on); ++step) {
        for (const column& own : columns) projection_.apply(exec, own.r);
        factors_.solve(exec, how_, residuals(count), trials(count),
                       step == 0 ? destination::overwritten : destination::added_to);
        for (column& own : columns) {
          if (own.goes_on) judge(exec, own, step, goal, monitor);
        }
      }
      for (column& own : columns) {
        if (!goal.is_augmented && doubts_factors(exec, own))
          solve_augmented(exec, own, goal, monitor);
        own.result.hint =
            hint_for(own.result, factors_.info(), factors_.options(), factors_.non_finite_entry());
        results.push_back(std::move(own.result));
      }
    }
    exec.fence(direct_name);
    return results;
  }

 private:
  struct column {
    input b;
    vector_view<T, Space> x, trial, r;
    std::int64_t number;
    krylov::stopping_test test;
    krylov::two_norms norms{};  ///< of the residual of x
    solve_result result{};
    bool goes_on = true;
  };

  static constexpr double rounding = 4 * epsilon_of<real_t<T>>;
  /// Where rounding alone leaves this, x may have a huge part that A all but annuls.
  static constexpr double residual_of_huge_x = sizeof(real_t<T>) == 4 ? 1e-2 : 1e-8;
  static constexpr double unexplained_share = 0.01;

  matrix_view<T, Space> trials(std::int64_t count) { return {vectors_.view().data(), n_, count}; }
  matrix_view<T, Space> residuals(std::int64_t count) {
    return {vectors_.view().data() + n_ * vectors_at_once, n_, count};
  }
  vector_view<T, Space> spare() { return {vectors_.view().data() + 2 * n_ * vectors_at_once, n_}; }

  krylov::two_norms norms_of(const exec_type& exec, input v) {
    const double plain = nrm2(exec, v);
    if (!is_weighted_) return {plain, plain};
    weigh(exec, weights_.data(), v, spare());
    return {plain, nrm2(exec, spare())};
  }

  /// Leaves the trial's residual in r, and returns the greatest backward error of any row.
  double measure_trial(const exec_type& exec, const column& own) {
    auto* const errors = reinterpret_cast<real_t<T>*>(spare().data());
    find_precise_residual<exec_type, scalar, Index, Offset>(
        exec, {{a_, 1, true}, a_.values}, nullptr, detail::conjugates(how_),
        {native(own.b), native(input(own.trial)), native(own.r).data, errors},
        reinterpret_cast<row_product<scalar>*>(chunk_sums_.data()));
    return reduce(exec, direct_name, n_, krylov::size_of_entry<real_t<T>>{{errors, 1}}).greatest;
  }

  /// A residual that lies in the known left null space shows that b is outside the range.
  bool doubts_factors(const exec_type& exec, const column& own) {
    const factor_info& info = factors_.info();
    const solve_status status = own.result.status;
    if (factors_.options().float_factors ||
        (status != solve_status::breakdown && status != solve_status::stagnated))
      return false;
    if (info.perturbed_pivots > 0) return true;
    if (info.zero == 0) return own.result.scaled_residual > residual_of_huge_x;
    if (projection_.dimension() < info.zero) return true;
    copy(exec, input(own.x), own.trial);
    measure_trial(exec, own);
    projection_.apply(exec, own.r);
    return !(norms_of(exec, own.r).scaled <= unexplained_share * own.norms.scaled);
  }

  /// Keeps x and its result, unless this is better.
  void solve_augmented(const exec_type& exec, column& own, const refinement_goal& goal,
                       const solve_monitor& monitor) {
    try {
      if (!augmented_) {
        augmented_ = std::make_unique<augmented_system<T, Space, Index, Offset>>(
            exec, a_,
            least_squares_form{detail::conjugates(how_), is_weighted_ ? weights_.data() : nullptr},
            factors_.options());
        augmented_version_ = factors_.version();
      }
    } catch (const allocation_error&) {
      return;
    } catch (const size_error&) {
      return;
    }
    work_vector<T, Space> found(exec, direct_name, n_);
    column again{own.b, found.view(), own.trial, own.r, own.number, own.test};
    fill(exec, again.trial, T{});
    copy(exec, again.b, again.r);
    for (int step = 0; again.goes_on; ++step) {
      augmented_->correct(exec, native(input(again.r)), native(again.trial));
      judge(exec, again, step, goal, monitor);
    }
    if (again.result.status != solve_status::non_finite &&
        (again.result.converged() || again.norms.scaled < own.norms.scaled)) {
      copy(exec, input(again.x), own.x);
      own.result = std::move(again.result);
    }
    exec.fence(direct_name);
  }

  /// Takes the trial if it is better than x, and decides whether another step should follow.
  void judge(const exec_type& exec, column& own, int step, const refinement_goal& goal,
             const solve_monitor& monitor) {
    const double error = measure_trial(exec, own);
    const krylov::two_norms norms = norms_of(exec, own.r);
    solve_result& result = own.result;
    if (step == 0 && !is_finite(norms.plain)) {
      result.relative_residual = result.scaled_residual = result.backward_error = NAN;
      return end(own, solve_status::non_finite);
    }
    const int sure_steps = goal.is_augmented && is_finite(norms.plain) ? 2 : 0;
    if (step > sure_steps && !is_gain(own, norms, error)) return give_up(exec, own);

    copy(exec, input(own.trial), own.x);
    own.norms = norms;
    const krylov::two_norms relative = norms.plain == 0 ? norms : own.test.relative(norms);
    const bool is_met = norms.plain == 0 || own.test.is_met(norms);
    result.iterations = step;
    result.backward_error = error;
    result.scaled_residual = relative.scaled;
    result.relative_residual =
        !is_met && relative.plain <= goal.residual.tolerance ? relative.scaled : relative.plain;
    if (goal.keeps_history) result.history.push_back(relative.scaled);
    if (is_met && error <= rounding) return end(own, solve_status::converged);
    if (step >= goal.residual.max_iterations)
      return end(own, is_met ? solve_status::converged : solve_status::iteration_limit);
    if (monitor && !monitor({step, relative.scaled, own.number}))
      end(own, is_met ? solve_status::converged : solve_status::stopped);
  }

  /// Either measure may stand still: the error for rows whose x is zero, the norm for light rows.
  static bool is_gain(const column& own, krylov::two_norms norms, double error) {
    constexpr double least_gain = 0.75, most_loss = 4;
    const double last_error = own.result.backward_error;
    if (own.test.is_met(norms) != own.test.is_met(own.norms)) return own.test.is_met(norms);
    return (error < least_gain * last_error &&
            (own.test.is_met(norms) || norms.scaled <= most_loss * own.norms.scaled)) ||
           (norms.scaled < least_gain * own.norms.scaled && error <= most_loss * last_error);
  }

  /// Where b is small beside heavy rows, their rounding keeps the plain residual large for any x.
  /// The last correction then tells whether x is right.
  void give_up(const exec_type& exec, column& own) {
    constexpr double most_error_over_tolerance = 100;
    if (own.test.is_met(own.norms)) return end(own, solve_status::converged);
    if (is_weighted_ && own.test.meets_scaled(own.norms) && factors_.info().zero == 0) {
      axpy(exec, T{-1}, input(own.x), own.trial);
      if (nrm2(exec, own.trial) <=
          most_error_over_tolerance * own.test.goal.tolerance * nrm2(exec, own.x)) {
        own.result.relative_residual = own.result.scaled_residual;
        return end(own, solve_status::converged);
      }
    }
    end(own, factors_.info().zero > 0 ? solve_status::breakdown : solve_status::stagnated);
  }

  static void end(column& own, solve_status status) {
    own.result.status = status;
    own.goes_on = false;
  }

  factorization<T, Space, Index, Offset>& factors_;
  mode how_;
  std::int64_t n_;
  raw_csr<scalar, Index, Offset> a_;
  work_vector<T, Space> vectors_;
  work_array<double, exec_type> weights_;
  work_array<std::byte, exec_type> chunk_sums_;
  range_projection<T, Space> projection_;
  std::unique_ptr<augmented_system<T, Space, Index, Offset>> augmented_;
  std::int64_t augmented_version_ = -1;
  bool is_weighted_ = false;
};

}  // namespace kernels::impl::direct
