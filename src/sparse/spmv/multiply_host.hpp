// One product on the host: shares the rows among tasks, and stores their sums in the product's
// form.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/simd.hpp"
#include "sparse/format/unvalidated.hpp"
#include "sparse/spmv/operands.hpp"
#include "sparse/spmv/rows_host.hpp"
#include "sparse/spmv/sums_host.hpp"
#include "sparse/spmv/tasks_host.hpp"

namespace kernels::impl::spmv {

namespace host_tuning {
/// Their entries stay in the cache for each further vector.
inline constexpr std::int64_t batch_rows = 64;
/// Their results stay in the cache for a dot.
inline constexpr std::int64_t direct_rows = 2048;
}  // namespace host_tuning

struct product_task : host_task {
  bool has_scattered_rows, has_scattered_pieces;

  /// Costs a few dozen cache misses, which is why a plan keeps its tasks.
  template <class T, class Index, class Offset>
  static product_task of(const raw_pattern<Index, Offset>& a, const host_task& task) {
    const std::int64_t shared_end = std::min(task.shared_row + host_slice_rows, a.rows);
    return {task, is_scattered<T>(a, task.first_row, task.end_row),
            task.pieces > 0 && is_scattered<T>(a, task.shared_row, shared_end)};
  }
};

template <class Stored, class T, class Index, class Offset>
class host_product {
 public:
  /// `rows` has at least the rows of `whole` that `layouts` lack. `kept_tasks` are those of one
  /// vector. Without them there is no plan, so the columns have yet to be checked.
  host_product(const raw_pattern<Index, Offset>& whole, const raw_csr<Stored, Index, Offset>& rows,
               const host_layouts<Stored, Index, Offset>& layouts, const product_task* kept_tasks,
               const product<T>& p, const dot_request<T>& dot)
      : whole_(whole),
        a_(rows),
        layouts_(layouts),
        simd_sums_(rows, layouts, kept_tasks == nullptr),
        kept_tasks_(kept_tasks),
        p_(p),
        dot_(dot) {}

  void run(const host_exec& exec) const {
    const host_tasks tasks(whole_.offsets, whole_.rows, p_.z.cols == 1);
    task_result results[host_tuning::most_product_tasks];
    const product_task* const kept = p_.z.cols == 1 ? kept_tasks_ : nullptr;
    run_tasks(exec, "spmv", tasks.count(), schedule::even, [&](std::int64_t t) {
      run_task(kept != nullptr ? kept[t] : product_task::of<T>(whole_, tasks.task(t)), results[t]);
    });

    T dot{};
    for (std::int64_t t = 0; t < tasks.count(); ++t) {
      dot += results[t].dot.value;
      const std::int64_t row = results[t].shared_row;
      if (row < 0) continue;
      T sums[host_slice_rows] = {};
      for (std::int64_t piece = t; piece < t + results[t].pieces; ++piece) {
        for (int r = 0; r < host_slice_rows; ++r) sums[r] += results[piece].sums[r].value;
      }
      const batch rows{row, std::min(row + host_slice_rows, a_.rows), false};
      store(p_, rows, sums);
      dot += dot_of(rows);
    }
    if (dot_.result != nullptr) *dot_.result = dot;
  }

 private:
  /// Not zeroed, as an array of std::complex would be in every call.
  union raw_value {
    raw_value() {}
    T value;
  };
  struct task_result {
    raw_value dot, sums[host_slice_rows];
    std::int64_t shared_row;  ///< −1 unless this is the first piece of a shared slice
    std::int64_t pieces;
  };

  using batch = row_batch<Offset>;

  void run_task(const product_task& task, task_result& result) const {
    const std::int64_t step =
        p_.z.cols == 1 && sums_into_z() ? host_tuning::direct_rows : host_tuning::batch_rows;
    T dot{};
    for (auto first = task.first_row; first < task.end_row; first += step) {
      const batch rows{first, std::min(first + step, task.end_row), task.has_scattered_rows};
      check_entries(a_.offsets[rows.first], a_.offsets[rows.end]);
      for (std::int64_t j = multiply_rows_of_x(rows); j < p_.z.cols; ++j) multiply_vector(rows, j);
      dot += dot_of(rows);
    }
    result.dot.value = dot;
    result.shared_row = task.pieces > 0 && task.piece == 0 ? task.shared_row : -1;
    result.pieces = task.pieces;
    if (task.pieces > 0) sum_shared(task, result);
  }

  /// The SIMD kernels of one vector check as they go, since a pass of its own would cost them a
  /// fifth.
  void check_entries(std::int64_t first, std::int64_t end) const {
    if (kept_tasks_ == nullptr && !(takes_simd() && p_.z.cols == 1))
      check_columns("spmv", a_, first, end);
  }

