// A matrix as dense algorithms see it, and the threads that work on a small one together.
#pragma once

#include <cstdint>

#include <kernels/core/detail/arithmetic.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>

namespace kernels::detail {

template <class T, class Index = std::int64_t>
struct tile {
  T* data;
  Index rows, cols, row_stride, col_stride;

  KERNELS_HOST_DEVICE T& operator()(Index i, Index j = 0) const {
    return data[i * row_stride + j * col_stride];
  }
  KERNELS_HOST_DEVICE tile transposed() const { return {data, cols, rows, col_stride, row_stride}; }
  KERNELS_HOST_DEVICE tile part(Index row, Index col, Index row_count, Index col_count) const {
    return {data + row * row_stride + col * col_stride, row_count, col_count, row_stride,
            col_stride};
  }
  KERNELS_HOST_DEVICE tile<const T, Index> read_only() const {
    return {data, rows, cols, row_stride, col_stride};
  }
};

KERNELS_HOST_DEVICE inline bool transposes(mode how) {
  return how == mode::transposed || how == mode::adjoint;
}
KERNELS_HOST_DEVICE inline bool conjugates(mode how) {
  return how == mode::conjugated || how == mode::adjoint;
}

/// An input with its mode applied.
template <class T, class Index = std::int64_t>
struct operand {
  tile<const T, Index> stored;
  bool conjugated = false;

  KERNELS_HOST_DEVICE T operator()(Index i, Index j = 0) const {
    return conjugate_if(conjugated, stored(i, j));
  }
  KERNELS_HOST_DEVICE Index rows() const { return stored.rows; }
  KERNELS_HOST_DEVICE Index cols() const { return stored.cols; }
  KERNELS_HOST_DEVICE operand in(mode how) const {
    return {transposes(how) ? stored.transposed() : stored,
            is_complex<T> && conjugated != conjugates(how)};
  }
};

template <class T, class Index>
KERNELS_HOST_DEVICE operand<std::remove_const_t<T>, Index> in_mode(mode how, tile<T, Index> a) {
  return operand<std::remove_const_t<T>, Index>{a.read_only()}.in(how);
}

/// One triangle of an operand.
template <class T, class Index = std::int64_t>
struct triangular {
  operand<T, Index> entries;
  bool is_lower, is_unit;

  KERNELS_HOST_DEVICE triangular in(mode how) const {
    return {entries.in(how), is_lower != transposes(how), is_unit};
  }
};

template <class T, class Index>
KERNELS_HOST_DEVICE triangular<std::remove_const_t<T>, Index> triangle_of(
    tile<T, Index> a, triangle half, diagonal_kind diagonal = diagonal_kind::stored) {
  return {in_mode(mode::plain, a), half == triangle::lower, diagonal == diagonal_kind::unit};
}

/// A team of one. In a larger team, thread `rank` takes every `size`-th step of a loop, and `sync`
/// makes its writes visible to the others. Such a team cannot leave early: where `go_on` is given
/// false, it returns true and moves `rank` past the end of every loop.
struct lone_thread {
  static constexpr int rank = 0;
  static constexpr int size = 1;
  KERNELS_HOST_DEVICE static void sync() {}
  KERNELS_HOST_DEVICE static bool go_on(bool has_work) { return has_work; }
};

}  // namespace kernels::detail
