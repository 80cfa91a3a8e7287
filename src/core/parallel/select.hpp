// Work arrays of integers, and choosing among their entries.
#pragma once

#include <cstdint>

#include "core/memory/workspace.hpp"
#include "core/parallel/launch.hpp"
#include "core/parallel/scan.hpp"

namespace kernels::impl {

template <class T, class Exec>
using work_array = vector<T, workspace_on<Exec>>;

/// value(0), …, value(n − 1).
template <class T, class Exec, class Value>
work_array<T, Exec> tabulated(const Exec& exec, const char* label, std::int64_t n, Value value) {
  work_array<T, Exec> table(exec, without_initializing, label, n);
  T* const data = table.data();
  for_each(exec, label, n,
           [=] KERNELS_ON_BACKEND(std::int64_t i) { data[i] = static_cast<T>(value(i)); });
  return table;
}

template <class T, class Exec>
work_array<T, Exec> filled(const Exec& exec, const char* label, std::int64_t n, T value) {
  return tabulated<T>(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t) { return value; });
}

template <class T, class Exec>
work_array<T, Exec> counting(const Exec& exec, const char* label, std::int64_t n) {
  return tabulated<T>(exec, label, n, [] KERNELS_ON_BACKEND(std::int64_t i) { return i; });
}

/// from[order[i]], where a null `from` counts from 0.
template <class T, class Exec, class Position>
work_array<T, Exec> gathered(const Exec& exec, const char* label, std::int64_t n, const T* from,
                             const Position* order) {
  return tabulated<T>(exec, label, n, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return from == nullptr ? static_cast<T>(order[i]) : from[order[i]];
  });
}

/// The sums of the first 0, 1, …, n counts.
template <class Count, class Exec>
struct running_sums {
  work_array<Count, Exec> before;
  std::int64_t total;
};

/// Waits.
template <class Count, class Exec, class Term>
running_sums<Count, Exec> summed(const Exec& exec, const char* label, std::int64_t n, Term count) {
  auto before = tabulated<Count>(exec, label, n + 1, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    return i < n ? static_cast<Count>(count(i)) : Count{0};
  });
  exclusive_scan(exec, before.data(), n + 1);
  const Count total = fetch<workspace_on<Exec>>(exec, label, before.data() + n);
  return {std::move(before), total};
}

/// The indices at which counts of 0 or 1 were 1, in rising order.
template <class Count, class Exec>
work_array<Count, Exec> counted_indices(const Exec& exec, const char* label,
                                        const running_sums<Count, Exec>& sums) {
  work_array<Count, Exec> indices(exec, without_initializing, label, sums.total);
  Count* const to = indices.data();
  const Count* const before = sums.before.data();
  for_each(exec, label, sums.before.size() - 1, [=] KERNELS_ON_BACKEND(std::int64_t i) {
    if (before[i + 1] != before[i]) to[before[i]] = static_cast<Count>(i);
  });
  return indices;
}

/// The lowest index below n for which `holds`. Waits.
template <class Exec, class Holds>
first_index find_first(const Exec& exec, const char* label, std::int64_t n, Holds holds) {
  return reduce(exec, label, n, terms_of<first_index>([=] KERNELS_ON_BACKEND(std::int64_t i) {
                  return first_index::when(holds(i), i);
                }));
}

}  // namespace kernels::impl
