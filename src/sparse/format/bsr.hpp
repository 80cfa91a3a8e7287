// A BSR matrix as kernels see it, and its checks.
#pragma once

#include <cstdint>

#include <kernels/sparse/bsr.hpp>

#include "sparse/format/csr.hpp"

namespace kernels::impl {

/// Bounds a long row's rounding error.
inline constexpr std::int64_t blocks_per_chunk = 128;

template <class Index, class Offset>
struct block_pattern {
  raw_pattern<Index, Offset> blocks;
  int size;
  bool is_row_major;

  KERNELS_HOST_DEVICE std::int64_t position(std::int64_t block, int row, int col) const {
    return (block * size + (is_row_major ? row : col)) * size + (is_row_major ? col : row);
  }
};

template <class T, class Index, class Offset>
struct raw_bsr : block_pattern<Index, Offset> {
  const T* values;
};

template <class T, class Space, class Index, class Offset>
raw_bsr<native_t<T, Space>, Index, Offset> native(
    const bsr_view<const T, Space, Index, Offset>& a) {
  return {
      {native_pattern(a.block_pattern()), a.block_size(), a.block_layout() == layout::row_major},
      native(a.values()).data};
}

template <class T, class Space, class Index, class Offset>
void check_matrix(std::string_view operation, const bsr_view<const T, Space, Index, Offset>& a,
                  const matrix_names& names = named_a) {
  const auto blocks = a.block_pattern();
  detail::check_bsr_sizes(operation, blocks.rows(), blocks.cols(), blocks.nnz(), a.block_size(),
                          a.block_layout(), sizeof(Index), sizeof(Offset));
  check_pattern(operation, blocks, names);
  check_operand(operation, names.values, a.values());
}

template <class T, class Space, class Index, class Offset>
void validate_pattern(const char* operation, const typename Space::exec& exec,
                      const bsr_view<const T, Space, Index, Offset>& a) {
  detail::pattern_checks<Space, Index, Offset>::validate(exec, operation, a.block_pattern(),
                                                         a.block_size(), a.block_layout());
}

/// Checks a square matrix and its indices. Waits.
template <class T, class Space, class Index, class Offset>
void validate_square(const char* operation, const typename Space::exec& exec,
                     const bsr_view<const T, Space, Index, Offset>& a) {
  check_matrix(operation, a);
  check_square(operation, a.rows(), a.cols());
  validate_pattern(operation, exec, a);
}

}  // namespace kernels::impl
