// The device plan's layout for meshes in any numbering.
//
// A patch is some rows that are neighbours in the graph. A block gathers their distinct columns of
// x into shared memory once, and the entries name those by 16-bit codes.
//
// A group is the entries of one row within one node of `run` consecutive columns, which share a
// code. The groups of a patch's rows form one list, without padding. Each thread takes an equal
// stretch of it, its stream, whatever the rows' lengths. A code holds, from the top bit down,
//   whether it ends its row, which of the node's entries are present, and the node's local number.
// A row without entries is one group with none present. So is a hub, which is multiplied apart.
//
// Streams are interleaved in words of 16 bytes, so that a warp's loads are whole lines.
#pragma once

#include <cstdint>

#include "core/parallel/warp_cuda.cuh"
#include "sparse/format/csr.hpp"

namespace kernels::impl::spmv {

namespace cuda_tuning {
inline constexpr int longest_patch_row = 256;
inline constexpr int longest_patch_run = 3;
/// Larger patches gather less, but their shared memory leaves too little L1 cache for the streams.
inline constexpr int patch_threads = 256;
inline constexpr int stream_entries = 32;
inline constexpr int fewest_row_groups = 3;  ///< as which a shorter row counts
}  // namespace cuda_tuning

using cuda_tuning::patch_threads;
__device__ inline int patch_thread() { return static_cast<int>(threadIdx.x); }
inline constexpr int most_patch_rows =
    patch_threads * cuda_tuning::stream_entries / cuda_tuning::fewest_row_groups + 1;

inline constexpr unsigned ends_row_bit = 1U << 15;
KERNELS_HOST_DEVICE constexpr unsigned present_bit(int place_in_node) {
  return ends_row_bit >> (1 + place_in_node);
}
KERNELS_HOST_DEVICE constexpr unsigned local_node_bits(int run) { return present_bit(run - 1) - 1; }

/// A step is what a thread loads at once.
KERNELS_HOST_DEVICE constexpr int groups_in_step(int run, int value_bytes) {
  return run == 1 && value_bytes < 16 ? 8 : 4;
}

/// Local numbers count the patch's own nodes, if it has them as columns, and then its halo.
struct alignas(16) patch_header {
  std::uint32_t first_halo;
  std::int32_t first_node;  ///< in the order
  std::uint16_t nodes, own_columns, halo_columns;
  std::uint16_t unused = 0;  ///< so that no byte of its one load is unwritten

  KERNELS_HOST_DEVICE int columns() const { return own_columns + halo_columns; }
  /// Its rows and columns, as they take shared memory. An empty row's code names a column too.
  KERNELS_HOST_DEVICE int elements(int node_rows, int run) const {
    return nodes * node_rows + larger(columns(), 1) * run;
  }
};

/// A plan's arrays, as kernels see them.
struct patch_layout {
  std::int64_t patches;
  int steps, step_groups;
  int run;
  int node_rows;  ///< `run` where rows and columns are the same nodes, and else 1
  patch_header* headers;
  std::int32_t* order;  ///< the nodes, patch after patch; null for vectors that are in this order
  std::int32_t* halos;
  std::uint16_t* first_rows;  ///< of each stream, within its patch; past the last for an idle one
  std::uint16_t* codes;
  void* values;

  KERNELS_HOST_DEVICE int stream_groups() const { return steps * step_groups; }
  KERNELS_HOST_DEVICE int patch_groups() const { return patch_threads * stream_groups(); }

  __device__ std::int32_t node_at(std::int32_t position) const {
    return order == nullptr ? position : load_cached(order + position);
  }
  __device__ std::int32_t row_of(const patch_header& patch, int local_row) const {
    if (node_rows == 1) return node_at(patch.first_node + local_row);
    return node_at(patch.first_node + local_row / node_rows) * node_rows + local_row % node_rows;
  }
  __device__ std::int32_t column_node(const patch_header& patch, int local) const {
    if (local < patch.own_columns) return node_at(patch.first_node + local);
    return load_once(halos + patch.first_halo + (local - patch.own_columns));
  }

  __device__ std::uint16_t* code_at(std::int64_t patch, int thread, int group) const {
    const std::int64_t word = group / step_groups * patch_threads + thread;
    return codes + patch * patch_groups() + word * step_groups + group % step_groups;
  }
};

/// Shared memory holds an element for each stream's tail, then `room` for the rows' sums and the
/// columns, and then the streams' first rows.
inline std::size_t patch_shared_bytes(std::size_t element_bytes, int room) {
  return element_bytes * (patch_threads + room) + sizeof(std::uint16_t) * patch_threads;
}

/// 0 for a hub.
template <class Index, class Offset>
KERNELS_HOST_DEVICE int patched_length(const raw_pattern<Index, Offset>& a, std::int64_t row) {
  const Offset length = row_length(a, row);
  return length > cuda_tuning::longest_patch_row ? 0 : static_cast<int>(length);
}

struct entry_group {
  int node;
  unsigned bits;  ///< of its code, but for the local number
};

/// Moves `entry` past one group of a row. Unsorted and repeated columns only make more groups.
template <class Index>
__device__ entry_group read_group(const Index* columns, int length, int run, int& entry) {
  const auto column = static_cast<int>(columns[entry++]);
  if (run == 1) return {column, present_bit(0)};
  const int node = run == 2 ? column / 2 : column / 3;
  int place = column - node * run;
  unsigned present = present_bit(place);
  for (; place + 1 < run && entry < length; ++entry) {
    const int next = static_cast<int>(columns[entry]) - node * run;
    if (next <= place || next >= run) break;
    place = next;
    present |= present_bit(place);
  }
  return {node, present};
}

template <class Index, class Offset>
KERNELS_HOST_DEVICE int count_groups(const raw_pattern<Index, Offset>& a, std::int64_t row,
                                     int run) {
  const int length = patched_length(a, row);
  int groups = run == 1 ? length : 0;
  for (int entry = groups; entry < length; ++groups)
    read_group(a.columns + a.offsets[row], length, run, entry);
  return larger(groups, 1);
}

/// Calls act(std::integral_constant<int, run>).
template <class Act>
void with_run(int run, const Act& act) {
  static_assert(cuda_tuning::longest_patch_run == 3);
  if (run == 1) return act(std::integral_constant<int, 1>{});
  if (run == 2) return act(std::integral_constant<int, 2>{});
  act(std::integral_constant<int, 3>{});
}

}  // namespace kernels::impl::spmv
