// The GPU half of parallel.hpp.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <kernels/core/detail/inline_entries.hpp>

#if KERNELS_HAS_CUDA && defined(__CUDACC__)

#include <cub/block/block_reduce.cuh>

namespace kernels::detail {

inline constexpr int inline_block_threads = 256;

__device__ inline std::int64_t threads_in_grid() {
  return std::int64_t{gridDim.x} * inline_block_threads;
}
__device__ inline std::int64_t threads_before_block() {
  return std::int64_t{blockIdx.x} * inline_block_threads;
}

template <class Body>
__global__ void __launch_bounds__(inline_block_threads)
    parallel_for_kernel(std::int64_t n, Body body) {
  const Body& visit = body;
  for (std::int64_t i = threads_before_block() + threadIdx.x; i < n; i += threads_in_grid())
    visit(i);
}

/// Leaves one result for each block. A grid of one block is the last, and brings in `start`.
template <class Term, class T, class Combine>
__global__ void __launch_bounds__(inline_block_threads)
    parallel_reduce_kernel(std::int64_t n, Term term, T start, Combine combine, T* results) {
  using block_reduce = CUB_NS_QUALIFIER::BlockReduce<T, inline_block_threads>;
  __shared__ typename block_reduce::TempStorage storage;
  T value = start;
  if (n > 0) {
    const std::int64_t rest = n - threads_before_block();
    std::int64_t i = threads_before_block() + threadIdx.x;
    if (i < n) value = static_cast<T>(term(i));
    while ((i += threads_in_grid()) < n) value = combine(value, static_cast<T>(term(i)));
    const int busy_threads =
        rest < inline_block_threads ? static_cast<int>(rest) : inline_block_threads;
    value = block_reduce(storage).Reduce(value, combine, busy_threads);
    if (threadIdx.x == 0 && gridDim.x == 1) value = combine(start, value);
  }
  if (threadIdx.x == 0) results[blockIdx.x] = value;
}

template <class T>
struct read_entry {
  const T* data;
  __device__ T operator()(std::int64_t i) const { return data[i]; }
};

template <>
struct backend<cuda_exec> {
  template <class Body>
  static void for_each(const cuda_exec& exec, std::string_view label, std::int64_t n,
                       const Body& body) {
    constexpr std::int64_t most_per_multiprocessor = 1024;
    const std::int64_t blocks = blocks_for(n, 1, most_per_multiprocessor * exec.concurrency());
    run(exec, label, 0, nullptr, 0, [&](void* /*scratch*/, void* /*result*/) {
      return launch(exec, parallel_for_kernel<Body>, blocks, n, body);
    });
  }

  template <class Term, class T, class Combine>
  static T reduce(const cuda_exec& exec, std::string_view label, std::int64_t n, const Term& term,
                  const T& start, const Combine& combine) {
    T result = start;
    reduce_to(exec, label, n, term, start, combine, static_cast<T*>(nullptr), &result);
    return result;
  }

  template <class Term, class T, class Combine>
  static void reduce_into(const cuda_exec& exec, std::string_view label, std::int64_t n,
                          const Term& term, const T& start, const Combine& combine, T* result) {
    reduce_to(exec, label, n, term, start, combine, result, nullptr);
  }

 private:
  static std::int64_t blocks_for(std::int64_t n, std::int64_t per_thread, std::int64_t most) {
    return std::min((n - 1) / (per_thread * inline_block_threads) + 1, most);
  }

  /// The grid follows n alone, not the instance, so that every partition gives the same bits.
  template <class Term, class T, class Combine>
  static void reduce_to(const cuda_exec& exec, std::string_view label, std::int64_t n,
                        const Term& term, const T& start, const Combine& combine, T* on_device,
                        void* on_host) {
    static_assert(alignof(T) <= 16, "on a GPU the result may be aligned to at most 16 bytes");
    constexpr std::int64_t terms_per_thread = 4;
    constexpr std::int64_t most_blocks = 4096;
    const std::int64_t blocks = blocks_for(n, terms_per_thread, most_blocks);
    run(exec, label, most_blocks * sizeof(T), on_host, sizeof(T), [&](void* scratch, void* pinned) {
      T* const result = on_host == nullptr ? on_device : static_cast<T*>(pinned);
      T* const partial = blocks == 1 ? result : static_cast<T*>(scratch);
      const cudaError_t status = launch(exec, parallel_reduce_kernel<Term, T, Combine>, blocks, n,
                                        term, start, combine, partial);
      if (status != cudaSuccess || blocks == 1) return status;
      return launch(exec, parallel_reduce_kernel<read_entry<T>, T, Combine>, 1, blocks,
                    read_entry<T>{partial}, start, combine, result);
    });
  }

  /// Unlike <<<>>>, it returns its own status, and leaves the caller's last error alone.
  template <class... Parameters, class... Arguments>
  static cudaError_t launch(const cuda_exec& exec, void (*kernel)(Parameters...),
                            std::int64_t blocks, const Arguments&... arguments) {
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(inline_block_threads);
    config.stream = exec.stream();
    return cudaLaunchKernelEx(&config, kernel, arguments...);
  }

  template <class Launch>
  static void run(const cuda_exec& exec, std::string_view label, std::size_t scratch_bytes,
                  void* result_on_host, std::size_t result_bytes, const Launch& launches) {
    const auto call = [](const void* context, void* scratch, void* result) {
      return static_cast<int>((*static_cast<const Launch*>(context))(scratch, result));
    };
    run_on_device(exec, {label, call, &launches, scratch_bytes, result_on_host, result_bytes});
  }
};

}  // namespace kernels::detail

#else

namespace kernels::detail {

template <class Exec>
struct backend {
  static_assert(sizeof(Exec) == 0,
                "your own kernels run on a host_exec, or on a cuda_exec if this file is compiled "
                "with nvcc --extended-lambda");
};

}  // namespace kernels::detail

#endif
