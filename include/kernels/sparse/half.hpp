// One triangle of a symmetric or Hermitian matrix, as a stand-in for the whole.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/csc.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// What the triangle that is not stored holds.
enum class mirroring : int { none, symmetric, hermitian };

/// Borrows the arrays of the upper or the lower triangle, with the diagonal.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
struct half_view {
  using value_type = T;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  /// Of a CSC matrix, its transpose.
  csr_view<const T, Space, Index, Offset> arrays;
  bool by_columns = false;
  kernels::mirroring mirroring = kernels::mirroring::none;
};

namespace detail {

template <class A>
using half_view_of = half_view<typename A::value_type, typename A::space, typename A::index_type,
                               typename A::offset_type>;

/// Whether `A` is CSC or a half, so that a plan must copy it into whole rows.
template <class A>
inline constexpr bool needs_whole_rows =
    std::is_same_v<A, half_view_of<A>> ||
    std::is_convertible_v<const A&, csc_view<const typename A::value_type, typename A::space,
                                             typename A::index_type, typename A::offset_type>>;

template <class A, class Plain = std::decay_t<A>>
half_view_of<Plain> stored_as(A&& a, mirroring how) {
  static_assert(std::is_lvalue_reference_v<A> || std::is_trivially_copyable_v<Plain>,
                "this would outlive its temporary matrix: give the matrix a name");
  if constexpr (std::is_same_v<Plain, half_view_of<Plain>>) {
    return a;
  } else if constexpr (needs_whole_rows<Plain>) {
    return {std::as_const(a).transposed(), true, how};
  } else {
    return {std::as_const(a), false, how};
  }
}

}  // namespace detail

/// For a CSR or CSC matrix that holds one triangle of an A that equals Aᵀ.
template <class A>
auto symmetric_half(A&& a) {
  return detail::stored_as(std::forward<A>(a), mirroring::symmetric);
}

/// The same where A equals Aᴴ.
template <class A>
auto hermitian_half(A&& a) {
  return detail::stored_as(std::forward<A>(a), mirroring::hermitian);
}

}  // namespace kernels
