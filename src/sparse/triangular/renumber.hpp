// A square pattern with its rows and columns in another order.
#pragma once

#include <cstdint>

#include "sparse/merge/derive.hpp"

namespace kernels::impl::triangular {

/// Row and column i of the result are `order[i]` of `from`, unless the columns have an order of
/// their own. Each row's entries keep their order, or have it reversed, so the rows are not sorted.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> in_order(const Exec& exec, const char* label,
                                              const derived_pattern<Exec, Index, Offset>& from,
                                              const Index* order, bool reverses_rows = false,
                                              const Index* column_order = nullptr) {
  if (column_order == nullptr) column_order = order;
  const raw_pattern<Index, Offset> a = from.raw;
  auto to = derived_pattern<Exec, Index, Offset>::uninitialized(exec, label, a.rows, a.cols, a.nnz);
  const temporary<Index, Exec> place_list(exec, label, a.rows);
  Index* const places = place_list.data();
  Offset* const offsets = to.offsets.data();
  for_each(exec, label, a.rows + 1, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    if (i < a.rows) places[column_order[i]] = static_cast<Index>(i);
    offsets[i] = i < a.rows ? row_length(a, order[i]) : 0;
  });
  exclusive_scan(exec, offsets, a.rows + 1);
  Index* const columns = to.columns.data();
  Offset* const sources = to.map.sources.data();
  const Offset* const earlier_sources = from.sources();
  for_each_entry(
      exec, label, rows_of(to.raw), [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
        const std::int64_t within = k - offsets[i];
        const std::int64_t entry =
            reverses_rows ? a.offsets[order[i] + 1] - 1 - within : a.offsets[order[i]] + within;
        columns[k] = places[a.columns[entry]];
        sources[k] =
            earlier_sources == nullptr ? static_cast<Offset>(entry) : earlier_sources[entry];
      });
  return to;
}

}  // namespace kernels::impl::triangular
