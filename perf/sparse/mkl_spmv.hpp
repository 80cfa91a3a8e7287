#pragma once

#include <functional>

#include "support/problem.hpp"

namespace kernels::bench {

/// y = A·x by MKL, after `mkl_sparse_optimize` with a hint of many products.
std::function<void()> mkl_product(int threads, const host_matrix& a, const double* x, double* y);

}  // namespace kernels::bench
