// The threads that share one piece of work: a power of two of them, within a warp or as a whole
// block.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/parallel/launch_cuda.cuh"

namespace kernels::impl {

namespace cuda_tuning {
inline constexpr int small_teams_block_threads = 128;
}  // namespace cuda_tuning

/// The teams of one warp keep in step, so all their threads must reach each call that says so.
struct thread_team {
  int size, rank, index_in_block = 0;
  bool is_block;

  __device__ thread_team(int threads, bool whole_block)
      : size(threads), rank(static_cast<int>(threadIdx.x) & (threads - 1)), is_block(whole_block) {
    if (!whole_block) index_in_block = static_cast<int>(threadIdx.x) >> (__ffs(threads) - 1);
  }

  __device__ std::int64_t index() const {
    return is_block ? blockIdx.x
                    : std::int64_t{blockIdx.x} * (blockDim.x >> (__ffs(size) - 1)) + index_in_block;
  }

  /// Its part of the launch's dynamic shared memory.
  __device__ std::byte* shared(int bytes) const {
    extern __shared__ uint4 team_memory[];
    return reinterpret_cast<std::byte*>(team_memory) +
           static_cast<unsigned>(index_in_block * bytes);
  }

  /// In step.
  __device__ void sync() const {
    if (is_block) {
      __syncthreads();
    } else {
      __syncwarp();
    }
  }

  /// In step: whether this team goes on, or one that keeps in step with it.
  __device__ bool any_goes_on(bool goes_on) const {
    return is_block ? goes_on : __any_sync(all_lanes, goes_on) != 0;
  }
};

/// In step: a merge sort of distinct, unsigned keys in shared memory. Returns which of the two
/// arrays has them.
template <class Key>
__device__ Key* sort_in_team(const thread_team& team, Key* keys, Key* spare, int count) {
  const int each = ((count + team.size - 1) >> (__ffs(team.size) - 1)) | 1;  // odd, for the banks
  const int begin = smaller(count, team.rank * each), end = smaller(count, begin + each);
  for (int i = begin; i < end; ++i) {
    const Key key = keys[i];
    int place = begin;
    for (int j = begin; j < end; ++j) place += keys[j] < key ? 1 : 0;
    spare[place] = key;
  }
  team.sync();
  for (int threads = 1; threads < team.size; threads *= 2) {
    Key* const from = spare;
    spare = keys;
    keys = from;
    const int first = smaller(count, (team.rank & -(2 * threads)) * each);
    const int middle = smaller(count, first + threads * each),
              last = smaller(count, middle + threads * each);
    // How far into the left run the merge has come when it reaches this thread's part.
    int left = larger(first, begin - (last - middle));
    for (int high = smaller(begin, middle); left < high;) {
      const int probe = (left + high) / 2;
      if (from[probe] < from[middle + begin - probe - 1]) {
        left = probe + 1;
      } else {
        high = probe;
      }
    }
    int right = middle + begin - left;
    constexpr Key beyond = ~Key{0};
    Key left_key = left < middle ? from[left] : beyond,
        right_key = right < last ? from[right] : beyond;
    for (int i = begin; i < end; ++i) {
      const bool takes_left = left_key < right_key;
      spare[i] = takes_left ? left_key : right_key;
      const int next = takes_left ? ++left : ++right;
      const Key key = next < (takes_left ? middle : last) ? from[next] : beyond;
      left_key = takes_left ? key : left_key;
      right_key = takes_left ? right_key : key;
    }
    team.sync();
  }
  return spare;
}

inline launch_shape shape_for_teams(std::int64_t teams, int size, std::size_t shared_bytes_each) {
  constexpr std::size_t granted_by_every_gpu = std::size_t{63} << 10;
  int threads = size > warp_size ? size : cuda_tuning::small_teams_block_threads;
  while (threads > std::max(size, warp_size) &&
         shared_bytes_each * static_cast<std::size_t>(threads / size) > granted_by_every_gpu) {
    threads /= 2;
  }
  const int per_block = threads / size;
  return {divide_up(teams, per_block), threads,
          shared_bytes_each * static_cast<std::size_t>(per_block)};
}

template <class Count>
struct counts_before {
  Count before, total;
};

/// The sum of the counts of the warp's lower lanes, and of all.
template <class Count>
__device__ counts_before<Count> warp_scan(Count count) {
  Count sum = count;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const Count lower = __shfl_up_sync(all_lanes, sum, distance);
    if (lane_id() >= distance) sum += lower;
  }
  return {sum - count, from_lane(sum, warp_size - 1)};
}

/// The same for a block's threads. It starts with a barrier.
template <class Count>
__device__ counts_before<Count> block_scan(Count count) {
  __shared__ Count warp_totals[warp_size];
  const int warp = static_cast<int>(threadIdx.x / warp_size);
  const Count in_warp = warp_scan(count).before;
  __syncthreads();
  if (lane_id() == warp_size - 1) warp_totals[warp] = in_warp + count;
  __syncthreads();
  const counts_before<Count> warps = warp_scan<Count>(
      lane_id() < static_cast<int>(blockDim.x / warp_size) ? warp_totals[lane_id()] : 0);
  return {from_lane(warps.before, warp) + in_warp, warps.total};
}

/// In step: how many lower threads of the team count, and how many in all.
__device__ inline counts_before<int> count_in_team(const thread_team& team, bool counts) {
  if (team.is_block) return block_scan(counts ? 1 : 0);
  const unsigned votes = __ballot_sync(all_lanes, counts) >> (lane_id() - team.rank) &
                         (all_lanes >> (warp_size - team.size));
  return {__popc(votes & ((1U << team.rank) - 1)), __popc(votes)};
}

/// The most shared memory that a block can be granted, less room for what kernels declare.
inline int most_shared_bytes(const cuda_exec& exec) {
  int bytes = 0;
  check_cuda(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, exec.device()),
             "shared memory");
  return bytes - 1024;
}

inline std::int64_t l2_cache_bytes(const cuda_exec& exec) {
  int bytes = 0;
  check_cuda(cudaDeviceGetAttribute(&bytes, cudaDevAttrL2CacheSize, exec.device()), "L2 cache");
  return bytes;
}

/// As `launch`, for a kernel that may need more shared memory than a block has by default.
template <class... Parameters, class... Arguments>
void launch_roomy(const cuda_exec& exec, const char* label, void (*kernel)(Parameters...),
                  const launch_shape& shape, const Arguments&... arguments) {
  constexpr std::size_t granted_unasked = std::size_t{47} << 10;
  if (shape.shared_bytes > granted_unasked) {
    const device_scope scope(exec);
    // Always the same limit, since host threads may race to set it.
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    most_shared_bytes(exec)),
               label);
  }
  launch(exec, label, kernel, shape, arguments...);
}

}  // namespace kernels::impl
