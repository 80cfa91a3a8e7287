// From the enumerations to the types that were built, and from descriptions to views.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include <kernels/core/built.hpp>
#include <kernels/core/view.hpp>

#include "capi/errors.hpp"

namespace kernels::capi {

/// The types of a matrix. Without indices, the last two are not set.
struct type_codes {
  kernels_type scalar;
  kernels_space space;
  kernels_type index{}, offset{};
};

/// These two refuse a value that is not in the enumeration.
const char* name_of(kernels_type type);
const char* name_of(kernels_space space);

[[noreturn]] void refuse_scalar(kernels_type type);
[[noreturn]] void refuse_space(kernels_space space);
[[noreturn]] void refuse_indices(kernels_type index, kernels_type offset);

template <class T>
inline constexpr kernels_type code_of =
    std::is_same_v<T, float>                  ? KERNELS_FLOAT
    : std::is_same_v<T, double>               ? KERNELS_DOUBLE
    : std::is_same_v<T, std::complex<float>>  ? KERNELS_COMPLEX_FLOAT
    : std::is_same_v<T, std::complex<double>> ? KERNELS_COMPLEX_DOUBLE
    : std::is_same_v<T, std::int32_t>         ? KERNELS_INT32
                                              : KERNELS_INT64;
template <class Space>
inline constexpr auto space_code_of = static_cast<kernels_space>(Space::kind);
static_assert(space_code_of<cuda_space> == KERNELS_CUDA_SPACE &&
              space_code_of<managed_space> == KERNELS_MANAGED_SPACE);

/// Calls `use<Types...>()` if they are built and chosen.
template <bool IsBuilt, class... Types, class Use>
bool tries([[maybe_unused]] bool is_chosen, [[maybe_unused]] const Use& use) {
  if constexpr (IsBuilt) {
    if (is_chosen) use.template operator()<Types...>();
  }
  return IsBuilt && is_chosen;
}

template <class... Scalars, class Use>
bool tries_scalars(kernels_type type, const Use& use) {
  return (... || tries<is_built_scalar<Scalars>, Scalars>(type == code_of<Scalars>, use));
}
template <class... Spaces, class Use>
bool tries_spaces(kernels_space space, const Use& use) {
  return (... || tries<is_built_space<Spaces>, Spaces>(space == space_code_of<Spaces>, use));
}
template <class Index, class Offset, class Use>
bool tries_indices(const type_codes& types, const Use& use) {
  return tries<is_built_index<Index, Offset>, Index, Offset>(
      types.index == code_of<Index> && types.offset == code_of<Offset>, use);
}

template <class Use>
void with_space(kernels_space space, const Use& use) {
  if (!tries_spaces<host_space, cuda_space, managed_space>(space, use)) refuse_space(space);
}

/// The same for any memory that this build can reach, which needs no kernels.
template <class Use>
void with_memory(kernels_space space, const Use& use) {
  constexpr bool has_cuda = KERNELS_HAS_CUDA != 0;
  if (!tries<true, host_space>(space == KERNELS_HOST_SPACE, use) &&
      !tries<has_cuda, cuda_space>(space == KERNELS_CUDA_SPACE, use) &&
      !tries<has_cuda, managed_space>(space == KERNELS_MANAGED_SPACE, use))
    refuse_space(space);
}

/// Calls `use<T, Space>()`.
template <class Use>
void with_dense_types(const type_codes& types, const Use& use) {
  const auto with_scalar = [&]<class T>() {
    with_space(types.space, [&]<class Space>() { use.template operator()<T, Space>(); });
  };
  if (!tries_scalars<float, double, std::complex<float>, std::complex<double>>(types.scalar,
                                                                               with_scalar))
    refuse_scalar(types.scalar);
}

/// Calls `use<T, Space, Index, Offset>()`.
template <class Use>
void with_sparse_types(const type_codes& types, const Use& use) {
  with_dense_types(types, [&]<class T, class Space>() {
    const auto with_indices = [&]<class Index, class Offset>() {
      use.template operator()<T, Space, Index, Offset>();
    };
    if (!tries_indices<std::int32_t, std::int32_t>(types, with_indices) &&
        !tries_indices<std::int32_t, std::int64_t>(types, with_indices) &&
        !tries_indices<std::int64_t, std::int64_t>(types, with_indices))
      refuse_indices(types.index, types.offset);
  });
}

/// Calls `use<T>()` for any element, which needs no kernels.
template <class Use>
void with_element(kernels_type type, const Use& use) {
  name_of(type);
  [&]<class... T>() {
    (tries<true, T>(type == code_of<T>, use), ...);
  }.template operator()<float, double, std::complex<float>, std::complex<double>, std::int32_t,
                        std::int64_t>();
}

void check_vector(const kernels_vector& x, const char* name, kernels_type type,
                  kernels_space space);
void check_contiguous(const kernels_vector& x, const char* name);

template <class T, class Space>
vector_view<T, Space> view_of(const kernels_vector& x, const char* name) {
  check_vector(x, name, code_of<std::remove_const_t<T>>, space_code_of<Space>);
  return {static_cast<T*>(x.data), x.size, x.stride == 0 ? 1 : x.stride};
}

template <class T, class Space>
kernels_vector described(vector_view<T, Space> x) {
  using element = std::remove_const_t<T>;
  return {code_of<element>, space_code_of<Space>, const_cast<element*>(x.data()), x.size(),
          x.stride(0)};
}

template <class T>
T scalar_of(kernels_number number, const char* name) {
  if constexpr (std::is_floating_point_v<T>) {
    if (number.imag != 0)
      refuse(KERNELS_ARGUMENT_ERROR, name, " has an imaginary part, but the vectors are real");
    return static_cast<T>(number.real);
  } else {
    return T(std::complex<double>(number.real, number.imag));
  }
}

template <class T>
kernels_number number_of(T value) {
  return {std::real(value), std::imag(value)};
}

}  // namespace kernels::capi
