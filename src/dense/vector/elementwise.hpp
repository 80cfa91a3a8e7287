// The terms of `assign_columns`: each gives entry i of one column.
#pragma once

#include <cstdint>

#include "core/scalar.hpp"
#include "dense/vector/coefficient.hpp"
#include "dense/vector/column_operands.hpp"

namespace kernels::impl::dense {

template <class T>
struct fill_term {
  T value;
  KERNELS_HOST_DEVICE T operator()(std::int64_t /*i*/) const { return value; }
};

template <class T>
struct scal_term {
  T alpha;
  strided<T> x;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return alpha * x[i]; }
};

/// alpha·x. With alpha == 0, x is not read.
template <class T>
struct multiple {
  T alpha;
  strided<const T> x;

#ifdef __CUDA_ARCH__
  KERNELS_HOST_DEVICE multiple(T factor, strided<const T> entries) : alpha(factor), x(entries) {}
  KERNELS_HOST_DEVICE T read(std::int64_t i) const { return alpha == T{} ? T{} : x[i]; }
#else
  // A test at each entry would keep the host's loop from being vectorised.
  KERNELS_HOST_DEVICE multiple(T factor, strided<const T> entries) : alpha(factor), x(entries) {
    static constexpr T zero{};
    if (alpha == T{}) x = {&zero, 0};
  }
  KERNELS_HOST_DEVICE T read(std::int64_t i) const { return x[i]; }
#endif

  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const {
    const T entry = read(i);
    // A complex product would turn an infinite part into NaN.
    return complex_number<T> && alpha == T{1} ? entry : alpha * entry;
  }
};

template <class T>
struct multiples {
  column_factor<T> alpha;
  tile<const T> x;
  KERNELS_HOST_DEVICE multiple<T> column(std::int64_t j) const {
    return {alpha.column(j), column_of(x, j)};
  }
};

template <class T>
struct two_multiples_term {
  multiple<T> first, second;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return first(i) + second(i); }
};

template <class T>
struct three_multiples_term {
  multiple<T> first, second, third;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return first(i) + second(i) + third(i); }
};

/// The vectors of one pass of multi_axpy. Unused ones have the coefficient 0.
template <class T>
struct multiple_list {
  static constexpr int most = 32;
  column_factor<T> alphas[most];
  strided<const T> xs[most];
  int count;
  KERNELS_HOST_DEVICE const multiple_list* column(std::int64_t /*j*/) const { return this; }
};

template <class T>
struct multi_axpy_term {
  const multiple_list<T>* list;
  strided<T> y;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const {
    constexpr int in_flight = 4;
    T sum = y[i];
    for (int first = 0; first < list->count; first += in_flight) {
      for (int k = first; k < first + in_flight; ++k) {
        sum += multiple<T>{list->alphas[k].column(0), list->xs[k]}(i);
      }
    }
    return sum;
  }
};

template <class T>
struct product_term {
  strided<const T> x, y;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return x[i] * y[i]; }
};

template <class T>
struct quotient_term {
  strided<const T> x, y;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return divide(x[i], y[i]); }
};

template <class T>
struct reciprocal_term {
  strided<const T> x;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return divide(T{1}, x[i]); }
};

template <class T>
struct modulus_term {
  strided<const T> x;
  KERNELS_HOST_DEVICE part_t<T> operator()(std::int64_t i) const { return modulus(x[i]); }
};

template <class T>
struct copy_term {
  strided<const T> x;
  bool conjugated = false;
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return conjugate_if(conjugated, x[i]); }
};

template <class T>
struct value_pair {
  T x, y;
};

template <class T>
struct two_outputs {
  tile<T> x, y;
  struct columns {
    strided<T> x, y;
    KERNELS_HOST_DEVICE void store(std::int64_t i, value_pair<T> values) const {
      x[i] = values.x;
      y[i] = values.y;
    }
  };
  KERNELS_HOST_DEVICE columns column(std::int64_t j) const {
    return {column_of(x, j), column_of(y, j)};
  }
};

template <class T>
struct swap_term {
  strided<T> x, y;
  KERNELS_HOST_DEVICE value_pair<T> operator()(std::int64_t i) const { return {y[i], x[i]}; }
};

template <class T>
struct rot_term {
  part_t<T> c;
  T s;
  strided<T> x, y;
  KERNELS_HOST_DEVICE value_pair<T> operator()(std::int64_t i) const {
    return {c * x[i] + s * y[i], c * y[i] - conjugate(s) * x[i]};
  }
};

/// For `for_each`: rotations are few, and need not be found fast.
template <class T>
struct rotg_element {
  tile<T> a, b;
  tile<part_t<T>> c;
  tile<T> s;
  KERNELS_HOST_DEVICE void operator()(std::int64_t entry) const {
    const std::int64_t i = entry % a.rows;
    const std::int64_t j = entry / a.rows;
    const detail::rotation<T> found = detail::make_rotation(a(i, j), b(i, j));
    a(i, j) = found.r;
    b(i, j) = T{};
    c(i, j) = found.c;
    s(i, j) = found.s;
  }
};

}  // namespace kernels::impl::dense
