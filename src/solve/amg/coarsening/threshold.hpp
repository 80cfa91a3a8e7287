// Aggregation's threshold of strength, from a sample of the level's rows.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "solve/amg/asymmetry.hpp"
#include "solve/amg/coarsening/strength.hpp"

namespace kernels::impl::amg {

/// The share of a scalar row's negative entries that its positive ones do not undo. If the row sums
/// to zero, that is 2 over its Gershgorin bound. Waits.
template <class Exec, class Halo>
double sampled_net_share(const Exec& exec, const Halo* ghosts, const row_bounds<Exec>& bounds) {
  const row_sample sample(bounds.sure.size());
  const float *const sure = bounds.sure.data(), *const natural = bounds.natural.data();
  const sum_pair own = reduce(
      exec, amg_name, sample.count, terms_of<sum_pair>([=] KERNELS_ON_BACKEND(std::int64_t i) {
        return sum_pair{2 / larger(2.0, double{smaller(sure[sample[i]], natural[sample[i]])}), 1};
      }));
  return across(ghosts, own).quotient();
}

struct strength_histogram {
  std::array<std::int64_t, full_strength + 1> counts;
  strength_histogram operator+(strength_histogram other) const {
    for (std::size_t i = 0; i < counts.size(); ++i) other.counts[i] += counts[i];
    return other;
  }
};

/// It follows the greatest threshold that leaves most of all strength to the strong. Where a few
/// directions dominate it is high, and on tetrahedra, whose many connections all differ, it is low.
/// Waits.
template <class Exec, class Index, class Offset>
double adapted_threshold(const Exec& exec, const halo<Exec, Index, Offset>* ghosts,
                         strength_graph<Index, Offset> graph, double net_share, bool is_first) {
  const row_sample sample(graph.rows);
  const double share = std::min(amg_tuning::strong_share, amg_tuning::strong_net_share * net_share);
  work_array<int, Exec> table(exec, amg_name, full_strength + 1);
  int* const counts = table.data();
  for_each_row(exec, amg_name, sample.count, most_row_lanes,
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t i) {
                 const std::int64_t node = sample[i];
                 const std::int64_t end = graph.is_hub(node) ? 0 : graph.offsets[node + 1];
                 for (std::int64_t k = std::int64_t{graph.offsets[node]} + team.rank; k < end;
                      k += team.size)
                   atomic_ref<int>(counts[graph.of[k]]).fetch_add(1, std::memory_order_relaxed);
               });
  strength_histogram own{};
  std::ranges::copy(download(exec, amg_name, counts, table.size()), own.counts.begin());
  const auto histogram = across(ghosts, own).counts;
  const auto strength_at = [&](int step) {
    return static_cast<double>(histogram[static_cast<std::size_t>(step) + 1]) * step;
  };
  double all = 0, strong = 0;
  for (int step = 0; step < full_strength; ++step) all += strength_at(step);
  int step = full_strength - 1;
  while (step > 0 && (strong += strength_at(step)) < share * all) --step;
  const double factor =
      is_first ? amg_tuning::first_threshold_factor : amg_tuning::coarse_threshold_factor;
  return std::clamp(
      factor * step / (full_strength - 1),
      is_first ? amg_tuning::least_first_threshold : amg_tuning::least_coarse_threshold,
      amg_tuning::greatest_threshold);
}

}  // namespace kernels::impl::amg
