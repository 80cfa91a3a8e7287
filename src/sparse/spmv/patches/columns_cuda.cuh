// The distinct column nodes of one patch, in its block's shared memory.
#pragma once

#include <cstdint>
#include <cuda/atomic>

#include "sparse/spmv/patches/format_cuda.cuh"

namespace kernels::impl::spmv {

/// A bitonic sort by the whole block. Places past the end count as infinite, and so never move.
__device__ inline void sort_in_block(std::int32_t* keys, int count) {
  for (int span = 2; span < 2 * count; span *= 2) {
    for (int distance = span / 2; distance > 0; distance /= 2) {
      __syncthreads();
      for (int pair = patch_thread();; pair += patch_threads) {
        const int low = 2 * pair - (pair & (distance - 1));
        if (low >= count) break;
        const int high = low ^ (distance == span / 2 ? span - 1 : distance);
        if (high >= count || keys[low] <= keys[high]) continue;
        const std::int32_t least = keys[high];
        keys[high] = keys[low];
        keys[low] = least;
      }
    }
  }
  __syncthreads();
}

/// A hash set with linear probing. Where a node lands depends on timing, but the set does not.
class node_set {
 public:
  static constexpr std::int32_t empty = -1;

  /// A patch with more distinct nodes than this is not worth gathering.
  KERNELS_HOST_DEVICE static int most_nodes(const patch_layout& a) { return a.patch_groups() / 2; }
  /// Each thread may add one more node before it sees that there are too many.
  KERNELS_HOST_DEVICE static int slots_for(const patch_layout& a) {
    return most_nodes(a) + most_nodes(a) / 4 + 2 * patch_threads;
  }

  /// By the whole block.
  __device__ node_set(const patch_layout& a, std::int32_t* memory, int& count)
      : slots(slots_for(a)), nodes(memory), most_(most_nodes(a)), count_(count) {
    for (int slot = patch_thread(); slot < slots; slot += patch_threads) nodes[slot] = empty;
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
  }

  __device__ int size() const { return peek(count_); }
  __device__ bool has_too_many() const { return size() > most_; }

  /// The node's slot, or any slot once there are too many.
  __device__ int insert(int node) {
    auto slot = static_cast<int>(__umulhi(static_cast<unsigned>(node) * 0x9e3779b1U, slots));
    for (;; slot = slot + 1 == slots ? 0 : slot + 1) {
      int seen = peek(nodes[slot]);
      if (seen == empty) {
        if (has_too_many()) return slot;
        seen = atomicCAS(nodes + slot, empty, node);
        if (seen == empty) atomicAdd(&count_, 1);
      }
      if (seen == empty || seen == node) return slot;
    }
  }

  const int slots;
  std::int32_t* const nodes;

 private:
  __device__ static int peek(int& place) {
    return ::cuda::atomic_ref<int, ::cuda::thread_scope_block>(place).load(
        ::cuda::memory_order_relaxed);
  }

  int most_;
  int& count_;
};

}  // namespace kernels::impl::spmv
