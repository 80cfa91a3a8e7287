// The cycle's products on a GPU. The levels are numbered by patches, so x comes from L1.
#pragma once

#include <algorithm>
#include <cstdint>

#include "solve/amg/cycle/stored_matrix.hpp"

namespace kernels::impl::amg {

namespace cuda_tuning {
inline constexpr int product_threads = impl::cuda_tuning::block_threads;
inline constexpr int packet_entries = 4, packets_in_flight = 2;
/// With more, the compiler would spare registers by loading one packet after the other.
inline constexpr int resident_product_blocks = std::min(6, most_resident_threads / product_threads);
inline constexpr std::int64_t terms_per_lane = 16;
/// A smaller matrix leaves the GPU idle, so its rows get all the lanes that they can use.
inline constexpr std::int64_t least_busy_terms = 1 << 19;
}  // namespace cuda_tuning

template <class T>
struct alignas(sizeof(T) < 4 ? 8 : 16) entry_packet {
  T of[cuda_tuning::packet_entries];
};

template <class T>
__device__ entry_packet<T> load_packet(const T* aligned) {
  using word = std::conditional_t<sizeof(T) < 4, uint2, uint4>;
  word words[sizeof(entry_packet<T>) / sizeof(word)];
#pragma unroll
  for (unsigned i = 0; i < sizeof(words) / sizeof(word); ++i)
    words[i] = load_once(reinterpret_cast<const word*>(aligned) + i);
  entry_packet<T> packet;
  memcpy(static_cast<void*>(&packet), words, sizeof(packet));
  return packet;
}

/// A warp's products for a stretch of entries from `first` on, of which it needs those below
/// `last`. Packets may be loaded if they end by `packet_end`.
template <class Stored, class Work, class Index, class Offset>
__device__ void multiply_stretch(const block_matrix<Stored, Index, Offset>& a, const Work* x,
                                 Offset first, Offset last, Offset packet_end,
                                 entry_packet<Work>* products) {
  constexpr int size = cuda_tuning::packet_entries, count = cuda_tuning::packets_in_flight;
  if (last > packet_end) {
    const auto entries = static_cast<int>(smaller<Offset>(last - first, count * size * warp_size));
#pragma unroll 1
    for (int k = lane_id(); k < entries; k += warp_size)
      products[k / size].of[k % size] = as<Work>(a.values[first + k]) * x[a.columns[first + k]];
    return;
  }
  entry_packet<Index> columns[count];
  entry_packet<Stored> values[count];
#pragma unroll
  for (int i = 0; i < count; ++i) {
    const Offset k =
        first + smaller<Offset>((i * warp_size + lane_id()) * size, (last - first - 1) & -size);
    columns[i] = load_packet(a.columns + k);
    values[i] = load_packet(a.values + k);
  }
#pragma unroll
  for (int i = 0; i < count; ++i) {
    entry_packet<Work> terms;
#pragma unroll
    for (int j = 0; j < size; ++j)
      terms.of[j] = as<Work>(values[i].of[j]) * load_cached(x + columns[i].of[j]);
    products[i * warp_size + lane_id()] = terms;
  }
}

/// For scalar rows and one vector. A warp multiplies a stretch of entries at a time, whatever their
/// rows, and then `lanes` sum each row's products from shared memory.
template <class Stored, class Work, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::product_threads,
                                  cuda_tuning::resident_product_blocks /
                                      (complex_number<Work> ? 2 : 1))
    stream_rows_kernel(block_matrix<Stored, Index, Offset> a, row_update<Work> to, int lanes,
                       Offset packet_end) {
  constexpr int packets = cuda_tuning::packets_in_flight * warp_size;
  constexpr int stretch = packets * cuda_tuning::packet_entries;
  __shared__ shared_array<entry_packet<Work>, packets * cuda_tuning::product_threads / warp_size>
      all_products;
  entry_packet<Work>* const products =
      &all_products[static_cast<int>(threadIdx.x / warp_size) * packets];
  const std::int64_t row = global_thread() >> (__ffs(lanes) - 1);
  const int rank = lane_id() & (lanes - 1);
  const Offset begin = load_cached(a.offsets + smaller(row, a.rows));
  const Offset end = load_cached(a.offsets + smaller(row + 1, a.rows));
  const Offset last = from_lane(end, warp_size - 1);
  Work sum{};
#pragma unroll 1
  for (Offset first = from_lane(begin, 0) & -cuda_tuning::packet_entries; first < last;
       first += smaller<Offset>(stretch, last - first)) {
    multiply_stretch(a, to.x, first, last, packet_end, products);
    __syncwarp();
    const Work* const terms = reinterpret_cast<const Work*>(products);
    const auto stop = static_cast<int>(smaller<Offset>(end - first, stretch));
    const auto term = [&](int k) { return k < stop ? terms[k] : Work{}; };
#pragma unroll 1
    for (int k = static_cast<int>(larger<Offset>(begin - first, 0)) + rank; k < stop;
         k += 4 * lanes)
      sum += (terms[k] + term(k + lanes)) + (term(k + 2 * lanes) + term(k + 3 * lanes));
    __syncwarp();
  }
  sum = lane_team{rank, lanes}.sum(sum);
  if (rank == 0 && row < a.rows) to.store(row, row, sum);
}

