#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <kernels/core/array.hpp>

#include "core/message.hpp"
#include "core/parallel/element.hpp"
#include "core/parallel/warp_cuda.cuh"
#include "core/runtime/activity.hpp"
#include "core/runtime/calls_cuda.hpp"
#include "core/scalar.hpp"

namespace kernels::impl {

namespace cuda_tuning {
inline constexpr int block_threads = 256;
inline constexpr std::int64_t most_blocks_per_multiprocessor = 1024;
inline constexpr std::int64_t terms_per_block = std::int64_t{8} * block_threads;
inline constexpr std::int64_t most_partial_sums = 8192;
inline constexpr std::size_t largest_sum_bytes = 32;
}  // namespace cuda_tuning

struct launch_shape {
  std::int64_t blocks;
  int threads = cuda_tuning::block_threads;
  std::size_t shared_bytes = 0;
  std::int64_t block_rows = 1;  ///< gridDim.y
};

/// Launches a kernel on the instance, if it has any blocks.
template <class... Parameters, class... Arguments>
void launch(const cuda_exec& exec, const char* label, void (*kernel)(Parameters...),
            const launch_shape& shape, const Arguments&... arguments) {
  if (shape.blocks == 0 || shape.block_rows == 0) return;
  if (shape.blocks > INT32_MAX) {
    fail<size_error>(label, shape.blocks, " blocks are too many to launch");
  }
  const cuda_state& state = state_of(exec);
  const device_scope scope(state);
  const activity reported(event_kind::kernel, label, state);
  const dim3 grid(static_cast<unsigned>(shape.blocks), static_cast<unsigned>(shape.block_rows));
  if (state.only_records()) {
    recorded_launch& noted = state.record->add(reinterpret_cast<const void*>(kernel), grid,
                                               shape.threads, shape.shared_bytes);
    return (noted.add_argument<Parameters>(arguments), ...);
  }
  kernel<<<grid, shape.threads, shape.shared_bytes, state.stream>>>(arguments...);
  check_cuda(cudaGetLastError(), label);
}

template <class... Parameters, class... Arguments>
void launch(const cuda_exec& exec, const char* label, void (*kernel)(Parameters...),
            std::int64_t blocks, const Arguments&... arguments) {
  launch(exec, label, kernel, launch_shape{blocks}, arguments...);
}

inline std::int64_t blocks_for_threads(std::int64_t threads) {
  return divide_up(threads, cuda_tuning::block_threads);
}

inline std::int64_t blocks_for_warps(std::int64_t warps) {
  return divide_up(warps, cuda_tuning::block_threads / warp_size);
}

__device__ inline std::int64_t grid_threads() {
  return static_cast<std::int64_t>(gridDim.x) * cuda_tuning::block_threads;
}

template <class Element>
__global__ void for_each_kernel(std::int64_t n, Element element) {
  if (!prepare(element)) return;
#pragma unroll 1
  for (std::int64_t i = global_thread(); i < n; i += grid_threads()) element(i);
}

template <class Element>
void for_each(const cuda_exec& exec, const char* label, std::int64_t n, const Element& element) {
  const std::int64_t most_blocks = cuda_tuning::most_blocks_per_multiprocessor * exec.concurrency();
  launch(exec, label, for_each_kernel<Element>, std::min(blocks_for_threads(n), most_blocks), n,
         element);
}

/// The blocks that share one sum.
template <class Sum>
struct block_group {
  unsigned rank, size;
  Sum* partial;
  unsigned* blocks_done;
};

inline std::int64_t blocks_for_sum(std::int64_t n,
                                   std::int64_t most = cuda_tuning::most_partial_sums) {
  return std::clamp<std::int64_t>(divide_up(n, cuda_tuning::terms_per_block), 1, most);
}

/// Each block leaves a partial sum, and whichever is last adds them up in block order. So no block
/// waits for another, and the bits do not depend on which one is last. One thread calls `finish`.
template <class Sum, class Finish>
__device__ void sum_in_group(Sum sum, block_group<Sum> group, const Finish& finish) {
  constexpr int threads = cuda_tuning::block_threads;
  sum = block_sum<threads>(sum);

  if (group.size > 1) {
    bool is_last = false;
    if (threadIdx.x == 0) {
      group.partial[group.rank] = sum;
      __threadfence();
      is_last = atomicInc(group.blocks_done, group.size - 1) == group.size - 1;  // wraps back to 0
      __threadfence();
    }
    if (__syncthreads_or(is_last) == 0) return;
    sum = {};
    for (unsigned block = threadIdx.x; block < group.size; block += threads) {
      sum = sum + group.partial[block];
    }
    sum = block_sum<threads>(sum);
  }
  if (threadIdx.x == 0) finish(sum);
}

/// A sum that the host waits for is seldom in a solver's loop, and its terms are often long code.
template <class Element>
inline constexpr int unrolled_terms = 4;
template <class Element>
inline constexpr int unrolled_terms<keeping_sum<Element>> = 1;

template <class Element>
__global__ void __launch_bounds__(cuda_tuning::block_threads)
    reduce_kernel(std::int64_t n, Element element, sum_of<Element>* partial,
                  unsigned* blocks_done) {
  if (!prepare(element)) return;
  sum_of<Element> mine{};
#pragma unroll unrolled_terms < Element>
  for (std::int64_t i = global_thread(); i < n; i += grid_threads()) mine = mine + element(i);
  sum_in_group(mine, block_group<sum_of<Element>>{blockIdx.x, gridDim.x, partial, blocks_done},
               [&](const sum_of<Element>& sum) { element.finish(sum); });
}

inline constexpr std::size_t partial_sums_bytes =
    cuda_tuning::most_partial_sums * cuda_tuning::largest_sum_bytes;

template <class Element>
void launch_reduce(const cuda_exec& exec, const char* label, std::int64_t n, const Element& element,
                   std::byte* partial, unsigned* counter) {
  static_assert(sizeof(sum_of<Element>) <= cuda_tuning::largest_sum_bytes);
  launch(exec, label, reduce_kernel<Element>, blocks_for_sum(n), n, element,
         reinterpret_cast<sum_of<Element>*>(partial), counter);
}

template <>
class basic_reducer<cuda_exec> {
 public:
  basic_reducer(const cuda_exec& exec, std::int64_t most_terms)
      : partial_(exec, without_initializing, "partial sums",
                 blocks_for_sum(most_terms) * std::int64_t{cuda_tuning::largest_sum_bytes}),
        counter_(exec, "block counter", 1) {}
  std::size_t workspace_bytes() const {
    return static_cast<std::size_t>(partial_.size()) + sizeof(unsigned);
  }

  template <class Element>
  void run(const cuda_exec& exec, const char* label, std::int64_t n, const Element& element) {
    launch_reduce(exec, label, n, element, partial_.data(), counter_.data());
  }

 private:
  vector<std::byte, cuda_space> partial_;
  vector<unsigned, cuda_space> counter_;
};

template <class Element>
sum_of<Element> reduce(const cuda_exec& exec, const char* label, std::int64_t n,
                       const Element& element) {
  using sum = sum_of<Element>;
  const scratch_lease scratch(exec, partial_sums_bytes);
  auto* result = static_cast<sum*>(scratch.pinned(sizeof(sum)));
  launch_reduce(exec, label, n, keeping_sum<Element>{element, result}, scratch.data(),
                scratch.counters());
  exec.fence(label);
  return *result;
}

}  // namespace kernels::impl
