// Conversions among formats and index types. Each allocates and waits; those of format validate.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/coo.hpp>
#include <kernels/sparse/csc.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/detail/matrix_plan.hpp>

namespace kernels {
namespace detail {

template <class T, class Space, class Index, class Offset>
struct KERNELS_API conversion_kernels {
  static_assert(require_sparse<T, Space, Index, Offset>);
  using exec_type = typename Space::exec;
  using input = csr_view<const T, Space, Index, Offset>;
  using output = csr_matrix<T, Space, Index, Offset>;

  static output to_csr(const exec_type& exec, input a);
  static output to_csr(const exec_type& exec, csc_view<const T, Space, Index, Offset> a);
  static output to_csr(const exec_type& exec, coo_view<const T, Space, Index, Offset> a);
  static output to_csr(const exec_type& exec, bsr_view<const T, Space, Index, Offset> a);
  static output to_csr(const exec_type& exec, matrix_view<const T, Space> a);
  static output transpose_for_csc(const exec_type& exec, input a);
  static coo_matrix<T, Space, Index, Offset> to_coo(const exec_type& exec, input a);
  static bsr_matrix<T, Space, Index, Offset> to_bsr(const exec_type& exec, input a, int block_size,
                                                    layout order);
  static void to_dense(const exec_type& exec, input a, matrix_view<T, Space> dense);
  static int detect_block_size(const exec_type& exec, input a);
  /// The matrix with these counts for its values.
  static output from_counts(const exec_type& exec, csr_view<const Offset, Space, Index, Offset> a);
};

template <class Space>
struct KERNELS_API index_kernels {
  static_assert(require_space<Space>::value);
  /// Between signed integers of 4 and 8 bytes. Throws if one of them does not fit.
  static void convert(const typename Space::exec& exec, const char* name, untyped_view from,
                      untyped_view to);
  /// Subtracts 1, into contiguous integers of the same size.
  static void count_from_zero(const typename Space::exec& exec, untyped_view from, void* to);
};

template <class A, class = void>
inline constexpr bool is_sparse = false;
template <class A>
inline constexpr bool is_sparse<A, std::void_t<typename A::index_type>> = true;

/// Whether `A` is a view or an owner in the format of `View`.
template <template <class, class, class, class> class View, class A>
inline constexpr bool has_format =
    std::is_convertible_v<const A&, View<const value_of<A>, space_of<A>, typename A::index_type,
                                         typename A::offset_type>>;

/// A CSR matrix as it is, and any other format converted.
template <class A>
auto as_csr(const exec_of<A>& exec, const A& a) {
  if constexpr (!is_sparse<A>) {
    return conversion_kernels<value_of<A>, space_of<A>, std::int32_t, std::int32_t>::to_csr(
        exec, input_of<A>(a));
  } else if constexpr (has_format<csr_view, A>) {
    return csr_input_of<A>(a);
  } else {
    return family_for<conversion_kernels, A>::to_csr(exec, a);
  }
}

template <class A>
using as_csr_t =
    decltype(detail::as_csr(std::declval<const exec_of<A>&>(), std::declval<const A&>()));
template <class A>
using conversions_for = family_for<conversion_kernels, as_csr_t<A>>;

template <class To, class From, class Space>
vector<To, Space> converted_integers(const typename Space::exec& exec, const char* name,
                                     vector_view<const From, Space> from) {
  static_assert(
      std::is_signed_v<From> && std::is_signed_v<To> && sizeof(From) >= 4 && sizeof(To) >= 4,
      "indices and offsets are signed integers of 32 or 64 bits");
  vector<To, Space> to(exec, without_initializing, name, from.size());
  index_kernels<Space>::convert(exec, name, erase_type(from), erase_type(to.view()));
  return to;
}

}  // namespace detail

/// From CSR, CSC, COO or BSR. Stored zeros stay.
template <class A, class = typename A::index_type>
auto to_csr(const detail::exec_of<A>& exec, const A& a) {
  return detail::conversions_for<A>::to_csr(exec, a);
}

/// From a dense matrix, whose zeros are left out.
template <class Index = std::int32_t, class Offset = Index, class A, detail::if_matrix<A> = 0>
auto to_csr(const detail::exec_of<A>& exec, const A& a) {
  return detail::conversion_kernels<detail::value_of<A>, detail::space_of<A>, Index,
                                    Offset>::to_csr(exec, detail::input_of<A>(a));
}

// These take any of the five formats. From a dense matrix, they give 32-bit indices.

template <class A>
auto to_csc(const detail::exec_of<A>& exec, const A& a) {
  const auto csr = detail::as_csr(exec, a);
  return detail::family_for<csc_matrix, detail::as_csr_t<A>>::from_transpose(
      detail::conversions_for<A>::transpose_for_csc(exec, csr));
}

template <class A>
auto to_coo(const detail::exec_of<A>& exec, const A& a) {
  const auto csr = detail::as_csr(exec, a);
  return detail::conversions_for<A>::to_coo(exec, csr);
}

/// Blocks that are only partly stored are filled with zeros.
template <class A>
auto to_bsr(const detail::exec_of<A>& exec, const A& a, int block_size,
            layout order = layout::row_major) {
  const auto csr = detail::as_csr(exec, a);
  return detail::conversions_for<A>::to_bsr(exec, csr, block_size, order);
}

/// The largest size up to 32 at which `to_bsr` would add no zeros; 1 for a matrix without entries.
template <class A>
int detect_block_size(const detail::exec_of<A>& exec, const A& a) {
  const auto csr = detail::as_csr(exec, a);
  return detail::conversions_for<A>::detect_block_size(exec, csr);
}

// The rest take the four sparse formats.

/// Writes every entry of `dense`.
template <class A, class = typename A::index_type>
void to_dense(const detail::exec_of<A>& exec, const A& a,
              matrix_view<detail::value_of<A>, detail::space_of<A>> dense) {
  const auto csr = detail::as_csr(exec, a);
  detail::conversions_for<A>::to_dense(exec, csr, dense);
}

template <class A, class = typename A::index_type>
auto to_dense(const detail::exec_of<A>& exec, const A& a) {
  matrix<detail::value_of<A>, detail::space_of<A>> dense(exec, without_initializing, "to_dense",
                                                         a.rows(), a.cols());
  kernels::to_dense(exec, a, dense);
  return dense;
}

/// A copy in the same format, entry for entry, in other index types. Neither pair need be built.
template <class Index, class Offset = Index, class A>
auto convert_indices(const detail::exec_of<A>& exec, const A& a) {
  using T = detail::value_of<A>;
  using space = detail::space_of<A>;
  detail::check_csr_sizes("convert_indices", a.rows(), a.cols(), a.nnz(), sizeof(Index),
                          sizeof(Offset));
  const auto indices = [&](const char* name, auto from) {
    return detail::converted_integers<Index>(exec, name, from);
  };
  const auto offsets = [&](const char* name, auto from) {
    return detail::converted_integers<Offset>(exec, name, from);
  };
  auto values = copy_to<space>(exec, a.values());
  if constexpr (detail::has_format<csr_view, A>) {
    return csr_matrix<T, space, Index, Offset>(
        a.rows(), a.cols(), offsets("row_offsets", a.row_offsets()),
        indices("column_indices", a.column_indices()), std::move(values));
  } else if constexpr (detail::has_format<csc_view, A>) {
    return csc_matrix<T, space, Index, Offset>(
        a.rows(), a.cols(), offsets("column_offsets", a.column_offsets()),
        indices("row_indices", a.row_indices()), std::move(values));
  } else if constexpr (detail::has_format<coo_view, A>) {
    return coo_matrix<T, space, Index, Offset>(
        a.rows(), a.cols(), indices("row_indices", a.row_indices()),
        indices("column_indices", a.column_indices()), std::move(values));
  } else {
    const auto blocks = a.block_pattern();
    return bsr_matrix<T, space, Index, Offset>(blocks.rows(), blocks.cols(),
                                               offsets("row_offsets", a.row_offsets()),
                                               indices("column_indices", a.column_indices()),
                                               std::move(values), a.block_size(), a.block_layout());
  }
}

/// A copy of indices or offsets that count from 1, as the kernels take them. What is below 1
/// becomes −1.
template <class X>
auto to_zero_based(const detail::exec_of<X>& exec, const X& indices) {
  using Index = detail::value_of<X>;
  using space = detail::space_of<X>;
  static_assert(std::is_integral_v<Index> && std::is_signed_v<Index> && sizeof(Index) >= 4,
                "indices and offsets are signed integers of 32 or 64 bits");
  const vector_view<const Index, space> from = indices;
  vector<Index, space> to(exec, without_initializing, "zero-based indices", from.size());
  detail::index_kernels<space>::count_from_zero(exec, detail::erase_type(from), to.data());
  return to;
}

}  // namespace kernels
