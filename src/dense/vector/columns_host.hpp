#pragma once

#include <algorithm>
#include <cstdint>

#include "core/memory/temporary.hpp"
#include "core/parallel/launch_host.hpp"
#include "dense/vector/column_operands.hpp"

namespace kernels::impl::dense {

namespace host_tuning {
/// A patch of a row-major matrix, which stays in the first cache while its columns are walked.
inline constexpr std::int64_t patch_columns = 64;
inline constexpr std::int64_t patch_elements = 2048;
}  // namespace host_tuning

template <class Term, class Output, class... Inputs>
void assign_columns(const host_exec& exec, const char* label, traversal order, const Output& output,
                    const Inputs&... inputs) {
  using namespace host_tuning;
  using impl::host_tuning::elements_per_task;
  if (order.rows == 0 || order.cols == 0) return;
  const std::int64_t height = order.by_rows ? patch_elements / std::min(order.cols, patch_columns)
                                            : std::min(order.rows, elements_per_task);
  const std::int64_t width = order.by_rows ? patch_columns : elements_per_task / height;
  const std::int64_t down = divide_up(order.rows, height);
  const std::int64_t across = divide_up(order.cols, width);
  run_tasks(exec, label, down * across, schedule::even, [&](std::int64_t task) {
    const std::int64_t top = (order.by_rows ? task / across : task % down) * height;
    const std::int64_t left = (order.by_rows ? task % across : task / down) * width;
    const std::int64_t bottom = std::min(order.rows, top + height);
    for (std::int64_t j = left; j < std::min(order.cols, left + width); ++j) {
      const Term term{column_of(inputs, j)...};
      const auto column = column_of(output, j);
#pragma omp simd  // an output is an input itself, or apart from it
      for (std::int64_t i = top; i < bottom; ++i) store(column, i, term(i));
    }
  });
}

template <class Term, class Output, class... Inputs>
void reduce_columns(const host_exec& exec, const char* label, std::int64_t rows, std::int64_t cols,
                    const Output& output, const Inputs&... inputs) {
  using sum = sum_of<Term>;
  const std::int64_t height = terms_per_task(rows);
  const std::int64_t down = divide_up(rows, height);
  const auto sum_part = [&](std::int64_t part, std::int64_t j) {
    return sum_range(Term{column_of(inputs, j)...}, part * height,
                     std::min(rows, (part + 1) * height));
  };
  if (down <= 1) {
    const std::int64_t width = divide_up(height, rows + 1);
    return run_tasks(exec, label, divide_up(cols, width), schedule::even, [&](std::int64_t task) {
      for (std::int64_t j = task * width; j < std::min(cols, (task + 1) * width); ++j) {
        output.store(j, sum_part(0, j));
      }
    });
  }
  sum for_one_column[impl::host_tuning::most_partial_sums];
  const temporary<sum, host_exec> for_several(exec, "partial sums", cols > 1 ? down * cols : 0);
  sum* const partial = cols > 1 ? for_several.data() : for_one_column;
  // Neighbouring tasks take the same rows, which row-major columns share their cache lines in.
  run_tasks(exec, label, down * cols, schedule::even,
            [&](std::int64_t task) { partial[task] = sum_part(task / cols, task % cols); });
  for (std::int64_t j = 0; j < cols; ++j) {
    output.store(j,
                 sum_range([&](std::int64_t part) { return partial[part * cols + j]; }, 0, down));
  }
}

template <class Term, class Output, class... Inputs>
void reduce_columns(const host_exec& exec, const char* label, traversal order, const Output& output,
                    const Inputs&... inputs) {
  reduce_columns<Term>(exec, label, order.rows, order.cols, output, inputs...);
}

}  // namespace kernels::impl::dense
