// Compressed columns. The arrays are those of the transpose in CSR, which `transposed()` hands out.
#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// Borrows a caller's three zero-based CSC arrays.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API csc_view {
 public:
  using value_type = std::remove_const_t<T>;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  csc_view() = default;
  KERNELS_HOST_DEVICE csc_view(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               const Offset* column_offsets, const Index* row_indices, T* values)
      : transpose_(cols, rows, nnz, column_offsets, row_indices, values) {}
  template <class O, class I, detail::if_other_integers<I, Index, O, Offset> = 0>
  KERNELS_HOST_DEVICE csc_view(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               const O* column_offsets, const I* row_indices, T* values)
      : transpose_(cols, rows, nnz, column_offsets, row_indices, values) {}

  /// Adds const.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  KERNELS_HOST_DEVICE csc_view(const csc_view<U, Space, Index, Offset>& other)
      : transpose_(other.transposed()) {}

  KERNELS_HOST_DEVICE std::int64_t rows() const { return transpose_.cols(); }
  KERNELS_HOST_DEVICE std::int64_t cols() const { return transpose_.rows(); }
  KERNELS_HOST_DEVICE std::int64_t nnz() const { return transpose_.nnz(); }
  KERNELS_HOST_DEVICE vector_view<const Offset, Space> column_offsets() const {
    return transpose_.row_offsets();
  }
  KERNELS_HOST_DEVICE vector_view<const Index, Space> row_indices() const {
    return transpose_.column_indices();
  }
  KERNELS_HOST_DEVICE vector_view<T, Space> values() const { return transpose_.values(); }
  KERNELS_HOST_DEVICE csr_view<T, Space, Index, Offset> transposed() const { return transpose_; }

 private:
  csr_view<T, Space, Index, Offset> transpose_;
};

/// Owns the three CSC arrays, and is accepted wherever a `csc_view` is.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API csc_matrix {
  using transpose_type = csr_matrix<T, Space, Index, Offset>;

 public:
  using value_type = T;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  csc_matrix() = default;

  /// Three zeroed arrays for the caller to fill.
  csc_matrix(const typename Space::exec& exec, std::string_view label, std::int64_t rows,
             std::int64_t cols, std::int64_t nnz) {
    detail::check_csr_sizes("csc_matrix", rows, cols, nnz, sizeof(Index), sizeof(Offset));
    transpose_ = {exec, label, cols, rows, nnz};
  }

  /// Takes over three arrays. If it throws, the caller still has them.
  csc_matrix(std::int64_t rows, std::int64_t cols, vector<Offset, Space>&& column_offsets,
             vector<Index, Space>&& row_indices, vector<T, Space>&& values) {
    detail::check_csr_sizes("csc_matrix", rows, cols, values.size(), sizeof(Index), sizeof(Offset));
    detail::check_csr_lengths("csc_matrix, in its transpose", cols, column_offsets.size(),
                              row_indices.size(), values.size(), 1);
    transpose_ = {cols, rows, std::move(column_offsets), std::move(row_indices), std::move(values)};
  }

  /// Takes over the arrays of its transpose.
  static csc_matrix from_transpose(transpose_type&& transpose) {
    csc_matrix a;
    a.transpose_ = std::move(transpose);
    return a;
  }

  std::int64_t rows() const { return transpose_.cols(); }
  std::int64_t cols() const { return transpose_.rows(); }
  std::int64_t nnz() const { return transpose_.nnz(); }

  vector_view<Offset, Space> column_offsets() & { return transpose_.row_offsets(); }
  vector_view<const Offset, Space> column_offsets() const& { return transpose_.row_offsets(); }
  vector_view<Index, Space> row_indices() & { return transpose_.column_indices(); }
  vector_view<const Index, Space> row_indices() const& { return transpose_.column_indices(); }
  vector_view<T, Space> values() & { return transpose_.values(); }
  vector_view<const T, Space> values() const& { return transpose_.values(); }

  csr_view<T, Space, Index, Offset> transposed() & { return transpose_.view(); }
  csr_view<const T, Space, Index, Offset> transposed() const& { return transpose_.view(); }
  /// Of a temporary, it hands over the arrays.
  transpose_type transposed() && { return std::move(transpose_); }

  csc_view<T, Space, Index, Offset> view() & {
    return {rows(), cols(), nnz(), column_offsets().data(), row_indices().data(), values().data()};
  }
  csc_view<const T, Space, Index, Offset> view() const& {
    return {rows(), cols(), nnz(), column_offsets().data(), row_indices().data(), values().data()};
  }
  operator csc_view<T, Space, Index, Offset>() & { return view(); }
  operator csc_view<const T, Space, Index, Offset>() const& { return view(); }

  // These views would outlive a temporary.
  void column_offsets() const&& = delete;
  void row_indices() const&& = delete;
  void values() const&& = delete;
  void view() const&& = delete;
  operator csc_view<const T, Space, Index, Offset>() const&& = delete;

 private:
  transpose_type transpose_;
};

/// A new matrix in `Space` with the contents of `a`. Fence before reading it on the host.
template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, const csc_view<T, FromSpace, Index, Offset>& a) {
  return csc_matrix<std::remove_const_t<T>, Space, Index, Offset>::from_transpose(
      copy_to<Space>(exec, a.transposed()));
}

template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, const csc_matrix<T, FromSpace, Index, Offset>& a) {
  return copy_to<Space>(exec, a.view());
}

/// A temporary lives on until the copy is done.
template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, csc_matrix<T, FromSpace, Index, Offset>&& a) {
  return csc_matrix<T, Space, Index, Offset>::from_transpose(
      copy_to<Space>(exec, std::move(a).transposed()));
}

}  // namespace kernels
