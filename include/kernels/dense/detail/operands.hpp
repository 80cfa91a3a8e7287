// How the dense headers hand their arguments to the library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include <kernels/core/built.hpp>
#include <kernels/core/copy.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/core/view.hpp>

namespace kernels::detail {

template <class X>
inline constexpr int rank_of = own_t<X>::rank;
template <class X>
using real_of = real_t<value_of<X>>;

/// A matrix as it is, and a vector as one column.
template <class X>
passed_view<element_of<X>, 2, space_of<X>> as_matrix(X& given) {
  static_assert(
      rank_of<X> <= 2,
      "this takes a vector or a matrix; for a batch, use as_columns() or kernels::batched");
  using result = matrix_view<element_of<X>, space_of<X>>;
  auto&& x = as_own(given);
  if constexpr (rank_of<X> == 1) {
    return {result::strided(x.data(), {x.extent(0), 1}, {x.stride(0), 0})};
  } else {
    return {result::strided(x.data(), {x.extent(0), x.extent(1)}, {x.stride(0), x.stride(1)})};
  }
}

template <class X, class T, class Space>
inline constexpr bool is_vector_of = std::is_convertible_v<const X&, vector_view<const T, Space>>;

/// A number, or a vector in `Space` with one entry or one for each column. Either may be real.
template <class T, class Space>
struct KERNELS_API coefficient {
  template <class Number, std::enable_if_t<std::is_convertible_v<Number, T>, int> = 0>
  coefficient(Number number) {
    if constexpr (std::is_arithmetic_v<Number>) {
      value = static_cast<real_t<T>>(number);
    } else {
      value = number;
    }
  }

  template <class X, std::enable_if_t<
                         is_vector_of<X, T, Space> || is_vector_of<X, real_t<T>, Space>, int> = 0>
  coefficient(const X& x) : stored(erase_type(vector_view<const value_of<X>, Space>(x))) {}

  untyped_view stored{};  ///< of rank 0 for a number
  T value{};
};

/// One coefficient for each of several vectors: in braces, as numbers, or as a vector in `Space`.
template <class T, class Space>
struct coefficient_list {
  coefficient_list(std::initializer_list<coefficient<T, Space>> given) : items(given) {}
  coefficient_list(const std::vector<T>& numbers) : items(numbers.begin(), numbers.end()) {}
  template <class X, std::enable_if_t<is_vector_of<X, T, Space>, int> = 0>
  coefficient_list(const X& x) {
    const vector_view<const T, Space> all = x;
    for (std::int64_t i = 0; i < all.size(); ++i) items.emplace_back(all.slice(i, 1));
  }

  std::vector<coefficient<T, Space>> items;
};

/// Vectors in braces or in a container.
template <class T, class Space>
struct vector_list {
  vector_list(std::initializer_list<vector_view<const T, Space>> vectors) : items(vectors) {}
  template <class List, class = decltype(std::declval<const List&>().begin())>
  vector_list(const List& vectors) : items(vectors.begin(), vectors.end()) {}

  std::vector<vector_view<const T, Space>> items;
};

/// Where a reduction puts its value for each column.
template <class T, class Space>
struct KERNELS_API destination {
  vector_view<T, Space> values;
  bool is_returned;  ///< `values` is then ordinary host memory, filled when the call returns
};

/// Has `reduce` fill `count` values, and returns them.
template <class T, class Space, class Reduce>
std::vector<T> deliver_list(std::int64_t count, const Reduce& reduce) {
  std::vector<T> values(static_cast<std::size_t>(count < 0 ? 0 : count));
  reduce(destination<T, Space>{{values.data(), count}, true});
  return values;
}

template <class T, class Space, class Reduce, class Result>
void deliver_list(std::int64_t /*count*/, const Reduce& reduce, Result& result) {
  static_assert(std::is_convertible_v<Result&, vector_view<T, Space>>,
                "the result goes into a vector in the operands' space, of the type that the call "
                "would return");
  reduce(destination<T, Space>{result, false});
}

/// The same for the columns of `x`, but a vector gives a plain value.
template <class T, class X, class Reduce, class... Result>
auto deliver(const X& x, const Reduce& reduce, Result&... result) {
  if constexpr (sizeof...(Result) == 0 && rank_of<X> == 1) {
    T value{};
    reduce(destination<T, space_of<X>>{{&value, 1}, true});
    return value;
  } else {
    return deliver_list<T, space_of<X>>(as_matrix(x).extent(1), reduce, result...);
  }
}

}  // namespace kernels::detail
