// Products and sums of BSR matrices with one block size, as plans like those for CSR. A result's
// blocks have the layout of A's. `spgemm` and `add` take BSR matrices too.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kernels/core/macros.hpp>
#include <kernels/core/modes.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/detail/matrix_plan.hpp>

namespace kernels {
namespace detail {

/// The types that two operands share.
template <class A, class B>
struct bsr_operands : bsr_input_of<A> {
  static_assert(is_bsr<A> && std::is_convertible_v<const B&, bsr_input_of<A>>,
                "both matrices must be BSR, with the same scalar, space and index types: see "
                "to_bsr and copy_to");
};

}  // namespace detail

/// A·B, each in its mode. Both must outlive the plan.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API bsr_spgemm_plan
    : public detail::matrix_plan<T, Space, Index, Offset, bsr_matrix> {
  using operand = detail::lasting<bsr_matrix<T, Space, Index, Offset>>;

 public:
  bsr_spgemm_plan(const typename Space::exec& exec, operand a, operand b, mode a_mode = mode::plain,
                  mode b_mode = mode::plain);

  void update_values(const typename Space::exec& exec);

 private:
  struct state;
};

/// alpha·A + beta·B. Both must outlive the plan. A matrix whose coefficient is 0 is not read.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API bsr_add_plan : public detail::matrix_plan<T, Space, Index, Offset, bsr_matrix> {
  using operand = detail::lasting<bsr_matrix<T, Space, Index, Offset>>;

 public:
  bsr_add_plan(const typename Space::exec& exec, T alpha, operand a, T beta, operand b);

  void update_values(const typename Space::exec& exec);
  /// The new coefficients stay in force.
  void update_values(const typename Space::exec& exec, T alpha, T beta);

 private:
  struct state;
};

template <class Exec, class A, class B, class... Modes>
bsr_spgemm_plan(const Exec&, const A&, const B&, Modes...)
    -> bsr_spgemm_plan<typename detail::bsr_operands<A, B>::value_type, typename A::space,
                       typename A::index_type, typename A::offset_type>;

template <class Exec, class A, class B>
bsr_add_plan(const Exec&, typename A::value_type, const A&, typename A::value_type, const B&)
    -> bsr_add_plan<typename detail::bsr_operands<A, B>::value_type, typename A::space,
                    typename A::index_type, typename A::offset_type>;

}  // namespace kernels
