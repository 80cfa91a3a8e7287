// The four steps of the factorisation on a GPU. Each launch takes one step in many fronts, and the
// second dimension of its grid is the side.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/parallel/teams.hpp"
#include "dense/tiles/tensor_cores_cuda.cuh"
#include "solve/direct/numeric/pivot_block.hpp"

namespace kernels::impl::direct {

namespace cuda_tuning {
inline constexpr int assembly_threads = 256, most_pivot_threads = 256, panel_threads = 128;
inline constexpr int update_tile = 64, update_threads = 128;
}  // namespace cuda_tuning

/// What one block does.
struct alignas(8) work_item {
  vertex front;
  std::uint32_t part;
};

struct column_lanes {
  int rank, size;
  __device__ void sync() const {
    __syncwarp(all_lanes >> (warp_size - size) << (lane_id() - rank));
  }
};

/// `lanes` share a column. A part is the block's first column.
template <class T>
__global__ void __launch_bounds__(cuda_tuning::assembly_threads)
    assemble_kernel(factor_view<T> f, const work_item* items, int lanes) {
  const work_item item = items[blockIdx.x];
  const front own = f.fronts[item.front];
  const auto j = static_cast<vertex>(item.part + threadIdx.x / lanes);
  if (j < own.size())
    assemble_column(column_lanes{lane_id() & (lanes - 1), lanes}, f, blockIdx.y, own, j);
}

struct block_warps {
  int rank, size;
  __device__ static void sync() { __syncthreads(); }
};

template <class T>
__global__ void __launch_bounds__(cuda_tuning::most_pivot_threads)
    pivot_kernel(factor_view<T> f, const work_item* items, int panel, pivot_rules rules) {
  const front own = f.fronts[items[blockIdx.x].front];
  const block_warps warps{static_cast<int>(threadIdx.x / warp_size),
                          static_cast<int>(blockDim.x / warp_size)};
  pivot_block<T, warp_team, block_warps>(
      warp_team{lane_id()}, warps, f, own, panel,
      reinterpret_cast<T*>(thread_team(warp_size, true).shared(0)))
      .factor(rules, own.subtree_columns);
}

/// Multiplies the rows below the diagonal block by its inverse, with a row in each thread's
/// registers. A part is the block's first row.
template <class T>
__global__ void __launch_bounds__(cuda_tuning::panel_threads)
    divide_panel_kernel(factor_view<T> f, const work_item* items, int panel) {
  constexpr int chunk = 8, at_once = 4;
  __shared__ shared_array<T, panel_width * panel_width> inverse;
  __shared__ float bounds[panel_width];
  const work_item item = items[blockIdx.x];
  const front own = f.fronts[item.front];
  const vertex first = panel * panel_width, width = own.width_of(panel);
  const auto i = static_cast<vertex>(item.part + threadIdx.x);
  const std::int64_t stride = own.size();
  T* const row = f.pivot_column(blockIdx.y, own, first) + i;
  T entries[panel_width];
#pragma unroll
  for (int k = 0; k < panel_width; ++k)
    entries[k] = k < width && i < own.size() ? row[k * stride] : T{};

  const T* const block = f.pivot_column(f.other(blockIdx.y), own, first) + first;
  const int lane = lane_id();
  const part_t<T> sign = lane < width ? f.signs[own.first + first + lane] : 0;
#pragma unroll
  for (int step = 0; step < panel_width; step += cuda_tuning::panel_threads / warp_size) {
    const int k = step + static_cast<int>(threadIdx.x / warp_size);
    inverse[k * panel_width + lane] =
        k < width && lane < width ? conjugate(block[k * stride + lane]) * sign : T{};
  }
  if (threadIdx.x < width) bounds[lane] = f.records[own.first + first + lane].bound;
  __syncthreads();
  if (i >= own.size()) return;

#pragma unroll 1
  for (int j = 0; j < width; j += at_once) {
    T sums[at_once] = {};
#pragma unroll
    for (int start = 0; start < panel_width; start += chunk) {
      if (start >= width) break;
#pragma unroll
      for (int k = start; k < start + chunk; ++k) {
#pragma unroll
        for (int e = 0; e < at_once; ++e) sums[e] += entries[k] * inverse[k * panel_width + j + e];
      }
    }
#pragma unroll
    for (int e = 0; e < at_once; ++e) {
      if (j + e >= width) break;
      row[(j + e) * stride] = sums[e];
      if (absolute_sum(sums[e]) > bounds[j + e]) f.mark_poor(own.first + first + j + e);
    }
  }
}

/// A warp's 32 × 32 entries of an update, laid out as the tensor cores have them.
template <class T>
struct update_sums {
  using fragment = dense::tensor_fragment;
  static constexpr int count = 32;
  T sums[count];

  __device__ static int row(int e) { return e / 4 % 2 * fragment::height + fragment::row(e % 4); }
  __device__ static int column(int e) { return e / 8 * fragment::width + fragment::col(e % 4); }

