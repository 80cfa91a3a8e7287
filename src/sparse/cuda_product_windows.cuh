// Cuts the rows of C that are too long for shared memory into windows, and finds each one's steps.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "sparse/merge.hpp"
#include "sparse/spgemm_factors.hpp"

namespace kernels::impl {

namespace cuda_tuning {
/// A window gets a list of its steps if it would pass over this many for each that reaches it.
inline constexpr unsigned long long least_idle_steps = 32;
}  // namespace cuda_tuning

/// Consecutive entries of a row of C.
struct product_window {
  std::int64_t row, index;
  /// The steps that may reach it; or, if it is listed, the part of the list with those that do.
  unsigned long long first_step = ~0ULL, end_step = 0;
  unsigned long long reaching_steps = 0;
  bool is_listed = false;

  KERNELS_HOST_DEVICE bool is_mostly_idle() const {
    return end_step - first_step > cuda_tuning::least_idle_steps * reaching_steps;
  }
};

/// Calls visit(window, step, products) wherever a step reaches a window. A block takes a share of a
/// row's steps.
template <class Index, class Offset, class Visit>
__global__ void for_each_reach_kernel(factor_patterns<Index, Offset> factors,
                                      raw_pattern<Index, Offset> c, int room,
                                      const product_window* windows, Visit visit) {
  const auto row = static_cast<Index>(windows[blockIdx.x].row);
  const std::int64_t share = windows[blockIdx.x].index;
  const std::int64_t first_window = blockIdx.x - share;
  const std::int64_t count = divide_up(row_length(c, row), room);
  const Index* const columns = c.columns + c.offsets[row];
  const std::int64_t steps = factors.steps(row), steps_each = divide_up(steps, count);
  const std::int64_t end_step = smaller(steps, (share + 1) * steps_each);
  for (std::int64_t step = share * steps_each + threadIdx.x; step < end_step; step += blockDim.x) {
    const Index taken = factors.taken_row(row, step);
    for (std::int64_t k = factors.b.offsets[taken], end = factors.b.offsets[taken + 1]; k < end;) {
      std::int64_t window = 0;
      for (std::int64_t span = count; span > 1; span -= span / 2) {
        if (columns[(window + span / 2) * room] <= factors.b.columns[k]) window += span / 2;
      }
      const std::int64_t length =
          window + 1 == count
              ? end - k
              : first_at_least(factors.b.columns + k, end - k, columns[(window + 1) * room]);
      visit(first_window + window, static_cast<unsigned long long>(step), length);
      k += length;
    }
  }
}

struct survey_reach {
  product_window* windows;
  std::int64_t* products;

  __device__ void operator()(std::int64_t window, unsigned long long step,
                             std::int64_t length) const {
    atomicMin(&windows[window].first_step, step);
    atomicMax(&windows[window].end_step, step + 1);
    atomicAdd(&windows[window].reaching_steps, 1);
    if (products != nullptr)
      atomicAdd(reinterpret_cast<unsigned long long*>(products + window), length);
  }
};

template <class Index>
struct list_reach {
  const product_window* windows;
  unsigned long long* count;
  Index *window_list, *step_list;

  __device__ void operator()(std::int64_t window, unsigned long long step,
                             std::int64_t /*length*/) const {
    if (!windows[window].is_mostly_idle()) return;
    const unsigned long long place = atomicAdd(count, 1);
    window_list[place] = static_cast<Index>(window);
    step_list[place] = static_cast<Index>(step);
  }
};

/// The windows of `count` rows, yet to be surveyed. Waits.
template <class Index, class Offset>
vector<product_window, cuda_space> cut_windows(const cuda_exec& exec, raw_pattern<Index, Offset> c,
                                               const Index* rows, std::int64_t count, int room) {
  const auto windows_before = summed<std::int64_t>(
      exec, "spgemm", count,
      [=] KERNELS_LAMBDA(std::int64_t i) { return divide_up(row_length(c, rows[i]), room); });
  const segments<std::int64_t> of_rows{count, windows_before.total, windows_before.before.data()};
  return tabulated<product_window>(exec, "spgemm windows", of_rows.entries,
                                   [=] KERNELS_LAMBDA(std::int64_t window) {
                                     const std::int64_t i = of_rows.holding(window);
                                     return product_window{rows[i], window - of_rows.offsets[i]};
                                   });
}

/// Where a long row's steps scatter over its windows, each would walk nearly all of them. This
/// lists the steps of such windows, unless that takes more than `most_bytes`. Waits.
template <class Index, class Offset>
vector<Index, cuda_space> list_scattered_steps(const cuda_exec& exec,
                                               factor_patterns<Index, Offset> factors,
                                               raw_pattern<Index, Offset> c, int room,
                                               product_window* windows, std::int64_t count,
                                               std::int64_t most_bytes) {
  const char* const label = "spgemm steps";
  constexpr std::int64_t bytes_while_sorting = 6 * sizeof(Index) + 3 * sizeof(Offset);
  const std::int64_t total =
      reduce(exec, label, count, terms_of<std::int64_t>([=] KERNELS_LAMBDA(std::int64_t w) {
               return static_cast<std::int64_t>(
                   windows[w].is_mostly_idle() ? windows[w].reaching_steps : 0);
             }));
  if (total == 0 || total > most_bytes / bytes_while_sorting ||
      larger(total, factors.a.nnz) >= std::numeric_limits<Index>::max()) {
    return {};
  }

  vector<Index, cuda_space> window_list, step_list;
  vector<unsigned long long, cuda_space> listed(exec, label, 1);
  const list_reach<Index> append{windows, listed.data(), make_room(exec, window_list, label, total),
                                 make_room(exec, step_list, label, total)};
  launch(exec, label, for_each_reach_kernel<Index, Offset, list_reach<Index>>, count, factors, c,
         room, windows, append);
  auto sorted = pattern_merger<device_space, Index, Offset>::merge(
      exec, label, count, factors.a.nnz + 1, {total, window_list.data(), step_list.data()});
  const Offset* const starts = sorted.offsets.data();
  for_each(exec, label, count, [=] KERNELS_LAMBDA(std::int64_t w) {
    if (starts[w] == starts[w + 1]) return;
    windows[w].first_step = static_cast<unsigned long long>(starts[w]);
    windows[w].end_step = static_cast<unsigned long long>(starts[w + 1]);
    windows[w].is_listed = true;
  });
  return std::move(sorted.columns);
}

}  // namespace kernels::impl
