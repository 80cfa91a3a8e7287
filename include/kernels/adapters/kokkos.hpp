// Kokkos' views as vectors, matrices and batches, its execution spaces as instances, and
// `KokkosSparse::CrsMatrix` through `view_of`.
#pragma once

#include <Kokkos_Core.hpp>
#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>

#include <kernels/core/exec.hpp>
#include <kernels/core/ranges.hpp>
#include <kernels/sparse/csr.hpp>

namespace kernels {
namespace detail {

template <class Real>
struct own_element<Kokkos::complex<Real>> {
  using type = std::complex<Real>;
};

template <class MemorySpace>
inline constexpr bool is_kokkos_cuda_memory =
#if defined(KOKKOS_ENABLE_CUDA) && KERNELS_HAS_CUDA
    std::is_same_v<MemorySpace, Kokkos::CudaSpace> ||
    std::is_same_v<MemorySpace, Kokkos::CudaUVMSpace>;
#else
    false;
#endif

template <class MemorySpace>
struct kokkos_space {
  static_assert(is_kokkos_cuda_memory<MemorySpace> ||
                    Kokkos::SpaceAccessibility<Kokkos::HostSpace, MemorySpace>::accessible,
                "this build of libkernels cannot reach that memory space of Kokkos");
  using type = std::conditional_t<is_kokkos_cuda_memory<MemorySpace>, device_space, host_space>;
};

template <class... Properties>
struct adapter<Kokkos::View<Properties...>> {
  using kokkos_view = Kokkos::View<Properties...>;
  static constexpr bool is_borrowed = true;  // a temporary is mostly a subview

  static auto view_of(const kokkos_view& x) {
    return view_at<typename kokkos_space<typename kokkos_view::memory_space>::type,
                   static_cast<int>(kokkos_view::rank)>(x.data(), x);
  }
};

template <class A, class = void>
inline constexpr bool has_kokkos_blocks = false;
template <class A>
inline constexpr bool has_kokkos_blocks<A, std::void_t<decltype(std::declval<A>().blockDim())>> =
    true;

/// Told by its members, so that Kokkos Kernels is not needed here.
template <class A, class = void>
inline constexpr bool is_kokkos_sparse = false;
template <class A>
inline constexpr bool
    is_kokkos_sparse<A, std::void_t<decltype(std::declval<A>().graph.row_map.data()),
                                    decltype(std::declval<A>().values.data())>> = true;

template <class A>
struct adapter<A, std::enable_if_t<is_kokkos_sparse<A>>> {
  static constexpr bool is_borrowed = false;

  static auto view_of(const A& a) {
    static_assert(!has_kokkos_blocks<A>, "for a matrix of blocks, make a bsr_view of its arrays");
    using space = typename kokkos_space<typename A::memory_space>::type;
    const auto values = vector_at<space>(own_pointer(a.values.data()), a.nnz());
    using result = csr_view<typename decltype(values)::element_type, space,
                            own_element_t<typename A::non_const_ordinal_type>,
                            own_element_t<typename A::non_const_size_type>>;
    return result(a.numRows(), a.numCols(), values.size(), a.graph.row_map.data(),
                  a.graph.entries.data(), values.data());
  }
};

}  // namespace detail

/// An instance with as many threads as one of Kokkos' on the host.
template <class ExecutionSpace, class Memory = typename ExecutionSpace::memory_space>
host_exec borrow_exec(const ExecutionSpace& space) {
  static_assert(std::is_same_v<Memory, Kokkos::HostSpace>,
                "this build of libkernels cannot run on that execution space of Kokkos");
  return host_exec(static_cast<int>(space.concurrency()));
}

#if defined(KOKKOS_ENABLE_CUDA) && KERNELS_HAS_CUDA
/// An instance on its stream, so that both libraries' kernels run in order without a fence.
inline cuda_exec borrow_exec(const Kokkos::Cuda& space) {
  return cuda_exec::borrow(space.cuda_stream(), space.cuda_device());
}
#endif

}  // namespace kernels
