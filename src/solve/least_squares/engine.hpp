// What LSMR and the factors share: each corrects x, and this judges the result. With damping, the
// matrix is A on top of damping·I. D scales its columns to about 1. The measures use D even where
// the corrections may not, since a light column would hardly show in the gradient.
//
// x is a solution if r is small, and is fitted if D·Aᴴ·r cancels. That is measured against its
// terms, and not against ‖A‖·‖r‖, which would hide what is left in light rows.
#pragma once

#include <atomic>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <kernels/dense/reductions.hpp>
#include <kernels/dense/vector.hpp>

#include "solve/krylov/checks.hpp"
#include "solve/least_squares/entry.hpp"
#include "solve/least_squares/fit.hpp"
#include "solve/sole_call.hpp"
#include "sparse/spmv/stored_matrix.hpp"

namespace kernels::impl::least_squares {

/// What a correction may aim at, and how much it may spend.
struct correction_goal {
  fit now;
  double b_norm, residual, normal_residual;
  std::int64_t iterations, limit, column;
  const solve_monitor& monitor;
};

struct correction {
  krylov::halt reason;
  std::int64_t iterations;  ///< in all
};

template <class T, class Space>
class engine : public detail::solver_engine<T, Space> {
  using base = detail::solver_engine<T, Space>;
  using real = real_t<T>;
  using halt = krylov::halt;

 public:
  using typename base::exec_type, typename base::input, typename base::output;
  using scalar = native_t<T, Space>;
  using op = linear_operator<T, Space>;

  engine(const exec_type& exec, const char* name, const op& a, const solver_options& options,
         const least_squares_options& problem)
      : name_(name),
        a_(a),
        adjoint_(a.in_mode(exec, mode::adjoint)),
        options_(options),
        problem_(problem),
        goal_(krylov::checked_goal<T>(
            name, {options.tolerance, options.absolute_tolerance, options.max_iterations})),
        equations_(a.rows()),
        unknowns_(a.cols()),
        r_(exec, name, equations_),
        gradient_(exec, name, unknowns_),
        trial_(exec, name, unknowns_),
        scales_(exec, name, unknowns_),
        row_sizes_(exec, name, equations_),
        equation_sizes_(exec, name, equations_) {
    a_.engine().become_matrix();
    if (options.sum_across_processes) fail(name, "it needs the whole matrix in one process");
    if (problem.column_scaling == column_scaling::on && stored_a() == nullptr)
      fail(name, "column scaling needs the entries of A; pass a plan");
  }

  std::vector<solve_result> solve(const exec_type& exec, input b, output x,
                                  detail::first_guess guess, const solve_monitor& monitor) final {
    check_operands(b, x);
    const sole_call only(name_, is_busy_);
    follow_matrix(exec, false);
    if (guess == detail::first_guess::none) fill(exec, x, T{});
    std::vector<solve_result> results;
    for (std::int64_t j = 0; j < b.extent(1); ++j) {
      results.push_back(solve_column(exec, b.column(j), x.column(j), j, monitor));
      if (guess == detail::first_guess::none && results.back().status == solve_status::non_finite)
        fill(exec, x.column(j), T{std::numeric_limits<real>::quiet_NaN()});
    }
    exec.fence(name_);
    return results;
  }

  void update_values(const exec_type& exec) final {
    const sole_call only(name_, is_busy_);
    follow_matrix(exec, true);
  }
  void set_tolerances(double tolerance, double absolute_tolerance,
                      std::int64_t max_iterations) final {
    goal_ = krylov::checked_goal<T>(name_, {tolerance, absolute_tolerance, max_iterations});
  }

  std::int64_t rows() const final { return unknowns_; }
  std::int64_t cols() const final { return equations_; }
  std::size_t bytes() const override {
    return bytes_of(r_, gradient_, trial_, scales_, row_sizes_, equation_sizes_);
  }
  std::string describe() const override { return concat(name_, ": ", this->bytes(), " bytes"); }
  std::string describe_preconditioner() const final { return ""; }
  bool uses(const void* slot) const final { return a_.engine().uses(slot); }

