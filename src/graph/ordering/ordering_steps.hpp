#pragma once

#include "graph/ordering/compression.hpp"
#include "graph/ordering/dissection.hpp"
#include "graph/ordering/minimum_degree.hpp"
#include "graph/ordering/orderings.hpp"

namespace kernels::impl::graph {

template <class Space>
auto fill_reducer<Space>::order(const exec_type& exec, const char* operation, const adjacency& g,
                                fill_reduction method) -> work_array<vertex, exec_type> {
  constexpr std::int64_t bytes_per_vertex = 64;
  arena memory(exec, operation, bytes_per_vertex * g.vertices + 4096);
  const compressed_graph compressed = compress(exec, operation, memory, g);
  vertex* const groups = memory.template take<vertex>(compressed.graph.vertices);
  if (method == fill_reduction::nested_dissection) {
    dissection(exec, operation, compressed.graph).write_order(groups);
  } else {
    upload(exec, operation,
           minimum_degree_order(host_adjacency(exec, operation, compressed.graph).view), groups);
  }
  work_array<vertex, exec_type> result(exec, without_initializing, operation, g.vertices);
  expand(exec, operation, memory, compressed, groups, g.vertices, result.data());
  exec.fence(operation);
  return result;
}

}  // namespace kernels::impl::graph
