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

/// Borrows a matrix of dense square blocks: a CSR pattern whose entries are blocks, and the blocks'
/// values, one block after another.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API bsr_view {
 public:
  using value_type = std::remove_const_t<T>;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  bsr_view() = default;
  /// `order` is that of the values within a block.
  KERNELS_HOST_DEVICE bsr_view(std::int64_t block_rows, std::int64_t block_cols,
                               std::int64_t blocks, const Offset* row_offsets,
                               const Index* column_indices, T* values, int block_size, layout order)
      : pattern_(block_rows, block_cols, blocks, row_offsets, column_indices),
        values_(values),
        block_size_(block_size),
        order_(order) {}
  template <class O, class I, detail::if_other_integers<I, Index, O, Offset> = 0>
  KERNELS_HOST_DEVICE bsr_view(std::int64_t block_rows, std::int64_t block_cols,
                               std::int64_t blocks, const O* row_offsets, const I* column_indices,
                               T* values, int block_size, layout order)
      : bsr_view(block_rows, block_cols, blocks, detail::own_pointer(row_offsets),
                 detail::own_pointer(column_indices), values, block_size, order) {}

  /// Adds const.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  KERNELS_HOST_DEVICE bsr_view(const bsr_view<U, Space, Index, Offset>& other)
      : pattern_(other.block_pattern()),
        values_(other.values().data()),
        block_size_(other.block_size()),
        order_(other.block_layout()) {}

  /// These three count scalars; the pattern's count blocks.
  KERNELS_HOST_DEVICE std::int64_t rows() const { return scaled(pattern_.rows()); }
  KERNELS_HOST_DEVICE std::int64_t cols() const { return scaled(pattern_.cols()); }
  KERNELS_HOST_DEVICE std::int64_t nnz() const { return scaled(scaled(pattern_.nnz())); }

  KERNELS_HOST_DEVICE int block_size() const { return block_size_; }
  KERNELS_HOST_DEVICE layout block_layout() const { return order_; }
  KERNELS_HOST_DEVICE csr_pattern<Space, Index, Offset> block_pattern() const { return pattern_; }
  KERNELS_HOST_DEVICE vector_view<const Offset, Space> row_offsets() const {
    return pattern_.row_offsets();
  }
  KERNELS_HOST_DEVICE vector_view<const Index, Space> column_indices() const {
    return pattern_.column_indices();
  }
  KERNELS_HOST_DEVICE vector_view<T, Space> values() const { return {values_, nnz()}; }

 private:
  /// Unsigned, since the sizes are checked only when a kernel gets them.
  KERNELS_HOST_DEVICE std::int64_t scaled(std::int64_t count) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(count) *
                                     static_cast<std::uint64_t>(block_size_));
  }

  csr_pattern<Space, Index, Offset> pattern_;
  T* values_ = nullptr;
  int block_size_ = 1;
  layout order_ = layout::row_major;
};

namespace detail {
/// Throws unless the block size is positive, and the matrix of scalars fits types of these widths.
KERNELS_API void check_bsr_sizes(std::string_view operation, std::int64_t block_rows,
                                 std::int64_t block_cols, std::int64_t blocks, int block_size,
                                 layout order, int index_bytes, int offset_bytes);
}  // namespace detail

/// Owns the three BSR arrays, and is accepted wherever a `bsr_view` is.
template <class T, class Space, class Index = std::int32_t, class Offset = Index>
class KERNELS_API bsr_matrix {
 public:
  using value_type = T;
  using space = Space;
  using index_type = Index;
  using offset_type = Offset;

  bsr_matrix() = default;

  /// Three zeroed arrays for the caller to fill.
  bsr_matrix(const typename Space::exec& exec, std::string_view label, std::int64_t block_rows,
             std::int64_t block_cols, std::int64_t blocks, int block_size, layout order)
      : block_cols_(block_cols), block_size_(block_size), order_(order) {
    detail::check_bsr_sizes("bsr_matrix", block_rows, block_cols, blocks, block_size, order,
                            sizeof(Index), sizeof(Offset));
    const std::string name(label);
    row_offsets_ = {exec, name + ".row_offsets", block_rows + 1};
    column_indices_ = {exec, name + ".column_indices", blocks};
    values_ = {exec, name + ".values", blocks * block_size * block_size};
  }

  /// With no instance, the matrix is ready on return.
  bsr_matrix(std::string_view label, std::int64_t block_rows, std::int64_t block_cols,
             std::int64_t blocks, int block_size, layout order) {
    const auto exec = detail::implicit_exec<typename Space::exec>::for_allocation();
    *this = bsr_matrix(exec, label, block_rows, block_cols, blocks, block_size, order);
    exec.fence("bsr_matrix");
  }

