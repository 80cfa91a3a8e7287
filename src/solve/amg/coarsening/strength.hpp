// Strength of connection, as a byte for each entry: its share of the row's strongest.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "solve/amg/row_bounds.hpp"

namespace kernels::impl::amg {

using strength = std::uint8_t;
inline constexpr int full_strength = 255;

/// A hub's row is too long to weigh or to smooth.
template <class Index, class Offset>
std::int64_t longest_usual_row(raw_pattern<Index, Offset> a) {
  return std::max(amg_tuning::hub_entries,
                  amg_tuning::hub_over_mean * (a.nnz / larger<std::int64_t>(a.rows, 1)));
}

template <class Index, class Offset>
struct strength_graph : raw_pattern<Index, Offset> {
  const strength* of;      ///< 0 on the diagonal, and to and from a row that its diagonal dominates
  const float* strongest;  ///< of each node, in absolute terms; infinite for a hub
  int least;               ///< that is strong

  KERNELS_HOST_DEVICE bool is_strong(std::int64_t k) const { return of[k] >= least; }
  KERNELS_HOST_DEVICE bool is_connected(std::int64_t node) const { return strongest[node] > 0; }
  KERNELS_HOST_DEVICE bool is_hub(std::int64_t node) const { return !is_finite(strongest[node]); }
};

template <class Exec>
struct connection_strengths {
  work_array<strength, Exec> of;
  work_array<float, Exec> strongest;
};

/// `symmetric` is |a_ij| / √|a_ii·a_jj|, with the Frobenius norm of a block. `by_rows` is |a_ij| in
/// the units of the near-null vectors, which tells upstream from downstream, and stiff from soft.
enum class strength_measure { symmetric, by_rows };

template <class T, class Index, class Offset>
struct weigh_connections {
  scaled_matrix<T, Index, Offset> a;
  const T* diagonal;
  const T* smooth;       ///< null, unless signs mean something
  const float* factors;  ///< of each unknown; 0 if it is dominated
  bool is_by_rows;
  std::int64_t longest;
  strength* strengths;
  float* strongest;

  /// An entry of zero counts as this, since it is a weak connection rather than none.
  static constexpr float faintest = 0x1p-104F;

  KERNELS_HOST_DEVICE float row_factor(std::int64_t row) const {
    return is_by_rows && factors[row] > 0 ? 1 / factors[row] : factors[row];
  }
  KERNELS_HOST_DEVICE float weight(std::int64_t node, std::int64_t k) const {
    const std::int64_t other = a.columns[k];
    const int size = a.height;
    const T* const block = a.values_of(node) + k * size * size;
    if (size == 1) {
      const T value = *block * a.left[node] * a.right[other];
      const bool repels =
          smooth != nullptr &&
          real_part(value * smooth[other] * conjugate(smooth[node] * diagonal[node])) > 0;
      const float share = static_cast<float>(other != node) *
                          (1 - static_cast<float>(repels) * (1 - amg_tuning::repelling_share));
      return larger(static_cast<float>(modulus(value)), float{faintest}) *
             (row_factor(node) * factors[other]) * share;
    }
    double squares = 0;
    float liveliest = 0;
    KERNELS_ROLLED
    for (int i = 0; i < size && other != node; ++i) {
      const double left = a.left[node * size + i] * row_factor(node * size + i);
      KERNELS_ROLLED
      for (int j = 0; j < size; ++j) {
        liveliest = larger(liveliest, row_factor(node * size + i) * factors[other * size + j]);
        squares += detail::squared_modulus(block[i * size + j] * left *
                                           (a.right[other * size + j] * factors[other * size + j]));
      }
    }
    return larger(static_cast<float>(std::sqrt(squares)), faintest * liveliest);
  }

  template <class Team>
  KERNELS_HOST_DEVICE void operator()(Team team, std::int64_t node) const {
    constexpr int kept = Team::is_lone ? 64 : 4;
    const std::int64_t first = std::int64_t{a.offsets[node]} + team.rank, end = a.offsets[node + 1];
    float weights[kept];
    greatest<float> most;
    KERNELS_ROLLED
    for (std::int64_t k = first, i = 0; k < end; k += team.size, ++i) {
      const float own = weight(node, k);
      if (i < kept) weights[i] = own;
      most = most + greatest<float>{own};
    }
    const float top = smaller(team.sum(most).value, 0x1p100F);
    const float scale = top > 0x1p-100F ? (full_strength - 1) / top : 0;
    KERNELS_ROLLED
    for (std::int64_t k = first, i = 0; k < end; k += team.size, ++i) {
      const float share = smaller(i < kept ? weights[i] : weight(node, k), top) * scale;
      strengths[k] = static_cast<strength>(share + 0.5F + static_cast<float>(share > 0));
    }
    if (team.rank == 0)
      strongest[node] = scale == 0 ? 0 : row_length(a, node) > longest ? INFINITY : top;
  }
};

/// A row that its diagonal dominates has no connections.
template <class T, class Exec, class Index, class Offset>
connection_strengths<Exec> find_strengths(const Exec& exec,
                                          const level_system<T, Exec, Index, Offset>& system,
                                          const row_bounds<Exec>& bounds,
                                          strength_measure measure) {
  const auto a = system.a;
  const float *const natural = bounds.natural.data(), *const roots = bounds.inverse_roots.data();
  const T* const smooth =
      a.is_scalar() && system.smooth.width == 1 ? system.smooth.vectors.data() : nullptr;
  const bool is_by_rows = measure == strength_measure::by_rows;
  const double* const units = bounds.units.data();
  auto factors =
      tabulated<float>(exec, amg_name, system.rows(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
        if (is_dominated(natural[i])) return 0.0;
        return is_by_rows ? units[i] : double{roots[i]};
      });
  add_ghosts(exec, system.ghosts, a.height, factors);
  connection_strengths<Exec> made;
  for_each_row(exec, amg_name, a.rows, a.lanes,
               weigh_connections<T, Index, Offset>{
                   a, system.diagonal.data(), smooth, factors.data(), is_by_rows,
                   longest_usual_row(a), make_room(exec, made.of, amg_name, a.nnz),
                   make_room(exec, made.strongest, amg_name, a.rows)});
  exec.fence(amg_name);
  return made;
}

/// The same, but that no connection to a ghost is strong.
template <class Exec, class Index, class Offset>
work_array<strength, Exec> within_rank(const Exec& exec, strength_graph<Index, Offset> graph) {
  return tabulated<strength>(exec, amg_name, graph.nnz, [=] KERNELS_ON_BACKEND(std::int64_t k) {
    return graph.columns[k] < graph.rows ? graph.of[k] : smaller<strength>(graph.of[k], 1);
  });
}

}  // namespace kernels::impl::amg
