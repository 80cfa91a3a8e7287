// The substitution on a GPU, in one launch each way. A piece of work is 32 rows of a front, or a
// panel of its columns. It waits for the very values that it needs, from its own front or from
// another. Blocks take their work by ticket, and wait only for earlier tickets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/parallel/await_cuda.cuh"
#include "solve/direct/numeric/front_kernels_cuda.cuh"
#include "solve/direct/numeric/substitution.hpp"
#include "solve/direct/symbolic/schedule.hpp"

namespace kernels::impl::direct {

namespace cuda_tuning {
inline constexpr int solve_warps = 4, solve_threads = solve_warps * warp_size;
inline constexpr int columns_per_warp = panel_width / solve_warps;
}  // namespace cuda_tuning

template <class T, int Count>
struct vector_row {
  T of[Count] = {};

  __device__ static vector_row awaited(const T* vector, std::int64_t row) {
    published<T> parts[Count];
    for (bool is_missing = true; is_missing;) {
      is_missing = false;
#pragma unroll
      for (int c = 0; c < Count; ++c) parts[c].load(vector + row * Count + c);
#pragma unroll
      for (int c = 0; c < Count; ++c) is_missing |= parts[c].is_missing();
    }
    vector_row values;
#pragma unroll
    for (int c = 0; c < Count; ++c) values.of[c] = parts[c].value();
    return values;
  }
  __device__ void publish_to(T* vector, std::int64_t row) const {
#pragma unroll
    for (int c = 0; c < Count; ++c) publish(vector + row * Count + c, of[c]);
  }
  __device__ void add(T factor, const vector_row& other) {
#pragma unroll
    for (int c = 0; c < Count; ++c) of[c] += factor * other.of[c];
  }
  __device__ vector_row operator+(vector_row other) const {
#pragma unroll
    for (int c = 0; c < Count; ++c) other.of[c] += of[c];
    return other;
  }
};

/// In a front of one panel, each piece is one warp's. Otherwise the warps of a block share it.
KERNELS_HOST_DEVICE inline bool is_shared(const front& own) { return own.pivots > panel_width; }

/// A warp's part in its piece: it takes a chunk of columns at `offset`, and then at each `step`.
struct warp_share {
  /// The list has an item for each warp.
  __device__ warp_share(const front* fronts, const work_item* items, unsigned long long* tickets) {
    const int warp = static_cast<int>(threadIdx.x / warp_size);
    const work_item item =
        items[take_ticket(tickets) % gridDim.x * cuda_tuning::solve_warps + warp];
    if (item.front < 0) return;
    own = fronts[item.front];
    first = static_cast<vertex>(item.part);
    offset = is_shared(own) ? warp * cuda_tuning::columns_per_warp : 0;
    step = is_shared(own) ? panel_width : cuda_tuning::columns_per_warp;
  }
  __device__ bool is_idle() const { return step == 0; }

  /// Every warp of the piece gets the sums over all of them, lane by lane.
  template <class Row>
  __device__ Row sum(Row part, shared_array<Row, cuda_tuning::solve_threads>& room) const {
    if (!is_shared(own)) return part;
    room[threadIdx.x] = part;
    __syncthreads();
    Row total = room[lane_id()];
#pragma unroll
    for (int warp = 1; warp < cuda_tuning::solve_warps; ++warp)
      total = total + room[warp * warp_size + lane_id()];
    return total;
  }

