// What tells rounding from substance on a coarse level. Where A is singular, the Galerkin product
// cancels to noise, and a row's own entries no longer say how large it should be.
#pragma once

#include <cstdint>

#include "solve/amg/settings.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::amg {

/// A row's scale is the modulus of its diagonal entry on the first level, and on the others a sum
/// of the scales of the rows that it comes from.
template <class T>
struct row_scales {
  const part_t<T>* of_row;
  const T* sign_example;  ///< a number with the sign of A, if A is definite

  KERNELS_HOST_DEVICE bool is_negative() const { return real_part(*sign_example) < 0; }
};

template <class Exec, class T>
void scale_first_rows(const Exec& exec, std::int64_t rows, const T* inverse_diagonal,
                      part_t<T>* scales) {
  for_each(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    scales[row] = 1 / modulus(inverse_diagonal[row]);
  });
}

/// Also mends the coarse diagonal. An entry that is only rounding belongs to a null vector, or to a
/// column of P that is zero: it is replaced by the row's scale, with the sign of A.
template <class Exec, class T, class Index, class Offset>
void scale_coarse_rows(const Exec& exec, raw_csr<T, Index, Offset> r, row_scales<T> fine,
                       raw_pattern<Index, Offset> coarse, T* values, part_t<T>* scales) {
  using real = part_t<T>;
  reduce_segments(exec, amg_name, rows_of(r),
                  terms_of<real>([=] KERNELS_ON_BACKEND(std::int64_t /*row*/, std::int64_t k) {
                    return detail::squared_modulus(r.values[k]) * fine.of_row[r.columns[k]];
                  }),
                  [=] KERNELS_ON_BACKEND(std::int64_t row, real scale) {
                    scales[row] = scale = scale == 0 ? fine.of_row[0] : scale;
                    T& diagonal = values[entry_at(coarse, row, row)];
                    if (modulus(diagonal) <= real(16 * epsilon_of<T>) * scale)
                      diagonal = fine.is_negative() ? -scale : scale;
                  });
}

}  // namespace kernels::impl::amg
