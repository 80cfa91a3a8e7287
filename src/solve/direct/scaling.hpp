// Scales for the rows and columns that bring the largest entry of each to about 1, so that the
// choice of pivots does not depend on the caller's units.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "core/atomic.hpp"
#include "core/parallel/row_teams.hpp"
#include "core/parallel/select.hpp"
#include "solve/direct/symbolic/threshold_pivoting.hpp"
#include "solve/krylov/row_weights.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::direct {

inline constexpr int ruiz_passes = 3;
inline constexpr std::int64_t entries_per_lane = 4;

/// 1 for an empty row, and otherwise within a range that leaves room for products.
KERNELS_HOST_DEVICE inline double scale_for(double size) {
  return size > 0 ? 1 / smaller(larger(size, 0x1p-1020), 0x1p1020) : 1;
}

/// Scales that are powers of two keep a matrix exactly singular.
KERNELS_HOST_DEVICE inline double power_scale_for(double size) {
  return std::exp2(std::floor(std::log2(scale_for(size))));
}

template <class T, class Index, class Offset>
KERNELS_HOST_DEVICE double diagonal_size(const raw_csr<T, Index, Offset>& a, std::int64_t row) {
  const std::int64_t k = entry_at(a, row, row);
  return k < 0 ? 0 : largest_part(a.values[k]);
}

template <class Exec, class T, class Index, class Offset>
first_index first_non_finite(const Exec& exec, raw_csr<T, Index, Offset> a) {
  return find_first(exec, direct_name, a.nnz,
                    [=] KERNELS_ON_BACKEND(std::int64_t k) { return !is_finite(a.values[k]); });
}

/// Calls finish(row, the greatest of size(row, column, |entry|)).
template <class Exec, class T, class Index, class Offset, class Size, class Finish>
void for_row_maxima(const Exec& exec, raw_csr<T, Index, Offset> a, Size size, Finish finish) {
  for_each_row(exec, direct_name, a.rows, lanes_for(a.rows, a.nnz, entries_per_lane),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 greatest<double> own;
                 for (std::int64_t k = std::int64_t{a.offsets[row]} + team.rank;
                      k < a.offsets[row + 1]; k += team.size)
                   own = own + greatest<double>{size(row, a.columns[k], largest_part(a.values[k]))};
                 own = team.sum(own);
                 if (team.rank == 0) finish(row, own.value);
               });
}

/// Writes the weights of krylov/row_weights.hpp. Returns whether the rows differ enough for those
/// to count. Waits.
template <class Exec, class T, class Index, class Offset>
bool weigh_rows(const Exec& exec, raw_csr<T, Index, Offset> a, double* weights) {
  for_row_maxima(
      exec, a, [] KERNELS_ON_BACKEND(std::int64_t, Index, double size) { return size; },
      [=] KERNELS_ON_BACKEND(std::int64_t i, double largest) { weights[i] = largest; });
  const krylov::size_range all =
      reduce(exec, direct_name, a.rows, krylov::size_of_entry<double>{{weights, 1}});
  for_each(exec, direct_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    weights[i] = scale_for(weights[i] > 0 ? weights[i] : all.least);
  });
  return all.exceeds(krylov::even_spread);
}

/// Entry (i, j) is multiplied by rows[i] and by columns[j].
struct raw_scales {
  double *rows, *columns;

  template <class T>
  KERNELS_HOST_DEVICE wide_t<T> scaled(T entry, std::int64_t i, std::int64_t j) const {
    return converted<wide_t<T>>(entry) * rows[i] * columns[j];
  }
};

/// Rows and then columns, from the column scales `start`, which may be null.
template <class Exec, class T, class Index, class Offset>
void scale_rows_and_columns(const Exec& exec, raw_csr<T, Index, Offset> a, const double* start,
                            raw_scales to) {
  for_row_maxima(
      exec, a,
      [=] KERNELS_ON_BACKEND(std::int64_t, Index j, double size) {
        return start == nullptr ? size : size * start[j];
      },
      [=] KERNELS_ON_BACKEND(std::int64_t i, double largest) {
        to.rows[i] = scale_for(largest);
        to.columns[i] = 0;
      });
  // Sizes order as their bits do, and an atomic maximum of integers repeats.
  for_each_entry(exec, direct_name, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
                   const double size = largest_part(a.values[k]) * to.rows[i];
                   std::int64_t bits = 0;
                   memcpy(&bits, &size, sizeof bits);
                   store_greatest(reinterpret_cast<std::int64_t*>(to.columns)[a.columns[k]], bits);
                 });
  for_each(exec, direct_name, a.rows,
           [=] KERNELS_ON_BACKEND(std::int64_t j) { to.columns[j] = scale_for(to.columns[j]); });
}

