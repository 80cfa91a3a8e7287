// A breadth-first search by blocks that wait for each other, with the order of the serial loop.
//
// In each step, the blocks hold consecutive parts of the queue. Every vertex there bids for its
// neighbours, and after a barrier the earliest bidder has them. Bids need the order of the queue,
// but not its places. So while the parts stay small and even, a block keeps the vertices that it
// has won for its next step, and a level costs that one barrier. Otherwise they are dealt anew.
#pragma once

#include <cstdint>

#include "core/atomic.hpp"
#include "core/memory/temporary.hpp"
#include "core/parallel/grid_cuda.cuh"
#include "sparse/format/csr.hpp"

namespace kernels::impl::graph {

namespace cuda_tuning {
/// The first launch, and the edges of the widest level that it takes.
inline constexpr int narrow_blocks = 64, narrow_edges_per_thread = 2;
inline constexpr std::int64_t narrow_edges = 24576;
inline constexpr int wide_edges_per_thread = 4;
/// A part is uneven if it has this many vertices more than twice the mean.
inline constexpr int part_slack = 32;
}  // namespace cuda_tuning

/// Rises with the step, the block, and the place in the block's part. The starts are won by 0.
using bid = unsigned long long;
inline constexpr bid no_bid = ~bid{0};

/// The vertices of the queue that have yet to bid.
struct queue_range {
  std::int64_t head, tail;
};

template <class Index, class Offset>
struct search_state {
  raw_pattern<Index, Offset> graph;
  Index* queue;  ///< −1 until it is written, so that a block can wait for the places that it takes
  bid* bids;     ///< the least for each vertex
  queue_range* waiting;  ///< between launches
};

/// One block's share of the search. A thread takes up to `Each` edges of a batch.
template <int Each, class Index, class Offset>
class block_search {
  static constexpr int threads = impl::cuda_tuning::block_threads, batch = threads * Each;

  /// One thread's consecutive edges.
  struct edge_run {
    Index ends[Each];  ///< −1 for no edge, or a lost one
    int bidders[Each];
  };
  struct bid_run {
    bid least[Each];
  };
  /// Where the rows of a run's ends are.
  struct row_run {
    Offset begins[Each], ends[Each];
  };
  /// Loads whose only purpose is to fill L1, which a prefetch does not.
  struct warming_loads {
    Index firsts[Each], lasts[Each];

    /// No column is negative, but the compiler would drop a load that has no use.
    __device__ void finish() const {
#pragma unroll
      for (int i = 0; i < Each; ++i) {
        if ((firsts[i] | lasts[i]) < 0) __trap();
      }
    }
  };

 public:
  /// The block's part of the queue.
  struct shared_memory {
    Index vertices[batch];
    Offset first_edges[batch], edges_before[batch];
    std::uint64_t warp_totals[threads / warp_size];
  };

  __device__ block_search(search_state<Index, Offset> state, grid_exchange::word* board,
                          shared_memory& part)
      : state_(state),
        blocks_(board),
        part_(part),
        head_(state.waiting->head),
        tail_(state.waiting->tail),
        first_bid_(static_cast<bid>(head_ + 1) * bids_per_step + bid{blockIdx.x} * batch) {}

  /// Until the queue is empty, or more than `widest` vertices wait in it.
  __device__ void run(std::int64_t widest) {
    if (head_ == tail_ || tail_ - head_ > widest) return;
    do {
      int width = take_part();
      for (bool is_kept = false; width > 0; is_kept = true) {
        const edge_run edges = place_bids();
        // Asked for before it is known who wins, so that they arrive during the barrier.
        const row_run rows = rows_of_ends(edges);
        const bool is_uneven =
            (size_ - cuda_tuning::part_slack) * static_cast<int>(gridDim.x) > 2 * width;
        blocks_.arrive(size_, edges_ > batch || is_uneven || head_ < tail_ || width > widest);
        prefetch(rows);
        const bool deals_anew = blocks_.wait();

        const bid_run bids = load_bids(edges);
        if (is_kept) width = append_part();
        const edge_run won = only_won(edges, bids);
        if (deals_anew) {
          append_won(won);
          width = 0;
        } else {
          keep(won, rows);
        }
        first_bid_ += bids_per_step;
      }
    } while (head_ < tail_ && tail_ - head_ <= widest);
    // Every block has read the range, since it has passed a barrier.
    if (global_thread() == 0) *state_.waiting = {head_, tail_};
  }

 private:
  /// A step that bids takes a vertex or more, so a later launch can go on from the queue's head.
  static constexpr bid bids_per_step = bid{1} << 20;
  static_assert(bid{grid_exchange::most_blocks} * batch <= bids_per_step);

