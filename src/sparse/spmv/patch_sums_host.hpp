// The row sums of a patch's slices. A lane keeps one row's sum, and the lanes of a node share each
// index and each load of x. Padding is a zero value at local index 0, where x is zero too.
#pragma once

#include <cstdint>
#include <cstring>

#include "core/simd.hpp"
#include "sparse/spmv/rows_host.hpp"

namespace kernels::impl::spmv {

/// As many nodes of one height as fit 8 lanes. A step holds an index for each node, and a value for
/// each of their rows.
struct node_slice {
  std::uint16_t steps;
  std::uint8_t height;
  std::uint8_t rows;  ///< fewer than `lanes()` if the patch has no more such nodes

  int nodes() const { return host_slice_rows / height; }
  int lanes() const { return nodes() * height; }
};

/// How many vectors are multiplied in one pass over a patch.
inline constexpr int patch_vectors = 4;

/// Each `sum` takes the next slices, and writes their rows' sums one after another. It returns how
/// many rows that is, but may write to all of the slices' 8 lanes. It needs AVX2.
template <class Stored, class T>
class slice_cursor {
 public:
  /// One value beyond the last slice must be readable.
  slice_cursor(const node_slice* slices, const std::uint16_t* locals, const Stored* values)
      : slice_(slices), locals_(locals), values_(values) {}

  /// `x` and `sums` have rows of `Width` vectors, which is 1 or `patch_vectors`.
  template <int Width>
  KERNELS_TARGET_AVX2 int sum(std::int64_t slices, const T* x, T* sums) {
    slice_cursor at = *this;  // a copy, which no store can alias
    int rows = 0;
    for (; at.slice_ < slice_ + slices; rows += at.slice_++->rows) {
      T* const next = sums + std::ptrdiff_t{rows} * Width;
      switch (at.slice_->height) {
        case 1:
          at.template sum_slice<1, Width>(x, next);
          break;
        case 2:
          at.template sum_slice<2, Width>(x, next);
          break;
        case 3:
          at.template sum_slice<3, Width>(x, next);
          break;
        default:
          at.template sum_slice<4, Width>(x, next);
      }
    }
    *this = at;
    return rows;
  }

 private:
  template <int Height, int Width>
  [[gnu::always_inline]] void sum_slice(const T* x, T* row_sums) {
    using numbers [[gnu::vector_size(4 * sizeof(T))]] = T;
    using stored [[gnu::vector_size(4 * sizeof(Stored))]] = Stored;
    static_assert(Width == 1 || Width == 4);
    constexpr int nodes = host_slice_rows / Height, lanes = nodes * Height;
    // One vector has two halves of the lanes; several have a row each.
    constexpr int parts = Width == 1 ? 2 : lanes, part_lanes = lanes / parts;

    numbers sums[parts] = {};
    for (int step = slice_->steps; step > 0; --step, locals_ += nodes, values_ += lanes) {
      __builtin_prefetch(values_ + host_tuning::stream_distance);
      __builtin_prefetch(locals_ + host_tuning::stream_distance);
#pragma GCC unroll 8
      for (std::ptrdiff_t part = 0; part < parts; ++part) {
        if constexpr (Width == 1) {
          // With a height of 3, the fourth lane runs on into the next node's values, and is
          // dropped.
          constexpr int last_node = nodes / 2 - 1;
          const std::uint16_t* const at = locals_ + part * (nodes / 2);
          stored packed;
          std::memcpy(&packed, values_ + part * part_lanes, sizeof packed);
          sums[part] += __builtin_convertvector(packed, numbers) *
                        numbers{x[at[0]], x[at[1 / Height]], x[at[2 / Height]], x[at[last_node]]};
        } else {
          numbers factors;
          std::memcpy(&factors, x + std::ptrdiff_t{locals_[part / Height]} * Width, sizeof factors);
          sums[part] += T(values_[part]) * factors;
        }
      }
    }
#pragma GCC unroll 8
    for (std::ptrdiff_t part = 0; part < parts; ++part) {
      const numbers sum = sums[part];
      std::memcpy(row_sums + part * part_lanes * Width, &sum, sizeof sum);
    }
  }

  const node_slice* slice_;
  const std::uint16_t* locals_;
  const Stored* values_;
};

}  // namespace kernels::impl::spmv
