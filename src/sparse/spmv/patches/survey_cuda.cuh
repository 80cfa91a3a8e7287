// Whether patches are worth looking for, and in which shape, from a sample of the entries.
#pragma once

#include <cstdint>
#include <optional>

#include "core/parallel/launch.hpp"
#include "sparse/spmv/patches/format_cuda.cuh"
#include "sparse/spmv/slices/column_use_cuda.cuh"

namespace kernels::impl::spmv {

namespace cuda_tuning {
/// Fewer entries make too few patches to fill a large GPU.
inline constexpr std::int64_t fewest_patched_entries = std::int64_t{1} << 22;
inline constexpr int survey_samples = 2048;
/// Slices are as fast where so many entries have another diagonally below them.
inline constexpr int most_diagonal_percent = 75;
inline constexpr int most_hub_percent = 25;
/// Without so many diagonal entries, a square matrix may number its rows and columns apart.
inline constexpr int fewest_diagonal_rows_percent = 50;
/// In a mesh, two neighbours of a node often have another in common. In a random graph they do not.
inline constexpr int fewest_cyclic_percent = 20;
}  // namespace cuda_tuning

struct survey_counts {
  int in_hubs = 0, on_diagonals = 0, cyclic = 0, with_diagonal = 0;
  float groups[cuda_tuning::longest_patch_run] = {};  ///< for each entry, by run

  KERNELS_HOST_DEVICE survey_counts operator+(const survey_counts& other) const {
    return {
        in_hubs + other.in_hubs,
        on_diagonals + other.on_diagonals,
        cyclic + other.cyclic,
        with_diagonal + other.with_diagonal,
        {groups[0] + other.groups[0], groups[1] + other.groups[1], groups[2] + other.groups[2]}};
  }
};

template <class Index, class Offset>
struct survey_entry {
  raw_pattern<Index, Offset> a;

  KERNELS_HOST_DEVICE bool is_hub(std::int64_t row) const {
    return row_length(a, row) > cuda_tuning::longest_patch_row;
  }
  KERNELS_HOST_DEVICE bool has(std::int64_t row, std::int64_t column) const {
    bool found = false;
    for (Offset k = a.offsets[row]; k < a.offsets[row + 1]; ++k) found |= a.columns[k] == column;
    return found;
  }
  KERNELS_HOST_DEVICE bool meet_beside(std::int64_t row, std::int64_t one,
                                       std::int64_t other) const {
    if (one == other || is_hub(one) || is_hub(other)) return false;
    for (Offset k = a.offsets[one]; k < a.offsets[one + 1]; ++k) {
      const Index column = a.columns[k];
      if (column != row && column != one && column != other && has(other, column)) return true;
    }
    return false;
  }

  /// One lane of each warp works, so that the samples spread over the GPU.
  KERNELS_HOST_DEVICE survey_counts operator()(std::int64_t thread) const {
    if (thread % warp_size != 0) return {};
    const std::int64_t k = sampled_entry(thread / warp_size, cuda_tuning::survey_samples, a.nnz);
    const std::int64_t row = rows_of(a).holding(k), length = row_length(a, row);
    if (is_hub(row)) return {.in_hubs = 1};
    survey_counts found;
    found.on_diagonals =
        row + 1 < a.rows && !is_hub(row + 1) && has(row + 1, a.columns[k] + std::int64_t{1});
    if (a.rows == a.cols) {
      const std::int64_t other = a.offsets[row] + (k - a.offsets[row] + length / 3 + 1) % length;
      found.with_diagonal = has(row, row);
      found.cyclic = meet_beside(row, a.columns[k], a.columns[other]);
    }
    for (int run = 1; run <= cuda_tuning::longest_patch_run; ++run)
      found.groups[run - 1] = static_cast<float>(count_groups(a, row, run)) / length;
    return found;
  }
};

struct patch_shape {
  int run;
  bool is_bipartite;  ///< row i and column i are not one node
};

/// Waits.
template <class Index, class Offset>
std::optional<patch_shape> survey_for_patches(const cuda_exec& exec,
                                              const raw_pattern<Index, Offset>& a,
                                              int value_bytes) {
  using namespace cuda_tuning;
  if (a.nnz < fewest_patched_entries) return {};
  const survey_counts found =
      reduce(exec, "spmv_plan", survey_samples * warp_size, survey_entry<Index, Offset>{a});
  const auto percent = [](int count) { return 100 * count / survey_samples; };
  if (percent(found.in_hubs) > most_hub_percent ||
      percent(found.on_diagonals) > most_diagonal_percent)
    return {};
  patch_shape shape{1, percent(found.with_diagonal) < fewest_diagonal_rows_percent};
  if (!shape.is_bipartite && percent(found.cyclic) < fewest_cyclic_percent) return {};

  const auto bytes = [&](int run) {
    return found.groups[run - 1] * static_cast<float>(run * value_bytes + 2);
  };
  for (int run = 2; run <= longest_patch_run; ++run) {
    if (a.cols % run == 0 && bytes(run) < bytes(shape.run)) shape.run = run;
  }
  return shape;
}

}  // namespace kernels::impl::spmv
