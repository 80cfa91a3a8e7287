// How far a matrix is from symmetric, by a sample of its rows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/parallel/hash.hpp"
#include "solve/amg/ranks/halo.hpp"

namespace kernels::impl::amg {

/// One row, by chance, from each of some equal stretches.
struct row_sample {
  std::int64_t rows, count;

  explicit row_sample(std::int64_t all)
      : rows(all), count(std::min(all, amg_tuning::sampled_rows)) {}
  KERNELS_HOST_DEVICE std::int64_t operator[](std::int64_t i) const {
    const std::int64_t first = i * rows / count, length = (i + 1) * rows / count - first;
    return first + static_cast<std::int64_t>(scramble(i + golden_ratio_bits) >> 1) % length;
  }
};

/// Two sums, for their quotient.
struct sum_pair {
  double part = 0, whole = 0;
  KERNELS_HOST_DEVICE sum_pair operator+(sum_pair other) const {
    return {part + other.part, whole + other.whole};
  }
  KERNELS_HOST_DEVICE double quotient() const { return whole > 0 ? part / whole : 0; }
};

/// A row has Σ|a_ij − a_ji| / Σ(|a_ij| + |a_ji|), off the diagonal: 0 in a symmetric or Hermitian
/// matrix, and 1 for pure upwinding. This is the mean in the fourth power, so that a narrow channel
/// counts too. Row i is multiplied by factors[i], or ignored if that is zero, as ghosts are. Waits.
template <class Exec, class T, class Index, class Offset>
double sampled_asymmetry(const Exec& exec, scaled_matrix<T, Index, Offset> a,
                         const halo<Exec, Index, Offset>* ghosts, const double* factors) {
  const row_sample sample(a.scalar_rows());
  work_array<sum_pair, Exec> table(exec, amg_name, sample.count);
  sum_pair* const shares = table.data();
  for_each_row(exec, amg_name, sample.count, most_row_lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                 const auto factor_of = [&](std::int64_t row) {
                   if (row >= sample.rows ||
                       row_length(a, a.node_of(row)) > amg_tuning::longest_searched_row)
                     return 0.0;
                   return factors == nullptr ? 1 : factors[row];
                 };
                 const std::int64_t row = sample[i];
                 if (factor_of(row) == 0) return;
                 sum_pair sums;
                 a.walk_unscaled(team, row, [&](std::int64_t j, T value) {
                   const T own = value * factor_of(row);
                   if (j == row)
                     sums.whole += amg_tuning::dominated_share * absolute_sum(own);  // drowns noise
                   if (j == row || factor_of(j) == 0) return;
                   const T mirrored = a.unscaled_entry(j, row) * factor_of(j);
                   sums = sums + sum_pair{smaller(absolute_sum(own - mirrored),
                                                  absolute_sum(own - conjugate(mirrored))),
                                          absolute_sum(own) + absolute_sum(mirrored)};
                 });
                 sums = team.sum(sums);
                 const double square = sums.quotient() * sums.quotient();
                 if (team.rank == 0) shares[i] = {square * square, 1};
               });
  const sum_pair all =
      reduce(exec, amg_name, sample.count,
             terms_of<sum_pair>([=] KERNELS_ON_BACKEND(std::int64_t i) { return shares[i]; }));
  return std::sqrt(std::sqrt(across(ghosts, all).quotient()));
}

}  // namespace kernels::impl::amg
