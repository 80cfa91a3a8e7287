// The kernel that applies patches: a block gathers x, its threads sum their streams into the rows'
// places in shared memory, and the block stores the rows.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <cstdint>

#include "sparse/spmv/node_order.hpp"
#include "sparse/spmv/operands.hpp"
#include "sparse/spmv/patches/values_cuda.cuh"
#include "sparse/spmv/slices/vector_access_cuda.cuh"

namespace kernels::impl::spmv {

/// What one launch does of a product.
template <class T>
struct patch_pass {
  int room;  ///< the elements that shared memory has for a patch's rows and columns
  /// With several vectors, a patch has a block for each few. Row-major ones share their sectors of
  /// x, and this many run side by side. For others it is 1, so that less of x is in use at once.
  unsigned blocks_together;
  bool moves_packets;  ///< x is row-major and aligned
  strided<const T> w;  ///< unless null, each block leaves its part of wᴴ·z in `dot_terms`
  T* dot_terms;
  T* sums_out;  ///< unless null, where the rows' sums go in place of z, in the plan's order
};

/// Shared memory with an element for each of a block's vectors. Several vectors lie in `Planes`
/// arrays of 16-byte packets, which spreads random loads over all banks.
template <class T, int Planes>
struct shared_vectors {
  static constexpr int in_packet = Planes == 0 ? 1 : 16 / sizeof(T);
  static constexpr int planes = Planes == 0 ? 1 : Planes;
  static constexpr int width = in_packet * planes;
  using part = packet<T, in_packet>;
  struct element {
    part of[planes];
  };

  part* data;
  int plane_size;

  __device__ shared_vectors from(int first) const { return {data + first, plane_size}; }
  __device__ T& at(int i, int vector) const {
    return data[vector / in_packet * plane_size + i].of[vector % in_packet];
  }
  __device__ element load(int i) const {
    element loaded;
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) loaded.of[plane] = data[plane * plane_size + i];
    return loaded;
  }
  __device__ void store(int i, const element& stored) const {
#pragma unroll
    for (int plane = 0; plane < planes; ++plane) data[plane * plane_size + i] = stored.of[plane];
  }
};

/// A thread's way along its stream. What it has summed of a row that goes on is its tail.
template <class T, int Planes>
struct stream_sums {
  using shared = shared_vectors<T, Planes>;
  shared row_sums;
  typename shared::element tail{};

  __device__ void add(T factor, const typename shared::element& x) {
#pragma unroll
    for (int plane = 0; plane < shared::planes; ++plane) {
#pragma unroll
      for (int j = 0; j < shared::in_packet; ++j)
        tail.of[plane].of[j] += factor * x.of[plane].of[j];
    }
  }
  __device__ void end_group(unsigned code) {
    if ((code & ends_row_bit) == 0) return;
    row_sums.store(0, tail);
    ++row_sums.data;
    tail = {};
  }
};

/// Starts the copy of one packet of x's row `column`, from its entry `vector` on.
template <class T, int Planes>
__device__ void fetch_packet(const tile<const T>& x, bool moves_packets, std::int64_t column,
                             int vector, shared_vectors<T, Planes> to, int local) {
  if (Planes > 0 && moves_packets && vector + to.in_packet <= x.cols)
    return __pipeline_memcpy_async(&to.at(local, vector), &x(column, vector), 16);
#pragma unroll
  for (int j = vector; j < vector + to.in_packet; ++j) {
    if (Planes == 0 || j < x.cols)
      __pipeline_memcpy_async(&to.at(local, j), &x(column, j), sizeof(T));
  }
}

template <int Run, class T, int Planes>
__device__ void gather_columns(const patch_layout& a, const patch_header& patch,
                               const tile<const T>& x, bool moves_packets,
                               shared_vectors<T, Planes> to) {
  constexpr int batch = 4;
  const int count = patch.columns() * Run * to.planes;
  for (int first = patch_thread(); first < count; first += batch * patch_threads) {
    std::int32_t nodes[batch];
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int i = first + b * patch_threads;
      if (i < count) nodes[b] = a.column_node(patch, i / (Run * to.planes));
    }
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      const int i = first + b * patch_threads, local = i / to.planes;
      if (i >= count) break;
      fetch_packet(x, moves_packets, nodes[b] * Run + local % Run, i % to.planes * to.in_packet, to,
                   local);
    }
  }
  __pipeline_commit();
}

