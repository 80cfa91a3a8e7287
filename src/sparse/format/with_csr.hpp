#pragma once

#include <kernels/sparse/convert.hpp>

namespace kernels::impl {

/// Calls `use` with the matrix in CSR: as it is, or as a copy.
template <class T, class Space, class Index, class Offset, class Use>
auto with_csr(const typename Space::exec& exec, bsr_view<const T, Space, Index, Offset> a,
              const Use& use) {
  using csr = csr_view<const T, Space, Index, Offset>;
  if (a.block_size() == 1) {
    return use(csr(a.rows(), a.cols(), a.nnz(), a.row_offsets().data(), a.column_indices().data(),
                   a.values().data()));
  }
  const auto copy = to_csr(exec, a);
  return use(copy.view());
}

}  // namespace kernels::impl