 protected:
  /// Adds to `trial_`, whose residual is in `r_`. It may overwrite that, and `gradient_`.
  virtual correction correct(const exec_type& exec, const correction_goal& goal,
                             std::vector<double>& history) = 0;
  virtual void take_new_values(const exec_type& /*exec*/) {}
  /// For corrections that have stopped gaining. False if there is no other kind.
  virtual bool change_course(int /*changes*/) { return false; }
  virtual const char* advice() const = 0;

  detail::stored_matrix<T, Space>* stored_a() const { return a_.engine().stored(); }
  bool scales_columns() const {
    return problem_.column_scaling == column_scaling::automatic
               ? stored_a() != nullptr && equations_ >= unknowns_
               : problem_.column_scaling == column_scaling::on;
  }
  /// With the tolerances as they are now.
  solver_options options() const {
    solver_options now = options_;
    now.tolerance = goal_.tolerance;
    now.absolute_tolerance = goal_.absolute_tolerance;
    now.max_iterations = goal_.max_iterations;
    return now;
  }

  const char* name_;
  op a_, adjoint_;
  solver_options options_;
  least_squares_options problem_;
  krylov::solve_goal goal_;
  std::int64_t equations_, unknowns_;
  work_vector<T, Space> r_, gradient_, trial_;
  work_vector<real, Space> scales_, row_sizes_;  ///< D, and the largest entry in each row of A·D
  work_vector<real, Space> equation_sizes_;      ///< the same of A
  real common_scale_ = 1;                        ///< for corrections that may not scale each column
  bool has_even_rows_ = true, has_even_columns_ = true;

 private:
  void check_operands(input b, output x) const {
    if (a_.rows() != equations_ || a_.cols() != unknowns_)
      fail(name_, "A was replaced by a matrix of another shape, ", a_.rows(), " x ", a_.cols());
    check_system(name_, equations_, unknowns_, b, x);
    if (stored_a() != nullptr)
      check_disjoint(name_, "A's value array", stored_a()->values(), "x", x);
  }

  void follow_matrix(const exec_type& exec, bool is_announced) {
    if (stored_a() == nullptr) {
      if (is_announced) a_.update_values(exec), adjoint_.update_values(exec);
      return size_operator(exec);
    }
    // A plan that was assigned anew may be of other arrays than its adjoint.
    if (stored_a()->values().data() != values_ && values_ != nullptr)
      adjoint_ = a_.in_mode(exec, mode::adjoint), sized_.reset();
    values_ = stored_a()->values().data();
    const std::uint64_t hash = stored_a()->follow(exec, name_, is_announced).values_hash;
    if (sized_ == hash) return;
    sized_.reset();
    adjoint_.engine().stored()->follow(exec, name_, true);
    size_matrix(exec);
    take_new_values(exec);
    sized_ = hash;
  }

  void size_matrix(const exec_type& exec) {
    real *const scales = scales_.view().data(), *const sizes = row_sizes_.view().data();
    stored_a()->find_column_norms(exec, scales_.view());
    const auto range_of = [&](work_vector<real, Space>& own) {
      return reduce(exec, label, own.view().size(),
                    krylov::size_of_entry<real>{{own.view().data(), 1}});
    };
    const krylov::size_range norms = range_of(scales_);
    has_even_columns_ = !norms.exceeds(krylov::even_spread);
    common_scale_ = scale_of<real>(norms.greatest, problem_.damping);
    for_each(exec, label, unknowns_, invert_norm<real>{scales, problem_.damping});
    stored_a()->find_row_sizes(exec, scales, sizes);
    stored_a()->find_row_sizes(exec, nullptr, equation_sizes_.view().data());
    has_even_rows_ = !range_of(row_sizes_).exceeds(krylov::even_spread) &&
                     !range_of(equation_sizes_).exceeds(krylov::even_spread);
  }

