// Strength of connection. Connection (i, j) has the weight |a_ij·a_ji / (a_ii·a_jj)|, the square of
// its strength, which is symmetric and which no scaling of rows or columns changes.
#pragma once

#include <cstdint>
#include <utility>

#include "core/parallel/select.hpp"
#include "solve/amg/null_space.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl::amg {

/// The weight of each entry of a sorted matrix. A row that its diagonal dominates has no
/// connections, since smoothing deals with it. Signs mean something only beside a single smooth
/// vector.
template <class Exec, class T, class Index, class Offset>
work_array<float, Exec> connection_weights(const Exec& exec, raw_csr<T, Index, Offset> a,
                                           const T* inverse_diagonal, smooth_vector<T> smooth,
                                           bool minds_signs) {
  using real = part_t<T>;
  work_array<real, Exec> factor_table;
  real* const factors = make_room(exec, factor_table, amg_name, a.rows);
  reduce_segments(exec, amg_name, rows_of(a),
                  terms_of<real>([=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
                    return a.columns[k] == row ? 0
                                               : modulus(inverse_diagonal[row] * a.values[k]) *
                                                     modulus(smooth[a.columns[k]]);
                  }),
                  [=] KERNELS_ON_BACKEND(std::int64_t row, real others) {
                    const bool is_dominated =
                        others <= real(amg_tuning::dominated_share) * modulus(smooth[row]);
                    factors[row] = is_dominated ? 0 : modulus(inverse_diagonal[row]);
                  });
  work_array<float, Exec> table;
  float* const weights = make_room(exec, table, amg_name, a.nnz);
  for_each_entry(
      exec, amg_name, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
        const std::int64_t column = a.columns[k];
        const std::int64_t mirror = column == row ? -1 : entry_at(a, column, row);
        const auto pull = [&](std::int64_t i, std::int64_t j, T entry) {
          const bool repels = minds_signs && real_part(inverse_diagonal[i] * entry * smooth[j] *
                                                       conjugate(smooth[i])) > 0;
          return factors[i] * modulus(entry) * real(repels ? amg_tuning::repelling_share : 1);
        };
        const real weight =
            mirror < 0 ? 0 : pull(row, column, a.values[k]) * pull(column, row, a.values[mirror]);
        weights[k] = weight > 0 ? static_cast<float>(smaller(weight, real(0x1p60))) : 0;
      });
  return table;
}

/// The connections between nodes of several unknowns, whose weights add.
template <class Exec, class Index, class Offset>
struct node_graph {
  derived_pattern<Exec, Index, Offset> pattern;
  work_array<float, Exec> weights;
};

template <class Exec, class Index, class Offset>
node_graph<Exec, Index, Offset> amalgamated(const Exec& exec,
                                            raw_csr<float, Index, Offset> strengths,
                                            int block_size) {
  const std::int64_t nodes = strengths.rows / block_size;
  auto pattern = moved<built_space_on<Exec>>(
      exec, amg_name, raw_pattern<Index, Offset>(strengths), nodes, nodes,
      [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t column, std::int64_t /*k*/) {
        return entry_position{row / block_size, column / block_size};
      });
  const raw_pattern<Index, Offset> joined = pattern.raw;
  const Offset *const starts = pattern.map.starts.data(), *const items = pattern.map.sources.data();
  work_array<float, Exec> table;
  float* const weights = make_room(exec, table, amg_name, joined.nnz);
  for_each_entry(exec, amg_name, rows_of(joined),
                 [=] KERNELS_ON_BACKEND(std::int64_t node, std::int64_t k) {
                   const std::int64_t end = starts == nullptr ? k + 1 : starts[k + 1];
                   float sum = 0;
                   for (std::int64_t i = starts == nullptr ? k : starts[k]; i < end; ++i)
                     sum += strengths.values[items[i]];
                   weights[k] = joined.columns[k] == node ? 0 : sum;
                 });
  pattern.map = {};
  return {std::move(pattern), std::move(table)};
}

/// Weighted connections, and the least weight that each node takes for strong: 0 if it has none.
template <class Index, class Offset>
struct strength_graph : raw_csr<float, Index, Offset> {
  const float* least;

  KERNELS_HOST_DEVICE bool is_strong_for(std::int64_t node, std::int64_t k) const {
    return this->values[k] > 0 && this->values[k] >= least[node];
  }
  KERNELS_HOST_DEVICE bool is_connected(std::int64_t node) const { return least[node] > 0; }
};

template <class Exec, class Index, class Offset>
work_array<float, Exec> least_strong_weights(const Exec& exec,
                                             raw_csr<float, Index, Offset> strengths,
                                             double threshold) {
  const auto share = static_cast<float>(threshold * threshold);
  work_array<float, Exec> table;
  float* const least = make_room(exec, table, amg_name, strengths.rows);
  reduce_segments(
      exec, amg_name, rows_of(strengths),
      terms_of<greatest<float>>([=] KERNELS_ON_BACKEND(std::int64_t /*node*/, std::int64_t k) {
        return greatest<float>{strengths.values[k]};
      }),
      [=] KERNELS_ON_BACKEND(std::int64_t node, greatest<float> strongest) {
        least[node] = strongest.value == 0 ? 0 : larger(share * strongest.value, 0x1p-126F);
      });
  return table;
}

}  // namespace kernels::impl::amg
