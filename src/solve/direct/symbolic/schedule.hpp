// When each front is factored, and where its Schur complement waits for its parent.
#pragma once

#include <cstdint>
#include <vector>

#include "solve/direct/front.hpp"

namespace kernels::impl::direct {

/// Fronts that do not depend on each other.
using batch = std::vector<vertex>;

/// The levels of the tree, from the deepest to the roots.
std::vector<batch> levels_of(const std::vector<front>& fronts);

struct front_schedule {
  std::vector<batch> batches;
  std::int64_t workspace_entries = 0;
};

/// Whole levels would hold all their complements at once. So it takes as many subtrees at a time as
/// need about `budget` entries, level by level. Sets each front's `complement_start`.
front_schedule schedule_fronts(std::vector<front>& fronts, int strip_bits, std::int64_t budget);

/// Those with the most pivots first, so that the fronts with a panel p come before the others.
batch by_falling_pivots(batch chosen, const std::vector<front>& fronts);

}  // namespace kernels::impl::direct
