// The residual in twice the precision of double. A nearly singular matrix has a huge x, for which a
// residual in double is only rounding, and may well be zero.
#pragma once

#include <cstdint>

#include "core/compensated.hpp"
#include "core/parallel/segments.hpp"
#include "sparse/format/bsr.hpp"

namespace kernels::impl {

template <class T>
struct residual_operands {
  strided<const T> b, x;
  T* r;
  part_t<T>* errors = nullptr;  ///< each row's backward error, as Oettli and Prager define it
};

/// Unless `sources` is null, it tells where A's values lie. `chunk_sums` is as for
/// `reduce_segments` over A's blocks.
template <class Exec, class T, class Index, class Offset>
void find_precise_residual(const Exec& exec, raw_bsr<T, Index, Offset> a, const Offset* sources,
                           bool conjugates, residual_operands<T> v, row_product<T>* chunk_sums) {
  for (int within = 0; within < a.size; ++within) {
    reduce_segments(
        exec, "precise residual", rows_of(a.blocks),
        terms_of<row_product<T>>([=] KERNELS_ON_BACKEND(std::int64_t, std::int64_t k) {
          const auto term = [&](int j) {
            const T value = a.values[sources == nullptr ? a.position(k, within, j) : sources[k]];
            return row_product<T>::of(conjugate_if(conjugates, value),
                                      v.x[std::int64_t{a.blocks.columns[k]} * a.size + j]);
          };
          row_product<T> sum = term(0);
          for (int j = 1; j < a.size; ++j) sum = sum + term(j);
          return sum;
        }),
        [=] KERNELS_ON_BACKEND(std::int64_t block_row, row_product<T> sum) {
          const std::int64_t i = block_row * a.size + within;
          const wide_t<T> left = sum.subtracted_from(v.b[i]);
          v.r[i] = converted<T>(left);
          if (v.errors == nullptr) return;
          v.errors[i] = static_cast<part_t<T>>(
              left == wide_t<T>{} ? 0 : absolute_sum(left) / (sum.size + absolute_sum(v.b[i])));
        },
        chunk_sums);
  }
}

}  // namespace kernels::impl
