#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {

/// Borrows a caller's zero-based triplets. They may come in any order, and duplicates add.
/// `Offset` is that of the formats that it converts to.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API coo_view {
 public:
  using value_type = std::remove_const_t<T>;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  coo_view() = default;
  KERNELS_HOST_DEVICE coo_view(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               const Index* row_indices, const Index* column_indices, T* values)
      : rows_(rows),
        cols_(cols),
        nnz_(nnz),
        row_indices_(row_indices),
        column_indices_(column_indices),
        values_(values) {}
  template <class I, detail::if_other_integers<I, Index> = 0>
  KERNELS_HOST_DEVICE coo_view(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               const I* row_indices, const I* column_indices, T* values)
      : coo_view(rows, cols, nnz, detail::own_pointer(row_indices),
                 detail::own_pointer(column_indices), values) {}

  /// Adds const.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  KERNELS_HOST_DEVICE coo_view(const coo_view<U, Space, Index, Offset>& other)
      : coo_view(other.rows(), other.cols(), other.nnz(), other.row_indices().data(),
                 other.column_indices().data(), other.values().data()) {}

  KERNELS_HOST_DEVICE std::int64_t rows() const { return rows_; }
  KERNELS_HOST_DEVICE std::int64_t cols() const { return cols_; }
  KERNELS_HOST_DEVICE std::int64_t nnz() const { return nnz_; }
  KERNELS_HOST_DEVICE vector_view<const Index, Space> row_indices() const {
    return {row_indices_, nnz_};
  }
  KERNELS_HOST_DEVICE vector_view<const Index, Space> column_indices() const {
    return {column_indices_, nnz_};
  }
  KERNELS_HOST_DEVICE vector_view<T, Space> values() const { return {values_, nnz_}; }

 private:
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t nnz_ = 0;
  const Index* row_indices_ = nullptr;
  const Index* column_indices_ = nullptr;
  T* values_ = nullptr;
};

namespace detail {
/// Throws unless the three arrays are equally long.
KERNELS_API void check_coo_lengths(std::int64_t row_indices, std::int64_t column_indices,
                                   std::int64_t values);
}  // namespace detail

/// Owns the three arrays of triplets, and is accepted wherever a `coo_view` is.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API coo_matrix {
 public:
  using value_type = T;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  coo_matrix() = default;

  /// Three zeroed arrays for the caller to fill.
  coo_matrix(const typename Space::exec& exec, std::string_view label, std::int64_t rows,
             std::int64_t cols, std::int64_t nnz)
      : rows_(rows), cols_(cols) {
    detail::check_csr_sizes("coo_matrix", rows, cols, nnz, sizeof(Index), sizeof(Offset));
    row_indices_ = {exec, std::string(label) + ".row_indices", nnz};
    column_indices_ = {exec, std::string(label) + ".column_indices", nnz};
    values_ = {exec, std::string(label) + ".values", nnz};
  }

  /// Takes over three arrays. If it throws, the caller still has them.
  coo_matrix(std::int64_t rows, std::int64_t cols, vector<Index, Space>&& row_indices,
             vector<Index, Space>&& column_indices, vector<T, Space>&& values)
      : rows_(rows), cols_(cols) {
    detail::check_csr_sizes("coo_matrix", rows, cols, values.size(), sizeof(Index), sizeof(Offset));
    detail::check_coo_lengths(row_indices.size(), column_indices.size(), values.size());
    row_indices_ = std::move(row_indices);
    column_indices_ = std::move(column_indices);
    values_ = std::move(values);
  }

  std::int64_t rows() const { return rows_; }
  std::int64_t cols() const { return cols_; }
  std::int64_t nnz() const { return values_.size(); }

  vector_view<Index, Space> row_indices() & { return row_indices_.view(); }
  vector_view<const Index, Space> row_indices() const& { return row_indices_.view(); }
  vector_view<Index, Space> column_indices() & { return column_indices_.view(); }
  vector_view<const Index, Space> column_indices() const& { return column_indices_.view(); }
  vector_view<T, Space> values() & { return values_.view(); }
  vector_view<const T, Space> values() const& { return values_.view(); }

  coo_view<T, Space, Index, Offset> view() & {
    return {rows_, cols_, nnz(), row_indices_.data(), column_indices_.data(), values_.data()};
  }
  coo_view<const T, Space, Index, Offset> view() const& {
    return {rows_, cols_, nnz(), row_indices_.data(), column_indices_.data(), values_.data()};
  }
  operator coo_view<T, Space, Index, Offset>() & { return view(); }
  operator coo_view<const T, Space, Index, Offset>() const& { return view(); }

  // These views would outlive a temporary.
  void row_indices() const&& = delete;
  void column_indices() const&& = delete;
  void values() const&& = delete;
  void view() const&& = delete;
  operator coo_view<const T, Space, Index, Offset>() const&& = delete;

  /// A temporary lives on until the copy is done.
  template <class To, class Exec, class U, class From, class I, class O>
  friend coo_matrix<U, To, I, O> copy_to(const Exec& exec, coo_matrix<U, From, I, O>&& a);

 private:
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  vector<Index, Space> row_indices_;
  vector<Index, Space> column_indices_;
  vector<T, Space> values_;
};

/// A new matrix in `Space` with the contents of `a`. Fence before reading it on the host.
template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, const coo_view<T, FromSpace, Index, Offset>& a) {
  return coo_matrix<std::remove_const_t<T>, Space, Index, Offset>(
      a.rows(), a.cols(), copy_to<Space>(exec, a.row_indices()),
      copy_to<Space>(exec, a.column_indices()), copy_to<Space>(exec, a.values()));
}

template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, const coo_matrix<T, FromSpace, Index, Offset>& a) {
  return copy_to<Space>(exec, a.view());
}

template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
coo_matrix<T, Space, Index, Offset> copy_to(const Exec& exec,
                                            coo_matrix<T, FromSpace, Index, Offset>&& a) {
  return {a.rows_, a.cols_, copy_to<Space>(exec, std::move(a.row_indices_)),
          copy_to<Space>(exec, std::move(a.column_indices_)),
          copy_to<Space>(exec, std::move(a.values_))};
}

}  // namespace kernels
