// Maxwell's equations on Yee's grid, whose unknowns lie on the edges as those of edge elements do.
#pragma once

#include <array>
#include <cstdint>
#include <map>

#include "support/reference.hpp"

namespace test {

/// A = curlᵀ·curl + mass·I, on a cube of side³ nodes.
template <class T>
struct edge_system {
  edge_system(std::int64_t side, double mass) : gradient{side * side * side, {}} {
    const std::array<std::int64_t, 3> strides{1, side, side * side};
    const auto place = [&](std::int64_t node, std::size_t axis) {
      return node / strides[axis] % side;
    };
    std::map<std::pair<std::int64_t, std::size_t>, std::int64_t> edges;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      for (std::int64_t node = 0; node < gradient.cols; ++node) {
        coordinates.push_back(static_cast<real_t<T>>(place(node, axis)));
        if (place(node, axis) + 1 == side) continue;
        edges[{node, axis}] = a.cols;
        a.rows.push_back({{a.cols++, scalar<T>(mass)}});
        gradient.rows.push_back({{node, T{-1}}, {node + strides[axis], T{1}}});
      }
    }
    for (const auto& [start, edge] : edges) {
      const auto [node, axis] = start;
      const std::size_t next = (axis + 1) % 3;
      if (place(node, next) + 1 == side) continue;
      const std::array face{edge, edges.at({node + strides[axis], next}),
                            edges.at({node + strides[next], axis}), edges.at({node, next})};
      for (std::size_t k = 0; k < 16; ++k) {
        a.rows[static_cast<std::size_t>(face[k / 4])].emplace_back(
            face[k % 4], (k / 4 < 2) == (k % 4 < 2) ? T{1} : T{-1});
      }
    }
  }

  plain_matrix<T> a{0, {}}, gradient;
  list<real_t<T>> coordinates;  ///< one axis after another
};

}  // namespace test
