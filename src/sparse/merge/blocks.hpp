// The square blocks in a sorted and merged CSR pattern.
#pragma once

#include <cstdint>

#include "core/parallel/select.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl {

inline constexpr int largest_detected_block = 32;

template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> touched_blocks(
    const typename Space::exec& exec, raw_pattern<Index, Offset> a, int size) {
  return moved<Space>(
      exec, "to_bsr", a, a.rows / size, a.cols / size,
      [=] KERNELS_ON_BACKEND(std::int64_t row, Index column, std::int64_t k) {
        const bool repeats = k > a.offsets[row] && a.columns[k - 1] / size == column / size;
        return repeats ? entry_position{} : entry_position{row / size, column / size};
      });
}

template <class Exec, class Index, class Offset>
bool has_full_blocks(const Exec& exec, raw_pattern<Index, Offset> a, int size) {
  const char* const label = "detect_block_size";
  if (a.rows % size != 0 || a.cols % size != 0 || a.nnz % (std::int64_t{size} * size) != 0)
    return false;
  const first_index uneven =
      find_first(exec, label, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        const std::int64_t length = row_length(a, row);
        return length % size != 0 || length != row_length(a, row - row % size);
      });
  if (uneven.found()) return false;
  // Every row now starts at a multiple of the size, so its entries fall into runs of that many.
  return !find_first(exec, label, a.nnz / size, [=] KERNELS_ON_BACKEND(std::int64_t run) {
            const std::int64_t k = run * size;
            const std::int64_t row = rows_of(a).holding(k);
            const Index column = a.columns[k];
            return column % size != 0 || a.columns[k + size - 1] - column != size - 1 ||
                   column != a.columns[k - row % size * row_length(a, row)];
          }).found();
}

template <class Exec, class Index, class Offset>
int largest_full_block(const Exec& exec, raw_pattern<Index, Offset> a) {
  int size = a.nnz == 0 ? 1 : largest_detected_block;
  while (size > 1 && !has_full_blocks(exec, a, size)) --size;
  return size;
}

}  // namespace kernels::impl
