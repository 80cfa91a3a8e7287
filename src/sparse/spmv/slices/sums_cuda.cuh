// The sums of one slice, or of one chunk, by one warp.
#pragma once

#include <cstdint>
#include <type_traits>

#include "sparse/spmv/operands.hpp"
#include "sparse/spmv/slices/format_cuda.cuh"
#include "sparse/spmv/slices/vector_access_cuda.cuh"

namespace kernels::impl::spmv {

namespace cuda_tuning {
inline constexpr int most_prefetched_bytes = 2560;
inline constexpr int prefetch_distance = 2 << 20;
}  // namespace cuda_tuning

inline constexpr int cache_line_bytes = 128;

struct no_offset {};

/// Keeps a pointer in registers, where the compiler would rebuild it from its parts for each load.
template <class T>
__device__ const T* pinned_in_registers(const void* pointer) {
  asm("" : "+l"(pointer));
  return static_cast<const T*>(pointer);
}

/// Scattered columns need the caches for x. Elsewhere other steps and warps share these sectors.
template <bool IsReadOnce, class T>
__device__ T load_entry(const T* address) {
  return IsReadOnce ? load_once(address) : load_cached(address);
}

template <class T, int Width, class Stored>
__device__ void add_term(packet<T, Width>& sums, bool is_active, bool conjugated, Stored value,
                         const packet<T, Width>& x) {
  const T factor = conjugate_if(conjugated, T(value));
#pragma unroll
  for (int j = 0; j < Width; ++j) {
    sums.of[j] = is_active ? sums.of[j] + factor * x.of[j] : sums.of[j];
  }
}

/// Adds to the sums of the slice's row `lane`, `Batch` steps at a time. An idle thread loads too, a
/// neighbour's entry and x[0], since loads without conditions are all in flight before the first is
/// needed.
template <class Offset, bool HasRuns, int Batch, class Stored, class T, class Vectors>
__device__ void sum_steps(const slice_header& header, const std::byte* data, int lane,
                          const product<T>& p, const Vectors& x, typename Vectors::values& sums) {
  constexpr bool has_offsets = !std::is_same_v<Offset, no_offset>;
  constexpr bool is_absolute = sizeof(Offset) == 4;
  constexpr bool is_scattered = is_absolute && !HasRuns;
  constexpr bool is_read_once = is_scattered && !Vectors::takes_all_panels;
  constexpr int fetched_steps = warp_size / Batch * Batch;
  const auto* values = pinned_in_registers<Stored>(data);
  const auto* steps = reinterpret_cast<const slice_step*>(data + header.steps_at(sizeof(Stored)));
  const auto* offsets = pinned_in_registers<Offset>(steps + header.steps);
  unsigned values_used = 0;
  unsigned offsets_used = 0;
  int in_run = 0;
#pragma unroll 1
  for (int first = 0; first < header.steps; first += fetched_steps) {
    // Each lane fetches one step for the warp. Past the end a step has no lanes.
    const int count = smaller(header.steps - first, fetched_steps);
    const slice_step fetched =
        lane_id() < count ? load_cached(steps + first + lane_id()) : slice_step{};
#pragma unroll 1
    for (int s = 0; s < count; s += Batch) {
      if constexpr (!has_offsets && Vectors::prefetches_next_batch) {
        const unsigned line = lane_id() * (cache_line_bytes / sizeof(Stored));
        const unsigned next = values_used + Batch * warp_size + line;
        if (line < Batch * warp_size && next < header.entries) prefetch_to_l2(values + next);
      }
      Stored factors[Batch];
      std::int32_t columns[Batch] = {};
      bool active[Batch];
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        const unsigned lanes = from_lane(fetched.lanes, s + i);
        const unsigned rank = rank_in(lanes, lane);
        active[i] = holds_lane(lanes, lane);
        if constexpr (has_offsets) {
          columns[i] =
              load_entry<is_read_once>(offsets + ((HasRuns ? offsets_used : values_used) + rank));
          if (HasRuns && ++in_run == header.run) {
            in_run = 0;
            offsets_used += __popc(lanes);
          }
        }
        factors[i] = load_entry<is_read_once>(values + (values_used + rank));
        values_used += __popc(lanes);
      }
      typename Vectors::values gathered[Batch];
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        auto column = static_cast<unsigned>(columns[i]) + (is_absolute ? 0 : lane);
        if constexpr (!is_scattered) column += from_lane(fetched.base, s + i);
        gathered[i] = x.template load<is_scattered>(p, active[i] ? static_cast<int>(column) : 0);
      }
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        add_term(sums, active[i], p.conjugated, factors[i], gathered[i]);
      }
    }
  }
}

