// Batches on a GPU. A block brings a run of members into shared memory, where a thread or a part of
// a warp works on each. Members that do not fit are worked on where they lie.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "core/parallel/bundle_cuda.cuh"
#include "core/parallel/launch_cuda.cuh"
#include "dense/batched/routines.hpp"
#include "dense/tiles/staging_cuda.cuh"

namespace kernels::impl::dense {

namespace cuda_tuning {
inline constexpr int batch_threads = 128;
inline constexpr int usual_batch_bytes = 12 << 10;
/// What a block gets without asking.
inline constexpr int most_batch_bytes = 48 << 10;
inline constexpr int largest_order_for_one_thread = 8;
}  // namespace cuda_tuning

/// Neighbouring lanes as a team (tile.hpp). All teams of a warp take the same path.
struct lane_team {
  int rank, size;

  __device__ explicit lane_team(int lanes) : rank(lane_id() & (lanes - 1)), size(lanes) {}
  __device__ void sync() const {
    if (size > 1) __syncwarp();
  }
  __device__ bool go_on(bool has_work) {
    if (!has_work) rank = 1 << 30;
    return has_work || size > 1;
  }
};

/// One member of an operand in shared memory. Odd strides keep a warp's accesses in separate banks.
struct member_layout {
  std::int64_t col_stride, elements;

  template <class T>
  member_layout(const tile<T>& a, int team_size)
      : col_stride(team_size == 1 ? a.rows : a.rows | 1), elements((col_stride * a.cols) | 1) {}
};

template <class T>
struct staged_operand {
  using value_type = std::remove_const_t<T>;

  /// Takes its room from `used_bytes` on.
  staged_operand(const batch_operand<T>& given, member_layout layout, int members, int threads,
                 int& used_bytes)
      : rows(static_cast<int>(given.first.rows)),
        cols(static_cast<int>(given.first.cols)),
        col_stride(static_cast<int>(layout.col_stride)),
        elements(static_cast<int>(layout.elements)),
        offset(used_bytes),
        is_read(given.is_read),
        moves(given.first.data, {rows, given.first.row_stride, 1},
              {cols, given.first.col_stride, col_stride}, {members, given.member_stride, elements},
              threads) {
    used_bytes +=
        static_cast<int>(divide_up(std::int64_t{members} * elements * sizeof(T), 16)) * 16;
  }

  __device__ value_type* data() const {
    return reinterpret_cast<value_type*>(shared_bytes() + offset);
  }
  __device__ tile<T, int> member(int k) const {
    return {data() + k * elements, rows, cols, 1, col_stride};
  }
  __device__ void load(std::int64_t first, int count) const {
    if (is_read) moves.load(data(), first, count);
  }
  __device__ void store(std::int64_t first, int count) const { moves.store(data(), first, count); }

  int rows, cols, col_stride, elements, offset;
  bool is_read;
  staging<T> moves;
};

/// A team past the end of the batch may share its warp with one that is not. It then keeps step,
/// but has no work.
template <class Routine, class Operands>
__global__ void __launch_bounds__(cuda_tuning::batch_threads)
    staged_batch_kernel(batch_run run, int team_shift, Routine routine, Operands operands) {
  // Knowing this, the compiler sees that a warp stays together, and leaves out code for parting.
  if constexpr (requires { Routine::team_size; }) team_shift = 31 - __clz(Routine::team_size);
  const auto members = static_cast<int>(blockDim.x >> team_shift);
  const std::int64_t first = std::int64_t{blockIdx.x} * members;
  const auto count = static_cast<int>(smaller<std::int64_t>(members, run.count - first));
  operands.apply([&](const auto&... x) { (x.load(first, count), ...); });
  await_staged();
  const auto mine = static_cast<int>(threadIdx.x >> team_shift);
  lane_team team(1 << team_shift);
  if (team.go_on(mine < count)) {
    const member_status status =
        operands.apply([&](const auto&... x) { return routine(team, x.member(mine)...); });
    if (team.rank == 0 && run.status.data != nullptr) run.status[first + mine] = status;
  }
  __syncthreads();
  operands.apply([&](const auto&... x) { (x.store(first, count), ...); });
}

template <class Routine, class Operands>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    large_batch_kernel(batch_run run, int team_shift, Routine routine, Operands operands) {
  const std::int64_t k = global_thread() >> team_shift;
  if (k >= run.count) return;
  const lane_team team(1 << team_shift);
  const member_status status =
      operands.apply([&](const auto&... x) { return routine(team, x.member(k)...); });
  if (team.rank == 0 && run.status.data != nullptr) run.status[k] = status;
}

/// Returns false if the members of one warp do not fit into shared memory.
template <class Routine, class... T>
bool run_staged(const cuda_exec& exec, const char* label, batch_run run, int team_size,
                const Routine& routine, const batch_operand<T>&... operands) {
  using namespace cuda_tuning;
  if ((... || (std::max(operands.first.rows, operands.first.cols) > most_batch_bytes)))
    return false;
  constexpr std::int64_t padding = 16 * sizeof...(T);
  const std::int64_t warp_bytes =
      warp_size / team_size *
      (... + (member_layout(operands.first, team_size).elements * std::int64_t{sizeof(T)}));
  if (warp_bytes + padding > most_batch_bytes) return false;
  const int threads =
      warp_size * static_cast<int>(std::clamp<std::int64_t>(usual_batch_bytes / warp_bytes, 1,
                                                            batch_threads / warp_size));
  const int members = threads / team_size;
  int bytes = 0;
  const bundle_of<staged_operand<T>...> staged{
      {{operands, member_layout(operands.first, team_size), members, threads, bytes}}...};
  launch(exec, label, staged_batch_kernel<Routine, bundle_of<staged_operand<T>...>>,
         launch_shape{divide_up(run.count, members), threads, static_cast<std::size_t>(bytes)}, run,
         std::countr_zero(static_cast<unsigned>(team_size)), routine, staged);
  return true;
}

template <class Routine, class... T>
void run_in_place(const cuda_exec& exec, const char* label, batch_run run, int team_size,
                  const Routine& routine, const batch_operand<T>&... operands) {
  launch(exec, label, large_batch_kernel<Routine, bundle_of<batch_operand<T>...>>,
         blocks_for_threads(run.count * team_size), run,
         std::countr_zero(static_cast<unsigned>(team_size)), routine, bundled(operands...));
}

template <class Routine, class... T>
void run_batch(const cuda_exec& exec, const char* label, batch_run run, const Routine& routine,
               const batch_operand<T>&... operands) {
  constexpr int largest_team = requires { Routine::team_size; } ? 1 : warp_size;
  const std::int64_t order = std::max({operands.first.rows...});
  // Work on a triangle leaves half the rows idle, so there a lane takes two.
  const std::int64_t lanes = requires { Routine::works_on_all_rows; } ? order : divide_up(order, 2);
  const auto wanted = static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::min<std::int64_t>(lanes, largest_team))));
  for (int size = order <= cuda_tuning::largest_order_for_one_thread ? 1 : wanted;
       size <= largest_team; size *= 2) {
    if (run_staged(exec, label, run, size, routine, operands...)) return;
  }
  run_in_place(exec, label, run, largest_team, routine, operands...);
}

}  // namespace kernels::impl::dense
