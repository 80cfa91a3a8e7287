// Cuts a matrix into patches by greedy graph growing. A patch lists the columns of its rows as it
// meets them, and that list is also the queue from which a breadth-first search takes more rows.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/memory/workspace.hpp"
#include "sparse/spmv/rows_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
/// The gathered x takes half of the L1 cache.
inline constexpr std::int64_t patch_columns = 2048;
/// Rows plus entries. A small matrix gets smaller patches, so that threads can share it.
inline constexpr std::int64_t most_patch_work = 3 * smallest_product_task;
inline constexpr std::int64_t wanted_patches = 64;
/// With less reuse, gathering x costs more than reading it in place.
inline constexpr std::int64_t entries_for_each_gathered = 2;
/// The first patches may have less reuse than that, by so many columns.
inline constexpr std::int64_t spare_gathered = 4 * patch_columns;
inline constexpr int tallest_node = 4;
/// How many places ahead in the queue a row's columns are prefetched.
inline constexpr std::int64_t queue_distance = 8;
}  // namespace host_tuning

static_assert(2 * host_tuning::terms_per_chunk <= host_tuning::patch_columns,
              "all patches but the last must hold the work of the longest row");

template <class Index, class Offset>
bool repeats_row_before(const raw_pattern<Index, Offset>& a, std::int64_t row) {
  const Offset* const at = a.offsets + row;
  return row > 0 &&
         std::equal(a.columns + at[-1], a.columns + at[0], a.columns + at[0], a.columns + at[1]);
}

/// Consecutive rows with the same columns, such as the unknowns of one mesh node.
template <class Index>
struct row_node {
  Index first_row;
  std::int32_t first_local;  ///< among its patch's local indices
  std::uint16_t length;
  std::uint8_t height;
};

/// Where a patch starts in each array of `patch_growth`.
struct grown_patch {
  std::int64_t node, column, local;
};

/// The rows must be no longer than `terms_per_chunk`, and their numbers fit an Index.
template <class Index, class Offset>
class patch_growth {
 public:
  patch_growth(const host_exec& exec, const raw_pattern<Index, Offset>& a)
      : nodes(exec, without_initializing, label, a.rows),
        columns(exec, without_initializing, label,
                a.nnz / host_tuning::entries_for_each_gathered + host_tuning::spare_gathered +
                    host_tuning::patch_columns),
        locals(exec, without_initializing, label, a.nnz),
        a_(a),
        most_work_(std::clamp((a.rows + a.nnz) / host_tuning::wanted_patches,
                              host_tuning::smallest_product_task, host_tuning::most_patch_work)),
        waiting_(node_heights(exec, a)),
        listed_until_(exec, label, a.cols) {
    make_room(exec, starts, label, 2 + (a.rows + a.nnz) / host_tuning::terms_per_chunk);
    starts[0] = end_;
  }

  /// False if the patches reuse too little of x. That shows early on a random pattern.
  bool grow_all() {
    while (grow_patch()) {
      starts[++count] = end_;
      if (excess_columns() > host_tuning::spare_gathered) return false;
    }
    return excess_columns() <= 0;
  }

  std::int64_t count = 0;
  vector<grown_patch, host_space> starts;
  vector<row_node<Index>, host_space> nodes;
  vector<Index, host_space> columns;
  /// For each entry of a node, its column's place in the patch's list, counted from 1.
  vector<std::uint16_t, host_space> locals;

 private:
  static constexpr const char* label = "spmv_plan patches";
  static constexpr std::int64_t no_row = -1;

