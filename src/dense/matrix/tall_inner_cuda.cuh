// VᵀW on a GPU, for up to 32 columns. Each team of warps brings rows into a stage of shared memory
// and multiplies them, so no team waits for another until the end.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/memory/temporary.hpp"
#include "dense/tiles/tensor_cores_cuda.cuh"
#include "dense/vector/columns.hpp"
#include "dense/vector/elementwise.hpp"
#include "dense/vector/gemm_result.hpp"

namespace kernels::impl::dense {

namespace cuda_tuning {
/// So that one warp covers 32 × 32.
inline constexpr int inner_tile_height = 8;

/// The blocks fill an H100 once, and are the same on any GPU or part, so that sums repeat.
template <bool OnTensorCores>
struct inner {
  static constexpr int warps = 4;
  /// With many columns, a warp's own stage would hold too little of each for the memory's bursts.
  static constexpr int warps_per_team = OnTensorCores ? warps : 1;
  static constexpr int teams = warps / warps_per_team;
  static constexpr int stage_bytes = 8192 * warps_per_team;
  static constexpr int padding = OnTensorCores ? 4 : 1;
  static constexpr int blocks_per_multiprocessor = 4;
  static constexpr std::int64_t most_blocks = std::int64_t{132} * blocks_per_multiprocessor;
};
}  // namespace cuda_tuning

/// Brings rows of a tall matrix into shared memory, where its columns are `stride` apart.
template <class T>
struct row_loader {
  row_loader(tile<const T> a, int height, int threads)
      : data(a.data),
        cols(static_cast<int>(a.cols)),
        row_stride(a.row_stride),
        col_stride(a.col_stride),
        patch({height, a.cols, is_stored_by_rows(a)}, threads) {}

  __device__ void load(T* shared, int stride, std::int64_t first, int count) const {
    const int left = patch.col();
    const auto walk = [&](int i, int down, int across, int from, int to) {
      const T* far = data + (first + i) * row_stride + left * col_stride;
      T* near = shared + left * stride + i;
      const std::int64_t far_step = down * row_stride + across * col_stride;
#pragma unroll 8
      for (int k = from; k < to;
           k += down + across, far += far_step, near += down + across * stride) {
        __pipeline_memcpy_async(near, far, sizeof(T));
      }
    };
    if (patch.width >= cols)
      return walk(patch.row(), patch.height, 0, patch.row(), left < cols ? count : 0);
#pragma unroll 1
    for (int i = patch.row(); i < count; i += patch.height) walk(i, 0, patch.width, left, cols);
  }

