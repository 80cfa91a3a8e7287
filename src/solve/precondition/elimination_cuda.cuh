// Incomplete elimination on a GPU, in one launch, in which lanes wait for the entries of U
// themselves. Its two kernels make the same updates in the same order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "solve/precondition/elimination_search_cuda.cuh"
#include "solve/precondition/elimination_table_cuda.cuh"

namespace kernels::impl::precondition {

namespace cuda_tuning {
inline constexpr int least_eliminating_lanes = 4, rows_per_longer_row = 32;
/// Levels of so many rows fill the GPU, and then idle lanes cost more than further passes.
inline constexpr std::int64_t wide_level_rows = 16384;
inline constexpr double lanes_per_update_if_wide = 0.75, lanes_per_update_if_narrow = 1.25;
}  // namespace cuda_tuning

/// The lanes that suit an average step, with half of the entries off the diagonal taken for L's.
template <class Index, class Offset>
int lanes_for_steps(raw_pattern<Index, Offset> a, const update_table& table, std::int64_t levels) {
  using namespace cuda_tuning;
  const double updates = static_cast<double>(table.updates.size()) /
                         static_cast<double>(larger<std::int64_t>((a.nnz - a.rows) / 2, 1));
  const double wanted = updates * (a.rows >= wide_level_rows * levels ? lanes_per_update_if_wide
                                                                      : lanes_per_update_if_narrow);
  int lanes = least_eliminating_lanes;
  while (lanes < warp_size && lanes < wanted) lanes *= 2;
  return lanes;
}

/// Doubles `lanes` until nearly every row can be staged or, `for_search`, has a lane for each of
/// its entries in U. Waits.
template <class Index, class Offset>
int lanes_for_rows(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> a,
                   const Offset* diagonals, int lanes, bool for_search) {
  for (; lanes < warp_size; lanes *= 2) {
    const std::int64_t longer = reduce(
        exec, label, a.rows, terms_of<std::int64_t>([=] KERNELS_ON_BACKEND(std::int64_t row) {
          const bool is_longer = for_search
                                     ? a.offsets[row + 1] - diagonals[row] - 1 > lanes
                                     : row_length(a, row) > lanes * cuda_tuning::staged_per_lane;
          return std::int64_t{is_longer ? 1 : 0};
        }));
    if (longer <= a.rows / cuda_tuning::rows_per_longer_row) break;
  }
  return lanes;
}

/// Waits.
template <class Index, class Offset>
bool has_untabled_row(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> a) {
  return find_first(exec, label, a.rows,
                    [=] KERNELS_ON_BACKEND(std::int64_t row) {
                      return row_length(a, row) > longest_tabled_row;
                    })
      .found();
}

template <class Index, class Offset>
class cuda_elimination {
 public:
  cuda_elimination(const cuda_exec& exec, const char* label, raw_pattern<Index, Offset> pattern,
                   const Offset* diagonals,
                   const triangular::row_levels<cuda_exec, Index, Offset>& levels)
      : label_(label), tickets_(exec, label, 1) {
    if (!has_untabled_row(exec, label, pattern))
      table_ = tabulate_updates(exec, label, pattern, diagonals);
    const int least_lanes = table_ ? lanes_for_steps(pattern, *table_, levels.count())
                                   : cuda_tuning::least_eliminating_lanes;
    shape_ = triangular::slice_shape::with_lanes(
        lanes_for_rows(exec, label, pattern, diagonals, least_lanes, !table_),
        cuda_tuning::staged_per_lane);
    slices_ =
        triangular::cut_slices(exec, label, pattern, copy_to<cuda_space>(exec, levels.rows.columns),
                               levels.of_row.data(), shape_, INT64_MAX);
    heralds_ = find_heralds(exec, label, pattern, diagonals, levels.of_row.data(), slices_);
  }

  template <class T>
  void run(const cuda_exec& exec, const factor_arrays<T, Index, Offset>& f) {
    const elimination_slices<Index> slices{
        slices_.rows.data(), slices_.starts.data(), heralds_.data(), slices_.count(), shape_,
        tickets_.data()};
    const launch_shape grid{divide_up(slices.count, cuda_tuning::eliminating_warps),
                            cuda_tuning::eliminating_threads};
    unpublish_all(exec, label_, f.factors, f.pattern.nnz);
    if (table_) {
      return launch(exec, label_, eliminate_by_table<T, Index, Offset>, grid, f, slices,
                    table_->raw());
    }
    unpublish_all(exec, label_, f.inverse_pivots, f.pattern.rows);
    launch(exec, label_, eliminate_by_search<T, Index, Offset>, grid, f, slices);
  }
  /// The search eliminates its longest rows where they are given.
  bool needs_copy() const { return !table_; }
  std::size_t bytes() const {
    return slices_.bytes() + bytes_of(heralds_, tickets_) + (table_ ? table_->bytes() : 0);
  }

 private:
  const char* label_;
  std::optional<update_table> table_;
  triangular::slice_shape shape_{};
  triangular::row_slices<Index> slices_;
  vector<Index, cuda_space> heralds_;
  vector<unsigned long long, cuda_space> tickets_;
};

template <class Index, class Offset>
using elimination = cuda_elimination<Index, Offset>;

}  // namespace kernels::impl::precondition
