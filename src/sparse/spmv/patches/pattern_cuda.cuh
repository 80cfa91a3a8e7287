// All of a patched matrix that follows from its pattern: finds the patches, cuts them to one size,
// and keeps them if they share enough of their columns.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "core/memory/temporary.hpp"
#include "core/parallel/select.hpp"
#include "core/parallel/team_cuda.cuh"
#include "sparse/patches/finder.hpp"
#include "sparse/spmv/patches/codes_cuda.cuh"
#include "sparse/spmv/patches/survey_cuda.cuh"

namespace kernels::impl::spmv {

namespace cuda_tuning {
/// Patches are dropped if they would gather a node for more than so many of a hundred groups,
inline constexpr int most_gathers_percent = 45;
/// or fill less of their room than this.
inline constexpr int least_fill_percent = 75;
/// All blocks get the same shared memory, so a patch that needs more than this share of the mean,
/// and more than these bytes, gathers step by step.
inline constexpr int roomiest_percent = 130;
inline constexpr std::size_t harmless_shared_bytes = 28 << 10;
/// A row is scattered if the next one is more than so many patches away.
inline constexpr std::int64_t patches_nearby = 8;
inline constexpr int fewest_scattered_percent = 33;
}  // namespace cuda_tuning

struct row_totals {
  std::int64_t hubs = 0, groups = 0;
  std::int64_t most_node_groups = 0;
  KERNELS_HOST_DEVICE row_totals operator+(const row_totals& other) const {
    return {hubs + other.hubs, groups + other.groups,
            larger(most_node_groups, other.most_node_groups)};
  }
};

struct patch_totals {
  std::int64_t columns = 0, halo_columns = 0;
  int most_rows = 0, most_elements = 0;
  KERNELS_HOST_DEVICE patch_totals operator+(const patch_totals& other) const {
    return {columns + other.columns, halo_columns + other.halo_columns,
            larger(most_rows, other.most_rows), larger(most_elements, other.most_elements)};
  }
};

struct patched_pattern {
  patch_layout layout{};
  row_totals rows;
  patch_totals totals;
  vector<patch_header, cuda_space> headers;
  vector<std::int32_t, cuda_space> order;
  vector<std::int32_t, cuda_space> places;  ///< its inverse, only if `scatters_rows`
  /// With `has_order`, they are followed by the same nodes as places in the order.
  vector<std::int32_t, cuda_space> halos;
  vector<std::uint16_t, cuda_space> first_rows;  ///< and then what each stream has skipped
  vector<std::uint16_t, cuda_space> codes;
  bool has_order = false;

  std::int64_t streams() const { return layout.patches * patch_threads; }
  std::uint16_t* skipped() const { return layout.first_rows + streams(); }
  std::size_t bytes() const { return bytes_of(headers, order, places, halos, first_rows, codes); }

  /// The elements of shared memory that blocks get, or 0 if `most_bytes` are too few.
  int room(std::size_t element_bytes, std::size_t most_bytes) const {
    const std::int64_t mean =
        (order.size() * layout.node_rows + totals.columns * layout.run) / layout.patches;
    const auto fitting =
        static_cast<int>((most_bytes - patch_shared_bytes(element_bytes, 0)) / element_bytes);
    const int by_steps = totals.most_rows + patch_threads * layout.step_groups * layout.run;
    const int generous =
        std::max({by_steps, static_cast<int>(mean * cuda_tuning::roomiest_percent / 100),
                  static_cast<int>(cuda_tuning::harmless_shared_bytes / element_bytes)});
    const int room = std::min({totals.most_elements, generous, fitting});
    return room < std::min(totals.most_elements, by_steps) ? 0 : room;
  }
};

template <class Index, class Offset>
class patch_cutter {
 public:
  patch_cutter(const cuda_exec& exec, const raw_pattern<Index, Offset>& a, patch_shape shape,
               int value_bytes, int x_bytes)
      : exec_(exec),
        a_(a),
        x_bytes_(x_bytes),
        graph_{a, cuda_tuning::longest_patch_row, shape.is_bipartite ? 1 : shape.run, shape.run,
               shape.is_bipartite},
        row_groups_(exec, label, a.rows) {
    patch_layout& layout = made_.layout;
    layout.run = shape.run;
    layout.node_rows = graph_.row_width;
    layout.step_groups = groups_in_step(shape.run, value_bytes);
    layout.steps = static_cast<int>(
        divide_up(cuda_tuning::stream_entries, std::int64_t{layout.step_groups} * shape.run));
  }