  /// Takes over three arrays. If it throws, the caller still has them.
  bsr_matrix(std::int64_t block_rows, std::int64_t block_cols, vector<Offset, Space>&& row_offsets,
             vector<Index, Space>&& column_indices, vector<T, Space>&& values, int block_size,
             layout order)
      : block_cols_(block_cols), block_size_(block_size), order_(order) {
    detail::check_bsr_sizes("bsr_matrix", block_rows, block_cols, column_indices.size(), block_size,
                            order, sizeof(Index), sizeof(Offset));
    detail::check_csr_lengths("bsr_matrix", block_rows, row_offsets.size(), column_indices.size(),
                              values.size(), block_size);
    row_offsets_ = std::move(row_offsets);
    column_indices_ = std::move(column_indices);
    values_ = std::move(values);
  }

  std::int64_t rows() const { return view().rows(); }
  std::int64_t cols() const { return view().cols(); }
  std::int64_t nnz() const { return values_.size(); }
  int block_size() const { return block_size_; }
  layout block_layout() const { return order_; }

  csr_pattern<Space, Index, Offset> block_pattern() const& { return view().block_pattern(); }
  vector_view<Offset, Space> row_offsets() & { return row_offsets_.view(); }
  vector_view<const Offset, Space> row_offsets() const& { return row_offsets_.view(); }
  vector_view<Index, Space> column_indices() & { return column_indices_.view(); }
  vector_view<const Index, Space> column_indices() const& { return column_indices_.view(); }
  vector_view<T, Space> values() & { return values_.view(); }
  vector_view<const T, Space> values() const& { return values_.view(); }

  bsr_view<T, Space, Index, Offset> view() & { return view_with(values_.data()); }
  bsr_view<const T, Space, Index, Offset> view() const& { return view_with(values_.data()); }
  operator bsr_view<T, Space, Index, Offset>() & { return view(); }
  operator bsr_view<const T, Space, Index, Offset>() const& { return view(); }

  // These views would outlive a temporary.
  void block_pattern() const&& = delete;
  void row_offsets() const&& = delete;
  void column_indices() const&& = delete;
  void values() const&& = delete;
  void view() const&& = delete;
  operator bsr_view<const T, Space, Index, Offset>() const&& = delete;

 private:
  friend struct detail::csr_access;

  template <class Value>
  bsr_view<Value, Space, Index, Offset> view_with(Value* values) const {
    return {row_offsets_.size() == 0 ? 0 : row_offsets_.size() - 1,
            block_cols_,
            column_indices_.size(),
            row_offsets_.data(),
            column_indices_.data(),
            values,
            block_size_,
            order_};
  }

  std::int64_t block_cols_ = 0;
  int block_size_ = 1;
  layout order_ = layout::row_major;
  vector<Offset, Space> row_offsets_;
  vector<Index, Space> column_indices_;
  vector<T, Space> values_;
};

namespace detail {

template <class A>
using bsr_input_of =
    bsr_view<const value_of<A>, space_of<A>, typename A::index_type, typename A::offset_type>;

template <class A>
inline constexpr bool is_bsr = std::is_convertible_v<const A&, bsr_input_of<A>>;

/// Kernels that take both formats see CSR as blocks of size 1.
template <class A>
bsr_input_of<A> as_blocks(const A& a) {
  if constexpr (is_bsr<A>) {
    return a;
  } else {
    const csr_input_of<A> csr = a;
    return {csr.rows(),
            csr.cols(),
            csr.nnz(),
            csr.row_offsets().data(),
            csr.column_indices().data(),
            csr.values().data(),
            1,
            layout::row_major};
  }
}

/// The same for an object that reads the matrix again later.
template <class A>
bsr_input_of<std::decay_t<A>> as_lasting_blocks(A&& a) {
  static_assert(std::is_lvalue_reference_v<A> || std::is_trivially_copyable_v<std::decay_t<A>>,
                "this would outlive its temporary matrix: give the matrix a name");
  return as_blocks(a);
}

}  // namespace detail

/// A new matrix in `Space` with the contents of `a`. Fence before reading it on the host.
template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, const bsr_view<T, FromSpace, Index, Offset>& a) {
  const auto blocks = a.block_pattern();
  bsr_matrix<std::remove_const_t<T>, Space, Index, Offset> to(
      detail::allocating_exec<Space>(exec), "matrix", blocks.rows(), blocks.cols(), blocks.nnz(),
      a.block_size(), a.block_layout());
  if (blocks.rows() > 0) kernels::copy(exec, a.row_offsets(), to.row_offsets());
  kernels::copy(exec, a.column_indices(), to.column_indices());
  kernels::copy(exec, a.values(), to.values());
  return to;
}

template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, const bsr_matrix<T, FromSpace, Index, Offset>& a) {
  return copy_to<Space>(exec, a.view());
}

/// A temporary lives on until the copy is done.
template <class Space, class Exec, class T, class FromSpace, class Index, class Offset>
auto copy_to(const Exec& exec, bsr_matrix<T, FromSpace, Index, Offset>&& a) {
  auto to = copy_to<Space>(exec, a.view());
  detail::csr_access::release_after(exec, a);
  return to;
}

}  // namespace kernels
