// Which rows of a triangular solve wait for which. A row's *level* is the length of the longest
// chain of rows that it waits for, so the rows of one level can be solved together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "core/parallel/sort.hpp"
#include "sparse/merge/derive.hpp"
#ifdef __CUDACC__
#include "core/parallel/await_cuda.cuh"
#endif

namespace kernels::impl::triangular {

/// A triangle of the rows as they are numbered, or as they are coloured.
template <class Index>
struct precedence {
  triangle half;
  const Index* colors = nullptr;
  std::int64_t color_count = 0;

  KERNELS_HOST_DEVICE bool waits(std::int64_t row, std::int64_t column) const {
    if (colors != nullptr) row = colors[row], column = colors[column];
    return half == triangle::lower ? column < row : column > row;
  }
};

inline triangle other_half(triangle half) {
  return half == triangle::lower ? triangle::upper : triangle::lower;
}

/// The strict triangle of sorted rows, which is one run of each. Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> sorted_triangle(
    const Exec& exec, const char* label, const derived_pattern<Exec, Index, Offset>& whole,
    triangle half) {
  const raw_pattern<Index, Offset> a = whole.raw;
  const bool is_lower = half == triangle::lower;
  auto lengths = summed<Offset>(exec, label, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return is_lower ? entry_from(a, row, row) - a.offsets[row]
                    : a.offsets[row + 1] - entry_from(a, row, row + 1);
  });
  derived_pattern<Exec, Index, Offset> part{.offsets = std::move(lengths.before)};
  const Offset* const offsets = part.offsets.data();
  Index* const columns = make_room(exec, part.columns, label, lengths.total);
  Offset* const sources = make_room(exec, part.map.sources, label, lengths.total);
  part.raw = {a.rows, a.cols, lengths.total, offsets, columns};
  const Offset* const earlier_sources = whole.sources();
  for_each_entry(
      exec, label, rows_of(part.raw), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
        const std::int64_t shared_end = is_lower ? row : row + 1;
        const std::int64_t entry = k - offsets[shared_end] + a.offsets[shared_end];
        columns[k] = a.columns[entry];
        sources[k] =
            earlier_sources == nullptr ? static_cast<Offset>(entry) : earlier_sources[entry];
      });
  return part;
}

/// The entries that rows wait for. Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> strict_triangle(
    const Exec& exec, const char* label, const derived_pattern<Exec, Index, Offset>& whole,
    precedence<Index> order) {
  using merger = pattern_merger<built_space_on<Exec>, Index, Offset>;
  if (order.colors == nullptr && merger::is_sorted_and_merged(exec, label, whole.raw))
    return sorted_triangle(exec, label, whole, order.half);
  const Index* const columns = whole.raw.columns;
  return kept_entries(exec, label, whole, [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    return order.waits(row, columns[k]);
  });
}

template <class Index, class Offset>
void find_levels(const host_exec& /*exec*/, const char* /*label*/,
                 raw_pattern<Index, Offset> strict, triangle half, Index* levels) {
  for (std::int64_t turn = 0; turn < strict.rows; ++turn) {
    const std::int64_t row = half == triangle::lower ? turn : strict.rows - 1 - turn;
    Index level = 0;
    for (Offset k = strict.offsets[row]; k < strict.offsets[row + 1]; ++k)
      level = std::max<Index>(level, levels[strict.columns[k]] + 1);
    levels[row] = level;
  }
}

#ifdef __CUDACC__
/// A thread for each row. None stalls on a missing level, since its neighbour may owe it.
template <class Index, class Offset>
__global__ void find_levels_kernel(raw_pattern<Index, Offset> strict, triangle half, Index* levels,
                                   unsigned long long* tickets) {
  constexpr int in_flight = 4;
  const auto turn = static_cast<std::int64_t>(take_ticket(tickets) * blockDim.x + threadIdx.x);
  const std::int64_t row = half == triangle::lower ? turn : strict.rows - 1 - turn;
  bool is_open = turn < strict.rows;
  // The nearest rows come last.
  const std::int64_t direction = half == triangle::lower ? 1 : -1;
  std::int64_t left = is_open ? row_length(strict, row) : 0;
  const Index* next = !is_open         ? nullptr
                      : direction == 1 ? strict.columns + strict.offsets[row]
                                       : strict.columns + strict.offsets[row + 1] - 1;
  Index level = 0;
  while (__any_sync(all_lanes, is_open) != 0) {
    published<Index> awaited[in_flight];
#pragma unroll
    for (int i = 0; i < in_flight; ++i) {
      if (i < left) awaited[i].load(levels + load_cached(next + i * direction));
    }
#pragma unroll
    for (const published<Index>& other : awaited) {
      if (left == 0 || other.is_missing()) break;
      level = larger<Index>(level, other.value() + 1);
      next += direction;
      --left;
    }
    if (is_open && left == 0) {
      publish(levels + row, level);
      is_open = false;
    }
  }
}

