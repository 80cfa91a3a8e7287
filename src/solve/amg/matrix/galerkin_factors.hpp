// What both backends' Galerkin kernels are given. A row of R·A·P is the row of R·A, which only its
// thread or its block ever holds, times P. So neither R·A nor A·P is stored.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "solve/amg/matrix/blocks.hpp"

namespace kernels::impl::amg {

template <class Index, class Offset>
struct galerkin_patterns {
  raw_pattern<Index, Offset> r, a, p;
  /// The result keeps only its diagonal blocks of this order.
  std::int64_t part_rows;

  KERNELS_HOST_DEVICE std::int64_t first_kept(std::int64_t row) const {
    return row < part_rows ? 0 : row / part_rows * part_rows;
  }
};

/// Rows of the result, each sorted, in the order in which they were finished.
template <class Index>
struct listed_rows {
  Index* reaches;  ///< the length of each row of R·A; −1 until the row is listed
  Index* lengths;
  std::int64_t* starts;
  std::int64_t* taken;  ///< counts on past `room`
  Index* columns;
  std::int64_t room;

  /// Where the row's columns go, or null if they do not fit.
  KERNELS_HOST_DEVICE Index* claim(std::int64_t row, std::int64_t reach,
                                   std::int64_t length) const {
    reaches[row] = static_cast<Index>(reach);
    lengths[row] = static_cast<Index>(length);
    starts[row] = atomic_ref<std::int64_t>(*taken).fetch_add(length, std::memory_order_relaxed);
    return starts[row] + length <= room ? columns + starts[row] : nullptr;
  }
};

template <class T, class Index, class Offset>
struct galerkin_factors {
  restriction_matrix<T, Index, Offset> r;
  scaled_matrix<T, Index, Offset> a;
  block_matrix<T, Index, Offset> p;
  raw_pattern<Index, Offset> result;
  const Index* reaches;
  double bound;  ///< of every entry of |A| and of |A|·|P|
  T* values;
};

/// Of the rows of R·A and of the result.
struct row_extents {
  std::int64_t reach = 0, length = 0;
};

}  // namespace kernels::impl::amg
