// The transposed pattern, by a stable sort of the entries on their columns.
#pragma once

#include <cstdint>

#include "core/sort.hpp"
#include "sparse/arranged.hpp"

namespace kernels::impl {

template <class Offset>
struct number_entry {
  Offset* positions;
  __device__ void operator()(std::int64_t k) const { positions[k] = static_cast<Offset>(k); }
};

template <class Index, class Offset>
struct find_row_start {
  const Index* sorted_rows;
  std::int64_t nnz;
  Offset* offsets;
  __device__ void operator()(std::int64_t row) const {
    offsets[row] = static_cast<Offset>(first_at_least(sorted_rows, nnz, row));
  }
};

/// `sources` comes in as positions in `a`.
template <class Index, class Offset>
struct resolve_entry {
  raw_pattern<Index, Offset> a;
  const Offset* earlier_sources;
  Index* columns;
  Offset* sources;
  __device__ void operator()(std::int64_t k) const {
    columns[k] = static_cast<Index>(rows_of(a).holding(sources[k]));
    if (earlier_sources != nullptr) sources[k] = earlier_sources[sources[k]];
  }
};

template <class Index, class Offset>
arranged_pattern<cuda_exec, Index, Offset> transposed(
    const cuda_exec& exec, const arranged_pattern<cuda_exec, Index, Offset>& from) {
  const raw_pattern<Index, Offset>& a = from.raw;
  auto to = arranged_pattern<cuda_exec, Index, Offset>::uninitialized(exec, "spmv_plan transpose",
                                                                      a.cols, a.rows, a.nnz);
  vector<Offset, cuda_space> positions(exec, without_initializing, "transpose", a.nnz);
  for_each(exec, "transpose", a.nnz, number_entry<Offset>{positions.data()});
  sort_pairs(exec, a.nnz, a.cols, a.columns, positions.data(), to.columns.data(),
             to.sources.data());
  for_each(exec, "transpose", a.cols + 1,
           find_row_start<Index, Offset>{to.columns.data(), a.nnz, to.offsets.data()});
  for_each(
      exec, "transpose", a.nnz,
      resolve_entry<Index, Offset>{a, from.source_map(), to.columns.data(), to.sources.data()});
  return to;
}

}  // namespace kernels::impl
