// The factors as kernels see them, and the steps on them that both backends share.
//
// The scaled and permuted matrix is L·S·Rᴴ. For a Hermitian one, R is L and S holds the signs of
// the pivots. For LU, S is the identity, and R is a second *side*: the upper triangle is kept as
// the lower one of the adjoint, so that the same code serves it. The diagonal block of each panel
// holds its inverse, with all exchanges of rows and columns in it.
#pragma once

#include <cstdint>

#include "core/parallel/search.hpp"
#include "solve/direct/front.hpp"

namespace kernels::impl::direct {

struct pivot_record {
  float size;
  float bound;  ///< an entry of its column beyond this makes the pivot poor
  /// Where in its panel the pivot's row and column were.
  std::uint8_t row, column;
  std::uint8_t is_zero, is_poor;
};

/// What earlier factorisations have found out about a panel.
struct panel_record {
  float noise = 0;
  bool is_perturbed = false;  ///< if its poor pivots could not be put off
};

struct pivot_rules {
  /// A pivot is zero below this, times the root of the number of columns that have gone into it.
  double noise;
  /// In a panel that is marked for it, a smaller pivot is replaced by this.
  double perturbation;
  double most_growth;
};

/// A solve takes one vector, or this many with their rows together.
inline constexpr int vectors_at_once = 4;

template <class T>
struct factor_view {
  vertex order;
  int sides, strip_bits;
  std::int64_t side_entries, side_workspace;
  const front* fronts;
  const vertex *rest_columns, *rows_in_parent, *front_of_column;
  const std::int64_t* source_starts;
  const child_row* sources;
  T *values, *workspace;
  part_t<T>* signs;
  pivot_record* records;
  panel_record* panels;  ///< by their first columns

  KERNELS_HOST_DEVICE int other(int side) const { return sides - 1 - side; }
  KERNELS_HOST_DEVICE std::int64_t slot(const front& own, vertex row) const {
    return row < own.pivots ? own.first + row : order + own.rest_start + (row - own.pivots);
  }

  KERNELS_HOST_DEVICE vertex panel_start(std::int64_t pivot) const {
    const vertex first = fronts[front_of_column[pivot]].first;
    return first + (static_cast<vertex>(pivot) - first) / panel_width * panel_width;
  }

  /// These three are indexed by the rows of the front, or of its rest, from the diagonal on.
  KERNELS_HOST_DEVICE T* pivot_column(int side, const front& own, vertex j) const {
    return values + (side * side_entries + own.columns_start + std::int64_t{j} * own.size());
  }
  KERNELS_HOST_DEVICE T* complement_column(int side, const front& own, vertex j) const {
    const std::int64_t first = j >> strip_bits << strip_bits;
    return workspace +
           (side * side_workspace + own.complement_start + strip_start(own.rest, j, strip_bits) +
            (j - first) * (own.rest - first) - first);
  }
  KERNELS_HOST_DEVICE T* column(int side, const front& own, vertex j) const {
    return j < own.pivots ? pivot_column(side, own, j)
                          : complement_column(side, own, j - own.pivots) - own.pivots;
  }
  /// From column j to the next, within the pivots or within a strip.
  KERNELS_HOST_DEVICE vertex stride(const front& own, vertex j) const {
    return j < own.pivots ? own.size() : own.rest - ((j - own.pivots) >> strip_bits << strip_bits);
  }

  /// For an entry of the permuted matrix.
  KERNELS_HOST_DEVICE void store(vertex i, vertex j, T value) const {
    const int side = i < j ? 1 : 0;
    if (side == sides) return;
    const vertex row = larger(i, j), pivot = smaller(i, j);
    const front& own = fronts[front_of_column[pivot]];
    const std::int64_t place =
        row < own.first + own.pivots
            ? row - own.first
            : own.pivots + first_at_least(rest_columns + own.rest_start, own.rest, row);
    pivot_column(side, own, pivot - own.first)[place] = conjugate_if(side == 1, value);
  }

  KERNELS_HOST_DEVICE void mark_poor(vertex pivot) const {
    records[pivot].is_poor = 1;  // whoever writes it writes the same
  }
};

/// Adds the children's Schur complements to column j, child after child.
template <class T, class Team>
KERNELS_ON_BACKEND void assemble_column(Team team, const factor_view<T>& f, int side,
                                        const front& own, vertex j) {
  constexpr int in_flight = 4;
  T* const to = f.column(side, own, j);
  const std::int64_t slot = f.slot(own, j), end = f.source_starts[slot + 1];
  if (j >= own.pivots) {
    for (vertex i = j + team.rank; i < own.size(); i += team.size) to[i] = T{};
  }
  for (std::int64_t k = f.source_starts[slot]; k < end; ++k) {
    const child_row source = f.sources[k];
    const front child = f.fronts[source.front];
    const T* const from = f.complement_column(side, child, source.row);
    const vertex* const rows = f.rows_in_parent + child.rest_start;
    team.sync();
    vertex i = source.row + team.rank;
    for (; i + (in_flight - 1) * team.size < child.rest; i += in_flight * team.size) {
      vertex places[in_flight];
      T sums[in_flight];
      for (int e = 0; e < in_flight; ++e) places[e] = rows[i + e * team.size];
      for (int e = 0; e < in_flight; ++e) sums[e] = to[places[e]] + from[i + e * team.size];
      for (int e = 0; e < in_flight; ++e) to[places[e]] = sums[e];
    }
    for (; i < child.rest; i += team.size) to[rows[i]] += from[i];
  }
}

}  // namespace kernels::impl::direct
