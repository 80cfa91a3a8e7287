// A CSC matrix, or one triangle of a symmetric one, as a CSR copy that follows the caller's values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>

#include <kernels/sparse/half.hpp>

#include "core/memory/array_watch.hpp"
#include "core/parallel/select.hpp"
#include "sparse/format/fingerprint.hpp"
#include "sparse/merge/merged_values.hpp"

namespace kernels::impl::spmv {

inline constexpr const char* whole_rows_name = "spmv_plan";

/// The first entries below and above the diagonal.
struct triangle_use {
  first_index lower, upper;
  KERNELS_HOST_DEVICE triangle_use operator+(triangle_use other) const {
    return {lower + other.lower, upper + other.upper};
  }
};

/// Refuses a pattern with entries on both sides of its diagonal. Waits.
template <class Exec, class Index, class Offset>
bool is_lower_half(const Exec& exec, raw_pattern<Index, Offset> a, const Index* rows) {
  const triangle_use used = reduce(
      exec, whole_rows_name, a.nnz, terms_of<triangle_use>([=] KERNELS_ON_BACKEND(std::int64_t k) {
        return triangle_use{first_index::when(a.columns[k] < rows[k], k),
                            first_index::when(a.columns[k] > rows[k], k)};
      }));
  if (used.lower.found() && used.upper.found()) {
    fail(whole_rows_name, "A is given as one triangle, but its stored entries ", used.lower.index,
         " and ", used.upper.index, " (counted from 0) lie on different sides of the diagonal; ",
         "pass it as a whole matrix, or use extract_triangle");
  }
  return used.lower.found();
}

/// The items are the entries of `a`, and then their mirror images. Waits.
template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> mirrored_pattern(
    const typename Space::exec& exec, raw_pattern<Index, Offset> a, const Index* rows) {
  check_item_count<Offset>(whole_rows_name, 2 * a.nnz);
  work_array<Index, typename Space::exec> lists(exec, without_initializing, whole_rows_name,
                                                4 * a.nnz);
  Index *const item_rows = lists.data(), *const item_columns = item_rows + 2 * a.nnz;
  for_each(exec, whole_rows_name, a.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    item_rows[k] = item_columns[a.nnz + k] = rows[k];
    item_columns[k] = a.columns[k];
    item_rows[a.nnz + k] = a.columns[k] == rows[k] ? -1 : a.columns[k];
  });
  return pattern_merger<Space, Index, Offset>::merge(exec, whole_rows_name, a.rows, a.cols,
                                                     {2 * a.nnz, item_rows, item_columns});
}

template <class Exec, class T, class Index, class Offset>
void conjugate_triangle(const Exec& exec, raw_pattern<Index, Offset> a, bool is_lower, T* values) {
  for_each_entry(exec, whole_rows_name, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                   if (is_lower ? a.columns[k] < row : a.columns[k] > row)
                     values[k] = conjugate(values[k]);
                 });
}

/// Plans in several modes may share one.
template <class T, class Space, class Index, class Offset>
class whole_rows {
  using exec_type = typename Space::exec;
  using merger = pattern_merger<Space, Index, Offset>;

 public:
  /// The arrays are valid. Waits.
  whole_rows(const exec_type& exec, const half_view<T, Space, Index, Offset>& given)
      : given_(given) {
    watch_.add(given.arrays);
    const raw_pattern<Index, Offset> a = native_pattern(given.arrays);
    derived_pattern<exec_type, Index, Offset> pattern;
    if (given.mirroring == mirroring::none) {
      pattern = merger::oriented(exec, whole_rows_name, a, true);
    } else {
      check_square(whole_rows_name, a.rows, a.cols);
      const auto rows = merger::row_of_each_entry(exec, whole_rows_name, a);
      is_lower_ = is_lower_half(exec, a, rows.data()) != given.by_columns;
      pattern = mirrored_pattern<Space>(exec, a, rows.data());
    }
    copy_ = matrix_on<T, Space>(exec, whole_rows_name, pattern);
    values_.emplace(exec, whole_rows_name, std::move(pattern.map));
    known_ = fingerprint_of(exec, whole_rows_name, native(detail::as_blocks(given.arrays)));
    gather(exec);
    exec.fence(whole_rows_name);
  }

  bsr_view<const T, Space, Index, Offset> matrix() const { return detail::as_blocks(copy_); }
  vector_view<const T, Space> given_values() const { return given_.arrays.values(); }
  const array_watch& watch() const { return watch_; }
  std::size_t bytes() const {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    return values_->bytes() + bytes_of(copy_.row_offsets(), copy_.column_indices(), copy_.values());
  }

  /// Only enqueues work.
  void update_values(const exec_type& exec) {
    watch_.check(whole_rows_name);
    const std::scoped_lock lock(mutex_);
    holds_known_values_ = false;
#ifdef __CUDACC__
    is_updated_by_graph_ = is_updated_by_graph_ || is_capturing(exec.stream(), "update_values");
#endif
    gather(exec);
  }

  /// Copies the values if they have changed, and throws if the pattern has. Waits.
  void follow(const exec_type& exec, const char* operation) {
    watch_.check(whole_rows_name);
    const fingerprint now =
        fingerprint_of(exec, operation, native(detail::as_blocks(given_.arrays)));
    const std::scoped_lock lock(mutex_);
    if (now.pattern != known_.pattern)
      fail(operation, "the matrix's pattern has changed since the plan was made; make a new plan");
    if (holds_known_values_ && now.values == known_.values) return;
    gather(exec);
    exec.fence(operation);
    known_ = now;
    holds_known_values_ = !is_updated_by_graph_;
  }

 private:
  void gather(const exec_type& exec) {
    const auto a = native(given_.arrays);
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    values_->run(exec, {.first = {a.values, 1}, .split = a.nnz, .second = a.values, .beta = 1},
                 copy_.values());
    if constexpr (complex_number<T>) {
      if (given_.mirroring != mirroring::hermitian) return;
      conjugate_triangle(exec, native_pattern(copy_.view()), !is_lower_,
                         native(copy_.values()).data);
    }
  }

  half_view<T, Space, Index, Offset> given_;
  array_watch watch_;
  csr_matrix<T, Space, Index, Offset> copy_;
  std::optional<value_merger<T, Space, Offset>> values_;
  std::mutex mutex_;
  fingerprint known_;
  bool is_lower_ = false;  ///< the triangle of A that the caller holds
  bool holds_known_values_ = true, is_updated_by_graph_ = false;
};

}  // namespace kernels::impl::spmv
