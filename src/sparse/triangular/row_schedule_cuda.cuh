// Deals the rows of a triangle to warps. A *slice* is a few rows of one level, which so never wait
// for each other; a long row has a slice to itself. A *chunk* is the slices of one block.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "sparse/triangular/levels.hpp"

namespace kernels::impl::triangular {

/// How the rows of a slice share its warp.
struct slice_shape {
  int lane_bits;
  std::int64_t long_row;  ///< more entries than this

  static slice_shape with_lanes(std::int64_t wanted, int entries_per_lane) {
    const auto lanes =
        std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(wanted, 1, warp_size)));
    return {std::countr_zero(lanes), std::int64_t{lanes} * entries_per_lane};
  }
  KERNELS_HOST_DEVICE int rows() const { return warp_size >> lane_bits; }
};

template <class Index>
struct row_slices {
  vector<Index, cuda_space> rows;          ///< in the order of their turns
  vector<Index, cuda_space> starts;        ///< each slice's first turn, and the end of the last
  vector<Index, cuda_space> chunk_starts;  ///< likewise each chunk's first slice
  std::int64_t runs = 0;                   ///< of rows that share their chunk and level

  std::int64_t count() const { return starts.size() - 1; }
  std::int64_t chunks() const { return chunk_starts.size() - 1; }
  std::size_t bytes() const { return bytes_of(rows, starts, chunk_starts); }
};

/// Cuts rows that are in order into chunks of `chunk_rows`, and those into slices. Waits.
template <class Index, class Offset>
row_slices<Index> cut_slices(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> a,
                             vector<Index, cuda_space> ordered_rows, const Index* levels,
                             slice_shape shape, std::int64_t chunk_rows) {
  const std::int64_t n = a.rows;
  const Index* const rows = ordered_rows.data();
  const temporary<Index, cuda_exec> room(exec, label, 3 * (n + 1));
  Index *const runs_before = room.data(), *const run_starts = runs_before + n + 1;
  Index* const slices_before = run_starts + n + 1;
  for_each(exec, label, n + 1, [=] KERNELS_ON_BACKEND(std::int64_t turn) {
    const bool starts_run =
        turn < n &&
        (turn % chunk_rows == 0 || levels[rows[turn]] != levels[rows[turn - 1]] ||
         larger(row_length(a, rows[turn]), row_length(a, rows[turn - 1])) > shape.long_row);
    runs_before[turn] = starts_run ? 1 : 0;
  });
  exclusive_scan(exec, runs_before, n + 1);
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t turn) {
    if (runs_before[turn + 1] != runs_before[turn])
      run_starts[runs_before[turn]] = static_cast<Index>(turn);
  });
  for_each(exec, label, n + 1, [=] KERNELS_ON_BACKEND(std::int64_t turn) {
    const bool starts_slice =
        turn < n && (turn - run_starts[runs_before[turn + 1] - 1]) % shape.rows() == 0;
    slices_before[turn] = starts_slice ? 1 : 0;
  });
  exclusive_scan(exec, slices_before, n + 1);

  row_slices<Index> result{
      std::move(ordered_rows), {}, {}, fetch<cuda_space>(exec, label, runs_before + n)};
  const std::int64_t count = fetch<cuda_space>(exec, label, slices_before + n);
  Index* const starts = make_room(exec, result.starts, label, count + 1);
  Index* const chunk_starts =
      make_room(exec, result.chunk_starts, label, divide_up(n, chunk_rows) + 1);
  for_each(exec, label, n + 1, [=] KERNELS_ON_BACKEND(std::int64_t turn) {
    if (turn == n || slices_before[turn + 1] != slices_before[turn])
      starts[slices_before[turn]] = static_cast<Index>(turn);
    if (turn == n || turn % chunk_rows == 0)
      chunk_starts[divide_up(turn, chunk_rows)] = slices_before[turn];
  });
  return result;
}

}  // namespace kernels::impl::triangular
