// Integers that several threads of one launch write, where the order does not matter.
#pragma once

#include <atomic>
#include <type_traits>

#include <kernels/inline/atomic.hpp>

namespace kernels::impl {

template <class Integer>
KERNELS_HOST_DEVICE Integer load_shared(Integer& place) {
  return atomic_ref<Integer>(place).load(std::memory_order_relaxed);
}

template <class Integer>
KERNELS_HOST_DEVICE void store_shared(Integer& place, std::type_identity_t<Integer> value) {
  atomic_ref<Integer>(place).store(value, std::memory_order_relaxed);
}

template <class Integer>
KERNELS_HOST_DEVICE void store_least(Integer& place, std::type_identity_t<Integer> value) {
#ifdef __CUDA_ARCH__
  ::cuda::atomic_ref<Integer, ::cuda::thread_scope_device>(place).fetch_min(
      value, ::cuda::std::memory_order_relaxed);
#else
  Integer seen = load_shared(place);
  while (value < seen && !atomic_ref<Integer>(place).compare_exchange_strong(
                             seen, value, std::memory_order_relaxed)) {
  }
#endif
}

template <class Integer>
KERNELS_HOST_DEVICE void store_greatest(Integer& place, std::type_identity_t<Integer> value) {
  Integer seen = load_shared(place);
  while (value > seen && !atomic_ref<Integer>(place).compare_exchange_strong(
                             seen, value, std::memory_order_relaxed)) {
  }
}

}  // namespace kernels::impl
