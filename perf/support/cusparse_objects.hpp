// cuSPARSE's handles and descriptors, which destroy themselves.
#pragma once

#include <cstdint>
#include <memory>

#include "support/vendor.hpp"

namespace kernels::bench {

template <class Object>
std::shared_ptr<Object> created(cusparseStatus_t (*create)(Object**),
                                cusparseStatus_t (*destroy)(Object*)) {
  Object* object = nullptr;
  check(create(&object));
  return {object, destroy};
}

inline std::shared_ptr<cusparseContext> handle_on(const cuda_exec& exec) {
  auto handle = created(cusparseCreate, cusparseDestroy);
  check(cusparseSetStream(handle.get(), exec.stream()));
  return handle;
}

inline std::shared_ptr<cusparseSpMatDescr> described(std::int64_t rows, std::int64_t cols,
                                                     std::int64_t nnz, const int* offsets,
                                                     const int* columns, const double* values) {
  cusparseSpMatDescr_t matrix = nullptr;
  check(cusparseCreateCsr(&matrix, rows, cols, nnz, const_cast<int*>(offsets),
                          const_cast<int*>(columns), const_cast<double*>(values),
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO,
                          CUDA_R_64F));
  return {matrix, cusparseDestroySpMat};
}

}  // namespace kernels::bench
