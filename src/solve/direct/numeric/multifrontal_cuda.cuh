// The factorisation on a GPU: a list of launches for each batch, which the analysis writes once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "solve/direct/numeric/front_kernels_cuda.cuh"
#include "solve/direct/numeric/vendor_update_cuda.cuh"
#include "solve/direct/symbolic/schedule.hpp"

namespace kernels::impl::direct {

namespace cuda_tuning {
inline constexpr int strip_bits = 10;
inline constexpr std::int64_t least_workspace_budget = std::int64_t{1} << 28;
/// Fronts of fewer rows on average give a column only a quarter of a warp.
inline constexpr std::int64_t least_rows_for_warp_columns = 128;
/// With more fronts than this in a launch, each gets few warps for its pivots.
inline constexpr std::int64_t many_pivot_blocks = 1024;
inline constexpr vertex least_vendor_depth = 512, least_vendor_columns = 1024,
                        least_vendor_rows = 3072;
}  // namespace cuda_tuning

/// The launches of all batches, whatever the scalar.
class launch_list {
 public:
  enum class step { assemble, pivot, divide_panel, update, vendor_update };
  struct entry {
    step kind;
    int parameter;  ///< the panel, or the lanes of an assembled column
    std::size_t first_item;
    std::int64_t blocks = 0;
    front vendor_front{};
  };

  launch_list(const std::vector<front>& fronts, const std::vector<batch>& batches)
      : fronts_(fronts.data()) {
    for (const batch& each : batches) {
      launches.emplace_back();
      add_batch(by_falling_pivots(each, fronts));
    }
  }

  std::vector<std::vector<entry>> launches;
  std::vector<work_item> items;
  vertex vendor_depth = 0;

 private:
  void begin(step kind, int parameter) {
    launches.back().push_back({kind, parameter, items.size()});
  }
  void add(vertex f, vertex part) {
    items.push_back({f, static_cast<std::uint32_t>(part)});
    ++launches.back().back().blocks;
  }

  void add_batch(const batch& chosen) {
    std::int64_t rows = 0;
    for (const vertex f : chosen) rows += fronts_[f].size();
    const int lanes = rows < cuda_tuning::least_rows_for_warp_columns * std::ssize(chosen)
                          ? warp_size / 4
                          : warp_size;
    begin(step::assemble, lanes);
    for (const vertex f : chosen) {
      for (vertex j = 0; j < fronts_[f].size(); j += cuda_tuning::assembly_threads / lanes)
        add(f, j);
    }
    batch active = chosen;
    for (int panel = 0; !active.empty(); ++panel) {
      begin(step::pivot, panel);
      for (const vertex f : active) add(f, 0);
      begin(step::divide_panel, panel);
      for (const vertex f : active) {
        for (vertex i = panel * panel_width + fronts_[f].width_of(panel); i < fronts_[f].size();
             i += cuda_tuning::panel_threads)
          add(f, i);
      }
      while (!active.empty() && fronts_[active.back()].panels() == panel + 1) active.pop_back();
      add_updates(active, panel);
    }
    add_updates(chosen, -1);
  }

  void add_updates(const batch& chosen, int panel) {
    constexpr vertex tile = cuda_tuning::update_tile;
    std::vector<entry> by_vendor;
    begin(step::update, panel);
    for (const vertex f : chosen) {
      const front_update update =
          panel < 0 ? schur_update(fronts_[f]) : update_after(fronts_[f], panel);
      if (update.depth >= cuda_tuning::least_vendor_depth &&
          update.columns >= cuda_tuning::least_vendor_columns &&
          update.rows >= cuda_tuning::least_vendor_rows) {
        by_vendor.push_back({step::vendor_update, panel, 0, 0, fronts_[f]});
        vendor_depth = std::max(vendor_depth, update.depth);
        continue;
      }
      for (vertex j = 0; j * tile < update.columns; ++j) {
        for (vertex i = j; i * tile < update.rows; ++i) add(f, j << 16 | i);
      }
    }
    launches.back().insert(launches.back().end(), by_vendor.begin(), by_vendor.end());
  }

  const front* fronts_;
};

template <class T, class Exec>
class multifrontal;

template <class T>
class multifrontal<T, cuda_exec> {
  using step = launch_list::step;

 public:
  static constexpr int strip_bits = cuda_tuning::strip_bits;
  static std::int64_t workspace_budget(const cuda_exec& /*exec*/, std::int64_t stored_entries) {
    return std::max(cuda_tuning::least_workspace_budget, stored_entries / 2);
  }

  multifrontal(const cuda_exec& exec, const std::vector<front>& fronts,
               const std::vector<batch>& batches) {
    launch_list list(fronts, batches);
    launches_ = std::move(list.launches);
    items_ = uploaded(exec, direct_name, list.items);
    make_room(exec, signed_strip_, direct_name, std::int64_t{list.vendor_depth} << strip_bits);
  }

  std::size_t bytes() const { return bytes_of(items_, signed_strip_); }

  void factor_batch(const cuda_exec& exec, const factor_view<T>& f, const pivot_rules& rules,
                    std::size_t number) {
    for (const launch_list::entry& next : launches_[number]) {
      const work_item* const items = items_.data() + next.first_item;
      const auto on_sides = [&](int threads) {
        return launch_shape{next.blocks, threads, 0, f.sides};
      };
      switch (next.kind) {
        case step::assemble:
          launch(exec, "assemble fronts", assemble_kernel<T>,
                 on_sides(cuda_tuning::assembly_threads), f, items, next.parameter);
          break;
        case step::pivot:
          launch_roomy(
              exec, "factor pivot blocks", pivot_kernel<T>,
              {next.blocks,
               next.blocks > cuda_tuning::many_pivot_blocks ? 2 * warp_size
                                                            : cuda_tuning::most_pivot_threads,
               sizeof(T) * block_entries * static_cast<std::size_t>(f.sides + 1)},
              f, items, next.parameter, rules);
          break;
        case step::divide_panel:
          launch(exec, "divide panels", divide_panel_kernel<T>,
                 on_sides(cuda_tuning::panel_threads), f, items, next.parameter);
          break;
        case step::update:
          launch(exec, next.parameter < 0 ? "update complements" : "update panels",
                 update_kernel<T>, on_sides(cuda_tuning::update_threads), f, items, next.parameter);
          break;
        case step::vendor_update:
          update_by_vendor(exec, f, next.vendor_front,
                           next.parameter < 0 ? schur_update(next.vendor_front)
                                              : update_after(next.vendor_front, next.parameter),
                           signed_strip_.data());
      }
    }
  }

 private:
  std::vector<std::vector<launch_list::entry>> launches_;
  vector<work_item, cuda_space> items_;
  vector<T, cuda_space> signed_strip_;
};

}  // namespace kernels::impl::direct
