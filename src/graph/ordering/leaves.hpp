// Minimum degree within the small parts at which nested dissection stops, one for each host thread
// or warp. A vertex's neighbours are a row of bits. Those in the separators around the leaf count
// too, and are hashed to their bits.
#pragma once

#include <cstdint>

#include "core/parallel/segments.hpp"
#include "core/parallel/teams.hpp"
#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

inline constexpr vertex most_leaf_vertices = 128;

/// A run of places in the order.
struct leaf {
  vertex begin, size;
};

struct order_leaf {
  using word = std::uint64_t;
  static constexpr int word_bits = 64, halo_bits = 576;
  /// Odd, for the banks of shared memory.
  static constexpr int row_words = (most_leaf_vertices + halo_bits) / word_bits;
  static constexpr std::int64_t bytes =
      most_leaf_vertices * (row_words * sizeof(word) + 2 * sizeof(vertex));
  static constexpr vertex eliminated = INT32_MAX;

  adjacency g;
  const leaf* leaves;
  const vertex* places;
  vertex* order;

  KERNELS_ON_BACKEND static vertex bits_in(word bits) {
#ifdef __CUDA_ARCH__
    return __popcll(bits);
#else
    // Without a target that has an instruction for it, std::popcount is a call.
    bits -= bits >> 1 & 0x5555555555555555U;
    bits = (bits & 0x3333333333333333U) + (bits >> 2 & 0x3333333333333333U);
    return static_cast<vertex>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fU) * 0x0101010101010101U >>
                               56);
#endif
  }
  KERNELS_ON_BACKEND static word bit(int i) { return word{1} << i % word_bits; }

  template <class Team>
  KERNELS_ON_BACKEND void operator()(Team team, std::int64_t index, std::byte* memory) const {
    const leaf own = leaves[index];
    auto* const rows = reinterpret_cast<word(*)[row_words]>(memory);
    auto* const degrees = reinterpret_cast<vertex*>(rows + most_leaf_vertices);
    vertex* const members = degrees + most_leaf_vertices;
    for (vertex i = team.rank; i < own.size; i += team.size) {
      members[i] = order[own.begin + i];
      degrees[i] = read_row(own, i, members[i], rows[i]);
    }
    team.sync();
    for (vertex step = 0; step < own.size; ++step) {
      const vertex pivot = least_degree(team, degrees, own.size);
      team.sync();
      for (vertex i = team.rank; i < own.size; i += team.size) {
        if (i == pivot) {
          order[own.begin + step] = members[i];
          degrees[i] = eliminated;
        } else if ((rows[pivot][i / word_bits] & bit(i)) != 0) {
          vertex degree = -1;
          for (int w = 0; w < row_words; ++w) degree += bits_in(rows[i][w] |= rows[pivot][w]);
          rows[i][pivot / word_bits] &= ~bit(pivot);
          degrees[i] = degree;
        }
      }
      team.sync();
    }
  }

  /// Returns the degree, in which a vertex counts itself.
  KERNELS_ON_BACKEND vertex read_row(leaf own, vertex i, vertex v, word* row) const {
    for (int w = 0; w < row_words; ++w) row[w] = 0;
    row[i / word_bits] = bit(i);
    for (std::int64_t k = g.begins[v]; k < g.ends[v]; ++k) {
      const auto place = static_cast<std::uint32_t>(places[g.neighbors[k]] - own.begin);
      const auto j =
          static_cast<int>(place < static_cast<std::uint32_t>(own.size)
                               ? place
                               : most_leaf_vertices + (place * 0x9e3779b1U >> 16) % halo_bits);
      row[j / word_bits] |= bit(j);
    }
    vertex degree = 0;
    for (int w = 0; w < row_words; ++w) degree += bits_in(row[w]);
    return degree;
  }

  template <class Team>
  KERNELS_ON_BACKEND static vertex least_degree(Team team, const vertex* degrees, vertex size) {
    constexpr vertex most_degree = row_words * word_bits + 1;
    greatest<vertex> best;
    for (vertex i = team.rank; i < size; i += team.size)
      best = best + greatest<vertex>{(most_degree - smaller(degrees[i], most_degree)) << 8 | i};
    return team.sum(best).value & 0xff;
  }
};

}  // namespace kernels::impl::graph
