// The vector work between a method's passes.
#pragma once

#include <cstdint>

#include "solve/krylov/iteration.hpp"

namespace kernels::impl::krylov {

/// Turns r = A·x into b − A·x. A non-finite x counts even where A has an empty column.
template <class T>
struct true_residual {
  strided<const T> b, x;
  T* r;
  KERNELS_HOST_DEVICE dense::square_of<T> operator()(std::int64_t i) const {
    const T difference = b[i] - r[i], entry = x[i];
    r[i] = difference;
    return {is_finite(entry) ? difference : entry};
  }
};

template <class T>
struct begin_pass {
  pass_vectors<T> v;
  part_t<T> scale;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    v.r[i] *= scale;
    v.d[i] = T{};
    if (v.kept != nullptr) v.kept[i] = T{};
  }
};

/// As `begin_pass`, for weighted rows.
template <class T>
struct begin_weighted_pass {
  pass_vectors<T> v;
  double scale;
  const part_t<T>* weights;  ///< null for `weighting::in_norm`
  strided<const T> b;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    // A heavy row's rounding error cannot be corrected, and would drown the light rows' residuals.
    const bool is_rounding =
        weights == nullptr && largest_part(v.r[i]) <= epsilon_of<T> * largest_part(b[i]);
    const wide_t<T> weighted =
        converted<wide_t<T>>(v.r[i]) * (weights == nullptr ? 1.0 : weights[i]);
    v.r[i] = is_rounding ? T{} : converted<T>(weighted * scale);
    v.d[i] = T{};
    if (v.kept != nullptr) v.kept[i] = T{};
  }
};

/// r for a scaled residual of random entries. With null weights, r is that itself.
template <class T>
struct random_residual {
  T* r;
  const part_t<T>* weights;
  KERNELS_HOST_DEVICE dense::square_of<T> operator()(std::int64_t i) const {
    const T scaled = converted<T>(random_entry(i, -1));
    r[i] = weights == nullptr ? scaled : scaled / weights[i];
    return {scaled};
  }
};

/// Turns a correction into the x that it proposes, and makes odd_factor·x.
template <class T>
struct propose {
  strided<const T> x;
  T *correction, *multiple;
  part_t<T> unscale;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    const T proposed = x[i] + correction[i] * unscale;
    correction[i] = proposed;
    multiple[i] = static_cast<part_t<T>>(odd_factor) * proposed;
  }
};

/// Turns r = A·(odd_factor·x) into the residual of that multiple.
template <class T>
struct residual_of_multiple {
  strided<const T> b;
  T* r;
  KERNELS_HOST_DEVICE dense::square_of<T> operator()(std::int64_t i) const {
    const T difference = static_cast<part_t<T>>(odd_factor) * b[i] - r[i];
    r[i] = difference;
    return {difference};
  }
};

}  // namespace kernels::impl::krylov
