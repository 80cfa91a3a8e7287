// Products in double whose right factors have 17 to 32 rows and columns: batches, and V·S as a
// batch of one. A block shares a right factor. Each warp takes 16 rows of the left one from global
// memory straight to the tensor cores.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/parallel/launch_cuda.cuh"
#include "dense/batched/routines.hpp"
#include "dense/tiles/tensor_cores_cuda.cuh"
#include "dense/vector/column_operands.hpp"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int most_tensor_warps = 4;
}  // namespace cuda_tuning

inline constexpr int largest_tensor_order = 32;

/// A template only so that it is compiled where it is used.
template <class T>
__global__ void __launch_bounds__(cuda_tuning::most_tensor_warps* warp_size, 5)
    tensor_gemm_kernel(unsigned blocks_per_member, T alpha, T beta, batch_operand<const T> a,
                       batch_operand<const T> b, bool b_is_by_rows, batch_operand<T> c) {
  using fragment = tensor_fragment;
  constexpr int order = largest_tensor_order;
  constexpr int steps = order / fragment::depth;
  constexpr int stride = order + fragment::depth;  // a fragment's entries lie in separate banks
  __shared__ T right[order * stride];
  const auto depth = static_cast<int>(b.first.rows);
  const auto cols = static_cast<int>(b.first.cols);
  const auto warps = static_cast<int>(blockDim.x) / warp_size;
  const auto warp = static_cast<int>(threadIdx.x) / warp_size;
  const unsigned member = blockIdx.x / blocks_per_member;
  const std::int64_t top =
      (std::int64_t{blockIdx.x % blocks_per_member} * warps + warp) * fragment::height;
  const auto rows = static_cast<int>(smaller<std::int64_t>(a.first.rows - top, fragment::height));

  T left[2][steps];
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int i = fragment::row(2 * half);
    const T* entry = &a.member(member)(top + i, fragment::step());
#pragma unroll
    for (int s = 0; s < steps; ++s, entry += fragment::depth * a.first.col_stride)
      left[half][s] = i < rows && s * fragment::depth + fragment::step() < depth ? *entry : 0;
  }
  const tile<const T> lines = b_is_by_rows ? b.member(member).transposed() : b.member(member);
  const T* far = &lines(lane_id(), warp);
  const int length = lane_id() < lines.rows ? static_cast<int>(lines.cols) : 0;
#pragma unroll 4
  for (int line = warp; line < order; line += warps, far += warps * lines.col_stride) {
    T* const near = right + (b_is_by_rows ? lane_id() * stride + line : line * stride + lane_id());
    if (line < length) {
      __pipeline_memcpy_async(near, far, sizeof(T));
    } else {
      *near = 0;
    }
  }
  await_staged();

  T* corner = &c.member(member)(top + fragment::row(0), fragment::col(0));
#pragma unroll 1
  for (int first = 0; first < cols;
       first += fragment::width, corner += fragment::width * c.first.col_stride) {
    const auto is_inside = [&](int e) {
      return fragment::row(e) < rows && first + fragment::col(e) < cols;
    };
    const auto entry = [&](int e) -> T& {
      return corner[e / 2 * 8 * c.first.row_stride + e % 2 * c.first.col_stride];
    };
    T old[fragment::size];
    T sums[fragment::size] = {};
#pragma unroll
    for (int e = 0; e < fragment::size; ++e) old[e] = beta != 0 && is_inside(e) ? entry(e) : 0;
    const T* const column = right + (first + fragment::line()) * stride + fragment::step();
#pragma unroll
    for (std::size_t s = 0; s < steps; ++s)
      fragment::add(sums, left[0][s], left[1][s], column[s * fragment::depth]);
#pragma unroll
    for (int e = 0; e < fragment::size; ++e) {
      if (is_inside(e)) entry(e) = combine(alpha, sums[e], beta, old[e]);
    }
  }
}

/// Returns false for other types and shapes.
template <class T>
bool multiply_on_tensor_cores(const cuda_exec& exec, const char* label, std::int64_t count, T alpha,
                              T beta, const batch_operand<const T>& a,
                              const batch_operand<const T>& b, const batch_operand<T>& c) {
  using namespace cuda_tuning;
  if constexpr (std::is_same_v<T, double>) {
    if (std::min({a.first.rows, b.first.rows, b.first.cols}) > most_columns_without_tensor_cores &&
        std::max(b.first.rows, b.first.cols) <= largest_tensor_order) {
      const std::int64_t fragments = divide_up(a.first.rows, tensor_fragment::height);
      const auto warps = static_cast<int>(std::min<std::int64_t>(fragments, most_tensor_warps));
      const std::int64_t blocks = divide_up(fragments, warps);
      launch(exec, label, tensor_gemm_kernel<T>, launch_shape{count * blocks, warps * warp_size},
             static_cast<unsigned>(blocks), alpha, beta, a, b, is_stored_by_rows(b.first), c);
      return true;
    }
  }
  return false;
}

}  // namespace kernels::impl::dense
