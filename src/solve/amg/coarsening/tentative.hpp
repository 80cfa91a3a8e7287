// The tentative prolongator: a level's near-null space B, cut into aggregates and made orthonormal
// in each. With BᴴB = Uᴴ·U in an aggregate, that is B·U⁻¹, and U is the coarse near-null space.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/amg/level_system.hpp"

namespace kernels::impl::amg {

/// Cholesky's method, in place. A column that depends on those before it gets a row of zeros.
template <class T>
KERNELS_HOST_DEVICE void factor_gram_matrix(T* u, int width) {
  KERNELS_ROLLED
  for (int i = 0; i < width; ++i) {
    const double given = real_part(u[i * width + i]);
    double inverse_pivot = 0;
    KERNELS_ROLLED
    for (int j = i; j < width; ++j) {
      T entry = u[i * width + j];
      KERNELS_ROLLED
      for (int k = 0; k < i; ++k) entry -= conjugate(u[k * width + i]) * u[k * width + j];
      if (j == i && real_part(entry) > amg_tuning::least_independence * given)
        inverse_pivot = 1 / std::sqrt(real_part(entry));
      u[i * width + j] = entry * inverse_pivot;
    }
  }
}

/// row ← row·U⁻¹, with zeros in the columns that U lacks.
template <class T>
KERNELS_HOST_DEVICE void divide_by_factor(T* row, const T* u, int width) {
  KERNELS_ROLLED
  for (int j = 0; j < width; ++j) {
    T entry = row[j];
    KERNELS_ROLLED
    for (int k = 0; k < j; ++k) entry -= row[k] * u[k * width + j];
    const double pivot = real_part(u[j * width + j]);
    row[j] = pivot > 0 ? entry / pivot : T{};
  }
}

/// Each aggregate's U. Its nodes are those in its row of R that have its label.
template <class Exec, class T, class Index, class Offset>
null_space<T, Exec> coarse_null_space(const Exec& exec, const null_space<T, Exec>& fine, int size,
                                      raw_pattern<Index, Offset> r, const Index* labels,
                                      int lanes) {
  const int width = fine.width, area = width * width;
  null_space<T, Exec> coarse{{}, width, fine.is_positive, fine.is_relaxed};
  T* const factors = make_room(exec, coarse.vectors, amg_name, r.rows * area);
  const T* const vectors = fine.vectors.data();
  for_each_row(exec, amg_name, r.rows * area, lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t entry) {
                 const std::int64_t group = entry / area;
                 const auto within = static_cast<int>(entry - group * area);
                 const int i = within / width, j = within - i * width;
                 T sum{};
                 for (std::int64_t k = std::int64_t{r.offsets[group]} + team.rank;
                      k < r.offsets[group + 1] && i <= j; k += team.size) {
                   if (labels[r.columns[k]] != group) continue;
                   const T* const rows = vectors + std::int64_t{r.columns[k]} * size * width;
                   KERNELS_ROLLED
                   for (int row = 0; row < size; ++row)
                     sum += conjugate(rows[row * width + i]) * rows[row * width + j];
                 }
                 sum = team.sum(sum);
                 if (team.rank == 0) factors[entry] = sum;
               });
  for_each(exec, amg_name, r.rows, [=] KERNELS_ON_BACKEND(std::int64_t group) {
    factor_gram_matrix(factors + group * area, width);
  });
  return coarse;
}

}  // namespace kernels::impl::amg
