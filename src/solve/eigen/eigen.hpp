// The entries of <kernels/solve/eigenpairs.hpp>, and the choice among LOBPCG and factors.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "solve/choose/automatic.hpp"
#include "solve/eigen/lobpcg.hpp"
#include "solve/eigen/matrix_pencil.hpp"
#include "solve/eigen/shift_invert.hpp"

namespace kernels::impl::eigen {

template <class T, class Space>
void check_problem(const search& wanted, const auto& k, const auto* m,
                   const detail::search_hints<T, Space>& hints) {
  const std::int64_t n = k.rows();
  if (k.cols() != n) fail(wanted.name, "K is ", n, " x ", k.cols(), ", not square");
  const auto check_order = [&](const char* name, const auto& other) {
    if (other.rows() != n || other.cols() != n)
      fail(wanted.name, "K has ", n, " rows, but ", name, " is ", other.rows(), " x ",
           other.cols());
  };
  if (m != nullptr) check_order("M", *m);
  if (hints.preconditioner) check_order("the preconditioner", *hints.preconditioner);
  const auto check_columns = [&](const char* name, matrix_view<const T, Space> columns) {
    check_operand(wanted.name, name, columns);
    if (columns.extent(1) > 0 && columns.extent(0) != n)
      fail(wanted.name, "K has ", n, " rows, but ", name, " has ", columns.extent(0));
  };
  check_columns("the first guess", hints.first_guess);
  check_columns("each constraint", hints.constraints);
  if (wanted.count > n)
    fail(wanted.name, wanted.count, " pairs are asked for, but K has ", n, " rows");
  if (hints.preconditioner && (wanted.takes_factors || !wanted.named_preconditioner.empty()))
    fail(wanted.name,
         "a preconditioner in the hints goes neither with factors nor with a named one");
  if (hints.constraints.size() > 0 && wanted.part == spectrum_part::near_shift)
    fail(wanted.name, "constraints are for the lowest and the highest pairs");
}

template <class T, class Space>
eigen_result<T, Space> no_pairs(const typename Space::exec& exec, std::int64_t n) {
  return {.status = solve_status::converged,
          .vectors = {exec, "eigenvectors", n, 0},
          .is_proved_complete = true};
}

/// Jacobi for K − λ·M, but definite.
template <class T>
struct divide_by_size {
  const double* k_sizes;
  const part_t<T>* mass_roots;
  double value;
  const T* r;
  T* y;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const double root = mass_roots[i];
    y[i] = converted<T>(converted<wide_t<T>>(r[i]) * (1 / (k_sizes[i] + value * root * root)));
  }
};

/// LOBPCG within the constraints, with any preconditioner.
template <class T, class Space>
class iteration {
 public:
  using input = matrix_view<const T, Space>;
  using output = matrix_view<T, Space>;
  using op = linear_operator<T, Space>;

  iteration(pencil<T, Space>& problem, search& wanted, input constraints)
      : p_(problem), wanted_(wanted) {
    if (constraints.size() == 0) return;
    constraints_.emplace(p_, constraints.extent(1), images::of_m);
    constraints_->append_copies("the constraints", constraints, nullptr);
  }

  bool is_constrained() const { return constraints_.has_value(); }

  eigen_result<T, Space> run(const std::string& name, const preconditioning<T, Space>& precondition,
                             input guess, const patience& goes_on = {}) {
    wanted_.note_method("LOBPCG with " + name);
    return lobpcg<T, Space>(p_, wanted_, constraints_ ? &*constraints_ : nullptr)
        .run(guess, precondition, goes_on);
  }

  /// A null `m` is the sizes of the rows.
  eigen_result<T, Space> run(const std::string& name, const op* m, input guess,
                             const patience& goes_on = {}) {
    const auto precondition = [&](input r, output y, double value) {
      if (m != nullptr) return m->engine().apply_roughly(p_.exec, r, y);
      for (std::int64_t j = 0; j < r.extent(1); ++j) {
        for_each(p_.exec, p_.name, p_.n,
                 divide_by_size<native_t<T, Space>>{p_.k_sizes.data(), p_.mass_roots.data(),
                                                    std::abs(value), native(r.column(j)).data,
                                                    native(y.column(j)).data});
      }
    };
    return run(name, precondition, guess, goes_on);
  }

