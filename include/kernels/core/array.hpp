#pragma once

#include <cstdint>
#include <string_view>
#include <type_traits>
#include <utility>

#include <kernels/core/detail/buffer.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>
#include <kernels/core/view.hpp>

namespace kernels {

struct KERNELS_API without_initializing_t {};
inline constexpr without_initializing_t without_initializing{};

namespace detail {
struct array_access;
template <class T, int Rank, class Space>
class extent_change;
}  // namespace detail

/// Owns dense data, and is accepted wherever a view is. It moves; `copy_to` copies it.
template <class T, int Rank, class Space>
class KERNELS_API array {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "an array holds trivially copyable, non-const elements");

 public:
  using value_type = T;
  using space = Space;
  using exec_type = typename Space::exec;
  static constexpr int rank = Rank;

  array() = default;

  /// One extent for each dimension, then perhaps a `layout`. The zeroing is enqueued on `exec`.
  template <class... Shape>
  array(const exec_type& exec, std::string_view label, Shape... shape)
      : array(label, describe(shape...), true, exec) {}

  template <class... Shape>
  array(const exec_type& exec, without_initializing_t /*unused*/, std::string_view label,
        Shape... shape)
      : array(label, describe(shape...), false, exec) {}

  /// With no instance, the array is on the current device and is ready on return.
  template <class... Shape>
  explicit array(std::string_view label, Shape... shape)
      : array(ready(label, describe(shape...), true)) {}

  template <class... Shape>
  array(without_initializing_t /*unused*/, std::string_view label, Shape... shape)
      : array(ready(label, describe(shape...), false)) {}

  array(array&& other) noexcept
      : buffer_(std::move(other.buffer_)),
        view_(std::exchange(other.view_, {})),
        order_(other.order_) {}
  array& operator=(array&& other) noexcept {
    buffer_ = std::move(other.buffer_);
    view_ = std::exchange(other.view_, {});
    order_ = other.order_;
    return *this;
  }
  ~array() = default;

  kernels::view<T, Rank, Space> view() & { return view_; }
  kernels::view<const T, Rank, Space> view() const& { return view_; }
  void view() const&& = delete;  // it would outlive the array
  operator kernels::view<T, Rank, Space>() & { return view_; }
  operator kernels::view<const T, Rank, Space>() const { return view_; }

  std::string_view label() const noexcept { return buffer_.label(); }
  T* data() { return view_.data(); }
  const T* data() const { return view_.data(); }
  std::int64_t size() const { return view_.size(); }
  std::int64_t extent(int dimension) const { return view_.extent(dimension); }
  std::int64_t stride(int dimension) const { return view_.stride(dimension); }

  template <class... Indices>
  T& operator()(Indices... indices) {
    return element(indices...);
  }
  template <class... Indices>
  const T& operator()(Indices... indices) const {
    return element(indices...);
  }
  T& operator[](std::int64_t i) { return element(i); }
  const T& operator[](std::int64_t i) const { return element(i); }

 private:
  friend struct detail::array_access;
  friend class detail::extent_change<T, Rank, Space>;

  struct dimensions {
    std::int64_t extents[Rank];
    layout order;
  };

  template <class... Shape>
  static dimensions describe(Shape... shape) {
    constexpr int extents = (0 + ... + int{std::is_integral_v<Shape>});
    constexpr int layouts = (0 + ... + int{std::is_same_v<Shape, layout>});
    static_assert(extents == Rank && layouts <= 1 && extents + layouts == sizeof...(Shape),
                  "give one integer extent for each dimension, then perhaps a layout");
    dimensions result{{}, layout::column_major};
    int d = 0;
    const auto take = [&](auto item) {
      if constexpr (std::is_same_v<decltype(item), layout>) {
        result.order = item;
      } else {
        result.extents[d++] = static_cast<std::int64_t>(item);
      }
    };
    (take(shape), ...);
    return result;
  }

  static detail::buffer_request request(std::string_view label, const dimensions& shape) {
    return {label, Space::kind, sizeof(T), alignof(T), Rank, shape.extents};
  }

  static array ready(std::string_view label, dimensions shape, bool zeroed) {
    const exec_type exec = detail::implicit_exec<exec_type>::for_allocation();
    array result(label, shape, zeroed, exec);
    exec.fence("array");
    return result;
  }

  array(std::string_view label, dimensions shape, bool zeroed, const exec_type& exec)
      : buffer_(exec, request(label, shape)), order_(shape.order) {
    if (zeroed) buffer_.zero(exec);
    std::int64_t strides[Rank] = {};
    std::int64_t stride = 1;
    for (int i = 0; i < Rank; ++i) {
      const int reversed = shape.order == layout::interleaved             ? Rank
                           : shape.order == layout::row_major && Rank > 1 ? 2
                                                                          : 0;
      const int d = i < reversed ? reversed - 1 - i : i;
      strides[d] = stride;
      stride *= shape.extents[d];
    }
    view_ = decltype(view_)::strided(static_cast<T*>(buffer_.data()), shape.extents, strides);
  }

  template <class... Indices>
  T& element(Indices... indices) const {
    static_assert(Space::kind != memory_kind::device,
                  "the host cannot reach cuda_space: use copy_to<host_space> first");
    return view_(indices...);
  }

  detail::buffer buffer_;
  kernels::view<T, Rank, Space> view_;
  layout order_ = layout::column_major;  ///< the strides do not tell when an extent is 0 or 1
};

namespace detail {
struct array_access {
  template <class Array>
  static layout layout_of(const Array& x) {
    return x.order_;
  }
  /// Empties `x`, but keeps its memory valid for the work that `exec` holds now.
  template <class Exec, class T, int Rank, class Space>
  static void release_after(const Exec& exec, array<T, Rank, Space>& x) {
    x.buffer_.release_after(exec);
    x.view_ = {};
  }
};
}  // namespace detail

template <class T, class Space>
using vector = array<T, 1, Space>;
template <class T, class Space>
using matrix = array<T, 2, Space>;

}  // namespace kernels