  /// Deals the front of the queue to the blocks, and returns how many vertices that is.
  __device__ int take_part() {
    const auto taken = static_cast<unsigned>(
        smaller<std::int64_t>(tail_ - head_, std::int64_t{gridDim.x} * threads));
    const unsigned first = taken * blockIdx.x / gridDim.x;
    size_ = static_cast<int>(taken * (blockIdx.x + 1) / gridDim.x - first);
    const bool has_vertex = static_cast<int>(threadIdx.x) < size_;
    Index queued = -1;
    while (has_vertex && queued < 0) {
      queued = load_shared(state_.queue[head_ + first + threadIdx.x]);
    }
    head_ += taken;

    const Offset begin = has_vertex ? state_.graph.offsets[queued] : 0;
    const auto edges = block_scan<Offset>(has_vertex ? row_length(state_.graph, queued) : 0);
    part_.first_edges[threadIdx.x] = begin;
    part_.edges_before[threadIdx.x] = edges.before;
    edges_ = edges.total;
    __syncthreads();
    return static_cast<int>(taken);
  }

  /// The last vertex whose edges start at or before `edge`, since rows may be empty.
  __device__ int vertex_holding(Offset edge) const {
    int owner = 0;
    for (int stride = 1 << (31 - __clz(size_)); stride > 0; stride >>= 1) {
      if (owner + stride < size_ && part_.edges_before[owner + stride] <= edge) owner += stride;
    }
    return owner;
  }

  /// Of the batch that starts with the part's edge `first`.
  __device__ edge_run load_edges(Offset first) const {
    const auto count = static_cast<int>(smaller<Offset>(batch, edges_ - first));
    const int share = static_cast<int>(static_cast<unsigned>(count + threads - 1) / threads);
    const int own = static_cast<int>(threadIdx.x) * share;
    edge_run run;
    int bidder = own < count ? vertex_holding(first + own) : 0;
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      run.ends[i] = -1;
      if (i < share && own + i < count) {
        const Offset edge = first + own + i;
        while (i > 0 && bidder + 1 < size_ && part_.edges_before[bidder + 1] <= edge) ++bidder;
        run.ends[i] = load_cached(state_.graph.columns + part_.first_edges[bidder] +
                                  (edge - part_.edges_before[bidder]));
      }
      run.bidders[i] = bidder;
    }
    return run;
  }

  /// Returns the edges of the last batch.
  __device__ edge_run place_bids() const {
    for (Offset first = 0;; first += batch) {
      const edge_run run = load_edges(first);
#pragma unroll
      for (int i = 0; i < Each; ++i) {
        if (run.ends[i] >= 0) atomicMin(state_.bids + run.ends[i], first_bid_ + run.bidders[i]);
      }
      if (edges_ - first <= batch) return run;
    }
  }

  /// Empty rows if the block has too many edges to keep what it wins.
  __device__ row_run rows_of_ends(const edge_run& run) const {
    row_run rows;
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      const bool is_wanted = run.ends[i] >= 0 && edges_ <= batch;
      rows.begins[i] = is_wanted ? load_cached(state_.graph.offsets + run.ends[i]) : 0;
      rows.ends[i] = is_wanted ? load_cached(state_.graph.offsets + run.ends[i] + 1) : 0;
    }
    return rows;
  }

  __device__ void prefetch(const row_run& rows) const {
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      if (rows.begins[i] == rows.ends[i]) continue;
      prefetch_to_l2(state_.graph.columns + rows.begins[i]);
      prefetch_to_l2(state_.graph.columns + rows.ends[i] - 1);
    }
  }

  __device__ bid_run load_bids(const edge_run& run) const {
    bid_run bids;
#pragma unroll
    for (int i = 0; i < Each; ++i)
      bids.least[i] = run.ends[i] < 0 ? 0 : load_shared(state_.bids[run.ends[i]]);
    return bids;
  }

  __device__ edge_run only_won(edge_run run, const bid_run& bids) const {
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      if (bids.least[i] != first_bid_ + run.bidders[i]) run.ends[i] = -1;
    }
    return run;
  }

  __device__ edge_run won_in_batch(Offset first) const {
    const edge_run run = load_edges(first);
    return only_won(run, load_bids(run));
  }

  __device__ static int count_of(const edge_run& run) {
    int count = 0;
#pragma unroll
    for (const Index end : run.ends) count += end >= 0 ? 1 : 0;
    return count;
  }

  /// Kept vertices learn their places at the barrier of their own step. Returns how many all blocks
  /// have.
  __device__ int append_part() {
    const counts_before<int> sizes = blocks_.sums<int>();
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      const int place = i * threads + static_cast<int>(threadIdx.x);
      if (place < size_) state_.queue[tail_ + sizes.before + place] = part_.vertices[place];
    }
    head_ = tail_ += sizes.total;
    return sizes.total;
  }

  /// The next step's columns then arrive during the scan.
  __device__ warming_loads warm_columns(const edge_run& won, const row_run& rows) const {
    warming_loads loads;
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      const bool is_wanted = won.ends[i] >= 0 && rows.begins[i] < rows.ends[i];
      loads.firsts[i] = is_wanted ? load_cached(state_.graph.columns + rows.begins[i]) : 0;
      loads.lasts[i] = is_wanted ? load_cached(state_.graph.columns + rows.ends[i] - 1) : 0;
    }
    return loads;
  }

  /// Makes the vertices that one batch has won the block's part. One scan sums them and their
  /// edges. It is on every level's critical path, and so spares the second half of `block_scan`.
  __device__ void keep(const edge_run& won, const row_run& rows) {
    constexpr std::uint64_t edge = std::uint64_t{2} * batch;
    const warming_loads columns = warm_columns(won, rows);
    std::uint64_t weights[Each], own = 0;
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      weights[i] = won.ends[i] < 0 ? 0 : 1 + (rows.ends[i] - rows.begins[i]) * edge;
      own += weights[i];
    }
    std::uint64_t before = warp_scan(own).before, total = 0;
    const unsigned warp = threadIdx.x / warp_size;
    if (lane_id() == warp_size - 1) part_.warp_totals[warp] = before + own;
    __syncthreads();
