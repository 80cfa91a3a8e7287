// Fills the arrays of a transposed pattern by a counting sort, on either backend. The offsets come
// in as zeros. offsets[j + 1] is first column j's count, then its start, and at last its end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/atomic.hpp"
#include "sparse/merge/merge_order.hpp"

namespace kernels::impl {

template <class Index, class Offset>
void place_by_column(const host_exec& exec, const char* label, raw_pattern<Index, Offset> a,
                     Offset* offsets, Index* rows, Offset* sources) {
  const auto for_each_entry = [&](const auto& visit) {
    for_each_key_range(exec, label, a.nnz, a.cols, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t row = 0; row < a.rows; ++row) {
        for (Offset k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
          if (a.columns[k] >= first && a.columns[k] < end) visit(row, a.columns[k], k);
        }
      }
    });
  };
  for_each(exec, label, a.nnz, [=](std::int64_t k) { rows[k] = 0; });  // first touch
  for_each_entry([=](std::int64_t /*row*/, Index column, Offset /*k*/) { ++offsets[column + 1]; });
  exclusive_scan(exec, offsets + 1, a.cols);
  for_each_entry([=](std::int64_t row, Index column, Offset k) {
    const Offset place = offsets[column + 1]++;
    rows[place] = static_cast<Index>(row);
    sources[place] = k;
  });
}

#ifdef __CUDACC__
namespace cuda_tuning {
inline constexpr std::int64_t least_slab_entries = 1024;
}  // namespace cuda_tuning

/// Entries are sorted a slab at a time, so that the sort needs less memory than their values will.
template <class Index, class Offset>
void place_by_column(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> a,
                     Offset* offsets, Index* rows, Offset* sources) {
  Offset* const next_place = offsets + 1;
  for_each(exec, label, a.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    atomic_ref<Offset>(next_place[a.columns[k]]).fetch_add(1, std::memory_order_relaxed);
  });
  exclusive_scan(exec, next_place, a.cols);

  constexpr std::int64_t slabs = (2 * sizeof(Index) + 3 * sizeof(Offset)) / sizeof(float) + 1;
  const std::int64_t slab_entries =
      std::min(a.nnz, std::max(divide_up(a.nnz, slabs), cuda_tuning::least_slab_entries));
  const auto numbers = counting<Offset>(exec, label, slab_entries);
  vector<Index, cuda_space> sorted_columns;
  vector<Offset, cuda_space> sorted_numbers;
  vector<std::byte, cuda_space> sort_space;
  Index* const columns = make_room(exec, sorted_columns, label, slab_entries);
  Offset* const order = make_room(exec, sorted_numbers, label, slab_entries);
  for (std::int64_t first = 0; first < a.nnz; first += slab_entries) {
    const std::int64_t n = std::min(slab_entries, a.nnz - first);
    sort_pairs(exec, n, a.cols, a.columns + first, numbers.data(), columns, order, sort_space);
    // While a column's run is placed, its next place is counted from the slab's start.
    for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (i == 0 || columns[i - 1] != columns[i]) next_place[columns[i]] -= static_cast<Offset>(i);
    });
    for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      const std::int64_t place = next_place[columns[i]] + i, k = first + order[i];
      rows[place] = static_cast<Index>(rows_of(a).holding(k));
      sources[place] = static_cast<Offset>(k);
    });
    for_each(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      if (i + 1 == n || columns[i + 1] != columns[i])
        next_place[columns[i]] += static_cast<Offset>(i + 1);
    });
  }
}
#endif

}  // namespace kernels::impl
