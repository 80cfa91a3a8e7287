#pragma once

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {
namespace detail {

template <class Space, class Index, class Offset>
struct KERNELS_API pattern_checks {
  static_assert(require_space<Space>::value && require_index<Index, Offset>::value);
  /// Returns whether the rows are sorted and merged.
  static bool validate(const typename Space::exec& exec, const char* operation,
                       csr_pattern<Space, Index, Offset> a, int block_size = 1,
                       layout order = layout::row_major);
  static void validate_triplets(const typename Space::exec& exec, std::int64_t rows,
                                std::int64_t cols, vector_view<const Index, Space> row_indices,
                                vector_view<const Index, Space> column_indices);
};

template <class A>
auto validate_pattern(const exec_of<A>& exec, const A& a, int /*preferred*/)
    -> decltype(void(a.block_pattern())) {
  pattern_checks<typename A::space, typename A::index_type, typename A::offset_type>::validate(
      exec, "validate", a.block_pattern(), a.block_size(), a.block_layout());
}
template <class A>
auto validate_pattern(const exec_of<A>& exec, const A& a, int /*preferred*/)
    -> decltype(void(a.column_offsets())) {
  pattern_checks<typename A::space, typename A::index_type, typename A::offset_type>::validate(
      exec, "validate, in the transpose of A", a.transposed());
}
template <class A>
auto validate_pattern(const exec_of<A>& exec, const A& a, int /*preferred*/)
    -> decltype(void(a.row_indices()), void(a.column_indices())) {
  pattern_checks<typename A::space, typename A::index_type,
                 typename A::offset_type>::validate_triplets(exec, a.rows(), a.cols(),
                                                             a.row_indices(), a.column_indices());
}
template <class A>
void validate_pattern(const exec_of<A>& exec, const A& a, long /*otherwise*/) {
  pattern_checks<typename A::space, typename A::index_type, typename A::offset_type>::validate(
      exec, "validate",
      {a.rows(), a.cols(), a.nnz(), a.row_offsets().data(), a.column_indices().data()});
}

}  // namespace detail

/// Throws `argument_error`, naming the first offender, unless the row offsets rise from 0 to nnz
/// and every index is in range. In a BSR matrix, these count blocks. Waits for `exec`.
template <class A>
void validate(const detail::exec_of<A>& exec, const A& a) {
  detail::validate_pattern(exec, a, 0);
}

}  // namespace kernels
