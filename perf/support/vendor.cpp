#include "support/vendor.hpp"

#include <chrono>
#include <stdexcept>
#include <thread>
#include <vector>

#include "support/results.hpp"

namespace kernels::bench {
namespace {

constexpr double one = 1;
constexpr double zero = 0;

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

double device_ms(const cuda_exec& exec, int repeats, const std::function<void()>& work) {
  return device_ms(exec, repeats, {}, work);
}

double device_ms(const cuda_exec& exec, int repeats, const std::function<void()>& prepare,
                 const std::function<void()>& work) {
  // Just after a large free, kernels have been seen to lose a sixth of their bandwidth.
  exec.fence();
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::vector<std::shared_ptr<CUevent_st>> events;
  for (int i = 0; i < 2 * (repeats + 2); ++i) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event));
    events.emplace_back(event, cudaEventDestroy);
  }
  for (std::size_t i = 0; i < events.size(); i += 2) {
    if (prepare) {
      prepare();
      check(cudaEventRecord(events[i].get(), exec.stream()));
    }
    work();
    check(cudaEventRecord(events[i + 1].get(), exec.stream()));
  }
  exec.fence();
  std::vector<double> times;
  for (std::size_t i = 4; i < events.size(); i += 2) {  // two runs warm up
    float ms = 0;
    check(cudaEventElapsedTime(&ms, events[prepare ? i : i - 1].get(), events[i + 1].get()));
    times.push_back(ms);
  }
  return median(times);
}

cusparse_product::cusparse_product(const cuda_exec& exec, const device_matrix& a,
                                   const device_vector& x, device_vector& y) {
  cusparseHandle_t handle = nullptr;
  check(cusparseCreate(&handle));
  handle_.reset(handle, cusparseDestroy);
  check(cusparseSetStream(handle, exec.stream()));
  cusparseConstDnVecDescr_t input = nullptr;
  check(cusparseCreateConstDnVec(&input, x.size(), x.data(), CUDA_R_64F));
  x_.reset(input, cusparseDestroyDnVec);
  cusparseDnVecDescr_t output = nullptr;
  check(cusparseCreateDnVec(&output, y.size(), y.data(), CUDA_R_64F));
  y_.reset(output, cusparseDestroyDnVec);

  const auto time_of = [&](cusparseSpMVAlg_t algorithm) {
    prepare(exec, a, algorithm);
    return device_ms(exec, 15, std::cref(*this));
  };
  const double first = time_of(CUSPARSE_SPMV_CSR_ALG1);
  if (first <= time_of(CUSPARSE_SPMV_CSR_ALG2)) prepare(exec, a, CUSPARSE_SPMV_CSR_ALG1);
}

// Preprocessing binds a descriptor to one algorithm and buffer, so each gets a new one.
void cusparse_product::prepare(const cuda_exec& exec, const device_matrix& a,
                               cusparseSpMVAlg_t algorithm) {
  algorithm_ = algorithm;
  cusparseConstSpMatDescr_t matrix = nullptr;
  check(cusparseCreateConstCsr(&matrix, a.rows(), a.cols(), a.nnz(), a.row_offsets().data(),
                               a.columns().data(), a.values().data(), CUSPARSE_INDEX_32I,
                               CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
  a_.reset(matrix, cusparseDestroySpMat);
  std::size_t bytes = 0;
  check(cusparseSpMV_bufferSize(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix,
                                x_.get(), &zero, y_.get(), CUDA_R_64F, algorithm, &bytes));
  buffer_ = {exec, "cuSPARSE buffer", bytes};
  check(cusparseSpMV_preprocess(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix,
                                x_.get(), &zero, y_.get(), CUDA_R_64F, algorithm, buffer_.data()));
}

void cusparse_product::operator()() const {
  check(cusparseSpMV(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_.get(), x_.get(),
                     &zero, y_.get(), CUDA_R_64F, algorithm_,
                     const_cast<std::byte*>(buffer_.data())));
}

std::string cusparse_product::name() const {
  return algorithm_ == CUSPARSE_SPMV_CSR_ALG1 ? "cuSPARSE CSR_ALG1" : "cuSPARSE CSR_ALG2";
}

}  // namespace kernels::bench
