// Cuts the rows of C that are too long for shared memory into windows, and finds each one's steps.
#pragma once

#include <cstdint>

#include "sparse/spgemm/factors.hpp"

namespace kernels::impl::spgemm {

namespace cuda_tuning {
/// A row's windows may pass over this many steps for each that reaches one of them.
inline constexpr unsigned long long most_idle_steps = 32;
}  // namespace cuda_tuning

/// Consecutive entries of a row of C.
struct product_window {
  std::int64_t row, index;
  unsigned long long first_step = ~0ULL, end_step = 0;  ///< of those that reach it
  unsigned long long reaching_steps = 0;
};

/// Finds each window's steps, and adds up its `products` unless that is null. A block takes a share
/// of a row's steps.
template <class Index, class Offset>
__global__ void survey_windows_kernel(factor_patterns<Index, Offset> factors,
                                      raw_pattern<Index, Offset> c, int room,
                                      product_window* windows, std::int64_t* products) {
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
      product_window& reached = windows[first_window + window];
      atomicMin(&reached.first_step, step);
      atomicMax(&reached.end_step, step + 1);
      atomicAdd(&reached.reaching_steps, 1);
      if (products != nullptr)
        atomicAdd(reinterpret_cast<unsigned long long*>(products + first_window + window), length);
      k += length;
    }
  }
}

/// The windows of `count` rows, yet to be surveyed. Waits.
template <class Index, class Offset>
vector<product_window, cuda_space> cut_windows(const cuda_exec& exec, raw_pattern<Index, Offset> c,
                                               const Index* rows, std::int64_t count, int room) {
  const auto windows_before = summed<std::int64_t>(
      exec, "spgemm", count,
      [=] KERNELS_ON_BACKEND(std::int64_t i) { return divide_up(row_length(c, rows[i]), room); });
  const segments<std::int64_t> of_rows{count, windows_before.total, windows_before.before.data()};
  return tabulated<product_window>(exec, "spgemm windows", of_rows.entries,
                                   [=] KERNELS_ON_BACKEND(std::int64_t window) {
                                     const std::int64_t i = of_rows.holding(window);
                                     return product_window{rows[i], window - of_rows.offsets[i]};
                                   });
}

/// Where a long row's steps scatter over its windows, each would walk nearly all of them. This
/// returns such rows, and leaves their windows no step. Waits.
template <class Index, class Offset>
vector<Index, cuda_space> take_scattered_rows(const cuda_exec& exec, raw_pattern<Index, Offset> c,
                                              int room, product_window* windows,
                                              std::int64_t count) {
  const char* const label = "spgemm rows";
  const auto first_windows = counted_indices(
      exec, label,
      summed<std::int64_t>(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t first) {
        if (windows[first].index > 0) return false;
        const std::int64_t end = first + divide_up(row_length(c, windows[first].row), room);
        unsigned long long walked = 0, reaching = 0;
        for (std::int64_t w = first; w < end; ++w) {
          walked += windows[w].end_step - windows[w].first_step;
          reaching += windows[w].reaching_steps;
        }
        if (walked <= cuda_tuning::most_idle_steps * reaching) return false;
        for (std::int64_t w = first; w < end; ++w) windows[w].end_step = windows[w].first_step;
        return true;
      }));
  const std::int64_t* const firsts = first_windows.data();
  return tabulated<Index>(
      exec, label, first_windows.size(),
      [=] KERNELS_ON_BACKEND(std::int64_t i) { return windows[firsts[i]].row; });
}

}  // namespace kernels::impl::spgemm