#pragma unroll
    for (unsigned other = 0; other < threads / warp_size; ++other) {
      before += other < warp ? part_.warp_totals[other] : 0;
      total += part_.warp_totals[other];
    }
#pragma unroll
    for (int i = 0; i < Each; ++i) {
      if (won.ends[i] < 0) continue;
      part_.vertices[before % edge] = won.ends[i];
      part_.first_edges[before % edge] = rows.begins[i];
      part_.edges_before[before % edge] = static_cast<Offset>(before / edge);
      before += weights[i];
    }
    size_ = static_cast<int>(total % edge);
    edges_ = static_cast<Offset>(total / edge);
    __syncthreads();
    columns.finish();
  }

  /// `last` is what the last batch has won. Earlier batches are loaded to count, and again to
  /// write.
  __device__ void append_won(const edge_run& last) {
    const Offset last_first = edges_ == 0 ? 0 : (edges_ - 1) / batch * batch;
    Index own = count_of(last);
    for (Offset first = 0; first < last_first; first += batch) own += count_of(won_in_batch(first));
    const counts_before<Index> in_block = block_scan(own);
    blocks_.arrive(in_block.total);
    blocks_.wait();
    const counts_before<Index> in_grid = blocks_.sums<Index>();

    Index* next = state_.queue + tail_ + in_grid.before;
    for (Offset first = 0;; first += batch) {
      const edge_run won = first == last_first ? last : won_in_batch(first);
      const counts_before<Index> in_batch =
          last_first == 0 ? in_block : block_scan<Index>(count_of(won));
      Index* place = next + in_batch.before;
#pragma unroll
      for (const Index reached : won.ends) {
        if (reached >= 0) store_shared(*place++, reached);
      }
      next += in_batch.total;
      if (first == last_first) break;
    }
    tail_ += in_grid.total;
  }

  search_state<Index, Offset> state_;
  grid_exchange blocks_;
  shared_memory& part_;
  std::int64_t head_, tail_;
  bid first_bid_;
  int size_ = 0;      ///< the part's vertices
  Offset edges_ = 0;  ///< and their edges
};

template <int Each, class Index, class Offset>
__global__ void __launch_bounds__(impl::cuda_tuning::block_threads)
    breadth_first_kernel(search_state<Index, Offset> state, grid_exchange::word* board,
                         std::int64_t widest) {
  using search = block_search<Each, Index, Offset>;
  __shared__ typename search::shared_memory part;
  search(state, board, part).run(widest);
}

/// A barrier among few blocks is quicker, so those go first, for as long as the levels are narrow.
template <class Index, class Offset>
void continue_search(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> graph,
                     Index* queue, std::int64_t queued) {
  constexpr int board_words = 2 * grid_exchange::words;
  const temporary<bid, cuda_exec> words(exec, label, board_words + graph.rows);
  const temporary<queue_range, cuda_exec> waiting(exec, label, 1);
  grid_exchange::word* const boards = words.data();
  const search_state<Index, Offset> state{graph, queue, boards + board_words, waiting.data()};
  for_each(exec, label, board_words + graph.rows,
           [=] KERNELS_ON_BACKEND(std::int64_t i) { boards[i] = i < board_words ? 0 : no_bid; });
  for_each(exec, label, queued, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    state.bids[queue[i]] = 0;
    if (i == 0) *state.waiting = {0, queued};
  });
  const std::int64_t widest = cuda_tuning::narrow_edges * graph.rows / (graph.nnz + 1);
  launch_together(exec, label,
                  breadth_first_kernel<cuda_tuning::narrow_edges_per_thread, Index, Offset>,
                  cuda_tuning::narrow_blocks, state, boards, widest);
  launch_together(exec, label,
                  breadth_first_kernel<cuda_tuning::wide_edges_per_thread, Index, Offset>,
                  grid_exchange::most_blocks, state, boards + grid_exchange::words, INT64_MAX);
}

}  // namespace kernels::impl::graph
