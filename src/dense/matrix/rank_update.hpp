// A = A + alpha·x·yᵀ + alpha'·y·xᵀ, with the conjugates of ger, syr, her, syr2 and her2.
#pragma once

#include <cstdint>

#include "dense/vector/columns.hpp"
#include "dense/vector/gemm_result.hpp"

namespace kernels::impl::dense {

/// One column of a `product_result`, as an output of `assign_columns`.
template <class T>
struct result_column {
  product_result<T> result;
  std::int64_t j = 0;
  KERNELS_HOST_DEVICE result_column column(std::int64_t chosen) const { return {result, chosen}; }
  KERNELS_HOST_DEVICE void store(std::int64_t i, T value) const { result.assign(i, j, value); }
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const { return result.kept(i, j); }
};

/// The product whose sums are all 0.
template <class Exec, class T>
void scale_result(const Exec& exec, const char* label, const product_result<T>& result) {
  const result_column<T> columns{result};
  if (result.beta == T{1} && !result.has_real_diagonal) return;
  assign_columns<result_column<T>>(exec, label, order_of(result.c), columns, columns);
}

template <class T>
struct rank_update_term {
  result_column<T> old;
  strided<const T> x, y;
  bool conjugated, is_rank_two;
  T x_factor{}, y_factor{};

  KERNELS_HOST_DEVICE rank_update_term column(std::int64_t j) const {
    const T alpha = old.result.alpha;
    return {old.column(j),
            x,
            y,
            conjugated,
            is_rank_two,
            alpha * conjugate_if(conjugated, y[j]),
            is_rank_two ? conjugate_if(conjugated, alpha * x[j]) : T{}};
  }
  KERNELS_HOST_DEVICE T operator()(std::int64_t i) const {
    const T sum = old(i) + x[i] * x_factor;
    return is_rank_two ? sum + y[i] * y_factor : sum;
  }
};

template <class Exec, class T>
void update_rank(const Exec& exec, const char* label, const rank_update_term<T>& term) {
  const product_result<T>& result = term.old.result;
  if (result.alpha == T{}) return scale_result(exec, label, result);
  assign_columns<rank_update_term<T>>(exec, label, order_of(result.c), term.old, term);
}

}  // namespace kernels::impl::dense
