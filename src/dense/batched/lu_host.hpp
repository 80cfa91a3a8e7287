// LU of real members with AVX2, a member in each lane. The steps are those of `factor_lu` and
// `solve_lu`, on a packed copy, with masks in place of their branches.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "dense/batched/lanes_host.hpp"

namespace kernels::impl::dense {

namespace host_tuning {
/// The packed members then about fill the first cache.
inline constexpr int largest_order_in_lanes = 32;
/// Larger members would push the packed ones out of it.
inline constexpr std::int64_t most_prefetched_entries = 512;
}  // namespace host_tuning

template <class T>
class lu_lanes {
  static constexpr int width = lane_count<T>;
  static constexpr int most_rows = host_tuning::largest_order_in_lanes;
  using values = lanes<T>;
  using words = lane_words<T>;
  using all_lanes = std::make_index_sequence<width>;

 public:
  /// Members [begin, end).
  KERNELS_TARGET_AVX2 static void factor(batch_run run, const batch_operand<T>& a,
                                         const batch_operand<std::int32_t>& pivots,
                                         std::int64_t begin, std::int64_t end) {
    const auto rows = static_cast<int>(a.first.rows);
    const auto cols = static_cast<int>(a.first.cols);
    packed lu;
    for (std::int64_t first = begin; first < end; first += width) {
      const member_group<T, width> members(a, first, end);
      const member_group<std::int32_t, width> chosen(pivots, first, end);
      pack(members, rows, cols, next_group(a, first, run.count), lu);
      words failed = words{} - 1;
      for (int k = 0; k < std::min(rows, cols); ++k) {
        const words best = find_pivot(lu[k], k, rows);
        int other[width];
        for (int lane = 0; lane < width; ++lane)
          chosen(lane, k) = other[lane] = static_cast<int>(best[lane]);
        for (int j = 0; j < cols; ++j) exchange_in_lanes<T>(lu[j], k, other, all_lanes{});
        const words is_zero = lu[k][k] == 0;
        failed = (is_zero & (failed < 0)) != 0 ? words{} + k : failed;
        eliminate(lu, k, rows, cols, is_zero);
      }
      for (int j = 0; j < cols; ++j) members.store_column(j, rows, lu[j]);
      report(run, first, end, failed);
    }
  }

  /// Members [begin, end). `factors` comes transposed if `transposes`.
  KERNELS_TARGET_AVX2 static void solve(batch_run run, bool transposes,
                                        const batch_operand<const T>& factors,
                                        const batch_operand<const std::int32_t>& pivots,
                                        const batch_operand<T>& b, std::int64_t begin,
                                        std::int64_t end) {
    const auto n = static_cast<int>(factors.first.rows);
    packed lu;
    int other[most_rows][width];
    values given[most_rows];
    values x[most_rows];
    for (std::int64_t first = begin; first < end; first += width) {
      const member_group<const T, width> members(factors, first, end);
      const member_group<const std::int32_t, width> chosen(pivots, first, end);
      const member_group<T, width> sides(b, first, end);
      pack(members, n, n, next_group(factors, first, run.count), lu);
      words failed = words{} - 1;
      for (int k = n - 1; k >= 0; --k) {
        const words row = pivot_rows(chosen, k, all_lanes{});
        const words is_bad = (lu[k][k] == 0) | (row < 0) | (row >= n);
        failed = is_bad != 0 ? words{} + k : failed;
        lu[k][k] = is_bad != 0 ? values{} + 1 : lu[k][k];
        const words safe = is_bad != 0 ? words{} : row;
        for (int lane = 0; lane < width; ++lane) other[k][lane] = static_cast<int>(safe[lane]);
      }
      for (std::int64_t j = 0; j < b.first.cols; ++j) {
        sides.load_column(j, n, given);
        for (int i = 0; i < n; ++i) x[i] = failed < 0 ? given[i] : values{};
        for (int k = 0; k < n && !transposes; ++k)
          exchange_in_lanes<T>(x, k, other[k], all_lanes{});
        for (int k = 0; k < n; ++k) substitute(lu[k], x, k, k + 1, n, transposes);
        for (int k = n - 1; k >= 0; --k) substitute(lu[k], x, k, 0, k, !transposes);
        for (int k = n - 1; k >= 0 && transposes; --k)
          exchange_in_lanes<T>(x, k, other[k], all_lanes{});
        for (int i = 0; i < n; ++i) x[i] = failed < 0 ? x[i] : given[i];
        sides.store_column(j, n, x);
      }
      report(run, first, end, failed);
    }
  }

