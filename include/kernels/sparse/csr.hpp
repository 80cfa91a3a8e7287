#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/array.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/managed.hpp>
#include <kernels/core/view.hpp>

namespace kernels {

/// Borrows the two zero-based index arrays of a CSR matrix.
template <class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API csr_pattern {
 public:
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  csr_pattern() = default;
  /// `row_offsets` has rows + 1 entries, from 0 to nnz; `column_indices` has nnz.
  KERNELS_HOST_DEVICE csr_pattern(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                                  const Offset* row_offsets, const Index* column_indices)
      : rows_(rows),
        cols_(cols),
        nnz_(nnz),
        row_offsets_(row_offsets),
        column_indices_(column_indices) {}
  /// From integers of the same widths under other names, as for each format's view.
  template <class O, class I, detail::if_other_integers<I, Index, O, Offset> = 0>
  KERNELS_HOST_DEVICE csr_pattern(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                                  const O* row_offsets, const I* column_indices)
      : csr_pattern(rows, cols, nnz, detail::own_pointer(row_offsets),
                    detail::own_pointer(column_indices)) {}

  KERNELS_HOST_DEVICE std::int64_t rows() const { return rows_; }
  KERNELS_HOST_DEVICE std::int64_t cols() const { return cols_; }
  KERNELS_HOST_DEVICE std::int64_t nnz() const { return nnz_; }
  KERNELS_HOST_DEVICE vector_view<const Offset, Space> row_offsets() const {
    return {row_offsets_, row_offsets_ == nullptr ? 0 : rows_ + 1};
  }
  KERNELS_HOST_DEVICE vector_view<const Index, Space> column_indices() const {
    return {column_indices_, nnz_};
  }

 private:
  std::int64_t rows_ = 0;
  std::int64_t cols_ = 0;
  std::int64_t nnz_ = 0;
  const Offset* row_offsets_ = nullptr;
  const Index* column_indices_ = nullptr;
};

/// Borrows a caller's three CSR arrays. Rows may be unsorted, and duplicates add.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API csr_view : public csr_pattern<Space, Index, Offset> {
 public:
  using value_type = std::remove_const_t<T>;

  csr_view() = default;
  KERNELS_HOST_DEVICE csr_view(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               const Offset* row_offsets, const Index* column_indices, T* values)
      : csr_pattern<Space, Index, Offset>(rows, cols, nnz, row_offsets, column_indices),
        values_(values) {}
  template <class O, class I, detail::if_other_integers<I, Index, O, Offset> = 0>
  KERNELS_HOST_DEVICE csr_view(std::int64_t rows, std::int64_t cols, std::int64_t nnz,
                               const O* row_offsets, const I* column_indices, T* values)
      : csr_pattern<Space, Index, Offset>(rows, cols, nnz, row_offsets, column_indices),
        values_(values) {}

  /// Adds const.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  KERNELS_HOST_DEVICE csr_view(const csr_view<U, Space, Index, Offset>& other)
      : csr_pattern<Space, Index, Offset>(other), values_(other.values().data()) {}

  KERNELS_HOST_DEVICE vector_view<T, Space> values() const { return {values_, this->nnz()}; }

 private:
  T* values_ = nullptr;
};

namespace detail {
struct csr_access;
/// Throws unless the sizes are non-negative and fit types of the given widths.
KERNELS_API void check_csr_sizes(std::string_view operation, std::int64_t rows, std::int64_t cols,
                                 std::int64_t nnz, int index_bytes, int offset_bytes);
/// Throws unless three arrays of these lengths can make a matrix.
KERNELS_API void check_csr_lengths(std::string_view operation, std::int64_t rows,
                                   std::int64_t offsets, std::int64_t column_indices,
                                   std::int64_t values, int block_size);
}  // namespace detail

