// The entries of <kernels/sparse/edit.hpp>.
#pragma once

#include <cstdint>
#include <limits>

#include <kernels/sparse/edit.hpp>

#include "dense/vector/sums.hpp"
#include "sparse/edit/dirichlet_marks.hpp"
#include "sparse/format/index_lists.hpp"
#include "sparse/format/unvalidated.hpp"
#include "sparse/merge/derived_csr.hpp"

namespace kernels::impl::edit {

/// Each row's first entry on the diagonal. It refuses a row without one, among the first
/// min(rows, cols), or among those with a place in a list.
template <class Exec, class Index, class Offset>
work_array<first_index, Exec> diagonal_entries(const Exec& exec, const char* operation,
                                               raw_pattern<Index, Offset> a,
                                               const std::int64_t* places = nullptr) {
  work_array<first_index, Exec> entries;
  first_index* const entry = make_room(exec, entries, operation, a.rows);
  reduce_segments(exec, operation, rows_of(a),
                  terms_of<first_index>([=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                    return first_index::when(a.columns[k] == row, k);
                  }),
                  store_sum<first_index>{entry});
  const first_index missing = find_first(
      exec, operation, smaller(a.rows, a.cols), [=] KERNELS_ON_BACKEND(std::int64_t row) {
        return entry[row].index == first_index::none &&
               (places == nullptr || places[row] != not_listed<std::int64_t>);
      });
  if (missing.found()) {
    fail(operation, "row ", missing.index,
         " (counting from 0) stores no diagonal entry; with_diagonal adds one");
  }
  return entries;
}

template <class T, class Index, class Offset>
struct store_row_sum {
  raw_pattern<Index, Offset> a;
  strided<T> sums;
  std::int64_t count;
  fault_reporter report;

  KERNELS_HOST_DEVICE bool needs(std::int64_t row) const {
    if (spans_entries(a)) return true;
    if (row == 0) report(in_offsets);
    (*this)(row, no_result<T>());
    return false;
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t row, T sum) const {
    if (row < count) sums[row] = sum;
  }
};

/// The sum of each row, or of its entries on the diagonal.
template <class Exec, class T, class Index, class Offset>
void sum_rows(const Exec& exec, const char* operation, raw_csr<T, Index, Offset> a,
              bool only_diagonal, strided<T> sums) {
  deferred_fault fault = index_fault(exec, operation, a);
  const fault_reporter report = fault.reporter();
  reduce_segments(
      exec, operation, rows_of(a),
      terms_of<T>([=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
        if (!only_diagonal) return a.values[k];
        if (is_column(a.columns[k], a.cols)) return a.columns[k] == row ? a.values[k] : T{};
        report(k);
        return no_result<T>();
      }),
      store_row_sum<T, Index, Offset>{a, sums, only_diagonal ? a.cols : a.rows, report});
  fault.throw_on_host();
}

/// Multiplies each entry by the factor of its row, or of its column.
template <class T, class Index, class Offset>
struct scale_entry {
  raw_pattern<Index, Offset> a;
  strided<const T> factors;
  T* values;
  fault_reporter report;

