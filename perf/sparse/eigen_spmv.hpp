#pragma once

#include <functional>

namespace kernels::bench {

/// y = A·x by Eigen, in a file of its own because it is built with -march=native.
void eigen_product(int threads, int rows, int cols, const int* offsets, const int* columns,
                   const double* values, const double* x, double* y);

using eigen_reader =
    std::function<void(const int* offsets, const int* columns, const double* values)>;

/// Shows `read` the CSR arrays of A·A.
void eigen_square(int order, const int* offsets, const int* columns, const double* values,
                  const eigen_reader& read);

}  // namespace kernels::bench
