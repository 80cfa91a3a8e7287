// Small problems, each for one thread of the host or one warp of a GPU:
//
//   for_each_team(exec, label, count, bytes, work)   calls work(team, i, `bytes` of its own)
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "core/memory/temporary.hpp"
#include "core/parallel/launch.hpp"
#ifdef __CUDACC__
#include "core/parallel/team_cuda.cuh"
#endif

namespace kernels::impl {

/// How many lower threads of a team have voted yes, and how many in all.
struct tally {
  int before, total;
};

struct host_team : detail::lone_thread {
  static constexpr bool is_lone = true;
  KERNELS_HOST_DEVICE static tally vote(bool yes) { return {0, yes ? 1 : 0}; }
  template <class Sum>
  KERNELS_HOST_DEVICE static Sum sum(Sum own) {
    return own;
  }
};

template <class Work>
void for_each_team(const host_exec& exec, const char* label, std::int64_t count, std::int64_t bytes,
                   const Work& work) {
  constexpr std::int64_t cache_line = 64;
  const std::int64_t workers = std::min<std::int64_t>(exec.concurrency(), count);
  const std::int64_t stride = divide_up(bytes, cache_line) * cache_line;
  const std::int64_t batch =
      std::max<std::int64_t>(1, count / (std::int64_t{64} * exec.concurrency()));
  const temporary<std::byte, host_exec> memory(exec, label, workers * stride);
  std::atomic<std::int64_t> next = 0;
  run_tasks(exec, label, workers, schedule::even, [&](std::int64_t worker) {
    for (std::int64_t first = next.fetch_add(batch); first < count; first = next.fetch_add(batch)) {
      for (std::int64_t i = first; i < std::min(count, first + batch); ++i)
        work(host_team{}, i, memory.data() + worker * stride);
    }
  });
}

#ifdef __CUDACC__
namespace cuda_tuning {
/// More would leave a multiprocessor too few warps.
inline constexpr std::int64_t most_shared_bytes_per_warp = std::int64_t{24} << 10;
inline constexpr std::int64_t warps_per_multiprocessor = 16;
}  // namespace cuda_tuning

struct warp_team {
  int rank;
  static constexpr int size = warp_size;
  static constexpr bool is_lone = false;
  __device__ static tally vote(bool yes) {
    const unsigned votes = __ballot_sync(all_lanes, yes);
    return {__popc(votes & lower_lanes()), __popc(votes)};
  }
  __device__ static void sync() { __syncwarp(); }
  __device__ static bool go_on(bool has_work) { return has_work; }
  /// Every lane gets the same bits.
  template <class Sum>
  __device__ static Sum sum(Sum own) {
    __syncwarp();
    return from_lane(warp_sum(own), 0);
  }
};

template <class Work>
__global__ void __launch_bounds__(warp_size, cuda_tuning::warps_per_multiprocessor)
    for_each_team_kernel(std::int64_t count, std::int64_t bytes, std::byte* far_memory, Work work) {
  std::byte* const memory = far_memory == nullptr ? thread_team(warp_size, true).shared(0)
                                                  : far_memory + blockIdx.x * bytes;
#pragma unroll 1
  for (std::int64_t i = blockIdx.x; i < count; i += gridDim.x) {
    work(warp_team{lane_id()}, i, memory);
    __syncwarp();
  }
}

template <class Work>
void for_each_team(const cuda_exec& exec, const char* label, std::int64_t count, std::int64_t bytes,
                   const Work& work) {
  const bool is_near = bytes <= cuda_tuning::most_shared_bytes_per_warp;
  const std::int64_t blocks = std::min<std::int64_t>(
      count, is_near ? INT32_MAX : cuda_tuning::warps_per_multiprocessor * exec.concurrency());
  const temporary<std::byte, cuda_exec> far_memory(exec, label, is_near ? 0 : blocks * bytes);
  launch(exec, label, for_each_team_kernel<Work>,
         launch_shape{blocks, warp_size, static_cast<std::size_t>(is_near ? bytes : 0)}, count,
         bytes, is_near ? nullptr : far_memory.data(), work);
}
#endif

}  // namespace kernels::impl
