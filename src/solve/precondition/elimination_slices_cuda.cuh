// How an incomplete elimination on a GPU deals rows to lanes. Some lanes share a row, and take a
// *step* for each of its entries in L, which subtracts a multiple of that column's row of U.
#pragma once

#include <cstdint>

#include "solve/precondition/elimination_rows.hpp"
#include "sparse/triangular/row_schedule_cuda.cuh"

namespace kernels::impl::precondition {

namespace cuda_tuning {
inline constexpr int eliminating_warps = 4, eliminating_threads = eliminating_warps * warp_size;
/// Of a row in shared memory. A longer row has a whole warp, and if it is too long even for that,
/// stays in global memory.
inline constexpr int staged_per_lane = 8;
inline constexpr int herald_levels = 4, herald_candidates = 64;
}  // namespace cuda_tuning

/// A lane's part in a row. Without a row, its length is 0.
template <class Index, class Offset>
struct row_share {
  int lanes, rank;
  bool has_row;
  Index row;
  Offset first;
  Index length, steps;
};

template <class Index>
struct elimination_slices {
  const Index *rows, *starts, *heralds;
  std::int64_t count;
  triangular::slice_shape shape;
  unsigned long long* tickets;

  /// The calling warp's slice, which may be past the last. It is a barrier.
  __device__ std::int64_t take() const {
    return static_cast<std::int64_t>(take_ticket(tickets) % gridDim.x *
                                         cuda_tuning::eliminating_warps +
                                     threadIdx.x / warp_size);
  }

  template <class T, class Offset>
  __device__ row_share<Index, Offset> share(std::int64_t slice,
                                            const factor_arrays<T, Index, Offset>& f) const {
    const Index first_turn = starts[slice];
    const auto row_count = static_cast<int>(starts[slice + 1] - first_turn);
    const bool is_long = row_count == 1 && row_length(f.pattern, rows[first_turn]) > shape.long_row;
    const int lane_bits = is_long ? 5 : shape.lane_bits, lanes = 1 << lane_bits;
    const bool has_row = lane_id() >> lane_bits < row_count;
    const Index row = rows[first_turn + (has_row ? lane_id() >> lane_bits : 0)];
    const Offset first = f.pattern.offsets[row];
    return {lanes,
            lane_id() & (lanes - 1),
            has_row,
            row,
            first,
            static_cast<Index>(has_row ? f.pattern.offsets[row + 1] - first : 0),
            static_cast<Index>(has_row ? f.diagonals[row] - first : 0)};
  }
};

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

}  // namespace kernels::impl::precondition
