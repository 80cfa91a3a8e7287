// The union of two sorted and merged patterns, without a list of their entries. Each entry looks
// for its column in the other pattern's row, and so finds its own place.
#pragma once

#include <bit>
#include <cstdint>

#include "core/parallel/select.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl {

/// Which of 32 entries of B are extra: A lacks their positions.
using extra_mask = std::uint32_t;
inline constexpr int entries_per_mask = 32;

KERNELS_HOST_DEVICE inline int count_of(extra_mask extras) {
#ifdef __CUDA_ARCH__
  return __popc(extras);
#else
  return std::popcount(extras);
#endif
}

/// Where the column of an entry is, or would be, in the same row of another pattern.
struct counterpart {
  std::int64_t entry;
  bool exists;
};

template <class Index, class Offset>
KERNELS_HOST_DEVICE counterpart counterpart_in(const raw_pattern<Index, Offset>& other,
                                               const raw_pattern<Index, Offset>& own,
                                               std::int64_t row, std::int64_t k) {
  // The terms of a sum often have equal rows, which need no search.
  const Offset first = other.offsets[row], length = other.offsets[row + 1] - first;
  const Offset place = static_cast<Offset>(k) - own.offsets[row];
  const Index column = own.columns[k];
  if (place < length && other.columns[first + place] == column) return {first + place, true};
  const std::int64_t found = first_at_least(other.columns + first, length, column);
  return {first + found, found < length && other.columns[first + found] == column};
}

/// One entry of the union. `in_a` and `in_b` count the entries of A and of B before it.
template <class Index>
struct united_entry {
  std::int64_t entry;
  Index column;
  counterpart in_a, in_b;
};

template <class Index, class Offset>
struct raw_union {
  raw_pattern<Index, Offset> a, b;
  const extra_mask* masks;
  const Offset* extras_before_mask;

  KERNELS_HOST_DEVICE std::int64_t extras_before(std::int64_t k) const {
    const auto word = static_cast<std::uint64_t>(k) / entries_per_mask;
    const extra_mask lower = (extra_mask{1} << static_cast<unsigned>(k) % entries_per_mask) - 1;
    return extras_before_mask[word] + count_of(masks[word] & lower);
  }
  KERNELS_HOST_DEVICE bool is_extra(std::int64_t k) const {
    return (masks[k / entries_per_mask] >> k % entries_per_mask & 1) != 0;
  }
};

template <class Exec, class Index, class Offset>
struct row_union {
  raw_union<Index, Offset> raw;
  std::int64_t nnz;
  work_array<Offset, Exec> offsets;
  work_array<extra_mask, Exec> masks;
  work_array<Offset, Exec> extras_before_mask;
};

/// Waits.
template <class Exec, class Index, class Offset>
row_union<Exec, Index, Offset> find_union(const Exec& exec, const char* label,
                                          raw_pattern<Index, Offset> a,
                                          raw_pattern<Index, Offset> b) {
  work_array<bool, Exec> flags;
  bool* const is_extra = make_room(exec, flags, label, b.nnz);
  for_each_entry(exec, label, rows_of(b), [=] KERNELS_ON_BACKEND(std::int64_t row, std::int64_t k) {
    is_extra[k] = !counterpart_in(a, b, row, k).exists;
  });
  const std::int64_t words = b.nnz / entries_per_mask + 1;
  work_array<extra_mask, Exec> mask_list;
  extra_mask* const masks = make_room(exec, mask_list, label, words);
  auto extras = summed<Offset>(exec, label, words, [=] KERNELS_ON_BACKEND(std::int64_t word) {
    const std::int64_t first = word * entries_per_mask;
    const auto count = static_cast<int>(smaller<std::int64_t>(entries_per_mask, b.nnz - first));
    extra_mask mask = 0;
    for (int i = 0; i < count; ++i) mask |= extra_mask{is_extra[first + i]} << i;
    masks[word] = mask;
    return count_of(mask);
  });
  const raw_union<Index, Offset> raw{a, b, masks, extras.before.data()};
  auto offsets = tabulated<Offset>(exec, label, a.rows + 1, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return i == 0 ? 0 : a.offsets[i] + raw.extras_before(b.offsets[i]);
  });
  return {raw, a.nnz + extras.total, std::move(offsets), std::move(mask_list),
          std::move(extras.before)};
}

template <class Index, class Offset, class Store>
struct place_entry {
  raw_union<Index, Offset> both;
  bool takes_extras;  ///< or else the entries of A
  Store store;

  KERNELS_HOST_DEVICE void operator()(std::int64_t row, std::int64_t k) const {
    if (takes_extras && !both.is_extra(k)) return;
    const raw_pattern<Index, Offset> own = takes_extras ? both.b : both.a;
    const counterpart here{k, true},
        there = counterpart_in(takes_extras ? both.a : both.b, own, row, k);
    const counterpart in_a = takes_extras ? there : here, in_b = takes_extras ? here : there;
    store(united_entry<Index>{in_a.entry + both.extras_before(in_b.entry), own.columns[k], in_a,
                              in_b});
  }
};

/// Calls `store` with each `united_entry`.
template <class Exec, class Index, class Offset, class Store>
void for_each_united(const Exec& exec, const char* label,
                     const row_union<Exec, Index, Offset>& both, Store store) {
  using place = place_entry<Index, Offset, Store>;
  for_each_entry(exec, label, rows_of(both.raw.a), place{both.raw, false, store});
  if (both.nnz > both.raw.a.nnz)
    for_each_entry(exec, label, rows_of(both.raw.b), place{both.raw, true, store});
}

}  // namespace kernels::impl
