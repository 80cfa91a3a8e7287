// A front's largest updates go to cuBLAS, strip by strip.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/parallel/launch.hpp"
#include "dense/vendor/blas.hpp"
#include "solve/direct/numeric/factor_view.hpp"

namespace kernels::impl::direct {

/// `signed_strip` has room for a strip's rows of all the update's pivots.
template <class T>
void update_by_vendor(const cuda_exec& exec, const factor_view<T>& f, const front& own,
                      front_update update, T* signed_strip) {
  const T minus_one{-1}, one{1};
  const vertex end = update.first_column + update.columns, stride = own.size();
  const part_t<T>* const signs = f.signs + own.first + update.first_pivot;
  for (int side = 0; side < f.sides; ++side) {
    for (vertex first = update.first_column; first < end; first += 1 << f.strip_bits) {
      const vertex width = std::min(end - first, 1 << f.strip_bits);
      const T* const right = f.pivot_column(f.other(side), own, update.first_pivot) + first;
      if (f.sides == 1) {
        for_each(exec, direct_name, std::int64_t{width} * update.depth,
                 [=] KERNELS_ON_BACKEND(std::int64_t k) {
                   const std::int64_t pivot =
                       static_cast<std::uint32_t>(k) / static_cast<std::uint32_t>(width);
                   signed_strip[k] = right[pivot * stride + (k - pivot * width)] * signs[pivot];
                 });
      }
      dense::call_blas<T>(exec, direct_name, "gemm", 'N', complex_number<T> ? 'C' : 'T',
                          stride - first, width, update.depth, &minus_one,
                          f.pivot_column(side, own, update.first_pivot) + first, stride,
                          f.sides == 1 ? signed_strip : right, f.sides == 1 ? width : stride, &one,
                          f.column(side, own, first) + first, f.stride(own, first));
    }
  }
}

}  // namespace kernels::impl::direct