/// For a patch whose columns do not fit: a thread gathers those of one step into places of its own,
/// and points the codes at them.
template <class Stored, int Run, class T, int Planes>
__device__ void gather_step(const patch_layout& a, const patch_header& patch,
                            const tile<const T>& x, bool moves_packets,
                            shared_vectors<T, Planes> to, patch_step<Stored, Run>& step) {
  constexpr unsigned numbers = local_node_bits(Run) * 0x10001U;
  std::int32_t nodes[patch_step<Stored, Run>::groups];
#pragma unroll
  for (int g = 0; g < step.groups; ++g)
    nodes[g] = a.column_node(patch, step.codes[g] & local_node_bits(Run));
#pragma unroll
  for (int g = 0; g < step.groups; ++g) {
#pragma unroll 1
    for (int i = 0; i < Run * to.planes; ++i) {
      fetch_packet(x, moves_packets, nodes[g] * Run + i / to.planes, i % to.planes * to.in_packet,
                   to, (g * patch_threads + patch_thread()) * Run + i / to.planes);
    }
  }
  __pipeline_commit();
#pragma unroll
  for (int g = 0; g < step.groups; g += 2) {
    const unsigned low = g * patch_threads + threadIdx.x;
    step.codes.pairs[g / 2] =
        (step.codes.pairs[g / 2] & ~numbers) | low | (low + patch_threads) << 16;
  }
  __pipeline_wait_prior(0);
}

template <class Stored, int Run, class T, int Planes>
__device__ void sum_step(patch_step<Stored, Run>& step, bool conjugated,
                         shared_vectors<T, Planes> x, stream_sums<T, Planes>& sums) {
  // Loads from shared memory cannot pass the stores of row sums, so a few are made ahead.
  constexpr int ahead = Planes == 0 && Run == 1 ? 4 : 1;
#pragma unroll
  for (int first = 0; first < step.groups; first += ahead) {
    typename shared_vectors<T, Planes>::element gathered[ahead * Run];
#pragma unroll
    for (int i = 0; i < ahead * Run; ++i)
      gathered[i] = x.load((step.codes[first + i / Run] & local_node_bits(Run)) * Run + i % Run);
#pragma unroll
    for (int i = 0; i < ahead * Run; ++i) {
      const unsigned code = step.codes[first + i / Run];
      if ((code & present_bit(i % Run)) != 0)
        sums.add(conjugate_if(conjugated, T(step.value(first * Run + i))), gathered[i]);
      if (i % Run == Run - 1) sums.end_group(code);
    }
  }
}

/// The stream that ends a row adds the tails of those before it that have parts of the row.
template <class T, int Planes>
__device__ void add_tails(const stream_sums<T, Planes>& sums, int first_row,
                          shared_vectors<T, Planes> row_sums, shared_vectors<T, Planes> tails,
                          std::uint16_t* first_rows) {
  tails.store(patch_thread(), sums.tail);
  first_rows[threadIdx.x] = static_cast<std::uint16_t>(first_row);
  __syncthreads();
  if (threadIdx.x > 0 && sums.row_sums.data != row_sums.data + first_row) {
    auto sum = row_sums.load(first_row);
    int stream = patch_thread();
    do {
      const auto tail = tails.load(--stream);
#pragma unroll
      for (int plane = 0; plane < tails.planes; ++plane)
        sum.of[plane] = sum.of[plane] + tail.of[plane];
    } while (stream > 0 && first_rows[stream] == first_row);
    row_sums.store(first_row, sum);
  }
  __syncthreads();
}

template <class T>
__device__ void store_rows(const patch_layout& a, const patch_header& patch, const product<T>& p,
                           const patch_pass<T>& pass, shared_vectors<T, 0> row_sums,
                           T* warp_terms) {
  if (pass.sums_out != nullptr) {
    for (int i = patch_thread(); i < patch.nodes * a.node_rows; i += patch_threads)
      pass.sums_out[patch.first_node * a.node_rows + i] = row_sums.at(i, 0);
    return;
  }
  T term{};
#pragma unroll 2
  for (int i = patch_thread(); i < patch.nodes * a.node_rows; i += patch_threads) {
    const std::int32_t row = a.row_of(patch, i);
    const T result = p.result(row, row_sums.at(i, 0));
    p.z(row) = result;
    if (pass.w.data != nullptr) term += conjugate(pass.w[row]) * result;
  }
  if (pass.w.data == nullptr) return;
  term = warp_sum(term);
  if (lane_id() == 0) warp_terms[threadIdx.x / warp_size] = term;
  __syncthreads();
  if (threadIdx.x >= warp_size) return;
  term = warp_sum(lane_id() < patch_threads / warp_size ? warp_terms[lane_id()] : T{});
  if (lane_id() == 0) pass.dot_terms[blockIdx.x] = term;
}

