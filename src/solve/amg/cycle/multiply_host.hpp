// The cycle's products on the host.
#pragma once

#include <algorithm>
#include <cstdint>

#include "solve/amg/cycle/stored_matrix.hpp"

namespace kernels::impl::amg {

/// Two sums hide an addition's latency.
template <class Stored, class Work, class Index, class Offset>
void multiply_scalar_row(const block_matrix<Stored, Index, Offset>& a, const row_update<Work>& to,
                         std::int64_t row) {
  const std::int64_t end = a.offsets[row + 1];
  std::int64_t k = a.offsets[row];
  Work even{}, odd{};
  for (; k + 1 < end; k += 2) {
    even += as<Work>(a.values[k]) * to.x[a.columns[k]];
    odd += as<Work>(a.values[k + 1]) * to.x[a.columns[k + 1]];
  }
  if (k < end) even += as<Work>(a.values[k]) * to.x[a.columns[k]];
  to.store(row, row, even + odd);
}

/// Each entry of a block has a sum of its own, which compilers turn into SIMD.
template <int Height, int Width, class Stored, class Work, class Index, class Offset>
void multiply_block_row(const block_matrix<Stored, Index, Offset>& a, const row_update<Work>& to,
                        std::int64_t node) {
  Work sums[Height][Width] = {};
  for (std::int64_t k = a.offsets[node]; k < a.offsets[node + 1]; ++k) {
    const Work* const x = to.x + std::int64_t{a.columns[k]} * Width;
    for (int i = 0; i < Height; ++i) {
      for (int j = 0; j < Width; ++j)
        sums[i][j] += as<Work>(a.values[(k * Height + i) * Width + j]) * x[j];
    }
  }
  for (int i = 0; i < Height; ++i) {
    Work sum{};
    for (const Work part : sums[i]) sum += part;
    to.store(node * Height + i, node * Height + i, sum);
  }
}

template <int Columns, class Stored, class Work, class Index, class Offset>
void multiply_any_row(const block_matrix<Stored, Index, Offset>& a, const row_update<Work>& to,
                      std::int64_t node) {
  for (int i = 0; i < a.height; ++i) {
    for (int first = 0; first < to.columns; first += Columns) {
      Work sums[Columns] = {};
      for (std::int64_t k = a.offsets[node]; k < a.offsets[node + 1]; ++k) {
        const Work* const x = to.x + std::int64_t{a.columns[k]} * a.width * to.columns + first;
        for (int j = 0; j < a.width; ++j) {
          const Work value = as<Work>(a.values[(k * a.height + i) * a.width + j]);
          for (int c = 0; c < Columns; ++c) sums[c] += value * x[j * to.columns + c];
        }
      }
      const std::int64_t row = node * a.height + i;
      for (int c = 0; c < Columns; ++c) to.store(row, row * to.columns + first + c, sums[c]);
    }
  }
}

template <class Stored, class Work, class Index, class Offset>
void multiply_rows(const host_exec& exec, const block_matrix<Stored, Index, Offset>& a,
                   const work_array<Index, host_exec>& /*long_rows*/, const row_update<Work>& to) {
  const int lanes = lanes_for(a.rows, a.scalar_entries(), amg_tuning::entries_per_lane);
  const auto each_node = [&](const auto& multiply) {
    for_each_row(exec, amg_name, a.rows, lanes,
                 [a, to, multiply](host_team, std::int64_t node) { multiply(a, to, node); });
  };
  if (to.columns > 1)
    return each_node([](const auto&... all) { multiply_any_row<columns_at_once>(all...); });
  if (a.is_scalar()) return each_node([](const auto&... all) { multiply_scalar_row(all...); });
  if constexpr (std::is_same_v<Stored, float>) {  // elasticity
    if (a.height == 3 && a.width == 3)
      return each_node([](const auto&... all) { multiply_block_row<3, 3>(all...); });
    if (a.height == 3 && a.width == 6)
      return each_node([](const auto&... all) { multiply_block_row<3, 6>(all...); });
    if (a.height == 6 && a.width == 3)
      return each_node([](const auto&... all) { multiply_block_row<6, 3>(all...); });
    if (a.height == 6 && a.width == 6)
      return each_node([](const auto&... all) { multiply_block_row<6, 6>(all...); });
  }
  each_node([](const auto&... all) { multiply_any_row<1>(all...); });
}

}  // namespace kernels::impl::amg
