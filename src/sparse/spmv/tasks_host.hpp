// Cuts a matrix into tasks of equal rows plus entries, by its pattern alone. Packing and products
// use the same tasks on the same threads, so each thread first touches the pages that it will read.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/runtime/tasks.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::spmv {

inline constexpr int host_slice_rows = 8;

namespace host_tuning {
inline constexpr std::int64_t smallest_product_task = 16384;
inline constexpr std::int64_t most_product_tasks = 512;
}  // namespace host_tuning

struct host_task {
  std::int64_t first_row, end_row;
  /// A slice of more than two tasks' work is shared: this task takes the `piece`-th of `pieces`
  /// from each of its rows. With no pieces, it shares none.
  std::int64_t shared_row = 0, piece = 0, pieces = 0;
};

template <class Offset>
class host_tasks {
 public:
  /// An entry may stand for a block of `weight` scalars.
  host_tasks(const Offset* offsets, std::int64_t rows, bool may_share, std::int64_t weight = 1)
      : offsets_(offsets),
        rows_(rows),
        size_(std::max(divide_up(host_tuning::smallest_product_task, weight),
                       divide_up(rows + offsets[rows], host_tuning::most_product_tasks))),
        may_share_(may_share) {}

  std::int64_t count() const { return divide_up(rows_ + offsets_[rows_], size_); }

  /// It has the slices that start within it, and a piece of a shared one within which it starts.
  host_task task(std::int64_t index) const {
    const std::int64_t first = slices_starting_before(index * size_);
    std::int64_t end = slices_starting_before((index + 1) * size_);
    if (end > first && is_shared(end - 1)) --end;
    host_task result{row_of(first), row_of(end)};
    const std::int64_t around = start_of(first) == index * size_ ? first : first - 1;
    if (is_shared(around)) {
      const std::int64_t first_task = divide_up(start_of(around), size_);
      result.shared_row = row_of(around);
      result.piece = index - first_task;
      result.pieces = divide_up(start_of(around + 1), size_) - first_task;
    }
    return result;
  }

  template <class Body>
  void run(const host_exec& exec, const char* label, const Body& body) const {
    run_tasks(exec, label, count(), schedule::even, [&](std::int64_t index) { body(task(index)); });
  }

 private:
  std::int64_t row_of(std::int64_t slice) const { return std::min(slice * host_slice_rows, rows_); }
  std::int64_t start_of(std::int64_t slice) const {
    return row_of(slice) + offsets_[row_of(slice)];
  }
  bool is_shared(std::int64_t slice) const {
    return may_share_ && start_of(slice + 1) - start_of(slice) > 2 * size_;
  }

  std::int64_t slices_starting_before(std::int64_t position) const {
    std::int64_t low = 0;
    for (std::int64_t high = divide_up(rows_, host_slice_rows); low < high;) {
      const std::int64_t middle = (low + high) / 2;
      if (start_of(middle) < position) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }

  const Offset* offsets_;
  std::int64_t rows_, size_;
  bool may_share_;
};

/// Each that has all its rows.
template <class Index, class Offset, class Body>
void for_each_slice(const host_exec& exec, const char* label, const raw_pattern<Index, Offset>& a,
                    const Body& body) {
  host_tasks(a.offsets, a.rows, false).run(exec, label, [&](const host_task& task) {
    for (auto row = task.first_row; row + host_slice_rows <= task.end_row; row += host_slice_rows) {
      body(row / host_slice_rows);
    }
  });
}

template <class Index, class Offset>
std::int64_t entries_in(const raw_pattern<Index, Offset>& a, std::int64_t slice) {
  return a.offsets[(slice + 1) * host_slice_rows] - a.offsets[slice * host_slice_rows];
}

}  // namespace kernels::impl::spmv
