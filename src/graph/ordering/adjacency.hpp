// The graph that fill-reducing orderings work on. Its types do not follow the caller's indices, so
// the orderings are compiled once for each backend.
#pragma once

#include <cstdint>

#include "core/memory/arena.hpp"
#include "core/parallel/select.hpp"
#include "core/runtime/tasks.hpp"

namespace kernels::impl::graph {

using vertex = std::int32_t;

/// Symmetric, and without loops.
struct adjacency {
  vertex vertices = 0;
  std::int64_t edges = 0;  ///< in both directions; at most so many, if the rows have gaps
  const std::int64_t *begins = nullptr, *ends = nullptr;
  const vertex* neighbors = nullptr;
  /// How many rows a vertex stands for, and how many edges an edge. Null weights are 1.
  const std::int32_t *weights = nullptr, *edge_weights = nullptr;

  KERNELS_HOST_DEVICE vertex degree(std::int64_t v) const {
    return static_cast<vertex>(ends[v] - begins[v]);
  }
  KERNELS_HOST_DEVICE std::int32_t weight(std::int64_t v) const {
    return weights == nullptr ? 1 : weights[v];
  }
  KERNELS_HOST_DEVICE std::int32_t edge_weight(std::int64_t k) const {
    return edge_weights == nullptr ? 1 : edge_weights[k];
  }
};

/// A graph without gaps or edge weights, for code that runs on the host whatever the backend.
template <class Exec>
class host_adjacency {
 public:
  /// Waits.
  host_adjacency(const Exec& exec, const char* label, const adjacency& given) : view(given) {
    if constexpr (!std::is_same_v<Exec, host_exec>) {
      view.begins = copied(exec, label, given.begins, given.vertices + std::int64_t{1}, offsets_);
      view.ends = view.begins + 1;
      view.neighbors = copied(exec, label, given.neighbors, given.edges, neighbors_);
      if (given.weights != nullptr)
        view.weights = copied(exec, label, given.weights, given.vertices, weights_);
    }
  }

  adjacency view;

 private:
  template <class T>
  static const T* copied(const Exec& exec, const char* label, const T* from, std::int64_t count,
                         vector<T, host_space>& to) {
    make_room(host_exec(), to, label, count);
    kernels::copy(exec, vector_view<const T, workspace_on<Exec>>(from, count), to);
    exec.fence(label);
    return to.data();
  }

  vector<std::int64_t, host_space> offsets_;
  vector<vertex, host_space> neighbors_, weights_;
};

/// value(0), …, value(n − 1).
template <class T, class Exec, class Value>
T* tabulated_in(const Exec& exec, const char* label, arena<Exec>& memory, std::int64_t n,
                Value value) {
  T* const table = memory.template take<T>(n);
  for_each(exec, label, n,
           [=] KERNELS_ON_BACKEND(std::int64_t i) { table[i] = static_cast<T>(value(i)); });
  return table;
}

/// The sums of the first 0, 1, …, n counts.
template <class Count, class Exec, class Term>
Count* summed_in(const Exec& exec, const char* label, arena<Exec>& memory, std::int64_t n,
                 Term count) {
  Count* const sums =
      tabulated_in<Count>(exec, label, memory, n + 1, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        return i < n ? static_cast<Count>(count(i)) : Count{0};
      });
  exclusive_scan(exec, sums, n + 1);
  return sums;
}

/// Which vertices a subgraph keeps. Null arrays keep all, in their order.
struct vertex_choice {
  vertex count;
  const vertex* old_of_new = nullptr;
  const vertex* new_of_old = nullptr;  ///< −1 for a vertex that is left out

  KERNELS_HOST_DEVICE std::int64_t old_of(std::int64_t v) const {
    return old_of_new == nullptr ? v : old_of_new[v];
  }
  KERNELS_HOST_DEVICE vertex new_of(std::int64_t v) const {
    return new_of_old == nullptr ? static_cast<vertex>(v) : new_of_old[v];
  }
};

/// The subgraph of a symmetric pattern, without its loops and without weights. Waits.
template <class Exec, class Index, class Offset>
adjacency induced(const Exec& exec, const char* label, arena<Exec>& memory, const Offset* offsets,
                  const Index* columns, vertex_choice kept) {
  const std::int64_t* const begins = summed_in<std::int64_t>(
      exec, label, memory, kept.count, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        const std::int64_t old = kept.old_of(v);
        vertex degree = 0;
        for (std::int64_t k = offsets[old]; k < offsets[old + 1]; ++k)
          degree += columns[k] != old && kept.new_of(columns[k]) >= 0 ? 1 : 0;
        return degree;
      });
  const std::int64_t edges = fetch<workspace_on<Exec>>(exec, label, begins + kept.count);
  vertex* const neighbors = memory.template take<vertex>(edges);
  for_each(exec, label, kept.count, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    const std::int64_t old = kept.old_of(v);
    vertex* next = neighbors + begins[v];
    for (std::int64_t k = offsets[old]; k < offsets[old + 1]; ++k) {
      if (const vertex u = kept.new_of(columns[k]); u >= 0 && u != v) *next++ = u;
    }
  });
  return {kept.count, edges, begins, begins + 1, neighbors};
}

}  // namespace kernels::impl::graph
