// Multigrid's matrices as the set-up sees them: patterns of nodes, with a dense block at each
// entry.
#pragma once

#include <cstdint>

#include "core/parallel/row_teams.hpp"
#include "core/parallel/select.hpp"
#include "solve/amg/settings.hpp"
#include "sparse/merge/merge.hpp"

namespace kernels::impl::amg {

template <class Array>
auto* data_or_null(Array& array) {
  return array.size() == 0 ? nullptr : array.data();
}

/// Each block is row-major.
template <class Index, class Offset>
struct block_shape : raw_pattern<Index, Offset> {
  int height = 1, width = 1;

  KERNELS_HOST_DEVICE int area() const { return height * width; }
  KERNELS_HOST_DEVICE bool is_scalar() const { return area() == 1; }
  KERNELS_HOST_DEVICE std::int64_t scalar_rows() const { return this->rows * height; }
  std::int64_t scalar_entries() const { return this->nnz * area(); }
};

template <class T, class Index, class Offset>
struct block_matrix : block_shape<Index, Offset> {
  const T* values;
};

/// R, with values of its own or, if it has sources, with those of P = Rᴴ.
template <class T, class Index, class Offset>
struct restriction_matrix : block_matrix<T, Index, Offset> {
  const Offset* sources;

  /// The sizes are those of a block, and may be constants.
  template <class Coarse, class Fine>
  KERNELS_HOST_DEVICE T at(std::int64_t k, int i, int j, Coarse coarse, Fine fine) const {
    if (sources == nullptr) return this->values[(k * coarse + i) * fine + j];
    return conjugate(this->values[(std::int64_t{sources[k]} * fine + j) * coarse + i]);
  }
};

/// A level's matrix, with its rows and columns scaled so that its diagonal is about 1. The factors
/// are applied as it is read, since the first level's values are the caller's.
template <class T, class Index, class Offset>
struct scaled_matrix : block_matrix<T, Index, Offset> {
  const Offset* shifts;  ///< unless null, from a node's entries to where their values lie
  const double *left, *right;
  int lanes;  ///< that suit its rows

  /// To be indexed by a node's entries.
  KERNELS_HOST_DEVICE const T* values_of(std::int64_t node) const {
    return shifts == nullptr ? this->values : this->values + shifts[node];
  }
  KERNELS_HOST_DEVICE std::int64_t node_of(std::int64_t row) const {
    return this->height == 1 ? row : row / this->height;
  }

  /// Calls visit(column, value) for the team's share of a scalar row, as it is stored.
  template <class Team, class Visit>
  KERNELS_HOST_DEVICE void walk_unscaled(Team team, std::int64_t row, const Visit& visit) const {
    const int size = this->height;
    const std::int64_t node = node_of(row), end = this->offsets[node + 1];
    const T* const own = values_of(node) + (row - node * size) * size;
    if constexpr (Team::is_lone) {
      if (size == 1) {
        for (std::int64_t k = this->offsets[node]; k < end; ++k) visit(this->columns[k], own[k]);
        return;
      }
    }
    KERNELS_ROLLED
    for (std::int64_t k = this->offsets[node] + team.rank; k < end; k += team.size) {
      const std::int64_t first = std::int64_t{this->columns[k]} * size;
      KERNELS_ROLLED
      for (int j = 0; j < size; ++j) visit(first + j, own[k * size * size + j]);
    }
  }
  template <class Team, class Visit>
  KERNELS_HOST_DEVICE void walk(Team team, std::int64_t row, const Visit& visit) const {
    const double factor = left[row];
    walk_unscaled(team, row, [&](std::int64_t column, T value) {
      visit(column, value * factor * right[column]);
    });
  }

  /// An entry as it is stored, or zero. It reads the whole row.
  KERNELS_HOST_DEVICE T unscaled_entry(std::int64_t row, std::int64_t column) const {
    const int size = this->height;
    const std::int64_t node = node_of(row), other = node_of(column);
    for (std::int64_t k = this->offsets[node]; k < this->offsets[node + 1]; ++k) {
      if (this->columns[k] == other)
        return values_of(node)[(k * size + row - node * size) * size + column - other * size];
    }
    return {};
  }
};

/// The first rows of a pattern. Waits.
template <class Exec, class Index, class Offset>
raw_pattern<Index, Offset> leading_rows(const Exec& exec, raw_pattern<Index, Offset> a,
                                        std::int64_t rows) {
  return {rows, a.cols, fetch<workspace_on<Exec>>(exec, amg_name, a.offsets + rows), a.offsets,
          a.columns};
}

/// dividends[i] / divisors[i], where null dividends are 1.
template <class Exec>
work_array<double, Exec> quotients(const Exec& exec, std::int64_t n, const double* dividends,
                                   const double* divisors) {
  return tabulated<double>(exec, amg_name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return (dividends == nullptr ? 1 : dividends[i]) / divisors[i];
  });
}

/// Waits.
template <class Exec, class Index, class Offset>
std::int64_t longest_row(const Exec& exec, raw_pattern<Index, Offset> a) {
  return static_cast<std::int64_t>(
      greatest_of<double>(exec, amg_name, a.rows,
                          [=] KERNELS_ON_BACKEND(std::int64_t row) { return row_length(a, row); }));
}

/// Waits.
template <class Exec, class Index, class Offset>
int lanes_for_rows(const Exec& exec, raw_pattern<Index, Offset> a) {
  if (longest_row(exec, a) > amg_tuning::longest_shared_row) return most_row_lanes;
  return lanes_for(a.rows, a.nnz, amg_tuning::entries_per_lane);
}

