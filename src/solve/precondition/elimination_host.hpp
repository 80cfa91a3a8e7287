// Incomplete elimination on the host, a row at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "solve/precondition/elimination_rows.hpp"
#include "sparse/triangular/row_schedule_host.hpp"

namespace kernels::impl::precondition {

/// The first entry from `k` on whose column is at least `column`, or `end`.
template <class Index>
std::int64_t skip_to(const Index* columns, std::int64_t k, std::int64_t end, Index column) {
  constexpr int most_steps = 8;  // then a search, or a long row would make the time quadratic
  for (int step = 0; step < most_steps; ++step, ++k) {
    if (k == end || columns[k] >= column) return k;
  }
  return k + first_at_least(columns + k, end - k, column);
}

template <class T, class Index, class Offset>
void eliminate_row(const factor_arrays<T, Index, Offset>& f, std::int64_t row) {
  const Index* const columns = f.pattern.columns;
  const std::int64_t first = f.pattern.offsets[row], end = f.pattern.offsets[row + 1];
  T* const values = f.factors;
  for (std::int64_t k = first; k < end; ++k) values[k] = f.given[k];
  for (std::int64_t k = first; k < f.diagonals[row]; ++k) {
    const Index above = columns[k];
    const T multiplier = values[k] *= f.inverse_pivots[above];
    const std::int64_t other_end = f.pattern.offsets[above + 1];
    for (std::int64_t own = k + 1, other = f.diagonals[above] + 1;
         own < end && other < other_end;) {
      if (columns[own] == columns[other]) {
        values[own++] -= multiplier * values[other++];
      } else if (columns[own] < columns[other]) {
        own = skip_to(columns, own + 1, end, columns[other]);
      } else {
        other = skip_to(columns, other + 1, other_end, columns[own]);
      }
    }
  }
  f.inverse_pivots[row] = divide(T{1}, values[f.diagonals[row]]);
}

template <class Index, class Offset>
class host_elimination {
 public:
  host_elimination(const host_exec& exec, const char* label, raw_pattern<Index, Offset> /*pattern*/,
                   const Offset* /*diagonals*/,
                   const triangular::row_levels<host_exec, Index, Offset>& levels)
      : label_(label), schedule_(exec, {triangle::lower}, levels) {}

  template <class T>
  void run(const host_exec& exec, const factor_arrays<T, Index, Offset>& f) const {
    schedule_.run(exec, label_, [f](std::int64_t row) { eliminate_row(f, row); });
  }
  static bool needs_copy() { return false; }
  std::size_t bytes() const { return schedule_.bytes(); }

 private:
  const char* label_;
  triangular::host_row_schedule<Index, Offset> schedule_;
};

template <class Index, class Offset>
using elimination = host_elimination<Index, Offset>;

}  // namespace kernels::impl::precondition
