// Incomplete elimination on a GPU from a table of updates. In a *pass*, each of a row's lanes makes
// one update of one step. A row of U has its inverse pivot in the diagonal's place, so that what a
// step waits for lies together.
#pragma once

#include <cstdint>

#include "solve/precondition/elimination_slices_cuda.cuh"
#include "solve/precondition/update_table_cuda.cuh"

namespace kernels::impl::precondition {

namespace cuda_tuning {
/// More take registers, and so warps, from a multiprocessor.
inline constexpr int passes_in_flight = 4;
}  // namespace cuda_tuning

static_assert(longest_tabled_row <= cuda_tuning::staged_per_lane * warp_size);

/// A row in shared memory.
template <class T, class Offset>
struct staged_row {
  T* values;
  Offset* pivots;        ///< for each step, the position of its pivot among the factors
  std::uint8_t* counts;  ///< and the number of its updates
};

/// Returns the number of passes. A lane has several loads under way at once.
template <class T, class Index, class Offset>
__device__ int stage_row(const factor_arrays<T, Index, Offset>& f, raw_update_table table,
                         row_share<Index, Offset> own, staged_row<T, Offset> staged) {
  constexpr int most = cuda_tuning::staged_per_lane / 2;
  const int lane_bits = __ffs(own.lanes) - 1;
  int passes = 0;
  for (int first = own.rank; first < own.length; first += most * own.lanes) {
    T values[most];
    Index columns[most];
    Offset pivots[most];
    int counts[most];
#pragma unroll
    for (int n = 0; n < most; ++n) {
      const int i = first + n * own.lanes;
      if (i < own.length) values[n] = load_cached(f.given + own.first + i);
      if (i < own.steps) columns[n] = load_cached(f.pattern.columns + own.first + i);
      if (i < own.steps) counts[n] = __ldg(table.counts + own.first + i);
    }
#pragma unroll
    for (int n = 0; n < most; ++n) {
      if (first + n * own.lanes < own.steps) pivots[n] = load_cached(f.diagonals + columns[n]);
    }
#pragma unroll
    for (int n = 0; n < most; ++n) {
      const int i = first + n * own.lanes;
      if (i < own.length) staged.values[i] = values[n];
      if (i >= own.steps) continue;
      staged.pivots[i] = pivots[n];
      staged.counts[i] = static_cast<std::uint8_t>(counts[n]);
      passes += (larger(counts[n], 1) + own.lanes - 1) >> lane_bits;
    }
  }
  __syncwarp();
  for (int distance = own.lanes / 2; distance > 0; distance /= 2)
    passes += __shfl_xor_sync(all_lanes, passes, distance);
  return passes;
}

/// One lane's part of a pass.
template <class T, class Offset>
struct awaited_update {
  int step = -1;  ///< without one, the lane is idle
  tabled_update where;
  Offset pivot;
  published<T> inverse_pivot, entry;

  __device__ bool is_missing() const { return inverse_pivot.is_missing() || entry.is_missing(); }
  __device__ void load(const T* factors) {
    inverse_pivot.load(factors + pivot);
    entry.load(factors + pivot + where.distance);
  }
};

template <class T, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::eliminating_threads)
    eliminate_by_table(factor_arrays<T, Index, Offset> f, elimination_slices<Index> slices,
                       raw_update_table table) {
  using namespace cuda_tuning;
  constexpr int in_flight = passes_in_flight;
  constexpr int room_per_lane = staged_per_lane + 1;  // so that rows start in different banks
  __shared__ shared_array<T, eliminating_threads * room_per_lane> all_values;
  __shared__ Offset all_pivots[eliminating_threads * room_per_lane];
  __shared__ std::uint8_t all_counts[eliminating_threads * room_per_lane];
  const std::int64_t slice = slices.take();
  if (slice >= slices.count) return;

  const Index herald = slices.heralds[slice];
  const row_share<Index, Offset> own = slices.share(slice, f);
  const T* const herald_pivot = herald < 0 ? nullptr : f.factors + f.diagonals[herald];
  const tabled_update* next = table.updates + table.row_starts[own.row];
  constexpr int updates_per_line = 32;
  for (const tabled_update* line = next + own.rank * updates_per_line;
       line < table.updates + table.row_starts[own.row + 1]; line += own.lanes * updates_per_line)
    prefetch_to_l2(line);
  const int start = (static_cast<int>(threadIdx.x) - own.rank) * room_per_lane;
  const staged_row<T, Offset> staged{&all_values[start], all_pivots + start, all_counts + start};
  const int passes = stage_row(f, table, own, staged);
  T* const values = staged.values;

  // The last rows to arrive are mostly those of the last steps, so the last batch is a full one.
  int step = 0, done = 0;
  for (int left = (-warp_min(-passes) + in_flight - 1) / in_flight * in_flight; left > 0;
       left -= in_flight) {
    awaited_update<T, Offset> batch[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (left - i > passes) continue;
      const int count = staged.counts[step];
      if (done + own.rank < count) {
        batch[i].step = step;
        batch[i].where = load_cached(next + done + own.rank);
        batch[i].pivot = staged.pivots[step];
      }
      done += own.lanes;
      if (done >= count) next += count, done = 0, ++step;
    }
    if (left == in_flight && herald_pivot != nullptr) await(herald_pivot);
#pragma unroll
    for (auto& update : batch) {
      if (update.step >= 0) update.load(f.factors);
    }
    // A pass is made as soon as it can be, so that little is left once the last row arrives.
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      while (__any_sync(all_lanes, batch[i].is_missing()) != 0) {
#pragma unroll
        for (int later = i; later < in_flight; ++later) {
          if (batch[later].is_missing()) batch[later].load(f.factors);
        }
      }
      __syncwarp();
      if (batch[i].step >= 0) {
        values[batch[i].where.place] -=
            values[batch[i].step] * batch[i].inverse_pivot.value() * batch[i].entry.value();
      }
    }
  }
  __syncwarp();

  // What others wait for goes first.
  T* const factors = f.factors + own.first;
  for (int i = own.steps + 1 + own.rank; i < own.length; i += own.lanes)
    publish(factors + i, values[i]);
  if (own.has_row && own.rank == 0) {
    const T inverse = divide(T{1}, values[own.steps]);
    publish(factors + own.steps, inverse);
    f.inverse_pivots[own.row] = inverse;
  }
  for (int i = own.rank; i < own.steps; i += own.lanes)
    factors[i] = values[i] * await(f.factors + staged.pivots[i]);
}

}  // namespace kernels::impl::precondition
