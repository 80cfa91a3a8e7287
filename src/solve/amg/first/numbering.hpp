// The first level's numbering: unknowns grouped into nodes, and nodes ordered by patches. Each
// coarse level inherits the order of the one before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "solve/amg/asymmetry.hpp"
#include "solve/amg/matrix/galerkin.hpp"
#include "sparse/merge/derive.hpp"
#include "sparse/patches/finder.hpp"

namespace kernels::impl::amg {

/// How the caller numbers unknowns: x₀ y₀ z₀ x₁ y₁ z₁ …, or x₀ x₁ … y₀ y₁ ….
struct unknown_order {
  std::int64_t nodes;
  int size;
  bool is_by_component = false;

  KERNELS_HOST_DEVICE std::int64_t row_of(std::int64_t node, std::int64_t component) const {
    return is_by_component ? component * nodes + node : node * size + component;
  }
  KERNELS_HOST_DEVICE std::int64_t node_of(std::int64_t row) const {
    return is_by_component ? row % nodes : row / size;
  }
  /// The row's place if the unknowns of each node were together.
  KERNELS_HOST_DEVICE std::int64_t by_node(std::int64_t row) const {
    return is_by_component ? row % nodes * size + row / nodes : row;
  }
};

template <class Exec, class Index, class Offset>
struct first_numbering {
  /// Between nodes. Its rows are sorted, unless it `mirrors_rows`.
  derived_pattern<Exec, Index, Offset> pattern;
  /// Whether each row lists the entries of one of the caller's, in their order.
  bool mirrors_rows = false;
  bool has_duplicates = false, is_by_patches = false;
  // Each is empty if it would change nothing.
  work_array<Index, Exec> given_rows{};  ///< the caller's number for each of ours
  work_array<Index, Exec> places{};      ///< its inverse, unless `mirrors_rows`

  std::size_t bytes() const { return pattern.bytes() + bytes_of(given_rows, places); }
};

/// Joins the rows and columns that have one label. Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> grouped_pattern(const Exec& exec, raw_pattern<Index, Offset> a,
                                                     const Index* labels, std::int64_t groups) {
  const auto p = pattern_of_labels<Index, Offset>(exec, a.rows, groups, labels);
  const auto r = transpose_of(exec, p.raw);
  auto product = find_galerkin_pattern(
      exec, galerkin_patterns<Index, Offset>{r.raw, a, p.raw, INT64_MAX}, INT64_MAX);
  return product ? std::move(product->pattern) : derived_pattern<Exec, Index, Offset>{};
}

/// The cache lines of x that a stretch of entries touches, for each entry, by a sample. Waits.
template <class Exec, class Index, class Offset>
double lines_per_entry(const Exec& exec, raw_pattern<Index, Offset> a) {
  constexpr std::int64_t stretch = 128, line = 32, stretches = 256;
  if (a.nnz < stretch * stretches) return 0;
  const std::int64_t stride = a.nnz / stretches;
  return reduce(exec, amg_name, stretch * stretches,
                terms_of<sum_pair>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                  const Index* const columns = a.columns + i / stretch * stride;
                  bool is_first = true;
                  for (std::int64_t k = 0; k < i % stretch; ++k)
                    is_first = is_first && columns[k] / line != columns[i % stretch] / line;
                  return sum_pair{is_first ? 1.0 : 0.0, 1};
                }))
      .quotient();
}

template <class Index, class Exec, class Position>
work_array<Index, Exec> inverse_of(const Exec& exec, const work_array<Position, Exec>& order) {
  work_array<Index, Exec> inverse(exec, without_initializing, amg_name, order.size());
  Index* const places = inverse.data();
  const Position* const listed = order.data();
  for_each(exec, amg_name, order.size(),
           [=] KERNELS_ON_BACKEND(std::int64_t i) { places[listed[i]] = static_cast<Index>(i); });
  return inverse;
}

/// Renumbers rows and columns, and leaves each row's entries in their order. Waits.
template <class Exec, class Index, class Offset>
void mirror_rows(const Exec& exec, raw_pattern<Index, Offset> a, const Offset* order,
                 const Index* places, first_numbering<Exec, Index, Offset>& made) {
  auto starts = summed<Offset>(exec, amg_name, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return row_length(a, order[row]);
  });
  made.pattern.offsets = std::move(starts.before);
  const Offset* const offsets = made.pattern.offsets.data();
  Index* const columns = make_room(exec, made.pattern.columns, amg_name, a.nnz);
  made.pattern.raw = {a.rows, a.rows, a.nnz, offsets, columns};
  for_each_row(exec, amg_name, a.rows, lanes_for(a.rows, a.nnz, 2),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 const Offset shift = a.offsets[order[row]] - offsets[row];
                 for (std::int64_t k = std::int64_t{offsets[row]} + team.rank; k < offsets[row + 1];
                      k += team.size)
                   columns[k] = places[a.columns[k + shift]];
               });
}

/// The same order of the nodes below `own`, and then the others in their given order. Waits.
template <class Exec, class Offset>
work_array<Offset, Exec> with_ghosts_last(const Exec& exec, const work_array<Offset, Exec>& given,
                                          std::int64_t own) {
  const Offset* const order = given.data();
  const auto table = counted_indices(
      exec, amg_name,
      summed<Offset>(exec, amg_name, given.size(),
                     [=] KERNELS_ON_BACKEND(std::int64_t i) { return order[i] < own; }));
  const Offset* const places = table.data();
  return tabulated<Offset>(exec, amg_name, given.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return i < own ? std::int64_t{order[places[i]]} : i;
  });
}

