// Thrust on an instance, and on the library's arrays. Compile with nvcc.
#pragma once

#include <thrust/complex.h>
#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/host_vector.h>
#include <thrust/universal_vector.h>

#include <complex>
#include <cstddef>
#include <cstdint>
#include <cuda/std/complex>
#include <type_traits>

#include <kernels/core/detail/inline_entries.hpp>
#include <kernels/core/ranges.hpp>
#include <kernels/core/space.hpp>
#include <kernels/core/view.hpp>

namespace kernels {
namespace detail {

#if KERNELS_HAS_CUDA
struct thrust_allocator {
  using value_type = char;
  cuda_exec exec;

  char* allocate(std::size_t bytes) const {
    return static_cast<char*>(allocate_temporary(exec, "thrust", bytes));
  }
  void deallocate(char* data, std::size_t bytes) const noexcept {
    free_temporary(exec, "thrust", data, bytes);
  }
};
#endif

template <class Vector>
struct thrust_space {};
template <class T, class Allocator>
struct thrust_space<thrust::host_vector<T, Allocator>> {
  using type = host_space;
};
#if KERNELS_HAS_CUDA
template <class T, class Allocator>
struct thrust_space<thrust::device_vector<T, Allocator>> {
  using type = device_space;  // which the kernels take, whatever the UVM switch says
};
template <class T>
struct thrust_space<thrust::universal_vector<T>> {
  using type = managed_space;
};
#endif

template <class Real>
struct own_element<thrust::complex<Real>> {
  using type = std::complex<Real>;
};
template <class Real>
struct own_element<cuda::std::complex<Real>> {
  using type = std::complex<Real>;
};

template <class Vector>
struct adapter<Vector, std::enable_if_t<std::is_class_v<typename thrust_space<Vector>::type>>> {
  static constexpr bool is_borrowed = false;
  template <class Given>
  static auto view_of(Given& x) {
    return vector_at<typename thrust_space<Vector>::type>(thrust::raw_pointer_cast(x.data()),
                                                          x.size());
  }
};

}  // namespace detail

/// Thrust's host algorithms run on the calling thread.
inline auto thrust_policy(const host_exec& /*exec*/) { return thrust::host; }

#if KERNELS_HAS_CUDA
/// Runs on the instance's stream, takes temporary memory from its allocator, and waits only where
/// Thrust must return a result. The instance's device must be current, as Thrust does not set it.
inline auto thrust_policy(const cuda_exec& exec) {
  int current = -1;
  if (cudaGetDevice(&current) == cudaSuccess && current != exec.device()) {
    detail::refuse("thrust_policy", "device " + detail::decimal(current) +
                                        " is current; call cudaSetDevice(" +
                                        detail::decimal(exec.device()) + ") first");
  }
  return thrust::cuda::par_nosync(detail::thrust_allocator{exec}).on(exec.stream());
}
#endif

/// Thrust's iterators over a vector, or a view of one, with stride 1.
template <class X>
auto thrust_begin(X&& x) {
  static_assert(std::decay_t<X>::rank == 1, "thrust_begin and thrust_end take a vector");
  if (x.size() > 1 && x.stride(0) != 1) {
    detail::refuse("thrust_begin", "the view has stride " + detail::decimal(x.stride(0)) +
                                       "; copy it to a vector with stride 1");
  }
  constexpr memory_kind kind = detail::space_of<X>::kind;
  if constexpr (kind == memory_kind::host || kind == memory_kind::pinned) {
    return x.data();
  } else {
    return thrust::device_pointer_cast(x.data());
  }
}

template <class X>
auto thrust_end(X&& x) {
  return thrust_begin(x) + x.size();
}

}  // namespace kernels
