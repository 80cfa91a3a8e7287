// What each backend's incomplete elimination works on.
#pragma once

#include "sparse/format/csr.hpp"

namespace kernels::impl::precondition {

/// The rows are sorted and merged, and each has its diagonal entry.
template <class T, class Index, class Offset>
struct factor_arrays {
  raw_pattern<Index, Offset> pattern;
  const Offset* diagonals;
  const T* given;  ///< A, with zeros for fill
  T* copy;         ///< `given` if that may be overwritten, as it must be if `needs_copy()`
  T* factors;      ///< L below the diagonal, without its ones, and U above it
  T* inverse_pivots;
};

}  // namespace kernels::impl::precondition