/// Owns the three CSR arrays, and is accepted wherever a `csr_view` is.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API csr_matrix {
 public:
  using value_type = T;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  csr_matrix() = default;

  /// Three zeroed arrays for the caller to fill.
  csr_matrix(const typename Space::exec& exec, std::string_view label, std::int64_t rows,
             std::int64_t cols, std::int64_t nnz)
      : cols_(cols) {
    detail::check_csr_sizes("csr_matrix", rows, cols, nnz, sizeof(Index), sizeof(Offset));
    const std::string name(label);
    row_offsets_ = {exec, name + ".row_offsets", rows + 1};
    column_indices_ = {exec, name + ".column_indices", nnz};
    values_ = {exec, name + ".values", nnz};
  }

  /// With no instance, the matrix is ready on return.
  csr_matrix(std::string_view label, std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
    const auto exec = detail::implicit_exec<typename Space::exec>::for_allocation();
    *this = csr_matrix(exec, label, rows, cols, nnz);
    exec.fence("csr_matrix");
  }

  /// Takes over three arrays. If it throws, the caller still has them.
  csr_matrix(std::int64_t rows, std::int64_t cols, vector<Offset, Space>&& row_offsets,
             vector<Index, Space>&& column_indices, vector<T, Space>&& values)
      : cols_(cols) {
    detail::check_csr_sizes("csr_matrix", rows, cols, values.size(), sizeof(Index), sizeof(Offset));
    detail::check_csr_lengths("csr_matrix", rows, row_offsets.size(), column_indices.size(),
                              values.size(), 1);
    row_offsets_ = std::move(row_offsets);
    column_indices_ = std::move(column_indices);
    values_ = std::move(values);
  }

  std::int64_t rows() const { return row_offsets_.size() == 0 ? 0 : row_offsets_.size() - 1; }
  std::int64_t cols() const { return cols_; }
  std::int64_t nnz() const { return values_.size(); }

  vector_view<Offset, Space> row_offsets() & { return row_offsets_.view(); }
  vector_view<const Offset, Space> row_offsets() const& { return row_offsets_.view(); }
  vector_view<Index, Space> column_indices() & { return column_indices_.view(); }
  vector_view<const Index, Space> column_indices() const& { return column_indices_.view(); }
  vector_view<T, Space> values() & { return values_.view(); }
  vector_view<const T, Space> values() const& { return values_.view(); }

  csr_view<T, Space, Index, Offset> view() & {
    return {rows(), cols(), nnz(), row_offsets_.data(), column_indices_.data(), values_.data()};
  }
  csr_view<const T, Space, Index, Offset> view() const& {
    return {rows(), cols(), nnz(), row_offsets_.data(), column_indices_.data(), values_.data()};
  }
  operator csr_view<T, Space, Index, Offset>() & { return view(); }
  operator csr_view<const T, Space, Index, Offset>() const& { return view(); }

  // These views would outlive a temporary.
  void row_offsets() const&& = delete;
  void column_indices() const&& = delete;
  void values() const&& = delete;
  void view() const&& = delete;
  operator csr_view<const T, Space, Index, Offset>() const&& = delete;

 private:
  friend struct detail::csr_access;
  std::int64_t cols_ = 0;
  vector<Offset, Space> row_offsets_;
  vector<Index, Space> column_indices_;
  vector<T, Space> values_;
};

namespace detail {
template <class A>
using csr_input_of =
    csr_view<const value_of<A>, space_of<A>, typename A::index_type, typename A::offset_type>;

struct csr_access {
  template <class Exec, class Matrix>
  static void release_after(const Exec& exec, Matrix& a) {
    array_access::release_after(exec, a.row_offsets_);
    array_access::release_after(exec, a.column_indices_);
    array_access::release_after(exec, a.values_);
  }
};
}  // namespace detail

/// A new matrix in `Space` with the contents of `a`. Fence before reading it on the host.
template <class Space, class Exec, class A, class View = detail::csr_input_of<A>, class = void>
auto copy_to(const Exec& exec, const A& a) {
  const View from = a;
  const auto duplicate = [&](const char* label, auto part) {
    vector<typename decltype(part)::value_type, Space> to(detail::allocating_exec<Space>(exec),
                                                          without_initializing, label, part.size());
    kernels::copy(exec, part, to);
    return to;
  };
  return csr_matrix<typename A::value_type, Space, typename A::index_type, typename A::offset_type>(
      from.rows(), from.cols(), duplicate("matrix.row_offsets", from.row_offsets()),
      duplicate("matrix.column_indices", from.column_indices()),
      duplicate("matrix.values", from.values()));
}

/// A temporary is moved if it is in `Space` already, and otherwise lives on until the copy is done.
template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
csr_matrix<T, Space, Index, Offset> copy_to(const Exec& exec,
                                            csr_matrix<T, FromSpace, Index, Offset>&& a) {
  if constexpr (std::is_same_v<Space, FromSpace>) {
    return std::move(a);
  } else {
    auto to = copy_to<Space>(exec, std::as_const(a));
    detail::csr_access::release_after(exec, a);
    return to;
  }
}

/// With no instance, it waits for all earlier work on the matrix's device, and for its own.
template <class Space, class A, class = detail::csr_input_of<std::decay_t<A>>, class = void>
auto copy_to(A&& a) {
  const auto exec =
      detail::exec_for_copy<detail::space_of<A>, Space>(a.row_offsets().data(), nullptr);
  auto to = copy_to<Space>(exec, std::forward<A>(a));
  exec.fence("copy_to");
  return to;
}

/// `prefetch` and `advise` for a matrix's three arrays.
template <class A, class View = detail::csr_input_of<A>, class = void>
void prefetch(const detail::exec_of<A>& exec, const A& a, location target = location::device) {
  prefetch(exec, a.row_offsets(), target);
  prefetch(exec, a.column_indices(), target);
  prefetch(exec, a.values(), target);
}
template <class A, class View = detail::csr_input_of<A>, class = void>
void advise(const detail::exec_of<A>& exec, const A& a, advice hint) {
  advise(exec, a.row_offsets(), hint);
  advise(exec, a.column_indices(), hint);
  advise(exec, a.values(), hint);
}

}  // namespace kernels
