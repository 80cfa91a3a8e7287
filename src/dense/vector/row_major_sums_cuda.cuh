// Sums over the columns of row-major matrices. Neighbouring threads take neighbouring columns, so
// that loads are coalesced. Each still has the terms of one thread of `reduce_columns_kernel`, and
// their sums meet in the same tree, so a column gives the same bits in any layout.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "dense/vector/columns_cuda.cuh"

namespace kernels::impl::dense {

namespace cuda_tuning {
/// Of a block, which has at least 32 threads for each.
inline constexpr int most_patch_columns = 16;
/// On a multiprocessor, as many as the registers allow. Before Ampere it holds only two.
template <class Term>
inline constexpr int least_patch_blocks =
#if __CUDA_ARCH__ >= 800
    sizeof(term_of<Term>) <= 8 ? 3 :
#endif
    sizeof(sum_of<Term>) <= 32 ? 2
                               : 1;
/// Fewer entries do not repay a second launch.
inline constexpr std::int64_t least_row_major_entries = 1 << 15;
/// Bounds the scratch space.
inline constexpr std::int64_t most_warp_sums = 1 << 19;
}  // namespace cuda_tuning

/// Leaves, for each column, the sum of each warp that `reduce_columns_kernel` would have.
template <class Term, class Inputs>
__global__ void __launch_bounds__(cuda_tuning::most_patch_columns* warp_size,
                                  cuda_tuning::least_patch_blocks<Term>)
    warp_sums_kernel(std::int64_t rows, std::int64_t first_column, int cols, thread_patch patch,
                     sum_of<Term>* warp_sums, const __grid_constant__ Inputs inputs) {
  __shared__ shared_array<sum_of<Term>, cuda_tuning::most_patch_columns * warp_size> by_columns;
  const int left = static_cast<int>(blockIdx.x) * patch.width;
  const int top = static_cast<int>(blockIdx.y) * patch.height;
  const int step = static_cast<int>(gridDim.y) * patch.height;
  by_columns[patch.col() * patch.height + patch.row()] =
      sum_every(term_for<Term>(inputs, first_column + smaller(left + patch.col(), cols - 1)),
                top + patch.row(), step, rows);
  __syncthreads();
  const auto thread = static_cast<int>(threadIdx.x);
  const sum_of<Term> sum = warp_sum(by_columns[thread]);
  const int j = left + thread / patch.height;
  if (lane_id() == 0 && j < cols)
    warp_sums[(j * step + top + thread % patch.height) / warp_size] = sum;
}

/// A block for each column.
template <class Sum, class Output>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    add_warp_sums_kernel(const Sum* warp_sums, int blocks, std::int64_t first_column,
                         Output output) {
  constexpr int threads = impl::cuda_tuning::block_threads;
  static_assert(threads == 8 * warp_size);
  Sum sum{};
#pragma unroll 1
  for (auto block = static_cast<int>(threadIdx.x); block < blocks; block += threads) {
    const Sum* const s = warp_sums + (blockIdx.x * blocks + block) * 8;
    sum = sum + (((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7])));  // block_sum's
  }
  sum = block_sum<threads>(sum);
  if (threadIdx.x == 0) output.store(first_column + blockIdx.x, sum);
}

template <class Term, class Output, class... Inputs>
void reduce_columns(const cuda_exec& exec, const char* label, traversal order, const Output& output,
                    const Inputs&... inputs) {
  using namespace cuda_tuning;
  using impl::cuda_tuning::block_threads;
  using sum = sum_of<Term>;
  const auto [rows, cols, by_rows] = order;
  if (!by_rows || rows < block_threads || rows * cols < least_row_major_entries)
    return reduce_columns<Term>(exec, label, rows, cols, output, inputs...);

  const std::int64_t down = blocks_for_sum(rows, most_blocks_for_column);
  const std::int64_t warps = down * (block_threads / warp_size);
  const auto at_once =
      std::min<std::int64_t>(cols, std::bit_floor(static_cast<unsigned>(most_warp_sums / warps)));
  const auto width = static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(cols, most_patch_columns))));
  const int threads = std::max(block_threads, width * warp_size);
  const thread_patch patch({rows, width, true}, threads);
  const scratch_lease scratch(exec, at_once * warps * sizeof(sum));
  auto* const warp_sums = reinterpret_cast<sum*>(scratch.data());
  for (std::int64_t first = 0; first < cols; first += at_once) {
    const std::int64_t count = std::min(at_once, cols - first);
    launch(exec, label, warp_sums_kernel<Term, bundle_of<Inputs...>>,
           launch_shape{.blocks = divide_up(count, width),
                        .threads = threads,
                        .block_rows = warps * warp_size / patch.height},
           rows, first, static_cast<int>(count), patch, warp_sums, bundled(inputs...));
    launch(exec, label, add_warp_sums_kernel<sum, Output>, count, warp_sums, static_cast<int>(down),
           first, output);
  }
}

}  // namespace kernels::impl::dense
