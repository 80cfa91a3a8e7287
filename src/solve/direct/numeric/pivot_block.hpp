// Factors the diagonal block B of a panel, by one host thread or one block of a GPU. It finds X and
// Y with X·B·Yᴴ = S, where Y is X for a Hermitian matrix.
//
// The next diagonal entry is the pivot if that lets no entry grow much, which is always so for a
// definite matrix. Otherwise the whole block is searched, as Bunch and Parlett do. A 2 × 2 pivot is
// made diagonal by a rotation, so nothing outside this file knows of it.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/parallel/segments.hpp"
#include "solve/direct/numeric/factor_view.hpp"

namespace kernels::impl::direct {

namespace pivot_tuning {
/// Over the block's largest entry.
inline constexpr float most_growth_in_block = 16;
/// (1 + √17) / 8: a diagonal entry with this share of the largest is taken alone.
inline constexpr float diagonal_share = 0.64F;
/// Growth that a pivot inherits is not its fault, so a poor one also has a multiplier beyond this.
inline constexpr double least_poor_multiplier = 10;
/// A zero pivot's column is zero too, up to so many times the noise.
inline constexpr double column_noise = 64;
}  // namespace pivot_tuning

/// Odd, for the banks of shared memory.
inline constexpr int block_stride = panel_width + 1;
inline constexpr int block_entries = panel_width * block_stride;

/// `Lanes` share the rows, and `Warps` the columns. Each warp takes all decisions for itself.
template <class T, class Lanes, class Warps>
class pivot_block {
  using real = part_t<T>;

 public:
  /// `memory` has `block_entries` for B, and again for each side.
  KERNELS_ON_BACKEND pivot_block(Lanes lanes, Warps warps, const factor_view<T>& f,
                                 const front& own, int panel, T* memory)
      : lanes_(lanes),
        warps_(warps),
        is_lu_(f.sides == 2),
        known_(f.panels[own.first + panel * panel_width]),
        n_(own.width_of(panel)),
        stride_(own.size()),
        lower_(f.pivot_column(0, own, panel * panel_width) + panel * panel_width),
        upper_(f.pivot_column(f.sides - 1, own, panel * panel_width) + panel * panel_width),
        signs_(f.signs + own.first + panel * panel_width),
        records_(f.records + own.first + panel * panel_width),
        memory_(memory) {}

  KERNELS_ON_BACKEND void factor(const pivot_rules& rules, vertex subtree_columns) {
    noise_ = static_cast<real>(larger<double>(
        known_.noise, rules.noise * std::sqrt(static_cast<double>(subtree_columns))));
    least_pivot_ =
        known_.is_perturbed ? larger(noise_, static_cast<real>(rules.perturbation)) : noise_;
    load();
    const real most_growth = pivot_tuning::most_growth_in_block * largest_from(0).merit;
    warps_.sync();
    for (int s = 0; s < n_; ++s) {
      if (!is_stable(s, most_growth)) bring_pivot_to(s);
      eliminate(s);
    }
    store(rules);
  }

 private:
  /// A sum that keeps the largest entry, or the first among equals.
  struct offer {
    real merit = -1;
    int row = 0, column = 0;
    KERNELS_ON_BACKEND offer operator+(offer other) const {
      return other.merit > merit || (other.merit == merit && other.row < row) ? other : *this;
    }
  };

  KERNELS_ON_BACKEND T& b(int i, int j) const { return memory_[j * block_stride + i]; }
  KERNELS_ON_BACKEND T& x(int i, int j) const { return b(i, j + panel_width); }
  KERNELS_ON_BACKEND T& y(int i, int j) const { return b(i, j + 2 * panel_width); }
  KERNELS_ON_BACKEND T pivot(int s) const { return is_lu_ ? b(s, s) : T{real_part(b(s, s))}; }

  KERNELS_ON_BACKEND void load() const {
    for (int j = warps_.rank; j < n_; j += warps_.size) {
      for (int i = lanes_.rank; i < n_; i += lanes_.size) {
        if (i >= j) b(i, j) = lower_[j * stride_ + i];
        if (i > j) b(j, i) = conjugate(upper_[j * stride_ + i]);
        x(i, j) = i == j ? T{1} : T{};
        if (is_lu_) y(i, j) = x(i, j);
      }
    }
    for (int i = lanes_.rank; i < n_ && warps_.rank == 0; i += lanes_.size)
      records_[i] = {0, 0, static_cast<std::uint8_t>(i), static_cast<std::uint8_t>(i), 0, 0};
    warps_.sync();
  }

  KERNELS_ON_BACKEND offer largest_from(int s, bool is_diagonal = false) const {
    offer best{-1, s, s};
    for (int i = s + lanes_.rank; i < n_; i += lanes_.size) {
      for (int j = is_diagonal ? i : s; j < (is_diagonal || !is_lu_ ? i + 1 : n_); ++j) {
        const real merit = absolute_sum(b(i, j));
        if (merit > best.merit) best = {merit, i, j};
      }
    }
    return lanes_.sum(best);
  }

  KERNELS_ON_BACKEND bool is_stable(int s, real most_growth) const {
    const real size = absolute_sum(pivot(s));
    real column = 0, row = 0;
    for (int i = s + 1 + lanes_.rank; i < n_; i += lanes_.size) {
      column = larger(column, absolute_sum(b(i, s)));
      if (is_lu_) row = larger(row, absolute_sum(b(s, i)));
    }
    row = is_lu_ ? lanes_.sum(greatest<real>{row}).value : column;
    return lanes_.vote(column * row > most_growth * size).total == 0 && size > least_pivot_;
  }

