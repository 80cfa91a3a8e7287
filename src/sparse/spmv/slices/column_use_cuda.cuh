// What to do about a matrix whose entries jump about in x. Then each entry costs a request to the
// L2 cache, or to memory, and those requests set the pace.
//
// If a few columns have many of the entries, as in a power-law graph, their values of x are
// gathered into one small array that stays in L1. Otherwise, if x is larger than L2, panels of
// columns are multiplied one after another.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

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

/// Whether a third of the entries are more than `near` columns from the one at the same place in
/// the next row; in a long row, from the next. Waits.
template <class Index, class Offset>
bool jumps_past(const cuda_exec& exec, raw_pattern<Index, Offset> a, std::int64_t near) {
  const auto is_far = [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const std::int64_t k = sampled_entry(i, cuda_tuning::scatter_samples, a.nnz);
    const std::int64_t length = entries_of(a, rows_of(a).holding(k)).size();
    const std::int64_t other = k + (length > cuda_tuning::longest_slice_row ? 1 : length);
    return other < a.nnz && std::abs(std::int64_t{a.columns[k]} - a.columns[other]) > near ? 1 : 0;
  };
  constexpr std::int64_t samples = cuda_tuning::scatter_samples;
  return 3 * reduce(exec, "spmv_plan", samples, terms_of<std::int64_t>(is_far)) > samples;
}

/// For n up to `most_counted_samples`, the number of columns that have at least n samples, and then
/// the number of samples beyond that. `counts` gets those of each column. Waits.
template <class Index, class Offset>
std::vector<std::int64_t> sample_columns(const cuda_exec& exec, raw_pattern<Index, Offset> a,
                                         std::int64_t samples, std::int64_t* counts) {
  using word = unsigned long long;
  constexpr int beyond = cuda_tuning::most_counted_samples + 1;
  vector<std::int64_t, cuda_space> totals(exec, "spmv_plan analysis", beyond + 1);
  word* const reached = reinterpret_cast<word*>(totals.data());
  for_each(exec, "spmv_plan", samples, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const Index column = a.columns[sampled_entry(i, samples, a.nnz)];
    const word count = atomicAdd(reinterpret_cast<word*>(counts + column), 1) + 1;
    if (count >= cuda_tuning::fewest_hot_samples)
      atomicAdd(reached + smaller<word>(count, beyond), 1);
  });
  return download(exec, "spmv_plan", totals.data(), totals.size());
}

/// How 32-bit offsets name columns.
struct column_names {
  const std::int64_t* hot_before;  ///< null if none is hot

  __device__ std::int32_t operator()(std::int64_t column) const {
    const bool is_hot = hot_before != nullptr && hot_before[column + 1] > hot_before[column];
    return static_cast<std::int32_t>(is_hot ? ~hot_before[column] : column);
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
    if (!jumps_past(exec, a, near_bytes / x_bytes)) return;
    const bool has_hot = find_hot_columns(exec, a, hot_bytes / x_bytes);
    is_scattered = has_hot || jumps_past(exec, a, a.cols / widest_band_share);
    if (has_hot || !is_scattered) return;

    const std::int64_t needed =
        divide_up(a.cols * x_bytes, l2_cache_bytes(exec) * panel_percent_of_cache / 100);
    const std::int64_t worthwhile = std::min(a.nnz / a.rows, a.nnz / a.cols);
    panels =
        static_cast<int>(std::clamp<std::int64_t>(std::min(needed, worthwhile), 1, most_panels));
  }

  column_names names() const { return {hot.size() == 0 ? nullptr : hot_before.data()}; }

  /// Takes the most used columns, if they have a quarter of the entries.
  template <class Index, class Offset>
  bool find_hot_columns(const cuda_exec& exec, const raw_pattern<Index, Offset>& a,
                        std::int64_t most) {
    using namespace cuda_tuning;
    if (a.cols <= 2 * most || a.cols > 4 * a.nnz) return false;
    const std::int64_t samples = std::min(a.nnz, column_samples);
    vector<std::int64_t, cuda_space> counts(exec, "spmv_plan analysis", a.cols + 1);
    std::int64_t* const uses = counts.data();
    const std::vector<std::int64_t> reached = sample_columns(exec, a, samples, uses);

    int threshold = most_counted_samples;
    std::int64_t above = reached.back();  // the samples beyond each hot column's first `threshold`
    for (; threshold > fewest_hot_samples && reached[threshold - 1] <= most; --threshold) {
      above += reached[threshold];
    }
    const std::int64_t count = reached[threshold];
    if (count > most || 4 * (above + count * threshold) < samples) return false;

    for_each(exec, "spmv_plan", a.cols,
             [=] KERNELS_ON_BACKEND(std::int64_t j) { uses[j] = uses[j] >= threshold ? 1 : 0; });
    exclusive_scan(exec, uses, counts.size());
    hot_before = std::move(counts);
    std::int32_t* const list = make_room(exec, hot, "spmv_plan hot columns", count);
    for_each(exec, "spmv_plan", a.cols, [=] KERNELS_ON_BACKEND(std::int64_t j) {
      if (uses[j + 1] > uses[j]) list[uses[j]] = static_cast<std::int32_t>(j);
    });
    return true;
  }
};

}  // namespace kernels::impl::spmv
