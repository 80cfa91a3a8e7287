// Writes a patch's order, codes and halo, by one block.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/parallel/search.hpp"
#include "sparse/spmv/patches/columns_cuda.cuh"

namespace kernels::impl::spmv {

/// Takes the patch's nodes from the finder's order, and sorts them so that neighbouring threads
/// reach neighbouring parts of x and y.
template <class Offset>
__global__ void sort_patch_nodes_kernel(patch_layout layout, const Offset* found) {
  __shared__ std::int32_t nodes[most_patch_rows];
  const patch_header patch = layout.headers[blockIdx.x];
  for (int i = patch_thread(); i < patch.nodes; i += patch_threads)
    nodes[i] = static_cast<std::int32_t>(found[patch.first_node + i]);
  sort_in_block(nodes, patch.nodes);
  for (int i = patch_thread(); i < patch.nodes; i += patch_threads)
    layout.order[patch.first_node + i] = nodes[i];
}

/// Where halos go before their total is known. They take their room in any order.
struct halo_pool {
  std::int32_t* nodes;
  std::int64_t size;
  unsigned long long* used;
};

/// Shared memory holds the set of nodes, and behind it first the rows and then the local numbers.
template <class Index, class Offset>
class code_packer {
  static constexpr std::uint16_t unnumbered = UINT16_MAX;
  static constexpr int codes_in_word = 4;

 public:
  static std::size_t shared_bytes(const patch_layout& a) {
    const std::size_t slots = node_set::slots_for(a);
    return 4 * slots + std::max(most_patch_rows * (sizeof(Offset) + 2),
                                2 * slots + std::size_t{4} * node_set::most_nodes(a));
  }

  __device__ code_packer(const raw_pattern<Index, Offset>& a, const patch_layout& layout,
                         std::int32_t* shared, int& count)
      : a_(a),
        layout_(layout),
        patch_(layout.headers[blockIdx.x]),
        rows_(patch_.nodes * layout.node_rows),
        set_(layout, shared, count),
        behind_set_(shared + set_.slots) {}

  /// `groups_before` counts over all rows in the plan's order. `skipped` gets, for each stream, the
  /// entries of its first row that lie in earlier streams.
  __device__ void run(const std::int64_t* groups_before, std::uint16_t* skipped, halo_pool pool) {
    load_rows();
    for (int i = patch_thread(); i < patch_.own_columns; i += patch_threads)
      set_.insert(own_node(i));
    __syncthreads();
    find_stream(groups_before + std::int64_t{patch_.first_node} * layout_.node_rows);
    layout_.first_rows[global_thread()] = static_cast<std::uint16_t>(first_row_);
    skipped[global_thread()] = static_cast<std::uint16_t>(first_entry_);
    write_codes([&](int /*group*/, int node) { return set_.insert(node); });
    __syncthreads();

    const bool is_listed = set_.has_too_many();
    if (is_listed) patch_.own_columns = 0;
    patch_.halo_columns = static_cast<std::uint16_t>(is_listed ? layout_.patch_groups()
                                                               : set_.size() - patch_.own_columns);
    std::int32_t* const halo = take_room(pool);
    if (halo == nullptr) return;
    is_listed ? list_each_group(halo) : number_nodes(halo);
  }

 private:
  __device__ Offset* row_starts() const { return reinterpret_cast<Offset*>(behind_set_); }
  __device__ std::uint16_t* row_lengths() const {
    return reinterpret_cast<std::uint16_t*>(row_starts() + most_patch_rows);
  }
  __device__ int own_node(int i) const { return layout_.node_at(patch_.first_node + i); }
  __device__ std::uint64_t& code_word(int group) const {
    return *reinterpret_cast<std::uint64_t*>(layout_.code_at(blockIdx.x, patch_thread(), group));
  }

  /// A stream reads one column after another, so they are fetched into the L2 cache ahead of it.
  __device__ void load_rows() const {
    for (int i = patch_thread(); i < rows_; i += patch_threads) {
      const std::int64_t row = layout_.row_of(patch_, i);
      const int length = patched_length(a_, row);
      row_starts()[i] = a_.offsets[row];
      row_lengths()[i] = static_cast<std::uint16_t>(length);
      for (int k = length - 1; k >= 0; k -= 32 / sizeof(Index))
        prefetch_to_l2(a_.columns + a_.offsets[row] + k);
    }
  }

  __device__ void find_stream(const std::int64_t* groups_before) {
    const std::int64_t first =
        groups_before[0] + std::int64_t{patch_thread()} * layout_.stream_groups();
    first_row_ = static_cast<int>(first_at_least(groups_before + 1, rows_, first + 1));
    first_entry_ = 0;
    if (first_row_ == rows_) return;
    const auto groups = static_cast<int>(first - groups_before[first_row_]);
    if (layout_.run == 1) first_entry_ = groups;
    for (int group = 0; group < groups && layout_.run > 1; ++group) {
      read_group(a_.columns + row_starts()[first_row_], row_lengths()[first_row_], layout_.run,
                 first_entry_);
    }
  }

