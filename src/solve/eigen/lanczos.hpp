// Block Lanczos on (K − σ·M)⁻¹·M, with full orthogonalisation and Wu and Simon's thick restart.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include "solve/eigen/basis.hpp"
#include "solve/eigen/shifted_factors.hpp"

namespace kernels::impl::eigen {

namespace lanczos_tuning {
/// So many columns share a substitution. A block also finds a multiple eigenvalue at once.
inline constexpr std::int64_t block = 4;
inline std::int64_t basis_size(std::int64_t count) { return 2 * count + 12 * block; }
/// The estimates must be this far under the tolerance.
inline constexpr double safety = 0.1;
/// Up to this size, the projected problem is solved at each step, and then at each quarter more.
inline constexpr std::int64_t cheap_size = 64;
}  // namespace lanczos_tuning

struct lanczos_task {
  std::int64_t count;
  double shift;
  int restarts;
  bool refines;
};

struct lanczos_outcome {
  bool has_converged = false;
  /// Why the whole search must end.
  std::optional<solve_status> end{};
};

template <class T, class Space>
class lanczos {
  using basis_type = basis<T, Space>;
  using small = typename basis_type::small;

 public:
  /// It works in the complement of `locked`.
  lanczos(pencil<T, Space>& problem, search& wanted, shifted_factors<T, Space>& factors,
          basis_type& locked)
      : p_(problem),
        wanted_(wanted),
        factors_(factors),
        locked_(locked),
        v_(problem,
           std::min(lanczos_tuning::basis_size(wanted.count), problem.n + lanczos_tuning::block) +
               lanczos_tuning::block,
           images::of_m) {}

  /// After `run`, the Ritz vectors that are nearest to the target.
  basis_type& vectors() { return v_; }

  /// The first block is mixed from the columns of `seeds`.
  lanczos_outcome run(lanczos_task task, matrix_view<const T, Space> seeds) {
    factors_.factor(task.shift);
    start(seeds);
    small h(v_.capacity(), v_.capacity());
    std::int64_t done = 0, next_check = 0;  // `done` columns have their images in h
    estimate last{.worst = 1};
    while (v_.size > done) {
      const std::int64_t width = v_.size - done;
      factors_.solve(v_.mv(done, width), v_.v(v_.size, width), task.refines);
      scal(p_.exec, static_cast<real_t<T>>(unit_), v_.v(v_.size, width));
      const auto step = v_.append(width, &locked_, orthogonality::strict);
      if (!step.is_finite) fail(p_.name, "a solve with K - shift * M gave NaN or Inf");
      h.set_block(0, done, step.along);
      done += width;
      if (v_.size == done && done < task.count) add_random_block();

      const bool is_invariant = v_.size == done;
      const bool is_full = 2 * v_.size - done > v_.capacity();
      const auto end = wanted_.next_iteration(locked_.size + last.converged, last.worst);
      if (!is_invariant && !is_full && !end && done < std::max(task.count, next_check)) continue;
      next_check = done < lanczos_tuning::cheap_size ? 0 : done + done / 4;
      last = estimate_from(h.block(0, 0, done, done), step.rest, task);
      const bool has_converged = is_invariant || last.converged == task.count;
      if (has_converged || end || (is_full && task.restarts-- == 0)) {
        v_.rotate(last.vectors.block(0, 0, done, std::min(task.count, done)));
        return {has_converged, end};
      }
      if (is_full) done = restart(last, task.count + (done - task.count) / 2, h);
      if (is_full) next_check = 0;
    }
    return {true};
  }

 private:
  /// The Ritz pairs of the inverse, the nearest first.
  struct estimate {
    small vectors{};
    std::vector<double> values{};
    std::int64_t converged = 0;
    double worst = 0;
  };

  void start(matrix_view<const T, Space> seeds) {
    v_.size = 0;
    small mix(seeds.extent(1), std::min(seeds.extent(1), lanczos_tuning::block));
    for (std::int64_t k = 0; k < std::ssize(mix.entries); ++k)
      mix.entries.data()[k] = random_entry<double>(k, 0);
    v_.update(1, seeds, mix, 0, v_.v(0, mix.cols));
    if (!v_.append(mix.cols, &locked_, orthogonality::strict).is_finite)
      fail(p_.name, "there is NaN or Inf in the first guess");
    v_.fill_up(lanczos_tuning::block, &locked_, false);
  }

  void add_random_block() { v_.fill_up(v_.size + lanczos_tuning::block, &locked_, false); }

  /// `rest` is the Gram matrix of what the last block's image has outside the basis.
  estimate estimate_from(small h, const small& rest, const lanczos_task& task) const {
    const std::vector<double> values = p_.algebra.diagonalize(h);
    const double offset =
        wanted_.part == spectrum_part::near_shift ? task.shift - wanted_.shift : 0;
    std::vector<double> distances;
    distances.reserve(values.size());
    for (const double value : values) distances.push_back(std::abs(offset + unit_ / value));
    const std::vector<std::int64_t> order = order_by(distances);
    estimate found{h.columns(order)};
    for (const std::int64_t j : order) found.values.push_back(values.data()[j]);

    const std::int64_t count = std::min(task.count, h.cols);
    const std::vector<double> squares = p_.algebra.quadratic_forms(
        rest, found.vectors.block(h.rows - rest.rows, 0, rest.rows, count));
    const double rounding = epsilon_of<T> * std::max(-values.front(), values.back());
    for (std::int64_t j = 0; j < count; ++j) {
      // One more solve leaves a residual of this size, beside the eigenvalue or its distance.
      const double value = found.values.data()[j], error = std::sqrt(std::abs(squares.data()[j]));
      const double share =
          std::max(std::abs(1 + task.shift / unit_ * value), least_divisor<T> * std::abs(value));
      const double residual = error / std::abs(value) / std::min(1.0, share);
      if (residual <= lanczos_tuning::safety * wanted_.tolerance || error <= rounding) {
        ++found.converged;
      } else {
        found.worst = std::max(found.worst, std::min(residual, 1.0));
      }
    }
    return found;
  }

  /// Keeps so many Ritz vectors, and the block that has no image yet. Returns their number.
  std::int64_t restart(const estimate& ritz, std::int64_t kept, small& h) {
    const std::int64_t done = ritz.vectors.rows, width = v_.size - done;
    small by(v_.size, kept + width);
    by.set_block(0, 0, ritz.vectors.block(0, 0, done, kept));
    by.set_block(done, kept, small::identity(width));
    v_.rotate(by);
    h = small(h.rows, h.cols);
    for (std::int64_t j = 0; j < kept; ++j) h(j, j) = ritz.values.data()[j];
    return kept;
  }

  pencil<T, Space>& p_;
  search& wanted_;
  shifted_factors<T, Space>& factors_;
  basis_type& locked_;
  basis_type v_;
  /// The operator is taken times this, so that the squares of its values stay in range.
  double unit_ = std::exp2(std::logb(p_.typical_value));
};

}  // namespace kernels::impl::eigen
