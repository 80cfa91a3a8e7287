// A stable sort of positions by row and then column, on either backend. It returns their order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/parallel/select.hpp"
#include "core/parallel/sort.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl {

namespace host_tuning {
/// Each task of a counting sort reads all the keys, so more would not pay.
inline constexpr int most_counting_tasks = 8;
}  // namespace host_tuning

/// Each task owns a range of keys, so that a counting sort's result does not depend on the threads.
template <class Task>
void for_each_key_range(const host_exec& exec, const char* label, std::int64_t items,
                        std::int64_t keys, const Task& task) {
  const int tasks = items < host_tuning::elements_per_task
                        ? 1
                        : std::min(exec.concurrency(), host_tuning::most_counting_tasks);
  run_tasks(exec, label, tasks, schedule::even,
            [&](std::int64_t i) { task(keys * i / tasks, keys * (i + 1) / tasks); });
}

template <class Offset, class Index>
vector<Offset, host_space> sorted_order(const host_exec& exec, const char* label, std::int64_t rows,
                                        std::int64_t /*cols*/, position_list<Index> items,
                                        bool columns_are_ordered) {
  vector<Offset, host_space> order(exec, label, items.count);
  vector<Offset, host_space> row_starts(exec, label, rows + 1);
  Offset* const sorted = order.data();
  Offset* const offsets = row_starts.data();
  const auto for_each_item = [&](const auto& visit) {
    for_each_key_range(exec, label, items.count, rows, [&](std::int64_t first, std::int64_t end) {
      for (Offset k = 0; k < items.count; ++k) {
        if (items.rows[k] >= first && items.rows[k] < end) visit(items.rows[k], k);
      }
    });
  };
  // offsets[i + 1] is first row i's count, then its start, and at last its end.
  for_each_item([=](Index row, Offset /*k*/) { ++offsets[row + 1]; });
  exclusive_scan(exec, offsets + 1, rows);
  for_each_item([=](Index row, Offset k) { sorted[offsets[row + 1]++] = k; });
  if (columns_are_ordered) return order;

  const auto precedes = [columns = items.columns](Offset a, Offset b) {
    return columns[a] != columns[b] ? columns[a] < columns[b] : a < b;
  };
  for_each_entry(exec, label, segments<Offset>{rows, items.count, offsets},
                 [=](std::int64_t row, std::int64_t k) {
                   if (k == offsets[row])
                     std::sort(sorted + k, sorted + offsets[row + 1], precedes);
                 });
  return order;
}

#ifdef __CUDACC__
template <class Offset, class Index>
vector<Offset, cuda_space> sorted_order(const cuda_exec& exec, const char* label, std::int64_t rows,
                                        std::int64_t cols, position_list<Index> items,
                                        bool columns_are_ordered) {
  const std::int64_t n = items.count;
  auto order = counting<Offset>(exec, label, n);
  vector<Offset, cuda_space> next(exec, without_initializing, label, n);
  vector<Index, cuda_space> sorted_keys(exec, without_initializing, label, n);
  vector<Index, cuda_space> reordered_rows;
  vector<std::byte, cuda_space> sort_space;
  if (!columns_are_ordered) {
    sort_pairs(exec, n, cols, items.columns, order.data(), sorted_keys.data(), next.data(),
               sort_space);
    std::swap(order, next);
    reordered_rows = gathered(exec, label, n, items.rows, order.data());
    items.rows = reordered_rows.data();
  }
  sort_pairs(exec, n, rows, items.rows, order.data(), sorted_keys.data(), next.data(), sort_space);
  return next;
}
#endif

}  // namespace kernels::impl
