// The cycle's products on the host.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <utility>

#include "core/simd.hpp"
#include "solve/amg/cycle/stored_matrix.hpp"

namespace kernels::impl::amg {

namespace host_tuning {
inline constexpr std::int64_t stretch_entries = 1024, rows_per_stretch_task = 2048;
}  // namespace host_tuning

/// The sum of the first `count` of `Width` terms, with no branch.
template <int Width, class Real>
Real masked_sum(const Real* terms, std::int64_t count) {
  using word = mask_word<Real>;
  using reals [[gnu::vector_size(16)]] = Real;
  using words [[gnu::vector_size(16)]] = word;
  constexpr int lanes = 16 / sizeof(Real);
  static constexpr auto masks = [] {
    std::array<word, std::size_t{2} * Width> ones_then_zeros{};
    std::fill_n(ones_then_zeros.begin(), Width, -1);
    return ones_then_zeros;
  }();
  reals sums{};
  for (int i = 0; i < Width; i += lanes) {
    words bits, mask;
    std::memcpy(&bits, terms + i, sizeof(bits));
    std::memcpy(&mask, masks.data() + (Width - count + i), sizeof(mask));
    sums += reinterpret_cast<reals>(bits & mask);
  }
  if constexpr (lanes == 4) return (sums[0] + sums[2]) + (sums[1] + sums[3]);
  return sums[0] + sums[1];
}

/// As `to.store` for consecutive rows, but in loops that compilers turn into SIMD.
template <class Real>
void store_rows(const row_update<Real>& to, std::int64_t first, std::int64_t count,
                Real* __restrict sums) {
  const auto each = [&](const auto* given, auto change) {
    for (std::int64_t i = 0; given != nullptr && i < count; ++i)
      change(sums[i], given[first + i], first + i);
  };
  each(to.corrections, [x = to.x](Real& sum, Real own, std::int64_t row) { sum += own * x[row]; });
  each(to.b, [](Real& sum, Real own, std::int64_t) { sum -= own; });
  for (std::int64_t i = 0; i < count; ++i) sums[i] *= -to.factor;
  each(to.weights, [](Real& sum, Real own, std::int64_t) { sum *= own; });
  each(to.base, [](Real& sum, Real own, std::int64_t) { sum += own; });
  std::copy_n(sums, count, to.result + first);
  if (to.start == nullptr) return;
  each(to.start_weights,
       [factor = to.start_factor](Real& sum, Real own, std::int64_t) { sum = sum * factor * own; });
  std::copy_n(sums, count, to.start + first);
}

/// A loop over each row would be mispredicted at most rows' ends. So it multiplies a stretch of
/// entries whatever their rows, and then sums each row's products `Width` at a time.
template <int Width, class Stored, class Real, class Index, class Offset>
void stream_rows(const block_matrix<Stored, Index, Offset> a, const row_update<Real> to,
                 std::int64_t row, std::int64_t end_row) {
  Real products[host_tuning::stretch_entries + Width] = {};
  Real sums[host_tuning::rows_per_stretch_task];
  const std::int64_t first_row = row;
  Real sum = 0;
  for (std::int64_t first = a.offsets[row]; row < end_row; first += host_tuning::stretch_entries) {
    const std::int64_t count = std::min(host_tuning::stretch_entries, a.offsets[end_row] - first);
#pragma GCC unroll 4
    for (std::int64_t k = 0; k < count; ++k)
      products[k] = as<Real>(a.values[first + k]) * to.x[a.columns[first + k]];
    for (std::int64_t k = 0; row < end_row; ++row) {
      const std::int64_t row_end = a.offsets[row + 1] - first, end = std::min(row_end, count);
      for (; end - k > Width; k += Width) sum += masked_sum<Width>(products + k, Width);
      sum += masked_sum<Width>(products + k, end - k);
      if (row_end > count) break;
      sums[row - first_row] = std::exchange(sum, 0);
      k = end;
    }
  }
  store_rows(to, first_row, end_row - first_row, sums);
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
  if constexpr (!complex_number<Work>) {
    const std::int64_t size = host_tuning::rows_per_stretch_task / lanes;
    const auto stream = a.nnz <= 7 * a.rows    ? stream_rows<8, Stored, Work, Index, Offset>
                        : a.nnz <= 13 * a.rows ? stream_rows<16, Stored, Work, Index, Offset>
                                               : stream_rows<24, Stored, Work, Index, Offset>;
    if (a.is_scalar()) {
      return run_tasks(exec, amg_name, divide_up(a.rows, size), schedule::even,
                       [&](std::int64_t task) {
                         stream(a, to, task * size, std::min(a.rows, (task + 1) * size));
                       });
    }
  }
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
