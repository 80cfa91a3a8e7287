// The updates of an incomplete elimination, found once for a pattern. The step for entry (i, k)
// has an update for each column after k that rows i and k share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl::precondition {

namespace cuda_tuning {
/// With more, the table would outgrow the factors and their triangles.
inline constexpr std::int64_t most_updates_per_entry = 16;
}  // namespace cuda_tuning

inline constexpr int longest_tabled_row = 256;

struct alignas(2) tabled_update {
  std::uint8_t place;     ///< in the own row
  std::uint8_t distance;  ///< of the entry of U from its pivot
};

struct raw_update_table {
  const std::int64_t* row_starts;
  const std::uint8_t* counts;  ///< for each entry of L, at its position in the whole pattern
  const tabled_update* updates;
};

struct update_table {
  vector<std::int64_t, cuda_space> row_starts;
  vector<std::uint8_t, cuda_space> counts;
  vector<tabled_update, cuda_space> updates;

  raw_update_table raw() const { return {row_starts.data(), counts.data(), updates.data()}; }
  std::size_t bytes() const { return bytes_of(row_starts, counts, updates); }
};

/// Returns the number of updates in the step for entry k, and lists them unless `list` is null.
template <class Index, class Offset>
__device__ int match_columns(raw_pattern<Index, Offset> a, const Offset* diagonals,
                             std::int64_t row, std::int64_t k, tabled_update* list) {
  const Index above = a.columns[k];
  const Index *const own = a.columns + a.offsets[row], *const other = a.columns + diagonals[above];
  const auto own_end = static_cast<int>(row_length(a, row));
  const auto other_end = static_cast<int>(a.offsets[above + 1] - diagonals[above]);
  int count = 0;
  for (int place = static_cast<int>(k - a.offsets[row]) + 1, distance = 1;
       place < own_end && distance < other_end;) {
    const Index own_column = load_cached(own + place), other_column = load_cached(other + distance);
    if (own_column == other_column) {
      if (list != nullptr)
        list[count] = {static_cast<std::uint8_t>(place), static_cast<std::uint8_t>(distance)};
      ++count;
    }
    place += own_column <= other_column ? 1 : 0;
    distance += other_column <= own_column ? 1 : 0;
  }
  return count;
}

/// For rows of up to `longest_tabled_row` entries. Empty if there are too many updates. Waits.
template <class Index, class Offset>
std::optional<update_table> tabulate_updates(const cuda_exec& exec, const char* label,
                                             raw_pattern<Index, Offset> a,
                                             const Offset* diagonals) {
  update_table table;
  std::uint8_t* const counts = make_room(exec, table.counts, label, a.nnz);
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    if (k < diagonals[row])
      counts[k] = static_cast<std::uint8_t>(match_columns(a, diagonals, row, k, nullptr));
  });
  const auto updates_before = [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t end) {
    int sum = 0;
    for (std::int64_t k = a.offsets[row]; k < end; ++k) sum += counts[k];
    return sum;
  };
  auto sums = summed<std::int64_t>(exec, label, a.rows, [=] KERNELS_ON_BACKEND(std::int64_t row) {
    return updates_before(row, diagonals[row]);
  });
  if (sums.total > cuda_tuning::most_updates_per_entry * a.nnz) return std::nullopt;

  table.row_starts = std::move(sums.before);
  const std::int64_t* const row_starts = table.row_starts.data();
  tabled_update* const updates = make_room(exec, table.updates, label, sums.total);
  for_each_entry(exec, label, rows_of(a), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    if (k < diagonals[row])
      match_columns(a, diagonals, row, k, updates + row_starts[row] + updates_before(row, k));
  });
  return table;
}

}  // namespace kernels::impl::precondition
