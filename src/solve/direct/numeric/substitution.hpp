// What both backends of the forward and backward substitution share.
#pragma once

#include "solve/direct/numeric/factor_view.hpp"

namespace kernels::impl::direct {

/// Each has a row of one or `vectors_at_once` entries for each column.
template <class T>
struct solve_vectors {
  T *b, *x;
  /// This one has a row for each slot: L⁻¹·b, and then what each front passes to its parent.
  T* forward;
  /// The side that the forward substitution uses: the second, for the adjoint.
  int first_side;
};

template <class T, class Exec>
class substitution;

}  // namespace kernels::impl::direct
