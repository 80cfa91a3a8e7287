// The order in which a queue visits a graph, from the vertices that it starts with. `marks` is 0
// for those, and `unvisited` for the rest.
#pragma once

#include <climits>
#include <cstdint>

#include "core/atomic.hpp"
#include "sparse/format/csr.hpp"
#ifdef __CUDACC__
#include "core/parallel/team_cuda.cuh"
#endif

namespace kernels::impl::graph {

inline constexpr int unvisited = INT_MAX;

template <class Index, class Offset>
void search_breadth_first(const host_exec& exec, const char* label,
                          raw_pattern<Index, Offset> graph, Index* queue, std::int64_t queued,
                          int* marks) {
  run_tasks(exec, label, 1, schedule::even, [&](std::int64_t /*task*/) {
    for (std::int64_t head = 0; head < queued; ++head) {
      for (Offset k = graph.offsets[queue[head]]; k < graph.offsets[queue[head] + 1]; ++k) {
        if (std::exchange(marks[graph.columns[k]], 0) != 0) queue[queued++] = graph.columns[k];
      }
    }
  });
}

#ifdef __CUDACC__
namespace cuda_tuning {
inline constexpr int search_threads = 1024;
inline constexpr int search_edges_per_thread = 4;
}  // namespace cuda_tuning

/// One block, since a launch for each level would cost more on long, thin graphs. Of a batch's
/// edges to one vertex, the first claims it, so the order is that of the serial loop.
template <class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::search_threads)
    breadth_first_kernel(raw_pattern<Index, Offset> graph, Index* queue, std::int64_t queued,
                         int* marks) {
  constexpr int threads = cuda_tuning::search_threads, each = cuda_tuning::search_edges_per_thread;
  __shared__ Offset edges_before[threads + 1], first_edges[threads];
  const int rank = static_cast<int>(threadIdx.x);
  for (std::int64_t head = 0; head < queued;) {
    const int taken = static_cast<int>(smaller<std::int64_t>(threads, queued - head));
    const Index vertex = rank < taken ? queue[head + rank] : 0;
    const counts_before<Offset> edges =
        block_scan<Offset>(rank < taken ? row_length(graph, vertex) : 0);
    edges_before[rank] = edges.before;
    if (rank == 0) edges_before[threads] = edges.total;
    first_edges[rank] = graph.offsets[vertex];
    __syncthreads();
    head += taken;

    for (std::int64_t batch = 0; batch < edges.total; batch += std::int64_t{threads} * each) {
      Index reached[each];
#pragma unroll
      for (int i = 0; i < each; ++i) {
        const std::int64_t edge = batch + (rank * each + i);
        reached[i] = -1;
        if (edge >= edges.total) continue;
        const std::int64_t owner = segments<Offset>{taken, 0, edges_before}.holding(edge);
        reached[i] = graph.columns[first_edges[owner] + (edge - edges_before[owner])];
      }
#pragma unroll
      for (int i = 0; i < each; ++i) {
        if (reached[i] >= 0) store_least(marks[reached[i]], rank * each + i + 1);
      }
      __syncthreads();
      int claimed = 0;
#pragma unroll
      for (int i = 0; i < each; ++i) {
        if (reached[i] >= 0 && load_shared(marks[reached[i]]) != rank * each + i + 1)
          reached[i] = -1;
        claimed += reached[i] >= 0 ? 1 : 0;
      }
      const counts_before<int> claims = block_scan(claimed);
      Index* place = queue + queued + claims.before;
#pragma unroll
      for (const Index next : reached) {
        if (next < 0) continue;
        *place++ = next;
        store_shared(marks[next], 0);
      }
      queued += claims.total;
      __syncthreads();
    }
  }
}

template <class Index, class Offset>
void search_breadth_first(const cuda_exec& exec, const char* label,
                          raw_pattern<Index, Offset> graph, Index* queue, std::int64_t queued,
                          int* marks) {
  launch(exec, label, breadth_first_kernel<Index, Offset>,
         launch_shape{1, cuda_tuning::search_threads}, graph, queue, queued, marks);
}
#endif

}  // namespace kernels::impl::graph
