// Copies an operand into a matrix of any layout.
#pragma once

#include <algorithm>
#include <cstdint>

#include "dense/vector/columns.hpp"
#include "dense/vector/elementwise.hpp"

namespace kernels::impl::dense {

template <class Exec, class T>
void copy_in_order(const Exec& exec, const char* label, operand<T> from, tile<T> to, bool by_rows) {
  assign_columns<copy_term<T>>(exec, label, {to.rows, to.cols, by_rows}, to, from.stored,
                               from.conjugated);
}

#ifndef __CUDACC__
/// Going by rows means going patch by patch, which serves mixed layouts too.
template <class T>
void copy_operand(const host_exec& exec, const char* label, operand<T> from, tile<T> to) {
  if (is_stored_by_rows(to)) {
    from = from.in(mode::transposed);
    to = to.transposed();
  }
  copy_in_order(exec, label, from, to, is_stored_by_rows(from.stored));
}
#else
/// From rows to columns through shared memory, a square of a warp's width at a time.
template <class T>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    transpose_kernel(operand<T> from, tile<T> to) {
  constexpr int warps = impl::cuda_tuning::block_threads / warp_size;
  constexpr int padded = warp_size + 1;
  __shared__ shared_array<T, warp_size * padded> square;
  const std::int64_t down = divide_up(to.rows, warp_size);
  const std::int64_t top = blockIdx.x % static_cast<unsigned>(down) * std::int64_t{warp_size};
  const std::int64_t left = blockIdx.x / static_cast<unsigned>(down) * std::int64_t{warp_size};
  const int lane = lane_id();
  const int warp = static_cast<int>(threadIdx.x) / warp_size;
#pragma unroll
  for (int k = 0; k < warp_size; k += warps) {
    square[(k + warp) * padded + lane] =
        from(smaller(top + k + warp, to.rows - 1), smaller(left + lane, to.cols - 1));
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < warp_size; k += warps) {
    if (top + lane < to.rows && left + k + warp < to.cols) {
      to(top + lane, left + k + warp) = square[lane * padded + k + warp];
    }
  }
}

template <class T>
void copy_operand(const cuda_exec& exec, const char* label, operand<T> from, tile<T> to) {
  const bool by_rows = is_stored_by_rows(to);
  if (by_rows == is_stored_by_rows(from.stored) || std::min(to.rows, to.cols) < warp_size / 2) {
    return copy_in_order(exec, label, from, to, by_rows);
  }
  launch(exec, label, transpose_kernel<T>,
         divide_up(to.rows, warp_size) * divide_up(to.cols, warp_size),
         by_rows ? from.in(mode::transposed) : from, by_rows ? to.transposed() : to);
}
#endif

}  // namespace kernels::impl::dense
