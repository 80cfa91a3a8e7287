// Incomplete elimination on a GPU, in one launch. Some lanes share a row, and take a step for each
// of its entries in L, which subtracts a multiple of that column's row of U. They wait for the
// entries of U themselves.
#pragma once

#include <cstddef>
#include <cstdint>

#include "solve/precondition/elimination_rows.hpp"
#include "sparse/triangular/row_schedule_cuda.cuh"

namespace kernels::impl::precondition {

namespace cuda_tuning {
inline constexpr int eliminating_warps = 4;
/// Of a row in shared memory. A longer row has a whole warp, and then stays in global memory.
inline constexpr int staged_per_lane = 8;
inline constexpr int updates_in_flight = 4;
inline constexpr int least_eliminating_lanes = 4, rows_per_longer_row = 32;
inline constexpr int herald_levels = 3, herald_candidates = 64;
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
__global__ void __launch_bounds__(cuda_tuning::eliminating_warps* warp_size)
    eliminate_kernel(factor_arrays<T, Index, Offset> f, const Index* rows,
                     const Index* slice_starts, const Index* heralds, std::int64_t slices,
                     triangular::slice_shape shape, unsigned long long* tickets) {
  using namespace cuda_tuning;
  constexpr int staged_per_block = eliminating_warps * warp_size * staged_per_lane;
  __shared__ shared_array<T, staged_per_block> staged_values;
  __shared__ Index staged_columns[staged_per_block];
  const auto slice = static_cast<std::int64_t>(
      take_ticket(tickets) % gridDim.x * eliminating_warps + threadIdx.x / warp_size);
  if (slice >= slices) return;

  const Index first_turn = slice_starts[slice];
  const auto count = static_cast<int>(slice_starts[slice + 1] - first_turn);
  const int lane_bits =
      count == 1 && row_length(f.pattern, rows[first_turn]) > shape.long_row ? 5 : shape.lane_bits;
  const int lanes = 1 << lane_bits, rank = lane_id() & (lanes - 1);
  const bool has_row = lane_id() >> lane_bits < count;
  const Index row = rows[first_turn + (has_row ? lane_id() >> lane_bits : 0)];
  const Offset first = f.pattern.offsets[row];
  const auto length = static_cast<Index>(has_row ? f.pattern.offsets[row + 1] - first : 0);
  const auto steps = static_cast<Index>(has_row ? f.diagonals[row] - first : 0);

  T* values = f.given + first;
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

  const Index herald = heralds[slice];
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

/// For each slice, a row that it depends on from a few levels away, or −1. Before its last updates
/// the warp waits for that one: thousands of warps that poll all their operands swamp the L2 cache.
template <class Index, class Offset>
vector<Index, cuda_space> find_heralds(const cuda_exec& exec, const char* label,
                                       raw_pattern<Index, Offset> a, const Offset* diagonals,
                                       const Index* levels,
                                       const triangular::row_slices<Index>& slices) {
  const Index *const rows = slices.rows.data(), *const starts = slices.starts.data();
  return tabulated<Index>(exec, label, slices.count(), [=] KERNELS_ON_BACKEND(std::int64_t slice) {
    Index herald = rows[starts[slice]];
    for (int back = 0; back < cuda_tuning::herald_levels && herald >= 0; ++back) {
      const std::int64_t end = diagonals[herald];
      std::int64_t k =
          larger<std::int64_t>(a.offsets[herald], end - cuda_tuning::herald_candidates);
      for (herald = -1; k < end; ++k) {
        if (herald < 0 || levels[a.columns[k]] >= levels[herald]) herald = a.columns[k];
      }
    }
    return herald;
  });
}

/// Enough for a lane to each entry in nearly every row of U.
template <class Index, class Offset>
int lanes_for(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> a,
              const Offset* diagonals) {
  int lanes = cuda_tuning::least_eliminating_lanes;
  for (; lanes < warp_size; lanes *= 2) {
    const std::int64_t longer = reduce(
        exec, label, a.rows, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t row) {
          return std::int64_t{a.offsets[row + 1] - diagonals[row] - 1 > lanes ? 1 : 0};
        }));
    if (longer <= a.rows / cuda_tuning::rows_per_longer_row) break;
  }
  return lanes;
}

template <class Index, class Offset>
class cuda_elimination {
 public:
  cuda_elimination(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> pattern,
                   const Offset* diagonals,
                   const triangular::row_levels<cuda_exec, Index, Offset>& levels)
      : label_(label),
        shape_(triangular::slice_shape::with_lanes(lanes_for(exec, label, pattern, diagonals),
                                                   cuda_tuning::staged_per_lane)),
        slices_(triangular::cut_slices(exec, label, pattern,
                                       copy_to<cuda_space>(exec, levels.rows.columns),
                                       levels.of_row.data(), shape_, INT64_MAX)),
        heralds_(find_heralds(exec, label, pattern, diagonals, levels.of_row.data(), slices_)),
        tickets_(exec, label, 1) {}

  template <class T>
  void run(const cuda_exec& exec, const factor_arrays<T, Index, Offset>& f) {
    unpublish_all(exec, label_, f.factors, f.pattern.nnz);
    unpublish_all(exec, label_, f.inverse_pivots, f.pattern.rows);
    launch(exec, label_, eliminate_kernel<T, Index, Offset>,
           launch_shape{divide_up(slices_.count(), cuda_tuning::eliminating_warps),
                        cuda_tuning::eliminating_warps * warp_size},
           f, slices_.rows.data(), slices_.starts.data(), heralds_.data(), slices_.count(), shape_,
           tickets_.data());
  }
  std::size_t bytes() const { return slices_.bytes() + bytes_of(heralds_, tickets_); }

 private:
  const char* label_;
  triangular::slice_shape shape_;
  triangular::row_slices<Index> slices_;
  vector<Index, cuda_space> heralds_;
  vector<unsigned long long, cuda_space> tickets_;
};

template <class Index, class Offset>
using elimination = cuda_elimination<Index, Offset>;

}  // namespace kernels::impl::precondition