  /// With name(group of the stream, column node) in the place of each local number.
  template <class Name>
  __device__ void write_codes(const Name& name) const {
    int row = first_row_, entry = first_entry_;
    for (int first = 0; first < layout_.stream_groups(); first += codes_in_word) {
      entry_group groups[codes_in_word] = {};
#pragma unroll
      for (entry_group& group : groups) {
        if (row == rows_) break;
        const int length = row_lengths()[row];
        if (length > 0)
          group = read_group(a_.columns + row_starts()[row], length, layout_.run, entry);
        if (entry < length) continue;
        group.bits |= ends_row_bit;
        entry = 0;
        ++row;
      }
      std::uint64_t word = 0;
#pragma unroll
      for (int i = 0; i < codes_in_word; ++i) {
        const bool has_entries = (groups[i].bits & ~ends_row_bit) != 0;
        const unsigned number = has_entries ? name(first + i, groups[i].node) : 0;
        word |= std::uint64_t{groups[i].bits | number} << (16 * i);
      }
      code_word(first) = word;
    }
  }

  /// Null if the pool is used up, and then the patches will be dropped.
  __device__ std::int32_t* take_room(halo_pool pool) {
    __shared__ std::int64_t first;
    if (threadIdx.x == 0) {
      first = static_cast<std::int64_t>(atomicAdd(pool.used, patch_.halo_columns));
      patch_.first_halo = static_cast<std::uint32_t>(first);
      layout_.headers[blockIdx.x] = patch_;
    }
    __syncthreads();
    return first + patch_.halo_columns <= pool.size ? pool.nodes + first : nullptr;
  }

  __device__ void list_each_group(std::int32_t* halo) const {
    const int first = patch_thread() * layout_.stream_groups();
    for (int group = 0; group < layout_.stream_groups(); ++group) halo[first + group] = 0;
    write_codes([&](int group, int node) {
      halo[first + group] = node;
      return first + group;
    });
  }

  /// Sorts the halo, and turns the slots in the codes into local numbers.
  __device__ void number_nodes(std::int32_t* halo) {
    __shared__ int listed;
    std::int32_t* const list = behind_set_;
    auto* const numbers = reinterpret_cast<std::uint16_t*>(list + node_set::most_nodes(layout_));
    for (int slot = patch_thread(); slot < set_.slots; slot += patch_threads)
      numbers[slot] = unnumbered;
    if (threadIdx.x == 0) listed = 0;
    __syncthreads();
    for (int i = patch_thread(); i < patch_.own_columns; i += patch_threads)
      numbers[set_.insert(own_node(i))] = static_cast<std::uint16_t>(i);
    __syncthreads();
    for (int slot = patch_thread(); slot < set_.slots; slot += patch_threads) {
      if (set_.nodes[slot] != node_set::empty && numbers[slot] == unnumbered)
        list[atomicAdd(&listed, 1)] = set_.nodes[slot];
    }
    sort_in_block(list, patch_.halo_columns);
    for (int i = patch_thread(); i < patch_.halo_columns; i += patch_threads) {
      halo[i] = list[i];
      numbers[set_.insert(list[i])] = static_cast<std::uint16_t>(patch_.own_columns + i);
    }
    __syncthreads();

    const unsigned slot_bits = local_node_bits(layout_.run);
#pragma unroll 2
    for (int first = 0; first < layout_.stream_groups(); first += codes_in_word) {
      std::uint64_t word = code_word(first);
      for (int shift = 0; shift < 64; shift += 16) {
        const auto code = static_cast<std::uint16_t>(word >> shift);
        if ((code & ~ends_row_bit) == 0) continue;
        word ^= std::uint64_t{(code & slot_bits) ^ numbers[code & slot_bits]} << shift;
      }
      code_word(first) = word;
    }
  }

  const raw_pattern<Index, Offset>& a_;
  const patch_layout& layout_;
  patch_header patch_;
  int rows_;
  node_set set_;
  std::int32_t* behind_set_;
  int first_row_ = 0, first_entry_ = 0;
};

template <class Index, class Offset>
__global__ void __launch_bounds__(patch_threads)
    pack_codes_kernel(raw_pattern<Index, Offset> a, patch_layout layout,
                      const std::int64_t* groups_before, std::uint16_t* skipped, halo_pool pool) {
  extern __shared__ uint4 shared_words[];
  __shared__ int count;
  code_packer<Index, Offset>(a, layout, reinterpret_cast<std::int32_t*>(shared_words), count)
      .run(groups_before, skipped, pool);
}

}  // namespace kernels::impl::spmv
