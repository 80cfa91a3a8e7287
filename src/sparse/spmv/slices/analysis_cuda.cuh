// Chooses each slice's form, and finds where its parts will be stored. Reads the pattern only.
#pragma once

#include <cstdint>

#include "core/parallel/scan.hpp"
#include "sparse/spmv/slices/format_cuda.cuh"

namespace kernels::impl::spmv {

namespace cuda_tuning {
/// What a step costs beside its entries, in bytes of memory traffic.
inline constexpr int step_cost = 32;
/// What a chunk costs, in steps.
inline constexpr int chunk_cost = 6;
}  // namespace cuda_tuning

/// Counts for each slice, which one scan turns into positions.
struct slice_table {
  enum part : int { chunks, split_rows, long_entries, units /* for each panel */ };
  std::int64_t* cells;
  std::int64_t slices;
  int panels;

  KERNELS_HOST_DEVICE std::int64_t size() const { return (units + panels) * slices + 1; }
  KERNELS_HOST_DEVICE std::int64_t& cell(part which, std::int64_t slice) const {
    return cells[which * slices + slice];
  }
  /// After the scan: the count of the slices before this one, which may be past the last.
  KERNELS_HOST_DEVICE std::int64_t before(part which, std::int64_t slice) const {
    return cell(which, slice) - cell(which, 0);
  }
};

__device__ inline std::int64_t chunks_in(std::int64_t entries) {
  return divide_up(entries, cuda_tuning::chunk_entries);
}

/// The lanes whose rows are cheaper as chunks than as more steps for the whole slice.
__device__ inline unsigned find_long_rows(std::int64_t length) {
  unsigned best = 0;
  int lowest_cost = INT32_MAX;
  for (int limit = cuda_tuning::longest_slice_row; limit >= 8; limit /= 2) {
    const unsigned longer = __ballot_sync(all_lanes, length > limit);
    const int steps = -warp_min(length > limit ? 0 : -static_cast<int>(length));
    const int cost = steps + __popc(longer) * cuda_tuning::chunk_cost;
    if (cost < lowest_cost) {
      lowest_cost = cost;
      best = longer;
    }
  }
  return best;
}

/// The longest run of consecutive columns into which every row of the slice divides.
template <class Index>
__device__ int find_run(row_piece<Index> row) {
  const auto divisors_of = [](int n) {
    unsigned bits = 0;
#pragma unroll
    for (int run = 2; run <= cuda_tuning::longest_run; ++run) bits |= n % run == 0 ? 1U << run : 0;
    return bits;
  };
  unsigned runs = divisors_of(row.size);
  for (int k = 1; k < row.size && runs != 0; ++k) {
    if (row.columns[k] != row.columns[k - 1] + 1) runs &= divisors_of(k);
  }
  runs = warp_combine(runs, [](unsigned a, unsigned b) { return a & b; });
  return runs == 0 ? 1 : 31 - __clz(static_cast<int>(runs));
}

/// The form that moves the fewest bytes. Hot columns need 32-bit offsets without runs.
template <class Index>
__device__ slice_header choose_form(row_piece<Index> row, bool has_hot_columns, int value_bytes) {
  const int entries = warp_sum(row.size);
  const int run = has_hot_columns ? 1 : find_run(row);
  slice_header header{};
  int lowest_cost = INT32_MAX;
  for (int offset_bytes = 4; offset_bytes >= (has_hot_columns ? 4 : 0); offset_bytes -= 2) {
    const int used_run = offset_bytes == 0 ? 1 : run;
    const int offsets_cost = entries / used_run * offset_bytes;
    const int too_many = (lowest_cost - offsets_cost) / cuda_tuning::step_cost + 1;
    const int steps = walk_steps(row, offset_bytes, used_run, too_many,
                                 [](slice_step /*step*/, std::uint32_t /*offset*/) {});
    if (steps >= too_many) continue;
    lowest_cost = steps * cuda_tuning::step_cost + offsets_cost;
    header.entries = static_cast<std::uint16_t>(entries);
    header.steps = static_cast<std::uint16_t>(steps);
    header.offset_bytes = static_cast<std::uint8_t>(offset_bytes);
    header.run = static_cast<std::uint8_t>(used_run);
    header.units = static_cast<std::uint16_t>(
        divide_up(header.offsets_at(value_bytes) + offsets_cost, slice_unit));
  }
  return header;
}

template <class Index, class Offset>
__global__ void choose_forms_kernel(raw_pattern<Index, Offset> a, bool has_hot_columns,
                                    slice_layout layout, slice_table table) {
  const std::int64_t slice = global_warp();
  if (global_thread() == 0) table.cells[table.size() - 1] = 0;  // for the total
  if (slice >= table.slices) return;
  entry_range row = entries_of(a, global_thread());
  const unsigned long_rows = find_long_rows(row.size());
  const std::int64_t long_entries = holds_lane(long_rows) ? row.size() : 0;
  table.cell(slice_table::chunks, slice) = warp_sum(chunks_in(long_entries));
  table.cell(slice_table::split_rows, slice) = warp_sum(chunks_in(long_entries) > 1 ? 1 : 0);
  table.cell(slice_table::long_entries, slice) = warp_sum(long_entries);

  row.end -= long_entries;
  for (int panel = 0; panel < table.panels; ++panel) {
    slice_header header =
        choose_form(take_piece(a, row, panel, table.panels), has_hot_columns, layout.value_bytes);
    header.long_rows = long_rows;
    if (lane_id() != 0) continue;
    layout.headers[panel * table.slices + slice] = header;
    table.cell(slice_table::units, panel * table.slices + slice) = header.units;
  }
}

/// Four counts that a reduction adds up.
struct four_counts {
  std::int64_t of[4];
  KERNELS_HOST_DEVICE four_counts operator+(const four_counts& other) const {
    return {{of[0] + other.of[0], of[1] + other.of[1], of[2] + other.of[2], of[3] + other.of[3]}};
  }
};

/// Indexed by `slice_table::part`.
struct read_totals {
  slice_table table;
  KERNELS_HOST_DEVICE four_counts operator()(std::int64_t /*unused*/) const {
    return {{table.before(slice_table::chunks, table.slices),
             table.before(slice_table::split_rows, table.slices),
             table.before(slice_table::long_entries, table.slices),
             table.before(slice_table::units, table.panels * table.slices)}};
  }
};

/// The entries with offsets of 0, 2 and 4 bytes, and those in runs.
struct count_forms {
  const slice_header* headers;
  KERNELS_HOST_DEVICE four_counts operator()(std::int64_t slice) const {
    const slice_header header = headers[slice];
    const auto when = [&](bool holds) { return std::int64_t{holds ? header.entries : 0}; };
    const bool alone = header.run == 1;
    return {{when(header.offset_bytes == 0), when(alone && header.offset_bytes == 2),
             when(alone && header.offset_bytes == 4), when(!alone)}};
  }
};

}  // namespace kernels::impl::spmv
