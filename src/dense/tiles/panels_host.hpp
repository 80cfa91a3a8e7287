// The inner loops of small and tall products on the host. Operands are packed first, so that one
// loop serves every layout and mode, and so that far-apart columns do not fight for a cache set.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/simd.hpp"
#include "dense/vector/gemm_result.hpp"
#include "dense/vector/many_dots.hpp"

namespace kernels::impl::dense {

namespace host_tuning {
inline constexpr int tile_columns = 4;
/// Two AVX2 registers.
template <class T>
inline constexpr int tile_rows = 64 / sizeof(T);
template <class T>
inline constexpr int panel_rows = 8 * tile_rows<T>;
/// Keeps the columns of a panel in different cache sets.
template <class T>
inline constexpr int panel_stride = panel_rows<T> + tile_rows<T>;
}  // namespace host_tuning

/// Up to `Rows` rows of up to 32 columns, with zeros up to the next whole tile.
template <class T, int Rows>
struct panel {
  [[gnu::always_inline]] void pack(operand<T> a) {
    using namespace host_tuning;
    const std::int64_t rows = divide_up(a.rows(), tile_rows<T>) * tile_rows<T>;
    const std::int64_t cols = divide_up(a.cols(), tile_columns) * tile_columns;
    for (std::int64_t j = 0; j < cols; ++j) {
      const std::int64_t given = j < a.cols() ? a.rows() : 0;
      if (a.stored.row_stride == 1 && !a.conjugated) {
        const T* const column = a.stored.data + j * a.stored.col_stride;
        // The processor does not follow so many columns by itself.
        for (std::int64_t i = 0; given == panel_rows<T> && i < given; i += tile_rows<T>) {
          __builtin_prefetch(column + i + given, 0, 2);
        }
#pragma omp simd
        for (std::int64_t i = 0; i < given; ++i) columns()[j][i] = column[i];
      } else {
        for (std::int64_t i = 0; i < given; ++i) columns()[j][i] = a(i, j);
      }
      for (std::int64_t i = given; i < rows; ++i) columns()[j][i] = T{};
    }
  }
  // Raw bytes, as std::complex would clear itself.
  auto* columns() { return reinterpret_cast<T(*)[Rows]>(bytes); }

  alignas(64) unsigned char bytes[sizeof(T) * Rows * most_tall_columns];
};

template <class T>
operand<T> rows_of(operand<T> a, std::int64_t first, std::int64_t most) {
  return {a.stored.part(first, 0, std::min(most, a.rows() - first), a.cols()), a.conjugated};
}

/// Rows [begin, end) of V·S.
template <class T>
struct update_rows {
  operand<T> v, s;
  product_result<T> result;

  template <int Width>
  [[gnu::always_inline]] void multiply_tile(const T (*left)[host_tuning::panel_stride<T>], int top,
                                            const T (*right)[most_tall_columns], tile<T> c) const {
    constexpr int height = host_tuning::tile_rows<T>;
    T sums[Width][height] = {};
    for (std::int64_t k = 0; k < s.rows(); ++k) {
      for (int j = 0; j < Width; ++j) {
#pragma omp simd
        for (int i = 0; i < height; ++i) sums[j][i] += left[k][top + i] * right[j][k];
      }
    }
    const T alpha = result.alpha;
    const T beta = result.beta;
    for (int j = 0; j < Width && j < c.cols; ++j) {
      T* const column = &c(0, j);
      if (c.row_stride != 1 || c.rows < height) {
        for (int i = 0; i < height && i < c.rows; ++i)
          c(i, j) = combine(alpha, sums[j][i], beta, c(i, j));
      } else if (beta ==
                 T{}) {  // NOLINT(bugprone-branch-clone): it does not look inside OpenMP loops
#pragma omp simd
        for (int i = 0; i < height; ++i) column[i] = alpha * sums[j][i];
      } else {
#pragma omp simd
        for (int i = 0; i < height; ++i) column[i] = alpha * sums[j][i] + beta * column[i];
      }
    }
  }

  [[gnu::always_inline]] void operator()(std::int64_t begin, std::int64_t end) const {
    using namespace host_tuning;
    panel<T, panel_stride<T>> left;
    panel<T, most_tall_columns> right;
    right.pack(s);
    for (std::int64_t first = begin; first < end; first += panel_rows<T>) {
      const auto rows = static_cast<int>(std::min<std::int64_t>(panel_rows<T>, end - first));
      left.pack(rows_of(v, first, rows));
      for (std::int64_t j = 0; j < s.cols(); j += tile_columns) {
        for (int top = 0; top < rows; top += tile_rows<T>) {
          const tile<T> c = result.c.part(first + top, j, rows - top, s.cols() - j);
          if (c.cols == 1) {
            multiply_tile<1>(left.columns(), top, right.columns() + j, c);
          } else {
            multiply_tile<tile_columns>(left.columns(), top, right.columns() + j, c);
          }
        }
      }
    }
  }
};

/// What rows [begin, end) add to VᵀW.
template <class T>
struct inner_rows {
  operand<T> v, w;
  tile<T> sums;

  [[gnu::always_inline]] void operator()(std::int64_t begin, std::int64_t end) const {
    using namespace host_tuning;
    constexpr int lanes = tile_rows<T> / 2;
    constexpr int height = 2;
    panel<T, panel_stride<T>> left;
    panel<T, panel_stride<T>> right;
    // Lanes are added up only at the end, since that is slow.
    T totals[most_tall_columns / height][most_tall_columns / tile_columns][height * tile_columns]
            [lanes] = {};
    for (std::int64_t first = begin; first < end; first += panel_rows<T>) {
      const auto rows = static_cast<int>(std::min<std::int64_t>(panel_rows<T>, end - first));
      left.pack(rows_of(v, first, rows));
      right.pack(rows_of(w, first, rows));
      for (int i = 0; i < sums.rows; i += height) {
        for (int j = 0; j < sums.cols; j += tile_columns) {
          T part[height * tile_columns][lanes] = {};
          for (int row = 0; row < rows; row += lanes) {
#pragma GCC unroll 8
            for (int e = 0; e < height * tile_columns; ++e) {
#pragma omp simd
              for (int lane = 0; lane < lanes; ++lane) {
                part[e][lane] += left.columns()[i + e % height][row + lane] *
                                 right.columns()[j + e / height][row + lane];
              }
            }
          }
          for (int e = 0; e < height * tile_columns; ++e) {
#pragma omp simd
            for (int lane = 0; lane < lanes; ++lane) {
              totals[i / height][j / tile_columns][e][lane] += part[e][lane];
            }
          }
        }
      }
    }
    for (int j = 0; j < sums.cols; ++j) {
      for (int i = 0; i < sums.rows; ++i) {
        sums(i, j) = T{};
        for (const T lane :
             totals[i / height][j / tile_columns][j % tile_columns * height + i % height]) {
          sums(i, j) += lane;
        }
      }
    }
  }
};

template <class Rows>
KERNELS_TARGET_AVX2 void run_with_avx2(const Rows& rows, std::int64_t begin, std::int64_t end) {
  rows(begin, end);
}

template <class Rows>
void run_widest(const Rows& rows, std::int64_t begin, std::int64_t end) {
  has_avx2() ? run_with_avx2(rows, begin, end) : rows(begin, end);
}

}  // namespace kernels::impl::dense
