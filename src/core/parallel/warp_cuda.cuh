// Warp and block primitives for any trivially copyable type.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace kernels::impl {

inline constexpr int warp_size = 32;
inline constexpr unsigned all_lanes = 0xffffffffU;
#if __CUDA_ARCH__ == 750
inline constexpr int most_resident_threads = 1024;
#else
inline constexpr int most_resident_threads = 1536;
#endif

__device__ inline int lane_id() { return static_cast<int>(threadIdx.x % warp_size); }

/// The lanes below this one, as a mask.
__device__ inline unsigned lower_lanes() { return (1U << lane_id()) - 1; }

__device__ inline std::int64_t global_thread() {
  return static_cast<std::int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
}

__device__ inline std::int64_t global_warp() { return global_thread() / warp_size; }

template <class T, class Shuffle>
__device__ T shuffle_words(T value, Shuffle shuffle) {
  static_assert(sizeof(T) % 4 == 0);
  unsigned words[sizeof(T) / 4];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = shuffle(word);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

template <class T>
__device__ T from_lane(T value, int lane, int width = warp_size) {
  return shuffle_words(value,
                       [=](unsigned word) { return __shfl_sync(all_lanes, word, lane, width); });
}

/// Combines the values of each `Width` lanes in a fixed tree. Every lane gets its result.
template <int Width = warp_size, class T, class Combine>
__device__ T warp_combine(T value, Combine combine) {
#pragma unroll
  for (int distance = Width / 2; distance > 0; distance /= 2) {
    value = combine(value, shuffle_words(value, [=](unsigned word) {
                      return __shfl_xor_sync(all_lanes, word, distance);
                    }));
  }
  return value;
}

template <class T>
__device__ T warp_sum(T value) {
  return warp_combine(value, [](T a, T b) { return a + b; });
}

template <class Integer>
__device__ Integer warp_min(Integer value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(Integer) == 4) {
    return __reduce_min_sync(all_lanes, value);
  } else
#endif
  {
    return warp_combine(value, [](Integer a, Integer b) { return b < a ? b : a; });
  }
}

/// Shared memory for types with constructors, which `__shared__` does not accept.
template <class T, int Count>
struct shared_array {
  alignas(T) unsigned char bytes[Count * sizeof(T)];
  __device__ T& operator[](int i) { return reinterpret_cast<T*>(bytes)[i]; }
};

/// The sum over a block of `Threads`, valid in its first warp. Put a barrier between two calls.
template <int Threads, class T>
__device__ T block_sum(T value) {
  constexpr int warps = Threads / warp_size;
  __shared__ shared_array<T, warps> sums;
  value = warp_sum(value);
  if (lane_id() == 0) sums[static_cast<int>(threadIdx.x) / warp_size] = value;
  __syncthreads();
  if (threadIdx.x < warp_size) value = warp_sum(lane_id() < warps ? sums[lane_id()] : T{});
  return value;
}

template <class T, class Load>
__device__ T load_as_words(const T* address, Load load) {
  using word =
      std::conditional_t<sizeof(T) == 2, unsigned short,
                         std::conditional_t<sizeof(T) == 4, unsigned,
                                            std::conditional_t<sizeof(T) == 8, uint2, uint4>>>;
  static_assert(sizeof(T) == sizeof(word) && alignof(T) == sizeof(word));
  const word bits = load(reinterpret_cast<const word*>(address));
  T value;
  memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

/// For data that is read once: the caches evict it first.
template <class T>
__device__ T load_once(const T* address) {
  return load_as_words(address, [](const auto* word) { return __ldcs(word); });
}

__device__ inline void prefetch_to_l2(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// For data that is read again, and that this launch does not write.
template <class T>
__device__ T load_cached(const T* address) {
  return load_as_words(address, [](const auto* word) { return __ldg(word); });
}

}  // namespace kernels::impl
