// A front: the dense matrix in which a run of columns is eliminated. Its rows are those columns,
// its *pivots*, and then the *rest* of the rows that they reach.
#pragma once

#include <cstdint>

#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::direct {

using graph::vertex;

inline constexpr const char* direct_name = "direct_solver";

/// Pivots are taken a panel at a time, and are sought within it.
inline constexpr int panel_width = 32;

struct front {
  vertex first = 0, pivots = 0, rest = 0;
  vertex parent = -1;
  vertex subtree_columns = 0;
  /// Where its columns start among the factors, its Schur complement in the workspace, and its rest
  /// in the lists of rows.
  std::int64_t columns_start = 0, complement_start = 0, rest_start = 0;

  KERNELS_HOST_DEVICE vertex size() const { return pivots + rest; }
  KERNELS_HOST_DEVICE int panels() const { return (pivots + panel_width - 1) / panel_width; }
  KERNELS_HOST_DEVICE int width_of(int panel) const {
    return smaller(vertex{panel_width}, pivots - panel * panel_width);
  }
  /// On and below the diagonal.
  std::int64_t entries() const {
    return std::int64_t{pivots} * (std::int64_t{size()} + rest + 1) / 2;
  }
  /// Of Cholesky in real numbers: the sum of the squared lengths of its columns.
  double flops() const {
    const auto sum_to = [](double n) { return n * (n + 1) * (2 * n + 1) / 6; };
    return sum_to(size()) - sum_to(rest);
  }
};

/// A row of a child's rest, which is added to a row of its parent.
struct child_row {
  vertex front, row;
};

/// A Schur complement keeps its lower triangle, in strips of 2^strip_bits columns that start at the
/// diagonal. This is where a column's strip starts.
KERNELS_HOST_DEVICE inline std::int64_t strip_start(std::int64_t order, std::int64_t column,
                                                    int strip_bits) {
  const std::int64_t first = column >> strip_bits << strip_bits;
  return first * (2 * order - first + (std::int64_t{1} << strip_bits)) / 2;
}

inline std::int64_t complement_size(std::int64_t order, int strip_bits) {
  const std::int64_t last_width = order & ((std::int64_t{1} << strip_bits) - 1);
  return strip_start(order, order, strip_bits) + last_width * last_width;
}

/// The columns of a front from which a product of its pivots' columns is subtracted.
struct front_update {
  vertex first_pivot, depth, first_column, columns, rows;
};

/// After panel p, the last 2^t panels update the next 2^t, for the greatest 2^t that divides p + 1.
/// That is the recursive factorisation, whose flops are nearly all in large products.
KERNELS_HOST_DEVICE inline front_update update_after(const front& own, int panel) {
  const vertex done = (panel + 1) * panel_width, depth = done & -done;
  return {done - depth, depth, done, smaller(depth, own.pivots - done), own.size() - done};
}

KERNELS_HOST_DEVICE inline front_update schur_update(const front& own) {
  return {0, own.pivots, own.pivots, own.rest, own.rest};
}

}  // namespace kernels::impl::direct
