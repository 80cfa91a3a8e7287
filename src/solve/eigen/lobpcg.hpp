// Knyazev's locally optimal block preconditioned conjugate gradients.
//
// The basis is [X P W]: the Ritz vectors, the search directions and the preconditioned residuals.
// A pair that has converged is locked softly: it stays in X, but adds nothing to P and W.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "solve/eigen/basis.hpp"

namespace kernels::impl::eigen {

namespace lobpcg_tuning {
/// Beyond the wanted pairs, so that the last of those does not wait on a close neighbour.
inline std::int64_t guard_vectors(std::int64_t count) { return 2 + count / 8; }
/// The first guard must settle too. A first guess may be made of pairs that are not the lowest.
inline constexpr double guard_tolerance = 1e-2;
/// A pair is locked this far under the tolerance, so that rounding does not lift it over again.
inline constexpr double locking_share = 0.5;
}  // namespace lobpcg_tuning

/// y = T·r, for columns of norm 1. `value` is the first Ritz value.
template <class T, class Space>
using preconditioning =
    std::function<void(matrix_view<const T, Space> r, matrix_view<T, Space> y, double value)>;

/// Gets the greatest residual of each iteration, and returns false if another method should take
/// over.
using patience = std::function<bool(double residual)>;

template <class T, class Space>
class lobpcg {
  using basis_type = basis<T, Space>;

 public:
  /// `constraints` may be null.
  lobpcg(pencil<T, Space>& problem, search& wanted, basis_type* constraints)
      : p_(problem),
        wanted_(wanted),
        constraints_(constraints),
        block_(std::min(wanted.count + lobpcg_tuning::guard_vectors(wanted.count), problem.n)),
        s_(problem, std::min(3 * block_, problem.n + block_), images::of_m_and_k) {}

  /// The status is `stagnated` if the patience, which may be empty, has run out.
  eigen_result<T, Space> run(matrix_view<const T, Space> first_guess,
                             const preconditioning<T, Space>& precondition,
                             const patience& goes_on) {
    start(first_guess);
    stagnation_watch watch;
    std::optional<solve_status> end;
    while (!end) {
      std::vector<pair_quality> pairs = s_.judge(values_, constraints_);
      if (is_settled(pairs)) pairs = s_.judge_afresh(block_, constraints_);
      if (is_settled(pairs) && has_drifted() && keep_ritz_vectors(block_, {}))
        pairs = s_.judge_afresh(block_, constraints_);
      if (is_settled(pairs)) return result(solve_status::converged, pairs);

      const std::vector<pair_quality> own(pairs.begin(), pairs.begin() + wanted_.count);
      const double worst = std::ranges::max(own, {}, &pair_quality::residual).residual;
      if (p_.is_infinite(own.front())) break;  // K is not definite where M is singular
      if (watch.has_stagnated(pairs, wanted_) || (goes_on && !goes_on(worst))) break;
      end = wanted_.next_iteration(
          std::ranges::count_if(
              own, [&](const pair_quality& pair) { return pair.residual <= wanted_.tolerance; }),
          worst);
      if (!end) end = step(active_among(pairs), precondition);
    }
    return result(end.value_or(solve_status::stagnated), s_.judge_afresh(block_, constraints_));
  }

 private:
  void start(matrix_view<const T, Space> first_guess) {
    s_.append_copies("the first guess", first_guess, constraints_);
    if (s_.size > wanted_.count) keep_ritz_vectors(wanted_.count, {});  // so the guards are random
    s_.fill_up(block_, constraints_, p_.is_k_semidefinite && wanted_.sign() > 0);
    if (s_.size < wanted_.count) refuse_count(wanted_, s_.size);
    block_ = s_.size;
    if (!keep_ritz_vectors(block_, {}))
      fail(p_.name, "M is not positive semidefinite, or a product with K gave NaN or Inf");
  }

  bool is_settled(const std::vector<pair_quality>& pairs) const {
    for (std::int64_t j = 0; j < std::min(wanted_.count + 1, block_); ++j) {
      const double slack = j < wanted_.count ? 0 : lobpcg_tuning::guard_tolerance;
      if (!(pairs.data()[j].residual <= std::max(wanted_.tolerance, slack))) return false;
    }
    return true;
  }

  /// Large parts in a singular M's null space leave their rounding errors in the running images.
  bool has_drifted() {
    constexpr double most_drift = 256 * epsilon_of<T>;
    if (!p_.has_mass()) return false;
    auto drift = s_.inner(s_.v(0, wanted_.count), s_.mv(0, wanted_.count));
    for (std::int64_t j = 0; j < drift.cols; ++j) drift(j, j) -= 1;
    return std::ranges::any_of(drift.entries,
                               [](auto entry) { return std::abs(entry) > most_drift; });
  }

  std::vector<std::int64_t> active_among(const std::vector<pair_quality>& pairs) const {
    std::vector<std::int64_t> active;
    for (std::int64_t j = 0; j < block_; ++j) {
      if (pairs.data()[j].residual > lobpcg_tuning::locking_share * wanted_.tolerance)
        active.push_back(j);
    }
    return active;
  }

  /// The residuals are in the spare columns. Returns a status if it cannot go on.
  std::optional<solve_status> step(const std::vector<std::int64_t>& active,
                                   const preconditioning<T, Space>& precondition) {
    const std::int64_t count = std::ssize(active), before = s_.size;
    const matrix_view<T, Space> r = s_.spare(block_);
    const std::vector<real_t<T>> norms = nrm2(p_.exec, r);
    for (std::int64_t j = 0; j < count; ++j) {
      const std::int64_t from = active.data()[j];
      const real_t<T> norm = std::max(norms.data()[from], std::numeric_limits<real_t<T>>::min());
      axpby(p_.exec, 1 / norm, r.column(from), 0, r.column(j));
    }
    precondition(s_.spare(count), s_.v(before, count), values_.front());
    if (!s_.append(count, constraints_, orthogonality::rough).is_finite)
      return solve_status::non_finite;
    if (s_.size == block_ || !keep_ritz_vectors(block_, active)) return solve_status::stagnated;
    return {};
  }

  bool keep_ritz_vectors(std::int64_t count, const std::vector<std::int64_t>& active) {
    auto stiffness = s_.stiffness();
    if (!stiffness.is_finite()) return false;  // parts in M's null space can grow without bound
    auto ritz =
        p_.algebra.rayleigh_ritz(std::move(stiffness), s_.mass(), wanted_.sign(), count, active);
    if (!ritz) return false;
    s_.rotate(ritz->transform);
    values_ = std::move(ritz->values);
    return true;
  }

  eigen_result<T, Space> result(solve_status status, std::vector<pair_quality> pairs) {
    if (is_settled(pairs)) status = solve_status::converged;
    pairs.resize(static_cast<std::size_t>(wanted_.count));
    return result_of(p_, wanted_, status, s_, pairs);
  }

  pencil<T, Space>& p_;
  search& wanted_;
  basis_type* constraints_;
  std::int64_t block_;
  basis_type s_;
  std::vector<double> values_;
};

}  // namespace kernels::impl::eigen
