// A separator for each part of a graph, by the multilevel method: coarsen, grow separators from
// several seeds, and refine them on the way back. Only the best goes on to the large levels.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "core/parallel/hash.hpp"
#include "graph/ordering/coarsening.hpp"
#include "graph/ordering/separator.hpp"

namespace kernels::impl::graph {

namespace bisection_tuning {
inline constexpr vertex coarsest_vertices = 64;
/// A cluster may have this share of its part's weight.
inline constexpr std::int32_t cluster_share = 32;
inline constexpr double least_shrinking = 0.9;
/// Parts of fewer vertices cause little of the fill, and are the most of the work.
inline constexpr vertex large_part_vertices = 2000;
inline constexpr int trials_in_large_parts = 8, trials_in_small_parts = 2;
/// All trials are refined on levels that are this much smaller than the graph.
inline constexpr vertex trial_level_ratio = 8;
}  // namespace bisection_tuning

/// The separators of all parts on one level, trial after trial.
struct separators {
  int trials = 0;
  vertex *places = nullptr, *lists = nullptr;
  separator_sizes* sizes = nullptr;
};

/// One trial in one part: from a seed, or from the coarser level's separator.
struct find_separator {
  parted_graph g;
  const std::int32_t* part_weights;
  coarse_level coarser;
  separators from, to;
  const int* best_trials;  ///< null if each trial goes on from its own
  vertex* moves;
  std::uint64_t* keys;

  template <class Team>
  KERNELS_ON_BACKEND void operator()(Team team, std::int64_t task, std::byte* memory) const {
    const std::int64_t part = task % g.parts, trial = task / g.parts;
    const vertex begin = g.part_starts[part], end = g.part_starts[part + 1];
    const std::int64_t shift = trial * g.vertices;
    const separator_arrays arrays{to.places + shift, to.lists + shift + begin,
                                  moves + shift + begin, keys + shift + begin,
                                  reinterpret_cast<std::uint64_t*>(memory)};
    separator_search<Team> search(team, g, begin, end, arrays);
    separator_sizes sizes{};
    if (from.trials == 0) {
      const auto seed = hash_term(trial, 0) % static_cast<std::uint64_t>(end - begin);
      sizes = search.grown_from(static_cast<vertex>(seed), part_weights[part]);
    } else {
      sizes = inherit(team, part, best_trials == nullptr ? trial : best_trials[part], arrays);
      const vertex* const coarse_starts = coarser.graph.part_starts + part;
      if (coarse_starts[1] - coarse_starts[0] < end - begin) sizes = search.refined(sizes);
    }
    if (team.rank == 0) to.sizes[task] = sizes;
  }

