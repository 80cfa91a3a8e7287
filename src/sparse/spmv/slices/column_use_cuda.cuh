// What to do about a matrix whose entries jump about in x. Then each entry costs a request to the
// L2 cache, or to memory, and those requests set the pace.
//
// If a few columns have many of the entries, as in a power-law graph, their values of x are
// gathered into one small array that stays in L1. Otherwise, if x is larger than L2, panels of
// columns are multiplied one after another.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/parallel/scan.hpp"
#include "core/parallel/team_cuda.cuh"
#include "sparse/spmv/slices/format_cuda.cuh"

namespace kernels::impl::spmv {

namespace cuda_tuning {
inline constexpr std::int64_t fewest_scattered_entries = std::int64_t{1} << 18;
inline constexpr std::int64_t scatter_samples = 8192;
/// Neighbouring rows that are further apart than this in x share nothing in L1.
inline constexpr std::int64_t near_bytes = std::int64_t{1} << 15;
/// Shorter jumps than this share of the columns are within a band, whose part of x stays in L2.
inline constexpr std::int64_t widest_band_share = 32;
inline constexpr std::int64_t column_samples = std::int64_t{1} << 21;
inline constexpr std::int64_t hot_bytes = std::int64_t{64} << 10;
inline constexpr int fewest_hot_samples = 4;
inline constexpr int most_counted_samples = 255;
/// Each half of L2 holds its own copy of x, and the matrix streams through as well.
inline constexpr int panel_percent_of_cache = 45;
inline constexpr int most_panels = 8;
}  // namespace cuda_tuning

/// One entry from each of `samples` equal stretches.
KERNELS_HOST_DEVICE inline std::int64_t sampled_entry(std::int64_t i, std::int64_t samples,
                                                      std::int64_t nnz) {
  const std::int64_t stretch = nnz / samples;
  return i * stretch + static_cast<std::uint32_t>(i * 0x9E3779B97F4A7C15U >> 32) % stretch;
}

/// Compares an entry with the one at the same place in the next row; in a long row, with the next.
template <class Index, class Offset>
struct count_far_sample {
  raw_pattern<Index, Offset> a;
  std::int64_t near;
  KERNELS_HOST_DEVICE std::int64_t operator()(std::int64_t i) const {
    const std::int64_t k = sampled_entry(i, cuda_tuning::scatter_samples, a.nnz);
    const std::int64_t length = entries_of(a, rows_of(a).holding(k)).size();
    const std::int64_t other = k + (length > cuda_tuning::longest_slice_row ? 1 : length);
    return other < a.nnz && std::abs(std::int64_t{a.columns[k]} - a.columns[other]) > near ? 1 : 0;
  }
};

/// `reached[n]` becomes the number of columns with at least n samples; its last entry, the number
/// of samples beyond that.
template <class Index, class Offset>
struct count_column_sample {
  raw_pattern<Index, Offset> a;
  std::int64_t samples;
  std::int64_t *counts, *reached;
  __device__ void operator()(std::int64_t i) const {
    using word = unsigned long long;
    const Index column = a.columns[sampled_entry(i, samples, a.nnz)];
    const word count = atomicAdd(reinterpret_cast<word*>(counts + column), 1) + 1;
    if (count < cuda_tuning::fewest_hot_samples) return;
    atomicAdd(reinterpret_cast<word*>(reached) +
                  smaller<word>(count, cuda_tuning::most_counted_samples + 1),
              1);
  }
};

struct flag_hot_column {
  std::int64_t* counts;
  std::int64_t threshold;
  __device__ void operator()(std::int64_t j) const { counts[j] = counts[j] >= threshold ? 1 : 0; }
};

/// How 32-bit offsets name columns.
struct column_names {
  const std::int64_t* hot_before;  ///< null if none is hot

  __device__ std::int32_t operator()(std::int64_t column) const {
    const bool is_hot = hot_before != nullptr && hot_before[column + 1] > hot_before[column];
    return static_cast<std::int32_t>(is_hot ? ~hot_before[column] : column);
  }
};

struct list_hot_column {
  column_names names;
  std::int32_t* hot;
  __device__ void operator()(std::int64_t j) const {
    if (names(j) < 0) hot[~names(j)] = static_cast<std::int32_t>(j);
  }
};

struct column_use {
  bool is_scattered = false;
  int panels = 1;
  vector<std::int32_t, cuda_space> hot;
  vector<std::int64_t, cuda_space> hot_before;

  /// `x_bytes` is the size of one entry of x.
  template <class Index, class Offset>
  column_use(const cuda_exec& exec, const raw_pattern<Index, Offset>& a, std::int64_t x_bytes) {
    using namespace cuda_tuning;
    if (a.nnz < fewest_scattered_entries) return;
    const auto jumps_past = [&](std::int64_t columns) {
      const count_far_sample<Index, Offset> is_far{a, columns};
      return 3 * reduce(exec, "spmv_plan", scatter_samples, is_far) > scatter_samples;
    };
    if (!jumps_past(near_bytes / x_bytes)) return;
    const bool has_hot = find_hot_columns(exec, a, hot_bytes / x_bytes);
    is_scattered = has_hot || jumps_past(a.cols / widest_band_share);
    if (has_hot || !is_scattered) return;

    const std::int64_t needed =
        divide_up(a.cols * x_bytes, l2_cache_bytes(exec) * panel_percent_of_cache / 100);
    const std::int64_t worthwhile = std::min(a.nnz / a.rows, a.nnz / a.cols);
    panels =
        static_cast<int>(std::clamp<std::int64_t>(std::min(needed, worthwhile), 1, most_panels));
  }

  column_names names() const { return {hot.size() == 0 ? nullptr : hot_before.data()}; }

 private:
  /// Takes the most used columns, if they have a quarter of the entries.
  template <class Index, class Offset>
  bool find_hot_columns(const cuda_exec& exec, const raw_pattern<Index, Offset>& a,
                        std::int64_t most) {
    using namespace cuda_tuning;
    if (a.cols <= 2 * most || a.cols > 4 * a.nnz) return false;
    const std::int64_t samples = std::min(a.nnz, column_samples);
    std::array<std::int64_t, most_counted_samples + 2> reached{};
    vector<std::int64_t, cuda_space> counts(exec, "spmv_plan analysis", a.cols + 1);
    vector<std::int64_t, cuda_space> totals(exec, "spmv_plan analysis", reached.size());
    for_each(exec, "spmv_plan", samples,
             count_column_sample<Index, Offset>{a, samples, counts.data(), totals.data()});
    kernels::copy(exec, totals,
                  vector_view<std::int64_t, host_space>(reached.data(), totals.size()));
    exec.fence("spmv_plan");

    int threshold = most_counted_samples;
    std::int64_t above = reached.back();  // the samples beyond each hot column's first `threshold`
    for (; threshold > fewest_hot_samples && reached[threshold - 1] <= most; --threshold) {
      above += reached[threshold];
    }
    const std::int64_t count = reached[threshold];
    if (count > most || 4 * (above + count * threshold) < samples) return false;

    for_each(exec, "spmv_plan", a.cols, flag_hot_column{counts.data(), threshold});
    exclusive_scan(exec, counts.data(), counts.size());
    hot_before = std::move(counts);
    make_room(exec, hot, "spmv_plan hot columns", count);
    for_each(exec, "spmv_plan", a.cols, list_hot_column{names(), hot.data()});
    return true;
  }
};

}  // namespace kernels::impl::spmv
