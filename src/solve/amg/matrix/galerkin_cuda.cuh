// The Galerkin product on a GPU. A block takes a row, and keeps its row of R·A in a hash table.
//
// Terms are added as 64-bit integers, in fixed point. Their order then does not matter, so the bits
// repeat. A level's matrix is scaled, which keeps that as exact as a sum of doubles.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "solve/amg/matrix/galerkin_factors.hpp"

namespace kernels::impl::amg {

namespace cuda_tuning {
inline constexpr std::int64_t most_shared_table_bytes = std::int64_t{47} << 10;
inline constexpr std::int64_t most_far_table_bytes = std::int64_t{16} << 20;
inline constexpr int most_table_threads = 512;
/// Few rows get more threads each, up to this many in all.
inline constexpr std::int64_t threads_to_fill_gpu = 1 << 17;
/// Rows that outgrow their tables go to a launch with so many times the room.
inline constexpr int table_growth = 3;
inline constexpr std::int64_t blocks_for_large_rows = 1024;
}  // namespace cuda_tuning

/// Shared memory or, for tables beyond it, a part of `far` for each block.
struct table_memory {
  std::byte* far;
  std::int64_t bytes;

  template <bool IsShared>
  __device__ std::byte* own() const {
    extern __shared__ uint4 shared_words[];
    return IsShared ? reinterpret_cast<std::byte*>(shared_words) : far + blockIdx.x * bytes;
  }
};

/// Calls launch_with(shape, memory). All but the first launch have few rows left, and seek them.
template <class Launch>
void with_tables(const cuda_exec& exec, std::int64_t rows, std::int64_t bytes,
                 std::int64_t bytes_per_thread, bool is_first, const Launch& launch_with) {
  bytes = divide_up(bytes, 16) * 16;
  const bool is_shared = bytes <= cuda_tuning::most_shared_table_bytes;
  std::int64_t blocks = std::min<std::int64_t>(
      rows, is_first && is_shared ? INT32_MAX : cuda_tuning::blocks_for_large_rows);
  if (!is_shared)
    blocks = std::clamp<std::int64_t>(cuda_tuning::most_far_table_bytes / bytes, 1, blocks);
  int threads = warp_size;
  while (threads < cuda_tuning::most_table_threads &&
         (threads * bytes_per_thread < bytes || threads * rows < cuda_tuning::threads_to_fill_gpu))
    threads *= 2;
  const temporary<std::byte, cuda_exec> far(exec, amg_name, is_shared ? 0 : blocks * bytes);
  launch_with(launch_shape{blocks, threads, static_cast<std::size_t>(is_shared ? bytes : 0)},
              table_memory{is_shared ? nullptr : far.data(), bytes});
}

__device__ inline int own_thread() { return static_cast<int>(threadIdx.x); }
__device__ inline int all_threads() { return static_cast<int>(blockDim.x); }

/// Open addressing, for columns.
template <class Index>
struct column_table {
  using word = std::conditional_t<sizeof(Index) == 4, unsigned, unsigned long long>;
  static constexpr Index unused = -1;
  Index* keys;
  int capacity;