  /// Waits.
  std::optional<patched_pattern> make() && {
    count_row_groups();
    const std::int64_t patch_nodes =
        made_.layout.patch_groups() * graph_.nodes() / made_.rows.groups;
    const auto found =
        patches::finder<device_space, Index, Offset>::order(exec_, label, graph_, patch_nodes);
    const temporary<std::int64_t, cuda_exec> sums(exec_, label, a_.rows + 2);
    cut(found.data(), sums.data());
    if (100 * made_.rows.groups <
        cuda_tuning::least_fill_percent * made_.layout.patches * made_.layout.patch_groups())
      return {};
    sort_nodes(found.data(), sums.data());

    const std::int64_t most_columns = std::min<std::int64_t>(
        made_.rows.groups * cuda_tuning::most_gathers_percent / 100, UINT32_MAX);
    const temporary<std::int32_t, cuda_exec> halos(exec_, label, most_columns);
    pack(sums.data(), {halos.data(), most_columns,
                       reinterpret_cast<unsigned long long*>(sums.data() + a_.rows + 1)});
    if (made_.totals.columns > most_columns || made_.room(x_bytes_, most_shared_bytes(exec_)) == 0)
      return {};
    auto* const places = reinterpret_cast<std::int32_t*>(sums.data());
    invert_order(places);
    keep_halos(halos.data(), places);
    if (scatters_rows(places))
      invert_order(make_room(exec_, made_.places, "spmv_plan order", graph_.nodes()));
    exec_.fence(label);
    return std::move(made_);
  }

  // The steps are public only because they have lambdas for the device.

  void count_row_groups() {
    const raw_pattern<Index, Offset> a = a_;
    const int run = made_.layout.run, width = graph_.row_width;
    std::uint16_t* const groups = row_groups_.data();
    for_each(exec_, label, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
      groups[row] = static_cast<std::uint16_t>(count_groups(a, row, run));
    });
    made_.rows = reduce(exec_, label, graph_.nodes(),
                        terms_of<row_totals>([=] KERNELS_ON_BACKEND(std::int64_t node) {
                          row_totals own;
                          for (std::int64_t row = node * width; row < (node + 1) * width; ++row) {
                            own.groups += groups[row];
                            own.hubs += row_length(a, row) > cuda_tuning::longest_patch_row ? 1 : 0;
                          }
                          own.most_node_groups = own.groups;
                          return own;
                        }));
  }

