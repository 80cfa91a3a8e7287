// Eigen's dense types as host vectors and matrices, and its sparse ones through `view_of`.
#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/error.hpp>
#include <kernels/core/ranges.hpp>
#include <kernels/sparse/csc.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels::detail {

template <class Derived>
void is_eigen_dense(const Eigen::DenseBase<Derived>&);
template <class Derived>
void is_eigen_sparse(const Eigen::SparseMatrixBase<Derived>&);

template <class X>
inline constexpr bool is_borrowed_by_eigen = (X::Flags & Eigen::NestByRefBit) == 0;
/// A `Ref` to const may hold a copy of its own.
template <class Plain, int Options, class Stride>
inline constexpr bool is_borrowed_by_eigen<Eigen::Ref<const Plain, Options, Stride>> = false;

template <class X>
struct adapter<X, decltype(detail::is_eigen_dense(std::declval<X>()))> {
  static constexpr bool is_borrowed = is_borrowed_by_eigen<X>;

  template <class Given>
  static auto view_of(Given& x) {
    constexpr bool has_data = (X::Flags & Eigen::DirectAccessBit) != 0;
    static_assert(has_data, "this Eigen expression has no storage: pass its eval()");
    if constexpr (!has_data) {
      return view<const typename X::Scalar, X::IsVectorAtCompileTime ? 1 : 2, host_space>();
    } else if constexpr (X::IsVectorAtCompileTime) {
      return vector_at<host_space>(x.data(), x.size(), x.innerStride());
    } else {
      return matrix_view<std::remove_pointer_t<decltype(x.data())>, host_space>::strided(
          x.data(), {x.rows(), x.cols()}, {x.rowStride(), x.colStride()});
    }
  }
};

template <class A>
struct adapter<A, decltype(detail::is_eigen_sparse(std::declval<A>()))> {
  static constexpr bool is_borrowed = is_borrowed_by_eigen<A>;

  template <class Given>
  static auto view_of(Given& a) {
    static_assert((A::Flags & Eigen::CompressedAccessBit) != 0 && !A::IsVectorAtCompileTime,
                  "this Eigen expression has no compressed storage: assign it to a SparseMatrix");
    if (!a.isCompressed())
      throw argument_error("view_of: the Eigen matrix is not compressed; call makeCompressed()");
    if (a.outerSize() > 0 && a.outerIndexPtr()[0] != 0)
      throw argument_error(
          "view_of: this is a block of an Eigen matrix; assign it to a SparseMatrix");
    using scalar = std::remove_pointer_t<decltype(a.valuePtr())>;
    using index = own_element_t<typename A::StorageIndex>;
    using result = std::conditional_t<A::IsRowMajor, csr_view<scalar, host_space, index>,
                                      csc_view<scalar, host_space, index>>;
    return result(a.rows(), a.cols(), a.nonZeros(), a.outerIndexPtr(), a.innerIndexPtr(),
                  a.valuePtr());
  }
};

}  // namespace kernels::detail
