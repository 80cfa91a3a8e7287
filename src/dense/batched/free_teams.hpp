// A team for each member, which takes its own path and has a workspace of its own. Unlike
// `run_batch`, this leaves the members where they lie.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "core/memory/temporary.hpp"
#include "core/parallel/launch.hpp"
#include "dense/batched/routines.hpp"
#ifdef __CUDACC__
#include "dense/tiles/staging_cuda.cuh"
#endif

namespace kernels::impl::dense {

struct member_needs {
  std::int64_t entries;        ///< that it reads and writes
  std::int64_t lanes;          ///< the least that serve it well
  std::int64_t workspace = 0;  ///< in scalars
};

#ifdef __CUDACC__

namespace cuda_tuning {
inline constexpr int free_team_threads = 64;
/// A team grows until a warp's workspaces fit this, so that 14 warps share a multiprocessor.
inline constexpr std::int64_t usual_warp_workspace_bytes = 16 << 10;
inline constexpr std::int64_t most_block_workspace_bytes = 48 << 10;
/// For workspaces that are too large for shared memory.
inline constexpr std::int64_t far_workspace_bytes = 16 << 20;
}  // namespace cuda_tuning

/// Neighbouring lanes that wait only for each other.
struct free_team {
  int rank, size;
  unsigned lanes;

  __device__ explicit free_team(int count)
      : rank(lane_id() & (count - 1)),
        size(count),
        lanes(all_lanes >> (warp_size - count) << (lane_id() - rank)) {}
  __device__ void sync() const {
    if (size > 1) __syncwarp(lanes);
  }
  __device__ bool go_on(bool has_work) const { return has_work; }
};

template <class T, class Routine>
__global__ void __launch_bounds__(cuda_tuning::free_team_threads)
    free_teams_kernel(batch_run run, int team_shift, T* far, std::int64_t workspace,
                      Routine routine) {
  const free_team team(1 << team_shift);
  const std::int64_t slot = global_thread() >> team_shift;
  const std::int64_t slots = std::int64_t{gridDim.x} * (blockDim.x >> team_shift);
  T* const mine = far != nullptr ? far + slot * workspace
                                 : reinterpret_cast<T*>(shared_bytes()) +
                                       (threadIdx.x >> team_shift) * workspace;
#pragma unroll 1
  for (std::int64_t k = slot; k < run.count; k += slots) {
    const member_status status = routine(team, k, mine);
    if (team.rank == 0) run.status[k] = status;
    team.sync();
  }
}

/// Calls routine(team, member, workspace).
template <class T, class Routine>
void run_free_teams(const cuda_exec& exec, const char* label, batch_run run, member_needs needs,
                    const Routine& routine) {
  using namespace cuda_tuning;
  // An odd size keeps the teams of a warp in separate banks.
  const std::int64_t workspace = needs.workspace == 0 ? 0 : needs.workspace | 1;
  const std::int64_t bytes = workspace * std::int64_t{sizeof(T)};
  const std::int64_t wanted =
      std::max(needs.lanes, divide_up(warp_size * bytes, usual_warp_workspace_bytes));
  const auto size = static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(wanted, 1, warp_size))));
  const int threads =
      free_team_threads / size * bytes > most_block_workspace_bytes ? warp_size : free_team_threads;
  const bool is_far = bytes > most_block_workspace_bytes;
  const std::int64_t blocks = std::min(divide_up(run.count, threads / size),
                                       is_far ? divide_up(far_workspace_bytes, bytes) : INT32_MAX);
  const temporary<T, cuda_exec> far(exec, label, is_far ? blocks * workspace : 0);
  launch(
      exec, label, free_teams_kernel<T, Routine>,
      launch_shape{blocks, threads, static_cast<std::size_t>(is_far ? 0 : threads / size * bytes)},
      run, std::countr_zero(static_cast<unsigned>(size)), is_far ? far.data() : nullptr, workspace,
      routine);
}

#else

using free_team = detail::lone_thread;

template <class T, class Routine>
void run_free_teams(const host_exec& exec, const char* label, batch_run run, member_needs needs,
                    const Routine& routine) {
  constexpr std::int64_t apart = 32;  // so that two threads share no cache line
  const std::int64_t least = divide_up(impl::host_tuning::elements_per_task, needs.entries + 1);
  const std::int64_t size = std::max(least, divide_up(run.count, exec.concurrency()));
  const std::int64_t tasks = divide_up(run.count, size);
  const std::int64_t workspace = needs.workspace == 0 ? 0 : needs.workspace + apart;
  const temporary<T, host_exec> all(exec, label, tasks * workspace);
  run_tasks(exec, label, tasks, schedule::even, [&](std::int64_t task) {
    for (std::int64_t k = task * size; k < std::min(run.count, (task + 1) * size); ++k)
      run.status[k] = routine(free_team{}, k, all.data() + task * workspace);
  });
}

#endif

}  // namespace kernels::impl::dense
