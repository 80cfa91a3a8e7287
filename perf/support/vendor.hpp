// cuSPARSE, cuBLAS and event timing, on a libkernels instance's stream.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <functional>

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

/// Which of `works` takes the least time, by a few runs of each.
std::size_t index_of_fastest(const cuda_exec& exec,
                             const std::vector<std::function<void()>>& works);

}  // namespace kernels::bench
