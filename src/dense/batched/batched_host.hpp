// Batches on the host: threads take runs of members.
#pragma once

#include <algorithm>
#include <cstdint>

#include "dense/batched/lu_host.hpp"
#include "dense/batched/routines.hpp"
#include "dense/tiles/panels_host.hpp"

namespace kernels::impl::dense {

namespace host_tuning {
/// Smaller products do not repay packing.
inline constexpr std::int64_t least_packed_products = 200;
}  // namespace host_tuning

/// Calls work(begin, end) for runs of whole groups of members, which have `entries` each.
template <class Work>
void for_each_run(const host_exec& exec, const char* label, std::int64_t count,
                  std::int64_t entries, std::int64_t group, const Work& work) {
  const std::int64_t size =
      group * divide_up(impl::host_tuning::elements_per_task, group * (entries + 1));
  run_tasks(exec, label, divide_up(count, size), schedule::even,
            [&](std::int64_t task) { work(task * size, std::min(count, (task + 1) * size)); });
}

template <class Work>
void for_each_member(const host_exec& exec, const char* label, std::int64_t count,
                     std::int64_t entries, const Work& work) {
  for_each_run(exec, label, count, entries, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) work(k);
  });
}

template <class Routine, class... T>
void run_batch(const host_exec& exec, const char* label, batch_run run, const Routine& routine,
               const batch_operand<T>&... operands) {
  const std::int64_t entries = (... + (operands.first.rows * operands.first.cols));
  for_each_member(exec, label, run.count, entries, [&](std::int64_t k) {
    const member_status status = routine(detail::lone_thread{}, operands.member(k)...);
    if (run.status.data != nullptr) run.status[k] = status;
  });
}

template <class T>
void multiply_batch(const host_exec& exec, const char* label, std::int64_t count,
                    const gemm_routine<T>& product, const batch_operand<const T>& a,
                    const batch_operand<const T>& b, const batch_operand<T>& c) {
  const tile<const T> right = b.first;
  if (right.cols == 1 || std::max(right.rows, right.cols) > most_tall_columns ||
      c.first.rows * right.rows * right.cols < host_tuning::least_packed_products) {
    return run_batch(exec, label, {count, {}}, product, a, b, c);
  }
  for_each_member(exec, label, count, c.first.rows * (right.rows + right.cols),
                  [&](std::int64_t k) {
                    run_widest(update_rows<T>{{a.member(k), product.conjugates_a},
                                              {b.member(k), product.conjugates_b},
                                              {product.alpha, product.beta, c.member(k)}},
                               0, c.first.rows);
                  });
}

/// The number of members has no say, so that one alone has the bits that it has among many.
template <class T>
bool fits_lanes(const tile<T>& a) {
  return std::max(a.rows, a.cols) <= host_tuning::largest_order_in_lanes && has_avx2();
}

template <class T>
void factor_batch(const host_exec& exec, const char* label, batch_run run,
                  const batch_operand<T>& a, const batch_operand<std::int32_t>& pivots) {
  if constexpr (!complex_number<T>) {
    if (fits_lanes(a.first)) {
      return for_each_run(exec, label, run.count, a.first.rows * a.first.cols, lane_count<T>,
                          [&](std::int64_t begin, std::int64_t end) {
                            lu_lanes<T>::factor(run, a, pivots, begin, end);
                          });
    }
  }
  run_batch(exec, label, run, lu_factor_routine{}, a, pivots);
}

template <class T>
void solve_batch(const host_exec& exec, const char* label, batch_run run, mode how,
                 const batch_operand<const T>& lu, const batch_operand<const std::int32_t>& pivots,
                 const batch_operand<T>& b) {
  if constexpr (!complex_number<T>) {
    if (fits_lanes(lu.first)) {
      const bool transposes = detail::transposes(how);
      return for_each_run(exec, label, run.count, lu.first.rows * (lu.first.cols + b.first.cols),
                          lane_count<T>, [&](std::int64_t begin, std::int64_t end) {
                            lu_lanes<T>::solve(run, transposes, lu.transposed_if(transposes),
                                               pivots, b, begin, end);
                          });
    }
  }
  run_batch(exec, label, run, lu_solve_routine{how}, lu, pivots, b);
}

}  // namespace kernels::impl::dense
