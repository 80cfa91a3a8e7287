// The numeric phase of a sparse product on a GPU, for a tidy B. A team sums one row of C, or one
// window of a long row, in shared memory. It takes the steps in order and a step's entries side by
// side, so sums need no atomics and repeat to the bit.
#pragma once

#include <cstdint>
#include <type_traits>

#include "core/parallel/team_cuda.cuh"
#include "sparse/spgemm/windows_cuda.cuh"

namespace kernels::impl::spgemm {

namespace cuda_tuning {
inline constexpr int largest_summing_team = 256;
inline constexpr int steps_prefetched = 16;
/// So that no prefetch leaves the array.
inline constexpr int spare_positions = (steps_prefetched + 8) * largest_summing_team;
}  // namespace cuda_tuning

template <class Index, class Offset>
struct summing_tasks {
  std::int64_t count;
  const Index* rows;              ///< whole rows, or else
  const product_window* windows;  ///< windows of `room` entries
  int room, team_size = 0;
  /// Each product's place in its window, in the order of summation, and each task's first product.
  std::uint16_t* positions = nullptr;
  const std::int64_t* first_products = nullptr;
};

/// What a step, or what is left of it, adds to a window.
template <class T, class Offset>
struct alignas(16) staged_step {
  T multiple;
  Offset first;
  int length;
};

template <class T, class Index, class Offset>
KERNELS_HOST_DEVICE int summing_bytes(int team_size, int room, bool searches) {
  const int bytes = (team_size + 1) * int{sizeof(staged_step<T, Offset>)} +
                    (room + 1) / 2 * 2 * int{sizeof(T)} +
                    (searches ? room * int{sizeof(Index)} : 0);
  return (bytes + 15) / 16 * 16 | 16;  // an odd multiple, so that teams start in different banks
}

/// With `Searches` it looks each product's column up in C's row, and records the positions if there
/// is room for them. Otherwise it reads them.
template <bool WholeBlock, bool Searches, class T, class Index, class Offset>
__global__ void __launch_bounds__(WholeBlock ? cuda_tuning::largest_summing_team
                                             : impl::cuda_tuning::small_teams_block_threads)
    sum_products_kernel(factor_patterns<Index, Offset> factors, factor_values<T> values,
                        raw_pattern<Index, Offset> c, T* c_values,
                        summing_tasks<Index, Offset> tasks) {
  using count_type = std::make_unsigned_t<Offset>;
  using step_type = staged_step<T, Offset>;
  constexpr int in_flight =
      WholeBlock && !Searches ? 8 : 4;  // more would cost the others occupancy
  const thread_team team(tasks.team_size, WholeBlock);
  auto* const steps = reinterpret_cast<step_type*>(
      team.shared(summing_bytes<T, Index, Offset>(team.size, tasks.room, Searches)));
  T* const sums = reinterpret_cast<T*>(steps + team.size + 1);
  auto* const columns = reinterpret_cast<Index*>(sums + (tasks.room + 1) / 2 * 2);

  // Blocks take the longest rows first. A team without a task shadows the last, and adds nothing.
  const std::int64_t task =
      WholeBlock ? tasks.count - 1 - team.index() : smaller(team.index(), tasks.count - 1);
  const bool is_window = WholeBlock && tasks.windows != nullptr;
  const Index row = is_window ? static_cast<Index>(tasks.windows[task].row) : tasks.rows[task];
  const Offset first_entry =
      c.offsets[row] +
      (is_window ? static_cast<Offset>(tasks.windows[task].index * tasks.room) : 0);
  int width = static_cast<int>(smaller<Offset>(c.offsets[row + 1] - first_entry, tasks.room));
  count_type step = is_window ? static_cast<count_type>(tasks.windows[task].first_step) : 0;
  auto end_step =
      static_cast<count_type>(is_window ? tasks.windows[task].end_step : factors.steps(row));
  if (team.index() >= tasks.count) width = 0, end_step = 0;
  std::uint16_t* positions =
      tasks.positions == nullptr ? nullptr : tasks.positions + tasks.first_products[task];

  for (int i = team.rank; i < width; i += team.size) {
    sums[i] = T{};
    if constexpr (Searches) columns[i] = load_once(c.columns + first_entry + i);
  }
  if (team.rank == 0) steps[team.size] = {};
  bool has_stored = false;
  const auto store = [&] {
    T* const entries = c_values + first_entry;
    for (int i = team.rank; i < width; i += team.size)
      entries[i] = has_stored ? entries[i] + sums[i] : sums[i];
  };

  for (int terms = 0; team.any_goes_on(step < end_step); step += team.size) {
    if (step < end_step && terms > most_plain_terms - team.size) {
      store();
      for (int i = team.rank; i < width; i += team.size) sums[i] = T{};
      has_stored = true;
      terms = 0;
    }

    step_type own{};
    if (step + team.rank < end_step) {
      const count_type own_step = step + team.rank;
      const Offset* const range = factors.b.offsets + factors.taken_row(row, own_step);
      own.multiple = values.multiple(factors, row, own_step);
      Offset begin = range[0], end = range[1];
      if (is_window) {
        const Index* const taken = factors.b.columns + begin;
        const std::int64_t length = end - begin;
        if (first_entry + width < c.offsets[row + 1])
          end = begin +
                static_cast<Offset>(first_at_least(taken, length, c.columns[first_entry + width]));
        if (first_entry > c.offsets[row])
          begin += static_cast<Offset>(first_at_least(taken, end - begin, c.columns[first_entry]));
      }
      own.length = static_cast<int>(end - begin);
      own.first = own.length > 0 ? begin : 0;
    }
    // Steps without entries go last.
    const counts_before<int> staged = count_in_team(team, own.length > 0);
    steps[own.length > 0 ? staged.before : staged.total + team.rank - staged.before] = own;
    terms += staged.total;
    team.sync();

    // Idle lanes load as well, from a valid place: that lets all the loads be in flight at once.
    for (int current = 0, done = 0; team.any_goes_on(current < staged.total);) {
      T multiple[in_flight], value[in_flight];
      std::conditional_t<Searches, Index, int> key[in_flight];
      int length[in_flight];
      int products = 0;
      if constexpr (!Searches)
        prefetch_to_l2(positions +
                       (cuda_tuning::steps_prefetched * team.size + team.rank * in_flight));
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        const step_type next = steps[current];
        const int left = next.length - done;
        length[i] = smaller(left, team.size);
        const int lane = team.rank < left ? team.rank : 0;
        const Offset k = next.first + done + lane;
        multiple[i] = next.multiple;
        value[i] = conjugate_if(values.conjugates_b, load_cached(values.b + k));
        if constexpr (Searches) {
          key[i] = load_cached(factors.b.columns + k);
        } else {
          key[i] = load_cached(positions + products + lane);
          products += length[i];
        }
        done = left > team.size ? done + team.size : 0;
        current += left > 0 && done == 0 ? 1 : 0;
      }
      int place[in_flight] = {};
      if constexpr (Searches) {
        for (int span = width; span > 1; span -= span / 2) {
#pragma unroll
          for (int i = 0; i < in_flight; ++i)
            place[i] += columns[place[i] + span / 2] <= key[i] ? span / 2 : 0;
        }
      }
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if constexpr (Searches) {
          if (positions != nullptr && team.rank < length[i])
            positions[products + team.rank] = static_cast<std::uint16_t>(place[i]);
          products += length[i];
        } else {
          place[i] = key[i];
        }
        if (team.rank < length[i]) sums[place[i]] += multiple[i] * value[i];
        team.sync();
      }
      if (!Searches || positions != nullptr) positions += products;
    }
  }
  store();
}

}  // namespace kernels::impl::spgemm
