// C = C − A·S·Bᴴ for parts of a front, by one host thread. Both factors are packed into real
// numbers, a complex entry of A as a 2 × 2 block, so one SIMD kernel serves all scalars. An entry's
// bits do not depend on how C is cut into parts. It skips the upper triangle and takes the signs as
// it packs, and so beats calls to BLAS even in the largest fronts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/scalar.hpp"
#include "core/simd.hpp"

namespace kernels::impl::direct {

namespace host_tuning {
/// In real numbers. A's tile then stays in L1, and B's columns in L2.
inline constexpr int packed_depth = 192, packed_columns = 256, most_tile_rows = 48;
inline constexpr std::int64_t packed_reals =
    std::int64_t{packed_depth} * (packed_columns + most_tile_rows);
}  // namespace host_tuning

template <class T>
struct tile_product {
  int rows, columns, depth;  ///< at most `packed_columns` columns
  const T *a, *b;
  const part_t<T>* signs;
  T* c;
  std::int64_t factor_stride, c_stride;
  /// Entry (i, j) is left alone if i + this < j.
  int rows_above;
  /// Then C = A·S·Bᴴ, where C may be A if the depth is within one packing.
  bool overwrites = false;
};

template <class T, int VectorBytes, int Vectors, int Columns>
struct tile_kernel {
  using real = part_t<T>;
  using reals [[gnu::vector_size(VectorBytes)]] = real;
  static constexpr int parts = complex_number<T> ? 2 : 1, lanes = VectorBytes / sizeof(real);
  static constexpr int height = Vectors * lanes, rows = height / parts;

  [[gnu::always_inline]] static void run(const tile_product<T>& p, real* packed) {
    real* const packed_a = packed + host_tuning::packed_depth * host_tuning::packed_columns;
    for (int first = 0; first < p.depth; first += host_tuning::packed_depth / parts) {
      const int depth = std::min(p.depth - first, host_tuning::packed_depth / parts);
      pack_b(p, first, depth, packed);
      for (int i = 0; i < p.rows; i += rows) {
        const int count = std::min(rows, p.rows - i);
        pack_a(p.a + first * p.factor_stride + i, p.factor_stride, count, depth, packed_a);
        for (int j = 0; j < std::min(p.columns, i + count + p.rows_above); j += Columns) {
          const real* const b = packed + j * depth * parts;
          if (count * parts <= lanes) {
            multiply<1>(p, i, j, depth * parts, packed_a, b);
          } else if (count * parts <= 2 * lanes) {
            multiply<2>(p, i, j, depth * parts, packed_a, b);
          } else {
            multiply<Vectors>(p, i, j, depth * parts, packed_a, b);
          }
        }
      }
    }
  }

  [[gnu::always_inline]] static void pack_a(const T* from, std::int64_t stride, int count,
                                            int depth, real* to) {
    for (int k = 0; k < depth; ++k, from += stride, to += height * parts) {
      if (count == rows) {
        std::memcpy(to, from, sizeof(real) * height);
        for (int line = 0; line < height; line += lanes)
          __builtin_prefetch(from + rows + line / parts);
      } else {
        const auto* const given = reinterpret_cast<const real*>(from);
        for (int i = 0; i < height; ++i) to[i] = i < count * parts ? given[i] : 0;
      }
      for (int i = 0; i < height && parts == 2; i += 2) {
        to[height + i] = to[i + 1];
        to[height + i + 1] = -to[i];
      }
    }
  }

  [[gnu::always_inline]] static void pack_b(const tile_product<T>& p, int first, int depth,
                                            real* to) {
    for (int k = 0; k < depth; ++k) {
      const auto* const from = reinterpret_cast<const real*>(p.b + (first + k) * p.factor_stride);
      const real sign = p.signs == nullptr ? -1 : -p.signs[first + k];
      const auto pack = [&](int j, int count) {
        real* __restrict const tile = to + (j * depth + k * Columns) * parts;
        for (int part = 0; part < parts; ++part) {
          for (int e = 0; e < Columns; ++e)
            tile[part * Columns + e] = e < count ? sign * from[(j + e) * parts + part] : 0;
        }
      };
      int j = 0;
      for (; j + Columns <= p.columns; j += Columns) pack(j, Columns);
      if (j < p.columns) pack(j, p.columns - j);
    }
  }

  template <int Used>
  [[gnu::always_inline]] static void multiply(const tile_product<T>& p, int i, int j, int depth,
                                              const real* a, const real* b) {
    T* const corner = p.c + j * p.c_stride + i;
    const int count = std::min(rows, p.rows - i) * parts,
              columns = std::min(Columns, p.columns - j);
    for (int e = 0; e < columns; ++e) {
      for (int v = 0; v < Used; ++v)
        __builtin_prefetch(corner + e * p.c_stride + v * lanes / parts, 1);
    }
    reals sums[Columns][Used] = {};
    for (int k = 0; k < depth; ++k, a += height, b += Columns) {
      reals left[Used];
#pragma GCC unroll 4
      for (int v = 0; v < Used; ++v) std::memcpy(&left[v], a + v * lanes, sizeof(reals));
#pragma GCC unroll 8
      for (int e = 0; e < Columns; ++e) {
#pragma GCC unroll 4
        for (int v = 0; v < Used; ++v) sums[e][v] += left[v] * b[e];
      }
    }
    real tile[Columns][Used * lanes];
#pragma GCC unroll 8
    for (int e = 0; e < Columns; ++e) {
#pragma GCC unroll 4
      for (int v = 0; v < Used; ++v) std::memcpy(tile[e] + v * lanes, &sums[e][v], sizeof(reals));
    }
    for (int e = 0; e < columns; ++e) {
      auto* __restrict const to = reinterpret_cast<real*>(corner + e * p.c_stride);
      const int begin = std::max(0, j + e - i - p.rows_above) * parts;
      if (p.overwrites) {
        for (int r = 0; r < count; ++r) to[r] = -tile[e][r];
      } else if (begin == 0 && count == Used * lanes) {
        for (int r = 0; r < Used * lanes; ++r) to[r] += tile[e][r];
      } else {
        for (int r = begin; r < count; ++r) to[r] += tile[e][r];
      }
    }
  }
};

template <class T>
KERNELS_TARGET_AVX512 void multiply_tiles_avx512(const tile_product<T>& p, part_t<T>* packed) {
  tile_kernel<T, 64, 3, 8>::run(p, packed);
}
template <class T>
KERNELS_TARGET_AVX2 void multiply_tiles_avx2(const tile_product<T>& p, part_t<T>* packed) {
  tile_kernel<T, 32, 3, 4>::run(p, packed);
}

/// `packed` has room for `packed_reals`.
template <class T>
void multiply_tiles(const tile_product<T>& p, part_t<T>* packed) {
  static const bool is_widest = has_avx512(), is_wide = has_avx2();
  if (is_widest) return multiply_tiles_avx512(p, packed);
  if (is_wide) return multiply_tiles_avx2(p, packed);
  tile_kernel<T, 16, 2, 4>::run(p, packed);
}

}  // namespace kernels::impl::direct
