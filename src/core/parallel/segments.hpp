// Two primitives over the entries of consecutive segments, such as a matrix's rows. Neither lets a
// long segment hold up the rest.
//
//   for_each_entry(exec, label, segments, visit)        calls visit(segment, k) for each entry k
//   reduce_segments(exec, label, segments, term, finish) calls finish(segment, Σ term(segment, k)),
//                                                         and `term` once for each entry
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "core/memory/temporary.hpp"
#include "core/parallel/launch.hpp"
#include "core/parallel/search.hpp"

namespace kernels::impl {

template <class Offset>
struct segments {
  std::int64_t count, entries;
  const Offset* offsets;

  KERNELS_HOST_DEVICE std::int64_t holding(std::int64_t k) const {
    return first_at_least(offsets + 1, count, k + 1);
  }
};

template <class Offset, class Visit>
void for_each_entry(const host_exec& exec, const char* label, segments<Offset> parts, Visit visit) {
  if (!prepare(visit)) return;
  constexpr std::int64_t size = host_tuning::elements_per_task;
  run_tasks(exec, label, divide_up(parts.entries, size), schedule::even, [&](std::int64_t task) {
    const Visit local = visit;
    const std::int64_t end = std::min(parts.entries, (task + 1) * size);
    for (std::int64_t k = task * size, segment = parts.holding(k); k < end; ++segment) {
      const std::int64_t stop = std::min<std::int64_t>(end, parts.offsets[segment + 1]);
      for (; k < stop; ++k) local(segment, k);
    }
  });
}

#ifdef __CUDACC__
template <class Offset, class Visit>
__global__ void for_each_entry_kernel(segments<Offset> parts, Visit visit) {
  if (!prepare(visit)) return;
  __shared__ std::int64_t outer[2];
  const std::int64_t first = blockIdx.x * cuda_tuning::terms_per_block;
  const std::int64_t end = smaller(parts.entries, first + cuda_tuning::terms_per_block);
  if (threadIdx.x < 2) outer[threadIdx.x] = parts.holding(threadIdx.x == 0 ? first : end - 1);
  __syncthreads();
  const segments<Offset> near{outer[1] - outer[0], 0, parts.offsets + outer[0]};
#pragma unroll 1
  for (std::int64_t k = first + threadIdx.x; k < end; k += cuda_tuning::block_threads) {
    visit(outer[0] + near.holding(k), k);
  }
}

template <class Offset, class Visit>
void for_each_entry(const cuda_exec& exec, const char* label, segments<Offset> parts, Visit visit) {
  launch(exec, label, for_each_entry_kernel<Offset, Visit>,
         divide_up(parts.entries, cuda_tuning::terms_per_block), parts, visit);
}
#endif

template <class Term>
using segment_sum = std::invoke_result_t<const Term&, std::int64_t, std::int64_t>;

template <class Offset, class Term>
struct sum_whole_chunk {
  segments<Offset> parts;
  Term term;
  segment_sum<Term>* chunk_sums;

  /// For begin < end. It starts from a term, not from zero, so that a lone −0 stays.
  KERNELS_HOST_DEVICE segment_sum<Term> sum(std::int64_t segment, std::int64_t begin,
                                            std::int64_t end, int stride = 1) const {
    segment_sum<Term> total = term(segment, begin);
    for (std::int64_t k = begin + stride; k < end; k += stride) total = total + term(segment, k);
    return total;
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t chunk) const {
    const std::int64_t begin = chunk * terms_per_chunk;
    const std::int64_t end = begin + terms_per_chunk;
    const std::int64_t segment = parts.holding(begin);
    if (segment < parts.count && parts.offsets[segment + 1] >= end)
      chunk_sums[chunk] = sum(segment, begin, end);
  }
};

template <class Offset, class Term, class Finish>
struct sum_segment {
  sum_whole_chunk<Offset, Term> chunks;
  Finish finish;

  KERNELS_HOST_DEVICE bool is_needed(std::int64_t segment) const {
    if constexpr (requires { finish.needs(segment); }) return finish.needs(segment);
    return true;
  }

