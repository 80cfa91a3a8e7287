// Batched products on a GPU: members in shared memory, and 4 × 4 entries of C for each thread.
#pragma once

#include <algorithm>
#include <cstdint>

#include "dense/batched/batched_cuda.cuh"
#include "dense/batched/tensor_gemm_cuda.cuh"
#include "dense/tiles/registers_cuda.cuh"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int usual_product_bytes = 18 << 10;
}  // namespace cuda_tuning

/// `at` holds Aᵀ. C takes the place of the other two once they have been multiplied.
template <class T>
__global__ void __launch_bounds__(cuda_tuning::batch_threads)
    batched_gemm_kernel(std::int64_t total, int members, tiling shape, T alpha, T beta,
                        staged_operand<const T> at, staged_operand<const T> b,
                        staged_operand<T> c) {
  const std::int64_t first = std::int64_t{blockIdx.x} * members;
  const auto count = static_cast<int>(smaller<std::int64_t>(members, total - first));
  at.load(first, count);
  b.load(first, count);
  await_staged();
  register_tile<T, register_tile_width> mine(shape);
  const bool has_work = mine.group < count;
  if (has_work) {
    mine.add(shape, at.member(mine.group).data, b.member(mine.group).data, b.col_stride, b.rows, 1);
  }
  __syncthreads();
  if (c.is_read) {
    c.load(first, count);
    await_staged();
  }
  if (has_work) {
    const tile<T, int> result = c.member(mine.group);
    mine.for_each(shape, [&](int i, int j, T sum) {
      result(i, j) = combine(alpha, sum, beta, result(i, j));
    });
  }
  __syncthreads();
  c.store(first, count);
}

/// Returns false if a member is too large, which none of order 32 is.
template <class T>
bool multiply_staged(const cuda_exec& exec, const char* label, std::int64_t count,
                     const gemm_routine<T>& product, const batch_operand<const T>& a,
                     const batch_operand<const T>& b, batch_operand<T> c) {
  using namespace cuda_tuning;
  const batch_operand<const T> at = a.transposed_if(true);
  const member_layout layouts[] = {
      {at.first, warp_size}, {b.first, warp_size}, {c.first, warp_size}};
  const std::int64_t member_bytes =
      std::max(layouts[0].elements + layouts[1].elements, layouts[2].elements) * sizeof(T);
  const std::int64_t down = divide_up(c.first.rows, register_tile_width);
  const std::int64_t across = divide_up(c.first.cols, register_tile_width);
  const std::int64_t tiles = down * across;
  constexpr std::int64_t padding = 32;
  const int threads = batch_threads;
  if (tiles > threads || b.first.rows > detail::longest_running_sum ||
      member_bytes + padding > most_batch_bytes)
    return false;
  const auto members = static_cast<int>(
      std::clamp<std::int64_t>(usual_product_bytes / member_bytes, 1, threads / tiles));
  int input_bytes = 0;
  int output_bytes = 0;
  c.is_read = product.beta != T{};
  const staged_operand<const T> left(at, layouts[0], members, threads, input_bytes);
  const staged_operand<const T> right(b, layouts[1], members, threads, input_bytes);
  const staged_operand<T> result(c, layouts[2], members, threads, output_bytes);
  launch(
      exec, label, batched_gemm_kernel<T>,
      launch_shape{divide_up(count, members), threads,
                   static_cast<std::size_t>(std::max(input_bytes, output_bytes))},
      count, members,
      tiling(c.first.rows, c.first.cols, down, across, product.conjugates_a, product.conjugates_b),
      product.alpha, product.beta, left, right, result);
  return true;
}

template <class T>
void multiply_batch(const cuda_exec& exec, const char* label, std::int64_t count,
                    const gemm_routine<T>& product, const batch_operand<const T>& a,
                    const batch_operand<const T>& b, const batch_operand<T>& c) {
  if (multiply_on_tensor_cores(exec, label, count, product.alpha, product.beta, a, b, c)) return;
  if (multiply_staged(exec, label, count, product, a, b, c)) return;
  run_in_place(exec, label, {count, {}}, warp_size, product, a, b, c);
}

}  // namespace kernels::impl::dense
