// Deals a row's scalar products to a team evenly, whatever the lengths of its steps.
#pragma once

#include <cstdint>

#include "core/parallel/team_cuda.cuh"
#include "sparse/spgemm/factors.hpp"

namespace kernels::impl::spgemm {

/// The shared memory that a walk needs for each thread.
inline constexpr int walk_bytes_per_thread = 2 * sizeof(std::int64_t);

/// In step, for a whole warp or block: calls visit(has_product, step, B's entry) in step. Lower
/// threads and earlier calls have the earlier products.
template <class Index, class Offset, class Visit>
__device__ void for_each_product(const thread_team& team,
                                 const factor_patterns<Index, Offset>& factors, Index row,
                                 std::byte* memory, Visit visit) {
  auto* const products_before = reinterpret_cast<std::int64_t*>(memory);
  std::int64_t* const first_entries = products_before + team.size;
  const std::int64_t steps = factors.steps(row);
  for (std::int64_t first_step = 0; first_step < steps; first_step += team.size) {
    std::int64_t length = 0;
    if (first_step + team.rank < steps) {
      const Index taken = factors.taken_row(row, first_step + team.rank);
      first_entries[team.rank] = factors.b.offsets[taken];
      length = row_length(factors.b, taken);
    }
    const counts_before<std::int64_t> products =
        team.is_block ? block_scan(length) : warp_scan(length);
    products_before[team.rank] = products.before;
    team.sync();
    for (std::int64_t done = 0; done < products.total; done += team.size) {
      const std::int64_t product = smaller(done + team.rank, products.total - 1);
      int step = 0;
      for (int span = team.size / 2; span > 0; span /= 2)
        step += products_before[step + span] <= product ? span : 0;
      visit(product == done + team.rank, first_step + step,
            first_entries[step] + (product - products_before[step]));
    }
    team.sync();
  }
}

}  // namespace kernels::impl::spgemm
