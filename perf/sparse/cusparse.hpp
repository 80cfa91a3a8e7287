// cuSPARSE's products at their best: preprocessed, with buffers made outside the timer.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/problem.hpp"
#include "support/vendor.hpp"

namespace kernels::bench {

struct rival {
  std::string name;
  std::function<void()> multiply;
};

using device_columns = matrix_view<double, cuda_space>;

/// y = A·x or Aᵀ·x by each of the CSR algorithms.
std::vector<rival> cusparse_csr(const cuda_exec& exec, const device_matrix& a, mode how,
                                const device_vector& x, device_vector& y);

/// y = A·x by SpMVOp, if this cuSPARSE has it.
std::optional<rival> cusparse_spmv_op(const cuda_exec& exec, const device_matrix& a,
                                      const device_vector& x, device_vector& y);

/// y = A·x in sliced ELL and in BSR with blocks of 2, 3 and 4, wherever they pad less than twofold.
std::vector<rival> cusparse_other_formats(const cuda_exec& exec, const host_matrix& a,
                                          const device_vector& x, device_vector& y);

/// Y = A·X by each algorithm, in the layout of X.
std::vector<rival> cusparse_several(const cuda_exec& exec, const device_matrix& a, device_columns x,
                                    device_columns y);

rival fastest(const cuda_exec& exec, const std::vector<rival>& rivals);

}  // namespace kernels::bench
