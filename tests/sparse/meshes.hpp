// Meshes in a random numbering, large enough for a GPU's plan to look for patches.
#pragma once

#include "sparse/patterns.hpp"

namespace test {

/// Each point has `size` unknowns, and one entry in fifty is missing.
inline pattern mesh_of_blocks(const char* name, const char* on_gpu, std::int64_t side,
                              std::int64_t size) {
  const std::int64_t n = side * side * size;
  return {name, n, n, on_gpu, "", [grid = shuffled_grid(side, 3), size](auto row, auto& random) {
            columns drawn;
            for (const std::int64_t node : grid.neighbors(row / size, 2)) {
              for (std::int64_t j = 0; j < size; ++j) {
                if (random() % 50 != 0) drawn.push_back(node * size + j);
              }
            }
            if (row % 97 == 0) std::ranges::shuffle(drawn, random);
            if (row % 101 == 0) drawn.push_back(drawn.back());
            return row % 103 == 0 ? columns{} : drawn;
          }};
}

inline list<pattern> mesh_patterns() {
  static constexpr std::int64_t side = 420, n = side * side;
  const shuffled_grid grid(side, 1), coarse(side / 2, 2);
  return {
      {"a mesh with rows of all lengths", n, n, "patches", "",
       [grid](auto row, auto& random) {
         columns drawn = grid.neighbors(row, row % 500 == 0 ? 7 : 2);
         if (row % 1500 == 0) drawn.resize(256, row);
         if (row % 97 == 0) std::ranges::shuffle(drawn, random);
         if (row % 101 == 0) drawn = {row};
         return row % 103 == 0 ? columns{} : drawn;
       }},
      // The scattered rows make patches with too many columns to gather.
      {"a mesh with hubs and scattered rows", n + 2000, n + 2000, "long rows apart (3)", "",
       [grid](auto row, auto& random) {
         if (row == n) return draw_between(random, 50000, 0, n);
         if (row == 7 || row == n + 1) return draw_between(random, 257, 0, n);
         if (row > n) return draw_between(random, 40, 0, n + 1999);
         columns drawn = grid.neighbors(row, 2);
         drawn.push_back(n);
         return drawn;
       }},
      {"from one mesh to another", n, n / 4, "patches", "",
       [grid, coarse](auto row, auto& /*random*/) {
         const auto [y, x] = grid.point(row);
         return coarse.around({y / 2, x / 2}, 2);
       }},
      mesh_of_blocks("a mesh with two unknowns", "dense blocks of 2", 212, 2),
      mesh_of_blocks("a mesh with three unknowns", "dense blocks of 3", 142, 3),
  };
}

}  // namespace test
