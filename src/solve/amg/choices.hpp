// Where a level's coarsening, smoother and coarsest solver are chosen. A new one is a file in its
// folder, and a line here.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include "solve/amg/coarsening/aggregation.hpp"
#include "solve/amg/coarsest/dense_inverse.hpp"
#include "solve/amg/smoother/chebyshev.hpp"
#include "solve/amg/smoother/gauss_seidel.hpp"
#include "solve/amg/smoother/l1_jacobi.hpp"

namespace kernels::impl::amg {

/// Replaces `vectors` by the next level's. Null if the level does not coarsen. Waits.
template <class T, class Space, class Index, class Offset>
std::unique_ptr<coarsening<T, Space, Index, Offset>> make_coarsening(
    const typename Space::exec& exec, level_system<T, Space, Index, Offset>& system,
    const amg_options& options, null_space<typename Space::exec, native_t<T, Space>>& vectors) {
  return aggregation<T, Space, Index, Offset>::make(exec, system, options, vectors);
}

/// Waits.
template <class T, class Space, class Index, class Offset>
std::unique_ptr<smoother<T, Space>> make_smoother(const typename Space::exec& exec,
                                                  level_system<T, Space, Index, Offset>& system,
                                                  const amg_options& options) {
  const int steps = options.smoothing_steps;
  if (options.smoother == amg_smoother::chebyshev)
    return std::make_unique<chebyshev_smoother<T, Space, Index, Offset>>(exec, system, steps);
  // Folding smooths many columns at once, which Gauss–Seidel cannot.
  if (options.smoother == amg_smoother::gauss_seidel && system.a.is_planned())
    return std::make_unique<gauss_seidel_smoother<T, Space, Index, Offset>>(exec, system, steps);
  return std::make_unique<l1_jacobi_smoother<T, Space, Index, Offset>>(exec, system, steps);
}

/// Any operator that stands for A⁻¹ after its `update_values`, plain and transposed, and that is
/// capturable. Its x and y never overlap.
template <class T, class Space>
struct coarsest_solver {
  std::unique_ptr<detail::operator_engine<T, Space>> inverse;
  std::size_t bytes = 0;
};

template <class T, class Space, class Index, class Offset>
coarsest_solver<T, Space> make_coarsest_solver(const typename Space::exec& exec,
                                               csr_view<const T, Space, Index, Offset> a,
                                               row_scales<native_t<T, Space>> scales) {
  auto inverse = std::make_unique<dense_inverse<T, Space, Index, Offset>>(exec, a, scales);
  const std::size_t bytes = inverse->bytes();
  return {std::move(inverse), bytes};
}

}  // namespace kernels::impl::amg
