// The cycle's products on a GPU. Some lanes share each row, and load several entries before they
// use the first. The levels are numbered by patches, so x comes from L1.
#pragma once

#include <cstdint>

#include "solve/amg/cycle/stored_matrix.hpp"

namespace kernels::impl::amg {

/// What a thread sums at once: some scalar rows of a node, or some columns of x.
enum class product_form { scalar, blocks, columns };

template <product_form Form, class Work>
struct partial_sums {
  static constexpr int rows = Form == product_form::blocks ? 3 : 1;
  static constexpr int columns = Form == product_form::columns ? columns_at_once : 1;
  Work of[rows * columns];

  __device__ partial_sums operator+(partial_sums other) const {
#pragma unroll
    for (int i = 0; i < rows * columns; ++i) other.of[i] += of[i];
    return other;
  }
};

template <int Batch, class Stored, class Work, class Index, class Offset>
__device__ Work sum_scalar_row(const block_matrix<Stored, Index, Offset>& a, const Work* x,
                               Offset first, Offset length, int rank, int lanes) {
  const Index* const columns = a.columns + first;
  const Stored* const values = a.values + first;
  Work sum{};
#pragma unroll 1
  for (Offset k = rank; k < length; k += Batch * lanes) {
    Index column[Batch];
    Stored value[Batch];
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const Offset entry = smaller<Offset>(k + i * lanes, length - 1);
      column[i] = load_cached(columns + entry);
      value[i] = load_cached(values + entry);
    }
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const Work term = as<Work>(value[i]) * load_cached(x + column[i]);
      if (k + i * lanes < length) sum += term;
    }
  }
  return sum;
}

/// Lanes take neighbouring columns of the blocks, from scalar row `top` and column `left` of x on.
template <product_form Form, class Stored, class Work, class Index, class Offset>
__device__ partial_sums<Form, Work> sum_block_row(const block_matrix<Stored, Index, Offset>& a,
                                                  const row_update<Work>& to, std::int64_t first,
                                                  int length, int top, int left, int rank,
                                                  int lanes) {
  partial_sums<Form, Work> sums{};
  const Stored* const values = a.values + first * a.area() + top * a.width;
  const int blocks_on = lanes / a.width, columns_on = lanes - blocks_on * a.width;
  int k = rank / a.width, j = rank - k * a.width;
#pragma unroll 4
  for (int term = rank; term < length * a.width; term += lanes) {
    const Work* const x =
        to.x + (std::int64_t{load_cached(a.columns + first + k)} * a.width + j) *
                   (sums.columns == 1 ? 1 : to.columns) + left;
#pragma unroll
    for (int i = 0; i < sums.rows; ++i) {
      const int row = smaller(i, a.height - 1 - top);
      const Work value = as<Work>(load_cached(values + (k * a.height + row) * a.width + j));
#pragma unroll
      for (int c = 0; c < sums.columns; ++c) sums.of[i * sums.columns + c] += value * load_cached(x + c);
    }
    j += columns_on;
    k += blocks_on + (j >= a.width ? 1 : 0);
    j -= j >= a.width ? a.width : 0;
  }
  return sums;
}

/// A node has so many tasks, each for one team.
template <product_form Form>
KERNELS_HOST_DEVICE int tasks_per_node(int height, int columns) {
  if (Form == product_form::scalar) return 1;
  return Form == product_form::blocks ? (height + 2) / 3 : height * (columns / columns_at_once);
}

/// The first blocks each take a task of a long row.
template <product_form Form, int Batch, class Stored, class Work, class Index, class Offset>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    multiply_rows_kernel(block_matrix<Stored, Index, Offset> a, row_update<Work> to, int lanes,
                         const Index* long_rows, unsigned long_tasks) {
  constexpr int threads = impl::cuda_tuning::block_threads;
  const bool is_long = blockIdx.x < long_tasks;
  const int tasks = tasks_per_node<Form>(a.height, to.columns);
  const std::int64_t task =
      is_long ? blockIdx.x
              : (std::int64_t{blockIdx.x - long_tasks} * threads + threadIdx.x) >> (__ffs(lanes) - 1);
  std::int64_t node = tasks == 1 ? task : task / tasks;
  const auto part = static_cast<int>(task - node * tasks);
  if (is_long) {
    node = long_rows[node];
    lanes = threads;
  }
  if (node >= a.rows) return;
  const Offset first = load_cached(a.offsets + node);
  const Offset length = load_cached(a.offsets + node + 1) - first;
  if (!is_long && length > amg_tuning::longest_shared_row) return;
  const int rank = static_cast<int>(threadIdx.x) & (lanes - 1);
  const int top = Form == product_form::columns ? part % a.height : 3 * part;
  const int left = Form == product_form::columns ? part / a.height * columns_at_once : 0;

  partial_sums<Form, Work> sums;
  if constexpr (Form == product_form::scalar) {
    sums.of[0] = sum_scalar_row<Batch>(a, to.x, first, length, rank, lanes);
  } else {
    sums = sum_block_row<Form>(a, to, first, static_cast<int>(length), top, left, rank, lanes);
  }
  sums = is_long ? block_sum<threads>(sums) : lane_team{rank, lanes}.sum(sums);
  if constexpr (Form == product_form::scalar) {
    if (rank == 0) to.store(node, node, sums.of[0]);
  } else {
#pragma unroll 1
    for (int i = rank; i < sums.rows * sums.columns; i += lanes) {
      Work sum = sums.of[0];
#pragma unroll
      for (int j = 1; j < sums.rows * sums.columns; ++j) sum = j == i ? sums.of[j] : sum;
      const int within = top + i / sums.columns;
      const std::int64_t row = node * a.height + within;
      if (within < a.height) to.store(row, row * to.columns + left + i % sums.columns, sum);
    }
  }
}

template <product_form Form, int Batch, class Stored, class Work, class Index, class Offset>
void launch_rows(const cuda_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                 const work_array<Index, cuda_exec>& long_rows, const row_update<Work>& to) {
  const int tasks = tasks_per_node<Form>(a.height, to.columns);
  const std::int64_t terms = a.nnz * a.width, long_tasks = long_rows.size() * tasks;
  // A small matrix leaves the GPU idle, so its rows get all the lanes that they can use.
  const bool is_small = terms * tasks < lab("small", 1 << 19);
  const int lanes = lanes_for(a.rows, terms, is_small ? 2 : Form == product_form::scalar ? lab("epl", Batch) : lab("bepl", 8));
  launch(exec, amg_name, multiply_rows_kernel<Form, Batch, Stored, Work, Index, Offset>,
         long_tasks + blocks_for_threads(a.rows * tasks * lanes), a, to, lanes, long_rows.data(),
         static_cast<unsigned>(long_tasks));
}

template <class Stored, class Work, class Index, class Offset>
void multiply_rows(const cuda_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                   const work_array<Index, cuda_exec>& long_rows, const row_update<Work>& to) {
  if (to.columns > 1) return launch_rows<product_form::columns, 4>(exec, a, long_rows, to);
  if (a.is_scalar() && lab("batch", 8) == 4) return launch_rows<product_form::scalar, 4>(exec, a, long_rows, to);
  if (a.is_scalar()) return launch_rows<product_form::scalar, 8>(exec, a, long_rows, to);
  if constexpr (!std::is_same_v<Stored, bfloat16>)
    launch_rows<product_form::blocks, 4>(exec, a, long_rows, to);
}

}  // namespace kernels::impl::amg
