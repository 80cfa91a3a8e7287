#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/detail/adapter.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>

namespace kernels {

/// The first two hold within each member of a batch, and its members follow each other. In the
/// third the last index is the fastest: a batch's member, or a matrix's column as in the second.
enum class layout : int { column_major, row_major, interleaved };

namespace detail {
/// Throws unless first, first + step, ... (count of them) all lie in [0, extent).
KERNELS_API void check_range(const char* operation, std::int64_t extent, std::int64_t first,
                             std::int64_t count, std::int64_t step);
/// Throws unless each column starts one row's stride after the end of the one before.
KERNELS_API void check_evenly_spaced(std::int64_t rows, std::int64_t row_stride,
                                     std::int64_t col_stride);

/// Device code cannot throw, and goes unchecked.
KERNELS_HOST_DEVICE inline void check_part([[maybe_unused]] const char* operation,
                                           [[maybe_unused]] std::int64_t extent,
                                           [[maybe_unused]] std::int64_t first,
                                           [[maybe_unused]] std::int64_t count,
                                           [[maybe_unused]] std::int64_t step = 1) {
#ifndef __CUDA_ARCH__
  check_range(operation, extent, first, count, step);
#endif
}
}  // namespace detail

/// Borrows `Rank`-dimensional data. Strides count elements and may be negative.
template <class T, int Rank, class Space>
class KERNELS_API view {
  static_assert(Rank >= 1 && Rank <= 3, "a view has rank 1, 2 or 3");

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using space = Space;
  static constexpr int rank = Rank;

  view() = default;

  template <int R = Rank, std::enable_if_t<R == 1, int> = 0>
  KERNELS_HOST_DEVICE view(T* data, std::int64_t size, std::int64_t stride = 1)
      : data_(data), extents_{size}, strides_{stride} {}

  /// From integers of the same width under another name.
  template <
      class U, int R = Rank,
      std::enable_if_t<R == 1 && std::is_convertible_v<detail::own_element_t<U>*, T*>, int> = 0,
      detail::if_other_integers<std::remove_const_t<U>, value_type> = 0>
  KERNELS_HOST_DEVICE view(U* data, std::int64_t size, std::int64_t stride = 1)
      : view(detail::own_pointer(data), size, stride) {}

  template <int R = Rank, std::enable_if_t<R == 2, int> = 0>
  KERNELS_HOST_DEVICE view(T* data, std::int64_t rows, std::int64_t cols,
                           layout order = layout::column_major)
      : data_(data),
        extents_{rows, cols},
        strides_{order == layout::column_major ? 1 : cols,
                 order == layout::column_major ? rows : 1} {}

  /// Any extents and strides: `view<double, 2, S>::strided(p, {rows, cols}, {1, leading})`.
  KERNELS_HOST_DEVICE static view strided(T* data, const std::int64_t (&extents)[Rank],
                                          const std::int64_t (&strides)[Rank]) {
    view result;
    result.data_ = data;
    for (int d = 0; d < Rank; ++d) {
      result.extents_[d] = extents[d];
      result.strides_[d] = strides[d];
    }
    return result;
  }

  /// Adds const.
  template <class U, std::enable_if_t<std::is_same_v<const U, T> && !std::is_const_v<U>, int> = 0>
  KERNELS_HOST_DEVICE view(const view<U, Rank, Space>& other)
      : view(strided(other.data_, other.extents_, other.strides_)) {}

  /// From another library's array.
  template <
      class X, class Own = detail::adapted_view<X>,
      std::enable_if_t<Own::rank == Rank && (std::is_same_v<typename Own::element_type, T> ||
                                             std::is_same_v<const typename Own::element_type, T>),
                       int> = 0>
  view(X&& x) : view(detail::seen_in<Space>(x)) {
    static_assert(detail::require_same_space<typename Own::space, Space>);
  }

  KERNELS_HOST_DEVICE T* data() const { return data_; }
  KERNELS_HOST_DEVICE std::int64_t extent(int dimension) const { return extents_[dimension]; }
  KERNELS_HOST_DEVICE std::int64_t stride(int dimension) const { return strides_[dimension]; }
  KERNELS_HOST_DEVICE std::int64_t size() const {
    std::int64_t product = 1;
    for (int d = 0; d < Rank; ++d) product *= extents_[d];
    return product;
  }