  /// With the caller's own preconditioner, or one that needs no entries.
  eigen_result<T, Space> run(const detail::search_hints<T, Space>& hints) {
    if (hints.preconditioner)
      return run("the given preconditioner", &*hints.preconditioner, hints.first_guess);
    if (wanted_.named_preconditioner.empty())
      return run("the sizes of the rows", static_cast<const op*>(nullptr), hints.first_guess);
    return run(
        "no preconditioner", [&](input r, output y, double) { kernels::copy(p_.exec, r, y); },
        hints.first_guess);
  }

 private:
  pencil<T, Space>& p_;
  search& wanted_;
  std::optional<basis<T, Space>> constraints_;
};

template <class T, class Space, class Index, class Offset>
class automatic_search {
  using result = eigen_result<T, Space>;
  using blocks = bsr_view<const T, Space, Index, Offset>;
  using solver_hints = problem_hints<T, Space, Index, Offset>;

 public:
  automatic_search(const typename Space::exec& exec, search& wanted, blocks k, const blocks* m,
                   const eigen_hints<T, Space, Index, Offset>& hints)
      : exec_(exec),
        wanted_(wanted),
        hints_(hints),
        matrices_(exec, wanted, k, m),
        iteration_(matrices_.problem, wanted, hints.constraints) {}

  result run() {
    if (hints_.preconditioner || wanted_.named_preconditioner == "none")
      return iteration_.run(hints_);
    const bool is_at_null_end = matrices_.problem.is_k_semidefinite && wanted_.sign() > 0;
    if (wanted_.takes_factors && (is_at_null_end || wanted_.part == spectrum_part::near_shift))
      return by_factors({});
    const bool is_named = !wanted_.named_preconditioner.empty();
    if (is_named && !is_at_null_end) {
      fail(wanted_.name, "K is not positive semidefinite, so ", wanted_.named_preconditioner,
           " would not be definite; leave the preconditioner at auto");
    }
    if (is_at_null_end && !make_preconditioner_of_k()) {
      if (std::optional<result> found = by_factors_that_fit({})) return std::move(*found);
    }
    if (is_named) return iterate(hints_.first_guess, {});

    result first = iterate(hints_.first_guess, watch());
    const bool has_failed =
        first.status == solve_status::stagnated || first.status == solve_status::non_finite;
    if (!has_failed && !(first.converged() && wanted_.takes_factors)) return first;
    preconditioner_.reset();
    if (wanted_.takes_factors) return by_factors(first);
    if (std::optional<result> found = by_factors_that_fit(first)) return std::move(*found);
    if (is_at_null_end && first.status != solve_status::non_finite) make_preconditioner_of_k();
    return iterate(first.vectors, {});
  }

 private:
  /// As the automatic solver would choose it. False if that would take factors.
  bool make_preconditioner_of_k() {
    constexpr double first_shift = 1e-9, growth = 8;
    constexpr int most_tries = 16;
    const double unit =
        std::max(first_shift * matrices_.problem.typical_value, least_step(matrices_.problem, 0));
    double shift = matrices_.has_empty_row ? -unit : 0;
    for (int tries = 0; tries < most_tries; ++tries, shift = std::min(growth * shift, -unit)) {
      preconditioner_.reset();
      const blocks a =
          shift == 0 ? matrices_.k_plan.matrix() : detail::as_blocks(matrices_.shifted(shift));
      solver_settings chosen = wanted_.settings;
      solver_hints taken = hints_;
      if (wanted_.named_preconditioner.empty()) {
        chosen = choose_solver(exec_, spmv_plan(exec_, a, {.low_memory = true}), chosen, taken);
        if (chosen.get("solver") != "cg") return false;
        taken = choose::hints_taken(chosen, taken);
        if (chosen.get("preconditioner") == "jacobi") taken.coordinates = {};
      }
      name_ = chosen.get("preconditioner");
      preconditioner_.emplace(make_preconditioner(exec_, a, chosen, taken));
      // One that is not definite would hide the eigenvalues below the shift.
      if (!preconditioner_->engine().is_indefinite(exec_)) return true;
    }
    preconditioner_.reset();
    return false;
  }

  result iterate(matrix_view<const T, Space> guess, const patience& goes_on) {
    return iteration_.run(preconditioner_ ? name_ : "the sizes of the rows",
                          preconditioner_ ? &*preconditioner_ : nullptr, guess, goes_on);
  }

