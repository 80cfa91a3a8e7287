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

/// Four columns of a row, which one instruction loads if they are floats.
template <class Work>
struct alignas(16) column_packet {
  Work of[columns_at_once];
};

template <class Work>
__device__ column_packet<Work> packet_at(const Work* vectors, std::int64_t place) {
  uint4 words[sizeof(column_packet<Work>) / sizeof(uint4)];
#pragma unroll
  for (unsigned i = 0; i < sizeof(words) / sizeof(uint4); ++i)
    words[i] = reinterpret_cast<const uint4*>(vectors + place)[i];
  column_packet<Work> packet;
  memcpy(static_cast<void*>(&packet), words, sizeof(packet));
  return packet;
}

/// As `to.store`, for the four columns from `place` on.
template <class Work>
__device__ void store_packet(const row_update<Work>& to, std::int64_t row, std::int64_t place,
                             column_packet<Work> sums) {
  const auto or_zeros = [&](const Work* vectors) {
    return vectors == nullptr ? column_packet<Work>{} : packet_at(vectors, place);
  };
  const auto own = or_zeros(to.corrections == nullptr ? nullptr : to.x), b = or_zeros(to.b),
             base = or_zeros(to.base);
  const part_t<Work> correction = to.corrections == nullptr ? 0 : to.corrections[row];
  const Work weight = to.weights == nullptr ? Work{1} : converted<Work>(to.weights[row]);
#pragma unroll
  for (int c = 0; c < columns_at_once; ++c)
    sums.of[c] =
        (b.of[c] - (sums.of[c] + own.of[c] * correction)) * to.factor * weight + base.of[c];
  *reinterpret_cast<column_packet<Work>*>(to.result + place) = sums;
  if (to.start == nullptr) return;
#pragma unroll
  for (int c = 0; c < columns_at_once; ++c)
    sums.of[c] = sums.of[c] * to.start_factor * converted<Work>(to.start_weights[row]);
  *reinterpret_cast<column_packet<Work>*>(to.start + place) = sums;
}

template <class Work, int Rows>
struct packet_sums {
  column_packet<Work> of[Rows];

  __device__ packet_sums operator+(packet_sums other) const {
#pragma unroll
    for (int k = 0; k < Rows * columns_at_once; ++k)
      other.of[k / columns_at_once].of[k % columns_at_once] +=
          of[k / columns_at_once].of[k % columns_at_once];
    return other;
  }
};

/// For eight columns in float. Two neighbouring threads take the halves of the same 32 bytes of x,
/// for `Rows` scalar rows of a node, and `pairs` of them share those rows' entries.
template <int Rows, class Stored, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::product_threads)
    eight_columns_kernel(block_matrix<Stored, Index, Offset> a, row_update<float> to, int pairs) {
  constexpr int columns = 2 * columns_at_once;
  const int width = Rows == 1 ? 1 : a.width, tasks = Rows == 1 ? 1 : a.height / Rows;
  const std::int64_t task = global_thread() >> __ffs(pairs);
  const std::int64_t node = smaller(tasks == 1 ? task : task / tasks, a.rows);
  const int top = static_cast<int>(task - node * tasks) * Rows;
  const int left = lane_id() % 2 * columns_at_once, rank = lane_id() / 2 & (pairs - 1);
  const Offset first = load_cached(a.offsets + node);
  const Offset end = load_cached(a.offsets + smaller(node + 1, a.rows));
  packet_sums<float, Rows> sums{};
  constexpr int unrolled = Rows == 1 ? 4 : 1;
#pragma unroll unrolled
  for (std::int64_t k = std::int64_t{first} + rank; k < end; k += pairs) {
    const float* const x = to.x + std::int64_t{load_cached(a.columns + k)} * width * columns + left;
    const Stored* const values = a.values + (Rows == 1 ? k : (k * a.height + top) * width);
#pragma unroll 3
    for (int j = 0; j < width; ++j) {
      const float4 packet = __ldg(reinterpret_cast<const float4*>(x + std::int64_t{j} * columns));
#pragma unroll
      for (int i = 0; i < Rows; ++i) {
        const auto value = as<float>(load_cached(values + i * width + j));
        sums.of[i].of[0] += value * packet.x;
        sums.of[i].of[1] += value * packet.y;
        sums.of[i].of[2] += value * packet.z;
        sums.of[i].of[3] += value * packet.w;
      }
    }
  }
#pragma unroll 1
  for (int distance = pairs; distance > 1; distance /= 2) {
    sums = sums + shuffle_words(sums, [=](unsigned word) {
             return __shfl_xor_sync(all_lanes, word, distance);
           });
  }
  if (node >= a.rows) return;
#pragma unroll
  for (int i = 0; i < Rows; ++i) {
    const std::int64_t row = node * tasks * Rows + top + i;
    if (rank == (i & (pairs - 1))) store_packet(to, row, row * columns + left, sums.of[i]);
  }
}

/// False for what that kernel does not take.
template <class Stored, class Work, class Index, class Offset>
bool multiply_eight_columns(const cuda_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                            const row_update<Work>& to) {
  if constexpr (std::is_same_v<Work, float>) {
    if (to.columns != 2 * columns_at_once || !(a.is_scalar() || a.height % 3 == 0)) return false;
    const int tasks = a.is_scalar() ? 1 : a.height / 3;
    const bool is_small = a.nnz * a.width * tasks < cuda_tuning::least_busy_terms;
    const int pairs =
        std::min(warp_size / 2,
                 lanes_for(a.rows, a.nnz,
                           is_small ? 2 : cuda_tuning::terms_per_lane / (a.is_scalar() ? 1 : 2)));
    const auto run = [&](auto kernel) {
      launch(exec, amg_name, kernel, blocks_for_threads(a.rows * tasks * 2 * pairs), a, to, pairs);
    };
    if (a.is_scalar()) {
      run(eight_columns_kernel<1, Stored, Index, Offset>);
    } else if constexpr (std::is_same_v<Stored, float>) {
      run(eight_columns_kernel<3, Stored, Index, Offset>);
    } else {
      return false;
    }
    return true;
  }
  return false;
}

template <class Stored, class Work, class Index, class Offset>
void multiply_rows(const cuda_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                   const work_array<Index, cuda_exec>& long_rows, const row_update<Work>& to) {
  if (long_rows.size() == 0 && multiply_eight_columns(exec, a, to)) return;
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
