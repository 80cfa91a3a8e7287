#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/parallel/bundle_cuda.cuh"
#include "core/parallel/launch_cuda.cuh"
#include "dense/vector/column_operands.hpp"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int entries_in_flight = 4;
inline constexpr std::int64_t most_block_rows = 65535;
/// Four for each multiprocessor of an H100, and the same on any GPU or part, so that sums repeat.
inline constexpr std::int64_t most_blocks_for_column = 528;
/// Twice as many of terms that read one vector.
template <class Term>
inline constexpr int terms_in_flight = sizeof(Term) < 2 * sizeof(strided<int>) ? 8 : 4;
}  // namespace cuda_tuning

/// A block's or a warp's threads as a patch of a matrix. Both sides are powers of two.
struct thread_patch {
  int height, width, row_shift, col_shift;

  thread_patch(traversal order, std::int64_t threads) {
    const std::int64_t length = order.by_rows ? order.cols : order.rows;
    const unsigned along = std::bit_ceil(static_cast<unsigned>(std::min(length, threads)));
    height = static_cast<int>(order.by_rows ? threads / along : along);
    width = static_cast<int>(threads / height);
    row_shift = order.by_rows ? std::countr_zero(along) : 0;
    col_shift = order.by_rows ? 0 : std::countr_zero(along);
  }
  __device__ int row() const { return static_cast<int>(threadIdx.x >> row_shift) & (height - 1); }
  __device__ int col() const { return static_cast<int>(threadIdx.x >> col_shift) & (width - 1); }
};

template <class Term, class Inputs>
__device__ Term term_for(const Inputs& inputs, std::int64_t j) {
  return inputs.apply([j](const auto&... input) { return Term{column_of(input, j)...}; });
}

template <class Term, class Output, class Inputs>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    assign_kernel(std::int64_t rows, std::int64_t cols, thread_patch patch, Output output,
                  const __grid_constant__ Inputs inputs) {
  constexpr int batch = cuda_tuning::entries_in_flight;
  const std::int64_t height = std::int64_t{patch.height} * batch;
#pragma unroll 1
  for (std::int64_t j = blockIdx.y * patch.width + patch.col(); j < cols;
       j += std::int64_t{gridDim.y} * patch.width) {
    const Term term = term_for<Term>(inputs, j);
    const auto column = column_of(output, j);
#pragma unroll 1
    for (std::int64_t top = blockIdx.x * height + patch.row(); top < rows;
         top += gridDim.x * height) {
      asm("" : "+l"(top));  // or each operand gets `batch` running pointers, at twice the registers
      // All loads come before the first store, which might alias them.
      term_of<Term> values[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::int64_t i = top + std::int64_t{k} * patch.height;
        values[k] = term(i < rows ? i : top);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const std::int64_t i = top + std::int64_t{k} * patch.height;
        if (i < rows) store(column, i, values[k]);
      }
    }
  }
}

template <class Term, class Output, class... Inputs>
void assign_columns(const cuda_exec& exec, const char* label, traversal order, const Output& output,
                    const Inputs&... inputs) {
  using namespace cuda_tuning;
  using namespace impl::cuda_tuning;
  const thread_patch patch({divide_up(order.rows, entries_in_flight), order.cols, order.by_rows},
                           block_threads);
  const launch_shape shape{
      .blocks = std::min(divide_up(order.rows, std::int64_t{patch.height} * entries_in_flight),
                         most_blocks_per_multiprocessor * exec.concurrency()),
      .block_rows = std::min(divide_up(order.cols, patch.width), most_block_rows)};
  launch(exec, label, assign_kernel<Term, Output, bundle_of<Inputs...>>, shape, order.rows,
         order.cols, patch, output, bundled(inputs...));
}

/// One thread's share of a sum: the terms top, top + step, … below `rows`.
template <class Term>
__device__ sum_of<Term> sum_every(const Term& term, std::int64_t top, std::int64_t step,
                                  std::int64_t rows) {
  constexpr int batch = cuda_tuning::terms_in_flight<Term>;
  sum_of<Term> mine{};
  term_of<Term> terms[batch];
#pragma unroll 1
  for (; top + (batch - 1) * step < rows; top += batch * step) {
#pragma unroll
    for (int k = 0; k < batch; ++k) terms[k] = term(top + k * step);
#pragma unroll
    for (const auto& next : terms) mine = mine + next;
  }
  if (top < rows) {
    // Loads that are clamped, not skipped, go out together.
#pragma unroll
    for (int k = 0; k < batch - 1; ++k)
      terms[k] = term(top + k * step < rows ? top + k * step : top);
#pragma unroll
    for (int k = 0; k < batch - 1; ++k) {
      if (top + k * step < rows) mine = mine + terms[k];
    }
  }
  return mine;
}

/// Blocks that start together take the same rows, so what their columns share is read once.
template <class Term, class Output, class Inputs>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads,
                                  sizeof(sum_of<Term>) <= 32 ? 4 : 2)
    reduce_columns_kernel(std::int64_t rows, std::int64_t first_column, sum_of<Term>* partial,
                          unsigned* counters, Output output,
                          const __grid_constant__ Inputs inputs) {
  constexpr int threads = impl::cuda_tuning::block_threads;
  const std::int64_t j = first_column + blockIdx.x;
  const block_group<sum_of<Term>> group{
      blockIdx.y, gridDim.y, partial + std::size_t{blockIdx.x} * gridDim.y, counters + blockIdx.x};
  const sum_of<Term> mine = sum_every(term_for<Term>(inputs, j), blockIdx.y * threads + threadIdx.x,
                                      std::int64_t{gridDim.y} * threads, rows);
  sum_in_group(mine, group, [&](const sum_of<Term>& sum) { output.store(j, sum); });
}

template <class Term, class Output, class... Inputs>
void reduce_columns(const cuda_exec& exec, const char* label, std::int64_t rows, std::int64_t cols,
                    const Output& output, const Inputs&... inputs) {
  using sum = sum_of<Term>;
  if (cols == 0) return;
  constexpr bool shares_blocks = requires { Term::is_one_product; };
  const std::int64_t down =
      blocks_for_sum(rows, cuda_tuning::most_blocks_for_column / (shares_blocks ? cols : 1));
  const std::int64_t at_once =
      std::min<std::int64_t>(cols, down == 1 ? INT32_MAX : scratch_lease::counter_count);
  const scratch_lease scratch(exec, (down == 1 ? 1 : at_once * down) * sizeof(sum));
  for (std::int64_t first = 0; first < cols; first += at_once) {
    launch(exec, label, reduce_columns_kernel<Term, Output, bundle_of<Inputs...>>,
           launch_shape{.blocks = std::min(at_once, cols - first), .block_rows = down}, rows, first,
           reinterpret_cast<sum*>(scratch.data()), scratch.counters(), output, bundled(inputs...));
  }
}

}  // namespace kernels::impl::dense
