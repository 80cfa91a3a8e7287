// Chooses the kernel for a dense product by its shape.
#pragma once

#include <type_traits>

#include "dense/matrix/rank_update.hpp"
#include "dense/vector/many_dots.hpp"
#include "dense/vendor/blas_layouts.hpp"
#ifdef __CUDACC__
#include "dense/matrix/tall_inner_cuda.cuh"
#include "dense/matrix/tall_update_cuda.cuh"
#else
#include "dense/matrix/tall_host.hpp"
#endif

namespace kernels::impl::dense {

template <class T>
vector_table<T> table_of_rows(operand<T> a) {
  vector_table<T> rows{{}, static_cast<int>(a.rows()), a.conjugated};
  for (int i = 0; i < rows.count; ++i) rows.vectors[i] = column_of(a.stored.transposed(), i);
  return rows;
}

/// Where the result is one half of C, B must be A's transpose or adjoint.
template <class Exec, class T>
void multiply(const Exec& exec, const char* operation, operand<T> a, operand<T> b,
              const product_result<T>& result) {
  const std::int64_t m = result.c.rows;
  const std::int64_t n = result.c.cols;
  const std::int64_t depth = a.cols();
  if (m == 0 || n == 0) return;
  if (depth == 0 || result.alpha == T{}) return scale_result(exec, operation, result);
  const auto is_few = [](std::int64_t count) { return count <= most_tall_columns; };
  const auto transposed = [&] {
    multiply(exec, operation, b.in(mode::transposed), a.in(mode::transposed), result.transposed());
  };
  if (m == 1 && n > 1) return transposed();

  if constexpr (!std::is_same_v<Exec, host_exec>) {
    if (is_few(m) && m > 2 && n == 1 && is_stored_by_rows(a.stored.transposed()))
      return dot_row_major(exec, operation, a.in(mode::transposed), b, result);
  }
  if (is_few(m) && n == 1) return dot_each(exec, operation, table_of_rows(a), b, result);
  const bool is_whole = result.part == region::whole;
  if (is_whole && is_few(depth) && is_few(n)) return multiply_update(exec, operation, a, b, result);
  if (is_whole && is_few(depth) && is_few(m)) return transposed();
  if (is_few(m) && is_few(n))
    return multiply_inner(exec, operation, a.in(mode::transposed), b, result);

  if (!is_whole) return blas_syrk(exec, operation, a, result);
  if (n == 1) return blas_gemv(exec, operation, a, b, result);
  if (!is_stored_by_rows(result.c)) return blas_gemm(exec, operation, a, b, result);
  transposed();
}

}  // namespace kernels::impl::dense