  const T* data;
  int cols;
  std::int64_t row_stride, col_stride;
  thread_patch patch;
};

/// A team's stage holds `height` rows of V and then of W.
template <class T, bool OnTensorCores, class Tuning = cuda_tuning::inner<OnTensorCores>>
__global__ void __launch_bounds__(Tuning::warps* warp_size,
                                  sizeof(T) <= 8 ? Tuning::blocks_per_multiprocessor : 2)
    inner_kernel(row_loader<T> v, row_loader<T> w, std::int64_t rows, int height, tiling shape,
                 T* partial) {
  constexpr int warps = Tuning::warps;
  const auto thread = static_cast<int>(threadIdx.x);
  const int stride = height + Tuning::padding;
  T* const shared = reinterpret_cast<T*>(shared_bytes());
  const int team = thread / (Tuning::warps_per_team * warp_size);
  const auto sync_team = [] { Tuning::teams == 1 ? __syncthreads() : __syncwarp(); };
  T* const v_stage = shared + team * (shape.m + shape.n) * stride;
  T* const w_stage = v_stage + shape.m * stride;
  std::conditional_t<OnTensorCores, tensor_tile, register_tile<T, cuda_tuning::inner_tile_height>>
      mine(shape);
  const int groups = OnTensorCores ? warps : shape.count.quotient(warp_size);
  const int group = mine.group & (groups - 1);
  constexpr int terms = OnTensorCores ? tensor_fragment::depth : 1;  // that a group takes in turn
  for (std::int64_t first = (std::int64_t{blockIdx.x} * Tuning::teams + team) * height;
       first < rows; first += std::int64_t{gridDim.x} * Tuning::teams * height) {
    const auto count = static_cast<int>(smaller<std::int64_t>(height, rows - first));
    v.load(v_stage, stride, first, count);
    w.load(w_stage, stride, first, count);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    sync_team();
    const int own = group * terms;
    mine.add(shape, v_stage + own, w_stage + own, stride, count - own, groups * terms);
    sync_team();
  }

  for (int half = warps * warp_size / 2; half >= shape.count.value; half /= 2) {
    __syncthreads();
    if (thread >= half && thread < 2 * half) {
#pragma unroll
      for (int e = 0; e < mine.size; ++e) shared[e * half + thread - half] = mine.sums[e];
    }
    __syncthreads();
    if (thread < half) {
#pragma unroll
      for (int e = 0; e < mine.size; ++e) mine.sums[e] += shared[e * half + thread];
    }
  }
  if (mine.group != 0) return;
  mine.for_each(shape, [&](int i, int j, T sum) {
    partial[(j * shape.m + i) * gridDim.x + blockIdx.x] = sum;
  });
}

template <class T>
struct result_entries {
  product_result<T> result;
  __device__ void store(std::int64_t entry, T sum) const {
    const auto rows = static_cast<int>(result.c.rows);
    result.store(static_cast<int>(entry) % rows, static_cast<int>(entry) / rows, sum);
  }
};

template <class T>
struct operand_dot_term {
  strided<const T> x, y;
  bool conjugates_x, conjugates_y;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const {
    return conjugate_if(conjugates_x, x[i]) * conjugate_if(conjugates_y, y[i]);
  }
};

/// Vᵀx for a row-major V, of which `dot_each` would use a part of each line that it loads.
template <class T>
void dot_row_major(const cuda_exec& exec, const char* label, operand<T> v, operand<T> x,
                   const product_result<T>& result) {
  reduce_columns<operand_dot_term<T>>(exec, label, order_of(v.stored), result_entries<T>{result},
                                      v.stored, column_of(x.stored, 0), v.conjugated, x.conjugated);
}

template <class T, bool OnTensorCores = false>
void multiply_inner(const cuda_exec& exec, const char* label, operand<T> v, operand<T> w,
                    const product_result<T>& result) {
  using cuda_tuning::inner_tile_height;
  using tuning = cuda_tuning::inner<OnTensorCores>;
  if constexpr (std::is_same_v<T, double> && !OnTensorCores) {
    if (std::min(v.cols(), w.cols()) > cuda_tuning::most_columns_without_tensor_cores)
      return multiply_inner<T, true>(exec, label, v, w, result);
  }
  const auto tiles_for = [](std::int64_t count, int side) {
    return std::bit_ceil(static_cast<unsigned>(divide_up(count, side)));
  };
  const tiling shape(v.cols(), w.cols(), tiles_for(v.cols(), inner_tile_height),
                     tiles_for(w.cols(), register_tile_width), v.conjugated, w.conjugated);
  const auto height =
      static_cast<int>(std::bit_floor(tuning::stage_bytes / sizeof(T) / (shape.m + shape.n)));
  const int staged_elements = tuning::teams * (shape.m + shape.n) * (height + tuning::padding);
  const int summed_elements =
      tuning::warps * warp_size / 2 * register_tile<T, inner_tile_height>::size;
  const std::int64_t blocks =
      std::min(divide_up(v.rows(), std::int64_t{tuning::teams} * height), tuning::most_blocks);
  const std::int64_t entries = result.c.rows * result.c.cols;
  const temporary<T, cuda_exec> partial(exec, label, blocks * entries);
  constexpr int team_threads = tuning::warps_per_team * warp_size;
  launch(exec, label, inner_kernel<T, OnTensorCores>,
         launch_shape{blocks, tuning::warps * warp_size,
                      std::max(staged_elements, summed_elements) * sizeof(T)},
         row_loader<T>(v.stored, height, team_threads),
         row_loader<T>(w.stored, height, team_threads), v.rows(), height, shape, partial.data());
  reduce_columns<copy_term<T>>(exec, label, blocks, entries, result_entries<T>{result},
                               tile<const T>{partial.data(), blocks, entries, 1, blocks});
}

}  // namespace kernels::impl::dense
