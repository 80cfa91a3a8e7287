// How the threads of the slice kernel reach x and z: one vector, or several in either layout.
//
// `1 << thread_shift` neighbouring threads share a row, and each takes `width` of the vectors.
#pragma once

#include <cstdint>
#include <cstdlib>

#include "core/parallel/warp_cuda.cuh"
#include "sparse/spmv/operands.hpp"

namespace kernels::impl::spmv {

/// The most vectors that one launch multiplies.
inline constexpr int vectors_at_once = 8;

/// A value for each of a thread's vectors.
template <class T, int Width>
struct alignas(Width == 1 ? alignof(T) : 16) packet {
  T of[Width];

  __device__ packet operator+(const packet& other) const {
    packet sum;
#pragma unroll
    for (int j = 0; j < Width; ++j) sum.of[j] = of[j] + other.of[j];
    return sum;
  }
};

/// Rows of x and of its hot copy, a distance apart that one 32-bit product can cover.
template <class T>
struct near_rows {
  const T* x;
  const T* hot_end;  ///< hot columns count down from here
  int x_step, hot_step;

  static bool suits(const tile<const T>& x) {
    return std::abs(x.row_stride) <= INT32_MAX / std::int64_t{sizeof(T)};
  }
  near_rows(const tile<const T>& from, const T* end_of_hot)
      : x(from.data),
        hot_end(end_of_hot),
        x_step(static_cast<int>(from.row_stride) * int{sizeof(T)}),
        hot_step((from.cols == 1 ? 1 : vectors_at_once) * int{sizeof(T)}) {}

  template <bool MayBeHot>
  __device__ const T* at(std::int32_t name) const {
    const bool is_hot = MayBeHot && name < 0;
    const T* row;
    // The compiler would multiply in 64 bits, with four instructions.
    asm("mad.wide.s32 %0, %1, %2, %3;"
        : "=l"(row)
        : "r"(name), "r"(is_hot ? hot_step : x_step), "l"(is_hot ? hot_end : x));
    return row;
  }
};

/// What a way of access need not say. The batches of loads fill the registers that the resident
/// threads leave; a spill costs up to 40% of the speed.
struct vector_access {
  static constexpr int threads = 128;
  static constexpr bool prefetches_next_batch = false;
  static constexpr int thread_shift = 0;
  static constexpr bool takes_all_panels = true;
};

template <class Vectors>
inline constexpr int resident_blocks =
    (Vectors::resident_threads < most_resident_threads ? Vectors::resident_threads
                                                       : most_resident_threads) /
    Vectors::threads;

template <class Stored, class T>
struct one_vector : vector_access {
  /// Floats put half the bytes in flight, which more threads make up for.
  static constexpr bool is_narrow = sizeof(Stored) == 4;
  static constexpr int width = 1;
  static constexpr bool takes_all_panels = false;
  static constexpr bool prefetches_next_batch = !is_narrow;
  static constexpr int resident_threads = is_narrow ? 1536 : (complex_number<T> ? 1024 : 1280);
  static constexpr int diagonals_in_flight = is_narrow ? 5 : (sizeof(T) > 8 ? 4 : 7);
  static constexpr int gathers_in_flight = is_narrow || sizeof(T) > 8 ? 4 : 5;
  using values = packet<T, 1>;

  near_rows<T> rows;

  template <bool MayBeHot>
  __device__ values load(const product<T>& /*p*/, std::int32_t name) const {
    return {load_cached(rows.template at<MayBeHot>(name))};
  }
  __device__ static int first_vector(const product<T>& /*p*/) { return 0; }
  __device__ static void store(const product<T>& p, std::int64_t row, const values& sums) {
    p.store(row, sums.of[0]);
  }
};

/// Any strides. It suits columns that are contiguous, and takes no hot columns.
template <class T>
struct strided_vectors : vector_access {
  static constexpr int width = 4;
  static constexpr int resident_threads = 768;
  static constexpr int diagonals_in_flight = sizeof(T) <= 8 ? 4 : 2;
  static constexpr int gathers_in_flight = diagonals_in_flight;
  using values = packet<T, width>;

  template <bool MayBeHot>
  __device__ static values load(const product<T>& p, std::int32_t column) {
    values x;
    const T* const first = &p.x(column);
#pragma unroll
    for (int j = 0; j < width; ++j)
      x.of[j] = load_cached(first + (j < p.x.cols ? j * p.x.col_stride : 0));
    return x;
  }
  __device__ static int first_vector(const product<T>& /*p*/) { return 0; }
  __device__ static void store(const product<T>& p, std::int64_t row, const values& sums) {
#pragma unroll
    for (int j = 0; j < width; ++j) {
      if (j < p.z.cols) p.store(row, sums.of[j], j);
    }
  }
};

/// Rows of x and z that are contiguous and aligned to 16 bytes, which a thread moves at once.
template <class T>
struct row_major_vectors : vector_access {
  static constexpr int width = 16 / sizeof(T);
  static constexpr int resident_threads = complex_number<T> || width > 2 ? 1024 : 1280;
  static constexpr int diagonals_in_flight = 4;
  static constexpr int gathers_in_flight = 3;
  using values = packet<T, width>;

  near_rows<T> rows;
  int thread_shift;

  template <class U>
  static bool suits(const tile<U>& a) {
    return a.col_stride == 1 && a.row_stride % width == 0 &&
           reinterpret_cast<std::uintptr_t>(a.data) % sizeof(values) == 0;
  }

  /// Threads beyond the last vector repeat it.
  __device__ int first_vector(const product<T>& p) const {
    return smaller((lane_id() & ((1 << thread_shift) - 1)) * width, int(p.z.cols) - width);
  }
  template <bool MayBeHot>
  __device__ values load(const product<T>& p, std::int32_t name) const {
    const T* const first = rows.template at<MayBeHot>(name) + first_vector(p);
    return load_cached(reinterpret_cast<const values*>(first));
  }
  __device__ void store(const product<T>& p, std::int64_t row, values sums) const {
    const int first = (lane_id() & ((1 << thread_shift) - 1)) * width;
    if (first >= p.z.cols) return;
#pragma unroll
    for (int j = 0; j < width; ++j) sums.of[j] = p.result(row, sums.of[j], first + j);
    *reinterpret_cast<values*>(&p.z(row) + first) = sums;
  }
};

/// Copies the hot columns' rows of x.
template <class T>
struct gather_hot {
  tile<const T> x;
  const std::int32_t* columns;
  T* hot_end;
  __device__ void operator()(std::int64_t i) const {
    const int width = x.cols == 1 ? 1 : vectors_at_once;
    if (i % width < x.cols)
      hot_end[~(i / width) * width + i % width] = x(columns[i / width], i % width);
  }
};

}  // namespace kernels::impl::spmv
