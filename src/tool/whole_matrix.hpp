#pragma once

#include <string>

#include <kernels/kernels.hpp>

namespace kernels::tool {

/// The matrix that a file stands for, by the value of --half.
template <class T, class Space, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> whole(const typename Space::exec& exec,
                                          csr_matrix<T, Space, Index, Offset> a,
                                          const std::string& half) {
  if (half == "no") return a;
  const spmv_plan rows(exec, half == "symmetric" ? symmetric_half(a) : hermitian_half(a),
                       {.low_memory = true});
  return to_csr(exec, rows.matrix());
}

}  // namespace kernels::tool
