// Derives one pattern from another: by expanding blocks, transposing, sorting, or leaving entries
// out. Each keeps the way back to the original's values, so they compose.
#pragma once

#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/format/bsr.hpp"
#include "sparse/format/csr.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl {

template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> expanded(const Exec& exec, const char* label,
                                              const block_pattern<Index, Offset> a) {
  if (a.size == 1) return {a.blocks};
  auto scalars = derived_pattern<Exec, Index, Offset>::uninitialized(
      exec, label, a.blocks.rows * a.size, a.blocks.cols * a.size, a.blocks.nnz * a.size * a.size);
  Offset* const offsets = scalars.offsets.data();
  Index* const columns = scalars.columns.data();
  Offset* const sources = scalars.map.sources.data();
  for_each(exec, label, scalars.raw.rows + 1, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    if (a.blocks.nnz == 0) {  // its offsets may be null
      offsets[row] = 0;
      return;
    }
    const Offset* range = a.blocks.offsets + row / a.size;
    const std::int64_t above = row % a.size == 0 ? 0 : row % a.size * (range[1] - range[0]);
    offsets[row] = static_cast<Offset>((std::int64_t{range[0]} * a.size + above) * a.size);
  });
  for_each(exec, label, a.blocks.nnz, [=] KERNELS_ON_BACKEND(std::int64_t block) {
    const std::int64_t row = rows_of(a.blocks).holding(block);
    for (int i = 0; i < a.size; ++i) {
      const std::int64_t k = offsets[row * a.size + i] + (block - a.blocks.offsets[row]) * a.size;
      for (int j = 0; j < a.size; ++j) {
        columns[k + j] = a.blocks.columns[block] * a.size + j;
        sources[k + j] = static_cast<Offset>(a.position(block, i, j));
      }
    }
  });
  return scalars;
}

/// Turns entries of `from` into positions among the original's values. Larger numbers stay.
template <class Exec, class Index, class Offset>
void follow_sources(const Exec& exec, const char* label,
                    const derived_pattern<Exec, Index, Offset>& from, Offset* entries,
                    std::int64_t count) {
  const Offset* const sources = from.sources();
  if (sources == nullptr) return;
  const std::int64_t nnz = from.raw.nnz;
  for_each(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (entries[k] < nnz) entries[k] = sources[entries[k]];
  });
}

template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> transposed(const Exec& exec, const char* label,
                                                const derived_pattern<Exec, Index, Offset>& from) {
  auto to = pattern_merger<built_space_on<Exec>, Index, Offset>::transposed(exec, label, from.raw);
  follow_sources(exec, label, from, to.map.sources.data(), from.raw.nnz);
  return to;
}

/// Returns `from` itself if its rows are sorted and have no duplicates. Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> sorted_and_merged(const Exec& exec, const char* label,
                                                       derived_pattern<Exec, Index, Offset> from) {
  using merger = pattern_merger<built_space_on<Exec>, Index, Offset>;
  if (merger::is_sorted_and_merged(exec, label, from.raw)) return from;
  auto to = merger::oriented(exec, label, from.raw, false);
  follow_sources(exec, label, from, to.map.sources.data(), from.raw.nnz);
  return to;
}

/// The entries k for which keeps(row, k). Waits.
template <class Exec, class Index, class Offset, class Keeps>
derived_pattern<Exec, Index, Offset> kept_entries(const Exec& exec, const char* label,
                                                  const derived_pattern<Exec, Index, Offset>& whole,
                                                  Keeps keeps) {
  const raw_pattern<Index, Offset> a = whole.raw;
  auto kept = filled<Offset>(exec, label, a.nnz + 1, 0);
  Offset* const before = kept.data();
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    before[k] = keeps(row, k) ? 1 : 0;
  });
  exclusive_scan(exec, before, a.nnz + 1);
  auto part = derived_pattern<Exec, Index, Offset>::uninitialized(
      exec, label, a.rows, a.cols, fetch<workspace_on<Exec>>(exec, label, before + a.nnz));
  Offset* const offsets = part.offsets.data();
  Index* const columns = part.columns.data();
  Offset* const sources = part.map.sources.data();
  const Offset* const earlier_sources = whole.sources();
  for_each(exec, label, larger(a.nnz, a.rows + 1), [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (k <= a.rows) offsets[k] = k == 0 ? 0 : before[a.offsets[k]];
    if (k >= a.nnz || before[k + 1] == before[k]) return;
    columns[before[k]] = a.columns[k];
    sources[before[k]] = earlier_sources == nullptr ? static_cast<Offset>(k) : earlier_sources[k];
  });
  return part;
}

/// The CSR pattern of a BSR matrix in a mode.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> arrange(const Exec& exec, const char* label,
                                             const block_pattern<Index, Offset>& a, mode how) {
  auto scalars = expanded(exec, label, a);
  return detail::transposes(how) ? transposed(exec, label, scalars) : std::move(scalars);
}

}  // namespace kernels::impl
