// Conversions among formats and index types. Each checks its input's indices, allocates and waits.
#pragma once

#include <cstdint>
#include <type_traits>

#include <kernels/core/array.hpp>
#include <kernels/core/built.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/sparse/bsr.hpp>
#include <kernels/sparse/coo.hpp>
#include <kernels/sparse/csc.hpp>
#include <kernels/sparse/csr.hpp>
#include <kernels/sparse/matrix_plan.hpp>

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
};

template <class Space>
struct KERNELS_API index_kernels {
  static_assert(require_space<Space>::value);
  /// Between signed integers of 4 and 8 bytes. Throws if one of them does not fit.
  static void convert(const typename Space::exec& exec, const char* name, untyped_view from,
                      untyped_view to);
};

/// A CSR matrix as it is, and any other format converted.
template <class A>
auto as_csr(const exec_of<A>& exec, const A& a) {
  if constexpr (std::is_convertible_v<const A&, csr_input_of<A>>) {
    return csr_input_of<A>(a);
  } else {
    return family_for<conversion_kernels, A>::to_csr(exec, a);
  }
}

}  // namespace detail

/// From CSR, CSC, COO or BSR, as the next four are. Stored zeros stay.
template <class A, class = typename A::index_type>
auto to_csr(const detail::exec_of<A>& exec, const A& a) {
  return detail::family_for<detail::conversion_kernels, A>::to_csr(exec, a);
}

template <class A>
auto to_csc(const detail::exec_of<A>& exec, const A& a) {
  return detail::family_for<csc_matrix, A>::from_transpose(
      detail::family_for<detail::conversion_kernels, A>::transpose_for_csc(
          exec, detail::as_csr(exec, a)));
}

template <class A>
auto to_coo(const detail::exec_of<A>& exec, const A& a) {
  return detail::family_for<detail::conversion_kernels, A>::to_coo(exec, detail::as_csr(exec, a));
}

/// Blocks that are only partly stored are filled with zeros.
template <class A>
auto to_bsr(const detail::exec_of<A>& exec, const A& a, int block_size,
            layout order = layout::row_major) {
  return detail::family_for<detail::conversion_kernels, A>::to_bsr(exec, detail::as_csr(exec, a),
                                                                   block_size, order);
}

/// Writes every entry of `dense`.
template <class A>
void to_dense(const detail::exec_of<A>& exec, const A& a,
              matrix_view<detail::value_of<A>, detail::space_of<A>> dense) {
  detail::family_for<detail::conversion_kernels, A>::to_dense(exec, detail::as_csr(exec, a), dense);
}

template <class A>
auto to_dense(const detail::exec_of<A>& exec, const A& a) {
  matrix<detail::value_of<A>, detail::space_of<A>> dense(exec, without_initializing, "to_dense",
                                                         a.rows(), a.cols());
  kernels::to_dense(exec, a, dense);
  return dense;
}

/// From a dense matrix, whose zeros are left out.
template <class Index = std::int32_t, class Offset = Index, class A,
          std::enable_if_t<A::rank == 2, int> = 0>
auto to_csr(const detail::exec_of<A>& exec, const A& a) {
  return detail::conversion_kernels<detail::value_of<A>, detail::space_of<A>, Index,
                                    Offset>::to_csr(exec, detail::input_of<A>(a));
}

/// The largest size up to 32 at which `to_bsr` would add no zeros; 1 for a matrix without entries.
template <class A>
int detect_block_size(const detail::exec_of<A>& exec, const A& a) {
  return detail::family_for<detail::conversion_kernels, A>::detect_block_size(
      exec, detail::as_csr(exec, a));
}

/// A copy of a CSR matrix, entry for entry, in other index types. Neither pair need be built.
template <class Index, class Offset = Index, class A>
auto convert_indices(const detail::exec_of<A>& exec, const A& a) {
  using space = detail::space_of<A>;
  const detail::csr_input_of<A> from = a;
  detail::check_csr_sizes("convert_indices", from.rows(), from.cols(), from.nnz(), sizeof(Index),
                          sizeof(Offset));
  const auto converted = [&](const char* name, auto integers, auto zero) {
    using from_type = typename decltype(integers)::value_type;
    static_assert(std::is_signed_v<from_type> && std::is_signed_v<decltype(zero)> &&
                      sizeof(from_type) >= 4 && sizeof(zero) >= 4,
                  "indices and offsets are signed integers of 32 or 64 bits");
    vector<decltype(zero), space> to(exec, without_initializing, name, integers.size());
    detail::index_kernels<space>::convert(exec, name, detail::erase_type(integers),
                                          detail::erase_type(to.view()));
    return to;
  };
  return csr_matrix<detail::value_of<A>, space, Index, Offset>(
      from.rows(), from.cols(), converted("row_offsets", from.row_offsets(), Offset{}),
      converted("columns", from.columns(), Index{}), copy_to<space>(exec, from.values()));
}

}  // namespace kernels
