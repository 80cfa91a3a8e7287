// The coarsest level's inverse, as a dense matrix.
//
// The inverse comes from Jordan's exchange steps with complete pivoting, one launch each, on the
// matrix divided by its rows' magnitudes. A pivot that is only noise belongs to a null vector. It
// is replaced by 1, which keeps the result regular, and exact on the matrix's range.
#pragma once

#include <cmath>
#include <cstdint>

#include "solve/amg/level_system.hpp"

namespace kernels::impl::amg {

/// A sum that keeps the best pivot, or the first among equals.
struct pivot_offer {
  double merit = -1;
  int row = 0, column = 0;
  KERNELS_HOST_DEVICE pivot_offer operator+(pivot_offer other) const {
    const bool is_earlier = other.row != row ? other.row < row : other.column < column;
    return other.merit > merit || (other.merit == merit && is_earlier) ? other : *this;
  }
};

/// Writes the table after `step` exchanges, and chooses the next pivot in it.
template <class T>
struct exchange_step {
  std::int64_t n;
  double rounding;
  int step = 0;
  const T* from = nullptr;
  T* to = nullptr;
  pivot_offer* pivots;
  int *column_of_row, *row_of_column;  ///< −1 until exchanged

  static constexpr double negligible_merit = 0x1p-200;

  KERNELS_HOST_DEVICE T exchanged_entry(int i, int j) const {
    const pivot_offer at = pivots[step - 1];
    const T pivot = at.merit > negligible_merit ? from[at.row * n + at.column] : T{1};
    const T ratio = divide(j == at.column ? T{1} : -from[at.row * n + j], pivot);
    if (i == at.row) return ratio;
    return (j == at.column ? T{} : from[i * n + j]) + from[i * n + at.column] * ratio;
  }

  /// The diagonal is favoured, so that a symmetric matrix stays so.
  KERNELS_HOST_DEVICE pivot_offer operator()(std::int64_t k) const {
    const auto i = static_cast<int>(k / n), j = static_cast<int>(k % n);
    to[k] = step == 0 ? from[k] : exchanged_entry(i, j);
    if (column_of_row[i] >= 0 || row_of_column[j] >= 0) return {};
    const bool is_usable = !is_noise(to[k], 1, rounding);
    return {(is_usable ? absolute_sum(to[k]) : negligible_merit / 2) * (i == j ? 2 : 1), i, j};
  }
  KERNELS_HOST_DEVICE void finish(pivot_offer best) const {
    if (step == n) return;
    pivots[step] = best;
    column_of_row[best.row] = best.column;
    row_of_column[best.column] = best.row;
  }
};

/// Writes the row-major inverse of the scaled matrix. Returns its greatest entry, beside the rows'
/// magnitudes. Waits.
template <class T, class Exec, class Index, class Offset>
double invert(const Exec& exec, const level_system<T, Exec, Index, Offset>& system, T* inverse) {
  const auto a = system.a;
  const std::int64_t n = system.rows();
  const double* const magnitudes = system.magnitudes.data();
  work_array<T, Exec> tables(exec, amg_name, 2 * n * n);
  work_array<pivot_offer, Exec> pivots(exec, without_initializing, amg_name, n);
  auto partners = filled(exec, amg_name, 2 * n, -1);
  T* const first = tables.data();
  for_each_row(exec, amg_name, n, a.lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                 a.walk(team, i, [&](std::int64_t j, T value) {
                   first[i * n + j] = value / std::sqrt(magnitudes[i] * magnitudes[j]);
                 });
               });
  exchange_step<T> exchange{.n = n,
                            .rounding = 4 * system.epsilon * static_cast<double>(n),
                            .to = first,
                            .pivots = pivots.data(),
                            .column_of_row = partners.data(),
                            .row_of_column = partners.data() + n};
  basic_reducer<Exec> reducer(exec, n * n);
  for (; exchange.step <= n; ++exchange.step) {
    exchange.from = exchange.to;
    exchange.to = tables.data() + (exchange.step + 1) % 2 * n * n;
    reducer.run(exec, amg_name, n * n, exchange);
  }
  return greatest_of<double>(exec, amg_name, n * n, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    const std::int64_t i = k / n, j = k % n;
    const T entry = exchange.to[exchange.row_of_column[i] * n + exchange.column_of_row[j]];
    inverse[k] = entry / std::sqrt(magnitudes[i] * magnitudes[j]);
    return largest_part(entry);
  });
}

/// y = M·x, where x and y have all columns of a row together.
template <class Exec, class T, class Work>
void multiply_dense(const Exec& exec, tile<const T> m, const Work* x, Work* y, int columns) {
  for_each_row(exec, amg_name, m.rows * columns, columns > 2 * columns_at_once ? 1 : most_row_lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t entry) {
                 const std::int64_t row = entry / columns, column = entry - row * columns;
                 T sum{};
                 for (std::int64_t k = team.rank; k < m.cols; k += team.size)
                   sum += m(row, k) * converted<T>(x[k * columns + column]);
                 sum = team.sum(sum);
                 if (team.rank == 0) y[entry] = converted<Work>(sum);
               });
}

}  // namespace kernels::impl::amg
