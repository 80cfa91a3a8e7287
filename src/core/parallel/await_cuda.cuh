// Values that one thread of a launch writes and others wait for. Until it is written, a value has
// all its bits set, so it needs neither a flag nor a fence.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/parallel/launch_cuda.cuh"

namespace kernels::impl {

/// A value as the words that are each written at once: a complex one has two.
template <class T>
struct published {
  using word = std::conditional_t<sizeof(part_t<T>) == 4, unsigned, unsigned long long>;
  static constexpr int count = sizeof(T) / sizeof(word);
  static constexpr word blank = ~word{0};
  word words[count] = {};

  /// From shared or global memory.
  __device__ void load(const T* address) {
    for (int i = 0; i < count; ++i) words[i] = reinterpret_cast<const volatile word*>(address)[i];
  }
  __device__ bool is_missing() const { return words[0] == blank || words[count - 1] == blank; }
  __device__ T value() const {
    T value;
    memcpy(static_cast<void*>(&value), words, sizeof(T));
    return value;
  }
};

template <class T>
__device__ void unpublish(T* address) {
  for (int i = 0; i < published<T>::count; ++i)
    reinterpret_cast<typename published<T>::word*>(address)[i] = published<T>::blank;
}

/// The NaN that looks unwritten becomes another NaN.
template <class T>
__device__ void publish(T* address, T value) {
  using word = typename published<T>::word;
  word words[published<T>::count];
  memcpy(words, &value, sizeof(T));
  for (int i = 0; i < published<T>::count; ++i)
    reinterpret_cast<volatile word*>(address)[i] = smaller(words[i], published<T>::blank - 1);
}

template <class T>
void unpublish_all(const cuda_exec& exec, const char* label, T* values, std::int64_t count) {
  for_each(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t i) { unpublish(values + i); });
}

/// Numbers blocks in the order of their start, and on through later launches of the same size. A
/// block that waits only for lower numbers so waits only for blocks that run. It is a barrier.
__device__ inline unsigned long long take_ticket(unsigned long long* counter) {
  __shared__ unsigned long long ticket;
  if (threadIdx.x == 0) ticket = atomicAdd(counter, 1);
  __syncthreads();
  return ticket;
}

template <class T>
__device__ T await(const T* address) {
  published<T> awaited;
  do {
    awaited.load(address);
  } while (awaited.is_missing());
  return awaited.value();
}

}  // namespace kernels::impl
