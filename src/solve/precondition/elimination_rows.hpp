// What each backend's incomplete elimination works on.
#pragma once

#include "sparse/format/csr.hpp"

namespace kernels::impl::precondition {

/// The rows are sorted and merged, and each has its diagonal entry.
template <class T, class Index, class Offset>
struct factor_arrays {
  raw_pattern<Index, Offset> pattern;
  const Offset* diagonals;
  T* given;    ///< A, with zeros for fill. It may be overwritten.
  T* factors;  ///< L below the diagonal, without its ones, and U
  T* inverse_pivots;
};

}  // namespace kernels::impl::precondition
