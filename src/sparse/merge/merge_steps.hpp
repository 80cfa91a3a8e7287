// The bodies of merge.hpp, compiled once for each pair of index types.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/format/survey.hpp"
#include "sparse/merge/merge.hpp"
#include "sparse/merge/merge_order.hpp"
#include "sparse/merge/transpose_pattern.hpp"
#ifdef __CUDACC__
#include "sparse/merge/transpose_pattern_cuda.cuh"
#endif

namespace kernels::impl {

/// What keeps a list from being sorted. Each is 0 or 1.
struct disorder {
  int skips = 0, positions_fall = 0, columns_fall = 0;
  KERNELS_HOST_DEVICE disorder operator+(disorder other) const {
    return {skips | other.skips, positions_fall | other.positions_fall,
            columns_fall | other.columns_fall};
  }
};

template <class Exec, class Index>
disorder disorder_of(const Exec& exec, const char* label, position_list<Index> items) {
  return reduce(
      exec, label, items.count, terms_of<disorder>([=] KERNELS_ON_BACKEND(std::int64_t k) {
        const Index row = items.rows[k], column = items.columns[k];
        const std::int64_t before = k == 0 ? 0 : k - 1;
        const bool column_falls = column < items.columns[before];
        return disorder{row < 0 || column < 0,
                        row < items.rows[before] || (row == items.rows[before] && column_falls),
                        column_falls};
      }));
}

/// A list of positions on its way to being sorted. It borrows the first arrays, and owns later
/// ones.
template <class Exec, class Index, class Offset>
struct reordered_list {
  position_list<Index> items;
  work_array<Index, Exec> rows{}, columns{};
  work_array<Offset, Exec> sources{};  ///< empty while the items are the given ones

  void reorder(const Exec& exec, const char* label, work_array<Offset, Exec> order) {
    const std::int64_t n = order.size();
    rows = gathered(exec, label, n, items.rows, order.data());
    columns = gathered(exec, label, n, items.columns, order.data());
    sources = sources.size() == 0 ? std::move(order)
                                  : gathered(exec, label, n, sources.data(), order.data());
    items = {n, rows.data(), columns.data()};
  }
};

template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> merge_sorted(const Exec& exec, const char* label,
                                                  std::int64_t rows, std::int64_t cols,
                                                  reordered_list<Exec, Index, Offset> list) {
  const position_list<Index> items = list.items;
  const std::int64_t n = items.count;
  derived_pattern<Exec, Index, Offset> result;
  result.map.sources =
      list.sources.size() == n ? std::move(list.sources) : counting<Offset>(exec, label, n);

  const auto entries = summed<Offset>(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    return k == 0 || items.columns[k] != items.columns[k - 1] || items.rows[k] != items.rows[k - 1];
  });
  const Offset* const entries_before = entries.before.data();
  result.offsets =
      tabulated<Offset>(exec, label, rows + 1, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        return entries_before[first_at_least(items.rows, n, row)];
      });
  if (entries.total == n) {
    result.columns =
        list.columns.size() == n
            ? std::move(list.columns)
            : copy_to<workspace_on<Exec>>(
                  exec, vector_view<const Index, workspace_on<Exec>>(items.columns, n));
    result.raw = {rows, cols, n, result.offsets.data(), result.columns.data()};
    return result;
  }

  Index* const columns = make_room(exec, result.columns, label, entries.total);
  result.raw = {rows, cols, entries.total, result.offsets.data(), columns};
  Offset* const starts = make_room(exec, result.map.starts, label, entries.total + 1);
  for_each(exec, label, n + 1, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    const Offset entry = entries_before[k];
    if (k < n && entries_before[k + 1] == entry) return;
    starts[entry] = static_cast<Offset>(k);
    if (k < n) columns[entry] = items.columns[k];
  });
  result.map.has_long_sums =
      n - entries.total >= terms_per_chunk - 1 &&
      find_first(exec, label, entries.total, [=] KERNELS_ON_BACKEND(std::int64_t entry) {
        return starts[entry + 1] - starts[entry] >= terms_per_chunk;
      }).found();
  return result;
}

template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> pattern_merger<Space, Index, Offset>::merge(
    const exec_type& exec, const char* operation, std::int64_t rows, std::int64_t cols,
    position_list<Index> items) {
  check_item_count<Offset>(operation, items.count);
  reordered_list<exec_type, Index, Offset> list{items};
  disorder found = disorder_of(exec, operation, items);
  if (found.skips != 0) {
    auto kept = counted_indices(
        exec, operation,
        summed<Offset>(exec, operation, items.count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
          return items.rows[k] >= 0 && items.columns[k] >= 0;
        }));
    list.reorder(exec, operation, std::move(kept));
    found = disorder_of(exec, operation, list.items);
  }
  if (found.positions_fall != 0) {
    list.reorder(
        exec, operation,
        sorted_order<Offset>(exec, operation, rows, cols, list.items, found.columns_fall == 0));
  }
  return merge_sorted(exec, operation, rows, cols, std::move(list));
}

