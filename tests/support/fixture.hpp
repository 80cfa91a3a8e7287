// The space and types under test, and the way to and from that space.
#pragma once

#include <complex>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include <kernels/kernels.hpp>

#include "support/catch.hpp"

namespace test {

using space = kernels::KERNELS_TEST_SPACE;
using kernels::host_space;
using kernels::real_t;
inline constexpr bool on_host = std::is_same_v<space, host_space>;

/// compute-sanitizer cannot run a graph's loop.
inline bool uses_graph() {
  return std::getenv("KERNELS_TEST_WITHOUT_GRAPH") == nullptr;  // NOLINT(concurrency-mt-unsafe)
}

template <class T>
using vector = kernels::vector<T, space>;
template <class T>
using list = std::vector<T>;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, real_t<T>>;
template <class T>
inline const T nan = std::numeric_limits<real_t<T>>::quiet_NaN();
template <class T>
inline const T inf = std::numeric_limits<real_t<T>>::infinity();

template <bool Keep, class T>
using keep_if = std::conditional_t<Keep, std::tuple<T>, std::tuple<>>;
template <class... Tuples>
using joined = decltype(std::tuple_cat(Tuples{}...));

template <class... T>
using built_scalars = joined<keep_if<kernels::is_built_scalar<T>, T>...>;
using scalars = built_scalars<double, float, std::complex<double>, std::complex<float>>;

template <class T, class Index, class Offset>
struct matrix_type {
  using scalar = T;
  using index = Index;
  using offset = Offset;
  template <class Space>
  using in = kernels::csr_matrix<T, Space, Index, Offset>;
};

template <class T, class Index, class Offset>
using if_built = keep_if<kernels::is_built_scalar<T> && kernels::is_built_index<Index, Offset>,
                         matrix_type<T, Index, Offset>>;
template <class T>
using matrix_types_of =
    joined<if_built<T, std::int32_t, std::int32_t>, if_built<T, std::int32_t, std::int64_t>,
           if_built<T, std::int64_t, std::int64_t>>;
using matrix_types =
    joined<matrix_types_of<double>, matrix_types_of<float>, matrix_types_of<std::complex<double>>,
           matrix_types_of<std::complex<float>>>;

/// For cases in which the scalar, or the index types, play no part.
using any_scalar = std::tuple_element_t<0, scalars>;
using index_types = matrix_types_of<any_scalar>;
/// `std::nullptr_t` for a type that was not built.
template <class T>
using narrowest = std::tuple_element_t<0, joined<matrix_types_of<T>, std::tuple<std::nullptr_t>>>;

inline const space::exec& exec() {
  static const space::exec instance;
  return instance;
}

template <class T>
vector<T> upload(const list<T>& values) {
  auto x = kernels::copy_to<space>(
      exec(), kernels::vector_view<const T, host_space>(values.data(), std::ssize(values)));
  exec().fence();
  return x;
}

template <class X, class T = typename X::value_type>
list<T> download(const space::exec& on, const X& x) {
  list<T> values(static_cast<std::size_t>(x.size()));
  kernels::copy(on, x, kernels::vector_view<T, host_space>(values.data(), x.size()));
  on.fence();
  return values;
}

template <class X>
auto download(const X& x) {
  return download(exec(), x);
}

template <class T>
T scalar(double real, double imaginary = 0) {
  if constexpr (is_complex<T>) {
    return {static_cast<real_t<T>>(real), static_cast<real_t<T>>(imaginary)};
  } else {
    return static_cast<T>(real);
  }
}

/// Both parts in (−1, 1).
template <class T>
list<T> random_values(std::int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> draw(-1, 1);
  list<T> values(static_cast<std::size_t>(count));
  for (T& value : values) {
    const double real = draw(random);
    value = scalar<T>(real, draw(random));
  }
  return values;
}

template <class Error, class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "(nothing was thrown)";
}

inline void check_contains(const std::string& text, const std::string& part) {
  INFO('"' << text << "\" should contain \"" << part << '"');
  CHECK(text.find(part) != std::string::npos);
}

template <class Error = kernels::argument_error, class Action>
void check_refused(const std::string& cause, const Action& action) {
  check_contains(message_of<Error>(action), cause);
}

}  // namespace test
