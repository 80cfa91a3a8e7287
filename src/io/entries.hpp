// A file's entries, in its order, between parsing and the matrix.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <iterator>
#include <vector>

#include <kernels/io/matrix_market.hpp>

#include "core/scalar.hpp"

namespace kernels::impl::io {

template <class T, class Index>
struct entry {
  Index row, column;
  T value;
};

/// Those of one run of lines.
template <class T, class Index>
struct entry_run {
  /// From this entry on, so many lines of the run have held none.
  struct gap {
    std::int32_t entry, lines;
  };

  std::int64_t line_of(std::int64_t k) const {
    const auto next = std::ranges::upper_bound(gaps, k, {}, &gap::entry);
    return lines_before + k + 1 + (next == gaps.begin() ? 0 : std::prev(next)->lines);
  }

  std::vector<entry<T, Index>> entries;
  std::vector<gap> gaps;
  std::int64_t lines = 0;
  std::int64_t lines_before = 0;
};

/// It grows with the file, and never holds two copies of it.
template <class T, class Index>
using entry_runs = std::deque<entry_run<T, Index>>;

/// A real T has no use for the second.
template <class T>
T from_parts(real_t<T> first, [[maybe_unused]] real_t<T> second) {
  if constexpr (complex_number<T>) {
    return {first, second};
  } else {
    return first;
  }
}

template <class Real>
bool is_whole(Real number) {
  return number == std::trunc(number) && !std::isinf(number);
}

/// The value at (j, i), given the one at (i, j).
template <class T>
T mirrored(matrix_market_symmetry symmetry, T value) {
  if (symmetry == matrix_market_symmetry::skew_symmetric) return -value;
  return symmetry == matrix_market_symmetry::hermitian ? conjugate(value) : value;
}

/// Visits each entry, and its mirror image if there is one.
template <class T, class Index, class Visit>
void visit_with_mirrors(const entry_run<T, Index>& run, matrix_market_symmetry symmetry,
                        Visit visit) {
  for (const auto& [row, column, value] : run.entries) {
    visit(row, column, value);
    if (symmetry != matrix_market_symmetry::general && row != column) {
      visit(column, row, mirrored(symmetry, value));
    }
  }
}

}  // namespace kernels::impl::io
