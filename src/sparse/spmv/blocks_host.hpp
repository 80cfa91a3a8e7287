// Host SpMV on BSR arrays, which are smaller than a copy in any other layout.
#pragma once

#include <algorithm>
#include <cstdint>

#include "sparse/format/bsr.hpp"
#include "sparse/format/unvalidated.hpp"
#include "sparse/spmv/rows_host.hpp"

namespace kernels::impl::spmv {

/// `Rows` rows of one row of blocks, from its row `first`. They share each load of x.
template <int Rows, class T, class Index, class Offset>
void multiply_rows_of_blocks(const raw_bsr<T, Index, Offset>& a, const product<T>& p,
                             std::int64_t block_row, int first) {
  const std::int64_t row_step = a.position(0, 1, 0);
  const std::int64_t column_step = a.position(0, 0, 1);
  const std::int64_t end = a.blocks.offsets[block_row + 1];
  T sums[Rows] = {};
  for (std::int64_t k = a.blocks.offsets[block_row]; k < end;) {
    T chunk_sums[Rows] = {};
    for (const auto last = std::min(end, k + blocks_per_chunk); k < last; ++k) {
      const T* values = a.values + a.position(k, first, 0);
      const T* x = &p.x(std::int64_t{a.blocks.columns[k]} * a.size);
      for (int j = 0; j < a.size; ++j, values += column_step, x += p.x.row_stride) {
        __builtin_prefetch(a.values + a.position(k, first, 0) + j * Rows +
                           host_tuning::stream_distance);
        for (int r = 0; r < Rows; ++r) {
          chunk_sums[r] += conjugate_if(p.conjugated, values[r * row_step]) * *x;
        }
      }
    }
    for (int r = 0; r < Rows; ++r) sums[r] += chunk_sums[r];
  }
  for (int r = 0; r < Rows; ++r) p.store(block_row * a.size + first + r, sums[r]);
}

template <class T, class Index, class Offset>
void multiply_blocks(const host_exec& exec, const raw_bsr<T, Index, Offset>& a,
                     const product<T>& all, bool checks_columns = false) {
  const host_tasks tasks(a.blocks.offsets, a.blocks.rows, false, std::int64_t{a.size} * a.size);
  tasks.run(exec, "spmv", [&](const host_task& task) {
    if (checks_columns)
      check_columns("spmv", a.blocks, a.blocks.offsets[task.first_row],
                    a.blocks.offsets[task.end_row]);
    for (std::int64_t j = 0; j < all.z.cols; ++j) {
      const product<T> p = all.columns(j);
      for (std::int64_t row = task.first_row; row < task.end_row; ++row) {
        int first = 0;
        for (; first + 4 <= a.size; first += 4) multiply_rows_of_blocks<4>(a, p, row, first);
        if (a.size - first == 3) multiply_rows_of_blocks<3>(a, p, row, first);
        if (a.size - first == 2) multiply_rows_of_blocks<2>(a, p, row, first);
        if (a.size - first == 1) multiply_rows_of_blocks<1>(a, p, row, first);
      }
    }
  });
}

}  // namespace kernels::impl::spmv
