// Device SpMV on the BSR arrays themselves: a thread for each row of scalars.
#pragma once

#include <cstdint>

#include "core/parallel/launch_cuda.cuh"
#include "sparse/format/bsr.hpp"
#include "sparse/format/unvalidated.hpp"
#include "sparse/spmv/operands.hpp"

namespace kernels::impl::spmv {

template <class T, class Index, class Offset>
struct multiply_block_row {
  raw_bsr<T, Index, Offset> a;
  product<T> p;
  fault_reporter report;

  __device__ void operator()(std::int64_t row) const {
    const auto refuse = [&](std::int64_t place) {
      if (place != in_offsets || row == 0) report(place);
      p.z(row) = no_result<T>();
    };
    if (!spans_entries(a.blocks)) return refuse(in_offsets);
    const Offset* range = a.blocks.offsets + row / a.size;
    const auto within = static_cast<int>(row % a.size);
    T sum{};
    for (std::int64_t k = range[0]; k < range[1];) {
      T chunk_sum{};
      for (const auto end = smaller<std::int64_t>(range[1], k + blocks_per_chunk); k < end; ++k) {
        if (!is_column(a.blocks.columns[k], a.blocks.cols)) return refuse(k);
        const std::int64_t first_column = std::int64_t{a.blocks.columns[k]} * a.size;
        for (int j = 0; j < a.size; ++j) {
          chunk_sum += conjugate_if(p.conjugated, a.values[a.position(k, within, j)]) *
                       p.x(first_column + j);
        }
      }
      sum += chunk_sum;
    }
    p.store(row, sum);
  }
};

template <class T, class Index, class Offset>
void multiply_blocks(const cuda_exec& exec, const raw_bsr<T, Index, Offset>& a, const product<T>& p,
                     fault_reporter report = {}) {
  for (std::int64_t j = 0; j < p.z.cols; ++j) {
    for_each(exec, "spmv", p.z.rows, multiply_block_row<T, Index, Offset>{a, p.columns(j), report});
  }
}

}  // namespace kernels::impl::spmv
