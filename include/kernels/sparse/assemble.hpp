// Sums, transposes and assembly: plans that know which given values make each entry of the result.
// Only making one allocates or waits.
#pragma once

#include <cstdint>

#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/bsr_products.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/detail/matrix_plan.hpp>

namespace kernels {

/// alpha·A + beta·B, on the union of their patterns. Both must outlive the plan. The values of a
/// matrix whose coefficient is 0 are not read.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API add_plan : public detail::matrix_plan<T, Space, Index, Offset> {
  using operand = detail::lasting<csr_matrix<T, Space, Index, Offset>>;

 public:
  add_plan(const typename Space::exec& exec, T alpha, operand a, T beta, operand b);

  void update_values(const typename Space::exec& exec);
  /// The new coefficients stay in force.
  void update_values(const typename Space::exec& exec, T alpha, T beta);

 private:
  struct state;
};

/// Aᵀ, or A in another mode. A must outlive the plan.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API transpose_plan : public detail::matrix_plan<T, Space, Index, Offset> {
 public:
  transpose_plan(const typename Space::exec& exec,
                 detail::lasting<csr_matrix<T, Space, Index, Offset>> a,
                 mode how = mode::transposed);

  void update_values(const typename Space::exec& exec);

 private:
  struct state;
};

/// A matrix from triplets whose indices stay while their values change. Duplicates add in a fixed
/// order, and a triplet with a negative index is skipped.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API assembly_plan : public detail::matrix_plan<T, Space, Index, Offset> {
 public:
  /// The indices are not needed afterwards. The result starts with zeros.
  assembly_plan(const typename Space::exec& exec, std::int64_t rows, std::int64_t cols,
                vector_view<const Index, Space> row_indices,
                vector_view<const Index, Space> column_indices);

  /// Each entry becomes the sum of its triplets' values.
  void set_values(const typename Space::exec& exec, vector_view<const T, Space> values);
  /// Each entry grows by that sum.
  void add_values(const typename Space::exec& exec, vector_view<const T, Space> values);

 private:
  struct state;
};

template <class Exec, class A, class B>
add_plan(const Exec&, typename A::value_type, const A&, typename A::value_type, const B&)
    -> add_plan<typename detail::csr_operands<A, B>::value_type, typename A::space,
                typename A::index_type, typename A::offset_type>;

template <class Exec, class A>
transpose_plan(const Exec&, const A&, mode = mode::transposed)
    -> transpose_plan<typename A::value_type, typename A::space, typename A::index_type,
                      typename A::offset_type>;

namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API sum_kernels {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using input = csr_view<const T, Space, Index, Offset>;

  static csr_matrix<T, Space, Index, Offset> add(const typename Space::exec& exec, T alpha, input a,
                                                 T beta, input b);
};

}  // namespace detail

// The same, once.

template <class A, class B>
auto add(const detail::exec_of<A>& exec, detail::value_of<A> alpha, const A& a,
         detail::value_of<A> beta, const B& b) {
  if constexpr (detail::is_bsr<A>) {
    return bsr_add_plan(exec, alpha, a, beta, b).take_result();
  } else {
    return detail::family_for<detail::sum_kernels, detail::csr_operands<A, B>>::add(exec, alpha, a,
                                                                                    beta, b);
  }
}

template <class A>
auto transpose(const detail::exec_of<A>& exec, const A& a) {
  return detail::family_for<transpose_plan, A>(exec, a).take_result();
}

template <class A>
auto adjoint(const detail::exec_of<A>& exec, const A& a) {
  return detail::family_for<transpose_plan, A>(exec, a, mode::adjoint).take_result();
}

}  // namespace kernels
