// The standard library's arrays as host vectors and matrices.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernels/core/detail/adapter.hpp>
#include <kernels/core/space.hpp>
#include <kernels/core/view.hpp>

namespace kernels::detail {

template <class Space, class T, class Size>
vector_view<T, Space> vector_at(T* data, Size size, std::int64_t stride = 1) {
  return {data, static_cast<std::int64_t>(size), stride};
}

// Ranges are named one by one: other types with `data()` and `size()` are strided, or on a GPU.
template <bool IsBorrowed>
struct range_adapter {
  static constexpr bool is_borrowed = IsBorrowed;
  template <class Range>
  static auto view_of(Range& x) -> decltype(vector_at<host_space>(x.data(), x.size())) {
    return vector_at<host_space>(x.data(), x.size());
  }
};

template <class T, class Allocator>
struct adapter<std::vector<T, Allocator>> : range_adapter<false> {};
template <class T, std::size_t Size>
struct adapter<std::array<T, Size>> : range_adapter<false> {};

// A span and an mdspan are told by their members, since their headers would slow every compile.

template <class X, class = void>
inline constexpr bool is_span = false;
template <class X>
inline constexpr bool
    is_span<X, std::void_t<decltype(X::extent + std::declval<X>().size_bytes())>> = true;

template <class Span>
struct adapter<Span, std::enable_if_t<is_span<Span>>> : range_adapter<true> {};

template <class X, class = void>
inline constexpr bool is_mdspan = false;
template <class X>
inline constexpr bool
    is_mdspan<X, std::void_t<typename X::mapping_type, typename X::accessor_type>> = true;

/// As Kokkos' views do, some of which are mdspans too.
template <class X, class = void>
inline constexpr bool names_memory_space = false;
template <class X>
inline constexpr bool names_memory_space<X, std::void_t<typename X::memory_space>> = true;

template <class Span>
struct adapter<Span, std::enable_if_t<is_mdspan<Span> && !names_memory_space<Span>>> {
  static constexpr bool is_borrowed = true;
  static auto view_of(const Span& x) {
    static_assert(Span::is_always_strided() && std::is_pointer_v<typename Span::data_handle_type> &&
                      std::is_same_v<typename Span::reference, typename Span::element_type&>,
                  "an mdspan needs a layout with strides, and a plain accessor");
    return view_at<host_space, static_cast<int>(Span::rank())>(x.data_handle(), x);
  }
};

}  // namespace kernels::detail
