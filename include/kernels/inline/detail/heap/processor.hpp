// With atomic.hpp, all that the heap knows of the processor: bits, lanes and threads.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cstdint>

#include <kernels/core/macros.hpp>
#include <kernels/inline/atomic.hpp>

namespace kernels {
namespace detail {

using heap_word = std::uint64_t;

inline constexpr auto relaxed = std::memory_order_relaxed;
inline constexpr auto acquire = std::memory_order_acquire;
inline constexpr auto release = std::memory_order_release;
inline constexpr auto acq_rel = std::memory_order_acq_rel;

#ifdef __CUDA_ARCH__

__device__ inline int count_ones(heap_word bits) { return __popcll(bits); }
/// These two need a set bit.
__device__ inline int lowest_one(heap_word bits) {
  return __ffsll(static_cast<long long>(bits)) - 1;
}
__device__ inline int highest_one(heap_word bits) {
  return 63 - __clzll(static_cast<long long>(bits));
}

__device__ inline unsigned this_lane() {
  unsigned lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}
__device__ inline unsigned active_lanes() { return __activemask(); }
__device__ inline unsigned lanes_with(unsigned lanes, int key) {
  return __match_any_sync(lanes, key);
}
__device__ inline bool any_lane(unsigned lanes, bool is_true) {
  return __any_sync(lanes, is_true) != 0;
}
__device__ inline heap_word word_of_lane(unsigned lanes, heap_word word, int lane) {
  __syncwarp(lanes);  // a shuffle alone orders no memory
  return __shfl_sync(lanes, word, lane);
}

__device__ inline heap_word this_thread_id() {
  const heap_word block = (heap_word{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  return block * 1024 + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__device__ inline void let_others_run() { __nanosleep(100); }

#else

// nvcc's host pass has to believe that device code can call these.
KERNELS_HOST_DEVICE inline int count_ones(heap_word bits) { return __builtin_popcountll(bits); }
KERNELS_HOST_DEVICE inline int lowest_one(heap_word bits) { return __builtin_ctzll(bits); }
KERNELS_HOST_DEVICE inline int highest_one(heap_word bits) { return 63 - __builtin_clzll(bits); }

KERNELS_HOST_DEVICE inline unsigned this_lane() { return 0; }
KERNELS_HOST_DEVICE inline unsigned active_lanes() { return 1; }
KERNELS_HOST_DEVICE inline unsigned lanes_with(unsigned lanes, int /*key*/) { return lanes; }
KERNELS_HOST_DEVICE inline bool any_lane(unsigned /*lanes*/, bool is_true) { return is_true; }
KERNELS_HOST_DEVICE inline heap_word word_of_lane(unsigned /*lanes*/, heap_word word,
                                                  int /*lane*/) {
  return word;
}

KERNELS_HOST_DEVICE inline heap_word this_thread_id() { return pthread_self(); }
KERNELS_HOST_DEVICE inline void let_others_run() { sched_yield(); }

#endif

KERNELS_HOST_DEVICE inline heap_word bit_at(std::int64_t index) {
  return heap_word{1} << (index & 63);
}

/// The lowest `count` bits, or all from 64 on.
KERNELS_HOST_DEVICE inline heap_word low_bits(std::int64_t count) {
  return count >= 64 ? ~heap_word{0} : bit_at(count) - 1;
}

/// The place of the set bit that has `n` set bits below it.
KERNELS_HOST_DEVICE inline int nth_one(heap_word bits, int n) {
  int place = 0;
  for (int width = 32; width > 0; width /= 2) {
    const int below = count_ones((bits >> place) & low_bits(width));
    if (n >= below) {
      n -= below;
      place += width;
    }
  }
  return place;
}

/// Spreads threads over the choices that they have. A thread draws the same numbers in each call,
/// and so stays with its page.
class scatter {
 public:
  KERNELS_HOST_DEVICE explicit scatter(heap_word seed = this_thread_id()) : state_(seed) {}

  /// In [0, count), for counts below 2³².
  KERNELS_HOST_DEVICE std::int64_t below(std::int64_t count) {
    state_ = (state_ ^ (state_ >> 29)) * 0x9E3779B97F4A7C15U + 0x632BE59BD9B4E019U;
    return static_cast<std::int64_t>(((state_ >> 32) * static_cast<std::uint32_t>(count)) >> 32);
  }
  KERNELS_HOST_DEVICE int one_of(heap_word bits) {
    return nth_one(bits, static_cast<int>(below(count_ones(bits))));
  }

 private:
  heap_word state_;
};

}  // namespace detail

class scattered_pages;
template <class Space, class Creation>
class heap_handle;

/// The lanes of a warp that call a heap together. On the host it is one thread.
class lane_group {
 public:
  KERNELS_HOST_DEVICE static lane_group alone() {
    const unsigned lane = 1U << detail::this_lane();
    return {lane, lane};
  }

  KERNELS_HOST_DEVICE int size() const { return detail::count_ones(members_); }
  KERNELS_HOST_DEVICE int rank() const {
    return detail::count_ones(members_ & detail::low_bits(detail::this_lane()));
  }
  /// The value of the lane of that rank. What that lane wrote before is visible afterwards. Every
  /// lane must call it.
  KERNELS_HOST_DEVICE std::uint64_t broadcast(std::uint64_t value, int from_rank = 0) const {
    const int lane =
        from_rank == 0 ? detail::lowest_one(members_) : detail::nth_one(members_, from_rank);
    return detail::word_of_lane(callers_, value, lane);
  }

 private:
  friend class scattered_pages;
  template <class, class>
  friend class heap_handle;

  KERNELS_HOST_DEVICE lane_group(unsigned callers, unsigned members)
      : callers_(callers), members_(members) {}

  /// The lanes that are running this code now.
  KERNELS_HOST_DEVICE static lane_group active() {
    const unsigned lanes = detail::active_lanes();
    return {lanes, lanes};
  }
  /// Those of the group that give the same key as this lane.
  KERNELS_HOST_DEVICE lane_group split(int key) const {
    return {callers_, members_ & detail::lanes_with(callers_, key)};
  }
  KERNELS_HOST_DEVICE bool any_caller(bool is_true) const {
    return detail::any_lane(callers_, is_true);
  }

  // All the callers must reach each exchange, also one within a part. That keeps the parts
  // converged, so that their memory accesses overlap.
  unsigned callers_;
  unsigned members_;
};

}  // namespace kernels
