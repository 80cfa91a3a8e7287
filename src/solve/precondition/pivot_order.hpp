// The orders in which incomplete LU may find its pivots. It cannot exchange rows as it goes, so
// they are exchanged beforehand.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <kernels/dense/batched.hpp>
#include <kernels/sparse/extract.hpp>

#include "solve/direct/scaling.hpp"
#include "solve/precondition/color_order.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/merge/derived_csr.hpp"
#include "sparse/triangular/renumber.hpp"

namespace kernels::impl::precondition {

enum class pivot_remedy {
  /// A block's rows have one pattern, so exchanging them gives the same factors as block ILU.
  within_blocks,
  none,
  /// Those rows then get their pivots from the others, as a saddle point's can.
  zero_diagonals_last,
  matching
};

/// In the order in which they are tried.
inline constexpr std::array pivot_remedies{pivot_remedy::within_blocks, pivot_remedy::none,
                                           pivot_remedy::zero_diagonals_last,
                                           pivot_remedy::matching};

inline const char* description_of(pivot_remedy remedy) {
  constexpr std::array texts{"\nwith pivots chosen within the diagonal blocks", "",
                             "\nwith the rows that have no diagonal last",
                             "\nwith the rows matched to large entries"};
  return texts.at(static_cast<std::size_t>(remedy));
}

/// Pivot i is in the caller's row `rows[i]` and column `columns[i]`.
template <class Index, class Exec>
struct pivot_order {
  work_array<Index, Exec> rows{};     ///< empty for the natural order
  work_array<Index, Exec> columns{};  ///< empty if that is `rows`

  const Index* of_rows() const { return rows.size() == 0 ? nullptr : rows.data(); }
  const Index* of_columns() const { return columns.size() == 0 ? of_rows() : columns.data(); }
};

/// Partial pivoting in each diagonal block, unless none has a weak diagonal. Waits.
template <class T, class Space, class Index, class Offset>
work_array<Index, typename Space::exec> rows_within_blocks(
    const typename Space::exec& exec, const char* label,
    bsr_view<const T, Space, Index, Offset> a) {
  constexpr double weak_multiplier = 100;
  const int size = a.block_size();
  if (size == 1 || a.rows() == 0) return {};
  const std::int64_t count = a.rows() / size;
  batch<T, Space> blocks(exec, label, size, size, count);
  matrix<std::int32_t, Space> pivots(exec, label, size, count);
  vector<member_status, Space> status(exec, label, count);
  extract_diagonal_blocks(exec, expanded_csr(exec, label, a).view(), blocks);
  batched::lu_factor(exec, blocks, pivots, status);

  work_array<Index, typename Space::exec> order(exec, without_initializing, label, a.rows());
  Index* const rows = order.data();
  const std::int32_t* const exchanges = pivots.data();
  const auto* const factors = reinterpret_cast<const native_t<T, Space>*>(blocks.data());
  // After an exchange, the multiplier in the row that gave way tells how weak its entry was.
  const first_index weak = find_first(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    Index* const own = rows + k * size;
    for (int i = 0; i < size; ++i) own[i] = static_cast<Index>(k * size + i);
    for (int i = 0; i < size; ++i) {
      const Index kept = own[i];
      own[i] = own[exchanges[k * size + i]];
      own[exchanges[k * size + i]] = kept;
    }
    for (int i = 0; i < size; ++i) {
      const auto column = static_cast<int>(own[i] - k * size);
      if (column < i && weak_multiplier * largest_part(factors[(k * size + column) * size + i]) < 1)
        return true;
    }
    return false;
  });
  if (!weak.found()) return {};
  return order;
}

/// For each column, its matched row. Empty for a matrix that is not finite. Waits.
template <class T, class Space, class Index, class Offset>
work_array<Index, typename Space::exec> matched_rows(const typename Space::exec& exec,
                                                     const char* label,
                                                     bsr_view<const T, Space, Index, Offset> a) {
  if (a.rows() >= INT32_MAX) return {};
  const auto rows = expanded_csr(exec, label, a);
  const auto sorted = sorted_csr(exec, label, rows.view());
  if (direct::first_non_finite(exec, sorted.raw()).found()) return {};
  work_array<double, typename Space::exec> sizes(exec, without_initializing, label, 2 * a.rows());
  const direct::raw_scales scales{sizes.data(), sizes.data() + a.rows()};
  direct::scale_rows_and_columns(exec, sorted.raw(), nullptr, scales);
  const auto matched =
      direct::diagonal_rows(direct::matched_diagonal_of(exec, sorted.raw(), scales).matching);
  return uploaded(exec, label, std::vector<Index>(matched.begin(), matched.end()));
}

/// From an order that may be null. Empty if no diagonal entry is zero. Waits.
template <class Exec, class T, class Index, class Offset>
work_array<Index, Exec> zero_diagonals_last(const Exec& exec, const char* label,
                                            raw_bsr<T, Index, Offset> a, const Index* order) {
  const std::int64_t n = a.blocks.rows * a.size;
  const auto keys = tabulated<Index>(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return diagonal_entry(a, order == nullptr ? i : order[i]) == T{} ? 1 : 0;
  });
  const auto groups = triangular::grouped<Offset>(exec, label, keys, 2);
  if (fetch<workspace_on<Exec>>(exec, label, groups.raw.offsets + 1) == n) return {};
  return gathered(exec, label, n, order, groups.raw.columns);
}

/// Nothing if the remedy would change nothing. A `color_distance` of 0 keeps the rows' order.
/// Waits.
template <class T, class Space, class Index, class Offset>
std::optional<pivot_order<Index, typename Space::exec>> order_for(
    const typename Space::exec& exec, const char* label, bsr_view<const T, Space, Index, Offset> a,
    pivot_remedy remedy, int color_distance) {
  pivot_order<Index, typename Space::exec> found;
  if (remedy == pivot_remedy::within_blocks || remedy == pivot_remedy::matching) {
    found.rows = remedy == pivot_remedy::matching ? matched_rows(exec, label, a)
                                                  : rows_within_blocks(exec, label, a);
    if (found.rows.size() == 0) return {};
    found.columns = counting<Index>(exec, label, a.rows());
  }
  if (color_distance > 0) {
    auto pattern = expanded(exec, label, native(a));
    if (found.rows.size() > 0) {
      pattern =
          triangular::in_order(exec, label, pattern, found.of_rows(), false, found.of_columns());
    }
    auto by_color = rows_by_color<Space>(exec, label, pattern.raw, color_distance);
    found.rows = gathered(exec, label, a.rows(), found.of_rows(), by_color.data());
    if (found.columns.size() > 0) found.columns = std::move(by_color);
  }
  if (remedy == pivot_remedy::zero_diagonals_last) {
    found.rows = zero_diagonals_last(exec, label, native(a), found.of_rows());
    if (found.rows.size() == 0) return {};
  }
  return found;
}

}  // namespace kernels::impl::precondition
