// A CSR pattern that was made from another matrix, or from a list, and knows where its values come
// from. merge.hpp and derive.hpp make such patterns, and derived_csr.hpp gives them values.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory/workspace.hpp"
#include "core/parallel/segments.hpp"
#include "sparse/format/csr.hpp"

namespace kernels::impl {

/// For each entry, the positions of the original values whose sum it is.
template <class Memory, class Offset>
struct source_map {
  vector<Offset, Memory> sources{};  ///< entry by entry; empty if entry k is value k
  vector<Offset, Memory> starts{};   ///< each entry's first source; empty if each has one
  bool has_long_sums = false;

  segments<Offset> sums() const { return {starts.size() - 1, sources.size(), starts.data()}; }
};

template <class Exec, class Index, class Offset>
struct derived_pattern {
  using memory = workspace_on<Exec>;

  raw_pattern<Index, Offset> raw{};
  // Each is empty where `raw` borrows the original's array.
  vector<Offset, memory> offsets{};
  vector<Index, memory> columns{};
  source_map<memory, Offset> map{};

  /// With one source for each entry.
  static derived_pattern uninitialized(const Exec& exec, const char* label, std::int64_t rows,
                                       std::int64_t cols, std::int64_t nnz) {
    derived_pattern a;
    a.raw = {rows, cols, nnz, make_room(exec, a.offsets, label, rows + 1),
             make_room(exec, a.columns, label, nnz)};
    make_room(exec, a.map.sources, label, nnz);
    return a;
  }

  /// Null if entry k is value k.
  const Offset* sources() const { return map.sources.size() == 0 ? nullptr : map.sources.data(); }
  std::size_t bytes() const { return bytes_of(offsets, columns, map.sources, map.starts); }
};

/// The original values in the order of a pattern that has one source for each entry.
template <class T, class Offset>
struct gathered_values {
  const T* values;
  const Offset* sources;
  KERNELS_HOST_DEVICE T operator[](std::int64_t k) const {
    return values[sources == nullptr ? k : sources[k]];
  }
};

template <class Stored, class T, class Offset>
struct copy_value {
  gathered_values<T, Offset> from;
  Stored* to;
  KERNELS_HOST_DEVICE void operator()(std::int64_t k) const { to[k] = Stored(from[k]); }
};

}  // namespace kernels::impl