/// Makes the offsets from the rows' lengths, and room for the columns. Waits.
template <class Index, class Offset, class Exec>
derived_pattern<Exec, Index, Offset> pattern_with_lengths(const Exec& exec, std::int64_t rows,
                                                          std::int64_t cols, const Index* lengths) {
  const auto sums = summed<std::int64_t>(
      exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) { return lengths[row]; });
  check_item_count<Offset>(amg_name, sums.total);
  const std::int64_t* const before = sums.before.data();
  derived_pattern<Exec, Index, Offset> made;
  made.offsets = tabulated<Offset>(
      exec, amg_name, rows + 1, [=] KERNELS_ON_BACKEND(std::int64_t row) { return before[row]; });
  made.raw = {rows, cols, sums.total, made.offsets.data(),
              make_room(exec, made.columns, amg_name, sums.total)};
  return made;
}

/// A few distinct columns for each row, in any order.
template <class Index>
struct column_slots {
  Index *columns, *lengths;
  std::int64_t rows;

  KERNELS_HOST_DEVICE Index& at(std::int64_t row, int slot) const {
    return columns[slot * rows + row];
  }
};

template <class Exec, class Index, class Offset>
class chosen_columns {
 public:
  chosen_columns(const Exec& exec, std::int64_t rows, int most)
      : memory_(exec, without_initializing, amg_name, rows * (most + 1)),
        slots_{memory_.data() + rows, memory_.data(), rows} {}

  column_slots<Index> slots() const { return slots_; }

  /// With sorted rows. Waits.
  derived_pattern<Exec, Index, Offset> pattern(const Exec& exec, std::int64_t cols) const {
    const column_slots<Index> from = slots_;
    auto made = pattern_with_lengths<Index, Offset>(exec, from.rows, cols, from.lengths);
    const Offset* const offsets = made.raw.offsets;
    Index* const columns = made.columns.data();
    for_each(exec, amg_name, from.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
      const auto length = static_cast<int>(from.lengths[row]);
      KERNELS_ROLLED
      for (int slot = 0; slot < length; ++slot) {
        int place = 0;
        KERNELS_ROLLED
        for (int other = 0; other < length; ++other)
          place += from.at(row, other) < from.at(row, slot) ? 1 : 0;
        columns[offsets[row] + place] = from.at(row, slot);
      }
    });
    return made;
  }

 private:
  work_array<Index, Exec> memory_;
  column_slots<Index> slots_;
};

/// Row i has the one column labels[i], or none if that is negative. Waits.
template <class Index, class Offset, class Exec>
derived_pattern<Exec, Index, Offset> pattern_of_labels(const Exec& exec, std::int64_t rows,
                                                       std::int64_t cols, const Index* labels) {
  const chosen_columns<Exec, Index, Offset> chosen(exec, rows, 1);
  const column_slots<Index> slots = chosen.slots();
  for_each(exec, amg_name, rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    slots.at(row, 0) = labels[row];
    slots.lengths[row] = labels[row] < 0 ? 0 : 1;
  });
  return chosen.pattern(exec, cols);
}

/// Of sorted rows. Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> transpose_of(const Exec& exec, raw_pattern<Index, Offset> a) {
  auto made = pattern_merger<built_space_on<Exec>, Index, Offset>::oriented(
      exec, amg_name, a, true, row_order::sorted_and_merged);
  exec.fence(amg_name);
  made.map = {};
  return made;
}

/// For each entry of R = Pᴴ, that of P. A search costs less than keeping these would.
template <class Exec, class Index, class Offset>
work_array<Offset, Exec> mirror_entries(const Exec& exec, raw_pattern<Index, Offset> r,
                                        raw_pattern<Index, Offset> p) {
  work_array<Offset, Exec> table;
  Offset* const sources = make_room(exec, table, amg_name, r.nnz);
  for_each_row(exec, amg_name, r.rows, lanes_for(r.rows, r.nnz, 2),
               [=] KERNELS_ON_BACKEND(row_team<Exec> team, std::int64_t row) {
                 for (std::int64_t k = std::int64_t{r.offsets[row]} + team.rank;
                      k < r.offsets[row + 1]; k += team.size) {
                   const Index* const columns = p.columns + p.offsets[r.columns[k]];
                   const auto length = static_cast<int>(row_length(p, r.columns[k]));
                   int place = 0;
                   KERNELS_ROLLED
                   for (int i = 0; i < length; ++i) place += columns[i] < row ? 1 : 0;
                   sources[k] = p.offsets[r.columns[k]] + place;
                 }
               });
  return table;
}

/// Block k of `to` becomes the transpose of block sources[k] of `from`, which has that `shape`.
template <class Exec, class T, class Index, class Offset>
void transpose_blocks(const Exec& exec, block_shape<Index, Offset> shape, const T* from,
                      const Offset* sources, bool conjugates, T* to) {
  const int height = shape.height, width = shape.width, area = shape.area();
  for_each(exec, amg_name, shape.scalar_entries(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const std::int64_t k = area == 1 ? i : i / area;
    const auto within = static_cast<int>(i - k * area);
    const int mirrored = within % height * width + within / height;
    to[i] = conjugate_if(conjugates, from[std::int64_t{sources[k]} * area + mirrored]);
  });
}

}  // namespace kernels::impl::amg
