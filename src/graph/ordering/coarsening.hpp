// One step of coarsening for nested dissection. Neighbours that choose each other are matched, and
// each of them may take in one that is left over. All parts of the graph are coarsened at once.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/atomic.hpp"
#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

inline constexpr int matching_rounds = 3;

/// A graph in parts, which are runs of vertices and have no edge between them.
struct parted_graph : adjacency {
  vertex parts = 0;
  const vertex *part_starts = nullptr, *part_of = nullptr;
};

/// The finer vertices that a coarse one stands for. Unused places hold −1.
struct alignas(16) cluster {
  static constexpr int most_members = 4;
  vertex members[most_members];
};

struct coarse_level {
  parted_graph graph;
  const vertex* cluster_of = nullptr;  ///< for each finer vertex
  const cluster* clusters = nullptr;
};

struct partner_search {
  parted_graph g;
  const std::int32_t* heaviest;  ///< for each part, what a cluster may weigh
  const vertex* mates;           ///< −1 for a single vertex

  /// Both ends of an edge rate it alike. Heavy edges between light vertices come first.
  KERNELS_HOST_DEVICE static std::uint64_t rating(std::int32_t edge_weight, std::int32_t v_weight,
                                                  std::int32_t u_weight, vertex v, vertex u) {
    const float merit = static_cast<float>(edge_weight) /
                        (static_cast<float>(v_weight) * static_cast<float>(u_weight));
    std::uint32_t merit_bits = 0;
    memcpy(&merit_bits, &merit, sizeof(merit));
    const auto a = static_cast<std::uint32_t>(v), b = static_cast<std::uint32_t>(u);
    const std::uint32_t tie_break = ((a + b) * 0x9e3779b1U ^ (a ^ b)) * 0x85ebca6bU;
    return std::uint64_t{merit_bits} << 32 | tie_break;
  }

  /// The best neighbour among the matched or the single ones, or −1. A vertex without neighbours
  /// takes the one beside it, so that a graph of many components shrinks too.
  KERNELS_HOST_DEVICE vertex best(vertex v, bool among_matched) const {
    const std::int32_t own = g.weight(v), room = heaviest[g.part_of[v]] - own;
    if (g.degree(v) == 0) {
      const vertex u = v ^ 1;
      return u < g.vertices && g.part_of[u] == g.part_of[v] && (mates[u] >= 0) == among_matched &&
                     g.weight(u) <= room
                 ? u
                 : -1;
    }
    std::uint64_t best_rating = 0;
    vertex chosen = -1;
    for (std::int64_t k = g.begins[v]; k < g.ends[v]; ++k) {
      const vertex u = g.neighbors[k];
      const std::int32_t weight = g.weight(u);
      const bool is_open = ((mates[u] >= 0) == among_matched) & (weight <= room);
      const std::uint64_t own_rating = is_open ? rating(g.edge_weight(k), own, weight, v, u) : 0;
      chosen = own_rating > best_rating ? u : chosen;
      best_rating = larger(best_rating, own_rating);
    }
    return chosen;
  }
};

/// Sums a cluster's edges in a hash table that has a place for each of them, and packs it.
struct contract_cluster {
  adjacency fine;
  const vertex* cluster_of;
  const cluster* clusters;
  const std::int64_t* begins;
  std::int64_t* ends;
  vertex* neighbors;
  std::int32_t* edge_weights;

  KERNELS_HOST_DEVICE void operator()(std::int64_t c) const {
    vertex* const keys = neighbors + begins[c];
    std::int32_t* const sums = edge_weights + begins[c];
    const std::int64_t size = begins[c + 1] - begins[c];
    for (std::int64_t place = 0; place < size; ++place) keys[place] = -1, sums[place] = 0;
    const cluster own = clusters[c];
    for (const vertex v : own.members) {
      if (v < 0) continue;
      for (std::int64_t k = fine.begins[v]; k < fine.ends[v]; ++k) {
        const vertex u = cluster_of[fine.neighbors[k]];
        const std::uint32_t hash = static_cast<std::uint32_t>(u) * 0x9e3779b1U;
        auto place =
            static_cast<std::int64_t>(std::uint64_t{hash} * static_cast<std::uint32_t>(size) >> 32);
        while ((keys[place] != u) & (keys[place] >= 0)) place = place + 1 == size ? 0 : place + 1;
        keys[place] = u;
        sums[place] = static_cast<std::int32_t>(
            smaller<std::int64_t>(std::int64_t{sums[place]} + fine.edge_weight(k), INT32_MAX));
      }
    }
    std::int64_t count = 0;
    for (std::int64_t place = 0; place < size; ++place) {
      const vertex u = keys[place];
      keys[count] = u;
      sums[count] = sums[place];
      count += ((u >= 0) & (u != c)) ? 1 : 0;
    }
    ends[c] = begins[c] + count;
  }
};

