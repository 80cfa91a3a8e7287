#pragma once

#include <cstdint>
#include <string_view>

#include <kernels/core/built.hpp>
#include <kernels/core/exec.hpp>
#include <kernels/core/macros.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {
namespace detail {

template <class T, class Index, class Offset>
struct KERNELS_API generator_kernels {
  static_assert(require_sparse<T, host_space, Index, Offset>);
  static csr_matrix<T, host_space, Index, Offset> generate(const host_exec& exec,
                                                           std::string_view name);
};

template <class T>
struct KERNELS_API coordinate_generator {
  static_assert(require_dense<T, host_space>);
  static matrix<real_t<T>, host_space> generate(const host_exec& exec, std::string_view name);
};

}  // namespace detail

/// Whether `name` is a generator's kind, a dash and digits, such as "grid7-64".
KERNELS_API bool is_generator_name(std::string_view name) noexcept;

/// The test matrix of that name: grid5-M, grid7-M, grid27-M, elastic-M, mesh-M, uniform-S, rmat-S,
/// circuit-S, poisson-M, poisson27-M, aniso-M, jumps-M or beam-M. A name always gives the same
/// matrix.
template <class T, class Index = std::int32_t, class Offset = Index>
csr_matrix<T, host_space, Index, Offset> generate_matrix(const host_exec& exec,
                                                         std::string_view name) {
  return detail::generator_kernels<T, Index, Offset>::generate(exec, name);
}

template <class T, class Index = std::int32_t, class Offset = Index>
csr_matrix<T, host_space, Index, Offset> generate_matrix(std::string_view name) {
  return generate_matrix<T, Index, Offset>(host_exec{}, name);
}

/// A row of x, y and z for each node of beam-M, in the real type of T.
template <class T>
matrix<real_t<T>, host_space> generate_coordinates(const host_exec& exec, std::string_view name) {
  return detail::coordinate_generator<T>::generate(exec, name);
}

template <class T>
matrix<real_t<T>, host_space> generate_coordinates(std::string_view name) {
  return generate_coordinates<T>(host_exec{}, name);
}

}  // namespace kernels
