// Nested dissection, depth by depth: all parts of one depth are cut at once. The host only keeps
// the list of the parts.
#pragma once

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "graph/ordering/bisection.hpp"
#include "graph/ordering/leaves.hpp"

namespace kernels::impl::graph {

/// Beyond this, parts are left as they are. A graph that needs it has no small separators.
inline constexpr int most_dissection_depth = 64;

/// Where the vertices of a part's two sides and of its separator go.
struct part_plan {
  vertex first_places[3];
  /// In the next depth's graph; −1 for a side that is not cut again.
  vertex next_starts[2], next_parts[2];
};

/// The parts that are still to be cut.
struct open_parts {
  std::vector<vertex> starts{0}, first_places{};
  std::vector<std::int32_t> weights{};
};

/// The vertices of sides 0 and 1, in the low and the high half of one sum.
KERNELS_HOST_DEVICE inline vertex count_on(int side, std::int64_t counts) {
  return static_cast<vertex>(counts >> 32 * side & UINT32_MAX);
}

template <class Exec>
class dissection {
 public:
  dissection(const Exec& exec, const char* label, adjacency g)
      : exec_(exec),
        label_(label),
        whole_(g),
        graphs_{arena(exec, label, graph_bytes(g)), arena(exec, label, graph_bytes(g))},
        work_(exec, label, 3 * graph_bytes(g)),
        places_(counting<vertex>(exec, label, g.vertices)) {}

  /// Waits.
  void write_order(vertex* order) {
    if (whole_.vertices > most_leaf_vertices) {
      begin();
      for (depth_ = 0; graph_.parts > 0; ++depth_) cut_parts();
    } else {
      leaves_.push_back({0, whole_.vertices});
    }
    const vertex* const places = places_.data();
    for_each(exec_, label_, whole_.vertices,
             [=] KERNELS_ON_BACKEND(std::int64_t v) { order[places[v]] = static_cast<vertex>(v); });
    for_each_team(exec_, label_, std::ssize(leaves_), order_leaf::bytes,
                  order_leaf{whole_, work_.copy_of(leaves_), places, order});
    exec_.fence(label_);
  }

  void begin() {
    const adjacency g = whole_;
    const auto weight = reduce(
        exec_, label_, g.vertices,
        terms_of<std::int32_t>([=] KERNELS_ON_BACKEND(std::int64_t v) { return g.weight(v); }));
    parts_ = {{0, g.vertices}, {0}, {weight}};
    arena<Exec>& memory = graphs_[0];
    graph_ = {g, 1, memory.copy_of(parts_.starts),
              tabulated_in<vertex>(exec_, label_, memory, g.vertices,
                                   [] KERNELS_ON_BACKEND(std::int64_t) { return 0; })};
    originals_ = tabulated_in<vertex>(exec_, label_, memory, g.vertices,
                                      [] KERNELS_ON_BACKEND(std::int64_t v) { return v; });
  }

  void cut_parts() {
    work_.clear();
    const parted_graph g = graph_;
    const separators cut = bisect(exec_, label_, work_, g, work_.copy_of(parts_.weights));
    const std::int64_t* const before = summed_in<std::int64_t>(
        exec_, label_, work_, g.vertices, [=] KERNELS_ON_BACKEND(std::int64_t v) {
          return cut.places[v] >= 0 ? 0 : cut.places[v] == place_on(0) ? 1 : std::int64_t{1} << 32;
        });
    const std::int64_t* const counts = tabulated_in<std::int64_t>(
        exec_, label_, work_, g.parts, [=] KERNELS_ON_BACKEND(std::int64_t part) {
          return before[g.part_starts[part + 1]] - before[g.part_starts[part]];
        });
    const part_plan* const plans = work_.copy_of(plan_parts(
        download(exec_, label_, counts, g.parts), download(exec_, label_, cut.sizes, g.parts)));

    arena<Exec>& memory = graphs_[(depth_ + 1) % 2 == 0 ? 0 : 1];
    memory.clear();
    const vertex n = parts_.starts.back();
    vertex* const new_of_old = work_.template take<vertex>(g.vertices);
    vertex* const old_of_new = work_.template take<vertex>(n);
    vertex* const part_of = memory.template take<vertex>(n);
    vertex* const originals = memory.template take<vertex>(n);
    auto* const weights = g.weights == nullptr ? nullptr : memory.template take<std::int32_t>(n);
    const vertex* const old_originals = std::exchange(originals_, originals);
    vertex* const places = places_.data();
    for_each(exec_, label_, g.vertices, [=] KERNELS_ON_BACKEND(std::int64_t v) {
      const vertex part = g.part_of[v], begin = g.part_starts[part];
      const part_plan& plan = plans[part];
      const std::int64_t lower = before[v] - before[begin];
      const int side = cut.places[v] >= 0 ? 2 : cut.places[v] == place_on(0) ? 0 : 1;
      const vertex rank =
          side < 2 ? count_on(side, lower)
                   : static_cast<vertex>(v) - begin - count_on(0, lower) - count_on(1, lower);
      places[old_originals[v]] = plan.first_places[side] + rank;
      new_of_old[v] = -1;
      if (side == 2 || plan.next_starts[side] < 0) return;
      const vertex u = new_of_old[v] = plan.next_starts[side] + rank;
      old_of_new[u] = static_cast<vertex>(v);
      part_of[u] = plan.next_parts[side];
      originals[u] = old_originals[v];
      if (weights != nullptr) weights[u] = g.weights[v];
    });
    graph_ = {induced(exec_, label_, memory, g.begins, g.neighbors, {n, old_of_new, new_of_old}),
              static_cast<vertex>(parts_.weights.size()), memory.copy_of(parts_.starts), part_of};
    graph_.weights = weights;
  }

 private:
  static std::int64_t graph_bytes(const adjacency& g) {
    return 4 * g.edges + std::int64_t{24} * g.vertices + 4096;
  }

  /// Also replaces the list of the parts by that of the next depth.
  std::vector<part_plan> plan_parts(const std::vector<std::int64_t>& counts,
                                    const std::vector<separator_sizes>& sizes) {
    std::vector<part_plan> plans(counts.size());
    open_parts next;
    for (std::size_t part = 0; part < counts.size(); ++part) {
      const bool is_cut = count_on(0, counts[part]) > 0 && count_on(1, counts[part]) > 0;
      vertex place = parts_.first_places[part];
      for (int side = 0; side < 2; ++side) {
        const vertex size = count_on(side, counts[part]);
        plans[part].first_places[side] = place;
        plans[part].next_starts[side] = -1;
        if (size <= most_leaf_vertices) {
          leaves_.push_back({place, size});
        } else if (is_cut && depth_ < most_dissection_depth) {
          plans[part].next_starts[side] = next.starts.back();
          plans[part].next_parts[side] = static_cast<vertex>(next.weights.size());
          next.starts.push_back(next.starts.back() + size);
          next.first_places.push_back(place);
          next.weights.push_back(sizes[part].sides[side]);
        }
        place += size;
      }
      plans[part].first_places[2] = place;
    }
    parts_ = std::move(next);
    return plans;
  }

  const Exec& exec_;
  const char* label_;
  adjacency whole_;
  std::array<arena<Exec>, 2> graphs_;  ///< for the depths in turn
  arena<Exec> work_;
  work_array<vertex, Exec> places_;
  int depth_ = 0;
  open_parts parts_;
  parted_graph graph_;                 ///< of those parts
  const vertex* originals_ = nullptr;  ///< its vertices in the whole graph
  std::vector<leaf> leaves_;
};

}  // namespace kernels::impl::graph
