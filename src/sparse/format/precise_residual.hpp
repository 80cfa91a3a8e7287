// The residual in twice the precision of double. A nearly singular matrix has a huge x, for which a
// residual in double is only rounding, and may well be zero.
#pragma once

#include <cstdint>

#include "core/compensated.hpp"
#include "core/parallel/segments.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl {

/// Writes b − A·x. Unless `errors` is null, it gets each row's backward error, as Oettli and Prager
/// define it. `chunk_sums` is as for `reduce_segments`.
template <class Exec, class T, class Index, class Offset>
void find_precise_residual(const Exec& exec, raw_csr<T, Index, Offset> a, bool conjugates,
                           strided<const T> b, strided<const T> x, T* r, part_t<T>* errors,
                           row_product<T>* chunk_sums) {
  reduce_segments(
      exec, "precise residual", rows_of(a),
      terms_of<row_product<T>>([=] KERNELS_ON_BACKEND(std::int64_t, std::int64_t k) {
        return row_product<T>::of(conjugate_if(conjugates, a.values[k]), x[a.columns[k]]);
      }),
      [=] KERNELS_ON_BACKEND(std::int64_t i, row_product<T> sum) {
        const wide_t<T> left = sum.subtracted_from(b[i]);
        r[i] = converted<T>(left);
        if (errors == nullptr) return;
        errors[i] = static_cast<part_t<T>>(
            left == wide_t<T>{} ? 0 : absolute_sum(left) / (sum.size + absolute_sum(b[i])));
      },
      chunk_sums);
}

}  // namespace kernels::impl
