// The order in which a plan multiplies fastest.
#pragma once

#include <cstdint>

#include <kernels/core/macros.hpp>

namespace kernels::impl::spmv {

/// An order of a square matrix's rows and columns, which moves nodes of consecutive ones.
struct node_order {
  const std::int32_t* nodes = nullptr;  ///< null for the order as given
  int node_rows = 1;

  KERNELS_HOST_DEVICE std::int64_t row_at(std::int64_t place) const {
    if (nodes == nullptr) return place;
    const auto narrow = static_cast<std::int32_t>(place);
    return nodes[narrow / node_rows] * node_rows + narrow % node_rows;
  }
};

}  // namespace kernels::impl::spmv
