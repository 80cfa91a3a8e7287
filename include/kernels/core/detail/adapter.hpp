// How other libraries' arrays pass for views. <kernels/adapters/> has the adapters themselves.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/macros.hpp>

namespace kernels {
template <class T, int Rank, class Space>
class view;
}  // namespace kernels

namespace kernels::detail {

/// The library's name for an element type: a signed one for integers, and `std::complex`.
template <class T, class = void>
struct own_element {
  using type = T;
};
template <class T>
struct own_element<T, std::enable_if_t<std::is_integral_v<T> && sizeof(T) == 4>> {
  using type = std::int32_t;
};
template <class T>
struct own_element<T, std::enable_if_t<std::is_integral_v<T> && sizeof(T) == 8>> {
  using type = std::int64_t;
};

template <class T, class Own = typename own_element<std::remove_const_t<T>>::type>
using own_element_t = std::conditional_t<std::is_const_v<T>, const Own, Own>;

template <class T>
KERNELS_HOST_DEVICE own_element_t<T>* own_pointer(T* data) {
  return reinterpret_cast<own_element_t<T>*>(data);
}

/// A view of `data`, shaped like anything with `extent(d)` and `stride(d)`.
template <class Space, int Rank, class T, class Shape>
view<T, Rank, Space> view_at(T* data, const Shape& shape) {
  std::int64_t extents[Rank] = {};
  std::int64_t strides[Rank] = {};
  constexpr unsigned char dimensions = Rank;  // shapes take signed or unsigned ones
  for (unsigned char d = 0; d < dimensions; ++d) {
    extents[d] = static_cast<std::int64_t>(shape.extent(d));
    strides[d] = static_cast<std::int64_t>(shape.stride(d));
  }
  return view<T, Rank, Space>::strided(data, extents, strides);
}

/// A view in the library's name for its elements. Compilers take `long` and `long long` not to
/// alias, so only the library reads through it.
template <class T, int Rank, class Space>
view<own_element_t<T>, Rank, Space> with_own_elements(view<T, Rank, Space> x) {
  return view_at<Space, Rank>(own_pointer(x.data()), x);
}

/// For another library's type X, it has `static auto view_of(X&)`, for a const X too, and
/// `is_borrowed`, which says whether the data outlives a temporary X.
template <class X, class = void>
struct adapter {};

template <class X>
using adapter_for = adapter<std::remove_cv_t<std::remove_reference_t<X>>>;
template <class X>
using adapted_view = decltype(with_own_elements(adapter_for<X>::view_of(std::declval<X&>())));

template <class X, class = void>
struct own_type {
  using type = std::decay_t<X>;
  static constexpr bool is_adapted = false;
};
template <class X>
struct own_type<X, std::void_t<adapted_view<X>>> {
  using type = adapted_view<X>;
  static constexpr bool is_adapted = true;
};

/// One of the library's types as it is, and another's dense array as its view.
template <class X>
using own_t = typename own_type<X>::type;
template <class X>
decltype(auto) as_own(X& x) {
  if constexpr (own_type<X>::is_adapted) {
    return with_own_elements(adapter_for<X>::view_of(x));
  } else {
    return x;
  }
}

/// The same entries, taken to lie in `Space`.
template <class Space, class X>
auto seen_in(X& given) {
  auto&& x = as_own(given);
  return view_at<Space, own_t<X>::rank>(x.data(), x);
}

/// For a constructor that takes integers of the width of `Index` and `Offset`, under other names.
template <class GivenIndex, class Index, class GivenOffset = GivenIndex, class Offset = Index>
using if_other_integers = std::enable_if_t<std::is_same_v<own_element_t<GivenIndex>, Index> &&
                                               std::is_same_v<own_element_t<GivenOffset>, Offset> &&
                                               !(std::is_same_v<GivenIndex, Index> &&
                                                 std::is_same_v<GivenOffset, Offset>),
                                           int>;

/// A class, so that a call with several wrong operands fails only once.
template <class Later>
struct wrong_space {
  static_assert(sizeof(Later*) == 0,
                "the instance and all the data of a call need the same memory space: move data "
                "with copy_to<Space>, or for a span or mdspan of GPU memory, pass "
                "view_of<device_space>(x)");
  static constexpr bool value = true;
};
template <class Given, class Wanted>
inline constexpr bool require_same_space =
    std::conditional_t<std::is_same_v<Given, Wanted>, std::true_type, wrong_space<void>>::value;

}  // namespace kernels::detail
