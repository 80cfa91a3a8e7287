// The unknowns field by field, and the blocks of a matrix in that order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "solve/block/options.hpp"
#include "sparse/format/inverse_diagonal.hpp"
#include "sparse/merge/derived_csr.hpp"
#include "sparse/triangular/levels.hpp"

namespace kernels::impl::block {

/// Places in the order by fields.
struct span {
  std::int64_t first, end;
  std::int64_t size() const { return end - first; }
};

template <class Index, class Exec>
struct splitting {
  work_array<Index, Exec> order, places;
  std::vector<span> fields;  ///< none is empty
};

/// Refuses a field that is out of range, and returns the last. Waits.
template <class Exec, class Index>
std::int64_t last_field(const Exec& exec, const char* name, strided<const Index> fields,
                        std::int64_t n) {
  const first_index bad = find_first(exec, name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return fields[i] < 0 || fields[i] >= most_fields;
  });
  if (bad.found()) {
    fail(name, "the field of unknown ", bad.index, " (counted from 0) is ",
         fetch<workspace_on<Exec>>(exec, name, &fields[bad.index]), ", but fields count from 0 to ",
         most_fields - 1);
  }
  return greatest_of<Index>(exec, name, n,
                            [=] KERNELS_ON_BACKEND(std::int64_t i) { return fields[i]; });
}

/// Each unknown's key: its field, or with `merged_below`, 0 below that field and 1 from it on.
/// Without fields, the unknowns take turns among so many components.
template <class Exec, class Index>
work_array<Index, Exec> field_keys(const Exec& exec, const char* name, strided<const Index> fields,
                                   std::int64_t n, int components, std::int64_t merged_below = 0) {
  return tabulated<Index>(exec, name, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    const std::int64_t field = fields.data == nullptr ? i % components : fields[i];
    return merged_below == 0 ? field : std::int64_t{field >= merged_below};
  });
}

/// 1 for the unknowns whose diagonal entry is zero, or has that sign unless it is 0.
template <class Exec, class T, class Index, class Offset>
work_array<Index, Exec> keys_by_diagonal(const Exec& exec, const char* name,
                                         raw_bsr<T, Index, Offset> a, int sign) {
  return tabulated<Index>(exec, name, a.blocks.rows * a.size,
                          [=] KERNELS_ON_BACKEND(std::int64_t i) {
                            const T entry = diagonal_entry(a, i);
                            return !is_usable_inverse(divide(T{1}, entry)) ||
                                   (sign != 0 && (real_part(entry) > 0) == (sign > 0));
                          });
}

/// Within a field, the unknowns keep their order. Waits.
template <class Offset, class Exec, class Index>
splitting<Index, Exec> split_by(const Exec& exec, const char* name,
                                const work_array<Index, Exec>& keys) {
  auto groups = triangular::grouped<Offset>(exec, name, keys, most_fields);
  splitting<Index, Exec> made{std::move(groups.columns), {}, {}};
  const std::vector<Offset> starts = download(exec, name, groups.raw.offsets, most_fields + 1);
  for (std::size_t field = 0; field < most_fields; ++field) {
    if (starts[field + 1] > starts[field])
      made.fields.push_back({starts[field], starts[field + 1]});
  }
  const Index* const order = made.order.data();
  Index* const places = make_room(exec, made.places, name, keys.size());
  for_each(exec, name, keys.size(),
           [=] KERNELS_ON_BACKEND(std::int64_t i) { places[order[i]] = static_cast<Index>(i); });
  return made;
}

/// Waits.
template <class Exec, class Index, class Offset>
derived_pattern<Exec, Index, Offset> block_pattern_of(
    const Exec& exec, const char* name, const derived_pattern<Exec, Index, Offset>& whole,
    const splitting<Index, Exec>& split, span rows, span columns) {
  const raw_pattern<Index, Offset> a = whole.raw;
  const Index *const order = split.order.data() + rows.first, *const places = split.places.data();
  auto counts = summed<Offset>(exec, name, rows.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    Offset count = 0;
    for (std::int64_t k = a.offsets[order[i]]; k < a.offsets[order[i] + 1]; ++k)
      count += places[a.columns[k]] >= columns.first && places[a.columns[k]] < columns.end ? 1 : 0;
    return count;
  });
  derived_pattern<Exec, Index, Offset> part{.offsets = std::move(counts.before)};
  const Offset *const offsets = part.offsets.data(), *const earlier_sources = whole.sources();
  Index* const own_columns = make_room(exec, part.columns, name, counts.total);
  Offset* const sources = make_room(exec, part.map.sources, name, counts.total);
  part.raw = {rows.size(), columns.size(), counts.total, offsets, own_columns};
  for_each(exec, name, rows.size(), [=] KERNELS_ON_BACKEND(std::int64_t i) {
    std::int64_t next = offsets[i];
    for (Offset k = a.offsets[order[i]]; k < a.offsets[order[i] + 1]; ++k) {
      const Index place = places[a.columns[k]];
      if (place < columns.first || place >= columns.end) continue;
      own_columns[next] = static_cast<Index>(place - columns.first);
      sources[next++] = earlier_sources == nullptr ? k : earlier_sources[k];
    }
  });
  exec.fence(name);
  return part;
}

}  // namespace kernels::impl::block
