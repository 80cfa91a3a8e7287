// Device SpMV on the CSR arrays themselves. The path that visits each row's entries and then its
// end is cut into equal tiles, one to a block, so any row lengths cost the same.
#pragma once

#include <cstdint>

#include "core/parallel/launch_cuda.cuh"
#include "sparse/format/csr.hpp"
#include "sparse/format/unvalidated.hpp"
#include "sparse/spmv/operands.hpp"

namespace kernels::impl::spmv {

namespace cuda_tuning {
using impl::cuda_tuning::block_threads;
/// More would suit regular rows, but their shared memory takes the L1 that scattered ones need.
inline constexpr int tile_items_per_thread = 4;
inline constexpr int tile_items = tile_items_per_thread * block_threads;
inline constexpr int longest_row_for_a_thread = 32;
}  // namespace cuda_tuning

/// What one tile tells the next.
template <class T>
struct tile_link {
  std::int64_t end_row;  ///< the row that is open when the tile ends
  T carry;               ///< the tile's part of that row's sum
};

template <class Index, class Offset>
std::int64_t count_tiles(const raw_pattern<Index, Offset>& a) {
  return divide_up(a.rows + a.nnz, cuda_tuning::tile_items);
}

/// A single tile needs no links.
template <class Index, class Offset>
std::int64_t count_tile_links(const raw_pattern<Index, Offset>& a) {
  return count_tiles(a) > 1 ? count_tiles(a) : 0;
}

template <class T, class Index, class Offset>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    multiply_tiles_kernel(raw_csr<T, Index, Offset> a, product<T> p, tile_link<T>* links,
                          fault_reporter report) {
  using namespace cuda_tuning;
  __shared__ shared_array<T, tile_items> terms;
  const int thread = static_cast<int>(threadIdx.x);
  const std::int64_t tile = blockIdx.x;
  const std::int64_t first_row = tile == 0 ? 0 : links[tile - 1].end_row;
  const std::int64_t end_row = links == nullptr ? a.rows : links[tile].end_row;
  const std::int64_t first_entry = tile * tile_items - first_row;
  const auto rows = static_cast<int>(end_row - first_row);
  const auto entries =
      static_cast<int>(smaller<std::int64_t>(tile_items - rows, a.nnz - first_entry));
  if (!spans_entries(a)) {
    if (global_thread() == 0) report(in_offsets);
    for (std::int64_t row = global_thread(); row < a.rows; row += grid_threads())
      p.z(row) = no_result<T>();
    return;
  }

  if (entries > 0) {
    // Loads are clamped rather than skipped, so that all are in flight before the first is used.
    Index columns[tile_items_per_thread];
    T values[tile_items_per_thread];
#pragma unroll
    for (int i = 0; i < tile_items_per_thread; ++i) {
      const std::int64_t k = first_entry + smaller(thread + i * block_threads, entries - 1);
      columns[i] = load_once(a.columns + k);
      values[i] = conjugate_if(p.conjugated, load_once(a.values + k));
    }
    int stray = -1;
#pragma unroll
    for (int i = tile_items_per_thread - 1; i >= 0; --i) {
      if (!is_column(columns[i], a.cols)) stray = i, columns[i] = 0, values[i] = no_result<T>();
    }
#pragma unroll
    for (int i = 0; i < tile_items_per_thread; ++i) {
      terms[thread + i * block_threads] = values[i] * load_cached(&p.x(columns[i]));
    }
    if (stray >= 0) report(first_entry + smaller(thread + stray * block_threads, entries - 1));
  }
  __syncthreads();

  // Local row `rows` is the open one.
  const auto start_of = [&](int row) {
    return row > rows ? entries
                      : static_cast<int>(
                            larger<std::int64_t>(a.offsets[first_row + row] - first_entry, 0));
  };
  const auto deliver = [&](int row, T sum) {
    if (row < rows) {
      p.store(first_row + row, sum);
    } else if (links != nullptr) {
      links[tile].carry = sum;
    }
  };

  bool saw_long_row = false;
  for (int row = thread; row <= rows; row += block_threads) {
    const int begin = start_of(row);
    const int end = start_of(row + 1);
    if (end - begin > longest_row_for_a_thread) {
      saw_long_row = true;
      continue;
    }
    T sum{};
    for (int k = begin; k < end; ++k) sum += terms[k];
    deliver(row, sum);
  }
  if (__syncthreads_or(saw_long_row) == 0) return;

  // Longer rows get a warp each. Neighbouring rows go to different warps.
  constexpr int warps = block_threads / warp_size;
  for (int base = thread / warp_size; base <= rows; base += block_threads) {
    const int begin = start_of(base + lane_id() * warps);
    const int end = start_of(base + lane_id() * warps + 1);
    for (unsigned owners = __ballot_sync(all_lanes, end - begin > longest_row_for_a_thread);
         owners != 0; owners &= owners - 1) {
      const int owner = __ffs(static_cast<int>(owners)) - 1;
      const int row_end = from_lane(end, owner);
      T sum{};
      for (int k = from_lane(begin, owner) + lane_id(); k < row_end; k += warp_size)
        sum += terms[k];
      sum = warp_sum(sum);
      if (lane_id() == 0) deliver(base + owner * warps, sum);
    }
  }
}

/// Adds, to the row that a tile closed first, what earlier tiles summed of it.
template <class T, class Index, class Offset>
struct add_carries {
  raw_pattern<Index, Offset> a;
  product<T> p;
  const tile_link<T>* links;
  __device__ bool prepare() const { return spans_entries(a); }
  __device__ void operator()(std::int64_t previous) const {
    const std::int64_t row = links[previous].end_row;
    if (links[previous + 1].end_row == row) return;
    T sum{};
    for (std::int64_t t = (row + a.offsets[row]) / cuda_tuning::tile_items; t <= previous; ++t) {
      sum += links[t].carry;
    }
    p.add(row, sum);
  }
};

/// Counts the rows that have ended on the path by the end of each tile.
template <class T, class Index, class Offset>
void find_tiles(const cuda_exec& exec, const raw_csr<T, Index, Offset> a, tile_link<T>* links) {
  for_each(exec, "spmv tiles", count_tile_links(a), [=] KERNELS_ON_BACKEND(std::int64_t tile) {
    const std::int64_t position = (tile + 1) * cuda_tuning::tile_items;
    std::int64_t low = 0;
    for (std::int64_t high = a.rows; low < high;) {
      const std::int64_t middle = (low + high + 1) / 2;
      if (middle + a.offsets[middle] <= position) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    links[tile].end_row = low;
  });
}

template <class T, class Index, class Offset>
void multiply_tiles(const cuda_exec& exec, const raw_csr<T, Index, Offset>& a, const product<T>& p,
                    tile_link<T>* links, fault_reporter report = {}) {
  for (std::int64_t j = 0; j < p.z.cols; ++j) {
    const product<T> one = p.columns(j);
    launch(exec, "spmv", multiply_tiles_kernel<T, Index, Offset>, count_tiles(a), a, one, links,
           report);
    for_each(exec, "spmv", count_tiles(a) - 1, add_carries<T, Index, Offset>{a, one, links});
  }
}

}  // namespace kernels::impl::spmv