  /// A zero pivot becomes 1, which fixes its unknown if the matrix is singular.
  KERNELS_ON_BACKEND void bring_pivot_to(int s) {
    offer best = largest_from(s);
    const offer diagonal = largest_from(s, true);
    const bool is_zero = !(best.merit > least_pivot_);
    if (diagonal.merit >= pivot_tuning::diagonal_share * best.merit) best = diagonal;
    warps_.sync();
    is_triangular_ = is_triangular_ && is_zero;
    if (warps_.rank == 0) {
      if (is_zero) {
        if (lanes_.rank == 0)
          b(s, s) = known_.is_perturbed ? least_pivot_ : 1, records_[s].is_zero = 1;
      } else if (is_lu_ || best.row == best.column) {
        exchange(s, best.row, best.column);
      } else {
        exchange(s, best.column, best.column);
        exchange(s + 1, best.row, best.row);
        rotate(s);
      }
    }
    warps_.sync();
  }

  KERNELS_ON_BACKEND static void swap(auto& first, auto& second) {
    const auto kept = first;
    first = second;
    second = kept;
  }

  KERNELS_ON_BACKEND void exchange(int s, int row, int column) const {
    for (int j = lanes_.rank; j < n_; j += lanes_.size) {
      swap(b(s, j), b(row, j));
      swap(x(s, j), x(row, j));
      if (is_lu_) swap(y(s, j), y(column, j));
    }
    lanes_.sync();
    for (int i = lanes_.rank; i < n_; i += lanes_.size) swap(b(i, s), b(i, column));
    if (lanes_.rank == 0) {
      swap(records_[s].row, records_[row].row);
      swap(records_[s].column, records_[column].column);
    }
    lanes_.sync();
  }

  /// Jacobi's rotation of the rows and columns s and s + 1.
  KERNELS_ON_BACKEND void rotate(int s) const {
    const real size = modulus(b(s + 1, s));
    const T phase = b(s + 1, s) / size;
    const real ratio = (real_part(b(s + 1, s + 1)) - real_part(b(s, s))) / (2 * size);
    const real tangent =
        std::copysign(real{1}, ratio) / (std::fabs(ratio) + std::sqrt(1 + ratio * ratio));
    const real cosine = 1 / std::sqrt(1 + tangent * tangent), sine = tangent * cosine;
    const auto turn = [&](T& first, T& second, T factor) {
      const T kept = first, turned = factor * second;
      first = cosine * kept - sine * turned;
      second = sine * kept + cosine * turned;
    };
    lanes_.sync();
    for (int j = lanes_.rank; j < n_; j += lanes_.size) {
      turn(b(s, j), b(s + 1, j), conjugate(phase));
      turn(x(s, j), x(s + 1, j), conjugate(phase));
    }
    lanes_.sync();
    for (int i = lanes_.rank; i < n_; i += lanes_.size) turn(b(i, s), b(i, s + 1), phase);
  }

  /// Row and column s are only read, so one barrier is enough.
  KERNELS_ON_BACKEND void eliminate(int s) const {
    const T inverse = divide(T{1}, pivot(s));
    for (int j = warps_.rank; j < n_; j += warps_.size) {
      if (j > s) {
        const T factor = (is_lu_ ? b(s, j) : conjugate(b(j, s))) * inverse;
        for (int i = s + 1 + lanes_.rank; i < n_; i += lanes_.size) b(i, j) -= b(i, s) * factor;
        if (is_triangular_) continue;
      }
      const T factor = x(s, j) * inverse;
      for (int i = s + 1 + lanes_.rank; i < n_; i += lanes_.size) x(i, j) -= b(i, s) * factor;
      if (!is_lu_) continue;
      const T other_factor = y(s, j) * conjugate(inverse);
      for (int i = s + 1 + lanes_.rank; i < n_; i += lanes_.size)
        y(i, j) -= conjugate(b(s, i)) * other_factor;
    }
    warps_.sync();
  }

  /// Each side takes the root of the pivot, so that their entries tell the growth.
  KERNELS_ON_BACKEND void store(const pivot_rules& rules) const {
    for (int i = lanes_.rank; i < n_; i += lanes_.size) {
      const real size = modulus(pivot(i)), scale = 1 / std::sqrt(size);
      const T left_scale = is_lu_ ? conjugate(pivot(i)) / size * scale : T{scale};
      for (int j = warps_.rank; j < n_; j += warps_.size) {
        lower_[j * stride_ + i] = x(i, j) * left_scale;
        if (is_lu_) upper_[j * stride_ + i] = y(i, j) * scale;
      }
      if (warps_.rank != 0) continue;
      signs_[i] = is_lu_ || real_part(pivot(i)) > 0 ? 1 : -1;
      records_[i].size = static_cast<float>(size);
      records_[i].bound = static_cast<float>(
          records_[i].is_zero != 0
              ? pivot_tuning::column_noise * noise_ * scale
              : larger(std::sqrt(rules.most_growth), pivot_tuning::least_poor_multiplier / scale));
    }
  }

  Lanes lanes_;
  Warps warps_;
  bool is_lu_;
  panel_record known_;
  bool is_triangular_ = true;  ///< X and Y are, until an exchange
  int n_;
  std::int64_t stride_;
  T *lower_, *upper_;
  real* signs_;
  pivot_record* records_;
  T* memory_;
  real noise_ = 0, least_pivot_ = 0;
};

}  // namespace kernels::impl::direct
