#pragma once

#include <vector>

#include "graph/ordering/adjacency.hpp"

namespace kernels::impl::graph {

/// An order by approximate minimum degree, for a graph in host memory. It uses one thread.
std::vector<vertex> minimum_degree_order(const adjacency& g);

}  // namespace kernels::impl::graph