  /// A patch takes the nodes that start within its stretch of all groups. Short rows count as
  /// longer, since the patch with the most rows sets the shared memory of all.
  void cut(const Offset* found, std::int64_t* before) {
    patch_layout& layout = made_.layout;
    const std::int64_t nodes = graph_.nodes();
    const std::int64_t least = std::max<std::int64_t>(
        made_.rows.groups / nodes / 2, cuda_tuning::fewest_row_groups * graph_.row_width);
    const std::int64_t stretch =
        layout.patch_groups() - std::max(made_.rows.most_node_groups, least) + 1;
    const int width = graph_.row_width;
    const std::uint16_t* const groups = row_groups_.data();
    for_each(exec_, label, nodes, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      std::int64_t sum = 0;
      for (int j = 0; j < width; ++j) sum += groups[std::int64_t{found[i]} * width + j];
      before[i] = larger(sum, least);
    });
    exclusive_scan(exec_, before, nodes);
    layout.patches = fetch<cuda_space>(exec_, label, before + nodes - 1) / stretch + 1;
    patch_header* const headers = layout.headers =
        make_room(exec_, made_.headers, "spmv_plan patches", layout.patches);
    const bool owns_columns = !graph_.is_bipartite;
    for_each(exec_, label, layout.patches, [=] KERNELS_ON_BACKEND(std::int64_t patch) {
      const std::int64_t first = first_at_least(before, nodes, patch * stretch);
      const auto count =
          static_cast<std::uint16_t>(first_at_least(before, nodes, (patch + 1) * stretch) - first);
      headers[patch] = {0, static_cast<std::int32_t>(first), count,
                        owns_columns ? count : std::uint16_t{0}, 0};
    });
  }

  /// Leaves the groups before each row of the order, and a zero behind them.
  void sort_nodes(const Offset* found, std::int64_t* groups_before) {
    made_.layout.order = make_room(exec_, made_.order, "spmv_plan order", graph_.nodes());
    const patch_layout layout = made_.layout;
    launch(exec_, label, sort_patch_nodes_kernel<Offset>,
           launch_shape{layout.patches, patch_threads}, layout, found);
    const std::uint16_t* const groups = row_groups_.data();
    const std::int64_t rows = a_.rows;
    for_each(exec_, label, rows + 2, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      groups_before[i] = i < rows ? groups[layout.row_of({}, static_cast<int>(i))] : 0;
    });
    exclusive_scan(exec_, groups_before, rows + 1);
  }

  void pack(const std::int64_t* groups_before, halo_pool pool) {
    patch_layout& to = made_.layout;
    to.codes = make_room(exec_, made_.codes, "spmv_plan codes", to.patches * to.patch_groups());
    to.first_rows = make_room(exec_, made_.first_rows, "spmv_plan streams", 2 * made_.streams());
    const patch_layout layout = to;
    launch_roomy(exec_, label, pack_codes_kernel<Index, Offset>,
                 launch_shape{layout.patches, patch_threads,
                              code_packer<Index, Offset>::shared_bytes(layout)},
                 a_, layout, groups_before, made_.skipped(), pool);
    made_.totals = reduce(exec_, label, layout.patches,
                          terms_of<patch_totals>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                            const patch_header patch = layout.headers[i];
                            return patch_totals{patch.columns(), patch.halo_columns,
                                                patch.nodes * layout.node_rows,
                                                patch.elements(layout.node_rows, layout.run)};
                          }));
  }

  /// A store to part of a sector that the L2 cache does not hold must read it first. Where many
  /// stores would be such, sums are written in the plan's order, and a second kernel fetches them.
  bool scatters_rows(const std::int32_t* places) const {
    const std::int64_t cache_bytes = l2_cache_bytes(exec_);
    const std::int64_t nodes = graph_.nodes(), vector_bytes = (a_.rows + a_.cols) * x_bytes_;
    if (2 * vector_bytes <= cache_bytes) return false;
    const std::int64_t near = cuda_tuning::patches_nearby * nodes / made_.layout.patches;
    const std::int64_t apart = reduce(
        exec_, label, nodes - 1, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t i) {
          const std::int64_t gap = places[i + 1] - places[i];
          return std::int64_t{gap > near || -gap > near ? 1 : 0};
        }));
    const std::int64_t percent = 100 * apart / nodes;
    return percent >= cuda_tuning::fewest_scattered_percent &&
           2 * vector_bytes * percent / 100 > cache_bytes;
  }

  void invert_order(std::int32_t* places) const {
    const std::int32_t* const order = made_.layout.order;
    for_each(exec_, label, graph_.nodes(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
      places[order[i]] = static_cast<std::int32_t>(i);
    });
  }

  void keep_halos(const std::int32_t* pooled, const std::int32_t* places) {
    const bool has_order = made_.has_order = !graph_.is_bipartite && made_.rows.hubs == 0;
    const std::int64_t count = made_.totals.halo_columns;
    made_.layout.halos =
        make_room(exec_, made_.halos, "spmv_plan halos", has_order ? 2 * count : count);
    const patch_layout layout = made_.layout;
    for_each(exec_, label, count, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      layout.halos[i] = pooled[i];
      if (has_order) layout.halos[count + i] = places[pooled[i]];
    });
  }

 private:
  static constexpr const char* label = "spmv_plan";

  const cuda_exec& exec_;
  raw_pattern<Index, Offset> a_;
  int x_bytes_;
  patches::node_graph<Index, Offset> graph_;
  temporary<std::uint16_t, cuda_exec> row_groups_;
  patched_pattern made_;
};

/// Nothing if slices would do as well. Waits.
template <class Index, class Offset>
std::optional<patched_pattern> cut_into_patches(const cuda_exec& exec,
                                                const raw_pattern<Index, Offset>& a,
                                                int value_bytes, int x_bytes) {
  const std::optional<patch_shape> shape = survey_for_patches(exec, a, value_bytes);
  if (!shape) return {};
  return patch_cutter<Index, Offset>(exec, a, *shape, value_bytes, x_bytes).make();
}

}  // namespace kernels::impl::spmv
