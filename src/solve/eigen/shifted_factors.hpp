// Factors of K − σ·M, whatever the index types, and how to choose σ.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <kernels/solve/direct.hpp>

#include "core/message.hpp"
#include "solve/eigen/pencil.hpp"

namespace kernels::impl::eigen {

template <class T, class Space>
class shifted_factors {
 public:
  shifted_factors() = default;
  shifted_factors(const shifted_factors&) = delete;
  shifted_factors& operator=(const shifted_factors&) = delete;
  virtual ~shifted_factors() = default;

  /// Does nothing for the shift of the last call. Waits.
  virtual factor_info factor(double shift) = 0;
  virtual void solve(matrix_view<const T, Space> b, matrix_view<T, Space> x, bool refines) = 0;
};

/// Whether the inertia is that of the matrix, and has no zeros.
inline bool is_clear(const factor_info& info) {
  return info.zero == 0 && info.perturbed_pivots == 0;
}

/// The pivots that stand for eigenvalues on the wanted side of the shift.
inline std::int64_t count_beyond(const factor_info& info, const search& wanted) {
  return wanted.sign() > 0 ? info.negative : info.positive;
}

/// The least change of a shift that the factors can tell.
template <class T, class Space>
double least_step(const pencil<T, Space>& p, double shift) {
  constexpr double epsilons = 256;
  return epsilons * epsilon_of<T> * (p.typical_value + std::abs(shift));
}

/// That shift, or one next to it if it is an eigenvalue.
template <class T, class Space>
double regular_shift(const pencil<T, Space>& p, double wanted, shifted_factors<T, Space>& factors) {
  constexpr int most_tries = 5;
  constexpr double growth = 32;
  factor_info info = factors.factor(wanted);
  double shift = wanted, step = least_step(p, shift);
  for (int tries = 1; tries < most_tries && info.zero > 0; ++tries, step *= growth)
    info = factors.factor(shift = wanted - step);
  if (info.zero == 0) return shift;
  throw singular_error(concat(p.name, ": K and M share a null vector, which has an entry in row ",
                              info.singular_row, ", so every number is an eigenvalue"),
                       info.singular_row);
}

/// A shift past the wanted end of the spectrum, from ever longer steps that start at `from`.
template <class T, class Space>
double outer_shift(const pencil<T, Space>& p, const search& wanted,
                   shifted_factors<T, Space>& factors, double from, double step) {
  constexpr int most_tries = 10;
  factor_info info;
  step = std::max(step, least_step(p, from));
  for (int tries = 0; tries < most_tries; ++tries) {
    const double shift = from - wanted.sign() * step;
    if (!is_finite(static_cast<real_t<T>>(shift))) break;
    info = factors.factor(shift);
    if (is_clear(info) && count_beyond(info, wanted) == 0) return shift;
    step *= 4 << tries;
  }
  if (wanted.sign() < 0) fail(p.name, "M must be positive definite for the highest pairs");
  fail(p.name,
       "K - shift * M is not positive definite for any shift. Either M is not positive "
       "semidefinite, or K and M share a null vector, or K is indefinite where M is singular, as "
       "with Lagrange multipliers; for that, use eigenpairs_near");
}

/// The same from estimates of the wanted values, of which there may be none.
template <class T, class Space, class Values>
double outer_shift(const pencil<T, Space>& p, const search& wanted,
                   shifted_factors<T, Space>& factors, const Values& estimates) {
  if (p.is_k_semidefinite && wanted.sign() > 0) {
    const double shift = -least_step(p, 0);
    const factor_info info = factors.factor(shift);
    if (is_clear(info) && info.negative == 0) return shift;
  }
  constexpr double least_share = 1e-3;
  const double least = least_share * p.typical_value;
  if (estimates.empty()) return outer_shift(p, wanted, factors, 0, least);
  const double first = wanted.sign() > 0 ? estimates.front() : estimates.back();
  return outer_shift(p, wanted, factors, first,
                     std::max<double>(estimates.back() - estimates.front(), least));
}

/// Past an outer shift, K − σ·M stays definite unless M has a negative eigenvalue.
template <class T, class Space>
void check_mass_beyond(const pencil<T, Space>& p, const search& wanted,
                       shifted_factors<T, Space>& factors, double outer) {
  const double far =
      -wanted.sign() * (p.typical_value + std::abs(outer)) / std::sqrt(epsilon_of<T>);
  if (p.is_m_dominant || !is_finite(static_cast<real_t<T>>(far))) return;
  if (const factor_info info = factors.factor(far);
      is_clear(info) && count_beyond(info, wanted) > 0)
    fail(p.name, "M is not positive semidefinite, as the inertia of K - shift * M shows");
}

}  // namespace kernels::impl::eigen
