// VᵀW and V·S on the host, for up to 32 columns.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/memory/temporary.hpp"
#include "dense/tiles/panels_host.hpp"

namespace kernels::impl::dense {

namespace host_tuning {
inline constexpr std::int64_t tall_rows_per_task = 2048;
inline constexpr std::int64_t most_partial_products = 256;
}  // namespace host_tuning

template <class T>
void multiply_inner(const host_exec& exec, const char* label, operand<T> v, operand<T> w,
                    const product_result<T>& result) {
  using namespace host_tuning;
  const std::int64_t height =
      std::max(tall_rows_per_task, divide_up(v.rows(), most_partial_products));
  const std::int64_t tasks = divide_up(v.rows(), height);
  const std::int64_t m = v.cols();
  const std::int64_t n = w.cols();
  const temporary<T, host_exec> partial(exec, "partial sums", tasks * m * n);
  run_tasks(exec, label, tasks, schedule::even, [&](std::int64_t task) {
    run_widest(inner_rows<T>{v, w, {partial.data() + task * m * n, m, n, 1, m}}, task * height,
               std::min(v.rows(), (task + 1) * height));
  });
  for (std::int64_t entry = 0; entry < m * n; ++entry) {
    const auto term = [&](std::int64_t task) { return partial.data()[task * m * n + entry]; };
    result.store(entry % m, entry / m, sum_range(term, 0, tasks));
  }
}

template <class T>
void multiply_update(const host_exec& exec, const char* label, operand<T> v, operand<T> s,
                     const product_result<T>& result) {
  constexpr std::int64_t height = host_tuning::tall_rows_per_task;
  run_tasks(exec, label, divide_up(v.rows(), height), schedule::even, [&](std::int64_t task) {
    run_widest(update_rows<T>{v, s, result}, task * height,
               std::min(v.rows(), (task + 1) * height));
  });
}

}  // namespace kernels::impl::dense