  /// One lane's share. The first has all that lies in and after whole chunks.
  KERNELS_HOST_DEVICE segment_sum<Term> part(std::int64_t segment, int lane, int lanes) const {
    const std::int64_t begin = chunks.parts.offsets[segment];
    const std::int64_t end = chunks.parts.offsets[segment + 1];
    const std::int64_t end_chunk = end / terms_per_chunk;
    std::int64_t chunk = divide_up(begin, terms_per_chunk);
    const std::int64_t head_end = chunk < end_chunk ? chunk * terms_per_chunk : end;
    segment_sum<Term> total{};
    if (begin + lane < head_end) total = chunks.sum(segment, begin + lane, head_end, lanes);
    if (chunk >= end_chunk || lane > 0) return total;
    while (chunk < end_chunk) {
      segment_sum<Term> group{};
      const std::int64_t stop = smaller(end_chunk, chunk + terms_per_chunk);
      for (; chunk < stop; ++chunk) group = group + chunks.chunk_sums[chunk];
      total = total + group;
    }
    for (std::int64_t k = end_chunk * terms_per_chunk; k < end; ++k)
      total = total + chunks.term(segment, k);
    return total;
  }
  KERNELS_HOST_DEVICE void operator()(std::int64_t segment) const {
    if (is_needed(segment)) finish(segment, part(segment, 0, 1));
  }
};

/// With `any`, a GPU shares each segment among lanes where they are long on average.
enum class term_order { any, as_on_host };

#ifdef __CUDACC__
namespace cuda_tuning {
inline constexpr std::int64_t least_terms_per_lane = 4;
}  // namespace cuda_tuning

template <class Sums>
__global__ void sum_segments_kernel(Sums sums, int lane_bits) {
  const std::int64_t segment = global_thread() >> lane_bits;
  const int lanes = 1 << lane_bits, lane = lane_id() & (lanes - 1);
  const bool is_needed = segment < sums.chunks.parts.count && sums.is_needed(segment);
  decltype(sums.part(0, 0, 1)) total{};
  if (is_needed) total = sums.part(segment, lane, lanes);
  for (int distance = lanes / 2; distance > 0; distance /= 2) {
    total = total + shuffle_words(total, [=](unsigned word) {
              return __shfl_down_sync(all_lanes, word, distance);
            });
  }
  if (is_needed && lane == 0) sums.finish(segment, total);
}

template <class Sums>
void sum_by_lanes(const cuda_exec& exec, const char* label, const Sums& sums) {
  const auto& parts = sums.chunks.parts;
  int lane_bits = 0;
  while (2 << lane_bits <= warp_size &&
         parts.entries / cuda_tuning::least_terms_per_lane >> (lane_bits + 1) >= parts.count)
    ++lane_bits;
  launch(exec, label, sum_segments_kernel<Sums>, blocks_for_threads(parts.count << lane_bits), sums,
         lane_bits);
}
#endif

/// A sum is as for `reduce`. `chunk_sums` has room for one for each whole chunk, and may be null if
/// no segment is as long as a chunk. A `finish` with `needs(segment)` can have segments left out.
template <term_order Order = term_order::any, class Exec, class Offset, class Term, class Finish>
void reduce_segments(const Exec& exec, const char* label, segments<Offset> parts, Term term,
                     Finish finish, segment_sum<Term>* chunk_sums) {
  const sum_whole_chunk<Offset, Term> chunks{parts, term, chunk_sums};
  if (chunk_sums != nullptr) for_each(exec, label, parts.entries / terms_per_chunk, chunks);
  const sum_segment<Offset, Term, Finish> sums{chunks, finish};
  if constexpr (Order == term_order::any && !std::is_same_v<Exec, host_exec>) {
    sum_by_lanes(exec, label, sums);
  } else {
    for_each(exec, label, parts.count, sums);
  }
}

template <class Exec, class Offset, class Term, class Finish>
void reduce_segments(const Exec& exec, const char* label, segments<Offset> parts, Term term,
                     Finish finish) {
  const temporary<segment_sum<Term>, Exec> chunk_sums(exec, label, parts.entries / terms_per_chunk);
  reduce_segments(exec, label, parts, term, finish, chunk_sums.data());
}

/// A `finish` that stores the sums.
template <class Sum>
struct store_sum {
  Sum* sums;
  KERNELS_HOST_DEVICE void operator()(std::int64_t segment, Sum sum) const { sums[segment] = sum; }
};

/// A sum that keeps the greatest of values that are not negative.
template <class Value>
struct greatest {
  Value value{};
  KERNELS_HOST_DEVICE greatest operator+(greatest other) const {
    return value < other.value ? other : *this;
  }
};

/// The greatest of term(0), …, term(n − 1), or 0. Waits.
template <class Value, class Exec, class Term>
Value greatest_of(const Exec& exec, const char* label, std::int64_t n, Term term) {
  return reduce(exec, label, n, terms_of<greatest<Value>>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                  return greatest<Value>{static_cast<Value>(term(i))};
                }))
      .value;
}

}  // namespace kernels::impl
