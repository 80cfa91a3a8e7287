// The sparse product on a GPU: which kernel each bin of rows gets, and with how many threads.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "sparse/spgemm/numeric_cuda.cuh"
#include "sparse/spgemm/numeric_in_place_cuda.cuh"
#include "sparse/spgemm/row_bins_cuda.cuh"
#include "sparse/spgemm/symbolic_cuda.cuh"

namespace kernels::impl::spgemm {

namespace cuda_tuning {
inline constexpr int bitmap_words = 8192;
/// Blocks that a launch over few rows of many columns is split into.
inline constexpr std::int64_t bitmap_blocks = 512;
inline constexpr int least_bitmap_row = 512;
inline constexpr int slots_per_counting_thread = 32, slots_per_sorting_thread = 16;
inline constexpr int products_per_hashing_thread = 64, products_per_thread_of_few_rows = 8;
/// For a thread to find a row's columns alone. The length is the average.
inline constexpr std::int64_t longest_narrow_step = 6, most_narrow_steps = 256;
/// For a window's sums and columns, so that any GPU has room for it.
inline constexpr std::size_t window_bytes = std::size_t{48} << 10;
inline constexpr int sums_per_thread = 16;
/// Below any window, which only blocks take.
inline constexpr int most_sums_per_warp = 1024;
}  // namespace cuda_tuning

inline int power_of_two_from(std::int64_t least, int lowest, int highest) {
  return static_cast<int>(
      std::bit_ceil(static_cast<unsigned>(std::clamp<std::int64_t>(least, lowest, highest))));
}

struct row_column_bound {
  const std::int64_t* products;
  std::int64_t cols;
  row_range batch{0, INT64_MAX};
  __device__ std::int64_t operator()(std::int64_t row) const {
    return row >= batch.first && row < batch.end ? smaller(products[row], cols) : 0;
  }
};

template <class Index, class Offset>
class cuda_product_engine {
 public:
  static constexpr std::int64_t products_per_batch = std::int64_t{1} << 31;

  cuda_product_engine(const cuda_exec& exec, const product_request<Index, Offset>& request)
      : request_(request),
        step_length_(
            divide_up(request.work.products,
                      std::max<std::int64_t>(
                          1, request.factors.a.nnz +
                                 (request.factors.adds_identity ? request.factors.a.rows : 0)))),
        // A table of twice a row's columns, and their list.
        most_hashed_(static_cast<int>(
            std::bit_floor(static_cast<std::size_t>(most_shared_bytes(exec)) / sizeof(Index) / 3))),
        window_(static_cast<int>(
            std::bit_floor(cuda_tuning::window_bytes / (request.value_bytes + sizeof(Index))))) {
    most_hashed_ = std::min(most_hashed_, 1 << (top_bin - 1));
  }

  void count(const cuda_exec& exec, const std::int64_t* products, row_range batch,
             std::int64_t /*known_entries*/, Offset* counts) {
    find_columns(exec,
                 bin_rows<Index>(exec, batch.end,
                                 row_column_bound{products, request_.factors.b.cols, batch}),
                 {request_.factors, lanes_for_columns(), counts, nullptr, nullptr});
  }

  void fill(const cuda_exec& exec, const std::int64_t* products, const raw_pattern<Index, Offset> c,
            Index* columns) {
    c_ = c;
    rows_ = bin_rows<Index>(
        exec, c.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) { return row_length(c, row); });
    find_columns(exec, rows_, {request_.factors, lanes_for_columns(), nullptr, c.offsets, columns});
    if (!request_.factors.b_is_tidy) return sum_all_in_place(exec, products);

    const std::int64_t whole_rows = rows_.first(first_windowed_bin());
    if (whole_rows < rows_.list.size()) {
      windows_ = cut_windows(exec, c, rows_.list.data() + whole_rows,
                             rows_.list.size() - whole_rows, window_);
    }
    const std::int64_t tasks = whole_rows + windows_.size();
    if (request_.keeps_positions) {
      const Index* const rows = rows_.list.data();
      first_products_ = tabulated<std::int64_t>(
          exec, "spgemm tasks", tasks + 1, [=] KERNELS_ON_BACKEND(std::int64_t task) {
            return task < whole_rows ? products[rows[task]] : 0;
          });
    }
    if (windows_.size() > 0) {
      launch(exec, "spgemm windows", survey_windows_kernel<Index, Offset>, windows_.size(),
             request_.factors, c, window_, windows_.data(),
             request_.keeps_positions ? first_products_.data() + whole_rows : nullptr);
      scattered_rows_ = take_scattered_rows(exec, c, window_, windows_.data(), windows_.size());
      by_blocks_ = {
          exec, c, scattered_rows_.data(), scattered_rows_.size(), products, request_.value_bytes,
          true};
    }
    if (!request_.keeps_positions) return;
    exclusive_scan(exec, first_products_.data(), tasks + 1);
    // Idle lanes read the position that follows a task's last.
    positions_ = {exec, "spgemm positions", request_.work.products + cuda_tuning::spare_positions};
  }

