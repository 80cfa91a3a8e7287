// Tells whether columns depend on each other but for rounding, and which. Each of these waits.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include <kernels/dense/detail/small_solves.hpp>

#include "dense/matrix/equilibrate.hpp"

namespace kernels::impl::dense {

using detail::qr_rounding;

/// An estimate from above, by one step of inverse iteration, for the R in `qr`. It is close where
/// that value is far below the others, and 0 or NaN where R cannot be inverted.
template <class Exec, class T>
double least_singular_value(const Exec& exec, const char* operation, tile<const T> qr) {
  const column_major<T, Exec> probe(exec, operation, qr.cols, 1);
  // A regular start would be orthogonal to the difference of two equal columns.
  set_entries(exec, operation, probe.entries(),
              [] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t) {
                return T{static_cast<part_t<T>>(std::sin(static_cast<double>((i + 1) * (i + 1))))};
              });
  const auto norm_after = [&](mode how) {
    solve_r(exec, operation, how, qr, probe.entries());
    return reduce(exec, operation, qr.cols, square_term<T>{{probe.data, 1}}).value();
  };
  const double first = norm_after(mode::adjoint);
  return first / norm_after(mode::plain);
}

template <class Exec, class T>
bool is_all_finite(const Exec& exec, const char* operation, tile<const T> a, region part) {
  return exponent_of(exec, operation, a, part).has_value();
}

/// The column that is nearest to those before it, if the columns that `qr` came from are dependent.
template <class Exec, class T>
first_index find_dependent_column(const Exec& exec, const char* operation, tile<const T> qr) {
  const column_major<T, Exec> copy(exec, operation, operand<T>{qr.part(0, 0, qr.cols, qr.cols)},
                                   copying::always);
  const tile<T> r = copy.entries();
  clear_other_half(exec, operation, triangle::upper, r);
  rescale(exec, operation, {}, r, column_norms<Exec>(exec, operation, r).inverse(), r);
  if (least_singular_value(exec, operation, r.read_only()) > qr_rounding<T>(qr.rows) ||
      !is_all_finite(exec, operation, r.read_only(), region::whole)) {
    return {};
  }
  set_entries(exec, operation, r.part(0, 0, 1, r.cols),
              [=] KERNELS_ON_BACKEND(std::int64_t, std::int64_t j) {
                return j == 0 ? T{} : T{1 / modulus(r(j, j))};
              });
  return {reduce(exec, operation, r.cols, largest_entry_term<T>{{r.data, r.col_stride}}).value()};
}

/// The number of singular values that are more than rounding. `v` takes the right singular vectors,
/// unless it is empty.
template <class Exec, class T>
std::int64_t numerical_rank(const Exec& exec, const char* operation, tile<const T> a,
                            tile<T> v = {}) {
  using real = part_t<T>;
  const bool is_wide = a.rows < a.cols;  // which cuSOLVER does not take
  const bool with_vectors = v.cols > 0;
  const column_major<T, Exec> tall(
      exec, operation, in_mode(is_wide ? mode::adjoint : mode::plain, a), copying::always);
  const column_major<T, Exec> left(exec, operation, tall.rows, v.cols);
  const column_major<T, Exec> right(exec, operation, tall.cols, v.cols);
  const temporary<real, Exec> found(exec, operation, tall.cols);
  real* const values = found.data();
  check_converged(
      operation,
      lapack<T, Exec>(exec, operation).gesvd(with_vectors ? 'S' : 'N', tall, values, left, right));
  if (with_vectors) is_wide ? left.store(v) : right.store(v, mode::adjoint);
  const real rounding = qr_rounding<T>(tall.rows);
  return reduce(exec, operation, tall.cols,
                terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t k) {
                  return std::int64_t{values[k] > rounding * values[0] ? 1 : 0};
                }));
}

/// How many of the norms are within √eps of the largest.
template <class T, class Exec>
std::int64_t count_heavy(const Exec& exec, const char* operation, powers norms, std::int64_t n) {
  using greatest_exponent = extreme<double, extreme_kind::greatest>;
  const double largest = reduce(exec, operation, n,
                                terms_of<greatest_exponent>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                                  return greatest_exponent{static_cast<double>(norms[i])};
                                }))
                             .value();
  const double least = largest - std::numeric_limits<part_t<T>>::digits / 2.0;
  return reduce(exec, operation, n, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                  return std::int64_t{norms[i] >= least ? 1 : 0};
                }));
}

/// Exchanges the rows of B as LAPACK's pivots say, or undoes that.
template <class Exec, class T>
void apply_pivots(const Exec& exec, const char* operation, const int* pivots, std::int64_t count,
                  bool undoes, tile<T> b) {
  for_each(exec, operation, b.cols, [=] KERNELS_ON_BACKEND(std::int64_t j) {
    for (std::int64_t step = 0; step < count; ++step) {
      const std::int64_t k = undoes ? count - 1 - step : step;
      detail::exchange(b(k, j), b(pivots[k] - 1, j));
    }
  });
}

/// Lists the columns of an equilibrated A so that the first `rank` are a basis of all: independent
/// columns have independent rows in V.
template <class Exec, class T>
void order_basis_first(const Exec& exec, const char* operation, tile<const T> a, std::int64_t rank,
                       tile<int> order) {
  set_entries(exec, operation, order,
              [] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t) { return static_cast<int>(i); });
  if (rank == a.cols) return;
  const column_major<T, Exec> v(exec, operation, a.cols, smaller(a.rows, a.cols));
  numerical_rank(exec, operation, a, v.entries());
  const column_major<T, Exec> leading(exec, operation, v.entries().part(0, 0, a.cols, rank));
  const temporary<int, Exec> pivots(exec, operation, rank);
  lapack<T, Exec>(exec, operation).getrf(leading, pivots.data());
  apply_pivots(exec, operation, pivots.data(), rank, false, order);
}

}  // namespace kernels::impl::dense