  __device__ void clear() const {
    for (int slot = own_thread(); slot < capacity; slot += all_threads()) keys[slot] = unused;
  }
  /// The column's slot, or −1 if so many probes find none.
  __device__ int enter(Index column, int most_probes) const {
    auto slot = static_cast<int>(__umulhi(static_cast<unsigned>(column) * 0x9e3779b1U, capacity));
#pragma unroll 1
    for (int probe = 0; probe < most_probes; ++probe) {
      Index held = *static_cast<volatile Index*>(keys + slot);
      if (held == unused)
        held = atomicCAS(reinterpret_cast<word*>(keys + slot), word(unused), word(column));
      if (held == unused || held == column) return slot;
      slot = slot + 1 == capacity ? 0 : slot + 1;
    }
    return -1;
  }
  /// Lists the columns in any order. `count` is zero before, and complete after a barrier.
  __device__ void list(Index* columns, int& count) const {
    for (int slot = own_thread(); slot < capacity; slot += all_threads()) {
      if (keys[slot] != unused) columns[atomicAdd(&count, 1)] = keys[slot];
    }
  }
};

/// Batcher's bitonic network, in the form whose comparisons all rise, so that any count will do.
template <class Index>
__device__ void sort_in_block(Index* keys, int count) {
#pragma unroll 1
  for (int run = 2; run / 2 < count; run *= 2) {
#pragma unroll 1
    for (int mask = run - 1, gap = run / 2; gap > 0; mask = gap /= 2) {
      for (int low = own_thread(); low < count; low += all_threads()) {
        const int high = low ^ mask;
        if (high <= low || high >= count || keys[low] < keys[high]) continue;
        const Index larger_key = keys[low];
        keys[low] = keys[high];
        keys[high] = larger_key;
      }
      __syncthreads();
    }
  }
}

/// A row whose table gets crowded is left for a later launch.
template <bool IsShared, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::most_table_threads)
    list_galerkin_rows_kernel(galerkin_patterns<Index, Offset> of, listed_rows<Index> listed,
                              table_memory memory, int capacity, int lanes) {
  constexpr int most_probes = 48;
  __shared__ int reach, length;
  __shared__ Index* claimed;
  auto* const keys = reinterpret_cast<Index*>(memory.own<IsShared>());
  Index* const columns = keys + capacity;
  const column_table<Index> table{keys, capacity};
  const int teams = all_threads() / lanes, team = own_thread() / lanes, rank = own_thread() % lanes;
#pragma unroll 1
  for (std::int64_t row = blockIdx.x; row < of.r.rows; row += gridDim.x) {
    if (listed.reaches[row] >= 0) continue;
    __syncthreads();
    table.clear();
    if (threadIdx.x == 0) reach = length = 0;
    __syncthreads();
    bool fits = true;
    for (std::int64_t m = std::int64_t{of.r.offsets[row]} + team; m < of.r.offsets[row + 1] && fits;
         m += teams) {
      const std::int64_t node = of.r.columns[m], end = of.a.offsets[node + 1];
      for (std::int64_t k = std::int64_t{of.a.offsets[node]} + rank; k < end && fits; k += lanes)
        fits = table.enter(of.a.columns[k], most_probes) >= 0;
    }
    if (__syncthreads_and(fits) == 0) continue;
    table.list(columns, reach);
    __syncthreads();
    table.clear();
    __syncthreads();
    const std::int64_t first = of.first_kept(row);
    if (threadIdx.x == 0) fits = table.enter(static_cast<Index>(row), most_probes) >= 0;
    for (int i = own_thread(); i < reach; i += all_threads()) {
      const std::int64_t end = of.p.offsets[columns[i] + 1];
      for (std::int64_t k = of.p.offsets[columns[i]]; k < end && fits; ++k) {
        const Index column = of.p.columns[k];
        if (column >= first && column - first < of.part_rows)
          fits = table.enter(column, most_probes) >= 0;
      }
    }
    if (__syncthreads_and(fits) == 0) continue;
    table.list(columns, length);
    __syncthreads();
    if (threadIdx.x == 0) claimed = listed.claim(row, reach, length);
    sort_in_block(columns, length);
    __syncthreads();
    for (int i = own_thread(); i < length && claimed != nullptr; i += all_threads())
      claimed[i] = columns[i];
  }
}

/// Waits.
template <class Index, class Offset>
void list_galerkin_rows(const cuda_exec& exec, const galerkin_patterns<Index, Offset>& of,
                        const listed_rows<Index>& listed) {
  constexpr std::int64_t slot_bytes = 2 * sizeof(Index), least_capacity = 128;
  const int lanes = lanes_for(of.a.rows, of.a.nnz, 4);
  const std::int64_t terms = divide_up(of.r.nnz, of.r.rows) * divide_up(of.a.nnz, of.a.rows);
  std::int64_t capacity = std::max(least_capacity, std::min(2 * terms / 3, 2 * of.a.cols));
  const Index* const reaches = listed.reaches;
  const auto is_left = [=] __device__(std::int64_t row) { return reaches[row] < 0; };
  for (bool is_first = true; is_first || find_first(exec, amg_name, of.r.rows, is_left).found();
       is_first = false, capacity *= cuda_tuning::table_growth) {
    if (capacity > INT32_MAX) fail<size_error>(amg_name, "a coarse row is too long");
    with_tables(exec, of.r.rows, capacity * slot_bytes, 12 * slot_bytes, is_first,
                [&](const launch_shape& shape, table_memory memory) {
                  launch(exec, amg_name,
                         memory.far == nullptr ? list_galerkin_rows_kernel<true, Index, Offset>
                                               : list_galerkin_rows_kernel<false, Index, Offset>,
                         shape, of, listed, memory, static_cast<int>(capacity), lanes);
                });
  }
}

