// What both backends of columns.hpp share.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "core/scalar.hpp"

namespace kernels::impl::dense {

template <class T>
KERNELS_HOST_DEVICE strided<T> column_of(const tile<T>& a, std::int64_t j) {
  return {a.data + j * a.col_stride, a.row_stride};
}

/// What has no `column` is the same for all.
template <class Operand>
KERNELS_HOST_DEVICE auto column_of(const Operand& x, [[maybe_unused]] std::int64_t j) {
  if constexpr (requires { x.column(j); }) {
    return x.column(j);
  } else {
    return x;
  }
}

template <class T, class Value>
KERNELS_HOST_DEVICE void store(const strided<T>& column, std::int64_t i, const Value& value) {
  column[i] = value;
}

template <class Column, class Value>
KERNELS_HOST_DEVICE void store(const Column& column, std::int64_t i, const Value& value) {
  column.store(i, value);
}

/// A vector as a matrix of `cols` equal columns.
template <class T>
tile<T> repeated(strided<T> x, std::int64_t rows, std::int64_t cols = 1) {
  return {x.data, rows, cols, x.stride, 0};
}

template <class T>
bool is_stored_by_rows(const tile<T>& a) {
  return a.cols > 1 && (a.rows == 1 || std::abs(a.col_stride) < std::abs(a.row_stride));
}

struct traversal {
  std::int64_t rows, cols;
  bool by_rows;
};

template <class T>
traversal order_of(const tile<T>& a) {
  return {a.rows, a.cols, is_stored_by_rows(a)};
}

}  // namespace kernels::impl::dense
