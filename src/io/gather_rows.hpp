// Sorted CSR from a file's entries. Unlike `to_csr`, it needs no workspace that grows with the
// matrix's sizes, which only the header vouches for.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <kernels/sparse/csr.hpp>

#include "core/runtime/memory.hpp"
#include "core/runtime/tasks.hpp"
#include "io/entries.hpp"

namespace kernels::impl::io {

/// Each task owns a band of rows, and walks through the runs that reach it. So a row's entries
/// arrive in the file's order, at any thread count.
template <class T, class Index>
class row_bands {
 public:
  row_bands(const host_exec& exec, const entry_runs<T, Index>& runs,
            const matrix_market_header& header)
      : exec_(exec), runs_(runs), header_(header), reaches_(runs.size()) {
    run_tasks(exec, label, std::ssize(runs), schedule::even, [&](std::int64_t i) {
      reach found;
      visit_with_mirrors(runs.begin()[i], header.symmetry, [&](Index row, auto... /*unused*/) {
        found = {std::min<std::int64_t>(found.first, row), std::max<std::int64_t>(found.last, row),
                 found.entries + 1};
      });
      reaches_.begin()[i] = found;
    });
  }

  /// With the mirror images, and before duplicates are merged.
  std::int64_t entries() const {
    return std::accumulate(reaches_.begin(), reaches_.end(), std::int64_t{0},
                           [](std::int64_t sum, const reach& r) { return sum + r.entries; });
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    const std::int64_t bands = std::min<std::int64_t>(exec_.concurrency(), std::ssize(runs_));
    run_tasks(exec_, label, bands, schedule::even, [&](std::int64_t band) {
      const std::int64_t first = band * divide_up(header_.rows, bands);
      const std::int64_t end = first + divide_up(header_.rows, bands);
      for (std::size_t i = 0; i < runs_.size(); ++i) {
        if (reaches_[i].last < first || reaches_[i].first >= end) continue;
        visit_with_mirrors(runs_[i], header_.symmetry, [&](Index row, Index column, T value) {
          if (row >= first && row < end) visit(std::int64_t{row}, column, value);
        });
      }
    });
  }

 private:
  static constexpr const char* label = "read_matrix_market";
  struct reach {
    std::int64_t first = INT64_MAX, last = -1, entries = 0;
  };

  const host_exec& exec_;
  const entry_runs<T, Index>& runs_;
  const matrix_market_header& header_;
  std::vector<reach> reaches_;
};

/// Sorts a row and adds its duplicates in their order. Returns how many places that frees at its
/// end, which get the column −1.
template <class T, class Index>
std::int64_t sort_row(Index* columns, T* values, std::int64_t length,
                      std::vector<std::pair<Index, T>>& room) {
  if (std::adjacent_find(columns, columns + length, std::greater_equal{}) == columns + length) {
    return 0;
  }
  room.clear();
  room.reserve(static_cast<std::size_t>(length));
  for (std::int64_t k = 0; k < length; ++k) room.emplace_back(columns[k], values[k]);
  std::ranges::stable_sort(room, {}, &std::pair<Index, T>::first);
  std::int64_t kept = 0;
  for (const auto& [column, value] : room) {
    if (kept > 0 && columns[kept - 1] == column) {
      values[kept - 1] += value;
    } else {
      columns[kept] = column;
      values[kept++] = value;
    }
  }
  std::fill(columns + kept, columns + length, Index{-1});
  return length - kept;
}

template <class Offset, class T, class Index>
csr_matrix<T, host_space, Index, Offset> gather_rows(const host_exec& exec,
                                                     const std::string& label,
                                                     const matrix_market_header& header,
                                                     entry_runs<T, Index> runs) {
  const std::int64_t rows = header.rows;
  const row_bands bands(exec, runs, header);
  const std::int64_t count = bands.entries();
  detail::check_csr_sizes(label, rows, header.cols, count, sizeof(Index), sizeof(Offset));
  check_fits_memory(label + " row offsets", (rows + 1) * std::int64_t{sizeof(Offset)});

  // offsets[row + 1] is first the row's length, then its next free place, and so at last its end.
  vector<Offset, host_space> offsets(exec, label + " row offsets", rows + 1);
  Offset* const ends = offsets.data() + 1;
  bands.for_each_entry([ends](std::int64_t row, auto... /*unused*/) { ++ends[row]; });
  Offset start = 0;
  for (std::int64_t row = 0; row < rows; ++row) start += std::exchange(ends[row], start);

  const auto allocate = [&](std::int64_t nnz) {
    return std::pair(
        vector<Index, host_space>(exec, without_initializing, label + " column indices", nnz),
        vector<T, host_space>(exec, without_initializing, label + " values", nnz));
  };
  auto arrays = allocate(count);
  Index* const columns = arrays.first.data();
  T* const values = arrays.second.data();
  bands.for_each_entry([=](std::int64_t row, Index column, T value) {
    const Offset place = ends[row]++;
    columns[place] = column;
    values[place] = value;
  });
  runs.clear();

  constexpr std::int64_t task_rows = 4096;
  std::atomic<std::int64_t> freed = 0;
  run_tasks(exec, "read_matrix_market", divide_up(rows, task_rows), schedule::dynamic,
            [&](std::int64_t task) {
              std::vector<std::pair<Index, T>> room;
              std::int64_t freed_here = 0;
              const std::int64_t end = std::min(rows, (task + 1) * task_rows);
              for (std::int64_t row = task * task_rows; row < end; ++row) {
                const Offset first = offsets[row];
                freed_here += sort_row(columns + first, values + first, ends[row] - first, room);
              }
              freed += freed_here;
            });

  if (freed > 0) {
    auto merged = allocate(count - freed);
    Offset kept = 0;
    for (std::int64_t row = 0, k = 0; row < rows; ends[row++] = kept) {
      for (; k < ends[row]; ++k) {
        if (columns[k] < 0) continue;
        merged.first[kept] = columns[k];
        merged.second[kept++] = values[k];
      }
    }
    arrays = std::move(merged);
  }
  return {rows, header.cols, std::move(offsets), std::move(arrays.first), std::move(arrays.second)};
}

}  // namespace kernels::impl::io
