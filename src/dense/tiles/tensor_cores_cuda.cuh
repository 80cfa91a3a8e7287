// A warp's 32 × 32 product in double on tensor cores, with the members of `register_tile`. It reads
// a sixth as much shared memory, which is what limits VᵀW beyond 16 columns.
#pragma once

#include "core/parallel/warp_cuda.cuh"
#include "dense/tiles/registers_cuda.cuh"

namespace kernels::impl::dense {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
using tensor_tile = register_tile<double, 8>;
#else
struct tensor_tile {
  static constexpr int side = 4;  ///< in squares of 8 × 8, of which a lane holds two entries
  static constexpr int size = 2 * side * side;

  __device__ explicit tensor_tile(const tiling& /*shape*/)
      : group(static_cast<int>(threadIdx.x) / warp_size) {}

  __device__ void add(const tiling& shape, const double* rows, const double* cols, int stride,
                      int depth, int /*step*/) {
    const int line = lane_id() / 4;
#pragma unroll 2
    for (int first = 0; first < depth; first += 4) {
      const int k = first + lane_id() % 4;
      double a[side];
      double b[side];
#pragma unroll
      for (int e = 0; e < side; ++e) {
        a[e] = k < depth ? rows[smaller(8 * e + line, shape.m - 1) * stride + k] : 0;
        b[e] = k < depth ? cols[smaller(8 * e + line, shape.n - 1) * stride + k] : 0;
      }
#pragma unroll
      for (std::size_t e = 0; e < size; e += 2) {
        asm volatile(
            "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[e]), "+d"(sums[e + 1])
            : "d"(a[e / 2 % side]), "d"(b[e / 2 / side]));
      }
    }
  }

  template <class Use>
  __device__ void for_each(const tiling& shape, Use use) const {
#pragma unroll
    for (int e = 0; e < size; ++e) {
      const int i = e / 2 % side * 8 + lane_id() / 4;
      const int j = e / 2 / side * 8 + lane_id() % 4 * 2 + e % 2;
      if (i < shape.m && j < shape.n) use(i, j, sums[e]);
    }
  }

  int group;
  double sums[size] = {};
};
#endif

}  // namespace kernels::impl::dense
