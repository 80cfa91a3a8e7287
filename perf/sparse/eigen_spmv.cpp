#include "sparse/eigen_spmv.hpp"

#include <Eigen/Sparse>

namespace kernels::bench {

void eigen_product(int threads, int rows, int cols, const int* offsets, const int* columns,
                   const double* values, const double* x, double* y) {
  Eigen::setNbThreads(threads);
  const Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor, int>> a(
      rows, cols, offsets[rows], offsets, columns, values);
  Eigen::Map<Eigen::VectorXd>(y, rows).noalias() = a * Eigen::Map<const Eigen::VectorXd>(x, cols);
}

void eigen_square(int order, const int* offsets, const int* columns, const double* values,
                  const eigen_reader& read) {
  using matrix = Eigen::SparseMatrix<double, Eigen::RowMajor, int>;
  const Eigen::Map<const matrix> a(order, order, offsets[order], offsets, columns, values);
  const matrix c =
      a * a;  // NOLINT(clang-analyzer-security.ArrayBound): it takes sizes for negative
  read(c.outerIndexPtr(), c.innerIndexPtr(), c.valuePtr());
}

}  // namespace kernels::bench
