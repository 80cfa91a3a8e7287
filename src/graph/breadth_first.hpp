// The order in which a queue visits a graph whose rows have no duplicates.
#pragma once

#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"
#ifdef __CUDACC__
#include "graph/breadth_first_cuda.cuh"
#endif

namespace kernels::impl::graph {

template <class Index, class Offset>
void continue_search(const host_exec& exec, const char* label, raw_pattern<Index, Offset> graph,
                     Index* queue, std::int64_t queued) {
  vector<unsigned char, host_space> marks(exec, label, graph.rows);
  unsigned char* const is_queued = marks.data();
  run_tasks(exec, label, 1, schedule::even, [&](std::int64_t /*task*/) {
    for (std::int64_t i = 0; i < queued; ++i) is_queued[queue[i]] = 1;
    for (std::int64_t head = 0; head < queued; ++head) {
      const Offset end = graph.offsets[queue[head] + 1];
      for (Offset k = graph.offsets[queue[head]]; k < end; ++k) {
        if (std::exchange(is_queued[graph.columns[k]], 1) == 0) queue[queued++] = graph.columns[k];
      }
    }
  });
}

/// `queue` has room for all vertices. It begins with `starts`, and ends with a −1 for each vertex
/// that they do not reach.
template <class Exec, class Index, class Offset>
void search_breadth_first(const Exec& exec, const char* label, raw_pattern<Index, Offset> graph,
                          const Index* starts, std::int64_t count, Index* queue) {
  for_each(exec, label, graph.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    queue[i] = i < count ? starts[i] : Index{-1};
  });
  continue_search(exec, label, graph, queue, count);
}

}  // namespace kernels::impl::graph
