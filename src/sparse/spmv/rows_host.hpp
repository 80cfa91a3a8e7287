// Row sums on the host, from CSR arrays.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/simd.hpp"
#include "sparse/format/unvalidated.hpp"
#include "sparse/spmv/operands.hpp"
#include "sparse/spmv/tasks_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
inline constexpr std::int64_t terms_per_chunk = 1024;  // bounds a long row's rounding error
// How many entries ahead the matrix and x are prefetched.
inline constexpr std::int64_t stream_distance = 256;
inline constexpr std::int64_t gather_distance = 48;
/// Entries this close to the diagonal find x in the cache, and prefetching it only costs.
inline constexpr std::int64_t cached_span_bytes = std::int64_t{1} << 18;
}  // namespace host_tuning

/// Up to a slice of rows, each a range of entries.
template <class Offset>
struct row_ranges {
  const Offset *begins, *ends;
  int count;
};

/// Any scalars and strides.
template <class Stored, class T, class Index, class Offset>
void sum_rows(const raw_csr<Stored, Index, Offset>& a, row_ranges<Offset> rows, bool conjugated,
              strided<const T> x, T* sums) {
  for (int r = 0; r < rows.count; ++r) {
    T sum{};
    for (std::int64_t k = rows.begins[r], end = rows.ends[r]; k < end;) {
      T chunk_sum{};
      for (const auto last = std::min(end, k + host_tuning::terms_per_chunk); k < last; ++k) {
        chunk_sum += conjugate_if(conjugated, T(a.values[k])) * x[a.columns[k]];
      }
      sum += chunk_sum;
    }
    sums[r] = sum;
  }
}

/// For `Width` vectors whose rows are contiguous: reads each entry once.
template <int Width, class Stored, class T, class Index, class Offset>
[[gnu::always_inline]] inline void multiply_row_major(const raw_csr<Stored, Index, Offset> a,
                                                      const product<T> p, std::int64_t first_row,
                                                      std::int64_t end_row, bool prefetches_x) {
  for (std::int64_t row = first_row; row < end_row; ++row) {
    T sums[Width] = {};
    for (std::int64_t k = a.offsets[row], end = a.offsets[row + 1]; k < end;) {
      T chunk_sums[Width] = {};
      for (const auto last = std::min(end, k + host_tuning::terms_per_chunk); k < last; ++k) {
        if (prefetches_x) __builtin_prefetch(&p.x(a.columns[std::min(k + 16, a.nnz - 1)]));
        const T value = conjugate_if(p.conjugated, T(a.values[k]));
        const T* const x = &p.x(a.columns[k]);
        for (int j = 0; j < Width; ++j) chunk_sums[j] += value * x[j];
      }
      for (int j = 0; j < Width; ++j) sums[j] += chunk_sums[j];
    }
    for (int j = 0; j < Width; ++j) p.store(row, sums[j], j);
  }
}

/// Four entries at a time. The last four run on into the next row and are masked, since a loop over
/// the remainder would be a mispredicted branch in every row.
template <bool PrefetchX, bool ChecksColumns, class Stored, class T, class Index, class Offset>
[[gnu::always_inline]] inline T sum_by_fours(const raw_csr<Stored, Index, Offset>& a, const T* x,
                                             std::int64_t k, std::int64_t end) {
  using word = mask_word<T>;
  using numbers [[gnu::vector_size(4 * sizeof(T))]] = T;
  using stored [[gnu::vector_size(4 * sizeof(Stored))]] = Stored;
  using words [[gnu::vector_size(4 * sizeof(T))]] = word;
  numbers sums{};
  numbers terms{};
  do {
    sums += terms;
    const Index* columns = a.columns + k;
    __builtin_prefetch(a.values + k + host_tuning::stream_distance);
    __builtin_prefetch(columns + host_tuning::stream_distance);
    if constexpr (PrefetchX) {
      for (int i = 0; i < 4; ++i) __builtin_prefetch(x + columns[host_tuning::gather_distance + i]);
    }
    for (int i = 0; ChecksColumns && i < 4; ++i) {
      if (!is_column(columns[i], a.cols)) [[unlikely]]
        refuse_indices("spmv", k + i);
    }
    stored values;
    std::memcpy(&values, a.values + k, sizeof values);
    terms = __builtin_convertvector(values, numbers) *
            numbers{x[columns[0]], x[columns[1]], x[columns[2]], x[columns[3]]};
    k += 4;
  } while (k < end);
  const words in_row = words{-4, -3, -2, -1} < static_cast<word>(end - k);
  sums += reinterpret_cast<numbers>(reinterpret_cast<words>(terms) & in_row);
  return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/// alpha times the sums, for real scalars and x of stride 1. The compiler makes SIMD of this where
/// the caller has it.
template <bool PrefetchX, bool ChecksColumns, class Stored, class T, class Index, class Offset>
[[gnu::always_inline]] inline void sum_real_rows(const raw_csr<Stored, Index, Offset>& a,
                                                 row_ranges<Offset> rows, T alpha, const T* x,
                                                 T* sums) {
  constexpr std::int64_t chunk = host_tuning::terms_per_chunk;
  const std::int64_t last_end = rows.ends[rows.count - 1];
  if (last_end - rows.begins[0] <= chunk && last_end + host_tuning::stream_distance <= a.nnz) {
    for (int r = 0; r < rows.count; ++r) {
      sums[r] = alpha * sum_by_fours<PrefetchX, ChecksColumns>(a, x, rows.begins[r], rows.ends[r]);
    }
    return;
  }
  // Long rows take turns, a chunk each, and so share the cache lines of x.
  std::fill_n(sums, rows.count, T{});
  bool unfinished = true;
  for (std::int64_t done = 0; std::exchange(unfinished, false); done += chunk) {
    for (int r = 0; r < rows.count; ++r) {
      if (rows.begins[r] + done >= rows.ends[r]) continue;
      const auto begin = static_cast<Offset>(rows.begins[r] + done);
      const auto end = static_cast<Offset>(std::min<std::int64_t>(begin + chunk, rows.ends[r]));
      T sum;
      if (end + host_tuning::stream_distance > a.nnz) {
        if (ChecksColumns) check_columns("spmv", a, begin, end);
        sum_rows(a, {&begin, &end, 1}, false, strided<const T>{x, 1}, &sum);
      } else {
        sum = sum_by_fours<PrefetchX, ChecksColumns>(a, x, begin, end);
      }
      sums[r] += sum;
      unfinished = true;
    }
  }
  for (int r = 0; r < rows.count; ++r) sums[r] *= alpha;
}

/// Whether the entries of these rows jump about in x, judging by a few of them.
template <class T, class Index, class Offset>
bool is_scattered(const raw_pattern<Index, Offset>& a, std::int64_t first_row,
                  std::int64_t end_row) {
  constexpr std::int64_t samples = 32;
  constexpr std::int64_t near = host_tuning::cached_span_bytes / std::int64_t{sizeof(T)};
  const std::int64_t first = a.offsets[first_row];
  const std::int64_t count = a.offsets[end_row] - first;
  if (count == 0 || a.cols <= near) return false;
  std::int64_t far = 0;
  for (std::int64_t i = 0; i < samples; ++i) {
    if (std::abs(a.columns[first + i * count / samples] - first_row) > near) ++far;
  }
  return 3 * far > samples;
}

}  // namespace kernels::impl::spmv
