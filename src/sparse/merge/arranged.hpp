// The CSR pattern that a plan multiplies by: the caller's, or one that was derived from it by
// expanding blocks, transposing, or leaving out empty rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/format/bsr.hpp"
#include "sparse/format/csr.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl {

template <class Exec, class Index, class Offset>
struct arranged_pattern {
  using space = workspace_on<Exec>;

  raw_pattern<Index, Offset> raw{};
  // Each is empty where `raw` borrows the caller's array.
  vector<Offset, space> offsets{};
  vector<Index, space> columns{};
  vector<Offset, space> sources{};  ///< each entry's position among the caller's values

  static arranged_pattern uninitialized(const Exec& exec, const char* label, std::int64_t rows,
                                        std::int64_t cols, std::int64_t nnz) {
    arranged_pattern a;
    a.raw = {rows, cols, nnz, make_room(exec, a.offsets, label, rows + 1),
             make_room(exec, a.columns, label, nnz)};
    make_room(exec, a.sources, label, nnz);
    return a;
  }

  const Offset* source_map() const { return sources.size() == 0 ? nullptr : sources.data(); }
  std::size_t bytes() const { return bytes_of(offsets, columns, sources); }
};

/// The caller's values in the order of an arranged pattern.
template <class T, class Offset>
struct arranged_values {
  const T* values;
  const Offset* sources;
  KERNELS_HOST_DEVICE T operator[](std::int64_t k) const {
    return values[sources == nullptr ? k : sources[k]];
  }
};

template <class Index, class Offset>
struct expand_row_offset {
  block_pattern<Index, Offset> a;
  Offset* offsets;
  KERNELS_HOST_DEVICE void operator()(std::int64_t row) const {
    const Offset* range = a.blocks.offsets + row / a.size;
    const std::int64_t above = row % a.size == 0 ? 0 : row % a.size * (range[1] - range[0]);
    offsets[row] = static_cast<Offset>((std::int64_t{range[0]} * a.size + above) * a.size);
  }
};

template <class Index, class Offset>
struct expand_block {
  block_pattern<Index, Offset> a;
  const Offset* offsets;
  Index* columns;
  Offset* sources;
  KERNELS_HOST_DEVICE void operator()(std::int64_t block) const {
    const std::int64_t row = rows_of(a.blocks).holding(block);
    for (int i = 0; i < a.size; ++i) {
      const std::int64_t k = offsets[row * a.size + i] + (block - a.blocks.offsets[row]) * a.size;
      for (int j = 0; j < a.size; ++j) {
        columns[k + j] = a.blocks.columns[block] * a.size + j;
        sources[k + j] = static_cast<Offset>(a.position(block, i, j));
      }
    }
  }
};

template <class Exec, class Index, class Offset>
arranged_pattern<Exec, Index, Offset> expanded(const Exec& exec, const char* label,
                                               const block_pattern<Index, Offset>& a) {
  if (a.size == 1) return {a.blocks};
  auto scalars = arranged_pattern<Exec, Index, Offset>::uninitialized(
      exec, label, a.blocks.rows * a.size, a.blocks.cols * a.size, a.blocks.nnz * a.size * a.size);
  for_each(exec, label, scalars.raw.rows + 1,
           expand_row_offset<Index, Offset>{a, scalars.offsets.data()});
  for_each(exec, label, a.blocks.nnz,
           expand_block<Index, Offset>{a, scalars.raw.offsets, scalars.columns.data(),
                                       scalars.sources.data()});
  return scalars;
}

/// Turns entries of `from` into positions among the caller's values. Larger numbers stay.
template <class Exec, class Index, class Offset>
void follow_sources(const Exec& exec, const char* label,
                    const arranged_pattern<Exec, Index, Offset>& from, Offset* entries,
                    std::int64_t count) {
  const Offset* const sources = from.source_map();
  if (sources == nullptr) return;
  const std::int64_t nnz = from.raw.nnz;
  for_each(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (entries[k] < nnz) entries[k] = sources[entries[k]];
  });
}

