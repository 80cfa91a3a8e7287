// Visits the rows of a triangle on the host, each after those that it waits for.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "sparse/triangular/levels.hpp"

namespace kernels::impl::triangular {

namespace host_tuning {
/// Level by level, memory is read out of order, which only several threads on wide levels repay.
inline constexpr std::int64_t least_level_rows = 2048, least_level_threads = 4;
inline constexpr std::int64_t level_rows_per_task = 128;
}  // namespace host_tuning

template <class Index, class Offset>
class host_row_schedule {
 public:
  host_row_schedule(const host_exec& exec, precedence<Index> order,
                    const row_levels<host_exec, Index, Offset>& levels)
      : rows_(levels.of_row.size()), half_(order.half), is_colored_(order.colors != nullptr) {
    are_levels_wide_ = rows_ >= host_tuning::least_level_rows * levels.count();
    if (!is_colored_ && !are_levels_wide_) return;
    by_level_ = copy_to<host_space>(exec, levels.rows.columns);
    level_starts_ = copy_to<host_space>(exec, levels.rows.offsets);
  }

  template <class Visit>
  void run(const host_exec& exec, const char* label, const Visit& visit) const {
    const bool shares = are_levels_wide_ &&
                        exec.concurrency() >= (is_colored_ ? 2 : host_tuning::least_level_threads);
    if (!shares) {
      return run_tasks(exec, label, 1, schedule::even, [&](std::int64_t /*task*/) {
        const Visit local = visit;  // nothing that the loop stores can alias a local
        for (std::int64_t turn = 0; turn < rows_; ++turn) {
          local(is_colored_ ? by_level_[turn] : half_ == triangle::lower ? turn : rows_ - 1 - turn);
        }
      });
    }
    constexpr std::int64_t size = host_tuning::level_rows_per_task;
    for (std::int64_t level = 0; level + 1 < level_starts_.size(); ++level) {
      const std::int64_t first = level_starts_[level], end = level_starts_[level + 1];
      run_tasks(exec, label, divide_up(end - first, size), schedule::even, [&](std::int64_t task) {
        const Visit local = visit;
        const std::int64_t stop = std::min(end, first + (task + 1) * size);
        for (std::int64_t turn = first + task * size; turn < stop; ++turn) local(by_level_[turn]);
      });
    }
  }

  std::size_t bytes() const { return bytes_of(by_level_, level_starts_); }

 private:
  std::int64_t rows_;
  triangle half_;
  bool is_colored_, are_levels_wide_;
  vector<Index, host_space> by_level_;
  vector<Offset, host_space> level_starts_;
};

}  // namespace kernels::impl::triangular