  /// At each node's first row its height, and 0 at the others. Five like rows become 3 and 2.
  static vector<std::uint8_t, host_space> node_heights(const host_exec& exec,
                                                       const raw_pattern<Index, Offset>& a) {
    vector<std::uint8_t, host_space> heights(exec, without_initializing, label, a.rows);
    host_tasks(a.offsets, a.rows, false).run(exec, label, [&](const host_task& task) {
      for (std::int64_t row = task.first_row; row < task.end_row; ++row)
        heights[row] = repeats_row_before(a, row) ? 0 : 1;
    });
    for (std::int64_t row = 0; row < a.rows;) {
      std::int64_t end = row + 1;
      while (end < a.rows && heights[end] == 0) ++end;
      for (auto parts = divide_up(end - row, host_tuning::tallest_node); parts > 0; --parts) {
        heights[row] = static_cast<std::uint8_t>(divide_up(end - row, parts));
        row += heights[row];
      }
    }
    return heights;
  }

  std::int64_t excess_columns() const {
    return end_.column - entries_ / host_tuning::entries_for_each_gathered;
  }

  /// False if no rows were left.
  bool grow_patch() {
    const grown_patch start = end_;
    std::int64_t queue = start.column;
    for (std::int64_t work = 0; work < most_work_;) {
      const std::int64_t row = next_row(queue);
      if (row == no_row) break;
      const std::int64_t length = row_length(a_, row);
      if (end_.column - start.column + length > host_tuning::patch_columns) break;
      work += waiting_[row] * (length + 1);
      add_node(row, start);
    }
    return end_.node > start.node;
  }

  /// A neighbour of this patch, or else of the oldest patch that has one, or else the first row
  /// that is left. The columns of a rectangular matrix name no rows.
  std::int64_t next_row(std::int64_t& queue) {
    if (a_.rows == a_.cols) {
      prefetch_after(queue);
      if (skip_to_waiting(queue)) return columns[queue];
      if (skip_to_waiting(oldest_neighbor_)) return columns[oldest_neighbor_];
    }
    while (first_waiting_ < a_.rows && waiting_[first_waiting_] == 0) ++first_waiting_;
    return first_waiting_ < a_.rows ? first_waiting_ : no_row;
  }
  bool skip_to_waiting(std::int64_t& place) const {
    while (place < end_.column && waiting_[columns[place]] == 0) ++place;
    return place < end_.column;
  }
  void prefetch_after(std::int64_t queue) const {
    if (queue + 2 * host_tuning::queue_distance >= end_.column) return;
    __builtin_prefetch(a_.offsets + columns[queue + 2 * host_tuning::queue_distance]);
    const Offset* const range = a_.offsets + columns[queue + host_tuning::queue_distance];
    __builtin_prefetch(a_.columns + range[0]);
    __builtin_prefetch(a_.columns + range[1]);
  }

  void add_node(std::int64_t row, const grown_patch start) {
    const std::int64_t length = row_length(a_, row);
    nodes[end_.node++] = {static_cast<Index>(row),
                          static_cast<std::int32_t>(end_.local - start.local),
                          static_cast<std::uint16_t>(length), waiting_[row]};
    entries_ += length * waiting_[row];
    waiting_[row] = 0;

    const Index* const given = a_.columns + a_.offsets[row];
    Index* const list = columns.data();
    Offset* const listed_until = listed_until_.data();
    std::uint16_t* const local = locals.data() + end_.local;
    std::int64_t listed = end_.column;
    for (std::int64_t k = 0; k < length; ++k) {
      // No branch, since whether a column is new cannot be predicted.
      const Index column = given[k];
      const std::int64_t before = listed_until[column];
      const std::int64_t is_new = before <= start.column ? 1 : 0;
      list[listed] = column;
      listed += is_new;
      const std::int64_t until = std::max(before, listed & -is_new);
      listed_until[column] = static_cast<Offset>(until);
      local[k] = static_cast<std::uint16_t>(until - start.column);
    }
    end_.column = listed;
    end_.local += length;
  }

  raw_pattern<Index, Offset> a_;
  std::int64_t most_work_;
  vector<std::uint8_t, host_space> waiting_;  ///< the heights of the nodes that are in no patch yet
  vector<Offset, host_space> listed_until_;   ///< one past each column's last place in `columns`
  grown_patch end_{};
  std::int64_t entries_ = 0, oldest_neighbor_ = 0, first_waiting_ = 0;
};

}  // namespace kernels::impl::spmv
