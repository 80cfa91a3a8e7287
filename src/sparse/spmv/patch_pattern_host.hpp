// The pattern of a host plan's patches. Each patch sorts its nodes by height and length, so that
// its slices need little padding, and its loops end when the processor expects it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>

#include "sparse/spmv/patch_growth_host.hpp"
#include "sparse/spmv/patch_sums_host.hpp"

namespace kernels::impl::spmv {

/// Where a patch starts in each array of `sliced_patches`, and among the values.
struct sliced_patch {
  std::int64_t column, slice, row, local, value;
};

template <class Index, class Offset>
class sliced_patches {
 public:
  /// Nothing for a matrix that has a hub, or too little reuse of x.
  static std::optional<sliced_patches> of(const host_exec& exec,
                                          const raw_pattern<Index, Offset>& a) {
    if (a.rows > std::numeric_limits<Index>::max() || a.cols > a.nnz || has_hub(a)) return {};
    patch_growth<Index, Offset> grown(exec, a);
    if (!grown.grow_all()) return {};
    return sliced_patches(exec, grown);
  }

  std::int64_t count() const { return starts.size() - 1; }
  std::int64_t value_count() const { return starts[count()].value; }
  std::size_t bytes() const { return bytes_of(starts, columns, slices, rows, locals); }

  /// Calls body(patch). A patch always falls to the same thread, which so keeps its pages.
  template <class Body>
  void for_each_patch(const host_exec& exec, const char* label, const Body& body) const {
    const std::int64_t tasks = std::min(count(), host_tuning::most_product_tasks);
    run_tasks(exec, label, tasks, schedule::even, [&](std::int64_t task) {
      const std::int64_t end = (task + 1) * count() / tasks;
      for (std::int64_t patch = task * count() / tasks; patch < end; ++patch) body(patch);
    });
  }

  vector<sliced_patch, host_space> starts;
  vector<Index, host_space> columns;  ///< which each patch gathers
  vector<node_slice, host_space> slices;
  vector<Index, host_space> rows;  ///< in the order of the slices' lanes
  vector<std::uint16_t, host_space> locals;
  std::int64_t entries_in_tall_nodes = 0;

 private:
  using node = row_node<Index>;
  using growth = patch_growth<Index, Offset>;

  sliced_patches(const host_exec& exec, const growth& grown)
      : starts(exec, "spmv_plan patches", grown.count + 1) {
    vector<node, host_space> sorted(exec, without_initializing, "spmv_plan patches",
                                    grown.starts[grown.count].node);
    vector<std::int64_t, host_space> tall_entries(exec, "spmv_plan patches", count());
    for_each_patch(exec, "spmv_plan", [&](std::int64_t patch) {
      const grown_patch first = grown.starts[patch], end = grown.starts[patch + 1];
      sort_nodes(grown.nodes.data() + first.node, end.node - first.node,
                 sorted.data() + first.node);
      sliced_patch size{};
      std::int64_t tall = 0;
      walk_slices(sorted.data() + first.node, sorted.data() + end.node,
                  [&](node_slice slice, const node* nodes) {
                    ++size.slice;
                    size.row += slice.rows;
                    size.local += std::int64_t{slice.steps} * slice.nodes();
                    size.value += std::int64_t{slice.steps} * slice.lanes();
                    for (int lane = 0; slice.height > 1 && lane < slice.rows; lane += slice.height)
                      tall += std::int64_t{slice.height} * nodes++->length;
                  });
      starts[patch + 1] = size;
      tall_entries[patch] = tall;
    });
    for (std::int64_t patch = 0; patch < count(); ++patch) {
      const sliced_patch start = starts[patch], size = starts[patch + 1];
      starts[patch + 1] = {grown.starts[patch + 1].column, start.slice + size.slice,
                           start.row + size.row, start.local + size.local,
                           start.value + size.value};
      entries_in_tall_nodes += tall_entries[patch];
    }

    const sliced_patch end = starts[count()];
    make_room(exec, columns, "spmv_plan columns", end.column);
    make_room(exec, slices, "spmv_plan slices", end.slice);
    make_room(exec, rows, "spmv_plan rows", end.row);
    make_room(exec, locals, "spmv_plan indices", end.local);
    for_each_patch(exec, "spmv_plan",
                   [&](std::int64_t patch) { pack(grown, sorted.data(), patch); });
  }

  static bool has_hub(const raw_pattern<Index, Offset>& a) {
    return std::adjacent_find(a.offsets, a.offsets + a.rows + 1, [](Offset begin, Offset end) {
             return end - begin > host_tuning::terms_per_chunk;
           }) != a.offsets + a.rows + 1;
  }

  /// A counting sort, by height and then the longest first.
  static void sort_nodes(const node* nodes, std::int64_t size, node* sorted) {
    constexpr int lengths = host_tuning::terms_per_chunk + 1;
    const auto key = [](const node& next) { return next.height * lengths - 1 - next.length; };
    std::int32_t places[host_tuning::tallest_node * lengths] = {};
    for (std::int64_t i = 0; i < size; ++i) ++places[key(nodes[i])];
    std::exclusive_scan(std::begin(places), std::end(places), places, 0);
    for (std::int64_t i = 0; i < size; ++i) sorted[places[key(nodes[i])]++] = nodes[i];
  }

  /// Calls visit(slice, its nodes).
  template <class Visit>
  static void walk_slices(const node* next, const node* end, const Visit& visit) {
    while (next < end) {
      const node* const first = next;
      node_slice slice{first->length, first->height, 0};
      for (const int lanes = slice.lanes();
           next < end && next->height == slice.height && slice.rows < lanes; ++next)
        slice.rows += slice.height;
      visit(slice, first);
    }
  }

  void pack(const growth& grown, const node* sorted, std::int64_t patch) {
    const grown_patch first = grown.starts[patch], end = grown.starts[patch + 1];
    std::copy(grown.columns.data() + first.column, grown.columns.data() + end.column,
              columns.data() + first.column);
    sliced_patch at = starts[patch];
    std::fill(locals.data() + at.local, locals.data() + starts[patch + 1].local, 0);
    walk_slices(sorted + first.node, sorted + end.node, [&](node_slice slice, const node* nodes) {
      const std::int64_t width = slice.nodes();
      slices[at.slice++] = slice;
      for (int i = 0; i * slice.height < slice.rows; ++i) {
        const node next = nodes[i];
        for (int r = 0; r < next.height; ++r) rows[at.row++] = next.first_row + r;
        const std::uint16_t* const from = grown.locals.data() + first.local + next.first_local;
        std::uint16_t* const to = locals.data() + at.local + i;
        for (std::int64_t step = 0; step < next.length; ++step) to[step * width] = from[step];
      }
      at.local += slice.steps * width;
    });
  }
};

}  // namespace kernels::impl::spmv
