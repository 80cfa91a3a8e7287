// The largest entry of each row or column of a matrix, from which solvers weigh its equations.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "core/parallel/row_teams.hpp"
#include "sparse/format/bsr.hpp"

namespace kernels::impl {

template <class T, class Index, class Offset>
struct size_row {
  using real = part_t<T>;
  /// Sizes order as their bits do, and an atomic maximum of integers repeats.
  using size_bits = std::conditional_t<sizeof(real) == 4, std::int32_t, std::int64_t>;

  raw_bsr<T, Index, Offset> a;
  bool transposed;
  const real* factors;
  real* sizes;

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t row) const {
    const std::int64_t block_row = a.size == 1 ? row : row / a.size;
    const auto within = static_cast<int>(row - block_row * a.size);
    real largest = 0;
    for (std::int64_t k = std::int64_t{a.blocks.offsets[block_row]} + team.rank;
         k < a.blocks.offsets[block_row + 1]; k += team.size) {
      for (int j = 0; j < a.size; ++j) {
        const std::int64_t column = std::int64_t{a.blocks.columns[k]} * a.size + j;
        real size = largest_part(a.values[a.position(k, within, j)]);
        if (factors != nullptr) size *= factors[transposed ? row : column];
        largest = larger(largest, size);
        if (!transposed) continue;
        size_bits bits = 0;
        memcpy(&bits, &size, sizeof bits);
        store_greatest(reinterpret_cast<size_bits*>(sizes)[column], bits);
      }
    }
    largest = team.sum(greatest<real>{largest}).value;
    if (!transposed && team.rank == 0) sizes[row] = largest;
  }
};

/// Of A·diag(factors), or of Aᵀ·diag(factors). Null factors are ones.
template <class Exec, class T, class Index, class Offset>
void find_row_sizes(const Exec& exec, const raw_bsr<T, Index, Offset>& a, bool transposed,
                    const part_t<T>* factors, part_t<T>* sizes) {
  const char* const label = "row sizes";
  if (transposed) {
    for_each(exec, label, a.blocks.cols * a.size,
             [=] KERNELS_ON_BACKEND(std::int64_t i) { sizes[i] = 0; });
  }
  for_each_row(exec, label, a.blocks.rows * a.size, lanes_for(a.blocks.rows, a.blocks.nnz, 4),
               size_row<T, Index, Offset>{a, transposed, factors, sizes});
}

}  // namespace kernels::impl
