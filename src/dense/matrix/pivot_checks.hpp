// Finds what a factorisation or a solve cannot divide by. Each of these waits.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/message.hpp"
#include "core/parallel/select.hpp"
#include "core/scalar.hpp"

namespace kernels::impl::dense {

template <class Exec, class T>
first_index find_nonpositive_pivot(const Exec& exec, const char* operation, tile<T> a) {
  return find_first(exec, operation, a.rows,
                    [=] KERNELS_ON_BACKEND(std::int64_t k) { return !(real_part(a(k, k)) > 0); });
}

/// Counts the entries column by column.
template <class Exec, class T>
first_index find_nan(const Exec& exec, const char* operation, tile<T> a) {
  return find_first(exec, operation, a.rows * a.cols, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    const T entry = a(k % a.rows, k / a.rows);
    // NOLINTNEXTLINE(misc-redundant-expression): finds a NaN in either part of a complex number
    return entry != entry;
  });
}

template <class T>
struct store_nan {
  T* place;
  KERNELS_HOST_DEVICE void operator()(std::int64_t /*i*/) const { *place = part_t<T>{NAN}; }
};

[[noreturn]] inline void fail_singular(const char* operation, const char* cause, std::int64_t row) {
  throw singular_error(concat(operation, ": ", cause, " in row ", row), row);
}

template <class Exec, class T>
void check_nonzero_diagonal(const Exec& exec, const char* operation, const char* cause,
                            tile<const T> a) {
  const first_index zero =
      find_first(exec, operation, smaller(a.rows, a.cols),
                 [=] KERNELS_ON_BACKEND(std::int64_t k) { return a(k, k) == T{}; });
  if (zero.found()) fail_singular(operation, cause, zero.index);
}

}  // namespace kernels::impl::dense