 private:
  /// By columns, whose odd length spreads a row over the cache's sets.
  using packed = values[most_rows][most_rows + 1];

  /// The entries of the following group, if it is whole, and its members small and without gaps.
  template <class Entry>
  static const T* next_group(const batch_operand<Entry>& a, std::int64_t first,
                             std::int64_t count) {
    const bool is_dense = a.member_stride == a.first.rows * a.first.cols &&
                          a.first.row_stride > 0 && a.first.col_stride > 0;
    const bool is_small = a.member_stride <= host_tuning::most_prefetched_entries;
    const std::int64_t next = first + width;
    return is_dense && is_small && next + width <= count ? a.member(next).data : nullptr;
  }

  /// Also prefetches `next`, since the processor does not follow a stream for each lane.
  template <class Group>
  KERNELS_TARGET_AVX2 static void pack(const Group& members, int rows, int cols, const T* next,
                                       packed& lu) {
    for (int j = 0; j < cols; ++j) {
      members.load_column(j, rows, lu[j]);
      for (int i = 0; next != nullptr && i < rows; i += 2)
        __builtin_prefetch(next + (j * rows + i) * width, 0, 2);
    }
  }

  /// As `pivot_size`.
  KERNELS_TARGET_AVX2 static values size_of(values entry) {
    constexpr T infinity = std::numeric_limits<T>::infinity();
    const auto size = reinterpret_cast<values>(reinterpret_cast<words>(entry) &
                                               std::numeric_limits<mask_word<T>>::max());
    return size < infinity ? size : values{} + infinity;
  }

  KERNELS_TARGET_AVX2 static words find_pivot(const values* column, int k, int rows) {
    words row = words{} + k;
    words best = row;
    values largest = size_of(column[k]);
    for (int i = k + 1; i < rows; ++i) {
      const values size = size_of(column[i]);
      row += 1;
      best = size > largest ? row : best;
      largest = largest < size ? size : largest;
    }
    return best;
  }

  /// Below a zero pivot are only zeros. They must not meet an Inf in the pivot's row.
  KERNELS_TARGET_AVX2 static void eliminate(packed& lu, int k, int rows, int cols, words is_zero) {
    const values pivot = is_zero != 0 ? values{} + 1 : lu[k][k];
    for (int i = k + 1; i < rows; ++i) lu[k][i] /= pivot;
    for (int j = k + 1; j < cols; ++j) {
      const values above = is_zero != 0 ? values{} : lu[j][k];
      for (int i = k + 1; i < rows; ++i) lu[j][i] -= lu[k][i] * above;
    }
  }

  /// Finishes x[k], and takes its share from rows [begin, end).
  KERNELS_TARGET_AVX2 static void substitute(const values* column, values* x, int k, int begin,
                                             int end, bool has_diagonal) {
    const values solved = has_diagonal ? x[k] / column[k] : x[k];
    x[k] = solved;
    for (int i = begin; i < end; ++i) x[i] -= column[i] * solved;
  }

  template <std::size_t... Lane>
  KERNELS_TARGET_AVX2 static words pivot_rows(const member_group<const std::int32_t, width>& chosen,
                                              int k, std::index_sequence<Lane...> /*all*/) {
    return words{chosen(Lane, k)...};
  }

  /// `failed` has each lane's first bad row, or −1.
  KERNELS_TARGET_AVX2 static void report(batch_run run, std::int64_t first, std::int64_t end,
                                         words failed) {
    for (int lane = 0; lane < width && first + lane < end; ++lane) {
      run.status[first + lane] =
          failed[lane] < 0 ? member_status{} : member_status::failed_at(failed[lane]);
    }
  }
};

}  // namespace kernels::impl::dense