template <class Exec, class Index, class Offset>
arranged_pattern<Exec, Index, Offset> transposed(
    const Exec& exec, const char* label, const arranged_pattern<Exec, Index, Offset>& from) {
  auto to = pattern_merger<built_space_on<Exec>, Index, Offset>::transposed(exec, label, from.raw);
  follow_sources(exec, label, from, to.map.sources.data(), from.raw.nnz);
  return {to.raw(), std::move(to.offsets), std::move(to.columns), std::move(to.map.sources)};
}

/// The entries k for which keeps(row, k). Waits.
template <class Exec, class Index, class Offset, class Keeps>
arranged_pattern<Exec, Index, Offset> kept_entries(
    const Exec& exec, const char* label, const arranged_pattern<Exec, Index, Offset>& whole,
    Keeps keeps) {
  const raw_pattern<Index, Offset> a = whole.raw;
  auto kept = filled<Offset>(exec, label, a.nnz + 1, 0);
  Offset* const before = kept.data();
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    before[k] = keeps(row, k) ? 1 : 0;
  });
  exclusive_scan(exec, before, a.nnz + 1);
  auto part = arranged_pattern<Exec, Index, Offset>::uninitialized(
      exec, label, a.rows, a.cols, fetch<workspace_on<Exec>>(exec, label, before + a.nnz));
  Offset* const offsets = part.offsets.data();
  Index* const columns = part.columns.data();
  Offset* const sources = part.sources.data();
  const Offset* const earlier_sources = whole.source_map();
  for_each(exec, label, larger(a.nnz, a.rows + 1), [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (k <= a.rows) offsets[k] = k == 0 ? 0 : before[a.offsets[k]];
    if (k >= a.nnz || before[k + 1] == before[k]) return;
    columns[before[k]] = a.columns[k];
    sources[before[k]] = earlier_sources == nullptr ? static_cast<Offset>(k) : earlier_sources[k];
  });
  return part;
}

template <class Exec, class Index, class Offset>
arranged_pattern<Exec, Index, Offset> arrange(const Exec& exec, const char* label,
                                              const block_pattern<Index, Offset>& a, mode how) {
  auto scalars = expanded(exec, label, a);
  return detail::transposes(how) ? transposed(exec, label, scalars) : std::move(scalars);
}

template <class Stored, class T, class Offset>
struct copy_value {
  arranged_values<T, Offset> from;
  Stored* to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const { to[k] = Stored(from[k]); }
};

/// Whether a product may read the caller's values, where their order and type allow it.
enum class value_storage { in_place, snapshot };

/// An arranged pattern with its values, for kernels that take CSR arrays.
template <class Exec, class Stored, class T, class Index, class Offset>
class arranged_csr {
 public:
  arranged_csr(const Exec& exec, arranged_pattern<Exec, Index, Offset> pattern, const T* values,
               value_storage storage = value_storage::in_place)
      : pattern_(std::move(pattern)), source_{values, pattern_.source_map()} {
    if (storage == value_storage::in_place && std::is_same_v<Stored, T> &&
        source_.sources == nullptr)
      return;
    make_room(exec, copy_, "spmv_plan values", pattern_.raw.nnz);
    update_values(exec);
  }

  bool has_copy() const { return copy_.size() > 0; }
  raw_csr<Stored, Index, Offset> raw() const {
    return {pattern_.raw,
            copy_.size() > 0 ? copy_.data() : reinterpret_cast<const Stored*>(source_.values)};
  }
  void update_values(const Exec& exec) {
    for_each(exec, "update_values", copy_.size(),
             copy_value<Stored, T, Offset>{source_, copy_.data()});
  }
  std::size_t bytes() const { return pattern_.bytes() + bytes_of(copy_); }

  static std::int64_t bytes_read(std::int64_t rows, std::int64_t entries) {
    return entries * std::int64_t{sizeof(Stored) + sizeof(Index)} +
           rows * std::int64_t{sizeof(Offset)};
  }

 private:
  arranged_pattern<Exec, Index, Offset> pattern_;
  arranged_values<T, Offset> source_;
  vector<Stored, workspace_on<Exec>> copy_;
};

}  // namespace kernels::impl
