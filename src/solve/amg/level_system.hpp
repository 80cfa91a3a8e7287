// What a set-up or an update knows of one level, in double. The cycle keeps only a rounded copy.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "solve/amg/cycle/stored_matrix.hpp"
#include "solve/amg/ranks/halo.hpp"

namespace kernels::impl::amg {

template <class T, class Exec>
struct null_space {
  /// Row by row, for the scaled matrix.
  work_array<T, Exec> vectors{};
  int width = 0;
  /// One vector of the library's own, and not the caller's.
  bool is_positive = false;
  /// It is only a guess, which each level improves.
  bool is_relaxed = false;
};

template <class T, class Exec, class Index, class Offset>
struct level_system {
  scaled_matrix<T, Index, Offset> a{};
  work_array<T, Exec> values;       ///< unless they are the caller's
  work_array<Offset, Exec> shifts;  ///< to those, if they lie in another order
  work_array<double, Exec> scales;  ///< a coarse level's, for rows and columns alike
  work_array<T, Exec> diagonal;
  /// What each diagonal entry would be without cancellation. Where A is singular, the Galerkin
  /// product cancels to noise, and a row's own entries no longer say how large it should be.
  work_array<double, Exec> magnitudes;
  null_space<T, Exec> smooth;
  const Index* given_rows = nullptr;  ///< the caller's numbers, if the first level has others
  double epsilon = 0;                 ///< of the caller's values
  double asymmetry = 0;               ///< from 0 to 1
  /// Null on one rank. Otherwise A has columns for ghosts after those of its own nodes, and so do
  /// the arrays that are read by column: the scales of the columns, and the near-null vectors.
  const halo<Exec, Index, Offset>* ghosts = nullptr;

  std::int64_t rows() const { return a.scalar_rows(); }
  /// Of all ranks.
  std::int64_t all_nodes() const { return ghosts == nullptr ? a.rows : ghosts->owners.total(); }
  std::int64_t all_rows() const { return all_nodes() * a.height; }
};

/// The power of two that brings a diagonal entry to between 1/2 and 2, from both sides.
KERNELS_HOST_DEVICE inline double scale_for(double diagonal) {
  return ::scalbn(1.0, -((::ilogb(diagonal) + 1) >> 1));
}

/// Whether a coarse diagonal entry or pivot is only the rounding of a zero. One of the wrong sign
/// may come from a matrix that was saved with few digits.
template <class T>
KERNELS_HOST_DEVICE bool is_noise(T entry, double magnitude, double rounding) {
  const double share =
      real_part(entry) < 0 ? larger(rounding, amg_tuning::file_rounding) : rounding;
  return absolute_sum(entry) <= share * magnitude;
}

/// Of each row of R·A·P.
template <class T, class Exec, class Index, class Offset>
work_array<double, Exec> coarse_magnitudes(const Exec& exec, restriction_matrix<T, Index, Offset> r,
                                           const double* fine_magnitudes) {
  const int size = r.height;
  work_array<double, Exec> made;
  double* const magnitudes = make_room(exec, made, amg_name, r.scalar_rows());
  for_each_row(exec, amg_name, made.size(), lanes_for(r.rows, r.nnz, amg_tuning::entries_per_lane),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 const std::int64_t node = row / size, within = row - node * size;
                 double magnitude = 0;
                 for (std::int64_t k = std::int64_t{r.offsets[node]} + team.rank;
                      k < r.offsets[node + 1]; k += team.size) {
                   KERNELS_ROLLED
                   for (int j = 0; j < r.width; ++j) {
                     magnitude += detail::squared_modulus(
                                      r.at(k, static_cast<int>(within), j, size, r.width)) *
                                  fine_magnitudes[std::int64_t{r.columns[k]} * r.width + j];
                   }
                 }
                 magnitude = team.sum(magnitude);
                 if (team.rank == 0) magnitudes[row] = magnitude;
               });
  return made;
}

/// Completes a coarse level that has its values, magnitudes and near-null vectors, and scales it.
/// A diagonal entry that is noise belongs to a null vector, or to a column of P that is zero. Its
/// magnitude replaces it. Waits.
template <class T, class Exec, class Index, class Offset>
void scale_coarse_system(const Exec& exec, block_shape<Index, Offset> shape,
                         level_system<T, Exec, Index, Offset>& made) {
  const int size = shape.height, width = made.smooth.width;
  const std::int64_t rows = shape.scalar_rows();
  T *const values = made.values.data(), *const vectors = made.smooth.vectors.data();
  T* const diagonal = make_room(exec, made.diagonal, amg_name, rows);
  double* const scales = make_room(exec, made.scales, amg_name, shape.cols * size);
  double* const magnitudes = made.magnitudes.data();
  const double rounding = amg_tuning::noise_over_epsilon * made.epsilon;
  for_each(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    const std::int64_t node = row / size, within = row - node * size;
    const double magnitude = magnitudes[row] == 0 ? 1 : magnitudes[row];
    T& entry = values[(entry_at(shape, node, node) * size + within) * size + within];
    if (is_noise(entry, magnitude, rounding)) entry = magnitude;
    const double scale = is_finite(entry) ? scale_for(largest_part(entry)) : 1;
    scales[row] = scale;
    diagonal[row] = entry * scale * scale;
    magnitudes[row] = magnitude * scale * scale;
    KERNELS_ROLLED
    for (int j = 0; j < width; ++j) vectors[row * width + j] /= scale;
  });
  add_ghosts(exec, made.ghosts, size, made.scales);
  add_ghosts(exec, made.ghosts, size * width, made.smooth.vectors);
  made.a = {{shape, values}, nullptr, scales, scales, lanes_for_rows(exec, shape)};
}

/// Damped Jacobi steps with momentum towards A·v = 0, each so limited that v stays positive.
template <class T, class Exec, class Index, class Offset>
void relax_smooth_vector(const Exec& exec, level_system<T, Exec, Index, Offset>& system,
                         int steps) {
  const auto a = system.a;
  const T* const diagonal = system.diagonal.data();
  work_array<T, Exec> spare(exec, without_initializing, amg_name, a.cols);
  for (int step = 0; step < steps; ++step) {
    const T* const v = system.smooth.vectors.data();
    T* const next = spare.data();
    const double momentum = step == 0 || step + amg_tuning::steps_without_momentum >= steps
                                ? 0
                                : amg_tuning::relaxation_momentum;
    for_each_row(exec, amg_name, a.rows, a.lanes,
                 [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                   T sum{};
                   a.walk(team, row, [&](std::int64_t j, T value) { sum += value * v[j]; });
                   const double own = real_part(v[row]);
                   double moved = own - amg_tuning::relaxation_weight *
                                            real_part(divide(team.sum(sum), diagonal[row]));
                   if (team.rank > 0) return;
                   if (momentum > 0) moved += momentum * (own - real_part(next[row]));
                   next[row] = larger(moved, own / 2);
                 });
    std::swap(system.smooth.vectors, spare);
    add_ghosts(exec, system.ghosts, 1, system.smooth.vectors);
  }
  exec.fence(amg_name);
}

}  // namespace kernels::impl::amg
