// The rows of P that belong to a rank's ghosts, which its part of A·P needs. They are short, so
// each travels in as many slots as the longest has.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "solve/amg/ranks/halo.hpp"

namespace kernels::impl::amg {

template <class Exec, class Index, class Offset>
struct extended_prolongator {
  /// The own rows and then the ghosts'. Coarse nodes that only those name are the last columns.
  derived_pattern<Exec, Index, Offset> pattern;
  std::vector<Index> numbers;  ///< of its columns, in the whole coarse level
  int slots = 0;
};

/// `numbers` are those of P's columns. Collective.
template <class Exec, class Index, class Offset>
extended_prolongator<Exec, Index, Offset> extend_pattern(const Exec& exec,
                                                         const halo<Exec, Index, Offset>& ghosts,
                                                         raw_pattern<Index, Offset> p,
                                                         const std::vector<Index>& numbers) {
  const auto slots = static_cast<int>(
      std::max(1.0, greatest_across(&ghosts, static_cast<double>(longest_row(exec, p)))));
  const auto number_table = uploaded(exec, amg_name, numbers);
  const Index *const known = number_table.data(), *const wanted = ghosts.wanted().data();
  const auto listed = tabulated<Index>(
      exec, amg_name, ghosts.wanted().size() * slots, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        const std::int64_t row = wanted[i / slots], k = p.offsets[row] + i % slots;
        return k < p.offsets[row + 1] ? known[p.columns[k]] : Index{-1};
      });
  work_array<Index, Exec> fetched(exec, without_initializing, amg_name, ghosts.copies() * slots);
  ghosts.fetch_listed(exec, slots, listed.data(), fetched.data());
  const std::vector<Index> named = download(exec, amg_name, fetched.data(), fetched.size());

  std::vector<Index> further, columns;
  std::ranges::copy_if(named, std::back_inserter(further), [&](Index number) {
    return number >= 0 && !std::ranges::binary_search(numbers, number);
  });
  sort_and_merge(further);
  check_item_count<Offset>(amg_name, p.nnz + std::ssize(named));
  std::vector<Offset> ends;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (const auto found = std::ranges::lower_bound(numbers, named[i]); named[i] >= 0) {
      columns.push_back(static_cast<Index>(
          found != numbers.end() && *found == named[i]
              ? found - numbers.begin()
              : std::ssize(numbers) +
                    (std::ranges::lower_bound(further, named[i]) - further.begin())));
    }
    if ((i + 1) % static_cast<std::size_t>(slots) == 0)
      ends.push_back(static_cast<Offset>(p.nnz + std::ssize(columns)));
  }

  extended_prolongator<Exec, Index, Offset> made{{}, numbers, slots};
  made.numbers.insert(made.numbers.end(), further.begin(), further.end());
  const std::int64_t rows = p.rows + ghosts.copies(), entries = p.nnz + std::ssize(columns);
  Offset* const all_offsets = make_room(exec, made.pattern.offsets, amg_name, rows + 1);
  Index* const all_columns = make_room(exec, made.pattern.columns, amg_name, entries);
  for_each(exec, amg_name, std::max(p.rows + 1, p.nnz), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    if (i <= p.rows) all_offsets[i] = p.offsets[i];
    if (i < p.nnz) all_columns[i] = p.columns[i];
  });
  upload(exec, amg_name, ends, all_offsets + p.rows + 1);
  upload(exec, amg_name, columns, all_columns + p.nnz);
  made.pattern.raw = {rows, std::ssize(made.numbers), entries, all_offsets, all_columns};
  return made;
}

/// The values for that pattern. Collective.
template <class Exec, class T, class Index, class Offset>
work_array<T, Exec> extend_values(const Exec& exec, const halo<Exec, Index, Offset>& ghosts,
                                  const extended_prolongator<Exec, Index, Offset>& extended,
                                  block_matrix<T, Index, Offset> p) {
  const raw_pattern<Index, Offset> all = extended.pattern.raw;
  const int area = p.area(), per_row = extended.slots * area;
  const Index* const wanted = ghosts.wanted().data();
  const auto listed = tabulated<T>(
      exec, amg_name, ghosts.wanted().size() * per_row, [=] KERNELS_ON_BACKEND(std::int64_t i) {
        const std::int64_t row = wanted[i / per_row], within = i % per_row;
        return within < row_length(p, row) * area
                   ? p.values[std::int64_t{p.offsets[row]} * area + within]
                   : T{};
      });
  work_array<T, Exec> table(exec, without_initializing, amg_name, ghosts.copies() * per_row), made;
  ghosts.fetch_listed(exec, per_row, listed.data(), table.data());
  const T* const fetched = table.data();
  T* const values = make_room(exec, made, amg_name, all.nnz * area);
  const std::int64_t own = p.scalar_entries();
  for_each(exec, amg_name, own + table.size(), [=] KERNELS_ON_BACKEND(std::int64_t k) {
    if (k < own) {
      values[k] = p.values[k];
      return;
    }
    const std::int64_t row = p.rows + (k - own) / per_row, within = (k - own) % per_row;
    if (within < row_length(all, row) * area)
      values[std::int64_t{all.offsets[row]} * area + within] = fetched[k - own];
  });
  return made;
}

}  // namespace kernels::impl::amg
