// The step that most operations on a pattern share: from a list of positions to sorted, merged
// rows, with a map that says which items of the list make each entry. Its bodies are in
// merge_steps.hpp.
#pragma once

#include <cstdint>

#include "sparse/merge/derived_pattern.hpp"
#include "sparse/merge/row_union.hpp"

namespace kernels::impl {

/// An item with a negative index is skipped.
template <class Index>
struct position_list {
  std::int64_t count;
  const Index *rows, *columns;
};

/// What a caller knows of its operands, so that they are not read for it again.
enum class row_order { unknown, sorted_and_merged };

inline row_order sorted_if(bool is_sorted_and_merged) {
  return is_sorted_and_merged ? row_order::sorted_and_merged : row_order::unknown;
}

/// Every member trusts the indices, allocates and waits.
template <class Space, class Index, class Offset>
struct pattern_merger {
  using exec_type = typename Space::exec;
  using pattern = raw_pattern<Index, Offset>;
  using merged = derived_pattern<exec_type, Index, Offset>;

  static merged merge(const exec_type& exec, const char* operation, std::int64_t rows,
                      std::int64_t cols, position_list<Index> items);
  /// Duplicates stay apart. On a GPU it can be slower than `oriented`, but its work takes less
  /// memory than a float for each entry.
  static merged transposed(const exec_type& exec, const char* operation, pattern a);
  /// The items are the entries of `a`.
  static merged oriented(const exec_type& exec, const char* operation, pattern a, bool transposes,
                         row_order order = row_order::unknown);
  /// The items are the entries of `a`, and then those of `b`.
  static merged united(const exec_type& exec, const char* operation, pattern a, pattern b,
                       row_order order = row_order::unknown);
  /// For sorted and merged patterns. It makes no map.
  static row_union<exec_type, Index, Offset> union_of(const exec_type& exec, const char* operation,
                                                      pattern a, pattern b);

  static bool is_sorted_and_merged(const exec_type& exec, const char* operation, pattern a);
  static vector<Index, workspace_of<Space>> row_of_each_entry(const exec_type& exec,
                                                              const char* operation, pattern a);
};

/// A position that `moved` is given.
struct entry_position {
  std::int64_t row = -1, column = -1;
};

/// The items are the entries of `a`, each at place(row, column, k). The default position drops it.
template <class Space, class Index, class Offset, class Place>
derived_pattern<typename Space::exec, Index, Offset> moved(const typename Space::exec& exec,
                                                           const char* operation,
                                                           raw_pattern<Index, Offset> a,
                                                           std::int64_t rows, std::int64_t cols,
                                                           Place place) {
  vector<Index, workspace_of<Space>> row_list, column_list;
  Index* const new_rows = make_room(exec, row_list, operation, a.nnz);
  Index* const new_columns = make_room(exec, column_list, operation, a.nnz);
  for_each_entry(exec, operation, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                   const entry_position to = place(row, a.columns[k], k);
                   new_rows[k] = static_cast<Index>(to.row);
                   new_columns[k] = static_cast<Index>(to.column);
                 });
  return pattern_merger<Space, Index, Offset>::merge(exec, operation, rows, cols,
                                                     {a.nnz, new_rows, new_columns});
}

/// The items are the entries of `a`, and then the places on its diagonal.
template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> united_with_diagonal(
    const typename Space::exec& exec, const char* operation, raw_pattern<Index, Offset> a,
    row_order order = row_order::unknown) {
  const std::int64_t n = smaller(a.rows, a.cols);
  const auto columns = counting<Index>(exec, operation, n);
  const auto offsets =
      tabulated<Offset>(exec, operation, a.rows + 1,
                        [=] KERNELS_ON_BACKEND(std::int64_t row) { return smaller(row, n); });
  return pattern_merger<Space, Index, Offset>::united(
      exec, operation, a, {a.rows, a.cols, n, offsets.data(), columns.data()}, order);
}

}  // namespace kernels::impl
