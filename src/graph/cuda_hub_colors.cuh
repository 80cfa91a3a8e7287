// Colouring at distance 1 for vertices with too many neighbours for one thread of a GPU.
#pragma once

#include <climits>
#include <cstdint>

#include "graph/undirected.hpp"

namespace kernels::impl {

namespace cuda_tuning {
inline constexpr int hub_edges_per_thread = 8;
}  // namespace cuda_tuning

/// One round, with a block for each hub. `cursors` tells how many neighbours no longer hold it up.
template <class Index, class Offset>
__global__ void color_hubs_kernel(raw_pattern<Index, Offset> graph, const vertex_key* priorities,
                                  const Index* hubs, Offset* cursors, Index* colors) {
  constexpr int threads = cuda_tuning::block_threads, each = cuda_tuning::hub_edges_per_thread;
  const int rank = static_cast<int>(threadIdx.x);
  const Index hub = hubs[blockIdx.x];
  if (load_shared(colors[hub]) >= 0) return;
  const std::uint64_t own = priorities[hub].value;
  const std::int64_t length = row_length(graph, hub);
  const auto for_each_earlier = [&](std::int64_t first, auto visit) {
    Index near[each];
    bool is_earlier[each];
#pragma unroll
    for (int i = 0; i < each; ++i) {
      near[i] = graph.columns[graph.offsets[hub] + smaller(first + i * threads + rank, length - 1)];
      is_earlier[i] = priorities[near[i]].value > own;
    }
#pragma unroll
    for (int i = 0; i < each; ++i) {
      if (is_earlier[i]) visit(load_shared(colors[near[i]]));
    }
  };

  for (std::int64_t first = cursors[blockIdx.x]; first < length; first += threads * each) {
    bool waits = false;
    for_each_earlier(first, [&](Index color) { waits = waits || color < 0; });
    if (__syncthreads_or(waits) == 0) continue;
    if (rank == 0) cursors[blockIdx.x] = static_cast<Offset>(first);
    return;
  }

  __shared__ unsigned taken[threads];
  __shared__ int least_free;
  for (Index base = 0;; base += 32 * threads) {
    taken[rank] = 0;
    if (rank == 0) least_free = INT_MAX;
    __syncthreads();
    for (std::int64_t first = 0; first < length; first += threads * each) {
      for_each_earlier(first, [&](Index color) {
        const auto bit = static_cast<std::uint64_t>(color - base);
        if (bit < 32 * threads) atomicOr(&taken[bit / 32], 1U << (bit % 32));
      });
    }
    __syncthreads();
    const unsigned vacant = ~taken[rank];
    if (vacant != 0) atomicMin(&least_free, 32 * rank + __ffs(static_cast<int>(vacant)) - 1);
    if (__syncthreads_or(vacant != 0) == 0) continue;
    if (rank == 0) store_shared(colors[hub], base + least_free);
    return;
  }
}

/// Colours the vertices whose priority is at least `least`, which wait for no others.
template <class Index, class Offset>
void color_hubs(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> graph,
                const vertex_key* priorities, std::uint64_t least, Index* colors) {
  const auto list = counted_indices(
      exec, label, summed<Index>(exec, label, graph.rows, [=] KERNELS_LAMBDA(std::int64_t v) {
        return priorities[v].value >= least;
      }));
  const Index* const hubs = list.data();
  vector<Offset, cuda_space> cursors(exec, label, list.size());
  repeat_rounds(
      exec, label, list.size(), [=] KERNELS_LAMBDA(std::int64_t i) { return colors[hubs[i]] < 0; },
      [&] {
        launch(exec, label, color_hubs_kernel<Index, Offset>, list.size(), graph, priorities, hubs,
               cursors.data(), colors);
      });
}

}  // namespace kernels::impl
