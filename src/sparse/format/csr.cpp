#include <algorithm>

#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/coo.hpp>
#include <kernels/sparse/csr.hpp>

#include "core/message.hpp"

namespace kernels::detail {

void check_csr_sizes(std::string_view operation, std::int64_t rows, std::int64_t cols,
                     std::int64_t nnz, int index_bytes, int offset_bytes) {
  // Leaves room to add sizes and to count their bytes.
  constexpr std::int64_t largest = std::int64_t{1} << 56;
  if (std::min({rows, cols, nnz}) < 0) {
    impl::fail(operation, "a matrix cannot be ", rows, " x ", cols, " with ", nnz, " entries");
  }
  if (std::max({rows, cols, nnz}) > largest) {
    impl::fail<size_error>(operation,
                           nnz > largest ? impl::concat("a matrix with ", nnz, " entries")
                                         : impl::concat("a ", rows, " x ", cols, " matrix"),
                           " is past the limit of 2^56");
  }
  if (index_bytes < 8 && std::max(rows, cols) > INT32_MAX) {
    impl::fail<size_error>(operation, "a ", rows, " x ", cols,
                           " matrix needs 64-bit indices (64 in KERNELS_INDICES)");
  }
  if (offset_bytes < 8 && nnz > INT32_MAX) {
    impl::fail<size_error>(operation, nnz,
                           " entries need 64-bit offsets (32_64 or 64 in KERNELS_INDICES)");
  }
  if (nnz > 0 && (rows == 0 || cols == 0)) {
    impl::fail(operation, "a ", rows, " x ", cols, " matrix cannot have ", nnz, " entries");
  }
}

void check_bsr_sizes(std::string_view operation, std::int64_t block_rows, std::int64_t block_cols,
                     std::int64_t blocks, int block_size, layout order, int index_bytes,
                     int offset_bytes) {
  check_csr_sizes(operation, block_rows, block_cols, blocks, index_bytes, offset_bytes);
  if (block_size < 1) impl::fail(operation, "the block size is ", block_size, ", not at least 1");
  if (order != layout::row_major && order != layout::column_major) {
    impl::fail(operation, static_cast<int>(order),
               " is not a layout of blocks: take row_major or column_major");
  }
  const std::int64_t size = block_size;
  if (std::max(block_rows, block_cols) > INT64_MAX / size || blocks > INT64_MAX / size / size) {
    impl::fail<size_error>(operation, "with blocks of size ", size,
                           " the matrix is past the limit of 2^56 rows, columns or entries");
  }
  check_csr_sizes(operation, block_rows * size, block_cols * size, blocks * size * size,
                  index_bytes, offset_bytes);
}

void check_csr_lengths(std::string_view operation, std::int64_t rows, std::int64_t offsets,
                       std::int64_t columns, std::int64_t values, int block_size) {
  if (offsets != rows + 1 && (rows > 0 || offsets > 0)) {
    impl::fail(operation, rows, " rows need ", rows + 1, " row offsets, but there are ", offsets);
  }
  if (const std::int64_t needed = columns * block_size * block_size; values != needed) {
    impl::fail(operation, "there are ", columns, " column indices, but ", values, " values, not ",
               needed);
  }
}

void check_coo_lengths(std::int64_t row_indices, std::int64_t columns, std::int64_t values) {
  if (row_indices != values || columns != values) {
    impl::fail("coo_matrix", "there are ", row_indices, " row indices and ", columns,
               " column indices, but ", values, " values");
  }
}

}  // namespace kernels::detail
