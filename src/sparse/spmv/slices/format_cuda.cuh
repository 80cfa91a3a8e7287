// The device plan's layout.
//
// A slice is 32 rows, one to a lane. It is a list of steps, in each of which the lanes of a mask
// take their row's next entry. Values and offsets are stored in the order of use, with no padding.
// With `offset_bytes` of
//   0, a step is a piece of a diagonal:  column = base + lane
//   2, it is near one:                   column = base + lane + offset
//   4, it is anywhere:                   column = base + offset; ~n is the n-th hot column.
// In a slice of dense blocks, `run` steps in a row share their offsets, and their bases count up.
//
// Long rows would leave the other lanes idle. They are stored apart, in chunks for a warp each.
// Column panels cut the other rows into pieces, and each panel has slices of its own.
#pragma once

#include <cstdint>

#include "core/parallel/warp_cuda.cuh"
#include "sparse/merge/derived_pattern.hpp"

namespace kernels::impl::spmv {

namespace cuda_tuning {
inline constexpr int longest_slice_row = 128;
inline constexpr int longest_run = 8;
inline constexpr int chunk_entries = 512;
}  // namespace cuda_tuning

/// Slices start on multiples of this many bytes.
inline constexpr int slice_unit = 32;

struct alignas(8) slice_step {
  std::int32_t base;
  std::uint32_t lanes;
};

/// A slice's data is its values, then its steps, then its offsets.
struct alignas(16) slice_header {
  std::uint32_t start;      ///< in units
  std::uint32_t long_rows;  ///< the lanes whose rows are in chunks
  std::uint16_t entries, steps;
  std::uint16_t units;
  std::uint8_t offset_bytes, run;

  KERNELS_HOST_DEVICE int steps_at(int value_bytes) const {
    return (entries * value_bytes + 7) & ~7;
  }
  KERNELS_HOST_DEVICE int offsets_at(int value_bytes) const {
    return steps_at(value_bytes) + steps * int{sizeof(slice_step)};
  }
};

struct alignas(16) row_chunk {
  std::int64_t first;   ///< among the long rows' entries
  std::int32_t target;  ///< its row if it is the whole of it, and otherwise a place for its sum
  std::uint16_t entries;
  bool is_whole_row;
  std::uint8_t unused = 0;  ///< so that no byte of its one load is unwritten
};

/// A row of several chunks, whose partial sums a second kernel adds.
struct split_row {
  std::int64_t first_chunk, chunks;
  std::int32_t row;
};

/// A plan's arrays, as kernels see them.
struct slice_layout {
  std::int64_t rows, slices, chunk_count, split_count;
  int panels;
  int value_bytes;
  slice_header* headers;  ///< a panel after another
  std::byte* data;
  std::int64_t data_bytes;
  row_chunk* chunks;
  split_row* split_rows;
  std::int32_t* long_columns;
  void* long_values;

  __device__ std::byte* data_of(const slice_header& header) const {
    return data + std::int64_t{header.start} * slice_unit;
  }
};

struct entry_range {
  std::int64_t begin, end;
  KERNELS_HOST_DEVICE std::int64_t size() const { return end - begin; }
};

/// Empty for the lanes of the last slice that have no row.
template <class Index, class Offset>
KERNELS_HOST_DEVICE entry_range entries_of(const raw_pattern<Index, Offset>& a, std::int64_t row) {
  return row < a.rows ? entry_range{a.offsets[row], a.offsets[row + 1]} : entry_range{};
}

__device__ inline bool holds_lane(unsigned lanes, int lane = lane_id()) {
  return ((lanes >> lane) & 1U) != 0;
}

/// A lane's place among those that a step serves.
__device__ inline int rank_in(unsigned lanes, int lane = lane_id()) {
  return __popc(lanes & ((1U << lane) - 1));
}

/// The columns of one row that one slice holds.
template <class Index>
struct row_piece {
  const Index* columns;
  int size;
};

/// Removes a panel's piece from the front of `row`. Any cut is right; in a sorted row, this one
/// keeps the piece within the panel's columns.
template <class Index, class Offset>
__device__ row_piece<Index> take_piece(const raw_pattern<Index, Offset>& a, entry_range& row,
                                       int panel, int panels) {
  const Index* const columns = a.columns + row.begin;
  const std::int64_t size =
      panel + 1 == panels ? row.size()
                          : first_at_least(columns, row.size(), a.cols * (panel + 1) / panels);
  row.begin += size;
  return {columns, static_cast<int>(size)};
}

/// Cuts a slice into steps, of which only the first of each run is visited, with visit(step, this
/// lane's offset). Each takes the lowest pending diagonal and all that an offset can reach from it.
/// Rows are consumed in their stored order, so unsorted and repeated columns only make more steps.
/// Returns their number, or gives up at `most`.
template <class Index, class Visit>
__device__ int walk_steps(row_piece<Index> row, int offset_bytes, int run, int most, Visit visit) {
  const auto reach = static_cast<std::uint32_t>((std::uint64_t{1} << (8 * offset_bytes)) - 1);
  int steps = 0;
  for (int k = 0; steps < most && __any_sync(all_lanes, k < row.size) != 0; steps += run) {
    const int shift = offset_bytes == 4 ? 0 : lane_id();
    const int diagonal = k < row.size ? static_cast<int>(row.columns[k]) - shift : INT32_MAX;
    const int base = offset_bytes == 4 ? 0 : warp_min(diagonal);
    const auto offset = static_cast<std::uint32_t>(diagonal) - static_cast<std::uint32_t>(base);
    const bool takes = k < row.size && offset <= reach;
    visit(slice_step{base, __ballot_sync(all_lanes, takes)}, offset);
    if (takes) k += run;
  }
  return steps;
}

}  // namespace kernels::impl::spmv
