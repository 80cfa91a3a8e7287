// Hashes of a matrix's arrays, which show that the caller has changed them.
#pragma once

#include <cstdint>

#include "core/parallel/hash.hpp"
#include "core/parallel/launch.hpp"
#include "sparse/format/bsr.hpp"

namespace kernels::impl {

struct fingerprint {
  std::uint64_t pattern = 0, values = 0;
  KERNELS_HOST_DEVICE fingerprint operator+(fingerprint other) const {
    return {pattern + other.pattern, values + other.values};
  }
};

/// It follows no index, so it is safe on any pattern.
template <class T, class Index, class Offset>
struct fingerprint_term {
  raw_bsr<T, Index, Offset> a;
  std::int64_t value_count;
  /// Loads are clamped rather than skipped, so that a GPU has several in flight.
  KERNELS_HOST_DEVICE fingerprint operator()(std::int64_t k) const {
    constexpr std::uint64_t odd = 0xd6e8feb86659fd93U;
    const auto column = static_cast<std::uint64_t>(a.blocks.columns[smaller(k, a.blocks.nnz - 1)]);
    const auto offset = static_cast<std::uint64_t>(a.blocks.offsets[smaller(k, a.blocks.rows)]);
    return {hash_term(column + odd * offset, k),
            hash_term(a.values[smaller(k, value_count - 1)], k)};
  }
};

/// Waits.
template <class Exec, class T, class Index, class Offset>
fingerprint fingerprint_of(const Exec& exec, const char* label,
                           const raw_bsr<T, Index, Offset>& a) {
  const std::int64_t value_count = a.blocks.nnz * a.size * a.size;
  if (value_count == 0) return {};
  if constexpr (std::is_same_v<Exec, host_exec>) {
    const auto hash = [&](const auto* array, std::int64_t count) {
      return hash_bytes(exec, label,
                        std::as_bytes(std::span(array, static_cast<std::size_t>(count))));
    };
    return {
        scramble(hash(a.blocks.offsets, a.blocks.rows + 1)) + hash(a.blocks.columns, a.blocks.nnz),
        hash(a.values, value_count)};
  } else {
    return reduce(exec, label, larger(value_count, a.blocks.rows + 1),
                  fingerprint_term<T, Index, Offset>{a, value_count});
  }
}

}  // namespace kernels::impl
