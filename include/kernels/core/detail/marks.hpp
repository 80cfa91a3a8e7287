// Makes a program refuse to start on a library that lacks a type or space that it uses. Functions
// are bound at their first call, perhaps hours into a run, but data is bound at load time.
#pragma once

#include <complex>
#include <cstdint>

#include <kernels/core/macros.hpp>
#include <kernels/core/space.hpp>

namespace kernels::detail {

// The library defines those that it was built with.
extern "C" KERNELS_API const char kernels_built_with_float, kernels_built_with_double,
    kernels_built_with_complex_float, kernels_built_with_complex_double,
    kernels_built_with_indices_32, kernels_built_with_indices_32_64, kernels_built_with_indices_64,
    kernels_built_with_cuda_space, kernels_built_with_managed_space;

template <class... Choice>
inline constexpr const char* mark_of = nullptr;
template <>
inline constexpr const char* mark_of<float> = &kernels_built_with_float;
template <>
inline constexpr const char* mark_of<double> = &kernels_built_with_double;
template <>
inline constexpr const char* mark_of<std::complex<float>> = &kernels_built_with_complex_float;
template <>
inline constexpr const char* mark_of<std::complex<double>> = &kernels_built_with_complex_double;
template <>
inline constexpr const char* mark_of<std::int32_t, std::int32_t> = &kernels_built_with_indices_32;
template <>
inline constexpr const char* mark_of<std::int32_t, std::int64_t> =
    &kernels_built_with_indices_32_64;
template <>
inline constexpr const char* mark_of<std::int64_t, std::int64_t> = &kernels_built_with_indices_64;
template <>
inline constexpr const char* mark_of<cuda_space> = &kernels_built_with_cuda_space;
template <>
inline constexpr const char* mark_of<managed_space> = &kernels_built_with_managed_space;

constexpr bool odr_use(const char* const* /*address*/) { return true; }

/// Reading `value` leaves a reference to the mark in the object file, which no optimiser removes.
template <class... Choice>
struct needed_at_load {
#if __has_attribute(retain)
  __attribute__((retain))
#endif
  // Hidden, as an exported inline variable would keep a plug-in from being unloaded.
  __attribute__((used, visibility("hidden"))) static inline const char* const reference =
      mark_of<Choice...>;
  static constexpr bool value = odr_use(&reference);
};

}  // namespace kernels::detail