  /// What Aᴴ makes of a random vector tells the size of its rows, in the mean.
  void size_operator(const exec_type& exec) {
    for_each(exec, label, equations_, write_random<scalar>{native(r_.view()).data});
    adjoint_.apply(exec, r_.view(), gradient_.view());
    const double size = nrm2(exec, gradient_.view()) / nrm2(exec, r_.view());
    common_scale_ = scale_of<real>(size > 0 ? size : 1, problem_.damping);
    for_each(exec, label, unknowns_, write_value<real>{scales_.view().data(), common_scale_});
    for (const auto sizes : {row_sizes_.view(), equation_sizes_.view()})
      for_each(exec, label, sizes.size(), write_value<real>{sizes.data(), 1});
  }

  double sized_norm(const exec_type& exec, vector_view<const T, Space> x,
                    work_vector<real, Space>& sizes, bool divides = false) const {
    return reduce(exec, label, x.size(),
                  sized_square<scalar>{native(x), sizes.view().data(), divides})
        .value();
  }

  void multiply_exactly(const exec_type& exec, const op& by, vector_view<const T, Space> x,
                        vector_view<T, Space> y) const {
    if (auto* const matrix = by.engine().stored()) return matrix->multiply_exactly(exec, x, y);
    by.apply(exec, x, y);
  }

  /// Leaves the trial's residual in `r_`.
  fit measure(const exec_type& exec, vector_view<const T, Space> b) {
    constexpr double rounding = 16 * epsilon_of<real>;
    const auto r = r_.view(), gradient = gradient_.view(), x = trial_.view();
    const auto damping = static_cast<real>(problem_.damping);
    multiply_exactly(exec, a_, x, r);
    axpby(exec, T{1}, b, T{-1}, r);
    fit found{.residual = nrm2(exec, r), .scaled = sized_norm(exec, r, equation_sizes_, true)};
    const double x_norm = nrm2(exec, x);
    found.damped = std::hypot(found.residual, damping * x_norm);
    if (!(found.damped > 0) || !is_finite(1 / static_cast<real>(found.damped))) return found;
    // A large A and a large r would overflow together.
    const auto unit = static_cast<real>(std::exp2(std::floor(std::log2(found.damped))));
    scal(exec, T{1 / unit}, r);
    multiply_exactly(exec, adjoint_, r, gradient);
    scal(exec, T{unit}, r);
    if (damping > 0) axpy(exec, T{-damping * (damping / unit)}, x, gradient);
    found.gradient = unit * sized_norm(exec, gradient, scales_);
    found.terms = std::hypot(sized_norm(exec, r, row_sizes_),
                             damping * (damping * sized_norm(exec, x, scales_)));
    found.rounding =
        rounding * (sized_norm(exec, b, row_sizes_) + sized_norm(exec, x, scales_, true));
    return found;
  }

  /// Empty rows keep a residual when all others are solved.
  bool is_met(const fit& now, const fit& at_zero) const {
    const double tolerance = goal_.tolerance;
    return now.damped <= goal_.absolute_tolerance ||
           (now.damped <= tolerance * at_zero.residual &&
            (has_even_rows_ || now.scaled <= tolerance * at_zero.scaled)) ||
           now.normal_residual() <= tolerance ||
           (now.scaled <= tolerance * at_zero.scaled && now.terms <= tolerance * at_zero.terms);
  }

  /// For corrections that gain no more. Rounding excuses the gradient only for a residual that is
  /// far more than rounding itself, and only where no heavy rows set that level.
  bool is_minimal_to_rounding(const fit& now) const {
    constexpr double clear_of_rounding = 10;
    return has_even_rows_ && goal_.tolerance > 0 && now.gradient <= now.rounding &&
           now.terms > clear_of_rounding * now.rounding;
  }

  static bool is_gain(const fit& next, const fit& now) {
    constexpr double clear_gain = 0.75, like = 1 + 1024 * epsilon_of<real>;
    return next.damped < clear_gain * now.damped || next.scaled < clear_gain * now.scaled ||
           (next.gradient < clear_gain * now.gradient &&
            next.damped <= like * now.damped + now.rounding);
  }