  template <class Team>
  KERNELS_ON_BACKEND separator_sizes inherit(Team team, std::int64_t part, std::int64_t trial,
                                             separator_arrays arrays) const {
    separator_sizes sizes = from.sizes[trial * g.parts + part];
    const vertex* const list =
        from.lists + trial * coarser.graph.vertices + coarser.graph.part_starts[part];
    const std::int64_t count = std::int64_t{sizes.slots} * cluster::most_members;
    sizes.slots = 0;
    for (std::int64_t first = 0; first < count; first += team.size) {
      const std::int64_t i = first + team.rank;
      const vertex v =
          i < count
              ? coarser.clusters[list[i / cluster::most_members]].members[i % cluster::most_members]
              : -1;
      const tally members = team.vote(v >= 0);
      if (v >= 0) {
        arrays.list[sizes.slots + members.before] = v;
        arrays.places[v] = sizes.slots + members.before;
      }
      sizes.slots += members.total;
    }
    team.sync();
    return sizes;
  }
};

template <class Exec>
vertex largest_part_of(const Exec& exec, const char* label, parted_graph g) {
  return greatest_of<vertex>(exec, label, g.parts, [=] KERNELS_ON_BACKEND(std::int64_t part) {
    return g.part_starts[part + 1] - g.part_starts[part];
  });
}

/// The graph itself comes first. There are at least two levels. Waits.
template <class Exec>
std::vector<coarse_level> coarse_levels(const Exec& exec, const char* label, arena<Exec>& memory,
                                        parted_graph g, const std::int32_t* part_weights,
                                        vertex largest) {
  const std::int32_t* const heaviest = tabulated_in<std::int32_t>(
      exec, label, memory, g.parts, [=] KERNELS_ON_BACKEND(std::int64_t part) {
        return part_weights[part] / bisection_tuning::cluster_share;
      });
  std::vector<coarse_level> levels{{g}};
  for (;;) {
    levels.push_back(coarsen(exec, label, memory, levels.back().graph, heaviest));
    const vertex before = std::exchange(largest, largest_part_of(exec, label, levels.back().graph));
    if (largest <= bisection_tuning::coarsest_vertices ||
        largest > bisection_tuning::least_shrinking * before)
      return levels;
  }
}

template <class Exec>
const int* best_trials_of(const Exec& exec, const char* label, arena<Exec>& memory,
                          separators found, vertex parts) {
  return tabulated_in<int>(exec, label, memory, parts, [=] KERNELS_ON_BACKEND(std::int64_t part) {
    std::int64_t best = 0;
    double least_cost = INFINITY;
    // CUDA 13.0 computes a wrong address if this loop is unrolled and reads sizes[best].
    KERNELS_ROLLED
    for (std::int64_t trial = 0; trial < found.trials; ++trial) {
      const double cost = found.sizes[trial * parts + part].cost();
      if (cost < least_cost) best = trial, least_cost = cost;
    }
    return best;
  });
}

/// Gives each vertex the side of its cluster.
template <class Exec>
void project_sides(const Exec& exec, const char* label, const find_separator& step) {
  for (std::int64_t trial = 0; trial < step.to.trials; ++trial) {
    for_each(exec, label, step.g.vertices, [=] KERNELS_ON_BACKEND(std::int64_t v) {
      const std::int64_t source =
          step.best_trials == nullptr ? trial : step.best_trials[step.g.part_of[v]];
      step.to.places[trial * step.g.vertices + v] =
          step.from.places[source * step.coarser.graph.vertices + step.coarser.cluster_of[v]];
    });
  }
}

/// Returns one trial. Waits.
template <class Exec>
separators bisect(const Exec& exec, const char* label, arena<Exec>& memory, parted_graph g,
                  const std::int32_t* part_weights) {
  const vertex largest = largest_part_of(exec, label, g);
  const auto levels = coarse_levels(exec, label, memory, g, part_weights, largest);
  separators found;
  for (std::size_t i = levels.size(); i-- > 0;) {
    const parted_graph& own = levels[i].graph;
    int trials =
        own.vertices <= g.vertices / bisection_tuning::trial_level_ratio ? found.trials : 1;
    if (found.trials == 0) {
      trials = largest >= bisection_tuning::large_part_vertices
                   ? bisection_tuning::trials_in_large_parts
                   : bisection_tuning::trials_in_small_parts;
    }
    const std::int64_t room = std::int64_t{trials} * own.vertices,
                       tasks = std::int64_t{trials} * g.parts;
    const find_separator step{
        own,
        part_weights,
        levels[std::min(i + 1, levels.size() - 1)],
        found,
        {trials, memory.template take<vertex>(room), memory.template take<vertex>(room),
         memory.template take<separator_sizes>(tasks)},
        trials < found.trials ? best_trials_of(exec, label, memory, found, g.parts) : nullptr,
        memory.template take<vertex>(room),
        memory.template take<std::uint64_t>(room)};
    if (found.trials > 0) project_sides(exec, label, step);
    for_each_team(exec, label, tasks,
                  separator_tuning::queue_groups * std::int64_t{sizeof(std::uint64_t)}, step);
    found = step.to;
  }
  return found;
}

}  // namespace kernels::impl::graph
