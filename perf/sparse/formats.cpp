#include "sparse/formats.hpp"

#include <algorithm>
#include <climits>
#include <numeric>

namespace kernels::bench {
namespace {

/// Turns counts, each one place late, into offsets. False if their values would be too many.
bool accumulate(std::vector<int>& offsets, const host_matrix& a, int values_each) {
  const std::int64_t total = std::accumulate(offsets.begin(), offsets.end(), std::int64_t{0});
  if (total * values_each >= std::min<std::int64_t>(2 * a.nnz(), INT_MAX)) return false;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return true;
}

void list_blocks(const host_matrix& a, int size, int block_row, std::vector<int>& blocks) {
  blocks.clear();
  const std::int64_t row = std::int64_t{block_row} * size;
  for (int k = a.row_offsets()[row]; k < a.row_offsets()[row + size]; ++k) {
    blocks.push_back(a.column_indices()[k] / size);
  }
  std::ranges::sort(blocks);
  blocks.erase(std::unique(blocks.begin(), blocks.end()), blocks.end());
}

}  // namespace

std::optional<padded_matrix> to_sliced_ell(const host_matrix& a, int slice_rows) {
  const auto rows = static_cast<int>(a.rows());
  const auto offsets = a.row_offsets();
  padded_matrix to;
  to.offsets.resize((rows + slice_rows - 1) / slice_rows + 1);
  for (int i = 0; i < rows; ++i) {
    int& most = to.offsets[i / slice_rows + 1];
    most = std::max(most, slice_rows * (offsets[i + 1] - offsets[i]));
  }
  if (!accumulate(to.offsets, a, 1)) return {};
  to.columns.resize(to.offsets.back(), -1);
  to.values.resize(to.offsets.back());
#pragma omp parallel for
  for (int i = 0; i < rows; ++i) {
    int place = to.offsets[i / slice_rows] + i % slice_rows;
    for (int k = offsets[i]; k < offsets[i + 1]; ++k, place += slice_rows) {
      to.columns[place] = a.column_indices()[k];
      to.values[place] = a.values()[k];
    }
  }
  return to;
}

std::optional<padded_matrix> to_bsr(const host_matrix& a, int size, bool by_rows) {
  if (a.rows() % size != 0 || a.cols() % size != 0) return {};
  const auto block_rows = static_cast<int>(a.rows() / size);
  padded_matrix to;
  to.offsets.resize(block_rows + 1);
  std::vector<int> blocks;
#pragma omp parallel for schedule(dynamic, 1024) firstprivate(blocks)
  for (int i = 0; i < block_rows; ++i) {
    list_blocks(a, size, i, blocks);
    to.offsets[i + 1] = static_cast<int>(blocks.size());
  }
  if (!accumulate(to.offsets, a, size * size)) return {};
  to.columns.resize(to.offsets.back());
  to.values.resize(to.columns.size() * size * size);
#pragma omp parallel for schedule(dynamic, 1024) firstprivate(blocks)
  for (int i = 0; i < block_rows; ++i) {
    list_blocks(a, size, i, blocks);
    std::ranges::copy(blocks, to.columns.begin() + to.offsets[i]);
    for (int r = 0; r < size; ++r) {
      for (int k = a.row_offsets()[i * size + r]; k < a.row_offsets()[i * size + r + 1]; ++k) {
        const int c = a.column_indices()[k] % size;
        const auto block =
            std::ranges::lower_bound(blocks, a.column_indices()[k] / size) - blocks.begin();
        to.values[((to.offsets[i] + block) * size + (by_rows ? r : c)) * size + (by_rows ? c : r)] =
            a.values()[k];
      }
    }
  }
  return to;
}

}  // namespace kernels::bench
