// Solves with a triangle of a CSR or BSR matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/dense/detail/operands.hpp>
#include <kernels/sparse/bsr.hpp>

namespace kernels {
namespace detail {
template <class State>
struct slot;
}  // namespace detail

struct KERNELS_API triangular_options {
  /// Whether the plan solves with the triangle, its transpose, its adjoint or its conjugate.
  kernels::mode mode = kernels::mode::plain;
  diagonal_kind diagonal = diagonal_kind::stored;
  /// Jacobi sweeps in place of the exact solve, unless 0.
  int sweeps = 0;
};

/// One half of a square matrix, analysed once and repacked for many solves. Entries in the other
/// half are ignored.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API triangular_plan {
  static_assert(detail::require_sparse<T, Space, Index, Offset>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  static constexpr bool is_capturable = true;

  /// Validates `a`, calls `check`, allocates and waits.
  template <class A>
  triangular_plan(const exec_type& exec, triangle part, A&& a,
                  const triangular_options& options = {})
      : triangular_plan(exec, detail::as_lasting_blocks(std::forward<A>(a)), part, options) {}
  triangular_plan(triangular_plan&& other) noexcept;
  triangular_plan& operator=(triangular_plan other) noexcept;
  ~triangular_plan();

  /// Solves for a vector, or for each column of a matrix. x may be b. A diagonal entry that cannot
  /// be inverted is a `singular_error`, which on a GPU the next fence throws.
  template <class B, class X>
  void apply(const exec_type& exec, const B& b, X&& x) const {
    run(exec, detail::as_matrix(b), detail::as_matrix(x));
  }

  /// Call after changing the matrix's values. It does not wait, and so leaves a singular triangle
  /// to `apply` and `check`.
  void update_values(const exec_type& exec);
  /// Throws `singular_error` at the first diagonal entry that cannot be inverted. Waits.
  void check(const exec_type& exec) const;

  /// As they were given; CSR has blocks of size 1.
  bsr_view<const T, Space, Index, Offset> matrix() const;
  triangle part() const;
  triangular_options options() const;
  std::int64_t rows() const;
  std::int64_t cols() const;
  /// The rows in the longest chain of which each needs the last; 0 with `sweeps`.
  std::int64_t level_count() const;
  std::size_t workspace_bytes() const;

 private:
  triangular_plan(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a, triangle part,
                  const triangular_options& options);
  void run(const exec_type& exec, matrix_view<const T, Space> b, matrix_view<T, Space> x) const;

  struct state;
  explicit triangular_plan(std::shared_ptr<detail::slot<state>> shared) noexcept;
  /// A second handle, for a solver to keep.
  friend triangular_plan shared_handle(const triangular_plan& plan) {
    return triangular_plan(plan.state_);
  }

  std::shared_ptr<detail::slot<state>> state_;
};

template <class Exec, class A>
triangular_plan(const Exec&, triangle, const A&, const triangular_options& = {})
    -> triangular_plan<typename A::value_type, typename A::space, typename A::index_type,
                       typename A::offset_type>;

}  // namespace kernels