template <class Index, class Offset>
void find_levels(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> strict,
                 triangle half, Index* levels) {
  vector<unsigned long long, cuda_space> tickets(exec, label, 1);
  unpublish_all(exec, label, levels, strict.rows);
  launch(exec, label, find_levels_kernel<Index, Offset>, blocks_for_threads(strict.rows), strict,
         half, levels, tickets.data());
}
#endif

/// Row k of the result lists the items with key k, in rising order. Waits.
template <class Offset, class Index>
derived_pattern<host_exec, Index, Offset> grouped(const host_exec& exec, const char* label,
                                                  const vector<Index, host_space>& keys,
                                                  std::int64_t key_count) {
  const std::int64_t n = keys.size();
  const auto one_each = counting<Offset>(exec, label, n + 1);
  auto groups = pattern_merger<host_space, Index, Offset>::transposed(
      exec, label, {n, key_count, n, one_each.data(), keys.data()});
  groups.map = {};
  return groups;
}

#ifdef __CUDACC__
template <class Offset, class Index>
derived_pattern<cuda_exec, Index, Offset> grouped(const cuda_exec& exec, const char* label,
                                                  const vector<Index, cuda_space>& keys,
                                                  std::int64_t key_count) {
  const std::int64_t n = keys.size();
  const temporary<Index, cuda_exec> key_room(exec, label, n);
  const temporary<Offset, cuda_exec> item_room(exec, label, 2 * n);
  Index* const sorted_keys = key_room.data();
  Offset *const items = item_room.data(), *const sorted_items = items + n;
  for_each(exec, label, n,
           [=] KERNELS_ON_BACKEND(std::int64_t i) { items[i] = static_cast<Offset>(i); });
  vector<std::byte, cuda_space> sort_space;
  if (n > 0)
    sort_pairs(exec, n, key_count, keys.data(), items, sorted_keys, sorted_items, sort_space);

  derived_pattern<cuda_exec, Index, Offset> groups;
  Offset* const starts = make_room(exec, groups.offsets, label, key_count + 1);
  Index* const members = make_room(exec, groups.columns, label, n);
  groups.raw = {key_count, n, n, starts, members};
  for_each(exec, label, larger(n, key_count + 1), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    if (i <= key_count) starts[i] = static_cast<Offset>(first_at_least(sorted_keys, n, i));
    if (i < n) members[i] = static_cast<Index>(sorted_items[i]);
  });
  return groups;
}
#endif

template <class Exec, class Index, class Offset>
struct row_levels {
  work_array<Index, Exec> of_row;
  derived_pattern<Exec, Index, Offset> rows;  ///< of each level

  std::int64_t count() const { return rows.raw.rows; }
};

/// Waits.
template <class Exec, class Index, class Offset>
row_levels<Exec, Index, Offset> levels_of(const Exec& exec, const char* label,
                                          raw_pattern<Index, Offset> strict,
                                          precedence<Index> order) {
  work_array<Index, Exec> levels(exec, without_initializing, label, strict.rows);
  Index* const level = levels.data();
  if (order.colors == nullptr) {
    find_levels(exec, label, strict, order.half, level);
  } else {
    for_each(exec, label, strict.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
      level[row] = order.half == triangle::lower
                       ? order.colors[row]
                       : static_cast<Index>(order.color_count - 1 - order.colors[row]);
    });
  }
  const std::int64_t count = greatest_of<std::int64_t>(
      exec, label, strict.rows,
      [=] KERNELS_ON_BACKEND(std::int64_t row) { return level[row] + std::int64_t{1}; });
  auto rows = grouped<Offset>(exec, label, levels, count);
  return {std::move(levels), std::move(rows)};
}

}  // namespace kernels::impl::triangular
