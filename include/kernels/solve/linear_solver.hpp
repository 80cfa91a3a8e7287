#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/solve/detail/solver_engine.hpp>
#include <kernels/solve/operator.hpp>
#include <kernels/solve/solver.hpp>

namespace kernels {

class solver_settings;

namespace detail {

/// T in single precision.
template <class T>
using single_t = std::conditional_t<std::is_same_v<T, real_t<T>>, float, std::complex<float>>;

template <class T, class Space>
struct KERNELS_API solver_kernels {
  static_assert(require_dense<T, Space>);
  using exec_type = typename Space::exec;
  using op = linear_operator<T, Space>;
  using made = linear_solver<T, Space>;

  static made named(const exec_type& exec, std::string_view method, const op& a, const op* m,
                    const solver_options& options);
  static made for_operators(const exec_type& exec, const op& a, const op* m,
                            const solver_settings& settings);
  static made refining(const exec_type& exec, const op& a,
                       std::shared_ptr<slot<solver_engine<single_t<T>, Space>>> inner,
                       const solver_options& options);
};

}  // namespace detail

/// Any solver: those of <kernels/solve/krylov.hpp> and `direct_solver` can be moved into one. All
/// workspace is allocated at construction, but for badly scaled rows and for several columns. It
/// serves one call at a time, and refuses a second.
template <class T, class Space>
class KERNELS_API linear_solver {
  static_assert(detail::require_dense<T, Space>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  using library_class = linear_solver;
  using operator_base = linear_solver;
  using engine_type = detail::solver_engine<T, Space>;

  explicit linear_solver(std::unique_ptr<engine_type> engine);
  linear_solver(linear_solver&& other) noexcept;
  linear_solver& operator=(linear_solver&& other) noexcept;
  ~linear_solver();

  /// Improves the guess in x until A·x = b. Waits for `exec`.
  [[nodiscard]] solve_result solve(const exec_type& exec, vector_view<const T, Space> b,
                                   vector_view<T, Space> x, const solve_monitor& monitor = {});
  /// The same for several columns, which share their products.
  [[nodiscard]] KERNELS_RETURNS_VECTOR std::vector<solve_result> solve(
      const exec_type& exec, matrix_view<const T, Space> b, matrix_view<T, Space> x,
      const solve_monitor& monitor = {});

  /// As an operator: y is what a solve for the right-hand side x reaches from zero, converged or
  /// not, and NaN if it meets NaN or Inf. Waits.
  void apply(const exec_type& exec, vector_view<const T, Space> x, vector_view<T, Space> y) const;
  /// The same for the columns of matrices, and in a mode, as `linear_operator` does it.
  template <class X, class Y, detail::if_matrix<X> = 0>
  void apply(const exec_type& exec, const X& x, Y&& y) const {
    apply(exec, mode::plain, x, y);
  }
  template <class X, class Y>
  void apply(const exec_type& exec, mode how, const X& x, Y&& y) const {
    linear_operator<T, Space>(*this).apply(exec, how, x, y);
  }

  /// A solver for Aᵀ, Aᴴ or conj(A) that shares the preconditioner or the factors. It may allocate
  /// and wait.
  linear_solver in_mode(const exec_type& exec, mode how) const;

  /// For later solves, in place of those in its options. GMRES keeps the length of its basis.
  void set_tolerances(double tolerance, double absolute_tolerance, std::int64_t max_iterations);

  /// Calls `update_values` on both operators. A solve does so by itself if its matrix is a plan
  /// whose values have changed without that call.
  void update_values(const exec_type& exec);

  /// As an operator: the entries of x, and those of b.
  std::int64_t rows() const;
  std::int64_t cols() const;
  /// Without that of its operators.
  std::size_t workspace_bytes() const;
  /// Lines for people, on the method and its preconditioner.
  std::string describe() const;
  /// What the `describe()` of its preconditioner, or of its inner solver's, says; else nothing.
  std::string describe_preconditioner() const;

  const std::shared_ptr<detail::slot<engine_type>>& slot() const { return slot_; }

 private:
  engine_type& engine() const;

  std::shared_ptr<detail::slot<engine_type>> slot_;
};

}  // namespace kernels
