// Finds the pivots that are only rounding, though they are above their panel's noise.
//
// A pivot is wᴴ·A·z, for vectors that are 1 in its own row and may be spread over all the others.
// Its rounding error grows with those. So the measure is its Rayleigh quotient, the pivot over
// ‖w‖·‖z‖, and the forward substitution of random vectors estimates that for all pivots at once.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>

#include "core/parallel/hash.hpp"
#include "core/parallel/segments.hpp"
#include "solve/direct/numeric/substitution.hpp"

namespace kernels::impl::direct {

namespace probe_tuning {
/// A quotient is to blame within this factor of the least one, or under so many eps.
inline constexpr double blamed_ratio = 8, blamed_epsilons = 1;
inline constexpr float noise_over_pivot = 2;
}  // namespace probe_tuning

/// The substitutions of the same random vectors with A and with Aᴴ.
template <class T>
struct probe {
  factor_view<T> f;
  solve_vectors<T> v;  ///< holds the second
  T* first_solution;
  float* first_forward;
  int vectors = vectors_at_once;

  /// A pivot that is larger is not taken for rounding. This is about the fourth root of eps.
  static constexpr float small_pivot = sizeof(part_t<T>) == sizeof(float) ? 0x1p-6F : 0x1p-13F;

  /// These two are near the null vectors of a singular matrix, on the right and on the left.
  KERNELS_HOST_DEVICE T right(std::int64_t j) const { return first_solution[j]; }
  KERNELS_HOST_DEVICE T left(std::int64_t i) const { return v.x[i * vectors]; }

  KERNELS_HOST_DEVICE double forward_size(std::int64_t j) const {
    double sum = 0;
    for (int c = 0; c < vectors_at_once; ++c)
      sum += absolute_sum(v.forward[j * vectors_at_once + c]);
    return 2 * sum / vectors_at_once;
  }
  /// 0 for a pivot that is not small.
  KERNELS_HOST_DEVICE double inverse_quotient(std::int64_t j) const {
    return f.records[j].size < small_pivot ? first_forward[j] * forward_size(j) : 0;
  }
};

/// substitute(is_adjoint) takes all the vectors.
template <class Exec, class T>
void run_probe(const Exec& exec, probe<T> p, const std::function<void(bool)>& substitute) {
  for_each(exec, direct_name, std::int64_t{p.f.order} * vectors_at_once,
           [=] KERNELS_ON_BACKEND(std::int64_t k) { p.v.b[k] = random_entry<T>(k, 0); });
  substitute(false);
  for_each(exec, direct_name, p.f.order, [=] KERNELS_ON_BACKEND(std::int64_t j) {
    p.first_solution[j] = p.left(j);
    p.first_forward[j] = static_cast<float>(p.forward_size(j));
  });
  if (p.f.sides == 2) substitute(true);
}

/// For a matrix that is singular: raises the noise of their panels above the pivots that are to
/// blame. Returns whether there are any. Waits.
template <class Exec, class T>
bool expose_hidden_zeros(const Exec& exec, probe<T> p) {
  const double worst =
      greatest_of<double>(exec, direct_name, p.f.order,
                          [=] KERNELS_ON_BACKEND(std::int64_t j) { return p.inverse_quotient(j); });
  // Growth adds to the rounding, but hardly so much.
  if (worst * std::sqrt(epsilon_of<T>) < 1) return false;
  const double least_blamed = smaller(worst / probe_tuning::blamed_ratio,
                                      1 / (probe_tuning::blamed_epsilons * epsilon_of<T>));
  for_each(exec, direct_name, p.f.order, [=] KERNELS_ON_BACKEND(std::int64_t first) {
    float& noise = p.f.panels[first].noise;
    for (std::int64_t j = first; j < p.f.order && p.f.panel_start(j) == first; ++j) {
      if (p.inverse_quotient(j) >= least_blamed)
        noise = larger(noise, probe_tuning::noise_over_pivot * p.f.records[j].size);
    }
  });
  return true;
}

}  // namespace kernels::impl::direct
