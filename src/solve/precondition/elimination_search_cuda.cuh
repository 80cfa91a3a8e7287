// Incomplete elimination on a GPU for rows of any length. A step searches the row for each column
// of the row of U that it subtracts.
#pragma once

#include <cstdint>

#include "solve/precondition/elimination_slices_cuda.cuh"

namespace kernels::impl::precondition {

namespace cuda_tuning {
inline constexpr int updates_in_flight = 4;
}  // namespace cuda_tuning

/// One lane's part of a step: all that can be known before the values arrive.
template <class T, class Index>
struct pending_update {
  Index step = -1, place = -1;  ///< in the own row; without a place, the lane is idle
  const T *pivot_address = nullptr, *entry_address = nullptr;
  published<T> inverse_pivot, entry;

  __device__ bool is_missing() const { return inverse_pivot.is_missing() || entry.is_missing(); }
  __device__ void load_missing() {
    if (inverse_pivot.is_missing()) inverse_pivot.load(pivot_address);
    if (entry.is_missing()) entry.load(entry_address);
  }
};

template <class T, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::eliminating_threads)
    eliminate_by_search(factor_arrays<T, Index, Offset> f, elimination_slices<Index> slices) {
  using namespace cuda_tuning;
  constexpr int staged_per_block = eliminating_threads * staged_per_lane;
  __shared__ shared_array<T, staged_per_block> staged_values;
  __shared__ Index staged_columns[staged_per_block];
  const std::int64_t slice = slices.take();
  if (slice >= slices.count) return;
  const auto [lanes, rank, has_row, row, first, length, steps] = slices.share(slice, f);

  T* values = f.copy + first;
  const Index* columns = f.pattern.columns + first;
  if (length <= lanes * staged_per_lane) {
    const int start = (static_cast<int>(threadIdx.x) - rank) * staged_per_lane;
    for (int i = rank; i < length; i += lanes) {
      staged_values[start + i] = values[i];
      staged_columns[start + i] = columns[i];
    }
    values = &staged_values[start];
    columns = staged_columns + start;
  }
  __syncwarp();

  const Index herald = slices.heralds[slice];
  Index step = 0, done = 0;
  // Each lane fetches where a later step's row of U lies, so that the steps do not load in turn.
  Offset later_first = 0;
  Index later_count = 0;
  while (__any_sync(all_lanes, step < steps) != 0) {
    pending_update<T, Index> updates[updates_in_flight];
    Index wanted[updates_in_flight];
#pragma unroll
    for (int i = 0; i < updates_in_flight; ++i) {
      wanted[i] = -1;
      if (step < steps && done == 0 && (step & (lanes - 1)) == 0) {
        const Index later = columns[smaller<Index>(step + rank, steps - 1)];
        later_first = load_cached(f.diagonals + later) + 1;
        later_count = static_cast<Index>(load_cached(f.pattern.offsets + later + 1) - later_first);
      }
      const auto holder = static_cast<int>(step & (lanes - 1));
      const Offset other_first = __shfl_sync(all_lanes, later_first, holder, lanes);
      const Index other_count = __shfl_sync(all_lanes, later_count, holder, lanes);
      if (step == steps) continue;
      const Index above = columns[step];
      // Against a much longer row of U, the lanes take their own entries, and look those up.
      const Index own_count = length - step - 1;
      const bool looks_up = other_count / 8 > own_count;
      const Index pairs = looks_up ? own_count : other_count;
      if (rank < pairs - done) {
        const std::int64_t other = looks_up
                                       ? entry_at(f.pattern, above, columns[step + 1 + done + rank])
                                       : std::int64_t{other_first} + done + rank;
        if (other >= 0) {
          wanted[i] = load_cached(f.pattern.columns + other);
          updates[i].step = step;
          updates[i].pivot_address = f.inverse_pivots + above;
          updates[i].entry_address = f.factors + other;
        }
      }
      done = pairs - done > lanes ? done + lanes : 0;
      step += done == 0 ? 1 : 0;
    }
    Index places[updates_in_flight] = {};
    for (Index span = length; span > 1; span -= span / 2) {
#pragma unroll
      for (int i = 0; i < updates_in_flight; ++i)
        places[i] += columns[places[i] + span / 2] <= wanted[i] ? span / 2 : 0;
    }
#pragma unroll
    for (int i = 0; i < updates_in_flight; ++i) {
      if (wanted[i] < 0 || columns[places[i]] != wanted[i]) continue;
      updates[i].place = places[i];
      updates[i].inverse_pivot.load(updates[i].pivot_address);
      updates[i].entry.load(updates[i].entry_address);
    }

    if (__all_sync(all_lanes, step == steps) != 0 && herald >= 0) await(f.inverse_pivots + herald);
    for (bool waits = true; waits;) {
      waits = false;
#pragma unroll
      for (const auto& update : updates) waits |= update.is_missing();
#pragma unroll
      for (auto& update : updates) update.load_missing();
    }
#pragma unroll
    for (const auto& update : updates) {
      __syncwarp();
      if (update.place >= 0)
        values[update.place] -=
            values[update.step] * update.inverse_pivot.value() * update.entry.value();
    }
  }
  __syncwarp();

  // What others wait for goes first.
  for (Index i = steps + rank; i < length; i += lanes) publish(f.factors + first + i, values[i]);
  if (has_row && rank == 0) publish(f.inverse_pivots + row, divide(T{1}, values[steps]));
  for (Index i = rank; i < steps; i += lanes)
    f.factors[first + i] = values[i] * await(f.inverse_pivots + columns[i]);
}

}  // namespace kernels::impl::precondition
