// The kernels that apply a plan: warps for the chunks and the slices, and then for the split rows.
#pragma once

#include <cstdint>

#include "core/parallel/launch_cuda.cuh"
#include "sparse/spmv/slices/sums_cuda.cuh"

namespace kernels::impl::spmv {

/// What one launch does of a product.
template <class T>
struct slice_pass {
  int first_panel;
  std::int64_t chunks;  ///< all of them in the last pass, and none before
  const T* sums_in;     ///< unless null, the earlier panels' sum for each row
  T* sums_out;          ///< unless null, where the sums go in place of z
  T* chunk_sums;        ///< `vectors_at_once` for each chunk
  strided<const T> w;   ///< unless null, each warp leaves its part of wᴴ·z in `dot_terms`
  T* dot_terms;
};

/// Leaves the warp's part of the dot, over the rows that it has stored.
template <class T>
__device__ void add_to_dot(bool has_row, std::int64_t row, const product<T>& p, strided<const T> w,
                           T* dot_term) {
  if (w.data == nullptr) return;
  const T term = warp_sum(has_row ? conjugate(w[row]) * p.z(row) : T{});
  if (lane_id() == 0) *dot_term = term;
}

template <class Stored, class T, class Vectors>
__global__ void __launch_bounds__(Vectors::threads, resident_blocks<Vectors>)
    multiply_slices_kernel(slice_layout a, slice_pass<T> pass, product<T> p, Vectors x) {
  using values = typename Vectors::values;
  // The shuffle tells the compiler that branches on this number do not diverge.
  const unsigned task = from_lane(static_cast<unsigned>(global_warp()), 0);
  values sums{};
  unsigned row;
  bool has_row;
  if (task < pass.chunks) {
    const row_chunk chunk = load_cached(a.chunks + task);
    sums = sum_chunk<Stored>(a, chunk, p, x);
    const bool is_first = lane_id() >> x.thread_shift == 0;
    if (is_first && !chunk.is_whole_row) {
      T* const kept = pass.chunk_sums + std::int64_t{chunk.target} * vectors_at_once;
      *reinterpret_cast<values*>(kept + x.first_vector(p)) = sums;
    }
    row = chunk.target;
    has_row = is_first && chunk.is_whole_row;
  } else {
    const unsigned part = task - static_cast<unsigned>(pass.chunks);
    const unsigned slice = part >> x.thread_shift;
    if (slice >= a.slices) return;
    const auto thread = static_cast<int>(part - (slice << x.thread_shift)) * warp_size + lane_id();
    const int lane = thread >> x.thread_shift;
    row = slice * warp_size + lane;
    if (pass.sums_in != nullptr) sums.of[0] = pass.sums_in[row];
    int panel = pass.first_panel;
    do {
      const slice_header header = load_cached(a.headers + panel * a.slices + slice);
      prefetch_ahead(a, header, thread, x.thread_shift);
      has_row = row < a.rows && !holds_lane(header.long_rows, lane);
      sum_slice<Stored>(a, header, lane, p, x, sums);
    } while (Vectors::takes_all_panels && ++panel < a.panels);
    if (pass.sums_out != nullptr) {
      pass.sums_out[row] = sums.of[0];
      return;
    }
  }
  if (has_row) x.store(p, row, sums);
  if (!Vectors::takes_all_panels) add_to_dot(has_row, row, p, pass.w, pass.dot_terms + task);
}

/// A warp for each split row, and a row of the grid for each vector.
template <class T>
__global__ void join_split_rows_kernel(slice_layout a, slice_pass<T> pass, product<T> p) {
  if (global_warp() >= a.split_count) return;
  const split_row row = a.split_rows[global_warp()];
  const T* const parts = pass.chunk_sums + row.first_chunk * vectors_at_once + blockIdx.y;
  T sum{};
#pragma unroll 8
  for (std::int64_t c = lane_id(); c < row.chunks; c += warp_size)
    sum += parts[c * vectors_at_once];
  sum = warp_sum(sum);
  if (lane_id() == 0) p.store(row.row, sum, blockIdx.y);
  add_to_dot(lane_id() == 0, row.row, p, pass.w,
             pass.dot_terms + a.chunk_count + a.slices + global_warp());
}

}  // namespace kernels::impl::spmv
