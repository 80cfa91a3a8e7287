// The quick transposes on a GPU, of patterns that are sorted and merged.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/atomic.hpp"
#include "core/parallel/select.hpp"
#include "core/parallel/sort.hpp"
#include "sparse/merge/derived_pattern.hpp"

namespace kernels::impl {

namespace cuda_tuning {
inline constexpr std::int64_t rows_sampled_for_symmetry = block_threads;
}  // namespace cuda_tuning

/// Whether a few entries have their mirror images. The rows may be unsorted.
template <class Index, class Offset>
bool looks_symmetric(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> a) {
  if (a.rows != a.cols || a.nnz == 0) return false;
  constexpr std::int64_t samples = cuda_tuning::rows_sampled_for_symmetry;
  return !find_first(exec, label, samples, [=] KERNELS_ON_BACKEND(std::int64_t i) {
            const std::int64_t row = a.rows * i / samples, length = row_length(a, row);
            return length > 0 && entry_at(a, a.columns[a.offsets[row] + i % length], row) < 0;
          }).found();
}

/// A symmetric pattern is its own transpose, and each entry's source is its mirror image. Empty if
/// an entry has none.
template <class Index, class Offset>
std::optional<derived_pattern<cuda_exec, Index, Offset>> mirrored(const cuda_exec& exec,
                                                                  const char* label,
                                                                  raw_pattern<Index, Offset> a) {
  auto result =
      derived_pattern<cuda_exec, Index, Offset>::uninitialized(exec, label, a.rows, a.cols, a.nnz);
  Offset* const offsets = result.offsets.data();
  Index* const columns = result.columns.data();
  Offset* const sources = result.map.sources.data();
  const temporary<int, cuda_exec> flag(exec, label, 1);
  int* const is_one_way = flag.data();
  for_each(exec, label, a.rows + 1, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    offsets[row] = a.offsets[row];
    if (row == 0) *is_one_way = 0;
  });
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    const Index column = a.columns[k];
    const std::int64_t image = entry_at(a, column, row);
    columns[k] = column;
    sources[k] = static_cast<Offset>(image);
    if (image < 0 && load_shared(*is_one_way) == 0) store_shared(*is_one_way, 1);
  });
  if (fetch<cuda_space>(exec, label, is_one_way) != 0) return {};
  return result;
}

/// One stable sort of all entries by their columns.
template <class Index, class Offset>
derived_pattern<cuda_exec, Index, Offset> sorted_by_column(const cuda_exec& exec, const char* label,
                                                           raw_pattern<Index, Offset> a) {
  auto result =
      derived_pattern<cuda_exec, Index, Offset>::uninitialized(exec, label, a.cols, a.rows, a.nnz);
  Offset* const offsets = result.offsets.data();
  Index* const columns = result.columns.data();  // the sorted keys at first
  Offset* const sources = result.map.sources.data();
  vector<Index, cuda_space> row_list;
  vector<Offset, cuda_space> entry_list;
  vector<std::byte, cuda_space> sort_space;
  Index* const rows = make_room(exec, row_list, label, a.nnz);
  Offset* const entries = make_room(exec, entry_list, label, a.nnz);
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    rows[k] = static_cast<Index>(row);
    entries[k] = static_cast<Offset>(k);
  });
  if (a.nnz > 0) sort_pairs(exec, a.nnz, a.cols, a.columns, entries, columns, sources, sort_space);
  for_each(exec, label, a.cols + 1, [=] KERNELS_ON_BACKEND(std::int64_t column) {
    offsets[column] = static_cast<Offset>(first_at_least(columns, a.nnz, column));
  });
  for_each(exec, label, a.nnz,
           [=] KERNELS_ON_BACKEND(std::int64_t k) { columns[k] = rows[sources[k]]; });
  return result;
}

}  // namespace kernels::impl