  /// Adds four terms. Each factor has its rows together, and `stride` between its terms.
  __device__ void add(const T* left, const T* right, int stride) {
    if constexpr (std::is_same_v<T, double>) {
      double a[4], b[4];
#pragma unroll
      for (int e = 0; e < 4; ++e) {
        a[e] = left[fragment::step() * stride + 8 * e + fragment::line()];
        b[e] = right[fragment::step() * stride + 8 * e + fragment::line()];
      }
#pragma unroll
      for (int e = 0; e < count; e += 4) {
        const int line = e / 4 % 2 * 2;
        fragment::add(sums + e, a[line], a[line + 1], b[e / 8]);
      }
    } else {
#pragma unroll 1
      for (int k = 0; k < fragment::depth; ++k) {
#pragma unroll
        for (int e = 0; e < count; ++e)
          sums[e] += left[k * stride + row(e)] * right[k * stride + column(e)];
      }
    }
  }
};

/// A block takes a tile of the update after `panel`, or of the Schur complement if that is
/// negative. A part has the tile's row in its low half, and its column in its high half.
template <class T>
__global__ void __launch_bounds__(cuda_tuning::update_threads, sizeof(T) <= 8 ? 3 : 2)
    update_kernel(factor_view<T> f, const work_item* items, int panel) {
  constexpr int size = cuda_tuning::update_tile, stride = size + 4;  // for the banks
  constexpr int depth = sizeof(T) <= 8 ? 16 : 8, loads = depth * size / cuda_tuning::update_threads;
  __shared__ shared_array<T, 4 * depth * stride> staged;
  const work_item item = items[blockIdx.x];
  const front own = f.fronts[item.front];
  const front_update update = panel < 0 ? schur_update(own) : update_after(own, panel);
  const auto top = static_cast<vertex>(item.part & 0xffff) * size,
             left = static_cast<vertex>(item.part >> 16) * size;
  const auto side = static_cast<int>(blockIdx.y), thread = static_cast<int>(threadIdx.x);
  const int line = thread % size, first_term = thread / size;
  const std::int64_t factor_stride = own.size();

  const T* a = f.pivot_column(side, own, update.first_pivot + first_term) + update.first_column +
               smaller(top + line, update.rows - 1);
  const T* b = f.pivot_column(f.other(side), own, update.first_pivot + first_term) +
               update.first_column + smaller(left + line, update.columns - 1);
  const part_t<T>* const signs = f.signs + own.first + update.first_pivot;
  T next_a[loads], next_b[loads];
  part_t<T> next_sign = 0;
  const auto fetch = [&](int done) {
#pragma unroll
    for (int e = 0; e < loads; ++e) {
      const bool is_there = done + first_term + 2 * e < update.depth;
      next_a[e] = is_there ? a[factor_stride * 2 * e] : T{};
      next_b[e] = is_there ? b[factor_stride * 2 * e] : T{};
    }
    next_sign = signs[smaller(done + lane_id() % depth, update.depth - 1)];
    a += depth * factor_stride;
    b += depth * factor_stride;
  };
  fetch(0);

  const int warp = thread / warp_size, warp_top = warp % 2 * 32, warp_left = warp / 2 * 32;
  const vertex i = top + warp_top, j = left + warp_left;
  const bool has_work = i < update.rows && j < update.columns && i >= j;
  T* const corner = f.column(side, own, update.first_column + left) + update.first_column + i;
  const std::int64_t c_stride = f.stride(own, update.first_column + left);
  update_sums<T> c;
  const auto is_inside = [&](int e) {
    return i + c.row(e) < update.rows && j + c.column(e) < update.columns &&
           i + c.row(e) >= j + c.column(e);
  };
#pragma unroll
  for (int e = 0; e < c.count; ++e)
    c.sums[e] = is_inside(e) ? corner[(warp_left + c.column(e)) * c_stride + c.row(e)] : T{};

#pragma unroll 1
  for (int done = 0, buffer = 0; done < update.depth; done += depth, buffer ^= 2 * depth * stride) {
    T *const staged_a = &staged[buffer], *const staged_b = staged_a + depth * stride;
    const unsigned negative = __ballot_sync(all_lanes, next_sign < 0) >> first_term;
#pragma unroll
    for (int e = 0; e < loads; ++e) {
      staged_a[(first_term + 2 * e) * stride + line] = next_a[e];
      staged_b[(first_term + 2 * e) * stride + line] =
          conjugate((negative >> 2 * e & 1) != 0 ? next_b[e] : -next_b[e]);
    }
    __syncthreads();
    if (done + depth < update.depth) fetch(done + depth);
    if (!has_work) continue;
#pragma unroll
    for (int k = 0; k < depth; k += 4)
      c.add(staged_a + k * stride + warp_top, staged_b + k * stride + warp_left, stride);
  }
#pragma unroll
  for (int e = 0; e < c.count; ++e) {
    if (is_inside(e)) corner[(warp_left + c.column(e)) * c_stride + c.row(e)] = c.sums[e];
  }
}

}  // namespace kernels::impl::direct
