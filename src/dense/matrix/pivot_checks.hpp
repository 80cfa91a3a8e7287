// Finds what a factorisation or a solve cannot divide by. Each of these waits.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/message.hpp"
#include "core/parallel/launch.hpp"
#include "core/scalar.hpp"

namespace kernels::impl::dense {

enum class pivot_rule { nonzero, positive };

template <class T>
struct bad_pivot_term {
  tile<const T> a;
  pivot_rule rule;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t k) const {
    return first_index::when(
        rule == pivot_rule::nonzero ? a(k, k) == T{} : !(real_part(a(k, k)) > 0), k);
  }
};

template <class Exec, class T>
first_index find_bad_pivot(const Exec& exec, const char* operation, tile<const T> a,
                           pivot_rule rule) {
  return reduce(exec, operation, smaller(a.rows, a.cols), bad_pivot_term<T>{a, rule});
}

template <class T>
struct nan_column_term {
  tile<T> a;
  KERNELS_HOST_DEVICE first_index operator()(std::int64_t k) const {
    const std::int64_t column = k / a.rows;
    const T entry = a(k - column * a.rows, column);
    // NOLINTNEXTLINE(misc-redundant-expression): finds a NaN in either part of a complex number
    return first_index::when(entry != entry, column);
  }
};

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
  const first_index zero = find_bad_pivot(exec, operation, a, pivot_rule::nonzero);
  if (zero.found()) fail_singular(operation, cause, zero.index);
}

}  // namespace kernels::impl::dense
