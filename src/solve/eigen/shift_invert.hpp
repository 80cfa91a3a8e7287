// Eigenpairs from factors. Rounds of Lanczos add to the locked pairs, until the inertia on both
// sides of those shows that none is missing.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solve/eigen/lanczos.hpp"

namespace kernels::impl::eigen {

template <class T, class Space>
class shift_invert {
  using basis_type = basis<T, Space>;

 public:
  /// For an end of the spectrum, the shift is past it.
  shift_invert(pencil<T, Space>& problem, search& wanted, shifted_factors<T, Space>& factors,
               double shift)
      : p_(problem),
        wanted_(wanted),
        factors_(factors),
        found_(problem, 2 * wanted.count, images::of_m_and_k),
        krylov_(problem, wanted, factors, found_),
        task_{wanted.count, shift, first_restarts, false} {}

  eigen_result<T, Space> run(matrix_view<const T, Space> seeds) {
    constexpr int most_idle_rounds = 3;
    for (int idle_rounds = 0; idle_rounds < most_idle_rounds;) {
      const standing before = standing_now();
      const lanczos_outcome outcome = krylov_.run(task_, seeds);
      if (krylov_.vectors().size == 0 && found_.size < wanted_.count)
        refuse_count(wanted_, found_.size);
      take_in(krylov_.vectors().mv(0, krylov_.vectors().size));
      if (!outcome.end) polish_cluster();
      if (outcome.end) return result(*outcome.end);
      seeds = found_.v(found_.size, std::ssize(pairs_) - found_.size);
      task_.count = wanted_.count - found_.size;

      if (task_.count == 0) {
        const std::optional<std::int64_t> missing = count_missing(idle_rounds > 0);
        if (!missing) return result(solve_status::breakdown);
        if (*missing == 0) {
          if (wanted_.part != spectrum_part::near_shift)
            check_mass_beyond(p_, wanted_, factors_, task_.shift);
          return result(solve_status::converged);
        }
        task_.count = std::min(*missing, wanted_.count);
      } else if (outcome.has_converged) {
        task_.refines = task_.refines || seeds.extent(1) > 0;
        if (move_shift_aside()) continue;
      } else if (!move_shift_nearer()) {
        task_.restarts *= 2;
      }
      if (outcome.has_converged || task_.restarts > patient_restarts)
        idle_rounds = standing_now().beats(before) ? 0 : idle_rounds + 1;
    }
    return result(solve_status::stagnated);
  }

 private:
  static constexpr int first_restarts = 4, patient_restarts = 16;

  struct standing {
    std::int64_t locked = 0;
    double distances = 0, margins = 0;
    bool beats(const standing& old) const {
      return locked > old.locked || (locked == old.locked && distances < old.distances - margins);
    }
  };

  standing standing_now() const {
    standing now{found_.size};
    for (std::int64_t j = 0; j < found_.size; ++j) {
      now.distances += wanted_.distance(pairs_.data()[j].value);
      now.margins += epsilon_of<T> * std::abs(pairs_.data()[j].value);
    }
    return now;
  }

  /// Keeps the nearest of the old pairs and the new, of which `images` is M times the vectors.
  /// Those that meet the tolerance come first, and are the locked basis.
  void take_in(matrix_view<const T, Space> images) {
    // One more solve damps the far eigenvectors, and clears out what lies in M's null space.
    factors_.solve(images, found_.v(found_.size, images.extent(1)), task_.refines);
    found_.append(images.extent(1), nullptr, orthogonality::strict);
    found_.refresh_images();
    found_.rotate(projected<wide_t<T>>::diagonalize_finely(found_.stiffness()));
    const std::vector<pair_quality> all = found_.judge_afresh(found_.size, nullptr);

    std::vector<double> distances;
    distances.reserve(all.size());
    for (const pair_quality& pair : all) distances.push_back(wanted_.distance(pair.value));
    std::vector<std::int64_t> kept = order_by(distances);
    kept.resize(static_cast<std::size_t>(std::min(found_.size, wanted_.count)));
    const auto failed = std::ranges::stable_partition(
        kept, [&](std::int64_t j) { return all.data()[j].residual <= wanted_.tolerance; });
    found_.rotate(basis_type::small::identity(found_.size).columns(kept));
    found_.size -= std::ssize(failed);
    pairs_.clear();
    for (const std::int64_t j : kept) pairs_.push_back(all.data()[j]);
  }

