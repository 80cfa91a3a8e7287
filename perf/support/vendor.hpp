// cuSPARSE, cuBLAS and event timing, on a libkernels instance's stream.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <functional>
#include <memory>
#include <string>

#include <kernels/kernels.hpp>

namespace kernels::bench {

using device_matrix = csr_matrix<double, cuda_space>;
using device_vector = vector<double, cuda_space>;

void check(cudaError_t status);
void check(cusparseStatus_t status);
void check(cublasStatus_t status);

/// The median of `repeats` runs, each between two events, after a warm-up.
double device_ms(const cuda_exec& exec, int repeats, const std::function<void()>& work);

/// The same, with `prepare` before each run and outside its events.
double device_ms(const cuda_exec& exec, int repeats, const std::function<void()>& prepare,
                 const std::function<void()>& work);

/// y = A·x by cuSPARSE at its best: preprocessed, with the faster of its CSR algorithms.
class cusparse_product {
 public:
  cusparse_product(const cuda_exec& exec, const device_matrix& a, const device_vector& x,
                   device_vector& y);
  void operator()() const;
  std::string name() const;

 private:
  void prepare(const cuda_exec& exec, const device_matrix& a, cusparseSpMVAlg_t algorithm);

  std::shared_ptr<cusparseContext> handle_;
  std::shared_ptr<const cusparseSpMatDescr> a_;
  std::shared_ptr<const cusparseDnVecDescr> x_;
  std::shared_ptr<cusparseDnVecDescr> y_;
  vector<std::byte, cuda_space> buffer_;
  cusparseSpMVAlg_t algorithm_ = CUSPARSE_SPMV_CSR_ALG1;
};

}  // namespace kernels::bench
