// The slower numeric phase of a sparse product on a GPU, which assumes nothing of B's rows and sums
// in C itself. A team walks all of a row's products and queues those for its part of the row. Its
// first warp adds them in their order, so the sums repeat to the bit.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sparse/spgemm/walk_cuda.cuh"

namespace kernels::impl::spgemm {

namespace cuda_tuning {
/// Rows are cut into about this many parts in all. Each part walks its whole row, so without such a
/// limit the time would grow quadratically.
inline constexpr std::int64_t in_place_parts = 256;
inline constexpr std::int64_t least_in_place_part = 64;
}  // namespace cuda_tuning

template <class Index>
struct in_place_tasks {
  const Index* rows;
  segments<std::int64_t> parts;  ///< of each row; without offsets, it has one
  const std::int64_t* carries_before;
  int team_size;
};

template <class T, class Index>
struct alignas(16) queued_term {
  T term;
  Index key;  ///< its column, and then its place in the part
};

template <class T, class Index>
inline constexpr int in_place_bytes_per_thread =
    sizeof(queued_term<T, Index>) + walk_bytes_per_thread;

/// In step, for one warp. Where terms share a place, the first one's lane adds them all.
template <class T, class Index>
__device__ void add_in_order(const queued_term<T, Index>* queue, int count, T* sums, T* carries) {
  for (int first = 0; first < count; first += warp_size) {
    const Index place = first + lane_id() < count ? queue[first + lane_id()].key : -1;
    unsigned peers = __match_any_sync(all_lanes, place);
    if (place >= 0 && (peers & lower_lanes()) == 0) {
      T sum = sums[place], carry = carries == nullptr ? T{} : carries[place];
      for (; peers != 0; peers &= peers - 1) {
        const T term = queue[first + __ffs(static_cast<int>(peers)) - 1].term;
        if (carries == nullptr) {
          sum += term;
        } else {
          add_compensated(sum, carry, term);
        }
      }
      sums[place] = sum;
      if (carries != nullptr) carries[place] = carry;
    }
    __syncwarp();
  }
}

template <class T, class Index, class Offset>
__global__ void __launch_bounds__(1024)
    sum_in_place_kernel(factor_patterns<Index, Offset> factors, factor_values<T> values,
                        raw_pattern<Index, Offset> c, T* c_values, T* all_carries,
                        in_place_tasks<Index> tasks) {
  const thread_team team(tasks.team_size, tasks.team_size > warp_size);
  if (team.index() >= tasks.parts.entries) return;
  auto* const queue = reinterpret_cast<queued_term<T, Index>*>(
      team.shared(team.size * in_place_bytes_per_thread<T, Index>));

  const std::int64_t* const parts_before = tasks.parts.offsets;
  const std::int64_t listed =
      parts_before == nullptr ? team.index() : tasks.parts.holding(team.index());
  const Index row = tasks.rows[listed];
  std::int64_t begin = 0, end = row_length(c, row);
  if (parts_before != nullptr) {
    const std::int64_t part = team.index() - parts_before[listed];
    const std::int64_t parts = parts_before[listed + 1] - parts_before[listed];
    begin = end * part / parts;
    end = end * (part + 1) / parts;
  }
  const std::int64_t width = end - begin;
  const Index* const columns = c.columns + c.offsets[row] + begin;
  T* const sums = c_values + c.offsets[row] + begin;
  T* const carries = tasks.carries_before[listed + 1] == tasks.carries_before[listed]
                         ? nullptr
                         : all_carries + tasks.carries_before[listed] + begin;
  for (std::int64_t i = team.rank; i < width; i += team.size) {
    sums[i] = T{};
    if (carries != nullptr) carries[i] = T{};
  }

  int queued = 0;
  const auto drain = [&] {
    team.sync();
    if (team.rank < queued) {
      Index& key = queue[team.rank].key;
      key = static_cast<Index>(first_at_least(columns, width, key));
    }
    team.sync();
    if (team.rank < warp_size) add_in_order(queue, queued, sums, carries);
    team.sync();
    queued = 0;
  };
  const Index lowest = columns[0], highest = columns[width - 1];
  for_each_product(team, factors, row, reinterpret_cast<std::byte*>(queue + team.size),
                   [&](bool has_product, std::int64_t step, std::int64_t k) {
                     const Index column = factors.b.columns[k];
                     const bool is_ours = has_product && column >= lowest && column <= highest;
                     const counts_before<int> ours = count_in_team(team, is_ours);
                     if (queued + ours.total > team.size) drain();
                     if (is_ours) {
                       queue[queued + ours.before] = {
                           values.multiple(factors, row, step) * values.of_b(k), column};
                     }
                     queued += ours.total;
                   });
  drain();
}

/// Rows of C that are summed in place, by a warp each or by blocks.
template <class Index, class Offset>
class in_place_rows {
 public:
  in_place_rows() = default;
  /// It borrows `rows`, which have entries. Waits.
  in_place_rows(const cuda_exec& exec, raw_pattern<Index, Offset> c, const Index* rows,
                std::int64_t count, const std::int64_t* products, std::size_t value_bytes,
                bool takes_blocks)
      : tasks_{rows, {count, count, nullptr}, nullptr, warp_size} {
    if (count == 0) return;
    auto carries = count_carries(exec, c, rows, count, products);
    make_room(exec, carries_, label, carries.total * static_cast<std::int64_t>(value_bytes));
    carries_before_ = std::move(carries.before);
    tasks_.carries_before = carries_before_.data();
    if (!takes_blocks) return;
    auto parts = count_parts(exec, c, rows, count, products);
    parts_before_ = std::move(parts.before);
    tasks_.parts = {count, parts.total, parts_before_.data()};
    tasks_.team_size = parts.total <= 2 * cuda_tuning::in_place_parts ? 1024 : 256;
  }

