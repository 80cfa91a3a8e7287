// Bounds on the spectrum of D⁻¹·A, row by row, from one pass and with no eigenvalue iteration.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/amg/level_system.hpp"

namespace kernels::impl::amg {

template <class Exec>
struct row_bounds {
  work_array<float, Exec> inverse_roots;  ///< of the diagonal
  work_array<double, Exec> units;         ///< see `natural_units`
  /// The right ends of Gershgorin's circles. Beside them, the diagonal is at least A.
  work_array<float, Exec> sure;
  /// The same in the units of the near-null vectors. For diffusion it is 2, and near 1 in a row
  /// that its diagonal dominates.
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

/// How large each unknown is in the near-null vectors or, without any, in the caller's units.
template <class T, class Exec, class Index, class Offset>
work_array<double, Exec> natural_units(const Exec& exec,
                                       const level_system<T, Exec, Index, Offset>& system) {
  const T* const vectors = system.smooth.vectors.data();
  const int width = system.smooth.width;
  const double* const scales = system.a.right;
  const std::int64_t columns = system.a.cols * system.a.width;
  return tabulated<double>(exec, amg_name, columns, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    double unit = width == 0 ? 1 / scales[row] : 0;
    KERNELS_ROLLED
    for (int j = 0; j < width; ++j) unit = larger(unit, modulus(vectors[row * width + j]));
    return unit;
  });
}

/// Smoothing deals with a row that its diagonal dominates, such as that of a fixed unknown.
KERNELS_HOST_DEVICE inline bool is_dominated(float natural_bound) {
  return natural_bound <= 1 + amg_tuning::dominated_share;
}

/// Gershgorin's circles hold the spectrum in any positive units of the unknowns. The level takes
/// those that give a unit diagonal or those of its near-null vectors, whichever make smaller
/// circles. Waits.
template <class T, class Exec, class Index, class Offset>
row_bounds<Exec> bound_rows(const Exec& exec, const level_system<T, Exec, Index, Offset>& system) {
  const auto a = system.a;
  const std::int64_t rows = system.rows();
  const T* const diagonal = system.diagonal.data();
  const double* const magnitudes = system.magnitudes.data();
  row_bounds<Exec> made;
  made.units = natural_units(exec, system);
  const double* const units = made.units.data();
  made.inverse_roots = tabulated<float>(
      exec, amg_name, rows,
      [=] KERNELS_ON_BACKEND(std::int64_t i) { return 1 / std::sqrt(modulus(diagonal[i])); });
  add_ghosts(exec, system.ghosts, a.height, made.inverse_roots);
  const float* const roots = made.inverse_roots.data();
  work_array<row_sums, Exec> table;
  row_sums* const of_rows = make_room(exec, table, amg_name, rows);
  for_each_row(exec, amg_name, rows, a.lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 const float root = roots[row];
                 const double per_unit = root * root / units[row];
                 row_sums sums;
                 a.walk(team, row, [&](std::int64_t j, T value) {
                   const double size = modulus(value);
                   const float share = static_cast<float>(size) * roots[j] * root;
                   const double in_units = size * units[j] * per_unit;
                   sums = sums + row_sums{static_cast<float>(size), share,
                                          static_cast<float>(in_units), share * share};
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
      across(system.ghosts, found.smooth_units_gain) >
      -amg_tuning::smooth_units_allowance * static_cast<double>(system.all_rows());
  float* const sure = make_room(exec, made.sure, amg_name, rows);
  float* const natural = make_room(exec, made.natural, amg_name, rows);
  made.likely = tabulated<float>(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const row_sums own = of_rows[i];
    sure[i] = takes_smooth_units ? own.in_smooth_units : own.symmetric;
    natural[i] = is_finite(own.in_smooth_units) ? own.in_smooth_units : own.symmetric;
    return smaller(sure[i],
                   1 + amg_tuning::spectrum_deviations * std::sqrt(larger(own.squares - 1, 0.0F)));
  });
  made.overflow = found.overflow;
  made.row_norm = found.row_norm.value;
  made.amplification = found.amplification.value;
  return made;
}

/// P must leave a dominated unknown alone, also in a node whose others are free. Its row may have
/// been scaled unlike its column, and a penalty would swamp its aggregate's vectors.
template <class T, class Exec, class Index, class Offset>
void clear_dominated_rows(const Exec& exec, const row_bounds<Exec>& bounds,
                          level_system<T, Exec, Index, Offset>& system) {
  T* const vectors = system.smooth.vectors.data();
  const float* const natural = bounds.natural.data();
  const int width = system.smooth.width;
  for_each(exec, amg_name, system.rows() * width, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (is_dominated(natural[k / width])) vectors[k] = {};
  });
  add_ghosts(exec, system.ghosts, system.a.height * width, system.smooth.vectors);
}

}  // namespace kernels::impl::amg
