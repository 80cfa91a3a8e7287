// Moves a run of small matrices between global and shared memory, coalesced in any layout.
#pragma once

#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>

#include "core/scalar.hpp"

namespace kernels::impl::dense {

/// The block's dynamic shared memory.
__device__ inline unsigned char* shared_bytes() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return bytes;
}

/// Divides numbers below 2¹⁶ by a multiplication.
struct small_divisor {
  int value = 1;
  unsigned inverse = 0;

  small_divisor() = default;
  explicit small_divisor(int divisor)
      : value(divisor),
        inverse(divisor < 2 ? 0 : UINT32_MAX / static_cast<unsigned>(divisor) + 1) {}
  __device__ int quotient(int n) const {
    return inverse == 0 ? n : static_cast<int>(__umulhi(n, inverse));
  }
};

/// One direction of what is staged. Strides count elements.
struct staged_axis {
  int extent;
  std::int64_t global_stride;
  int shared_stride;
};

template <class T>
class staging {
 public:
  using value_type = std::remove_const_t<T>;

  /// `run` is the axis along which blocks follow each other, and which the last one has less of.
  staging(T* data, staged_axis rows, staged_axis cols, staged_axis run, int threads)
      : data_(data), run_stride_(run.global_stride) {
    const std::array<staged_axis, 3> given{rows, cols, run};
    std::array<int, 3> order{0, 1, 2};
    std::ranges::sort(order, {}, [&](int d) {
      const bool moves = given[d].extent > 1 && given[d].global_stride != 0;
      return moves ? std::abs(given[d].global_stride) : std::numeric_limits<std::int64_t>::max();
    });
    // Threads keep their place in the first two axes and walk the third, which should be long.
    const auto extent = [&](int position) { return given[order[position]].extent; };
    if (extent(1) > extent(2) && (extent(0) * extent(1) > threads || extent(2) == 1)) {
      std::swap(order[1], order[2]);
    }
    for (int position = 0; position < 3; ++position) {
      axes_[position] = given[order[position]];
      if (order[position] == 2) run_position_ = position;
    }
    first_ = small_divisor(extent(0));
    second_ = small_divisor(extent(1));
    const int plane = extent(0) * extent(1);
    planes_at_once_ = plane == 0 ? 1 : std::max(1, threads / plane);
    places_ = plane * planes_at_once_;
  }

  /// Starts the copy. `await_staged` or the pipeline's own calls finish it.
  __device__ void load(value_type* shared, std::int64_t first, int count) const {
    visit(shared, first, count,
          [](value_type* near, T* far) { __pipeline_memcpy_async(near, far, sizeof(T)); });
  }

  __device__ void store(value_type* shared, std::int64_t first, int count) const {
    if constexpr (!std::is_const_v<T>) {
      visit(shared, first, count, [](value_type* near, T* far) { *far = *near; });
    }
  }

 private:
  template <class Move>
  __device__ void visit(value_type* shared, std::int64_t first, int count, Move move) const {
    const auto limit = [&](int position) {
      return position == run_position_ ? count : axes_[position].extent;
    };
    const std::int64_t far_step = axes_[2].global_stride * planes_at_once_;
    const int near_step = axes_[2].shared_stride * planes_at_once_;
#pragma unroll 1
    for (int place = static_cast<int>(threadIdx.x); place < places_;
         place += static_cast<int>(blockDim.x)) {
      const int line = first_.quotient(place);
      const int plane = second_.quotient(line);
      const int i = place - line * first_.value;
      const int j = line - plane * second_.value;
      if (i >= limit(0) || j >= limit(1)) continue;
      T* far = data_ + first * run_stride_ + i * axes_[0].global_stride +
               j * axes_[1].global_stride + plane * axes_[2].global_stride;
      value_type* near = shared + i * axes_[0].shared_stride + j * axes_[1].shared_stride +
                         plane * axes_[2].shared_stride;
#pragma unroll 2
      for (int k = plane; k < limit(2); k += planes_at_once_, far += far_step, near += near_step) {
        move(near, far);
      }
    }
  }

  T* data_;
  std::int64_t run_stride_;
  staged_axis axes_[3];
  small_divisor first_, second_;
  int run_position_, planes_at_once_, places_;
};

/// Waits until the whole block's loads have arrived.
__device__ inline void await_staged() {
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
}

}  // namespace kernels::impl::dense