/// Small slices of diagonals keep too few bytes in flight, so their threads have the L2 cache fetch
/// as much from some way further on. With larger ones that would overflow the cache.
__device__ inline void prefetch_ahead(const slice_layout& a, const slice_header& header, int thread,
                                      int thread_shift) {
  const int bytes = header.units * slice_unit;
  const int offset = cache_line_bytes * thread;
  const std::int64_t at =
      std::int64_t{header.start} * slice_unit + cuda_tuning::prefetch_distance + offset;
  if (header.offset_bytes == 0 && bytes <= cuda_tuning::most_prefetched_bytes << thread_shift &&
      offset < bytes && at < a.data_bytes) {
    prefetch_to_l2(a.data + at);
  }
}

template <class Stored, class T, class Vectors>
__device__ void sum_slice(const slice_layout& a, const slice_header& header, int lane,
                          const product<T>& p, const Vectors& x, typename Vectors::values& sums) {
  constexpr int diagonals = Vectors::diagonals_in_flight;
  constexpr int gathers = Vectors::gathers_in_flight;
  const std::byte* const data = a.data_of(header);
  if (header.offset_bytes == 4 && header.run == 1) {
    sum_steps<std::int32_t, false, gathers, Stored>(header, data, lane, p, x, sums);
  } else if (header.offset_bytes == 0) {
    sum_steps<no_offset, false, diagonals, Stored>(header, data, lane, p, x, sums);
  } else if (header.run == 1) {
    sum_steps<std::uint16_t, false, gathers, Stored>(header, data, lane, p, x, sums);
  } else if (header.offset_bytes == 2) {
    sum_steps<std::uint16_t, true, gathers, Stored>(header, data, lane, p, x, sums);
  } else {
    sum_steps<std::int32_t, true, gathers, Stored>(header, data, lane, p, x, sums);
  }
}

/// Every thread gets the sums of its vectors.
template <class Stored, class T, class Vectors>
__device__ typename Vectors::values sum_chunk(const slice_layout& a, const row_chunk& chunk,
                                              const product<T>& p, const Vectors& x) {
  constexpr int batch = Vectors::gathers_in_flight;
  const auto* names = pinned_in_registers<std::int32_t>(a.long_columns + chunk.first);
  const auto* values =
      pinned_in_registers<Stored>(static_cast<Stored*>(a.long_values) + chunk.first);
  const int stride = warp_size >> x.thread_shift;
  typename Vectors::values sums{};
#pragma unroll 1
  for (int first = lane_id() >> x.thread_shift; first < chunk.entries; first += batch * stride) {
    std::int32_t columns[batch];
    Stored factors[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const unsigned k = smaller(first + i * stride, chunk.entries - 1);
      columns[i] = load_once(names + k);
      factors[i] = load_once(values + k);
    }
    typename Vectors::values gathered[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) gathered[i] = x.template load<true>(p, columns[i]);
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      add_term(sums, first + i * stride < chunk.entries, p.conjugated, factors[i], gathered[i]);
    }
  }
  for (int distance = warp_size / 2; distance >= 1 << x.thread_shift; distance /= 2) {
    sums = sums + shuffle_words(sums, [=](unsigned word) {
             return __shfl_xor_sync(all_lanes, word, distance);
           });
  }
  return sums;
}

}  // namespace kernels::impl::spmv
