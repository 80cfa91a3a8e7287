// Products in double on tensor cores. They read a sixth as much shared memory as `register_tile`,
// which is what limits that beyond 16 columns.
#pragma once

#include "core/parallel/warp_cuda.cuh"
#include "dense/tiles/registers_cuda.cuh"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int most_columns_without_tensor_cores = 16;
}  // namespace cuda_tuning

/// A warp's 16 × 8 sums. To them it adds the product of 16 × 4 and 4 × 8 entries.
struct tensor_fragment {
  static constexpr int height = 16, width = 8, depth = 4, size = 4;

  /// This lane gives the entries (line, step) and (line + 8, step) of the left factor, and (step,
  /// line) of the right one.
  __device__ static int line() { return lane_id() / 4; }
  __device__ static int step() { return lane_id() % 4; }
  /// Where this lane's sum e stands.
  __device__ static int row(int e) { return line() + e / 2 * 8; }
  __device__ static int col(int e) { return 2 * step() + e % 2; }

  __device__ static void add(double* sums, double upper, double lower, double right) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
        "{%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(upper), "d"(lower), "d"(right));
#else
    add_half(sums, upper, right);
    add_half(sums + 2, lower, right);
#endif
  }

  __device__ static void add_half(double* sums, double left, double right) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[0]), "+d"(sums[1])
                 : "d"(left), "d"(right));
#else
#pragma unroll 1
    for (int k = 0; k < depth; ++k) {
      const double factor = from_lane(left, 4 * line() + k);
      for (int e = 0; e < 2; ++e) sums[e] += factor * from_lane(right, 4 * col(e) + k);
    }
#endif
  }
};

/// A warp's 32 × 32 product, with the members of `register_tile`.
struct tensor_tile {
  using fragment = tensor_fragment;
  static constexpr int down = 2, across = 4;  ///< in fragments
  static constexpr int size = down * across * fragment::size;

  __device__ explicit tensor_tile(const tiling& /*shape*/)
      : group(static_cast<int>(threadIdx.x) / warp_size) {}

  /// Takes a fragment's depth of terms from every `step`.
  __device__ void add(const tiling& shape, const double* rows, const double* cols, int stride,
                      int depth, int step) {
#pragma unroll 2
    for (int first = 0; first < depth; first += step) {
      const int k = first + fragment::step();
      double a[across];
      double b[across];
#pragma unroll
      for (int e = 0; e < across; ++e) {
        const int line = 8 * e + fragment::line();
        a[e] = k < depth ? rows[smaller(line, shape.m - 1) * stride + k] : 0;
        b[e] = k < depth ? cols[smaller(line, shape.n - 1) * stride + k] : 0;
      }
#pragma unroll
      for (std::size_t f = 0; f < size / fragment::size; ++f)
        fragment::add(sums + f * fragment::size, a[f % down * 2], a[f % down * 2 + 1], b[f / down]);
    }
  }

  template <class Use>
  __device__ void for_each(const tiling& shape, Use use) const {
#pragma unroll
    for (int e = 0; e < size; ++e) {
      const int f = e / fragment::size;
      const int i = f % down * fragment::height + fragment::row(e % fragment::size);
      const int j = f / down * fragment::width + fragment::col(e % fragment::size);
      if (i < shape.m && j < shape.n) use(i, j, sums[e]);
    }
  }

  int group;
  double sums[size] = {};
};

}  // namespace kernels::impl::dense
