// Whether a matrix is Hermitian, up to rounding. Its rows are sorted and merged.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl {

/// Whether entry k of that row differs from the conjugate of its mirror image by more than
/// rounding, beside itself and the two diagonal entries.
template <class T, class Index, class Offset>
KERNELS_HOST_DEVICE bool is_unmirrored(const raw_csr<T, Index, Offset>& a, std::int64_t row,
                                       std::int64_t k) {
  constexpr auto rounding = static_cast<part_t<T>>(512 * epsilon_of<T>);
  const auto at = [&](std::int64_t i, std::int64_t j) {
    const std::int64_t entry = entry_at(a, i, j);
    return entry < 0 ? T{} : a.values[entry];
  };
  const std::int64_t column = a.columns[k];
  const part_t<T> difference = modulus(a.values[k] - conjugate(at(column, row)));
  return difference > rounding * modulus(a.values[k]) &&
         difference >
             rounding * std::sqrt(modulus(at(row, row))) * std::sqrt(modulus(at(column, column)));
}

/// Waits.
template <class Exec, class T, class Index, class Offset>
first_index first_unmirrored_entry(const Exec& exec, const char* label,
                                   raw_csr<T, Index, Offset> a) {
  return find_first(exec, label, a.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    return is_unmirrored(a, rows_of(a).holding(k), k);
  });
}

}  // namespace kernels::impl
