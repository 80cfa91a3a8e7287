// Work on the rows of a sparse matrix, each for one thread of the host or some lanes of a warp:
//
//   for_each_row(exec, label, rows, lanes, work)   calls work(team, row)
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/parallel/teams.hpp"

namespace kernels::impl {

inline constexpr int most_row_lanes = 32;

/// The power of two that gives each lane up to about so many of a row's terms.
inline int lanes_for(std::int64_t rows, std::int64_t terms, std::int64_t terms_per_lane) {
  int lanes = 1;
  while (lanes < most_row_lanes && terms > rows * lanes * terms_per_lane) lanes *= 2;
  return lanes;
}

template <class Exec>
struct row_team_type {
  using type = host_team;
};
template <class Exec>
using row_team = typename row_team_type<Exec>::type;

template <class Work>
void for_each_row(const host_exec& exec, const char* label, std::int64_t rows, int lanes,
                  const Work& work) {
  const std::int64_t size = host_tuning::elements_per_task / 4 / lanes;
  run_tasks(exec, label, divide_up(rows, size), schedule::even, [&](std::int64_t task) {
    const Work local = work;
    const std::int64_t end = std::min(rows, (task + 1) * size);
    for (std::int64_t row = task * size; row < end; ++row) local(host_team{}, row);
  });
}

#ifdef __CUDACC__
struct lane_team {
  static constexpr bool is_lone = false;
  int rank, size;

  /// Every lane gets the same bits.
  template <class Sum>
  __device__ Sum sum(Sum own) const {
    const unsigned mask = all_lanes >> (warp_size - size) << (lane_id() - rank);
#pragma unroll 1
    for (int distance = size / 2; distance > 0; distance /= 2) {
      own = own + shuffle_words(
                      own, [=](unsigned word) { return __shfl_xor_sync(mask, word, distance); });
    }
    return own;
  }
};

template <>
struct row_team_type<cuda_exec> {
  using type = lane_team;
};

template <class Work>
__global__ void for_each_row_kernel(std::int64_t rows, int lanes, Work work) {
  const std::int64_t row = global_thread() >> (__ffs(lanes) - 1);
  if (row < rows) work(lane_team{lane_id() & (lanes - 1), lanes}, row);
}

template <class Work>
void for_each_row(const cuda_exec& exec, const char* label, std::int64_t rows, int lanes,
                  const Work& work) {
  launch(exec, label, for_each_row_kernel<Work>, blocks_for_threads(rows * lanes), rows, lanes,
         work);
}
#endif

}  // namespace kernels::impl