template <class Space, class Index, class Offset>
auto pattern_merger<Space, Index, Offset>::transposed(const exec_type& exec, const char* operation,
                                                      pattern a) -> merged {
  if constexpr (!std::is_same_v<exec_type, host_exec>) {
    if (looks_symmetric(exec, operation, a) && is_sorted_and_merged(exec, operation, a)) {
      if (auto same = mirrored(exec, operation, a)) return std::move(*same);
    }
  }
  merged result{.offsets = filled<Offset>(exec, operation, a.cols + 1, 0)};
  Index* const columns = make_room(exec, result.columns, operation, a.nnz);
  result.raw = {a.cols, a.rows, a.nnz, result.offsets.data(), columns};
  place_by_column(exec, operation, a, result.offsets.data(), columns,
                  make_room(exec, result.map.sources, operation, a.nnz));
  return result;
}

template <class Space, class Index, class Offset>
auto pattern_merger<Space, Index, Offset>::oriented(const exec_type& exec, const char* operation,
                                                    pattern a, bool transposes, row_order order)
    -> merged {
  if (transposes &&
      (order == row_order::sorted_and_merged || is_sorted_and_merged(exec, operation, a))) {
    if constexpr (std::is_same_v<exec_type, host_exec>) {
      return transposed(exec, operation, a);
    } else {
      if (looks_symmetric(exec, operation, a)) {
        if (auto same = mirrored(exec, operation, a)) return std::move(*same);
      }
      return sorted_by_column(exec, operation, a);
    }
  }
  const auto rows = row_of_each_entry(exec, operation, a);
  return transposes ? merge(exec, operation, a.cols, a.rows, {a.nnz, a.columns, rows.data()})
                    : merge(exec, operation, a.rows, a.cols, {a.nnz, rows.data(), a.columns});
}

template <class Space, class Index, class Offset>
auto pattern_merger<Space, Index, Offset>::union_of(const exec_type& exec, const char* operation,
                                                    pattern a, pattern b)
    -> row_union<exec_type, Index, Offset> {
  check_item_count<Offset>(operation, a.nnz + b.nnz);
  return find_union(exec, operation, a, b);
}

template <class Space, class Index, class Offset>
derived_pattern<typename Space::exec, Index, Offset> pattern_merger<Space, Index, Offset>::united(
    const exec_type& exec, const char* operation, pattern a, pattern b, row_order order) {
  const std::int64_t n = a.nnz + b.nnz;
  if (order == row_order::sorted_and_merged ||
      (is_sorted_and_merged(exec, operation, a) && is_sorted_and_merged(exec, operation, b))) {
    auto both = union_of(exec, operation, a, b);
    merged result{.offsets = std::move(both.offsets)};
    Index* const columns = make_room(exec, result.columns, operation, both.nnz);
    result.raw = {a.rows, a.cols, both.nnz, result.offsets.data(), columns};
    Offset* const sources = make_room(exec, result.map.sources, operation, n);
    const std::int64_t a_nnz = a.nnz, nnz = both.nnz;
    Offset* const starts =
        nnz == n ? nullptr : make_room(exec, result.map.starts, operation, nnz + 1);
    for_each_united(exec, operation, both, [=] KERNELS_ON_BACKEND(const united_entry<Index>& at) {
      columns[at.entry] = at.column;
      auto item = static_cast<Offset>(at.in_a.entry + at.in_b.entry);
      if (starts != nullptr) starts[at.entry] = item;
      if (at.in_a.exists) sources[item++] = static_cast<Offset>(at.in_a.entry);
      if (at.in_b.exists) sources[item++] = static_cast<Offset>(a_nnz + at.in_b.entry);
      if (starts != nullptr && at.entry == nnz - 1) starts[nnz] = item;
    });
    return result;
  }

  check_item_count<Offset>(operation, n);
  work_array<Index, exec_type> row_list, column_list;
  Index* const rows = make_room(exec, row_list, operation, n);
  Index* const columns = make_room(exec, column_list, operation, n);
  const auto list = [&](pattern from, std::int64_t first) {
    for_each_entry(exec, operation, rows_of(from),
                   [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                     rows[first + k] = static_cast<Index>(row);
                     columns[first + k] = from.columns[k];
                   });
  };
  list(a, 0);
  list(b, a.nnz);
  return merge(exec, operation, a.rows, a.cols, {n, rows, columns});
}

template <class Space, class Index, class Offset>
bool pattern_merger<Space, Index, Offset>::is_sorted_and_merged(const exec_type& exec,
                                                                const char* operation, pattern a) {
  return survey(exec, operation, a).falls == 0;
}

template <class Space, class Index, class Offset>
vector<Index, workspace_of<Space>> pattern_merger<Space, Index, Offset>::row_of_each_entry(
    const exec_type& exec, const char* operation, pattern a) {
  vector<Index, workspace_of<Space>> list;
  Index* const rows = make_room(exec, list, operation, a.nnz);
  for_each_entry(exec, operation, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                   rows[k] = static_cast<Index>(row);
                 });
  return list;
}

}  // namespace kernels::impl