  /// Unchecked, and only where the memory can be reached.
  template <class... Indices>
  KERNELS_HOST_DEVICE T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "give one index for each dimension");
    const std::int64_t index[Rank] = {static_cast<std::int64_t>(indices)...};
    std::int64_t offset = 0;
    for (int d = 0; d < Rank; ++d) offset += index[d] * strides_[d];
    return data_[offset];
  }
  KERNELS_HOST_DEVICE T& operator[](std::int64_t i) const { return (*this)(i); }

  /// The `count` entries first, first + step, ... of a vector.
  KERNELS_HOST_DEVICE view slice(std::int64_t first, std::int64_t count,
                                 std::int64_t step = 1) const {
    static_assert(Rank == 1, "slice takes a vector");
    detail::check_part("slice", extents_[0], first, count, step);
    if (count == 0) return {data_, 0};
    return {data_ + first * strides_[0], count, count > 1 ? step * strides_[0] : 1};
  }
  KERNELS_HOST_DEVICE view<T, 1, Space> row(std::int64_t i) const { return line("row", 0, i); }
  KERNELS_HOST_DEVICE view<T, 1, Space> column(std::int64_t j) const {
    return line("column", 1, j);
  }

  /// The `rows` × `cols` entries from (row, col) on: of a matrix, or of each member of a batch.
  KERNELS_HOST_DEVICE view block(std::int64_t first_row, std::int64_t first_col, std::int64_t rows,
                                 std::int64_t cols) const {
    static_assert(Rank >= 2, "block takes a matrix or a batch");
    detail::check_part("block", extents_[0], first_row, rows);
    detail::check_part("block", extents_[1], first_col, cols);
    view result = *this;
    result.extents_[0] = rows;
    result.extents_[1] = cols;
    if (result.size() > 0) result.data_ += first_row * strides_[0] + first_col * strides_[1];
    return result;
  }

  /// The same entries, with rows for columns.
  KERNELS_HOST_DEVICE view transposed() const {
    static_assert(Rank >= 2, "transposed takes a matrix or a batch");
    view result = *this;
    for (int d = 0; d < 2; ++d) {
      result.extents_[d] = extents_[1 - d];
      result.strides_[d] = strides_[1 - d];
    }
    return result;
  }

  /// Fixes the last index, unchecked: one matrix of a batch, or one column of a matrix.
  KERNELS_HOST_DEVICE auto member(std::int64_t k) const {
    static_assert(Rank >= 2, "member takes a matrix or a batch");
    view<T, Rank - 1, Space> result;
    result.data_ = data_ + k * strides_[Rank - 1];
    for (int d = 0; d < Rank - 1; ++d) {
      result.extents_[d] = extents_[d];
      result.strides_[d] = strides_[d];
    }
    return result;
  }

  /// The `count` members of a batch from `first` on.
  KERNELS_HOST_DEVICE view members(std::int64_t first, std::int64_t count) const {
    static_assert(Rank == 3, "members takes a batch; for a matrix, use block");
    detail::check_part("members", extents_[2], first, count);
    view result = *this;
    result.extents_[2] = count;
    if (result.size() > 0) result.data_ += first * strides_[2];
    return result;
  }

  /// A batch as a matrix with a column for each member, which holds that member's columns in turn.
  view<T, 2, Space> as_columns() const {
    static_assert(Rank == 3, "as_columns takes a batch");
    if (extents_[0] > 1 && extents_[1] > 1)
      detail::check_evenly_spaced(extents_[0], strides_[0], strides_[1]);
    return view<T, 2, Space>::strided(data_, {extents_[0] * extents_[1], extents_[2]},
                                      {strides_[extents_[0] > 1 ? 0 : 1], strides_[2]});
  }

 private:
  template <class, int, class>
  friend class view;

  KERNELS_HOST_DEVICE view<T, 1, Space> line(const char* operation, int fixed,
                                             std::int64_t index) const {
    static_assert(Rank == 2, "row and column take a matrix");
    detail::check_part(operation, extents_[fixed], index, 1);
    const std::int64_t count = extents_[1 - fixed];
    return {count == 0 ? data_ : data_ + index * strides_[fixed], count, strides_[1 - fixed]};
  }

  T* data_ = nullptr;
  std::int64_t extents_[Rank] = {};
  std::int64_t strides_[Rank] = {};
};

template <class T, class Space>
using vector_view = view<T, 1, Space>;
template <class T, class Space>
using matrix_view = view<T, 2, Space>;

namespace detail {

// Arrays, views and what adapters make all have these members, so one signature accepts any.
template <class X>
using value_of = typename own_t<X>::value_type;
template <class X>
using space_of = typename own_t<X>::space;
template <class X>
using exec_of = typename space_of<X>::exec;
template <class X>
using input_of = view<const value_of<X>, own_t<X>::rank, space_of<X>>;
template <class X>
using output_of = view<value_of<X>, own_t<X>::rank, space_of<X>>;
template <class X>
using element_of = std::remove_pointer_t<
    decltype(std::declval<std::conditional_t<own_type<X>::is_adapted, own_t<X>, X>&>().data())>;
template <class X>
using if_matrix = std::enable_if_t<own_t<X>::rank == 2, int>;

/// A view on its way into the library, which says so if its space is not that of the call.
template <class T, int Rank, class Space>
struct passed_view : view<T, Rank, Space> {
  template <class U, class Other, std::enable_if_t<!std::is_same_v<Other, Space>, int> = 0>
  operator view<U, Rank, Other>() const {
    static_assert(require_same_space<Space, Other>);
    return {};
  }
};

}  // namespace detail

/// Pinned or managed data as host kernels take it. Fence before using it.
template <class X>
auto host_view(X&& x) {
  static_assert(detail::space_of<X>::kind != memory_kind::device,
                "the host cannot reach cuda_space: use copy_to<host_space> first");
  static_assert(std::is_lvalue_reference_v<X> || std::is_trivially_copyable_v<X>,
                "the view would outlive a temporary array");
  return detail::seen_in<host_space>(x);
}

/// The view of another library's array, with its element type, or of its sparse matrix. For an
/// array whose type does not tell where its data lies, name the `Space`.
template <
    class Space = void, class X,
    class = decltype(detail::adapter_for<X>::view_of(std::declval<X&>())),
    std::enable_if_t<detail::adapter_for<X>::is_borrowed || std::is_lvalue_reference_v<X>, int> = 0>
auto view_of(X&& x) {
  if constexpr (std::is_void_v<Space>) {
    return detail::adapter_for<X>::view_of(x);
  } else {
    return detail::seen_in<Space>(x);
  }
}
template <class Space = void, class X,
          std::enable_if_t<!detail::adapter_for<X>::is_borrowed && !std::is_lvalue_reference_v<X>,
                           int> = 0>
void view_of(X&& x) = delete;  // the view would outlive a temporary

}  // namespace kernels