  template <class T>
  void multiply(const cuda_exec& exec, const factor_values<T>& values, T* c_values) {
    if (request_.factors.b_is_tidy) sum_in_shared_memory(exec, values, c_values);
    by_blocks_.multiply(exec, request_.factors, values, c_, c_values);
    by_warps_.multiply(exec, request_.factors, values, c_, c_values);
  }

  std::size_t bytes() const {
    return bytes_of(rows_.list, windows_, scattered_rows_, first_products_, positions_) +
           by_warps_.bytes() + by_blocks_.bytes();
  }

 private:
  int first_windowed_bin() const {
    return static_cast<int>(std::bit_width(static_cast<unsigned>(window_)));
  }
  /// Whether these rows get a thread each.
  bool are_narrow(const bin_group& rows) const {
    return !rows.are_few && rows.largest <= 1 << lowest_row_bin && request_.factors.b_is_tidy &&
           step_length_ <= cuda_tuning::longest_narrow_step &&
           request_.work.most_steps <= cuda_tuning::most_narrow_steps;
  }
  int lanes_for_columns() const { return power_of_two_from(step_length_ / 4, 1, warp_size); }

  void sum_all_in_place(const cuda_exec& exec, const std::int64_t* products) {
    rows_ = {};  // or there would be two lists at once
    rows_ = bin_rows<Index>(exec, c_.rows, row_column_bound{products, INT64_MAX});
    by_warps_ = {exec, c_, rows_.list.data(), rows_.first(top_bin), products, request_.value_bytes,
                 false};
    by_blocks_ = {
        exec, c_, rows_.rows(top_bin), rows_.count(top_bin), products, request_.value_bytes, true};
  }

  /// The first call records the positions, if they are kept.
  template <class T>
  void sum_in_shared_memory(const cuda_exec& exec, const factor_values<T>& values, T* c_values) {
    const bool searches = !has_positions_;
    const auto run = [&](std::int64_t first_task, summing_tasks<Index, Offset> tasks,
                         bool are_few) {
      if (tasks.count == 0) return;
      tasks.team_size = std::max(team_for_sums(tasks.room), are_few ? warp_size : 1);
      tasks.positions = positions_.data();
      tasks.first_products =
          tasks.positions == nullptr ? nullptr : first_products_.data() + first_task;
      const bool is_block = tasks.team_size > warp_size;
      const auto kernel =
          is_block ? summing_kernel<true, T>(searches) : summing_kernel<false, T>(searches);
      const auto bytes = static_cast<std::size_t>(
          summing_bytes<T, Index, Offset>(tasks.team_size, tasks.room, searches));
      launch_roomy(exec, "spgemm sums", kernel,
                   shape_for_teams(tasks.count, tasks.team_size, bytes), request_.factors, values,
                   c_, c_values, tasks);
    };
    run(rows_.first(first_windowed_bin()), {windows_.size(), nullptr, windows_.data(), window_},
        false);
    for (int bin = first_windowed_bin() - 1; bin >= lowest_row_bin; --bin) {
      const bin_group group = rows_.group_from(bin);
      run(group.first, {group.count, rows_.list.data() + group.first, nullptr, group.largest},
          group.are_few);
      bin = group.lowest_bin;
    }
    has_positions_ = request_.keeps_positions;
  }

  template <bool WholeBlock, class T>
  static auto summing_kernel(bool searches) {
    return searches ? sum_products_kernel<WholeBlock, true, T, Index, Offset>
                    : sum_products_kernel<WholeBlock, false, T, Index, Offset>;
  }

  /// A thread for every two entries of a step, but enough threads for the sums' shared memory. It
  /// may not depend on whether positions are kept, since it sets where long sums are cut.
  int team_for_sums(int room) const {
    const std::int64_t wanted = step_length_ / 2;
    const std::int64_t for_memory = divide_up(room, cuda_tuning::sums_per_thread);
    if (room <= cuda_tuning::most_sums_per_warp) {
      return power_of_two_from(std::max(std::min<std::int64_t>(wanted, room / 2), for_memory), 4,
                               warp_size);
    }
    return power_of_two_from(std::clamp(wanted, for_memory / 2, for_memory), 2 * warp_size,
                             cuda_tuning::largest_summing_team);
  }

