// What a solver may need to know of a problem beside its matrix.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kernels/core/built.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// It borrows the arrays. All but `schur_matrix` are not needed once the solver is made.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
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
  /// Without a gradient, they give the rigid-body modes of elasticity.
  matrix_view<const real_t<T>, Space> coordinates = {};
  bool has_gradient = false;
  /// Each unknown's field, from 0, for "fields" and "schur".
  vector_view<const Index, Space> fields = {};
  /// Stands for the Schur complement, with either sign. `update_values` reads it again.
  csr_view<const T, Space, Index, Offset> schur_matrix = {};
  /// Columns that A annuls. They are projected out.
  vectors null_space = {};
};

}  // namespace kernels
