// Bounds the candidates of threshold ILU. A pivot brings one for each pair of entries from its
// column and its row, so one hub would bring n². Past the budget, only its largest entries pair up.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>

#include <kernels/sparse/assemble.hpp>

#include "core/parallel/select.hpp"
#include "sparse/merge/derive.hpp"
#include "sparse/merge/merged_values.hpp"

namespace kernels::impl::precondition {

struct fill_budget {
  double products;  ///< of one sweep
  double partners;  ///< the most entries that a pivot's row keeps, once the products are too many

  /// Rows of equal length, filled to the ratio, take half of the products, up to a length of 64.
  fill_budget(double fill_ratio, std::int64_t rows, std::int64_t nnz) {
    const double entries = fill_ratio * static_cast<double>(nnz);
    const double length = entries / static_cast<double>(larger<std::int64_t>(rows, 1));
    products = entries * smaller(larger(length / 2, 1.0), 32.0);
    partners = 8 * length;
  }
};

/// The scalar products in lower·upper. Waits.
template <class Exec, class Index, class Offset>
double count_products(const Exec& exec, const char* label, raw_pattern<Index, Offset> lower,
                      raw_pattern<Index, Offset> upper) {
  return reduce(exec, label, lower.nnz, terms_of<double>([=] KERNELS_ON_BACKEND(std::int64_t k) {
                  return static_cast<double>(row_length(upper, lower.columns[k]));
                }));
}

/// How many entries each row of the two may keep. Waits.
template <class Exec, class Index, class Offset>
std::int64_t affordable_partners(const Exec& exec, const char* label,
                                 raw_pattern<Index, Offset> lower_transposed,
                                 raw_pattern<Index, Offset> upper, fill_budget budget) {
  auto most = static_cast<std::int64_t>(smaller(budget.partners, static_cast<double>(upper.rows)));
  for (; most > 1; most = most * 7 / 8) {
    const double products =
        reduce(exec, label, upper.rows, terms_of<double>([=] KERNELS_ON_BACKEND(std::int64_t k) {
                 const auto below = smaller<std::int64_t>(row_length(lower_transposed, k), most);
                 const auto right = smaller<std::int64_t>(row_length(upper, k), most);
                 return static_cast<double>(below) * static_cast<double>(right);
               }));
    if (products <= budget.products) break;
  }
  return most;
}

/// The entries k for which keeps(row, k). Waits.
template <class T, class Space, class Index, class Offset, class Keeps>
csr_matrix<T, Space, Index, Offset> entries_where(const typename Space::exec& exec,
                                                  const char* label,
                                                  csr_view<const T, Space, Index, Offset> a,
                                                  Keeps keeps) {
  const derived_pattern<typename Space::exec, Index, Offset> whole{native_pattern(a)};
  return merged_matrix<T, Space>(exec, label, kept_entries(exec, label, whole, keeps),
                                 {native(a.values())});
}

/// Sets a bit in a long row's threshold, if enough of its keys still reach that.
template <class Offset>
struct raise_threshold {
  const Offset* offsets;
  std::int64_t *thresholds, bit, kept;

  KERNELS_HOST_DEVICE bool needs(std::int64_t row) const {
    return offsets[row + 1] - offsets[row] > kept;
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t row, std::int64_t reaching) const {
    if (reaching >= kept) thresholds[row] |= bit;
  }
};

/// The `kept` largest entries of each row, relative to their columns' pivots. Waits.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> largest_in_rows(const typename Space::exec& exec,
                                                    const char* label,
                                                    csr_view<const T, Space, Index, Offset> given,
                                                    const native_t<T, Space>* inverse_pivots,
                                                    std::int64_t kept) {
  const auto a = native(given);
  // A key is the leading bits of a size, and then the column, which breaks ties.
  constexpr int size_bits = 15;
  const auto column_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(a.cols)));
  const auto key_list =
      tabulated<std::int64_t>(exec, label, a.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
        const double size = static_cast<double>(modulus(a.values[k])) *
                            std::sqrt(static_cast<double>(modulus(inverse_pivots[a.columns[k]])));
        std::int64_t bits = 0;
        if (is_finite(size)) memcpy(&bits, &size, sizeof(bits));
        return bits >> (63 - size_bits) << column_bits | a.columns[k];
      });
  const std::int64_t* const keys = key_list.data();
  auto threshold_list = filled(exec, label, a.rows, std::int64_t{0});
  std::int64_t* const thresholds = threshold_list.data();
  for (std::int64_t bit = std::int64_t{1} << (size_bits + column_bits - 1); bit > 0; bit /= 2) {
    reduce_segments(
        exec, label, rows_of(a),
        terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
          return std::int64_t{keys[k] >= (thresholds[row] | bit) ? 1 : 0};
        }),
        raise_threshold<Offset>{a.offsets, thresholds, bit, kept});
  }
  return entries_where(exec, label, given,
                       [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                         return keys[k] >= thresholds[row];
                       });
}

/// Drops small entries of the strict triangles until their product fits the budget. Waits.
template <class T, class Space, class Index, class Offset>
void trim_to_budget(const typename Space::exec& exec, const char* label,
                    csr_matrix<T, Space, Index, Offset>& lower,
                    csr_matrix<T, Space, Index, Offset>& upper,
                    const native_t<T, Space>* inverse_pivots, fill_budget budget) {
  const auto rows = std::as_const(upper).view();
  if (count_products(exec, label, native_pattern(std::as_const(lower).view()),
                     native_pattern(rows)) <= budget.products) {
    return;
  }
  const auto columns = transpose(exec, lower);
  const std::int64_t kept = affordable_partners(exec, label, native_pattern(columns.view()),
                                                native_pattern(rows), budget);
  lower = transpose(exec, largest_in_rows(exec, label, columns.view(), inverse_pivots, kept));
  upper = largest_in_rows(exec, label, rows, inverse_pivots, kept);
}

}  // namespace kernels::impl::precondition
