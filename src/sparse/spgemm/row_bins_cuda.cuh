// Lists rows by their size, so that each launch can give its rows the threads and memory they need.
#pragma once

#include <array>
#include <cstdint>

#include "core/parallel/select.hpp"

namespace kernels::impl::spgemm {

/// Bin b has the sizes up to 2^b that no lower bin has. Rows of size 0 are in none.
inline constexpr int lowest_row_bin = 4;
inline constexpr int row_bin_count = 16;
/// It also takes all larger sizes.
inline constexpr int top_bin = row_bin_count - 1;

struct row_bin {
  unsigned long long first = 0, count = 0;
  unsigned long long largest = 0;  ///< not for the top bin
};

struct empty_bins {
  unsigned long long firsts[row_bin_count];
  row_bin* bins;
  __device__ void operator()(std::int64_t bin) const { bins[bin] = {firsts[bin]}; }
};

/// Counts each bin's rows, and with a `list` writes them there. Their order is not fixed.
template <class Index, class Size>
__global__ void bin_rows_kernel(std::int64_t rows, Size size_of, row_bin* bins, Index* list) {
  constexpr int rounds = impl::cuda_tuning::terms_per_block / impl::cuda_tuning::block_threads;
  __shared__ unsigned counts[row_bin_count], largest[row_bin_count];
  __shared__ unsigned long long starts[row_bin_count];
  if (threadIdx.x < row_bin_count) counts[threadIdx.x] = largest[threadIdx.x] = 0;
  __syncthreads();

  // A warp takes consecutive rows, and so they mostly stay neighbours.
  const std::int64_t first_row = global_warp() * warp_size * rounds + lane_id();
  int bin[rounds];
  unsigned size[rounds], rank[rounds];
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    const std::int64_t row = first_row + std::int64_t{round} * warp_size;
    size[round] =
        row < rows ? static_cast<unsigned>(smaller<std::int64_t>(size_of(row), 1 << top_bin)) : 0;
  }
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    bin[round] = size[round] == 0
                     ? 0
                     : larger(lowest_row_bin, 32 - __clz(static_cast<int>(size[round] - 1)));
    const unsigned peers = __match_any_sync(all_lanes, bin[round]);
    const int leader = __ffs(static_cast<int>(peers)) - 1;
    unsigned start = 0;
    if (lane_id() == leader) start = atomicAdd(&counts[bin[round]], __popc(peers));
    rank[round] = from_lane(start, leader) + __popc(peers & lower_lanes());
    const bool repeats = __shfl_up_sync(all_lanes, size[round], 1) == size[round] && lane_id() > 0;
    if (!repeats) atomicMax(&largest[bin[round]], size[round]);
  }
  __syncthreads();
  if (const unsigned b = threadIdx.x; b >= lowest_row_bin && b < row_bin_count && counts[b] > 0) {
    starts[b] = bins[b].first + atomicAdd(&bins[b].count, counts[b]);
    atomicMax(&bins[b].largest, largest[b]);
  }
  if (list == nullptr) return;
  __syncthreads();
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    if (bin[round] != 0)
      list[starts[bin[round]] + rank[round]] =
          static_cast<Index>(first_row + std::int64_t{round} * warp_size);
  }
}

namespace cuda_tuning {
/// Rows that have this many places in all, at the size of the largest, do not fill a GPU.
inline constexpr std::int64_t few_places = std::int64_t{1} << 20;
}  // namespace cuda_tuning

/// The rows of one launch: a bin, and those below it while they are few.
struct bin_group {
  int lowest_bin, largest;
  std::int64_t first, count;
  bool are_few;
};

template <class Index>
struct binned_rows {
  std::array<row_bin, row_bin_count> bins{};
  vector<Index, cuda_space> list{};

  std::int64_t first(int bin) const { return static_cast<std::int64_t>(at(bin).first); }
  std::int64_t count(int bin) const { return static_cast<std::int64_t>(at(bin).count); }
  int largest(int bin) const { return static_cast<int>(at(bin).largest); }
  const Index* rows(int bin) const { return list.data() + first(bin); }
  const row_bin& at(int bin) const { return bins[static_cast<std::size_t>(bin)]; }

  /// A launch over few rows takes as long as its slowest one, so bins share it. Not for the top
  /// bin.
  bin_group group_from(int bin) const {
    const std::int64_t end = first(bin) + count(bin);
    const auto are_few = [&](int from) {
      return (end - first(from)) << std::max(bin, 6) <= cuda_tuning::few_places;
    };
    int from = bin;
    while (count(bin) > 0 && from > lowest_row_bin && are_few(from - 1)) --from;
    return {from, largest(bin), first(from), end - first(from), are_few(from)};
  }
};

/// Waits.
template <class Index, class Size>
binned_rows<Index> bin_rows(const cuda_exec& exec, std::int64_t rows, Size size_of) {
  const char* const label = "spgemm rows";
  binned_rows<Index> result;
  const temporary<row_bin, cuda_exec> counters(exec, label, row_bin_count);
  const vector_view<row_bin, cuda_space> on_device(counters.data(), row_bin_count);
  const auto pass = [&](Index* list) {
    empty_bins start{};
    for (int bin = 0; bin < row_bin_count; ++bin) start.firsts[bin] = result.at(bin).first;
    start.bins = counters.data();
    for_each(exec, label, row_bin_count, start);
    launch(exec, label, bin_rows_kernel<Index, Size>,
           divide_up(rows, impl::cuda_tuning::terms_per_block), rows, size_of, counters.data(),
           list);
  };
  pass(nullptr);
  kernels::copy(exec, on_device,
                vector_view<row_bin, host_space>(result.bins.data(), row_bin_count));
  exec.fence(label);
  unsigned long long listed = 0;
  for (row_bin& bin : result.bins) {
    bin.first = listed;
    listed += bin.count;
  }
  pass(make_room(exec, result.list, label, static_cast<std::int64_t>(listed)));
  return result;
}

}  // namespace kernels::impl::spgemm
