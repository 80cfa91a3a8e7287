// The first coarsening of `ams` (Hiptmair and Xu, 2007). It takes edge elements to scalar fields on
// the nodes: the potentials whose gradients curl–curl annuls, and each component of a nodal vector
// field. P = [G Πx Πy Πz], and the coarse matrix keeps only the fields' own blocks. Those are like
// Laplacians, so one ordinary hierarchy goes on with all of them at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "core/atomic.hpp"
#include "solve/amg/coarsening/coarsening.hpp"
#include "solve/amg/cycle/multiply.hpp"

namespace kernels::impl::amg {

/// The two entries of a row of the discrete gradient that are not zero.
struct edge_ends {
  std::int64_t entries[2] = {-1, -1};
  int count = 0;
};

template <class Given, class Index, class Offset>
KERNELS_HOST_DEVICE edge_ends ends_of(const raw_csr<Given, Index, Offset>& gradient,
                                      std::int64_t edge) {
  edge_ends ends;
  for (std::int64_t k = gradient.offsets[edge]; k < gradient.offsets[edge + 1] && ends.count < 3;
       ++k) {
    if (gradient.values[k] == Given{}) continue;
    ends.entries[ends.count == 0 ? 0 : 1] = k;
    ++ends.count;
  }
  return ends;
}

/// Waits.
template <class Exec, class Given, class Index, class Offset>
void check_edges(const Exec& exec, raw_csr<Given, Index, Offset> gradient) {
  const first_index edge =
      find_first(exec, ams_name, gradient.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        const edge_ends ends = ends_of(gradient, row);
        if (ends.count != 2) return ends.count != 0;
        return gradient.columns[ends.entries[0]] == gradient.columns[ends.entries[1]] ||
               gradient.values[ends.entries[0]] + gradient.values[ends.entries[1]] != Given{};
      });
  if (edge.found()) {
    fail(ams_name, "row ", edge.index,
         " of the gradient (counting from 0) is not that of an edge, ",
         "which has opposite entries at its two nodes; keep the columns of boundary nodes too");
  }
}

/// P as the caller's unknowns need it, and in the first level's order.
template <class T, class Exec, class Index, class Offset>
struct edge_prolongator {
  derived_pattern<Exec, Index, Offset> pattern;
  work_array<T, Exec> values;
  std::int64_t nodes = 0;
};

/// Nodes are numbered by their first edges, so they inherit the edges' patches. Waits.
template <class Exec, class Given, class Index, class Offset>
edge_prolongator<wide_t<Given>, Exec, Index, Offset> make_edge_prolongator(
    const Exec& exec, raw_csr<Given, Index, Offset> gradient, tile<const part_t<Given>> coordinates,
    const Index* given_rows) {
  using T = wide_t<Given>;
  const std::int64_t edges = gradient.rows;
  const int fields = 1 + static_cast<int>(coordinates.cols);
  auto first_end_table = filled(exec, ams_name, gradient.cols, INT64_MAX);
  std::int64_t* const first_ends = first_end_table.data();
  const auto lengths =
      tabulated<Index>(exec, ams_name, edges, [=] KERNELS_ON_BACKEND(std::int64_t e) {
        const edge_ends ends = ends_of(gradient, given_rows == nullptr ? e : given_rows[e]);
        for (int end = 0; end < ends.count; ++end)
          store_least(first_ends[gradient.columns[ends.entries[end]]], 2 * e + end);
        return ends.count * fields;
      });
  work_array<std::int64_t, Exec> number_table(exec, ams_name, 2 * edges + 1);
  std::int64_t* const numbers = number_table.data();
  for_each(exec, ams_name, gradient.cols, [=] KERNELS_ON_BACKEND(std::int64_t node) {
    if (first_ends[node] < 2 * edges) numbers[first_ends[node]] = 1;
  });
  exclusive_scan(exec, numbers, 2 * edges + 1);
  const std::int64_t nodes = fetch<workspace_on<Exec>>(exec, ams_name, numbers + 2 * edges);
  if (nodes * fields > std::numeric_limits<Index>::max())
    fail<size_error>(ams_name, nodes, " nodes need 64-bit indices");

  edge_prolongator<T, Exec, Index, Offset> made{
      pattern_with_lengths<Index, Offset>(exec, edges, nodes * fields, lengths.data()), {}, nodes};
  const Offset* const offsets = made.pattern.raw.offsets;
  Index* const columns = made.pattern.columns.data();
  T* const values = make_room(exec, made.values, ams_name, made.pattern.raw.nnz);
  for_each(exec, ams_name, edges, [=] KERNELS_ON_BACKEND(std::int64_t e) {
    const edge_ends ends = ends_of(gradient, given_rows == nullptr ? e : given_rows[e]);
    for (int end = 0; end < ends.count; ++end) {
      const std::int64_t node = gradient.columns[ends.entries[end]];
      const std::int64_t other = gradient.columns[ends.entries[1 - end]];
      const std::int64_t number = numbers[first_ends[node]];
      const int place = number < numbers[first_ends[other]] ? 0 : 1;
      const T slope = converted<T>(gradient.values[ends.entries[end]]);
      for (int field = 0; field < fields; ++field) {
        const double share =
            field == 0 ? 1
                       : (double{coordinates(node, field - 1)} - coordinates(other, field - 1)) / 2;
        columns[offsets[e] + 2 * field + place] = static_cast<Index>(field * nodes + number);
        values[offsets[e] + 2 * field + place] = slope * share;
      }
    }
  });
  exec.fence(ams_name);
  return made;
}

