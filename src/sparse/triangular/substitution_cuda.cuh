// Forward and backward substitution on a GPU, in one launch. Each lane waits for the entries of x
// that it needs: in shared memory if its own block solves them, which is several times as quick,
// and otherwise in global memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/parallel/team_cuda.cuh"
#include "sparse/triangular/renumber.hpp"
#include "sparse/triangular/row_schedule_cuda.cuh"
#include "sparse/triangular/substitution_rows.hpp"

namespace kernels::impl::triangular {

namespace cuda_tuning {
inline constexpr int awaited_per_lane = 4;
inline constexpr int chunk_warps = 16;
inline constexpr std::int64_t least_range_rows = 1024;
// Microseconds on an H100: for a wait in shared and in global memory, and to load a slice.
inline constexpr double near_wait = 0.2, far_wait = 1.2, slice_load = 2;
}  // namespace cuda_tuning

template <class Index, class Offset>
struct substitution_layout {
  raw_pattern<Index, Offset> strict;  ///< with turns for rows and columns
  const Index *rows, *slice_starts, *chunk_starts;
  slice_shape shape;
  int chunk_rows;
};

/// `solved` has two copies of x in the order of the turns. Launches take them in turn, and each
/// blanks the other for the next.
template <class T, class Index, class Offset>
__global__ void __launch_bounds__(cuda_tuning::chunk_warps* warp_size)
    substitute_kernel(substitution_layout<Index, Offset> a, const T* values,
                      substitution_operands<T> given, T* solved, unsigned long long* tickets) {
  constexpr int in_flight = cuda_tuning::awaited_per_lane;
  const thread_team block(static_cast<int>(blockDim.x), true);
  T* const near = reinterpret_cast<T*>(block.shared(0));
  for (int i = block.rank; i < a.chunk_rows; i += block.size) unpublish(near + i);
  const unsigned long long ticket = take_ticket(tickets);
  const unsigned long long earlier_launches = ticket / gridDim.x;
  const auto chunk = static_cast<Index>(ticket - earlier_launches * gridDim.x);
  T* const far = solved + (earlier_launches % 2 == 0 ? 0 : a.strict.rows);
  T* const next_far = solved + (earlier_launches % 2 == 0 ? a.strict.rows : 0);
  const Index first_near = chunk * a.chunk_rows;

  const std::int64_t end_slice = load_cached(a.chunk_starts + chunk + 1);
  for (std::int64_t slice = load_cached(a.chunk_starts + chunk) + block.rank / warp_size;
       slice < end_slice; slice += block.size / warp_size) {
    const Index first_turn = load_cached(a.slice_starts + slice);
    const auto count = static_cast<int>(load_cached(a.slice_starts + slice + 1) - first_turn);
    const int lane_bits =
        count == 1 && row_length(a.strict, first_turn) > a.shape.long_row ? 5 : a.shape.lane_bits;
    const int lanes = 1 << lane_bits, rank = lane_id() & (lanes - 1);
    const bool has_row = lane_id() >> lane_bits < count;
    const Index turn = first_turn + (has_row ? lane_id() >> lane_bits : 0);
    const Index row = load_cached(a.rows + turn);
    std::int64_t k = std::int64_t{load_cached(a.strict.offsets + turn)} + rank;
    const std::int64_t end = has_row ? load_cached(a.strict.offsets + turn + 1) : 0;
    const auto operands = given.of_row(row);

    T sum{}, earlier_chunks{};
    for (int terms = 0; k < end; k += in_flight << lane_bits, terms += in_flight) {
      if (terms >= terms_per_chunk) earlier_chunks += sum, sum = T{}, terms = 0;
      T value[in_flight];
      const T* awaited[in_flight];
      published<T> x[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const std::int64_t entry = k + (i << lane_bits) < end ? k + (i << lane_bits) : k;
        const Index column = load_cached(a.strict.columns + entry);
        value[i] = load_cached(values + entry);
        awaited[i] = column >= first_near ? near + (column - first_near) : far + column;
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (k + (i << lane_bits) < end) x[i].load(awaited[i]);
      }
      for (bool waits = true; waits;) {
        bool is_missing[in_flight];
        waits = false;
#pragma unroll
        for (int i = 0; i < in_flight; ++i) waits |= is_missing[i] = x[i].is_missing();
#pragma unroll
        for (int i = 0; i < in_flight; ++i) {
          if (is_missing[i]) x[i].load(awaited[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (k + (i << lane_bits) < end) sum += value[i] * x[i].value();
      }
    }
    sum += earlier_chunks;
    __syncwarp();
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      sum += shuffle_words(
          sum, [=](unsigned word) { return __shfl_xor_sync(all_lanes, word, distance); });
    }
    if (!has_row || rank != 0) continue;
    const T result = given.solved(operands, sum);
    publish(near + (turn - first_near), result);
    publish(far + turn, result);
    unpublish(next_far + turn);
    given.x[row] = result;
    given.check(row, operands);
  }
}

/// The rows by chunks of `chunk_rows` consecutive ones, and within those by level.
template <class Index, class Offset>
vector<Index, cuda_space> order_by_ranges(const cuda_exec& exec, const char* label,
                                          const row_levels<cuda_exec, Index, Offset>& levels,
                                          triangle half, std::int64_t chunk_rows) {
  const std::int64_t n = levels.of_row.size();
  const Index* const by_level = levels.rows.columns.data();
  const auto chunks = tabulated<Index>(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return (half == triangle::lower ? by_level[i] : n - 1 - by_level[i]) / chunk_rows;
  });
  return gathered(exec, label, n, by_level,
                  grouped<Offset>(exec, label, chunks, divide_up(n, chunk_rows)).columns.data());
}

/// A row's sum depends on neither the chunks nor their order, so those may follow the instance.
template <class T, class Index, class Offset>
class cuda_substitution {
 public:
  /// It renumbers `strict`, and then borrows it.
  cuda_substitution(const cuda_exec& exec, const char* label,
                    derived_pattern<cuda_exec, Index, Offset>& strict, precedence<Index> order,
                    const row_levels<cuda_exec, Index, Offset>& levels)
      : label_(label),
        shape_(slice_shape::with_lanes(
            divide_up(strict.raw.nnz,
                      cuda_tuning::awaited_per_lane * std::max<std::int64_t>(strict.raw.rows, 1)),
            4 * cuda_tuning::awaited_per_lane)),
        solved_(exec, without_initializing, label, 2 * strict.raw.rows),
        tickets_(exec, label, 1) {
    if (order.colors != nullptr || !chunk_by_ranges(exec, strict.raw, order.half, levels)) {
      chunk_rows_ = cuda_tuning::chunk_warps * shape_.rows();
      slices_ = cut_slices(exec, label, strict.raw, copy_to<cuda_space>(exec, levels.rows.columns),
                           levels.of_row.data(), shape_, chunk_rows_);
    }
    // Each row's nearest entries come last, so that it has dealt with the others when they arrive.
    strict = in_order(exec, label, strict, slices_.rows.data(), order.half == triangle::upper);
    strict_ = strict.raw;
    unpublish_all(exec, label, solved_.data(), solved_.size());
  }

  void solve(const cuda_exec& exec, const T* values, const substitution_operands<T>& given) {
    const substitution_layout<Index, Offset> layout{
        strict_, slices_.rows.data(), slices_.starts.data(), slices_.chunk_starts.data(),
        shape_,  chunk_rows_};
    launch_roomy(exec, label_, substitute_kernel<T, Index, Offset>,
                 launch_shape{slices_.chunks(), cuda_tuning::chunk_warps * warp_size,
                              static_cast<std::size_t>(chunk_rows_) * sizeof(T)},
                 layout, values, given, solved_.data(), tickets_.data());
  }

  std::size_t bytes() const { return slices_.bytes() + bytes_of(solved_, tickets_); }

 private:
  /// A range of consecutive rows keeps most waits within its block. That pays where levels are many
  /// and each is spread over many ranges; returns whether it does.
  bool chunk_by_ranges(const cuda_exec& exec, raw_pattern<Index, Offset> strict, triangle half,
                       const row_levels<cuda_exec, Index, Offset>& levels) {
    using namespace cuda_tuning;
    const auto depth = static_cast<double>(levels.count());
    // Most patterns fail the test below even with the fewest slices, and then need no trial.
    const auto fewest_slices = static_cast<double>(strict.rows) / shape_.rows();
    if (slice_load / chunk_warps * fewest_slices / exec.concurrency() >= far_wait * depth)
      return false;
    chunk_rows_ = static_cast<int>(
        std::clamp<std::int64_t>(divide_up(strict.rows, exec.concurrency()), least_range_rows,
                                 most_shared_bytes(exec) / std::int64_t{sizeof(T)}));
    slices_ =
        cut_slices(exec, label_, strict, order_by_ranges(exec, label_, levels, half, chunk_rows_),
                   levels.of_row.data(), shape_, chunk_rows_);
    const auto runs = static_cast<double>(slices_.runs);
    const double each_run =
        std::max(near_wait, slice_load / chunk_warps * static_cast<double>(slices_.count()) / runs);
    return each_run * std::max(depth, runs / exec.concurrency()) < far_wait * depth;
  }

  const char* label_;
  slice_shape shape_;
  int chunk_rows_ = 0;
  raw_pattern<Index, Offset> strict_{};
  row_slices<Index> slices_;
  vector<T, cuda_space> solved_;
  vector<unsigned long long, cuda_space> tickets_;
};

template <class T, class Index, class Offset>
using exact_substitution = cuda_substitution<T, Index, Offset>;

}  // namespace kernels::impl::triangular
