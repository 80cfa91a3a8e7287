// The coarse nodes that a rank's rows of P name, and the ranks that will own them. Each rank makes
// coarse nodes from its own fine ones. To gather a level onto fewer ranks only changes the owners.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <vector>

#include "core/parallel/search.hpp"
#include "graph/undirected.hpp"
#include "solve/amg/ranks/halo.hpp"

namespace kernels::impl::amg {

template <class Exec, class Index, class Offset>
struct coarse_nodes {
  /// For each column of P, its number in the whole coarse level. They rise.
  std::vector<Index> numbers;
  /// Null on one rank.
  std::unique_ptr<halo<Exec, Index, Offset>> transfer;
};

/// Turns the labels into columns of P. If `reaches_ghosts`, those get their labels too. The level
/// goes to `ranks_for(all its nodes)` ranks at most. Collective.
template <class Exec, class Index, class Offset>
coarse_nodes<Exec, Index, Offset> number_coarse_nodes(
    const Exec& exec, const halo<Exec, Index, Offset>* ghosts,
    graph::vertex_labels<Index, Exec>& given, bool reaches_ghosts,
    const std::function<std::int64_t(std::int64_t)>& ranks_for) {
  if (ghosts == nullptr) return {};
  const ownership makers = ownership::of(ghosts->ranks, given.count);
  const auto first = static_cast<Index>(makers.first());
  coarse_nodes<Exec, Index, Offset> made;
  if (reaches_ghosts) {
    const std::int64_t own = given.labels.size();
    Index* const local = given.labels.data();
    for_each(exec, amg_name, own, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (local[i] >= 0) local[i] += first;
    });
    add_ghosts(exec, ghosts, 1, given.labels);
    made.numbers = download(exec, amg_name, given.labels.data() + own, ghosts->copies());
    std::erase(made.numbers, -1);
    sort_and_merge(made.numbers);
  }
  const auto own_numbers =
      made.numbers.insert(std::lower_bound(made.numbers.begin(), made.numbers.end(), first),
                          static_cast<std::size_t>(given.count), 0);
  std::iota(own_numbers, own_numbers + given.count, first);
  given.count = std::ssize(made.numbers);
  if (reaches_ghosts) {
    const auto table = uploaded(exec, amg_name, made.numbers);
    const Index* const numbers = table.data();
    Index* const labels = given.labels.data();
    const std::int64_t count = given.count;
    for_each(exec, amg_name, given.labels.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (labels[i] >= 0) labels[i] = static_cast<Index>(first_at_least(numbers, count, labels[i]));
    });
  }
  made.transfer = std::make_unique<halo<Exec, Index, Offset>>(
      exec, ghosts->ranks, makers.gathered(ranks_for(makers.total())), made.numbers);
  made.transfer->prepare_sums(exec);
  return made;
}

}  // namespace kernels::impl::amg
