// Batched LU on a GPU with each row in the registers of one lane. Rows never move: a lane only
// keeps count of where its row would stand, and puts it there at the end.
#pragma once

#include <cstdint>

#include "dense/batched/batched_cuda.cuh"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int largest_lu_for_one_thread = 6;
}  // namespace cuda_tuning

template <class Real>
struct pivot_candidate {
  Real size;
  int position_and_lane;
};

/// For square members of at most `Lanes` rows. It finds the pivots of `detail::factor_lu`.
template <int Lanes>
struct register_lu_routine {
  static constexpr int team_size = Lanes;

  template <class T>
  __device__ member_status operator()(lane_team team, tile<T, int> a,
                                      tile<std::int32_t, int> pivots) const {
    using candidate = pivot_candidate<part_t<T>>;
    const int n = a.rows;
    const int lane = lane_id() % Lanes;
    const bool has_row = team.rank < n;
    T row[Lanes];
#pragma unroll
    for (int j = 0; j < Lanes; ++j) row[j] = has_row && j < n ? a(lane, j) : T{};
    int position = has_row ? lane : -1;
    int exchanged_with = 0;
    member_status status;

#pragma unroll
    for (int k = 0; k < Lanes; ++k) {
      if (k >= n) break;
      const candidate mine{position >= k ? detail::pivot_size(row[k]) : -1,
                           position * Lanes + lane};
      const int chosen = warp_combine<Lanes>(mine, [](candidate x, candidate y) {
                           return y.size > x.size || (y.size == x.size &&
                                                      y.position_and_lane < x.position_and_lane)
                                      ? y
                                      : x;
                         }).position_and_lane;
      const int source = chosen & (Lanes - 1);
      const int old_position = (chosen - source) / Lanes;
      if (lane == k) exchanged_with = old_position;
      if (position == k) position = old_position;
      if (lane == source && has_row) position = k;

      const T pivot = from_lane(row[k], source, Lanes);
      if (pivot == T{} && status.ok()) status = member_status::failed_at(k);
      const bool is_below = position > k && pivot != T{};
      if (is_below) row[k] = divide(row[k], pivot);
#pragma unroll
      for (int j = k + 1; j < Lanes; ++j) {
        const T above = from_lane(row[j], source, Lanes);
        if (is_below) row[j] -= row[k] * above;
      }
    }
    team.sync();
    if (has_row) pivots(lane) = exchanged_with;
#pragma unroll
    for (int j = 0; j < Lanes; ++j) {
      if (has_row && j < n) a(position, j) = row[j];
    }
    return status;
  }
};

template <class T>
void factor_batch(const cuda_exec& exec, const char* label, batch_run run,
                  const batch_operand<T>& a, const batch_operand<std::int32_t>& pivots) {
  const std::int64_t n = a.first.rows;
  if (n != a.first.cols || n <= cuda_tuning::largest_lu_for_one_thread || n > warp_size) {
    run_batch(exec, label, run, lu_factor_routine{}, a, pivots);
  } else if (n <= 8) {
    run_staged(exec, label, run, 8, register_lu_routine<8>{}, a, pivots);
  } else if (n <= 16) {
    run_staged(exec, label, run, 16, register_lu_routine<16>{}, a, pivots);
  } else {
    run_staged(exec, label, run, warp_size, register_lu_routine<warp_size>{}, a, pivots);
  }
}

template <class T>
void solve_batch(const cuda_exec& exec, const char* label, batch_run run, mode how,
                 const batch_operand<const T>& lu, const batch_operand<const std::int32_t>& pivots,
                 const batch_operand<T>& b) {
  run_batch(exec, label, run, lu_solve_routine{how}, lu, pivots, b);
}

}  // namespace kernels::impl::dense