/// A sum of terms that have been scaled to below 2⁶² in all. Shared memory has no atomic addition
/// of 64 bits, so the lower word passes on its carry.
template <class T>
struct fixed_sum {
  static constexpr int parts = complex_number<T> ? 2 : 1;
  unsigned words[2 * parts];

  __device__ void add(T term) {
#pragma unroll
    for (int part = 0; part < parts; ++part) {
      const auto bits = static_cast<std::uint64_t>(
          __double2ll_rn(part == 0 ? real_part(term) : detail::imaginary_part(term)));
      const auto low = static_cast<unsigned>(bits);
      const unsigned carry = atomicAdd(words + 2 * part, low) + low < low ? 1 : 0;
      atomicAdd(words + 2 * part + 1, static_cast<unsigned>(bits >> 32) + carry);
    }
  }
  __device__ double part_at(int part) const {
    return static_cast<double>(
        static_cast<std::int64_t>(std::uint64_t{words[2 * part + 1]} << 32 | words[2 * part]));
  }
  __device__ T value() const {
    if constexpr (complex_number<T>) {
      return {part_at(0), part_at(1)};
    } else {
      return part_at(0);
    }
  }
};

KERNELS_HOST_DEVICE inline std::int64_t table_capacity(std::int64_t reach) {
  return reach + reach / 2 + 1;
}

template <class T, class Index, class Offset>
KERNELS_HOST_DEVICE std::int64_t table_bytes(const galerkin_factors<T, Index, Offset>& of,
                                             row_extents row) {
  constexpr std::int64_t key = sizeof(Index), sum = sizeof(fixed_sum<T>);
  return table_capacity(row.reach) * (key + sum * of.p.height) +
         row.length * (key + sum * of.p.width);
}

/// The power of two that brings `bound` times the sum of a row of R to below 2⁶¹. Each warp finds
/// it by itself, and all alike.
template <class T, class Index, class Offset>
__device__ double fixed_point_scale(const galerkin_factors<T, Index, Offset>& of, std::int64_t node,
                                    int within, int coarse, int fine) {
  double sum = 0;
  for (std::int64_t m = std::int64_t{of.r.offsets[node]} + lane_id(); m < of.r.offsets[node + 1];
       m += warp_size) {
    for (int i = 0; i < fine; ++i) sum += absolute_sum(of.r.at(m, within, i, coarse, fine));
  }
  return scalbn(1.0, 60 - ilogb(larger(warp_sum(sum) * of.bound, 0x1p-500)));
}

