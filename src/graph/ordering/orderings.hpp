// The fill-reducing orderings, for those who call them. Their bodies are in ordering_steps.hpp.
#pragma once

#include "graph/ordering/adjacency.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::graph {

enum class fill_reduction { nested_dissection, minimum_degree };

template <class Space>
struct fill_reducer {
  using exec_type = typename Space::exec;
  /// Waits.
  static work_array<vertex, exec_type> order(const exec_type& exec, const char* operation,
                                             const adjacency& g, fill_reduction method);
};

template <class Space, class Index, class Offset>
struct adjacency_maker {
  using exec_type = typename Space::exec;
  /// The graph of A + Aᵀ, in `memory`. Validates, and waits.
  static adjacency make(const exec_type& exec, const char* operation, arena<exec_type>& memory,
                        csr_pattern<Space, Index, Offset> a);
};

}  // namespace kernels::impl::graph
