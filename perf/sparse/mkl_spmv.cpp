#include "sparse/mkl_spmv.hpp"

#if __has_include(<mkl_spblas.h>)

#include <mkl_service.h>
#include <mkl_spblas.h>

#include <memory>
#include <stdexcept>

namespace kernels::bench {

std::function<void()> mkl_product(int threads, const host_matrix& a, const double* x, double* y) {
  const auto check = [](sparse_status_t status) {
    if (status != SPARSE_STATUS_SUCCESS) {
      throw std::runtime_error("MKL failed with status " + std::to_string(status));
    }
  };
  mkl_set_dynamic(0);
  mkl_set_num_threads(threads);
  int* const offsets = const_cast<int*>(a.row_offsets().data());
  sparse_matrix_t created = nullptr;
  check(mkl_sparse_d_create_csr(&created, SPARSE_INDEX_BASE_ZERO, static_cast<int>(a.rows()),
                                static_cast<int>(a.cols()), offsets, offsets + 1,
                                const_cast<int*>(a.column_indices().data()),
                                const_cast<double*>(a.values().data())));
  const std::shared_ptr<sparse_matrix> matrix(created, mkl_sparse_destroy);
  const matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, {}, {}};
  check(mkl_sparse_set_mv_hint(created, SPARSE_OPERATION_NON_TRANSPOSE, general, 100'000));
  check(mkl_sparse_set_memory_hint(created, SPARSE_MEMORY_AGGRESSIVE));
  check(mkl_sparse_optimize(created));
  return [=] {
    check(mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, matrix.get(), general, x, 0, y));
  };
}

}  // namespace kernels::bench

#endif
