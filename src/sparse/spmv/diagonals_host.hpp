// A host plan's layout. Where the entries of a slice of 8 rows lie on a few diagonals, each
// diagonal is stored as 8 values and one index, and meets 8 consecutive entries of x: no gather.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <limits>

#include <kernels/core/array.hpp>

#include "core/memory/workspace.hpp"
#include "core/parallel/hash.hpp"
#include "sparse/spmv/rows_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
inline constexpr std::int64_t most_diagonals = terms_per_chunk;
inline constexpr std::int64_t sampled_slices = 128;
}  // namespace host_tuning

/// Calls visit(column of the first row, mask of rows, each row's position in the CSR arrays) for
/// the diagonals of a slice until it returns false. Rows are consumed in their stored order, so
/// unsorted and repeated columns only make more diagonals.
template <class Index, class Offset, class Visit>
void walk_diagonals(const raw_pattern<Index, Offset>& a, std::int64_t slice, const Visit& visit) {
  constexpr std::int64_t exhausted = std::numeric_limits<std::int64_t>::max();
  const Offset* offsets = a.offsets + slice * host_slice_rows;
  Offset next[host_slice_rows];
  std::copy_n(offsets, host_slice_rows, next);
  while (true) {
    std::int64_t bases[host_slice_rows];
    for (int r = 0; r < host_slice_rows; ++r) {
      bases[r] = next[r] < offsets[r + 1] ? a.columns[next[r]] - r : exhausted;
    }
    const std::int64_t base = std::ranges::min(bases);
    unsigned rows = 0;
    for (int r = 0; r < host_slice_rows; ++r) rows |= unsigned{bases[r] == base} << r;
    if (base == exhausted || !visit(base, rows, next)) return;
    for (int r = 0; r < host_slice_rows; ++r) next[r] += (rows >> r) & 1;
  }
}

template <class Stored, class Index, class Offset>
struct raw_diagonals {
  std::int64_t slice_ends = 0;     ///< the size of `starts`
  const Offset* starts = nullptr;  ///< each slice's first diagonal
  const Index* bases = nullptr;
  const std::uint8_t* masks = nullptr;
  const Stored* values = nullptr;

  bool has(std::int64_t slice) const {
    return slice + 1 < slice_ends && starts[slice + 1] > starts[slice];
  }

  /// Calls visit(row within the slice, column, value), for each row's entries in their stored
  /// order.
  template <class Visit>
  [[gnu::always_inline]] void visit_entries(std::int64_t slice, const Visit& visit) const {
    for (std::int64_t d = starts[slice], end = starts[slice + 1]; d < end; ++d) {
      __builtin_prefetch(values + d * host_slice_rows + host_tuning::stream_distance);
      const std::int64_t base = bases[d];
      const unsigned mask = masks[d];
#pragma GCC unroll 8
      for (int r = 0; r < host_slice_rows; ++r) {
        if ((mask >> r & 1) != 0) visit(r, base + r, values[d * host_slice_rows + r]);
      }
    }
  }

  /// alpha times the slice's row sums. The caller's target must have vectors of that size.
  template <int VectorBytes, class T>
  [[gnu::always_inline]] void sum(std::int64_t slice, T alpha, const T* x, T* row_sums) const {
    constexpr int width = std::min<int>(VectorBytes / sizeof(T), host_slice_rows);
    constexpr int parts = host_slice_rows / width;
    using word = mask_word<T>;
    using numbers [[gnu::vector_size(width * sizeof(T))]] = T;
    using stored [[gnu::vector_size(width * sizeof(Stored))]] = Stored;
    using words [[gnu::vector_size(width * sizeof(T))]] = word;

    words row_bits[parts];
    for (int r = 0; r < host_slice_rows; ++r) row_bits[r / width][r % width] = word{1} << r;
    numbers sums[parts] = {};
    const std::int64_t end = starts[slice + 1];
    for (std::int64_t d = starts[slice]; d < end; ++d) {
      __builtin_prefetch(values + d * host_slice_rows + host_tuning::stream_distance);
      for (int part = 0; part < parts; ++part) {
        stored packed;
        words factors;
        std::memcpy(&packed, values + d * host_slice_rows + part * width, sizeof packed);
        std::memcpy(&factors, x + bases[d] + part * width, sizeof factors);
        // Clearing x where nothing is stored keeps a NaN there out of the sum.
        factors &= (row_bits[part] & word{masks[d]}) == row_bits[part];
        sums[part] += __builtin_convertvector(packed, numbers) * reinterpret_cast<numbers>(factors);
      }
    }
    for (numbers& part : sums) part *= alpha;
    std::memcpy(row_sums, sums, sizeof sums);
  }
};