template <class T, int Planes>
__device__ void store_rows(const patch_layout& a, const patch_header& patch, const product<T>& p,
                           const patch_pass<T>& /*pass*/, shared_vectors<T, Planes> row_sums,
                           T* /*unused*/) {
  const int rows = patch.nodes * a.node_rows;
  const bool is_row_major = p.z.col_stride == 1;
#pragma unroll 4
  for (int i = patch_thread(); i < rows * row_sums.width; i += patch_threads) {
    const int row = is_row_major ? i / row_sums.width : i % rows;
    const int vector = is_row_major ? i % row_sums.width : i / rows;
    if (vector < p.z.cols) p.store(a.row_of(patch, row), row_sums.at(row, vector), vector);
  }
}

/// As many blocks as leave their threads enough registers; a spill costs a tenth of the speed.
template <class Stored, int Run, class T, int Planes>
constexpr int resident_patches() {
  if (Planes > 0) return Run == 1 && !complex_number<T> ? 4 : 2;
  if (sizeof(Stored) == 4) return most_resident_threads / patch_threads;
  return (Run == 3 ? 3 : 4) - (sizeof(T) == 16 ? 1 : 0);
}

template <class Stored, int Run, class T, int Planes>
__global__ void __launch_bounds__(patch_threads, resident_patches<Stored, Run, T, Planes>())
    multiply_patches_kernel(patch_layout a, patch_pass<T> pass, product<T> p) {
  using shared = shared_vectors<T, Planes>;
  // Floats gain more from resident threads than from a second step in flight.
  constexpr bool loads_ahead = Planes > 0 || sizeof(Stored) > 4;
  extern __shared__ uint4 shared_words[];
  const unsigned number = Planes == 0 ? blockIdx.x : blockIdx.x / pass.blocks_together;
  if constexpr (Planes > 0) {
    const std::int64_t first =
        (blockIdx.y * pass.blocks_together + blockIdx.x % pass.blocks_together) * shared::width;
    p = p.columns(first, smaller<std::int64_t>(shared::width, p.z.cols - first));
  }
  const patch_header patch = load_cached(a.headers + number);
  const int first_row =
      load_once(a.first_rows + std::int64_t{number} * patch_threads + threadIdx.x);
  patch_step<Stored, Run> step;
  step.load(a, number, 0);

  const int rows = patch.nodes * a.node_rows;
  const shared tails{reinterpret_cast<typename shared::part*>(shared_words),
                     patch_threads + pass.room};
  const shared row_sums = tails.from(patch_threads), x = row_sums.from(rows);
  stream_sums<T, Planes> sums{row_sums.from(first_row)};
  const int steps = first_row < rows ? a.steps : 0;
  if (patch.elements(a.node_rows, Run) <= pass.room) {
    gather_columns<Run>(a, patch, p.x, pass.moves_packets, x);
    __pipeline_wait_prior(0);
    __syncthreads();
#pragma unroll 1
    for (int s = 1; s <= steps; ++s) {
      if constexpr (loads_ahead) {
        auto now = step;
        if (s < steps) step.load(a, number, s);
        sum_step(now, p.conjugated, x, sums);
      } else {
        sum_step(step, p.conjugated, x, sums);
        if (s < steps) step.load(a, number, s);
      }
    }
  } else {
#pragma unroll 1
    for (int s = 1; s <= steps; ++s) {
      gather_step(a, patch, p.x, pass.moves_packets, x, step);
      sum_step(step, p.conjugated, x, sums);
      if (s < steps) step.load(a, number, s);
    }
  }
  add_tails(sums, first_row, row_sums, tails,
            reinterpret_cast<std::uint16_t*>(tails.data + shared::planes * tails.plane_size));
  store_rows(a, patch, p, pass, row_sums, &tails.at(0, 0));
}

template <class T>
struct store_ordered_sum {
  product<T> p;
  node_order inverse;
  const T* sums;
  __device__ void operator()(std::int64_t row) const { p.store(row, sums[inverse.row_at(row)]); }
};

}  // namespace kernels::impl::spmv
