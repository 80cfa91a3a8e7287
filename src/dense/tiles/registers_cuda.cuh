// One thread's entries of a product whose operands lie in shared memory.
#pragma once

#include "core/scalar.hpp"
#include "dense/tiles/staging_cuda.cuh"

namespace kernels::impl::dense {

inline constexpr int register_tile_width = 4;

/// An m × n product cut into `down` × `across` tiles. A tile's rows, and its columns, are a whole
/// round of tiles apart, so that neighbouring threads read neighbouring ones.
struct tiling {
  int m, n;
  small_divisor down, count;
  int across;
  bool conjugates_left, conjugates_right;

  tiling(std::int64_t rows, std::int64_t cols, std::int64_t tiles_down, std::int64_t tiles_across,
         bool left, bool right)
      : m(static_cast<int>(rows)),
        n(static_cast<int>(cols)),
        down(static_cast<int>(tiles_down)),
        count(static_cast<int>(tiles_down * tiles_across)),
        across(static_cast<int>(tiles_across)),
        conjugates_left(left),
        conjugates_right(right) {}
};

template <class T, int Height>
struct register_tile {
  static constexpr int width = register_tile_width;
  static constexpr int size = Height * width;

  /// Each `shape.count` threads are a group that covers the product.
  __device__ explicit register_tile(const tiling& shape)
      : group(shape.count.quotient(static_cast<int>(threadIdx.x))) {
    const int tile = static_cast<int>(threadIdx.x) - group * shape.count.value;
    if (shape.down.value % 2 == 0 && shape.across % 2 == 0) {
      // Squares of four, so that each lane shares the address of each load with a neighbour.
      const int pair = shape.down.quotient(tile / 2);
      left = 2 * pair + tile % 2;
      top = tile / 2 - pair * shape.down.value;
    } else {
      left = shape.down.quotient(tile);
      top = tile - left * shape.down.value;
    }
  }

  /// Adds every `step`-th term below `depth`. A row of the left operand, and a column of the right
  /// one, is contiguous, and the next is `stride` further.
  __device__ void add(const tiling& shape, const T* rows, const T* cols, int stride, int depth,
                      int step) {
    const T* row[Height];
    const T* col[width];
#pragma unroll
    for (int i = 0; i < Height; ++i)
      row[i] = rows + smaller(top + i * shape.down.value, shape.m - 1) * stride;
#pragma unroll
    for (int j = 0; j < width; ++j)
      col[j] = cols + smaller(left + j * shape.across, shape.n - 1) * stride;
    constexpr int unrolled = complex_number<T> || Height > width ? 1 : 4;
#pragma unroll unrolled
    for (int k = 0; k < depth; k += step) {
      T a[Height];
#pragma unroll
      for (int i = 0; i < Height; ++i) a[i] = conjugate_if(shape.conjugates_left, row[i][k]);
#pragma unroll
      for (int j = 0; j < width; ++j) {
        const T b = conjugate_if(shape.conjugates_right, col[j][k]);
#pragma unroll
        for (int i = 0; i < Height; ++i) sums[j * Height + i] += a[i] * b;
      }
    }
  }

  /// Calls use(i, j, sum) for the entries that the product has.
  template <class Use>
  __device__ void for_each(const tiling& shape, Use use) const {
#pragma unroll
    for (int e = 0; e < size; ++e) {
      const int i = top + e % Height * shape.down.value;
      const int j = left + e / Height * shape.across;
      if (i < shape.m && j < shape.n) use(i, j, sums[e]);
    }
  }

  int group, top, left;
  T sums[size] = {};
};

}  // namespace kernels::impl::dense
