// Which instantiations the library holds. Each check is a class, so that it fails only once.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <kernels/config.hpp>
#include <kernels/core/detail/marks.hpp>
#include <kernels/core/space.hpp>

namespace kernels {

template <class T>
inline constexpr bool is_built_scalar =
    (KERNELS_HAS_FLOAT != 0 && std::is_same_v<T, float>) ||
    (KERNELS_HAS_DOUBLE != 0 && std::is_same_v<T, double>) ||
    (KERNELS_HAS_COMPLEX_FLOAT != 0 && std::is_same_v<T, std::complex<float>>) ||
    (KERNELS_HAS_COMPLEX_DOUBLE != 0 && std::is_same_v<T, std::complex<double>>);

template <class Space>
inline constexpr bool is_built_space =
    std::is_same_v<Space, host_space> ||
    (KERNELS_HAS_CUDA_SPACE != 0 && std::is_same_v<Space, cuda_space>) ||
    (KERNELS_HAS_MANAGED_SPACE != 0 && std::is_same_v<Space, managed_space>);

template <class Index, class Offset = Index>
inline constexpr bool is_built_index = false;
template <>
inline constexpr bool is_built_index<std::int32_t, std::int32_t> = KERNELS_HAS_INDEX_32 != 0;
template <>
inline constexpr bool is_built_index<std::int32_t, std::int64_t> = KERNELS_HAS_INDEX_32_64 != 0;
template <>
inline constexpr bool is_built_index<std::int64_t, std::int64_t> = KERNELS_HAS_INDEX_64 != 0;

namespace detail {

template <class T>
struct require_scalar : needed_at_load<T> {
  static_assert(is_built_scalar<T>,
                "libkernels was built without this scalar type: add it to KERNELS_SCALARS "
                "(float, double, complex_float, complex_double)");
};

template <class Space>
struct require_space : needed_at_load<Space> {
#if KERNELS_HAS_CUDA
  static_assert(Space::kind != memory_kind::pinned,
                "no kernel takes pinned_space: pass host_view(x) to a call on a host_exec");
  static_assert(is_built_space<Space> || Space::kind == memory_kind::pinned,
                "libkernels holds no kernels for this memory space: use device_space, choose it "
                "with KERNELS_ENABLE_CUDA_UVM, or set KERNELS_ETI_ALL_DEVICE_SPACES=ON");
#else
  static_assert(
      std::conditional_t<is_built_space<Space>, std::true_type, require_cuda<void>>::value);
#endif
};

template <class Index, class Offset>
struct require_index : needed_at_load<Index, Offset> {
  static_assert(is_built_index<Index, Offset>,
                "libkernels was built without these index types: use std::int32_t or std::int64_t, "
                "and add them to KERNELS_INDICES (32, 32_64, 64)");
};

template <class T, class Space>
inline constexpr bool require_dense = require_scalar<T>::value && require_space<Space>::value;

template <class T, class Space, class Index, class Offset>
inline constexpr bool require_sparse =
    require_dense<T, Space> && require_index<Index, Offset>::value;

template <class T>
struct real_type {
  using type = T;
};
template <class T>
struct real_type<std::complex<T>> {
  using type = T;
};

}  // namespace detail

/// `double` for both `double` and `std::complex<double>`.
template <class T>
using real_t = typename detail::real_type<T>::type;

}  // namespace kernels
