// The symbolic phase of a sparse product on a GPU: how many columns each row of C has, and which.
// A row's columns go into shared memory: a sorted list, a hash table or a bitmap, as they grow.
#pragma once

#include <cstdint>
#include <type_traits>

#include "sparse/spgemm/walk_cuda.cuh"

namespace kernels::impl::spgemm {

/// Either pass over some rows. The first sets `counts`, and the second `columns`.
template <class Index, class Offset>
struct column_search {
  factor_patterns<Index, Offset> factors;
  int least_lanes;  ///< that share a row of B
  Offset* counts;
  const Offset* offsets;
  Index* columns;
  const Index* rows = nullptr;
  std::int64_t row_count = 0;

  /// Deals a row's steps to groups of lanes: visit(B's first entry, its end, lane, lanes).
  template <class Visit>
  __device__ void for_each_step(const thread_team& team, Index row, Visit visit) const {
    const std::int64_t steps = factors.steps(row);
    int lanes = smaller(least_lanes, team.size);
    while (lanes < team.size && 2 * steps * lanes <= team.size) lanes *= 2;
    const int shift = __ffs(lanes) - 1;
    for (std::int64_t step = team.rank >> shift; step < steps; step += team.size >> shift) {
      const Offset* const range = factors.b.offsets + factors.taken_row(row, step);
      visit(range[0], range[1], team.rank & (lanes - 1), lanes);
    }
  }

  template <class Visit>
  __device__ void for_each_column(Offset begin, Offset end, int lane, int lanes,
                                  Visit visit) const {
    using position = std::make_unsigned_t<Offset>;
    constexpr int in_flight = 4;
    for (position k = position(begin) + lane; k < position(end); k += in_flight * lanes) {
      Index loaded[in_flight];
#pragma unroll
      for (int i = 0; i < in_flight; ++i)
        loaded[i] = load_cached(factors.b.columns + smaller<position>(k + i * lanes, end - 1));
#pragma unroll
      for (int i = 0; i < in_flight; ++i) {
        if (k + i * lanes < position(end)) visit(loaded[i]);
      }
    }
  }
};

/// A thread for each row, where a few short steps of a tidy B would leave most of a team idle. The
/// threads' lists are interleaved, for the banks.
template <class Index, class Offset>
__global__ void __launch_bounds__(impl::cuda_tuning::small_teams_block_threads)
    list_columns_kernel(column_search<Index, Offset> search) {
  constexpr int threads = impl::cuda_tuning::small_teams_block_threads;
  if (global_thread() >= search.row_count) return;
  const Index row = search.rows[global_thread()];
  Index* const own = reinterpret_cast<Index*>(thread_team(1, false).shared(sizeof(Index)));
  const auto found = [&](int i) -> Index& {
    const int place = i * threads;
    return own[place];
  };
  int count = 0;
  const auto steps = static_cast<int>(search.factors.steps(row));
  for (int step = 0; step < steps; ++step) {
    const Offset* const range = search.factors.b.offsets + search.factors.taken_row(row, step);
    int place = 0;
    for (Offset k = range[0], end = range[1]; k < end; ++k) {
      const Index column = load_cached(search.factors.b.columns + k);
      while (place < count && found(place) < column) ++place;
      if (place < count && found(place) == column) continue;
      for (int i = count++; i > place; --i) found(i) = found(i - 1);
      found(place) = column;
    }
  }
  if (search.columns == nullptr) {
    search.counts[row] = count;
    return;
  }
  Index* const columns = search.columns + search.offsets[row];
  for (int i = 0; i < count; ++i) columns[i] = found(i);
}

template <class Integer>
using atomic_word = std::conditional_t<sizeof(Integer) == 4, unsigned, unsigned long long>;

/// A team's shared memory for rows of up to `largest` columns.
template <class Index>
struct hash_layout {
  int table_bits, largest;
  bool lists;