/// Ruiz's iteration, from `start` or else from the diagonal, which a definite matrix keeps. An
/// entry that is large beside the diagonal shrinks the row with the smaller diagonal entry: were
/// both shrunk, the definite block of a saddle point could sink to the level of rounding.
template <class Exec, class T, class Index, class Offset>
void scale_symmetrically(const Exec& exec, raw_csr<T, Index, Offset> a, const double* start,
                         raw_scales to) {
  if (start == nullptr) {
    double* const roots = to.rows;
    for_each(exec, direct_name, a.rows,
             [=] KERNELS_ON_BACKEND(std::int64_t i) { roots[i] = std::sqrt(diagonal_size(a, i)); });
    for_row_maxima(
        exec, a,
        [=] KERNELS_ON_BACKEND(std::int64_t i, Index j, double size) {
          if (size <= roots[i] * roots[j] || roots[j] < roots[i]) return roots[i];
          return roots[j] == roots[i] ? std::sqrt(size) : size / roots[j];
        },
        [=] KERNELS_ON_BACKEND(std::int64_t i, double largest) {
          to.columns[i] = scale_for(largest);
        });
    start = to.columns;
  }
  for (int pass = 0; pass < ruiz_passes; ++pass) {
    double* const next = pass % 2 == 0 ? to.rows : to.columns;
    for_row_maxima(
        exec, a,
        [=] KERNELS_ON_BACKEND(std::int64_t i, Index j, double size) {
          return size * start[i] * start[j];
        },
        [=] KERNELS_ON_BACKEND(std::int64_t i, double largest) {
          next[i] = scale_for(scale_for(start[i]) * (largest > 0 ? std::sqrt(largest) : 1));
        });
    start = next;
  }
  static_assert(ruiz_passes % 2 == 1);
  for_each(exec, direct_name, a.rows,
           [=] KERNELS_ON_BACKEND(std::int64_t i) { to.columns[i] = to.rows[i]; });
}

template <class T>
KERNELS_HOST_DEVICE float cost_of(T scaled_entry) {
  return static_cast<float>(larger(0.0, std::floor(-std::log2(largest_part(scaled_entry)))));
}

/// Waits.
template <class Exec, class T, class Index, class Offset>
bool has_weak_diagonal(const Exec& exec, raw_csr<T, Index, Offset> a, raw_scales scales) {
  return find_first(exec, direct_name, a.rows,
                    [=] KERNELS_ON_BACKEND(std::int64_t i) {
                      return cost_of(scales.scaled(diagonal_size(a, i), i, i)) > weak_diagonal_cost;
                    })
      .found();
}

/// Waits.
template <class Exec, class T, class Index, class Offset>
matched_diagonal matched_diagonal_of(const Exec& exec, raw_csr<T, Index, Offset> a,
                                     raw_scales scales) {
  work_array<std::int64_t, Exec> storage(exec, without_initializing, direct_name, a.nnz);
  static_assert(sizeof(graph::priced_entry) == sizeof(std::int64_t));
  auto* const entries = reinterpret_cast<graph::priced_entry*>(storage.data());
  for_each_entry(
      exec, direct_name, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
        const Index j = a.columns[k];
        const float cost = cost_of(scales.scaled(a.values[k], i, j));
        entries[k] = {static_cast<vertex>(j), i == j && cost <= weak_diagonal_cost ? 0 : cost};
      });
  const auto on_host = copy_to<host_space>(exec, std::move(storage));
  const std::vector<Offset> offsets = download(exec, direct_name, a.offsets, a.rows + 1);
  return match_diagonal({offsets.begin(), offsets.end()},
                        reinterpret_cast<const graph::priced_entry*>(on_host.data()));
}

/// `Wide` is the host's type for the entries in double. Waits.
template <class Wide, class Exec, class T, class Index, class Offset>
host_rows<Wide> scaled_on_host(const Exec& exec, raw_csr<T, Index, Offset> a, raw_scales scales) {
  work_array<Wide, Exec> values(exec, without_initializing, direct_name, a.nnz);
  auto* const scaled = reinterpret_cast<wide_t<T>*>(values.data());
  for_each_entry(exec, direct_name, rows_of(a),
                 [=] KERNELS_ON_BACKEND(std::int64_t i, std::int64_t k) {
                   scaled[k] = scales.scaled(a.values[k], i, a.columns[k]);
                 });
  const std::vector<Offset> offsets = download(exec, direct_name, a.offsets, a.rows + 1);
  const std::vector<Index> columns = download(exec, direct_name, a.columns, a.nnz);
  return {{offsets.begin(), offsets.end()},
          {columns.begin(), columns.end()},
          download(exec, direct_name, values.data(), a.nnz)};
}

/// The column scales that bring the matched entries to 1. Waits.
template <class Exec>
work_array<double, Exec> matched_scales(const Exec& exec, raw_scales scales,
                                        const graph::matching& found, bool is_hermitian) {
  std::vector<double> exponents = found.column_exponents;
  for (std::size_t j = 0; j < exponents.size() && is_hermitian; ++j)
    exponents[j] = (exponents[j] + found.row_exponents[j]) / 2;
  work_array<double, Exec> result = uploaded(exec, direct_name, exponents);
  double* const columns = result.data();
  for_each(exec, direct_name, result.size(), [=] KERNELS_ON_BACKEND(std::int64_t j) {
    constexpr double most_exponent = 500;
    columns[j] =
        scales.columns[j] * std::exp2(smaller(larger(columns[j], -most_exponent), most_exponent));
  });
  return result;
}

}  // namespace kernels::impl::direct
