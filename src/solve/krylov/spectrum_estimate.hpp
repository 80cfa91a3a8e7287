// Lanczos's estimate of a spectrum, from the coefficients of CG.
#pragma once

#include <kernels/solve/krylov.hpp>

#include "solve/krylov/chebyshev.hpp"
#include "solve/krylov/engine.hpp"

namespace kernels::impl::krylov {

/// A first vector with some of every eigenvector, even where M's diagonal varies widely.
template <class T>
struct scattered_entry {
  const T* diagonal;
  T* x;
  KERNELS_HOST_DEVICE void operator()(std::int64_t i) const {
    std::uint64_t bits = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9U;
    const double inverse = diagonal == nullptr ? 1 : modulus(diagonal[i]);
    const double weight = std::sqrt(inverse);
    x[i] = converted<T>(weight * (static_cast<double>(bits >> 11) * 0x1p-52 - 1));
  }
};

template <class T, class Space>
spectrum_bounds lanczos_bounds(const typename Space::exec& exec, const linear_operator<T, Space>& a,
                               const linear_operator<T, Space>* m, int steps,
                               const reduction_hook& sum_across_processes) {
  using scalar = native_t<T, Space>;
  const char* const name = "estimate_spectrum";
  const system_operators<T, Space> system(a, m);
  check_operators(name, system);
  if (steps < 1) fail(name, "steps must be 1 or more, but is ", steps);
  vector<std::byte, workspace_of<Space>> block;
  const auto cg = carved(exec, name, block, [&](carver& memory) {
    cg_method<scalar> made(memory, {a.rows(), m != nullptr});
    made.coefficients = memory.take<double>(2 * std::int64_t{steps});
    return made;
  });
  system_context<T, Space> context(
      exec, system, {.use_cuda_graph = false, .sum_across_processes = sum_across_processes}, 0);
  const solve_monitor unwatched;
  context.begin(exec, unwatched, 0);

  // A product lies in the range of A, where a singular system has a solution too.
  context.each(name, scattered_entry<scalar>{context.diagonal(), cg.p});
  context.multiply({cg.p, 1}, cg.v.r);
  const double norm = context.norm(dense::square_term<scalar>{{cg.v.r, 1}});
  if (norm == 0) return {};
  context.each(name, begin_pass<scalar>{cg.v, static_cast<real_t<T>>(1 / norm)});
  const spectrum_estimate found =
      estimate_by_cg(context, cg, 1, steps, std::pow(epsilon_of<scalar>, 0.75));
  if (found.failure != halt::running) fail(name, hint_for({name, {}}, found.failure));
  return found.bounds;
}

}  // namespace kernels::impl::krylov

namespace kernels {

template <class T, class Space>
spectrum_bounds detail::spectrum_kernels<T, Space>::estimate(
    const typename Space::exec& exec, const linear_operator<T, Space>& a,
    const linear_operator<T, Space>* m, int steps, const reduction_hook& sum_across_processes) {
  return impl::krylov::lanczos_bounds(exec, a, m, steps, sum_across_processes);
}

}  // namespace kernels