  solve_result solve_column(const exec_type& exec, vector_view<const T, Space> b,
                            vector_view<T, Space> x, std::int64_t column,
                            const solve_monitor& monitor) {
    const fit at_zero{.residual = nrm2(exec, b),
                      .scaled = sized_norm(exec, b, equation_sizes_, true),
                      .terms = sized_norm(exec, b, row_sizes_)};
    if (at_zero.residual == 0) fill(exec, x, T{});
    copy(exec, vector_view<const T, Space>(x), trial_.view());
    fit now = measure(exec, b);
    const auto relative = [](double norm, double of_b) { return norm == 0 ? 0 : norm / of_b; };
    std::vector<double> history{relative(now.residual, at_zero.residual)};
    correction last{is_finite(now.damped + now.gradient) ? halt::running : halt::non_finite, 0};
    for (int changes = 0; last.reason == halt::running && !is_met(now, at_zero);) {
      if (last.iterations >= goal_.max_iterations) {
        last.reason = halt::out_of_iterations;
        break;
      }
      const double margin = last.iterations == 0 ? 1 : 0.5;
      const double for_scaled =
          has_even_rows_ ? INFINITY : goal_.tolerance * at_zero.scaled / now.scaled * now.damped;
      const double target =
          larger(goal_.absolute_tolerance, smaller(goal_.tolerance * at_zero.residual, for_scaled));
      last = correct(exec,
                     {now, at_zero.residual, margin * target, margin * goal_.tolerance,
                      last.iterations, goal_.max_iterations, column, monitor},
                     history);
      const fit next = measure(exec, b);
      const bool is_finite_next = is_finite(next.damped + next.gradient);
      const bool gains = is_finite_next && (is_gain(next, now) || is_met(next, at_zero));
      if (gains || (is_finite_next && next.damped < now.damped)) {
        copy(exec, trial_.view(), x);
        now = next;
      } else {
        copy(exec, vector_view<const T, Space>(x), trial_.view());
        measure(exec, b);
      }
      if (std::isnan(history.back()))
        history.back() = smaller(relative(now.residual, at_zero.residual), now.normal_residual());
      if (last.reason != halt::reached_target) continue;
      last.reason = gains || change_course(changes++) ? halt::running
                    : is_finite_next                  ? halt::rounding
                                                      : halt::non_finite;
    }
    if ((last.reason != halt::non_finite && is_met(now, at_zero)) ||
        (last.reason == halt::rounding && is_minimal_to_rounding(now)))
      last.reason = halt::converged;
    solve_result result{.status = status_of(last.reason),
                        .iterations = last.iterations,
                        .relative_residual = relative(now.residual, at_zero.residual),
                        .hint = hint_for(last.reason),
                        .normal_residual = now.normal_residual()};
    result.scaled_residual =
        has_even_rows_ ? result.relative_residual : relative(now.scaled, at_zero.scaled);
    if (options_.keep_history) result.history = std::move(history);
    return result;
  }

  std::string hint_for(krylov::halt reason) const {
    if (reason == krylov::halt::out_of_iterations) return concat("allow more iterations", advice());
    if (reason != krylov::halt::rounding) return krylov::hint_for({name_, ""}, reason);
    if (!has_even_columns_ && !scales_columns()) {
      return "the columns differ so much in size that the shortest solution cannot be found; set "
             "column_scaling to on, for the shortest in scaled units";
    }
    return concat("the residual is neither small nor minimal, and has stopped falling: the matrix ",
                  has_even_rows_ ? "is ill-conditioned" : "has rows of very different sizes",
                  ". Raise the tolerance, or set a damping", advice());
  }

  std::optional<std::uint64_t> sized_;  ///< the hash of the values that D is for
  const T* values_ = nullptr;
  std::atomic<bool> is_busy_ = false;
};

}  // namespace kernels::impl::least_squares
