// V·S on a GPU, for up to 32 columns.
#pragma once

#include <algorithm>
#include <cstdint>

#include "dense/batched/gemm_cuda.cuh"
#include "dense/vector/many_dots.hpp"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int update_entries_in_flight = 16;
inline constexpr int update_columns_at_once = 4;
}  // namespace cuda_tuning

template <int Depth>
inline constexpr int update_rows_per_thread =
    std::max(1, cuda_tuning::update_entries_in_flight / Depth);

/// A thread keeps whole rows of V in registers, filled up with zeros to `Depth`.
template <class T, int Depth>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    update_kernel(operand<T> v, operand<T> s, product_result<T> result) {
  constexpr int threads = impl::cuda_tuning::block_threads;
  constexpr int rows = update_rows_per_thread<Depth>;
  constexpr int width = cuda_tuning::update_columns_at_once;
  __shared__ __align__(16) shared_array<T, Depth * most_tall_columns> factors;
  const auto depth = static_cast<int>(s.rows());
  const auto cols = static_cast<int>(s.cols());
  const std::int64_t top = std::int64_t{blockIdx.x} * threads * rows + threadIdx.x;
  const auto row_of = [&](int r) { return top + std::int64_t{r} * threads; };

  T row[rows][Depth];
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    const T* entry = &v.stored(smaller(row_of(r), v.rows() - 1));
#pragma unroll
    for (int k = 0; k < Depth; ++k, entry += v.stored.col_stride) {
      row[r][k] = k < depth ? conjugate_if(v.conjugated, *entry) : T{};
    }
  }
  for (int e = static_cast<int>(threadIdx.x); e < Depth * cols; e += threads) {
    factors[e] = e % Depth < depth ? s(e % Depth, e / Depth) : T{};
  }
  __syncthreads();

#pragma unroll
  for (int r = 0; r < rows; ++r) {
    if (row_of(r) >= v.rows()) break;
#pragma unroll 1
    for (int left = 0; left < cols; left += width) {
      T* const output = &result.c(row_of(r), left);
      T old[width];
      T sums[width] = {};
#pragma unroll
      for (int j = 0; j < width; ++j) {
        old[j] = result.beta != T{} && left + j < cols ? output[j * result.c.col_stride] : T{};
      }
#pragma unroll
      for (int j = 0; j < width; ++j) {
        const T* const column = &factors[smaller(left + j, cols - 1) * Depth];
#pragma unroll
        for (int k = 0; k < Depth; ++k) sums[j] += row[r][k] * column[k];
      }
#pragma unroll
      for (int j = 0; j < width; ++j) {
        if (left + j < cols) {
          output[j * result.c.col_stride] = result.alpha * sums[j] + result.beta * old[j];
        }
      }
    }
  }
}

template <class T, int Depth = 4>
void update_in_registers(const cuda_exec& exec, const char* label, operand<T> v, operand<T> s,
                         const product_result<T>& result) {
  if constexpr (Depth < most_tall_columns) {
    if (v.cols() > Depth) return update_in_registers<T, 2 * Depth>(exec, label, v, s, result);
  }
  launch(exec, label, update_kernel<T, Depth>,
         blocks_for_threads(divide_up(v.rows(), update_rows_per_thread<Depth>)), v, s, result);
}

/// A thread for each row would not be coalesced in row-major operands. Those are a batch of blocks
/// of rows, all times the same S.
template <class T>
void multiply_update(const cuda_exec& exec, const char* label, operand<T> v, operand<T> s,
                     product_result<T> result) {
  if (multiply_on_tensor_cores<T>(exec, label, 1, result.alpha, result.beta, {v.stored, 0},
                                  {s.stored, 0}, {result.c, 0}))
    return;
  constexpr std::int64_t height = warp_size;
  const std::int64_t blocks = v.rows() / height;
  if (blocks > 0 && s.cols() > 1 && (is_stored_by_rows(v.stored) || is_stored_by_rows(result.c))) {
    multiply_staged(
        exec, label, blocks, gemm_routine<T>{result.alpha, result.beta, v.conjugated, s.conjugated},
        {v.stored.part(0, 0, height, v.cols()), height * v.stored.row_stride}, {s.stored, 0},
        {result.c.part(0, 0, height, s.cols()), height * result.c.row_stride});
    const std::int64_t done = blocks * height;
    v.stored = v.stored.part(done, 0, v.rows() - done, v.cols());
    result.c = result.c.part(done, 0, v.rows(), s.cols());
  }
  update_in_registers(exec, label, v, s, result);
}

}  // namespace kernels::impl::dense