  KERNELS_HOST_DEVICE int slots() const { return 1 << table_bits; }
  KERNELS_HOST_DEVICE int bytes() const {
    return (slots() + (lists ? largest : 0) + 1) * int{sizeof(Index)};
  }
};

template <class Index, class Offset>
__global__ void hash_columns_kernel(column_search<Index, Offset> search, hash_layout<Index> layout,
                                    int team_size) {
  using word = atomic_word<Index>;
  constexpr word vacant = ~word{0};
  const thread_team team(team_size, team_size > warp_size);
  word* const found = reinterpret_cast<word*>(team.shared(layout.bytes()));
  word* const table = found + 1;
  word* const list = table + layout.slots();
  const bool has_row = team.index() < search.row_count;
  const Index row = has_row ? search.rows[team.index()] : 0;

  for (int i = team.rank; i < layout.slots(); i += team.size) table[i] = vacant;
  if (team.rank == 0) *found = 0;
  team.sync();
  word inserted = 0;
  if (has_row) {
    search.for_each_step(team, row, [&](Offset begin, Offset end, int lane, int lanes) {
      search.for_each_column(begin, end, lane, lanes, [&](word column) {
        const auto folded = static_cast<unsigned>(column ^ (std::uint64_t{column} >> 32));
        for (unsigned slot = folded * 0x9e3779b1U >> (32 - layout.table_bits);;
             slot = (slot + 1) & (layout.slots() - 1)) {
          const word held = atomicCAS(&table[slot], vacant, column);
          if (held == vacant) ++inserted;
          if (held == vacant || held == column) break;
        }
      });
    });
  }
  if (!layout.lists) {
    if (inserted > 0) atomicAdd(found, inserted);
    team.sync();
    if (has_row && team.rank == 0) search.counts[row] = static_cast<Offset>(*found);
    return;
  }

  team.sync();
  word held = 0;
  for (int i = team.rank; i < layout.slots(); i += team.size) held += table[i] != vacant ? 1 : 0;
  word* place = list + atomicAdd(found, held);
  for (int i = team.rank; i < layout.slots(); i += team.size) {
    if (table[i] != vacant) *place++ = table[i];
  }
  team.sync();
  const int count = static_cast<int>(*found);
  const word* const sorted = sort_in_team(team, list, table, count);
  Index* const columns = search.columns + search.offsets[row];
  for (int i = team.rank; i < count; i += team.size) columns[i] = static_cast<Index>(sorted[i]);
}

/// A block takes one row, or one of gridDim.y equal ranges of its columns, a bitmap's worth at a
/// time. With several ranges, the second pass needs the `range_counts` of the first.
template <bool Tidy, class Index, class Offset>
__global__ void __launch_bounds__(1024)
    mark_columns_kernel(column_search<Index, Offset> search, int most_words, Offset* range_counts) {
  using word = atomic_word<Index>;
  const thread_team team(static_cast<int>(blockDim.x), true);
  auto* const bitmap =
      reinterpret_cast<unsigned*>(team.shared(0) + (Tidy ? 0 : team.size * walk_bytes_per_thread));
  const Index* const b_columns = search.factors.b.columns;
  const Index row = search.rows[gridDim.x - 1 - blockIdx.x];  // the longest first
  const std::int64_t range_size = divide_up(search.factors.b.cols, gridDim.y);
  Offset* const row_counts =
      range_counts == nullptr ? nullptr : range_counts + std::int64_t{blockIdx.x} * gridDim.y;

  // Threads agree on the least of what they propose, and on the greatest by its complement.
  __shared__ word agreed;
  const auto least_of = [&](word proposal) {
    __syncthreads();
    if (team.rank == 0) agreed = ~word{0};
    __syncthreads();
    proposal = warp_min(proposal);
    if (lane_id() == 0) atomicMin(&agreed, proposal);
    __syncthreads();
    return agreed;
  };
  std::int64_t start = blockIdx.y * range_size;
  std::int64_t stop = smaller(search.factors.b.cols, start + range_size);
  // Cheaper than clearing idle words.
  if (Tidy && 2 * search.factors.steps(row) < (stop - start) / 32) {
    word lowest = ~word{0}, highest = 0;
    search.for_each_step(team, row, [&](Offset begin, Offset end, int lane, int /*lanes*/) {
      if (begin == end || lane != 0) return;
      lowest = smaller<word>(lowest, b_columns[begin]);
      highest = larger<word>(highest, b_columns[end - 1]);
    });
    start = larger<std::int64_t>(start, least_of(lowest));
    stop = smaller<std::int64_t>(stop, ~least_of(~highest) + 1);
  }

  Index* columns = nullptr;
  if (search.columns != nullptr) {
    columns = search.columns + search.offsets[row];
    for (unsigned range = 0; range < blockIdx.y; ++range) columns += row_counts[range];
  }
  Offset count = 0;
  while (start < stop) {
    const int words =
        static_cast<int>(smaller<std::int64_t>(most_words, divide_up(stop - start, 32)));
    const std::int64_t limit = smaller(stop, start + std::int64_t{32} * words);
    for (int i = team.rank; i < words; i += team.size) bitmap[i] = 0;
    __syncthreads();
    auto next = static_cast<word>(stop);
    const auto mark = [&](Index column) {
      const auto bit = static_cast<unsigned>(column - start);
      atomicOr(&bitmap[bit / 32], 1U << (bit % 32));
    };
    if constexpr (Tidy) {
      search.for_each_step(team, row, [&](Offset begin, Offset end, int lane, int lanes) {
        if (begin == end || b_columns[end - 1] < start) return;
        if (b_columns[begin] < start)
          begin += static_cast<Offset>(first_at_least(b_columns + begin, end - begin, start));
        if (b_columns[end - 1] >= limit) {
          end = b_columns[begin] >= limit ? begin
                                          : begin + static_cast<Offset>(first_at_least(
                                                        b_columns + begin, end - begin, limit));
          next = smaller<word>(next, b_columns[end]);
        }
        search.for_each_column(begin, end, lane, lanes, mark);
      });
    } else {
      // Spare threads repeat the last product, which does no harm here.
      for_each_product(team, search.factors, row, team.shared(0),
                       [&](bool /*has_product*/, std::int64_t /*step*/, std::int64_t k) {
                         const Index column = b_columns[k];
                         if (column >= limit) {
                           next = smaller<word>(next, column);
                         } else if (column >= start) {
                           mark(column);
                         }
                       });
    }
    __syncthreads();

    const int words_each = static_cast<int>(divide_up(words, team.size)) | 1;  // odd, for the banks
    const int first = smaller(words, team.rank * words_each),
              last = smaller(words, first + words_each);
    int marked = 0;
    for (int i = first; i < last; ++i) marked += __popc(bitmap[i]);
    const counts_before<int> marks = block_scan(marked);
    if (columns != nullptr) {
      Index* place = columns + count + marks.before;
      for (int i = first; i < last; ++i) {
        for (unsigned bits = bitmap[i]; bits != 0; bits &= bits - 1) {
          *place++ = static_cast<Index>(start + (32 * i + __ffs(static_cast<int>(bits)) - 1));
        }
      }
    }
    count += marks.total;
    start = limit == stop ? stop : static_cast<std::int64_t>(least_of(next));
  }
  if (columns != nullptr || team.rank != 0) return;
  if (row_counts != nullptr) row_counts[blockIdx.y] = count;
  if (search.counts != nullptr)
    atomicAdd(reinterpret_cast<atomic_word<Offset>*>(search.counts + row), count);
}

}  // namespace kernels::impl::spgemm
