// Sums a range of rows on the host, each run of slices with the best kernel for its layout and for
// the processor.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/simd.hpp"
#include "sparse/spmv/diagonals_host.hpp"
#include "sparse/spmv/jagged_host.hpp"
#include "sparse/spmv/rows_host.hpp"

namespace kernels::impl::spmv {

/// What a plan has beside CSR rows. No slice is in both.
template <class Stored, class Index, class Offset>
struct host_layouts {
  raw_diagonals<Stored, Index, Offset> diagonals;
  raw_jagged<Stored, Index, Offset> jagged;

  bool has(std::int64_t slice) const { return diagonals.has(slice) || jagged.has(slice); }

  /// For what the SIMD kernels cannot take: calls store(row, vector, sum) with the products of each
  /// row of a packed slice and `Width` vectors, whose rows are contiguous.
  template <int Width, class T, class Store>
  [[gnu::always_inline]] void sum_slice(std::int64_t slice, const tile<const T> x,
                                        const Store& store) const {
    constexpr int width = std::min(Width, 4), parts = Width / width;
    using numbers [[gnu::vector_size(width * sizeof(T))]] = T;
    numbers sums[host_slice_rows][parts];
    for (auto& row : sums) {
      for (numbers& part : row) part = numbers{};
    }
    const auto add = [&](int r, std::int64_t column, Stored value) __attribute__((always_inline)) {
      for (int part = 0; part < parts; ++part) {
        numbers factors;
        std::memcpy(&factors, &x(column) + part * width, sizeof factors);
        sums[r][part] += T(value) * factors;
      }
    };
    jagged.has(slice) ? jagged.visit_entries(slice, add) : diagonals.visit_entries(slice, add);
    for (int r = 0; r < host_slice_rows; ++r) {
      for (int j = 0; j < Width; ++j)
        store(slice * host_slice_rows + r, j, sums[r][j / width][j % width]);
    }
  }
};

static_assert(host_slice_rows *
                      (std::max(host_tuning::most_diagonals, host_tuning::terms_per_chunk) + 1) <=
                  2 * host_tuning::smallest_product_task,
              "a packed slice is summed whole, so tasks must never share one");

/// Rows [first, end), or the given pieces of one slice.
template <class Offset>
struct row_batch {
  std::int64_t first, end;
  bool is_scattered;
  const row_ranges<Offset>* pieces = nullptr;

  row_ranges<Offset> slice_at(const Offset* offsets, std::int64_t row) const {
    if (pieces != nullptr) return *pieces;
    const auto count = std::min<std::int64_t>(host_slice_rows, end - row);
    return {offsets + row, offsets + row + 1, static_cast<int>(count)};
  }
};

/// For real scalars, x of stride 1 and a processor with AVX2.
template <class Stored, class T, class Index, class Offset>
class simd_row_sums {
 public:
  simd_row_sums(const raw_csr<Stored, Index, Offset>& a,
                const host_layouts<Stored, Index, Offset>& layouts, bool checks_columns)
      : a_(a), layouts_(layouts), checks_columns_(checks_columns) {}

  /// Writes alpha times each row's sum.
  void operator()(const row_batch<Offset>& rows, T alpha, const T* x, T* sums) const {
    for (std::int64_t row = rows.first; row < rows.end;) {
      const run next{row, rows.end, alpha, x, sums + (row - rows.first)};
      if (layouts_.diagonals.has(row / host_slice_rows)) {
        row = has_avx512_ ? sum_diagonals_avx512(next) : sum_diagonals_avx2(next);
      } else if (layouts_.jagged.has(row / host_slice_rows)) {
        row = sum_jagged(next);
      } else if (checks_columns_) {
        row =
            rows.is_scattered ? sum_csr<true, true>(rows, next) : sum_csr<false, true>(rows, next);
      } else {
        row = rows.is_scattered ? sum_csr<true, false>(rows, next)
                                : sum_csr<false, false>(rows, next);
      }
    }
  }

 private:
  struct run {
    std::int64_t first_row, row_limit;
    T alpha;
    const T* x;
    T* sums;
  };

  // These return the row at which their layout ends. They work on copies, which no store can
  // alias, and are functions of their own, so that each has all the registers.
  template <int VectorBytes, class Layout>
  [[gnu::always_inline]] static std::int64_t sum_slices(const Layout layout, run r) {
    std::int64_t slice = r.first_row / host_slice_rows;
    for (; slice < r.row_limit / host_slice_rows && layout.has(slice); ++slice) {
      layout.template sum<VectorBytes>(slice, r.alpha, r.x, r.sums);
      r.sums += host_slice_rows;
    }
    return slice * host_slice_rows;
  }
  KERNELS_TARGET_AVX512 std::int64_t sum_diagonals_avx512(const run& r) const {
    return sum_slices<64>(layouts_.diagonals, r);
  }
  KERNELS_TARGET_AVX2 std::int64_t sum_diagonals_avx2(const run& r) const {
    return sum_slices<32>(layouts_.diagonals, r);
  }
  /// Bound by its single loads of x, so wider vectors gain nothing.
  KERNELS_TARGET_AVX2 std::int64_t sum_jagged(const run& r) const {
    return sum_slices<4 * sizeof(T)>(layouts_.jagged, r);
  }

  template <bool PrefetchX, bool ChecksColumns>
  KERNELS_TARGET_AVX2 std::int64_t sum_csr(const row_batch<Offset> rows, run r) const {
    const raw_csr<Stored, Index, Offset> a = a_;
    std::int64_t row = r.first_row;
    do {
      const row_ranges<Offset> slice = rows.slice_at(a.offsets, row);
      sum_real_rows<PrefetchX, ChecksColumns>(a, slice, r.alpha, r.x, r.sums);
      row += slice.count;
      r.sums += slice.count;
    } while (row < r.row_limit && !layouts_.has(row / host_slice_rows));
    return row;
  }

  raw_csr<Stored, Index, Offset> a_;
  host_layouts<Stored, Index, Offset> layouts_;
  bool checks_columns_;
  bool has_avx512_ = has_avx512();
};

}  // namespace kernels::impl::spmv
