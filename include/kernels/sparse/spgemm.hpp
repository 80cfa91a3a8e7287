// Products of sparse matrices. Making a plan validates the operands, finds the result's pattern and
// computes its values. `update_values` computes them again, and neither allocates nor waits.
#pragma once

#include <cstdint>

#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/bsr_products.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/detail/matrix_plan.hpp>

namespace kernels {

struct KERNELS_API spgemm_options {
  mode a_mode = mode::plain;
  mode b_mode = mode::plain;
  /// On a GPU, the plan keeps 2 bytes for each scalar product, and `update_values` is faster.
  bool keep_positions = false;
  /// The result holds zeros until the first `update_values`.
  bool symbolic_only = false;
};

struct KERNELS_API triple_product_options {
  /// Of the left factor: `transposed` or `adjoint`.
  mode p_mode = mode::transposed;
  bool keep_positions = false;
  bool symbolic_only = false;
};

/// A·B, each in its mode. Both must outlive the plan.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API spgemm_plan : public detail::matrix_plan<T, Space, Index, Offset> {
  using operand = detail::lasting<csr_matrix<T, Space, Index, Offset>>;

 public:
  spgemm_plan(const typename Space::exec& exec, operand a, operand b,
              const spgemm_options& options = {});

  void update_values(const typename Space::exec& exec);

 private:
  struct state;
};

/// (I − omega·D⁻¹·A)·B in one pass. `inverse_diagonal` must outlive the plan, as A and B must.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API jacobi_spgemm_plan : public detail::matrix_plan<T, Space, Index, Offset> {
  using operand = detail::lasting<csr_matrix<T, Space, Index, Offset>>;

 public:
  jacobi_spgemm_plan(const typename Space::exec& exec, T omega,
                     vector_view<const T, Space> inverse_diagonal, operand a, operand b,
                     const spgemm_options& options = {});
  // The plan would outlive a temporary vector.
  jacobi_spgemm_plan(const typename Space::exec& exec, T omega,
                     const vector<T, Space>&& inverse_diagonal, operand a, operand b,
                     const spgemm_options& options = {}) = delete;

  void update_values(const typename Space::exec& exec);
  /// The new omega stays in force.
  void update_values(const typename Space::exec& exec, T omega);

 private:
  struct state;
};

/// Pᵀ·A·P. Both must outlive the plan, which keeps Pᵀ and A·P.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API triple_product_plan : public detail::matrix_plan<T, Space, Index, Offset> {
  using operand = detail::lasting<csr_matrix<T, Space, Index, Offset>>;

 public:
  triple_product_plan(const typename Space::exec& exec, operand p, operand a,
                      const triple_product_options& options = {});

  void update_values(const typename Space::exec& exec);

 private:
  struct state;
};

template <class Exec, class A, class B>
spgemm_plan(const Exec&, const A&, const B&, const spgemm_options& = {})
    -> spgemm_plan<typename detail::csr_operands<A, B>::value_type, typename A::space,
                   typename A::index_type, typename A::offset_type>;

template <class Exec, class D, class A, class B>
jacobi_spgemm_plan(const Exec&, typename A::value_type, const D&, const A&, const B&,
                   const spgemm_options& = {})
    -> jacobi_spgemm_plan<typename detail::csr_operands<A, B>::value_type, typename A::space,
                          typename A::index_type, typename A::offset_type>;

template <class Exec, class P, class A>
triple_product_plan(const Exec&, const P&, const A&, const triple_product_options& = {})
    -> triple_product_plan<typename detail::csr_operands<A, P>::value_type, typename A::space,
                           typename A::index_type, typename A::offset_type>;

// The same products, once.

template <class A, class B>
auto spgemm(const detail::exec_of<A>& exec, mode a_mode, mode b_mode, const A& a, const B& b) {
  if constexpr (detail::is_bsr<A>) {
    return bsr_spgemm_plan(exec, a, b, a_mode, b_mode).take_result();
  } else {
    return detail::family_for<spgemm_plan, detail::csr_operands<A, B>>(exec, a, b, {a_mode, b_mode})
        .take_result();
  }
}

template <class A, class B>
auto spgemm(const detail::exec_of<A>& exec, const A& a, const B& b) {
  return kernels::spgemm(exec, mode::plain, mode::plain, a, b);
}

template <class A, class B>
auto jacobi_spgemm(const detail::exec_of<A>& exec, detail::value_of<A> omega,
                   vector_view<const detail::value_of<A>, detail::space_of<A>> inverse_diagonal,
                   const A& a, const B& b) {
  return detail::family_for<jacobi_spgemm_plan, detail::csr_operands<A, B>>(exec, omega,
                                                                            inverse_diagonal, a, b)
      .take_result();
}

template <class P, class A>
auto triple_product(const detail::exec_of<A>& exec, mode p_mode, const P& p, const A& a) {
  return detail::family_for<triple_product_plan, detail::csr_operands<A, P>>(exec, p, a, {p_mode})
      .take_result();
}

template <class P, class A>
auto triple_product(const detail::exec_of<A>& exec, const P& p, const A& a) {
  return kernels::triple_product(exec, mode::transposed, p, a);
}

}  // namespace kernels