  void find_columns(const cuda_exec& exec, const binned_rows<Index>& rows,
                    column_search<Index, Offset> search) const {
    const std::int64_t words = divide_up(request_.factors.b.cols, 32);
    // Bins lie one after another, so one launch takes all that get a bitmap.
    int bin = top_bin;
    while ((1 << bin) > most_hashed_ ||
           ((1 << bin) >= cuda_tuning::least_bitmap_row && words <= (2 << bin)))
      --bin;
    search.rows = rows.rows(bin + 1);
    search.row_count = rows.list.size() - rows.first(bin + 1);
    if (search.row_count > 0) mark_columns(exec, search, words);

    for (; bin >= lowest_row_bin; --bin) {
      const bin_group group = rows.group_from(bin);
      search.rows = rows.list.data() + group.first;
      search.row_count = group.count;
      if (are_narrow(group)) {
        launch(exec, "spgemm columns", list_columns_kernel<Index, Offset>,
               shape_for_teams(group.count, 1,
                               static_cast<std::size_t>(group.largest) * sizeof(Index)),
               search);
      } else {
        hash_columns(exec, search, {bin + 1, group.largest, search.columns != nullptr},
                     group.are_few);
      }
      bin = group.lowest_bin;
    }
  }

  /// The threads follow the table's size, and in the second pass, where many products may share a
  /// column, also their number.
  void hash_columns(const cuda_exec& exec, const column_search<Index, Offset>& search,
                    hash_layout<Index> layout, bool are_few) const {
    using namespace cuda_tuning;
    const std::int64_t products =
        layout.lists ? request_.work.products / request_.factors.a.rows : layout.largest;
    const std::int64_t for_products = std::min<std::int64_t>(
        products / (are_few ? products_per_thread_of_few_rows : products_per_hashing_thread),
        are_few ? 512 : 64);
    const std::int64_t for_table =
        layout.slots() / (layout.lists ? slots_per_sorting_thread : slots_per_counting_thread);
    const int team = power_of_two_from(std::max(for_products, for_table), 4, 1024);
    launch_roomy(exec, "spgemm hash", hash_columns_kernel<Index, Offset>,
                 shape_for_teams(search.row_count, team, static_cast<std::size_t>(layout.bytes())),
                 search, layout, team);
  }

  void mark_columns(const cuda_exec& exec, const column_search<Index, Offset>& search,
                    std::int64_t words) const {
    const int most_words =
        static_cast<int>(std::min<std::int64_t>(words, cuda_tuning::bitmap_words));
    const std::int64_t ranges = std::clamp<std::int64_t>(
        cuda_tuning::bitmap_blocks / search.row_count, 1, divide_up(words, most_words));
    const int threads = search.row_count * ranges <= cuda_tuning::bitmap_blocks
                            ? 1024
                            : power_of_two_from(2 * step_length_, 256, 512);
    const bool is_tidy = request_.factors.b_is_tidy;
    const auto kernel = is_tidy ? mark_columns_kernel<true, Index, Offset>
                                : mark_columns_kernel<false, Index, Offset>;
    const int bytes =
        most_words * int{sizeof(unsigned)} + (is_tidy ? 0 : threads * walk_bytes_per_thread);
    const launch_shape shape{search.row_count, threads, static_cast<std::size_t>(bytes), ranges};
    const bool counts_ranges = ranges > 1 && search.columns != nullptr;
    const temporary<Offset, cuda_exec> range_counts(exec, "spgemm",
                                                    counts_ranges ? search.row_count * ranges : 0);
    if (counts_ranges) {
      column_search<Index, Offset> counting = search;
      counting.columns = nullptr;
      launch_roomy(exec, "spgemm bitmap", kernel, shape, counting, most_words, range_counts.data());
    }
    launch_roomy(exec, "spgemm bitmap", kernel, shape, search, most_words, range_counts.data());
  }

  product_request<Index, Offset> request_;
  std::int64_t step_length_;  ///< on average
  int most_hashed_, window_;
  raw_pattern<Index, Offset> c_{};
  binned_rows<Index> rows_;
  vector<product_window, cuda_space> windows_;
  vector<Index, cuda_space> scattered_rows_;
  in_place_rows<Index, Offset> by_warps_, by_blocks_;
  vector<std::int64_t, cuda_space> first_products_;
  vector<std::uint16_t, cuda_space> positions_;
  bool has_positions_ = false;
};

template <class Index, class Offset>
using product_engine = cuda_product_engine<Index, Offset>;

}  // namespace kernels::impl::spgemm
