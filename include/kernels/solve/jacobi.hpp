#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// The preconditioner y = D⁻¹·x, with D the diagonal of a matrix that must outlive it.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API jacobi {
  static_assert(detail::require_sparse<T, Space, Index, Offset>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;

  /// Validates `a` and waits. Throws `singular_error` at the first row that it cannot invert.
  jacobi(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a);
  jacobi(const exec_type& exec, csr_view<const T, Space, Index, Offset> a)
      : jacobi(exec, detail::as_blocks(a)) {}
  /// The preconditioner would outlive a temporary matrix.
  jacobi(const exec_type& exec, const csr_matrix<T, Space, Index, Offset>&& a) = delete;
  jacobi(const exec_type& exec, const bsr_matrix<T, Space, Index, Offset>&& a) = delete;
  jacobi(jacobi&& other) noexcept;
  jacobi& operator=(jacobi&& other) noexcept;
  ~jacobi();

  /// y may be x. Neither allocates nor waits.
  void apply(const exec_type& exec, vector_view<const T, Space> x, vector_view<T, Space> y) const;

  /// Call after changing the matrix's values. Waits, so that it can throw as the constructor does;
  /// the old diagonal then stays in force.
  void update_values(const exec_type& exec);

  /// The diagonal of D⁻¹. In `managed_space` too, only kernels and `copy` can read it.
  vector_view<const T, Space> inverse_diagonal() const&;
  void inverse_diagonal() const&& = delete;  // it would outlive a temporary

  std::int64_t rows() const;
  std::int64_t cols() const;
  std::size_t workspace_bytes() const;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

template <class Exec, class A>
jacobi(const Exec&, const A&) -> jacobi<typename A::value_type, typename A::space,
                                        typename A::index_type, typename A::offset_type>;

}  // namespace kernels
