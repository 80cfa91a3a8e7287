// Bounds on the spectrum of D⁻¹·A, row by row, from one pass and with no eigenvalue iteration.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/amg/level_system.hpp"

namespace kernels::impl::amg {

template <class Exec>
struct row_bounds {
  work_array<float, Exec> inverse_roots;
  /// The right ends of Gershgorin's circles. Beside them, the diagonal is at least A.
  work_array<float, Exec> sure;
  /// The same in the units of the near-null vector, if that is positive. For diffusion it is 2, and
  /// near 1 in a row that its diagonal dominates.
  work_array<float, Exec> natural;
  /// A few standard deviations of the row's share of the spectrum above 1, and at most `sure`.
  work_array<float, Exec> likely;
  first_index overflow;
  double row_norm = 0;       ///< the greatest 1-norm
  double amplification = 0;  ///< the most by which cancellation has shrunk a diagonal entry
};

struct row_sums {
  float norm = 0, symmetric = 0, in_smooth_units = 0, squares = 0;
  KERNELS_HOST_DEVICE row_sums operator+(row_sums other) const {
    return {norm + other.norm, symmetric + other.symmetric, in_smooth_units + other.in_smooth_units,
            squares + other.squares};
  }
};

struct level_survey {
  greatest<double> row_norm, amplification;
  double smooth_units_gain = 0;
  first_index overflow;
  KERNELS_HOST_DEVICE level_survey operator+(level_survey other) const {
    return {row_norm + other.row_norm, amplification + other.amplification,
            smooth_units_gain + other.smooth_units_gain, overflow + other.overflow};
  }
};

/// Gershgorin's circles hold the spectrum in any positive units of the unknowns. The level takes
/// those that give a unit diagonal or those of its near-null vector, whichever make smaller
/// circles. Waits.
template <class T, class Exec, class Index, class Offset>
row_bounds<Exec> bound_rows(const Exec& exec, const level_system<T, Exec, Index, Offset>& system) {
  const auto a = system.a;
  const std::int64_t rows = system.rows();
  const T* const diagonal = system.diagonal.data();
  const T* const smooth = system.smooth.is_positive ? system.smooth.vectors.data() : nullptr;
  const double* const magnitudes = system.magnitudes.data();
  row_bounds<Exec> made;
  made.inverse_roots = tabulated<float>(
      exec, amg_name, rows,
      [=] KERNELS_ON_BACKEND(std::int64_t i) { return 1 / std::sqrt(modulus(diagonal[i])); });
  const float* const roots = made.inverse_roots.data();
  work_array<row_sums, Exec> table;
  row_sums* const of_rows = make_room(exec, table, amg_name, rows);
  for_each_row(
      exec, amg_name, rows, a.lanes, [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
        const float root = roots[row];
        const double per_unit = smooth == nullptr ? 0 : root * root / real_part(smooth[row]);
        row_sums sums;
        a.walk(team, row, [&](std::int64_t j, T value) {
          const double size = modulus(value);
          const float share = static_cast<float>(size) * roots[j] * root;
          const double in_units =
              smooth == nullptr ? INFINITY : size * real_part(smooth[j]) * per_unit;
          sums = sums + row_sums{static_cast<float>(size), share, static_cast<float>(in_units),
                                 share * share};
        });
        sums = team.sum(sums);
        if (team.rank == 0) of_rows[row] = sums;
      });
  const level_survey found =
      reduce(exec, amg_name, rows, terms_of<level_survey>([=] KERNELS_ON_BACKEND(std::int64_t i) {
               const row_sums own = of_rows[i];
               return level_survey{{own.norm},
                                   {magnitudes[i] / largest_part(diagonal[i])},
                                   double{own.symmetric} - own.in_smooth_units,
                                   first_index::when(!is_finite(own.squares), i)};
             }));
  const bool takes_smooth_units =
      found.smooth_units_gain > -amg_tuning::smooth_units_allowance * static_cast<double>(rows);
  float* const sure = make_room(exec, made.sure, amg_name, rows);
  float* const natural = make_room(exec, made.natural, amg_name, rows);
  made.likely = tabulated<float>(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const row_sums own = of_rows[i];
    sure[i] = takes_smooth_units ? own.in_smooth_units : own.symmetric;
    natural[i] = smooth == nullptr ? own.symmetric : own.in_smooth_units;
    return smaller(sure[i],
                   1 + amg_tuning::spectrum_deviations * std::sqrt(larger(own.squares - 1, 0.0F)));
  });
  made.overflow = found.overflow;
  made.row_norm = found.row_norm.value;
  made.amplification = found.amplification.value;
  return made;
}

}  // namespace kernels::impl::amg
