// What the plans share whose result is a sparse matrix.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include <kernels/core/built.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels::detail {

/// An operand that a plan reads again later, and that so may not be a temporary matrix.
template <class Matrix>
struct KERNELS_API lasting : decltype(std::declval<const Matrix&>().view()) {
  using base = decltype(std::declval<const Matrix&>().view());
  lasting(base a) : base(a) {}
  lasting(decltype(std::declval<Matrix&>().view()) a) : base(a) {}
  lasting(const Matrix& a) : base(a.view()) {}
  lasting(const Matrix&& a) = delete;
};

/// `Family` in the types of the matrix `A`.
template <template <class, class, class, class> class Family, class A>
using family_for = Family<typename A::value_type, typename A::space, typename A::index_type,
                          typename A::offset_type>;

template <class A>
using indices_in = vector_view<const typename std::decay_t<A>::index_type, space_of<A>>;

/// The types that two operands share.
template <class A, class B>
struct csr_operands : csr_input_of<A> {
  static_assert(
      std::is_convertible_v<const A&, csr_input_of<A>> &&
          std::is_convertible_v<const B&, csr_input_of<A>>,
      "both matrices must be CSR, with the same scalar, space and index types: see to_csr, "
      "copy_to and convert_indices; for BSR, see bsr_spgemm_plan and bsr_add_plan");
};

/// Owns a result whose rows are sorted and merged. Its arrays stay where they are for as long as
/// the plan lives, through a move too, so other plans may borrow them.
template <class T, class Space, class Index, class Offset,
          template <class, class, class, class> class Format = csr_matrix>
class KERNELS_API matrix_plan {
  static_assert(require_sparse<T, Space, Index, Offset>);

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  using matrix_type = Format<T, Space, Index, Offset>;
  using view_type = decltype(std::declval<matrix_type&>().view());
  using const_view_type = decltype(std::declval<const matrix_type&>().view());

  view_type result() &;
  const_view_type result() const&;
  void result() const&& = delete;  // it would outlive the plan

  /// Ends the plan, and hands over its result.
  matrix_type take_result() &&;

  /// What the plan holds beside its result.
  std::size_t workspace_bytes() const;

 protected:
  struct holder;

  matrix_plan() noexcept;
  matrix_plan(matrix_plan&& other) noexcept;
  matrix_plan& operator=(matrix_plan&& other) noexcept;
  ~matrix_plan();

  std::unique_ptr<holder> state_;
};

}  // namespace kernels::detail