/// Takes the scalar rows that need more than `least_bytes`, and no more than it has. `Fine` and
/// `Coarse` are the unknowns of a node, or 0 for any number.
template <bool IsShared, int Fine, int Coarse, class T, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::most_table_threads, Fine == 1 ? 3 : 2)
    sum_galerkin_rows_kernel(galerkin_factors<T, Index, Offset> of, table_memory memory,
                             std::int64_t least_bytes, int lanes) {
  const int fine = Fine > 0 ? Fine : of.p.height, coarse = Fine > 0 ? Coarse : of.p.width;
  const int area = fine * coarse;
  const int teams = all_threads() / lanes, team = own_thread() / lanes, rank = own_thread() % lanes;
#pragma unroll 1
  for (std::int64_t row = blockIdx.x; row < of.r.rows * coarse; row += gridDim.x) {
    const std::int64_t node = row / coarse, first = of.result.offsets[node];
    const auto length = static_cast<int>(row_length(of.result, node));
    const std::int64_t bytes = table_bytes(of, {of.reaches[node], length});
    if (bytes <= least_bytes || bytes > memory.bytes) continue;
    const auto capacity = static_cast<int>(table_capacity(of.reaches[node]));
    auto* const reached = reinterpret_cast<fixed_sum<T>*>(memory.own<IsShared>());
    fixed_sum<T>* const sums = reached + capacity * fine;
    const column_table<Index> table{reinterpret_cast<Index*>(sums + length * coarse), capacity};
    Index* const columns = table.keys + capacity;
    __syncthreads();
    table.clear();
    for (int i = own_thread(); i < capacity * fine + length * coarse; i += all_threads())
      reached[i] = {};
    for (int i = own_thread(); i < length; i += all_threads())
      columns[i] = of.result.columns[first + i];
    const auto within = static_cast<int>(row - node * coarse);
    const double scale = fixed_point_scale(of, node, within, coarse, fine);
    __syncthreads();

#pragma unroll 1
    for (std::int64_t m = std::int64_t{of.r.offsets[node]} + team; m < of.r.offsets[node + 1];
         m += teams) {
      const std::int64_t from = of.r.columns[m], start = of.a.offsets[from];
      const T* const values = of.a.values_of(from) + start * fine * fine;
      const auto terms = static_cast<int>(row_length(of.a, from) * fine);
      const auto factor = [&](int i) {
        return of.r.at(m, within, i, coarse, fine) * (of.a.left[from * fine + i] * scale);
      };
      T factors[Fine + 1];
      for (int i = 0; i < Fine; ++i) factors[i] = factor(i);
#pragma unroll 1
      for (int term = rank; term < terms; term += lanes) {
        const int k = term / fine, j = term - k * fine;
        const Index column = of.a.columns[start + k];
        T sum{};
        for (int i = 0; i < fine; ++i)
          sum += (Fine > 0 ? factors[i] : factor(i)) *
                 (values[(k * fine + i) * fine + j] * of.a.right[std::int64_t{column} * fine + j]);
        reached[table.enter(column, capacity) * fine + j].add(sum);
      }
    }
    __syncthreads();

#pragma unroll 1
    for (int term = own_thread(); term < capacity * coarse; term += all_threads()) {
      const int slot = term / coarse, j = term - slot * coarse;
      const Index from = table.keys[slot];
      if (from == table.unused) continue;
      const std::int64_t end = of.p.offsets[from + 1];
      T factors[Fine + 1];
      for (int i = 0; i < Fine; ++i) factors[i] = reached[slot * fine + i].value();
#pragma unroll 1
      for (std::int64_t k = of.p.offsets[from]; k < end; ++k) {
        const Index column = of.p.columns[k];
        T sum{};
        for (int i = 0; i < fine; ++i)
          sum += (Fine > 0 ? factors[i] : reached[slot * fine + i].value()) *
                 of.p.values[k * area + (i * coarse + j)];
        int place = 0;
        for (int count = length; count > 1; count -= count / 2)
          place += columns[place + count / 2] <= column ? count / 2 : 0;
        if (columns[place] == column) sums[place * coarse + j].add(sum);
      }
    }
    __syncthreads();
    for (int term = own_thread(); term < length * coarse; term += all_threads()) {
      of.values[((first + term / coarse) * coarse + within) * coarse + term % coarse] =
          sums[term].value() * (1 / scale);
    }
  }
}

template <class T, class Index, class Offset>
auto kernel_for(const galerkin_factors<T, Index, Offset>& of, table_memory memory) {
  if (memory.far != nullptr) return sum_galerkin_rows_kernel<false, 0, 0, T, Index, Offset>;
  if (of.p.is_scalar()) return sum_galerkin_rows_kernel<true, 1, 1, T, Index, Offset>;
  if constexpr (!complex_number<T>) {  // elasticity
    if (of.p.height == 3 && of.p.width == 6)
      return sum_galerkin_rows_kernel<true, 3, 6, T, Index, Offset>;
  }
  return sum_galerkin_rows_kernel<true, 0, 0, T, Index, Offset>;
}

template <class T, class Index, class Offset>
void sum_galerkin_rows(const cuda_exec& exec, const galerkin_factors<T, Index, Offset>& of,
                       row_extents mean, row_extents most) {
  constexpr std::int64_t bytes_per_thread = 96, least_table_bytes = 3072;
  const int lanes = lanes_for(of.a.rows, of.a.nnz * of.a.width, 4);
  const std::int64_t most_bytes = table_bytes(of, most);
  std::int64_t bytes = std::max(least_table_bytes, table_bytes(of, mean) * 3 / 2);
  for (std::int64_t done = 0; done < most_bytes; bytes *= cuda_tuning::table_growth) {
    if (done < cuda_tuning::most_shared_table_bytes)
      bytes = std::min(bytes, cuda_tuning::most_shared_table_bytes);
    const bool is_first = done == 0;
    with_tables(exec, of.r.scalar_rows(), std::min(bytes, most_bytes), bytes_per_thread, is_first,
                [&](const launch_shape& shape, table_memory memory) {
                  launch(exec, amg_name, kernel_for(of, memory), shape, of, memory,
                         std::exchange(done, memory.bytes), lanes);
                });
  }
}

}  // namespace kernels::impl::amg
