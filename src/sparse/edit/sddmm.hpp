// The dense product at the entries of a sparse matrix.
#pragma once

#include <cstdint>

#include <kernels/sparse/edit.hpp>

#include "core/mode_checks.hpp"
#include "core/parallel/select.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl::edit {

/// Ones for the first of the entries at each place. Empty if there are no duplicates. Waits.
template <class Space, class Index, class Offset>
work_array<Index, typename Space::exec> first_of_duplicates(const typename Space::exec& exec,
                                                            const char* label,
                                                            raw_pattern<Index, Offset> a) {
  const auto merged = pattern_merger<Space, Index, Offset>::oriented(exec, label, a, false);
  if (merged.map.starts.size() == 0) return {};
  work_array<Index, typename Space::exec> marks(exec, label, a.nnz);
  Index* const is_first = marks.data();
  const Offset *const sources = merged.map.sources.data(), *const starts = merged.map.starts.data();
  for_each(exec, label, merged.raw.nnz,
           [=] KERNELS_ON_BACKEND(std::int64_t place) { is_first[sources[starts[place]]] = 1; });
  return marks;
}

}  // namespace kernels::impl::edit

namespace kernels::detail {

template <class T, class Space, class Index, class Offset>
void edit_kernels<T, Space, Index, Offset>::sddmm(const exec_type& exec, mode x_mode, mode y_mode,
                                                  T alpha, matrix_view<const T, Space> x,
                                                  matrix_view<const T, Space> y, T beta, target a) {
  using namespace impl;
  using N = native_t<T, Space>;
  const char* const name = "sddmm";
  check_choices(name, x_mode, y_mode);
  const auto left = oriented(x_mode, x), right = oriented(y_mode, y);
  const std::int64_t depth = left.extent(1);
  check_beside_matrix(name, input(a), name_in(x_mode, "X", "X transposed"), left, a.rows(), depth);
  check_beside_matrix(name, input(a), name_in(y_mode, "Y", "Y transposed"), right, depth, a.cols());
  const auto pattern = native_pattern(a);
  work_array<Index, exec_type> marks;
  if (!validate_matrix(name, exec, input(a)))
    marks = edit::first_of_duplicates<Space>(exec, name, pattern);
  const Index* const is_first = marks.data();  // null if all are
  const auto op_x = in_mode(x_mode, native(x)), op_y = in_mode(y_mode, native(y));
  const N factor = scalar_cast<N>(depth == 0 ? T{} : alpha), old_factor = scalar_cast<N>(beta);
  N* const values = native(a.values()).data;
  for_each_entry(
      exec, name, rows_of(pattern), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
        const bool takes_product = factor != N{} && (is_first == nullptr || is_first[k] != 0);
        const N sum = chunked_sum<N>(0, takes_product ? depth : 0, [&](std::int64_t i) {
          return op_x(row, i) * op_y(i, pattern.columns[k]);
        });
        values[k] = combine(takes_product ? factor : N{}, sum, old_factor, values[k]);
      });
  exec.fence(name);
}

}  // namespace kernels::detail
