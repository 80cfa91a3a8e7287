// cuSPARSE's operations that make a matrix, with buffers and results allocated outside the timer.
#pragma once

#include <string>

#include "support/vendor.hpp"

namespace kernels::bench {

struct rival_run {
  std::string name;
  double ms;
  double workspace_bytes;  ///< at its peak, or what a refresh keeps
  device_matrix result;
  double least_workspace_bytes = workspace_bytes;  ///< of any of its algorithms
};

/// A·A in all its phases, by the fastest algorithm that has enough memory.
rival_run cusparse_square(const cuda_exec& exec, const device_matrix& a);
/// The same for new values.
rival_run cusparse_square_refresh(const cuda_exec& exec, const device_matrix& a);
/// A + 2·B, in both its phases or for new values.
rival_run cusparse_sum(const cuda_exec& exec, const device_matrix& a, const device_matrix& b,
                       bool refreshes);
rival_run cusparse_transpose(const cuda_exec& exec, const device_matrix& a);

}  // namespace kernels::bench