  front own;
  vertex first = 0;
  int offset = 0, step = 0;
};

/// A part is the piece's first row.
template <class T, int Count>
__global__ void __launch_bounds__(cuda_tuning::solve_threads)
    forward_kernel(factor_view<T> f, solve_vectors<T> v, const work_item* items,
                   unsigned long long* tickets) {
  using row = vector_row<T, Count>;
  constexpr int chunk = cuda_tuning::columns_per_warp;
  __shared__ shared_array<row, cuda_tuning::solve_threads> room[2];
  const warp_share share(f.fronts, items, tickets);
  if (share.is_idle()) return;
  const front& own = share.own;
  const vertex first = share.first;
  const bool is_panel = first < own.pivots;
  const int lane = lane_id();
  const vertex i = first + lane, columns = is_panel ? first : own.pivots;
  const vertex rows_end = is_panel ? smaller(own.pivots, first + panel_width) : own.size();
  const bool has_row = i < rows_end;

  const T* const entries = f.pivot_column(v.first_side, own, 0) + i;
  const auto load = [&](vertex start, vertex end, T* to) {
#pragma unroll
    for (int e = 0; e < chunk; ++e)
      to[e] = has_row && start + e < end ? load_once(entries + std::int64_t{start + e} * own.size())
                                         : T{};
  };
  T inverse[chunk], next[chunk];
  load(first + share.offset, is_panel ? rows_end : 0, inverse);
  load(share.offset, columns, next);

  row sum;
  const std::int64_t slot = f.slot(own, i);
  if (has_row && share.offset == 0) {
    for (int c = 0; c < Count && is_panel; ++c) sum.of[c] = v.b[slot * Count + c];
    for (std::int64_t k = f.source_starts[slot]; k < f.source_starts[slot + 1]; ++k) {
      const child_row source = f.sources[k];
      sum = sum + row::awaited(v.forward, f.order + f.fronts[source.front].rest_start + source.row);
    }
  }
#pragma unroll 1
  for (vertex j = share.offset; j < columns; j += share.step) {
    T now[chunk];
#pragma unroll
    for (int e = 0; e < chunk; ++e) now[e] = next[e];
    load(j + share.step, columns, next);
    row y;
    if (lane < chunk && j + lane < columns) y = row::awaited(v.forward, own.first + j + lane);
#pragma unroll
    for (int e = 0; e < chunk; ++e) sum.add(-now[e], from_lane(y, e));
  }
  sum = share.sum(sum, room[0]);
  if (is_panel) {
    if (!has_row) sum = {};
    row product;
#pragma unroll 1
    for (int j = share.offset; first + j < rows_end; j += share.step) {
#pragma unroll
      for (int e = 0; e < chunk; ++e) product.add(inverse[e], from_lane(sum, j + e));
      load(first + j + share.step, rows_end, inverse);
    }
    sum = share.sum(product, room[1]);
  }
  if (has_row && share.offset == 0) sum.publish_to(v.forward, slot);
}

/// Lanes hold partial sums for each of a warp's columns. Lane l gets the total of column
/// l / (32 / columns), in a fifth of the shuffles that one sum after another would take.
template <class Row>
__device__ Row totals_of_columns(Row (&sums)[cuda_tuning::columns_per_warp]) {
  const auto from_other = [](const Row& value, int distance) {
    return shuffle_words(value,
                         [=](unsigned word) { return __shfl_xor_sync(all_lanes, word, distance); });
  };
  int distance = warp_size / 2;
#pragma unroll
  for (int half = cuda_tuning::columns_per_warp / 2; half > 0; half /= 2, distance /= 2) {
    const bool is_upper = (lane_id() & distance) != 0;
#pragma unroll
    for (int e = 0; e < half; ++e)
      sums[e] = (is_upper ? sums[e + half] : sums[e]) +
                from_other(is_upper ? sums[e] : sums[e + half], distance);
  }
#pragma unroll
  for (; distance > 0; distance /= 2) sums[0] = sums[0] + from_other(sums[0], distance);
  return sums[0];
}

/// A part is the panel's first column. Rows are taken from the last on, as their x become known.
template <class T, int Count>
__global__ void __launch_bounds__(cuda_tuning::solve_threads)
    backward_kernel(factor_view<T> f, solve_vectors<T> v, const work_item* items,
                    unsigned long long* tickets) {
  using row = vector_row<T, Count>;
  constexpr int chunk = cuda_tuning::columns_per_warp, lanes_per_column = warp_size / chunk;
  __shared__ shared_array<row, cuda_tuning::solve_threads> room;
  const warp_share share(f.fronts, items, tickets);
  if (share.is_idle()) return;
  const front& own = share.own;
  const vertex first = share.first, end = smaller(own.pivots, first + panel_width);
  const int lane = lane_id();
  row* const right_side = &room[is_shared(own) ? 0 : threadIdx.x - lane];

  const auto load = [&](vertex j, vertex i, bool is_there, T* to) {
    const T* const entries = f.pivot_column(f.other(v.first_side), own, j) + i;
#pragma unroll
    for (int e = 0; e < chunk; ++e)
      to[e] = is_there && j + e < end ? conjugate(load_once(entries + std::int64_t{e} * own.size()))
                                      : T{};
  };
  const auto column_of = [&](vertex i) {
    if (i < end || i >= own.size()) return vertex{-1};
    return i < own.pivots ? own.first + i : f.rest_columns[own.rest_start + i - own.pivots];
  };
  const auto written_by_lane = [&](vertex j) {
    return lane % lanes_per_column == 0 ? j + lane / lanes_per_column : end;
  };
  T inverse[chunk], next[chunk];
  load(first + share.offset, first + lane, first + lane < end, inverse);
#pragma unroll 1
  for (vertex j = first + share.offset; j < end; j += share.step) {
    vertex i = end + (own.size() - end - 1) / warp_size * warp_size + lane,
           next_column = column_of(i);
    load(j, i, i >= end && i < own.size(), next);
    const vertex written = written_by_lane(j);
    row z, sums[chunk];
    for (int c = 0; c < Count && written < end; ++c)
      z.of[c] =
          v.forward[std::int64_t{own.first + written} * Count + c] * f.signs[own.first + written];
#pragma unroll 1
    for (; i >= end; i -= warp_size) {
      T now[chunk];
#pragma unroll
      for (int e = 0; e < chunk; ++e) now[e] = next[e];
      const vertex column = next_column;
      next_column = column_of(i - warp_size);
      load(j, i - warp_size, i - warp_size >= end, next);
      row x;
      if (column >= 0) x = row::awaited(v.x, column);
      __syncwarp();
#pragma unroll
      for (int e = 0; e < chunk; ++e) sums[e].add(-now[e], x);
    }
    z = z + totals_of_columns(sums);
    if (written < end) right_side[written - first] = z;
  }
  if (is_shared(own)) __syncthreads();
  __syncwarp();
#pragma unroll 1
  for (vertex j = first + share.offset; j < end; j += share.step) {
    row products[chunk];
    if (first + lane < end) {
#pragma unroll
      for (int e = 0; e < chunk; ++e) products[e].add(inverse[e], right_side[lane]);
    }
    load(j + share.step, first + lane, first + lane < end, inverse);
    const row x = totals_of_columns(products);
    if (written_by_lane(j) < end) x.publish_to(v.x, own.first + written_by_lane(j));
  }
}

/// The work of each warp of both launches, whatever the scalar. The fronts of a level advance
/// together, and no piece waits for another of its block.
class substitution_items {
 public:
  explicit substitution_items(const std::vector<front>& all) : fronts_(all.data()) {
    for (const batch& level : levels_of(all)) {
      const batch sorted = by_falling_pivots(level, all);
      const auto level_start = std::ssize(forward);
      batch active = sorted;
      for (int panel = 0; !active.empty(); ++panel) {
        for (const vertex f : active) add(f, panel * panel_width);
        end_block();
        while (!active.empty() && fronts_[active.back()].panels() == panel + 1) active.pop_back();
      }
      backward.insert(backward.end(), forward.begin() + level_start, forward.end());
      for (const vertex f : sorted) {
        for (vertex i = fronts_[f].pivots; i < fronts_[f].size(); i += warp_size) add(f, i);
      }
      end_block();
    }
    std::ranges::reverse(backward);
  }

