// The checks of calls that take a caller's arrays and must not wait. They ride along in the
// kernels, and catch indices that count from 1 or lie outside the matrix.
#pragma once

#include <cstdint>

#include "core/memory/deferred_fault.hpp"
#include "core/message.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl {

/// The place of a fault in the offsets. That of a column is its entry.
inline constexpr std::int64_t in_offsets = -1;

[[noreturn, gnu::cold, gnu::noinline]] inline void refuse_indices(const char* operation,
                                                                  std::int64_t place) {
  fail(operation,
       place == in_offsets ? "the row offsets do not rise from 0 to the number of entries"
                           : concat("entry ", place, " has a column outside the matrix"),
       "; indices count from 0, and validate(exec, a) tells more");
}

template <class Index, class Offset>
KERNELS_HOST_DEVICE bool spans_entries(const raw_pattern<Index, Offset>& a) {
  return a.offsets == nullptr || ((a.offsets[0] == 0) & (a.offsets[a.rows] == a.nnz));
}

template <class Index>
KERNELS_HOST_DEVICE bool is_column(Index column, std::int64_t cols) {
  using unsigned_index = std::make_unsigned_t<Index>;
  return static_cast<unsigned_index>(column) < static_cast<unsigned_index>(cols);
}

/// What a GPU's kernel leaves in place of a result, for a caller who waits without our fence.
template <class T>
KERNELS_HOST_DEVICE T no_result() {
  return T{static_cast<part_t<T>>(NAN)};
}

/// For the host.
template <class Index, class Offset>
void check_span(const char* operation, const raw_pattern<Index, Offset>& a) {
  if (!spans_entries(a)) refuse_indices(operation, in_offsets);
}

/// Where a call's kernels report. The host checks the offsets here, before anything is written.
template <class Exec, class Index, class Offset>
deferred_fault index_fault(const Exec& exec, const char* operation,
                           const raw_pattern<Index, Offset>& a) {
  if constexpr (std::is_same_v<Exec, host_exec>) check_span(operation, a);
  return {exec, operation, refuse_indices};
}

/// On the host, throws unless the columns of entries [first, end) lie in the matrix.
template <class Index, class Offset>
void check_columns(const char* operation, const raw_pattern<Index, Offset>& a, std::int64_t first,
                   std::int64_t end) {
  int strays = 0;  // no branch, so that the loop is vectorised
  for (std::int64_t k = first; k < end; ++k) strays |= is_column(a.columns[k], a.cols) ? 0 : 1;
  if (strays == 0) return;
  while (is_column(a.columns[first], a.cols)) ++first;
  refuse_indices(operation, first);
}

}  // namespace kernels::impl
