#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/solve/operator.hpp>
#include <kernels/solve/solver.hpp>

namespace kernels {
namespace detail {

enum class solver_method : int { cg, minres, bicgstab, gmres, fgmres, chebyshev };

/// T in single precision.
template <class T>
using single_t = std::conditional_t<std::is_same_v<T, real_t<T>>, float, std::complex<float>>;

template <class T, class Space>
struct KERNELS_API inner_solver {
  std::function<solve_result(const typename Space::exec&, vector_view<const single_t<T>, Space>,
                             vector_view<single_t<T>, Space>)>
      solve;
  std::function<void(const typename Space::exec&)> update;
  std::function<std::string()> describe = {};
};

}  // namespace detail

/// Any iterative solver: those of <kernels/solve/krylov.hpp> can be moved into one. All workspace
/// is allocated at construction, but for the weights of badly scaled rows. It serves one call at a
/// time, and refuses a second.
template <class T, class Space>
class KERNELS_API linear_solver {
  static_assert(detail::require_dense<T, Space>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;

  linear_solver(linear_solver&& other) noexcept;
  linear_solver& operator=(linear_solver&& other) noexcept;
  ~linear_solver();

  /// Improves the guess in x until A·x = b. Waits for `exec`.
  [[nodiscard]] solve_result solve(const exec_type& exec, vector_view<const T, Space> b,
                                   vector_view<T, Space> x, const solve_monitor& monitor = {});
  /// The same for each column in turn.
  [[nodiscard]] KERNELS_RETURNS_VECTOR std::vector<solve_result> solve(
      const exec_type& exec, matrix_view<const T, Space> b, matrix_view<T, Space> x,
      const solve_monitor& monitor = {});

  /// For later solves, in place of those in its options. GMRES keeps the length of its basis.
  void set_tolerances(double tolerance, double absolute_tolerance, std::int64_t max_iterations);

  /// Calls `update_values` on both operators. A solve does so by itself if its matrix is a plan
  /// whose values have changed without that call.
  void update_values(const exec_type& exec);

  /// Without that of its operators.
  std::size_t workspace_bytes() const;
  /// What the `describe()` of its preconditioner, or of its inner solver's, says; else nothing.
  std::string describe_preconditioner() const;

 protected:
  linear_solver(const exec_type& exec, detail::solver_method method,
                const linear_operator<T, Space>& a, const linear_operator<T, Space>* m,
                const solver_options& options);
  linear_solver(const exec_type& exec, const linear_operator<T, Space>& a,
                const detail::inner_solver<T, Space>& inner, const solver_options& options);

 private:
  friend struct detail::solver_access;
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace kernels