/// Scales each column of P to a greatest entry of 1. A constant field then has that old entry.
template <class Exec, class T, class Index, class Offset>
void normalize_columns(const Exec& exec, raw_pattern<Index, Offset> columns, const Offset* sources,
                       T* values, T* smooth) {
  for_each_row(exec, ams_name, columns.rows,
               lanes_for(columns.rows, columns.nnz, amg_tuning::entries_per_lane),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t column) {
                 const std::int64_t first = std::int64_t{columns.offsets[column]} + team.rank;
                 const std::int64_t end = columns.offsets[column + 1];
                 greatest<double> most;
                 for (std::int64_t k = first; k < end; k += team.size)
                   most = most + greatest<double>{largest_part(values[sources[k]])};
                 most = team.sum(most);
                 const double size = most.value > 0 ? most.value : 1;
                 for (std::int64_t k = first; k < end; k += team.size) values[sources[k]] /= size;
                 if (team.rank == 0) smooth[column] = size;
               });
}

/// From the caller's edges to scaled ones, whatever the units of A. A fixed edge gets 0, so that no
/// correction moves it. Waits.
template <class Exec>
work_array<double, Exec> free_edge_scales(const Exec& exec, const row_bounds<Exec>& bounds,
                                          const double* scales) {
  const float* const natural = bounds.natural.data();
  const std::int64_t edges = bounds.natural.size();
  const double unit = greatest_of<double>(
      exec, ams_name, edges, [=] KERNELS_ON_BACKEND(std::int64_t edge) { return scales[edge]; });
  return tabulated<double>(exec, ams_name, edges, [=] KERNELS_ON_BACKEND(std::int64_t edge) {
    return is_dominated(natural[edge]) ? 0 : unit / scales[edge];
  });
}

template <class T, class Exec, class Index, class Offset>
class auxiliary_space final : public coarsening<T, Exec, Index, Offset> {
  using base = coarsening<T, Exec, Index, Offset>;

 public:
  /// Waits.
  auxiliary_space(const Exec& exec, edge_prolongator<T, Exec, Index, Offset> given)
      : given_values_(std::move(given.values)) {
    this->p = std::move(given.pattern);
    this->part_rows = given.nodes;
    this->restrict_by_adjoint(exec);
  }

  transfer_values<T, Exec> values(const Exec& exec, const typename base::system_type& system,
                                  const row_bounds<Exec>& bounds) const override {
    const auto shape = this->p_shape(1);
    const auto inverse_scales = free_edge_scales(exec, bounds, system.a.right);
    transfer_values<T, Exec> made;
    made.smooth = {{}, 1, true};
    copy_scaled(exec, block_matrix<T, Index, Offset>{shape, given_values_.data()},
                inverse_scales.data(), nullptr, make_room(exec, made.p, ams_name, shape.nnz));
    normalize_columns(exec, this->r.raw, mirror_entries(exec, this->r.raw, shape).data(),
                      made.p.data(), make_room(exec, made.smooth.vectors, ams_name, shape.cols));
    return made;
  }

  std::string name() const override { return "to the nodal spaces"; }
  std::size_t bytes() const override { return base::bytes() + bytes_of(given_values_); }

 private:
  work_array<T, Exec> given_values_;
};

}  // namespace kernels::impl::amg
