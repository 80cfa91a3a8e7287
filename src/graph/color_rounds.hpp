// One of Jones and Plassmann's rounds: a vertex takes the lowest free colour once all near it that
// go first have theirs. Until then it watches the last of those, so an idle round costs it two
// loads.
#pragma once

#include <cstdint>

#include "graph/undirected.hpp"

namespace kernels::impl::graph {

inline constexpr const char* coloring = "color_graph";

/// A sum over the vertices near one.
struct near_colors {
  static constexpr std::uint64_t all = ~std::uint64_t{0};
  std::uint64_t taken = 0;  ///< of 64 consecutive colours
  std::uint64_t awaited_priority = all;
  std::int64_t awaited = -1;

  KERNELS_HOST_DEVICE near_colors operator+(near_colors other) const {
    near_colors sum = other.awaited_priority < awaited_priority ? other : *this;
    sum.taken = taken | other.taken;
    return sum;
  }
};

template <class Index, class Offset>
struct color_round {
  raw_pattern<Index, Offset> graph;
  bool is_distance_two;
  const vertex_key* priorities;
  Index *awaited, *colors;  ///< both −1 at first

  KERNELS_HOST_DEVICE bool is_due(std::int64_t v) const {
    return load_shared(colors[v]) < 0 && (awaited[v] < 0 || load_shared(colors[awaited[v]]) >= 0);
  }

  /// Adds every `stride`th neighbour of `row`, from the `first` on.
  KERNELS_HOST_DEVICE void add_row(near_colors& near, std::uint64_t own, Index base,
                                   std::int64_t row, int first, int stride) const {
    constexpr int in_flight = 4;
    const std::int64_t end = graph.offsets[row + 1];
    for (std::int64_t k = std::int64_t{graph.offsets[row]} + first; k < end;
         k += std::int64_t{in_flight} * stride) {
      Index neighbor[in_flight], color[in_flight];
      for (int i = 0; i < in_flight; ++i)
        neighbor[i] = graph.columns[smaller(k + std::int64_t{i} * stride, end - 1)];
      for (int i = 0; i < in_flight; ++i) color[i] = load_shared(colors[neighbor[i]]);
      for (int i = 0; i < in_flight; ++i) {
        const auto bit = static_cast<std::uint64_t>(color[i] - base);
        if (bit < 64) near.taken |= std::uint64_t{1} << bit;
        if (color[i] >= 0 || base > 0) continue;
        const std::uint64_t priority = priorities[neighbor[i]].value;
        if (priority > own) near = near + near_colors{0, priority, neighbor[i]};
      }
      if (base > 0 && near.taken == near_colors::all) return;
    }
  }

  /// Each of `lanes` threads takes a share of the neighbours, and `total` adds what they found.
  template <class Total>
  KERNELS_HOST_DEVICE void try_color(std::int64_t v, int lane, int lanes, Total total) const {
    const std::uint64_t own = priorities[v].value;
    for (Index color = 0;; color += 64) {
      near_colors near;
      if (is_distance_two) {
        for (std::int64_t k = std::int64_t{graph.offsets[v]} + lane; k < graph.offsets[v + 1];
             k += lanes) {
          add_row(near, own, color, graph.columns[k], 0, 1);
        }
      } else {
        add_row(near, own, color, v, lane, lanes);
      }
      near = total(near);
      if (near.awaited >= 0) {
        if (lane == 0) awaited[v] = static_cast<Index>(near.awaited);
        return;
      }
      if (near.taken == near_colors::all) continue;
      for (; (near.taken & 1) != 0; near.taken >>= 1) ++color;
      if (lane == 0) store_shared(colors[v], color);
      return;
    }
  }

  KERNELS_HOST_DEVICE void try_color_alone(std::int64_t v) const {
    try_color(v, 0, 1, [](near_colors near) { return near; });
  }
};

template <class Index, class Offset>
void run_round(const host_exec& exec, const color_round<Index, Offset>& round) {
  for_each(exec, coloring, round.graph.rows, [=](std::int64_t v) {
    if (round.is_due(v)) round.try_color_alone(v);
  });
}

#ifdef __CUDACC__
namespace cuda_tuning {
/// A vertex with more neighbours is coloured by its whole warp.
inline constexpr int most_lone_neighbors = 128, most_lone_neighbors_at_two = 12;
/// And one with more than this by its block.
inline constexpr int most_neighbors_per_warp = 16384;
}  // namespace cuda_tuning

template <class Index, class Offset>
__global__ void color_round_kernel(color_round<Index, Offset> round) {
  const std::int64_t v = global_thread();
  const bool is_due = v < round.graph.rows && round.is_due(v);
  const std::int64_t degree = is_due ? row_length(round.graph, v) : 0;
  const bool needs_help = degree > (round.is_distance_two ? cuda_tuning::most_lone_neighbors_at_two
                                                          : cuda_tuning::most_lone_neighbors);
  bool needs_block = degree > cuda_tuning::most_neighbors_per_warp;
  if (is_due && !needs_help) round.try_color_alone(v);
  for (unsigned lanes = __ballot_sync(all_lanes, needs_help && !needs_block); lanes != 0;
       lanes &= lanes - 1) {
    round.try_color(v - lane_id() + __ffs(static_cast<int>(lanes)) - 1, lane_id(), warp_size,
                    [](near_colors near) { return warp_sum(near); });
  }

  constexpr int threads = impl::cuda_tuning::block_threads;
  __shared__ unsigned long long hub;
  __shared__ shared_array<near_colors, 1> total;
  while (__syncthreads_or(needs_block) != 0) {
    if (needs_block) atomicExch(&hub, v);  // any of them may go first
    __syncthreads();
    const auto chosen = static_cast<std::int64_t>(hub);
    needs_block = needs_block && chosen != v;
    round.try_color(chosen, static_cast<int>(threadIdx.x), threads, [](near_colors near) {
      near = block_sum<threads>(near);
      if (threadIdx.x == 0) total[0] = near;
      __syncthreads();
      return total[0];
    });
  }
}

template <class Index, class Offset>
void run_round(const cuda_exec& exec, const color_round<Index, Offset>& round) {
  launch(exec, coloring, color_round_kernel<Index, Offset>, blocks_for_threads(round.graph.rows),
         round);
}
#endif

}  // namespace kernels::impl::graph