  /// Rounding keeps bringing in new copies of a highly multiple eigenvalue, which mix with those
  /// that had converged. Inverse iteration from a shift beside it clears them at once.
  void polish_cluster() {
    constexpr double noise_margin = 16;
    const std::vector<pair_quality> open(pairs_.begin() + found_.size, pairs_.end());
    if (open.empty()) return;
    const auto [low, high] = std::ranges::minmax(open, {}, &pair_quality::value);
    const double step = std::max(least_step(p_, low.value), noise_margin * low.noise);
    const double worst = std::ranges::max(open, {}, &pair_quality::residual).residual;
    if (high.value - low.value > step || !(worst < std::cbrt(wanted_.tolerance))) return;
    regular_shift(p_, low.value - step, factors_);
    const matrix_view<T, Space> images = found_.spare(std::ssize(open));
    kernels::copy(p_.exec, found_.mv(found_.size, images.extent(1)), images);
    take_in(images);
  }

  /// From a shift that all but hits one eigenvalue, the others drown in its rounding errors.
  bool move_shift_aside() {
    constexpr int most_moves = 3;
    if (wanted_.part != spectrum_part::near_shift || pairs_.empty() || moves_ == most_moves)
      return false;
    const auto gap = [&](const pair_quality& pair) { return std::abs(pair.value - task_.shift); };
    const auto [nearest, farthest] = std::ranges::minmax(pairs_, {}, gap);
    const double step =
        std::max(least_step(p_, task_.shift), std::cbrt(epsilon_of<T>) * gap(farthest));
    if (2 * gap(nearest) > step) return false;
    task_.shift = regular_shift(p_, task_.shift - step, factors_);
    ++moves_;
    return true;
  }

  /// Lanczos is slow from a shift that is far from the values, beside their spread.
  bool move_shift_nearer() {
    constexpr double least_gain = 4, greatest_gain = 64;
    if (wanted_.part == spectrum_part::near_shift || pairs_.empty()) return false;
    const auto [first, last] = std::ranges::minmax(
        pairs_, {}, [&](const pair_quality& pair) { return wanted_.distance(pair.value); });
    const double gap = std::abs(first.value - task_.shift);
    const double step = std::max(std::abs(last.value - first.value) / 2, gap / greatest_gain);
    if (least_gain * step > gap) return false;
    const double shift = outer_shift(p_, wanted_, factors_, first.value, step);
    if (2 * std::abs(first.value - shift) > gap) return false;
    task_.shift = shift;
    return true;
  }

  /// The eigenvalues that are nearer than the last pair, by more than its error, and were not
  /// found. Empty if the inertia does not tell. If a round has sought them in vain, the count is
  /// `in_doubt`: so near the last value, the factors' rounding may have made them up.
  std::optional<std::int64_t> count_missing(bool in_doubt) {
    constexpr double noise_margin = 16;
    constexpr std::array widenings{1.0, 16.0, 256.0};
    for (const double widening : std::span(widenings).subspan(in_doubt ? 1 : 0)) {
      // The cut goes inside the last value, and inside any other that it would come near.
      double cut = wanted_.distance(pairs_.back().value);
      std::int64_t inside = 0;
      for (std::int64_t j = wanted_.count - 1; j >= 0; --j) {
        const pair_quality& pair = pairs_.data()[j];
        const double distance = wanted_.distance(pair.value);
        // A value may be exact, as that of an empty row is, and lie among others that are not.
        const double margin =
            widening * (wanted_.tolerance * std::abs(pair.value) + noise_margin * pair.noise) +
            (widening - 1) * epsilon_of<T> * (p_.typical_value + std::abs(distance));
        if (distance + margin >= cut) cut = std::min(cut, distance - margin);
      }
      for (const pair_quality& pair : pairs_) inside += wanted_.distance(pair.value) < cut ? 1 : 0;
      const std::optional<std::int64_t> counted = count_within(cut);
      if (counted && *counted >= inside) return *counted - inside;
    }
    return {};
  }

  /// By Sylvester's law of inertia.
  std::optional<std::int64_t> count_within(double distance) {
    if (wanted_.part != spectrum_part::near_shift) {
      if (distance <= wanted_.distance(task_.shift)) return 0;
      const factor_info info = factors_.factor(wanted_.sign() * distance);
      return is_clear(info) ? std::optional(count_beyond(info, wanted_)) : std::nullopt;
    }
    if (distance <= 0) return 0;
    const factor_info below = factors_.factor(wanted_.shift - distance);
    const factor_info above = factors_.factor(wanted_.shift + distance);
    if (!is_clear(below) || !is_clear(above)) return {};
    return above.negative - below.negative;
  }

  eigen_result<T, Space> result(solve_status status) {
    eigen_result<T, Space> made = result_of(p_, wanted_, status, found_, pairs_);
    made.is_proved_complete = made.converged();
    return made;
  }

  pencil<T, Space>& p_;
  search& wanted_;
  shifted_factors<T, Space>& factors_;
  basis_type found_;
  lanczos<T, Space> krylov_;
  lanczos_task task_;
  int moves_ = 0;
  std::vector<pair_quality> pairs_;  ///< of the columns of `found_`, locked or not
};

}  // namespace kernels::impl::eigen
