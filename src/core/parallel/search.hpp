#pragma once

#include <cstdint>

#include <kernels/core/macros.hpp>

namespace kernels::impl {

/// The first of `count` rising values that is at least `bound`, or `count`.
template <class Integer>
KERNELS_HOST_DEVICE std::int64_t first_at_least(const Integer* values, std::int64_t count,
                                                std::int64_t bound) {
  std::int64_t low = 0;
  while (low < count) {
    const std::int64_t middle = (low + count) / 2;
    if (values[middle] < bound) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

}  // namespace kernels::impl