  template <class T>
  void multiply(const cuda_exec& exec, const factor_patterns<Index, Offset>& factors,
                const factor_values<T>& values, const raw_pattern<Index, Offset>& c, T* c_values) {
    if (tasks_.parts.entries == 0) return;
    const int bytes = tasks_.team_size * in_place_bytes_per_thread<T, Index>;
    launch_roomy(
        exec, label, sum_in_place_kernel<T, Index, Offset>,
        shape_for_teams(tasks_.parts.entries, tasks_.team_size, static_cast<std::size_t>(bytes)),
        factors, values, c, c_values, reinterpret_cast<T*>(carries_.data()), tasks_);
  }

  std::size_t bytes() const { return bytes_of(carries_, carries_before_, parts_before_); }

  // Public, as nvcc requires of a function with a device lambda.
  static running_sums<std::int64_t, cuda_exec> count_carries(const cuda_exec& exec,
                                                             raw_pattern<Index, Offset> c,
                                                             const Index* rows, std::int64_t count,
                                                             const std::int64_t* products) {
    return summed<std::int64_t>(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      return products[rows[i]] > most_plain_terms ? row_length(c, rows[i]) : 0;
    });
  }
  /// In proportion to each row's products.
  static running_sums<std::int64_t, cuda_exec> count_parts(const cuda_exec& exec,
                                                           raw_pattern<Index, Offset> c,
                                                           const Index* rows, std::int64_t count,
                                                           const std::int64_t* products) {
    const std::int64_t share = divide_up(
        reduce(exec, label, count, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                 return products[rows[i]];
               })),
        cuda_tuning::in_place_parts);
    return summed<std::int64_t>(exec, label, count, [=] KERNELS_ON_BACKEND(std::int64_t i) {
      return smaller(divide_up(products[rows[i]], share),
                     divide_up(row_length(c, rows[i]), cuda_tuning::least_in_place_part));
    });
  }

 private:
  static constexpr const char* label = "spgemm sums in place";

  in_place_tasks<Index> tasks_{};
  vector<std::byte, cuda_space> carries_;
  vector<std::int64_t, cuda_space> carries_before_, parts_before_;
};

}  // namespace kernels::impl::spgemm
