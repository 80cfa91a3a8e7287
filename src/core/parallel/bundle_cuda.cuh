// Any number of arguments as one, since nvcc cannot make host stubs for most variadic kernels.
#pragma once

#include <cstddef>
#include <utility>

namespace kernels::impl {

template <std::size_t Position, class T>
struct bundle_slot {
  T value;
};

template <class Positions, class... T>
struct bundle;

template <std::size_t... Position, class... T>
struct bundle<std::index_sequence<Position...>, T...> : bundle_slot<Position, T>... {
  template <class Use>
  __device__ auto apply(const Use& use) const {
    return use(static_cast<const bundle_slot<Position, T>&>(*this).value...);
  }
};

template <class... T>
using bundle_of = bundle<std::index_sequence_for<T...>, T...>;

template <class... T>
bundle_of<T...> bundled(const T&... values) {
  return {{values}...};
}

}  // namespace kernels::impl