  std::vector<work_item> forward, backward;

 private:
  /// Shared pieces come first in a list, so each fills a block.
  void add(vertex f, vertex first) {
    forward.insert(forward.end(), is_shared(fronts_[f]) ? cuda_tuning::solve_warps : 1,
                   {f, static_cast<std::uint32_t>(first)});
  }
  void end_block() {
    while (forward.size() % cuda_tuning::solve_warps != 0) forward.push_back({-1, 0});
  }

  const front* fronts_;
};

template <class T>
class substitution<T, cuda_exec> {
 public:
  substitution(const cuda_exec& exec, const std::vector<front>& fronts)
      : slots_(fronts.empty()
                   ? 0
                   : fronts.back().first + fronts.back().pivots + fronts.back().rest_start),
        tickets_(exec, direct_name, 2) {
    const substitution_items items(fronts);
    forward_ = uploaded(exec, direct_name, items.forward);
    backward_ = uploaded(exec, direct_name, items.backward);
  }

  std::size_t bytes() const { return bytes_of(tickets_, forward_, backward_); }

  template <int Count>
  void run(const cuda_exec& exec, const factor_view<T>& f, const solve_vectors<T>& v) {
    unpublish_all(exec, direct_name, v.forward, slots_ * Count);
    unpublish_all(exec, direct_name, v.x, std::int64_t{f.order} * Count);
    launch(exec, "forward substitution", forward_kernel<T, Count>,
           launch_shape{forward_.size() / cuda_tuning::solve_warps, cuda_tuning::solve_threads}, f,
           v, forward_.data(), tickets_.data());
    launch(exec, "backward substitution", backward_kernel<T, Count>,
           launch_shape{backward_.size() / cuda_tuning::solve_warps, cuda_tuning::solve_threads}, f,
           v, backward_.data(), tickets_.data() + 1);
  }

 private:
  std::int64_t slots_;
  vector<unsigned long long, cuda_space> tickets_;
  vector<work_item, cuda_space> forward_, backward_;
};

}  // namespace kernels::impl::direct