  KERNELS_HOST_DEVICE bool prepare() const {
    if (!spans_entries(a)) report(in_offsets);
    return spans_entries(a);
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t row, std::int64_t k) const {
    values[k] = scaled_keeping_marks(values[k], factors[row]);
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const {
    if (!is_column(a.columns[k], a.cols)) return report(k);
    values[k] = scaled_keeping_marks(values[k], factors[a.columns[k]]);
  }
};

/// Any of the three norms of a row, so that one kernel serves them.
struct row_size {
  dense::sum_of_squares squares;
  double sum = 0;
  dense::extreme<double, dense::extreme_kind::greatest_size> largest;
  KERNELS_HOST_DEVICE row_size operator+(const row_size& other) const {
    return {squares + other.squares, sum + other.sum, largest + other.largest};
  }
};

template <class Exec, class T, class Offset>
void measure_rows(const Exec& exec, norm_kind kind, segments<Offset> rows, const T* values,
                  strided<part_t<T>> norms) {
  reduce_segments(exec, "row_norms", rows,
                  terms_of<row_size>([=] KERNELS_ON_BACKEND(std::int64_t /*row*/, std::int64_t k) {
                    if (kind == norm_kind::two)
                      return row_size{dense::sum_of_squares::of(values[k], 1), 0, {}};
                    const double size = modulus(values[k]);
                    return row_size{{}, size, {size}};
                  }),
                  [=] KERNELS_ON_BACKEND(std::int64_t row, const row_size& size) {
                    norms[row] =
                        static_cast<part_t<T>>(kind == norm_kind::one   ? size.sum
                                               : kind == norm_kind::two ? size.squares.value()
                                                                        : size.largest.value());
                  });
}

/// A fixed row sums its diagonal and its 1-norm, and a free one what moves into b.
template <class T>
struct dirichlet_sums {
  T value{};
  part_t<T> norm = 0;
  KERNELS_HOST_DEVICE dirichlet_sums operator+(const dirichlet_sums& other) const {
    return {value + other.value, norm + other.norm};
  }
};

}  // namespace kernels::impl::edit

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::get_diagonal(const exec_type& exec, input a,
                                                         vector_view<T, Space> d) {
  impl::check_beside_matrix("get_diagonal", a, "d", d, smaller(a.rows(), a.cols()));
  impl::edit::sum_rows(exec, "get_diagonal", impl::native(a), true, impl::native(d));
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::row_sums(const exec_type& exec, input a,
                                                     vector_view<T, Space> sums) {
  impl::check_beside_matrix("row_sums", a, "sums", sums, a.rows());
  impl::edit::sum_rows(exec, "row_sums", impl::native(a), false, impl::native(sums));
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::row_norms(const exec_type& exec, norm_kind kind,
                                                      input a,
                                                      vector_view<real_t<T>, Space> norms) {
  if (kind < norm_kind::one || kind > norm_kind::infinity) {
    impl::fail("row_norms", static_cast<int>(kind), " is not a norm_kind");
  }
  impl::check_beside_matrix("row_norms", a, "norms", norms, a.rows());
  const auto sorted = impl::sorted_csr(exec, "row_norms", a);
  impl::edit::measure_rows(exec, kind, impl::rows_of(sorted.raw()), sorted.raw().values,
                           impl::native(norms));
  exec.fence("row_norms");
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::scale_rows(const exec_type& exec,
                                                       vector_view<const T, Space> d, target a) {
  impl::check_beside_matrix("scale_rows", input(a), "d", d, a.rows());
  const auto pattern = impl::native_pattern(a);
  const impl::deferred_fault fault = impl::index_fault(exec, "scale_rows", pattern);
  impl::for_each_entry(
      exec, "scale_rows", impl::rows_of(pattern),
      impl::edit::scale_entry<impl::native_t<T, Space>, Index, Offset>{
          pattern, impl::native(d), impl::native(a.values()).data, fault.reporter()});
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::scale_columns(const exec_type& exec,
                                                          vector_view<const T, Space> d, target a) {
  impl::check_beside_matrix("scale_columns", input(a), "d", d, a.cols());
  const auto pattern = impl::native_pattern(a);
  impl::deferred_fault fault = impl::index_fault(exec, "scale_columns", pattern);
  impl::for_each(exec, "scale_columns", a.nnz(),
                 impl::edit::scale_entry<impl::native_t<T, Space>, Index, Offset>{
                     pattern, impl::native(d), impl::native(a.values()).data, fault.reporter()});
  fault.throw_on_host();
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::set_diagonal(const exec_type& exec,
                                                         vector_view<const T, Space> d, target a) {
  using scalar = impl::native_t<T, Space>;
  impl::check_beside_matrix("set_diagonal", input(a), "d", d, smaller(a.rows(), a.cols()));
  impl::validate_matrix("set_diagonal", exec, input(a));
  const auto pattern = impl::native_pattern(a);
  const auto entries = impl::edit::diagonal_entries(exec, "set_diagonal", pattern);
  const impl::first_index* const entry = entries.data();
  const auto diagonal = impl::native(d);
  scalar* const values = impl::native(a.values()).data;
  impl::for_each_entry(exec, "set_diagonal", impl::rows_of(pattern),
                       [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                         if (pattern.columns[k] == row)
                           values[k] = k == entry[row].index ? diagonal[row] : scalar{};
                       });
  exec.fence("set_diagonal");
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::shift_diagonal(const exec_type& exec, T alpha,
                                                           target a) {
  impl::validate_matrix("shift_diagonal", exec, input(a));
  const auto entries =
      impl::edit::diagonal_entries(exec, "shift_diagonal", impl::native_pattern(a));
  const impl::first_index* const entry = entries.data();
  const auto amount = impl::scalar_cast<impl::native_t<T, Space>>(alpha);
  auto* const values = impl::native(a.values()).data;
  impl::for_each(exec, "shift_diagonal", smaller(a.rows(), a.cols()),
                 [=] KERNELS_ON_BACKEND(std::int64_t row) { values[entry[row].index] += amount; });
  exec.fence("shift_diagonal");
}

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::impose_dirichlet(const exec_type& exec,
                                                             vector_view<const Index, Space> rows,
                                                             vector_view<const T, Space> values,
                                                             const T* diagonal, target a,
                                                             vector_view<T, Space> b) {
  using scalar = impl::native_t<T, Space>;
  const char* const operation = "impose_dirichlet";
  impl::check_beside_matrix(operation, input(a), "b", b, a.rows());
  impl::check_square(operation, a.rows(), a.cols());
  if (diagonal != nullptr && (*diagonal == T{} || !std::isfinite(std::abs(*diagonal)))) {
    impl::fail(operation, "the diagonal must be finite, and not 0");
  }
  impl::check_same_shape(operation, "rows", rows, "values", values);
  impl::check_beside_matrix(operation, input(a), "values", values, rows.size());
  impl::check_disjoint(operation, "values", values, "b", b);
  impl::validate_matrix(operation, exec, input(a));
  const auto pattern = impl::native_pattern(a);
  const auto places = impl::first_places(exec, operation, "rows", rows, a.rows());
  const std::int64_t* const place = places.data();
  const auto entries = impl::edit::diagonal_entries(exec, operation, pattern, place);

  constexpr std::int64_t is_free = impl::not_listed<std::int64_t>;
  const impl::first_index* const entry = entries.data();
  const auto fixed = impl::native(values);
  const auto rhs = impl::native(b);
  const impl::edit::dirichlet_problem<scalar, Index, Offset> problem{impl::native(input(a)), place,
                                                                     entry, fixed, rhs};
  impl::edit::check_not_imposed_before(exec, operation, problem, impl::native(rows), rows.size());
  const bool is_given = diagonal != nullptr;
  const auto given = impl::scalar_cast<scalar>(is_given ? *diagonal : T{});
  scalar* const matrix = impl::native(a.values()).data;
  using sums = impl::edit::dirichlet_sums<scalar>;
  constexpr real_t<T> noise = 64 * std::numeric_limits<real_t<T>>::epsilon();
  constexpr real_t<T> largest = std::numeric_limits<real_t<T>>::max();
  impl::reduce_segments(
      exec, operation, impl::rows_of(pattern),
      impl::terms_of<sums>([=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
        const std::int64_t column_place = place[pattern.columns[k]];
        const scalar value = matrix[k];
        if (place[row] != is_free) {
          if (k != entry[row].index) matrix[k] = problem.cleared_in_row(row, k);
          return sums{pattern.columns[k] == row ? value : scalar{},
                      impl::is_finite(value) ? modulus(value) : 0};
        }
        if (column_place == is_free) return sums{};
        if (value != scalar{}) matrix[k] = impl::edit::zero_marked_if<scalar>(true);
        return sums{value * fixed[column_place]};
      }),
      [=] KERNELS_ON_BACKEND(std::int64_t row, const sums& sum) {
        if (place[row] == is_free) {
          rhs[row] -= sum.value;
          return;
        }
        // The sum may have overflowed.
        const auto norm = smaller(sum.norm, largest);
        const bool is_usable = impl::is_finite(sum.value) && modulus(sum.value) > noise * norm;
        const scalar own = is_usable ? sum.value : scalar{norm > 0 ? norm : 1};
        const bool overflows = !impl::is_finite(own * fixed[place[row]]);
        const scalar kept = is_given ? given : overflows ? scalar{1} : own;
        matrix[entry[row].index] = kept;
        rhs[row] = kept * fixed[place[row]];
      });
  impl::edit::remember_imposed(exec, operation, rhs, a.rows());
}

}  // namespace kernels::detail
