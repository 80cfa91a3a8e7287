// The transposed pattern, by a counting sort.
#pragma once

#include <cstdint>
#include <numeric>

#include "sparse/arranged.hpp"
#include "sparse/merge_order.hpp"

namespace kernels::impl {

template <class Index, class Offset>
arranged_pattern<host_exec, Index, Offset> transposed(
    const host_exec& exec, const arranged_pattern<host_exec, Index, Offset>& from) {
  const raw_pattern<Index, Offset>& a = from.raw;
  auto to = arranged_pattern<host_exec, Index, Offset>::uninitialized(exec, "spmv_plan transpose",
                                                                      a.cols, a.rows, a.nnz);
  Offset* const offsets = to.offsets.data();
  Index* const columns = to.columns.data();
  Offset* const sources = to.sources.data();
  const Offset* const earlier_sources = from.source_map();

  const auto for_each_entry = [&](const auto& visit) {
    for_each_key_range(exec, "transpose", a.nnz, a.cols, [&](std::int64_t first, std::int64_t end) {
      for (std::int64_t row = 0; row < a.rows; ++row) {
        for (Offset k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
          if (a.columns[k] >= first && a.columns[k] < end) visit(row, a.columns[k], k);
        }
      }
    });
  };

  // offsets[j + 1] is first column j's count, then its start, and at last its end.
  for_each(exec, "transpose", a.cols + 1, [=](std::int64_t j) { offsets[j] = 0; });
  for_each(exec, "transpose", a.nnz, [=](std::int64_t k) { columns[k] = 0; });  // first touch
  for_each_entry([&](std::int64_t /*row*/, Index column, Offset /*k*/) { ++offsets[column + 1]; });
  std::exclusive_scan(offsets + 1, offsets + a.cols + 1, offsets + 1, Offset{0});
  for_each_entry([&](std::int64_t row, Index column, Offset k) {
    const Offset place = offsets[column + 1]++;
    columns[place] = static_cast<Index>(row);
    sources[place] = earlier_sources == nullptr ? k : earlier_sources[k];
  });
  return to;
}

}  // namespace kernels::impl