template <class Stored, class Index, class Offset>
class host_diagonals {
 public:
  host_diagonals() = default;

  host_diagonals(const host_exec& exec, const raw_csr<Stored, Index, Offset>& a) {
    const std::int64_t slices = a.rows / host_slice_rows;
    vector<Offset, host_space> starts(exec, "spmv_plan slices", slices + 1);
    for_each_slice(exec, "spmv_plan", a, [&](std::int64_t slice) {
      starts[slice + 1] = static_cast<Offset>(diagonals_worth_packing(a, slice));
    });
    std::int64_t covered = 0;
    for (std::int64_t slice = 0; slice < slices; ++slice) {
      if (starts[slice + 1] > 0) covered += entries_in(a, slice);
      starts[slice + 1] += starts[slice];
    }
    const std::int64_t count = starts[slices];
    if (count * diagonal_bytes >= covered * entry_bytes) return;

    entries_ = covered;
    starts_ = std::move(starts);
    make_room(exec, bases_, "spmv_plan diagonals", count);
    make_room(exec, masks_, "spmv_plan masks", count);
    make_room(exec, values_, "spmv_plan values", count * host_slice_rows);
    pack(exec, a);
  }

  /// With CSR for the slices that are not worth packing. It is estimated from some slices.
  static double bytes_per_entry(const raw_pattern<Index, Offset>& a) {
    const std::int64_t slices = a.rows / host_slice_rows;
    std::int64_t entries = 0, bytes = 0;
    for (std::int64_t i = 0; i < host_tuning::sampled_slices && slices > 0; ++i) {
      // Even spacing could meet only the edges of a grid.
      const auto slice = static_cast<std::int64_t>(scramble(i + golden_ratio_bits) >> 1) % slices;
      const std::int64_t diagonals = diagonals_worth_packing(a, slice);
      entries += entries_in(a, slice);
      bytes += diagonals > 0 ? diagonals * diagonal_bytes : entries_in(a, slice) * entry_bytes;
    }
    return entries == 0 ? entry_bytes : static_cast<double>(bytes) / static_cast<double>(entries);
  }

  raw_diagonals<Stored, Index, Offset> raw() const {
    return {starts_.size(), starts_.data(), bases_.data(), masks_.data(), values_.data()};
  }
  /// How many of the matrix's it holds.
  std::int64_t entries() const { return entries_; }
  std::size_t bytes() const { return bytes_of(starts_, bases_, masks_, values_); }

  void pack(const host_exec& exec, const raw_csr<Stored, Index, Offset>& a) {
    if (entries_ == 0) return;
    for_each_slice(exec, "update_values", a, [&](std::int64_t slice) {
      if (!raw().has(slice)) return;
      std::int64_t d = starts_[slice];
      walk_diagonals(a, slice, [&](std::int64_t base, unsigned rows, const Offset* positions) {
        bases_[d] = static_cast<Index>(base);
        masks_[d] = static_cast<std::uint8_t>(rows);
        for (int r = 0; r < host_slice_rows; ++r) {
          values_[d * host_slice_rows + r] =
              ((rows >> r) & 1) != 0 ? a.values[positions[r]] : Stored{};
        }
        return ++d < starts_[slice + 1];
      });
    });
  }

 private:
  static constexpr std::int64_t entry_bytes = sizeof(Stored) + sizeof(Index);
  static constexpr std::int64_t diagonal_bytes =
      host_slice_rows * sizeof(Stored) + sizeof(Index) + 1;

  /// 0 unless the diagonals stay inside x and take about the bytes of the CSR entries. A third more
  /// is allowed, since leaving one slice out makes the hardware prefetcher start over.
  static std::int64_t diagonals_worth_packing(const raw_pattern<Index, Offset>& a,
                                              std::int64_t slice) {
    const std::int64_t most = std::min(
        4 * entries_in(a, slice) * entry_bytes / (3 * diagonal_bytes), host_tuning::most_diagonals);
    std::int64_t count = 0;
    bool fits = true;
    walk_diagonals(a, slice,
                   [&](std::int64_t base, unsigned /*rows*/, const Offset* /*positions*/) {
                     fits = ++count <= most && base >= 0 && base + host_slice_rows <= a.cols;
                     return fits;
                   });
    return fits ? count : 0;
  }

  std::int64_t entries_ = 0;
  vector<Offset, host_space> starts_;
  vector<Index, host_space> bases_;
  vector<std::uint8_t, host_space> masks_;
  vector<Stored, host_space> values_;
};

}  // namespace kernels::impl::spmv
