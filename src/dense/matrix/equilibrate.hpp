// Scales rows and columns by powers of two, which is exact, so that no threshold depends on units.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "dense/matrix/factor_steps.hpp"

namespace kernels::impl::dense {

/// A power of two for each row, or for each column. Without data, all are 1.
struct powers {
  const int* exponents = nullptr;
  int sign = 1;

  KERNELS_HOST_DEVICE int operator[](std::int64_t i) const {
    return exponents == nullptr ? 0 : sign * exponents[i];
  }
  powers inverse() const { return {exponents, -sign}; }
};

struct power_of_column {
  powers all;
  KERNELS_HOST_DEVICE int column(std::int64_t j) const { return all[j]; }
};

template <class T>
struct rescaled_term {
  strided<const T> x;
  powers rows;
  int exponent;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const {
    return times_power_of_two(x[i], rows[i] + exponent);
  }
};

/// to = diag(rows)·from·diag(columns).
template <class Exec, class From, class T>
void rescale(const Exec& exec, const char* operation, powers rows, tile<From> from, powers columns,
             tile<T> to) {
  assign_columns<rescaled_term<T>>(exec, operation, order_of(to), to, from.read_only(), rows,
                                   power_of_column{columns});
}

/// to = 2^exponent·from.
template <class Exec, class From, class T>
void copy_shifted(const Exec& exec, const char* operation, tile<From> from, int exponent,
                  tile<T> to) {
  assign_columns<rescaled_term<T>>(exec, operation, order_of(to), to, from.read_only(), powers{},
                                   exponent);
}

template <class T>
struct rescaled_square_term {
  strided<const T> x;
  powers rows;
  KERNELS_HOST_DEVICE square_of<T> operator()(std::int64_t i) const {
    return {rows.exponents == nullptr ? x[i] : times_power_of_two(x[i], rows[i])};
  }
};

struct store_norm_exponent {
  int* exponents;
  int least, most;
  KERNELS_HOST_DEVICE void store(std::int64_t j, const sum_of_squares& sum) const {
    const double norm = sum.value();
    exponents[j] = std::isnan(norm) ? 0 : norm == 0 ? least : smaller(std::ilogb(norm), most);
  }
};

/// The norms of the columns of diag(rows)·A, rounded down to powers of two.
template <class Exec>
class column_norms {
 public:
  template <class T>
  column_norms(const Exec& exec, const char* operation, tile<T> a, powers rows = {})
      : exponents_(exec, operation, a.cols) {
    using scalar = std::remove_const_t<T>;
    using limits = std::numeric_limits<part_t<scalar>>;
    const store_norm_exponent output{exponents_.data(), limits::min_exponent - limits::digits,
                                     limits::max_exponent};
    reduce_columns<rescaled_square_term<scalar>>(exec, operation, a.rows, a.cols, output,
                                                 a.read_only(), rows);
  }

  powers values() const { return {exponents_.data()}; }
  powers inverse() const { return values().inverse(); }

 private:
  temporary<int, Exec> exponents_;
};

}  // namespace kernels::impl::dense