  void multiply_vector(const batch& rows, std::int64_t j) const {
    if constexpr (!complex_number<T>) {
      if (sums_into_z()) return simd_sums_(rows, p_.alpha, &p_.x(0, j), &p_.z(rows.first, j));
    }
    T sums[host_tuning::batch_rows];
    sum(rows, j, sums);
    store(p_.columns(j), rows, sums);
  }

  /// Takes as many of several row-major vectors as it can, and returns their number.
  std::int64_t multiply_rows_of_x(const batch& rows) const {
    if (p_.x.col_stride != 1 || p_.z.cols == 1) return 0;
    if constexpr (!complex_number<T>) {
      if (has_avx2_) return take_vectors_avx2(rows);
    }
    return take_vectors<4>(rows, 0);
  }
  KERNELS_TARGET_AVX2 std::int64_t take_vectors_avx2(const batch& rows) const {
    return take_vectors<8>(rows, 0);
  }
  template <int Width>
  [[gnu::always_inline]] std::int64_t take_vectors(const batch& rows, std::int64_t j) const {
    for (; j + Width <= p_.z.cols; j += Width) {
      const product<T> p = p_.columns(j, Width);
      for (std::int64_t row = rows.first; row < rows.end; row += host_slice_rows) {
        if constexpr (!complex_number<T>) {
          if (layouts_.has(row / host_slice_rows)) {
            layouts_.template sum_slice<Width>(
                row / host_slice_rows, p.x,
                [p](std::int64_t i, int column, T sum) { p.store(i, sum, column); });
            continue;
          }
        }
        multiply_row_major<Width>(a_, p, row, std::min(row + host_slice_rows, rows.end),
                                  rows.is_scattered);
      }
    }
    if constexpr (Width > 2) j = take_vectors<Width / 2>(rows, j);
    return j;
  }

  void sum_shared(const product_task& task, task_result& result) const {
    const std::int64_t first = task.shared_row;
    const std::int64_t end = std::min(first + host_slice_rows, a_.rows);
    Offset begins[host_slice_rows] = {};
    Offset ends[host_slice_rows] = {};
    for (std::int64_t row = first; row < end; ++row) {
      const std::int64_t length = a_.offsets[row + 1] - a_.offsets[row];
      begins[row - first] =
          static_cast<Offset>(a_.offsets[row] + length * task.piece / task.pieces);
      ends[row - first] =
          static_cast<Offset>(a_.offsets[row] + length * (task.piece + 1) / task.pieces);
      check_entries(begins[row - first], ends[row - first]);
    }
    const row_ranges<Offset> pieces{begins, ends, static_cast<int>(end - first)};
    T sums[host_slice_rows] = {};
    sum({first, end, task.has_scattered_pieces, &pieces}, 0, sums);
    for (int r = 0; r < host_slice_rows; ++r) result.sums[r].value = sums[r];
  }

  bool takes_simd() const { return !complex_number<T> && has_avx2_ && p_.x.row_stride == 1; }
  /// Where it can: a pass of stores alone lets the loads from memory run dry.
  bool sums_into_z() const {
    return takes_simd() && p_.beta == T{} && p_.scale.data == nullptr && p_.z.row_stride == 1;
  }

  void sum(const batch& rows, std::int64_t j, T* sums) const {
    const T* const x = &p_.x(0, j);
    if constexpr (!complex_number<T>) {
      if (takes_simd()) return simd_sums_(rows, T{1}, x, sums);
    }
    for (std::int64_t row = rows.first; row < rows.end; row += host_slice_rows) {
      if constexpr (!complex_number<T>) {
        if (layouts_.has(row / host_slice_rows)) {
          layouts_.template sum_slice<1>(
              row / host_slice_rows, p_.columns(j).x,
              [&](std::int64_t i, int /*column*/, T sum) { sums[i - rows.first] = sum; });
          continue;
        }
      }
      sum_rows(a_, rows.slice_at(a_.offsets, row), p_.conjugated,
               strided<const T>{x, p_.x.row_stride}, sums + (row - rows.first));
    }
  }

  static void store(const product<T> p, const batch rows, const T* sums) {
    for (auto row = rows.first; row < rows.end; ++row) p.store(row, sums[row - rows.first]);
  }

  T dot_of(const batch& rows) const {
    T dot{};
    if (dot_.result == nullptr) return dot;
    for (auto row = rows.first; row < rows.end; ++row) dot += conjugate(dot_.w[row]) * p_.z(row);
    return dot;
  }

  raw_pattern<Index, Offset> whole_;
  raw_csr<Stored, Index, Offset> a_;
  host_layouts<Stored, Index, Offset> layouts_;
  simd_row_sums<Stored, T, Index, Offset> simd_sums_;
  const product_task* kept_tasks_;
  product<T> p_;
  dot_request<T> dot_;
  bool has_avx2_ = has_avx2();
};

}  // namespace kernels::impl::spmv