/// What a thread of the general kernel sums at once: some scalar rows of a node, or some columns.
enum class product_form { blocks, columns };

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
    const Work* const x = to.x +
                          (std::int64_t{load_cached(a.columns + first + k)} * a.width + j) *
                              (sums.columns == 1 ? 1 : to.columns) +
                          left;
#pragma unroll
    for (int i = 0; i < sums.rows; ++i) {
      const int row = smaller(i, a.height - 1 - top);
      const Work value = as<Work>(load_cached(values + (k * a.height + row) * a.width + j));
#pragma unroll
      for (int c = 0; c < sums.columns; ++c)
        sums.of[i * sums.columns + c] += value * load_cached(x + c);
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
  return Form == product_form::blocks ? (height + 2) / 3 : height * (columns / columns_at_once);
}

/// The first blocks each take a task of a long row.
template <product_form Form, class Stored, class Work, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::product_threads)
    multiply_rows_kernel(block_matrix<Stored, Index, Offset> a, row_update<Work> to, int lanes,
                         const Index* long_rows, unsigned long_tasks) {
  constexpr int threads = cuda_tuning::product_threads;
  const bool is_long = blockIdx.x < long_tasks;
  const int tasks = tasks_per_node<Form>(a.height, to.columns);
  const std::int64_t task =
      is_long
          ? blockIdx.x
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

  auto sums = sum_block_row<Form>(a, to, first, static_cast<int>(length), top, left, rank, lanes);
  sums = is_long ? block_sum<threads>(sums) : lane_team{rank, lanes}.sum(sums);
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

template <product_form Form, class Stored, class Work, class Index, class Offset>
void launch_rows(const cuda_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                 const work_array<Index, cuda_exec>& long_rows, const row_update<Work>& to) {
  const int tasks = tasks_per_node<Form>(a.height, to.columns);
  const std::int64_t terms = a.nnz * a.width, long_tasks = long_rows.size() * tasks;
  const bool is_small = terms * tasks < cuda_tuning::least_busy_terms;
  const int lanes = lanes_for(a.rows, terms, is_small ? 2 : cuda_tuning::terms_per_lane);
  launch(exec, amg_name, multiply_rows_kernel<Form, Stored, Work, Index, Offset>,
         long_tasks + blocks_for_threads(a.rows * tasks * lanes), a, to, lanes, long_rows.data(),
         static_cast<unsigned>(long_tasks));
}

template <class Stored, class Work, class Index, class Offset>
void multiply_rows(const cuda_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                   const work_array<Index, cuda_exec>& long_rows, const row_update<Work>& to) {
  if (to.columns > 1) return launch_rows<product_form::columns>(exec, a, long_rows, to);
  if (!a.is_scalar() || long_rows.size() > 0)
    return launch_rows<product_form::blocks>(exec, a, long_rows, to);
  const bool is_small = a.nnz < cuda_tuning::least_busy_terms;
  const int lanes = lanes_for(a.rows, a.nnz, is_small ? 4 : cuda_tuning::terms_per_lane);
  // The columns may be the caller's, and so lie anywhere.
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(a.columns) % alignof(entry_packet<Index>) == 0;
  const auto packet_end =
      static_cast<Offset>(is_aligned ? a.nnz & -cuda_tuning::packet_entries : 0);
  launch(exec, amg_name, stream_rows_kernel<Stored, Work, Index, Offset>,
         blocks_for_threads(a.rows * lanes), a, to, lanes, packet_end);
}

}  // namespace kernels::impl::amg