  /// LOBPCG goes on while its remaining iterations cost less than Lanczos and two factorisations,
  /// and in any case for a quarter of that.
  patience watch() {
    return [this, rate = choose::rate_watch(wanted_.tolerance), seen = std::int64_t{0},
            costs = std::optional<choose::situation>()](double residual) mutable {
      constexpr std::int64_t least_iterations = 3 * choose::rate_watch::interval;
      constexpr double lanczos_iterations = 8, diagonal_cost = 0.4;
      if (seen++ % choose::rate_watch::interval != 0) return true;
      rate.take(residual);
      if (seen <= least_iterations || rate.iterations_left() <= lanczos_iterations) return true;
      if (wanted_.takes_factors) return false;
      if (!costs) costs.emplace(choose::situation_of(exec_, matrices_.k_plan, {}, {}));
      const double columns =
          static_cast<double>(wanted_.count + lobpcg_tuning::guard_vectors(wanted_.count));
      const double affordable =
          lanczos_iterations +
          2 * costs->direct_cost() / (columns * (name_.starts_with("am") ? 1 : diagonal_cost));
      return 4 * static_cast<double>(seen) < affordable || rate.iterations_left() <= affordable;
    };
  }

  /// `earlier` may be empty.
  result by_factors(const result& earlier) {
    pencil<T, Space>& p = matrices_.problem;
    const matrix_view<const T, Space> guess =
        earlier.values.empty() ? hints_.first_guess : earlier.vectors.view();
    const double shift = wanted_.part == spectrum_part::near_shift
                             ? regular_shift(p, wanted_.shift, matrices_)
                             : outer_shift(p, wanted_, matrices_, earlier.values);
    if (iteration_.is_constrained()) {
      return iteration_.run(
          "factors", [&](auto r, auto y, double) { matrices_.solve(r, y, false); }, guess);
    }
    wanted_.note_method("Lanczos on factors");
    return shift_invert<T, Space>(p, wanted_, matrices_, shift).run(guess);
  }

  std::optional<result> by_factors_that_fit(const result& earlier) {
    if (lacks_room_) return {};
    try {
      return by_factors(earlier);
    } catch (const allocation_error&) {
      matrices_.free_factors();
      lacks_room_ = true;
      return {};
    }
  }

  const typename Space::exec& exec_;
  search& wanted_;
  const eigen_hints<T, Space, Index, Offset>& hints_;
  matrix_pencil<T, Space, Index, Offset> matrices_;
  iteration<T, Space> iteration_;
  std::optional<linear_operator<T, Space>> preconditioner_;
  std::string name_;
  bool lacks_room_ = false;
};

}  // namespace kernels::impl::eigen

namespace kernels::detail {

template <class T, class Space>
eigen_result<T, Space> operator_eigensolver<T, Space>::find(const typename Space::exec& exec,
                                                            const op& k, const op* m,
                                                            wanted_pairs wanted,
                                                            const solver_settings& settings,
                                                            const search_hints<T, Space>& hints) {
  using namespace impl::eigen;
  search own(wanted, settings, sizeof(real_t<T>) == 4, hints.monitor);
  check_problem(own, k, m, hints);
  if (own.takes_factors)
    impl::fail(own.name, "an operator has no entries to factor; pass matrices");
  if (!own.named_preconditioner.empty() && own.named_preconditioner != "none") {
    impl::fail(own.name, "an operator has no entries to make ", own.named_preconditioner,
               " from; pass matrices, or the preconditioner in the hints");
  }
  if (own.count == 0) return no_pairs<T, Space>(exec, k.rows());
  // A plan is a snapshot, and the residuals must be those of the matrix as it is now.
  for (const op* each : {&k, m}) {
    if (each != nullptr && each->engine().stored() != nullptr)
      each->engine().stored()->follow(exec, own.name, false);
  }
  pencil<T, Space> problem(exec, own.name, k, m);
  measure_operators(problem);
  return iteration<T, Space>(problem, own, hints.constraints).run(hints);
}

template <class T, class Space, class Index, class Offset>
eigen_result<T, Space> matrix_eigensolver<T, Space, Index, Offset>::find(
    const typename Space::exec& exec, blocks k, const blocks* m, wanted_pairs wanted,
    const solver_settings& settings, const eigen_hints<T, Space, Index, Offset>& hints) {
  using namespace impl::eigen;
  search own(wanted, settings, sizeof(real_t<T>) == 4, hints.monitor);
  check_problem<T, Space>(own, k, m, hints);
  impl::choose::check_hint_shapes<T, Space, Index, Offset>(own.name, hints, k.rows());
  if (hints.null_space.size() > 0)
    impl::fail(own.name, "to leave a null space out, give it as the constraints");
  if (own.count == 0) return no_pairs<T, Space>(exec, k.rows());
  return automatic_search<T, Space, Index, Offset>(exec, own, k, m, hints).run();
}

}  // namespace kernels::detail
