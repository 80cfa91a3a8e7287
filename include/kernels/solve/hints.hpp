// What a preconditioner may need to know of a problem beside its matrix.
#pragma once

#include <type_traits>

#include <kernels/core/built.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// It borrows the arrays, which are not needed once the preconditioner is made.
template <class T, class Space, class Index, class Offset>
struct problem_hints {
  using vectors = matrix_view<const T, Space>;

  problem_hints() = default;
  /// For "amg".
  template <class Vectors,
            std::enable_if_t<std::is_convertible_v<const Vectors&, vectors>, int> = 0>
  problem_hints(const Vectors& near_null_vectors) : near_null_space(near_null_vectors) {}
  /// For "ams".
  problem_hints(csr_view<const T, Space, Index, Offset> discrete_gradient,
                matrix_view<const real_t<T>, Space> node_coordinates)
      : gradient(discrete_gradient), coordinates(node_coordinates), has_gradient(true) {}

  vectors near_null_space = {};
  csr_view<const T, Space, Index, Offset> gradient = {};
  matrix_view<const real_t<T>, Space> coordinates = {};
  bool has_gradient = false;
};

}  // namespace kernels