/// It depends on the pattern alone. The last `ghosts` nodes stay where they are. Waits.
template <class Exec, class Index, class Offset>
first_numbering<Exec, Index, Offset> number_unknowns(const Exec& exec,
                                                     block_pattern<Index, Offset> a,
                                                     unknown_order given, std::int64_t ghosts) {
  first_numbering<Exec, Index, Offset> made{{a.blocks}};
  made.has_duplicates = !pattern_merger<built_space_on<Exec>, Index, Offset>::is_sorted_and_merged(
      exec, amg_name, a.blocks);
  made.mirrors_rows = a.size == 1 && given.size == 1 && !made.has_duplicates;
  if (given.nodes == 0) return made;
  if (!made.mirrors_rows) {
    const int unit = given.size % a.size == 0 && !given.is_by_component ? a.size : 1;
    const auto units = unit == a.size ? derived_pattern<Exec, Index, Offset>{a.blocks}
                                      : expanded(exec, amg_name, a);
    const auto nodes = tabulated<Index>(
        exec, amg_name, units.raw.rows,
        [=] KERNELS_ON_BACKEND(std::int64_t i) { return given.node_of(i * unit); });
    made.pattern = grouped_pattern(exec, units.raw, nodes.data(), given.nodes);
  }

  work_array<Offset, Exec> order_table;
  const raw_pattern<Index, Offset> nodes = made.pattern.raw;
  const std::int64_t least_rows = std::is_same_v<Exec, host_exec>
                                      ? amg_tuning::least_renumbered_rows_on_host
                                      : amg_tuning::least_renumbered_rows_on_gpu;
  if (given.nodes * given.size >= least_rows &&
      lines_per_entry(exec, nodes) > amg_tuning::scattered_lines) {
    order_table = patches::finder<built_space_on<Exec>, Index, Offset>::order(
        exec, amg_name, {nodes, amg_tuning::longest_searched_row}, amg_tuning::patch_nodes);
    if (ghosts > 0) order_table = with_ghosts_last(exec, order_table, given.nodes - ghosts);
    const auto places = inverse_of<Index>(exec, order_table);
    if (made.mirrors_rows) {
      mirror_rows(exec, nodes, order_table.data(), places.data(), made);
    } else {
      made.pattern = grouped_pattern(exec, nodes, places.data(), given.nodes);
    }
  }
  const Offset* const order = data_or_null(order_table);
  made.is_by_patches = order != nullptr;
  if (order == nullptr && !given.is_by_component) return made;
  made.given_rows = tabulated<Index>(
      exec, amg_name, given.nodes * given.size, [=] KERNELS_ON_BACKEND(std::int64_t row) {
        const std::int64_t node = row / given.size;
        return given.row_of(order == nullptr ? node : order[node], row - node * given.size);
      });
  if (!made.mirrors_rows) made.places = inverse_of<Index>(exec, made.given_rows);
  return made;
}

/// For each of the caller's nodes, its number in the first level.
template <class Exec, class Index>
work_array<Index, Exec> node_places(const Exec& exec, const Index* given_rows,
                                    unknown_order order) {
  return inverse_of<Index>(
      exec, tabulated<Index>(exec, amg_name, order.nodes, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        return order.node_of(given_rows[i * order.size]);
      }));
}

/// For mirrored rows that were renumbered: from each row's entries to the caller's.
template <class Exec, class Index, class Offset>
work_array<Offset, Exec> shifts_of(const Exec& exec, const Offset* given_offsets,
                                   const first_numbering<Exec, Index, Offset>& numbering) {
  const Offset* const offsets = numbering.pattern.raw.offsets;
  const Index* const given_rows = numbering.given_rows.data();
  return tabulated<Offset>(exec, amg_name, numbering.given_rows.size(),
                           [=] KERNELS_ON_BACKEND(std::int64_t row) {
                             return given_offsets[given_rows[row]] - offsets[row];
                           });
}

/// The caller's values in the blocks of the numbering's pattern, in double.
template <class Exec, class Given, class Index, class Offset>
work_array<wide_t<Given>, Exec> gather_blocks(const Exec& exec, raw_bsr<Given, Index, Offset> a,
                                              const first_numbering<Exec, Index, Offset>& numbering,
                                              int size) {
  const raw_pattern<Index, Offset> nodes = numbering.pattern.raw;
  work_array<wide_t<Given>, Exec> table(exec, amg_name, nodes.nnz * size * size);
  wide_t<Given>* const values = table.data();
  const Index* const places = data_or_null(numbering.places);
  // Duplicates must add in their order, so one lane takes them all.
  const int lanes = numbering.has_duplicates ? 1 : lanes_for(a.blocks.rows, a.blocks.nnz, 2);
  for_each_row(
      exec, amg_name, a.blocks.rows * a.size, lanes,
      [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t given_row) {
        const auto place_of = [&](std::int64_t i) {
          return places == nullptr ? static_cast<Index>(i) : places[i];
        };
        const auto block_row = static_cast<Index>(given_row) / a.size;
        const Index row = place_of(given_row), node = row / size;
        for (std::int64_t k = std::int64_t{a.blocks.offsets[block_row]} + team.rank;
             k < a.blocks.offsets[block_row + 1]; k += team.size) {
          KERNELS_ROLLED
          for (int j = 0; j < a.size; ++j) {
            const Index column = place_of(std::int64_t{a.blocks.columns[k]} * a.size + j);
            const std::int64_t block = entry_from(nodes, node, column / size);
            values[(block * size + row % size) * size + column % size] += converted<wide_t<Given>>(
                a.values[a.position(k, static_cast<int>(given_row - block_row * a.size), j)]);
          }
        }
      });
  return table;
}

}  // namespace kernels::impl::amg