/// Waits.
template <class Exec>
coarse_level coarsen(const Exec& exec, const char* label, arena<Exec>& memory, parted_graph g,
                     const std::int32_t* heaviest) {
  constexpr vertex no_guest = INT32_MAX;
  const vertex n = g.vertices;
  vertex* const mates = memory.template take<vertex>(n);
  vertex* const wishes = memory.template take<vertex>(n);
  vertex* const guests = memory.template take<vertex>(n);
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    mates[v] = -1;
    guests[v] = no_guest;
  });
  const partner_search search{g, heaviest, mates};
  for (int round = 0; round < matching_rounds; ++round) {
    for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
      if (mates[v] >= 0) return;
      if (round == 0 || (wishes[v] >= 0 && mates[wishes[v]] >= 0))
        wishes[v] = search.best(static_cast<vertex>(v), false);
    });
    for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
      if (wishes[v] >= 0 && wishes[wishes[v]] == v) mates[v] = wishes[v];
    });
  }
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    if (mates[v] >= 0) return;
    wishes[v] = search.best(static_cast<vertex>(v), true);
    if (wishes[v] >= 0) store_least(guests[wishes[v]], static_cast<vertex>(v));
  });

  const vertex* const leaders_before =
      summed_in<vertex>(exec, label, memory, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
        return mates[v] >= 0 ? mates[v] > v : wishes[v] < 0 || guests[wishes[v]] != v;
      });
  const vertex count = fetch<workspace_on<Exec>>(exec, label, leaders_before + n);
  vertex* const cluster_of = memory.template take<vertex>(n);
  vertex* const part_of = memory.template take<vertex>(count);
  auto* const weights = memory.template take<std::int32_t>(count);
  auto* const clusters = memory.template take<cluster>(count);
  auto* const begins = memory.template take<std::int64_t>(count + std::int64_t{1});
  for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t v) {
    const vertex c = leaders_before[v], mate = mates[v];
    if (leaders_before[v + 1] == c) return;
    const auto guest_of = [&](std::int64_t host) {
      return host < 0 || guests[host] == no_guest ? -1 : guests[host];
    };
    const cluster made{{static_cast<vertex>(v), mate, guest_of(v), guest_of(mate)}};
    std::int32_t weight = 0;
    std::int64_t edges = 0;
    for (const vertex member : made.members) {
      if (member < 0) continue;
      cluster_of[member] = c;
      weight += g.weight(member);
      edges += g.degree(member);
    }
    clusters[c] = made;
    weights[c] = weight;
    part_of[c] = g.part_of[v];
    begins[c] = edges;
    if (c + 1 == count) begins[count] = 0;
  });
  exclusive_scan(exec, begins, count + std::int64_t{1});
  const std::int64_t edges = fetch<workspace_on<Exec>>(exec, label, begins + count);
  const contract_cluster contract{g,
                                  cluster_of,
                                  clusters,
                                  begins,
                                  memory.template take<std::int64_t>(count),
                                  memory.template take<vertex>(edges),
                                  memory.template take<std::int32_t>(edges)};
  for_each(exec, label, count, contract);
  const vertex* const part_starts = tabulated_in<vertex>(
      exec, label, memory, g.parts + std::int64_t{1},
      [=] KERNELS_ON_BACKEND(std::int64_t part) { return leaders_before[g.part_starts[part]]; });
  return {
      {{count, edges, begins, contract.ends, contract.neighbors, weights, contract.edge_weights},
       g.parts,
       part_starts,
       part_of},
      cluster_of,
      clusters};
}

}  // namespace kernels::impl::graph
